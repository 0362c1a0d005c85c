//! Nests, the affine functions of their iterations, and the ranges that those cover.

use smallvec::SmallVec;

use crate::analysis::loop_access::OverlapCheck;
use crate::analysis::loops::Loop;
use crate::analysis::scev::{Expr, Scev};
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

/// A loop and those inside it, each with a trip count that is known before the outermost starts.
#[derive(Clone, Debug)]
pub struct Nest {
    root: Loop,
    back_edges: SmallVec<[(Loop, Expr); 4]>,
}

impl Nest {
    /// The nest under `root`. None if a count is unknown, or changes within it as that of a triangle's rows does.
    pub fn new(func: &Function, scev: &mut Scev<'_>, root: Loop) -> Option<Self> {
        let loops = scev.loops().clone();
        let mut back_edges = SmallVec::new();
        for this in loops
            .blocks(root)
            .iter()
            .filter_map(|&block| loops.loop_with_header(block))
        {
            let count = scev.latch_count(func, this).or(scev.trip_count(func, this).bound)?;
            if !scev.is_invariant(count, root) || back_edges.len() == MAX_LOOPS {
                return None;
            }
            back_edges.push((this, count));
        }
        Some(Self { root, back_edges })
    }

    /// The outermost loop.
    pub fn root(&self) -> Loop {
        self.root
    }

    /// The most back edges that one of its loops takes. Panics for any other loop.
    pub fn back_edges(&self, this: Loop) -> Expr {
        let found = self.back_edges.iter().find(|&&(of, _)| of == this);
        found.map(|&(_, count)| count).expect("the loop is not of this nest")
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
            if !check.require(func, scev, limit, count) || !check.require(func, scev, limit, magnitude) {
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
