//! The [`Analysis`] trait and its cache.
//!
//! A result is kept with the function's [`Revision`], which the IR's own mutators advance. So no pass declares what
//! it preserves, and none can be wrong about it.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;

use smallvec::SmallVec;

use crate::ir::{Context, Function, Revision};
use crate::target::Target;

/// The changes that make an analysis stale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dependence {
    /// Changes to blocks and edges.
    Cfg,
    /// Those, and changes to instructions that can touch memory.
    Memory,
    /// Any change.
    Instructions,
}

impl Dependence {
    fn stamp(self, revision: Revision) -> (u64, u64) {
        let count = match self {
            Self::Cfg => revision.cfg,
            Self::Memory => revision.memory,
            Self::Instructions => revision.insts,
        };
        (revision.identity, count)
    }
}

/// Something that can be worked out about a function.
pub trait Analysis: Sized + 'static {
    /// What makes it stale.
    const DEPENDS_ON: Dependence = Dependence::Instructions;

    /// Works it out. It may ask `analyses` for others.
    fn compute(func: &Function, analyses: &Analyses<'_>) -> Self;

    /// The result as lines of text, for people and for comparing two results.
    fn describe(&self, func: &Function, analyses: &Analyses<'_>) -> String {
        let _ = (func, analyses);
        String::new()
    }

    /// `Some(Box::new(self))` if the driver should keep the result while module passes run. It must then be small,
    /// and depend on nothing but the function's body.
    fn keep(self) -> Option<Box<dyn Any + Send>> {
        None
    }
}

/// [`Analysis::keep`] for a result whose type is not known.
type Keep = fn(Rc<dyn Any>) -> Option<Box<dyn Any + Send>>;

fn keep<A: Analysis>(result: Rc<dyn Any>) -> Option<Box<dyn Any + Send>> {
    Rc::into_inner(result.downcast::<A>().ok()?)?.keep()
}

/// The results for one function that outlast a stage of a pipeline, in a form that can move between threads.
#[derive(Default)]
pub(crate) struct KeptAnalyses(Vec<Entry<Box<dyn Any + Send>>>);

struct Entry<Result = Rc<dyn Any>> {
    kind: TypeId,
    stamp: (u64, u64),
    depends_on: Dependence,
    keep: Keep,
    result: Result,
}

impl<Result> Entry<Result> {
    /// This entry with its result in another form, if `convert` gives one.
    fn with_result<New>(self, convert: impl FnOnce(Result) -> Option<New>) -> Option<Entry<New>> {
        Some(Entry {
            kind: self.kind,
            stamp: self.stamp,
            depends_on: self.depends_on,
            keep: self.keep,
            result: convert(self.result)?,
        })
    }
}

/// Gives analyses of a function, computing each only when the function has changed in a way that matters to it.
///
/// It keeps one result of each kind, so it serves one function at a time best.
pub struct Analyses<'a> {
    /// The context of the functions.
    pub ctx: &'a Context,
    /// The machine that they are for.
    pub target: &'a dyn Target,
    entries: RefCell<SmallVec<[Entry; 8]>>,
}

impl<'a> Analyses<'a> {
    /// An empty cache.
    pub fn new(ctx: &'a Context, target: &'a dyn Target) -> Self {
        Self {
            ctx,
            target,
            entries: RefCell::default(),
        }
    }

    /// The analysis of `func` as it is now. The result is a snapshot, which a pass may hold while it makes changes.
    pub fn get<A: Analysis>(&self, func: &Function) -> Rc<A> {
        self.cached(func).unwrap_or_else(|| {
            self.forget::<A>();
            self.record(func, A::compute(func, self))
        })
    }

    fn forget<A: Analysis>(&self) {
        let mut entries = self.entries.borrow_mut();
        if let Some(index) = entries.iter().position(|entry| entry.kind == TypeId::of::<A>()) {
            entries.swap_remove(index);
        }
    }

    /// The analysis of `func` for the caller alone, who can then update it along with the function and [put](Self::put)
    /// it back.
    pub fn take<A: Analysis>(&self, func: &Function) -> A {
        let current = self.cached::<A>(func);
        self.forget::<A>();
        current
            .and_then(Rc::into_inner)
            .unwrap_or_else(|| A::compute(func, self))
    }

    /// Keeps `result`, for which the caller vouches, as the analysis of `func` as it is now.
    pub fn put<A: Analysis>(&self, func: &Function, result: A) -> Rc<A> {
        self.forget::<A>();
        self.record(func, result)
    }

    fn record<A: Analysis>(&self, func: &Function, result: A) -> Rc<A> {
        let result = Rc::new(result);
        self.entries.borrow_mut().push(Entry {
            kind: TypeId::of::<A>(),
            stamp: A::DEPENDS_ON.stamp(func.revision()),
            depends_on: A::DEPENDS_ON,
            keep: keep::<A>,
            result: result.clone(),
        });
        result
    }

    /// The analysis of `func`, if a current one is at hand.
    pub fn cached<A: Analysis>(&self, func: &Function) -> Option<Rc<A>> {
        let entries = self.entries.borrow();
        let entry = entries.iter().find(|entry| entry.kind == TypeId::of::<A>())?;
        (entry.stamp == A::DEPENDS_ON.stamp(func.revision())).then(|| entry.result.clone().downcast().ok())?
    }

    /// The analysis of `func` as text.
    pub fn describe<A: Analysis>(&self, func: &Function) -> String {
        self.get::<A>(func).describe(func, self)
    }

    /// Empties the cache. The results that are current for `func` and ask to be [kept](Analysis::keep) go to `kept`.
    pub(crate) fn move_kept(&self, func: &Function, KeptAnalyses(kept): &mut KeptAnalyses) {
        let mut entries = self.entries.borrow_mut();
        let is_current = |entry: &Entry| entry.stamp == entry.depends_on.stamp(func.revision());
        for entry in entries.drain(..).filter(is_current) {
            let keep = entry.keep;
            kept.extend(entry.with_result(keep));
        }
    }

    /// A cache that has taken over the results in `kept`.
    pub(crate) fn restoring(ctx: &'a Context, target: &'a dyn Target, KeptAnalyses(kept): &mut KeptAnalyses) -> Self {
        let mut cache = Self::new(ctx, target);
        for entry in kept.drain(..) {
            let shared = entry.with_result(|result| Some(Rc::from(result as Box<dyn Any>)));
            cache.entries.get_mut().extend(shared);
        }
        cache
    }
}
