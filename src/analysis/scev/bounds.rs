//! What bounds a value: the intervals of its parts, and the comparisons that value facts find on the way to it.

use super::expr::limits;
use super::values::Reading;
use super::{Atom, AtomData, Expr, Scev};
use crate::analysis::loops::Loop;
use crate::analysis::value_facts::{Comparison, Constraint, IntRange, Place};
use crate::ir::eval::compare_ints;
use crate::ir::{Function, Inst, IntConstant, IntPredicate, Op, Value};

/// The bounds of a sum that does not wrap.
#[derive(Clone, Copy)]
pub(super) struct FittedRange {
    low: i128,
    high: i128,
    /// The multiple of the modulus that was added to the bounds to move them into the range of the sum's type.
    pub shift: i128,
}

impl Scev<'_> {
    /// The least and greatest value of an expression, as a signed or unsigned number.
    pub fn bounds(&mut self, func: &Function, expr: Expr, signed: bool) -> (i128, i128) {
        match self.fitted_range(func, expr, signed) {
            Some(FittedRange { low, high, .. }) => (low, high),
            None => limits(self.width(expr), signed),
        }
    }

    /// The bounds of a sum, from those of its atoms. None if it may wrap.
    pub(super) fn fitted_range(&mut self, func: &Function, expr: Expr, signed: bool) -> Option<FittedRange> {
        let sum = self.sum(expr).clone();
        let mut low = i128::from(sum.constant);
        let mut high = low;
        for (atom, coefficient) in sum.terms {
            let (atom_low, atom_high) = self.atom_range(func, atom)?;
            let at_low = atom_low.checked_mul(coefficient.into())?;
            let at_high = atom_high.checked_mul(coefficient.into())?;
            low = low.checked_add(at_low.min(at_high))?;
            high = high.checked_add(at_low.max(at_high))?;
        }
        let (min, max) = limits(sum.width, signed);
        let wraps = low.checked_sub(min)? >> sum.width;
        let shift = (wraps << sum.width).checked_neg()?;
        let high = high.checked_add(shift)?;
        if high > max {
            return None;
        }
        Some(FittedRange {
            low: low + shift,
            high,
            shift,
        })
    }

    fn atom_range(&mut self, func: &Function, atom: Atom) -> Option<(i128, i128)> {
        match self.atom(atom) {
            AtomData::Iteration(this) => Some((0, self.trip_count(func, this).greatest?.into())),
            AtomData::Extend { narrow, signed } => Some(self.bounds(func, narrow, signed)),
            AtomData::Quotient(dividend, divisor) => {
                let (low, high) = self.bounds(func, dividend, false);
                Some((low / i128::from(divisor), high / i128::from(divisor)))
            }
            AtomData::Extreme(which, a, b) => {
                let (a_low, a_high) = self.bounds(func, a, which.signed);
                let (b_low, b_high) = self.bounds(func, b, which.signed);
                let pick = if which.greater { i128::max } else { i128::min };
                Some((pick(a_low, b_low), pick(a_high, b_high)))
            }
            AtomData::Product(..) | AtomData::Address(_) => None,
            AtomData::Value(value) => {
                // Either reading will do, as they differ by a multiple of the modulus. The narrower says more.
                let facts = self
                    .value_facts
                    .int(self.ctx, func, value)
                    .filter(|facts| !facts.is_unknown())?;
                let unsigned_span = facts.unsigned_max() - facts.unsigned_min();
                if unsigned_span <= facts.signed_max().abs_diff(facts.signed_min()) {
                    Some((facts.unsigned_min().into(), facts.unsigned_max().into()))
                } else {
                    Some((facts.signed_min().into(), facts.signed_max().into()))
                }
            }
        }
    }

    /// The outcome of comparing a value of a loop with an invariant, if it is the same in every iteration.
    pub fn decide(
        &mut self,
        func: &Function,
        this: Loop,
        predicate: IntPredicate,
        moving: Value,
        fixed: Value,
    ) -> Option<bool> {
        let header = self.loops.header(this);
        if let Some(phi) = moving.as_inst()
            && func.op(phi) == Op::Phi
            && func.block_of(phi) == header
            && func.operands(phi).len() == 2
        {
            for (truth, wanted) in [(true, predicate), (false, predicate.inverse())] {
                if (0..2).all(|edge| self.holds_on_edge(func, phi, edge, wanted, fixed)) {
                    return Some(truth);
                }
            }
        }
        // Otherwise compare both bounds of the value with a constant.
        let fixed = self.ctx.as_int(fixed)?;
        let moving = self.operand(func, moving, header, Reading::Plain)?;
        let (low, high) = self.bounds(func, moving, predicate.is_signed());
        let outcome_at = |bound: i128| compare_ints(predicate, IntConstant::new(fixed.width(), bound as u128), fixed);
        let outcome = outcome_at(low);
        let may_differ_between = predicate.is_equality() && (low..=high).contains(&(fixed.unsigned() as i128));
        if outcome != outcome_at(high) || may_differ_between {
            return None;
        }
        Some(outcome)
    }

    /// Whether `incoming wanted fixed` holds of the value that a phi takes on one of its edges.
    fn holds_on_edge(&self, func: &Function, phi: Inst, edge: usize, wanted: IntPredicate, fixed: Value) -> bool {
        let incoming = func.operand(phi, edge);
        if let (Some(left), Some(right)) = (self.ctx.as_int(incoming), self.ctx.as_int(fixed)) {
            return compare_ints(wanted, left, right);
        }
        let is_zero = self.ctx.as_u64(incoming) == Some(0);
        let question = Constraint::of_comparison(self.ctx, wanted, fixed);
        let implies_wanted = |mut known: Comparison| {
            // Zero is below whatever it differs from.
            if is_zero && known.predicate == IntPredicate::Ne {
                known.predicate = IntPredicate::Ult;
            }
            known.left == incoming && known.constraint(self.ctx).decides(question) == Some(true)
        };
        let place = Place::Edge(func.pred_edge(func.block_of(phi), edge));
        self.value_facts.any_comparison(self.ctx, func, place, implies_wanted)
    }

    /// Whether adding one to `value` at `place`, or taking one from it, is sure not to wrap.
    pub(super) fn has_room(&self, func: &Function, place: Place, value: Value, up: bool, signed: bool) -> bool {
        let Some(width) = func.type_of(self.ctx, value).int_width().filter(|&width| width <= 64) else {
            return false;
        };
        let (min, max) = limits(width, signed);
        let limit = if up { max } else { min };
        let Some(others) = IntRange::satisfying(IntPredicate::Ne, width, limit as u64) else {
            return false;
        };
        let strict = if up { IntPredicate::Ult } else { IntPredicate::Ugt };
        let strict = if signed { strict.signed() } else { strict };
        let excludes_limit = |known: Comparison| {
            known.predicate == strict || known.constraint(self.ctx).decides(Constraint::Within(others)) == Some(true)
        };
        let avoids_limit = |value: Value, place: Place| match self.ctx.as_u64(value) {
            Some(number) => others.contains(number),
            None => {
                let is_wanted = |known: Comparison| known.left == value && excludes_limit(known);
                self.value_facts.any_comparison(self.ctx, func, place, is_wanted)
            }
        };
        if avoids_limit(value, place) {
            return true;
        }
        // A loop that tests at its end shows it for the next iteration, and its guard does for the first.
        let (Some(phi), Some((Op::Phi, &[first, second]))) = (value.as_inst(), func.definition(value)) else {
            return false;
        };
        let on_edge = |index| Place::Edge(func.pred_edge(func.block_of(phi), index));
        avoids_limit(first, on_edge(0)) && avoids_limit(second, on_edge(1))
    }
}
