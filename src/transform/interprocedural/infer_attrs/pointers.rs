//! Where a pointer comes from, and what becomes of it.

use smallvec::SmallVec;

use crate::ir::{Attr, CastOp, Context, Function, Inst, MemoryKind, ModRef, Op, Value};
use crate::transform::utils::origins::for_each_origin;

/// How many uses of a pointer are followed. Beyond that anything may become of it.
const MAX_USES: usize = 200;

/// What a function does with a pointer and those derived from it.
#[derive(Clone, Copy)]
pub(super) struct Fate {
    pub access: ModRef,
    /// Whether anything is learnt or kept of it, other than by returning it or testing it for null.
    is_kept: bool,
    /// As `is_kept`, or tested for null.
    pub is_captured: bool,
    pub is_returned: bool,
}

pub(super) fn fate(ctx: &Context, func: &Function, pointer: Value) -> Fate {
    const UNKNOWN: Fate = Fate {
        access: ModRef::all(),
        is_kept: true,
        is_captured: true,
        is_returned: true,
    };
    let mut fate = Fate {
        access: ModRef::empty(),
        is_kept: false,
        is_captured: false,
        is_returned: false,
    };
    let (mut pending, mut merges) = (
        SmallVec::<[Value; 16]>::from_elem(pointer, 1),
        SmallVec::<[Inst; 8]>::new(),
    );
    let mut budget = MAX_USES;
    while let Some(value) = pending.pop() {
        for site in func.uses(value) {
            let Some(left) = budget.checked_sub(1) else {
                return UNKNOWN;
            };
            budget = left;
            match func.op(site.user) {
                Op::Load(access) if access.is_plain() => fate.access |= ModRef::READ,
                Op::Store(access) if access.is_plain() && site.index == 1 => fate.access |= ModRef::WRITE,
                Op::PtrAdd { .. } | Op::Cast(CastOp::AddrSpaceCast) => pending.push(site.user.into()),
                Op::Phi | Op::Select if merges.contains(&site.user) => {}
                Op::Phi | Op::Select => {
                    merges.push(site.user);
                    pending.push(site.user.into());
                }
                Op::ICmp(predicate) => {
                    fate.is_captured = true;
                    fate.is_kept |= !predicate.is_equality() || !ctx.is_zero(func.operand(site.user, 1 - site.index));
                }
                Op::Return => fate.is_returned = true,
                _ => {
                    let (Some(call), Some(position)) = (func.call(ctx, site.user), site.index.checked_sub(1)) else {
                        return UNKNOWN;
                    };
                    let is_own = call.direct_callee() == Some(func.global()) && pointer.as_arg() == Some(position);
                    if position >= call.args.len() || call.is_volatile() {
                        return UNKNOWN;
                    } else if is_own && func.ty(site.user) == crate::ir::Type::VOID && call.by_value(position).is_none()
                    {
                        continue;
                    } else if !call.no_capture(position) {
                        // A callee that cannot write or throw can only pass the pointer on in its result.
                        let result = func.ty(site.user);
                        if call.memory().overall().writes() || !call.has(Attr::NoUnwind) || !result.is_ptr() {
                            return UNKNOWN;
                        }
                        (fate.is_captured, fate.is_kept) = (true, true);
                        pending.push(site.user.into());
                    }
                    fate.access |= call.memory().get(MemoryKind::Argument) & call.param_access(position);
                }
            }
        }
    }
    fate
}

/// Whether `func` may store `pointer` or one derived from it, be it only for a while.
pub(crate) fn may_be_kept(ctx: &Context, func: &Function, pointer: Value) -> bool {
    fate(ctx, func, pointer).is_kept
}

/// Whether each of `results` is null, or new memory of which the function keeps nothing.
pub(super) fn are_fresh(ctx: &Context, func: &Function, results: &[Value]) -> bool {
    let is_fresh = |origin: Value| match origin.as_inst().and_then(|inst| func.call(ctx, inst)) {
        Some(call) => call.ret_has(Attr::NoAlias) && !fate(ctx, func, origin).is_kept,
        None => ctx.is_zero(origin) || ctx.is_undef_or_poison(origin),
    };
    results.iter().all(|&result| {
        let mut all_fresh = true;
        for_each_origin(ctx, func, result, |origin| all_fresh = all_fresh && is_fresh(origin)) && all_fresh
    })
}
