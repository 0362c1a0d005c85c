//! The traits that passes implement, pipelines of them, and the driver that runs those.
//!
//! A pass holds only its algorithm. Scheduling, threads, timing, verifying and collecting remarks belong to the
//! [`Driver`], and whether a pass changed anything is read off the function.

mod context;
mod driver;
mod registry;
mod report;

use std::sync::Arc;

pub use context::{ModuleContext, PassContext};
pub use driver::{Driver, DriverOptions, PassError, Verify};
pub use registry::{PassEntry, PipelineError, Registry, Settings};
pub use report::{Remark, RemarkKind, Report};

use crate::ir::{Function, Module};

/// A pass that changes one function at a time, perhaps several on different threads.
pub trait FunctionPass: Send + Sync {
    /// Its name in pipelines and reports, such as `gvn-hoist`.
    fn name(&self) -> &'static str;

    /// Changes `func`, and leaves it valid. It is never called for a function that is `optnone` or `naked`.
    fn run(&self, func: &mut Function, cx: &PassContext<'_>);

    /// Whether a second run straight after the first would find too little to be worth its time. The driver then skips
    /// the pass until another has changed the function.
    fn is_idempotent(&self) -> bool {
        false
    }

    /// The function passes that the driver runs next, on each function that this one has changed.
    fn follow_up(&self) -> &[Pass] {
        &[]
    }
}

/// A pass that sees the whole module. It must leave the bodies of `optnone` functions as they are.
pub trait ModulePass: Send + Sync {
    /// Its name in pipelines and reports, such as `inline`.
    fn name(&self) -> &'static str;

    /// Changes `module`, and leaves it valid.
    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError>;
}

/// A pass of either kind. Clones are the same pass, which the driver skips where it has just found nothing to do.
#[derive(Clone)]
pub enum Pass {
    /// A function pass.
    Function(Arc<dyn FunctionPass>),
    /// A module pass.
    Module(Arc<dyn ModulePass>),
}

impl Pass {
    /// The pass's name.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Function(pass) => pass.name(),
            Self::Module(pass) => pass.name(),
        }
    }
}

/// What can stand in a pipeline: a [`FunctionPass`], a [`ModulePass`] or a [`Pass`]. `Kind` only tells them apart.
pub trait IntoPass<Kind: ?Sized> {
    /// Wraps the pass.
    fn into_pass(self) -> Pass;
}

impl<P: FunctionPass + 'static> IntoPass<dyn FunctionPass> for P {
    fn into_pass(self) -> Pass {
        Pass::Function(Arc::new(self))
    }
}

impl<P: ModulePass + 'static> IntoPass<dyn ModulePass> for P {
    fn into_pass(self) -> Pass {
        Pass::Module(Arc::new(self))
    }
}

impl IntoPass<Pass> for Pass {
    fn into_pass(self) -> Pass {
        self
    }
}

/// A function pass, and a pipeline for just those functions that it changes.
pub struct FollowedUp<P>(pub P, pub Pipeline);

impl<P: FunctionPass> FunctionPass for FollowedUp<P> {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        self.0.run(func, cx);
    }

    fn follow_up(&self) -> &[Pass] {
        &self.1.passes
    }
}

/// Passes in the order in which they run.
#[derive(Clone, Default)]
pub struct Pipeline {
    /// The passes. Insert into this to place a pass of your own.
    pub passes: Vec<Pass>,
}

impl Pipeline {
    /// A pipeline that does nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// This pipeline, and then a pass.
    #[must_use]
    pub fn then<Kind: ?Sized>(mut self, pass: impl IntoPass<Kind>) -> Self {
        self.passes.push(pass.into_pass());
        self
    }

    /// This pipeline, and then a pass if it is `wanted`.
    #[must_use]
    pub fn then_if<Kind: ?Sized>(self, wanted: bool, pass: impl IntoPass<Kind>) -> Self {
        if wanted { self.then(pass) } else { self }
    }

    /// This pipeline, and then another.
    #[must_use]
    pub fn then_all(mut self, other: Pipeline) -> Self {
        self.passes.extend(other.passes);
        self
    }

    /// Puts a pass before the first one called `name`.
    pub fn insert_before<Kind: ?Sized>(&mut self, name: &str, pass: impl IntoPass<Kind>) -> Result<(), PipelineError> {
        let at = self
            .names()
            .position(|other| other == name)
            .ok_or_else(|| self.lacks(name))?;
        self.passes.insert(at, pass.into_pass());
        Ok(())
    }

    /// Puts a pass after the last one called `name`.
    pub fn insert_after<Kind: ?Sized>(&mut self, name: &str, pass: impl IntoPass<Kind>) -> Result<(), PipelineError> {
        let at = self
            .passes
            .iter()
            .rposition(|other| other.name() == name)
            .ok_or_else(|| self.lacks(name))?;
        self.passes.insert(at + 1, pass.into_pass());
        Ok(())
    }

    /// The name of each pass, without those that a pass runs itself, such as the inliner's clean-up.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + '_ {
        self.passes.iter().map(Pass::name)
    }

    fn lacks(&self, name: &str) -> PipelineError {
        PipelineError::unknown("pass in this pipeline", name, self.names())
    }

    /// Runs the passes for the target of the module's triple. For more control, use a [`Driver`].
    pub fn run(&self, module: &mut Module) -> Result<Report, PassError> {
        Driver::new(crate::target::for_triple(&module.ctx.triple)).run(self, module)
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}
