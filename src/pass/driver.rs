//! The driver: runs a pipeline on a module for a target.

use super::changes::ChangeCounter;
use super::recorder::Session;
use super::{Change, ModuleContext, ModulePass, PassError, Pipeline, Report};
use crate::ir::Module;
use crate::target::Target;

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
    /// Make only this many [`Change`]s, on one thread, and report the last.
    pub change_limit: Option<u64>,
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
    /// What passes find through [`PassContext::pass_data`](super::PassContext::pass_data).
    pub pass_data: Option<&'a (dyn std::any::Any + Sync)>,
    /// The names of the passes that are left out, with their follow-ups, wherever in a pipeline they stand.
    pub skipped: &'a [String],
}

impl<'a> Driver<'a> {
    /// A driver with the default options.
    pub fn new(target: &'a dyn Target) -> Self {
        Self {
            target,
            options: DriverOptions::default(),
            progress: None,
            pass_data: None,
            skipped: &[],
        }
    }

    /// This driver, offering `data` to every function pass, wherever in a pipeline it stands. `simplify` looks there
    /// for peephole rules of your own.
    #[must_use]
    pub fn with_pass_data(mut self, data: &'a (dyn std::any::Any + Sync)) -> Self {
        self.pass_data = Some(data);
        self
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

    /// This driver, making only the first `count` [`Change`]s of a run.
    #[must_use]
    pub fn stopping_after(mut self, count: u64) -> Self {
        self.options.change_limit = Some(count);
        self
    }

    pub(super) fn skips(&self, pass: &str) -> bool {
        self.skipped.iter().any(|name| name == pass)
    }

    /// Runs a pipeline on a valid module. A panic in a pass becomes an error that names the pass and the function.
    pub fn run(&self, pipeline: &Pipeline, module: &mut Module) -> Result<Report, PassError> {
        self.session(pipeline, module, |cx, module| cx.run_passes(&pipeline.passes, module))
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
            for pass in &pipeline.passes {
                cx.run_passes(std::slice::from_ref(pass), module)?;
                observer(pass.name(), module).map_err(|message| PassError::Failed {
                    pass: pass.name(),
                    message,
                })?;
            }
            Ok(())
        })
    }

    /// Finds, by running the pipeline on copies of `module`, a change before which the module is good and after which
    /// it `is_bad`. None if the whole pipeline leaves it good, or if it was bad from the start.
    pub fn bisect(
        &self,
        pipeline: &Pipeline,
        module: &Module,
        mut is_bad: impl FnMut(&Module) -> bool,
    ) -> Result<Option<Change>, PassError> {
        // The last of the first `count` changes, if the module is bad after them.
        let mut last_if_bad = |count: u64| {
            let mut copy = module.clone();
            let report = self.stopping_after(count).run(pipeline, &mut copy)?;
            Ok(is_bad(&copy).then_some(report.last_change))
        };
        let Some(Some(mut bad)) = last_if_bad(u64::MAX)? else {
            return Ok(None);
        };
        if last_if_bad(0)?.is_some() {
            return Ok(None);
        }
        let mut good = 0;
        while good + 1 < bad.number {
            let middle = good.midpoint(bad.number);
            match last_if_bad(middle)?.flatten() {
                Some(change) if change.number < bad.number => bad = change,
                _ => good = middle,
            }
        }
        Ok(Some(bad))
    }

    fn session(
        &self,
        pipeline: &Pipeline,
        module: &mut Module,
        run: impl FnOnce(&ModuleContext<'_>, &mut Module) -> Result<(), PassError>,
    ) -> Result<Report, PassError> {
        if let Some(made_for) = pipeline.target()
            && made_for.name() != self.target.name()
        {
            return Err(PassError::WrongTarget {
                pipeline: made_for.name().to_owned(),
                driver: self.target.name().to_owned(),
            });
        }
        if !pipeline.passes.is_empty() {
            module.apply_flags();
            self.describe_builtins(module);
        }
        let session = Session {
            driver: *self,
            changes: ChangeCounter::new(self.options.change_limit),
        };
        let cx = ModuleContext::new(&session);
        run(&cx, module)?;
        let mut report = cx.into_log().into_report();
        report.last_change = session.changes.last().take();
        Ok(report)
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

    fn unsettles_functions(&self) -> bool {
        false
    }
}
