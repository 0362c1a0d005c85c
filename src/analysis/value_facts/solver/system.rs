//! A system of inequalities: the variables that values have been read as, and the rows that relate them.

use std::cell::Cell;

use smallvec::SmallVec;

use super::sum::{Sum, Term, VariableId};
use crate::analysis::value_facts::cached::{Fact, ValueFacts};
use crate::ir::{Block, Context, Flags, Function, IntPredicate, Type, Value};

/// How many rows a system may have. A set of them fits a `u128`.
const MAX_ROWS: usize = 128;

/// How the bits of a value are read as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Unsigned,
    Signed,
}

impl Sign {
    pub fn of_predicate(predicate: IntPredicate) -> Self {
        if predicate.is_signed() {
            Self::Signed
        } else {
            Self::Unsigned
        }
    }

    pub fn of_flag(no_wrap: Flags) -> Self {
        if no_wrap == Flags::NSW {
            Self::Signed
        } else {
            Self::Unsigned
        }
    }

    pub fn other(self) -> Self {
        match self {
            Self::Unsigned => Self::Signed,
            Self::Signed => Self::Unsigned,
        }
    }

    /// The flag by which arithmetic is exact in this reading.
    pub fn no_wrap(self) -> Flags {
        match self {
            Self::Unsigned => Flags::NUW,
            Self::Signed => Flags::NSW,
        }
    }

    /// The numbers that `width` bits can stand for.
    pub fn limits(self, width: u32) -> Interval {
        match self {
            Self::Unsigned => Interval {
                min: 0,
                max: (1 << width) - 1,
            },
            Self::Signed => Interval {
                min: -(1 << (width - 1)),
                max: (1 << (width - 1)) - 1,
            },
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    pub min: i128,
    pub max: i128,
}

/// What a variable stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// An integer or an address, which is not poison.
    Value(Value, Sign),
    /// An unsigned value divided by a constant, rounded down.
    Quotient(Value, u32),
    /// How often a back edge to this header has been taken since its loop was entered. It has no upper bound.
    Iterations(Block),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Variable {
    pub meaning: Meaning,
    pub bounds: Interval,
    pub order: Order,
    /// Whether the rows that follow from its instruction have been added.
    pub is_defined: bool,
    /// Whether the guesses about it have been added.
    pub has_conjectures: bool,
}

/// A key that grows along every path from the entry. The phis of one block have the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Order {
    /// One more than the rank of the block; 0 for an argument.
    block: u32,
    sequence: u64,
    /// The iterations of a loop come before its phis, and a value before its quotients.
    tier: u8,
}

/// How far the guard of a row has been proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Holds,
    Untried,
    /// The row may not be used, or it would justify itself.
    BeingProved,
    Failed,
}

/// `sum >= 0`, provided that `guard >= 0`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    pub sum: Sum,
    pub guard: Sum,
    pub status: Status,
    /// Whether the row is its own guard.
    pub is_conjecture: bool,
    /// Rows that bound the same thing from both sides share this, since a proof that uses both goes in a circle.
    pub group: u8,
}

/// A goal for which no proof was found.
#[derive(Clone, Copy)]
pub(super) struct Failure {
    pub goal: Sum,
    /// The search from a shorter chain has more freedom, and may still succeed.
    pub chain_length: u32,
    /// Whether deeper nesting might find one.
    pub wanted_nesting: bool,
}

/// A value that has been read, and what as.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub value: Value,
    pub sign: Sign,
    pub sum: Sum,
}

/// A multiple of something, apart from any one system.
#[derive(Clone, Copy)]
pub(super) struct ClaimTerm {
    pub meaning: Meaning,
    pub coefficient: i32,
}

/// That a sum is non-negative in every iteration of a loop in which its values are not poison.
#[derive(Clone)]
pub(super) struct Claim {
    pub header: Block,
    pub constant: i128,
    pub terms: SmallVec<[ClaimTerm; 4]>,
}

/// What all the systems of one question share.
pub(super) struct Query<'a> {
    pub ctx: &'a Context,
    pub func: &'a Function,
    pub facts: &'a ValueFacts,
    /// The reading of the question.
    pub sign: Sign,
    /// How many steps are left.
    pub fuel: Cell<u32>,
    /// Whether a case split or an induction was passed up, for want of nesting.
    pub wanted_nesting: Cell<bool>,
}

impl Query<'_> {
    /// Takes steps from the budget, if there are so many.
    pub fn spend(&self, steps: u32) -> bool {
        let left = self.fuel.get();
        self.fuel.set(left.saturating_sub(steps));
        left >= steps
    }

    /// The width of a type whose values can be read as numbers: an integer of at most 64 bits, or a plain address.
    pub fn width(&self, ty: Type) -> Option<u32> {
        let width = match ty {
            Type::PTR => {
                let width = self.ctx.layout().pointer_width(0);
                self.ctx.index_type(ty).int_width().filter(|&index| index == width)?
            }
            _ => ty.int_width()?,
        };
        (width <= 64).then_some(width)
    }

    pub fn width_of(&self, value: Value) -> Option<u32> {
        self.width(self.func.type_of(self.ctx, value))
    }

    /// Whether `value` is the same all through the loop with this header.
    pub fn is_invariant(&self, header: Block, value: Value) -> bool {
        value.as_inst().is_none_or(|inst| {
            let home = self.func.block_of(inst);
            home != header && self.facts.dom.dominates(home, header)
        })
    }

    fn order(&self, meaning: Meaning) -> Order {
        let rank = |block| self.facts.dom.rank(block).saturating_add(1);
        let (value, tier) = match meaning {
            Meaning::Iterations(header) => {
                return Order {
                    block: rank(header),
                    ..Order::default()
                };
            }
            Meaning::Value(value, _) => (value, 1),
            Meaning::Quotient(value, _) => (value, 2),
        };
        match value.as_inst() {
            Some(inst) => Order {
                block: rank(self.func.block_of(inst)),
                sequence: self.func.sequence(inst),
                tier,
            },
            None => Order {
                tier,
                ..Order::default()
            },
        }
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.facts.dom.dominates(to, from)
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.func
            .preds(block)
            .iter()
            .any(|&pred| self.is_back_edge(pred, block))
    }
}

/// What is known at one place, under the assumptions of one case.
///
/// Every value that has been read is known not to be poison: it is an operand of the question, or a branch has tested
/// it, or it would have made one of those poison. That is why flags and ranges can be trusted.
#[derive(Clone)]
pub(super) struct System<'a> {
    pub query: &'a Query<'a>,
    pub variables: Vec<Variable>,
    pub readings: Vec<Reading>,
    pub rows: Vec<Row>,
    /// The facts of the place that have not yet seemed relevant.
    pub dormant: Vec<Fact>,
    pub failures: Vec<Failure>,
    /// The hypothesis of an induction, until the phis in it have been read.
    pub hypothesis: Option<Claim>,
    /// How many more case splits and inductions may be nested.
    pub nesting: u32,
}

impl<'a> System<'a> {
    pub fn new(query: &'a Query<'a>, nesting: u32) -> Self {
        Self {
            query,
            variables: Vec::with_capacity(16),
            readings: Vec::with_capacity(16),
            rows: Vec::with_capacity(16),
            dormant: Vec::new(),
            failures: Vec::new(),
            hypothesis: None,
            nesting,
        }
    }

    /// Allows deeper nesting, and forgets what failed for want of it.
    pub fn retry_with_nesting(&mut self, nesting: u32) {
        self.nesting = nesting;
        self.failures.retain(|failure| !failure.wanted_nesting);
        for row in &mut self.rows {
            if row.status == Status::Failed {
                row.status = Status::Untried;
            }
        }
    }

    pub fn variable(&self, id: VariableId) -> &Variable {
        &self.variables[usize::from(id)]
    }

    pub fn find_variable(&self, meaning: Meaning) -> Option<VariableId> {
        let index = self.variables.iter().position(|variable| variable.meaning == meaning)?;
        Some(index as VariableId)
    }

    pub fn add_variable(&mut self, meaning: Meaning, bounds: Interval) -> VariableId {
        self.variables.push(Variable {
            meaning,
            bounds,
            order: self.query.order(meaning),
            is_defined: false,
            has_conjectures: false,
        });
        VariableId::try_from(self.variables.len() - 1).expect("the budget keeps a system small")
    }

    /// The least value of one term; none if it has no least.
    #[inline]
    pub fn term_minimum(&self, term: Term) -> Option<i128> {
        let variable = self.variable(term.variable);
        let bound = match variable.meaning {
            _ if term.coefficient > 0 => variable.bounds.min,
            Meaning::Iterations(_) => return None,
            _ => variable.bounds.max,
        };
        Some(bound * i128::from(term.coefficient))
    }

    /// Whether the bounds of its variables alone keep `sum` from being negative.
    pub fn is_evident(&self, sum: &Sum) -> bool {
        let mut minimum = sum.constant;
        for &term in sum.terms() {
            let Some(least) = self.term_minimum(term) else {
                return false;
            };
            minimum += least;
        }
        sum.is_valid && minimum >= 0
    }

    /// Whether they keep it below `limit`. An invalid sum counts as being so.
    pub fn stays_below(&self, sum: &Sum, limit: i128) -> bool {
        let mut maximum = sum.constant;
        for &term in sum.terms() {
            let opposite = Term {
                coefficient: -term.coefficient,
                ..term
            };
            let Some(least) = self.term_minimum(opposite) else {
                return !sum.is_valid;
            };
            maximum -= least;
        }
        !sum.is_valid || maximum < limit
    }

    /// Whether there is no point in looking for a proof of `sum >= 0`.
    pub fn is_hopeless(&self, sum: &Sum) -> bool {
        self.stays_below(sum, 0)
    }

    fn add_row(&mut self, sum: Sum, guard: Sum, group: usize) {
        if self.rows.len() == MAX_ROWS || !sum.is_valid || self.is_evident(&sum) || self.is_hopeless(&guard) {
            return;
        }
        let (sum, guard) = (sum.reduced(), guard.reduced());
        let status = if self.is_evident(&guard) {
            Status::Holds
        } else {
            Status::Untried
        };
        self.rows.push(Row {
            sum,
            guard,
            status,
            is_conjecture: guard.is_at_most(&sum) && sum.is_at_most(&guard),
            group: group as u8,
        });
    }

    /// Adds `sum >= 0`.
    pub fn assume(&mut self, sum: Sum) {
        self.assume_if(sum, Sum::constant(0));
    }

    /// Adds `sum >= 0`, for use once `guard >= 0` has been proved.
    pub fn assume_if(&mut self, sum: Sum, guard: Sum) {
        self.add_row(sum, guard, self.rows.len());
    }

    /// Adds `sum >= 0` as a guess, for use once it has been proved in its own right.
    pub fn conjecture(&mut self, sum: Sum) {
        self.assume_if(sum, sum);
    }

    pub fn assume_within(&mut self, sum: Sum, bounds: Interval) {
        let group = self.rows.len();
        self.add_row(sum - bounds.min, Sum::constant(0), group);
        self.add_row(-sum + bounds.max, Sum::constant(0), group);
    }

    pub fn assume_equal(&mut self, left: Sum, right: Sum) {
        self.assume_within(left - right, Interval { min: 0, max: 0 });
    }

    /// Adds `left != right`, which makes either order strict.
    pub fn assume_different(&mut self, left: Sum, right: Sum) {
        let difference = left - right;
        let group = self.rows.len();
        self.add_row(difference - 1, difference, group);
        self.add_row(-difference - 1, -difference, group);
    }

    /// Adds that a variable equals `sum` modulo 2 to the `width`. So it is at most `sum` unless that is far too small
    /// to be it, and at least `sum` unless that is far too great.
    pub fn assume_congruent(&mut self, id: VariableId, sum: Sum, width: u32) {
        let Interval { min, max } = self.variable(id).bounds;
        let reach = (1 << width) - 1;
        let variable = Sum::variable(id);
        let group = self.rows.len();
        self.add_row(sum - variable, sum - (max - reach), group);
        self.add_row(variable - sum, -sum + (min + reach), group);
    }
}
