//! What a running pass is given, and the loops that run passes on a function and on a module.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Instant;

use smallvec::SmallVec;

use super::report::Log;
use super::{Driver, Pass, PassError, Pipeline, Remark, RemarkKind};
use crate::analysis::Analyses;
use crate::ir::{self, Attr, Bodies, Context, Function, Global, Inst, Module};
use crate::parallel;
use crate::target::Target;

/// The instructions below which a batch of functions is not worth handing to other threads.
const MIN_PARALLEL_INSTS: usize = 200;

/// The name of the running pass, and what has been said so far.
struct Recorder<'a> {
    driver: &'a Driver<'a>,
    pass: Cell<&'static str>,
    log: RefCell<Log>,
}

impl<'a> Recorder<'a> {
    fn new(driver: &'a Driver<'a>, pass: &'static str) -> Self {
        Self {
            driver,
            pass: Cell::new(pass),
            log: RefCell::default(),
        }
    }

    fn count(&self, name: &'static str, amount: usize) {
        self.log.borrow_mut().count(self.pass.get(), name, amount as u64);
    }

    /// Runs `job` as the pass `name`, which is charged for the time that no pass within it claims.
    fn as_pass<R>(&self, name: &'static str, job: impl FnOnce() -> R) -> R {
        let outer = self.pass.replace(name);
        let start = self
            .driver
            .options
            .time_passes
            .then(|| (Instant::now(), self.log.borrow().total_time()));
        let result = job();
        if let Some((start, before)) = start {
            let mut log = self.log.borrow_mut();
            let within = log.total_time() - before;
            log.time(name, start.elapsed().saturating_sub(within));
        }
        self.pass.set(outer);
        result
    }
}

/// What a function pass is given. Through [`Analyses`] it has `cx.ctx`, `cx.target` and `cx.get::<DomTree>(func)`.
pub struct PassContext<'a> {
    analyses: Analyses<'a>,
    recorder: Recorder<'a>,
    skips_follow_up: Cell<bool>,
}

impl<'a> Deref for PassContext<'a> {
    type Target = Analyses<'a>;

    #[inline]
    fn deref(&self) -> &Analyses<'a> {
        &self.analyses
    }
}

impl PassContext<'_> {
    /// Adds to one of the running pass's statistics. In a hot loop, count locally and call this once.
    pub fn count(&self, name: &'static str, amount: usize) {
        self.recorder.count(name, amount);
    }

    /// Says that the running pass has changed nothing that its [follow-up](super::FunctionPass::follow_up) is for.
    pub fn skip_follow_up(&self) {
        self.skips_follow_up.set(true);
    }

    /// Whether anyone will read remarks.
    #[inline]
    pub fn wants_remarks(&self) -> bool {
        self.recorder.driver.options.remarks
    }

    /// Says what the pass did at `inst`. The message is only made if remarks are wanted.
    #[inline]
    pub fn applied(&self, func: &Function, inst: Inst, message: impl FnOnce() -> String) {
        if self.wants_remarks() {
            self.remark(RemarkKind::Applied, func, inst, message());
        }
    }

    /// Says why the pass left `inst` alone. The message is only made if remarks are wanted.
    #[inline]
    pub fn missed(&self, func: &Function, inst: Inst, message: impl FnOnce() -> String) {
        if self.wants_remarks() {
            self.remark(RemarkKind::Missed, func, inst, message());
        }
    }

    fn remark(&self, kind: RemarkKind, func: &Function, inst: Inst, message: String) {
        let location = func
            .location(inst)
            .and_then(|location| self.ctx.source_location(location));
        let (pass, function) = (self.recorder.pass.get().to_owned(), func.name(self.ctx).to_owned());
        // Numbering the unnamed values would take time for the whole function at each remark.
        let result = func.value_name(inst.into());
        let block = if func.contains(inst) {
            func.block_name(func.block_of(inst))
        } else {
            ""
        };
        let result = if result.is_empty() {
            String::new()
        } else {
            format!("%{result} = ")
        };
        let block = if block.is_empty() {
            String::new()
        } else {
            format!(" in %{block}")
        };
        let instruction = format!("{result}{}{block}", func.op(inst).mnemonic());
        self.recorder.log.borrow_mut().remarks.push(Remark {
            pass,
            kind,
            function,
            location,
            instruction,
            message,
        });
    }

    /// Runs a pipeline of function passes on `func`, unless that is `optnone` or `naked`.
    ///
    /// The function may be [compacted](Function::compact), so handles into it do not outlast this.
    pub fn run(&self, pipeline: &Pipeline, func: &mut Function) -> Result<(), PassError> {
        self.run_passes(&pipeline.passes, func)
    }

    fn run_passes(&self, passes: &[Pass], func: &mut Function) -> Result<(), PassError> {
        let attrs = func.attrs(self.ctx);
        if attrs.has(Attr::OptNone) || attrs.has(Attr::Naked) {
            return Ok(());
        }
        // The passes that would find nothing to do in the function as it is.
        let mut settled = SmallVec::<[_; 16]>::new();
        for pass in passes {
            let Pass::Function(pass) = pass else {
                return Err(PassError::NotAFunctionPass(pass.name()));
            };
            if settled.iter().any(|other| Arc::ptr_eq(other, pass)) {
                continue;
            }
            let before = func.revision();
            self.recorder.as_pass(pass.name(), || pass.run(func, self));
            let follow_up = if self.skips_follow_up.take() {
                &[]
            } else {
                pass.follow_up()
            };
            if func.revision() == before {
                settled.push(pass.clone());
                continue;
            }
            settled.clear();
            if pass.is_idempotent() && pass.follow_up().is_empty() {
                settled.push(pass.clone());
            }
            if self.recorder.driver.options.verify_each {
                ir::verify_function(self.ctx, func).map_err(|errors| PassError::Invalid {
                    pass: pass.name(),
                    errors,
                })?;
            }
            if func.is_sparse() {
                self.recorder.as_pass("(compact)", || func.compact(self.ctx));
            }
            self.run_passes(follow_up, func)?;
        }
        Ok(())
    }
}

/// What a module pass is given.
pub struct ModuleContext<'a> {
    /// The machine that the module is for.
    pub target: &'a dyn Target,
    recorder: Recorder<'a>,
}

impl<'a> ModuleContext<'a> {
    pub(super) fn new(driver: &'a Driver<'a>) -> Self {
        Self {
            target: driver.target,
            recorder: Recorder::new(driver, ""),
        }
    }

    pub(super) fn into_log(self) -> Log {
        self.recorder.log.into_inner()
    }

    /// Adds to one of the running pass's statistics.
    pub fn count(&self, name: &'static str, amount: usize) {
        self.recorder.count(name, amount);
    }

    /// Runs a pipeline on the module. Neighbouring function passes run together on each function in turn.
    pub fn run(&self, pipeline: &Pipeline, module: &mut Module) -> Result<(), PassError> {
        for stage in pipeline
            .passes
            .chunk_by(|a, b| matches!((a, b), (Pass::Function(_), Pass::Function(_))))
        {
            if let [Pass::Module(pass)] = stage {
                self.recorder.as_pass(pass.name(), || pass.run(module, self))?;
                if self.recorder.driver.options.verify_each {
                    ir::verify(module).map_err(|errors| PassError::Invalid {
                        pass: pass.name(),
                        errors,
                    })?;
                }
            } else {
                let all: Vec<Global> = module.bodies.iter().map(Function::global).collect();
                self.for_each_function(module, &all, |func, _, cx| cx.run_passes(stage, func))?;
            }
        }
        Ok(())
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
        let mut taken: Vec<_> = functions
            .iter()
            .filter_map(|&global| module.bodies.take(global))
            .enumerate()
            .collect();
        let (ctx, others, driver, pass): (&Context, _, _, _) = (
            &module.ctx,
            &module.bodies,
            self.recorder.driver,
            self.recorder.pass.get(),
        );
        let run_one = |(index, mut func): (usize, Box<Function>)| {
            let cx = PassContext {
                analyses: Analyses::new(ctx, driver.target),
                recorder: Recorder::new(driver, pass),
                skips_follow_up: Cell::new(false),
            };
            let result = job(&mut func, others, &cx);
            driver.progress.inspect(|progress| progress(func.name(ctx)));
            (index, func, result, cx.recorder.log.into_inner())
        };
        let worth_threads = taken.iter().map(|entry| entry.1.inst_count()).sum::<usize>() >= MIN_PARALLEL_INSTS;
        let mut done: Vec<_> = if taken.len() > 1 && worth_threads && parallel::threads() > 1 {
            // The largest start first, so that no thread is left alone with one at the end.
            taken.sort_by_key(|entry| Reverse(entry.1.inst_count()));
            parallel::map(taken, run_one)
        } else {
            taken.into_iter().map(run_one).collect()
        };
        done.sort_by_key(|entry| entry.0);
        let results = done.into_iter().map(|(_, func, result, log)| {
            module.bodies.put(func);
            self.recorder.log.borrow_mut().absorb(log);
            result
        });
        // Every body goes back before the first error is reported.
        results.collect::<Vec<_>>().into_iter().collect()
    }
}
