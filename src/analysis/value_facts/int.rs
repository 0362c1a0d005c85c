//! Known bits, an unsigned interval and a signed interval of one integer, each sharpened by the other two.

use std::fmt;

use super::range::{IntRange, mask};
use crate::ir::{BinaryOp, Flags, IntPredicate, Type};

/// The width of `ty`, if it is an integer type that [`IntFacts`] can describe.
#[inline]
pub fn tracked_width(ty: Type) -> Option<u32> {
    ty.int_width().filter(|&width| width <= IntFacts::MAX_WIDTH)
}

/// What is known of an integer of at most 64 bits, unless it is poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntFacts {
    zeros: u64,
    ones: u64,
    umin: u64,
    umax: u64,
    smin: i64,
    smax: i64,
    width: u32,
}

impl fmt::Display for IntFacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "unsigned {}..={}, signed {}..={}, ",
            self.umin, self.umax, self.smin, self.smax
        )?;
        write!(f, "zeros {:#x}, ones {:#x}", self.zeros, self.ones)
    }
}

/// The low `width` bits, read as a signed number.
#[inline]
fn signed(width: u32, bits: u64) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// The lowest `count` bits, for a count from 0 up.
#[inline]
fn low_bits(count: u32) -> u64 {
    1u64.checked_shl(count).unwrap_or(0).wrapping_sub(1)
}

/// The integers from `low` to `high`, both included, in arithmetic that does not wrap.
#[derive(Clone, Copy)]
struct Interval {
    low: i128,
    high: i128,
}

impl Interval {
    #[inline]
    fn new(low: impl Into<i128>, high: impl Into<i128>) -> Self {
        Self {
            low: low.into(),
            high: high.into(),
        }
    }

    #[inline]
    fn plus(self, other: Self) -> Self {
        Self::new(self.low + other.low, self.high + other.high)
    }

    #[inline]
    fn minus(self, other: Self) -> Self {
        Self::new(self.low - other.high, self.high - other.low)
    }

    /// The product of intervals of unsigned numbers, which may be too great even for 128 bits.
    #[inline]
    fn times_unsigned(self, other: Self) -> Self {
        match self.high.checked_mul(other.high) {
            Some(high) => Self::new(self.low * other.low, high),
            None => Self::new(0, i128::MAX),
        }
    }

    #[inline]
    fn times_signed(self, other: Self) -> Self {
        let corners = [
            self.low * other.low,
            self.low * other.high,
            self.high * other.low,
            self.high * other.high,
        ];
        Self {
            low: corners.into_iter().fold(i128::MAX, i128::min),
            high: corners.into_iter().fold(i128::MIN, i128::max),
        }
    }

    /// The least and greatest unsigned value after wrapping to `width` bits. `no_wrap` says that wrapping is poison.
    ///
    /// Where it is sure to wrap that promise is ignored, as in [`Function::fold`](crate::ir::Function::fold).
    #[inline]
    fn wrapped(self, width: u32, no_wrap: bool) -> (u64, u64) {
        let Self { low, high } = self;
        let all = mask(width);
        if no_wrap && high >= 0 && low <= all.into() {
            (low.clamp(0, all.into()) as u64, high.clamp(0, all.into()) as u64)
        } else if (low ^ high) as u128 <= all.into() {
            // Both ends wrap the same number of times, so they stay in order.
            (low as u64 & all, high as u64 & all)
        } else {
            (0, all)
        }
    }
}

/// The bounds of a result before it wraps, with the operands read as unsigned and as signed.
#[derive(Clone, Copy)]
struct ExactBounds {
    unsigned: Interval,
    signed: Interval,
}

impl ExactBounds {
    /// Which of `nuw` and `nsw` hold where the result has `width` bits.
    #[inline]
    fn no_wrap_flags(self, width: u32) -> Flags {
        let unsigned_max = i128::from(mask(width));
        let signed_max = unsigned_max >> 1;
        let mut flags = Flags::empty();
        flags.set(Flags::NUW, self.unsigned.low >= 0 && self.unsigned.high <= unsigned_max);
        flags.set(
            Flags::NSW,
            self.signed.low >= !signed_max && self.signed.high <= signed_max,
        );
        flags
    }
}

impl IntFacts {
    /// The widest integer that facts describe.
    pub const MAX_WIDTH: u32 = 64;

    /// No knowledge. The width must be from 1 to [`Self::MAX_WIDTH`].
    #[inline]
    pub fn unknown(width: u32) -> Self {
        let smax = (mask(width) >> 1) as i64;
        Self {
            zeros: 0,
            ones: 0,
            umin: 0,
            umax: mask(width),
            smin: !smax,
            smax,
            width,
        }
    }

    /// Exactly the low `width` bits of `bits`.
    #[inline]
    pub fn constant(width: u32, bits: u64) -> Self {
        let bits = bits & mask(width);
        let number = signed(width, bits);
        Self {
            zeros: !bits & mask(width),
            ones: bits,
            umin: bits,
            umax: bits,
            smin: number,
            smax: number,
            width,
        }
    }

    /// The width in bits.
    #[inline]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The bits that are known to be 0.
    #[inline]
    pub fn zeros(&self) -> u64 {
        self.zeros
    }

    /// The bits that are known to be 1.
    #[inline]
    pub fn ones(&self) -> u64 {
        self.ones
    }

    /// The bits that may be 1.
    #[inline]
    pub fn possible_ones(&self) -> u64 {
        !self.zeros & mask(self.width)
    }

    /// The least unsigned value.
    #[inline]
    pub fn unsigned_min(&self) -> u64 {
        self.umin
    }

    /// The greatest unsigned value.
    #[inline]
    pub fn unsigned_max(&self) -> u64 {
        self.umax
    }

    /// The least signed value.
    #[inline]
    pub fn signed_min(&self) -> i64 {
        self.smin
    }

    /// The greatest signed value.
    #[inline]
    pub fn signed_max(&self) -> i64 {
        self.smax
    }

    /// The one possible value, as unsigned.
    #[inline]
    pub fn as_constant(&self) -> Option<u64> {
        (self.umin == self.umax).then_some(self.umin)
    }

    /// Whether nothing is known.
    #[inline]
    pub fn is_unknown(&self) -> bool {
        *self == Self::unknown(self.width)
    }

    /// Whether the sign bit is 0.
    #[inline]
    pub fn is_non_negative(&self) -> bool {
        self.smin >= 0
    }

    /// Whether some bit is 1.
    #[inline]
    pub fn is_non_zero(&self) -> bool {
        self.umin > 0
    }

    /// How many of the lowest bits are 0.
    #[inline]
    pub fn trailing_zeros(&self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// Whether the value may be `bits`.
    #[inline]
    pub fn allows(&self, bits: u64) -> bool {
        bits & self.zeros | !bits & self.ones == 0
            && (self.umin..=self.umax).contains(&bits)
            && (self.smin..=self.smax).contains(&signed(self.width, bits))
    }

    /// Lets the three views sharpen each other. Facts that contradict each other describe poison or code that never
    /// runs, where any answer is right; they give no knowledge, so that no interval is ever empty.
    fn sharpened(mut self) -> Self {
        let width = self.width;
        let all = mask(width);
        let sign = 1 << (width - 1);
        // The known bits bound both intervals.
        self.umin = self.umin.max(self.ones);
        self.umax = self.umax.min(self.possible_ones());
        self.smin = self.smin.max(signed(width, self.ones | sign & !self.zeros));
        self.smax = self.smax.min(signed(width, self.possible_ones() & (!sign | self.ones)));
        // Read as unsigned, the signed interval is one piece, or two if it holds both -1 and 0.
        let (low, high) = (self.smin as u64 & all, self.smax as u64 & all);
        if low <= high || self.umin > high {
            self.umin = self.umin.max(low);
        }
        if low <= high || self.umax < low {
            self.umax = self.umax.min(high);
        }
        // A number other than zero has at least the lowest bit that may be set.
        if self.umin != 0 {
            self.umin = self
                .umin
                .max(self.possible_ones() & self.possible_ones().wrapping_neg());
        }
        // An unsigned interval whose members share their sign is a signed interval too.
        if (self.umin ^ self.umax) & sign == 0 {
            self.smin = self.smin.max(signed(width, self.umin));
            self.smax = self.smax.min(signed(width, self.umax));
        }
        // The leading bits on which both unsigned bounds agree are known.
        let shared = all & !low_bits(64 - (self.umin ^ self.umax).leading_zeros());
        self.zeros |= shared & !self.umin;
        self.ones |= shared & self.umin;
        let empty = self.umin > self.umax || self.smin > self.smax || self.zeros & self.ones != 0;
        if empty { Self::unknown(width) } else { self }
    }

    /// What holds where both `self` and `other` hold.
    pub fn intersect(&self, other: &Self) -> Self {
        let (umin, umax) = (self.umin.max(other.umin), self.umax.min(other.umax));
        let (smin, smax) = (self.smin.max(other.smin), self.smax.min(other.smax));
        Self {
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
            umin,
            umax,
            smin,
            smax,
            ..*self
        }
        .sharpened()
    }

    /// What holds where one of `self` and `other` holds.
    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        let (umin, umax) = (self.umin.min(other.umin), self.umax.max(other.umax));
        let (smin, smax) = (self.smin.min(other.smin), self.smax.max(other.smax));
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            umin,
            umax,
            smin,
            smax,
            ..*self
        }
    }

    /// These facts, where further bits are known.
    pub fn with_bits(&self, zeros: u64, ones: u64) -> Self {
        let all = mask(self.width);
        Self {
            zeros: self.zeros | zeros & all,
            ones: self.ones | ones & all,
            ..*self
        }
        .sharpened()
    }

    /// These facts, where the value also lies in `range`.
    pub fn within(&self, range: IntRange) -> Self {
        let mut facts = *self;
        if !range.contains(self.umin) {
            facts.umin = self.umin.max(range.first());
        }
        if !range.contains(self.umax) {
            facts.umax = self.umax.min(range.last());
        }
        if !range.contains(self.smin as u64) {
            facts.smin = self.smin.max(signed(self.width, range.first()));
        }
        if !range.contains(self.smax as u64) {
            facts.smax = self.smax.min(signed(self.width, range.last()));
        }
        facts.sharpened()
    }

    /// These facts, where `self predicate other` also holds.
    pub fn given(&self, predicate: IntPredicate, other: &Self) -> Self {
        use IntPredicate::*;
        let bound = match predicate {
            Eq => return self.intersect(other),
            Ne => other.as_constant(),
            Ult | Ule => Some(other.umax),
            Ugt | Uge => Some(other.umin),
            Slt | Sle => Some(other.smax as u64),
            Sgt | Sge => Some(other.smin as u64),
        };
        bound
            .and_then(|bound| IntRange::satisfying(predicate, self.width, bound))
            .map_or(*self, |r| self.within(r))
    }

    /// True if the value is sure to lie in `range`, and false if it is sure not to.
    #[inline]
    pub fn lies_in(&self, range: IntRange) -> Option<bool> {
        if let Some(answer) = IntRange::new(self.width, self.umin, self.umax).lies_in(range) {
            return Some(answer);
        }
        if let Some(answer) = IntRange::new(self.width, self.smin as u64, self.smax as u64).lies_in(range) {
            return Some(answer);
        }
        // The known bits may still rule out the one member of the range, or the one number outside it.
        if range.span() == 0 {
            return (!self.allows(range.first())).then_some(false);
        }
        let outside = range.complement()?;
        (outside.span() == 0 && !self.allows(outside.first())).then_some(true)
    }

    /// Whether `self predicate other` holds, if that is the same for all their values.
    #[inline]
    pub fn compare(&self, predicate: IntPredicate, other: &Self) -> Option<bool> {
        use IntPredicate::*;
        let less = |a: &Self, b: &Self| {
            let (always, never) = if predicate.is_signed() {
                (a.smax < b.smin, a.smin >= b.smax)
            } else {
                (a.umax < b.umin, a.umin >= b.umax)
            };
            (always || never).then_some(always)
        };
        match predicate {
            Eq | Ne => {
                let differ = self.zeros & other.ones | self.ones & other.zeros != 0
                    || self.umin.max(other.umin) > self.umax.min(other.umax)
                    || self.smin.max(other.smin) > self.smax.min(other.smax);
                let are_constants = self.umin == self.umax && other.umin == other.umax;
                if differ {
                    Some(predicate == Ne)
                } else if are_constants {
                    Some(predicate == Eq)
                } else {
                    None
                }
            }
            Ult | Slt => less(self, other),
            Ugt | Sgt => less(other, self),
            Uge | Sge => less(self, other).map(|holds| !holds),
            Ule | Sle => less(other, self).map(|holds| !holds),
        }
    }

    /// The facts of the value with zeros put above it.
    pub fn zero_extend(&self, width: u32) -> Self {
        if width == self.width {
            return *self;
        }
        let zeros = self.zeros | mask(width) & !mask(self.width);
        Self {
            zeros,
            smin: self.umin as i64,
            smax: self.umax as i64,
            width,
            ..*self
        }
    }

    /// The facts of the value with copies of its sign put above it.
    pub fn sign_extend(&self, width: u32) -> Self {
        let extend = |bits| signed(self.width, bits) as u64 & mask(width);
        Self {
            zeros: extend(self.zeros),
            ones: extend(self.ones),
            umin: extend(self.umin),
            umax: extend(self.umax),
            width,
            ..*self
        }
    }

    /// The facts of the value's lowest bits, for a `trunc` with these flags.
    pub fn truncate(&self, width: u32, flags: Flags) -> Self {
        Self::from_exact(width, self.bounds(), flags).with_bits(self.zeros, self.ones)
    }

    /// Which of `nuw` and `nsw` hold for a `trunc` to `width` bits.
    pub fn truncation_flags(&self, width: u32) -> Flags {
        self.bounds().no_wrap_flags(width)
    }

    /// Which of `nuw` and `nsw` hold for `self op other`, where `op` is `add`, `sub`, `mul` or `shl`.
    #[inline]
    pub fn wrap_flags(&self, op: BinaryOp, other: &Self) -> Flags {
        self.exact_bounds(op, other)
            .map_or(Flags::empty(), |bounds| bounds.no_wrap_flags(self.width))
    }

    #[inline]
    fn bounds(&self) -> ExactBounds {
        ExactBounds {
            unsigned: Interval::new(self.umin, self.umax),
            signed: Interval::new(self.smin, self.smax),
        }
    }

    /// The bounds of `self op other` before wrapping, where `op` is `add`, `sub`, `mul` or `shl`.
    #[inline]
    fn exact_bounds(&self, op: BinaryOp, other: &Self) -> Option<ExactBounds> {
        let (a, b) = (self.bounds(), other.bounds());
        let (unsigned, signed) = match op {
            BinaryOp::Add => (a.unsigned.plus(b.unsigned), a.signed.plus(b.signed)),
            BinaryOp::Sub => (a.unsigned.minus(b.unsigned), a.signed.minus(b.signed)),
            BinaryOp::Mul => (a.unsigned.times_unsigned(b.unsigned), a.signed.times_signed(b.signed)),
            BinaryOp::Shl => {
                let [least, most] = other.shift_amounts();
                let factors = Interval::new(1i128 << least, 1i128 << most);
                (a.unsigned.times_unsigned(factors), a.signed.times_signed(factors))
            }
            _ => return None,
        };
        Some(ExactBounds { unsigned, signed })
    }

    /// The least and greatest amounts by which this shifts. Greater ones give poison.
    #[inline]
    fn shift_amounts(&self) -> [u32; 2] {
        [self.umin, self.umax].map(|amount| amount.min(u64::from(self.width - 1)) as u32)
    }

    /// The intervals, not yet sharpened, of a result with these bounds before wrapping.
    #[inline]
    fn from_exact(width: u32, bounds: ExactBounds, flags: Flags) -> Self {
        let (umin, umax) = bounds.unsigned.wrapped(width, flags.contains(Flags::NUW));
        // Adding the bias maps the signed numbers onto the unsigned ones, in order.
        let bias = (mask(width) >> 1) + 1;
        let biased = bounds.signed.plus(Interval::new(bias, bias));
        let (low, high) = biased.wrapped(width, flags.contains(Flags::NSW));
        let (smin, smax) = (low.wrapping_sub(bias) as i64, high.wrapping_sub(bias) as i64);
        Self {
            zeros: 0,
            ones: 0,
            umin,
            umax,
            smin,
            smax,
            width,
        }
    }

    /// The facts of `self op other`.
    pub fn binary(&self, op: BinaryOp, flags: Flags, other: &Self) -> Self {
        use BinaryOp::*;
        let (a, b) = (self, other);
        let width = self.width;
        let mut out = a
            .exact_bounds(op, b)
            .map_or(Self::unknown(width), |exact| Self::from_exact(width, exact, flags));
        let unknown_bits = |facts: &Self| !(facts.zeros | facts.ones) & mask(width);
        // A bit of a sum is known if it is known in both operands and the two extreme carries agree there.
        let carried = |known: u64, least: u64, greatest: u64| {
            let unsure = (least ^ greatest) | unknown_bits(a) | unknown_bits(b);
            (!known & !unsure, known & !unsure)
        };
        let [least, most] = b.shift_amounts();
        // Each arm gives the known bits, and may narrow the intervals.
        let (zeros, ones) = match op {
            Add => {
                let sum = a.ones.wrapping_add(b.ones);
                carried(
                    sum,
                    sum,
                    sum.wrapping_add(unknown_bits(a)).wrapping_add(unknown_bits(b)),
                )
            }
            Sub => {
                let difference = a.ones.wrapping_sub(b.ones);
                carried(
                    difference,
                    difference.wrapping_sub(unknown_bits(b)),
                    difference.wrapping_add(unknown_bits(a)),
                )
            }
            Mul => (low_bits(a.trailing_zeros() + b.trailing_zeros()), a.ones & b.ones & 1),
            Shl if least == most => (a.zeros << least | low_bits(least), a.ones << least),
            Shl => (low_bits(a.trailing_zeros() + least), 0),
            LShr => {
                (out.umin, out.umax) = (a.umin >> most, a.umax >> least);
                if least == most {
                    (a.zeros >> least, a.ones >> least)
                } else {
                    (0, 0)
                }
            }
            AShr => {
                out.smin = (a.smin >> least).min(a.smin >> most);
                out.smax = (a.smax >> least).max(a.smax >> most);
                let shift = |bits| {
                    if least == most {
                        (signed(width, bits) >> least) as u64
                    } else {
                        0
                    }
                };
                (shift(a.zeros), shift(a.ones))
            }
            UDiv => {
                (out.umin, out.umax) = (a.umin / b.umax.max(1), a.umax / b.umin.max(1));
                (0, 0)
            }
            URem => {
                out.umax = a.umax.min(b.umax.wrapping_sub(1));
                (0, 0)
            }
            SDiv if b.smin > 0 => {
                out.smin = (a.smin / b.smin).min(a.smin / b.smax);
                out.smax = (a.smax / b.smin).max(a.smax / b.smax);
                (0, 0)
            }
            SRem => {
                let limit = b.smin.unsigned_abs().max(b.smax.unsigned_abs()).saturating_sub(1) as i64;
                (out.smin, out.smax) = (a.smin.clamp(-limit, 0), a.smax.clamp(0, limit));
                (0, 0)
            }
            And => {
                out.umax = a.umax.min(b.umax);
                (a.zeros | b.zeros, a.ones & b.ones)
            }
            Or => {
                out.umin = a.umin.max(b.umin);
                (a.zeros & b.zeros, a.ones | b.ones)
            }
            Xor => (a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros),
            _ => (0, 0),
        };
        out.with_bits(zeros, ones)
    }
}
