//! Sums, products and quotients of integers.

use super::Site;
use crate::ir::BinaryOp::{self, *};
use crate::ir::CastOp::{PtrToInt, SExt, ZExt};
use crate::ir::IntPredicate::Ult;
use crate::ir::{Flags, Op, Value, eval};

const WRAP: Flags = Flags::NUW.union(Flags::NSW);

peepholes! {
    /// Operands that are not defined.
    fn undefined(s, op: BinaryOp, x: Value, y: Value) {
        "add(x, poison)" if [s.ctx.is_poison(x) || s.ctx.is_poison(y)] => s.ctx.poison(s.ty);
        "and(x, undef)" if [s.ctx.is_undef_or_poison(y) && !op.is_division()]
            => s.binary_with(op, s.flags, x, s.constant(0));
    }

    /// `add`, `sub` and `mul` with the constant `y`, which is `c`.
    fn with_constant(s, op: BinaryOp, x: Value, y: Value, c: i128) {
        "add(x, 0)" if [c == 0] => if op == Mul { y } else { x };
        "mul(x, 1)" if [op == Mul && s.is(y, 1)] => x;
        "add(p, 1)" if [s.width == 1] => s.not(x);
        "sub(x, C)" if [op == Sub] => {
            let negated = s.constant(c.wrapping_neg());
            s.binary_with(Add, if negated == y { Flags::empty() } else { s.flags & Flags::NSW }, x, negated)
        };
        "add(add(x, C), D)" if [let Some((inner, d)) = s.as_binary(op, x) && s.int(d).is_some()]
            => s.binary_with(op, joined_flags(s, op, s.flags & s.flags_of(x), d, y), inner, s.binary(op, d, y));
        "add(select(p, C, D), E)" if [let Some(folded) = into_select(s, op, x, y)] => folded;
        "add(or(shl(x, C), D), E)" if [
            op == Add && s.has(x, Flags::DISJOINT) && let Some((x, d)) = s.as_constant_op(Or, x)
        ] => s.by(Add, x, c.wrapping_add(d));
        "add(sub(C, x), D)" if [op == Add && let Some((d, x)) = s.as_binary(Sub, x) && s.int(d).is_some()]
            => s.binary(Sub, s.binary(Add, d, y), x);
        "add(xor(x, -1), C)" if [op == Add && let Some(x) = s.as_not(x)]
            => s.binary(Sub, s.constant(c.wrapping_sub(1)), x);
        "mul(x, -1)" if [op == Mul && c == -1] => s.binary_with(Sub, s.flags & Flags::NSW, s.constant(0), x);
        "mul(sdiv(x, C), C)" if [op == Mul && let Some(x) = exact_dividend(s, x, y)] => x;
        "mul(x, C)" if [op == Mul && let Some(log) = s.log2(y)]
            => s.binary_with(Shl, if c > 0 { s.flags } else { s.flags & Flags::NUW }, x, s.constant(log));
        "mul(shl(x, C), D)" if [op == Mul && let Some((x, d)) = s.as_shift(Shl, x)] => s.by(Mul, x, c << d);
    }

    fn add(s, x: Value, y: Value) {
        "add(p, q)" if [s.width == 1] => s.binary(Xor, x, y);
        "add(sub(x, y), y)" if [let Some((x, z)) = s.as_binary(Sub, x) && z == y] => x;
        "add(xor(x, -1), x)" if [s.as_not(x) == Some(y)] => s.constant(-1);
        "add(x, x)" if [x == y] => s.binary_with(Shl, s.flags, x, s.constant(1));
        "add(sub(0, x), y)" if [let Some(negated) = s.as_negation(x)]
            => s.binary_with(Sub, s.flags & s.flags_of(x) & Flags::NSW, y, negated);
        "add(sub(x, y), sub(y, z))" if [
            let Some((x, first)) = s.as_binary(Sub, x) && let Some((second, z)) = s.as_binary(Sub, y) && first == second
        ] => s.binary(Sub, x, z);
        "add(add(x, C), add(y, D))" if [
            let Some((a, c)) = s.as_constant_op(Add, x) && let Some((b, d)) = s.as_constant_op(Add, y)
                && s.once(x) && s.once(y)
        ] => s.by(Add, s.binary(Add, a, b), c.wrapping_add(d));
        "add(mul(x, C), x)" if [let Some((factor, c)) = s.as_constant_op(Mul, x) && factor == y && s.once(x)]
            => s.by(Mul, y, c.wrapping_add(1));
        "add(mul(x, y), mul(x, z))" if [let Some((common, a, b)) = s.shared(Mul, x, y) && s.once(x) && s.once(y)]
            => s.binary(Mul, s.binary(Add, a, b), common);
        "add(shl(x, 1), lshr(x, MAX_SHIFT))" if [let Some(rotated) = super::idioms::funnel_shift(s, x, y)] => rotated;
    }

    fn sub(s, x: Value, y: Value) {
        "sub(x, x)" if [x == y] => s.constant(0);
        "sub(add(x, y), y)" if [let Some(rest) = s.beside(Add, x, y)] => rest;
        "sub(x, sub(x, y))" if [let Some((z, y)) = s.as_binary(Sub, y) && z == x] => y;
        "sub(p, q)" if [s.width == 1] => s.binary(Xor, x, y);
        "sub(-1, x)" if [s.is(x, -1)] => s.not(y);
        "sub(x, add(x, y))" if [let Some(rest) = s.beside(Add, y, x)] => s.negate(rest);
        "sub(sub(x, y), x)" if [let Some((z, rest)) = s.as_binary(Sub, x) && z == y] => s.negate(rest);
        "sub(x, sub(0, y))" if [let Some(y) = s.as_negation(y)] => s.binary(Add, x, y);
        "sub(C, add(x, D))" if [let Some(c) = s.int(x) && let Some((y, d)) = s.as_constant_op(Add, y)]
            => s.binary(Sub, s.constant(c.wrapping_sub(d)), y);
        "sub(C, sub(D, x))" if [
            let Some(c) = s.int(x) && let Some((d, y)) = s.as_binary(Sub, y) && let Some(d) = s.int(d)
        ] => s.by(Add, y, c.wrapping_sub(d));
        "sub(C, xor(x, -1))" if [let Some(c) = s.int(x) && let Some(y) = s.as_not(y)]
            => s.by(Add, y, c.wrapping_add(1));
        "sub(0, sub(x, y))" if [s.is(x, 0) && let Some((a, b)) = s.as_binary(Sub, y) && s.once(y)]
            => s.binary(Sub, b, a);
        "sub(0, zext(p))" if [s.is(x, 0) && let Some(p) = s.as_cast(ZExt, y) && s.width_of(p) == 1]
            => s.resize(SExt, p, s.ty);
        "sub(add(x, y), add(x, z))" if [let Some((_, a, b)) = s.shared(Add, x, y)] => s.binary(Sub, a, b);
        "sub(sub(x, z), sub(y, z))" if [
            let Some((a, first)) = s.as_binary(Sub, x) && let Some((b, second)) = s.as_binary(Sub, y) && first == second
                && (s.once(x) || s.once(y))
        ] => s.binary(Sub, a, b);
        "sub(sub(z, x), sub(z, y))" if [
            let Some((first, a)) = s.as_binary(Sub, x) && let Some((second, b)) = s.as_binary(Sub, y) && first == second
        ] => s.binary(Sub, b, a);
        "sub(add(x, C), add(y, D))" if [
            let Some((a, c)) = s.as_constant_op(Add, x) && let Some((b, d)) = s.as_constant_op(Add, y)
                && s.once(x) && s.once(y)
        ] => s.by(Add, s.binary(Sub, a, b), c.wrapping_sub(d));
        "sub(sub(C, x), y)" if [let Some((c, a)) = s.as_binary(Sub, x) && s.int(c).is_some() && s.once(x)]
            => s.binary(Sub, c, s.binary(Add, a, y));
        "sub(x, and(x, C))" if [let Some((z, c)) = s.as_constant_op(And, y) && z == x] => s.by(And, x, !c);
        "sub(ptrtoint(ptradd(m, x)), ptrtoint(m))" if [
            let Some(m) = s.as_cast(PtrToInt, x) && let Some(n) = s.as_cast(PtrToInt, y)
                && let Some(distance) = distance(s, m, n)
        ] => distance;
    }

    fn mul(s, x: Value, y: Value) {
        "mul(p, q)" if [s.width == 1] => s.binary(And, x, y);
        "mul(udiv(x, y), y)" if [let Some(x) = exact_dividend(s, x, y)] => x;
        "mul(shl(1, x), y)" if [let Some((one, amount)) = s.as_binary(Shl, x) && s.is(one, 1)]
            => s.binary(Shl, y, amount);
        "mul(sub(0, x), sub(0, y))" if [let Some(x) = s.as_negation(x) && let Some(y) = s.as_negation(y)]
            => s.binary(Mul, x, y);
    }

    /// Division and remainder by the constant `y`, which is `c`.
    fn divide_by_constant(s, op: BinaryOp, x: Value, y: Value, c: i128) {
        "udiv(x, 1)" if [s.is(y, 1)] => if matches!(op, UDiv | SDiv) { x } else { s.constant(0) };
        "sdiv(x, -1)" if [c == -1 && matches!(op, SDiv | SRem)]
            => if op == SDiv { s.binary_with(Sub, Flags::NSW, s.constant(0), x) } else { s.constant(0) };
        "udiv(x, C)" if [op == UDiv && let Some(log) = s.log2(y)] => s.binary_with(LShr, s.flags, x, s.constant(log));
        "urem(x, C)" if [op == URem && s.log2(y).is_some()] => s.by(And, x, c.wrapping_sub(1));
        "sdiv(shl(x, C), D)" if [
            op == SDiv && c > 0 && let Some(log) = s.log2(y)
                && (s.flags.contains(Flags::EXACT) || s.possible_ones(x) & (c - 1) == 0)
        ] => s.binary_with(AShr, Flags::EXACT, x, s.constant(log));
        "udiv(udiv(x, C), D)" if [
            op == UDiv && c > 0 && let Some((x, d)) = s.as_binary(UDiv, x) && s.int(d).is_some_and(|d| d > 0)
                && joined_flags(s, Mul, Flags::NUW, d, y) == Flags::NUW
        ] => s.binary(UDiv, x, s.binary(Mul, d, y));
        "srem(mul(x, C), C)" if [c != 0 && let Some(simpler) = divide(s, op, x, y)] => simpler;
    }

    fn divide(s, op: BinaryOp, x: Value, y: Value) {
        "udiv(x, x)" if [x == y] => s.constant(matches!(op, UDiv | SDiv).into());
        "urem(and(x, 1), or(y, 2))" if [matches!(op, UDiv | URem) && s.holds(Ult, x, y)]
            => if op == URem { x } else { s.constant(0) };
        "udiv(mul(x, y), y)" if [
            let Some(rest) = s.beside(Mul, x, y)
                && s.has(x, if matches!(op, UDiv | URem) { Flags::NUW } else { Flags::NSW })
        ] => if matches!(op, UDiv | SDiv) { rest } else { s.constant(0) };
        "sdiv(zext(a), zext(b))" if [matches!(op, SDiv | SRem) && s.non_negative(x) && s.non_negative(y)]
            => s.binary_with(if op == SDiv { UDiv } else { URem }, s.flags, x, y);
        "udiv(x, shl(1, y))" if [
            matches!(op, UDiv | URem) && let Some((one, amount)) = s.as_binary(Shl, y) && s.is(one, 1)
        ] => if op == UDiv { s.binary_with(LShr, s.flags, x, amount) } else { s.binary(And, x, s.by(Add, y, -1)) };
        "urem(x, shl(2, y))" if [op == URem && let Some((c, _)) = s.as_binary(Shl, y) && s.log2(c).is_some()]
            => s.binary(And, x, s.by(Add, y, -1));
        "udiv(zext(a), zext(b))" if [
            matches!(op, UDiv | URem) && let Some(a) = s.as_cast(ZExt, x) && let Some(b) = s.as_cast(ZExt, y)
                && s.type_of(a) == s.type_of(b) && s.is_legal(s.type_of(a))
        ] => s.resize(ZExt, s.binary_with(op, s.flags, a, b), s.ty);
    }
}

/// Those of `flags` that two steps by `first` and `second` keep when they become one.
fn joined_flags(s: &Site<'_>, op: BinaryOp, flags: Flags, first: Value, second: Value) -> Flags {
    let fits = |&flag: &Flags| {
        eval::fold(s.ctx, Op::Binary(op), flag, s.ty, &[first, second]).is_some_and(|c| !s.ctx.is_poison(c))
    };
    (flags & WRAP).iter().filter(fits).collect()
}

/// What was divided by `divisor`, with no remainder, to give `quotient`.
fn exact_dividend(s: &Site<'_>, quotient: Value, divisor: Value) -> Option<Value> {
    let (op, dividend, by) = s.as_any_binary(quotient)?;
    (matches!(op, UDiv | SDiv) && by == divisor && s.has(quotient, Flags::EXACT)).then_some(dividend)
}

/// `x op constant` as a choice between two constants, where `x` is one.
pub(super) fn into_select(s: &Site<'_>, op: BinaryOp, x: Value, constant: Value) -> Option<Value> {
    let (condition, a, b) = s
        .as_select(x)
        .filter(|&(_, a, b)| s.int(a).and(s.int(b)).is_some() && s.once(x))?;
    Some(s.select(condition, s.binary(op, a, constant), s.binary(op, b, constant)))
}

/// The bytes from `n` to `m`, where one is an offset from the other or both are from one base.
fn distance(s: &Site<'_>, m: Value, n: Value) -> Option<Value> {
    if s.type_of(m) != s.type_of(n) || s.ctx.index_type(s.type_of(m)) != s.ty {
        return None;
    }
    if s.ctx.layout().pointer_width(s.type_of(m).address_space()?) != s.width {
        return None;
    }
    let step = |pointer| s.as_address(pointer).filter(|step| s.type_of(step.1) == s.ty);
    let bytes = |(_, index, scale): (Value, Value, u32)| {
        if scale == 1 {
            index
        } else {
            s.by(Mul, index, scale.into())
        }
    };
    match (step(m), step(n)) {
        (Some(first), _) if first.0 == n => Some(bytes(first)),
        (_, Some(second)) if second.0 == m => Some(s.negate(bytes(second))),
        (Some(first), Some(second)) if first.0 == second.0 => Some(s.binary(Sub, bytes(first), bytes(second))),
        _ => None,
    }
}
