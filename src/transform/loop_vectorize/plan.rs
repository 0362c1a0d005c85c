//! Deciding: what each instruction of a loop becomes, how many lanes there are, and whether that pays.

use rustc_hash::FxHashSet;

use super::dependences;
use super::reduction::Reduction;
use crate::analysis::loop_access::{LoopAccesses, OverlapCheck, Span};
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::{Expr, Scev};
use crate::ir::{Block, Context, DomTree, Function, Inst, Intrinsic, Op, Type, Value};
use crate::pass::PassContext;
use crate::transform::utils::calls::is_hint;
use crate::transform::utils::loops::VECTORIZED;

/// The instructions of the largest loop that is examined.
const MAX_SIZE: usize = 120;
/// Up to this cost, a round has two vectors of each value, which halves the work of counting and hides latency.
const MAX_DOUBLED_COST: u32 = 24;
/// A round has two vectors only up to this many iterations, as the rest is left to the scalar loop.
const MAX_DOUBLED_ROUND: u32 = 16;
/// What counting and branching cost in each round or iteration.
const LOOP_OVERHEAD: u32 = 2;
/// The share of the scalar loop's cost, in per cent, that the vector loop must stay under.
const MAX_COST_PERCENT: u32 = 70;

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
    /// A load or a store of neighbouring elements, or a load of one for all lanes.
    Access(Span),
    /// The same operation on vectors.
    LaneWise,
}

pub(super) struct Plan {
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    pub back_edges: Expr,
    pub lanes: u32,
    /// How many vectors of each value a round has.
    pub parts: u32,
    /// Whether the addresses fall, so that the last lane holds the first iteration.
    pub is_reversed: bool,
    /// The instructions that the vector loop needs, in order.
    pub steps: Vec<(Inst, Role)>,
    pub reductions: Vec<Reduction>,
    /// The other phis, each with its step.
    pub counters: Vec<(Inst, i64)>,
    /// The values that are used after the loop, reductions aside, and the formula of those that have one.
    pub results: Vec<(Inst, Option<Counter>)>,
    pub checks: Vec<OverlapCheck>,
}

/// What can be told without any analysis: that a loop is short, straight and wanted, and calls nothing.
pub(super) fn check_shape(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> Result<(), &'static str> {
    let (&latch, rest) = loops.blocks(this).split_last().expect("a loop has its header");
    let ends_in = |block, op| func.op(func.terminator(block)) == op;
    if !ends_in(latch, Op::Branch) || !rest.iter().all(|&block| ends_in(block, Op::Jump)) {
        return Err("it has branches");
    }
    if loops.exit_edges(func, this).next().is_none() {
        return Err("it never ends");
    }
    for (count, inst) in loops.blocks(this).iter().flat_map(|&block| func.insts(block)).enumerate() {
        let is_simple = match func.op(inst) {
            _ if count == MAX_SIZE => return Err("it is too large"),
            Op::Load(access) | Op::Store(access) => access.is_plain(),
            Op::Call(..) => {
                is_hint(ctx, func, inst) || func.intrinsic(ctx, inst).is_some() && func.is_removable(ctx, inst)
            }
            Op::Phi => func.block_of(inst) == loops.header(this),
            op => op.is_pure() || op.is_terminator(),
        };
        if !is_simple {
            return Err("it has a call, or an access that is volatile or atomic");
        }
    }
    let setting = |name| ctx.as_u64(loops.property(ctx, func, this, name)?.operand(1).as_value()?);
    let is_barred = loops.property(ctx, func, this, VECTORIZED).is_some()
        || setting("llvm.loop.vectorize.enable") == Some(0)
        || setting("llvm.loop.vectorize.width") == Some(1);
    if is_barred { Err("its properties forbid it") } else { Ok(()) }
}

/// The type of what an instruction gives, or stores.
pub(super) fn lane_type(ctx: &Context, func: &Function, inst: Inst) -> Type {
    func.accessed_type(ctx, inst).unwrap_or(func.ty(inst))
}

/// The bytes of a lane of this type, if vectors of it lie in memory as arrays do.
fn lane_bytes(ctx: &Context, ty: Type) -> Option<u32> {
    let is_number = matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64);
    ctx.store_size(ty).filter(|_| is_number).map(|bytes| bytes as u32)
}

fn counter_of(func: &Function, scev: &mut Scev<'_>, this: Loop, inst: Inst) -> Option<Counter> {
    let recurrence = scev.recurrence_of(func, inst.into(), this)?;
    Some(Counter { start: recurrence.start, step: scev.as_constant(recurrence.step)? })
}

impl Plan {
    /// The plan for a loop that has passed [`check_shape`], with vectors of `bytes` bytes, or why there is none.
    pub fn new(
        func: &Function,
        cx: &PassContext<'_>,
        scev: &mut Scev<'_>,
        this: Loop,
        bytes: u32,
    ) -> Result<Self, &'static str> {
        let (ctx, loops) = (cx.ctx, scev.loops().clone());
        let ends = loops.preheader(func, this).zip(loops.latch(func, this));
        let (preheader, latch) = ends.ok_or("it has no single way in and round")?;
        let trips = scev.trip_count(func, this);
        let mut plan = Self {
            preheader,
            header: loops.header(this),
            latch,
            back_edges: trips.exact.ok_or("its trip count is not known on entry")?,
            lanes: 0,
            parts: 1,
            is_reversed: false,
            steps: Vec::new(),
            reductions: Vec::new(),
            counters: Vec::new(),
            results: Vec::new(),
            checks: Vec::new(),
        };
        plan.classify_phis(ctx, func, scev, this)?;
        let all = LoopAccesses::new(ctx, func, &cx.get::<DomTree>(func), scev, this).ok_or("it is too large")?;
        plan.find_steps(ctx, func, scev, this, &all)?;
        plan.choose_width(func, cx, bytes, trips.greatest)?;
        plan.checks = dependences::checks(func, cx, scev, this, &all, plan.round() as u8)?;
        Ok(plan)
    }

    /// How many iterations a round stands for. It is a power of two.
    pub fn round(&self) -> u32 {
        self.lanes * self.parts
    }

    fn classify_phis(
        &mut self,
        ctx: &Context,
        func: &Function,
        scev: &mut Scev<'_>,
        this: Loop,
    ) -> Result<(), &'static str> {
        for phi in func.phis(self.header) {
            if let Some(counter) = counter_of(func, scev, this, phi) {
                self.counters.push((phi, counter.step));
                continue;
            }
            let next = func.phi_value(phi, self.latch).filter(|_| lane_bytes(ctx, func.ty(phi)).is_some());
            let reduction = next.and_then(|next| Reduction::of(ctx, func, scev.loops(), this, phi, next));
            self.reductions.push(reduction.ok_or("a value is carried from one iteration to the next")?);
        }
        Ok(())
    }

    /// Goes back from the stores, the totals and the results to all that they need.
    fn find_steps(
        &mut self,
        ctx: &Context,
        func: &Function,
        scev: &mut Scev<'_>,
        this: Loop,
        all: &LoopAccesses,
    ) -> Result<(), &'static str> {
        let loops = scev.loops().clone();
        let mut needed: FxHashSet<Value> = self.reductions.iter().map(|reduction| reduction.next.into()).collect();
        let mut directions = [false; 2];
        for inst in loops.blocks(this).iter().rev().flat_map(|&block| func.insts_rev(block)) {
            let is_total = self.reductions.iter().any(|reduction| reduction.members.contains(&inst));
            if !is_total && func.users(inst).any(|user| !loops.contains(this, func.block_of(user))) {
                let counter = counter_of(func, scev, this, inst);
                needed.extend(counter.is_none().then(|| Value::from(inst)));
                self.results.push((inst, counter));
            }
            let op = func.op(inst);
            if !needed.contains(&inst.into()) && !matches!(op, Op::Store(_)) || is_total && op == Op::Phi {
                continue;
            }
            let role = if op.access().is_some() {
                let span = all.accesses().iter().find(|access| access.inst == inst).and_then(|access| access.span);
                let is_dense = |span: &Span| {
                    span.stride.unsigned_abs() == span.size || span.stride == 0 && matches!(op, Op::Load(_))
                };
                let span = span.filter(is_dense).ok_or("an address does not move by one element")?;
                directions[usize::from(span.stride < 0)] |= span.stride != 0;
                needed.extend(matches!(op, Op::Store(_)).then(|| func.operand(inst, 0)));
                Role::Access(span)
            } else if let Some(counter) = counter_of(func, scev, this, inst).filter(|_| !is_total) {
                Role::Counter(counter)
            } else {
                needed.extend(func.operands(inst));
                Role::LaneWise
            };
            let ty = lane_type(ctx, func, inst);
            if lane_bytes(ctx, ty).is_none() && (ty != Type::I1 || !matches!(role, Role::LaneWise)) {
                return Err("it computes with a type that has no vectors");
            }
            self.steps.push((inst, role));
        }
        self.steps.reverse();
        self.is_reversed = directions[1];
        match directions {
            [true, true] => Err("some of its addresses rise and some fall"),
            [false, false] if self.reductions.is_empty() => Err("it walks no array"),
            _ => Ok(()),
        }
    }

    fn choose_width(
        &mut self,
        func: &Function,
        cx: &PassContext<'_>,
        bytes: u32,
        most_back_edges: Option<u64>,
    ) -> Result<(), &'static str> {
        let (ctx, mut widest, mut vector_cost) = (cx.ctx, 1, 0);
        for &(inst, role) in &self.steps {
            widest = widest.max(lane_bytes(ctx, lane_type(ctx, func, inst)).unwrap_or(1));
            vector_cost += match role {
                Role::Counter(_) => 1,
                Role::Access(span) => cx.target.cost(ctx, func, inst) + u32::from(span.stride == 0),
                Role::LaneWise => {
                    for &operand in lane_operands(ctx, func, inst) {
                        let ty = func.type_of(ctx, operand);
                        let own = lane_bytes(ctx, ty).or((ty == Type::I1).then_some(1));
                        widest = widest.max(own.ok_or("it computes with a type that has no vectors")?);
                    }
                    cx.target.vector_cost(ctx, func, inst).ok_or("the target has no vector form of an operation")?
                }
            };
        }
        let scalar_cost: u32 = self.steps.iter().map(|step| cx.target.cost(ctx, func, step.0)).sum();
        let trips = most_back_edges.map_or(u64::MAX, |most| most.saturating_add(1));
        self.lanes = (bytes / widest).min(u32::from(u8::MAX)).checked_ilog2().map_or(0, |log| 1 << log);
        let may_double = vector_cost <= MAX_DOUBLED_COST && 2 * self.lanes <= MAX_DOUBLED_ROUND;
        self.parts = if may_double && trips >= u64::from(4 * self.lanes) { 2 } else { 1 };
        let before = (scalar_cost + LOOP_OVERHEAD) * self.round();
        let after = vector_cost * self.parts + LOOP_OVERHEAD;
        match () {
            () if trips < self.lanes.into() => Err("it runs too few times"),
            () if self.lanes < 2 || 100 * after > MAX_COST_PERCENT * before => Err("vectors would not be faster"),
            () => Ok(()),
        }
    }
}

/// The operands of a lane-wise instruction that become vectors: not a callee, nor an argument that must be constant.
pub(super) fn lane_operands<'f>(ctx: &Context, func: &'f Function, inst: Inst) -> &'f [Value] {
    let operands = func.operands(inst);
    let end = |known: Intrinsic| known.immediate_args().first().map_or(operands.len(), |first| first + 1);
    func.intrinsic(ctx, inst).map_or(operands, |known| &operands[1..end(known)])
}
