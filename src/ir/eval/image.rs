//! Constants as bits and as bytes in memory.

use std::borrow::Cow;
use std::ops::Range;

use num_bigint::BigUint;

use super::{Bits, split_address};
use crate::ir::{CastOp, Constant, Context, Flags, FloatKind, IntConstant, Op, Type, TypeData, Value};

/// The most members of a constant that are worked out one by one.
pub(super) const MEMBER_BUDGET: u64 = 1 << 12;
/// The most bytes that one load may read, and the deepest that its type may nest.
const SIZE_BUDGET: u64 = 1 << 12;
const DEPTH_BUDGET: u32 = 8;

/// Converts, either way, between the bits of a [`Constant::Float`] and the integer that has the same bytes in memory.
///
/// They differ for `ppc_fp128` alone. Its constant has the larger double in the low half, and memory has that one first
/// whatever the byte order.
fn float_image(ctx: &Context, ty: Type, bits: u128) -> u128 {
    if ty.float_kind() == Some(FloatKind::DoubleDouble) && ctx.layout().is_big_endian() {
        bits.rotate_left(64)
    } else {
        bits
    }
}

/// The bits of a number, or of a pointer that is a number. `T` must be wide enough.
pub(super) fn scalar_bits<T: Bits>(ctx: &Context, value: Value) -> Option<T> {
    match ctx.constant(value)? {
        Constant::Int(int) => Some(T::from_u128(int.unsigned())),
        Constant::Float(ty, bits) => Some(T::from_u128(float_image(ctx, ty, bits))),
        Constant::WideInt(_, bytes) => Some(T::from_bytes(bytes)),
        Constant::Zero(ty) if ty.is_ptr() => Some(T::zero()),
        Constant::Expr { ty, .. } if ty.is_ptr() => {
            let (base, offset) = split_address(ctx, value);
            let space = ty.address_space()?;
            let layout = ctx.layout();
            let width =
                Some(layout.pointer_width(space)).filter(|&width| width <= 64 && width == layout.index_width(space))?;
            let start = match ctx.constant(base)? {
                Constant::Zero(_) => 0,
                Constant::Expr {
                    op: Op::Cast(CastOp::IntToPtr),
                    operands: &[number],
                    ..
                } => ctx.as_u64(number)?,
                _ => return None,
            };
            Some(T::from(start.add(&(offset as u64), width)))
        }
        _ => None,
    }
}

pub(super) fn scalar_from_bits<T: Bits>(ctx: &Context, ty: Type, bits: T) -> Option<Value> {
    Some(match ctx.type_data(ty) {
        TypeData::Int(width @ ..=128) => ctx.intern_constant(Constant::Int(IntConstant::new(width, bits.low_u128()))),
        TypeData::Int(_) => ctx.int_from_bytes(ty, &bits.to_bytes()),
        TypeData::Float(_) => ctx.intern_constant(Constant::Float(ty, float_image(ctx, ty, bits.low_u128()))),
        TypeData::Ptr(_) if bits.is_zero() => ctx.zero(ty),
        TypeData::Ptr(space) if ctx.layout().is_integral(space) => {
            let operands = &[ctx.int_from_bytes(Type::int(ctx.layout().pointer_width(space)), &bits.to_bytes())];
            ctx.intern_constant(Constant::Expr {
                op: Op::Cast(CastOp::IntToPtr),
                flags: Flags::empty(),
                ty,
                operands,
            })
        }
        _ => return None,
    })
}

/// The width of a vector's lanes, and where each lies in the integer of the same bits.
fn lane_positions(ctx: &Context, ty: Type) -> Option<(u32, impl Iterator<Item = u32>)> {
    let lanes = ctx.member_count(ty).filter(|&lanes| lanes <= MEMBER_BUDGET)? as u32;
    let width = u32::try_from(ctx.bit_size(ty)?).ok()?.checked_div(lanes)?;
    let big_endian = ctx.layout().is_big_endian();
    Some((
        width,
        (0..lanes).map(move |lane| width * if big_endian { lanes - 1 - lane } else { lane }),
    ))
}

/// The bits of a scalar or a vector, as `bitcast` to an integer gives them. An `undef` or poison lane is zero.
pub(crate) fn to_bits(ctx: &Context, value: Value) -> Option<BigUint> {
    let ty = ctx.constant_type(value);
    if !ty.is_vector() {
        return scalar_bits(ctx, value);
    }
    lane_positions(ctx, ty)?
        .1
        .zip(0..)
        .try_fold(BigUint::ZERO, |whole, (position, lane)| {
            let lane = ctx.constant_member(value, lane)?;
            Some(if ctx.is_undef_or_poison(lane) {
                whole
            } else {
                whole | scalar_bits::<BigUint>(ctx, lane)? << position
            })
        })
}

pub(super) fn from_bits(ctx: &Context, ty: Type, bits: BigUint) -> Option<Value> {
    if !ty.is_vector() {
        return scalar_from_bits(ctx, ty, bits);
    }
    let (width, positions) = lane_positions(ctx, ty)?;
    let lanes =
        positions.map(|position| scalar_from_bits(ctx, ctx.scalar_type(ty), (&bits >> position).low_bits(width)));
    Some(ctx.aggregate(ty, &lanes.collect::<Option<Vec<_>>>()?))
}

/// Visits, with its offset, each indivisible part of `whole` that overlaps `range`. Padding is not visited.
///
/// The parts are scalars, byte strings, vectors whose lanes share bytes, and whatever is all zero, `undef` or poison.
pub(crate) fn for_each_leaf(ctx: &Context, whole: Value, range: Range<u64>, mut visit: impl FnMut(u64, Value)) {
    let mut pending = vec![(0, whole)];
    while let Some((start, value)) = pending.pop() {
        let Some(Constant::Aggregate(ty, members)) = ctx.constant(value) else {
            visit(start, value);
            continue;
        };
        let stride = match ctx.type_data(ty) {
            TypeData::Array { element, .. } => ctx.alloc_size(element),
            TypeData::Vector { element, .. } => match ctx.bit_size(element) {
                Some(bits) if bits % 8 == 0 => Some(bits / 8),
                _ => {
                    visit(start, value);
                    continue;
                }
            },
            _ => None,
        };
        let fields = ctx.field_offsets(ty);
        let skipped = range.start.saturating_sub(start);
        let first = match stride {
            Some(stride) => (skipped / stride.max(1)) as usize,
            None => fields.partition_point(|&offset| offset <= skipped).saturating_sub(1),
        };
        for (index, &member) in members.iter().enumerate().skip(first) {
            let offset = stride
                .map(|stride| stride.saturating_mul(index as u64))
                .or_else(|| fields.get(index).copied());
            let Some(at) = offset
                .and_then(|offset| start.checked_add(offset))
                .filter(|&at| at < range.end)
            else {
                break;
            };
            if at.saturating_add(ctx.store_size(ctx.constant_type(member)).unwrap_or(0)) > range.start {
                pending.push((at, member));
            }
        }
    }
}

/// The bytes in memory of a part that [`for_each_leaf`] visits; none of them if it is all zero, `undef` or poison.
/// The answer is none for what only the linker knows.
pub(crate) fn leaf_bytes(ctx: &Context, leaf: Value) -> Option<Cow<'_, [u8]>> {
    match ctx.constant(leaf)? {
        Constant::Bytes(_, bytes) => Some(bytes.into()),
        Constant::Zero(_) | Constant::Undef(_) | Constant::Poison(_) => Some(Cow::Borrowed(&[])),
        _ => {
            let mut bytes = to_bits(ctx, leaf)?.to_bytes_le();
            bytes.resize(ctx.store_size(ctx.constant_type(leaf))? as usize, 0);
            if ctx.layout().is_big_endian() {
                bytes.reverse();
            }
            Some(bytes.into())
        }
    }
}

/// What a load of type `ty` reads at `offset` bytes into memory that holds the constant `init`.
///
/// None if the load is out of bounds or very large, or reads an address as anything but that same pointer.
pub fn load_constant(ctx: &Context, init: Value, offset: u64, ty: Type) -> Option<Value> {
    let size = ctx.store_size(ty)?;
    let end = offset
        .checked_add(size)
        .filter(|&end| Some(end) <= ctx.alloc_size(ctx.constant_type(init)))?;
    if offset == 0 && ctx.constant_type(init) == ty {
        return Some(init);
    }
    if size > SIZE_BUDGET || ctx.type_depth(ty) > DEPTH_BUDGET {
        return None;
    }
    let mut leaves = smallvec::SmallVec::<[(u64, Value); 4]>::new();
    for_each_leaf(ctx, init, offset..end, |at, leaf| leaves.push((at, leaf)));
    if let [(at, leaf)] = leaves[..] {
        let covers = at <= offset && end - at <= ctx.store_size(ctx.constant_type(leaf))?;
        match ctx.constant(leaf) {
            _ if at == offset && ctx.constant_type(leaf) == ty => return Some(leaf),
            Some(Constant::Zero(_)) => return Some(ctx.zero(ty)),
            Some(Constant::Undef(_)) if covers => return Some(ctx.undef(ty)),
            Some(Constant::Poison(_)) if covers => return Some(ctx.poison(ty)),
            _ => {}
        }
    }
    if ty.is_aggregate() || ty.is_vector() && ctx.scalar_type(ty).is_ptr() {
        let members = (0..ctx.member_count(ty).filter(|&count| count <= MEMBER_BUDGET)?).map(|index| {
            let member = ctx.member_type(ty, index)?;
            let at = if ty.is_vector() {
                index * ctx.store_size(member)?
            } else {
                ctx.member_offset(ty, index)?
            };
            load_constant(ctx, init, offset + at, member)
        });
        return Some(ctx.aggregate(ty, &members.collect::<Option<Vec<_>>>()?));
    }
    let mut bytes = vec![0; size as usize];
    for (at, leaf) in leaves {
        let source = leaf_bytes(ctx, leaf)?;
        let source = source.iter().skip(offset.saturating_sub(at) as usize);
        let destination = bytes.iter_mut().skip(at.saturating_sub(offset) as usize);
        for (to, from) in destination.zip(source) {
            *to = *from;
        }
    }
    if ctx.layout().is_big_endian() {
        bytes.reverse();
    }
    from_bits(
        ctx,
        ty,
        BigUint::from_bytes_le(&bytes).low_bits(ctx.bit_size(ty).filter(|&bits| bits > 0)? as u32),
    )
}
