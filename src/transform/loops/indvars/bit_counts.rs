//! Loops that only walk the bits of a number, as counts of its leading zeros, trailing zeros or ones.
//!
//! ```text
//! do { x &= x - 1; n++; } while (x);          =>      n += ctpop(x)
//! for (i = 31; i >= 0; i--)                   =>      i = 31 - ctlz(x)
//!   if (x & 1 << i) break;
//! ```
//!
//! The loop must have no effects. Each of its tests gives the first iteration in which it fails, and the least of
//! those is the last iteration. The phis get their values for that one, and the back edge goes. So the body runs once,
//! and still chooses the exit and computes the results.

use smallvec::{SmallVec, smallvec};

use super::Induction;
use super::bit_tests::{Shifted, Test};
use super::exits::has_no_effect;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::Scev;
use crate::ir::{
    BinaryOp, Block, CastOp, Context, Cursor, Function, Inst, IntPredicate, Intrinsic, Op, Position, Type, Value,
};
use crate::pass::PassContext;

/// The blocks of the largest loop that is examined.
const MAX_BLOCKS: usize = 3;
/// The most tests that may keep it going.
const MAX_TESTS: usize = 3;
/// The most instructions between a number and the addition of its lowest bit.
const MAX_LOW_BIT_DEPTH: usize = 3;

/// How a phi gets its value for the last iteration.
enum LastValue {
    Stepped(Induction),
    Shifted(Shifted),
    /// The phi loses its bits until the next value is zero, and nothing else sees it. Zero gives that next value too.
    Drained,
    /// The phi adds up the bits of a drained one, so the last iteration now adds nothing.
    BitSum {
        start: Value,
        bits: Value,
    },
}

/// A loop that can be cut down to its last iteration.
struct Plan {
    preheader: Block,
    latch: Block,
    /// Where the latch leaves to.
    exit: Block,
    /// The type of the numbers that are tested, and so of the counts.
    ty: Type,
    tests: SmallVec<[Test; MAX_TESTS]>,
    phis: SmallVec<[(Inst, LastValue); 4]>,
}

/// Replaces each loop that counts bits. Gives how many there were.
pub(super) fn replace_all(cx: &PassContext<'_>, func: &mut Function, scev: &mut Scev<'_>) -> usize {
    let loops = scev.loops().clone();
    let mut plans = Vec::new();
    for this in loops.inner_first() {
        if is_quiet_chain(cx.ctx, func, &loops, this) {
            plans.extend(Plan::of(cx.ctx, func, scev, this));
        }
    }
    // One loop's phi may be another's start, so no phi goes until all values have been written.
    let mut replacements = Vec::new();
    for plan in &plans {
        let mut cursor = Cursor::new(func, cx.ctx, Position::End(plan.preheader));
        let back_edges = plan.back_edges(&mut cursor);
        for (phi, last) in &plan.phis {
            replacements.push((*phi, last.write(&mut cursor, *phi, back_edges)));
        }
    }
    for (phi, value) in replacements {
        func.replace(phi, value);
    }
    for plan in &plans {
        func.set_jump(plan.latch, plan.exit);
    }
    plans.len()
}

/// Whether a loop is small, has no effects, and has one way round.
fn is_quiet_chain(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    let is_link = |&block: &Block| {
        let onward = func.succs(block).iter().filter(|&&succ| loops.contains(this, succ));
        matches!(func.op(func.terminator(block)), Op::Branch | Op::Jump)
            && onward.count() == 1
            && !func.body(block).any(|inst| func.op(inst).may_touch_memory())
            && has_no_effect(ctx, func, block)
    };
    loops.blocks(this).len() <= MAX_BLOCKS && loops.blocks(this).iter().all(is_link)
}

impl Plan {
    fn of(ctx: &Context, func: &Function, scev: &mut Scev<'_>, this: Loop) -> Option<Self> {
        let loops = scev.loops().clone();
        let preheader = loops.preheader(func, this)?;
        let latch = loops.latch(func, this)?;
        let exit = *func.succs(latch).iter().find(|&&succ| !loops.contains(this, succ))?;
        let tests = tests_of(ctx, func, scev, this)?;
        let ty = func.type_of(ctx, tests.iter().find_map(Test::number)?);
        if !tests.iter().all(|test| test.suits(ctx, func, ty)) {
            return None;
        }
        if !tests.iter().any(Test::always_fails_in_time) && !loops.must_progress(ctx, func, this) {
            return None;
        }
        let drained = match tests[..] {
            [test] => test.drained_phi().filter(|&phi| func.uses(phi).count() == 2),
            _ => None,
        };
        let phis = last_values(ctx, func, &loops, this, drained)?;
        Some(Self {
            preheader,
            latch,
            exit,
            ty,
            tests,
            phis,
        })
    }

    /// Writes how many back edges the loop takes. It is at most the width of the tested numbers.
    fn back_edges(&self, c: &mut Cursor<'_>) -> Value {
        let mut least = self.tests[0].first_failure(c, self.ty);
        for test in &self.tests[1..] {
            let count = test.first_failure(c, self.ty);
            least = c.intrinsic(Intrinsic::UMin, self.ty, &[least, count]).into();
        }
        least
    }
}

/// The tests that must all pass for the loop to go round, if each is understood.
fn tests_of(ctx: &Context, func: &Function, scev: &mut Scev<'_>, this: Loop) -> Option<SmallVec<[Test; MAX_TESTS]>> {
    let mut pending: SmallVec<[(Value, bool); MAX_TESTS]> = smallvec![];
    for edge in scev.loops().exit_edges(func, this) {
        pending.push((func.operand(func.terminator(edge.from), 0), edge.index == 1));
    }
    let mut tests = SmallVec::new();
    while let Some((condition, stays_if)) = pending.pop() {
        if tests.len() + pending.len() >= MAX_TESTS {
            return None;
        }
        match (func.definition(condition)?, stays_if) {
            ((Op::Binary(BinaryOp::And), &[first, second]) | (Op::Select, &[first, second, Value::FALSE]), true)
            | ((Op::Binary(BinaryOp::Or), &[first, second]) | (Op::Select, &[first, Value::TRUE, second]), false) => {
                pending.extend([(first, stays_if), (second, stays_if)]);
            }
            _ => tests.push(Test::of(ctx, func, scev, this, condition, stays_if)?),
        }
    }
    Some(tests)
}

/// The formula for each phi of the header, if all have one. `drainable` has two uses, and runs down to zero.
fn last_values(
    ctx: &Context,
    func: &Function,
    loops: &LoopInfo,
    this: Loop,
    drainable: Option<Inst>,
) -> Option<SmallVec<[(Inst, LastValue); 4]>> {
    let (preheader, latch) = (loops.preheader(func, this)?, loops.latch(func, this)?);
    let inductions = Induction::all(func, loops, this);
    let shifted = |phi: Inst| Shifted::of(ctx, func, loops, this, phi.into());
    let mut values = SmallVec::new();
    let mut sums_bits = false;
    for phi in func.phis(loops.header(this)).filter(|&phi| Some(phi) != drainable) {
        if !func.ty(phi).is_int() {
            return None;
        }
        let value = if let Some(&induction) = inductions.iter().find(|induction| induction.phi == phi) {
            LastValue::Stepped(induction)
        } else if let Some(shifted) = shifted(phi) {
            LastValue::Shifted(shifted)
        } else {
            let number = shifted(drainable?).filter(|number| number.op == BinaryOp::LShr && number.step == 1)?;
            if !adds_low_bit(ctx, func, phi, func.phi_value(phi, latch)?, number.phi) {
                return None;
            }
            sums_bits = true;
            LastValue::BitSum {
                start: func.phi_value(phi, preheader)?,
                bits: number.start,
            }
        };
        values.push((phi, value));
    }
    if let Some(phi) = drainable {
        // Without a sum, the second use of a shifted phi is one that wants the true value.
        let true_value = shifted(phi).filter(|_| !sums_bits);
        values.push((phi, true_value.map_or(LastValue::Drained, LastValue::Shifted)));
    }
    Some(values)
}

/// Whether `next` is `sum` plus the lowest bit of `number`, and nothing else uses either term.
fn adds_low_bit(ctx: &Context, func: &Function, sum: Inst, next: Value, number: Inst) -> bool {
    let Some((Op::Binary(BinaryOp::Add), &[left, right])) = func.definition(next) else {
        return false;
    };
    if func.single_use(sum).is_none() || (left != sum.into() && right != sum.into()) {
        return false;
    }
    let mut term = if left == sum.into() { right } else { left };
    let mut is_masked = false;
    for _ in 0..MAX_LOW_BIT_DEPTH {
        let Some(inst) = term.as_inst().filter(|&inst| func.single_use(inst).is_some()) else {
            return false;
        };
        match func.op(inst) {
            Op::Binary(BinaryOp::And) if ctx.as_u64(func.operand(inst, 1)) == Some(1) => is_masked = true,
            Op::Cast(CastOp::Trunc | CastOp::ZExt) => is_masked |= func.ty(inst) == Type::I1,
            _ => return false,
        }
        term = func.operand(inst, 0);
        if term == number.into() {
            return is_masked;
        }
    }
    false
}

impl LastValue {
    /// Writes the value of `phi` after so many back edges.
    fn write(&self, c: &mut Cursor<'_>, phi: Inst, back_edges: Value) -> Value {
        let ty = c.func.ty(phi);
        match *self {
            Self::Stepped(induction) => {
                let (start, step) = (induction.start(c.func), induction.step(c.func));
                let op = match c.func.op(induction.increment) {
                    Op::Binary(BinaryOp::Sub) => BinaryOp::Sub,
                    _ => BinaryOp::Add,
                };
                // With no back edge taken, a step that is poison has not reached the phi.
                let step = if c.ctx.as_int(step).is_some() {
                    step
                } else {
                    c.freeze(step)
                };
                let count = c.resize(back_edges, ty, false);
                let distance = c.binary(BinaryOp::Mul, count, step);
                c.binary(op, start, distance)
            }
            Self::Shifted(Shifted { start, op, step, .. }) => {
                let count = c.resize(back_edges, Type::I32, false);
                let amount = c.binary_const(BinaryOp::Mul, count, step.into());
                let width = c.ctx.int(Type::I32, ty.int_width().unwrap_or_default().into());
                let has_bits_left = c.icmp(IntPredicate::Ult, amount, width);
                let amount = c.resize(amount, ty, false);
                let shifted = c.binary(op, start, amount);
                c.select(has_bits_left, shifted, c.ctx.zero(ty))
            }
            Self::Drained => c.ctx.zero(ty),
            Self::BitSum { start, bits } => {
                let ones = c.intrinsic(Intrinsic::CtPop, c.type_of(bits), &[bits]).into();
                let ones = c.resize(ones, ty, false);
                c.binary(BinaryOp::Add, start, ones)
            }
        }
    }
}
