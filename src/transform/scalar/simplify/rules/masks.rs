//! Vectors of conditions, which SIMD libraries widen to whole lanes only to take their signs again.

use super::Site;
use crate::ir::{BinaryOp, CastOp, IntPredicate, Op, Type, Value};

/// The simpler form of an operation that gives a vector of conditions.
pub(super) fn simplify(s: &Site<'_>, op: Op, operands: &[Value]) -> Option<Value> {
    let conditions = |lanes: Value| s.as_cast(CastOp::SExt, lanes).filter(|&mask| s.type_of(mask) == s.ty);
    match (op, operands) {
        (Op::ICmp(IntPredicate::Slt | IntPredicate::Ne), &[lanes, zero]) if s.ctx.is_zero(zero) => conditions(lanes),
        (Op::Cast(CastOp::Trunc), &[lanes]) if s.ctx.scalar_type(s.ty) == Type::I1 => {
            // Every bit of a widened condition is that condition. Too long a shift gives poison.
            conditions(s.as_binary(BinaryOp::LShr, lanes).map_or(lanes, |shift| shift.0))
        }
        _ => None,
    }
}
