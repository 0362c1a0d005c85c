//! Deciding a comparison quickly, from the facts and constraints of its operands. Both the cached and the scoped form
//! of the analysis answer with this.

use super::conditions::Constraint;
use super::int::{IntFacts, tracked_width};
use super::range::IntRange;
use super::transfer::facts_from_operands;
use crate::ir::{BinaryOp, CastOp, Context, Flags, Function, IntPredicate, Intrinsic, Op, Value};

/// How many steps a chain of inequalities may have.
const CHAIN_BUDGET: u32 = 3;

/// What is known at one place.
pub(super) trait Knowledge {
    /// The facts of an integer of a tracked width, with its constraints applied.
    fn int(&self, ctx: &Context, func: &Function, value: Value) -> IntFacts;

    /// The nearest few things that branches and assumptions say of `value`.
    fn constraints(&self, value: Value) -> impl Iterator<Item = Constraint>;
}

/// The facts of `value`, with what has been learnt of its first operand since it was defined.
#[inline]
pub(super) fn refined_facts(ctx: &Context, func: &Function, known: &impl Knowledge, value: Value) -> IntFacts {
    let facts = known.int(ctx, func, value);
    let Some(inst) = value.as_inst() else {
        return facts;
    };
    let follows_operand = matches!(
        func.op(inst),
        Op::Binary(_) | Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc)
    );
    if !follows_operand || known.constraints(func.operand(inst, 0)).next().is_none() {
        return facts;
    }
    facts.intersect(&facts_from_operands(ctx, func, inst, |operand| {
        known.int(ctx, func, operand)
    }))
}

#[inline]
fn by_constraints(known: &impl Knowledge, value: Value, question: Constraint) -> Option<bool> {
    known
        .constraints(value)
        .find_map(|constraint| constraint.decides(question))
}

/// Whether the integer `value` lies in `range`, if that is known.
#[inline]
pub(super) fn lies_in(
    ctx: &Context,
    func: &Function,
    known: &impl Knowledge,
    value: Value,
    range: IntRange,
) -> Option<bool> {
    let by_facts = refined_facts(ctx, func, known, value).lies_in(range);
    by_facts.or_else(|| by_constraints(known, value, Constraint::Within(range)))
}

/// Whether `x predicate y` holds, if that is known.
pub(super) fn decide(
    ctx: &Context,
    func: &Function,
    known: &impl Knowledge,
    predicate: IntPredicate,
    x: Value,
    y: Value,
) -> Option<bool> {
    let question = Constraint::of_comparison(ctx, predicate, y);
    if let Constraint::Within(range) = question {
        return lies_in(ctx, func, known, x, range);
    }
    if let Some(answer) = by_constraints(known, x, question) {
        return Some(answer);
    }
    tracked_width(func.type_of(ctx, x))?;
    let by_facts = refined_facts(ctx, func, known, x).compare(predicate, &refined_facts(ctx, func, known, y));
    let chains = Chains {
        ctx,
        func,
        known,
        is_signed: predicate.is_signed(),
    };
    by_facts.or_else(|| chains.decide(predicate, x, y))
}

/// Finds short chains of values in rising order, such as `i - 1 < i < min(n, m) <= n`.
struct Chains<'a, K> {
    ctx: &'a Context,
    func: &'a Function,
    known: &'a K,
    is_signed: bool,
}

impl<K: Knowledge> Chains<'_, K> {
    fn decide(&self, predicate: IntPredicate, x: Value, y: Value) -> Option<bool> {
        // The comparison is `truth` exactly where `low < high`.
        let (low, high, truth) = match predicate.unsigned() {
            IntPredicate::Ult => (x, y, true),
            IntPredicate::Uge => (x, y, false),
            IntPredicate::Ugt => (y, x, true),
            IntPredicate::Ule => (y, x, false),
            _ => return None,
        };
        if self.rises(low, high, 1, CHAIN_BUDGET) {
            return Some(truth);
        }
        self.rises(high, low, 0, CHAIN_BUDGET).then_some(!truth)
    }

    /// Whether `high` is known to exceed `low` by at least `gap`.
    fn rises(&self, low: Value, high: Value, gap: i64, depth: u32) -> bool {
        if low == high || depth == 0 {
            return low == high && gap <= 0;
        }
        // Given that `middle` exceeds `low` by at least `step`.
        let through =
            |middle: Value, step: i64| !middle.is_constant() && self.rises(middle, high, gap - step, depth - 1);
        let by_branch = |constraint| match constraint {
            Constraint::Relation(order, middle) if order.is_signed() == self.is_signed => match order.unsigned() {
                IntPredicate::Ult => through(middle, 1),
                IntPredicate::Ule => through(middle, 0),
                _ => false,
            },
            _ => false,
        };
        if self.known.constraints(low).any(by_branch) {
            return true;
        }
        let Some(inst) = low.as_inst() else {
            return false;
        };
        let (ctx, func) = (self.ctx, self.func);
        match (func.op(inst), func.operands(inst)) {
            (Op::Binary(BinaryOp::Add), &[from, amount]) => {
                let Some(amount) = ctx.as_i64(amount).and_then(|amount| i32::try_from(amount).ok()) else {
                    return false;
                };
                // Wrapping upwards only makes a sum less, so only a step down must be exact.
                let is_at_most_exact = amount >= 0
                    || match self.is_signed {
                        true => func.flags(inst).contains(Flags::NSW),
                        false => self.known.int(ctx, func, from).unsigned_min() >= amount.unsigned_abs().into(),
                    };
                is_at_most_exact && through(from, -i64::from(amount))
            }
            (Op::Call(..), &[_, x, y]) => {
                let min = if self.is_signed {
                    Intrinsic::SMin
                } else {
                    Intrinsic::UMin
                };
                func.intrinsic(ctx, inst) == Some(min) && (through(x, 0) || through(y, 0))
            }
            _ if self.is_signed => false,
            (Op::Binary(BinaryOp::LShr | BinaryOp::UDiv), &[from, _]) => through(from, 0),
            (Op::Binary(BinaryOp::Sub), &[from, _]) => func.flags(inst).contains(Flags::NUW) && through(from, 0),
            (Op::Binary(BinaryOp::And), &[x, y]) => through(x, 0) || through(y, 0),
            (Op::Binary(BinaryOp::URem), &[_, divisor]) => through(divisor, 1),
            _ => false,
        }
    }
}
