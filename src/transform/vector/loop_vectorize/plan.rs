//! Putting a plan together.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::assumptions::Assumptions;
use super::build::{Body, Builder, Setting};
use super::carried;
use super::exits::Exits;
use super::graph::{Graph, Home, Kind, Layout, Node, NodeId, Role, ScalarPart};
use super::schedule::Dependences;
use super::width::{Pricer, twice_scalar_time};
use super::{counts, distribute, narrow, roll, shape};
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::cost::VectorCosts;
use crate::analysis::loop_access::LoopAccesses;
use crate::analysis::loops::Loop;
use crate::analysis::scev::{Recurrence, Scev};
use crate::ir::{DomTree, Function, Inst, Type};
use crate::pass::PassContext;
use crate::transform::utils::loops::is_live_out;
use crate::transform::vector::guards::Guards;
use crate::transform::vector::hints::Hints;
use crate::transform::vector::skeleton::{LoopEnds, Width};

/// A loop whose count varies, and stays below this, would seldom fill its vectors.
const MIN_VARIABLE_TRIPS: u64 = 16;

const TOO_LONG: &str = "it runs too often for its lanes to count";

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
        distributes: bool,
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
        let setting = Setting {
            ctx,
            body: &body,
            costs,
            accesses: &accesses,
            early_exits: &exits.early,
            has_variable_strides: assumptions.has_variable_strides,
        };
        let scalars = if distributes {
            find_scalar_part(cx, setting, scev, &other_phis)?
        } else {
            ScalarPart::default()
        };
        // Nothing checks the accesses of the scalar part against each other, so no formula may rest on what it computes.
        let has_formula = assumptions
            .hoisted_loads
            .iter()
            .chain(inductions.iter().map(|(phi, _)| phi));
        if has_formula.copied().any(|inst| scalars.contains(inst)) {
            return Err(distribute::PART_HAS_FORMULA);
        }
        let mut graph = Builder::new(setting, scev).build(&other_phis, &results, scalars)?;
        carried::recognize(ctx, func, scev, this, &mut graph)?;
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
        let is_narrow = |time: usize| plan.graph.nodes[plan.graph.carried[time].node].ty == Type::I32;
        let has_narrow_time = plan.graph.selections.iter().any(|selection| is_narrow(selection.time));
        if has_narrow_time && !plan.require_short_loop(func, scev) {
            return Err(TOO_LONG);
        }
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
        if counts::narrow_counts(cx.ctx, func, &mut self.graph) && !self.require_short_loop(func, scev) {
            return Err(TOO_LONG);
        }
        roll::roll_stores(cx.ctx, func, &mut self.graph);
        let graph = &self.graph;
        let is_live = graph.live_nodes();
        let live: Vec<NodeId> = graph.nodes.keys().filter(|id| is_live[id.index()]).collect();
        let has_lanes = |node: &Node| node.ty == Type::I1 || shape::has_lanes(cx, node.ty);
        if !live.iter().all(|&id| has_lanes(&graph.nodes[id])) {
            return Err("it computes with a type that has no vectors");
        }
        let walks_array =
            graph.groups.iter().any(|group| group.layout != Layout::Uniform) || self.assumptions.has_variable_strides;
        if !walks_array && !graph.carried.iter().any(|it| matches!(it.role, Role::Reduction(_))) {
            return Err("it walks no array");
        }
        let mut hints = Hints::of(cx.ctx, func, loops, this);
        hints.force_vectors |= hints.distribute == Some(true) && !graph.scalar_part.is_empty();
        let pricer = Pricer {
            ctx: cx.ctx,
            func,
            twice_scalar_time,
            costs,
            graph,
            live: &live,
            is_reversed: self.is_reversed,
            hints,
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

    /// Adds the guard that the loop's iterations can be counted in 32 bits. False if that cannot pass.
    fn require_short_loop(&mut self, func: &Function, scev: &mut Scev<'_>) -> bool {
        let most = scev.constant(64, u32::MAX.into());
        let limit = self.exits.all_limits().next();
        limit.is_some_and(|limit| self.guards.check.require(func, scev, most, limit))
    }
}

/// What must stay scalar, if the loop is to be distributed. `phis` are those that are no induction variables.
fn find_scalar_part(
    cx: &PassContext<'_>,
    setting: Setting<'_>,
    scev: &mut Scev<'_>,
    phis: &[Inst],
) -> Result<ScalarPart, &'static str> {
    let Body { func, loops, this, .. } = *setting.body;
    if !setting.early_exits.is_empty() {
        return Err("it has an early exit");
    }
    let mut recurrences = phis.to_vec();
    if let Ok(mut graph) = Builder::new(setting, scev).build_phis(phis) {
        // Where that fails, the roles say for which phis.
        let _ = carried::recognize(cx.ctx, func, scev, this, &mut graph);
        recurrences.retain(|&phi| {
            let carried = graph.carried.iter().find(|it| it.home == Home::Phi(phi));
            match carried.map_or(Role::Unknown, |it| it.role) {
                Role::Unknown | Role::Serial => true,
                Role::Previous => false,
                _ => distribute::reaches_store(setting.body, phi),
            }
        });
    }
    let aliases = cx.get::<AliasAnalysis>(func);
    let varies = |inst| loops.contains(this, func.block_of(inst));
    let query = aliases.across_iterations(cx.ctx, func, &varies);
    ScalarPart::find(
        setting.body,
        scev,
        query,
        setting.costs.scalar(),
        setting.accesses,
        &recurrences,
    )
}

fn is_reversed(graph: &Graph) -> bool {
    let mut moving = graph
        .groups
        .iter()
        .filter(|group| group.layout != Layout::Uniform)
        .peekable();
    moving.peek().is_some()
        && graph.scalar_part.is_empty()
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
