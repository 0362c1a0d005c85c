//! Arithmetic on floats, and their comparisons. No rule changes how a result is rounded.

use super::Site;
use crate::ir::BinaryOp::{self, *};
use crate::ir::CastOp::{FpExt, SiToFp, UiToFp};
use crate::ir::{Constant, Flags, FloatPredicate, Intrinsic, Op, Type, Value};

/// The ways in which two floats can stand, as the bits of a [`FloatPredicate`].
const EQUAL: usize = 1;
const GREATER: usize = 2;
const LESS: usize = 4;
const UNORDERED: usize = 8;

peepholes! {
    fn arithmetic(s, op: BinaryOp, x: Value, y: Value) {
        "fadd(1, f)" if [op.is_commutative() && x.is_constant() && !y.is_constant()]
            => s.binary_with(op, s.flags, y, x);
        "fmul(f, 1)" if [matches!(op, FMul | FDiv) && number(s, y) == Some(1.0)] => x;
        "fsub(f, 0)" if [
            matches!(op, FAdd | FSub) && let Some(zero) = number(s, y) && zero == 0.0
                && (zero.is_sign_negative() == (op == FAdd) || s.flags.contains(Flags::NSZ))
        ] => x;
        "fadd(f, fneg(g))" if [matches!(op, FAdd | FSub) && let Some((Op::FNeg, &[y])) = s.func.definition(y)]
            => s.binary_with(if op == FAdd { FSub } else { FAdd }, s.flags, x, y);
        "fdiv(f, 4)" if [op == FDiv && let Some(inverse) = exact_inverse(s, y)]
            => s.binary_with(FMul, s.flags, x, inverse);
    }

    /// The `double` `x`, cut to `float`. A `double` has room enough that rounding twice gives what rounding once does.
    fn narrow(s, x: Value) {
        "fptrunc(fadd(fpext(f), fpext(g)))" if [
            let Some((op @ (FAdd | FSub | FMul | FDiv), a, b)) = s.as_any_binary(x) && s.once(x)
                && let Some((a, b)) = as_single(s, a).zip(as_single(s, b))
        ] => s.binary(op, a, b);
    }

    fn absolute(s, x: Value) {
        "fabs(fpext(f))" if [let Some(a) = s.as_cast(FpExt, x) && s.once(x)]
            => s.plan(Op::Cast(FpExt), Flags::empty(), s.ty, &[s.intrinsic(Intrinsic::FAbs, &[a])]);
        "fabs(fneg(f))" if [let Some((Op::FNeg, &[a])) = s.func.definition(x)]
            => s.intrinsic(Intrinsic::FAbs, &[a]);
    }

    fn compare(s, predicate: FloatPredicate, x: Value, y: Value) {
        "fcmp(1, f)" if [x.is_constant() && !y.is_constant()] => comparison(s, predicate.swapped(), s.flags, y, x);
        "fcmp(fabs(f), C)" if [
            let possible = possible_outcomes(s, x, y) && let holding = possible & predicate as usize
                && (holding == 0 || holding == possible)
        ] => (holding != 0).into();
        "fcmp(fpext(f), fpext(g))" if [!x.is_constant() && let Some((a, b)) = as_single(s, x).zip(as_single(s, y))]
            => comparison(s, predicate, s.flags, a, b);
        "fcmp(fneg(f), fneg(g))" if [
            let Some((Op::FNeg, &[a])) = s.func.definition(x) && let Some((Op::FNeg, &[b])) = s.func.definition(y)
        ] => comparison(s, predicate, s.flags, b, a);
    }

    /// `p and q` if `both`, and otherwise `p or q`.
    fn combine(s, both: bool, p: Value, q: Value) {
        "and(fcmp(f, g), fcmp(g, f))" if [
            let Some((Op::FCmp(first), &[x, y])) = s.func.definition(p)
                && let Some((Op::FCmp(second), &[a, b])) = s.func.definition(q)
                && ((a, b) == (x, y) || (b, a) == (x, y))
        ] => {
            let [first, second] = [first, if a == x { second } else { second.swapped() }].map(|it| it as usize);
            comparison(s, FloatPredicate::ALL[if both { first & second } else { first | second }], Flags::empty(), x, y)
        };
    }
}

fn comparison(s: &Site<'_>, predicate: FloatPredicate, flags: Flags, x: Value, y: Value) -> Value {
    s.plan(Op::FCmp(predicate), flags, Type::I1, &[x, y])
}

/// The ways in which `x` may stand to `y`.
fn possible_outcomes(s: &Site<'_>, x: Value, y: Value) -> usize {
    let mut possible = EQUAL | UNORDERED | if x == y { 0 } else { GREATER | LESS };
    let Some(bound) = number(s, y) else { return possible };
    let is_converted = s.as_cast(SiToFp, x).or(s.as_cast(UiToFp, x)).is_some();
    let is_unsigned = s.as_cast(UiToFp, x).is_some() || matches!(s.as_intrinsic(x), Some((Intrinsic::FAbs, ..)));
    let exclusions = [
        (bound.is_nan(), EQUAL | GREATER | LESS),
        (!bound.is_nan() && is_converted, UNORDERED),
        (bound == f64::INFINITY, GREATER),
        (bound == f64::NEG_INFINITY || is_unsigned && bound <= 0.0, LESS),
        (is_unsigned && bound < 0.0, EQUAL),
    ];
    exclusions
        .into_iter()
        .filter(|exclusion| exclusion.0)
        .for_each(|exclusion| possible &= !exclusion.1);
    possible
}

/// The `float` that a `double` is just the same as.
fn as_single(s: &Site<'_>, value: Value) -> Option<Value> {
    let constant = || {
        number(s, value)
            .filter(|&wide| f64::from(wide as f32) == wide)
            .map(|wide| s.ctx.f32(wide as f32))
    };
    let single = s.as_cast(FpExt, value).or_else(constant)?;
    (s.type_of(value) == Type::F64 && s.type_of(single) == Type::F32).then_some(single)
}

fn number(s: &Site<'_>, value: Value) -> Option<f64> {
    match s.ctx.constant(value)? {
        Constant::Float(Type::F32, bits) => Some(f32::from_bits(bits as u32).into()),
        Constant::Float(Type::F64, bits) => Some(f64::from_bits(bits as u64)),
        _ => None,
    }
}

/// The reciprocal of a power of two, where both are normal numbers in either format.
fn exact_inverse(s: &Site<'_>, value: Value) -> Option<Value> {
    let divisor = number(s, value).filter(|n| n.to_bits() << 12 == 0 && (1e-30..1e30).contains(&n.abs()))?;
    Some(if s.ty == Type::F32 {
        s.ctx.f32((1.0 / divisor) as f32)
    } else {
        s.ctx.f64(1.0 / divisor)
    })
}
