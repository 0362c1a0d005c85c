//! Slots and allocations that are written, and perhaps freed, but never read.

use smallvec::SmallVec;

use crate::analysis::library::{HeapCall, HeapFamily};
use crate::ir::{Context, Function, Inst, IntPredicate, Op, SlotKind, Value};
use crate::pass::PassContext;
use crate::transform::utils::dead::{erase_with_operands, remove_unreachable_blocks};
use crate::transform::utils::edges::invoke_to_call;

/// The uses of one object that are followed.
const USE_BUDGET: usize = 64;

/// Erases each such object with all that is done to it, and gives how many went. An allocation that is gone succeeds.
pub(super) fn remove_all(func: &mut Function, cx: &PassContext<'_>) -> usize {
    let ctx = cx.ctx;
    let family = |inst| match func.op(inst) {
        Op::Alloca {
            kind: SlotKind::Plain, ..
        } => Some(None),
        Op::Call(..) | Op::Invoke(_) if func.ty(inst).is_ptr() => match HeapCall::of(cx, func, inst)? {
            HeapCall::Allocates(allocation) => Some(Some(allocation.family)),
            HeapCall::Frees { .. } => None,
        },
        _ => None,
    };
    let objects: SmallVec<[_; 8]> = func
        .insts_unordered()
        .filter_map(|inst| Some((inst, family(inst)?)))
        .collect();
    let (shape, mut removed) = (func.revision().cfg, 0);
    for (object, family) in objects.into_iter().rev() {
        let Some(users) = func
            .contains(object)
            .then(|| writers(func, cx, object, family))
            .flatten()
        else {
            continue;
        };
        users.into_iter().rev().for_each(|user| remove(ctx, func, user));
        removed += 1;
    }
    if func.revision().cfg != shape {
        remove_unreachable_blocks(func);
    }
    removed
}

/// The object and all that uses it, each after its address, if none of that reads it or lets its address out.
fn writers(
    func: &Function,
    cx: &PassContext<'_>,
    object: Inst,
    family: Option<HeapFamily<'_>>,
) -> Option<SmallVec<[Inst; 8]>> {
    let (ctx, mut all, mut next) = (cx.ctx, SmallVec::<[Inst; 8]>::from_elem(object, 1), 0);
    while let Some(&address) = all.get(next) {
        next += 1;
        for site in func.uses(address).take_while(|_| func.ty(address).is_ptr()) {
            let is_harmless = match (func.op(site.user), site.index) {
                (Op::PtrAdd { .. }, 0) => func.ty(site.user).is_ptr(),
                (Op::Store(access), 1) => access.is_plain(),
                (Op::ICmp(predicate), 0) => {
                    let tests_null = predicate.is_equality() && ctx.is_zero(func.operand(site.user, 1));
                    tests_null && address == object && family.is_some()
                }
                (Op::Call(..) | Op::Invoke(_), 1) => {
                    func.call(ctx, site.user).is_some_and(|call| match call.intrinsic {
                        Some(known) => {
                            known.is_lifetime_marker() || known.is_memory_transfer_or_set() && !call.is_volatile()
                        }
                        None => {
                            !func.is_used(site.user)
                                && family.is_some_and(|family| {
                                    HeapCall::of(cx, func, site.user) == Some(HeapCall::Frees { family, position: 0 })
                                })
                        }
                    })
                }
                _ => false,
            };
            (is_harmless && all.len() < USE_BUDGET).then(|| all.push(site.user))?;
        }
    }
    Some(all)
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
