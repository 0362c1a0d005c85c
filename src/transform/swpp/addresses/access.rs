//! What an access promises of its address.

use crate::ir::{Context, Function, Op, Use};
use crate::target::swpp::Builtin;

/// The power of two that the address at `site` is sure to be a multiple of, if that is the address of an access.
///
/// The address may be behind `select c, p, null`, with which `load2aload` guards a load.
pub(super) fn access_alignment(ctx: &Context, func: &Function, mut site: Use) -> Option<i64> {
    while is_guarded(ctx, func, site) {
        site = func.single_use(site.user)?;
    }
    let (ty, access) = match (func.op(site.user), site.index, Builtin::called_by(ctx, func, site.user)) {
        (Op::Load(access), 0, _) => (func.ty(site.user), access),
        (Op::Store(access), 1, _) => (func.type_of(ctx, func.operand(site.user, 0)), access),
        (_, 1, Some(Builtin::AsyncLoad(ty))) => return ctx.store_size(ty).map(|bytes| bytes as i64),
        _ => return None,
    };
    let bytes = ctx.store_size(ty).filter(|bytes| bytes.is_power_of_two())?;
    Some(bytes.min(access.align.bytes()) as i64)
}

/// Whether `site` is one arm of a `select` whose other arm is null.
fn is_guarded(ctx: &Context, func: &Function, site: Use) -> bool {
    match (func.op(site.user), site.index) {
        (Op::Select, 1) => ctx.is_zero(func.operand(site.user, 2)),
        (Op::Select, 2) => ctx.is_zero(func.operand(site.user, 1)),
        _ => false,
    }
}
