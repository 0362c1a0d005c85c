//! `loop-split`: cuts a loop's range in two at the iteration where something changes.
//!
//! ```text
//! for (i = 0; i < n; i++)                  for (i = 0; i < min(n, m); i++) first(i);
//!   i < m ? first(i) : second(i);    =>    for (; i < n; i++) second(i);
//! ```
//!
//! That is where something that depends on an induction variable turns: a branch, or a `select`, minimum, maximum or
//! remainder that clamps or wraps a subscript. Neither part then needs it, or else the second is just the last
//! iteration or two. Or the cut is at the one iteration that stores to the element which all of them read, as in
//! `a[j] += a[k]`: that is peeled, and each part can then be vectorised. The same instructions run in the same order,
//! so this kind needs no proof of where it cuts. Only small innermost loops that are counted and call nothing are
//! split, twice at most.

use smallvec::SmallVec;

use crate::analysis::address::underlying_object;
use crate::analysis::cost::CostModel;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::{AtomData, Expr, Extreme, Scev};
use crate::ir::{BinaryOp, Context, Cursor, Function, Inst, InstView, IntPredicate, Intrinsic, Op, Position, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::loops::{Expander, Leaves, VECTORIZED, add_property, data_behind, split_range};

/// The size of the largest loop that is split.
const MAX_SIZE: u32 = 32;
/// The instructions of the largest loop that is looked at.
const MAX_INSTS: usize = 64;
/// A loop that runs fewer times than this is left whole.
const MIN_TRIPS: u64 = 16;
/// How many times a loop is cut: once for each end of its range.
const MAX_CUTS: usize = 2;
/// A second part of at most so many iterations is not worth any further work.
const MAX_SHORT_TRIPS: i64 = 4;
/// How many instructions may lie between a choice and the address or the branch that it is for.
const MAX_STEPS: u32 = 3;

/// The pass `loop-split`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoopSplit {}

/// Where a loop is cut.
#[derive(Clone, Copy)]
struct Cut {
    /// The iterations before it.
    count: Expr,
    /// What turns there. With nothing, the iteration at the cut is peeled.
    turn: Option<Turn>,
    /// Whether only a few iterations follow it.
    is_near_end: bool,
}

/// An instruction that is something simpler before a cut, and perhaps after it.
#[derive(Clone, Copy)]
struct Turn {
    inst: Inst,
    before: Outcome,
    after: Option<Outcome>,
}

#[derive(Clone, Copy)]
enum Outcome {
    Truth(bool),
    /// Its own operand at this position.
    Operand(usize),
}

impl Outcome {
    fn apply(self, func: &mut Function, inst: Inst) {
        let value = match self {
            Self::Truth(truth) => truth.into(),
            Self::Operand(index) => func.operand(inst, index),
        };
        func.replace(inst, value);
    }
}

impl FunctionPass for LoopSplit {
    fn name(&self) -> &'static str {
        "loop-split"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let mut split = 0;
        for round in 0..MAX_CUTS {
            match split_all(cx, func, round == 0) {
                0 => break,
                count => split += count,
            }
        }
        if split == 0 {
            cx.skip_follow_up();
        }
        cx.count("loops split", split);
    }
}

/// Cuts each loop that wants it once. Gives how many there were.
fn split_all(cx: &PassContext<'_>, func: &mut Function, is_first_round: bool) -> usize {
    let ctx = cx.ctx;
    let looks_promising = |func: &Function, loops: &LoopInfo, this| {
        loops.is_innermost(this)
            && loops.insts(func, this).nth(MAX_INSTS).is_none()
            && (choices(ctx, func, loops, this).next().is_some()
                || !threatened_loads(ctx, func, loops, this).is_empty())
            && loops.property(ctx, func, this, VECTORIZED).is_none()
    };
    let Some(leaves) = Leaves::choose(cx, func, MAX_SIZE, looks_promising, |func, scev, this| {
        find_cut(cx, func, scev, this).filter(|cut| is_first_round || cut.turn.is_some())
    }) else {
        return 0;
    };
    let mut counts = Vec::new();
    for leaf in &leaves.chosen {
        let mut expander = Expander::new(Cursor::new(func, ctx, Position::End(leaf.preheader)));
        let count = expander.integer(&leaves.scev, leaf.finding.count);
        counts.push(expander.cursor.freeze(count));
    }
    leaves.close(cx, func);
    for (leaf, count) in leaves.chosen.iter().zip(counts) {
        let cut = leaf.finding;
        cx.applied(func, func.terminator(leaves.loops.header(leaf.this)), || {
            "loop's range split".to_owned()
        });
        let first_part = split_range(ctx, func, &leaves.loops, leaf.this, count, cut.turn.is_none());
        if let Some(Turn { inst, before, after }) = cut.turn {
            before.apply(func, first_part.value(inst).as_inst().expect("it lies in the loop"));
            if let Some(after) = after {
                after.apply(func, inst);
            }
        }
        if let Some(latch) = leaves.loops.latch(func, leaf.this).filter(|_| cut.is_near_end) {
            add_property(ctx, func, latch, VECTORIZED, Some(1));
        }
    }
    leaves.chosen.len()
}

/// An instruction that compares what may be an induction variable with an invariant, by the positions of its operands.
#[derive(Clone, Copy)]
struct Choice {
    inst: Inst,
    moving: usize,
    bound: usize,
}

/// The choices that a loop makes for a way through it, or for a subscript.
fn choices<'a>(
    ctx: &'a Context,
    func: &'a Function,
    loops: &'a LoopInfo,
    this: Loop,
) -> impl Iterator<Item = Choice> + 'a {
    loops.insts(func, this).filter_map(move |inst| {
        let first = match func.op(inst) {
            Op::ICmp(_) | Op::Binary(BinaryOp::URem | BinaryOp::SRem) => 0,
            Op::Call(..) if extreme_of(ctx, func, inst).is_some() => 1,
            _ => return None,
        };
        let (moving, bound) = match [first, first + 1].map(|at| loops.is_invariant(func, this, func.operand(inst, at)))
        {
            [false, true] => (first, first + 1),
            [true, false] => (first + 1, first),
            _ => return None,
        };
        let may_be_induction = data_behind(ctx, func, loops, this, func.operand(inst, moving)).is_none();
        let choice = Choice { inst, moving, bound };
        Some(choice).filter(|_| may_be_induction && steers(func, loops, this, inst, MAX_STEPS))
    })
}

/// Whether an instruction soon decides an address, or a branch within its loop.
fn steers(func: &Function, loops: &LoopInfo, this: Loop, inst: Inst, steps: u32) -> bool {
    let mut users = func
        .users(inst)
        .filter(|&user| loops.contains(this, func.block_of(user)));
    users.any(|user| match func.op(user) {
        Op::PtrAdd { .. } => true,
        Op::Branch => func
            .succs(func.block_of(user))
            .iter()
            .all(|&succ| loops.contains(this, succ)),
        Op::Select | Op::Cast(_) | Op::Binary(_) => steps > 0 && steers(func, loops, this, user, steps - 1),
        _ => false,
    })
}

fn extreme_of(ctx: &Context, func: &Function, inst: Inst) -> Option<Extreme> {
    let (greater, signed) = match func.intrinsic(ctx, inst)? {
        Intrinsic::SMax => (true, true),
        Intrinsic::SMin => (false, true),
        Intrinsic::UMax => (true, false),
        Intrinsic::UMin => (false, false),
        _ => return None,
    };
    Some(Extreme { greater, signed })
}

/// The loads of one place in a loop, each with a store that may walk over that place and change it.
fn threatened_loads(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> SmallVec<[(Inst, Inst); 2]> {
    let mut pairs = SmallVec::new();
    let is_fixed_load =
        |&inst: &Inst| matches!(func.op(inst), Op::Load(_)) && loops.is_invariant(func, this, func.operand(inst, 0));
    for load in loops.insts(func, this).filter(is_fixed_load) {
        let object = underlying_object(ctx, func, func.operand(load, 0));
        for store in loops.insts(func, this) {
            let (Op::Store(_), &[value, address]) = (func.op(store), func.operands(store)) else {
                continue;
            };
            if value == load.into() || func.type_of(ctx, value) != func.ty(load) {
                continue;
            }
            let written = underlying_object(ctx, func, address);
            if written == object || !loops.is_invariant(func, this, written) {
                pairs.push((load, store));
            }
        }
    }
    pairs
}

fn find_cut(cx: &PassContext<'_>, func: &Function, scev: &mut Scev<'_>, this: Loop) -> Option<Cut> {
    let loops = scev.loops().clone();
    if scev.trip_count(func, this).greatest? < MIN_TRIPS {
        return None;
    }
    // A cut near the end comes first, as it is known for one only while the count is still a plain formula.
    let cuts = choices(cx.ctx, func, &loops, this).filter_map(|choice| turning_point(cx.ctx, func, scev, this, choice));
    if let Some(cut) = cuts.min_by_key(|cut| !cut.is_near_end) {
        return Some(cut);
    }
    let count = overwriting_iteration(cx.ctx, func, scev, this)?;
    let only_counts = func
        .phis(loops.header(this))
        .all(|phi| scev.recurrence_of(func, phi.into(), this).is_some());
    if !only_counts || CostModel::new(cx).vectors(func).is_none() {
        return None;
    }
    Some(Cut {
        count,
        turn: None,
        is_near_end: false,
    })
}

/// The iteration up to which a choice always has its first outcome, if cutting there is of use.
fn turning_point(ctx: &Context, func: &Function, scev: &mut Scev<'_>, this: Loop, choice: Choice) -> Option<Cut> {
    let Choice { inst, moving, bound } = choice;
    let (signed, before, after) = match func.view(inst) {
        InstView::ICmp(predicate, ..) if predicate.is_equality() => {
            let signed = scev.never_wraps(func, func.operand(inst, moving), this, true);
            (signed, Outcome::Truth(predicate == IntPredicate::Ne), None)
        }
        InstView::ICmp(predicate, ..) => return turning_comparison(func, scev, this, choice, predicate),
        InstView::Binary(op, ..) if moving == 0 => (op == BinaryOp::SRem, Outcome::Operand(moving), None),
        _ => {
            let Extreme { greater, signed } = extreme_of(ctx, func, inst)?;
            let (before, after) = if greater { (bound, moving) } else { (moving, bound) };
            (signed, Outcome::Operand(before), Some(Outcome::Operand(after)))
        }
    };
    // These all turn where a variable that counts up reaches its bound.
    let header = scev.loops().header(this);
    let variable = scev.extended_in(func, func.operand(inst, moving), header, signed)?;
    let variable = scev.recurrence(variable, this)?;
    if scev.as_constant(variable.step) != Some(1) || !scev.never_wraps(func, func.operand(inst, moving), this, signed) {
        return None;
    }
    let end = scev.extended_in(func, func.operand(inst, bound), header, signed)?;
    let (start, end) = (scev.as_integer(func, variable.start), scev.as_integer(func, end));
    let (least_start, _) = scev.bounds(func, start, true);
    if func.op(inst) == Op::Binary(BinaryOp::SRem) && least_start < 0 {
        return None;
    }
    let gap = scev.sub(end, start);
    let is_near_end = is_near_end(func, scev, this, gap);
    if after.is_none() && !is_near_end {
        return None;
    }
    let end = scev.extreme(Extreme { greater: true, signed }, end, start);
    Some(Cut {
        count: scev.sub(end, start),
        turn: Some(Turn { inst, before, after }),
        is_near_end,
    })
}

/// The iteration from which an ordered comparison has the other outcome for good.
fn turning_comparison(
    func: &Function,
    scev: &mut Scev<'_>,
    this: Loop,
    choice: Choice,
    predicate: IntPredicate,
) -> Option<Cut> {
    let inst = choice.inst;
    if !scev.never_wraps(func, func.operand(inst, choice.moving), this, predicate.is_signed()) {
        return None;
    }
    [true, false].into_iter().find_map(|truth| {
        let count = scev.count_while_holds(func, this, inst.into(), truth)?;
        let turn = Turn {
            inst,
            before: Outcome::Truth(truth),
            after: Some(Outcome::Truth(!truth)),
        };
        Some(Cut {
            count,
            turn: Some(turn),
            is_near_end: is_near_end(func, scev, this, count),
        })
    })
}

fn is_near_end(func: &Function, scev: &mut Scev<'_>, this: Loop, count: Expr) -> bool {
    let left = scev
        .latch_count(func, this)
        .and_then(|back_edges| scev.distance(back_edges, count));
    left.is_some_and(|left| (-1..MAX_SHORT_TRIPS).contains(&left))
}

/// The iteration in which a store that walks an array may reach an element of it that the loop keeps reading.
fn overwriting_iteration(ctx: &Context, func: &Function, scev: &mut Scev<'_>, this: Loop) -> Option<Expr> {
    for (load, store) in threatened_loads(ctx, func, scev.loops(), this) {
        let size = ctx.store_size(func.ty(load))?;
        if let Some(iteration) = meeting(func, scev, this, func.operand(load, 0), func.operand(store, 1), size) {
            return Some(iteration);
        }
    }
    None
}

fn meeting(func: &Function, scev: &mut Scev<'_>, this: Loop, read: Value, written: Value, size: u64) -> Option<Expr> {
    let read = scev.recurrence_of(func, read, this)?.start;
    let written = scev.recurrence_of(func, written, this)?;
    if scev.as_constant(written.step)?.unsigned_abs() != size
        || scev.width(read) != 64
        || scev.width(written.start) != 64
    {
        return None;
    }
    let (read_base, _) = scev.split_pointer(func, read)?;
    let (written_base, _) = scev.split_pointer(func, written.start)?;
    let gap = scev.sub(read, written.start);
    let (iteration, remainder) = scev.divide(gap, written.step);
    // With any other factor the element lies in another row.
    let is_subscript =
        |&(atom, factor): &(_, i64)| factor.unsigned_abs() == 1 && !matches!(scev.atom(atom), AtomData::Product(..));
    let is_in_row = scev.sum(iteration).terms.iter().all(is_subscript);
    // Variables in subscripts are seldom negative, so an element that lies so far behind the stores stays behind them.
    let sum = scev.sum(iteration);
    let looks_behind = sum.constant < 0 && sum.terms.iter().all(|&(_, factor)| factor < 0);
    let (low, high) = scev.bounds(func, iteration, true);
    let may_reach = !looks_behind && high >= 0 && low <= i128::from(scev.trip_count(func, this).greatest?);
    (read_base == written_base && scev.as_constant(remainder) == Some(0) && is_in_row && may_reach).then_some(iteration)
}
