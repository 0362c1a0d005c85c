//! Integer and floating-point literals.

use num_bigint::{BigInt, Sign};
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::error::Result;
use super::parser::Parser;
use crate::ir::{Constant, FloatKind, Type, Value};

/// Converting from decimal takes quadratic time.
const MAX_DIGITS: usize = 100_000;

impl Parser<'_, '_> {
    /// A literal of the scalar type `ty`. As in LLVM, an integer that is too wide is cut.
    #[inline]
    pub fn number(&mut self, ty: Type) -> Result<Value> {
        if ty.int_width().is_some_and(|width| width <= 128)
            && let Some(small) = self.text.eat_small_integer()
        {
            return Ok(self.ctx.int(ty, small.into()));
        }
        self.long_number(ty)
    }

    fn long_number(&mut self, ty: Type) -> Result<Value> {
        let start = self.text.position();
        let literal = str::from_utf8(self.text.literal()).unwrap_or_default();
        let is_hexadecimal = literal.starts_with("u0x") || literal.starts_with("s0x");
        if literal.len() > MAX_DIGITS && !is_hexadecimal {
            return Err(self
                .text
                .error_since(start, format!("a decimal number has at most {MAX_DIGITS} digits")));
        }
        if let Some(bits) = ty.float_kind().and_then(|kind| float_bits(kind, literal)) {
            return Ok(self.ctx.intern_constant(Constant::Float(ty, bits)));
        }
        let (Some(width), Some(integer)) = (ty.int_width(), integer(literal)) else {
            return Err(self.mismatch(start, ty));
        };
        let mut bytes = integer.to_signed_bytes_le();
        if integer.sign() == Sign::Minus {
            self.expand(start, (width / 8).into())?;
            bytes.resize(width.div_ceil(8) as usize, 0xff);
        }
        Ok(self.ctx.int_from_bytes(ty, &bytes))
    }
}

fn integer(literal: &str) -> Option<BigInt> {
    let parse = |digits: &str, radix| BigInt::parse_bytes(digits.as_bytes(), radix).filter(|_| !digits.contains('_'));
    if let Some(digits) = literal.strip_prefix("u0x") {
        parse(digits, 16)
    } else if let Some(digits) = literal.strip_prefix("s0x") {
        // The highest set bit is the sign.
        parse(digits, 16).map(|value| &value - (BigInt::from(u8::from(value.bits() > 0)) << value.bits()))
    } else {
        parse(literal, 10)
    }
}

/// The bits of a literal, if it stands for a value of this format exactly.
fn float_bits(kind: FloatKind, literal: &str) -> Option<u128> {
    let Some(hex) = literal.strip_prefix("0x") else {
        return from_double(
            kind,
            literal.parse::<f64>().ok().filter(|_| literal.contains('.'))?.to_bits(),
        );
    };
    let spelt = match hex.as_bytes().first()? {
        b'H' => FloatKind::Half,
        b'R' => FloatKind::BFloat,
        b'K' => FloatKind::X87,
        b'L' => FloatKind::Quad,
        b'M' => FloatKind::DoubleDouble,
        _ => return from_double(kind, u64::from_str_radix(hex, 16).ok()?),
    };
    let bits = u128::from_str_radix(&hex[1..], 16).ok()?;
    let fits = spelt == kind && bits.checked_shr(kind.width()).unwrap_or(0) == 0;
    // The formats of 128 bits spell their low word first.
    fits.then(|| {
        if kind.width() == 128 {
            bits.rotate_left(64)
        } else {
            bits
        }
    })
}

fn from_double(kind: FloatKind, bits: u64) -> Option<u128> {
    match kind {
        FloatKind::Double => Some(bits.into()),
        FloatKind::Single => narrow::<Single>(bits),
        FloatKind::Half => narrow::<Half>(bits),
        FloatKind::BFloat => narrow::<BFloat>(bits),
        _ => None,
    }
}

fn narrow<F: Float>(bits: u64) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    let double = Double::from_bits(bits.into());
    if double.is_nan() {
        // A conversion would make a signalling NaN quiet.
        let dropped = Double::PRECISION - F::PRECISION;
        let payload = bits & ((1 << (Double::PRECISION - 1)) - 1);
        let infinity = if double.is_negative() {
            -F::INFINITY
        } else {
            F::INFINITY
        };
        return (payload.trailing_zeros() as usize >= dropped)
            .then(|| infinity.to_bits() | u128::from(payload >> dropped));
    }
    let mut inexact = false;
    let narrowed: F = double.convert(&mut inexact).value;
    (!inexact).then(|| narrowed.to_bits())
}
