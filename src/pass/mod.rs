//! The traits that passes implement, pipelines of them, and the driver that runs those.
//!
//! A pass holds only its algorithm. Scheduling, threads, timing, verifying, bisecting and collecting remarks belong to
//! the [`Driver`], and whether a pass changed anything is read off the function.

mod batch;
mod changes;
mod context;
mod driver;
mod error;
mod extensions;
mod module_context;
mod pipeline;
mod recorder;
mod registry;
mod report;
mod settled;

use std::sync::Arc;

pub use batch::Step;
pub use changes::Change;
pub use context::PassContext;
pub use driver::{Driver, DriverOptions, Verify};
pub use error::PassError;
pub use extensions::ExtensionPoint;
pub use module_context::ModuleContext;
pub use pipeline::Pipeline;
pub use registry::{PassEntry, PipelineError, Registry, Settings};
pub use report::{Remark, RemarkKind, Report};

use crate::ir::{Function, Module};
use crate::target::Target;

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

    /// What tells the pass more about the functions that it meets calls of. The driver runs that on the module first,
    /// and takes the attributes back after the pass. Inside another pass, such as the inliner, it is not run.
    fn callee_summaries(&self) -> Option<Summarize> {
        None
    }
}

/// Adds attributes that hold to the signatures of a module's functions, and changes nothing else.
pub type Summarize = fn(&mut Module, &dyn Target);

/// A pass that sees the whole module. It must leave the bodies of `optnone` functions as they are, except to obey
/// `alwaysinline`.
pub trait ModulePass: Send + Sync {
    /// Its name in pipelines and reports, such as `inline`.
    fn name(&self) -> &'static str;

    /// Changes `module`, and leaves it valid.
    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError>;

    /// Whether it can give a function pass new work in a body that it leaves as it was, for instance by making a
    /// global constant. If not, the driver still knows afterwards which passes have nothing to do in each function.
    fn unsettles_functions(&self) -> bool {
        true
    }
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

    fn callee_summaries(&self) -> Option<Summarize> {
        self.0.callee_summaries()
    }
}
