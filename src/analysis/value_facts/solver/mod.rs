//! A small solver for linear inequalities between values, with induction over loops.
//!
//! A value is read as a mathematical integer, signed or unsigned, and a question becomes a goal `sum >= 0`. The search
//! cancels the goal's latest variable against a known row, until the variables' ranges settle what is left: it is
//! Fourier-Motzkin elimination, led by the goal. Rows come from the branches on the way, and from instructions.
//!
//! Wrapping is never assumed away. `y = x + 1` without flags gives `y <= x + 1`, and gives `y >= x + 1` under the guard
//! `x + 1 <= max`, which is proved as a goal of its own when the row is used. The two readings of one value are tied
//! together in the same way, and so is a loop's counter to its number of iterations.
//!
//! Where no row helps, a select, a minimum or a phi is split into cases, and a goal about a loop is proved by induction.
//!
//! The search is incomplete, and takes a fixed number of steps at most.

mod conjectures;
mod counters;
mod facts;
mod search;
mod sum;
mod system;
mod values;

use std::cell::Cell;

use self::facts::slack;
use self::system::{Query, Sign, System};
use self::values::READ_DEPTH;
use super::cached::{Place, ValueFacts};
use crate::ir::{BinaryOp, Context, Flags, Function, IntPredicate, Op, Value};

/// How many goals one question may try and values it may read.
const STEP_BUDGET: u32 = 500;
/// How many it may take once failed questions have used up the function's spare steps.
const LEAST_STEPS: u32 = 20;
/// How deep case splits and inductions may nest in each attempt. Shallow proofs are sought first, so that the budget is
/// not lost in the cases of a hopeless one.
const NESTING_BUDGETS: [u32; 3] = [0, 1, 4];

impl ValueFacts {
    /// Whether `x predicate y` is sure to hold at `place`, unless either is poison. They are integers or pointers.
    ///
    /// It finds far more than [`Self::decide`] does, and can take some microseconds. Questions that fail draw on a
    /// budget that is linear in the function, so ask first what matters most.
    pub fn prove(
        &self,
        ctx: &Context,
        func: &Function,
        place: Place,
        predicate: IntPredicate,
        x: Value,
        y: Value,
    ) -> bool {
        if let Some(answer) = self.decide(ctx, func, place, predicate, x, y) {
            return answer;
        }
        if is_unrelated(func, x) && y.is_constant() {
            return false;
        }
        self.solve(ctx, func, place, x, Sign::of_predicate(predicate), |system| {
            let sign = match predicate.is_equality() {
                true => system.natural_sign(x, y),
                false => Sign::of_predicate(predicate),
            };
            let (x, y) = (system.read(x, sign), system.read(y, sign));
            match predicate {
                IntPredicate::Eq => system.prove(x - y) && system.prove(y - x),
                IntPredicate::Ne => system.prove(y - x - 1) || system.prove(x - y - 1),
                order => system.prove(slack(order, x, y)),
            }
        })
    }

    /// Whether failed questions have left the solver enough of its budget to try hard.
    pub fn has_spare_steps(&self) -> bool {
        self.spare_steps.get() > 0
    }

    /// Whether `x op y` is sure not to wrap at `place`, unless either is poison. The operation is `add`, `sub` or
    /// `mul`, and `no_wrap` is `nsw` or `nuw`.
    pub fn prove_no_wrap(
        &self,
        ctx: &Context,
        func: &Function,
        place: Place,
        op: BinaryOp,
        no_wrap: Flags,
        [x, y]: [Value; 2],
    ) -> bool {
        assert!(
            no_wrap == Flags::NSW || no_wrap == Flags::NUW,
            "ask about one of nsw and nuw at a time"
        );
        let sign = Sign::of_flag(no_wrap);
        let (Some(left), Some(right)) = (self.int_at(ctx, func, place, x), self.int_at(ctx, func, place, y)) else {
            return false;
        };
        let limits = sign.limits(left.width());
        left.wrap_flags(op, &right).contains(no_wrap)
            || self.solve(ctx, func, place, x, sign, |system| {
                match system.arithmetic(op, x, y, sign, READ_DEPTH) {
                    Some(result) => system.prove(-result + limits.max) && system.prove(result - limits.min),
                    None => false,
                }
            })
    }

    /// Runs `attempt` on the facts of `place`, if values like `model` can be read as numbers.
    fn solve(
        &self,
        ctx: &Context,
        func: &Function,
        place: Place,
        model: Value,
        sign: Sign,
        attempt: impl Fn(&mut System<'_>) -> bool,
    ) -> bool {
        let allowance = STEP_BUDGET.min(self.spare_steps.get() + LEAST_STEPS);
        let query = Query {
            ctx,
            func,
            facts: self,
            sign,
            fuel: Cell::new(allowance),
            wanted_nesting: Cell::new(false),
        };
        if query.width_of(model).is_none() {
            return false;
        }
        let mut system = System::new(&query, 0);
        system.add_facts_at(place, None);
        for nesting in NESTING_BUDGETS {
            system.retry_with_nesting(nesting);
            if attempt(&mut system) {
                return true;
            }
            if !query.wanted_nesting.take() || query.fuel.get() == 0 {
                break;
            }
        }
        let wasted = allowance - query.fuel.get();
        self.spare_steps.set(self.spare_steps.get().saturating_sub(wasted));
        false
    }
}

/// Whether `value` comes straight from memory and has one use, so that no fact can relate it to another.
fn is_unrelated(func: &Function, value: Value) -> bool {
    match func.definition(value) {
        _ if func.single_use(value).is_none() => false,
        Some((Op::Load(_), _)) => true,
        Some((Op::Cast(_), &[source])) => {
            matches!(func.definition(source), Some((Op::Load(_), _))) && func.single_use(source).is_some()
        }
        _ => false,
    }
}
