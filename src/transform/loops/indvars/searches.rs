//! Two ways of writing a search that do needless work in each iteration.
//!
//! ```text
//! for (..) if (found < 0 && a[i] > x) found = i;      =>      for (..) { if (found >= 0) break; .. }
//! for (..) if (a[i] > a[best]) best = i;              =>      for (..) if (a[i] > m) best = i, m = a[i];
//! ```

use smallvec::SmallVec;

use super::exits::has_no_effect;
use crate::analysis::loop_access::SureToRun;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::Scev;
use crate::ir::{Block, CastOp, Cursor, DomTree, Flags, Function, Inst, Op, Position, Type, Value};
use crate::pass::PassContext;
use crate::transform::utils::clone::{CloneMap, clone_inst};
use crate::transform::utils::loops::{has_call, has_known_array, is_live_out};

/// The blocks of the largest loop that is examined, and the most of its phis.
pub(super) const MAX_BLOCKS: usize = 16;
const MAX_PHIS: usize = 8;
/// The most instructions between a phi and an address, and the most users of each that are examined.
const MAX_ADDRESS_STEPS: usize = 3;
const MAX_USERS: usize = 8;

/// Makes a loop end once its header skips the body by a test that can then never change. Nothing but the count is left
/// to run down. Where all its loads could run ahead of that test, the loop is left for the vectoriser.
pub(super) fn leave_when_settled(cx: &PassContext<'_>, func: &mut Function, scev: &mut Scev<'_>, this: Loop) -> bool {
    let ctx = cx.ctx;
    let loops = scev.loops().clone();
    let header = loops.header(this);
    if loops.blocks(this).len() < 3 {
        return false;
    }
    let Some(latch) = loops.latch(func, this) else {
        return false;
    };
    if !skips_for_ever(func, &loops, this, latch)
        || !has_no_effect(ctx, func, header)
        || !has_no_effect(ctx, func, latch)
    {
        return false;
    }
    let is_guarded_load = |inst| {
        matches!(func.op(inst), Op::Load(_))
            && func.block_of(inst) != header
            && !has_known_array(ctx, func, &loops, this, inst)
    };
    let stays_scalar = loops.insts(func, this).any(is_guarded_load) || has_call(ctx, func, &loops, this);
    if !stays_scalar || scev.latch_count(func, this).is_none() {
        return false;
    }

    let branch = func.terminator(latch);
    let leaves = Value::from(func.succs(latch)[0] != header);
    let has_worked = func.add_phi(latch, Type::I1);
    for slot in 0..func.preds(latch).len() {
        func.set_operand(has_worked, slot, Value::from(func.preds(latch)[slot] != header));
    }
    let counted = func.operand(branch, 0);
    let condition = Cursor::before(func, ctx, branch).select(has_worked.into(), counted, leaves);
    func.set_operand(branch, 0, condition);
    true
}

/// Whether an iteration that goes straight from the header to the latch changes neither what made it go that way, nor
/// any result of the loop.
fn skips_for_ever(func: &Function, loops: &LoopInfo, this: Loop, latch: Block) -> bool {
    let header = loops.header(this);
    let is_two_way = |block| func.op(func.terminator(block)) == Op::Branch;
    let skips = func.succs(header).iter().filter(|&&succ| succ == latch).count();
    if !is_two_way(header) || !is_two_way(latch) || skips != 1 {
        return false;
    }
    // What a value of the latch is in such an iteration.
    let when_skipped = |value: Value| match value.as_inst() {
        Some(phi) if func.op(phi) == Op::Phi && func.block_of(phi) == latch => func.phi_value(phi, header),
        _ => Some(value),
    };
    let is_settled = |value: Value| match value.as_inst() {
        Some(phi) if func.op(phi) == Op::Phi && func.block_of(phi) == header => {
            func.phi_value(phi, latch).and_then(when_skipped) == Some(value)
        }
        _ => loops.is_invariant(func, this, value),
    };
    let test = func.operand(func.terminator(header), 0);
    let is_test_settled = match func.definition(test) {
        _ if loops.is_invariant(func, this, test) => false,
        Some((Op::ICmp(_) | Op::Cast(_), operands)) => operands.iter().all(|&operand| is_settled(operand)),
        // A boolean may also be set to what it was, as in `any = any || test`.
        Some((Op::Phi, _)) => {
            let next = test.as_inst().and_then(|phi| func.phi_value(phi, latch));
            is_settled(test) || next.and_then(when_skipped) == Some(Value::from(func.succs(header)[0] == latch))
        }
        _ => false,
    };
    let mut insts = func.insts(header).chain(func.insts(latch));
    is_test_settled
        && insts.all(|inst| {
            !is_live_out(func, loops, this, latch, inst) || when_skipped(inst.into()).is_some_and(is_settled)
        })
}

/// A load of the element that a phi points to, and the same load of the candidate that may replace the phi.
struct Reload {
    /// The instructions from the phi to its load, which is the last.
    steps: Vec<Inst>,
    candidate: Inst,
}

/// Where a loop that writes nothing keeps the place of an element, and loads that again and again, makes it keep the
/// element too. Gives how many loads went.
pub(super) fn keep_chosen_elements(cx: &PassContext<'_>, func: &mut Function, loops: &LoopInfo, this: Loop) -> usize {
    let ctx = cx.ctx;
    let header = loops.header(this);
    let (Some(preheader), Some(latch)) = (loops.preheader(func, this), loops.latch(func, this)) else {
        return 0;
    };
    let mut count = 0;
    let phis: SmallVec<[Inst; MAX_PHIS]> = func.phis(header).take(MAX_PHIS).collect();
    for phi in phis {
        let Some(choice) = func.phi_value(phi, latch).and_then(Value::as_inst) else {
            continue;
        };
        let (condition, takes_if, candidate) = match (func.op(choice), func.operands(choice)) {
            (Op::Select, &[condition, new, old]) if old == phi.into() => (condition, true, new),
            (Op::Select, &[condition, old, new]) if old == phi.into() => (condition, false, new),
            _ => continue,
        };
        let Some(reload) = find_reload(func, loops, this, phi.into(), candidate, MAX_ADDRESS_STEPS) else {
            continue;
        };
        let load = reload.steps[reload.steps.len() - 1];
        let dom = cx.get::<DomTree>(func);
        if loops
            .insts(func, this)
            .any(|inst| func.effects(ctx, inst).memory.writes())
            || !dom.dominates(func.block_of(reload.candidate), latch)
            || !SureToRun::new(ctx, func, &dom, loops, this).contains(func, &dom, load)
        {
            continue;
        }

        let mut map = CloneMap::default();
        map.values
            .extend(func.phi_value(phi, preheader).map(|start| (phi.into(), start)));
        for &step in &reload.steps {
            let copy = clone_inst(ctx, func, step, Position::End(preheader), &mut map);
            func.drop_scopes(ctx, copy);
        }
        func.merge_promises(ctx, reload.candidate, load);
        let kept = func.add_phi(header, func.ty(load));
        let mut cursor = Cursor::before(func, ctx, func.terminator(latch));
        let next = if takes_if {
            cursor.select(condition, reload.candidate.into(), kept.into())
        } else {
            cursor.select(condition, kept.into(), reload.candidate.into())
        };
        for slot in 0..func.preds(header).len() {
            let is_back_edge = func.preds(header)[slot] == latch;
            func.set_operand(kept, slot, if is_back_edge { next } else { map.value(load) });
        }
        func.replace(load, kept);
        count += 1;
    }
    count
}

/// Follows `old` and `new` through like instructions to two like loads.
fn find_reload(func: &Function, loops: &LoopInfo, this: Loop, old: Value, new: Value, steps: usize) -> Option<Reload> {
    let users = |value: Value| {
        let first = func.users(value).take(MAX_USERS);
        first.filter(|&user| loops.contains(this, func.block_of(user)))
    };
    if new.is_constant() {
        return None;
    }
    for step in users(old) {
        let is_like = |&other: &Inst| {
            let mut pairs = func.operands(step).iter().zip(func.operands(other));
            func.op(other) == func.op(step)
                && func.ty(other) == func.ty(step)
                && pairs.all(|(&a, &b)| (a, b) == (old, new) || a == b && loops.is_invariant(func, this, a))
        };
        let Some(twin) = users(new).find(is_like).or_else(|| undone_truncation(func, step, new)) else {
            continue;
        };
        let found = match func.op(step) {
            Op::Load(access) if access.is_plain() => Some(Reload {
                steps: Vec::new(),
                candidate: twin,
            }),
            Op::PtrAdd { .. } | Op::Cast(_) if steps > 0 => {
                find_reload(func, loops, this, step.into(), twin.into(), steps - 1)
            }
            _ => None,
        };
        if let Some(mut reload) = found {
            reload.steps.insert(0, step);
            return Some(reload);
        }
    }
    None
}

/// What `extension` would make of `narrow`, if that is only what `narrow` has been cut from.
fn undone_truncation(func: &Function, extension: Inst, narrow: Value) -> Option<Inst> {
    let lossless = match func.op(extension) {
        Op::Cast(CastOp::SExt) => Flags::NSW,
        Op::Cast(CastOp::ZExt) => Flags::NUW,
        _ => return None,
    };
    let truncation = narrow.as_inst()?;
    if func.op(truncation) != Op::Cast(CastOp::Trunc) || !func.flags(truncation).contains(lossless) {
        return None;
    }
    let wide = func.operand(truncation, 0).as_inst();
    wide.filter(|&wide| func.ty(wide) == func.ty(extension))
}
