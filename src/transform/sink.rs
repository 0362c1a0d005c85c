//! `sink`: moves a load or a computation into the one branch that uses it.
//!
//! ```text
//!   %v = load i32, ptr %p                  br i1 %c, label %then, label %else
//!   br i1 %c, label %then, label %else   then:
//! then:                              =>    %v = load i32, ptr %p
//!   ret i32 %v                             ret i32 %v
//! ```
//!
//! An instruction goes to the start of a successor that only its block leads to, if all its users lie below that. So it
//! runs no more often than before. A load passes nothing that may write memory. Each block is scanned once, from its
//! end, and an instruction with many users, or that has moved a few times already, stays.

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, DomTree, Function, Inst, Op, Position};
use crate::pass::{FunctionPass, PassContext};

/// The most users of an instruction that moves.
const USE_BUDGET: usize = 8;
/// How many blocks one instruction may pass.
const MAX_MOVES: u8 = 4;

/// The pass. It counts `sunk` instructions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sink {}

impl FunctionPass for Sink {
    fn name(&self) -> &'static str {
        "sink"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        if func.block_count() < 3 {
            return;
        }
        let (dom, mut moves, mut sunk) = (cx.get::<DomTree>(func), SecondaryMap::<Inst, u8>::new(), 0);
        for &block in dom.reverse_postorder() {
            let end = func.terminator(block);
            if !matches!(func.op(end), Op::Branch | Op::Switch) {
                continue;
            }
            let (mut next, mut is_written_later) = (func.prev_inst(end), false);
            while let Some(inst) = next {
                next = func.prev_inst(inst);
                let may_move = match func.op(inst) {
                    Op::Load(access) if access.is_plain() => !is_written_later,
                    op => op.is_pure(),
                };
                is_written_later = is_written_later || func.effects(cx.ctx, inst).memory.writes();
                if let Some(to) = (may_move && moves[inst] < MAX_MOVES).then(|| only_branch(func, &dom, inst)).flatten()
                {
                    func.move_to(inst, Position::Start(to));
                    moves[inst] += 1;
                    sunk += 1;
                }
            }
        }
        cx.count("sunk", sunk);
    }
}

/// The successor, with no other way in, that dominates every use of `inst`.
fn only_branch(func: &Function, dom: &DomTree, inst: Inst) -> Option<Block> {
    let block = func.block_of(inst);
    let first = Some(func.block_of_use(func.uses(inst).next()?)).filter(|&first| first != block)?;
    let near = std::iter::successors(Some(first), |&below| dom.idom(below)).take(USE_BUDGET);
    let to = near.take_while(|&above| above != block).find(|&above| func.single_pred(above) == Some(block))?;
    let is_below = |(count, site)| count < USE_BUDGET && dom.dominates(to, func.block_of_use(site));
    func.uses(inst).enumerate().all(is_below).then_some(to)
}
