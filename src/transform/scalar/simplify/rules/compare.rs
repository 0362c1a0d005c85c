//! Comparisons of integers and pointers. Those with a constant are rewritten as the range that they test for.

use super::Site;
use super::bits::fits_unsigned;
use crate::analysis::value_facts::{IntRange, either_predicate, null_is_invalid};
use crate::ir::BinaryOp::*;
use crate::ir::CastOp::{self, IntToPtr, PtrToInt, SExt, Trunc, ZExt};
use crate::ir::IntPredicate::{self, *};
use crate::ir::{Flags, IntConstant, Intrinsic, Op, Type, Value};

peepholes! {
    /// Comparisons whose answer is known.
    fn settled(s, predicate: IntPredicate, x: Value, y: Value) {
        "cmp(x, x)" if [x == y] => predicate.holds_when_equal().into();
        "cmp(x, undef)" if [s.ctx.is_undef_or_poison(y)] => predicate.holds_when_equal().into();
        "cmp(and(x, C), or(y, D))" if [let Some(truth) = s.decide(predicate, x, y)] => truth.into();
        "cmp(select(p, x, C), D)" if [y.is_constant() && let Some(chosen) = through_select(s, predicate, x, y)]
            => chosen;
    }

    /// `x predicate y`, where `y` is the constant `c` and holds exactly if `x` lies in `range`.
    fn with_constant(s, predicate: IntPredicate, x: Value, y: Value, c: i128, range: IntRange) {
        "cmp(p, C)" if [range.width() == 1 && range.span() == 0] => s.equal_to(x, range.first() == 1);
        "cmp(zext(p), C)" if [
            let Some((cast, p)) = s.as_extension(x) && s.width_of(p) == 1
                && let when = [0, if cast == ZExt { 1 } else { u64::MAX }]
        ] => match when.map(|value| range.contains(value)) {
                [unset, set] if unset == set => set.into(),
                [_, set] => s.equal_to(p, set),
            };
        "ule(x, C)" if [let Some((simpler, _)) = range.as_comparison() && simpler != predicate] => s.test(x, range);
        "cmp(zext(a), C)" if [let Some(a) = s.as_cast(ZExt, x) && fits_unsigned(c, s.width_of(a))]
            => s.compare_to(predicate.unsigned(), a, c);
        "cmp(sext(a), C)" if [let Some(a) = s.as_cast(SExt, x) && fits_signed(c, s.width_of(a))]
            => s.compare_to(predicate, a, c);
        "cmp(trunc(x), C)" if [
            let Some(wide) = s.as_cast(Trunc, x) && s.once(x) && s.is_legal(s.type_of(wide))
                && let Some(cast) = undoing(s, x, predicate)
        ] => s.compare(predicate, wide, s.resize(cast, y, s.type_of(wide)));
        "eq(ptrtoint(m), 0)" if [c == 0 && let Some(m) = whole_pointer(s, x)]
            => s.compare(predicate, m, s.ctx.zero(s.type_of(m)));
        "cmp(scmp(x, y), C)" if [let Some((known @ (Intrinsic::SCmp | Intrinsic::UCmp), a, b)) = s.as_intrinsic(x)]
            => three_way(s, known == Intrinsic::SCmp, a, b, range);
        "eq(and(x, C), C)" if [predicate.is_equality() && c != 0 && s.log2(y).is_some() && s.possible_ones(x) == c]
            => s.compare_to(predicate.inverse(), x, 0);
        "eq(sub(x, y), 0)" if [
            s.as_any_binary(x).is_some() && s.once(x) && let Some(simpler) = undo(s, predicate, x, c, range)
        ] => simpler;
    }

    /// As [`with_constant`], where `x` is an operation that nothing else uses.
    fn undo(s, predicate: IntPredicate, x: Value, c: i128, range: IntRange) {
        "cmp(add(x, C), D)" if [
            let Some((x, d)) = s.as_constant_op(Add, x) && let moved = range.shifted(d.wrapping_neg() as u64)
                && moved.as_comparison().is_some()
        ] => s.test(x, moved);
        "slt(add(x, C), D)" if [
            predicate.is_signed() && s.has(x, Flags::NSW) && let Some((x, d)) = s.as_constant_op(Add, x)
                && fits_signed(c - d, range.width())
        ] => s.compare_to(predicate, x, c - d);
        "ult(add(x, C), D)" if [
            matches!(predicate, Ult | Ugt) && s.has(x, Flags::NUW) && let Some((x, d)) = s.as_constant_op(Add, x)
                && (0..=c).contains(&d)
        ] => s.compare_to(predicate, x, c - d);
        "eq(xor(x, C), D)" if [predicate.is_equality() && let Some((x, d)) = s.as_constant_op(Xor, x)]
            => s.compare_to(predicate, x, c ^ d);
        "eq(sub(C, x), D)" if [
            predicate.is_equality() && let Some((d, x)) = s.as_binary(Sub, x) && let Some(d) = s.int(d)
        ] => s.compare_to(predicate, x, d - c);
        "eq(xor(x, y), 0)" if [predicate.is_equality() && c == 0 && let Some((Sub | Xor, a, b)) = s.as_any_binary(x)]
            => s.compare(predicate, a, b);
        "cmp(sub(x, y), C)" if [
            s.has(x, Flags::NSW) && let Some((a, b)) = s.as_binary(Sub, x)
                && let Some(order) = match (predicate, c) {
                    (Slt | Sgt, 0) => Some(predicate),
                    (Slt, 1) => Some(Sle),
                    (Sgt, -1) => Some(Sge),
                    _ => None,
                }
        ] => s.compare(order, a, b);
        "eq(and(x, C), 0)" if [
            predicate.is_equality() && c == 0 && let Some((x, mask)) = s.as_constant_op(And, x) && mask < 0
                && (-mask).count_ones() == 1
        ] => s.compare_to(if predicate == Eq { Ult } else { Uge }, x, -mask);
        "eq(and(lshr(x, C), D), E)" if [
            predicate.is_equality() && let Some((shifted, mask)) = s.as_constant_op(And, x) && s.once(shifted)
                && let Some((x, amount)) = s.as_shift(LShr, shifted)
                && fits_unsigned(mask | c, range.width() - amount as u32)
        ] => s.compare_to(predicate, s.by(And, x, mask << amount), c << amount);
        "cmp(lshr(x, C), D)" if [
            (matches!(predicate, Ult | Ugt) || predicate.is_equality() && c == 0)
                && let Some((x, amount)) = s.as_shift(LShr, x) && fits_unsigned(c, range.width() - amount as u32)
        ] => s.test(x, scaled(range, amount));
        "cmp(ashr(x, C), D)" if [
            (predicate.is_signed() || predicate.is_equality() && s.has(x, Flags::EXACT))
                && let Some((x, amount)) = s.as_shift(AShr, x) && fits_signed(c << amount, range.width())
        ] => s.compare_to(predicate, x, if matches!(predicate, Sgt | Sle) { !(!c << amount) } else { c << amount });
        "cmp(shl(x, C), D)" if [
            let Some((inner, amount)) = s.as_shift(Shl, x) && c.trailing_zeros() >= amount as u32
                && (s.has(x, Flags::NSW) && (predicate.is_signed() || predicate.is_equality())
                    || s.has(x, Flags::NUW) && !predicate.is_signed() && c >= 0)
        ] => s.compare_to(predicate, inner, c >> amount);
        "cmp(sdiv(x, C), D)" if [let Some((x, d)) = exact_quotient(s, x) && fits_signed(c * d, range.width())]
            => s.compare_to(predicate, x, c * d);
        "eq(srem(x, C), 0)" if [
            predicate.is_equality() && c == 0 && let Some((x, d)) = s.as_constant_op(SRem, x) && d > 0
                && d.count_ones() == 1
        ] => s.compare_to(predicate, s.by(And, x, d - 1), 0);
    }

    fn integers(s, predicate: IntPredicate, x: Value, y: Value) {
        "cmp(umin(x, y), y)" if [let Some(order) = order_to(s, x, y) && let Some(truth) = follows(order, predicate)]
            => truth.into();
        "cmp(zext(a), zext(b))" if [
            let Some((first, a)) = s.as_extension(x) && let Some((second, b)) = s.as_extension(y)
                && s.type_of(a) == s.type_of(b) && (first == second || first == ZExt && s.has(x, Flags::NNEG))
        ] => s.compare(if second == ZExt { predicate.unsigned() } else { predicate }, a, b);
        "cmp(add(x, y), x)" if [let Some(rest) = s.beside(Add, x, y) && keeps_order(s, x, predicate)]
            => s.compare_to(predicate, rest, 0);
        "cmp(add(x, y), add(x, z))" if [
            let Some((_, a, b)) = s.shared(Add, x, y) && keeps_order(s, x, predicate) && keeps_order(s, y, predicate)
        ] => s.compare(predicate, a, b);
        "cmp(sub(x, z), sub(y, z))" if [
            let Some((a, first)) = s.as_binary(Sub, x) && let Some((b, second)) = s.as_binary(Sub, y) && first == second
                && keeps_order(s, x, predicate) && keeps_order(s, y, predicate)
        ] => s.compare(predicate, a, b);
        "cmp(sdiv(x, C), sdiv(y, C))" if [
            let Some((a, first)) = exact_quotient(s, x) && let Some((b, second)) = exact_quotient(s, y)
                && first == second
        ] => s.compare(predicate, a, b);
        "sle(add(x, 1), y)" if [
            matches!(predicate, Sle | Sgt) && s.has(x, Flags::NSW) && let Some((inner, 1)) = s.as_constant_op(Add, x)
                && s.once(x)
        ] => s.compare(if predicate == Sle { Slt } else { Sge }, inner, y);
        "sge(add(x, -1), y)" if [
            matches!(predicate, Sge | Slt) && s.has(x, Flags::NSW) && let Some((inner, -1)) = s.as_constant_op(Add, x)
                && s.once(x) && s.width_of(x) > 1
        ] => s.compare(if predicate == Sge { Sgt } else { Sle }, inner, y);
        "cmp(ptrtoint(m), ptrtoint(n))" if [
            let Some(m) = whole_pointer(s, x) && let Some(n) = whole_pointer(s, y) && s.type_of(m) == s.type_of(n)
        ] => s.compare(predicate, m, n);
        "eq(p, q)" if [predicate.is_equality() && s.width_of(x) == 1]
            => s.equal_to(s.binary(Xor, x, y), predicate == Ne);
    }

    fn pointers(s, predicate: IntPredicate, x: Value, y: Value) {
        "eq(inbounds(m, C), null)" if [predicate.is_equality() && s.ctx.is_zero(y) && s.non_null(x)]
            => (predicate == Ne).into();
        "eq(inttoptr(x), null)" if [s.ctx.is_zero(y) && let Some(number) = whole_number(s, x)]
            => s.compare_to(predicate, number, 0);
        "eq(inbounds(m, x), null)" if [
            predicate.is_equality() && s.ctx.is_zero(y) && s.has(x, Flags::INBOUNDS)
                && let Some((base, ..)) = s.as_address(x) && null_is_invalid(s.ctx, s.func, s.type_of(x))
        ] => s.compare(predicate, base, y);
        "cmp(inbounds(inbounds(m, x), C), inbounds(m, D))" if [
            let Some((middle, c, 1)) = ordered_step(s, x, predicate)
                && let Some((first, index, 1)) = ordered_step(s, middle, predicate)
                && let Some((second, d, 1)) = ordered_step(s, y, predicate) && first == second && s.once(x)
                && let Some((c, d)) = s.int(c).zip(s.int(d)) && fits_signed(d - c, s.width_of(index))
        ] => s.compare_to(predicate.signed(), index, d - c);
        "cmp(inbounds(m, x), m)" if [let Some((base, index, _)) = ordered_step(s, x, predicate) && base == y]
            => s.compare_to(predicate.signed(), index, 0);
        "cmp(inbounds(m, x), inbounds(m, y))" if [
            let Some((first, a, scale)) = ordered_step(s, x, predicate)
                && let Some(second) = ordered_step(s, y, predicate) && (first, scale) == (second.0, second.2)
                && (s.once(x) || a.is_constant()) && (s.once(y) || second.1.is_constant())
        ] => s.compare(predicate.signed(), a, second.1);
    }
}

fn fits_signed(number: i128, width: u32) -> bool {
    IntConstant::new(width, number as u128).signed() == number
}

/// The integers that lie in `range` once shifted right by `amount`, where its inner ends survive shifting left.
fn scaled(range: IntRange, amount: i128) -> IntRange {
    IntRange::new(range.width(), range.first() << amount, !(!range.last() << amount))
}

/// `value` as a number divided by a positive constant with no remainder, which keeps every order.
fn exact_quotient(s: &Site<'_>, value: Value) -> Option<(Value, i128)> {
    let shifted = || {
        s.as_shift(AShr, value)
            .filter(|shift| shift.1 < 63)
            .map(|(x, amount)| (x, 1 << amount))
    };
    s.as_constant_op(SDiv, value)
        .or_else(shifted)
        .filter(|quotient| quotient.1 > 0 && s.has(value, Flags::EXACT))
}

/// The extension that undoes the `trunc` `cut` and keeps `predicate`.
fn undoing(s: &Site<'_>, cut: Value, predicate: IntPredicate) -> Option<CastOp> {
    if s.has(cut, Flags::NUW) && !predicate.is_signed() {
        Some(ZExt)
    } else {
        s.has(cut, Flags::NSW).then_some(SExt)
    }
}

/// The pointer of which `value` holds all the bits.
fn whole_pointer(s: &Site<'_>, value: Value) -> Option<Value> {
    s.as_cast(PtrToInt, value)
        .filter(|&pointer| have_same_bits(s, pointer, value))
}

/// The integer of which the pointer `value` holds all the bits.
fn whole_number(s: &Site<'_>, value: Value) -> Option<Value> {
    s.as_cast(IntToPtr, value)
        .filter(|&number| have_same_bits(s, value, number))
}

fn have_same_bits(s: &Site<'_>, pointer: Value, number: Value) -> bool {
    let (layout, space) = (s.ctx.layout(), s.type_of(pointer).address_space());
    space.is_some_and(|space| layout.pointer_width(space) == s.width_of(number) && layout.is_integral(space))
}

/// Whether the sum or difference `value` does not wrap in the order that `predicate` asks about.
fn keeps_order(s: &Site<'_>, value: Value, predicate: IntPredicate) -> bool {
    predicate.is_equality() || s.has(value, if predicate.is_signed() { Flags::NSW } else { Flags::NUW })
}

/// `pointer` as a step from a base, where addresses compare by `predicate` as their signed indices do.
fn ordered_step(s: &Site<'_>, pointer: Value, predicate: IntPredicate) -> Option<(Value, Value, u32)> {
    let (base, index, scale) = s.as_address(pointer)?;
    let ordered = s.has(pointer, Flags::NUSW) && !predicate.is_signed() && scale > 0;
    (ordered && s.type_of(index) == s.ctx.index_type(s.type_of(base))).then_some((base, index, scale))
}

/// How `value` always stands to its own operand `operand`.
fn order_to(s: &Site<'_>, value: Value, operand: Value) -> Option<IntPredicate> {
    if let Some((op, x, y)) = s.as_any_binary(value) {
        return match op {
            And | Or if x == operand || y == operand => Some(if op == And { Ule } else { Uge }),
            URem if y == operand => Some(Ult),
            LShr | UDiv | URem if x == operand => Some(Ule),
            Sub if x == operand && s.has(value, Flags::NUW) => Some(Ule),
            _ => None,
        };
    }
    let (known, ..) = s
        .as_intrinsic(value)
        .filter(|&(_, x, y)| x == operand || y == operand)?;
    super::others::order_of_extreme(known)
}

/// Whether `asked` holds between two values between which `known` does.
fn follows(known: IntPredicate, asked: IntPredicate) -> Option<bool> {
    [true, false].into_iter().find(|&truth| {
        let asked = if truth { asked } else { asked.inverse() };
        either_predicate(known, asked) == Some(asked)
    })
}

/// Whether the -1, 0 or 1 that orders `x` and `y` lies in `range`.
fn three_way(s: &Site<'_>, signed: bool, x: Value, y: Value, range: IntRange) -> Value {
    let predicate = match [u64::MAX, 0, 1].map(|outcome| range.contains(outcome)) {
        [true, false, false] => Ult,
        [true, true, false] => Ule,
        [false, true, false] => Eq,
        [true, false, true] => Ne,
        [false, true, true] => Uge,
        [false, false, true] => Ugt,
        [always, ..] => return always.into(),
    };
    s.compare(if signed { predicate.signed() } else { predicate }, x, y)
}

/// A comparison of a `select` as a choice between comparisons, where that leaves no more of them.
fn through_select(s: &Site<'_>, predicate: IntPredicate, x: Value, y: Value) -> Option<Value> {
    let (condition, a, b) = s.as_select(x)?;
    let is_three_way =
        |side| s.once(side) && matches!(s.as_intrinsic(side), Some((Intrinsic::SCmp | Intrinsic::UCmp, ..)));
    match [a, b].map(|side| s.existing(Op::ICmp(predicate), Type::I1, &[side, y])) {
        [Some(first), Some(second)] => Some(s.select(condition, first, second)),
        [Some(first), None] if s.once(x) => Some(s.select(condition, first, s.compare(predicate, b, y))),
        [None, Some(second)] if s.once(x) => Some(s.select(condition, s.compare(predicate, a, y), second)),
        [None, None] if s.once(x) && [a, b].into_iter().all(is_three_way) => {
            Some(s.select(condition, s.compare(predicate, a, y), s.compare(predicate, b, y)))
        }
        _ => None,
    }
}
