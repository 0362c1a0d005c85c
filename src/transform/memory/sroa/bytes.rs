//! Values as the bytes that they would occupy in memory: reading some as another type, and replacing some.

use crate::ir::{BinaryOp, CastOp, Context, Cursor, Op, Type, Value};
use crate::transform::utils::fold::{cast, emit, insert_lanes, shuffle, without_pointers};

pub(super) fn int_of(bytes: u64) -> Type {
    Type::int(8 * bytes as u32)
}

fn size_of(ctx: &Context, ty: Type) -> u64 {
    ctx.store_size(ty).expect("only sized types are split")
}

fn exact_int(ctx: &Context, ty: Type) -> Type {
    Type::int(ctx.bit_size(ty).expect("only sized types are split") as u32)
}

/// A poison lane must not spoil its neighbours on the way through an integer.
fn to_int(cursor: &mut Cursor<'_>, value: Value) -> Value {
    let (ctx, ty) = (cursor.ctx, cursor.type_of(value));
    let value = if ty.is_vector() { frozen(cursor, value) } else { value };
    let value = cast(cursor, CastOp::PtrToInt, value, without_pointers(ctx, ty));
    let value = cast(cursor, CastOp::Bitcast, value, exact_int(ctx, ty));
    cast(cursor, CastOp::ZExt, value, int_of(size_of(ctx, ty)))
}

/// The low bits of an integer as a `ty`.
pub(super) fn from_int(cursor: &mut Cursor<'_>, value: Value, ty: Type) -> Value {
    let ctx = cursor.ctx;
    let value = cast(cursor, CastOp::Trunc, value, exact_int(ctx, ty));
    let value = cast(cursor, CastOp::Bitcast, value, without_pointers(ctx, ty));
    cast(cursor, CastOp::IntToPtr, value, ty)
}

pub(super) fn frozen(cursor: &mut Cursor<'_>, value: Value) -> Value {
    emit(cursor, Op::Freeze, cursor.type_of(value), &[value])
}

/// Shifts an integer by the distance of `len` bytes at `offset` from its least significant bit.
fn shift(cursor: &mut Cursor<'_>, op: BinaryOp, value: Value, offset: u64, len: u64) -> Value {
    let (ctx, ty) = (cursor.ctx, cursor.type_of(value));
    match if ctx.layout().is_big_endian() {
        size_of(ctx, ty) - offset - len
    } else {
        offset
    } {
        0 => value,
        bytes => emit(cursor, Op::Binary(op), ty, &[value, ctx.int(ty, (8 * bytes).into())]),
    }
}

/// The lanes of `vector` that `len` bytes at `offset` fill exactly.
fn lanes(ctx: &Context, vector: Type, offset: u64, len: u64) -> Option<std::ops::Range<u32>> {
    let bits = ctx
        .bit_size(ctx.scalar_type(vector))
        .filter(|bits| vector.is_vector() && bits % 8 == 0)?;
    let fits = offset.is_multiple_of(bits / 8) && len.is_multiple_of(bits / 8);
    fits.then(|| (8 * offset / bits) as u32..(8 * (offset + len) / bits) as u32)
}

/// Whether a bitcast puts bits of several lanes into one, where poison in any would spoil the rest.
fn joins_lanes(ctx: &Context, from: Type, to: Type) -> bool {
    let lane_bits = |ty| ctx.bit_size(ctx.scalar_type(ty)).expect("only sized types are split");
    !lane_bits(from).is_multiple_of(lane_bits(to))
}

/// What a load of `ty` at `offset` would give, had `whole` been stored at 0.
pub(super) fn extract(cursor: &mut Cursor<'_>, whole: Value, offset: u64, ty: Type) -> Value {
    let (ctx, from) = (cursor.ctx, cursor.type_of(whole));
    let len = size_of(ctx, ty);
    if from == ty {
        return whole;
    }
    if ctx.is_undef_or_poison(whole) {
        return ctx.undef(ty);
    }
    if ctx.bit_size(from) == ctx.bit_size(ty) && [from, ty].iter().all(|&ty| !ctx.scalar_type(ty).is_ptr()) {
        let whole = if joins_lanes(ctx, from, ty) {
            frozen(cursor, whole)
        } else {
            whole
        };
        return cast(cursor, CastOp::Bitcast, whole, ty);
    }
    let part = match lanes(ctx, from, offset, len) {
        Some(lanes) if lanes.len() == 1 => cursor.extract_element(whole, lanes.start),
        Some(lanes) if len < size_of(ctx, from) => shuffle(cursor, whole, None, lanes.map(Some)),
        _ => {
            let bits = to_int(cursor, whole);
            let shifted = shift(cursor, BinaryOp::LShr, bits, offset, len);
            return from_int(cursor, shifted, ty);
        }
    };
    extract(cursor, part, 0, ty)
}

/// `whole` after a store of the smaller `part` at `offset`.
pub(super) fn insert(cursor: &mut Cursor<'_>, whole: Value, offset: u64, part: Value) -> Value {
    let (ctx, ty) = (cursor.ctx, cursor.type_of(whole));
    let (size, len) = (size_of(ctx, ty), size_of(ctx, cursor.type_of(part)));
    if let Some(lanes) = lanes(ctx, ty, offset, len) {
        let element = ctx.scalar_type(ty);
        if lanes.len() == 1 {
            let lane = extract(cursor, part, 0, element);
            return cursor.insert_element(whole, lane, lanes.start);
        }
        let part = extract(cursor, part, 0, ctx.vector_type(element, lanes.len() as u32));
        return insert_lanes(cursor, whole, part, lanes);
    }
    // In memory, poison in some bytes leaves the others good. In one integer it would not.
    let [whole, part] = [whole, part].map(|value| {
        let value = if cursor.type_of(value).is_vector() {
            value
        } else {
            frozen(cursor, value)
        };
        to_int(cursor, value)
    });
    let mut mask: Vec<u8> = (0..size)
        .map(|at| if (offset..offset + len).contains(&at) { 0 } else { 0xff })
        .collect();
    if ctx.layout().is_big_endian() {
        mask.reverse();
    }
    let others = emit(
        cursor,
        Op::Binary(BinaryOp::And),
        int_of(size),
        &[whole, ctx.int_from_bytes(int_of(size), &mask)],
    );
    let joined = join(cursor, Some(others), size, offset, part);
    from_int(cursor, joined, ty)
}

/// An integer of `size` bytes: `others`, which is zero there, with the integer `part` at `offset`.
pub(super) fn join(cursor: &mut Cursor<'_>, others: Option<Value>, size: u64, offset: u64, part: Value) -> Value {
    let len = size_of(cursor.ctx, cursor.type_of(part));
    let wide = cast(cursor, CastOp::ZExt, part, int_of(size));
    let placed = shift(cursor, BinaryOp::Shl, wide, offset, len);
    others.map_or(placed, |others| cursor.binary(BinaryOp::Or, others, placed))
}

/// The `ty` that has `byte` in each of its bytes.
pub(super) fn repeat(cursor: &mut Cursor<'_>, byte: Value, ty: Type) -> Value {
    let (ctx, len) = (cursor.ctx, size_of(cursor.ctx, ty));
    if ctx.is_zero(byte) {
        return ctx.zero(ty);
    }
    let wide = cast(cursor, CastOp::ZExt, byte, int_of(len));
    let ones = ctx.int_from_bytes(int_of(len), &vec![1; len as usize]);
    let bits = if len == 1 {
        wide
    } else {
        emit(cursor, Op::Binary(BinaryOp::Mul), int_of(len), &[wide, ones])
    };
    from_int(cursor, bits, ty)
}
