//! What a module pass is given, and the loops that run passes on a module and on its functions.
//!
//! Neighbouring function passes form a stage, which runs on one small batch of functions after another. Between stages the driver keeps
//! each function's [`Knowledge`]. Its analyses depend on the body alone, so the body's revision guards them. A pass may
//! also read symbols, so the record of settled passes goes whenever a module pass may have changed those.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rustc_hash::FxHashMap;

use super::batch::{BATCH_INSTS, FinishedBatch, Outcome, Step, Task, Worker, batches};
use super::context::Knowledge;
use super::recorder::{Recorder, Session};
use super::report::Log;
use super::{ModulePass, Pass, PassContext, PassError, Pipeline, Summarize};
use crate::ir::{self, Bodies, Function, Global, Module};
use crate::parallel;
use crate::target::Target;

/// Where there are threads, each gets at least this many batches.
const BATCHES_PER_THREAD: usize = 16;
/// The instructions below which some functions are not worth handing to other threads.
const MIN_PARALLEL_INSTS: usize = 200;

/// What a module pass is given.
pub struct ModuleContext<'a> {
    /// The machine that the module is for.
    pub target: &'a dyn Target,
    recorder: Recorder<'a>,
    knowledge: RefCell<FxHashMap<Global, Box<Knowledge>>>,
}

impl<'a> ModuleContext<'a> {
    pub(super) fn new(session: &'a Session<'a>) -> Self {
        Self {
            target: session.driver.target,
            recorder: Recorder::new(session, ""),
            knowledge: RefCell::default(),
        }
    }

    pub(super) fn into_log(self) -> Log {
        self.recorder.into_log()
    }

    /// Adds to one of the running pass's statistics.
    pub fn count(&self, name: &'static str, amount: usize) {
        self.recorder.count(name, amount);
    }

    /// Runs a pipeline on the module. Neighbouring function passes run together on each function in turn.
    pub fn run(&self, pipeline: &Pipeline, module: &mut Module) -> Result<(), PassError> {
        self.unsettle_all();
        self.run_passes(&pipeline.passes, module)
    }

    /// Runs `job` on the body of each of `functions`, in parallel, and gives the results in the same order.
    ///
    /// The job may read the bodies of all other functions. Those in `functions` are absent from its [`Bodies`].
    pub fn for_each_function<R: Send>(
        &self,
        module: &mut Module,
        functions: &[Global],
        job: impl Fn(&mut Function, &Bodies, &PassContext<'_>) -> Result<R, PassError> + Sync + Send,
    ) -> Result<Vec<R>, PassError> {
        let results = self.for_each_function_in_steps(module, functions, 1, |step| {
            *step.state = Some(job(step.func, step.others, step.cx)?);
            Ok(())
        })?;
        Ok(results.into_iter().flatten().collect())
    }

    /// As [`Self::for_each_function`], for a job of several `steps`, and gives each function's last state. A few
    /// functions take each step in turn, which is quicker where the steps have much code.
    pub fn for_each_function_in_steps<State: Default + Send>(
        &self,
        module: &mut Module,
        functions: &[Global],
        steps: usize,
        job: impl Fn(Step<'_, '_, State>) -> Result<(), PassError> + Sync + Send,
    ) -> Result<Vec<State>, PassError> {
        for function in functions {
            if let Some(knowledge) = self.knowledge.borrow_mut().get_mut(function) {
                knowledge.settled.clear();
            }
        }
        self.run_jobs(module, functions, steps, job)
    }

    pub(super) fn run_passes(&self, passes: &[Pass], module: &mut Module) -> Result<(), PassError> {
        let shares_stage = |pass: &Pass| matches!(pass, Pass::Function(pass) if pass.callee_summaries().is_none());
        for stage in passes.chunk_by(|a, b| shares_stage(a) && shares_stage(b)) {
            if self.recorder.session.changes.is_exhausted() {
                break;
            }
            match stage {
                [Pass::Module(pass)] => self.run_module_pass(&**pass, module)?,
                [Pass::Function(pass)] => {
                    self.with_summaries(module, pass.callee_summaries(), |module| self.run_stage(stage, module))?
                }
                _ => self.run_stage(stage, module)?,
            }
        }
        Ok(())
    }

    fn run_stage(&self, stage: &[Pass], module: &mut Module) -> Result<(), PassError> {
        let all: Vec<Global> = module.bodies.iter().map(Function::global).collect();
        self.run_jobs::<()>(module, &all, stage.len(), |step| {
            step.cx.run_pass(&stage[step.index], step.func)
        })?;
        Ok(())
    }

    /// Runs `job` while functions have the attributes that `summarize` gives them. It must not change any signature.
    pub fn with_summaries<R>(
        &self,
        module: &mut Module,
        summarize: Option<Summarize>,
        job: impl FnOnce(&mut Module) -> R,
    ) -> R {
        let Some(summarize) = summarize else {
            return job(module);
        };
        let with_signature = |global| Some((global, module.ctx.symbol(global).as_function()?.signature));
        let originals: Vec<_> = module.ctx.globals().into_iter().filter_map(with_signature).collect();
        summarize(module, self.target);
        // Memory SSA reads the attributes of callees.
        self.knowledge.borrow_mut().clear();
        let result = job(module);
        for (global, signature) in originals {
            if let Some(decl) = module.ctx.symbol_mut(global).as_function_mut() {
                decl.signature = signature;
            }
        }
        self.knowledge.borrow_mut().clear();
        result
    }

    fn run_module_pass(&self, pass: &dyn ModulePass, module: &mut Module) -> Result<(), PassError> {
        if self.recorder.session.driver.skips(pass.name()) {
            return Ok(());
        }
        module.ctx.settle();
        self.recorder.session.changes.record(pass.name(), None);

        let run = || self.recorder.as_pass(pass.name(), || pass.run(module, self));
        catch_unwind(AssertUnwindSafe(run))
            .unwrap_or_else(|payload| Err(PassError::from_panic(pass.name(), None, &*payload)))?;

        let has_body = |&function: &Global, _: &mut Box<Knowledge>| module.bodies.get(function).is_some();
        self.knowledge.borrow_mut().retain(has_body);
        if pass.unsettles_functions() {
            self.unsettle_all();
        }
        if self.recorder.options().verify_each {
            ir::verify(module).map_err(|errors| PassError::Invalid {
                pass: pass.name(),
                errors,
            })?;
        }
        Ok(())
    }

    fn unsettle_all(&self) {
        for knowledge in self.knowledge.borrow_mut().values_mut() {
            knowledge.settled.clear();
            knowledge.marks_hold = false;
        }
    }

    fn run_jobs<State: Default + Send>(
        &self,
        module: &mut Module,
        functions: &[Global],
        steps: usize,
        job: impl Fn(Step<'_, '_, State>) -> Result<(), PassError> + Sync + Send,
    ) -> Result<Vec<State>, PassError> {
        module.ctx.settle();
        let mut tasks = self.take_functions(module, functions);
        let worker = Worker {
            session: self.recorder.session,
            pass: self.recorder.pass(),
            module,
            steps,
        };
        let insts: usize = tasks.iter().map(|task| task.func.inst_count()).sum();
        let finished = if self.is_worth_threads(tasks.len(), insts) {
            // The largest start first, so that no thread is left alone with one at the end.
            tasks.sort_by_key(|task| Reverse(task.func.inst_count()));
            let size = BATCH_INSTS.min(insts / (BATCHES_PER_THREAD * parallel::threads()));
            parallel::map(batches(tasks, size).collect(), |batch| worker.run(batch, &job))
        } else {
            // A limit on changes should leave one function half done, and not a whole batch.
            let is_limited = self.recorder.session.changes.is_limited();
            let size = if is_limited { 0 } else { BATCH_INSTS };
            batches(tasks, size).map(|batch| worker.run(batch, &job)).collect()
        };
        self.put_back(module, finished)
    }

    fn is_worth_threads(&self, functions: usize, insts: usize) -> bool {
        let needs_fixed_order = self.recorder.session.changes.is_limited();
        functions > 1 && insts >= MIN_PARALLEL_INSTS && !needs_fixed_order && parallel::threads() > 1
    }

    fn take_functions(&self, module: &mut Module, functions: &[Global]) -> Vec<Task> {
        let mut known = self.knowledge.borrow_mut();
        let mut tasks = Vec::with_capacity(functions.len());
        for (position, &function) in functions.iter().enumerate() {
            if let Some(func) = module.bodies.take(function) {
                let knowledge = known.remove(&function).unwrap_or_default();
                tasks.push(Task {
                    position,
                    func,
                    knowledge,
                });
            }
        }
        tasks
    }

    /// Every body goes back before the first error is reported.
    fn put_back<R>(&self, module: &mut Module, finished: Vec<FinishedBatch<R>>) -> Result<Vec<R>, PassError> {
        let mut outcomes = Vec::with_capacity(finished.iter().map(|batch| batch.outcomes.len()).sum());
        for mut batch in finished {
            outcomes.append(&mut batch.outcomes);
            self.recorder.absorb(batch.log);
        }
        outcomes.sort_unstable_by_key(|outcome| outcome.task.position);
        let mut known = self.knowledge.borrow_mut();
        let put = |Outcome { task, result, remarks }| {
            known.insert(task.func.global(), task.knowledge);
            module.bodies.put(task.func);
            remarks.into_iter().for_each(|remark| self.recorder.remark(remark));
            result
        };
        let results: Vec<Result<R, PassError>> = outcomes.into_iter().map(put).collect();
        results.into_iter().collect()
    }
}
