//! The step down a search tree, in which each arm of a branch loads another field of one node.
//!
//! ```text
//! if (key < node->key) node = node->left;      =>      node = node->children[key >= node->key];
//! else node = node->right;
//! ```
//!
//! Such a branch is as hard to predict as any. One load from a chosen address reads just what the branch would have.

use crate::analysis::address::base_and_offset;
use crate::ir::{Block, Context, Cursor, Flags, Function, Inst, Op, Position, Value};
use crate::transform::utils::dead::erase_if_dead;

/// The loads that end the true and the false arm of a diamond.
#[derive(Clone, Copy)]
pub(super) struct TwinLoads {
    pub loads: [Inst; 2],
    node: Value,
    offsets: [i64; 2],
}

impl TwinLoads {
    pub fn find(ctx: &Context, func: &Function, [true_arm, false_arm]: [Block; 2]) -> Option<Self> {
        let last_load = |arm| {
            let last = func.prev_inst(func.terminator(arm));
            last.filter(|&inst| matches!(func.op(inst), Op::Load(access) if access.is_plain()))
        };
        let loads @ [first, second] = [last_load(true_arm)?, last_load(false_arm)?];
        if func.ty(first) != func.ty(second) || func.merged_op(ctx, first, second).is_none() {
            return None;
        }
        let (node, first_offset) = base_and_offset(ctx, func, func.operand(first, 0));
        let (other_node, second_offset) = base_and_offset(ctx, func, func.operand(second, 0));
        // Any other pointer may turn out to be a slot, which a variable offset would keep in memory.
        let is_walked = matches!(func.definition(node), Some((Op::Phi | Op::PtrAdd { .. }, _)));
        if node != other_node || !is_walked {
            return None;
        }
        Some(Self {
            loads,
            node,
            offsets: [first_offset, second_offset],
        })
    }

    /// Makes them one load at the end of `block`, which branches to the arms. Those must write nothing.
    pub fn merge(self, ctx: &Context, func: &mut Function, block: Block) {
        let [kept, other] = self.loads;
        let old_addresses = self.loads.map(|load| func.operand(load, 0));
        let branch = func.terminator(block);
        let condition = func.operand(branch, 0);
        let index_type = ctx.index_type(func.type_of(ctx, self.node));
        let [if_true, if_false] = self.offsets.map(|offset| ctx.int(index_type, offset.into()));
        let mut cursor = Cursor::before(func, ctx, branch);
        let offset = cursor.select(condition, if_true, if_false);
        let address = cursor.ptr_add(self.node, offset, 1, Flags::empty());

        func.move_to(kept, Position::End(block));
        func.set_operand(kept, 0, address);
        func.merge_promises(ctx, kept, other);
        func.set_location(kept, ctx.merge_locations(func.location(kept), func.location(other)));
        func.replace(other, kept);
        for address in old_addresses {
            erase_if_dead(ctx, func, address);
        }
    }
}
