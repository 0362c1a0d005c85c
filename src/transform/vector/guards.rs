//! What must be true before a loop for its fast copy to run, and the tests in the loop that this settles.

use smallvec::SmallVec;

use crate::analysis::dependence::Nest;
use crate::analysis::loop_access::OverlapCheck;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::Scev;
use crate::ir::{BinaryOp, Block, Function, InstView, IntPredicate, Op, Value};
use crate::transform::utils::loops::Expander;

/// The `and`s, `or`s and `not`s of one branch condition that are taken apart.
const MAX_CONDITION_PARTS: usize = 8;

/// A condition, and the value that it is to have.
#[derive(Clone, Copy)]
pub(super) struct Literal {
    pub condition: Value,
    pub truth: bool,
}

impl Literal {
    /// What leads the conditional branch of `block` to its successor `index`.
    pub fn of_branch(func: &Function, block: Block, index: usize) -> Self {
        Self {
            condition: func.operand(func.terminator(block), 0),
            truth: index == 0,
        }
    }

    /// Literals that all hold just where this one does.
    pub fn conjuncts(self, func: &Function, loops: &LoopInfo, this: Loop) -> SmallVec<[Self; 2]> {
        let mut pending = SmallVec::<[Self; 4]>::from_elem(self, 1);
        let mut parts = SmallVec::new();
        for _ in 0..MAX_CONDITION_PARTS {
            let Some(part @ Self { condition, truth }) = pending.pop() else {
                break;
            };
            match (func.definition(condition), truth) {
                _ if loops.is_invariant(func, this, condition) => parts.push(part),
                (Some((Op::Binary(BinaryOp::And), &[a, b]) | (Op::Select, &[a, b, Value::FALSE])), true)
                | (Some((Op::Binary(BinaryOp::Or), &[a, b]) | (Op::Select, &[a, Value::TRUE, b])), false) => {
                    pending.extend([b, a].map(|condition| Self { condition, truth }));
                }
                (Some((Op::Binary(BinaryOp::Xor), &[condition, Value::TRUE])), _) => pending.push(Self {
                    condition,
                    truth: !truth,
                }),
                _ => parts.push(part),
            }
        }
        parts.extend(pending);
        parts
    }
}

/// The tests that choose between the fast copy of a loop and the original.
#[derive(Default)]
pub(super) struct Guards {
    /// Comparisons of expressions.
    pub check: OverlapCheck,
    /// Values from outside the loop, each with the constant that it must be.
    pub equalities: Vec<(Value, Value)>,
}

impl Guards {
    /// How many comparisons they take.
    pub fn count(&self) -> usize {
        self.check.at_least.len() + self.equalities.len()
    }

    /// Adds what makes a literal in `block` hold in every iteration of `nest`. False if nothing can.
    pub fn settle(
        &mut self,
        func: &Function,
        scev: &mut Scev<'_>,
        nest: &Nest,
        literal: Literal,
        block: Block,
    ) -> bool {
        if scev.loops().is_invariant(func, nest.root(), literal.condition) {
            let equality = (literal.condition, literal.truth.into());
            if !self.equalities.contains(&equality) {
                self.equalities.push(equality);
            }
            return true;
        }
        let Some(InstView::ICmp(predicate, left, right)) = literal.condition.as_inst().map(|inst| func.view(inst))
        else {
            return false;
        };
        let predicate = if literal.truth { predicate } else { predicate.inverse() };
        let Some(check) = nest.always_holds(func, scev, predicate, [left, right], block) else {
            return false;
        };
        self.check.include(&check);
        true
    }

    /// Computes whether all the tests pass, if there are any. Each is frozen, as the loop may never have looked at its
    /// operands.
    pub fn expand(&self, expander: &mut Expander<'_>, scev: &Scev<'_>) -> Option<Value> {
        let mut all = expander.checks(scev, std::slice::from_ref(&self.check));
        for &(value, constant) in &self.equalities {
            let is_equal = expander.cursor.icmp(IntPredicate::Eq, value, constant);
            let is_equal = expander.cursor.freeze(is_equal);
            all = Some(all.map_or(is_equal, |all| expander.cursor.binary(BinaryOp::And, all, is_equal)));
        }
        all
    }
}
