//! What a loop leaves behind, as a formula of its trip count, and the removal of loops that do nothing else.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::{Expr, Scev};
use crate::ir::{Cursor, Edge, Function, Inst, Op, Position, Use};
use crate::pass::PassContext;
use crate::transform::utils::calls::is_hint;
use crate::transform::utils::dead::remove_unreachable_blocks;
use crate::transform::utils::loops::{Expander, own_blocks};

/// The [size](Scev::size) of the largest formula that is worth a loop.
const MAX_FORMULA_SIZE: u32 = 48;
/// The blocks of the largest loop whose results are examined.
const MAX_BLOCKS: usize = 64;

/// Replaces the results of loops that are constant, and all results of a loop that then has nothing left to do.
/// Gives those loops.
pub(super) fn replace_results(func: &mut Function, cx: &PassContext<'_>, scev: &mut Scev<'_>) -> Vec<Loop> {
    let (ctx, loops) = (cx.ctx, scev.loops().clone());
    // Whether each loop, with those inside it, is sure to end and has no effect.
    let mut is_quiet = vec![!loops.is_irreducible(); loops.len()];
    let mut idle = Vec::new();
    for this in loops.inner_first() {
        let has_no_effect = |inst| {
            func.is_removable(ctx, inst)
                || matches!(func.op(inst), Op::Jump | Op::Branch | Op::Switch)
                || is_hint(ctx, func, inst)
        };
        let quiet = is_quiet[this.index()]
            && own_blocks(&loops, this)
                .all(|block| func.address_label(block).is_none() && func.body(block).all(has_no_effect))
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
        let count = scev.trip_count(func, this).exact;
        let can_go = quiet && has_one_outcome(func, &loops, this);
        if !can_go && count.and_then(|count| scev.as_constant(count)).is_none() {
            continue;
        }
        let is_outside = |func: &Function, site: Use| !loops.contains(this, func.block_of(site.user));
        let insts = loops.blocks(this).iter().flat_map(|&block| func.insts(block));
        let results: SmallVec<[(Inst, Option<Expr>); 4]> = insts
            .filter(|&inst| func.uses(inst).any(|site| is_outside(func, site)))
            .map(|inst| {
                let last = count.and_then(|count| scev.value_after(func, inst.into(), this, count));
                (inst, last.filter(|&last| scev.size(last) <= MAX_FORMULA_SIZE))
            })
            .collect();
        let goes = can_go && results.iter().all(|result| result.1.is_some());
        let mut expander = Expander::new(Cursor::new(func, ctx, Position::End(preheader)));
        for (inst, last) in results {
            let Some(last) = last.filter(|&last| goes || scev.as_constant(last).is_some()) else {
                continue;
            };
            let value = expander.value(scev, last, expander.cursor.func.ty(inst));
            let func = &mut *expander.cursor.func;
            let uses: SmallVec<[Use; 4]> = func.uses(inst).filter(|&site| is_outside(func, site)).collect();
            uses.into_iter()
                .for_each(|site| func.set_operand(site.user, site.index, value));
            cx.count("results replaced", 1);
        }
        idle.extend(goes.then_some(this));
    }
    idle
}

/// Whether a loop has exits, and all lead to one block with the same values.
fn has_one_outcome(func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    let mut targets = loops.exit_edges(func, this).map(|edge| func.edge_target(edge));
    targets.next().is_some_and(|(exit, first)| {
        targets.all(|(block, slot)| {
            block == exit
                && func
                    .phis(exit)
                    .all(|phi| func.operand(phi, slot) == func.operand(phi, first))
        })
    })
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
