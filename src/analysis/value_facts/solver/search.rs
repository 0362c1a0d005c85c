//! The search for a proof that a sum is not negative.

use smallvec::SmallVec;

use super::counters::INPUT_BUDGET;
use super::sum::{Sum, Term, VariableId};
use super::system::{Claim, ClaimTerm, Failure, Meaning, Order, Sign, Status, System};
use super::values::READ_DEPTH;
use crate::analysis::value_facts::cached::Place;
use crate::ir::{Block, Edge, Inst, IntPredicate, Intrinsic, Op, Value};

/// How many rows one proof may chain.
const CHAIN_BUDGET: u32 = 7;
/// How many of them may bring in a later variable.
const DETOUR_BUDGET: u32 = 3;
/// How many terms a goal may grow to.
const TERM_BUDGET: usize = 4;
/// The least lower bound on a sum that is not worth looking for.
const FAR_FETCHED_CONSTANT: i128 = 1 << 28;
/// What setting up one case costs, in steps.
const CASE_COST: u32 = 4;

/// A row that cancels the goal's latest variable, and what is then left to prove.
struct Reduction {
    row: usize,
    rest: Sum,
    chain: Chain,
}

/// The rows that have led from a goal to what is left of it.
#[derive(Clone, Copy, Default)]
struct Chain {
    /// The set of their groups.
    groups: u128,
    /// How many rows and bounds there are.
    length: u32,
    /// How many of them brought in a variable later than the one that they cancelled.
    detours: u32,
}

impl<'a> System<'a> {
    pub fn prove(&mut self, goal: Sum) -> bool {
        self.prove_after(goal.reduced(), Chain::default())
    }

    /// Proves `goal >= 0`, which is what `chain` has left to prove.
    fn prove_after(&mut self, goal: Sum, chain: Chain) -> bool {
        if self.is_evident(&goal) {
            return true;
        }
        if self.is_hopeless(&goal) || chain.length > CHAIN_BUDGET || chain.length > 0 && self.is_far_fetched(&goal) {
            return false;
        }
        let wanted_nesting = &self.query.wanted_nesting;
        let was_no_harder = |failure: &&Failure| failure.chain_length <= chain.length && goal.is_at_most(&failure.goal);
        if let Some(failure) = self.failures.iter().find(was_no_harder) {
            wanted_nesting.set(wanted_nesting.get() || failure.wanted_nesting);
            return false;
        }
        if !self.query.spend(1) {
            return false;
        }
        let wanted_before = wanted_nesting.take();
        let is_proved = self.reduce(goal, chain);
        if !is_proved {
            self.failures.push(Failure {
                goal,
                chain_length: chain.length,
                wanted_nesting: wanted_nesting.get(),
            });
        }
        wanted_nesting.set(wanted_nesting.get() || wanted_before);
        is_proved
    }

    /// Tries each way to be rid of the goal's latest variable. Going from the latest back ends with those that a loop
    /// keeps fixed, as induction needs.
    fn reduce(&mut self, goal: Sum, chain: Chain) -> bool {
        self.explore(&goal);
        let latest = goal
            .terms()
            .iter()
            .max_by_key(|term| (self.variable(term.variable).order, term.variable));
        let pivot = *latest.expect("a constant is evident or hopeless");
        if self.is_refuted(goal, pivot) {
            return false;
        }
        for Reduction { row, rest, chain } in self.reductions(goal, self.variable(pivot.variable).order, chain) {
            if self.rows[row].status != Status::Failed && self.prove_after(rest, chain) && self.prove_guard(row) {
                return true;
            }
        }
        if let Some(minimum) = self.term_minimum(pivot) {
            let rest = goal - Sum::variable(pivot.variable) * i128::from(pivot.coefficient) + minimum;
            if self.prove_after(
                rest.reduced(),
                Chain {
                    length: chain.length + 1,
                    ..chain
                },
            ) {
                return true;
            }
        }
        let is_proved = chain.detours == 0 && self.prove_by_cases(goal, pivot.variable);
        if is_proved {
            self.assume(goal);
        }
        is_proved
    }

    /// Whether a goal needs its variables to be huge, or all at their very limits. A step that leads to one has almost
    /// always thrown away what mattered, and most of the time of a failing search would go there.
    fn is_far_fetched(&self, goal: &Sum) -> bool {
        goal.constant < -FAR_FETCHED_CONSTANT || self.stays_below(goal, 1)
    }

    /// Whether one row shows the goal to be false.
    fn is_refuted(&self, goal: Sum, pivot: Term) -> bool {
        let opposite = -goal - 1;
        self.rows.iter().any(|row| {
            row.status == Status::Holds
                && row.sum.coefficient(pivot.variable).signum() == -pivot.coefficient.signum()
                && self.is_evident(&opposite.eliminate(pivot.variable, row.sum))
        })
    }

    /// Adds the rows about the goal's variables that are not there yet.
    fn explore(&mut self, goal: &Sum) {
        let mut fresh = SmallVec::<[VariableId; 6]>::new();
        for term in goal.terms() {
            self.add_rows_about(term.variable);
            if !std::mem::replace(&mut self.variables[usize::from(term.variable)].has_conjectures, true) {
                fresh.push(term.variable);
            }
        }
        for id in fresh {
            self.add_conjectures_about(id);
        }
        self.adopt_hypothesis();
    }

    /// The ways to cancel a variable of the order `latest`, those that leave the least to prove first.
    fn reductions(&self, goal: Sum, latest: Order, chain: Chain) -> SmallVec<[Reduction; 4]> {
        let mut found = SmallVec::<[Reduction; 4]>::new();
        for pivot in goal
            .terms()
            .iter()
            .filter(|term| self.variable(term.variable).order == latest)
        {
            for (index, row) in self.rows.iter().enumerate() {
                let is_usable =
                    matches!(row.status, Status::Holds | Status::Untried) && chain.groups & 1 << row.group == 0;
                if !is_usable || row.sum.coefficient(pivot.variable).signum() != pivot.coefficient.signum() {
                    continue;
                }
                let is_detour = row
                    .sum
                    .terms()
                    .iter()
                    .any(|term| self.variable(term.variable).order > latest);
                if is_detour && (row.is_conjecture || chain.detours == DETOUR_BUDGET) {
                    continue;
                }
                let rest = goal.eliminate(pivot.variable, row.sum);
                if rest.terms().len() <= goal.terms().len().max(TERM_BUDGET) && !self.is_hopeless(&rest) {
                    let chain = Chain {
                        groups: chain.groups | 1 << row.group,
                        length: chain.length + 1,
                        detours: chain.detours + u32::from(is_detour),
                    };
                    found.push(Reduction {
                        row: index,
                        rest,
                        chain,
                    });
                }
            }
        }
        found.sort_by_key(|it| {
            (
                it.chain.detours,
                it.rest.terms().len(),
                self.rows[it.row].status != Status::Holds,
            )
        });
        found
    }

    fn prove_guard(&mut self, row: usize) -> bool {
        if self.rows[row].status == Status::Untried {
            self.rows[row].status = Status::BeingProved;
            let holds = self.prove(self.rows[row].guard);
            self.rows[row].status = if holds { Status::Holds } else { Status::Failed };
        }
        self.rows[row].status == Status::Holds
    }

    /// Proves the goal for each thing that `pivot` can be, or for each way into its loop's header.
    fn prove_by_cases(&mut self, goal: Sum, pivot: VariableId) -> bool {
        let (ctx, func) = (self.query.ctx, self.query.func);
        let (value, sign) = match self.variable(pivot).meaning {
            Meaning::Iterations(header) => return self.prove_by_induction(goal, header),
            Meaning::Value(value, sign) => (value, sign),
            Meaning::Quotient(..) => return false,
        };
        let Some(inst) = value.as_inst() else { return false };
        match (func.op(inst), func.operands(inst)) {
            (Op::Phi, inputs) if inputs.len() > INPUT_BUDGET => false,
            // The iterations of its loop stand for a counter.
            (Op::Phi, _) if self.query.as_counter(inst.into()).is_some() => false,
            (Op::Phi, _) if self.query.is_header(func.block_of(inst)) => {
                self.prove_by_induction(goal, func.block_of(inst))
            }
            (Op::Phi, inputs) => (0..inputs.len()).all(|index| {
                self.prove_case(goal, pivot, |case| {
                    case.assume_entered_by(func.block_of(inst), index, inst);
                    case.read(inputs[index], sign)
                })
            }),
            (Op::Select, &[condition, if_true, if_false]) => {
                [(true, if_true), (false, if_false)].into_iter().all(|(truth, arm)| {
                    self.prove_case(goal, pivot, |case| {
                        case.assume_condition(condition, truth);
                        case.read(arm, sign)
                    })
                })
            }
            (Op::ICmp(_), _) if sign == Sign::Unsigned => [true, false].into_iter().all(|truth| {
                self.prove_case(goal, pivot, |case| {
                    case.assume_condition(value, truth);
                    Sum::constant(truth.into())
                })
            }),
            (Op::Call(..), &[_, left, right]) => match func.intrinsic(ctx, inst) {
                Some(intrinsic) => self.prove_for_intrinsic(goal, pivot, sign, intrinsic, [left, right]),
                None => false,
            },
            _ => false,
        }
    }

    fn prove_for_intrinsic(
        &mut self,
        goal: Sum,
        pivot: VariableId,
        sign: Sign,
        intrinsic: Intrinsic,
        [left, right]: [Value; 2],
    ) -> bool {
        let takes_left_if = match intrinsic {
            Intrinsic::UMin => IntPredicate::Ule,
            Intrinsic::UMax => IntPredicate::Uge,
            Intrinsic::SMin => IntPredicate::Sle,
            Intrinsic::SMax => IntPredicate::Sge,
            Intrinsic::USubSat if sign == Sign::Unsigned => {
                let subtracts = |case: &mut Self| {
                    case.assume_comparison(IntPredicate::Ugt, left, right);
                    case.read(left, sign) - case.read(right, sign)
                };
                return self.prove_case(goal, pivot, subtracts) && self.prove_case(goal, pivot, |_| Sum::constant(0));
            }
            _ => return false,
        };
        [(takes_left_if, left), (takes_left_if.inverse(), right)]
            .into_iter()
            .all(|(predicate, taken)| {
                self.prove_case(goal, pivot, |case| {
                    case.assume_comparison(predicate, left, right);
                    case.read(taken, sign)
                })
            })
    }

    /// Whether there is budget for one more case.
    fn may_nest(&self) -> bool {
        if self.nesting == 0 {
            self.query.wanted_nesting.set(true);
            return false;
        }
        self.query.spend(CASE_COST)
    }

    /// Proves the goal in one case. `set_up` adds its assumptions, and gives what `pivot` then is.
    fn prove_case(&self, goal: Sum, pivot: VariableId, set_up: impl FnOnce(&mut Self) -> Sum) -> bool {
        if !self.may_nest() {
            return false;
        }
        let mut case = self.clone();
        case.nesting -= 1;
        case.failures.clear();
        let change = set_up(&mut case) - Sum::variable(pivot);
        case.assume_equal(change, Sum::constant(0));
        case.prove(goal + change * i128::from(goal.coefficient(pivot)))
    }

    /// Takes it that `block`, which heads no loop, was entered by its edge `index`. The caller deals with `own_phi`.
    ///
    /// What dominates the edge but not the block is named by no other fact, so it can keep its name.
    fn assume_entered_by(&mut self, block: Block, index: usize, own_phi: Inst) {
        let func = self.query.func;
        self.add_facts_at(
            Place::Edge(func.pred_edge(block, index)),
            self.query.facts.dom.idom(block),
        );
        for id in 0..self.variables.len() {
            if let Meaning::Value(value, sign) = self.variables[id].meaning
                && let Some(phi) = self.as_phi_of(block, value)
                && phi != own_phi
            {
                let input = self.read(func.operand(phi, index), sign);
                self.assume_equal(Sum::variable(id as VariableId), input);
            }
        }
    }

    fn as_phi_of(&self, block: Block, value: Value) -> Option<Inst> {
        let func = self.query.func;
        value
            .as_inst()
            .filter(|&inst| func.op(inst) == Op::Phi && func.block_of(inst) == block)
    }

    /// Proves that the goal holds on entry to a loop, and after any iteration that it held in.
    fn prove_by_induction(&self, goal: Sum, header: Block) -> bool {
        let query = self.query;
        let preds = query.func.preds(header);
        let Some(claim) = self.as_claim(goal, header).filter(|_| preds.len() <= INPUT_BUDGET) else {
            return false;
        };
        let holds_on_edge = |index: usize| {
            if !self.may_nest() {
                return false;
            }
            let edge = query.func.pred_edge(header, index);
            let mut case = System::new(query, self.nesting - 1);
            let goal = case.read_claim(&claim, Some(edge));
            if case.is_evident(&goal) {
                return true;
            }
            case.add_facts_at(Place::Edge(edge), None);
            case.hypothesis = query.is_back_edge(edge.from, header).then(|| claim.clone());
            case.prove(goal)
        };
        // Most false claims fail at the start, which is the cheaper to try.
        let edges =
            |is_back| (0..preds.len()).filter(move |&index| query.is_back_edge(preds[index], header) == is_back);
        edges(false).chain(edges(true)).all(holds_on_edge)
    }

    /// The goal as a claim about a loop, if it speaks only of that loop's phis and of what the loop keeps fixed.
    fn as_claim(&self, goal: Sum, header: Block) -> Option<Claim> {
        let query = self.query;
        let mut terms = SmallVec::new();
        for term in goal.terms() {
            let meaning = self.variable(term.variable).meaning;
            let fits = match meaning {
                Meaning::Value(value, _) => {
                    query.is_invariant(header, value) || self.as_phi_of(header, value).is_some()
                }
                Meaning::Quotient(value, _) => query.is_invariant(header, value),
                Meaning::Iterations(outer) => query.facts.dom.dominates(outer, header),
            };
            if !fits {
                return None;
            }
            terms.push(ClaimTerm {
                meaning,
                coefficient: term.coefficient,
            });
        }
        Some(Claim {
            header,
            constant: goal.constant,
            terms,
        })
    }

    /// The sum of a claim in the present iteration, or in the one that the edge `into_header` starts.
    fn read_claim(&mut self, claim: &Claim, into_header: Option<Edge>) -> Sum {
        let func = self.query.func;
        let mut sum = Sum::constant(claim.constant);
        for term in &claim.terms {
            let part = match (term.meaning, into_header) {
                (Meaning::Iterations(header), Some(edge)) if header == claim.header => {
                    match self.query.is_back_edge(edge.from, header) {
                        true => self.iterations(header) + 1,
                        false => Sum::constant(0),
                    }
                }
                (Meaning::Iterations(header), _) => self.iterations(header),
                (Meaning::Quotient(value, divisor), _) => self.quotient(value, divisor, READ_DEPTH),
                (Meaning::Value(value, sign), _) => match self.as_phi_of(claim.header, value).zip(into_header) {
                    Some((phi, edge)) => {
                        let (_, index) = func.edge_target(edge);
                        self.read(func.operand(phi, index), sign)
                    }
                    None => self.read(value, sign),
                },
            };
            sum = sum + part * i128::from(term.coefficient);
        }
        sum
    }

    /// The hypothesis says nothing of an iteration in which a phi was poison, so it waits until each has been read.
    fn adopt_hypothesis(&mut self) {
        let Some(claim) = self.hypothesis.take() else { return };
        let is_readable = |term: &ClaimTerm| match term.meaning {
            Meaning::Value(value, _) => self.has_read(value),
            _ => true,
        };
        if claim.terms.iter().all(is_readable) {
            let sum = self.read_claim(&claim, None);
            self.assume(sum);
        } else {
            self.hypothesis = Some(claim);
        }
    }
}
