//! Cleans up the control-flow graph, and trades small branches for selects and switches.
//!
//! ```text
//!   br i1 %c, label %then, label %join
//! then:                                        %n = add i32 %x, 1
//!   %n = add i32 %x, 1                     =>  %r = select i1 %c, i32 %n, i32 %x
//!   br label %join
//! join:
//!   %r = phi i32 [ %n, %then ], [ %x, %entry ]
//! ```
//!
//! It removes blocks that cannot run or that only lead to undefined behaviour, joins blocks, leads edges past empty
//! blocks, and turns an `invoke` that cannot unwind into a call. Cheap arms become selects and short-circuit tests
//! become one, within the target's [speculation cost](crate::target::Tuning::speculation_cost) and unless weights say
//! that the branch is predictable. Chains of comparisons become switches, and small switches comparisons. What all the
//! predecessors of a block end with sinks into it, and loads of two fields of one node become one load from a chosen
//! address. Loop headers and preheaders stay.
//!
//! Only what cannot trap and has no effect is run where it did not run before, without its guarded promises. A
//! store runs needlessly only to write again what the one just before it wrote.
//!
//! Blocks are visited successors first, and again when a neighbour changes, so that each edge moves once. Long blocks
//! are joined last and from the front, so that each instruction moves once. The cost is linear.

mod chains;
mod empty;
mod float_checks;
mod speculate;
mod switches;
mod tails;
mod twin_loads;
mod undefined;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::analysis::Scratch;
use crate::analysis::cost::CostModel;
use crate::ir::{Block, Context, Function, Inst, Md, MdKind, MdOperand, Op, Str, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::target::Target;
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::edges::fold_to_jump;
use crate::transform::utils::order::BlockOrder;

/// How many instructions a block may have to be joined to its predecessor at once.
const SHORT_BLOCK: usize = 24;
/// How many predecessors are visited again when a block changes.
const NEIGHBOUR_BUDGET: usize = 8;
/// How many changes may be made for each block.
const CHANGE_BUDGET: usize = 16;
/// How often the whole function is gone through.
const ROUND_BUDGET: usize = 3;

/// The pass `simplify-cfg`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SimplifyCfg {}

impl FunctionPass for SimplifyCfg {
    fn name(&self) -> &'static str {
        "simplify-cfg"
    }

    fn is_idempotent(&self) -> bool {
        true
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let (blocks, mut tables) = (func.block_count(), Scratch::<Tables>::take());
        undefined::cut_dead_ends(cx.ctx, func, cx.target);
        if func.block_count() == 1 {
            return;
        }
        let fuel = CHANGE_BUDGET * func.block_count();
        let mut cfg = Cleaner {
            func,
            ctx: cx.ctx,
            target: cx.target,
            costs: CostModel::new(cx),
            tables: &mut tables,
            fuel,
            cut_edges: false,
        };
        cfg.tables.order.prune(cfg.func);
        for _ in 0..ROUND_BUDGET {
            cfg.sweep();
            // A loop that has lost its entry still has predecessors, so only a search finds it.
            let pruned = std::mem::take(&mut cfg.cut_edges) && cfg.tables.order.prune(cfg.func);
            cfg.join_long_blocks();
            if !pruned {
                break;
            }
        }
        if cfg.cut_edges {
            cfg.tables.order.prune(cfg.func);
        }
        cx.count("blocks removed", blocks.saturating_sub(func.block_count()));
    }
}

#[derive(Default)]
struct Tables {
    order: BlockOrder,
    pending: Vec<Block>,
    is_pending: Vec<bool>,
}

struct Cleaner<'a> {
    func: &'a mut Function,
    ctx: &'a Context,
    target: &'a dyn Target,
    costs: CostModel<'a>,
    tables: &'a mut Tables,
    fuel: usize,
    /// Whether a path has been removed, which may have left blocks unreachable.
    cut_edges: bool,
}

impl Cleaner<'_> {
    fn sweep(&mut self) {
        let Tables {
            order,
            pending,
            is_pending,
        } = &mut *self.tables;
        pending.clear();
        pending.extend(order.reverse_postorder());
        is_pending.clear();
        is_pending.resize(self.func.block_capacity(), true);
        while let Some(block) = self.tables.pending.pop() {
            self.tables.is_pending[block.index()] = false;
            let mut changed = false;
            while self.fuel > 0 && self.func.contains_block(block) && self.visit(block) {
                (changed, self.fuel) = (true, self.fuel - 1);
            }
            if changed && self.func.contains_block(block) {
                self.revisit_preds(block);
            }
        }
    }

    fn revisit(&mut self, block: Block) {
        let Tables {
            pending, is_pending, ..
        } = &mut *self.tables;
        is_pending.resize(self.func.block_capacity(), false);
        if !std::mem::replace(&mut is_pending[block.index()], true) {
            pending.push(block);
        }
    }

    fn revisit_preds(&mut self, block: Block) {
        for index in 0..self.func.preds(block).len().min(NEIGHBOUR_BUDGET) {
            self.revisit(self.func.preds(block)[index]);
        }
    }

    /// The `!llvm.loop` of a terminator, unless it only holds the locations that `-g` adds.
    fn loop_properties(&self, end: Inst) -> Option<Md> {
        let is_property = |operand: MdOperand| {
            operand.as_node().is_some_and(|node| {
                self.ctx.md(node).kind == Str::EMPTY && matches!(self.ctx.md(node).operand(0), MdOperand::String(_))
            })
        };
        self.func
            .attachment(self.ctx, end, MdKind::Loop)
            .filter(|&node| self.ctx.md(node).operands().any(is_property))
    }

    /// Notes that `block` is about to lose an edge that some path took.
    fn cut_edge_to(&mut self, block: Block) {
        self.cut_edges = true;
        if self.func.preds(block).len() <= 2 {
            self.revisit_preds(block);
        }
        self.revisit(block);
    }

    /// Makes one change to a block, if there is any to make.
    fn visit(&mut self, block: Block) -> bool {
        match self.func.preds(block).len() {
            0 if block != self.func.entry() => {
                self.remove(block);
                return true;
            }
            1 => self.remove_phis(block),
            _ if self.sink_common_tail(block) => return true,
            _ => {}
        }
        let end = self.func.terminator(block);
        match self.func.op(end) {
            Op::Jump => self.join_successor(block, SHORT_BLOCK) || self.bypass(block),
            Op::Branch => {
                self.fold_branch(block)
                    || self.form_switch(block)
                    || self.select_instead(block)
                    || self.join_conditions(block)
                    || self.check_floats_first(block)
            }
            Op::Switch => self.simplify_switch(block),
            Op::Invoke(_) => self.simplify_invoke(block),
            Op::Unreachable => self.spread_unreachable(block),
            _ => false,
        }
    }

    /// Removes a block that nothing leads to.
    fn remove(&mut self, block: Block) {
        for index in 0..self.func.succs(block).len() {
            self.cut_edge_to(self.func.succs(block)[index]);
        }
        let used: SmallVec<[_; 8]> = self.func.insts(block).filter(|&inst| self.func.is_used(inst)).collect();
        for inst in used {
            self.func.replace_uses(inst, self.ctx.poison(self.func.ty(inst)));
        }
        self.func.remove_blocks(&[block]);
    }

    /// Replaces the phis of a block with one predecessor.
    fn remove_phis(&mut self, block: Block) {
        while let Some(phi) = self.func.first_phi(block) {
            let input = Some(self.func.operand(phi, 0)).filter(|&input| input != phi.into());
            self.func
                .replace(phi, input.unwrap_or_else(|| self.ctx.poison(self.func.ty(phi))));
        }
    }

    /// Appends the successor of a block that ends in a jump, if it has no other predecessor and is short enough.
    fn join_successor(&mut self, block: Block, longest: usize) -> bool {
        let next = self.func.succs(block)[0];
        let is_alone = next != block && self.func.preds(next).len() == 1 && self.func.address_label(next).is_none();
        if !is_alone || longest != usize::MAX && self.func.insts(next).nth(longest).is_some() {
            return false;
        }
        self.remove_phis(next);
        self.func.merge_into_pred(next);
        true
    }

    fn join_long_blocks(&mut self) {
        for index in 0..self.tables.order.reverse_postorder().len() {
            let block = self.tables.order.reverse_postorder()[index];
            while self.func.contains_block(block)
                && self.func.op(self.func.terminator(block)) == Op::Jump
                && self.join_successor(block, usize::MAX)
            {}
        }
    }

    /// Makes a branch or switch a jump to `kept`, one of its successors.
    fn keep_only(&mut self, block: Block, kept: Block) {
        let selector = self.func.operand(self.func.terminator(block), 0);
        for index in 0..self.func.succs(block).len() {
            let succ = self.func.succs(block)[index];
            if succ != kept {
                self.cut_edge_to(succ);
            }
        }
        fold_to_jump(self.ctx, self.func, block, kept);
        erase_if_dead(self.ctx, self.func, selector);
    }

    /// Folds a branch that has only one way to go.
    fn fold_branch(&mut self, block: Block) -> bool {
        let condition = self.func.operand(self.func.terminator(block), 0);
        let [if_true, if_false] = [0, 1].map(|index| self.func.succs(block)[index]);
        let kept = match condition {
            Value::TRUE => if_true,
            Value::FALSE => if_false,
            _ if if_true == if_false || self.ctx.is_undef_or_poison(condition) || self.is_dead_end(if_true) => if_false,
            _ if self.is_dead_end(if_false) => if_true,
            _ => return false,
        };
        self.keep_only(block, kept);
        true
    }
}
