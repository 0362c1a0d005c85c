//! Deleting what is unused or unreachable.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::ir::{Block, Context, Function, Inst, Op, Value};

/// Erases `value` if it is a dead instruction, and then whatever that leaves dead. Gives how many went.
pub fn erase_if_dead(ctx: &Context, func: &mut Function, value: impl Into<Value>) -> usize {
    let mut pending: SmallVec<[Inst; 16]> = value.into().as_inst().into_iter().collect();
    let mut erased = 0;
    while let Some(inst) = pending.pop() {
        if func.contains(inst) && func.is_dead(ctx, inst) {
            pending.extend(func.operands(inst).iter().filter_map(|operand| operand.as_inst()));
            func.erase(inst);
            erased += 1;
        }
    }
    erased
}

/// Erases an unused instruction whatever its effects, and then whatever that leaves dead.
pub fn erase_with_operands(ctx: &Context, func: &mut Function, inst: Inst) {
    let operands: SmallVec<[Value; 4]> = func.operands(inst).into();
    func.erase(inst);
    for operand in operands {
        erase_if_dead(ctx, func, operand);
    }
}

/// Removes the blocks that no path from the entry reaches. Gives how many went.
pub fn remove_unreachable_blocks(func: &mut Function) -> usize {
    let mut reached = SmallVec::<[bool; 128]>::from_elem(false, func.block_capacity());
    let mut stack = SmallVec::<[Block; 32]>::from_elem(func.entry(), 1);
    reached[func.entry().index()] = true;
    let mut count = 0;
    while let Some(block) = stack.pop() {
        count += 1;
        for &succ in func.succs(block) {
            if !reached[succ.index()] {
                reached[succ.index()] = true;
                stack.push(succ);
            }
        }
    }
    if count == func.block_count() {
        return 0;
    }
    let dead: Vec<Block> = func.blocks().filter(|block| !reached[block.index()]).collect();
    func.remove_blocks(&dead);
    dead.len()
}

/// Whether `block` has nothing but phis before an `unreachable`.
#[inline]
pub fn is_undefined_to_enter(func: &Function, block: Block) -> bool {
    // The last instruction takes fewer loads to find than the first, and rules out nearly every block.
    func.last_inst(block)
        .is_some_and(|last| func.op(last) == Op::Unreachable && func.first_non_phi(block) == Some(last))
}

/// Whether `block` goes straight on to an `unreachable`, as what reports a failed check does.
pub fn ends_in_unreachable(func: &Function, block: Block) -> bool {
    const BLOCK_BUDGET: usize = 4;
    let end_of = |block| func.op(func.terminator(block));
    let next = |&block: &Block| matches!(end_of(block), Op::Jump | Op::Invoke(_)).then(|| func.succs(block)[0]);
    std::iter::successors(Some(block), next)
        .take(BLOCK_BUDGET)
        .any(|block| end_of(block) == Op::Unreachable)
}

/// Replaces `first`, which is no phi, and all after it in its block by `unreachable`. Their users get poison.
pub fn make_unreachable_from(ctx: &Context, func: &mut Function, first: Inst) {
    debug_assert!(func.op(first) != Op::Phi, "a block keeps its phis");
    let block = func.block_of(first);
    let location = func.location(first);
    let mut next = Some(first);
    while let Some(inst) = next {
        next = func.next_inst(inst);
        if func.is_used(inst) {
            func.replace_uses(inst, ctx.poison(func.ty(inst)));
        }
        func.erase(inst);
    }
    let end = func.set_unreachable(block);
    func.set_location(end, location);
}
