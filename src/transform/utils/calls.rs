//! What calls promise.

use crate::ir::{Align, Context, Function, Inst, Intrinsic, Md, MdKind, MdNode, MdOperand};

/// The alignment that a call or its callee promises for an argument, such as an address of a copy or a fill.
pub fn promised_align(ctx: &Context, func: &Function, inst: Inst, position: usize) -> Align {
    func.call(ctx, inst)
        .and_then(|call| call.param_align(position))
        .unwrap_or_default()
}

/// The location of a call, or else line 0 of its function if that has debug information. LLVM wants one on each call
/// of a function that has such information too.
pub fn call_location(ctx: &Context, func: &Function, call: Inst) -> Option<Md> {
    func.location(call).or_else(|| line_zero(ctx, func))
}

/// A location in `func` that stands for no line, if it has debug information.
pub fn line_zero(ctx: &Context, func: &Function) -> Option<Md> {
    let subprogram = ctx.attachment(ctx.symbol(func.global()).metadata, MdKind::Dbg)?;
    let fields = [("line", MdOperand::Number(0)), ("scope", MdOperand::Node(subprogram))];
    Some(ctx.add_md(MdNode {
        distinct: false,
        kind: ctx.string("DILocation"),
        fields: fields.map(|(name, operand)| (ctx.string(name), operand)).into(),
    }))
}

/// Whether a call only tells the optimiser something that may be forgotten: an assumption, or where a scope begins.
#[inline]
pub fn is_hint(ctx: &Context, func: &Function, inst: Inst) -> bool {
    matches!(
        func.intrinsic(ctx, inst),
        Some(Intrinsic::Assume | Intrinsic::NoAliasScopeDecl)
    )
}
