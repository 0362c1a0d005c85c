//! Deciding what each instruction of a loop becomes.

use rustc_hash::FxHashSet;

use super::groups::{self, Group, Layout};
use super::reduction::Reduction;
use super::{dependences, width};
use crate::analysis::loop_access::{LoopAccesses, OverlapCheck, Span};
use crate::analysis::loops::Loop;
use crate::analysis::motion::is_safe_to_speculate;
use crate::analysis::scev::{Expr, Scev};
use crate::ir::{Block, Context, DomTree, Function, Inst, Op, Type, Value};
use crate::pass::PassContext;
use crate::transform::utils::lanes::{lane_bytes, lane_type};

/// `start + step * iteration`.
#[derive(Clone, Copy)]
pub(super) struct Counter<Start = Expr> {
    pub start: Start,
    pub step: i64,
}

/// What an instruction becomes.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// A vector that steps by itself, and needs none of the instruction's operands.
    Counter(Counter),
    /// A member of one of the plan's groups.
    Access,
    /// The same operation on vectors.
    LaneWise,
    /// A phi where branches join: each lane chooses by the way that it came.
    Blend,
    /// A phi that holds what the iteration before computed: those vectors, moved up by a lane.
    Carried,
}

pub(super) struct Plan {
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    /// The blocks that only some iterations run.
    pub branches: Vec<Block>,
    pub back_edges: Expr,
    pub lanes: u32,
    /// How many vectors of each value a round has.
    pub parts: u32,
    /// Whether all addresses fall, so that the last lane holds the first iteration.
    pub is_reversed: bool,
    /// The instructions that the vector loop needs, in order.
    pub steps: Vec<(Inst, Role)>,
    pub groups: Vec<Group>,
    pub reductions: Vec<Reduction>,
    /// The phis that count, each with its step.
    pub counters: Vec<(Inst, i64)>,
    /// The other phis, each with the instruction whose value it takes.
    pub carried: Vec<(Inst, Inst)>,
    /// The values that are used after the loop, reductions aside, and the formula of those that have one.
    pub results: Vec<(Inst, Option<Counter>)>,
    pub checks: Vec<OverlapCheck>,
}

fn counter_of(func: &Function, scev: &mut Scev<'_>, this: Loop, inst: Inst) -> Option<Counter> {
    let recurrence = scev.recurrence_of(func, inst.into(), this)?;
    Some(Counter {
        start: recurrence.start,
        step: scev.as_constant(recurrence.step)?,
    })
}

impl Plan {
    /// The plan for a loop whose [shape](super::shape) is right, with vectors of `bytes` bytes, or why there is none.
    pub fn new(
        func: &Function,
        cx: &PassContext<'_>,
        scev: &mut Scev<'_>,
        this: Loop,
        bytes: u32,
    ) -> Result<Self, &'static str> {
        let (ctx, loops, dom) = (cx.ctx, scev.loops().clone(), cx.get::<DomTree>(func));
        let ends = loops.preheader(func, this).zip(loops.latch(func, this));
        let (preheader, latch) = ends.ok_or("it has no single way in and round")?;
        let trips = scev.trip_count(func, this);
        let mut plan = Self {
            preheader,
            header: loops.header(this),
            latch,
            branches: loops
                .blocks(this)
                .iter()
                .copied()
                .filter(|&block| !dom.dominates(block, latch))
                .collect(),
            back_edges: trips.exact.ok_or("its trip count is not known on entry")?,
            lanes: 0,
            parts: 1,
            is_reversed: false,
            steps: Vec::new(),
            groups: Vec::new(),
            reductions: Vec::new(),
            counters: Vec::new(),
            carried: Vec::new(),
            results: Vec::new(),
            checks: Vec::new(),
        };
        plan.classify_phis(ctx, func, &dom, scev, this)?;
        let mut all = LoopAccesses::new(ctx, func, &dom, scev, this).ok_or("it is too large")?;
        let no_wrap = all.assume_no_wrap(ctx, func, scev, this);
        let accesses = plan.find_steps(ctx, func, scev, this, &all)?;
        plan.groups = groups::form(ctx, func, &plan.branches, scev, this, &accesses)?;
        let mut moving = plan
            .groups
            .iter()
            .filter(|group| group.layout != Layout::Uniform)
            .peekable();
        if moving.peek().is_none() && plan.reductions.is_empty() {
            return Err("it walks no array");
        }
        plan.is_reversed = moving.peek().is_some() && moving.all(|it| it.span.stride < 0) && plan.carried.is_empty();
        (plan.lanes, plan.parts) = width::choose(func, cx, &plan, bytes, trips.greatest)?;
        plan.checks = dependences::checks(func, cx, scev, this, &all, &plan)?;
        plan.checks.extend(no_wrap);
        Ok(plan)
    }

    /// How many iterations a round stands for. It is a power of two.
    pub fn round(&self) -> u32 {
        self.lanes * self.parts
    }

    /// The group of an access, and its field there.
    pub fn group_of(&self, inst: Inst) -> Option<(&Group, u32)> {
        self.groups
            .iter()
            .find_map(|group| Some((group, group.field_of(inst)?)))
    }

    fn classify_phis(
        &mut self,
        ctx: &Context,
        func: &Function,
        dom: &DomTree,
        scev: &mut Scev<'_>,
        this: Loop,
    ) -> Result<(), &'static str> {
        const CARRIES: &str = "a value is carried from one iteration to the next";
        let loops = scev.loops().clone();
        for phi in func.phis(self.header) {
            if let Some(counter) = counter_of(func, scev, this, phi) {
                self.counters.push((phi, counter.step));
                continue;
            }
            let next = func
                .phi_value(phi, self.latch)
                .filter(|_| lane_bytes(func.ty(phi)).is_some())
                .ok_or(CARRIES)?;
            if let Some(reduction) = Reduction::of(ctx, func, &loops, this, phi, next) {
                self.reductions.push(reduction);
                continue;
            }
            // The phi's vectors are made from those of its next value, so all that uses it must come after that.
            let is_inside = |inst: Inst| loops.contains(this, func.block_of(inst));
            let is_first = |&next: &Inst| {
                let follows = |user| user != next && is_inside(user) && dom.inst_dominates(func, next, user);
                is_inside(next) && func.op(next) != Op::Phi && func.users(phi).all(follows)
            };
            self.carried
                .push((phi, next.as_inst().filter(is_first).ok_or(CARRIES)?));
        }
        Ok(())
    }

    /// Goes back from the stores, the totals and the results to all that they need. Gives the accesses among that.
    fn find_steps(
        &mut self,
        ctx: &Context,
        func: &Function,
        scev: &mut Scev<'_>,
        this: Loop,
        all: &LoopAccesses,
    ) -> Result<Vec<(Inst, Span)>, &'static str> {
        let loops = scev.loops().clone();
        let nexts = self
            .reductions
            .iter()
            .map(|reduction| reduction.next)
            .chain(self.carried.iter().map(|it| it.1));
        let mut needed: FxHashSet<Value> = nexts.map(Value::from).collect();
        let (mut accesses, mut needs_masks) = (Vec::new(), false);
        for inst in loops.blocks(this).iter().rev().flat_map(|&block| func.insts_rev(block)) {
            let (op, block) = (func.op(inst), func.block_of(inst));
            let is_total = self
                .reductions
                .iter()
                .any(|reduction| reduction.members.contains(&inst));
            if !is_total && func.users(inst).any(|user| !loops.contains(this, func.block_of(user))) {
                let counter = counter_of(func, scev, this, inst);
                needed.extend(counter.is_none().then(|| Value::from(inst)));
                self.results.push((inst, counter));
            }
            needed.extend((op == Op::Branch && needs_masks).then(|| func.operand(inst, 0)));
            if !needed.contains(&inst.into()) && !matches!(op, Op::Store(_)) {
                continue;
            }
            let role = if op.access().is_some() {
                let span = all
                    .accesses()
                    .iter()
                    .find(|access| access.inst == inst)
                    .and_then(|access| access.span);
                accesses.push((inst, span.ok_or("an address does not move by a constant")?));
                needed.extend(matches!(op, Op::Store(_)).then(|| func.operand(inst, 0)));
                needs_masks |= matches!(op, Op::Store(_)) && self.branches.contains(&block);
                Role::Access
            } else if let Some(counter) = counter_of(func, scev, this, inst).filter(|_| !is_total) {
                Role::Counter(counter)
            } else if op == Op::Phi && block == self.header {
                continue;
            } else if op != Op::Phi && self.branches.contains(&block) && !is_safe_to_speculate(ctx, func, inst) {
                return Err("an operation in a branch may fault on the other paths");
            } else {
                needed.extend(func.operands(inst));
                needs_masks |= op == Op::Phi;
                if op == Op::Phi { Role::Blend } else { Role::LaneWise }
            };
            let ty = lane_type(ctx, func, inst);
            if lane_bytes(ty).is_none() && (ty != Type::I1 || !matches!(role, Role::LaneWise | Role::Blend)) {
                return Err("it computes with a type that has no vectors");
            }
            self.steps.extend(
                self.carried
                    .iter()
                    .filter(|it| it.1 == inst)
                    .map(|it| (it.0, Role::Carried)),
            );
            self.steps.push((inst, role));
        }
        self.steps.reverse();
        accesses.reverse();
        Ok(accesses)
    }
}
