//! Rewriting: what is computed before the loop, the stages, and where the scalar loop goes on from.
//!
//! The [state](crate::transform::vector::skeleton::State) between stages has a scalar for each carried value, and then
//! one for each result.

use rustc_hash::FxHashMap;

use super::emit::StageWriter;
use super::graph::{Home, Kind, NodeId};
use super::plan::Plan;
use crate::analysis::loop_access::Span;
use crate::analysis::scev::{Expr, Recurrence, Scev};
use crate::ir::{BinaryOp, Context, Cursor, Function, Intrinsic, Op, Position, Type, Value};
use crate::transform::utils::fold::emit;
use crate::transform::utils::loops::Expander;
use crate::transform::vector::skeleton::{Bypass, Entry, Induction, Skeleton};

/// What has been computed before the loop.
pub(super) struct Prepared {
    /// How many iterations the loop has, if that is known.
    trips: Option<Value>,
    entry: Entry,
    values: FxHashMap<Expr, Value>,
}

impl Prepared {
    pub fn induction(&self, recurrence: Recurrence) -> Induction {
        Induction {
            start: self.values[&recurrence.start],
            step: self.values[&recurrence.step],
        }
    }

    /// The lowest address of a span in iteration `index`.
    pub fn address(&self, cursor: &mut Cursor<'_>, span: Span, index: Value) -> Value {
        let start = self.values[&span.start];
        if span.stride == 0 {
            return start;
        }
        let step = cursor
            .ctx
            .int(cursor.ctx.index_type(cursor.type_of(start)), span.stride.into());
        Induction { start, step }.after(cursor, index)
    }

    /// The value in iteration `index` of a node that [has a formula](super::graph::Graph::has_formula).
    pub fn formula(&self, cursor: &mut Cursor<'_>, plan: &Plan, node: NodeId, index: Value) -> Option<Value> {
        match plan.graph.nodes[node].kind {
            Kind::Invariant(value) => Some(value),
            Kind::Induction(recurrence) => Some(self.induction(recurrence).after(cursor, index)),
            _ => None,
        }
    }
}

pub(super) fn prepare(ctx: &Context, func: &mut Function, scev: &mut Scev<'_>, plan: &Plan) -> Prepared {
    let mut expander = Expander::new(Cursor::new(func, ctx, Position::End(plan.ends.preheader)));
    for &load in &plan.assumptions.hoisted_loads {
        expander.hoist_load(load);
    }
    // A test that an earlier exit never lets run may be on poison, so each count is frozen by itself.
    let mut limits = Vec::new();
    for limit in plan.exits.all_limits() {
        let limit = expander.integer(scev, limit);
        limits.push(emit(&mut expander.cursor, Op::Freeze, Type::I64, &[limit]));
    }
    let cursor = &mut expander.cursor;
    let mut limit = limits[0];
    for &other in &limits[1..] {
        limit = cursor.intrinsic(Intrinsic::UMin, Type::I64, &[limit, other]).into();
    }
    let mut entry = Entry::new(cursor, limit, plan.stages[plan.stages.len() - 1]);
    entry.guards_pass = plan.guards.expand(&mut expander, scev);
    Prepared {
        trips: plan.exits.trips.map(|_| limits[0]),
        entry,
        values: expand_formulas(&mut expander, scev, plan),
    }
}

/// Computes the start and the step of each induction variable, and the first address of each span.
fn expand_formulas(expander: &mut Expander<'_>, scev: &mut Scev<'_>, plan: &Plan) -> FxHashMap<Expr, Value> {
    let graph = &plan.graph;
    let mut values = FxHashMap::default();
    let mut wanted = Vec::new();
    for &(_, recurrence) in &plan.inductions {
        wanted.push((recurrence.step, false));
    }
    for node in graph.nodes.values() {
        match node.kind {
            Kind::Induction(recurrence) => {
                let step = values.entry(recurrence.step);
                step.or_insert_with(|| expander.step(scev, recurrence.step));
                wanted.push((recurrence.start, node.ty.is_ptr()));
            }
            Kind::Walk(recurrence) => wanted.extend([(recurrence.start, true), (recurrence.step, false)]),
            _ => {}
        }
    }
    for carried in &graph.carried {
        if let Home::Memory(_, span) = carried.home {
            wanted.push((span.start, true));
        }
    }
    wanted.extend(graph.groups.iter().map(|group| (group.span.start, true)));
    wanted.extend(graph.sunk_stores.iter().map(|store| (store.span.start, true)));
    for (expr, is_pointer) in wanted {
        values.entry(expr).or_insert_with(|| match is_pointer {
            true => expander.pointer(scev, expr),
            false => expander.integer(scev, expr),
        });
    }
    values
}

/// Puts the vector loops in front of the scalar one.
pub(super) fn rewrite(ctx: &Context, func: &mut Function, plan: &Plan, prepared: &Prepared) -> Option<Bypass> {
    let graph = &plan.graph;
    let unset = |node: NodeId| ctx.poison(graph.nodes[node].ty);
    let starts = graph.carried.iter().map(|carried| match carried.home {
        Home::Phi(phi) => func
            .phi_value(phi, plan.ends.preheader)
            .expect("the preheader leads to the header"),
        Home::Memory(..) | Home::Nowhere => unset(carried.node),
    });
    let values = starts
        .chain(graph.results.iter().map(|&(inst, _)| ctx.poison(func.ty(inst))))
        .collect();
    let mut skeleton = Skeleton::new(ctx, func, plan.ends, prepared.entry, values);
    for &width in &plan.stages {
        let stage = skeleton.begin_stage(width, plan.stages.len() == 1);
        let (finish, values) = StageWriter::new(&mut skeleton, plan, prepared, &stage).write();
        skeleton.end_stage(stage, finish, values);
    }
    let (done, state) = skeleton.join();
    for &(phi, recurrence) in &plan.inductions {
        let induction = Induction {
            start: skeleton.start_of(phi),
            step: prepared.values[&recurrence.step],
        };
        let value = induction.after(&mut skeleton.at_end(done), state.index);
        skeleton.resume_with(phi, done, value);
    }
    for (carried, &value) in graph.carried.iter().zip(&state.values) {
        if let Home::Phi(phi) = carried.home {
            skeleton.resume_with(phi, done, value);
        }
    }

    let trips = prepared.trips?;
    let mut results = FxHashMap::default();
    for (&(inst, node), &value) in graph.results.iter().zip(&state.values[graph.carried.len()..]) {
        let mut cursor = skeleton.at_end(done);
        let mut value = value;
        if graph.has_formula(node) {
            let last = cursor.binary_const(BinaryOp::Add, state.index, -1);
            value = prepared.formula(&mut cursor, plan, node, last).unwrap_or(value);
        }
        // A value from before the loop goes through an instruction, so that closing an earlier loop keeps it right.
        if matches!(graph.nodes[node].kind, Kind::Invariant(_)) {
            value = cursor.freeze(value);
        }
        results.insert(inst.into(), value);
    }
    Some(skeleton.bypass(done, state.index, trips, results))
}
