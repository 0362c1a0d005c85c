//! Conditional branches, and the blocks on edges.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData};
use smallvec::SmallVec;

use super::control::Destination;
use super::state::{EdgeBlock, Emitter, Origin};
use crate::ir::{BinaryOp, Block, Edge, Inst, MdKind, Op, Value};
use crate::native::error::Supported;

/// How deeply a condition of `and` and `or` is taken apart into branches.
const SPLIT_BUDGET: u32 = 2;

#[derive(Clone, Copy)]
struct Arms<'a> {
    if_true: &'a Destination,
    if_false: &'a Destination,
    /// Whether the second is a back edge. Where neither arm comes next, Cranelift reaches only its first in one jump.
    repeats_if_false: bool,
}

/// `left && right` or `left || right`.
struct Junction {
    left: Value,
    right: Value,
    is_and: bool,
}

impl Emitter<'_> {
    /// The `and`s and `or`s that the current block's branch takes apart, and that so need no code of their own.
    /// Two branches on the flags cost less than putting both truths in registers to combine them.
    pub fn split_junctions(&self) -> SmallVec<[Inst; 3]> {
        let mut junctions = SmallVec::new();
        let terminator = self.func.terminator(self.current);
        let metadata = self.func.metadata(terminator);
        if self.func.op(terminator) == Op::Branch && self.ctx.attachment(metadata, MdKind::Unpredictable).is_none() {
            self.collect_junctions(self.func.operand(terminator, 0), SPLIT_BUDGET, &mut junctions);
        }
        junctions
    }

    fn collect_junctions(&self, condition: Value, budget: u32, junctions: &mut SmallVec<[Inst; 3]>) {
        if budget > 0
            && let Some(inst) = condition.as_inst()
            && let Some(Junction { left, right, .. }) = self.junction(inst)
            && self.func.block_of(inst) == self.current
            && self.func.single_use(inst).is_some()
        {
            junctions.push(inst);
            self.collect_junctions(left, budget - 1, junctions);
            self.collect_junctions(right, budget - 1, junctions);
        }
    }

    fn junction(&self, inst: Inst) -> Option<Junction> {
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

    pub fn branch(&mut self, condition: Value) -> Supported<()> {
        let arms = Arms {
            if_true: &self.arm(0)?,
            if_false: &self.arm(1)?,
            repeats_if_false: self.is_back_edge(Edge {
                from: self.current,
                index: 1,
            }),
        };
        self.branch_on(condition, arms)
    }

    fn arm(&mut self, index: usize) -> Supported<Destination> {
        let from = self.current;
        if !self.wants_own_block(Edge { from, index }) {
            return self.destination(from, index);
        }
        Ok(Destination {
            block: self.edge_block(Edge { from, index }),
            args: SmallVec::new(),
        })
    }

    /// What a phi takes is made on the edge that wants it, and so holds no register before the branch. But a loop's step
    /// is not, since it would cost each iteration a jump.
    fn wants_own_block(&self, edge: Edge) -> bool {
        let func = self.func;
        let (target, position) = func.edge_target(edge);
        let is_made_on_edge = |value: Value| value.is_constant() || !self.is_back_edge(edge) && self.is_unplaced(value);
        func.phis(target)
            .any(|phi| is_made_on_edge(func.operand(phi, position)))
    }

    fn is_back_edge(&self, edge: Edge) -> bool {
        let target = self.func.succs(edge.from)[edge.index];
        self.dominators.rank(target) <= self.dominators.rank(edge.from)
    }

    fn branch_on(&mut self, condition: Value, arms: Arms<'_>) -> Supported<()> {
        let split = condition.as_inst().filter(|inst| self.junctions.contains(inst));
        let Some(Junction { left, right, is_and }) = split.and_then(|inst| self.junction(inst)) else {
            let condition = self.scalar(condition)?;
            let (condition, first, second) = if arms.repeats_if_false {
                (self.negated(condition), arms.if_false, arms.if_true)
            } else {
                (condition, arms.if_true, arms.if_false)
            };
            self.out
                .ins()
                .brif(condition, first.block, &first.args, second.block, &second.args);
            return Ok(());
        };
        let undecided = Destination {
            block: self.inner_block(),
            args: SmallVec::new(),
        };
        let first = Arms {
            if_true: if is_and { &undecided } else { arms.if_true },
            if_false: if is_and { arms.if_false } else { &undecided },
            repeats_if_false: false,
        };
        self.branch_on(left, first)?;
        self.out.switch_to_block(undecided.block);
        self.branch_on(right, arms)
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

    /// A block that will pass an edge's values to its phis. It is put just before the edge's target, or for a back edge
    /// just after its source.
    pub fn edge_block(&mut self, edge: Edge) -> clif::Block {
        let target = self.func.succs(edge.from)[edge.index];
        let block = self.inner_block();
        if self.frequency.is_cold(target) {
            self.out.set_cold_block(block);
        }
        let mut around = std::iter::successors(self.loops.loop_of(target), |&this| self.loops.parent(this));
        self.origins[block] = Origin {
            block: None,
            within: around.find(|&this| self.loops.contains(this, edge.from)),
            frequency: self.frequency.of_edge(edge),
        };
        let beside = if self.is_back_edge(edge) { edge.from } else { target };
        self.edge_blocks[beside].push(EdgeBlock { block, edge });
        block
    }

    /// Fills the blocks for edges that are waiting to be put beside `beside`.
    pub fn fill_edge_blocks(&mut self, beside: Block) -> Supported<()> {
        if self.edge_blocks[beside].is_empty() {
            return Ok(());
        }
        for EdgeBlock { block, edge } in std::mem::take(&mut self.edge_blocks[beside]) {
            self.current = edge.from;
            self.out.switch_to_block(block);
            self.set_location(self.func.terminator(edge.from));
            self.jump(edge.from, edge.index)?;
        }
        Ok(())
    }
}
