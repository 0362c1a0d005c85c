//! What bounds a value: the intervals of its parts, and the branches on the way to it.

use smallvec::SmallVec;

use super::expr::limits;
use super::values::Reading;
use super::{Atom, AtomData, Expr, Scev};
use crate::analysis::loops::Loop;
use crate::ir::eval::compare_ints;
use crate::ir::{BinaryOp, Block, Function, Inst, InstView, IntConstant, IntPredicate, Op, Value};

/// The dominators searched for a branch that guards a block. Beyond them nothing is known.
const MAX_GUARD_BLOCKS: usize = 12;
/// The `and`s and `or`s of one branch condition that are taken apart.
const MAX_CONDITION_PARTS: usize = 8;

/// A comparison that is known to hold.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fact {
    pub predicate: IntPredicate,
    pub left: Value,
    pub right: Value,
}

impl Fact {
    pub fn swapped(self) -> Self {
        Self {
            predicate: self.predicate.swapped(),
            left: self.right,
            right: self.left,
        }
    }
}

pub(super) type Facts = SmallVec<[Fact; 8]>;

/// The bounds of a sum that does not wrap.
#[derive(Clone, Copy)]
pub(super) struct FittedRange {
    low: i128,
    high: i128,
    /// The multiple of the modulus that was added to the bounds to move them into the range of the sum's type.
    pub shift: i128,
}

/// Adds the comparisons that hold when control goes from `from` to `to`. True if one of them alone decides that.
pub(super) fn edge_facts(func: &Function, from: Block, to: Block, facts: &mut Facts) -> bool {
    let InstView::Branch {
        condition,
        if_true,
        if_false,
    } = func.view(func.terminator(from))
    else {
        return false;
    };
    if if_true == if_false {
        return false;
    }
    let mut pending = SmallVec::<[_; 4]>::from_elem((condition, to == if_true), 1);
    for _ in 0..MAX_CONDITION_PARTS {
        let Some((part, truth)) = pending.pop() else { break };
        match (func.definition(part), truth) {
            (Some((Op::ICmp(predicate), &[left, right])), _) => {
                facts.push(Fact {
                    predicate: if truth { predicate } else { predicate.inverse() },
                    left,
                    right,
                });
            }
            (Some((Op::Binary(BinaryOp::And), &[a, b]) | (Op::Select, &[a, b, Value::FALSE])), true)
            | (Some((Op::Binary(BinaryOp::Or), &[a, b]) | (Op::Select, &[a, Value::TRUE, b])), false) => {
                pending.extend([(a, truth), (b, truth)]);
            }
            (Some((Op::Binary(BinaryOp::Xor), &[a, Value::TRUE])), _) => pending.push((a, !truth)),
            _ => {}
        }
    }
    matches!(func.definition(condition), Some((Op::ICmp(_), _)))
}

impl Scev<'_> {
    /// Comparisons that hold in `block`, and on its edge to `next` if that is given.
    pub(super) fn facts_at(&self, func: &Function, block: Block, next: Option<Block>) -> Facts {
        let mut facts = Facts::new();
        if let Some(next) = next {
            edge_facts(func, block, next, &mut facts);
        }
        for at in std::iter::successors(Some(block), |&at| self.dom.idom(at)).take(MAX_GUARD_BLOCKS) {
            let entry = match self.loops.loop_with_header(at) {
                Some(this) => self.ends(func, this).map(|ends| func.preds(at)[ends.entry]),
                None => func.single_pred(at),
            };
            if let Some(pred) = entry {
                edge_facts(func, pred, at, &mut facts);
            }
        }
        facts
    }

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
        let implies_wanted = |fact: Fact| {
            // Zero is below whatever it differs from.
            let known = if is_zero && fact.predicate == IntPredicate::Ne {
                IntPredicate::Ult
            } else {
                fact.predicate
            };
            let is_implied = wanted == known || (wanted == IntPredicate::Ne && !known.holds_when_equal());
            fact.left == incoming && fact.right == fixed && is_implied
        };
        let block = func.block_of(phi);
        let facts = self.facts_at(func, func.preds(block)[edge], Some(block));
        facts
            .into_iter()
            .flat_map(|fact| [fact, fact.swapped()])
            .any(implies_wanted)
    }

    /// Whether adding one to `value` in `block`, or taking one from it, is sure not to wrap.
    pub(super) fn has_room(&self, func: &Function, value: Value, block: Block, up: bool, signed: bool) -> bool {
        let Some(width) = func.type_of(self.ctx, value).int_width().filter(|&width| width <= 64) else {
            return false;
        };
        let (min, max) = limits(width, signed);
        let limit = if up { max } else { min };
        let as_number = |value| {
            let int = self.ctx.as_int(value)?;
            Some(if signed { int.signed() } else { int.unsigned() as i128 })
        };
        let strict = if up { IntPredicate::Ult } else { IntPredicate::Ugt };
        let strict = if signed { strict.signed() } else { strict };
        let avoids_limit = |value, block, next| {
            if let Some(number) = as_number(value) {
                return number != limit;
            }
            let excludes_limit = |fact: Fact| {
                let differs = fact.predicate == IntPredicate::Ne && as_number(fact.right) == Some(limit);
                fact.left == value && (fact.predicate == strict || differs)
            };
            let facts = self.facts_at(func, block, next);
            facts
                .into_iter()
                .flat_map(|fact| [fact, fact.swapped()])
                .any(excludes_limit)
        };
        if avoids_limit(value, block, None) {
            return true;
        }
        // A loop that tests at its end shows it for the next iteration, and its guard does for the first.
        let Some(inst) = value.as_inst() else {
            return false;
        };
        let InstView::Phi {
            values: &[a, b],
            preds: &[from_a, from_b],
        } = func.view(inst)
        else {
            return false;
        };
        let join = Some(func.block_of(inst));
        avoids_limit(a, from_a, join) && avoids_limit(b, from_b, join)
    }
}
