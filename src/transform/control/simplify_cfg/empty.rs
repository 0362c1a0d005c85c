//! Leading edges past a block that holds nothing but phis and a jump.

use smallvec::SmallVec;

use super::Cleaner;
use crate::ir::{Block, Edge, Function, Inst, MdKind, Op, Value};

/// How many edges are searched for a second one between the same two blocks.
const EDGE_BUDGET: usize = 256;

/// What `phi` gets from its predecessor `slot`, which is `through`, when that is entered by its own predecessor `way`.
fn value_through(func: &Function, phi: Inst, slot: usize, through: Block, way: usize) -> Value {
    let value = func.operand(phi, slot);
    value
        .as_inst()
        .filter(|&inner| func.block_of(inner) == through)
        .map_or(value, |inner| func.operand(inner, way))
}

impl Cleaner<'_> {
    /// Makes the predecessors of a block that ends in a jump lead straight to its successor.
    pub(super) fn bypass(&mut self, block: Block) -> bool {
        let (func, order, jump) = (&*self.func, &self.tables.order, self.func.terminator(block));
        let (exit, target) = (Edge { from: block, index: 0 }, func.succs(block)[0]);
        if func.first_non_phi(block) != Some(jump) || block == func.entry() || target == block {
            return false;
        }
        let (properties, has_properties) = (
            func.attachment(self.ctx, jump, MdKind::Loop),
            self.loop_properties(jump).is_some(),
        );
        // A loop keeps its one way in, and gains no back edges.
        let is_lone_latch = func.preds(block).len() == 1 && order.rank(block) > order.rank(target);
        if func.address_label(block).is_some()
            || order.is_header(block) && func.preds(block).len() > 1
            || order.is_header(target) && func.preds(target).len() > 1 && !is_lone_latch
            || !func.phis(block).all(|phi| {
                func.uses(phi)
                    .all(|site| func.block_of(site.user) == target && func.block_of_use(site) == block)
            })
        {
            return false;
        }
        let mut changed = false;
        for way in (0..func.preds(block).len()).rev() {
            if self.may_bypass(block, way, has_properties) {
                let (edge, slot) = (self.func.pred_edge(block, way), self.func.edge_target(exit).1);
                let carried = |phi| (phi, value_through(self.func, phi, slot, block, way));
                let values: SmallVec<[(Inst, Value); 8]> = self.func.phis(target).map(carried).collect();
                let new_slot = self.func.redirect_edge(edge, target);
                values
                    .into_iter()
                    .for_each(|(phi, value)| self.func.set_operand(phi, new_slot, value));
                if properties.is_some() && self.loop_properties(self.func.terminator(edge.from)).is_none() {
                    self.func
                        .set_attachment(self.ctx, self.func.terminator(edge.from), MdKind::Loop, properties);
                }
                self.revisit(edge.from);
                changed = true;
            }
        }
        if self.func.preds(block).is_empty() {
            self.func.remove_blocks(&[block]);
            self.revisit(target);
        }
        changed
    }

    fn may_bypass(&self, block: Block, way: usize, has_properties: bool) -> bool {
        let (func, pred) = (&*self.func, self.func.preds(block)[way]);
        let (target, slot) = func.edge_target(Edge { from: block, index: 0 });
        let end = func.terminator(pred);
        if !matches!(func.op(end), Op::Jump | Op::Branch | Op::Switch | Op::Invoke(_))
            || has_properties && self.loop_properties(end).is_some()
        {
            return false;
        }
        // Two edges between the same blocks must carry the same values.
        let agrees = |other: Edge| {
            let other = func.edge_target(other).1;
            func.phis(target)
                .all(|phi| func.operand(phi, other) == value_through(func, phi, slot, block, way))
        };
        func.first_phi(target).is_none()
            || func.succs(pred).len().min(func.preds(target).len()) <= EDGE_BUDGET
                && func.edge_between(pred, target).is_none_or(agrees)
    }
}
