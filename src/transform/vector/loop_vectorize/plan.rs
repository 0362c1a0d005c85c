//! Putting a plan together.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::assumptions::Assumptions;
use super::build::{Body, Builder};
use super::carried;
use super::exits::Exits;
use super::graph::{Graph, Kind, Layout, Node, NodeId, Role};
use super::schedule::Dependences;
use super::width::{Pricer, twice_scalar_time};
use super::{narrow, roll, shape};
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::cost::VectorCosts;
use crate::analysis::loop_access::LoopAccesses;
use crate::analysis::loops::Loop;
use crate::analysis::scev::{Recurrence, Scev};
use crate::ir::{DomTree, Function, Inst, Type};
use crate::pass::PassContext;
use crate::transform::vector::guards::{Guards, is_live_out};
use crate::transform::vector::hints::Hints;
use crate::transform::vector::skeleton::{LoopEnds, Width};

/// A loop whose count varies, and stays below this, would seldom fill its vectors.
const MIN_VARIABLE_TRIPS: u64 = 16;

pub(super) struct Plan {
    pub ends: LoopEnds,
    pub exits: Exits,
    pub guards: Guards,
    pub assumptions: Assumptions,
    /// The phis that are induction variables.
    pub inductions: Vec<(Inst, Recurrence)>,
    pub graph: Graph,
    /// The nodes that the vector loop runs, in order.
    pub order: Vec<NodeId>,
    /// Whether all addresses fall, so that the last lane holds the first iteration.
    pub is_reversed: bool,
    /// The widths of the vector loops, the widest first.
    pub stages: SmallVec<[Width; 2]>,
}

impl Plan {
    /// The plan for a small innermost loop that calls nothing, or why there is none. `scev` knows the assumptions.
    pub fn new(
        cx: &PassContext<'_>,
        func: &Function,
        costs: &VectorCosts<'_>,
        scev: &mut Scev<'_>,
        this: Loop,
        assumptions: Assumptions,
    ) -> Result<Self, &'static str> {
        let ctx = cx.ctx;
        let loops = scev.loops().clone();
        let dom = cx.get::<DomTree>(func);
        let (Some(preheader), Some(latch)) = (loops.preheader(func, this), loops.latch(func, this)) else {
            return Err("it has several entries or back edges");
        };
        let header = loops.header(this);
        let ends = LoopEnds {
            preheader,
            header,
            latch,
        };
        let body = Body {
            func,
            dom: &dom,
            loops: &loops,
            this,
            ends,
        };
        let mut guards = Guards::default();
        let exits = Exits::find(func, &dom, scev, this, latch, &mut guards)?;
        for &stride in &assumptions.unit_strides {
            guards.equalities.push((stride, ctx.int(func.type_of(ctx, stride), 1)));
        }
        let mut inductions = Vec::new();
        let mut other_phis = Vec::new();
        for phi in func.phis(header) {
            match scev.recurrence_of(func, phi.into(), this) {
                Some(recurrence) => inductions.push((phi, recurrence)),
                None => other_phis.push(phi),
            }
        }
        let mut accesses = LoopAccesses::new(ctx, func, &dom, scev, this).ok_or("it holds another cycle")?;
        if let Some(no_wrap) = accesses.assume_no_wrap(ctx, func, scev, this) {
            guards.check.include(&no_wrap);
        }
        // Without a count of its own trips, the scalar loop always runs the last of them, and gives the results.
        let insts = loops.blocks(this).iter().flat_map(|&block| func.insts(block));
        let is_result = |&inst: &Inst| exits.trips.is_some() && is_live_out(func, &loops, this, latch, inst);
        let results: Vec<Inst> = insts.filter(is_result).collect();
        let builder = Builder {
            ctx,
            func,
            body: &body,
            scev,
            costs,
            accesses: &accesses,
            early_exits: &exits.early,
            has_variable_strides: assumptions.has_variable_strides,
            graph: Graph::default(),
            values: Default::default(),
            masks: Default::default(),
            unfinished: Vec::new(),
        };
        let mut graph = builder.build(&other_phis, &results)?;
        carried::recognize(ctx, func, scev, &mut graph)?;
        let mut plan = Self {
            ends,
            exits,
            guards,
            assumptions,
            inductions,
            is_reversed: is_reversed(&graph),
            graph,
            order: Vec::new(),
            stages: SmallVec::new(),
        };
        plan.choose_stages(cx, costs, scev, &body, &accesses)?;
        plan.keep_times_in_range(func, scev)?;
        Ok(plan)
    }

    /// Takes the widest of the widths that pay for which the graph can be ordered.
    fn choose_stages(
        &mut self,
        cx: &PassContext<'_>,
        costs: &VectorCosts<'_>,
        scev: &mut Scev<'_>,
        body: &Body<'_>,
        accesses: &LoopAccesses,
    ) -> Result<(), &'static str> {
        let Body { func, loops, this, .. } = *body;
        let twice_scalar_time = twice_scalar_time(costs, body, &self.graph);
        narrow::narrow_truncated(cx, func, &mut self.graph);
        roll::roll_stores(cx.ctx, func, &mut self.graph);
        let graph = &self.graph;
        let is_live = graph.live_nodes();
        let live: Vec<NodeId> = graph.nodes.keys().filter(|id| is_live[id.index()]).collect();
        let has_lanes = |node: &Node| match node.kind {
            Kind::Induction(_) if node.ty.is_ptr() => false,
            _ => node.ty == Type::I1 || shape::has_lanes(cx, node.ty),
        };
        if !live.iter().all(|&id| has_lanes(&graph.nodes[id])) {
            return Err("it computes with a type that has no vectors");
        }
        let walks_array =
            graph.groups.iter().any(|group| group.layout != Layout::Uniform) || self.assumptions.has_variable_strides;
        if !walks_array && !graph.carried.iter().any(|it| matches!(it.role, Role::Reduction(_))) {
            return Err("it walks no array");
        }
        let pricer = Pricer {
            func,
            twice_scalar_time,
            costs,
            graph,
            live: &live,
            is_reversed: self.is_reversed,
            hints: Hints::of(cx.ctx, func, loops, this),
            most_trips: scev
                .trip_count(func, this)
                .greatest
                .map_or(u64::MAX, |most| most.saturating_add(1)),
            has_constant_count: self.exits.constant_limit(scev).is_some(),
        };
        if !pricer.has_constant_count && pricer.most_trips < MIN_VARIABLE_TRIPS && !pricer.hints.force_vectors {
            return Err("it runs too few times");
        }
        let blame = |reason| match graph.chains.first() {
            Some(chain) => carried::why_serial(graph.nodes[chain.links[chain.links.len() - 1]].ty),
            None => reason,
        };
        let widths = pricer.profitable_widths().map_err(blame)?;
        let aliases = cx.get::<AliasAnalysis>(func);
        let varies = |inst| loops.contains(this, func.block_of(inst));
        let query = aliases.across_iterations(cx.ctx, func, &varies);
        let mut dependences = Dependences::find(body, scev, query, accesses, graph, &self.assumptions.hoisted_loads)?;
        let (width, order) = match dependences.schedule_first(graph, &is_live, &widths) {
            Err(_) if dependences.free_doubtful() => dependences.schedule_first(graph, &is_live, &widths)?,
            outcome => outcome?,
        };
        dependences.add_checks(body, scev, query, width, &mut self.guards.check)?;
        self.stages.push(width);
        self.stages
            .extend(pricer.remainder_width(width, self.exits.constant_limit(scev)));
        self.order = order;
        Ok(())
    }

    /// A selection that counts time in 32 bits needs a loop that is short enough for that.
    fn keep_times_in_range(&mut self, func: &Function, scev: &mut Scev<'_>) -> Result<(), &'static str> {
        let is_narrow = |time: usize| self.graph.nodes[self.graph.carried[time].node].ty == Type::I32;
        if !self.graph.selections.iter().any(|selection| is_narrow(selection.time)) {
            return Ok(());
        }
        let most = scev.constant(64, u32::MAX.into());
        match self.exits.all_limits().next() {
            Some(limit) if self.guards.check.require(func, scev, most, limit) => Ok(()),
            _ => Err("it runs too often for its lanes to count"),
        }
    }
}

fn is_reversed(graph: &Graph) -> bool {
    let mut moving = graph
        .groups
        .iter()
        .filter(|group| group.layout != Layout::Uniform)
        .peekable();
    moving.peek().is_some()
        && moving.all(|group| group.span.stride < 0)
        && graph
            .carried
            .iter()
            .all(|carried| !matches!(carried.role, Role::Previous | Role::Serial))
        && !graph
            .nodes
            .values()
            .any(|node| matches!(node.kind, Kind::Gather { .. } | Kind::Walk(_)))
}
