//! What the origin of a pointer promises: the size of its object, and its alignment.

use super::Address;
use super::linear::low_zero_bits;
use crate::ir::{Align, Attributes, Context, Function, Linkage, MdKind, Op, TypeAttr, Value, ValueKind};

/// The size in bytes of the whole object that starts at `object`: a slot, a global variable, a `byval` argument, or an
/// allocation whose `allocsize` arguments are constants.
pub fn object_size(ctx: &Context, func: &Function, object: Value) -> Option<u64> {
    match object.kind() {
        ValueKind::Inst(inst) => {
            let Some(call) = func.call(ctx, inst) else {
                return func.slot_size(ctx, inst);
            };
            let text = call.attrs().into_iter().find_map(|attrs| attrs.other("allocsize"))?;
            let positions = text.strip_prefix("allocsize(")?.strip_suffix(')')?.split(',');
            let mut size = 1u64;
            for position in positions {
                let position: usize = position.trim().parse().ok()?;
                let factor = ctx.as_u64(*call.args.get(position)?)?;
                size = size.checked_mul(factor)?;
            }
            Some(size)
        }
        ValueKind::Arg(position) => ctx.alloc_size(ctx.param_attrs(func.global(), position).typed(TypeAttr::ByVal)?),
        ValueKind::Global(global) => {
            let symbol = ctx.symbol(global);
            let is_final = !symbol.is_interposable() && symbol.linkage != Linkage::Appending;
            let variable = symbol.as_variable()?;
            if !is_final || variable.init.is_none() {
                return None;
            }
            ctx.alloc_size(variable.ty)
        }
        ValueKind::Constant => None,
    }
}

/// The alignment that follows from a pointer's origin and from what is added to it.
pub fn known_alignment(ctx: &Context, func: &Function, pointer: Value) -> Align {
    let address = Address::of(ctx, func, pointer);
    let start = promised_alignment(ctx, func, address.base)
        .unwrap_or(Align::ONE)
        .at_offset(address.offset as u64);
    address.terms.iter().fold(start, |align, term| {
        align.at_offset((term.scale as u64) << low_zero_bits(ctx, func, term.value, 2).min(32))
    })
}

/// The number in an attachment such as `!dereferenceable`.
pub(super) fn attached_number(ctx: &Context, func: &Function, value: Value, kind: MdKind) -> Option<u64> {
    let node = func.attachment(ctx, value.as_inst()?, kind)?;
    ctx.as_u64(ctx.md(node).operand(0).as_value()?)
}

fn promised_alignment(ctx: &Context, func: &Function, base: Value) -> Option<Align> {
    match base.kind() {
        ValueKind::Inst(inst) => match func.op(inst) {
            Op::Alloca { align, .. } => Some(align),
            Op::Load(_) => Align::new(attached_number(ctx, func, base, MdKind::Align)?),
            _ => func
                .call(ctx, inst)?
                .ret_attrs()
                .into_iter()
                .filter_map(Attributes::align)
                .max(),
        },
        ValueKind::Arg(position) => ctx.param_attrs(func.global(), position).align(),
        ValueKind::Global(global) => {
            let symbol = ctx.symbol(global);
            let variable = symbol.as_variable()?;
            symbol
                .align
                .or_else(|| ctx.alloc_size(variable.ty).map(|_| ctx.align_of(variable.ty)))
        }
        ValueKind::Constant => None,
    }
}
