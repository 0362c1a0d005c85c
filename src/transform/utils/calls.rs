//! What calls promise.

use crate::ir::{Align, Context, Function, Inst, Intrinsic};

/// The alignment that a call or its callee promises for an argument, such as an address of a copy or a fill.
pub fn promised_align(ctx: &Context, func: &Function, inst: Inst, position: usize) -> Align {
    func.call(ctx, inst)
        .and_then(|call| call.param_align(position))
        .unwrap_or_default()
}

/// Whether a call only tells the optimiser something that may be forgotten: an assumption, or where a scope begins.
#[inline]
pub fn is_hint(ctx: &Context, func: &Function, inst: Inst) -> bool {
    matches!(
        func.intrinsic(ctx, inst),
        Some(Intrinsic::Assume | Intrinsic::NoAliasScopeDecl)
    )
}
