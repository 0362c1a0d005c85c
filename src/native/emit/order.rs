//! The order of blocks in the machine code.
//!
//! Each block comes after its forward predecessors, and if it can, straight after the one that is likely to lead to it.
//! A loop's blocks lie together, before its exits: the register allocator takes all that lies between a back edge's ends
//! for the loop. Cranelift moves the cold blocks to the end only once registers have been allocated.

use cranelift_entity::SecondaryMap;

use crate::analysis::frequency::BlockFrequency;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Block, DomTree, Edge, Function};

/// The reachable blocks, each after those that dominate it.
pub(super) fn block_order(func: &Function, dom: &DomTree, loops: &LoopInfo, frequency: &BlockFrequency) -> Vec<Block> {
    let is_forward = |from, to| dom.rank(from) < dom.rank(to);
    let mut unplaced_preds = SecondaryMap::<Block, u32>::with_capacity(func.block_capacity());
    for &block in dom.reverse_postorder() {
        for &succ in func.succs(block) {
            unplaced_preds[succ] += u32::from(is_forward(block, succ));
        }
    }

    let mut order = Vec::with_capacity(dom.reverse_postorder().len());
    let mut ready = Ready {
        loops,
        outside_loops: vec![func.entry()],
        within: SecondaryMap::new(),
        open_loop: None,
    };
    while let Some(block) = ready.pop() {
        order.push(block);
        let succs = func.succs(block);
        let mut release = |succ| {
            if is_forward(block, succ) {
                unplaced_preds[succ] -= 1;
                if unplaced_preds[succ] == 0 {
                    ready.push(succ);
                }
            }
        };
        // The successor that is released last is placed next.
        if succs.len() == 2 && frequency.probability(Edge { from: block, index: 0 }) < 0.5 {
            succs.iter().copied().for_each(&mut release);
        } else {
            succs.iter().rev().copied().for_each(&mut release);
        }
    }
    order
}

/// The blocks whose forward predecessors have all been placed. A header waits among those of the loop around its own.
struct Ready<'a> {
    loops: &'a LoopInfo,
    outside_loops: Vec<Block>,
    within: SecondaryMap<Loop, Vec<Block>>,
    /// The innermost loop of the block that was placed last.
    open_loop: Option<Loop>,
}

impl Ready<'_> {
    fn push(&mut self, block: Block) {
        let around = match self.loops.loop_with_header(block) {
            Some(own) => self.loops.parent(own),
            None => self.loops.loop_of(block),
        };
        match around {
            Some(this) => self.within[this].push(block),
            None => self.outside_loops.push(block),
        }
    }

    fn pop(&mut self) -> Option<Block> {
        while let Some(this) = self.open_loop
            && self.within[this].is_empty()
        {
            self.open_loop = self.loops.parent(this);
        }
        let block = match self.open_loop {
            Some(this) => self.within[this].pop(),
            None => self.outside_loops.pop(),
        }?;
        self.open_loop = self.loops.loop_of(block);
        Some(block)
    }
}
