//! The walk itself: the order of visits, and what is tried at each.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::SimplifyOptions;

use super::rules::{self, Plan, RuleSet, Site};
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::memory_ssa::OnlineMemorySsa;
use crate::analysis::value_facts::{ScopedFacts, tracked_width};
use crate::analysis::value_numbering::AvailableExpressions;
use crate::ir::{Block, Constant, Context, Cursor, DomTree, Flags, Function, Inst, Op, Type, Value};
use crate::pass::PassContext;
use crate::transform::utils::dead::remove_unreachable_blocks;
use crate::transform::utils::profile::weights_of_condition;

/// How many rewrites and second visits a walk may make for each instruction that it starts with.
const REWRITE_BUDGET: usize = 12;

/// Whether the walk has yet to come by an instruction, has done so, or is to look at it again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Visit {
    Ahead,
    Done,
    Queued,
}

/// The assumptions that one block above has added.
struct Scope {
    /// The place in the preorder at which its subtree ends.
    end: usize,
    /// How many assumptions there were before.
    depth: usize,
}

/// The memory of a walk, which the next one uses again.
#[derive(Default)]
pub struct Tables {
    pub(super) known: ScopedFacts,
    pub(super) memory: OnlineMemorySsa,
    pub(super) expressions: AvailableExpressions,
    plan: Plan,
    pub(super) visits: Vec<Visit>,
    pub(super) queue: Vec<Inst>,
    /// The instructions that have lost a use, and may be dead.
    pub(super) orphans: Vec<Inst>,
    scopes: Vec<Scope>,
    /// For each block, whether the walk is to enter its subtree.
    has_work: Vec<bool>,
}

impl Tables {
    #[inline]
    pub(super) fn note_work(&mut self, dom: &DomTree, mut block: Block) {
        while !std::mem::replace(&mut self.has_work[block.index()], true) {
            let Some(parent) = dom.idom(block) else { return };
            block = parent;
        }
    }
}

pub struct Walk<'a> {
    pub(super) func: &'a mut Function,
    pub(super) ctx: &'a Context,
    pub(super) cx: &'a PassContext<'a>,
    pub(super) dom: &'a DomTree,
    pub(super) tables: &'a mut Tables,
    pub(super) options: SimplifyOptions,
    added_rules: Option<&'a RuleSet>,
    pub(super) aliases: Option<std::rc::Rc<AliasAnalysis>>,
    /// The place in the preorder of the block that is being visited, or beyond the end during second visits.
    pub(super) place: usize,
    /// The instruction that is being visited.
    pub(super) current: Option<Inst>,
    /// The next instruction of its block.
    pub(super) next: Option<Inst>,
    fuel: usize,
    /// Whether the walk has come by a select.
    pub(super) has_selects: bool,
}

impl<'a> Walk<'a> {
    pub fn new(
        func: &'a mut Function,
        cx: &'a PassContext<'a>,
        dom: &'a DomTree,
        tables: &'a mut Tables,
        options: SimplifyOptions,
    ) -> Self {
        tables.known.reset(func);
        tables.memory.reset(func);
        tables.expressions.reset(func);
        tables.visits.clear();
        tables.visits.resize(func.inst_capacity(), Visit::Ahead);
        tables.queue.clear();
        tables.scopes.clear();
        tables.has_work.clear();
        tables.has_work.resize(func.block_capacity(), !options.only_changes);
        if options.only_changes {
            for inst in func.changed_insts() {
                tables.note_work(dom, func.block_of(inst));
            }
        }
        let fuel = REWRITE_BUDGET * (func.inst_count() + 8);
        Self {
            func,
            ctx: cx.ctx,
            cx,
            dom,
            tables,
            options,
            added_rules: cx.pass_data(),
            aliases: None,
            place: 0,
            current: None,
            next: None,
            fuel,
            has_selects: false,
        }
    }

    /// Simplifies the function, and says whether another walk is likely to find more.
    pub fn run(mut self) -> bool {
        let (insts, shape) = (self.func.inst_count(), self.func.revision().cfg);
        while let Some(&block) = self.dom.preorder().get(self.place) {
            let place = self.place;
            while let Some(Scope { depth, .. }) = self.tables.scopes.pop_if(|scope| scope.end <= place) {
                self.tables.known.retreat(depth);
            }
            let edges_went = self.func.revision().cfg != shape;
            if edges_went
                && place > 0
                && self
                    .func
                    .preds(block)
                    .iter()
                    .all(|&pred| self.dom.dominates(block, pred))
            {
                self.remove_subtree(block);
                self.place = self.dom.interval(block).end;
            } else if self.tables.has_work[block.index()] {
                self.visit_block(block);
                self.place += 1;
            } else {
                self.place = self.dom.interval(block).end;
            }
        }
        self.tables.known.retreat(0);
        if self.func.revision().cfg != shape {
            // A cycle with several entries can lose them all without any of its blocks noticing.
            remove_unreachable_blocks(self.func);
        }
        let again = self.revisit();
        self.func.mark_all_unchanged();
        self.cx
            .count("instructions removed", insts.saturating_sub(self.func.inst_count()));
        again
    }

    /// Whether the blocks have all been walked, so that no branch facts are at hand.
    #[inline]
    pub(super) fn is_revisiting(&self) -> bool {
        self.place >= self.dom.preorder().len()
    }

    fn visit_block(&mut self, block: Block) {
        let depth = self.tables.known.depth();
        let only_jumps = self
            .func
            .first_inst(block)
            .is_some_and(|first| matches!(self.func.op(first), Op::Jump));
        let is_bare = only_jumps && self.dom.interval(block).len() == 1 && !self.has_selects;
        if self.func.preds(block).len() == 1 && !is_bare {
            self.tables
                .known
                .assume_edge(self.ctx, self.func, self.func.pred_edge(block, 0));
        }
        self.tables.memory.enter(self.func, block);
        self.next = self.func.first_inst(block);
        while let Some(inst) = self.next {
            self.next = self.func.next_inst(inst);
            self.visit(inst);
        }
        self.tables.memory.leave(block);
        if self.has_selects {
            self.choose_phi_inputs(block);
        }
        if self.tables.known.depth() > depth {
            self.tables.scopes.push(Scope {
                end: self.dom.interval(block).end,
                depth,
            });
        }
    }

    /// Visits what has changed since its visit. Says whether that has decided a branch, which only a walk folds.
    fn revisit(&mut self) -> bool {
        let (mut done, mut decided) = (0, false);
        while let Some(&inst) = self.tables.queue.get(done).filter(|_| self.fuel > 0) {
            (done, self.fuel) = (done + 1, self.fuel - 1);
            if self.func.contains(inst) {
                decided |=
                    matches!(self.func.op(inst), Op::Branch | Op::Switch) && self.func.operand(inst, 0).is_constant();
                self.visit(inst);
            }
        }
        decided
    }

    #[inline]
    fn visit(&mut self, inst: Inst) {
        self.current = Some(inst);
        self.tables.visits[inst.index()] = Visit::Done;
        let op = self.func.op(inst);
        if !self.options.only_changes && self.func.is_changed(inst) {
            self.fold_constant_operands(inst);
        }
        match op {
            Op::Jump => return,
            Op::Store(_) | Op::Call(..) | Op::Branch => {}
            _ if self.func.is_dead(self.ctx, inst) => return self.erase(inst),
            Op::Phi => return self.visit_phi(inst),
            Op::LandingPad { .. } | Op::Alloca { .. } => return,
            Op::Opaque(_) => return self.note_write(inst),
            _ => {}
        }
        if self.tables.known.has_assumed_constants() {
            self.substitute_operands(inst);
        }
        match op {
            Op::PtrAdd { scale: 1 }
                if self.added_rules.is_none() && rules::is_plain_offset(self.func, self.ctx, inst) =>
            {
                self.number(inst)
            }
            Op::Load(access) if access.is_plain() => self.visit_load(inst),
            Op::Store(access) if access.is_plain() => self.visit_store(inst),
            Op::Call(..) | Op::Invoke(_) => self.visit_call(inst),
            Op::Branch => self.visit_branch(inst),
            Op::Switch => self.visit_switch(inst),
            Op::InsertValue | Op::InsertElement
                if let Some(whole) = crate::ir::eval::fold_insertions(self.ctx, self.func, inst) =>
            {
                self.replace(inst, whole);
            }
            _ if op.is_pure() => {
                self.has_selects |= matches!(op, Op::Select);
                self.visit_pure(inst);
            }
            _ if op.may_touch_memory() => self.note_write(inst),
            _ => {}
        }
    }

    /// Works out the arithmetic that a front end has left in constants, as rustc does with the length of a literal.
    #[inline]
    fn fold_constant_operands(&mut self, inst: Inst) {
        let ctx = self.ctx;
        let is_arithmetic = |&operand: &Value| matches!(ctx.constant_op(operand), Some(Op::Binary(_)));
        if !self.func.operands(inst).iter().any(is_arithmetic) {
            return;
        }
        for index in 0..self.func.operands(inst).len() {
            if let Some(Constant::Expr {
                op: op @ Op::Binary(_),
                flags,
                ty,
                operands,
            }) = ctx.constant(self.func.operand(inst, index))
                && let Some(folded) = rules::simplify_to_value(self.func, ctx, op, flags, ty, operands)
            {
                self.set_operand(inst, index, folded);
            }
        }
    }

    /// What branches have shown `value` to be: a constant, or one side of a select.
    #[inline(always)]
    pub(super) fn substitute(&self, value: Value) -> Option<Value> {
        let known = &self.tables.known;
        if let Some(constant) = known.assumed_constant(value) {
            return Some(constant);
        }
        let select = value
            .as_inst()
            .filter(|&inst| self.has_selects && self.func.op(inst) == Op::Select)?;
        let condition = known.assumed_constant(self.func.operand(select, 0))?;
        Some(self.func.operand(select, if condition == Value::TRUE { 1 } else { 2 }))
    }

    fn substitute_operands(&mut self, inst: Inst) {
        let may_be_known = |&operand: &Value| !operand.is_constant() && self.substitute(operand).is_some();
        if !self.func.operands(inst).iter().any(may_be_known) {
            return;
        }
        for index in 0..self.func.operands(inst).len() {
            if let Some(known) = self.substitute(self.func.operand(inst, index)) {
                self.set_operand(inst, index, known);
            }
        }
    }

    /// Simplifies an instruction whose result follows from its operands.
    pub(super) fn visit_pure(&mut self, inst: Inst) {
        let is_gone = (self.is_news(inst) || self.is_decided(inst)) && self.apply_rules(inst)
            || self.push_into_phi(inst)
            || if matches!(self.func.op(inst), Op::ICmp(_)) {
                self.decide_null_test(inst)
            } else {
                self.learn(inst)
            };
        if !is_gone {
            self.number(inst);
        }
    }

    /// Whether `inst` or one of its operands differs from what the last walk left, so that more may follow from it.
    #[inline]
    pub(super) fn is_news(&self, inst: Inst) -> bool {
        let func = &*self.func;
        let is_changed = |operand: &Value| match operand.as_inst() {
            // No rule looks inside these.
            Some(source) => func.is_changed(source) && !matches!(func.op(source), Op::Load(_) | Op::Phi),
            None => false,
        };
        func.is_changed(inst)
            || func.operands(inst).iter().any(is_changed)
            || self.is_revisiting()
            || self.added_rules.is_some()
    }

    /// Whether `inst` is a comparison whose outcome is known here. Branches above it may have changed though it has
    /// not.
    fn is_decided(&self, inst: Inst) -> bool {
        let (func, ctx) = (&*self.func, self.ctx);
        let (Op::ICmp(predicate), &[left, right]) = (func.op(inst), func.operands(inst)) else {
            return false;
        };
        let site = Site::detached(func, ctx, &self.tables.plan, func.flags(inst), func.ty(inst));
        let site = site.knowing(&self.tables.known, self.cx.target);
        func.ty(inst) == Type::I1 && site.decide(predicate, left, right).is_some()
    }

    /// Replaces a pure instruction by an equal one that dominates it.
    fn number(&mut self, inst: Inst) {
        let (func, dom) = (&*self.func, self.dom);
        let usable = |other| dom.inst_dominates(func, other, inst);
        if let Some(other) = self.tables.expressions.find_or_record(self.ctx, func, inst, usable) {
            self.merge(inst, other);
        }
    }

    /// Records the facts of an integer and the flags that they prove. Says whether they show it to be a constant,
    /// which has then replaced it.
    #[inline]
    pub(super) fn learn(&mut self, inst: Inst) -> bool {
        let ty = self.func.ty(inst);
        if tracked_width(ty).is_none() {
            return false;
        }
        if self.func.op(inst).is_pure() && self.is_news(inst) {
            let proved = self.tables.known.provable_flags(self.ctx, self.func, inst);
            self.func.set_flags(inst, self.func.flags(inst) | proved);
        }
        let constant = self.tables.known.define(self.ctx, self.func, inst).as_constant();
        let Some(bits) = constant.filter(|_| self.func.is_removable(self.ctx, inst)) else {
            return false;
        };
        self.replace(inst, self.ctx.int(ty, bits.into()));
        true
    }

    /// Applies the first peephole that fits, if any does.
    #[inline]
    pub(super) fn apply_rules(&mut self, inst: Inst) -> bool {
        let (func, plan) = (&*self.func, &self.tables.plan);
        plan.insts.borrow_mut().clear();
        let site = Site::detached(func, self.ctx, plan, func.flags(inst), func.ty(inst));
        let site = site
            .knowing(&self.tables.known, self.cx.target)
            .adding(self.added_rules);
        let Some(result) = rules::apply(&site, func.op(inst), func.operands(inst)) else {
            return false;
        };
        if let Some(rule) = plan.rule.take().filter(|_| self.options.count_rules) {
            self.cx.count(rule, 1);
        }
        match Plan::position(result) {
            None => self.replace(inst, result),
            Some(_) if !self.spend() => return false,
            Some(last) => self.carry_out_plan(inst, last),
        }
        true
    }

    /// Takes one rewrite from the budget, if there is any left.
    pub(super) fn spend(&mut self) -> bool {
        let has_fuel = self.fuel > 0;
        self.fuel = self.fuel.saturating_sub(1);
        has_fuel
    }

    /// Makes the planned instructions before `last`, and turns `inst` into that one.
    fn carry_out_plan(&mut self, inst: Inst, last: usize) {
        let mut planned = self.tables.plan.insts.take();
        let old: SmallVec<[Value; 4]> = self.func.operands(inst).into();
        let mut made = SmallVec::<[Inst; 4]>::new();
        self.note_new_value(inst);
        for (position, new) in planned.iter_mut().enumerate().take(last + 1) {
            for operand in &mut new.operands {
                *operand = Plan::position(*operand).map_or(*operand, |at| made[at].into());
            }
            if position == last {
                self.rewrite(inst, new.op, new.flags, &new.operands);
            } else {
                made.push(Cursor::before(self.func, self.ctx, inst).insert(new.op, new.flags, new.ty, &new.operands));
            }
        }
        *self.tables.plan.insts.get_mut() = planned;
        made.push(inst);
        self.visit_next(&made);

        old.into_iter().for_each(|operand| self.release(operand));
    }

    /// Rewrites `inst` in place. A select takes the weights of the one that it is made from: `inst` or an operand.
    fn rewrite(&mut self, inst: Inst, op: Op, flags: Flags, operands: &[Value]) {
        let weights = if op == Op::Select {
            let mut sources = std::iter::once(inst.into()).chain(self.func.operands(inst).iter().copied());
            sources.find_map(|source| weights_of_condition(self.ctx, self.func, source, operands[0]))
        } else {
            None
        };
        self.func.rewrite(inst, op, flags, operands);
        if let Some(weights) = weights {
            self.func.set_branch_weights(self.ctx, inst, &weights);
        }
    }
}
