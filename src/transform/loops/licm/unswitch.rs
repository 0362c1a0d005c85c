//! Trivial unswitching: an exit on an invariant condition is taken, or not, before the loop.
//!
//! The branch must lie on the straight path from the header, with nothing observable before it. It then runs in the
//! first iteration, and can leave in no other. Nothing is copied.

use smallvec::SmallVec;

use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Block, Context, DomTree, Edge, Function, InstView, MdKind, Op, Use};
use crate::transform::utils::edges::fold_to_jump;

/// The blocks of the straight path that are followed.
const MAX_BLOCKS: usize = 8;

/// Moves a loop's invariant exits to its preheader, and gives how many. Loops around it must have had their turn,
/// as `loops` will not know the new preheaders.
pub(super) fn unswitch(ctx: &Context, func: &mut Function, dom: &DomTree, loops: &LoopInfo, this: Loop) -> usize {
    let Some(mut preheader) = loops.preheader(func, this) else {
        return 0;
    };
    let (mut path, mut moved) = (SmallVec::<[Block; MAX_BLOCKS]>::new(), 0);
    let mut block = loops.header(this);
    while path.len() < MAX_BLOCKS {
        path.push(block);
        let branch = func.terminator(block);
        let (next, exit) = match func.view(branch) {
            InstView::Jump(next) => (next, None),
            InstView::Branch {
                condition,
                if_true,
                if_false,
            } if loops.is_invariant(func, this, condition) => {
                if loops.contains(this, if_true) {
                    (if_true, Some((1, if_false)))
                } else {
                    (if_false, Some((0, if_true)))
                }
            }
            _ => break,
        };
        let is_quiet = || {
            func.body(block)
                .all(|inst| !func.effects(ctx, inst).is_observable() && !matches!(func.op(inst), Op::Alloca { .. }))
        };
        if func.single_pred(next).is_none() || exit.is_some_and(|exit| loops.contains(this, exit.1)) || !is_quiet() {
            break;
        }
        if let Some((index, exit)) = exit {
            // The path's values will no longer exist at this exit.
            let survives = |site: Use| {
                loops.contains(this, func.block_of(site.user)) || dom.dominates(next, func.block_of_use(site))
            };
            let values = path.iter().flat_map(|&block| func.insts(block));
            if !values.flat_map(|inst| func.uses(inst)).all(survives) {
                break;
            }
            let test = preheader;
            preheader = func.split_edge(Edge { from: test, index: 0 });
            let succs = if index == 0 {
                [exit, preheader]
            } else {
                [preheader, exit]
            };
            let copy = func.set_branch(test, func.operand(branch, 0), succs[0], succs[1]);
            func.set_location(copy, func.location(branch));
            func.set_attachment(ctx, copy, MdKind::Prof, func.attachment(ctx, branch, MdKind::Prof));
            let [old, new] = [block, test].map(|from| func.edge_target(Edge { from, index }).1);
            func.copy_phi_values(exit, old, new);
            fold_to_jump(ctx, func, block, next);
            moved += 1;
        }
        block = next;
    }
    moved
}
