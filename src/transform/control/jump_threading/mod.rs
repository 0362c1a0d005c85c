//! Leads an edge past a branch whose outcome it decides, through a copy of the block that ends in that branch.
//!
//! ```text
//! a:     br label %join                              a:     call void @log()
//! b:     br label %join                                     br label %ok
//! join:  %s = phi i32 [ 0, %a ], [ %e, %b ]      =>  b:     br label %join
//!        call void @log()                            join:  call void @log()
//!        %c = icmp eq i32 %s, 0                             %c = icmp eq i32 %e, 0
//!        br i1 %c, label %ok, label %fail                   br i1 %c, label %ok, label %fail
//! ```
//!
//! An edge decides a branch by the inputs that it gives the block's phis, or by what the branches just before it have
//! tested. Where the deciding constant is one step further back, in a phi or a select of the predecessor, the block is
//! first copied into that predecessor, or the select made a branch.
//!
//! Every path runs the same instructions as before, less one branch. Loop headers are never copied, so no loop gains a
//! second entry. Only small blocks are copied, and budgets that are linear in the function bound the total of the
//! copies and of the distances over which SSA form is repaired.

mod outcome;

use smallvec::SmallVec;

use self::outcome::Outcomes;
use crate::analysis::Scratch;
use crate::analysis::value_facts::is_never_poison;
use crate::ir::{Attr, Block, Context, Cursor, Edge, Function, Inst, MdKind, Op, Position, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::simplify::simplify_to_value;
use crate::transform::utils::clone::{CloneMap, clone_inst, clone_terminator};
use crate::transform::utils::dead::{erase_if_dead, remove_unreachable_blocks};
use crate::transform::utils::edges::{fold_to_jump, split_preds};
use crate::transform::utils::order::BlockOrder;
use crate::transform::utils::ssa::merge_copies;

/// How many instructions that make code a block may have to be copied, its branch and condition aside.
const COPY_SIZE: usize = 6;
/// How many instructions of any kind it may have, phis included.
const COPY_LENGTH: usize = 48;
/// How many instructions may be copied or looked at, and blocks be passed in repairs, for each one in the function.
const WORK_BUDGET: usize = 24;
/// How many different ways the edges into one block are led at a time.
const WAY_BUDGET: usize = 16;

/// The pass `jump-threading`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct JumpThreading {}

impl FunctionPass for JumpThreading {
    fn name(&self) -> &'static str {
        "jump-threading"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        // Threads that run in lockstep must meet again at joins.
        if cx.target.is_simt() || !func.blocks().any(|block| is_candidate(func, block)) {
            return;
        }
        let mut order = Scratch::<BlockOrder>::take();
        order.prune(func);
        let pending = order
            .reverse_postorder()
            .iter()
            .rev()
            .copied()
            .filter(|&block| is_candidate(func, block))
            .collect();
        let size = if func.attrs(cx.ctx).has(Attr::MinSize) {
            1
        } else {
            COPY_SIZE
        };
        let fuel = WORK_BUDGET * func.inst_count() + 1000;
        let mut threader = Threader {
            func,
            ctx: cx.ctx,
            order: &order,
            pending,
            size,
            fuel,
            threaded: 0,
        };
        while let Some(block) = threader.pending.pop().filter(|_| threader.fuel > 0) {
            threader.visit(block);
        }
        let threaded = threader.threaded;
        if threaded > 0 {
            remove_unreachable_blocks(func);
            cx.count("edges threaded", threaded);
        }
    }
}

fn is_candidate(func: &Function, block: Block) -> bool {
    func.preds(block).len() > 1 && matches!(func.op(func.terminator(block)), Op::Branch | Op::Switch)
}

struct Threader<'a> {
    func: &'a mut Function,
    ctx: &'a Context,
    order: &'a BlockOrder,
    pending: Vec<Block>,
    size: usize,
    fuel: usize,
    threaded: usize,
}

impl Threader<'_> {
    fn spend(&mut self, work: usize) {
        self.fuel = self.fuel.saturating_sub(work);
    }

    /// How many instructions a copy of `block` would add to the machine code; none if it cannot be copied.
    fn copy_size(&self, block: Block) -> Option<usize> {
        let (func, ctx) = (&*self.func, self.ctx);
        if self.order.is_header(block)
            || func.address_label(block).is_some()
            || func.insts(block).nth(COPY_LENGTH).is_some()
        {
            return None;
        }
        let end = func.terminator(block);
        let size = |inst: Inst| match func.op(inst) {
            Op::Alloca { .. } | Op::LandingPad { .. } => None,
            _ if !func.is_duplicable(ctx, inst) => None,
            _ if inst == end
                || func.op(inst).is_pure() && func.single_use(inst).is_some_and(|site| site.user == end) =>
            {
                Some(0)
            }
            Op::Call(..) => Some(
                func.intrinsic(ctx, inst)
                    .map_or(4, |known| if known.is_marker() { 0 } else { 2 }),
            ),
            Op::Freeze | Op::ExtractValue => Some(0),
            _ => Some(1),
        };
        func.body(block).map(size).sum()
    }

    fn visit(&mut self, block: Block) {
        if !self.func.contains_block(block) || !is_candidate(self.func, block) || self.order.is_header(block) {
            return;
        }
        let Some(mut outcomes) = Outcomes::of(self.ctx, self.func, block) else {
            return;
        };
        // A switch is dearer to run than a branch, so more may be copied to save it.
        let allowed = self.size * if self.func.succs(block).len() > 2 { 2 } else { 1 };
        let Some(size) = self.copy_size(block).filter(|&size| size <= allowed) else {
            return;
        };
        let mut ways = SmallVec::<[(Block, SmallVec<[Edge; 4]>); 2]>::new();
        let mut further = None;
        for slot in 0..self.func.preds(block).len() {
            let edge = self.func.pred_edge(block, slot);
            if !self.func.can_split_edge(edge) || edge.from == block {
                continue;
            }
            match outcomes.after(edge).filter(|&to| to != block) {
                Some(to) => match ways.iter().position(|way| way.0 == to) {
                    Some(known) => ways[known].1.push(edge),
                    None if ways.len() < WAY_BUDGET => ways.push((to, [edge].into_iter().collect())),
                    None => {}
                },
                None if further.is_none() && ways.is_empty() => {
                    further = outcomes.deciding_choice(edge).map(|choice| (edge, choice))
                }
                None => {}
            }
        }
        self.spend(self.func.preds(block).len() + self.func.succs(block).len());
        match further {
            _ if !ways.is_empty() => ways.iter().for_each(|(to, edges)| self.thread(block, edges, *to)),
            Some((edge, select)) if self.func.op(select) == Op::Select => self.unfold(edge, select),
            Some((edge, _)) if self.copy_size(edge.from).is_some_and(|before| before + size <= allowed) => {
                self.copy_into(block, edge.from, None);
                self.pending.push(edge.from);
            }
            _ => return,
        }
        self.pending.push(block);
    }

    /// Leads `edges`, which end at `block`, through a copy of it to `to`.
    fn thread(&mut self, block: Block, edges: &[Edge], to: Block) {
        if self.fuel == 0 || !self.func.succs(block).contains(&to) {
            return;
        }
        self.threaded += edges.len();
        self.pending.push(to);
        if edges.len() == self.func.preds(block).len() {
            let selector = self.func.operand(self.func.terminator(block), 0);
            fold_to_jump(self.ctx, self.func, block, to);
            erase_if_dead(self.ctx, self.func, selector);
            return;
        }
        let start = match *edges {
            [edge] if self.func.op(self.func.terminator(edge.from)) == Op::Jump => Some(edge.from),
            _ => split_preds(self.func, block, edges),
        };
        start.inspect(|&start| self.copy_into(block, start, Some(to)));
    }

    /// Appends a copy of `block` to `start`, which jumps to it. The copy ends in a jump `to` a successor, if given.
    fn copy_into(&mut self, block: Block, start: Block, to: Option<Block>) {
        let (func, ctx) = (&mut *self.func, self.ctx);
        let (end, slot) = (
            func.terminator(block),
            func.edge_target(Edge { from: start, index: 0 }).1,
        );
        let insts: SmallVec<[Inst; 16]> = func.insts(block).filter(|&inst| inst != end).collect();
        let mut map = Scratch::<CloneMap>::take();
        map.clear();
        for &inst in &insts {
            let operands: SmallVec<[Value; 4]> = match func.op(inst) {
                Op::Phi => SmallVec::new(),
                _ => func.operands(inst).iter().map(|&operand| map.value(operand)).collect(),
            };
            let known = match func.op(inst) {
                Op::Phi => Some(func.operand(inst, slot)),
                op => simplify_to_value(func, ctx, op, func.flags(inst), func.ty(inst), &operands),
            };
            let copy = known.unwrap_or_else(|| clone_inst(ctx, func, inst, Position::End(start), &mut map).into());
            map.values.insert(inst.into(), copy);
        }
        if let Some((to, old)) = to.and_then(|to| Some((to, func.edge_between(block, to)?))) {
            let new_slot = func.redirect_edge(Edge { from: start, index: 0 }, to);
            let phis: SmallVec<[Inst; 8]> = func.phis(to).collect();
            for phi in phis {
                func.set_operand(phi, new_slot, map.value(func.operand(phi, func.edge_target(old).1)));
            }
            if let Some(properties) = func
                .attachment(ctx, end, MdKind::Loop)
                .filter(|_| self.order.is_header(to))
            {
                func.set_attachment(ctx, func.terminator(start), MdKind::Loop, Some(properties));
            }
        } else {
            func.erase(func.terminator(start));
            clone_terminator(ctx, func, block, start, &mut map);
        }
        let mut work = insts.len() + 1;
        for &inst in &insts {
            let distance = |user| {
                self.order
                    .rank(func.block_of(user))
                    .zip(self.order.rank(block))
                    .map_or(1, |(a, b)| a.abs_diff(b))
            };
            work += func.users(inst).count() + func.users(inst).map(distance).max().unwrap_or(0) / 4;
            merge_copies(ctx, func, inst, &[(start, map.value(inst))]);
        }
        for &inst in insts.iter().rev() {
            erase_if_dead(ctx, func, map.value(inst));
        }
        self.spend(work);
    }

    /// Turns `select`, whose one use is as a phi's input on `edge`, into a branch.
    fn unfold(&mut self, edge: Edge, select: Inst) {
        let (func, ctx) = (&mut *self.func, self.ctx);
        let (&[mut condition, if_true, if_false], Some(site)) = (func.operands(select), func.single_use(select)) else {
            return;
        };
        let (block, jump) = (func.edge_target(edge).0, func.terminator(edge.from));
        if !is_never_poison(ctx, func, condition) {
            condition = Cursor::before(func, ctx, jump).freeze(condition);
        }
        let branch = func.set_branch(edge.from, condition, block, block);
        func.set_attachment(ctx, branch, MdKind::Prof, func.attachment(ctx, select, MdKind::Prof));
        func.split_edge(edge);
        for (way, value) in [
            (
                Edge {
                    from: func.succs(edge.from)[0],
                    index: 0,
                },
                if_true,
            ),
            (Edge { index: 1, ..edge }, if_false),
        ] {
            func.set_operand(site.user, func.edge_target(way).1, value);
        }
        func.erase(select);
        self.spend(4);
    }
}
