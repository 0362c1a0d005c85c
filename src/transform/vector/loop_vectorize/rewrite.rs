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

use super::body::Widener;
use super::plan::{Counter, Plan, Role};
use super::reduction::Reduction;
use crate::analysis::scev::Scev;
use crate::ir::{
    BinaryOp, Block, Context, Cursor, Edge, Flags, Function, Inst, IntPredicate, Op, Position, Type, Value,
};
use crate::transform::utils::fold::{emit, shuffle};
use crate::transform::utils::loops::{Expander, VECTORIZED, add_property};

/// What has been computed before the loop.
pub(super) struct Prepared {
    /// How many iterations there are, and how many of them fill whole rounds.
    trips: Value,
    pub vector_trips: Value,
    may_enter: Value,
    /// The first value of each counter, and the first address of each group, by its first member.
    pub starts: FxHashMap<Inst, Value>,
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
    let results = plan
        .results
        .iter()
        .filter_map(|&(inst, counter)| Some((inst, Role::Counter(counter?))));
    for (inst, role) in plan.steps.iter().copied().chain(results) {
        if let Role::Counter(counter) = role {
            starts.insert(inst, expander.value(scev, counter.start, expander.cursor.func.ty(inst)));
        }
    }
    starts.extend(
        plan.groups
            .iter()
            .map(|group| (group.first(), expander.pointer(scev, group.span.start))),
    );
    Prepared {
        trips,
        vector_trips,
        may_enter,
        starts,
    }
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
        let slot = func
            .edge_target(Edge {
                from: self.finish,
                index: 0,
            })
            .1;
        for (phi, value) in values {
            func.set_operand(phi, slot, self.results.get(&value).copied().unwrap_or(value));
        }
    }
}

/// Puts the vector loop in front of the scalar one, which still runs after it in any case.
pub(super) fn widen(ctx: &Context, func: &mut Function, plan: &Plan, prepared: Prepared) -> Bypass {
    let resume = func.split_edge(Edge {
        from: plan.preheader,
        index: 0,
    });
    let [finish, body, setup] = [(); 3].map(|()| func.add_block_after(plan.preheader));
    func.set_branch(plan.preheader, prepared.may_enter, setup, resume);
    func.set_jump(setup, body);
    func.set_jump(finish, resume);
    let branch = func.set_branch(body, Value::TRUE, finish, body);
    let location = func.location(func.terminator(plan.latch));
    [setup, body, finish]
        .into_iter()
        .for_each(|block| func.set_location(func.terminator(block), location));
    let index = func.add_phi(body, Type::I64);
    let entry = func.edge_target(Edge { from: resume, index: 0 }).1;
    let (vectors, masks, records) = Default::default();
    let mut widener = Widener {
        ctx,
        func,
        plan,
        prepared,
        setup,
        body,
        index,
        entry,
        vectors,
        masks,
        records,
    };
    widener.fill_body(branch);
    let bypass = widener.fill_finish(finish, resume);
    add_property(ctx, func, body, VECTORIZED, Some(1));
    add_property(ctx, func, plan.latch, VECTORIZED, Some(1));
    bypass
}

impl Widener<'_> {
    /// Computes what the vector loop leaves, and starts the scalar loop from there.
    fn fill_finish(&mut self, finish: Block, resume: Block) -> Bypass {
        let (plan, done, trips) = (self.plan, self.prepared.vector_trips, self.prepared.trips);
        let (entry, mut results, mut resumed) = (self.entry, FxHashMap::default(), Vec::new());
        for reduction in &plan.reductions {
            let total = self.total(finish, reduction, self.func.operand(reduction.phi, entry));
            results.insert(reduction.next.into(), total);
            resumed.push((reduction.phi, total));
        }
        for &(phi, step) in &plan.counters {
            let counter = Counter {
                start: self.func.operand(phi, entry),
                step,
            };
            resumed.push((phi, value_after(&mut self.at_end(finish), counter, done)));
        }
        for &(phi, next) in &plan.carried {
            resumed.push((phi, self.last_value(finish, next)));
        }
        for (phi, value) in resumed {
            let start = self.func.add_phi(resume, self.func.ty(phi));
            let incoming = |&pred: &Block| {
                if pred == finish {
                    value
                } else {
                    self.func.operand(phi, entry)
                }
            };
            let values: SmallVec<[Value; 2]> = self.func.preds(resume).iter().map(incoming).collect();
            self.func.set_operands(start, &values);
            self.func.set_operand(phi, entry, start.into());
        }
        for &(inst, counter) in &plan.results {
            let last = if let Some(Counter { step, .. }) = counter {
                let counter = Counter {
                    start: self.prepared.starts[&inst],
                    step,
                };
                let mut cursor = self.at_end(finish);
                let back_edges = cursor.binary_const(BinaryOp::Add, done, -1);
                value_after(&mut cursor, counter, back_edges)
            } else {
                self.last_value(finish, inst)
            };
            results.insert(inst.into(), last);
        }
        let is_done = self.at_end(finish).icmp(IntPredicate::Eq, done, trips);
        let exit = Edge {
            from: plan.latch,
            index: usize::from(self.func.succs(plan.latch)[0] == plan.header),
        };
        Bypass {
            finish,
            is_done,
            exit,
            results,
        }
    }

    /// What an instruction gave in the last iteration of the last round.
    fn last_value(&mut self, finish: Block, inst: Inst) -> Value {
        let (parts, lane) = (self.parts(inst.into()), self.lane_of(self.plan.lanes - 1));
        self.at_end(finish).extract_element(parts[parts.len() - 1], lane)
    }

    /// Gathers the lanes of a reduction, halving their number at each step, and takes in its `start`.
    fn total(&mut self, finish: Block, reduction: &Reduction, start: Value) -> Value {
        let (parts, lanes, combiner) = (self.parts(reduction.next.into()), self.plan.lanes, reduction.combiner);
        let cursor = &mut self.at_end(finish);
        let mut vector = parts[1..]
            .iter()
            .fold(parts[0], |total, &part| combiner.apply(cursor, total, part));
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
