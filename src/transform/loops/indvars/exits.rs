//! What a loop leaves behind, as a formula of its trip count, and the removal of loops that do nothing else.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::{AtomData, Expr, Scev};
use crate::ir::{Block, Context, Cursor, Edge, Function, Inst, Op, Position, Use};
use crate::pass::PassContext;
use crate::transform::utils::calls::is_hint;
use crate::transform::utils::dead::remove_unreachable_blocks;
use crate::transform::utils::loops::{CountLooks, Expander, count_looks, own_blocks};

/// The [size](Scev::size) of the largest formula that is worth a loop.
const MAX_FORMULA_SIZE: u32 = 96;
/// The blocks of the largest loop whose results are examined.
const MAX_BLOCKS: usize = 64;

/// An instruction of a loop that is used outside it.
struct LiveOut {
    inst: Inst,
    /// Its value after the last iteration, if that has a small formula.
    exit_value: Option<Expr>,
}

/// Replaces the results of loops that are constant, and all results of a loop that then has nothing left to do.
/// Gives those loops.
pub(super) fn replace_results(cx: &PassContext<'_>, func: &mut Function, scev: &mut Scev<'_>) -> Vec<Loop> {
    let ctx = cx.ctx;
    let loops = scev.loops().clone();
    // Whether each loop, with those inside it, is sure to end and has no effect.
    let mut is_quiet = vec![!loops.is_irreducible(); loops.len()];
    let mut idle = Vec::new();
    for this in loops.inner_first() {
        let quiet = is_quiet[this.index()]
            && own_blocks(&loops, this).all(|block| has_no_effect(ctx, func, block))
            && (loops.must_progress(ctx, func, this) || scev.trip_count(func, this).greatest.is_some());
        if let Some(parent) = loops.parent(this) {
            is_quiet[parent.index()] &= quiet;
        }
        let Some(preheader) = loops
            .preheader(func, this)
            .filter(|_| loops.blocks(this).len() <= MAX_BLOCKS)
        else {
            continue;
        };
        let can_go = quiet && has_one_outcome(func, &loops, this);
        let count = match count_looks(ctx, func, &loops, this) {
            CountLooks::Uncounted => None,
            CountLooks::Variable if !can_go => None,
            _ => scev.trip_count(func, this).exact,
        };
        if !can_go && count.and_then(|count| scev.as_constant(count)).is_none() {
            continue;
        }
        let results = live_outs(func, scev, &loops, this, count);
        let becomes_idle = can_go && results.iter().all(|result| result.exit_value.is_some());
        let mut expander = Expander::new(Cursor::new(func, ctx, Position::End(preheader)));
        if let Some(count) = count.filter(|_| becomes_idle) {
            for result in &results {
                for step in scev.doubtful_steps(expander.cursor.func, result.inst.into(), this, count) {
                    expander.freeze(step);
                }
            }
        }
        for LiveOut { inst, exit_value } in results {
            let Some(exit_value) = exit_value else { continue };
            // If the loop stays, it computes the value anyway, so only a constant or a new induction variable is a
            // gain.
            let is_gain = scev.as_constant(exit_value).is_some()
                || advances_outer_phi(expander.cursor.func, scev, this, exit_value);
            if !becomes_idle && !is_gain {
                continue;
            }
            let value = expander.value(scev, exit_value, expander.cursor.func.ty(inst));
            let func = &mut *expander.cursor.func;
            let uses: SmallVec<[Use; 4]> = uses_outside(func, &loops, this, inst).collect();
            for site in uses {
                func.set_operand(site.user, site.index, value);
            }
            cx.count("results replaced", 1);
        }
        if becomes_idle {
            idle.push(this);
        }
    }
    idle
}

/// Whether a result is a phi of the loop around plus a constant, as with an index that runs on through a whole nest.
fn advances_outer_phi(func: &Function, scev: &Scev<'_>, this: Loop, result: Expr) -> bool {
    let (Some(outer), &[(atom, 1)]) = (scev.loops().parent(this), &scev.sum(result).terms[..]) else {
        return false;
    };
    let (AtomData::Value(value) | AtomData::Address(value)) = scev.atom(atom) else {
        return false;
    };
    value
        .as_inst()
        .is_some_and(|inst| func.op(inst) == Op::Phi && func.block_of(inst) == scev.loops().header(outer))
}

/// Whether a block only computes values and branches, and its address is not taken.
pub(super) fn has_no_effect(ctx: &Context, func: &Function, block: Block) -> bool {
    let can_go = |inst| {
        func.is_removable(ctx, inst)
            || matches!(func.op(inst), Op::Jump | Op::Branch | Op::Switch)
            || is_hint(ctx, func, inst)
    };
    func.address_label(block).is_none() && func.body(block).all(can_go)
}

fn uses_outside(func: &Function, loops: &LoopInfo, this: Loop, inst: Inst) -> impl Iterator<Item = Use> {
    func.uses(inst)
        .filter(move |site| !loops.contains(this, func.block_of(site.user)))
}

/// The results of a loop that takes `back_edges` back edges, if that is known.
fn live_outs(
    func: &Function,
    scev: &mut Scev<'_>,
    loops: &LoopInfo,
    this: Loop,
    back_edges: Option<Expr>,
) -> SmallVec<[LiveOut; 4]> {
    let mut results = SmallVec::new();
    for inst in loops.blocks(this).iter().flat_map(|&block| func.insts(block)) {
        if uses_outside(func, loops, this, inst).next().is_none() {
            continue;
        }
        let formula = back_edges.and_then(|count| scev.value_after(func, inst.into(), this, count));
        let exit_value = formula.filter(|&formula| scev.size(formula) <= MAX_FORMULA_SIZE);
        results.push(LiveOut { inst, exit_value });
    }
    results
}

/// Whether a loop has exits, and all lead to one block with the same values.
fn has_one_outcome(func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    let mut targets = loops.exit_edges(func, this).map(|edge| func.edge_target(edge));
    let Some((exit, first_slot)) = targets.next() else {
        return false;
    };
    let agrees = |slot| {
        func.phis(exit)
            .all(|phi| func.operand(phi, slot) == func.operand(phi, first_slot))
    };
    targets.all(|(block, slot)| block == exit && agrees(slot))
}

/// Leads each loop's preheader straight to its exit.
pub(super) fn delete(func: &mut Function, loops: &LoopInfo, idle: &[Loop]) {
    for &this in idle {
        let (Some(from), Some(edge)) = (loops.preheader(func, this), loops.exit_edges(func, this).next()) else {
            continue;
        };
        let (exit, old_slot) = func.edge_target(edge);
        let new_slot = func.redirect_edge(Edge { from, index: 0 }, exit);
        func.copy_phi_values(exit, old_slot, new_slot);
    }
    if !idle.is_empty() {
        remove_unreachable_blocks(func);
    }
}
