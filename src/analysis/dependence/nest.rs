//! Nests, the affine functions of their iterations, and the ranges that those cover.

use smallvec::SmallVec;

use crate::analysis::loop_access::OverlapCheck;
use crate::analysis::loops::Loop;
use crate::analysis::scev::{Expr, Recurrence, Scev};
use crate::ir::{Block, Function, IntPredicate, Value};

/// The most loops of a nest.
const MAX_LOOPS: usize = 8;
/// Trip counts and strides are required to stay below this, so that the sum of their products cannot wrap.
pub(super) const MAX_FACTOR: i64 = 1 << 30;

/// `start + stride * iteration + ...`, with a term for each loop of a nest in which it changes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Affine {
    /// Its value in the first iteration of every loop.
    pub start: Expr,
    /// Each of those loops with its stride, the innermost first. No stride changes within the nest.
    pub strides: SmallVec<[(Loop, Expr); 2]>,
}

impl Affine {
    /// What each iteration of a loop adds, unless that is nothing.
    pub fn stride(&self, this: Loop) -> Option<Expr> {
        self.strides
            .iter()
            .find(|&&(of, _)| of == this)
            .map(|&(_, stride)| stride)
    }
}

/// The numbers from `low` to `low + span`, in modular arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// The first.
    pub low: Expr,
    /// How far above it the last lies.
    pub span: Expr,
}

/// How many back edges a loop of a nest takes: `first + growth * iteration`, by the outermost loop's iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Count {
    /// In the first iteration of the outermost loop.
    pub first: Expr,
    /// 0 in a rectangle, and 1 or -1 in a triangle.
    pub growth: i64,
    /// The most in any iteration.
    pub most: Expr,
}

/// A loop and those inside it, each with a trip count that is known before the outermost starts.
///
/// The rows of a triangle are all taken to be as long as the longest.
#[derive(Clone, Debug)]
pub struct Nest {
    root: Loop,
    /// The outermost comes first.
    counts: SmallVec<[(Loop, Count); 4]>,
}

impl Nest {
    /// The nest under `root`. None if a count is unknown, [may be poison](Scev::defined_count), or changes other than
    /// as that of a triangle's rows does.
    pub fn new(func: &Function, scev: &mut Scev<'_>, root: Loop) -> Option<Self> {
        let loops = scev.loops().clone();
        let mut nest = Self {
            root,
            counts: SmallVec::new(),
        };
        for this in loops
            .blocks(root)
            .iter()
            .filter_map(|&block| loops.loop_with_header(block))
        {
            let back_edges = scev.defined_count(func, this)?;
            let Recurrence { start: first, step } = scev.recurrence(back_edges, root)?;
            let growth = scev.as_constant(step).filter(|growth| (-1..=1).contains(growth))?;
            if !scev.is_invariant(first, root) || nest.counts.len() == MAX_LOOPS || this == root && growth != 0 {
                return None;
            }
            let most = if growth > 0 {
                scev.add(first, nest.back_edges(root))
            } else {
                first
            };
            nest.counts.push((this, Count { first, growth, most }));
        }
        Some(nest)
    }

    /// Leaves out the last iteration of the outermost loop. Nothing that is then said of the nest holds for that one.
    pub fn drop_last_iteration(&mut self, scev: &mut Scev<'_>) {
        let (_, count) = &mut self.counts[0];
        count.first = scev.offset(count.first, -1);
        count.most = count.first;
    }

    /// The outermost loop.
    pub fn root(&self) -> Loop {
        self.root
    }

    /// The count of one of its loops. Panics for any other loop.
    pub fn count(&self, this: Loop) -> Count {
        let found = self.counts.iter().find(|&&(of, _)| of == this);
        found.map(|&(_, count)| count).expect("the loop is not of this nest")
    }

    /// The most back edges that one of its loops takes. Panics for any other loop.
    pub fn back_edges(&self, this: Loop) -> Expr {
        self.count(this).most
    }

    /// A loop whose count changes from one outer iteration to the next, if there is one.
    pub fn triangle(&self) -> Option<Loop> {
        self.counts
            .iter()
            .find(|(_, count)| count.growth != 0)
            .map(|&(this, _)| this)
    }

    /// Adds to `check` that a loop never takes more than a modest number of back edges. False if that cannot pass.
    fn limit_count(&self, func: &Function, scev: &mut Scev<'_>, this: Loop, check: &mut OverlapCheck) -> bool {
        let limit = scev.constant(64, MAX_FACTOR);
        let Count { first, growth, most } = self.count(this);
        if growth == 0 {
            return check.require(func, scev, limit, most);
        }
        // With both ends in range and few steps between them, no row's count has wrapped.
        let rows = self.back_edges(self.root);
        let last = scev.add_scaled(first, rows, growth);
        [rows, first, last, most]
            .into_iter()
            .all(|count| check.require(func, scev, limit, count))
    }

    /// An integer or address that `block` uses, extended to 64 bits, as an affine function of the loops around it.
    pub fn affine(
        &self,
        func: &Function,
        scev: &mut Scev<'_>,
        value: Value,
        block: Block,
        signed: bool,
    ) -> Option<Affine> {
        let loops = scev.loops().clone();
        let mut start = scev.extended_in(func, value, block, signed)?;
        let mut strides = SmallVec::new();
        let around = std::iter::successors(loops.loop_of(block), |&this| loops.parent(this));
        for this in around.take_while(|&this| loops.contains_loop(self.root, this)) {
            let recurrence = scev.recurrence(start, this)?;
            if !scev.is_invariant(recurrence.step, self.root) {
                return None;
            }
            if scev.as_constant(recurrence.step) != Some(0) {
                strides.push((this, recurrence.step));
            }
            start = recurrence.start;
        }
        Some(Affine { start, strides })
    }

    /// An interval that holds every value of `affine`, where `check` passes. None if it never would.
    pub fn interval(
        &self,
        func: &Function,
        scev: &mut Scev<'_>,
        affine: &Affine,
        check: &mut OverlapCheck,
    ) -> Option<Interval> {
        let limit = scev.constant(64, MAX_FACTOR);
        let mut low = affine.start;
        let mut span = scev.constant(64, 0);
        for &(this, stride) in &affine.strides {
            let count = self.back_edges(this);
            let (magnitude, sign) = scev.magnitude(stride);
            if !self.limit_count(func, scev, this, check) || !check.require(func, scev, limit, magnitude) {
                return None;
            }
            let travelled = scev.mul(magnitude, count);
            span = scev.add(span, travelled);
            if sign < 0 {
                low = scev.sub(low, travelled);
            }
        }
        Some(Interval { low, span })
    }

    /// A check under which a comparison in `block`, of affine values, holds in every iteration.
    pub fn always_holds(
        &self,
        func: &Function,
        scev: &mut Scev<'_>,
        predicate: IntPredicate,
        operands: [Value; 2],
        block: Block,
    ) -> Option<OverlapCheck> {
        use IntPredicate::*;
        let signed = predicate.is_signed();
        let left = self.affine(func, scev, operands[0], block, signed)?;
        let right = self.affine(func, scev, operands[1], block, signed)?;
        let (predicate, moving, limit) = match (left.strides.is_empty(), right.strides.is_empty()) {
            (_, true) => (predicate, left, right.start),
            (true, false) => (predicate.swapped(), right, left.start),
            // Two values that move in step keep their order unless the greater wraps.
            (false, false) if left.strides == right.strides && matches!(predicate, Ule | Uge) => {
                let (lesser, greater) = if predicate == Ule { (left, right) } else { (right, left) };
                let (low, high) = (
                    scev.as_integer(func, lesser.start),
                    scev.as_integer(func, greater.start),
                );
                let margin = scev.sub(low, high);
                (Ule, lesser, scev.offset(margin, -1))
            }
            (false, false) => return None,
        };
        let mut check = OverlapCheck::default();
        let Interval { low, span } = self.interval(func, scev, &moving, &mut check)?;
        let low = scev.as_integer(func, low);
        let limit = scev.as_integer(func, limit);
        let high = scev.add(low, span);
        // The end that is further from the limit is on the right side of it, with room between them for the rest.
        let (lower, upper) = match predicate.unsigned() {
            Ult | Ule | Ne => (low, limit),
            Ugt | Uge => (limit, high),
            _ => return None,
        };
        let room = scev.sub(upper, lower);
        let needed = scev.offset(span, i64::from(!predicate.holds_when_equal()));
        let bias = if signed { i64::MIN } else { 0 };
        let (lower, upper) = (scev.offset(lower, bias), scev.offset(upper, bias));
        let may_hold =
            check.require(func, scev, room, needed) && (predicate == Ne || check.require(func, scev, upper, lower));
        may_hold.then_some(check)
    }
}
