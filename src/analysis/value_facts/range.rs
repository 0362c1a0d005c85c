//! Intervals of integers that may wrap round: exactly the sets that one comparison with a constant can describe.

use crate::ir::IntPredicate;

/// The lowest `width` bits, for a width from 1 to 64.
#[inline]
pub(super) fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// The integers of at most 64 bits from one up to another, both included, wrapping past the greatest. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntRange {
    first: u64,
    last: u64,
    width: u32,
}

impl IntRange {
    /// From `first` up to `last`, both cut to `width` bits. Panics unless the width is from 1 to 64.
    #[inline]
    pub fn new(width: u32, first: u64, last: u64) -> Self {
        assert!((1..=64).contains(&width), "ranges describe integers of at most 64 bits");
        Self {
            first: first & mask(width),
            last: last & mask(width),
            width,
        }
    }

    /// Every `x` for which `x predicate constant` holds; none if there is no such `x`.
    #[inline]
    pub fn satisfying(predicate: IntPredicate, width: u32, constant: u64) -> Option<Self> {
        use IntPredicate::*;
        let constant = constant & mask(width);
        let least = if predicate.is_signed() { 1 << (width - 1) } else { 0u64 };
        let greatest = least.wrapping_sub(1) & mask(width);
        let (below, above) = (constant.wrapping_sub(1), constant.wrapping_add(1));
        let (first, last) = match predicate {
            Eq => (constant, constant),
            Ne => (above, below),
            Ule | Sle => (least, constant),
            Uge | Sge => (constant, greatest),
            Ult | Slt if constant != least => (least, below),
            Ugt | Sgt if constant != greatest => (above, greatest),
            _ => return None,
        };
        Some(Self::new(width, first, last))
    }

    /// The width in bits.
    pub fn width(self) -> u32 {
        self.width
    }

    /// The first member.
    pub fn first(self) -> u64 {
        self.first
    }

    /// The last member.
    pub fn last(self) -> u64 {
        self.last
    }

    /// One less than the number of members.
    #[inline]
    pub fn span(self) -> u64 {
        self.position(self.last)
    }

    /// How far `value` lies above the first member, wrapping.
    #[inline]
    fn position(self, value: u64) -> u64 {
        value.wrapping_sub(self.first) & mask(self.width)
    }

    /// Whether every integer of the width is a member.
    #[inline]
    pub fn is_full(self) -> bool {
        self.span() == mask(self.width)
    }

    /// Whether `value` is a member.
    #[inline]
    pub fn contains(self, value: u64) -> bool {
        self.position(value) <= self.span()
    }

    /// Whether every member of `other` is a member.
    #[inline]
    pub fn covers(self, other: Self) -> bool {
        let (first, last) = (self.position(other.first), self.position(other.last));
        first <= last && last <= self.span() || self.is_full()
    }

    /// True if all members lie in `other`, and false if none does.
    #[inline]
    pub fn lies_in(self, other: Self) -> Option<bool> {
        if other.covers(self) {
            Some(true)
        } else {
            other.complement()?.covers(self).then_some(false)
        }
    }

    /// All the other integers, if there are any.
    #[inline]
    pub fn complement(self) -> Option<Self> {
        (!self.is_full()).then(|| Self::new(self.width, self.last.wrapping_add(1), self.first.wrapping_sub(1)))
    }

    /// Each member plus `offset`.
    #[inline]
    pub fn shifted(self, offset: u64) -> Self {
        Self::new(
            self.width,
            self.first.wrapping_add(offset),
            self.last.wrapping_add(offset),
        )
    }

    /// The members of both together, if they form one range.
    pub fn exact_union(self, other: Self) -> Option<Self> {
        // The union, if `tail` starts within `head` or just after it.
        let extend = |head: Self, tail: Self| {
            let start = head.position(tail.first);
            if start > head.span().saturating_add(1) {
                return None;
            }
            let span = start.saturating_add(tail.span()).clamp(head.span(), mask(head.width));
            Some(Self::new(head.width, head.first, head.first.wrapping_add(span)))
        };
        extend(self, other).or_else(|| extend(other, self))
    }

    /// A predicate and constant that exactly the members satisfy, if there are such. It prefers `eq` and `ne`, and is
    /// otherwise strict.
    pub fn as_comparison(self) -> Option<(IntPredicate, u64)> {
        let outside = self.complement()?;
        let sign = 1 << (self.width - 1);
        Some(match self {
            _ if self.span() == 0 => (IntPredicate::Eq, self.first),
            _ if outside.span() == 0 => (IntPredicate::Ne, outside.first),
            _ if self.first == sign => (IntPredicate::Slt, outside.first),
            _ if outside.first == sign => (IntPredicate::Sgt, outside.last),
            _ if self.first == 0 => (IntPredicate::Ult, outside.first),
            _ if outside.first == 0 => (IntPredicate::Ugt, outside.last),
            _ => return None,
        })
    }
}
