//! `loop-rotate`: moves a loop's test to its end.
//!
//! ```text
//! while (i < n) { body }      =>      if (i < n) do { body } while (i < n);
//! ```
//!
//! Each iteration then takes one branch rather than two, and the body is sure to run once the loop is entered, which
//! lets later passes move its loads in front of it. The same instructions run in the same order as before. Only
//! small headers are copied, and the analyses are computed once for all loops. A loop whose latches all have exits
//! already ends in its test.
//!
//! Before and after that, the choices that an exit test has made are [resolved](resolve_exit_selects), since an inlined
//! iterator hides its counter behind them.

use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Attr, DomTree, Function, Op};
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
        if loops_of(func, cx).is_none() {
            return;
        }
        resolve_selects(cx, func, |_, _, _| true);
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
        // A header that tested a flag has become a latch that tests how the flag was chosen, as in `0..=n`.
        if rotated > 0 {
            resolve_selects(cx, func, latch_tests_select);
        }
    }
}

fn resolve_selects(cx: &PassContext<'_>, func: &mut Function, is_wanted: impl Fn(&Function, &LoopInfo, Loop) -> bool) {
    let dom = cx.get::<DomTree>(func);
    let loops = cx.get::<LoopInfo>(func);
    for this in loops.inner_first() {
        if loops.blocks(this).len() <= MAX_RESOLVED_BLOCKS && is_wanted(func, &loops, this) {
            resolve_exit_selects(cx.ctx, func, &dom, &loops, this);
        }
    }
}

fn latch_tests_select(func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    let Some(latch) = loops.latch(func, this) else {
        return false;
    };
    let Some((Op::Branch, &[condition])) = func.definition(func.terminator(latch).into()) else {
        return false;
    };
    let tested = match func.definition(condition) {
        Some((Op::ICmp(_) | Op::Cast(_), operands)) => operands[0],
        _ => condition,
    };
    matches!(func.definition(tested), Some((Op::Select, _)))
}
