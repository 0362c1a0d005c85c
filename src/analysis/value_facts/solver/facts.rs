//! Turning what branches have tested into rows, once the search comes near it.

use super::sum::{Sum, VariableId};
use super::system::{Interval, Meaning, Sign, System};
use super::values::READ_DEPTH;
use crate::analysis::value_facts::cached::{Fact, Mentions, Place};
use crate::analysis::value_facts::conditions::{Constraint, for_each_consequence};
use crate::analysis::value_facts::range::IntRange;
use crate::analysis::value_facts::transfer::CheckedOp;
use crate::ir::{Block, IntPredicate, Type, Value};

/// Given `x predicate y` for an order, the sum that is not negative.
pub(super) fn slack(predicate: IntPredicate, x: Sum, y: Sum) -> Sum {
    let difference = match predicate.unsigned() {
        IntPredicate::Ult | IntPredicate::Ule => y - x,
        _ => x - y,
    };
    difference - i128::from(!predicate.holds_when_equal())
}

/// Whether a fact can give a row that no other fact of the same test gives.
pub(super) fn is_worth_keeping(fact: &Fact) -> bool {
    match fact.constraint {
        Constraint::Within(_) => !fact.mentions.is_empty(),
        // A relation between two variables is reported of both.
        Constraint::Relation(_, other) => fact.subject.bits() < other.bits(),
        Constraint::Bits { .. } => false,
    }
}

impl System<'_> {
    /// Notes the facts that hold at `place`, but for those that hold at the end of the dominator `stop`.
    pub fn add_facts_at(&mut self, place: Place, stop: Option<Block>) {
        let query = self.query;
        query.facts.for_each_fact(query.ctx, query.func, place, stop, |fact| {
            if is_worth_keeping(fact) {
                self.dormant.push(*fact);
            }
        });
    }

    /// Adds the rows of the facts that may bear on these values.
    pub fn wake_facts(&mut self, mentions: Mentions) {
        let mut index = 0;
        while let Some(&fact) = self.dormant.get(index) {
            if fact.mentions.overlaps(mentions) {
                self.dormant.remove(index);
                self.assume_fact(fact.subject, fact.constraint);
            } else {
                index += 1;
            }
        }
    }

    /// Adds all that the place and the instructions say of a variable.
    pub fn add_rows_about(&mut self, id: VariableId) {
        self.define(id, READ_DEPTH);
        self.wake_facts(match self.variable(id).meaning {
            Meaning::Value(value, _) | Meaning::Quotient(value, _) => Mentions::of_value(value),
            Meaning::Iterations(header) => Mentions::of_header(header),
        });
    }

    pub fn assume_condition(&mut self, condition: Value, truth: bool) {
        for_each_consequence(
            self.query.ctx,
            self.query.func,
            condition,
            truth,
            &mut |subject, constraint| {
                self.assume_fact(subject, constraint);
            },
        );
    }

    fn assume_fact(&mut self, subject: Value, constraint: Constraint) {
        let Some(width) = self.query.width_of(subject) else {
            return;
        };
        match constraint {
            Constraint::Within(range) if width == 1 => {
                if !range.contains(1) {
                    self.assume_no_overflow(subject);
                }
            }
            Constraint::Within(range) => self.assume_in_range(subject, range),
            Constraint::Relation(predicate, other) => self.assume_comparison(predicate, subject, other),
            Constraint::Bits { .. } => {}
        }
    }

    fn assume_no_overflow(&mut self, bit: Value) {
        let Some(checked) = CheckedOp::with_overflow_bit(self.query.ctx, self.query.func, bit) else {
            return;
        };
        let Some(width) = self.query.width_of(checked.left) else {
            return;
        };
        let sign = Sign::of_flag(checked.no_wrap);
        if let Some(result) = self.arithmetic(checked.op, checked.left, checked.right, sign, READ_DEPTH) {
            self.assume_within(result, sign.limits(width));
        }
    }

    fn assume_in_range(&mut self, subject: Value, range: IntRange) {
        let width = range.width();
        let number = |bits: u64, sign| match sign {
            Sign::Unsigned => i128::from(bits),
            Sign::Signed => i128::from((bits << (64 - width)) as i64 >> (64 - width)),
        };
        let interval = |sign| Interval {
            min: number(range.first(), sign),
            max: number(range.last(), sign),
        };
        let excluded = range.complement().filter(|outside| outside.span() == 0);
        if let Some(excluded) = excluded {
            let constant = self.query.ctx.int(Type::int(width), excluded.first().into());
            let sign = self.natural_sign(subject, constant);
            let moving = self.read_unwrapped(subject, sign);
            self.assume_different(moving, Sum::constant(number(excluded.first(), sign)));
            if self.query.as_moving(subject).is_none() && sign == Sign::Unsigned {
                return;
            }
        }
        // Read the range as the comparison that it came from did.
        let signed_limits = Sign::Signed.limits(width);
        let signed = interval(Sign::Signed);
        let is_signed = signed.min == signed_limits.min || signed.max == signed_limits.max;
        let sign = if is_signed || range.first() > range.last() {
            Sign::Signed
        } else {
            Sign::Unsigned
        };
        let bounds = interval(sign);
        if bounds.min <= bounds.max {
            let sum = self.read(subject, sign);
            self.assume_within(sum, bounds);
        }
    }

    pub fn assume_comparison(&mut self, predicate: IntPredicate, x: Value, y: Value) {
        match predicate {
            IntPredicate::Eq => {
                let sign = self.natural_sign(x, y);
                let (x, y) = (self.read(x, sign), self.read(y, sign));
                self.assume_equal(x, y);
            }
            IntPredicate::Ne => {
                let sign = self.natural_sign(x, y);
                let (x, y) = (self.read_unwrapped(x, sign), self.read_unwrapped(y, sign));
                self.assume_different(x, y);
            }
            _ => {
                let sign = Sign::of_predicate(predicate);
                let (x, y) = (self.read(x, sign), self.read(y, sign));
                self.assume(slack(predicate, x, y));
            }
        }
    }

    /// A sum that is congruent to `value`, in terms of iterations if it is a counter. Values that differ have
    /// different sums, whether they have wrapped or not.
    fn read_unwrapped(&mut self, value: Value, sign: Sign) -> Sum {
        match self.query.as_moving(value) {
            Some((counter, offset)) => self.unwrapped(counter, sign, READ_DEPTH) + offset,
            None => self.read(value, sign),
        }
    }

    /// The reading in which most is likely to be known of two values that are tested for equality.
    pub fn natural_sign(&self, x: Value, y: Value) -> Sign {
        let sign_of = |value: Value| {
            if self.query.ctx.as_i64(value).is_some_and(|constant| constant < 0) {
                return Some(Sign::Signed);
            }
            let (counter, _) = self.query.as_moving(value)?;
            let wanted = self.query.sign;
            [wanted, wanted.other()]
                .into_iter()
                .find(|&sign| counter.is_exact(sign))
        };
        sign_of(x).or_else(|| sign_of(y)).unwrap_or(self.query.sign)
    }
}
