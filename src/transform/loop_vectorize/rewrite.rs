//! Rewriting: the vector loop, which goes in front of the scalar one.
//!
//! ```text
//! preheader:  is there a whole round, and do the checks pass?     to `setup`, or else to `resume`
//! setup:      the vectors that do not change
//! body:       one round, again and again
//! finish:     the totals and results; is any iteration left?      to `resume`, or else past the scalar loop
//! resume:     the values that the scalar loop starts from
//! ```

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::plan::{Counter, Plan, Role, lane_operands, lane_type};
use super::reduction::Reduction;
use crate::analysis::scev::Scev;
use crate::ir::{
    Align, BinaryOp, Block, Context, Cursor, Edge, Flags, Function, Inst, IntPredicate, MdKind, MdSet, Op, Position,
    Type, Value,
};
use crate::transform::utils::fold::{emit, shuffle, splat};
use crate::transform::utils::loops::{Expander, VECTORIZED, add_property};

/// The vectors of one value in a round.
type Parts = SmallVec<[Value; 2]>;

/// What has been computed before the loop.
pub(super) struct Prepared {
    /// How many iterations there are, and how many of them fill whole rounds.
    trips: Value,
    vector_trips: Value,
    may_enter: Value,
    /// The first value of each counter, and the first address of each access.
    starts: FxHashMap<Inst, Value>,
}

pub(super) fn prepare(ctx: &Context, func: &mut Function, scev: &mut Scev<'_>, plan: &Plan) -> Prepared {
    let mut expander = Expander::new(Cursor::new(func, ctx, Position::End(plan.preheader)));
    // A count that wraps to 0 here leaves all to the scalar loop.
    let trips = scev.offset(plan.back_edges, 1);
    let trips = expander.integer(scev, trips);
    let cursor = &mut expander.cursor;
    let trips = emit(cursor, Op::Freeze, Type::I64, &[trips]);
    let vector_trips = cursor.binary_const(BinaryOp::And, trips, -i128::from(plan.round()));
    let mut may_enter = cursor.icmp(IntPredicate::Ne, vector_trips, ctx.zero(Type::I64));
    if let Some(are_apart) = expander.checks(scev, &plan.checks) {
        may_enter = expander.cursor.binary(BinaryOp::And, may_enter, are_apart);
    }
    let mut starts = FxHashMap::default();
    let results = plan.results.iter().filter_map(|&(inst, counter)| Some((inst, Role::Counter(counter?))));
    for (inst, role) in plan.steps.iter().copied().chain(results) {
        let start = match role {
            Role::Counter(counter) => expander.value(scev, counter.start, expander.cursor.func.ty(inst)),
            Role::Access(span) => expander.pointer(scev, span.start),
            Role::LaneWise => continue,
        };
        starts.insert(inst, start);
    }
    Prepared { trips, vector_trips, may_enter, starts }
}

/// The edge from the vector loop past the scalar one, which is yet to be made.
pub(super) struct Bypass {
    finish: Block,
    is_done: Value,
    exit: Edge,
    /// What stands on it for each value that leaves the scalar loop.
    results: FxHashMap<Value, Value>,
}

impl Bypass {
    /// Makes the edge. The scalar loop must be closed.
    pub fn connect(self, func: &mut Function) {
        let ((exit, slot), resume) = (func.edge_target(self.exit), func.succs(self.finish)[0]);
        let values: SmallVec<[(Inst, Value); 4]> = func.phis(exit).map(|phi| (phi, func.operand(phi, slot))).collect();
        func.set_branch(self.finish, self.is_done, exit, resume);
        let slot = func.edge_target(Edge { from: self.finish, index: 0 }).1;
        for (phi, value) in values {
            func.set_operand(phi, slot, self.results.get(&value).copied().unwrap_or(value));
        }
    }
}

/// Puts the vector loop in front of the scalar one, which still runs after it in any case.
pub(super) fn widen(ctx: &Context, func: &mut Function, plan: &Plan, prepared: Prepared) -> Bypass {
    let resume = func.split_edge(Edge { from: plan.preheader, index: 0 });
    let [finish, body, setup] = [(); 3].map(|()| func.add_block_after(plan.preheader));
    func.set_branch(plan.preheader, prepared.may_enter, setup, resume);
    func.set_jump(setup, body);
    func.set_jump(finish, resume);
    let branch = func.set_branch(body, Value::TRUE, finish, body);
    let location = func.location(func.terminator(plan.latch));
    [setup, body, finish].into_iter().for_each(|block| func.set_location(func.terminator(block), location));
    let index = func.add_phi(body, Type::I64);
    let mut widener = Widener { ctx, func, plan, prepared, setup, body, index, vectors: FxHashMap::default() };
    widener.fill_body(branch);
    let bypass = widener.fill_finish(finish, resume);
    add_property(ctx, func, body, VECTORIZED, Some(1));
    add_property(ctx, func, plan.latch, VECTORIZED, Some(1));
    bypass
}

struct Widener<'a> {
    ctx: &'a Context,
    func: &'a mut Function,
    plan: &'a Plan,
    prepared: Prepared,
    setup: Block,
    body: Block,
    /// How many iterations the rounds so far have stood for.
    index: Inst,
    vectors: FxHashMap<Value, Parts>,
}

impl Widener<'_> {
    fn at_end(&mut self, block: Block) -> Cursor<'_> {
        Cursor::new(self.func, self.ctx, Position::End(block))
    }

    /// A cursor in the vector loop, for the work of `inst`.
    fn in_body(&mut self, inst: Inst) -> Cursor<'_> {
        let location = self.func.location(inst);
        Cursor { location, ..self.at_end(self.body) }
    }

    fn vector_type(&self, element: Type) -> Type {
        self.ctx.vector_type(element, self.plan.lanes)
    }

    fn set_phi(&mut self, phi: Inst, first: Value, next: Value) {
        for (edge, value) in [(Edge { from: self.setup, index: 0 }, first), (Edge { from: self.body, index: 1 }, next)]
        {
            self.func.set_operand(phi, self.func.edge_target(edge).1, value);
        }
    }

    /// The vectors of a value. One from outside the loop is the same in every lane.
    fn parts(&mut self, value: Value) -> Parts {
        if !self.vectors.contains_key(&value) {
            let lanes = self.plan.lanes;
            let vector = splat(&mut self.at_end(self.setup), value, lanes);
            self.vectors.insert(value, Parts::from_elem(vector, self.plan.parts as usize));
        }
        self.vectors[&value].clone()
    }

    fn fill_body(&mut self, branch: Inst) {
        let (ctx, plan) = (self.ctx, self.plan);
        for reduction in &plan.reductions {
            let ty = self.vector_type(self.func.ty(reduction.phi));
            let phis = (0..plan.parts).map(|_| self.func.add_phi(self.body, ty).into()).collect();
            self.vectors.insert(reduction.phi.into(), phis);
        }
        for &(inst, role) in &plan.steps {
            let parts = match role {
                Role::Counter(counter) => self.widen_counter(inst, counter.step),
                Role::Access(span) => self.widen_access(inst, span.stride),
                Role::LaneWise => self.widen_operation(inst),
            };
            self.vectors.insert(inst.into(), parts);
        }
        for reduction in &plan.reductions {
            let ty = self.func.ty(reduction.phi);
            let neutral = self.parts(reduction.combiner.neutral(ctx, ty))[0];
            for (phi, next) in self.parts(reduction.phi.into()).into_iter().zip(self.parts(reduction.next.into())) {
                self.set_phi(phi.as_inst().expect("a total is a phi"), neutral, next);
            }
        }
        let (index, end) = (self.index, self.prepared.vector_trips);
        let mut cursor = self.at_end(self.body);
        let next = cursor.binary_with(BinaryOp::Add, Flags::NUW, index.into(), ctx.int(Type::I64, plan.round().into()));
        let is_last = cursor.icmp(IntPredicate::Eq, next, end);
        self.func.set_operand(branch, 0, is_last);
        self.set_phi(index, ctx.zero(Type::I64), next);
    }

    /// Which iteration of a part a lane holds, and so also the reverse.
    fn lane_of(&self, iteration: u32) -> u32 {
        if self.plan.is_reversed { self.plan.lanes - 1 - iteration } else { iteration }
    }

    fn widen_counter(&mut self, inst: Inst, step: i64) -> Parts {
        let (ctx, lanes, element) = (self.ctx, self.plan.lanes, self.func.ty(inst));
        let (ty, after) =
            (self.vector_type(element), |count: u32| ctx.int(element, i128::from(step) * i128::from(count)));
        let offsets: SmallVec<[Value; 16]> = (0..lanes).map(|lane| after(self.lane_of(lane))).collect();
        let start = self.parts(self.prepared.starts[&inst])[0];
        let operands = [start, ctx.aggregate(ty, &offsets)];
        let first = emit(&mut self.at_end(self.setup), Op::Binary(BinaryOp::Add), ty, &operands);
        let phi = self.func.add_phi(self.body, ty);
        let mut parts = Parts::from_elem(phi.into(), 1);
        for part in 1..=self.plan.parts {
            parts.push(self.in_body(inst).binary(BinaryOp::Add, phi.into(), ctx.splat(ty, after(part * lanes))));
        }
        let next = parts.pop().expect("the next round's vector comes last");
        self.set_phi(phi, first, next);
        parts
    }

    fn widen_access(&mut self, inst: Inst, stride: i64) -> Parts {
        let (ctx, plan, start) = (self.ctx, self.plan, self.prepared.starts[&inst]);
        let element = lane_type(ctx, self.func, inst);
        let align = self.func.op(inst).access().map_or(Align::ONE, |access| access.align);
        // Alias scopes may speak of single iterations, so only the type's tag stays.
        let tag = ctx.md_set_with(MdSet::EMPTY, MdKind::Tbaa, self.func.attachment(ctx, inst, MdKind::Tbaa));
        let stored = matches!(self.func.op(inst), Op::Store(_)).then(|| self.parts(self.func.operand(inst, 0)));
        let (ty, index) = (self.vector_type(element), self.index.into());
        let mut cursor = self.in_body(inst);
        if stride == 0 {
            let load = cursor.load(element, start, align);
            cursor.func.set_metadata(load, tag);
            return Parts::from_elem(splat(&mut cursor, load.into(), plan.lanes), plan.parts as usize);
        }
        let steps = if stride < 0 { cursor.binary(BinaryOp::Sub, ctx.zero(Type::I64), index) } else { index };
        let first = cursor.ptr_add(start, steps, stride.unsigned_abs() as u32, Flags::empty());
        let part = |part: u32| {
            let lowest = part * plan.lanes + if plan.is_reversed { plan.lanes - 1 } else { 0 };
            let address = cursor.ptr_offset(first, stride * i64::from(lowest), Flags::empty());
            let access = match &stored {
                Some(values) => cursor.store(values[part as usize], address, align),
                None => cursor.load(ty, address, align),
            };
            cursor.func.set_metadata(access, tag);
            Value::from(access)
        };
        (0..plan.parts).map(part).collect()
    }

    fn widen_operation(&mut self, inst: Inst) -> Parts {
        let (ctx, op, ty) = (self.ctx, self.func.op(inst), self.vector_type(self.func.ty(inst)));
        let scalars = SmallVec::<[Value; 3]>::from(lane_operands(ctx, self.func, inst));
        let intrinsic = self.func.intrinsic(ctx, inst);
        let fixed = intrinsic.map_or(&[][..], |_| &self.func.operands(inst)[1 + scalars.len()..]).to_vec();
        let operands: SmallVec<[Parts; 3]> = scalars.into_iter().map(|operand| self.parts(operand)).collect();
        // A lane's total may wrap where the whole did not.
        let is_total = self.plan.reductions.iter().any(|reduction| reduction.members.contains(&inst));
        let flags = self.func.flags(inst) - if is_total { Flags::POISONING } else { Flags::empty() };
        let count = self.plan.parts as usize;
        let mut cursor = self.in_body(inst);
        let part = |part: usize| {
            let operands = operands.iter().map(|parts| parts[part]).chain(fixed.iter().copied());
            let operands: SmallVec<[Value; 3]> = operands.collect();
            let wide = match intrinsic {
                Some(known) => cursor.intrinsic(known, ty, &operands),
                None => cursor.insert(op, flags, ty, &operands),
            };
            cursor.func.set_flags(wide, flags);
            Value::from(wide)
        };
        (0..count).map(part).collect()
    }

    /// Computes what the vector loop leaves, and starts the scalar loop from there.
    fn fill_finish(&mut self, finish: Block, resume: Block) -> Bypass {
        let (plan, done, trips) = (self.plan, self.prepared.vector_trips, self.prepared.trips);
        let entry = self.func.edge_target(Edge { from: resume, index: 0 }).1;
        let (mut results, mut resumed) = (FxHashMap::default(), Vec::new());
        for reduction in &plan.reductions {
            let total = self.total(finish, reduction, self.func.operand(reduction.phi, entry));
            results.insert(reduction.next.into(), total);
            resumed.push((reduction.phi, total));
        }
        for &(phi, step) in &plan.counters {
            let counter = Counter { start: self.func.operand(phi, entry), step };
            resumed.push((phi, value_after(&mut self.at_end(finish), counter, done)));
        }
        for (phi, value) in resumed {
            let start = self.func.add_phi(resume, self.func.ty(phi));
            let incoming = |&pred: &Block| if pred == finish { value } else { self.func.operand(phi, entry) };
            let values: SmallVec<[Value; 2]> = self.func.preds(resume).iter().map(incoming).collect();
            self.func.set_operands(start, &values);
            self.func.set_operand(phi, entry, start.into());
        }
        for &(inst, counter) in &plan.results {
            let last = if let Some(Counter { step, .. }) = counter {
                let counter = Counter { start: self.prepared.starts[&inst], step };
                let mut cursor = self.at_end(finish);
                let back_edges = cursor.binary_const(BinaryOp::Add, done, -1);
                value_after(&mut cursor, counter, back_edges)
            } else {
                let (parts, lane) = (self.parts(inst.into()), self.lane_of(plan.lanes - 1));
                self.at_end(finish).extract_element(parts[parts.len() - 1], lane)
            };
            results.insert(inst.into(), last);
        }
        let is_done = self.at_end(finish).icmp(IntPredicate::Eq, done, trips);
        let exit = Edge { from: plan.latch, index: usize::from(self.func.succs(plan.latch)[0] == plan.header) };
        Bypass { finish, is_done, exit, results }
    }

    /// Gathers the lanes of a reduction, halving their number at each step, and takes in its `start`.
    fn total(&mut self, finish: Block, reduction: &Reduction, start: Value) -> Value {
        let (parts, lanes, combiner) = (self.parts(reduction.next.into()), self.plan.lanes, reduction.combiner);
        let cursor = &mut self.at_end(finish);
        let mut vector = parts[1..].iter().fold(parts[0], |total, &part| combiner.apply(cursor, total, part));
        for half in (0..lanes.ilog2()).rev().map(|log| 1 << log) {
            let upper = shuffle(cursor, vector, None, (0..lanes).map(|lane| Some(lane ^ half)));
            vector = combiner.apply(cursor, vector, upper);
        }
        let gathered = cursor.extract_element(vector, 0);
        combiner.apply(cursor, start, gathered)
    }
}

/// A counter's value after `count` steps. It is always a new instruction, so that closing a loop keeps it right.
fn value_after(cursor: &mut Cursor<'_>, Counter { start, step }: Counter<Value>, count: Value) -> Value {
    let ty = cursor.type_of(start);
    let count = cursor.resize(count, if ty.is_ptr() { cursor.ctx.index_type(ty) } else { ty }, false);
    let distance = cursor.binary_const(BinaryOp::Mul, count, step.into());
    if ty.is_ptr() {
        cursor.ptr_add(start, distance, 1, Flags::empty())
    } else {
        cursor.binary(BinaryOp::Add, start, distance)
    }
}
