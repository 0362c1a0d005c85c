//! `loop-rotate`: moves a loop's test to its end.
//!
//! ```text
//! while (i < n) { body }      =>      if (i < n) do { body } while (i < n);
//! ```
//!
//! Each iteration then takes one branch rather than two, and the body is sure to run once the loop is entered, which
//! lets later passes move its loads in front of it. The same instructions run in the same order as before. Only
//! small headers are copied, and the analyses are computed once for all loops.

use crate::ir::{Attr, DomTree, Function};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::loops::{loops_of, resolve_exit_selects, rotate_loops};

/// The instructions, its branch included, of the largest header that is copied.
const MAX_HEADER_SIZE: usize = 16;
/// The same under `minsize`: a comparison and its branch.
const MAX_HEADER_SIZE_WHEN_SMALL: usize = 2;
/// The blocks of the largest loop whose choices on its exit tests are resolved first.
const MAX_RESOLVED_BLOCKS: usize = 64;

/// The `loop-rotate` pass.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoopRotate {}

impl FunctionPass for LoopRotate {
    fn name(&self) -> &'static str {
        "loop-rotate"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let Some(loops) = loops_of(func, cx) else { return };
        let dom = cx.get::<DomTree>(func);
        for this in loops
            .inner_first()
            .filter(|&this| loops.blocks(this).len() <= MAX_RESOLVED_BLOCKS)
        {
            resolve_exit_selects(cx.ctx, func, &dom, &loops, this);
        }
        let limit = if func.attrs(cx.ctx).has(Attr::MinSize) {
            MAX_HEADER_SIZE_WHEN_SMALL
        } else {
            MAX_HEADER_SIZE
        };
        let rotated = rotate_loops(func, cx, |func, loops, this| {
            let leaves = |block| func.succs(block).iter().any(|&succ| !loops.contains(this, succ));
            !loops.latches(func, this).all(leaves) && func.body(loops.header(this)).nth(limit).is_none()
        });
        cx.count("loops rotated", rotated);
    }
}
