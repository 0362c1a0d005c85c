//! Addresses, aggregates and intrinsics.

use super::Site;
use crate::ir::BinaryOp::*;
use crate::ir::CastOp::{SExt, ZExt};
use crate::ir::IntPredicate::{self, *};
use crate::ir::{Flags, Intrinsic, Op, Value};

/// How many insertions are looked through for a member.
const INSERTION_BUDGET: usize = 16;

peepholes! {
    /// `base + index * scale`.
    fn address(s, base: Value, index: Value, scale: u32) {
        "ptradd(m, 0)" if [scale == 0 || s.is(index, 0)] => base;
        "ptradd(m, a)" if [let wanted = s.ctx.index_type(s.ty) && s.type_of(index) != wanted]
            => step(s, s.flags, base, s.resize(SExt, index, wanted), scale);
        "ptradd4(m, add(C, D))" if [scale != 1 && s.int(index).is_some()]
            => step(s, s.flags, base, s.by(Mul, index, scale.into()), 1);
        "ptradd(ptradd(m, C), D)" if [
            let Some(c) = s.int(index) && let Some((inner, d, 1)) = s.as_address(base) && let Some(d) = s.int(d)
        ] => step(s, joined_flags(s, base, index, c, d), inner, s.like(index, c.wrapping_add(d)), 1);
        "ptradd4(m, sdiv(x, 4))" if [scale != 1 && let Some(bytes) = exact_bytes(s, index, scale)]
            => step(s, s.flags & Flags::INBOUNDS, base, bytes, 1);
        "ptradd(ptradd(m, x), sub(y, x))" if [
            let Some((total, part)) = s.as_binary(Sub, index) && let Some((inner, first, size)) = s.as_address(base)
                && (first, size) == (part, scale)
        ] => step(s, Flags::empty(), inner, total, scale);
    }

    fn unary(s, op: Op, x: Value) {
        "freeze(freeze(x))" if [op == Op::Freeze && s.never_poison(x)] => x;
        "fneg(fneg(f))" if [op == Op::FNeg && let Some((Op::FNeg, &[x])) = s.func.definition(x)] => x;
    }

    /// A member of an aggregate, or a lane of a vector.
    fn extract(s, op: Op, whole: Value, index: Value) {
        "first(pair(x, y))" if [let Some(member) = inserted(s, whole, index)] => member;
        "second(uadd.with.overflow(x, y))" if [
            op == Op::ExtractValue && let Some(part) = checked_part(s, whole, s.is(index, 1))
        ] => part;
        "first(select(p, pair(x, y), pair(y, z)))" if [
            op == Op::ExtractValue && let Some((p, a, b)) = s.as_select(whole)
                && let Some(a) = inserted(s, a, index) && let Some(b) = inserted(s, b, index)
        ] => s.select(p, a, b);
    }

    fn insert(s, whole: Value, member: Value, index: Value) {
        "pair(first(freeze(pair(x, y))), second(freeze(pair(x, y))))" if [
            let Some(original) = reassembled(s, whole, member, index)
        ] => original;
    }

    /// An intrinsic with its first two arguments.
    fn intrinsic(s, known: Intrinsic, x: Value, y: Value) {
        "umin(x, x)" if [x == y && order_of_extreme(known).is_some()] => x;
        "smax(and(x, C), D)" if [let Some(order) = order_of_extreme(known) && s.holds(order, x, y)] => x;
        "umin(umin(x, y), y)" if [
            order_of_extreme(known).is_some() && let Some((inner, a, b)) = s.as_intrinsic(x) && inner == known
                && (a == y || b == y)
        ] => x;
        "smin(smin(x, C), D)" if [
            order_of_extreme(known).is_some() && s.int(y).is_some()
                && let Some((inner, a, c)) = s.as_intrinsic(x) && inner == known && s.int(c).is_some()
        ] => s.intrinsic(known, &[a, s.intrinsic(known, &[c, y])]);
        "abs(zext(a), C)" if [known == Intrinsic::Abs && s.non_negative(x)] => x;
        "bitreverse(bitreverse(x))" if [
            matches!(known, Intrinsic::BSwap | Intrinsic::BitReverse) && let Some((inner, x, _)) = s.as_intrinsic(x)
                && inner == known
        ] => x;
        "ctlz(or(x, C), 0)" if [
            matches!(known, Intrinsic::Ctlz | Intrinsic::Cttz) && y == Value::FALSE && s.holds(Ne, x, s.constant(0))
        ] => s.intrinsic(known, &[x, Value::TRUE]);
        "usub.sat(or(x, C), D)" if [known == Intrinsic::USubSat && s.holds(Uge, x, y)]
            => s.binary_with(Sub, Flags::NUW, x, y);
        "uadd.sat(zext(a), zext(b))" if [known == Intrinsic::UAddSat && s.wrap_flags(Add, x, y).contains(Flags::NUW)]
            => s.binary_with(Add, Flags::NUW, x, y);
        "umax(zext(a), zext(b))" if [
            matches!(known, Intrinsic::UMin | Intrinsic::UMax) && let Some(a) = s.as_cast(ZExt, x)
                && let Some(b) = s.as_cast(ZExt, y) && s.type_of(a) == s.type_of(b) && s.width_of(a) * 2 >= s.width
                && s.once(x) && s.once(y)
        ] => s.resize(ZExt, s.intrinsic(known, &[a, b]), s.ty);
    }
}

/// How the result of a minimum or maximum stands to each of its arguments.
pub(super) fn order_of_extreme(known: Intrinsic) -> Option<IntPredicate> {
    match known {
        Intrinsic::UMin => Some(Ule),
        Intrinsic::UMax => Some(Uge),
        Intrinsic::SMin => Some(Sle),
        Intrinsic::SMax => Some(Sge),
        _ => None,
    }
}

fn step(s: &Site<'_>, flags: Flags, base: Value, index: Value, scale: u32) -> Value {
    if s.is(index, 0) {
        base
    } else {
        s.plan(Op::PtrAdd { scale }, flags, s.ty, &[base, index])
    }
}

/// The flags of one step that stands for the step `inner` by `d` and this one by `index`, which is `c`.
fn joined_flags(s: &Site<'_>, inner: Value, index: Value, c: i128, d: i128) -> Flags {
    let shared = s.flags & s.flags_of(inner);
    let sum_fits = c
        .checked_add(d)
        .is_some_and(|sum| s.int(s.like(index, sum)) == Some(sum));
    let same_type = s
        .as_address(inner)
        .is_some_and(|step| s.type_of(step.1) == s.type_of(index));
    if sum_fits && same_type { shared } else { Flags::empty() }
}

/// The number that was divided by `scale`, with no remainder, to give `index`.
fn exact_bytes(s: &Site<'_>, index: Value, scale: u32) -> Option<Value> {
    let (op, bytes, by) = s.as_any_binary(index).filter(|_| s.has(index, Flags::EXACT))?;
    let divisor = match op {
        SDiv => s.int(by)?,
        AShr => 1 << s.int(by).filter(|amount| (0..32).contains(amount))?,
        _ => return None,
    };
    (divisor == scale.into()).then_some(bytes)
}

/// The member at the constant `index` of an aggregate or vector that was put together from its members.
fn inserted(s: &Site<'_>, mut whole: Value, index: Value) -> Option<Value> {
    let wanted = s.ctx.as_u64(index)?;
    for _ in 0..INSERTION_BUDGET {
        match s.func.definition(whole) {
            Some((Op::InsertValue | Op::InsertElement, &[rest, member, at, ref deeper @ ..])) => {
                if s.ctx.as_u64(at)? == wanted {
                    return deeper.is_empty().then_some(member);
                }
                whole = rest;
            }
            _ => break,
        }
    }
    s.ctx.constant_member(whole, wanted)
}

/// The pair whose two members are being put together again, the last of them `member`.
fn reassembled(s: &Site<'_>, whole: Value, member: Value, index: Value) -> Option<Value> {
    let source = |member, index| match s.func.definition(member)? {
        (Op::ExtractValue, &[original, at]) if at == index => Some(original),
        _ => None,
    };
    let original = source(member, index).filter(|&original| s.type_of(original) == s.ty)?;
    match s.func.definition(whole) {
        _ if whole == original => Some(original),
        Some((Op::InsertValue, &[_, other, at])) if at != index && s.ctx.member_count(s.ty) == Some(2) => {
            source(other, at).filter(|&same| same == original)
        }
        _ => None,
    }
}

/// The result of an operation with an overflow check, or the `flag` of that check, without the intrinsic.
fn checked_part(s: &Site<'_>, whole: Value, flag: bool) -> Option<Value> {
    let (known, x, y) = s.as_intrinsic(whole).filter(|_| s.width != 0)?;
    let (op, promise) = match known {
        Intrinsic::SAddWithOverflow => (Add, Flags::NSW),
        Intrinsic::UAddWithOverflow => (Add, Flags::NUW),
        Intrinsic::SSubWithOverflow => (Sub, Flags::NSW),
        Intrinsic::USubWithOverflow => (Sub, Flags::NUW),
        Intrinsic::SMulWithOverflow => (Mul, Flags::NSW),
        Intrinsic::UMulWithOverflow => (Mul, Flags::NUW),
        _ => return None,
    };
    let borrows = known == Intrinsic::USubWithOverflow;
    let fits = s.wrap_flags(op, x, y).contains(promise) || borrows && s.holds(Uge, x, y);
    match flag {
        true if fits => Some(Value::FALSE),
        true => borrows.then(|| s.compare(Ult, x, y)),
        false if fits => Some(s.binary_with(op, promise, x, y)),
        false => (borrows || s.once(whole)).then(|| s.binary(op, x, y)),
    }
}
