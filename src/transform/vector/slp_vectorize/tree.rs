//! Growing a tree: what vector stands for each bundle of scalars.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Lanes;
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::motion::Mover;
use crate::ir::{BinaryOp, Context, DomTree, Function, Inst, Intrinsic, Op, Value};
use crate::pass::PassContext;
use crate::transform::utils::families::Families;
use crate::transform::utils::lanes::{lane_bytes, lane_operands, widest_lane};

/// The most nodes of a tree, and the most levels. Beyond either, operands are gathered.
const MAX_NODES: usize = 64;
const MAX_DEPTH: usize = 14;
/// The most instructions from the first access of a bundle to the last.
const MAX_DISTANCE: usize = 256;
/// The most uses of a scalar that goes into a vector, and the most edges of a phi that does.
const MAX_USES: usize = 32;
const MAX_EDGES: usize = 4;
/// How many levels of operands decide which way round a commutative operation takes its own.
const LOOK_AHEAD: usize = 2;

/// A place in [`Tree::nodes`].
pub(super) type NodeId = usize;

/// How a vector comes about.
pub(super) enum Source {
    /// One instruction does the work of these, which lie in one block. Accesses are in the order of their addresses.
    Members {
        insts: Lanes<Inst>,
        /// The member in whose place it goes: the first load, or else the last to run.
        anchor: Inst,
        /// One for each lane operand or each edge, or the value that is stored.
        operands: SmallVec<[NodeId; 3]>,
    },
    /// These lanes of another node, which are all its lanes.
    Permutation(NodeId, Lanes<u32>),
    /// Put together from its scalars, where its one user needs it.
    Gather,
}

pub(super) struct Node {
    /// What each lane holds.
    pub scalars: Lanes<Value>,
    pub source: Source,
}

/// What the trees of one function share.
pub(super) struct Search {
    pub families: Families,
    pub fuel: usize,
}

/// A seed and all that it needs. Nodes may be shared, and phis close cycles. The first node is the seed.
#[derive(Default)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
    /// The node and the lane of each member.
    pub homes: FxHashMap<Inst, (NodeId, u32)>,
}

impl Tree {
    pub fn grow(
        func: &Function,
        cx: &PassContext<'_>,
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
            grower.node_for(seed.iter().map(|&phi| phi.into()).collect(), 0);
        }
        let has_grown = matches!(grower.tree.nodes[0].source, Source::Members { .. });
        if has_grown {
            Ok(grower.tree)
        } else {
            Err("the phis cannot be one")
        }
    }

    /// Each node that has members: those, their anchor, and its operands.
    pub fn bundles(&self) -> impl Iterator<Item = (NodeId, &[Inst], Inst, &[NodeId])> {
        self.nodes
            .iter()
            .enumerate()
            .filter_map(|(id, node)| match &node.source {
                Source::Members {
                    insts,
                    anchor,
                    operands,
                } => Some((id, &insts[..], *anchor, &operands[..])),
                _ => None,
            })
    }
}

/// The vector from which all of `scalars` are taken, and the lane of each.
pub(super) fn common_vector(ctx: &Context, func: &Function, scalars: &[Value]) -> Option<(Value, Lanes<u32>)> {
    let (Op::ExtractElement, &[vector, _]) = func.definition(scalars[0])? else {
        return None;
    };
    let is_fixed = matches!(
        ctx.type_data(func.type_of(ctx, vector)),
        crate::ir::TypeData::Vector { scalable: false, .. }
    );
    let count = ctx.member_count(func.type_of(ctx, vector)).filter(|_| is_fixed)?;
    let lane = |&scalar: &Value| match func.definition(scalar)? {
        (Op::ExtractElement, &[own, lane]) if own == vector => ctx.as_u64(lane).filter(|&lane| lane < count),
        _ => None,
    };
    Some((
        vector,
        scalars
            .iter()
            .map(|scalar| Some(lane(scalar)? as u32))
            .collect::<Option<_>>()?,
    ))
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

    fn add_members(
        &mut self,
        insts: &[Inst],
        anchor: Inst,
        bundles: impl IntoIterator<Item = Lanes<Value>>,
        depth: usize,
    ) -> NodeId {
        let id = self.add(insts.iter().map(|&inst| inst.into()).collect(), Source::Gather);
        self.tree
            .homes
            .extend(insts.iter().zip(0..).map(|(&inst, lane)| (inst, (id, lane))));
        let operands = bundles
            .into_iter()
            .map(|bundle| self.node_for(bundle, depth + 1))
            .collect();
        self.tree.nodes[id].source = Source::Members {
            insts: insts.into(),
            anchor,
            operands,
        };
        id
    }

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
            };
        }
        match insts.and_then(|insts| self.lanes_of_one_node(&insts)) {
            Some((id, lanes)) if lanes.is_sorted() => id,
            Some((id, lanes)) => self.add(scalars, Source::Permutation(id, lanes)),
            None => self.add(scalars, Source::Gather),
        }
    }

    fn lanes_of_one_node(&self, insts: &[Inst]) -> Option<(NodeId, Lanes<u32>)> {
        let id = self.tree.homes.get(&insts[0])?.0;
        let lane = |inst| self.tree.homes.get(inst).filter(|home| home.0 == id).map(|home| home.1);
        Some((id, insts.iter().map(lane).collect::<Option<_>>()?))
    }

    /// The instructions that give `scalars`, if they are distinct and alike, and lie in one block.
    fn candidates(&self, scalars: &[Value]) -> Option<Lanes<Inst>> {
        let (func, first) = (self.func, scalars[0].as_inst()?);
        let candidate = |(lane, scalar): (usize, &Value)| {
            let inst = scalar.as_inst().filter(|&inst| self.are_alike(first, inst))?;
            (!scalars[..lane].contains(scalar) && func.uses(inst).nth(MAX_USES).is_none()).then_some(inst)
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
        let (ctx, func, last) = (self.ctx, self.func, self.last_of(accesses));
        let first = *accesses.iter().min_by_key(|&&inst| func.sequence(inst))?;
        let (is_store, aliases) = (
            matches!(func.op(last), Op::Store(_)),
            self.cx.get::<AliasAnalysis>(func),
        );
        let (query, end) = (aliases.query(ctx, func), if is_store { last } else { first });
        let next = |&inst: &Inst| {
            if is_store {
                func.next_inst(inst)
            } else {
                func.prev_inst(inst)
            }
        };
        let mut movers = Lanes::new();
        for inst in std::iter::successors(Some(if is_store { first } else { last }), next).take(MAX_DISTANCE) {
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

    fn add_loads(&mut self, insts: &[Inst]) -> Option<NodeId> {
        let (ctx, func) = (self.ctx, self.func);
        let size = i64::from(lane_bytes(func.ty(insts[0]))?);
        let place = |&load: &Inst| (self.search.families.place(ctx, func, func.operand(load, 0)), load);
        let mut placed: Lanes<_> = insts.iter().map(place).collect();
        placed.sort_unstable_by_key(|entry| entry.0);
        let follows = |[(low, _), (high, _)]: &[((u32, i64), Inst); 2]| {
            low.0 == high.0 && high.1.checked_sub(low.1) == Some(size)
        };
        // A load that rises from below the seed could pass a store that sinks, half way.
        let is_below = |store: Inst| {
            func.block_of(store) == func.block_of(insts[0]) && func.comes_before(store, self.last_of(insts))
        };
        if !placed.array_windows().all(follows) || self.last_store.is_some_and(is_below) {
            return None;
        }
        let loads: Lanes<Inst> = placed.iter().map(|entry| entry.1).collect();
        let first = self.meeting_point(&loads)?;
        Some(self.add_members(&loads, first, [], 0))
    }

    fn add_phis(&mut self, phis: &[Inst], depth: usize) -> Option<NodeId> {
        let (func, dom) = (self.func, self.cx.get::<DomTree>(self.func));
        lane_bytes(func.ty(phis[0]))?;
        // An operand is gathered at the end of its predecessor, so that must be an ordinary one, and come once.
        let preds = Some(func.preds(func.block_of(phis[0]))).filter(|preds| preds.len() <= MAX_EDGES)?;
        let is_plain = |(edge, &pred)| {
            matches!(func.op(func.terminator(pred)), Op::Jump | Op::Branch | Op::Switch)
                && dom.is_reachable(pred)
                && !preds[..edge].contains(&pred)
        };
        let bundles = (0..preds.len()).map(|edge| phis.iter().map(|&phi| func.operand(phi, edge)).collect());
        preds
            .iter()
            .enumerate()
            .all(is_plain)
            .then(|| self.add_members(phis, phis[0], bundles, depth))
    }

    fn add_operations(&mut self, insts: &[Inst], depth: usize) -> Option<NodeId> {
        let (ctx, func, first) = (self.ctx, self.func, insts[0]);
        let is_quiet = |&inst: &Inst| func.op(inst).is_pure() || func.is_removable(ctx, inst);
        let count = lane_operands(ctx, func, first).len();
        widest_lane(ctx, func, first).and(self.cx.target.vector_cost(ctx, func, first))?;
        // Machines shift and divide all lanes by one amount, and an argument that must be constant has no lanes.
        let uniform = match (func.op(first), func.intrinsic(ctx, first)) {
            (Op::Binary(op), _)
                if op.is_division() || matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) =>
            {
                1
            }
            (_, Some(Intrinsic::FShl | Intrinsic::FShr)) => 3,
            (_, Some(_)) => 1 + count,
            _ => count,
        };
        let agrees = |&inst: &Inst| func.operands(inst)[uniform..] == func.operands(first)[uniform..];
        if count == 0 || !insts.iter().all(agrees) || !insts.iter().all(is_quiet) {
            return None;
        }
        let mut rows: Lanes<SmallVec<[Value; 3]>> = insts
            .iter()
            .map(|&inst| lane_operands(ctx, func, inst).into())
            .collect();
        for lane in 1..rows.len() {
            // The second lane may also show that the first should be the other way round.
            let Some(turned) = [lane, 0]
                .into_iter()
                .take(1 + usize::from(lane == 1))
                .find(|&it| self.commutes(insts[it]))
            else {
                continue;
            };
            let ([a, b], [c, d]) = ([rows[lane - 1][0], rows[lane - 1][1]], [rows[lane][0], rows[lane][1]]);
            if self.likeness(a, d, LOOK_AHEAD) + self.likeness(b, c, LOOK_AHEAD)
                > self.likeness(a, c, LOOK_AHEAD) + self.likeness(b, d, LOOK_AHEAD)
            {
                rows[turned].swap(0, 1);
            }
        }
        let bundles = (0..count).map(|position| rows.iter().map(|row| row[position]).collect());
        Some(self.add_members(insts, self.last_of(insts), bundles, depth))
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
        let Some((first, second)) = a.as_inst().zip(b.as_inst()).filter(|_| a != b) else {
            return if a == b {
                3
            } else {
                2 * u32::from(a.is_constant() && b.is_constant())
            };
        };
        if func.ty(first) != func.ty(second) || !self.are_alike(first, second) {
            return 0;
        }
        match func.op(first) {
            Op::Load(_) => {
                let [low, high] =
                    [first, second].map(|load| self.search.families.place(ctx, func, func.operand(load, 0)));
                let is_next = Some(low.1.abs_diff(high.1)) == lane_bytes(func.ty(first)).map(u64::from);
                if low.0 == high.0 && is_next { 4 } else { 1 }
            }
            op if levels > 0 && op != Op::Phi => {
                let pairs = lane_operands(ctx, func, first)
                    .iter()
                    .zip(lane_operands(ctx, func, second))
                    .take(3);
                1 + pairs.map(|(&a, &b)| self.likeness(a, b, levels - 1)).max().unwrap_or(0)
            }
            _ => 2,
        }
    }
}
