//! Conditional branches, and through them the order of blocks.
//!
//! Cranelift lays blocks out in a reverse postorder in which a branch's second successor follows it. So the likelier
//! successor is made the second, which also keeps a loop's blocks together, before its exits.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData};
use smallvec::SmallVec;

use super::control::Destination;
use super::state::Emitter;
use crate::ir::{BinaryOp, Block, Edge, MdKind, Op, Value};
use crate::native::error::Supported;

/// How deeply a condition of `and` and `or` is taken apart into branches.
const SPLIT_BUDGET: u32 = 2;

#[derive(Clone, Copy)]
struct Arms<'a> {
    if_true: &'a Destination,
    if_false: &'a Destination,
    is_true_next: bool,
}

/// `left && right` or `left || right`.
struct Junction {
    left: Value,
    right: Value,
    is_and: bool,
}

impl Emitter<'_> {
    pub fn branch(&mut self, from: Block, condition: Value) -> Supported<()> {
        // Constants for phis are made on the edge that wants them, and so hold no registers before the branch.
        let detours = [0, 1].map(|index| {
            self.passes_constant(Edge { from, index })
                .then(|| self.out.create_block())
        });
        let mut destination = |index: usize| match detours[index] {
            Some(block) => Ok(Destination {
                block,
                args: SmallVec::new(),
            }),
            None => self.destination(from, index),
        };
        let arms = Arms {
            if_true: &destination(0)?,
            if_false: &destination(1)?,
            is_true_next: self.frequency.probability(Edge { from, index: 0 }) >= 0.5,
        };
        let metadata = self.func.metadata(self.func.terminator(from));
        let is_unpredictable = self.ctx.attachment(metadata, MdKind::Unpredictable).is_some();
        self.branch_on(from, condition, arms, if is_unpredictable { 0 } else { SPLIT_BUDGET })?;
        for (index, detour) in detours.into_iter().enumerate() {
            let Some(detour) = detour else { continue };
            if self.frequency.is_cold(from) || self.frequency.is_cold(self.func.succs(from)[index]) {
                self.out.set_cold_block(detour);
            }
            self.out.switch_to_block(detour);
            self.jump(from, index)?;
        }
        Ok(())
    }

    fn passes_constant(&self, edge: Edge) -> bool {
        let (target, position) = self.func.edge_target(edge);
        self.func
            .phis(target)
            .any(|phi| self.func.operand(phi, position).is_constant())
    }

    /// Two branches on the flags cost less than putting both truths in registers to combine them.
    fn branch_on(&mut self, from: Block, condition: Value, arms: Arms<'_>, budget: u32) -> Supported<()> {
        let Some(Junction { left, right, is_and }) = self.junction(from, condition).filter(|_| budget > 0) else {
            let condition = self.scalar(condition)?;
            self.branch_on_lane(condition, arms);
            return Ok(());
        };
        let undecided = Destination {
            block: self.out.create_block(),
            args: SmallVec::new(),
        };
        if self.frequency.is_cold(from) {
            self.out.set_cold_block(undecided.block);
        }
        let first = Arms {
            if_true: if is_and { &undecided } else { arms.if_true },
            if_false: if is_and { arms.if_false } else { &undecided },
            is_true_next: is_and,
        };
        self.branch_on(from, left, first, budget - 1)?;
        self.out.switch_to_block(undecided.block);
        self.branch_on(from, right, arms, budget - 1)
    }

    fn junction(&self, from: Block, condition: Value) -> Option<Junction> {
        let inst = condition.as_inst()?;
        if self.func.block_of(inst) != from || self.func.single_use(inst).is_none() {
            return None;
        }
        let (left, right, is_and) = match (self.func.op(inst), self.func.operands(inst)) {
            (Op::Binary(BinaryOp::And), &[left, right]) | (Op::Select, &[left, right, Value::FALSE]) => {
                (left, right, true)
            }
            (Op::Binary(BinaryOp::Or), &[left, right]) | (Op::Select, &[left, Value::TRUE, right]) => {
                (left, right, false)
            }
            _ => return None,
        };
        Some(Junction { left, right, is_and })
    }

    fn branch_on_lane(&mut self, condition: clif::Value, arms: Arms<'_>) {
        let (condition, far, next) = if arms.is_true_next {
            (self.negated(condition), arms.if_false, arms.if_true)
        } else {
            (condition, arms.if_true, arms.if_false)
        };
        self.out
            .ins()
            .brif(condition, far.block, &far.args, next.block, &next.args);
    }

    fn negated(&mut self, condition: clif::Value) -> clif::Value {
        let dfg = &self.out.func.dfg;
        match dfg.value_def(condition).inst().map(|inst| dfg.insts[inst]) {
            // A reference that is compared again here would have to stay live for a collector.
            Some(InstructionData::IntCompare {
                cond,
                args: [left, right],
                ..
            }) if !self.has_collector => self.out.ins().icmp(cond.complement(), left, right),
            _ => self.compare_with(IntCC::Equal, condition, 0),
        }
    }
}
