//! The usual form of a loop: a preheader, one latch, dedicated exits, and phis for the values that leave it.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::analysis::Analyses;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Block, Context, DomTree, Edge, Function, Inst, MdKind, MdNode, MdOperand, Op, Type, Use, Value};
use crate::transform::utils::clone::self_referring_node;
use crate::transform::utils::edges::split_preds;
use crate::transform::utils::ssa::SsaRepair;

bitflags::bitflags! {
    /// What [`canonicalize`] gives a loop.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Form: u8 {
        /// One edge enters it, from a block that leads nowhere else.
        const PREHEADER = 1;
        /// It has one back edge.
        const SINGLE_LATCH = 1 << 1;
        /// Only the loop leads to each of its exit blocks.
        const DEDICATED_EXITS = 1 << 2;
    }
}

/// The loops of a function, if it has any. Where every edge leads down the text, no analysis runs.
pub fn loops_of(func: &Function, analyses: &Analyses<'_>) -> Option<Rc<LoopInfo>> {
    let has_upward_edge = || {
        let mut seen = SmallVec::<[bool; 128]>::from_elem(false, func.block_capacity());
        func.blocks().any(|block| {
            seen[block.index()] = true;
            func.succs(block).iter().any(|succ| seen[succ.index()])
        })
    };
    let loops = analyses
        .cached::<LoopInfo>(func)
        .or_else(|| has_upward_edge().then(|| analyses.get(func)));
    loops.filter(|loops| !loops.is_empty())
}

/// Gives the `wanted` loops a form, in one batch, and returns the loops as they are afterwards.
///
/// An edge to a landing pad or from an `indirectbr` cannot be split, so check the form of each loop before using it.
pub fn canonicalize(
    func: &mut Function,
    analyses: &Analyses<'_>,
    form: Form,
    mut wanted: impl FnMut(&Function, &LoopInfo, Loop) -> bool,
) -> Rc<LoopInfo> {
    let loops = analyses.get::<LoopInfo>(func);
    let chosen: Vec<Loop> = loops.inner_first().filter(|&this| wanted(func, &loops, this)).collect();
    for &this in &chosen {
        if form.contains(Form::SINGLE_LATCH) {
            merge_latches(analyses.ctx, func, &loops, this, form);
        } else if form.contains(Form::PREHEADER) {
            ensure_preheader(func, &loops, this);
        }
    }
    if form.contains(Form::DEDICATED_EXITS) {
        let current = analyses.get::<LoopInfo>(func);
        let mut chosen: Vec<Loop> = chosen
            .iter()
            .filter_map(|&this| current.loop_with_header(loops.header(this)))
            .collect();
        chosen.sort_unstable();
        for this in chosen {
            dedicate_exits(func, &current, this);
        }
    }
    analyses.get(func)
}

/// A loop's back edges if `from_inside`, and else the edges that enter it.
fn header_edges(func: &Function, loops: &LoopInfo, this: Loop, from_inside: bool) -> SmallVec<[Edge; 4]> {
    let header = loops.header(this);
    let edges = (0..func.preds(header).len()).map(|index| func.pred_edge(header, index));
    edges
        .filter(|edge| loops.contains(this, edge.from) == from_inside)
        .collect()
}

/// A loop's preheader, made if need be. None if an entering edge cannot be split.
pub fn ensure_preheader(func: &mut Function, loops: &LoopInfo, this: Loop) -> Option<Block> {
    loops
        .preheader(func, this)
        .or_else(|| split_preds(func, loops.header(this), &header_edges(func, loops, this, false)))
}

fn merge_latches(ctx: &Context, func: &mut Function, loops: &LoopInfo, this: Loop, form: Form) {
    // `loops` does not know the new latch, and would take it for a way in: so the preheader comes first.
    if form.contains(Form::PREHEADER) {
        ensure_preheader(func, loops, this);
    }
    let edges = header_edges(func, loops, this, true);
    if edges.len() > 1
        && let Some(latch) = split_preds(func, loops.header(this), &edges)
    {
        func.move_block(latch, loops.blocks(this).last().copied());
        move_properties(ctx, func, edges.iter().map(|edge| edge.from), latch);
    }
}

/// Takes the `!llvm.loop` properties from the old latches, and gives them to the new one if all agree.
pub(super) fn move_properties(ctx: &Context, func: &mut Function, old: impl Iterator<Item = Block>, new: Block) {
    let ends: SmallVec<[Inst; 4]> = old.map(|latch| func.terminator(latch)).collect();
    let all = ends.iter().map(|&end| func.attachment(ctx, end, MdKind::Loop));
    if let Some(properties) = all.reduce(|a, b| a.filter(|_| a == b)).flatten() {
        for end in ends {
            func.set_attachment(ctx, end, MdKind::Loop, None);
        }
        func.set_attachment(ctx, func.terminator(new), MdKind::Loop, Some(properties));
    }
}

/// The property of a vector loop, and of the scalar one that runs what it leaves. Neither should be widened again.
pub const VECTORIZED: &str = "llvm.loop.isvectorized";

/// The property that keeps a loop from being unrolled.
pub const UNROLL_DISABLE: &str = "llvm.loop.unroll.disable";

/// The `!llvm.loop` properties of the loop whose only latch this is, each with its name.
pub fn properties<'c>(
    ctx: &'c Context,
    func: &Function,
    latch: Block,
) -> impl Iterator<Item = (&'c [u8], &'c MdNode)> + use<'c> {
    let list = func.attachment(ctx, func.terminator(latch), MdKind::Loop);
    let operands = list.into_iter().flat_map(|list| ctx.md(list).operands().skip(1));
    operands.filter_map(|operand| {
        let property = ctx.md(operand.as_node()?);
        match property.operand(0) {
            MdOperand::String(name) => Some((ctx.bytes(name), property)),
            _ => None,
        }
    })
}

/// Whether a loop [calls a function](Function::calls_function).
pub fn has_call(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    loops.insts(func, this).any(|inst| func.calls_function(ctx, inst))
}

/// Whether `inst` is a plain load from an address that a loop does not change.
pub fn is_fixed_load(func: &Function, loops: &LoopInfo, this: Loop, inst: Inst) -> bool {
    matches!(func.op(inst), Op::Load(access) if access.is_plain())
        && loops.is_invariant(func, this, func.operand(inst, 0))
}

/// Whether `inst` loads a pointer from a fixed place, and the loop indexes it.
pub fn is_array_start(func: &Function, loops: &LoopInfo, this: Loop, inst: Inst) -> bool {
    let is_indexed = |user: Inst| {
        matches!(func.op(user), Op::PtrAdd { .. }) && !loops.is_invariant(func, this, func.operand(user, 1))
    };
    func.ty(inst).is_ptr() && is_fixed_load(func, loops, this, inst) && func.users(inst).any(is_indexed)
}

/// Gives the loop whose latch this is the property `name`, in addition to those that it has.
pub fn add_property(ctx: &Context, func: &mut Function, latch: Block, name: &str, number: Option<u32>) {
    let end = func.terminator(latch);
    let old = func
        .attachment(ctx, end, MdKind::Loop)
        .into_iter()
        .flat_map(|node| ctx.md(node).operands().skip(1));
    let value = number.map(|number| MdOperand::Value(ctx.int(Type::I32, number.into())));
    let property = ctx.add_md(MdNode::tuple(
        [MdOperand::String(ctx.string(name))].into_iter().chain(value),
    ));
    func.set_attachment(
        ctx,
        end,
        MdKind::Loop,
        Some(self_referring_node(ctx, old.chain([MdOperand::Node(property)]))),
    );
}

/// An edge that leaves a loop, and the block that it leads to.
struct ExitEdge {
    edge: Edge,
    exit: Block,
}

/// Where other edges also lead to an exit block, leads the loop's own through a new block.
fn dedicate_exits(func: &mut Function, loops: &LoopInfo, this: Loop) {
    let mut exit_edges = SmallVec::<[ExitEdge; 4]>::new();
    for edge in loops.exit_edges(func, this) {
        let (exit, _) = func.edge_target(edge);
        exit_edges.push(ExitEdge { edge, exit });
    }
    exit_edges.sort_by_key(|it| it.exit);
    for group in exit_edges.chunk_by(|a, b| a.exit == b.exit) {
        let exit = group[0].exit;
        if func.preds(exit).len() > group.len() {
            let edges: SmallVec<[Edge; 4]> = group.iter().map(|it| it.edge).collect();
            split_preds(func, exit, &edges);
        }
    }
}

/// Puts a loop in loop-closed SSA form: each of its values, tokens aside, leaves it only through phis in its exit
/// blocks. The graph stays as it is. To close several loops, give each a preheader and go from the inside out.
pub fn close_loop(ctx: &Context, func: &mut Function, dom: &DomTree, loops: &LoopInfo, this: Loop) {
    let is_outside = |func: &Function, site| !loops.contains(this, func.block_of_use(site));
    let insts = loops.blocks(this).iter().flat_map(|&block| func.insts(block));
    let leaving: SmallVec<[Inst; 8]> = insts
        .filter(|&inst| func.ty(inst) != Type::TOKEN && func.uses(inst).any(|site| is_outside(func, site)))
        .collect();
    if leaving.is_empty() {
        return;
    }
    let exits = loops.exit_blocks(func, this);
    for inst in leaving {
        let mut phis = SmallVec::<[Inst; 4]>::new();
        let mut repair = SsaRepair::new(func.ty(inst));
        for &exit in &exits {
            if func
                .first_non_phi(exit)
                .is_some_and(|first| dom.is_available(func, inst.into(), first))
            {
                let phi = func.add_phi(exit, func.ty(inst));
                for index in 0..func.preds(exit).len() {
                    func.set_operand(phi, index, inst.into());
                }
                phis.push(phi);
                repair.define(exit, phi);
            }
        }
        // These include the new phis' own operands on edges that do not come from the loop.
        let uses: SmallVec<[Use; 8]> = func.uses(inst).filter(|&site| is_outside(func, site)).collect();
        for site in uses {
            let block = func.block_of_use(site);
            match phis.iter().find(|&&phi| dom.dominates(func.block_of(phi), block)) {
                Some(&phi) => func.set_operand(site.user, site.index, Value::from(phi)),
                None if dom.is_reachable(block) => repair.rewrite_use(ctx, func, site),
                None => func.set_operand(site.user, site.index, ctx.poison(func.ty(inst))),
            }
        }
        for phi in phis {
            if !func.is_used(phi) {
                func.erase(phi);
            }
        }
    }
}

/// The blocks of a loop that lie in none of its inner loops, in the order of [`LoopInfo::blocks`].
pub fn own_blocks(loops: &LoopInfo, this: Loop) -> impl Iterator<Item = Block> + '_ {
    let mut rest = loops.blocks(this);
    std::iter::from_fn(move || {
        while let Some(inner) = loops.loop_of(*rest.first()?).filter(|&inner| inner != this) {
            rest = &rest[loops.blocks(inner).len()..];
        }
        rest.split_off_first().copied()
    })
}

/// Whether the result of `inst` may be used once the loop has been left from its latch.
pub fn is_live_out(func: &Function, loops: &LoopInfo, this: Loop, latch: Block, inst: Inst) -> bool {
    let is_side_exiting = |block: Block| block != latch && loops.contains(this, block);
    func.uses(inst).any(|site| {
        let block = func.block_of_use(site);
        if loops.contains(this, func.block_of(site.user)) || is_side_exiting(block) {
            return false;
        }
        block == latch || !func.preds(block).iter().all(|&pred| is_side_exiting(pred))
    })
}
