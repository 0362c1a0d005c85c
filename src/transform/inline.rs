//! Placeholder.

use crate::ir::Module;
use crate::pass::{ModuleContext, ModulePass, PassError, Pipeline};

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InlineOptions {}

/// Placeholder.
#[derive(Clone, Default)]
pub struct Inline(Pipeline);

impl Inline {
    /// Placeholder.
    pub fn new(_: InlineOptions, cleanup: Pipeline) -> Self {
        Self(cleanup)
    }
}

impl ModulePass for Inline {
    fn name(&self) -> &'static str {
        "inline"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        cx.run(&self.0, module)
    }
}
