//! Moving ranges of bytes, and the run-time tests that keep two of them apart.
//!
//! A test compares the distance between two addresses with a length, in unsigned modular arithmetic. Unlike a
//! comparison of end addresses, that stays right when a range that the loop never finishes would wrap.

use smallvec::{SmallVec, smallvec};

use super::{MAX_BYTES, Overlap};
use crate::analysis::loops::Loop;
use crate::analysis::scev::{Expr, Scev};
use crate::ir::{Context, Function};

/// The bytes `start + stride * iteration ..+ size`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// The lowest address in the first iteration.
    pub start: Expr,
    /// How far it moves in each iteration.
    pub stride: i64,
    /// How many bytes it covers in one iteration.
    pub size: u64,
}

impl Span {
    /// How many bytes above this span another lies, where they move in step and that is a constant.
    pub fn gap_to(self, scev: &Scev<'_>, other: Self) -> Option<i64> {
        scev.distance(other.start, self.start)
            .filter(|_| self.stride == other.stride)
    }

    /// The least span that covers both, where they move in step and lie near each other.
    pub fn join(self, scev: &Scev<'_>, other: Self) -> Option<Self> {
        let gap = self.gap_to(scev, other)?;
        let (low, high) = if gap >= 0 { (self, other) } else { (other, self) };
        let size = low.size.max(gap.unsigned_abs() + high.size);
        (size < MAX_BYTES).then_some(Self { size, ..low })
    }

    /// The lowest address and the length of all that this span covers in a loop that takes `count` back edges.
    fn extent(self, scev: &mut Scev<'_>, count: Expr) -> (Expr, Expr) {
        let travelled = scev.scale(count, self.stride.abs());
        let lowest = if self.stride < 0 {
            scev.sub(self.start, travelled)
        } else {
            self.start
        };
        (lowest, scev.offset(travelled, self.size as i64))
    }

    /// When `other` overlaps this span, where their gap is known.
    pub fn overlap(self, scev: &Scev<'_>, other: Self) -> Option<Overlap> {
        // They meet where `low <= distance * stride <= high`.
        let gap = self
            .gap_to(scev, other)
            .filter(|gap| gap.unsigned_abs() < 1 << (scev.width(self.start).max(2) - 2))?;
        let low = 1 - other.size as i64 - gap;
        let high = self.size as i64 - 1 - gap;
        if self.stride == 0 {
            return Some(if (low..=high).contains(&0) {
                Overlap::Always
            } else {
                Overlap::Never
            });
        }
        let (low, high) = if self.stride > 0 { (low, high) } else { (-high, -low) };
        let stride = self.stride.abs();
        // Both quotients are rounded inwards.
        let least = -(-low).div_euclid(stride);
        let distances = least..=high.div_euclid(stride);
        Some(if distances.is_empty() {
            Overlap::Never
        } else {
            Overlap::At(distances)
        })
    }
}

/// A test to be made just before a loop: that two spans stay apart, or that a subscript stays in its range.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OverlapCheck {
    /// It passes if in each pair the first is at least the second, as unsigned numbers.
    pub at_least: SmallVec<[(Expr, Expr); 3]>,
}

impl OverlapCheck {
    /// Adds the test that `left` is at least `right`, unless their bounds decide it. False if it cannot pass.
    pub fn require(&mut self, func: &Function, scev: &mut Scev<'_>, left: Expr, right: Expr) -> bool {
        if left == right || self.at_least.contains(&(left, right)) {
            return true;
        }
        let (left_low, left_high) = scev.bounds(func, left, false);
        let (right_low, right_high) = scev.bounds(func, right, false);
        if left_low < right_high {
            self.at_least.push((left, right));
        }
        left_high >= right_low
    }

    /// Adds the tests of another check.
    pub fn include(&mut self, other: &Self) {
        for test in &other.at_least {
            if !self.at_least.contains(test) {
                self.at_least.push(*test);
            }
        }
    }

    /// A test that no byte of `first` is ever a byte of `second`. It needs a [trip count](Scev::defined_count).
    pub fn whole_loop(
        ctx: &Context,
        func: &Function,
        scev: &mut Scev<'_>,
        this: Loop,
        first: Span,
        second: Span,
    ) -> Option<Self> {
        let width = comparable_width(ctx, func, scev, first, second)?;
        let trips = scev.trip_count(func, this);
        let bound = scev.defined_count(func, this)?;
        let greatest = if trips.bound == Some(bound) {
            trips.greatest.map(i128::from)
        } else {
            let (_, high) = scev.bounds(func, bound, false);
            Some(high)
        };
        let mut at_least = SmallVec::new();
        // With at most so many back edges, the lengths below cannot wrap.
        let limit = (1 << (width - 2)) / first.stride.abs().max(second.stride.abs()).max(1);
        if greatest.is_none_or(|greatest| greatest > limit.into()) {
            at_least.push((scev.constant(64, limit), bound));
        }
        let count = scev.truncate(bound, width);
        let (first, first_length) = first.extent(scev, count);
        let (second, second_length) = second.extent(scev, count);
        at_least.extend([
            (scev.sub(second, first), first_length),
            (scev.sub(first, second), second_length),
        ]);
        // Arrays in one object are often known to be apart, or not.
        let verdict = |&(left, right): &(Expr, Expr)| {
            let left = scev.as_constant(left)?;
            let right = scev.as_constant(right)?;
            Some(left as u64 >= right as u64)
        };
        if at_least.iter().any(|pair| verdict(pair) == Some(false)) {
            return None;
        }
        at_least.retain(|pair| verdict(pair).is_none());
        Some(Self { at_least })
    }

    /// A test that no byte of `later` was a byte of `earlier` in the same iteration or the `window` before it.
    ///
    /// Spans that move in step need just one comparison and no trip count, and pass even inside one array.
    pub fn within(
        ctx: &Context,
        func: &Function,
        scev: &mut Scev<'_>,
        this: Loop,
        earlier: Span,
        later: Span,
        window: u8,
    ) -> Option<Self> {
        if earlier.stride != later.stride {
            return Self::whole_loop(ctx, func, scev, this, earlier, later);
        }
        let width = comparable_width(ctx, func, scev, earlier, later)?;
        let travelled = earlier.stride * i64::from(window);
        let gap = scev.sub(later.start, earlier.start);
        // The gaps at which they overlap are the `length` numbers from `lowest` up.
        let lowest = 1 - later.size as i64 - travelled.max(0);
        let length = (earlier.size + later.size - 1) as i64 + travelled.abs();
        let at_least = smallvec![(scev.offset(gap, -lowest), scev.constant(width, length))];
        (length < 1 << (width - 2)).then_some(Self { at_least })
    }
}

/// The width of two spans' addresses, where comparing them can help: in one address space.
fn comparable_width(ctx: &Context, func: &Function, scev: &mut Scev<'_>, first: Span, second: Span) -> Option<u32> {
    let (first_base, _) = scev.split_pointer(func, first.start)?;
    let (second_base, _) = scev.split_pointer(func, second.start)?;
    let width = scev.width(first.start);
    let is_comparable = width >= 32 && func.type_of(ctx, first_base) == func.type_of(ctx, second_base);
    is_comparable.then_some(width)
}
