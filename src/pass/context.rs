//! What a function pass is given, and the loop that runs passes on one function.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::recorder::Recorder;
use super::settled::Settled;
use super::{FunctionPass, Pass, PassError, Pipeline, Remark, RemarkKind};
use crate::analysis::{Analyses, KeptAnalyses};
use crate::ir::{self, Attr, Context, Function, Inst};

/// What the driver remembers of a function from one stage of a pipeline to the next.
#[derive(Default)]
pub(super) struct Knowledge {
    pub analyses: KeptAnalyses,
    pub settled: Settled,
    /// Whether nothing has been learnt outside the body since instructions were [marked](Function::mark_unchanged).
    pub marks_hold: bool,
}

/// What a function pass is given. Through [`Analyses`] it has `cx.ctx`, `cx.target` and `cx.get::<DomTree>(func)`.
pub struct PassContext<'a> {
    analyses: Analyses<'a>,
    recorder: &'a Recorder<'a>,
    settled: RefCell<Settled>,
    skips_follow_up: Cell<bool>,
}

impl<'a> Deref for PassContext<'a> {
    type Target = Analyses<'a>;

    #[inline]
    fn deref(&self) -> &Analyses<'a> {
        &self.analyses
    }
}

impl<'a> PassContext<'a> {
    pub(super) fn new(ctx: &'a Context, recorder: &'a Recorder<'a>, knowledge: &mut Knowledge) -> Self {
        Self {
            analyses: Analyses::restoring(ctx, recorder.session.driver.target, &mut knowledge.analyses),
            recorder,
            settled: RefCell::new(std::mem::take(&mut knowledge.settled)),
            skips_follow_up: Cell::new(false),
        }
    }

    /// What was given to [`Driver::with_pass_data`](super::Driver::with_pass_data), if it is a `T`.
    #[inline]
    pub fn pass_data<T: std::any::Any>(&self) -> Option<&'a T> {
        let data: &dyn std::any::Any = self.recorder.session.driver.pass_data?;
        data.downcast_ref()
    }

    /// Moves what is still known of `func` to `knowledge`.
    pub(super) fn hand_back(&self, func: &Function, knowledge: &mut Knowledge) {
        self.analyses.move_kept(func, &mut knowledge.analyses);
        knowledge.settled = self.settled.take();
        knowledge.marks_hold = true;
    }

    /// Runs `job` on `func`, and turns a panic into an error that names the pass that was running.
    pub(super) fn catching_panics<R>(
        &self,
        func: &mut Function,
        job: impl FnOnce(&mut Function) -> Result<R, PassError>,
    ) -> Result<R, PassError> {
        let outer = self.recorder.pass();
        catch_unwind(AssertUnwindSafe(|| job(func))).unwrap_or_else(|payload| {
            let function = Some(func.name(self.ctx));
            Err(PassError::from_panic(self.recorder.resume(outer), function, &*payload))
        })
    }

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
        self.recorder.options().remarks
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
        let location = func.location(inst);
        self.recorder.remark(Remark {
            pass: self.recorder.pass().to_owned(),
            kind,
            function: func.name(self.ctx).to_owned(),
            location: location.and_then(|location| self.ctx.source_location(location)),
            instruction: describe_by_names(func, inst),
            message,
        });
    }

    /// Runs `step` as one [`Change`](super::Change), or gives none if the run has reached its
    /// [limit](super::DriverOptions::change_limit). With this, a module pass lets bisection single out a function.
    pub fn as_one_change<R>(&self, func: &mut Function, step: impl FnOnce(&mut Function) -> R) -> Option<R> {
        let changes = &self.recorder.session.changes;
        if changes.is_exhausted() {
            return None;
        }
        let before = func.revision();
        let result = step(func);
        if changes.is_limited() && func.revision() != before {
            changes.record(self.recorder.pass(), Some(func.name(self.ctx)));
        }
        Some(result)
    }

    /// Runs a pipeline of function passes on `func`, unless that is `optnone` or `naked`.
    ///
    /// The function may be [compacted](Function::compact), so handles into it do not outlast this.
    pub fn run(&self, pipeline: &Pipeline, func: &mut Function) -> Result<(), PassError> {
        self.run_passes(&pipeline.passes, func)
    }

    fn run_passes(&self, passes: &[Pass], func: &mut Function) -> Result<(), PassError> {
        passes.iter().try_for_each(|pass| self.run_pass(pass, func))
    }

    /// As [`Self::run`], for one pass and its follow-up.
    pub fn run_pass(&self, pass: &Pass, func: &mut Function) -> Result<(), PassError> {
        let attrs = func.attrs(self.ctx);
        if attrs.has(Attr::OptNone) || attrs.has(Attr::Naked) {
            return Ok(());
        }
        let Pass::Function(pass) = pass else {
            return Err(PassError::NotAFunctionPass(pass.name()));
        };
        let is_settled = self.settled.borrow().contains(func, pass);
        if is_settled || self.recorder.session.driver.skips(pass.name()) {
            return Ok(());
        }
        self.run_unsettled(pass, func)
    }

    fn run_unsettled(&self, pass: &Arc<dyn FunctionPass>, func: &mut Function) -> Result<(), PassError> {
        let before = func.revision();
        self.recorder
            .as_pass(pass.name(), || self.as_one_change(func, |func| pass.run(func, self)));
        func.drop_retired_scopes(self.ctx);
        let skips_follow_up = self.skips_follow_up.take();
        if func.revision() == before {
            // A pass that stands in one place seldom meets the same revision again, and threads would vie for its count.
            if Arc::strong_count(pass) > 1 || pass.is_idempotent() {
                self.settled.borrow_mut().insert(func, pass);
            }
            return Ok(());
        }
        if self.recorder.options().verify_each {
            ir::verify_function(self.ctx, func).map_err(|errors| PassError::Invalid {
                pass: pass.name(),
                errors,
            })?;
        }
        if func.is_sparse() {
            self.recorder.as_pass("(compact)", || func.compact(self.ctx));
        }
        if pass.is_idempotent() {
            self.settled.borrow_mut().insert(func, pass);
        }
        if skips_follow_up {
            return Ok(());
        }
        self.run_passes(pass.follow_up(), func)
    }
}

/// `%x = load in %loop`, without the names that are missing: numbering would take time for the whole function.
fn describe_by_names(func: &Function, inst: Inst) -> String {
    let mut text = match func.value_name(inst.into()) {
        "" => String::new(),
        name => format!("%{name} = "),
    };
    text += func.op(inst).mnemonic();
    if func.contains(inst) {
        let block = func.block_name(func.block_of(inst));
        if !block.is_empty() {
            text += &format!(" in %{block}");
        }
    }
    text
}
