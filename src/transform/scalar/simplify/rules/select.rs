//! Choices: those that need not be made, and those that are arithmetic, minima, maxima or absolute values.

use super::{Site, is_logical};
use crate::analysis::value_facts::implied_condition;
use crate::ir::BinaryOp::*;
use crate::ir::CastOp::{SExt, ZExt};
use crate::ir::IntPredicate::{self, *};
use crate::ir::{Flags, Intrinsic, Value};

peepholes! {
    /// `p ? x : y` for any type.
    fn any(s, p: Value, x: Value, y: Value) {
        "select(p, x, x)" if [x == y] => x;
        "select(1, x, y)" if [s.int(p).is_some() || s.ctx.is_undef_or_poison(p)]
            => if p == Value::TRUE { x } else { y };
        "select(p, x, poison)" if [gives_way(s, y, x, p)] => x;
        "select(p, undef, C)" if [gives_way(s, x, y, p)] => y;
        "select(eq(m, null), null, m)" if [
            s.ty.is_ptr() && let Some((predicate @ (Eq | Ne), m, null)) = s.as_compare(p) && s.ctx.is_zero(null)
                && (x, y) == if predicate == Eq { (null, m) } else { (m, null) }
        ] => m;
        "select(xor(p, -1), x, y)" if [s.width != 1 && let Some(p) = s.as_not(p)] => s.select(p, y, x);
        "select(cmp(x, C), select(cmp(x, D), y, z), x)" if [let Some(x) = chosen(s, p, true, x)] => s.select(p, x, y);
        "select(p, x, select(p, y, z))" if [let Some(y) = chosen(s, p, false, y)] => s.select(p, x, y);
        "select(p, select(q, x, y), y)" if [s.width != 1 && let Some((q, a, b)) = s.as_select(x) && b == y && s.once(x)]
            => s.select(s.select(p, q, Value::FALSE), a, y);
        "select(p, x, select(q, x, y))" if [s.width != 1 && let Some((q, a, b)) = s.as_select(y) && a == x && s.once(y)]
            => s.select(s.select(p, Value::TRUE, q), x, b);
    }

    /// `p ? x : y` for conditions.
    fn boolean(s, p: Value, x: Value, y: Value) {
        "select(p, q, p)" if [y == p] => s.select(p, x, Value::FALSE);
        "select(p, p, q)" if [x == p] => s.select(p, Value::TRUE, y);
        "select(p, eq(0, C), ne(0, C))" if [s.int(x).and(s.int(y)).is_some()] => s.equal_to(p, x == Value::TRUE);
        "select(p, 0, q)" if [x == Value::FALSE] => s.select(s.not(p), y, Value::FALSE);
        "select(p, q, 1)" if [y == Value::TRUE] => s.select(s.not(p), Value::TRUE, x);
        "select(xor(p, -1), q, r)" if [
            !x.is_constant() && !y.is_constant() && !is_logical(s.func, p) && let Some(p) = s.as_not(p)
        ] => s.select(p, y, x);
    }

    /// `p ? x : y` for wider integers.
    fn integers(s, p: Value, x: Value, y: Value) {
        "select(p, C, 0)" if [s.is(y, 0) && let Some(c @ (1 | -1)) = s.int(x)]
            => unit(s, p, c);
        "select(p, 0, C)" if [s.is(x, 0) && let Some(c @ (1 | -1)) = s.int(y)]
            => unit(s, s.not(p), c);
        "select(p, add(x, 1), x)" if [let Some((a, c @ (1 | -1))) = s.as_constant_op(Add, x) && a == y && s.once(x)]
            => s.binary_with(Add, s.flags_of(x) & Flags::NSW, y, unit(s, p, c));
        "select(p, x, add(x, 1))" if [let Some((a, c @ (1 | -1))) = s.as_constant_op(Add, y) && a == x && s.once(y)]
            => s.binary_with(Add, s.flags_of(y) & Flags::NSW, x, unit(s, s.not(p), c));
        "select(p, add(x, y), add(x, z))" if [
            let Some((op @ (Add | Mul | And | Or | Xor), ..)) = s.as_any_binary(x)
                && let Some((common, a, b)) = s.shared(op, x, y) && s.once(x) && s.once(y)
        ] => s.binary_with(op, s.flags_of(x) & s.flags_of(y), s.select(p, a, b), common);
        "select(p, zext(a), zext(b))" if [
            let Some((first, a)) = s.as_extension(x) && let Some((second, b)) = s.as_extension(y)
                && first == second && s.type_of(a) == s.type_of(b) && s.once(x) && s.once(y)
        ] => s.resize(first, s.select(p, a, b), s.ty);
    }

    /// `a predicate b ? x : y` for wider integers.
    fn by_comparison(s, predicate: IntPredicate, a: Value, b: Value, x: Value, y: Value) {
        "select(eq(x, y), x, y)" if [predicate == Eq && ((a, b) == (x, y) || (a, b) == (y, x))] => y;
        "select(cmp(x, y), x, y)" if [(a, b) == (x, y) && let Some(known) = extreme(predicate)]
            => s.intrinsic(known, &[x, y]);
        "select(cmp(x, C), x, D)" if [
            a == x && is_same_bound(s, predicate, b, y) && let Some(known) = extreme(predicate)
        ] => s.intrinsic(known, &[x, y]);
        "select(ugt(x, C), select(slt(x, 0), 0, C), x)" if [
            predicate == Ugt && a == y && s.int(b).is_some_and(|top| top >= 0) && s.once(x)
                && is_sign_choice(s, x, a, b)
        ] => s.intrinsic(Intrinsic::SMin, &[s.intrinsic(Intrinsic::SMax, &[a, s.ctx.zero(s.ty)]), b]);
        "select(slt(x, 0), sub(0, x), x)" if [
            a == y && s.as_negation(x) == Some(y)
                && matches!((predicate, s.int(b)), (Slt, Some(0 | 1)) | (Sle, Some(0 | -1)))
        ] => s.intrinsic(Intrinsic::Abs, &[y, s.has(x, Flags::NSW).into()]);
        "select(ugt(x, y), sub(x, y), 0)" if [
            s.is(y, 0) && let Some(sides) = s.as_binary(Sub, x) && s.once(x)
                && (matches!(predicate, Ugt | Uge) && sides == (a, b)
                    || matches!(predicate, Ult | Ule) && sides == (b, a))
        ] => s.intrinsic(Intrinsic::USubSat, &[sides.0, sides.1]);
        "select(eq(x, 0), WIDTH, cttz(x, C))" if [
            predicate == Eq && s.is(b, 0) && s.unsigned(x) == Some(s.width.into())
                && let Some((known @ (Intrinsic::Ctlz | Intrinsic::Cttz), counted, _)) = s.as_intrinsic(y)
                && counted == a
        ] => s.intrinsic(known, &[a, Value::FALSE]);
    }
}

/// `one`, which is 1 or -1, where `condition` holds, and otherwise 0.
fn unit(s: &Site<'_>, condition: Value, one: i128) -> Value {
    s.resize(if one == 1 { ZExt } else { SExt }, condition, s.ty)
}

/// Whether the side `vague` of a choice on `condition` may become the other, `firm`.
fn gives_way(s: &Site<'_>, vague: Value, firm: Value, condition: Value) -> bool {
    let is_safe = || s.ctx.is_poison(vague) || s.never_poison(firm) || s.poison_only_with(firm, condition);
    s.ctx.is_undef_or_poison(vague) && is_safe()
}

/// The side that the choice `value` takes where `condition` is `truth`.
fn chosen(s: &Site<'_>, condition: Value, truth: bool, value: Value) -> Option<Value> {
    let (inner, x, y) = s.as_select(value)?;
    implied_condition(s.ctx, s.func, condition, truth, inner).map(|holds| if holds { x } else { y })
}

/// Whether `choice` gives 0 where `tested` is negative, and `top` where that is greater.
fn is_sign_choice(s: &Site<'_>, choice: Value, tested: Value, top: Value) -> bool {
    s.as_select(choice)
        .is_some_and(|(condition, x, y)| match s.as_compare(condition) {
            Some((Slt, subject, bound)) => subject == tested && s.is(bound, 0) && s.is(x, 0) && y == top,
            Some((Sgt, subject, bound)) => {
                subject == tested && (s.is(bound, -1) || bound == top) && s.is(y, 0) && x == top
            }
            _ => false,
        })
}

/// The intrinsic that gives the left operand of `predicate` where it holds, and otherwise the right.
fn extreme(predicate: IntPredicate) -> Option<Intrinsic> {
    match predicate {
        Eq | Ne => None,
        Ult | Ule => Some(Intrinsic::UMin),
        Ugt | Uge => Some(Intrinsic::UMax),
        Slt | Sle => Some(Intrinsic::SMin),
        Sgt | Sge => Some(Intrinsic::SMax),
    }
}

/// Whether `x predicate bound` is also a test against its neighbour `other`, as `x < 5` is `x <= 4`.
fn is_same_bound(s: &Site<'_>, predicate: IntPredicate, bound: Value, other: Value) -> bool {
    let number = |value| {
        if predicate.is_signed() {
            s.int(value)
        } else {
            s.unsigned(value)?.try_into().ok()
        }
    };
    let step = if matches!(predicate.unsigned(), Ult | Uge) {
        -1
    } else {
        1
    };
    s.type_of(bound) == s.ty
        && number(bound)
            .and_then(|bound| bound.checked_add(step))
            .is_some_and(|next| number(other) == Some(next))
}
