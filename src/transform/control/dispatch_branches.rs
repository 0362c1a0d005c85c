//! `dispatch-branches`: turns the selects that pick an interpreter's next instruction into branches.
//!
//! ```text
//! pc += a < b ? offset : 1;           =>      if (a < b) pc += offset; else pc += 1;
//! goto *handlers[*pc];                        goto *handlers[*pc];
//! ```
//!
//! A select saves a branch that may be mispredicted. Here it saves none, as the dispatch depends on the same condition
//! and is mispredicted in its place, only later. Meanwhile every operand of the following instructions waits for the
//! comparison, since it is loaded through `pc`.
//!
//! A dispatch is an `indirectbr` or a large `switch` in a loop. Its target is followed back through arithmetic, phis
//! and loads, within one budget for the function. No pass that makes selects may follow.

use rustc_hash::FxHashSet;

use crate::analysis::cost::prefers_size;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Block, Context, Function, Inst, MdKind, Op, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::edges::select_to_branch;

/// The fewest successors of a dispatch.
const MIN_HANDLERS: usize = 8;
/// How many instructions of a function are followed.
const INST_BUDGET: usize = 4096;
/// How many selects of a function become branches, each of which splits a block.
const SELECT_BUDGET: usize = 128;

/// The pass `dispatch-branches`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DispatchBranches {}

impl FunctionPass for DispatchBranches {
    fn name(&self) -> &'static str {
        "dispatch-branches"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let is_dispatch = |&block: &Block| {
            func.succs(block).len() >= MIN_HANDLERS
                && matches!(func.op(func.terminator(block)), Op::Switch | Op::IndirectBr)
        };
        let dispatches: Vec<Block> = func.blocks().filter(is_dispatch).collect();
        if dispatches.is_empty() || prefers_size(cx.ctx, func) {
            return;
        }
        let loops = cx.get::<LoopInfo>(func);
        let mut search = Search {
            ctx: cx.ctx,
            func,
            loops: &loops,
            seen: FxHashSet::default(),
            selects: Vec::new(),
        };
        for block in dispatches {
            if let Some(this) = loops.loop_of(block) {
                search.follow(this, func.terminator(block));
            }
        }
        let mut selects = search.selects;
        selects.truncate(SELECT_BUDGET);
        cx.count("selects turned into branches", selects.len());
        for select in selects {
            select_to_branch(cx.ctx, func, select);
        }
    }
}

struct Search<'a> {
    ctx: &'a Context,
    func: &'a Function,
    loops: &'a LoopInfo,
    seen: FxHashSet<Inst>,
    selects: Vec<Inst>,
}

/// A value that the target of a dispatch depends on.
struct Source {
    value: Value,
    /// How many loads are still to be passed. With none, it is a part of the address of the opcode.
    loads_left: u8,
}

impl Search<'_> {
    /// Finds the selects of a loop that go into the address of the opcode that `dispatch` branches on.
    fn follow(&mut self, this: Loop, dispatch: Inst) {
        let func = self.func;
        // An `indirectbr` also loads its target from a table.
        let loads_left = if func.op(dispatch) == Op::Switch { 1 } else { 2 };
        let mut pending = vec![Source {
            value: func.operand(dispatch, 0),
            loads_left,
        }];
        while let Some(Source { value, mut loads_left }) = pending.pop() {
            let Some(inst) = value.as_inst() else { continue };
            if self.seen.len() == INST_BUDGET {
                return;
            }
            if !self.loops.contains(this, func.block_of(inst)) || !self.seen.insert(inst) {
                continue;
            }
            match func.op(inst) {
                Op::Load(_) if loads_left > 0 => loads_left -= 1,
                Op::Phi | Op::PtrAdd { .. } | Op::Cast(_) | Op::Binary(_) | Op::Freeze => {}
                Op::Select if loads_left == 0 && self.may_become_branch(inst) => {
                    self.selects.push(inst);
                    continue;
                }
                _ => continue,
            }
            pending.extend(func.operands(inst).iter().map(|&value| Source { value, loads_left }));
        }
    }

    fn may_become_branch(&self, select: Inst) -> bool {
        let ty = self.func.ty(select);
        (ty.is_int() || ty.is_ptr()) && self.func.attachment(self.ctx, select, MdKind::Unpredictable).is_none()
    }
}
