//! What rules a loop out at a glance. Most loops of most programs get no further.

use crate::analysis::Analyses;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Context, Function, Inst, Op, Type, Value};
use crate::transform::utils::dead::is_undefined_to_enter;
use crate::transform::utils::lanes::{lane_bytes, lane_type};
use crate::transform::utils::loops::{CountLooks, count_looks, data_behind, has_known_array};
use crate::transform::vector::hints::{Hints, is_plain};

/// The instructions and the blocks of the largest loop that is examined.
const MAX_INSTS: usize = 256;
const MAX_BLOCKS: usize = 32;

/// Pointers are put in lanes only where they have this size.
pub(super) const POINTER_BYTES: u32 = 8;

const NO_VECTORS: &str = "it accesses a type that has no vectors";
pub(super) const NO_COUNT: &str = "its trip count is not known on entry";

/// Whether the values of a type can be the lanes of a vector in memory.
pub(super) fn has_lanes(cx: &Analyses<'_>, ty: Type) -> bool {
    if ty != Type::PTR {
        return lane_bytes(ty).is_some();
    }
    cx.ctx.store_size(ty) == Some(POINTER_BYTES.into()) && cx.target.has_pointer_vectors(cx.ctx)
}

/// Checks that an innermost loop is short and wanted, calls nothing, and looks as if it could be counted.
pub(super) fn check(cx: &Analyses<'_>, func: &Function, loops: &LoopInfo, this: Loop) -> Result<(), &'static str> {
    let ctx = cx.ctx;
    if loops.blocks(this).len() > MAX_BLOCKS {
        return Err("it has too many branches");
    }
    let mut preds_of_body = loops.blocks(this)[1..].iter().flat_map(|&block| func.preds(block));
    if preds_of_body.any(|&pred| !loops.contains(this, pred)) {
        return Err("a block that never runs leads into it");
    }
    let (mut has_numbers, mut has_pointers) = (false, false);
    for (count, inst) in loops.insts(func, this).enumerate() {
        if count == MAX_INSTS {
            return Err("it is too large");
        }
        if !is_plain(ctx, func, inst) {
            return Err("it has a call, or an access that is volatile or atomic");
        }
        let needs_lanes = match func.op(inst) {
            Op::Load(_) => !loops.is_invariant(func, this, func.operand(inst, 0)),
            op => matches!(op, Op::Store(_)),
        };
        if !needs_lanes {
            continue;
        }
        let ty = lane_type(ctx, func, inst);
        has_pointers |= ty.is_ptr() && !looks_like_column(ctx, func, inst);
        has_numbers |= !ty.is_ptr();
        // Pointers among other fields are there to be followed, or are part of a record that has no good vector form.
        if !has_lanes(cx, ty) || has_pointers && (has_numbers || loops.blocks(this).len() > 1) {
            return Err(NO_VECTORS);
        }
    }
    if count_looks(ctx, func, loops, this) == CountLooks::Uncounted {
        return Err(NO_COUNT);
    }
    if searches_unknown_memory(ctx, func, loops, this) {
        return Err("an early exit depends on memory that may end before the loop does");
    }
    if Hints::of(ctx, func, loops, this).forbid_vectors {
        return Err("its properties forbid it");
    }
    Ok(())
}

/// Whether an access moves through an array of nothing but pointers, which the loop does not follow.
fn looks_like_column(ctx: &Context, func: &Function, access: Inst) -> bool {
    let is_followed = |user| matches!(func.op(user), Op::Load(_) | Op::PtrAdd { .. });
    if func.users(access).take(MAX_INSTS).any(is_followed) {
        return false;
    }
    let is_next = |&input: &Value| match func.definition(input) {
        Some((Op::PtrAdd { scale }, &[_, step])) => {
            ctx.as_i64(step).map(|it| it.wrapping_mul(scale.into())) == Some(POINTER_BYTES.into())
        }
        _ => false,
    };
    match func
        .accessed_address(access)
        .and_then(|address| func.definition(address))
    {
        Some((Op::PtrAdd { scale }, &[_, index])) => scale == POINTER_BYTES && !index.is_constant(),
        Some((Op::Phi, inputs)) => inputs.iter().any(is_next),
        _ => false,
    }
}

/// Whether an exit depends on an array of which not even the first byte is known to be there.
fn searches_unknown_memory(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    loops.exit_edges(func, this).any(|edge| {
        let (target, _) = func.edge_target(edge);
        let is_never_taken = is_undefined_to_enter(func, target);
        let tested = func.operand(func.terminator(edge.from), 0);
        !is_never_taken
            && data_behind(ctx, func, loops, this, tested)
                .is_some_and(|load| !has_known_array(ctx, func, loops, this, load))
    })
}
