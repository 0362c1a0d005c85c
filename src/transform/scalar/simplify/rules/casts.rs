//! Conversions, and doing arithmetic in the narrow type that its result is cut to.

use super::Site;
use super::bits::demanded;
use crate::ir::BinaryOp::*;
use crate::ir::CastOp::{self, *};
use crate::ir::IntPredicate::{Ne, Slt};
use crate::ir::{Flags, Op, Type, Value};

/// How deep an expression is followed to compute it in a narrower type.
const NARROWING_DEPTH: u32 = 4;

pub(super) fn cast(s: &Site<'_>, cast: CastOp, x: Value) -> Option<Value> {
    let is_plain_int = s.width != 0 && s.width_of(x) <= 128;
    match cast {
        Trunc if is_plain_int => truncate(s, x),
        ZExt | SExt if is_plain_int => extend(s, cast, x),
        FpTrunc if s.ty == Type::F32 => convert(s, cast, x).or_else(|| super::floats::narrow(s, x)),
        _ => convert(s, cast, x),
    }
}

peepholes! {
    fn truncate(s, x: Value) {
        "trunc(zext(a))" if [let Some((extension, a)) = s.as_extension(x)] => s.resize(extension, a, s.ty);
        "trunc(trunc(u))" if [let Some(u) = s.as_cast(Trunc, x)]
            => s.plan(Op::Cast(Trunc), s.flags & s.flags_of(x), s.ty, &[u]);
        "trunc(and(x, C))" if [s.width < 128 && let Some(x) = demanded(s, x, i128::MAX >> (127 - s.width))]
            => s.resize(ZExt, x, s.ty);
        "trunc(lshr(mul(zext(a), zext(b)), C))" if [s.is_legal(s.ty) && can_narrow(s, x, NARROWING_DEPTH)]
            => narrow(s, x);
        "trunc(add(x, zext(a)))" if [
            let Some((op @ (Add | Sub | Mul | And | Or | Xor), a, b)) = s.as_any_binary(x) && s.once(x)
                && s.is_legal(s.ty) && (can_narrow(s, a, 0) || can_narrow(s, b, 0))
        ] => s.binary(op, s.resize(ZExt, a, s.ty), s.resize(ZExt, b, s.ty));
        "bit(lshr(x, C))" if [s.width == 1 && let Some((inner, c)) = s.as_shift(LShr, x) && s.once(x)]
            => s.compare_to(Ne, s.by(And, inner, 1 << c), 0);
    }

    fn extend(s, cast: CastOp, x: Value) {
        "sext(zext(a))" if [let Some((inner, a)) = s.as_extension(x) && (inner == cast || inner == ZExt)]
            => s.plan(Op::Cast(inner), s.flags_of(x), s.ty, &[a]);
        "sext(trunc(x))" if [
            let Some(wide) = s.as_cast(Trunc, x) && s.has(x, if cast == ZExt { Flags::NUW } else { Flags::NSW })
        ] => s.resize(cast, wide, s.ty);
        "zext(trunc(x))" if [cast == ZExt && let Some(wide) = s.as_cast(Trunc, x) && s.type_of(wide) == s.ty]
            => s.binary(And, wide, s.resize(ZExt, s.like(x, -1), s.ty));
        "zext(and(trunc(x), C))" if [
            cast == ZExt && let Some((cut, mask)) = s.as_binary(And, x) && s.int(mask).is_some() && s.once(x)
                && let Some(wide) = s.as_cast(Trunc, cut) && s.type_of(wide) == s.ty
        ] => s.binary(And, wide, s.resize(ZExt, mask, s.ty));
        "zext(lshr(trunc(x), C))" if [s.is_legal(s.ty) && can_widen(s, cast, x, NARROWING_DEPTH)] => widen(s, cast, x);
        "zext(slt(x, 0))" if [
            let Some((Slt, a, zero)) = s.as_compare(x) && s.type_of(a) == s.ty && s.is(zero, 0) && s.once(x)
        ] => s.by(if cast == ZExt { LShr } else { AShr }, a, i128::from(s.width) - 1);
        "zext(ne(and(x, C), 0))" if [
            cast == ZExt && let Some((Ne, a, zero)) = s.as_compare(x) && s.is(zero, 0) && s.width_of(a) <= 64
                && let bit = s.possible_ones(a) && bit > 0 && bit.count_ones() == 1
                && (s.once(x) || bit == 1 && s.type_of(a) == s.ty)
        ] => s.resize(ZExt, if bit == 1 { a } else { s.by(LShr, a, bit.ilog2().into()) }, s.ty);
        "zext(select(p, C, D))" if [
            let Some((p, a, b)) = s.as_select(x) && s.int(a).and(s.int(b)).is_some() && s.once(x)
        ] => s.select(p, s.resize(cast, a, s.ty), s.resize(cast, b, s.ty));
        "sext(lshr(a, 1))" if [cast == SExt && s.non_negative(x)] => s.plan(Op::Cast(ZExt), Flags::NNEG, s.ty, &[x]);
    }

    fn convert(s, cast: CastOp, x: Value) {
        "bitcast(bitcast(f))" if [cast == Bitcast && let a = s.as_cast(Bitcast, x).unwrap_or(x) && s.type_of(a) == s.ty]
            => a;
        "fptrunc(fpext(f))" if [cast == FpTrunc && let Some(f) = s.as_cast(FpExt, x) && s.type_of(f) == s.ty] => f;
        "ptrtoint(inttoptr(x))" if [
            cast == PtrToInt && let Some(a) = s.as_cast(IntToPtr, x) && let Some(space) = s.type_of(x).address_space()
                && s.ctx.layout().is_integral(space) && s.width_of(a) <= s.ctx.layout().pointer_width(space)
        ] => s.resize(ZExt, a, s.ty);
        "sitofp(sext(a))" if [cast == SiToFp && let Some(a) = s.as_cast(SExt, x)]
            => s.plan(Op::Cast(SiToFp), Flags::empty(), s.ty, &[a]);
    }
}

/// Whether `value` only steps by constants, without wrapping, from a lossless cut of the site's type.
fn can_widen(s: &Site<'_>, extension: CastOp, value: Value, depth: u32) -> bool {
    let is_exact = s.has(value, if extension == ZExt { Flags::NUW } else { Flags::NSW });
    let commutes = |op| match op {
        Add | Sub | Mul | Shl => is_exact,
        LShr | UDiv | URem => extension == ZExt,
        AShr => extension == SExt,
        _ => matches!(op, And | Or | Xor),
    };
    match s.func.definition(value) {
        Some((Op::Cast(Trunc), &[wide])) => is_exact && s.type_of(wide) == s.ty,
        Some((Op::Binary(op), &[x, y])) => {
            depth > 0 && s.int(y).is_some() && commutes(op) && s.once(value) && can_widen(s, extension, x, depth - 1)
        }
        _ => false,
    }
}

/// The extension of a value for which [`can_widen`] holds.
fn widen(s: &Site<'_>, extension: CastOp, value: Value) -> Value {
    match s.as_any_binary(value) {
        Some((op, x, y)) => s.binary(op, widen(s, extension, x), s.resize(extension, y, s.ty)),
        None => s.as_cast(Trunc, value).unwrap_or(value),
    }
}

/// Whether the low bits of `value` can be computed in the site's type with no more instructions than now.
fn can_narrow(s: &Site<'_>, value: Value, depth: u32) -> bool {
    let extension = s.as_extension(value);
    if s.int(value).is_some() || extension.is_some_and(|(_, source)| s.type_of(source) == s.ty) {
        return true;
    }
    if depth == 0 || !s.once(value) {
        return false;
    }
    let inner = |operand| can_narrow(s, operand, depth - 1);
    let small = |amount| {
        s.int(amount)
            .is_some_and(|amount| (0..s.width.into()).contains(&amount))
    };
    let fits = |operand, flag| {
        s.facts(operand)
            .is_some_and(|facts| facts.truncation_flags(s.width).contains(flag))
    };
    match s.func.definition(value) {
        Some((Op::Binary(Add | Sub | Mul | And | Or | Xor), &[x, y])) | Some((Op::Select, &[_, x, y])) => {
            inner(x) && inner(y)
        }
        Some((Op::Binary(Shl), &[x, amount])) => small(amount) && inner(x),
        Some((Op::Binary(LShr), &[x, amount])) => small(amount) && fits(x, Flags::NUW) && inner(x),
        Some((Op::Binary(AShr), &[x, amount])) => small(amount) && fits(x, Flags::NSW) && inner(x),
        _ => extension.is_some(),
    }
}

/// The low bits of a value for which [`can_narrow`] holds.
fn narrow(s: &Site<'_>, value: Value) -> Value {
    match s.func.definition(value) {
        Some((Op::Binary(op), &[x, y])) => s.binary(op, narrow(s, x), narrow(s, y)),
        Some((Op::Select, &[condition, x, y])) => s.select(condition, narrow(s, x), narrow(s, y)),
        Some((Op::Cast(extension), &[source])) => s.resize(extension, source, s.ty),
        _ => s.resize(ZExt, value, s.ty),
    }
}
