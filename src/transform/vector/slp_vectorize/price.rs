//! Judging a tree: which scalars must be kept, and whether the vector code is faster than the scalars it replaces.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::sums::Sum;
use super::tree::{Bundle, NodeId, Source, Tree, common_vector};
use crate::analysis::cost::VectorCosts;
use crate::analysis::frequency::BlockFrequency;
use crate::analysis::loops::LoopInfo;
use crate::ir::{Block, Function, Inst, Op, Type, Value};
use crate::pass::PassContext;
use crate::transform::utils::lanes::lane_type;

/// The share of the scalars' cost, in per cent, that their vectors must stay under.
const MAX_COST_PERCENT: f64 = 85.0;
/// A tree that only copies needs this many lanes: a wide load stalls where narrow stores have just written its bytes.
const MIN_COPY_LANES: usize = 4;
/// So many scalars that are used alike are no accident, and are taken to be wanted as a vector.
const MIN_SHARED_LANES: usize = 8;

/// The frequencies of a function, fetched when its first tree that spans blocks is priced. The pass changes no edge, so
/// they serve for all its trees, though each rewrite makes the cached ones stale.
pub(super) type LazyFrequency = OnceCell<Rc<BlockFrequency>>;

/// The members that must be kept as scalars, if the tree is worth building.
pub(super) fn judge(
    cx: &PassContext<'_>,
    func: &Function,
    tree: &Tree,
    sum: Option<&Sum>,
    costs: &VectorCosts<'_>,
    frequency: &LazyFrequency,
) -> Result<FxHashSet<Inst>, &'static str> {
    if is_short_copy(func, tree) {
        return Err("it only moves data");
    }
    let pricer = Pricer {
        func,
        cx,
        tree,
        costs,
        loops: &cx.get::<LoopInfo>(func),
        frequency,
        uses: scalar_uses(func, tree, sum),
    };
    let mut scalar_time = 0.0;
    let mut vector_time = 0.0;
    for bundle in tree.bundles() {
        scalar_time += pricer.saved_time(bundle);
        vector_time += pricer.operation_time(bundle)? + pricer.extraction_time(bundle) + pricer.operand_time(bundle);
    }
    if let (Some(sum), Some(terms)) = (sum, tree.bundles().next()) {
        if terms.members.iter().any(|term| pricer.uses.kept.contains(term)) {
            return Err("a term is needed by itself");
        }
        if sum.may_reorder {
            let (element, lanes) = (func.ty(sum.last()), terms.members.len() as u32);
            let addition = costs.scalar().time(func, sum.last());
            scalar_time += f64::from((lanes - 1) * addition);
            vector_time +=
                f64::from(lanes.ilog2() * (costs.shuffle(element, lanes) + addition) + costs.lane_move(element));
            vector_time -= pricer.extraction_time(terms);
        }
    }
    if 100.0 * vector_time < MAX_COST_PERCENT * scalar_time {
        Ok(pricer.uses.kept)
    } else {
        Err("vectors would not be faster")
    }
}

/// Whether a tree is just one load and one store, of fewer than [`MIN_COPY_LANES`] lanes.
fn is_short_copy(func: &Function, tree: &Tree) -> bool {
    let are_accesses = tree.bundles().map(|bundle| func.op(bundle.anchor).access().is_some());
    tree.nodes[0].scalars.len() < MIN_COPY_LANES && are_accesses.eq([true, true])
}

/// Gives the times of a tree's parts, each weighted by how often it runs.
struct Pricer<'a> {
    func: &'a Function,
    cx: &'a PassContext<'a>,
    tree: &'a Tree,
    costs: &'a VectorCosts<'a>,
    loops: &'a LoopInfo,
    frequency: &'a LazyFrequency,
    uses: ScalarUses,
}

impl Pricer<'_> {
    /// How often a block runs for each time that the seed does.
    fn weight(&self, block: Block) -> f64 {
        let seed = self
            .tree
            .bundles()
            .next()
            .map_or(block, |seed| self.func.block_of(seed.anchor));
        if block == seed {
            return 1.0;
        }
        let frequency = self.frequency.get_or_init(|| self.cx.get::<BlockFrequency>(self.func));
        frequency.of(block) / frequency.of(seed).max(f64::MIN_POSITIVE)
    }

    /// The time of the members that are erased.
    fn saved_time(&self, bundle: Bundle<'_>) -> f64 {
        let erased = bundle.members.iter().filter(|inst| !self.uses.kept.contains(inst));
        let time: f64 = erased
            .map(|&inst| f64::from(self.costs.scalar().time(self.func, inst)))
            .sum();
        self.weight(self.func.block_of(bundle.anchor)) * time
    }

    /// The time of the vector instruction that replaces them.
    fn operation_time(&self, bundle: Bundle<'_>) -> Result<f64, &'static str> {
        let element = lane_type(self.cx.ctx, self.func, bundle.anchor);
        let time = bundle_cost(self.func, self.costs, bundle.members, element)?;
        Ok(self.weight(self.func.block_of(bundle.anchor)) * f64::from(time))
    }

    /// The time to extract the lanes that scalar code uses.
    fn extraction_time(&self, bundle: Bundle<'_>) -> f64 {
        let func = self.func;
        let ScalarUses { kept, extracted } = &self.uses;
        let mut time = 0.0;
        if bundle.members.len() >= MIN_SHARED_LANES && self.feeds_other_trees(bundle) {
            return time;
        }
        for &inst in bundle.members {
            if kept.contains(&inst) || !extracted.contains(&inst) {
                continue;
            }
            // A back end sinks a lane's extraction to its uses, where those run less often.
            let scalar_users = func
                .users(inst)
                .filter(|user| !self.tree.homes.contains_key(user) || kept.contains(user));
            let hottest_use = scalar_users
                .map(|user| self.weight(func.block_of(user)))
                .reduce(f64::max);
            let at_definition = self.weight(func.block_of(bundle.anchor));
            let weight = hottest_use.map_or(at_definition, |at_use| at_use.min(at_definition));
            let element = lane_type(self.cx.ctx, func, bundle.anchor);
            time += weight * f64::from(self.costs.lane_move(element));
        }
        time
    }

    /// Whether all lanes are used alike outside the tree, by what has a vector form. Later trees will then take the
    /// vector as it is, and no one of them could pay for taking it apart.
    fn feeds_other_trees(&self, bundle: Bundle<'_>) -> bool {
        let func = self.func;
        let outside = |member: Inst| {
            let users = self.tree.outside_users(func, member);
            users.map(|user| (func.op(user).mnemonic(), func.block_of(user)))
        };
        let is_lane_wise = |user| matches!(func.op(user), Op::Binary(_) | Op::Cast(_) | Op::Store(_));
        let first = bundle.members[0];
        let is_used_alike = |&member: &Inst| {
            outside(member).count() == outside(first).count()
                && outside(member).all(|own| outside(first).any(|other| other == own))
        };
        self.tree.outside_users(func, first).all(is_lane_wise) && bundle.members[1..].iter().all(is_used_alike)
    }

    /// The time to gather or permute the operands.
    fn operand_time(&self, bundle: Bundle<'_>) -> f64 {
        let func = self.func;
        let mut time = 0.0;
        for (position, &operand) in bundle.operands.iter().enumerate() {
            let node = &self.tree.nodes[operand];
            let mut block = func.block_of(place_of_operand(func, bundle.anchor, position));
            if matches!(node.source, Source::Gather) {
                block = hoisted_block(func, self.loops, block, &node.scalars);
            }
            time += self.weight(block) * f64::from(assembly_cost(self.cx, func, self.costs, self.tree, operand));
        }
        time
    }
}

/// The time of the one instruction that does the work of `members`.
fn bundle_cost(func: &Function, costs: &VectorCosts<'_>, members: &[Inst], element: Type) -> Result<u32, &'static str> {
    let lanes = members.len() as u32;
    let op = func.op(members[0]);
    match op {
        Op::Phi => return Ok(0),
        Op::Load(_) | Op::Store(_) => return Ok(costs.access(func, members[0], lanes)),
        _ => {}
    }
    let time = costs
        .operation(func, members[0], lanes)
        .ok_or("the target has no vector form of an operation")?;
    let is_blend = matches!(op, Op::Binary(_)) && members.iter().any(|&inst| func.op(inst) != op);
    Ok(if is_blend {
        2 * time + costs.shuffle(element, lanes)
    } else {
        time
    })
}

/// The instruction at which a node with this anchor wants one of its operands.
pub(super) fn place_of_operand(func: &Function, anchor: Inst, position: usize) -> Inst {
    if func.op(anchor) == Op::Phi {
        func.terminator(func.preds(func.block_of(anchor))[position])
    } else {
        anchor
    }
}

/// How the members that scalar code still uses reach it.
#[derive(Default)]
struct ScalarUses {
    /// These are not erased.
    kept: FxHashSet<Inst>,
    /// These are extracted from their lanes, unless they are also kept.
    extracted: FxHashSet<Inst>,
}

/// A value that `user` needs as a scalar.
struct Demand {
    scalar: Value,
    user: Inst,
}

/// What gathers need, and what instructions outside the tree need of its members.
fn scalar_demands(func: &Function, tree: &Tree) -> Vec<Demand> {
    let mut demands = Vec::new();
    for bundle in tree.bundles() {
        for (position, &operand) in bundle.operands.iter().enumerate() {
            let user = place_of_operand(func, bundle.anchor, position);
            demands.extend(
                tree.nodes[operand]
                    .inserted()
                    .map(|(_, scalar)| Demand { scalar, user }),
            );
        }
        for &member in bundle.members {
            let scalar = member.into();
            let outside = tree.outside_users(func, member);
            demands.extend(outside.map(|user| Demand { scalar, user }));
        }
    }
    demands
}

/// Decides how each demand is met. A member that is kept demands its own operands in turn.
fn scalar_uses(func: &Function, tree: &Tree, sum: Option<&Sum>) -> ScalarUses {
    let mut demands = scalar_demands(func, tree);
    // The additions of a sum will all lie at its end.
    if let Some(sum) = sum {
        for demand in demands.iter_mut().filter(|demand| sum.links.contains(&demand.user)) {
            demand.user = sum.last();
        }
    }
    let mut uses = ScalarUses::default();
    while let Some(Demand { scalar, user }) = demands.pop() {
        let Some(inst) = scalar.as_inst() else { continue };
        let Some(home) = tree.homes.get(&inst) else { continue };
        let Source::Members { anchor, .. } = tree.nodes[home.node].source else {
            continue;
        };
        let stays = match (func.op(inst), func.op(user)) {
            // Loading again is as cheap as taking the lane, and does not wait for the vector.
            (Op::Load(_), _) if home.node != 0 || !sum.is_some_and(|sum| sum.may_reorder) => true,
            (Op::Phi, _) | (_, Op::Phi) => false,
            // The vector does not exist until after its anchor.
            _ => func.block_of(user) == func.block_of(anchor) && !func.comes_before(anchor, user),
        };
        if !stays {
            uses.extracted.insert(inst);
        } else if uses.kept.insert(inst) {
            demands.extend(func.operands(inst).iter().map(|&scalar| Demand { scalar, user: inst }));
        }
    }
    uses
}

/// Where a back end will gather `scalars` for a user in `block`: before its loop if all are invariant there.
fn hoisted_block(func: &Function, loops: &LoopInfo, block: Block, scalars: &[Value]) -> Block {
    let is_invariant = |&this: &_| scalars.iter().all(|&scalar| loops.is_invariant(func, this, scalar));
    let Some(this) = loops.loop_of(block).filter(is_invariant) else {
        return block;
    };
    let entries = func.preds(loops.header(this)).iter().take(2);
    entries
        .copied()
        .find(|&pred| !loops.contains(this, pred))
        .unwrap_or(block)
}

/// What it costs to put a node's vector together from others or from scalars.
fn assembly_cost(cx: &PassContext<'_>, func: &Function, costs: &VectorCosts<'_>, tree: &Tree, id: NodeId) -> u32 {
    let node = &tree.nodes[id];
    let element = func.type_of(cx.ctx, node.scalars[0]);
    let variables = node.scalars.iter().filter(|scalar| !scalar.is_constant()).count() as u32;
    match node.source {
        Source::Members { .. } => 0,
        Source::Permutation(source, _) => {
            let parts = tree.nodes[source].scalars.len() / node.scalars.len();
            costs.shuffle(element, node.scalars.len() as u32) * parts.next_power_of_two().ilog2().max(1)
                + node.inserted().count() as u32 * costs.lane_move(element)
        }
        Source::Gather => match common_vector(cx.ctx, func, &node.scalars) {
            Some((_, lanes)) if lanes.iter().copied().eq(0..lanes.len() as u32) => 0,
            Some(_) => costs.shuffle(element, node.scalars.len() as u32),
            None if node.scalars.iter().all(|&scalar| scalar == node.scalars[0]) => {
                // A float is in a vector register already, and only has to be spread.
                variables.min(if element.is_float() { 1 } else { 2 }) * costs.lane_move(element)
            }
            None => variables * costs.lane_move(element),
        },
    }
}
