//! What can be told of a loop without any analysis.

use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Context, Function, Op};
use crate::transform::utils::calls::is_hint;
use crate::transform::utils::loops::VECTORIZED;

/// The instructions and the blocks of the largest loop that is examined.
const MAX_SIZE: usize = 200;
const MAX_BLOCKS: usize = 12;

/// Checks that a loop is short and wanted, calls nothing, and is left only at the end of its body.
pub(super) fn check(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> Result<(), &'static str> {
    let (&latch, rest) = loops.blocks(this).split_last().expect("a loop has its header");
    if rest.len() >= MAX_BLOCKS {
        return Err("it has too many branches");
    }
    let stays = |&block: &_| {
        matches!(func.op(func.terminator(block)), Op::Jump | Op::Branch)
            && func
                .succs(block)
                .iter()
                .all(|&succ| succ != loops.header(this) && loops.contains(this, succ))
    };
    if func.op(func.terminator(latch)) != Op::Branch || !rest.iter().all(stays) {
        return Err("it has a switch, or an exit before its end");
    }
    if loops.exit_edges(func, this).next().is_none() {
        return Err("it never ends");
    }
    for (count, inst) in loops.insts(func, this).enumerate() {
        let is_simple = match func.op(inst) {
            _ if count == MAX_SIZE => return Err("it is too large"),
            Op::Load(access) | Op::Store(access) => access.is_plain(),
            Op::Call(..) => {
                is_hint(ctx, func, inst) || func.intrinsic(ctx, inst).is_some() && func.is_removable(ctx, inst)
            }
            op => op.is_pure() || op.is_terminator() || op == Op::Phi,
        };
        if !is_simple {
            return Err("it has a call, or an access that is volatile or atomic");
        }
    }
    let setting = |name| ctx.as_u64(loops.property(ctx, func, this, name)?.operand(1).as_value()?);
    let is_barred = loops.property(ctx, func, this, VECTORIZED).is_some()
        || setting("llvm.loop.vectorize.enable") == Some(0)
        || setting("llvm.loop.vectorize.width") == Some(1);
    if is_barred {
        Err("its properties forbid it")
    } else {
        Ok(())
    }
}
