//! Guesses at what holds in every iteration of a loop.
//!
//! A goal is often too weak to be its own induction hypothesis: `i < len` does not give `i + 1 < len`, though `i < n`
//! and `n <= len` hold throughout. So the stronger statements that a loop suggests are offered to the search, which
//! proves one before it relies on it.

use smallvec::SmallVec;

use super::facts::slack;
use super::sum::{Sum, VariableId};
use super::system::{Meaning, Sign, System};
use super::values::READ_DEPTH;
use crate::analysis::value_facts::cached::{Fact, Mentions, Place};
use crate::analysis::value_facts::conditions::Constraint;
use crate::analysis::value_facts::definedness::is_never_poison;
use crate::ir::{Block, IntPredicate, Op, Value};

/// How many of the tests on the way round a loop give a conjecture.
const TEST_BUDGET: usize = 4;
/// How many uses of a tested value are searched for a phi.
const USE_BUDGET: usize = 8;
/// With how many other variables of its loop a phi is compared.
const PARTNER_BUDGET: usize = 2;

/// `moving predicate bound`, which holds whenever the loop goes round again.
#[derive(Clone, Copy)]
struct LoopTest {
    moving: Value,
    predicate: IntPredicate,
    bound: Value,
}

impl System<'_> {
    pub fn add_conjectures_about(&mut self, id: VariableId) {
        match self.variable(id).meaning {
            Meaning::Iterations(header) => self.bound_iterations(header),
            Meaning::Value(phi, sign) if self.query.as_counter(phi).is_none() => {
                if let Some(recurrence) = self.query.as_recurrence(phi) {
                    self.bound_by_tests_of_next(recurrence.header, phi, recurrence.next);
                    self.bound_by_partners(recurrence.header, Sum::variable(id), recurrence.start, sign);
                }
            }
            _ => {}
        }
    }

    /// A test that let a counter through in the last iteration bounds it in this one.
    fn bound_iterations(&mut self, header: Block) {
        for test in self.loop_tests(header) {
            let Some((counter, offset)) = self.query.as_moving(test.moving) else {
                continue;
            };
            let predicate = match test.predicate {
                IntPredicate::Ne if counter.step > 0 => IntPredicate::Ult,
                IntPredicate::Ne => IntPredicate::Ugt,
                order => order,
            };
            let bounds_above = matches!(predicate.unsigned(), IntPredicate::Ult | IntPredicate::Ule);
            let stops_it = counter.header == header
                && self.query.is_invariant(header, test.bound)
                && bounds_above == (counter.step > 0);
            if !stops_it || !self.may_read(counter.start) || !self.may_read(test.bound) {
                continue;
            }
            let sign = self.sign_of_test(test);
            let previous = self.unwrapped(counter, sign, READ_DEPTH) + (offset - counter.step);
            let bound = self.read(test.bound, sign);
            self.conjecture(slack(predicate, previous, bound));
        }
    }

    /// What was tested of the next value of a phi holds of the phi, if it does at the start too.
    fn bound_by_tests_of_next(&mut self, header: Block, phi: Value, next: Option<Value>) {
        for test in self.loop_tests(header) {
            if Some(test.moving) != next {
                continue;
            }
            let Some(bound) = self.as_readable_at_header(header, test.bound) else {
                continue;
            };
            let sign = self.sign_of_test(test);
            let (own, bound) = (self.read(phi, sign), self.read(bound, sign));
            let predicate = if test.predicate == IntPredicate::Ne {
                IntPredicate::Ult
            } else {
                test.predicate
            };
            self.conjecture(slack(predicate, own, bound));
        }
    }

    /// What a value at the end of one iteration is in the next: an invariant, or a phi.
    fn as_readable_at_header(&mut self, header: Block, value: Value) -> Option<Value> {
        let query = self.query;
        if query.is_invariant(header, value) {
            return self.may_read(value).then_some(value);
        }
        let takes_it = |&phi: &Value| {
            query
                .as_recurrence(phi)
                .is_some_and(|it| it.header == header && it.next == Some(value))
        };
        self.readings.iter().map(|reading| reading.value).find(takes_it)
    }

    /// A phi that moves in some iterations only, as the count of a filter does, may keep behind another that moves.
    fn bound_by_partners(&mut self, header: Block, phi: Sum, start: Value, sign: Sign) {
        if !self.may_read(start) {
            return;
        }
        let iterations = self.iterations(header);
        let distance = phi - self.read(start, sign);
        self.conjecture(iterations - distance);
        let ctx = self.query.ctx;
        let starts_ahead = |other: Value| {
            other == start
                || ctx
                    .as_i64(start)
                    .is_some_and(|own| own == 0 || Some(own) <= ctx.as_i64(other))
        };
        let is_partner = |id: &VariableId| match self.variable(*id).meaning {
            Meaning::Value(other, other_sign) => {
                let is_alike = other_sign == sign && phi.coefficient(*id) == 0;
                is_alike
                    && self
                        .query
                        .as_recurrence(other)
                        .is_some_and(|other| other.header == header && starts_ahead(other.start))
            }
            _ => false,
        };
        let all = 0..self.variables.len() as VariableId;
        let partners: SmallVec<[VariableId; PARTNER_BUDGET]> = all.filter(is_partner).take(PARTNER_BUDGET).collect();
        for partner in partners {
            self.conjecture(Sum::variable(partner) - phi);
        }
    }

    fn sign_of_test(&self, test: LoopTest) -> Sign {
        match test.predicate {
            IntPredicate::Ne => self.natural_sign(test.moving, test.bound),
            order => Sign::of_predicate(order),
        }
    }

    /// Whether `value` is known not to be poison here. A test at the end of the loop does not show that, as it has not
    /// run in the first iteration.
    fn may_read(&mut self, value: Value) -> bool {
        if !value.is_constant() && !self.has_read(value) {
            self.wake_facts(Mentions::of_value(value));
        }
        self.has_read(value) || is_never_poison(self.query.ctx, self.query.func, value)
    }

    /// The comparisons on the way from `header` round its first back edge.
    fn loop_tests(&self, header: Block) -> SmallVec<[LoopTest; TEST_BUDGET]> {
        let query = self.query;
        let func = query.func;
        let mut tests = SmallVec::new();
        let Some(back) = func
            .preds(header)
            .iter()
            .position(|&pred| query.is_back_edge(pred, header))
        else {
            return tests;
        };
        let place = Place::Edge(func.pred_edge(header, back));
        query
            .facts
            .for_each_fact(query.ctx, func, place, query.facts.dom.idom(header), |fact| {
                if tests.len() < TEST_BUDGET {
                    tests.extend(self.as_loop_test(header, fact));
                }
            });
        tests
    }

    fn as_loop_test(&self, header: Block, fact: &Fact) -> Option<LoopTest> {
        let query = self.query;
        let moving = fact.subject;
        if fact.mentions.is_empty() || query.width_of(moving)? == 1 || query.is_invariant(header, moving) {
            return None;
        }
        let (predicate, bound) = match fact.constraint {
            Constraint::Relation(predicate, bound) => (predicate, bound),
            Constraint::Within(range) => {
                let (predicate, bound) = range.as_comparison()?;
                (
                    predicate,
                    query.ctx.int(query.func.type_of(query.ctx, moving), bound.into()),
                )
            }
            Constraint::Bits { .. } => return None,
        };
        let func = query.func;
        let feeds_phi = |value| {
            func.users(value)
                .take(USE_BUDGET)
                .any(|user| func.op(user) == Op::Phi && func.block_of(user) == header)
        };
        let is_useful = predicate != IntPredicate::Eq
            && (query.is_invariant(header, bound) || feeds_phi(bound) && feeds_phi(moving));
        is_useful.then_some(LoopTest {
            moving,
            predicate,
            bound,
        })
    }
}
