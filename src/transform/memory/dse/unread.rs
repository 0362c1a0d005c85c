//! Slots and allocations that are written, and perhaps freed, but never read.

use smallvec::SmallVec;

use crate::analysis::library::{HeapCall, HeapFamily};
use crate::ir::{Context, Function, Inst, IntPredicate, Op, SlotKind, Use, Value};
use crate::pass::PassContext;
use crate::transform::utils::dead::{erase_with_operands, remove_unreachable_blocks};
use crate::transform::utils::edges::invoke_to_call;

/// The uses of one object that are followed.
const USE_BUDGET: usize = 64;

/// A stack slot or a heap allocation.
#[derive(Clone, Copy)]
struct Object<'a> {
    inst: Inst,
    /// The allocator that it comes from. None for a stack slot.
    family: Option<HeapFamily<'a>>,
}

/// Erases each such object with all that is done to it, and gives how many went.
/// Tests of whether such an allocation failed are told that it did not.
pub(super) fn remove_all(cx: &PassContext<'_>, func: &mut Function) -> usize {
    let as_object = |inst| {
        let family = match func.op(inst) {
            Op::Alloca {
                kind: SlotKind::Plain, ..
            } => None,
            Op::Call(..) | Op::Invoke(_) if func.ty(inst).is_ptr() => match HeapCall::of(cx, func, inst)? {
                HeapCall::Allocates(allocation) => Some(allocation.family),
                HeapCall::Frees { .. } => return None,
            },
            _ => return None,
        };
        Some(Object { inst, family })
    };
    let may_make_object = |op: Op| matches!(op, Op::Alloca { .. } | Op::Call(..) | Op::Invoke(_));
    let objects: SmallVec<[Object<'_>; 8]> = func.insts_where(may_make_object).filter_map(as_object).collect();
    let cfg_revision = func.revision().cfg;
    let mut removed = 0;
    for object in objects.into_iter().rev() {
        if !func.contains(object.inst) {
            continue;
        }
        let Some(users) = removable_users(cx, func, object) else {
            continue;
        };
        for user in users.into_iter().rev() {
            remove(cx.ctx, func, user);
        }
        removed += 1;
    }
    if func.revision().cfg != cfg_revision {
        remove_unreachable_blocks(func);
    }
    removed
}

/// The object and all that uses it, each after its address, if none of that reads it or lets its address out.
fn removable_users(cx: &PassContext<'_>, func: &Function, object: Object<'_>) -> Option<SmallVec<[Inst; 8]>> {
    let mut found = SmallVec::<[Inst; 8]>::from_elem(object.inst, 1);
    let mut next = 0;
    while let Some(&address) = found.get(next) {
        next += 1;
        if !func.ty(address).is_ptr() {
            continue;
        }
        for site in func.uses(address) {
            if found.len() >= USE_BUDGET || !is_removable_use(cx, func, object, address, site) {
                return None;
            }
            found.push(site.user);
        }
    }
    Some(found)
}

/// Whether a use of `address`, which points into `object`, neither reads the object nor lets the address out.
fn is_removable_use(cx: &PassContext<'_>, func: &Function, object: Object<'_>, address: Inst, site: Use) -> bool {
    match (func.op(site.user), site.index) {
        (Op::PtrAdd { .. }, 0) => func.ty(site.user).is_ptr(),
        (Op::Store(access), 1) => access.is_plain(),
        (Op::ICmp(predicate), 0) => {
            let tests_null = predicate.is_equality() && cx.ctx.is_zero(func.operand(site.user, 1));
            tests_null && address == object.inst && object.family.is_some()
        }
        (Op::Call(..) | Op::Invoke(_), 1) => only_writes_or_frees(cx, func, object, site.user),
        _ => false,
    }
}

/// Whether a call whose first argument points into `object` only writes it, marks its lifetime or frees it.
fn only_writes_or_frees(cx: &PassContext<'_>, func: &Function, object: Object<'_>, inst: Inst) -> bool {
    let Some(call) = func.call(cx.ctx, inst) else {
        return false;
    };
    if let Some(intrinsic) = call.intrinsic {
        return intrinsic.is_lifetime_marker() || (intrinsic.is_memory_transfer_or_set() && !call.is_volatile());
    }
    let Some(family) = object.family else {
        return false;
    };
    !func.is_used(inst) && HeapCall::of(cx, func, inst) == Some(HeapCall::Frees { family, position: 0 })
}

fn remove(ctx: &Context, func: &mut Function, mut inst: Inst) {
    if !func.contains(inst) {
        return;
    }
    match func.op(inst) {
        Op::ICmp(predicate) => func.replace_uses(inst, Value::from(predicate == IntPredicate::Ne)),
        Op::Invoke(_) => inst = invoke_to_call(ctx, func, inst),
        _ => {}
    }
    erase_with_operands(ctx, func, inst);
}
