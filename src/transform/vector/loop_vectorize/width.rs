//! Deciding how many iterations run at once, and whether that pays.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::build::Body;
use super::distribute::MAX_COPIED_INSTS;
use super::graph::{Chain, Graph, Group, Kind, Layout, Node, NodeId, Role};
use super::shape::POINTER_BYTES;
use crate::analysis::cost::VectorCosts;
use crate::ir::{BinaryOp, CastOp, Context, Function, Op};
use crate::transform::utils::lanes::lane_bytes;
use crate::transform::vector::hints::Hints;
use crate::transform::vector::skeleton::Width;

/// The time up to which a body is interleaved, which spreads the work of counting and hides latency.
const MAX_INTERLEAVED_TIME: u32 = 48;
/// The most lanes, whatever the registers hold.
const MAX_LANES: u32 = 64;
/// The most lanes where the widest values take two registers.
const MAX_DOUBLED_LANES: u32 = 32;
/// With more iterations at once than this, too many would be left to the scalar loop, and a narrower loop follows.
const MAX_WITHOUT_REMAINDER: u32 = 16;
/// What counting and branching cost in each iteration, of either loop.
const LOOP_OVERHEAD: u32 = 2;
/// What a branch in the body costs, with the times that it is mispredicted.
const BRANCH_TIME: u32 = 2;
/// What it costs to see whether any lane of a mask is set.
const ANY_LANE_TIME: u32 = 2;
/// How many times its own time an operation keeps the next one waiting: about how many a processor starts at once.
const LATENCY_FACTOR: u32 = 4;
/// The same in a distributed loop, where what the wait hides is mostly loads and stores, which are priced high.
const SCALAR_PART_LATENCY_FACTOR: u32 = 7;
/// The share of the scalar loop's time, in per cent, that the vector loop must stay under.
const MAX_TIME_PERCENT: u32 = 75;
/// The same where the count varies. Such a loop may often be too short, and then only pays for the attempt.
const MAX_VARIABLE_TIME_PERCENT: u32 = 62;
/// The same with a chain or a scalar part, while which the scalar loop gets much of its other work done for nothing.
const MAX_CHAINED_TIME_PERCENT: u32 = 55;
/// The most lanes that one iteration may load or store one by one. They are what makes a vector loop large.
const MAX_LANE_ACCESSES: u32 = 32;

/// Twice the time of a scalar iteration, as a block in a branch is taken to run every other time.
pub(super) fn twice_scalar_time(costs: &VectorCosts<'_>, body: &Body<'_>, graph: &Graph) -> u32 {
    let Body { func, loops, this, .. } = *body;
    let branches = loops
        .blocks(this)
        .iter()
        .filter(|&&block| func.succs(block).len() > 1)
        .count() as u32;
    let mut time = 2 * (LOOP_OVERHEAD + BRANCH_TIME * branches.saturating_sub(1));
    let accesses = graph.accesses.iter().map(|&(inst, _)| inst);
    let computes = |node: &&Node| match node.kind {
        Kind::Operation | Kind::Induction(_) => true,
        Kind::Synthetic(Op::Select) => func.op(node.inst) == Op::Select,
        _ => false,
    };
    let is_live = graph.live_nodes();
    let live = graph.nodes.keys().filter(|id| is_live[id.index()]);
    let links = graph.chains.iter().flat_map(|chain| &chain.links);
    let nodes = live.chain(links.copied()).map(|id| &graph.nodes[id]);
    for inst in accesses
        .chain(graph.spelt_out.iter().copied())
        .chain(nodes.filter(computes).map(|node| node.inst))
    {
        let share = if body.is_conditional(func.block_of(inst)) { 1 } else { 2 };
        time += share * costs.scalar().time(func, inst);
    }
    let scalars = graph
        .scalar_part
        .insts
        .iter()
        .filter(|&&inst| func.accessed_address(inst).is_none());
    time + 2 * scalars.map(|&inst| costs.scalar().time(func, inst)).sum::<u32>()
}

pub(super) struct Pricer<'a> {
    pub ctx: &'a Context,
    pub func: &'a Function,
    pub twice_scalar_time: u32,
    pub costs: &'a VectorCosts<'a>,
    pub graph: &'a Graph,
    pub live: &'a [NodeId],
    pub is_reversed: bool,
    pub hints: Hints,
    pub most_trips: u64,
    pub has_constant_count: bool,
}

impl Pricer<'_> {
    fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.live.iter().map(|&id| &self.graph.nodes[id])
    }

    /// The widths that would be faster than the scalar loop, the best first. A dependence may rule out the wider.
    pub fn profitable_widths(&self) -> Result<SmallVec<[Width; 8]>, &'static str> {
        let mut widths = SmallVec::new();
        let mut lanes = self.hints.lanes.unwrap_or_else(|| self.natural_lanes());
        while u64::from(lanes) > self.most_trips {
            lanes /= 2;
        }
        if lanes < 2 || self.most_trips < 4 {
            return Err("it runs too few times");
        }
        let time = self
            .vector_time(lanes)
            .ok_or("the target has no vector form of an operation")?;
        let mut width = Width {
            lanes,
            parts: self.hints.parts.unwrap_or_else(|| self.natural_parts(lanes, time)),
        };
        let max_percent = if !self.graph.chains.is_empty() || !self.graph.scalar_part.is_empty() {
            MAX_CHAINED_TIME_PERCENT
        } else if self.has_constant_count {
            MAX_TIME_PERCENT
        } else {
            MAX_VARIABLE_TIME_PERCENT
        };
        while width.lanes >= 2 {
            let time = self.vector_time(width.lanes).unwrap_or(time) * width.parts + LOOP_OVERHEAD;
            let pays = 200 * time <= max_percent * self.twice_scalar_time * width.iterations();
            if !pays && !self.hints.force_vectors {
                break;
            }
            if u64::from(width.iterations()) <= self.most_trips {
                widths.push(width);
            }
            if width.parts > 1 {
                width.parts /= 2;
            } else {
                width.lanes /= 2;
            }
        }
        if widths.is_empty() {
            return Err("vectors would not be faster");
        }
        Ok(widths)
    }

    /// The width of a second loop, for the iterations that `main` leaves.
    pub fn remainder_width(&self, main: Width, trips: Option<u64>) -> Option<Width> {
        if main.iterations() <= MAX_WITHOUT_REMAINDER && main.parts <= 2 || !self.graph.scalar_part.is_empty() {
            return None;
        }
        let lanes = main.lanes.min(main.iterations() / 4).min(MAX_WITHOUT_REMAINDER);
        let left = trips.map(|trips| trips % u64::from(main.iterations()));
        left.is_none_or(|left| left >= lanes.into())
            .then_some(Width { lanes, parts: 1 })
    }

    /// The widest values fill a register. Where narrower ones in memory would leave theirs half empty, they fill two.
    fn natural_lanes(&self) -> u32 {
        // Records of three fields fill whole registers only by threes.
        let bytes = |node: &Node| {
            let field = if node.ty.is_ptr() {
                POINTER_BYTES
            } else {
                lane_bytes(node.ty)?
            };
            Some(field << node.fields.trailing_zeros())
        };
        let in_loop = self.nodes().filter(|node| match node.kind {
            Kind::Invariant(_) => false,
            Kind::Carried(at) => self.graph.carried[at].role != Role::Distributed,
            _ => true,
        });
        let widest = in_loop.filter_map(bytes).max().unwrap_or(1);
        let lanes = (self.costs.register_bytes() / widest).clamp(2, MAX_LANES);
        let is_by_lanes = |node: &&Node| match node.kind {
            Kind::Load(group) | Kind::Store(group) => self.graph.groups[group].layout == Layout::Strided,
            kind => matches!(kind, Kind::Gather { .. } | Kind::Walk(_)),
        };
        let most = MAX_LANE_ACCESSES.checked_div(self.nodes().filter(is_by_lanes).count() as u32);
        let most = most.map_or(MAX_LANES, |most| most.max(2));
        let most_copies = MAX_COPIED_INSTS.checked_div(self.graph.scalar_part.insts.len());
        let most = most_copies.map_or(most, |copies| most.min(copies as u32));
        let lanes = 1 << lanes.min(most).ilog2();
        let is_narrower = |group: &Group| group.layout != Layout::Uniform && group.span.size < widest.into();
        let is_rolled = self.nodes().any(|node| node.fields > 1);
        let may_double = !is_rolled
            && 2 * lanes <= self.costs.register_bytes().min(MAX_DOUBLED_LANES).min(most)
            && self.most_trips >= u64::from(4 * lanes)
            && self.vector_time(lanes).is_some_and(|time| time <= MAX_INTERLEAVED_TIME);
        if may_double && self.graph.groups.iter().any(is_narrower) {
            2 * lanes
        } else {
            lanes
        }
    }

    /// Short bodies are interleaved, as far as their accumulators fit. Narrow registers go with plain processors, and
    /// with code that is meant to stay small, so they get less.
    fn natural_parts(&self, lanes: u32, time: u32) -> u32 {
        let has_wide_registers = self.costs.register_bytes() > 16;
        let (most_parts, most_iterations) = if has_wide_registers {
            (4, MAX_LANES)
        } else {
            (2, MAX_WITHOUT_REMAINDER)
        };
        let registers = |node: &Node| match node.kind {
            Kind::Invariant(_) => 1,
            _ => self.costs.registers(node.ty, lanes * node.fields),
        };
        let accumulators: u32 = self
            .nodes()
            .filter(|it| matches!(it.kind, Kind::Carried(_)))
            .map(registers)
            .sum();
        let widest = self.nodes().map(registers).max().unwrap_or(1);
        let fits = |parts: u32| {
            self.graph.chains.is_empty()
                && self.graph.scalar_part.is_empty()
                && parts * widest <= most_parts
                && parts * time <= MAX_INTERLEAVED_TIME
                && parts * lanes <= most_iterations
                && 2 * parts * accumulators <= self.costs.register_count()
                && u64::from(2 * parts * lanes) <= self.most_trips
        };
        [4, 2].into_iter().find(|&parts| fits(parts)).unwrap_or(1)
    }

    /// The time of the body with one vector of `lanes` for each value. None if an operation has no vector form.
    fn vector_time(&self, lanes: u32) -> Option<u32> {
        let costs = self.costs;
        let mut time = 0;
        for node in self.nodes() {
            time += match node.kind {
                Kind::Invariant(_) | Kind::Synthetic(Op::Freeze | Op::Cast(CastOp::Bitcast)) => 0,
                Kind::Field(_) => self.field_time(node, lanes),
                Kind::Induction(_) => costs.induction(node.ty, lanes)?,
                Kind::Operation => costs.operation(self.func, node.inst, lanes * node.fields)?,
                Kind::Synthetic(Op::Select) if node.ty.int_width() != Some(1) && !self.chooses_zero(node) => {
                    costs.select(node.ty, lanes * node.fields)
                }
                Kind::Synthetic(Op::Binary(BinaryOp::Mul) | Op::Cast(CastOp::Trunc)) => {
                    2 * costs.registers(node.ty, lanes * node.fields)
                }
                Kind::Synthetic(Op::ICmp(predicate)) => {
                    costs.compare(predicate, self.graph.nodes[node.operands[0]].ty, lanes * node.fields)?
                }
                Kind::Synthetic(Op::FCmp(_) | Op::Cast(CastOp::FpToSi | CastOp::FpToUi)) => {
                    costs.registers(self.graph.nodes[node.operands[0]].ty, lanes * node.fields)
                }
                Kind::Synthetic(Op::Binary(BinaryOp::UDiv | BinaryOp::URem)) => {
                    4 * costs.registers(node.ty, lanes * node.fields)
                }
                Kind::Synthetic(_) => costs.registers(node.ty, lanes * node.fields),
                Kind::Walk(_) => lanes + self.time_by_lanes(node, lanes),
                Kind::Carried(at) if self.graph.carried[at].role == Role::Previous => 1 + costs.shuffle(node.ty, lanes),
                Kind::Carried(_) => 0,
                Kind::Chain(chain) => lanes * self.chain_time(node, &self.graph.chains[chain]),
                Kind::Load(group) | Kind::Store(group) => self.group_time(node, &self.graph.groups[group], lanes)?,
                Kind::Gather { .. } => {
                    let index = self.graph.nodes[node.operands[0]].ty;
                    lanes * costs.lane_move(index) + self.time_by_lanes(node, lanes)
                }
                Kind::ScalarPart => lanes * self.scalar_part_time(node),
                Kind::ExitTest => ANY_LANE_TIME,
            };
        }
        // However little there is to do, each iteration of the scalar part waits for the one before.
        Some(time.max(lanes * self.graph.scalar_part.waiting_time * SCALAR_PART_LATENCY_FACTOR))
    }

    /// Whether a choice is between a value and zero, and so only masks that value.
    fn chooses_zero(&self, choice: &Node) -> bool {
        let is_zero =
            |&arm: &NodeId| matches!(self.graph.nodes[arm].kind, Kind::Invariant(value) if self.ctx.is_zero(value));
        choice.operands[1..].iter().any(is_zero)
    }

    /// The time of the scalar part in one lane.
    fn scalar_part_time(&self, node: &Node) -> u32 {
        let insts = self.graph.scalar_part.insts.iter();
        let work: u32 = insts.map(|&inst| self.costs.scalar().time(self.func, inst)).sum();
        let moves = node
            .operands
            .iter()
            .map(|&input| self.costs.lane_move(self.graph.nodes[input].ty));
        work + moves.sum::<u32>()
    }

    /// The time of a chain in one lane. Each link waits for the one before, which nothing else can make up for.
    fn chain_time(&self, node: &Node, chain: &Chain) -> u32 {
        let link_time = |&link: &NodeId| self.costs.scalar().time(self.func, self.graph.nodes[link].inst).max(1);
        let work: u32 = chain.links.iter().map(link_time).sum();
        let moves = node.operands.len() as u32 + 1;
        (work * LATENCY_FACTOR).max(work + moves * self.costs.lane_move(node.ty))
    }

    /// The time to access each lane by itself. A float is in the first lane already.
    fn time_by_lanes(&self, node: &Node, lanes: u32) -> u32 {
        let moves = lanes - u32::from(node.ty.is_float());
        lanes * self.costs.scalar().time(self.func, node.inst) + moves * self.costs.lane_move(node.ty)
    }

    /// Pairs are taken apart by one instruction, and fours as pairs of pairs. Threes have no such pattern.
    fn field_time(&self, node: &Node, lanes: u32) -> u32 {
        let fields = self.graph.records_of(node).map_or(1, |(_, fields)| fields);
        let shuffles = if fields.is_power_of_two() {
            fields.ilog2()
        } else {
            fields
        };
        shuffles * self.costs.shuffle(node.ty, lanes)
    }

    fn group_time(&self, node: &Node, group: &Group, lanes: u32) -> Option<u32> {
        let costs = self.costs;
        let shuffle = costs.shuffle(node.ty, lanes);
        Some(match group.layout {
            Layout::Uniform => costs.scalar().time(self.func, node.inst) + 1,
            Layout::Contiguous => {
                let turn = if (group.span.stride < 0) == self.is_reversed {
                    0
                } else {
                    shuffle
                };
                if group.is_masked {
                    costs.masked_access(self.func, node.inst, lanes)? + 2 * turn
                } else {
                    costs.access(self.func, node.inst, lanes) + turn
                }
            }
            Layout::Interleaved(fields) => {
                let shuffles = match node.operands.len() {
                    0 | 1 => 0,
                    2 | 4 | 8 => costs.registers(node.ty, fields * lanes) * fields.ilog2(),
                    3 => fields * fields * shuffle,
                    _ => return None,
                };
                costs.access(self.func, node.inst, fields * lanes) + shuffles
            }
            Layout::Strided => self.time_by_lanes(node, lanes),
        })
    }
}
