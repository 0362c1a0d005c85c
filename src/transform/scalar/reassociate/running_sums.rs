//! Sums up the steps of a running sum apart from its start, as the checksums of Adler and Fletcher need.
//!
//! ```text
//! a += x; b += a;                 p = x;  q = p;
//! a += y; b += a;        =>       p += y; q += p;
//! ...                             ...
//!                                 b += q + n * a; a += p;
//! ```
//!
//! Both sums then go round their loop by one addition and not `n`, so that iterations overlap.

use smallvec::SmallVec;

use crate::analysis::loops::LoopInfo;
use crate::ir::{BinaryOp, Context, Cursor, Function, Inst, Op, Value};
use crate::pass::PassContext;

/// With fewer steps, the additions at the end would cost what the others gain.
const MIN_STEPS: usize = 4;

/// `a += term; b += a`
struct Step {
    term: Value,
    /// The addition that gives `a`.
    running: Inst,
    /// The addition that gives `b`.
    total: Inst,
}

/// Steps of which each continues the one before, and the two phis that the first continues.
struct RunningSum {
    running_start: Value,
    total_start: Value,
    steps: SmallVec<[Step; 16]>,
}

pub(super) fn detach(cx: &PassContext<'_>, func: &mut Function, loops: &LoopInfo) {
    let mut detached = 0;
    for this in loops.inner_first().filter(|&this| loops.is_innermost(this)) {
        let found = func
            .phis(loops.header(this))
            .find_map(|phi| RunningSum::with_total(func, phi));
        if let Some(sum) = found {
            sum.rewrite(cx.ctx, func);
            detached += 1;
        }
    }
    cx.count("running sums detached", detached);
}

/// What `sum` adds to `start`, if it is such an addition.
fn added_to(func: &Function, sum: Inst, start: Value) -> Option<Value> {
    match (func.op(sum), func.operands(sum)) {
        (Op::Binary(BinaryOp::Add), &[left, right]) if left == start => Some(right),
        (Op::Binary(BinaryOp::Add), &[left, right]) if right == start => Some(left),
        _ => None,
    }
}

/// The one addition that uses `total`, and the instruction that it adds.
fn next_total(func: &Function, total: Inst) -> Option<(Inst, Inst)> {
    let next = func.single_use(total)?.user;
    let running = added_to(func, next, total.into())?.as_inst()?;
    let block = func.block_of(total);
    (func.block_of(next) == block && func.block_of(running) == block).then_some((next, running))
}

impl RunningSum {
    /// The steps whose `b` starts from `phi`, if there are enough.
    fn with_total(func: &Function, phi: Inst) -> Option<Self> {
        func.ty(phi).int_width()?;
        let (total, running) = next_total(func, phi)?;
        let is_phi = |&value: &Value| matches!(func.definition(value), Some((Op::Phi, _)));
        let running_start = func.operands(running).iter().copied().find(is_phi)?;
        let term = added_to(func, running, running_start)?;
        let mut steps = SmallVec::new();
        let mut step = Some(Step { term, running, total });
        while let Some(last) = step {
            step = last.next(func);
            steps.push(last);
        }
        (steps.len() >= MIN_STEPS).then_some(Self {
            running_start,
            total_start: phi.into(),
            steps,
        })
    }

    /// The new sums are parts of the old ones in another order, so they promise nothing.
    fn rewrite(&self, ctx: &Context, func: &mut Function) {
        use BinaryOp::{Add, Mul};
        let (first, last) = (&self.steps[0], &self.steps[self.steps.len() - 1]);
        let (mut running_part, mut total_part) = (first.term, first.term);
        for step in &self.steps[1..] {
            let mut cursor = Cursor::before(func, ctx, step.running);
            running_part = cursor.binary(Add, running_part, step.term);
            total_part = cursor.binary(Add, total_part, running_part);
        }
        let mut cursor = Cursor::before(func, ctx, last.running);
        let starts = cursor.binary_const(Mul, self.running_start, self.steps.len() as i128);
        let growth = cursor.binary(Add, total_part, starts);
        let total = cursor.binary(Add, growth, self.total_start);
        let running = cursor.binary(Add, running_part, self.running_start);
        func.replace_uses(last.total, total);
        func.replace_uses(last.running, running);
        for step in self.steps.iter().rev() {
            func.erase(step.total);
            func.erase(step.running);
        }
    }
}

impl Step {
    /// The step that continues this one, if nothing else uses its sums.
    fn next(&self, func: &Function) -> Option<Self> {
        let (total, running) = next_total(func, self.total)?;
        let term = added_to(func, running, self.running.into())?;
        let is_private = func.uses(self.running).nth(2).is_none();
        is_private.then_some(Self { term, running, total })
    }
}
