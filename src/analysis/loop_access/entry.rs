//! What is sure to run once a loop has been entered, and what has run just before.

use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::motion::is_safe_to_speculate_at;
use crate::ir::{Block, Context, DomTree, Function, Inst, Position};

/// The instructions before a loop that are searched for a load.
const MAX_SEARCHED: usize = 96;

/// The instructions that a loop's first iteration cannot avoid, so that they may as well fault before the loop.
#[derive(Clone, Copy, Debug)]
pub struct SureToRun {
    /// The last block that is sure to be reached.
    last: Block,
    /// The instruction in it after which nothing is sure.
    barrier: Option<Inst>,
}

impl SureToRun {
    /// Walks a loop as far as the first exit, back edge, or instruction that may not hand control on.
    pub fn new(ctx: &Context, func: &Function, dom: &DomTree, loops: &LoopInfo, this: Loop) -> Self {
        let header = loops.header(this);
        let mut last = header;
        // The latest block that an edge from those so far leads to. Any before it can be gone round.
        let mut furthest = header;
        for &block in loops.blocks(this) {
            if block == furthest {
                last = block;
            }
            // An inner loop that must make progress ends, unless it waits on an atomic or calls what may.
            let is_nested = loops.loop_of(block) != Some(this);
            let may_wait =
                |inst| func.op(inst).may_touch_memory() && !func.op(inst).access().is_some_and(|a| a.is_plain());
            let stop = func
                .body(block)
                .find(|&inst| !func.effects(ctx, inst).always_continues() || is_nested && may_wait(inst));
            let continues_iteration = |&succ: &Block| match loops.loop_with_header(succ) {
                _ if succ == header || !loops.contains(this, succ) => false,
                Some(inner) if loops.contains(inner, block) => loops.must_progress(ctx, func, inner),
                _ => dom.rank(succ) > dom.rank(block),
            };
            if stop.is_some() || !func.succs(block).iter().all(continues_iteration) {
                return Self {
                    last,
                    barrier: stop.filter(|_| last == block),
                };
            }
            for &succ in func.succs(block) {
                if loops.comes_before(furthest, succ) {
                    furthest = succ;
                }
            }
        }
        Self { last, barrier: None }
    }

    /// Whether an instruction of the loop is sure to start.
    pub fn contains(&self, func: &Function, dom: &DomTree, inst: Inst) -> bool {
        let block = func.block_of(inst);
        dom.dominates(block, self.last)
            && self
                .barrier
                .is_none_or(|stop| block != self.last || !func.comes_before(stop, inst))
    }
}

/// Whether a load of a loop, from an invariant address, could not fault at the end of the loop's preheader.
pub fn may_load_before(
    ctx: &Context,
    func: &Function,
    dom: &DomTree,
    loops: &LoopInfo,
    this: Loop,
    load: Inst,
) -> bool {
    loops.preheader(func, this).is_some_and(|preheader| {
        SureToRun::new(ctx, func, dom, loops, this).contains(func, dom, load)
            || is_safe_to_speculate_at(ctx, func, load, Position::End(preheader))
            || is_loaded_before(ctx, func, preheader, load)
    })
}

/// Whether the one way to the end of `preheader` has just made a load like `load`, with nothing after it that may free.
/// The same load then cannot fault there. That is so where an iteration has been peeled.
fn is_loaded_before(ctx: &Context, func: &Function, preheader: Block, load: Inst) -> bool {
    let blocks = std::iter::successors(Some(preheader), |&block| func.single_pred(block));
    for inst in blocks.flat_map(|block| func.insts_rev(block)).take(MAX_SEARCHED) {
        if func.op(inst) == func.op(load)
            && func.ty(inst) == func.ty(load)
            && func.operands(inst) == func.operands(load)
        {
            return true;
        }
        if func.may_free(ctx, inst) {
            break;
        }
    }
    false
}
