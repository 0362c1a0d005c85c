//! `indvars`: simplifies induction variables, and removes the loops that they make needless.
//!
//! ```text
//! for (int i = 0; i < n; i++)             for (long i = 0; i < (long)n; i++)
//!   sum += a[(long)i];             =>       sum += a[i];
//! ```
//!
//! In turn, it
//!
//! - replaces a loop over the bits of a number by a count of its zeros or ones;
//! - decides comparisons from the bounds of an induction variable, or by induction over the loop's own test;
//! - turns a loop's stores into a `memset` or `memcpy`;
//! - replaces what a loop leaves behind by a formula, and deletes a finite loop that then does nothing;
//! - ends a search that has found its match, and keeps the best element so far in a register;
//! - marks increments that cannot wrap, widens induction variables that are extended, and merges those that are equal.
//!
//! Each loop's own blocks are scanned a fixed number of times, on one set of analyses.

mod bit_counts;
mod bit_tests;
mod exits;
mod idioms;
mod searches;
mod widen;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::{MAX_COUNTED_BLOCKS, Scev};
use crate::analysis::value_facts::{Place, ValueFacts};
use crate::ir::{BinaryOp, CastOp, Context, Flags, Function, Inst, InstView, IntPredicate, Op, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::loops::{Form, canonicalize, data_behind, loops_of, own_blocks};

/// The induction variables of one loop that are examined.
const MAX_INDUCTIONS: usize = 16;

/// The `indvars` pass.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct IndVars {}

impl FunctionPass for IndVars {
    fn name(&self) -> &'static str {
        "indvars"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        if loops_of(func, cx).is_none() {
            return;
        }
        let mut loops = canonicalize(func, cx, Form::PREHEADER | Form::SINGLE_LATCH, |_, _, _| true);
        let mut scev = Scev::new(func, cx);
        let bit_counts = bit_counts::replace_all(cx, func, &mut scev);
        if bit_counts > 0 {
            cx.count("loops turned into bit counts", bit_counts);
            scev = Scev::new(func, cx);
            loops = scev.loops().clone();
        }
        let mut decided = Vec::new();
        for this in loops.inner_first() {
            for induction in Induction::all(func, &loops, this) {
                mark_no_wrap(cx.ctx, func, &scev, induction);
                if let Some(flag) = flag_by_finiteness(cx, func, &scev, this, induction) {
                    func.set_flags(induction.increment, func.flags(induction.increment) | flag);
                }
            }
            decide_comparisons(cx.ctx, func, &mut scev, this, &mut decided);
        }
        // Expressions name values, so nothing that one may name is erased while they are in use.
        cx.count(
            "loops turned into memset or memcpy",
            idioms::replace_all(cx, func, &mut scev),
        );
        let idle = exits::replace_results(cx, func, &mut scev);
        cx.count("comparisons decided", decided.len());
        let is_searched = |&this: &Loop| loops.is_innermost(this) && loops.blocks(this).len() <= searches::MAX_BLOCKS;
        let going: FxHashSet<Loop> = idle.iter().copied().collect();
        for this in loops
            .inner_first()
            .filter(is_searched)
            .filter(|this| !going.contains(this))
        {
            if searches::leave_when_settled(cx, func, &mut scev, this) {
                cx.count("searches ended early", 1);
            }
        }
        let has_more_to_do = bit_counts > 0 || needs_follow_up(func, &loops, &decided);
        for Decided { comparison, truth } in decided {
            func.replace(comparison, truth);
        }
        for this in loops.inner_first() {
            for induction in Induction::all(func, &loops, this) {
                if widen::widen(cx, func, &loops, this, induction) {
                    cx.count("counters widened", 1);
                }
            }
            cx.count("counters merged", merge_equal_inductions(cx.ctx, func, &loops, this));
        }
        let mut kept = 0;
        for this in loops.inner_first().filter(is_searched) {
            kept += searches::keep_chosen_elements(cx, func, &loops, this);
        }
        cx.count("elements kept", kept);
        if kept == 0 && !has_more_to_do {
            cx.skip_follow_up();
        }
        cx.count("loops deleted", idle.len());
        exits::delete(func, &loops, &idle);
    }
}

/// A comparison that has the same result in every iteration.
struct Decided {
    comparison: Inst,
    truth: bool,
}

/// Whether a loop loses a test from its body, and may then have a closed form, or has variables to promote.
fn needs_follow_up(func: &Function, loops: &LoopInfo, decided: &[Decided]) -> bool {
    let is_test_in_body = |user: Inst| {
        let block = func.block_of(user);
        let Some(this) = loops.loop_of(block).filter(|&this| loops.is_innermost(this)) else {
            return false;
        };
        match func.op(user) {
            Op::Select => true,
            Op::Branch => func.succs(block).iter().all(|&succ| loops.contains(this, succ)),
            _ => false,
        }
    };
    decided.iter().any(|it| func.users(it.comparison).any(is_test_in_body))
        || loops
            .inner_first()
            .any(|this| only_updates_variables(func, loops, this))
}

/// A phi that one instruction advances by an invariant.
#[derive(Clone, Copy)]
struct Induction {
    phi: Inst,
    increment: Inst,
    /// The position of the preheader among the phi's operands.
    entry: usize,
}

impl Induction {
    /// The induction variables of a loop with a preheader and one latch.
    fn all(func: &Function, loops: &LoopInfo, this: Loop) -> SmallVec<[Self; 4]> {
        let header = loops.header(this);
        let (&[first, _], Some(preheader)) = (func.preds(header), loops.preheader(func, this)) else {
            return SmallVec::new();
        };
        let entry = usize::from(first != preheader);
        let induction = |phi: Inst| {
            let next = func.operand(phi, 1 - entry);
            let (Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::PtrAdd { .. }, &[from, step]) =
                func.definition(next)?
            else {
                return None;
            };
            (from == phi.into() && loops.is_invariant(func, this, step)).then_some(Self {
                phi,
                increment: next.as_inst()?,
                entry,
            })
        };
        func.phis(header).filter_map(induction).take(MAX_INDUCTIONS).collect()
    }

    fn start(self, func: &Function) -> Value {
        func.operand(self.phi, self.entry)
    }

    fn step(self, func: &Function) -> Value {
        func.operand(self.increment, 1)
    }

    /// Whether it only rises from a number that is not negative.
    fn is_non_negative(self, ctx: &Context, func: &Function) -> bool {
        let is_non_negative = |value| ctx.as_i64(value).is_some_and(|number| number >= 0);
        func.op(self.increment) == Op::Binary(BinaryOp::Add)
            && func.flags(self.increment).contains(Flags::NSW)
            && is_non_negative(self.start(func))
            && is_non_negative(self.step(func))
    }
}

/// Whether a loop without inner branches stores, and touches memory only at fixed places, which `licm` may now promote.
fn only_updates_variables(func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    let is_fixed = |inst| func.accessed_address(inst).is_some_and(|address| address.is_constant());
    let accesses = || loops.insts(func, this).filter(|&inst| func.op(inst).may_touch_memory());
    let branching_blocks = loops.blocks(this).iter().filter(|&&block| func.succs(block).len() > 1);
    loops.is_innermost(this)
        && accesses().all(is_fixed)
        && accesses().any(|inst| matches!(func.op(inst), Op::Store(access) if access.is_plain()))
        && branching_blocks.count() == 1
}

/// Gives an increment the `nsw` and `nuw` flags that can be proved of it.
fn mark_no_wrap(ctx: &Context, func: &mut Function, scev: &Scev<'_>, induction: Induction) {
    let increment = induction.increment;
    for (flag, signed) in [(Flags::NSW, true), (Flags::NUW, false)] {
        // Adding -1 wraps as an unsigned addition just when the count does not.
        let fits_flag = || signed || ctx.as_i64(induction.step(func)) == Some(1);
        let holds = || {
            induction.is_non_negative(ctx, func)
                || fits_flag() && scev.safe_unit_step(func, increment, signed).is_some()
        };
        if !func.flags(increment).contains(flag) && holds() {
            func.set_flags(increment, func.flags(increment) | flag);
        }
    }
}

/// A flag that an increment lacks, and that holds because its loop would else never end: a counter that has passed the
/// loop's one test with its greatest value passes it with all. So it is with `for (unsigned i = 0; i <= n; i++)`.
fn flag_by_finiteness(
    cx: &PassContext<'_>,
    func: &Function,
    scev: &Scev<'_>,
    this: Loop,
    induction: Induction,
) -> Option<Flags> {
    let Induction { increment, .. } = induction;
    let loops = scev.loops();
    if func.op(increment) != Op::Binary(BinaryOp::Add) || cx.ctx.as_i64(induction.step(func)) != Some(1) {
        return None;
    }
    let latch = loops.latch(func, this)?;
    let InstView::Branch { condition, if_true, .. } = func.view(func.terminator(latch)) else {
        return None;
    };
    let (Op::ICmp(predicate), &[tested, bound]) = func.definition(condition)? else {
        return None;
    };
    let predicate = if if_true == loops.header(this) {
        predicate
    } else {
        predicate.inverse()
    };
    let signed = match func.definition(tested)? {
        _ if tested == increment.into() => predicate.is_signed(),
        (Op::Cast(CastOp::ZExt), &[narrow]) if narrow == increment.into() => false,
        (Op::Cast(CastOp::SExt), &[narrow]) if narrow == increment.into() && predicate.is_signed() => true,
        _ => return None,
    };
    let flag = if signed { Flags::NSW } else { Flags::NUW };
    let is_upper_bound =
        matches!(predicate.unsigned(), IntPredicate::Ult | IntPredicate::Ule) && loops.is_invariant(func, this, bound);
    if func.flags(increment).contains(flag) || !is_upper_bound || loops.blocks(this).len() > MAX_COUNTED_BLOCKS {
        return None;
    }
    if !loops.exit_edges(func, this).map(|edge| edge.from).eq([latch]) || !scev.is_finite(func, this) {
        return None;
    }
    // The loop does not test the start, so that must pass the test too, or else not be the greatest value.
    let entry = Place::Before(func.terminator(loops.preheader(func, this)?));
    let facts = cx.get::<ValueFacts>(func);
    if tested == increment.into()
        && facts.decide(cx.ctx, func, entry, predicate, induction.start(func), bound) == Some(true)
    {
        return Some(flag);
    }
    let start = facts.int_at(cx.ctx, func, entry, induction.start(func))?;
    let greatest = u64::MAX >> (64 - start.width()) >> u32::from(signed);
    Some(flag).filter(|_| !start.allows(greatest))
}

/// Adds to `decided` the comparisons of a varying value with an invariant whose results are known.
fn decide_comparisons(ctx: &Context, func: &Function, scev: &mut Scev<'_>, this: Loop, decided: &mut Vec<Decided>) {
    let loops = scev.loops().clone();
    for inst in own_blocks(&loops, this).flat_map(|block| func.body(block)) {
        let InstView::ICmp(predicate, left, right) = func.view(inst) else {
            continue;
        };
        let (predicate, varying, invariant) = match [left, right].map(|value| loops.is_invariant(func, this, value)) {
            [false, true] => (predicate, left, right),
            [true, false] => (predicate.swapped(), right, left),
            _ => continue,
        };
        let is_arithmetic = |op| {
            matches!(
                op,
                Op::Phi | Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl) | Op::Cast(_)
            )
        };
        // A test on data is not decided by any count, and a loop's only exit is not either, unless it runs once or for
        // ever.
        let is_only_exit = || {
            let branch = func.single_use(inst).map(|site| site.user);
            loops
                .exit_edges(func, this)
                .take(2)
                .map(|edge| func.terminator(edge.from))
                .eq(branch)
        };
        if func.definition(varying).is_some_and(|(op, _)| is_arithmetic(op))
            && data_behind(ctx, func, &loops, this, varying).is_none()
            && (loops.blocks(this).len() > MAX_COUNTED_BLOCKS || !is_only_exit())
            && let Some(truth) = scev.decide(func, this, predicate, varying, invariant)
        {
            decided.push(Decided {
                comparison: inst,
                truth,
            });
        }
    }
}

/// Replaces each induction variable by an earlier one with the same start and step. Gives how many went.
fn merge_equal_inductions(ctx: &Context, func: &mut Function, loops: &LoopInfo, this: Loop) -> usize {
    let mut kept = SmallVec::<[Induction; 4]>::new();
    let inductions = Induction::all(func, loops, this);
    for &induction in &inductions {
        let shape = |induction: Induction| {
            (
                func.op(induction.increment),
                induction.start(func),
                induction.step(func),
            )
        };
        let Some(&twin) = kept.iter().find(|&&other| shape(other) == shape(induction)) else {
            kept.push(induction);
            continue;
        };
        // The twin's increment must now be poison no more often than this one, which stays for its other users.
        func.set_flags(
            twin.increment,
            func.flags(twin.increment) & func.flags(induction.increment),
        );
        func.replace(induction.phi, twin.phi);
        erase_if_dead(ctx, func, induction.increment);
    }
    inductions.len() - kept.len()
}
