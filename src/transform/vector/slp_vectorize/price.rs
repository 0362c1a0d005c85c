//! Judging a tree: which scalars must stay beside their vectors, and whether what goes pays for what comes.

use rustc_hash::FxHashSet;

use super::tree::{NodeId, Source, Tree, common_vector};
use crate::analysis::cost::VectorCosts;
use crate::analysis::loops::LoopInfo;
use crate::ir::{Block, Function, Inst, Op, Type, Value};
use crate::pass::PassContext;
use crate::transform::utils::lanes::lane_type;

/// The share of the scalars' cost, in per cent, that their vectors must stay under.
const MAX_COST_PERCENT: u64 = 85;
/// How often a loop is taken to run, and the deepest nest that is told from a shallower one.
const TRIPS: u64 = 8;
const MAX_LOOP_DEPTH: u32 = 8;
/// A tree that only copies needs this many lanes: a wide load stalls where narrow stores have just written its bytes.
const MIN_COPY_LANES: usize = 4;

/// The members that stay, if the tree is worth building.
pub(super) fn judge(
    func: &Function,
    cx: &PassContext<'_>,
    tree: &Tree,
    costs: &VectorCosts<'_>,
) -> Result<FxHashSet<Inst>, &'static str> {
    let ctx = cx.ctx;
    let loops = cx.get::<LoopInfo>(func);
    let lanes = tree.nodes[0].scalars.len();
    let accesses = tree
        .bundles()
        .map(|(_, _, anchor, _)| func.op(anchor).access().is_some());
    if lanes < MIN_COPY_LANES && accesses.eq([true, true]) {
        return Err("it only moves data");
    }
    let weight = |block| TRIPS.pow(loops.block_depth(block).min(MAX_LOOP_DEPTH));
    let (kept, extracted) = fates(func, tree);
    let (mut before, mut after) = (0, 0);
    for (_, insts, anchor, operands) in tree.bundles() {
        let (block, element) = (func.block_of(anchor), lane_type(ctx, func, anchor));
        let going = insts.iter().filter(|inst| !kept.contains(inst));
        before += weight(block)
            * going
                .clone()
                .map(|&inst| u64::from(costs.scalar().time(func, inst)))
                .sum::<u64>();
        after += weight(block) * u64::from(bundle_cost(func, costs, insts, element)?);
        let extracts = going.filter(|inst| extracted.contains(inst));
        for &inst in extracts {
            // A back end sinks a lane's extraction to a use outside the loop.
            let uses = func
                .uses(inst)
                .filter(|site| !tree.homes.contains_key(&site.user) || kept.contains(&site.user));
            let hottest = uses
                .map(|site| weight(func.block_of(site.user)))
                .max()
                .unwrap_or(u64::MAX);
            after += weight(block).min(hottest) * u64::from(costs.lane_move(element));
        }
        for (position, &operand) in operands.iter().enumerate() {
            let place = func.block_of(place_of_operand(func, anchor, position));
            let scalars = &tree.nodes[operand].scalars;
            let place = if matches!(tree.nodes[operand].source, Source::Gather) {
                outermost_place(func, &loops, place, scalars)
            } else {
                place
            };
            after += weight(place) * u64::from(assembly_cost(func, cx, costs, tree, operand));
        }
    }
    if 100 * after < MAX_COST_PERCENT * before {
        Ok(kept)
    } else {
        Err("vectors would not be faster")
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

/// The members that must stay as scalars, and those whose values are wanted from their lanes.
fn fates(func: &Function, tree: &Tree) -> (FxHashSet<Inst>, FxHashSet<Inst>) {
    // Each scalar that is wanted as such, and where.
    let mut wanted: Vec<(Value, Inst)> = Vec::new();
    for (_, insts, anchor, operands) in tree.bundles() {
        for (position, &operand) in operands.iter().enumerate() {
            let (node, place) = (&tree.nodes[operand], place_of_operand(func, anchor, position));
            wanted.extend(
                node.scalars
                    .iter()
                    .filter(|_| matches!(node.source, Source::Gather))
                    .map(|&it| (it, place)),
            );
        }
        for &inst in insts {
            wanted.extend(
                func.users(inst)
                    .filter(|user| !tree.homes.contains_key(user))
                    .map(|it| (inst.into(), it)),
            );
        }
    }
    let (mut kept, mut extracted) = (FxHashSet::default(), FxHashSet::default());
    while let Some((scalar, user)) = wanted.pop() {
        let Some((inst, &(home, _))) = scalar.as_inst().and_then(|inst| Some((inst, tree.homes.get(&inst)?))) else {
            continue;
        };
        let Source::Members { anchor, .. } = tree.nodes[home].source else {
            continue;
        };
        let stays = match (func.op(inst), func.op(user)) {
            // Loading again is as cheap as taking the lane, and does not wait for the vector.
            (Op::Load(_), _) => true,
            (Op::Phi, _) | (_, Op::Phi) => false,
            _ => func.block_of(user) == func.block_of(anchor) && !func.comes_before(anchor, user),
        };
        if !stays {
            extracted.insert(inst);
        } else if kept.insert(inst) {
            wanted.extend(func.operands(inst).iter().map(|&operand| (operand, inst)));
        }
    }
    (kept, extracted)
}

/// A block as far out in loops as a back end can lift what is made of `scalars` in `block`.
fn outermost_place(func: &Function, loops: &LoopInfo, block: Block, scalars: &[Value]) -> Block {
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
fn assembly_cost(func: &Function, cx: &PassContext<'_>, costs: &VectorCosts<'_>, tree: &Tree, id: NodeId) -> u32 {
    let node = &tree.nodes[id];
    let element = func.type_of(cx.ctx, node.scalars[0]);
    let variables = node.scalars.iter().filter(|scalar| !scalar.is_constant()).count() as u32;
    match node.source {
        Source::Members { .. } => 0,
        Source::Permutation(..) => costs.shuffle(element, node.scalars.len() as u32),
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
