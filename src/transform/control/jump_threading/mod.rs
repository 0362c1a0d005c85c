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
//! first copied into that predecessor, or the select made a branch. A branch on a phi of comparisons is copied to each
//! of them, so that their results need no register.
//!
//! Every path runs the same instructions as before, less one branch. Loop headers are never copied, so no loop gains a
//! second entry. Only small blocks are copied, and budgets that are linear in the function bound the total of the
//! copies and of the searches that repair SSA form.

mod copy;
mod flow;
mod outcome;

use smallvec::SmallVec;

use self::copy::BlockCopier;
use self::flow::Flow;
use self::outcome::{COPY_LENGTH, Outcomes};
use crate::analysis::Scratch;
use crate::analysis::cost::CostModel;
use crate::analysis::value_facts::is_never_poison;
use crate::ir::{Attr, Block, Context, Cursor, Edge, Function, Inst, MdKind, Op, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::{erase_if_dead, remove_unreachable_blocks};
use crate::transform::utils::edges::{fold_to_jump, split_preds};
use crate::transform::utils::order::BlockOrder;
use crate::transform::utils::profile::copy_weights;

/// The [size](CostModel::size) that a block may have to be copied, its branch and condition aside.
const COPY_SIZE: usize = 8;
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
        let size_limit = if func.attrs(cx.ctx).has(Attr::MinSize) {
            1
        } else {
            COPY_SIZE
        };
        let fuel = WORK_BUDGET * func.inst_count() + 1000;
        let mut threader = Threader {
            flow: Flow::of(cx, func),
            func,
            ctx: cx.ctx,
            costs: CostModel::new(cx),
            order: &order,
            pending,
            size_limit,
            fuel,
            threaded: 0,
            copier: BlockCopier::default(),
        };
        while threader.fuel > 0
            && let Some(block) = threader.pending.pop()
        {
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

/// The edges into a block after which its branch goes to one successor.
struct Way {
    to: Block,
    edges: SmallVec<[Edge; 4]>,
}

/// What to do with a block.
enum Plan {
    Thread(SmallVec<[Way; 2]>),
    /// Make a branch of the select that this edge brings, so that one of its sides can be threaded.
    Unfold {
        edge: Edge,
        select: Inst,
    },
    /// Copy the block into this predecessor, whose phis decide the branch, or which computes its condition.
    CopyInto(Block),
}

struct Threader<'a> {
    func: &'a mut Function,
    ctx: &'a Context,
    costs: CostModel<'a>,
    order: &'a BlockOrder,
    pending: Vec<Block>,
    size_limit: usize,
    fuel: usize,
    threaded: usize,
    copier: BlockCopier,
    flow: Option<Flow>,
}

impl Threader<'_> {
    fn spend(&mut self, work: usize) {
        self.fuel = self.fuel.saturating_sub(work);
    }

    fn visit(&mut self, block: Block) {
        if !self.func.contains_block(block) || !is_candidate(self.func, block) || self.order.is_header(block) {
            return;
        }
        let plan = self.plan(block);
        self.spend(self.func.preds(block).len() + self.func.succs(block).len());
        match plan {
            None => return,
            Some(Plan::Thread(ways)) => {
                for way in &ways {
                    self.thread(block, way);
                }
            }
            Some(Plan::Unfold { edge, select }) => self.unfold(edge, select),
            Some(Plan::CopyInto(pred)) => {
                self.copy_into(block, pred, None);
                self.pending.push(pred);
            }
        }
        self.pending.push(block);
    }

    fn plan(&self, block: Block) -> Option<Plan> {
        let func = &*self.func;
        let mut outcomes = Outcomes::of(self.ctx, func, block)?;
        // A switch is dearer to run than a branch, so more may be copied to save it.
        let allowed = self.size_limit * if func.succs(block).len() > 2 { 2 } else { 1 };
        let size_left = allowed.checked_sub(self.copy_size(block)?)?;
        let mut ways = SmallVec::<[Way; 2]>::new();
        let mut choice_before = None;
        for index in 0..func.preds(block).len() {
            let edge = func.pred_edge(block, index);
            if !func.can_split_edge(edge) || edge.from == block {
                continue;
            }
            if let Some(to) = outcomes.after(edge).filter(|&to| to != block) {
                match ways.iter().position(|way| way.to == to) {
                    Some(known) => ways[known].edges.push(edge),
                    None if ways.len() < WAY_BUDGET => ways.push(Way {
                        to,
                        edges: SmallVec::from_elem(edge, 1),
                    }),
                    None => {}
                }
            } else if choice_before.is_none() && ways.is_empty() {
                choice_before = outcomes.deciding_choice(edge).map(|choice| (edge, choice));
            }
        }
        if !ways.is_empty() {
            return Some(Plan::Thread(ways));
        }
        let Some((edge, choice)) = choice_before else {
            return self.pred_with_condition(block).map(Plan::CopyInto);
        };
        if func.op(choice) == Op::Select {
            return Some(Plan::Unfold { edge, select: choice });
        }
        (self.copy_size(edge.from)? <= size_left).then_some(Plan::CopyInto(edge.from))
    }

    /// If all that `block` does is branch on a phi, a predecessor that gives the phi a comparison and jumps there.
    fn pred_with_condition(&self, block: Block) -> Option<Block> {
        let func = &*self.func;
        let branch = func.terminator(block);
        let phi = func.operand(branch, 0).as_inst()?;
        let only_branches = func.first_non_phi(block) == Some(branch) && func.op(branch) == Op::Branch;
        // A loop is better off with one latch.
        let is_latch = func.succs(block).iter().any(|&succ| self.order.is_header(succ));
        if !only_branches || is_latch || func.block_of(phi) != block || func.single_use(phi).is_none() {
            return None;
        }
        // An input that the block itself gives is from an earlier visit, and a copy would confuse the two.
        let feeds_itself = |phi| {
            func.users(phi)
                .any(|user| user != branch && func.block_of(user) == block)
        };
        if func.phis(block).any(feeds_itself) {
            return None;
        }
        let compares = |pred: Block, input: Value| match input.as_inst() {
            Some(inst) => matches!(func.op(inst), Op::ICmp(_) | Op::FCmp(_)) && func.block_of(inst) == pred,
            None => false,
        };
        let mut incoming = func.preds(block).iter().zip(func.operands(phi));
        let (&pred, _) =
            incoming.find(|&(&pred, &input)| compares(pred, input) && func.op(func.terminator(pred)) == Op::Jump)?;
        Some(pred)
    }

    /// How many instructions a copy of `block` would add to the machine code; none if it cannot be copied.
    fn copy_size(&self, block: Block) -> Option<usize> {
        let (func, ctx) = (&*self.func, self.ctx);
        let is_too_long = func.insts(block).nth(COPY_LENGTH).is_some();
        if self.order.is_header(block) || func.address_label(block).is_some() || is_too_long {
            return None;
        }
        let end = func.terminator(block);
        let is_condition = |inst| func.op(inst).is_pure() && func.single_use(inst).is_some_and(|site| site.user == end);
        let size = |inst: Inst| match func.op(inst) {
            Op::Alloca { .. } | Op::LandingPad { .. } => None,
            _ if !func.is_duplicable(ctx, inst) => None,
            _ if inst == end || is_condition(inst) => Some(0),
            _ => Some(self.costs.size(func, inst) as usize),
        };
        func.body(block).map(size).sum()
    }

    /// Leads the edges of `way` through a copy of `block`.
    fn thread(&mut self, block: Block, way: &Way) {
        if self.fuel == 0 || !self.func.succs(block).contains(&way.to) {
            return;
        }
        self.threaded += way.edges.len();
        self.pending.push(way.to);
        if way.edges.len() == self.func.preds(block).len() {
            let selector = self.func.operand(self.func.terminator(block), 0);
            fold_to_jump(self.ctx, self.func, block, way.to);
            erase_if_dead(self.ctx, self.func, selector);
            return;
        }
        let pred = match *way.edges {
            [edge] if self.func.op(self.func.terminator(edge.from)) == Op::Jump => edge.from,
            _ => {
                let Some(pred) = split_preds(self.func, block, &way.edges) else {
                    return;
                };
                self.note_new_block(pred);
                pred
            }
        };
        self.copy_into(block, pred, Some(way.to));
        let properties = self
            .func
            .attachment(self.ctx, self.func.terminator(block), MdKind::Loop);
        if properties.is_some() && self.order.is_header(way.to) {
            self.func
                .set_attachment(self.ctx, self.func.terminator(pred), MdKind::Loop, properties);
        }
    }

    fn copy_into(&mut self, block: Block, pred: Block, to: Option<Block>) {
        let work = self.copier.copy_into(self.ctx, self.func, block, pred, to);
        self.spend(work);
        if let Some(flow) = &mut self.flow {
            flow.divert(self.ctx, self.func, block, pred, to);
        }
    }

    fn note_new_block(&mut self, block: Block) {
        if let Some(flow) = &mut self.flow {
            let work = flow.add_block(self.ctx, self.func, block);
            self.spend(work);
        }
    }

    /// Turns `select`, whose one use is as a phi's input on `edge`, into a branch.
    fn unfold(&mut self, edge: Edge, select: Inst) {
        let (func, ctx) = (&mut *self.func, self.ctx);
        let (&[mut condition, if_true, if_false], Some(site)) = (func.operands(select), func.single_use(select)) else {
            return;
        };
        let (block, _) = func.edge_target(edge);
        // A branch on poison is undefined, and a select on it is not.
        if !is_never_poison(ctx, func, condition) {
            condition = Cursor::before(func, ctx, func.terminator(edge.from)).freeze(condition);
        }
        let branch = func.set_branch(edge.from, condition, block, block);
        copy_weights(ctx, func, select, branch);
        let true_arm = func.split_edge(edge);
        let (_, true_index) = func.edge_target(Edge {
            from: true_arm,
            index: 0,
        });
        let (_, false_index) = func.edge_target(Edge {
            from: edge.from,
            index: 1,
        });
        func.set_operand(site.user, true_index, if_true);
        func.set_operand(site.user, false_index, if_false);
        func.erase(select);
        self.note_new_block(true_arm);
        self.spend(4);
    }
}
