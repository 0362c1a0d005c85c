//! What the origin of a pointer promises: the size of its object, how much may be read there, and its alignment.

use super::linear::low_zero_bits;
use super::{Address, base_and_offset};
use crate::ir::{Align, Attr, Attributes, Context, Function, Linkage, MdKind, Op, TypeAttr, Value, ValueKind};

/// The size in bytes of the whole object that starts at `object`: a slot, a global variable, a `byval` argument, or an
/// allocation whose `allocsize` arguments are constants.
pub fn object_size(ctx: &Context, func: &Function, object: Value) -> Option<u64> {
    match object.kind() {
        ValueKind::Inst(inst) => {
            let Some(call) = func.call(ctx, inst) else {
                return func.slot_size(ctx, inst);
            };
            let text = call.attrs().into_iter().find_map(|attrs| attrs.other("allocsize"))?;
            let mut positions = text.strip_prefix("allocsize(")?.strip_suffix(')')?.split(',');
            positions.try_fold(1u64, |size, position| {
                size.checked_mul(ctx.as_u64(*call.args.get(position.trim().parse::<usize>().ok()?)?)?)
            })
        }
        ValueKind::Arg(position) => ctx.alloc_size(ctx.param_attrs(func.global(), position).typed(TypeAttr::ByVal)?),
        ValueKind::Global(global) => {
            let symbol = ctx.symbol(global);
            let is_final = !symbol.linkage.is_interposable() && symbol.linkage != Linkage::Appending;
            ctx.alloc_size(
                symbol
                    .as_variable()
                    .filter(|variable| is_final && variable.init.is_some())?
                    .ty,
            )
        }
        ValueKind::Constant => None,
    }
}

/// How many bytes from `pointer` on can be read without a fault, wherever the pointer exists.
pub fn dereferenceable_bytes(ctx: &Context, func: &Function, pointer: Value) -> u64 {
    let (base, offset) = base_and_offset(ctx, func, pointer);
    u64::try_from(offset).map_or(0, |offset| promised_bytes(ctx, func, base).saturating_sub(offset))
}

/// Whether a load of `size` bytes with this alignment is defined wherever `pointer` exists.
pub fn is_dereferenceable(ctx: &Context, func: &Function, pointer: Value, size: u64, align: Align) -> bool {
    dereferenceable_bytes(ctx, func, pointer) >= size.max(1) && known_alignment(ctx, func, pointer) >= align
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
fn attached_number(ctx: &Context, func: &Function, value: Value, kind: MdKind) -> Option<u64> {
    ctx.as_u64(
        ctx.md(func.attachment(ctx, value.as_inst()?, kind)?)
            .operand(0)
            .as_value()?,
    )
}

fn promised_bytes(ctx: &Context, func: &Function, base: Value) -> u64 {
    let by_attributes = |attrs: &Attributes| {
        let typed = [TypeAttr::ByVal, TypeAttr::StructRet, TypeAttr::ByRef]
            .into_iter()
            .find_map(|kind| attrs.typed(kind));
        let is_non_null = attrs.has(Attr::NonNull) && attrs.has(Attr::NoUndef);
        let unless_null = if is_non_null {
            attrs.dereferenceable_or_null()
        } else {
            0
        };
        attrs
            .dereferenceable()
            .max(unless_null)
            .max(typed.and_then(|ty| ctx.store_size(ty)).unwrap_or(0))
    };
    let bytes = match base.kind() {
        ValueKind::Inst(inst) => match func.op(inst) {
            Op::Alloca { .. } => func.slot_size(ctx, inst),
            Op::Load(_) => attached_number(ctx, func, base, MdKind::Dereferenceable),
            _ => func
                .call(ctx, inst)
                .and_then(|call| call.ret_attrs().into_iter().map(by_attributes).max()),
        },
        ValueKind::Arg(position) => Some(by_attributes(ctx.param_attrs(func.global(), position))),
        ValueKind::Global(global) => {
            let symbol = ctx.symbol(global);
            symbol
                .as_variable()
                .filter(|_| symbol.linkage != Linkage::ExternWeak)
                .and_then(|it| ctx.store_size(it.ty))
        }
        ValueKind::Constant => None,
    };
    bytes.unwrap_or(0)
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
