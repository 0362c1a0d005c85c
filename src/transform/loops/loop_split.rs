//! `loop-split`: cuts a loop's range in two at the iteration where something changes.
//!
//! ```text
//! for (i = 0; i < n; i++)                  for (i = 0; i < min(n, m); i++) first(i);
//!   i < m ? first(i) : second(i);    =>    for (; i < n; i++) second(i);
//! ```
//!
//! That is where a branch on an induction variable turns, so that neither part needs the branch. Or it is the one
//! iteration that stores to the element which all of them read, as in `a[j] += a[k]`: that is peeled, and each part can
//! then be vectorised. The same instructions run in the same order, so the second kind needs no proof of where it cuts.
//! Only small innermost loops that are counted and call nothing are split, and each only once.

use smallvec::SmallVec;

use crate::analysis::address::underlying_object;
use crate::analysis::cost::CostModel;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::{AtomData, Expr, Scev};
use crate::ir::{Context, Cursor, Function, Inst, InstView, Op, Position, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::loops::{Expander, Leaves, split_range};

/// The size of the largest loop that is split.
const MAX_SIZE: u32 = 32;
/// The instructions of the largest loop whose accesses are compared.
const MAX_INSTS: usize = 64;
/// A loop that runs fewer times than this is left whole.
const MIN_TRIPS: u64 = 16;

/// The pass `loop-split`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoopSplit {}

/// Where a loop is cut.
#[derive(Clone, Copy)]
struct Cut {
    /// The iterations before it.
    count: Expr,
    /// The comparison that turns there, with its outcome before. With none, the iteration at the cut is peeled.
    test: Option<(Inst, bool)>,
}

impl FunctionPass for LoopSplit {
    fn name(&self) -> &'static str {
        "loop-split"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let split = split_all(cx, func);
        if split == 0 {
            cx.skip_follow_up();
        }
        cx.count("loops split", split);
    }
}

fn split_all(cx: &PassContext<'_>, func: &mut Function) -> usize {
    let ctx = cx.ctx;
    let looks_promising = |func: &Function, loops: &LoopInfo, this| {
        loops.is_innermost(this)
            && (inner_tests(func, loops, this).next().is_some() || may_overwrite_its_input(ctx, func, loops, this))
    };
    let Some(leaves) = Leaves::choose(cx, func, MAX_SIZE, looks_promising, |func, scev, this| {
        find_cut(cx, func, scev, this)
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
        let first_part = split_range(ctx, func, &leaves.loops, leaf.this, count, cut.test.is_none());
        if let Some((comparison, before)) = cut.test {
            func.replace_uses(first_part.value(comparison), before);
            func.replace_uses(comparison, !before);
        }
    }
    leaves.chosen.len()
}

/// The comparisons with an invariant by which a loop chooses between ways through it.
fn inner_tests<'a>(func: &'a Function, loops: &'a LoopInfo, this: Loop) -> impl Iterator<Item = Inst> + 'a {
    loops.blocks(this).iter().filter_map(move |&block| {
        let InstView::Branch {
            condition,
            if_true,
            if_false,
        } = func.view(func.terminator(block))
        else {
            return None;
        };
        let (Op::ICmp(predicate), &[left, right]) = func.definition(condition)? else {
            return None;
        };
        let is_inner = loops.contains(this, if_true) && loops.contains(this, if_false);
        let has_limit = loops.is_invariant(func, this, left) != loops.is_invariant(func, this, right);
        condition
            .as_inst()
            .filter(|_| is_inner && has_limit && !predicate.is_equality())
    })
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

fn may_overwrite_its_input(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    loops.insts(func, this).nth(MAX_INSTS).is_none() && !threatened_loads(ctx, func, loops, this).is_empty()
}

fn find_cut(cx: &PassContext<'_>, func: &Function, scev: &mut Scev<'_>, this: Loop) -> Option<Cut> {
    let loops = scev.loops().clone();
    if scev.trip_count(func, this).greatest? < MIN_TRIPS {
        return None;
    }
    let turning = inner_tests(func, &loops, this).find_map(|comparison| turning_point(func, scev, this, comparison));
    turning.or_else(|| {
        let count = overwriting_iteration(cx.ctx, func, scev, this)?;
        let only_counts = func
            .phis(loops.header(this))
            .all(|phi| scev.recurrence_of(func, phi.into(), this).is_some());
        (only_counts && CostModel::new(cx).vectors(func).is_some()).then_some(Cut { count, test: None })
    })
}

/// The iteration from which a comparison of an induction variable has the other outcome for good.
fn turning_point(func: &Function, scev: &mut Scev<'_>, this: Loop, comparison: Inst) -> Option<Cut> {
    let InstView::ICmp(predicate, left, right) = func.view(comparison) else {
        return None;
    };
    let moving = if scev.loops().is_invariant(func, this, left) {
        right
    } else {
        left
    };
    if !scev.never_wraps(func, moving, this, predicate.is_signed()) {
        return None;
    }
    [true, false].into_iter().find_map(|before| {
        Some(Cut {
            count: scev.count_while_holds(func, this, comparison.into(), before)?,
            test: Some((comparison, before)),
        })
    })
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
    let (low, high) = scev.bounds(func, iteration, true);
    let may_reach = high >= 0 && low <= i128::from(scev.trip_count(func, this).greatest?);
    (read_base == written_base && scev.as_constant(remainder) == Some(0) && is_in_row && may_reach).then_some(iteration)
}
