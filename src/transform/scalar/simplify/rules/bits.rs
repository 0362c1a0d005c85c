//! `and`, `or`, `xor` and shifts.

use super::arithmetic::into_select;
use super::{Site, idioms};
use crate::ir::BinaryOp::{self, *};
use crate::ir::CastOp::{SExt, ZExt};
use crate::ir::{Flags, Op, Type, Value};

peepholes! {
    /// `and`, `or` and `xor` with the constant `y`, which is `c`.
    fn with_mask(s, op: BinaryOp, x: Value, y: Value, c: i128) {
        "or(x, 0)" if [c == 0] => if op == And { y } else { x };
        "or(x, -1)" if [c == -1 && op != Xor] => if op == And { x } else { y };
        "and(lshr(x, C), D)" if [op == And && s.possible_ones(x) & !c == 0] => x;
        "or(or(x, C), D)" if [let Some((x, d)) = s.as_binary(op, x) && s.int(d).is_some()] => {
            let mask = s.binary(op, d, y);
            if op == Xor && s.is(mask, 0) { x } else { s.binary(op, x, mask) }
        };
        "xor(cmp(x, y), -1)" if [op == Xor && let Some((predicate, a, b)) = s.as_compare(x) && s.once(x)]
            => s.compare(predicate.inverse(), a, b);
        "xor(fcmp(f, g), -1)" if [
            op == Xor && let Some((Op::FCmp(predicate), sides)) = s.func.definition(x) && s.once(x)
        ] => s.plan(Op::FCmp(predicate.inverse()), s.flags_of(x), Type::I1, sides);
        "xor(add(x, C), -1)" if [op == Xor && c == -1 && let Some((inner, d)) = s.as_constant_op(Add, x) && s.once(x)]
            => s.binary(Sub, s.constant(!d), inner);
        "xor(sub(C, x), -1)" if [
            op == Xor && c == -1 && let Some((d, x)) = s.as_binary(Sub, x) && let Some(d) = s.int(d)
        ] => s.by(Add, x, !d);
        "and(select(p, C, D), E)" if [let Some(folded) = into_select(s, op, x, y)] => folded;
        "and(or(x, C), D)" if [op != Xor && let Some(x) = demanded(s, x, if op == And { c } else { !c })]
            => s.binary(op, x, y);
        "and(sub(C, x), D)" if [
            op == And && c > 0 && let Some((d, inner)) = s.as_binary(Sub, x) && s.once(x)
                && s.int(d).is_some_and(|d| d != 0 && d.trailing_zeros() > c.ilog2())
        ] => s.binary(And, s.negate(inner), y);
        "and(sext(a), C)" if [
            op == And && let Some(a) = s.as_cast(SExt, x) && fits_unsigned(c, s.width_of(a)) && s.once(x)
        ] => s.binary(And, s.resize(ZExt, a, s.ty), y);
        "and(ashr(x, C), D)" if [
            op == And && let Some((inner, amount)) = s.as_shift(AShr, x) && fits_unsigned(c, s.width - amount as u32)
                && s.once(x)
        ] => s.binary(And, s.by(LShr, inner, amount), y);
        "xor(zext(a), C)" if [
            let Some(a) = s.as_cast(ZExt, x) && (op == And || fits_unsigned(c, s.width_of(a)))
                && s.once(x) && (s.width_of(a) == 1 || s.is_legal(s.type_of(a)))
        ] => s.resize(ZExt, s.binary(op, a, s.resize(ZExt, y, s.type_of(a))), s.ty);
    }

    fn bitwise(s, op: BinaryOp, x: Value, y: Value) {
        "and(x, x)" if [x == y] => if op == Xor { s.constant(0) } else { x };
        "and(xor(x, -1), x)" if [s.as_not(x) == Some(y)] => s.constant(if op == And { 0 } else { -1 });
        "xor(xor(x, y), y)" if [let Some(rest) = s.beside(op, x, y)] => if op == Xor { rest } else { x };
        "and(or(x, y), y)" if [op != Xor && s.beside(dual(op), x, y).is_some()] => y;
        "and(or(x, C), and(y, D))" if [op == And && s.possible_ones(y) & !s.known_ones(x) == 0] => y;
        "xor(xor(x, y), xor(x, z))" if [op == Xor && let Some((_, a, b)) = s.shared(Xor, x, y)] => s.binary(Xor, a, b);
        "or(and(x, y), and(x, z))" if [let Some((common, a, b)) = s.shared(dual(op), x, y) && s.once(x) && s.once(y)]
            => s.binary(dual(op), common, s.binary(op, a, b));
        "and(xor(x, -1), xor(y, -1))" if [
            let Some(a) = s.as_not(x) && let Some(b) = s.as_not(y) && s.once(x) && s.once(y)
        ] => if op == Xor { s.binary(Xor, a, b) } else { s.not(s.binary(dual(op), a, b)) };
        "or(zext(a), zext(b))" if [
            let Some((first, a)) = s.as_extension(x) && let Some((second, b)) = s.as_extension(y)
                && first == second && s.type_of(a) == s.type_of(b) && s.once(x) && s.once(y)
                && (s.width_of(a) == 1 || s.is_legal(s.type_of(a)))
        ] => s.resize(first, s.binary(op, a, b), s.ty);
        "or(shl(x, y), lshr(x, sub(WIDTH, y)))" if [op != And && let Some(rotated) = idioms::funnel_shift(s, x, y)]
            => rotated;
        "or(shl(zext(trunc(x)), 8), lshr(x, 8))" if [op == Or && let Some(swapped) = idioms::byte_order(s, x, y)]
            => swapped;
    }

    /// Shifts by the constant `y`, which is `c`.
    fn shift_by_constant(s, op: BinaryOp, x: Value, y: Value, c: i128) {
        "shl(x, 0)" if [c == 0] => x;
        "shl(x, WIDTH)" if [!(0..s.width.into()).contains(&c)] => s.ctx.poison(s.ty);
        "lshr(shl(x, C), D)" if [op != Shl && let Some((inner, d)) = s.as_shift(Shl, x) && s.has(x, lossless(op))]
            => net_shift(s, op, inner, d - c);
        "shl(ashr(x, C), D)" if [
            op == Shl && s.has(x, Flags::EXACT) && let Some((right, ..)) = s.as_any_binary(x)
                && matches!(right, LShr | AShr) && let Some((inner, d)) = s.as_shift(right, x)
        ] => net_shift(s, right, inner, c - d);
        "shl(shl(x, C), D)" if [let Some((inner, d)) = s.as_shift(op, x)] => match op {
            _ if c + d < s.width.into() => s.binary_with(op, s.flags & s.flags_of(x), inner, s.constant(c + d)),
            AShr => s.by(AShr, inner, i128::from(s.width) - 1),
            _ => s.constant(0),
        };
        "lshr(shl(x, C), C)" if [
            op == LShr && s.as_shift(Shl, x).is_some_and(|shift| shift.1 == c) && let Some((x, _)) = s.as_binary(Shl, x)
        ] => s.binary(And, x, s.binary(LShr, s.constant(-1), y));
        "shl(lshr(x, C), C)" if [op == Shl && let Some((LShr | AShr, x, amount)) = s.as_any_binary(x) && amount == y]
            => s.by(And, x, -1 << c);
        "ashr(shl(zext(a), C), C)" if [
            op == AShr && let Some((x, d)) = s.as_shift(Shl, x) && d == c
                && let Some(a) = s.as_cast(ZExt, x) && s.width_of(a) + c as u32 == s.width
        ] => s.resize(SExt, a, s.ty);
        "lshr(zext(a), C)" if [op == LShr && s.as_cast(ZExt, x).is_some_and(|a| c >= s.width_of(a).into())]
            => s.constant(0);
        "shl(mul(x, C), D)" if [op == Shl && let Some((inner, d)) = s.as_constant_op(Mul, x) && s.once(x)]
            => s.by(Mul, inner, d << c);
        "shl(select(p, C, D), E)" if [let Some(folded) = into_select(s, op, x, y)] => folded;
        "lshr(and(x, C), D)" if [
            let kept = if op == Shl { i128::MAX >> (127 + c as u32 - s.width) } else { -1 << c }
                && let Some(x) = demanded(s, x, kept)
        ] => s.binary(op, x, y);
        "ashr(zext(a), C)" if [op == AShr && s.non_negative(x)] => s.binary_with(LShr, s.flags, x, y);
    }

    fn shift(s, op: BinaryOp, x: Value, y: Value) {
        "shl(0, x)" if [s.is(x, 0) || op == AShr && s.is(x, -1)] => x;
        "lshr(shl(x, y), y)" if [
            op != Shl && let Some((inner, z)) = s.as_binary(Shl, x) && z == y && s.has(x, lossless(op))
        ] => inner;
        "shl(lshr(x, y), y)" if [
            op == Shl && let Some((LShr | AShr, inner, z)) = s.as_any_binary(x) && z == y && s.has(x, Flags::EXACT)
        ] => inner;
        "ashr(zext(a), x)" if [op == AShr && s.non_negative(x)] => s.binary_with(LShr, s.flags, x, y);
    }
}

/// The operation that distributes over `op`.
fn dual(op: BinaryOp) -> BinaryOp {
    if op == And { Or } else { And }
}

/// The flag by which a `shl` can be undone by the right shift `op`.
fn lossless(op: BinaryOp) -> Flags {
    if op == LShr { Flags::NUW } else { Flags::NSW }
}

/// `x` shifted left by `amount`, or by `right` where that is negative.
fn net_shift(s: &Site<'_>, right: BinaryOp, x: Value, amount: i128) -> Value {
    match amount {
        0 => x,
        1.. => s.by(Shl, x, amount),
        _ => s.by(right, x, -amount),
    }
}

pub(super) fn fits_unsigned(number: i128, width: u32) -> bool {
    number >= 0 && (width >= 127 || number >> width == 0)
}

/// An operand of `value` that agrees with it in the bits of `mask`, which is sign-extended as constants are.
pub(super) fn demanded(s: &Site<'_>, value: Value, mask: i128) -> Option<Value> {
    let (op, x, y) = s.as_any_binary(value)?;
    let ones = |value| s.int(value).unwrap_or_else(|| s.possible_ones(value));
    // Carries only travel upwards.
    let with_carries = || {
        if mask < 0 {
            -1
        } else {
            i128::MAX >> (mask | 1).leading_zeros().saturating_sub(1)
        }
    };
    match op {
        And => (mask & !s.int(y)? == 0).then_some(x),
        Or | Xor => [(x, y), (y, x)]
            .into_iter()
            .find(|side| ones(side.1) & mask == 0)
            .map(|side| side.0),
        Add => [(x, y), (y, x)]
            .into_iter()
            .find(|side| ones(side.1) & with_carries() == 0)
            .map(|side| side.0),
        _ => None,
    }
}
