//! Zeros that are written to memory which its allocator has just filled with them.

use crate::analysis::address::underlying_object;
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::library::HeapCall;
use crate::analysis::memory_ssa::{MemoryAccess, MemorySsa, plain_write};
use crate::ir::{Function, Inst, Intrinsic, Op};
use crate::pass::PassContext;

/// Whether `write` puts zeros where there have been zeros since the allocation.
pub(super) fn repeats_allocator(cx: &PassContext<'_>, func: &Function, memory: &MemorySsa, write: Inst) -> bool {
    let ctx = cx.ctx;
    let written = match func.op(write) {
        Op::Store(_) => func.operand(write, 0),
        _ if func.intrinsic(ctx, write) == Some(Intrinsic::MemSet) => func.operand(write, 2),
        _ => return false,
    };
    if !written.is_constant() || !ctx.is_zero(written) {
        return false;
    }
    let Some(location) = plain_write(ctx, func, write) else {
        return false;
    };
    let object = underlying_object(ctx, func, location.pointer).as_inst();
    let Some(allocation) = object.filter(|&object| gives_zeros(cx, func, object)) else {
        return false;
    };
    let alias = cx.get::<AliasAnalysis>(func);
    memory.clobber_of(ctx, func, &alias, location.untyped(ctx), write) == MemoryAccess::Def(allocation)
}

fn gives_zeros(cx: &PassContext<'_>, func: &Function, inst: Inst) -> bool {
    let Some(callee) = func.call(cx.ctx, inst).and_then(|call| call.direct_callee()) else {
        return false;
    };
    let symbol = cx.ctx.symbol(callee);
    if cx.target.malloc_zeroes() && symbol.name() == "malloc" && !symbol.is_definition() {
        return true;
    }
    matches!(HeapCall::of(cx, func, inst), Some(HeapCall::Allocates(allocation)) if allocation.is_zeroed)
}
