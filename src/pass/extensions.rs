//! How a target adds passes of its own to the standard pipelines.

use super::{PassEntry, Pipeline};
use crate::target::Extensions;

/// A place in the standard pipelines where a target's passes can stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExtensionPoint {
    /// Before everything else, in -O1 and -O2.
    Start,
    /// On each function before the inliner shows it to its callers, in -O1 and -O2. Only function passes can run here.
    Cleanup,
    /// Once loops have been unrolled and vectorised, and before the clean-up that follows, in -O2.
    AfterLoops,
    /// After the last general pass of -O2: for optimisations whose results those would not see through.
    Late,
    /// After everything else, in -O1 and -O2: for lowering.
    End,
    /// Before a module is interpreted for its cost: the work that the machine's back end would add.
    BeforeRunning,
}

/// What an [`Extensions`] holds.
#[derive(Default)]
struct Contents {
    pipelines: Vec<(ExtensionPoint, Pipeline)>,
    wrappers: Vec<Box<dyn Fn(Pipeline) -> Pipeline>>,
    entries: Vec<PassEntry>,
}

impl Extensions {
    /// These extensions, with `passes` at `point`, after any that are there already.
    #[must_use]
    pub fn at(mut self, point: ExtensionPoint, passes: Pipeline) -> Self {
        self.contents_mut::<Contents>().pipelines.push((point, passes));
        self
    }

    /// These extensions, with a function that is given the whole of -O1 or -O2, and gives what runs in its place.
    #[must_use]
    pub fn around(mut self, wrapper: impl Fn(Pipeline) -> Pipeline + 'static) -> Self {
        self.contents_mut::<Contents>().wrappers.push(Box::new(wrapper));
        self
    }

    /// These extensions, with passes that pipeline strings can name.
    #[must_use]
    pub fn naming(mut self, entries: impl IntoIterator<Item = PassEntry>) -> Self {
        self.contents_mut::<Contents>().entries.extend(entries);
        self
    }

    /// The passes at `point`.
    pub fn passes_at(&self, point: ExtensionPoint) -> Pipeline {
        let mut found = Pipeline::new();
        if let Some(contents) = self.contents::<Contents>() {
            for (_, passes) in contents.pipelines.iter().filter(|(place, _)| *place == point) {
                found = found.then_all(passes.clone());
            }
        }
        found
    }

    /// What the functions given to [`Self::around`] make of `pipeline`.
    pub fn wrap(&self, mut pipeline: Pipeline) -> Pipeline {
        if let Some(contents) = self.contents::<Contents>() {
            for wrapper in &contents.wrappers {
                pipeline = wrapper(pipeline);
            }
        }
        pipeline
    }

    /// The entries given to [`Self::naming`], for a [`Registry`](super::Registry).
    pub fn into_entries(mut self) -> Vec<PassEntry> {
        std::mem::take(&mut self.contents_mut::<Contents>().entries)
    }
}
