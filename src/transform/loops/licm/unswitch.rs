//! Trivial unswitching: an exit on an invariant condition is taken, or not, before the loop.
//!
//! The branch must lie on the straight path from the header, with nothing observable before it. It then runs in the
//! first iteration, and can leave in no other. Nothing is copied.

use smallvec::SmallVec;

use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Block, Context, DomTree, Edge, Function, Inst, InstView, Op, Use, Value};
use crate::transform::utils::edges::fold_to_jump;
use crate::transform::utils::profile::copy_weights;

/// The blocks of the straight path that are followed.
const MAX_BLOCKS: usize = 8;

/// Moves a loop's invariant exits to its preheader, and gives how many. Loops around it must have had their turn,
/// as `loops` will not know the new preheaders.
pub(super) fn unswitch(ctx: &Context, func: &mut Function, dom: &DomTree, loops: &LoopInfo, this: Loop) -> usize {
    let Some(mut preheader) = loops.preheader(func, this) else {
        return 0;
    };
    let mut path = SmallVec::<[Block; MAX_BLOCKS]>::new();
    let mut moved = 0;
    let mut block = loops.header(this);
    while path.len() < MAX_BLOCKS {
        path.push(block);
        let Some(Step { next, exit }) = step_from(func, loops, this, block) else {
            break;
        };
        if func.single_pred(next).is_none() || !has_no_effect(ctx, func, block) {
            break;
        }
        if let Some(exit) = exit {
            // The path's values will no longer exist at this exit.
            let survives = |site: Use| {
                loops.contains(this, func.block_of(site.user))
                    || dom.dominates(next, func.block_of_use(site))
                    || passes_header_phi(func, site, exit, path[0])
            };
            let values = path.iter().flat_map(|&block| func.insts(block));
            if !values.flat_map(|inst| func.uses(inst)).all(survives) {
                break;
            }
            preheader = copy_test(ctx, func, exit, preheader, path[0]);
            fold_to_jump(ctx, func, block, next);
            moved += 1;
        }
        block = next;
    }
    moved
}

/// Whether `site` is where a phi takes a phi of `header` along the edge `exit`. It can take that one's start instead.
fn passes_header_phi(func: &Function, site: Use, exit: Edge, header: Block) -> bool {
    let is_on_edge = func.op(site.user) == Op::Phi && func.edge_target(exit) == (func.block_of(site.user), site.index);
    is_on_edge && as_phi_of(func, header, func.operand(site.user, site.index)).is_some()
}

fn as_phi_of(func: &Function, block: Block, value: Value) -> Option<Inst> {
    value
        .as_inst()
        .filter(|&inst| func.op(inst) == Op::Phi && func.block_of(inst) == block)
}

/// How the straight path goes on from a block.
struct Step {
    next: Block,
    /// The edge that leaves the loop on an invariant condition, unless the block ends in a jump.
    exit: Option<Edge>,
}

fn step_from(func: &Function, loops: &LoopInfo, this: Loop, block: Block) -> Option<Step> {
    match func.view(func.terminator(block)) {
        InstView::Jump(next) => Some(Step { next, exit: None }),
        InstView::Branch {
            condition,
            if_true,
            if_false,
        } if loops.is_invariant(func, this, condition) => {
            let index = usize::from(loops.contains(this, if_true));
            let succs = [if_true, if_false];
            if loops.contains(this, succs[index]) {
                return None;
            }
            Some(Step {
                next: succs[1 - index],
                exit: Some(Edge { from: block, index }),
            })
        }
        _ => None,
    }
}

/// Whether skipping a block's body could not be noticed.
fn has_no_effect(ctx: &Context, func: &Function, block: Block) -> bool {
    func.body(block)
        .all(|inst| !func.effects(ctx, inst).is_observable() && !matches!(func.op(inst), Op::Alloca { .. }))
}

/// Ends the old preheader with a copy of the branch that has the edge `exit`. Gives the new preheader.
fn copy_test(ctx: &Context, func: &mut Function, exit: Edge, old_preheader: Block, header: Block) -> Block {
    let branch = func.terminator(exit.from);
    let (exit_block, _) = func.edge_target(exit);
    let preheader = func.split_edge(Edge {
        from: old_preheader,
        index: 0,
    });
    let mut succs = [preheader; 2];
    succs[exit.index] = exit_block;
    let copy = func.set_branch(old_preheader, func.operand(branch, 0), succs[0], succs[1]);
    func.set_location(copy, func.location(branch));
    copy_weights(ctx, func, branch, copy);
    let (_, old_slot) = func.edge_target(exit);
    let (_, new_slot) = func.edge_target(Edge {
        from: old_preheader,
        ..exit
    });
    func.copy_phi_values(exit_block, old_slot, new_slot);
    for phi in func.phis(exit_block).collect::<SmallVec<[Inst; 4]>>() {
        let passed = as_phi_of(func, header, func.operand(phi, new_slot));
        if let Some(start) = passed.and_then(|passed| func.phi_value(passed, preheader)) {
            func.set_operand(phi, new_slot, start);
        }
    }
    preheader
}
