//! Bit patterns of any width. The arithmetic is written once against [`Bits`], and runs on a
//! machine word wherever the width allows.

use std::ops::{BitAnd, BitOr, BitXor, Div, Rem, Shl, Shr};

use num_bigint::BigUint;

/// An unsigned number that holds the bits of one lane. The width travels beside it, and the
/// bits above the width are always zero. Shift counts are below the width.
pub(crate) trait Bits:
    Clone
    + Ord
    + From<u64>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// All `width` bits set; the width is at least 1.
    fn ones(width: u32) -> Self;
    fn add(&self, other: &Self, width: u32) -> Self;
    fn sub(&self, other: &Self, width: u32) -> Self;
    /// The wrapped product, and whether it wrapped.
    fn mul(&self, other: &Self, width: u32) -> (Self, bool);
    fn bit(&self, index: u32) -> bool;
    /// The number of bits up to and including the highest one that is set.
    fn length(&self) -> u32;
    fn population(&self) -> u32;
    fn low_u128(&self) -> u128;
    /// The caller has chosen a `Self` that is wide enough.
    fn from_u128(value: u128) -> Self;
    /// From little-endian bytes, which fit.
    fn from_bytes(bytes: &[u8]) -> Self;
    fn to_bytes(&self) -> Vec<u8>;

    #[inline]
    fn zero() -> Self {
        Self::from(0)
    }

    #[inline]
    fn is_zero(&self) -> bool {
        *self == Self::zero()
    }

    #[inline]
    fn sign_bit(width: u32) -> Self {
        Self::from(1) << (width - 1)
    }

    #[inline]
    fn is_negative(&self, width: u32) -> bool {
        self.bit(width - 1)
    }

    #[inline]
    fn low_bits(self, width: u32) -> Self {
        self & Self::ones(width)
    }

    #[inline]
    fn negate_if(&self, condition: bool, width: u32) -> Self {
        if condition {
            Self::zero().sub(self, width)
        } else {
            self.clone()
        }
    }

    /// The absolute value, read as unsigned.
    #[inline]
    fn magnitude(&self, width: u32) -> Self {
        self.negate_if(self.is_negative(width), width)
    }

    #[inline]
    fn sign_extend(&self, from: u32, to: u32) -> Self {
        (self.clone() ^ Self::sign_bit(from)).sub(&Self::sign_bit(from), to)
    }
}

macro_rules! machine_word {
    ($($word:ty),*) => {$(
        impl Bits for $word {
            #[inline]
            fn ones(width: u32) -> Self {
                Self::MAX >> (Self::BITS - width)
            }
            #[inline]
            fn add(&self, other: &Self, width: u32) -> Self {
                self.wrapping_add(*other).low_bits(width)
            }
            #[inline]
            fn sub(&self, other: &Self, width: u32) -> Self {
                self.wrapping_sub(*other).low_bits(width)
            }
            #[inline]
            fn mul(&self, other: &Self, width: u32) -> (Self, bool) {
                let (product, wrapped) = self.overflowing_mul(*other);
                (product.low_bits(width), wrapped || product > Self::ones(width))
            }
            #[inline]
            fn bit(&self, index: u32) -> bool {
                self >> index & 1 != 0
            }
            #[inline]
            fn length(&self) -> u32 {
                Self::BITS - self.leading_zeros()
            }
            #[inline]
            fn population(&self) -> u32 {
                self.count_ones()
            }
            #[inline]
            fn low_u128(&self) -> u128 {
                *self as u128
            }
            #[inline]
            fn from_u128(value: u128) -> Self {
                value as Self
            }
            fn from_bytes(bytes: &[u8]) -> Self {
                bytes.iter().rfold(0, |bits, &byte| bits << 8 | Self::from(byte))
            }
            fn to_bytes(&self) -> Vec<u8> {
                self.to_le_bytes().to_vec()
            }
        }
    )*};
}
machine_word!(u64, u128);

impl Bits for BigUint {
    fn ones(width: u32) -> Self {
        (Self::from(1u8) << width) - 1u8
    }
    fn add(&self, other: &Self, width: u32) -> Self {
        (self + other).low_bits(width)
    }
    fn sub(&self, other: &Self, width: u32) -> Self {
        ((Self::from(1u8) << width) + self - other).low_bits(width)
    }
    fn mul(&self, other: &Self, width: u32) -> (Self, bool) {
        let product = self * other;
        let wrapped = product.length() > width;
        (product.low_bits(width), wrapped)
    }
    fn bit(&self, index: u32) -> bool {
        BigUint::bit(self, index.into())
    }
    fn length(&self) -> u32 {
        self.bits() as u32
    }
    fn population(&self) -> u32 {
        self.count_ones() as u32
    }
    fn low_u128(&self) -> u128 {
        let digits = self.iter_u64_digits().take(2).zip([0, 64]);
        digits.map(|(digit, shift)| u128::from(digit) << shift).sum()
    }
    fn from_u128(value: u128) -> Self {
        value.into()
    }
    fn from_bytes(bytes: &[u8]) -> Self {
        Self::from_bytes_le(bytes)
    }
    fn to_bytes(&self) -> Vec<u8> {
        self.to_bytes_le()
    }
}
