//! A check that only one side of a comparison of floats makes, as in Rust's `partial_cmp(..).unwrap()`.
//!
//! ```text
//! if x <= y { a } else if x >= y { b } else { fail }    =>    if unordered(x, y) { fail } else if x <= y { a } else { b }
//! ```
//!
//! The first branch is hard to predict, and cannot become a select while it has a way out on one side.

use super::Cleaner;
use crate::ir::{Block, Cursor, Edge, FloatPredicate, Function, Op, Position, Value};
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::edges::fold_to_jump;

/// A side of a branch counts as a failure where the other is this many times as likely.
const FAILURE_ODDS: u64 = 100;

/// The comparison of floats that holds exactly where a conditional branch takes `edge`.
fn comparison_on(func: &Function, edge: Edge) -> Option<(FloatPredicate, [Value; 2])> {
    let branch = func.terminator(edge.from);
    if func.op(branch) != Op::Branch {
        return None;
    }
    match func.definition(func.operand(branch, 0))? {
        (Op::FCmp(predicate), &[left, right]) if edge.index == 0 => Some((predicate, [left, right])),
        (Op::FCmp(predicate), &[left, right]) => Some((predicate.inverse(), [left, right])),
        _ => None,
    }
}

/// The one comparison that holds where both edges are taken, if their branches compare the same floats.
fn comparison_on_both(func: &Function, first: Edge, second: Edge) -> Option<(FloatPredicate, [Value; 2])> {
    let (predicate, [left, right]) = comparison_on(func, first)?;
    let other = match comparison_on(func, second)? {
        (other, operands) if operands == [left, right] => other,
        (other, operands) if operands == [right, left] => other.swapped(),
        _ => return None,
    };
    Some((FloatPredicate::ALL[predicate as usize & other as usize], [left, right]))
}

impl Cleaner<'_> {
    /// Where a successor of `block` only checks the floats that `block` compares, makes that check first.
    pub(super) fn check_floats_first(&mut self, block: Block) -> bool {
        for index in 0..2 {
            let to_check = Edge { from: block, index };
            if comparison_on(self.func, to_check).is_none() {
                return false;
            }
            if let Some(to_failure) = self.failure_after(to_check)
                && let Some((predicate, [left, right])) = comparison_on_both(self.func, to_check, to_failure)
            {
                let branch = self.func.terminator(block);
                let fails = Cursor::before(self.func, self.ctx, branch).fcmp(predicate, left, right);
                self.hoist_check(block, to_failure, fails);
                return true;
            }
        }
        false
    }

    /// If `to_check` leads to a block that only fails or joins the other side of the branch, its edge to the failure.
    fn failure_after(&self, to_check: Edge) -> Option<Edge> {
        let func = &*self.func;
        let block = to_check.from;
        let check = func.succs(block)[to_check.index];
        let ends = [block, check].map(|block| func.terminator(block));
        if check == block || func.preds(check).len() != 1 || func.op(ends[1]) != Op::Branch {
            return None;
        }
        let is_test = |inst| inst == ends[1] || Value::from(inst) == func.operand(ends[1], 0);
        if !func.insts(check).all(is_test) || ends.iter().any(|&end| self.loop_properties(end).is_some()) {
            return None;
        }
        let other_side = func.succs(block)[1 - to_check.index];
        let is_join = |&succ: &Block| succ == other_side || func.succs(other_side) == [succ];
        let passing = func.succs(check).iter().position(is_join)?;
        let failing = 1 - passing;
        let failure = func.succs(check)[failing];
        let is_rare = match func.branch_weights(self.ctx, ends[1]) {
            Some(weights) => u64::from(weights[passing]) > FAILURE_ODDS * u64::from(weights[failing]),
            None => func.succs(failure).is_empty(),
        };
        (is_rare && !is_join(&failure)).then_some(Edge {
            from: check,
            index: failing,
        })
    }

    /// Has `block` go where `to_failure` went if `fails` holds, and on to its old branch otherwise.
    fn hoist_check(&mut self, block: Block, to_failure: Edge, fails: Value) {
        let ctx = self.ctx;
        let check = to_failure.from;
        let old_branch = self.func.terminator(check);
        let old_condition = self.func.operand(old_branch, 0);
        // The failure may use the old condition, and no longer comes after its block.
        if let Some(test) = old_condition
            .as_inst()
            .filter(|&test| self.func.block_of(test) == check)
        {
            self.func.move_to(test, Position::End(block));
        }
        let (failure, old_slot) = self.func.edge_target(to_failure);
        let rest = self.func.split_block(self.func.terminator(block));
        let branch = self.func.set_branch(block, fails, failure, rest);
        let (_, slot) = self.func.edge_target(Edge { from: block, index: 0 });
        self.func.copy_phi_values(failure, old_slot, slot);
        if let Some(weights) = self.func.branch_weights(ctx, old_branch) {
            let weights = [weights[to_failure.index], weights[1 - to_failure.index]];
            self.func.set_branch_weights(ctx, branch, &weights);
        }
        let join = self.func.succs(check)[1 - to_failure.index];
        fold_to_jump(ctx, self.func, check, join);
        erase_if_dead(ctx, self.func, old_condition);
        // The order of blocks must be found again, to have the new one.
        self.cut_edges = true;
        self.revisit(rest);
    }
}
