//! Leading edges past a block that holds nothing but phis and a jump.

use smallvec::SmallVec;

use super::Cleaner;
use crate::ir::{Block, Edge, Function, Inst, MdKind, Op, Value};

/// How many edges are searched for a second one between the same two blocks.
const EDGE_BUDGET: usize = 256;

/// What `phi` gets by way of the empty block `through`, when that is entered by its predecessor `pred_index`.
fn value_through(func: &Function, phi: Inst, through: Block, pred_index: usize) -> Value {
    let (_, input_index) = func.edge_target(Edge {
        from: through,
        index: 0,
    });
    let value = func.operand(phi, input_index);
    match value.as_inst() {
        Some(inner) if func.block_of(inner) == through => func.operand(inner, pred_index),
        _ => value,
    }
}

impl Cleaner<'_> {
    /// Makes the predecessors of a block that ends in a jump lead straight to its successor.
    pub(super) fn bypass(&mut self, block: Block) -> bool {
        if !self.is_needless(block) {
            return false;
        }
        let target = self.func.succs(block)[0];
        let mut changed = false;
        for pred_index in (0..self.func.preds(block).len()).rev() {
            if self.may_lead_past(block, pred_index) {
                self.lead_past(block, pred_index);
                changed = true;
            }
        }
        if self.func.preds(block).is_empty() {
            self.func.remove_blocks(&[block]);
            self.revisit(target);
        }
        changed
    }

    /// Whether a block that ends in a jump only passes values on to the phis of its successor, and shapes no loop.
    fn is_needless(&self, block: Block) -> bool {
        let (func, order) = (&*self.func, &self.tables.order);
        let target = func.succs(block)[0];
        let is_empty = func.first_non_phi(block) == Some(func.terminator(block));
        if !is_empty || block == func.entry() || target == block || func.address_label(block).is_some() {
            return false;
        }
        // A loop keeps its one way in, and gains no back edges.
        let heads_loop = |block| order.is_header(block) && func.preds(block).len() > 1;
        let is_lone_latch = func.preds(block).len() == 1 && order.rank(block) > order.rank(target);
        if heads_loop(block) || heads_loop(target) && !is_lone_latch {
            return false;
        }
        let mut uses = func.phis(block).flat_map(|phi| func.uses(phi));
        uses.all(|site| func.block_of(site.user) == target && func.block_of_use(site) == block)
    }

    fn may_lead_past(&self, block: Block, pred_index: usize) -> bool {
        let func = &*self.func;
        let (pred, target) = (func.preds(block)[pred_index], func.succs(block)[0]);
        let end = func.terminator(pred);
        let both_have_properties =
            self.loop_properties(func.terminator(block)).is_some() && self.loop_properties(end).is_some();
        if !matches!(func.op(end), Op::Jump | Op::Branch | Op::Switch | Op::Invoke(_)) || both_have_properties {
            return false;
        }
        if func.first_phi(target).is_none() {
            return true;
        }
        // Two edges between the same blocks must carry the same values.
        let agrees = |other: Edge| {
            let (_, other_index) = func.edge_target(other);
            func.phis(target)
                .all(|phi| func.operand(phi, other_index) == value_through(func, phi, block, pred_index))
        };
        func.succs(pred).len().min(func.preds(target).len()) <= EDGE_BUDGET
            && func.edge_between(pred, target).is_none_or(agrees)
    }

    fn lead_past(&mut self, block: Block, pred_index: usize) {
        let (edge, target) = (self.func.pred_edge(block, pred_index), self.func.succs(block)[0]);
        let carried = |phi| (phi, value_through(self.func, phi, block, pred_index));
        let inputs: SmallVec<[(Inst, Value); 8]> = self.func.phis(target).map(carried).collect();
        let new_index = self.func.redirect_edge(edge, target);
        for (phi, input) in inputs {
            self.func.set_operand(phi, new_index, input);
        }
        let end = self.func.terminator(edge.from);
        let properties = self
            .func
            .attachment(self.ctx, self.func.terminator(block), MdKind::Loop);
        if properties.is_some() && self.loop_properties(end).is_none() {
            self.func.set_attachment(self.ctx, end, MdKind::Loop, properties);
        }
        self.revisit(edge.from);
    }
}
