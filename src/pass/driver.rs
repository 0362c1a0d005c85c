//! The driver: runs a pipeline on a module for a target.

use super::{ModuleContext, ModulePass, Pipeline, Report};
use crate::ir::{Module, VerifyErrors};
use crate::target::Target;

/// Why a pipeline stopped. The module is then whole, but partly optimised, and invalid after [`Self::Invalid`].
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum PassError {
    /// A pass left invalid IR, which is a bug in that pass.
    #[error("the IR is invalid after `{pass}`:\n{errors}")]
    Invalid {
        /// The pass.
        pass: &'static str,
        /// What the verifier found.
        errors: VerifyErrors,
    },
    /// A pass met something that it cannot handle, or an observer stopped the run.
    #[error("{pass}: {message}")]
    Failed {
        /// The pass.
        pass: &'static str,
        /// What it met, and where.
        message: String,
    },
    /// A module pass stood where only function passes can run.
    #[error("`{0}` is a module pass, so it cannot run on one function")]
    NotAFunctionPass(&'static str),
}

crate::ir::debug_as_display!(PassError);

/// What the driver does besides running passes. All are off by default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct DriverOptions {
    /// Verify the IR after each pass.
    pub verify_each: bool,
    /// Measure the time in each pass.
    pub time_passes: bool,
    /// Collect remarks.
    pub remarks: bool,
}

/// Runs pipelines for one target. With the feature `parallel` it uses the current rayon pool.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Driver<'a> {
    /// The machine that passes ask about.
    pub target: &'a dyn Target,
    /// What is done besides running passes.
    pub options: DriverOptions,
    /// Called, on any thread, with the name of each function that a stage of the pipeline has finished.
    pub progress: Option<&'a (dyn Fn(&str) + Sync)>,
}

impl<'a> Driver<'a> {
    /// A driver with the default options.
    pub fn new(target: &'a dyn Target) -> Self {
        Self {
            target,
            options: DriverOptions::default(),
            progress: None,
        }
    }

    /// This driver, verifying the IR after each pass.
    #[must_use]
    pub fn verifying(mut self) -> Self {
        self.options.verify_each = true;
        self
    }

    /// This driver, collecting remarks.
    #[must_use]
    pub fn with_remarks(mut self) -> Self {
        self.options.remarks = true;
        self
    }

    /// Runs a pipeline on a valid module.
    pub fn run(&self, pipeline: &Pipeline, module: &mut Module) -> Result<Report, PassError> {
        self.session(pipeline, module, |cx, module| cx.run(pipeline, module))
    }

    /// Runs a pipeline one pass at a time over the whole module, which `observer` sees after each, with the pass's
    /// name. The result is that of [`Self::run`]. A message from the observer stops the run.
    pub fn run_observed(
        &self,
        pipeline: &Pipeline,
        module: &mut Module,
        mut observer: impl FnMut(&'static str, &Module) -> Result<(), String>,
    ) -> Result<Report, PassError> {
        self.session(pipeline, module, |cx, module| {
            pipeline.passes.iter().try_for_each(|pass| {
                cx.run(&Pipeline::new().then(pass.clone()), module)?;
                observer(pass.name(), module).map_err(|message| PassError::Failed {
                    pass: pass.name(),
                    message,
                })
            })
        })
    }

    fn session(
        &self,
        pipeline: &Pipeline,
        module: &mut Module,
        run: impl FnOnce(&ModuleContext<'_>, &mut Module) -> Result<(), PassError>,
    ) -> Result<Report, PassError> {
        if !pipeline.passes.is_empty() {
            self.describe_builtins(module);
        }
        let cx = ModuleContext::new(self);
        run(&cx, module)?;
        Ok(cx.into_log().into_report())
    }

    /// Gives the functions that the target knows by name their attributes, so that passes need not ask it.
    fn describe_builtins(&self, module: &mut Module) {
        for global in module.ctx.globals() {
            let symbol = module.ctx.symbol(global);
            let declared = symbol.as_function().filter(|_| !symbol.is_definition());
            let known = declared.and_then(|decl| {
                self.target
                    .builtin_signature(&module.ctx, symbol.name(), decl.signature)
            });
            if let (Some(signature), Some(decl)) = (known, module.ctx.symbol_mut(global).as_function_mut()) {
                decl.signature = signature;
            }
        }
    }
}

/// A pass that verifies the module at one point of a pipeline.
#[derive(Clone, Copy, Debug)]
pub struct Verify;

impl ModulePass for Verify {
    fn name(&self) -> &'static str {
        "verify"
    }

    fn run(&self, module: &mut Module, _: &ModuleContext<'_>) -> Result<(), PassError> {
        crate::ir::verify(module).map_err(|errors| PassError::Failed {
            pass: self.name(),
            message: errors.to_string(),
        })
    }
}
