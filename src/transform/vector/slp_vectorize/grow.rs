//! Growing a tree from its seed, through the operands.

use smallvec::SmallVec;

use super::Lanes;
use super::tree::{Home, Node, NodeId, Source, Tree};
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::motion::Mover;
use crate::ir::{BinaryOp, Context, DomTree, Function, Inst, Intrinsic, Op, Value};
use crate::pass::PassContext;
use crate::transform::utils::families::{Families, Family};
use crate::transform::utils::lanes::{lane_bytes, lane_operands, widest_lane};

/// The most nodes of a tree, and the most levels. Beyond either, operands are gathered.
const MAX_NODES: usize = 64;
const MAX_DEPTH: usize = 14;
/// The most instructions from the first access of a bundle to the last.
const MAX_DISTANCE: usize = 256;
/// The most uses of a scalar that goes into a vector, and the most edges of a phi that does.
const MAX_USES: usize = 32;
const MAX_EDGES: usize = 4;
/// The fewest rows of a matrix that is loaded whole, and then taken apart into columns.
const MIN_MATRIX_ROWS: usize = 4;
/// How many levels of operands decide which way round a commutative operation takes its own.
const LOOK_AHEAD: usize = 2;

/// How well two scalars suit neighbouring lanes, from best to worst. Unlike scalars score nothing.
const SCORE_ADJACENT_LOADS: u32 = 4;
const SCORE_SPLAT: u32 = 3;
const SCORE_CONSTANTS: u32 = 2;
const SCORE_SAME_OPERATION: u32 = 2;
const SCORE_SCATTERED_LOADS: u32 = 1;

/// What the trees of one function share.
pub(super) struct Search {
    pub families: Families,
    /// How many more scalars may be examined.
    pub fuel: usize,
}

impl Tree {
    /// Grows the tree of a seed through its operands, or says why the seed cannot be a vector.
    pub fn grow(
        cx: &PassContext<'_>,
        func: &Function,
        search: &mut Search,
        seed: &[Inst],
    ) -> Result<Self, &'static str> {
        let mut grower = Grower {
            func,
            ctx: cx.ctx,
            cx,
            search,
            tree: Self::default(),
            last_store: None,
        };
        if let Op::Store(_) = func.op(seed[0]) {
            let values: Lanes<Value> = seed.iter().map(|&store| func.operand(store, 0)).collect();
            if !values.iter().all(|&value| value == values[0]) && grower.candidates(&values).is_none() {
                return Err("the lanes do different things");
            }
            let last = grower.meeting_point(seed).ok_or("the stores cannot meet")?;
            if !cx.get::<DomTree>(func).is_reachable(func.block_of(last)) {
                return Err("it never runs");
            }
            grower.last_store = Some(last);
            grower.add_members(seed, last, [values], 0);
        } else {
            grower.node_for(seed.iter().map(|&inst| inst.into()).collect(), 0);
        }
        let has_grown = matches!(grower.tree.nodes[0].source, Source::Members { .. });
        if has_grown {
            grower.load_gathered_rows();
            grower.tree.shuffle_loaded_lanes(func);
            Ok(grower.tree)
        } else {
            Err("the lanes cannot be one")
        }
    }

    /// Where most scalars of a gather lie in a vector that the tree loads, takes them from there.
    fn shuffle_loaded_lanes(&mut self, func: &Function) {
        let home_of = |scalar: &Value| {
            let load = scalar.as_inst().filter(|&inst| matches!(func.op(inst), Op::Load(_)))?;
            self.homes.get(&load).copied()
        };
        for node in &mut self.nodes {
            let is_splat = node.scalars.iter().all(|&it| it == node.scalars[0]);
            if !matches!(node.source, Source::Gather) || is_splat {
                continue;
            }
            let Some(source) = node.scalars.iter().find_map(home_of).map(|home| home.node) else {
                continue;
            };
            let lane_of = |scalar| home_of(scalar).filter(|home| home.node == source).map(|home| home.lane);
            let lanes: Lanes<Option<u32>> = node.scalars.iter().map(lane_of).collect();
            if 2 * lanes.iter().flatten().count() > lanes.len() {
                node.source = Source::Permutation(source, lanes);
            }
        }
    }
}

/// A load, and its address as an offset within a family.
struct PlacedLoad {
    load: Inst,
    family: Family,
    offset: i64,
}

struct Grower<'a> {
    func: &'a Function,
    ctx: &'a Context,
    cx: &'a PassContext<'a>,
    search: &'a mut Search,
    tree: Tree,
    /// Where the stores of the seed meet.
    last_store: Option<Inst>,
}

impl Grower<'_> {
    fn add(&mut self, scalars: Lanes<Value>, source: Source) -> NodeId {
        self.tree.nodes.push(Node { scalars, source });
        self.tree.nodes.len() - 1
    }

    /// Adds a node for `insts`, and then one for each of their operands.
    fn add_members(
        &mut self,
        insts: &[Inst],
        anchor: Inst,
        bundles: impl IntoIterator<Item = Lanes<Value>>,
        depth: usize,
    ) {
        // The node is known before its operands are grown, so that a cycle of phis finds it again.
        let id = self.add(insts.iter().map(|&inst| inst.into()).collect(), Source::Gather);
        let homes = insts
            .iter()
            .zip(0..)
            .map(|(&inst, lane)| (inst, Home { node: id, lane }));
        self.tree.homes.extend(homes);
        let operands = bundles
            .into_iter()
            .map(|bundle| self.node_for(bundle, depth + 1))
            .collect();
        self.tree.nodes[id].source = Source::Members {
            insts: insts.into(),
            anchor,
            operands,
        };
    }

    /// The node whose lanes hold `scalars`: one with members where possible, and else a permutation or a gather.
    fn node_for(&mut self, scalars: Lanes<Value>, depth: usize) -> NodeId {
        self.search.fuel = self.search.fuel.saturating_sub(scalars.len());
        let insts = self.candidates(&scalars);
        let is_new = |insts: &[Inst]| insts.iter().all(|inst| !self.tree.homes.contains_key(inst));
        let has_room = depth < MAX_DEPTH && self.tree.nodes.len() < MAX_NODES;
        if let Some(insts) = insts.as_ref().filter(|insts| has_room && is_new(insts)) {
            match self.func.op(insts[0]) {
                Op::Load(_) => self.add_loads(insts),
                Op::Phi => self.add_phis(insts, depth),
                _ => self.add_operations(insts, depth),
            }
        }
        match insts.and_then(|insts| self.lanes_of_one_node(&insts)) {
            Some((id, lanes)) if lanes.is_sorted() => id,
            Some((id, lanes)) => self.add(scalars, Source::Permutation(id, lanes.into_iter().map(Some).collect())),
            None => self.add(scalars, Source::Gather),
        }
    }

    /// The node of which all of `insts` are members, and the lane of each.
    fn lanes_of_one_node(&self, insts: &[Inst]) -> Option<(NodeId, Lanes<u32>)> {
        let id = self.tree.homes.get(&insts[0])?.node;
        let lane = |inst| {
            self.tree
                .homes
                .get(inst)
                .filter(|home| home.node == id)
                .map(|home| home.lane)
        };
        Some((id, insts.iter().map(lane).collect::<Option<_>>()?))
    }

    /// The instructions that give `scalars`, if they are distinct and alike, and lie in one block.
    fn candidates(&self, scalars: &[Value]) -> Option<Lanes<Inst>> {
        let first = scalars[0].as_inst()?;
        let candidate = |(lane, scalar): (usize, &Value)| {
            let inst = scalar.as_inst().filter(|&inst| self.are_alike(first, inst))?;
            if scalars[..lane].contains(scalar) || self.func.uses(inst).nth(MAX_USES).is_some() {
                return None;
            }
            Some(inst)
        };
        scalars.iter().enumerate().map(candidate).collect()
    }

    /// Whether two instructions of one type could be lanes of one vector, or of a blend of a sum and a difference.
    fn are_alike(&self, a: Inst, b: Inst) -> bool {
        use BinaryOp::*;
        let (ctx, func) = (self.ctx, self.func);
        let source_type = |inst| func.operands(inst).first().map(|&operand| func.type_of(ctx, operand));
        func.block_of(a) == func.block_of(b)
            && match (func.op(a), func.op(b)) {
                (Op::Load(first), Op::Load(second)) => first.is_plain() && second.is_plain(),
                (Op::Binary(Add | Sub), Op::Binary(Add | Sub)) | (Op::Binary(FAdd | FSub), Op::Binary(FAdd | FSub)) => {
                    true
                }
                (Op::Call(..), Op::Call(..)) => func.operand(a, 0) == func.operand(b, 0),
                (first, second) => first == second && source_type(a) == source_type(b),
            }
    }

    fn last_of(&self, insts: &[Inst]) -> Inst {
        *insts
            .iter()
            .max_by_key(|&&inst| self.func.sequence(inst))
            .expect("a bundle has lanes")
    }

    /// The first of some loads, or the last of some stores, if the others can move there.
    fn meeting_point(&mut self, accesses: &[Inst]) -> Option<Inst> {
        let (ctx, func) = (self.ctx, self.func);
        let last = self.last_of(accesses);
        let first = *accesses.iter().min_by_key(|&&inst| func.sequence(inst))?;
        let is_store = matches!(func.op(last), Op::Store(_));
        let aliases = self.cx.get::<AliasAnalysis>(func);
        let query = aliases.query(ctx, func);
        // Stores sink and loads rise. Each access that is met joins those that must pass whatever comes next.
        let (start, end) = if is_store { (first, last) } else { (last, first) };
        let next = |&inst: &Inst| {
            if is_store {
                func.next_inst(inst)
            } else {
                func.prev_inst(inst)
            }
        };
        let mut movers = Lanes::new();
        for inst in std::iter::successors(Some(start), next).take(MAX_DISTANCE) {
            let may_pass = |mover: &Mover| match is_store {
                true => mover.may_sink_below(query, inst).is_ok(),
                false => mover.may_rise_above(query, inst).is_ok(),
            };
            self.search.fuel = self.search.fuel.saturating_sub(1);
            if inst == end {
                return Some(end);
            } else if accesses.contains(&inst) {
                movers.push(Mover::new(ctx, func, inst).ok()?);
            } else if func.op(inst).may_touch_memory() && !movers.iter().all(may_pass) {
                break;
            }
        }
        None
    }

    /// Adds a node for loads that are adjacent in some order, and can all rise to the first.
    fn add_loads(&mut self, insts: &[Inst]) {
        let func = self.func;
        let Some(size) = lane_bytes(func.ty(insts[0])) else {
            return;
        };
        let mut placed: Lanes<PlacedLoad> = insts.iter().map(|&load| self.place(load)).collect();
        placed.sort_unstable_by_key(|it| (it.family, it.offset));
        let are_adjacent = |[low, high]: &[PlacedLoad; 2]| {
            low.family == high.family && high.offset.checked_sub(low.offset) == Some(i64::from(size))
        };
        // A load that rises from below the seed could pass a store that sinks, half way.
        let precedes_a_load = |store: Inst| {
            func.block_of(store) == func.block_of(insts[0]) && func.comes_before(store, self.last_of(insts))
        };
        if !placed.array_windows().all(are_adjacent) || self.last_store.is_some_and(precedes_a_load) {
            return;
        }
        let loads: Lanes<Inst> = placed.iter().map(|it| it.load).collect();
        if let Some(first) = self.meeting_point(&loads) {
            self.add_members(&loads, first, [], 0);
        }
    }

    /// Where a few gathers take the columns of one small matrix between them, adds a node that loads all of it.
    fn load_gathered_rows(&mut self) {
        let func = self.func;
        let mut loads = Vec::new();
        for node in self
            .tree
            .nodes
            .iter()
            .filter(|node| matches!(node.source, Source::Gather))
        {
            let is_free_load =
                |inst: &Inst| matches!(func.op(*inst), Op::Load(_)) && !self.tree.homes.contains_key(inst);
            loads.extend(
                self.candidates(&node.scalars)
                    .into_iter()
                    .flatten()
                    .filter(is_free_load),
            );
        }
        let lanes = self.tree.nodes[0].scalars.len();
        if lanes < MIN_MATRIX_ROWS {
            return;
        }
        let mut placed: Vec<PlacedLoad> = loads.into_iter().map(|load| self.place(load)).collect();
        placed.sort_by_key(|it| (it.family, it.offset));
        for family in placed.chunk_by(|a, b| a.family == b.family) {
            let first = family[0].load;
            let is_like = |it: &PlacedLoad| func.ty(it.load) == func.ty(first) && self.are_alike(first, it.load);
            if (family.len() == 2 * lanes || family.len() == 4 * lanes) && family.iter().all(is_like) {
                self.add_loads(&family.iter().map(|it| it.load).collect::<Vec<_>>());
            }
        }
    }

    fn place(&mut self, load: Inst) -> PlacedLoad {
        let address = self.func.operand(load, 0);
        let (family, offset) = self.search.families.place(self.ctx, self.func, address);
        PlacedLoad { load, family, offset }
    }

    /// Adds a node for phis of one block, if their inputs can be made vectors on each edge.
    fn add_phis(&mut self, phis: &[Inst], depth: usize) {
        let func = self.func;
        let dom = self.cx.get::<DomTree>(func);
        let preds = func.preds(func.block_of(phis[0]));
        if lane_bytes(func.ty(phis[0])).is_none() || preds.len() > MAX_EDGES {
            return;
        }
        // An operand is gathered at the end of its predecessor, so that must be an ordinary one, and come once.
        for (edge, &pred) in preds.iter().enumerate() {
            let is_ordinary = matches!(func.op(func.terminator(pred)), Op::Jump | Op::Branch | Op::Switch);
            if !is_ordinary || !dom.is_reachable(pred) || preds[..edge].contains(&pred) {
                return;
            }
        }
        let bundles = (0..preds.len()).map(|edge| phis.iter().map(|&phi| func.operand(phi, edge)).collect());
        self.add_members(phis, phis[0], bundles, depth);
    }

    /// Adds a node for operations without effects, if the target has a vector form of them.
    fn add_operations(&mut self, insts: &[Inst], depth: usize) {
        let (ctx, func) = (self.ctx, self.func);
        let first = insts[0];
        if widest_lane(ctx, func, first).is_none() || self.cx.target.vector_cost(ctx, func, first).is_none() {
            return;
        }
        let count = lane_operands(ctx, func, first).len();
        let uniform = self.first_uniform_operand(first, count);
        let agrees = |&inst: &Inst| func.operands(inst)[uniform..] == func.operands(first)[uniform..];
        let has_no_effect = |&inst: &Inst| func.op(inst).is_pure() || func.is_removable(ctx, inst);
        if count == 0 || !insts.iter().all(agrees) || !insts.iter().all(has_no_effect) {
            return;
        }
        let mut rows: Lanes<SmallVec<[Value; 3]>> = insts
            .iter()
            .map(|&inst| lane_operands(ctx, func, inst).into())
            .collect();
        self.reorder_operands(insts, &mut rows);
        let bundles = (0..count).map(|position| rows.iter().map(|row| row[position]).collect());
        self.add_members(insts, self.last_of(insts), bundles, depth);
    }

    /// The position from which all lanes must have the same operands. Machines shift and divide all lanes by one
    /// amount, and an argument that must be constant has no lanes. A call's first operand is its callee.
    fn first_uniform_operand(&self, inst: Inst, lane_operand_count: usize) -> usize {
        use BinaryOp::{AShr, LShr, Shl};
        match (self.func.op(inst), self.func.intrinsic(self.ctx, inst)) {
            (Op::Binary(op), _) if op.is_division() || matches!(op, Shl | LShr | AShr) => 1,
            (_, Some(Intrinsic::FShl | Intrinsic::FShr)) => 3,
            (_, Some(_)) => 1 + lane_operand_count,
            _ => lane_operand_count,
        }
    }

    /// Swaps the operands of commutative lanes where they then match the lane before better. `rows` has each lane's.
    fn reorder_operands(&mut self, insts: &[Inst], rows: &mut [SmallVec<[Value; 3]>]) {
        for lane in 1..rows.len() {
            let swappable = if self.commutes(insts[lane]) {
                lane
            } else if lane == 1 && self.commutes(insts[0]) {
                // No other lane has been matched to the first yet, so that may be swapped instead.
                0
            } else {
                continue;
            };
            let (previous, current) = (&rows[lane - 1], &rows[lane]);
            let swapped =
                self.likeness(previous[0], current[1], LOOK_AHEAD) + self.likeness(previous[1], current[0], LOOK_AHEAD);
            let unchanged =
                self.likeness(previous[0], current[0], LOOK_AHEAD) + self.likeness(previous[1], current[1], LOOK_AHEAD);
            if swapped > unchanged {
                rows[swappable].swap(0, 1);
            }
        }
    }

    /// Whether the first two lane operands of an instruction may change places.
    fn commutes(&self, inst: Inst) -> bool {
        match self.func.op(inst) {
            Op::Binary(op) => op.is_commutative(),
            _ => self
                .func
                .intrinsic(self.ctx, inst)
                .is_some_and(|it| it.is_commutative() || it == Intrinsic::FMulAdd),
        }
    }

    /// How well two scalars would sit in neighbouring lanes.
    fn likeness(&mut self, a: Value, b: Value, levels: usize) -> u32 {
        let (ctx, func) = (self.ctx, self.func);
        if a == b {
            return SCORE_SPLAT;
        }
        let (Some(first), Some(second)) = (a.as_inst(), b.as_inst()) else {
            return if a.is_constant() && b.is_constant() {
                SCORE_CONSTANTS
            } else {
                0
            };
        };
        if func.ty(first) != func.ty(second) || !self.are_alike(first, second) {
            return 0;
        }
        match func.op(first) {
            Op::Load(_) => {
                let [one, other] = [first, second].map(|load| self.place(load));
                let distance = one.offset.abs_diff(other.offset);
                if one.family == other.family && Some(distance) == lane_bytes(func.ty(first)).map(u64::from) {
                    SCORE_ADJACENT_LOADS
                } else {
                    SCORE_SCATTERED_LOADS
                }
            }
            op if levels > 0 && op != Op::Phi => {
                let pairs = lane_operands(ctx, func, first)
                    .iter()
                    .zip(lane_operands(ctx, func, second))
                    .take(3);
                1 + pairs.map(|(&a, &b)| self.likeness(a, b, levels - 1)).max().unwrap_or(0)
            }
            _ => SCORE_SAME_OPERATION,
        }
    }
}
