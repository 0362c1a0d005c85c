//! What bounds a value: the intervals of its parts, and the branches on the way to it.

use smallvec::SmallVec;

use super::expr::limits;
use super::values::Reading;
use super::{Atom, AtomData, Expr, Scev};
use crate::analysis::loops::Loop;
use crate::ir::eval::compare_ints;
use crate::ir::{BinaryOp, Block, Function, InstView, IntConstant, IntPredicate, Op, Value};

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
        self.fitted_range(func, expr, signed)
            .map_or(limits(self.width(expr), signed), |fitted| fitted.0)
    }

    /// The bounds of a sum that cannot wrap, and the multiple of its modulus that moved them into its type's range.
    pub(super) fn fitted_range(&mut self, func: &Function, expr: Expr, signed: bool) -> Option<((i128, i128), i128)> {
        let sum = self.sum(expr).clone();
        let (mut low, mut high) = (i128::from(sum.constant), i128::from(sum.constant));
        for (atom, coefficient) in sum.terms {
            let (least, most) = self.atom_range(func, atom)?;
            let (a, b) = (
                least.checked_mul(coefficient.into())?,
                most.checked_mul(coefficient.into())?,
            );
            (low, high) = (low.checked_add(a.min(b))?, high.checked_add(a.max(b))?);
        }
        let (min, max) = limits(sum.width, signed);
        let shift = (low.checked_sub(min)? >> sum.width << sum.width).checked_neg()?;
        (high.checked_add(shift)? <= max).then(|| ((low + shift, high + shift), shift))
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
                let (a, b) = (self.bounds(func, a, which.signed), self.bounds(func, b, which.signed));
                let pick = if which.greater { i128::max } else { i128::min };
                Some((pick(a.0, b.0), pick(a.1, b.1)))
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
        let phi = moving
            .as_inst()
            .filter(|&inst| func.op(inst) == Op::Phi && func.block_of(inst) == header);
        if let Some(phi) = phi.filter(|&phi| func.operands(phi).len() == 2) {
            let holds_on = |wanted: IntPredicate, edge| {
                let (incoming, from) = (func.operand(phi, edge), func.preds(header)[edge]);
                if let (Some(left), Some(right)) = (self.ctx.as_int(incoming), self.ctx.as_int(fixed)) {
                    return compare_ints(wanted, left, right);
                }
                let is_zero = self.ctx.as_u64(incoming) == Some(0);
                self.facts_at(func, from, Some(header))
                    .into_iter()
                    .flat_map(|fact| [fact, fact.swapped()])
                    .any(|fact| {
                        let known = if is_zero && fact.predicate == IntPredicate::Ne {
                            IntPredicate::Ult
                        } else {
                            fact.predicate
                        };
                        (fact.left, fact.right) == (incoming, fixed)
                            && (wanted == known || wanted == IntPredicate::Ne && !known.holds_when_equal())
                    })
            };
            for (truth, wanted) in [(true, predicate), (false, predicate.inverse())] {
                if (0..2).all(|edge| holds_on(wanted, edge)) {
                    return Some(truth);
                }
            }
        }
        let (fixed, signed) = (self.ctx.as_int(fixed)?, predicate.is_signed());
        let moving = self.operand(func, moving, header, Reading::Plain)?;
        let (low, high) = self.bounds(func, moving, signed);
        let [at_low, at_high] =
            [low, high].map(|end| compare_ints(predicate, IntConstant::new(fixed.width(), end as u128), fixed));
        let is_monotone = !predicate.is_equality() || !(low..=high).contains(&(fixed.unsigned() as i128));
        (at_low == at_high && is_monotone).then_some(at_low)
    }

    /// Whether adding one to `value` in `block`, or taking one from it, is sure not to wrap.
    pub(super) fn has_room(&self, func: &Function, value: Value, block: Block, up: bool, signed: bool) -> bool {
        let Some(width) = func.type_of(self.ctx, value).int_width().filter(|&width| width <= 64) else {
            return false;
        };
        let (min, max) = limits(width, signed);
        let is_limit = |value| {
            let number = self
                .ctx
                .as_int(value)
                .map(|int| if signed { int.signed() } else { int.unsigned() as i128 });
            number.map(|number| number == if up { max } else { min })
        };
        let strict = if up { IntPredicate::Ult } else { IntPredicate::Ugt };
        let strict = if signed { strict.signed() } else { strict };
        let avoids_limit = |value, block, next| match is_limit(value) {
            Some(is_limit) => !is_limit,
            None => self
                .facts_at(func, block, next)
                .into_iter()
                .flat_map(|fact| [fact, fact.swapped()])
                .any(|fact| {
                    let differs = fact.predicate == IntPredicate::Ne && is_limit(fact.right) == Some(true);
                    fact.left == value && (fact.predicate == strict || differs)
                }),
        };
        // A loop that tests at its end shows it for the next iteration, and its guard does for the first.
        let on_each_edge = || match value.as_inst().map(|inst| (func.view(inst), func.block_of(inst))) {
            Some((
                InstView::Phi {
                    values: &[a, b],
                    preds: &[from_a, from_b],
                },
                home,
            )) => avoids_limit(a, from_a, Some(home)) && avoids_limit(b, from_b, Some(home)),
            _ => false,
        };
        avoids_limit(value, block, None) || on_each_edge()
    }
}
