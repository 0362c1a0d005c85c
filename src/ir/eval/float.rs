//! Floating-point arithmetic on one lane, by its bits, in the default environment.
//!
//! The host's own arithmetic serves where IEEE 754 fixes the result. NaNs and the other formats go through
//! `rustc_apfloat`, so that no result depends on the host. `ppc_fp128` has no arithmetic here.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::{Bits, Fault};
use crate::ir::{BinaryOp, Flags, FloatKind, FloatPredicate, Intrinsic};

/// Evaluates `$body` with `$F` as the software type of a format.
macro_rules! with_format {
    ($kind:expr, $F:ident => $body:expr) => {
        with_format!($kind, $F => $body; Half Half, BFloat BFloat, Single Single, Double Double, X87 X87DoubleExtended, Quad Quad)
    };
    ($kind:expr, $F:ident => $body:expr; $($variant:ident $soft:ty),*) => {
        match $kind {
            $(FloatKind::$variant => {
                type $F = $soft;
                $body
            })*
            FloatKind::DoubleDouble => Err(Fault::Unknown),
        }
    };
}

/// The one bit that `llvm.is.fpclass` and `nofpclass` have for this number.
pub(super) fn class(kind: FloatKind, bits: u128) -> Result<u32, Fault> {
    with_format!(kind, F => {
        let x = F::from_bits(bits);
        let from_zero = [x.is_zero(), x.is_denormal(), !x.is_infinite()].iter().position(|&is| is).unwrap_or(3);
        Ok(1 << match (x.is_nan(), x.is_negative()) {
            (true, _) => usize::from(!x.is_signaling()),
            (_, true) => 5 - from_zero,
            _ => 6 + from_zero,
        })
    })
}

pub(super) const NAN_CLASSES: u32 = 0b11;
const INFINITE_CLASSES: u32 = 1 << 2 | 1 << 9;

/// Passes an operand or a result on, unless `nnan` or `ninf` rules it out.
pub(super) fn checked(kind: FloatKind, flags: Flags, bits: u128) -> Result<u128, Fault> {
    let ruled_out = |flag, classes| if flags.contains(flag) { classes } else { 0 };
    let classes = ruled_out(Flags::NNAN, NAN_CLASSES) | ruled_out(Flags::NINF, INFINITE_CLASSES);
    if classes != 0 && class(kind, bits)? & classes != 0 {
        Err(Fault::Poison)
    } else {
        Ok(bits)
    }
}

pub(super) fn negate(kind: FloatKind, a: u128) -> Result<u128, Fault> {
    if kind == FloatKind::DoubleDouble {
        Err(Fault::Unknown)
    } else {
        Ok(a ^ u128::sign_bit(kind.width()))
    }
}

pub(super) fn binary(op: BinaryOp, kind: FloatKind, a: u128, b: u128) -> Result<u128, Fault> {
    macro_rules! on_host {
        ($float:ty) => {{
            let x = <$float>::from_bits(a as _);
            let y = <$float>::from_bits(b as _);
            let result = match op {
                BinaryOp::FAdd => x + y,
                BinaryOp::FSub => x - y,
                BinaryOp::FMul => x * y,
                BinaryOp::FDiv => x / y,
                _ => <$float>::NAN,
            };
            if !result.is_nan() {
                return Ok(result.to_bits().into());
            }
        }};
    }
    match kind {
        FloatKind::Single => on_host!(f32),
        FloatKind::Double => on_host!(f64),
        _ => {}
    }
    with_format!(kind, F => {
        let x = F::from_bits(a);
        let y = F::from_bits(b);
        let result = match op {
            BinaryOp::FAdd => x + y,
            BinaryOp::FSub => x - y,
            BinaryOp::FMul => x * y,
            BinaryOp::FDiv => x / y,
            _ => x.c_fmod(y),
        };
        Ok(result.value.to_bits())
    })
}

pub(super) fn compare(predicate: FloatPredicate, kind: FloatKind, a: u128, b: u128) -> Result<bool, Fault> {
    let bit = match with_format!(kind, F => Ok(F::from_bits(a).partial_cmp(&F::from_bits(b))))? {
        Some(Ordering::Equal) => 1,
        Some(Ordering::Greater) => 2,
        Some(Ordering::Less) => 4,
        None => 8,
    };
    Ok(predicate as u8 & bit != 0)
}

pub(super) fn convert(from: FloatKind, to: FloatKind, a: u128) -> Result<u128, Fault> {
    // Every format fits in `fp128`, so going through it rounds only once.
    let exact: Quad = with_format!(from, F => Ok(F::from_bits(a).convert(&mut false).value))?;
    with_format!(to, F => Ok(FloatConvert::<F>::convert(exact, &mut false).value.to_bits()))
}

/// Rounds towards zero. What does not fit is poison, or else the nearest integer that does.
pub(super) fn to_int(kind: FloatKind, a: u128, width: u32, signed: bool, saturate: bool) -> Result<u128, Fault> {
    if width > 128 {
        return Err(Fault::Unknown);
    }
    with_format!(kind, F => {
        let whole = F::from_bits(a).round_to_integral(Round::TowardZero).value;
        let negative = whole.is_negative();
        let limit = match (signed, negative) {
            (true, _) => u128::sign_bit(width) - u128::from(!negative),
            (false, true) => 0,
            (false, false) => u128::ones(width),
        };
        let size = whole.abs().to_u128(128);
        let fits = !size.status.contains(Status::INVALID_OP) && size.value <= limit;
        match (fits, saturate) {
            (true, _) => Ok(size.value.negate_if(negative, width)),
            (_, true) => Ok(if whole.is_nan() { 0 } else { limit }),
            _ => Err(Fault::Poison),
        }
    })
}

pub(super) fn from_int(kind: FloatKind, negative: bool, magnitude: u128) -> Result<u128, Fault> {
    let bits = with_format!(kind, F => Ok(F::from_u128(magnitude).value.to_bits()))?;
    if negative { negate(kind, bits) } else { Ok(bits) }
}

fn square_root(kind: FloatKind, a: u128) -> Result<u128, Fault> {
    if kind.width() > 64 {
        return Err(Fault::Unknown);
    }
    // A double has over twice the precision of the narrower formats, so rounding twice is harmless.
    let root = f64::from_bits(convert(kind, FloatKind::Double, a)? as u64).sqrt();
    convert(
        FloatKind::Double,
        kind,
        if root.is_nan() {
            Double::NAN.to_bits()
        } else {
            root.to_bits().into()
        },
    )
}

pub(super) fn intrinsic(intrinsic: Intrinsic, kind: FloatKind, args: &[u128]) -> Result<u128, Fault> {
    use Intrinsic::*;
    let sign = u128::sign_bit(kind.width());
    with_format!(kind, F => {
        let number = F::from_bits;
        let rounded = |a, round| number(a).round_to_integral(round).value;
        let result = match (intrinsic, args) {
            (FAbs, &[a]) => return Ok(a & !sign),
            (CopySign, &[a, b]) => return Ok(a & !sign | b & sign),
            (Sqrt, &[a]) => return square_root(kind, a),
            (Fma, &[a, b, c]) => number(a).mul_add(number(b), number(c)).value,
            (FMulAdd, &[a, b, c]) => return binary(BinaryOp::FAdd, kind, binary(BinaryOp::FMul, kind, a, b)?, c),
            (Floor, &[a]) => rounded(a, rustc_apfloat::Round::TowardNegative),
            (Ceil, &[a]) => rounded(a, rustc_apfloat::Round::TowardPositive),
            (Trunc, &[a]) => rounded(a, rustc_apfloat::Round::TowardZero),
            (Round, &[a]) => rounded(a, rustc_apfloat::Round::NearestTiesToAway),
            (Rint | NearbyInt | RoundEven, &[a]) => rounded(a, rustc_apfloat::Round::NearestTiesToEven),
            (MinNum | MaxNum, &[a, b]) if number(a).is_nan() => return Ok(b),
            (MinNum | MaxNum, &[a, b]) if number(b).is_nan() => return Ok(a),
            (MinNum | Minimum, &[a, b]) => number(a).minimum(number(b)),
            (MaxNum | Maximum, &[a, b]) => number(a).maximum(number(b)),
            _ => return Err(Fault::Unknown),
        };
        Ok(result.to_bits())
    })
}
