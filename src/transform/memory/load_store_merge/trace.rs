//! Traces: chains of blocks that always run together, as lists of what touches memory along them.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::ir::{Block, Function, Inst};

/// The blocks of the branches that one step of a trace may bridge.
const MAX_SIDE_BLOCKS: usize = 8;

/// An instruction that can touch memory.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub inst: Inst,
    /// Whether it runs whenever the trace does. The others lie in branches on the way, and are only obstacles.
    pub is_certain: bool,
}

/// Cuts the reachable blocks into traces.
#[derive(Default)]
pub(super) struct Traces {
    is_taken: Vec<bool>,
    heads: Vec<Block>,
}

impl Traces {
    pub fn reset(&mut self, func: &Function) {
        self.is_taken.clear();
        self.is_taken.resize(func.block_capacity(), false);
        self.heads.clear();
        self.heads.push(func.entry());
    }

    /// Cuts out just these blocks, each as a trace of its own.
    pub fn reset_to(&mut self, func: &Function, blocks: impl Iterator<Item = Block>) {
        self.is_taken.clear();
        self.is_taken.resize(func.block_capacity(), true);
        self.heads.clear();
        for block in blocks {
            self.is_taken[block.index()] = false;
            self.heads.push(block);
        }
    }

    /// Puts the next trace in `events`, in an order in which they can run. False when there is none.
    pub fn next(&mut self, func: &Function, across_blocks: bool, events: &mut Vec<Event>) -> bool {
        let Some(mut block) = std::iter::from_fn(|| self.heads.pop()).find(|head| !self.is_taken[head.index()]) else {
            return false;
        };
        events.clear();
        let mut add = |block, is_certain| {
            let accesses = func.body(block).filter(|&inst| func.op(inst).may_touch_memory());
            events.extend(accesses.map(|inst| Event { inst, is_certain }));
        };
        loop {
            self.is_taken[block.index()] = true;
            self.heads.extend(func.succs(block).iter().rev());
            add(block, true);
            let Some((sides, join)) = across_blocks.then(|| bridge(func, block)).flatten() else {
                return true;
            };
            for side in sides {
                add(side, false);
            }
            block = join;
        }
    }
}

/// A block that an edge has led to.
struct Waiting {
    block: Block,
    /// How many edges into it are still to be followed.
    edges_left: usize,
}

/// The next block that runs exactly once after `from` and at no other time, with the blocks that lie between.
///
/// A block is entered once all the edges into it have been followed, which no block on a cycle ever is.
fn bridge(func: &Function, from: Block) -> Option<(SmallVec<[Block; MAX_SIDE_BLOCKS]>, Block)> {
    let mut sides = SmallVec::new();

    let mut waiting = SmallVec::<[Waiting; 8]>::new();
    let mut block = from;
    loop {
        let succs = func.succs(block);
        if succs.is_empty() || succs.len() > 2 * MAX_SIDE_BLOCKS {
            return None;
        }
        for &succ in succs {
            match waiting.iter_mut().find(|entry| entry.block == succ) {
                Some(entry) => entry.edges_left -= 1,
                None => waiting.push(Waiting {
                    block: succ,
                    edges_left: func.preds(succ).len() - 1,
                }),
            }
        }
        let ready = waiting.iter().position(|entry| entry.edges_left == 0)?;
        block = waiting.remove(ready).block;
        if waiting.is_empty() {
            return Some((sides, block));
        }
        if sides.len() == MAX_SIDE_BLOCKS {
            return None;
        }
        sides.push(block);
    }
}
