//! `loop-unswitch`: moves a test of an invariant out of its loop, which is copied for each outcome.
//!
//! ```text
//! for (...) { a; if (on) b; }      =>      if (on) for (...) { a; b; } else for (...) a;
//! ```
//!
//! The loop may never have reached the test, so its condition is frozen. An invariant exit needs no copy, and is left to
//! `licm`. Only small innermost loops that are counted and call nothing are copied: there the test is a good part of the
//! work, and keeps the loop from vectors and closed forms. Each is copied for two tests at most.

use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Block, Cursor, Function, InstView, Position};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::remove_unreachable_blocks;
use crate::transform::utils::edges::fold_to_jump;
use crate::transform::utils::loops::{Leaves, version_loop};
use crate::transform::utils::profile::copy_weights;

/// The size of the largest loop that is unswitched for its first test, and for its second.
const MAX_SIZES: [u32; 2] = [40, 16];
/// The property that keeps a loop from being unswitched.
const DISABLE: &str = "llvm.loop.unswitch.nontrivial.disable";

/// The pass `loop-unswitch`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoopUnswitch {}

impl FunctionPass for LoopUnswitch {
    fn name(&self) -> &'static str {
        "loop-unswitch"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let mut unswitched = 0;
        for max_size in MAX_SIZES {
            match unswitch_all(cx, func, max_size) {
                0 => break,
                count => unswitched += count,
            }
        }
        if unswitched == 0 {
            cx.skip_follow_up();
        }
        cx.count("loops unswitched", unswitched);
    }
}

/// Unswitches each loop of up to `max_size` for one test. Gives how many there were.
fn unswitch_all(cx: &PassContext<'_>, func: &mut Function, max_size: u32) -> usize {
    let ctx = cx.ctx;
    let is_wanted = |func: &Function, loops: &LoopInfo, this| {
        loops.is_innermost(this)
            && invariant_branch(func, loops, this).is_some()
            && loops.property(ctx, func, this, DISABLE).is_none()
    };
    let Some(leaves) = Leaves::choose(cx, func, max_size, is_wanted, |func, scev, this| {
        invariant_branch(func, scev.loops(), this)
    }) else {
        return 0;
    };
    leaves.close(cx, func);
    for leaf in &leaves.chosen {
        let block = leaf.finding;
        let branch = func.terminator(block);
        cx.applied(func, branch, || "loop unswitched on this test".to_owned());
        let condition = func.operand(branch, 0);
        let condition = Cursor::new(func, ctx, Position::End(leaf.preheader)).freeze(condition);
        let copy = version_loop(ctx, func, &leaves.loops, leaf.this, condition)
            .fallback
            .block(block);
        copy_weights(ctx, func, branch, func.terminator(leaf.preheader));
        // The original loop runs where the condition is true, and the copy where it is false.
        fold_to_jump(ctx, func, block, func.succs(block)[0]);
        fold_to_jump(ctx, func, copy, func.succs(copy)[1]);
    }
    remove_unreachable_blocks(func);
    leaves.chosen.len()
}

/// The first block of a loop that chooses between two ways through it by an invariant.
fn invariant_branch(func: &Function, loops: &LoopInfo, this: Loop) -> Option<Block> {
    let is_invariant = |&block: &Block| match func.view(func.terminator(block)) {
        InstView::Branch {
            condition,
            if_true,
            if_false,
        } => {
            !condition.is_constant()
                && loops.is_invariant(func, this, condition)
                && if_true != if_false
                && loops.contains(this, if_true)
                && loops.contains(this, if_false)
        }
        _ => false,
    };
    loops.blocks(this).iter().copied().find(is_invariant)
}
