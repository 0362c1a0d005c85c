//! Writing instructions that give constants where their operands are constants.

use smallvec::SmallVec;

use crate::ir::{CastOp, Context, Cursor, Flags, Op, Type, Value};

/// Inserts an instruction, unless it folds to a constant.
pub fn emit(cursor: &mut Cursor<'_>, op: Op, ty: Type, operands: &[Value]) -> Value {
    let all_constant = operands.iter().all(|operand| operand.is_constant());
    if all_constant && let Some(folded) = cursor.func.fold(cursor.ctx, op, Flags::empty(), ty, operands) {
        return folded;
    }
    cursor.insert(op, Flags::empty(), ty, operands).into()
}

/// `value` converted to `ty`; itself if it has that type.
pub fn cast(cursor: &mut Cursor<'_>, op: CastOp, value: Value, ty: Type) -> Value {
    if cursor.type_of(value) == ty {
        value
    } else {
        emit(cursor, Op::Cast(op), ty, &[value])
    }
}

/// The lanes that `mask` picks from `first` and then `second`. Where it picks none, a lane is poison.
pub fn shuffle(
    cursor: &mut Cursor<'_>,
    first: Value,
    second: Option<Value>,
    mask: impl IntoIterator<Item = Option<u32>>,
) -> Value {
    let ctx = cursor.ctx;
    let from = cursor.type_of(first);
    let index = |lane: Option<u32>| lane.map_or_else(|| ctx.poison(Type::I32), |lane| ctx.int(Type::I32, lane.into()));
    let mask: SmallVec<[Value; 16]> = mask.into_iter().map(index).collect();
    let vector_of = |element| ctx.vector_type(element, mask.len() as u32);
    let operands = [
        first,
        second.unwrap_or_else(|| ctx.poison(from)),
        ctx.aggregate(vector_of(Type::I32), &mask),
    ];
    emit(cursor, Op::ShuffleVector, vector_of(ctx.scalar_type(from)), &operands)
}

/// A vector with `value` in each of its `lanes`.
pub fn splat(cursor: &mut Cursor<'_>, value: Value, lanes: u32) -> Value {
    let ctx = cursor.ctx;
    let ty = ctx.vector_type(cursor.type_of(value), lanes);
    if ctx
        .constant(value)
        .is_some_and(|constant| constant.operands().is_empty())
    {
        return ctx.splat(ty, value);
    }
    let first = cursor.insert_element(ctx.poison(ty), value, 0);
    shuffle(cursor, first, None, (0..lanes).map(|_| Some(0)))
}

/// `ty` with integers in place of pointers.
pub fn without_pointers(ctx: &Context, ty: Type) -> Type {
    let space = ctx.scalar_type(ty).address_space();
    space.map_or(ty, |space| {
        ctx.with_scalar_type(ty, Type::int(ctx.layout().pointer_width(space)))
    })
}

/// The vector `whole` with the shorter vector `part` in place of its `lanes`.
pub fn insert_lanes(cursor: &mut Cursor<'_>, whole: Value, part: Value, lanes: std::ops::Range<u32>) -> Value {
    let total = cursor.ctx.member_count(cursor.type_of(whole)).unwrap_or_default() as u32;
    let spread = shuffle(
        cursor,
        part,
        None,
        (0..total).map(|lane| lanes.contains(&lane).then(|| lane - lanes.start)),
    );
    let blend = (0..total).map(|lane| Some(lane + if lanes.contains(&lane) { total } else { 0 }));
    shuffle(cursor, whole, Some(spread), blend)
}
