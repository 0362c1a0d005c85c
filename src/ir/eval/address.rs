//! Constant addresses. The canonical form is a base, or one byte offset from a base that is not itself an offset.

use super::{Bits, int};
use crate::ir::{
    BinaryOp, Constant, Context, Flags, IntPredicate, Linkage, Op, Symbol, SymbolKind, UnnamedAddr, Value,
};

/// A constant pointer as its base, usually a global, and its distance from that base in bytes.
pub fn split_address(ctx: &Context, address: Value) -> (Value, i64) {
    let (base, offset, _) = parts(ctx, address);
    (base, offset)
}

/// The base, the offset, and the promises that hold for the whole distance.
fn parts(ctx: &Context, address: Value) -> (Value, i64, Flags) {
    let mut base = address;
    let mut offset = 0i64;
    let mut promises = Flags::all();
    while let Some(Constant::Expr {
        op: Op::PtrAdd { scale },
        flags,
        ty,
        operands: &[inner, index],
    }) = ctx.constant(base)
        && let Some(index) = ctx.as_i64(index).filter(|_| ty.is_ptr())
    {
        promises &= if base == address {
            flags
        } else {
            joined(promises, flags)
        };
        (base, offset) = (inner, offset.wrapping_add(index.wrapping_mul(scale.into())));
    }
    (base, offset, promises)
}

/// What two steps in a row promise as one. Their sum may overflow as a signed number unless both stay in bounds.
fn joined(first: Flags, second: Flags) -> Flags {
    let both = first & second;
    if both.contains(Flags::INBOUNDS) {
        both
    } else {
        both & Flags::NUW
    }
}

/// The symbol at `base`, if it surely has an address of its own, with the number of bytes that surely lie there.
fn object(ctx: &Context, base: Value) -> Option<(&Symbol, u64)> {
    let symbol = ctx.symbol(base.as_global()?);
    let size = match &symbol.kind {
        SymbolKind::Variable(variable) => ctx.alloc_size(variable.ty).unwrap_or(0),
        SymbolKind::Function(_) => 1,
        _ => return None,
    };
    (symbol.linkage != Linkage::ExternWeak).then_some((symbol, size))
}

fn is_within(offset: i64, size: u64) -> bool {
    u64::try_from(offset).is_ok_and(|offset| offset <= size)
}

pub(super) fn offset(ctx: &Context, flags: Flags, pointer: Value, index: Value, scale: u32) -> Option<Value> {
    let ty = ctx.constant_type(pointer);
    if ctx.is_poison(pointer) || ctx.is_poison(index) {
        return Some(ctx.poison(ty));
    }
    if ctx.is_undef_or_poison(pointer) || ctx.is_undef_or_poison(index) {
        return Some(pointer);
    }
    let index_type = ctx.index_type(ty);
    let width = index_type.int_width().filter(|&width| width <= 64)?;
    let index = (ctx.as_int(index)?.signed() as u64).low_bits(width);
    let step = int::binary(
        BinaryOp::Mul,
        Flags::empty(),
        width,
        &index,
        &u64::from(scale).low_bits(width),
    )
    .ok()?;
    let (base, start, promises) = parts(ctx, pointer);
    let total = (start as u64).low_bits(width).add(&step, width).sign_extend(width, 64) as i64;
    let flags = match object(ctx, base) {
        _ if total == 0 => return Some(base),
        // Equal addresses within a variable are equal values, whatever was promised on the way.
        Some((symbol, size)) if symbol.as_variable().is_some() && is_within(total, size) => {
            Flags::INBOUNDS | Flags::NUW
        }
        _ if base == pointer => flags,
        _ => joined(promises, flags),
    };
    let operands = &[base, ctx.int(index_type, total.into())];
    Some(ctx.intern_constant(Constant::Expr {
        op: Op::PtrAdd { scale: 1 },
        flags,
        ty,
        operands,
    }))
}

/// Compares two constant pointers, where the answer is the same however the program is linked.
pub(super) fn compare(ctx: &Context, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
    let space = ctx.constant_type(left).address_space()?;
    let width = ctx.layout().index_width(space).min(64);
    let ((a, a_offset), (b, b_offset)) = (split_address(ctx, left), split_address(ctx, right));
    let ordered = |a: i64, b: i64| {
        int::compare(
            predicate,
            Flags::empty(),
            width,
            &(a as u64).low_bits(width),
            &(b as u64).low_bits(width),
        )
        .ok()
    };
    if a == b && a.as_global().is_some() && (predicate.is_equality() || a_offset == b_offset) {
        return ordered(a_offset, b_offset);
    }
    if predicate.is_signed() {
        return None;
    }
    let inside = |base, offset| object(ctx, base).filter(|&(_, size)| is_within(offset, size));
    match (inside(a, a_offset), inside(b, b_offset)) {
        (Some(_), Some(_)) if a == b => ordered(a_offset, b_offset),
        (Some(_), None) if space == 0 && ctx.is_zero(right) => ordered(1, 0),
        (None, Some(_)) if space == 0 && ctx.is_zero(left) => ordered(0, 1),
        (Some(first), Some(second)) if predicate.is_equality() => {
            // The end of one object may be the start of the next, and the linker may merge or replace some symbols.
            let is_apart = |(symbol, size): (&Symbol, u64), offset: i64| {
                (offset as u64) < size && !symbol.is_interposable() && symbol.unnamed_addr != Some(UnnamedAddr::Global)
            };
            (is_apart(first, a_offset) && is_apart(second, b_offset)).then_some(predicate == IntPredicate::Ne)
        }
        _ => None,
    }
}
