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
            sides.into_iter().for_each(|side| add(side, false));
            block = join;
        }
    }
}

/// The next block that runs exactly once after `from` and at no other time, with the blocks that lie between.
///
/// A block is entered once all the edges into it have been followed, which no block on a cycle ever is.
fn bridge(func: &Function, from: Block) -> Option<(SmallVec<[Block; MAX_SIDE_BLOCKS]>, Block)> {
    let mut sides = SmallVec::new();
    // The blocks that an edge has led to, and how many edges into each are still to come.
    let mut waiting = SmallVec::<[(Block, usize); 8]>::new();
    let mut block = from;
    loop {
        let succs = func.succs(block);
        if succs.is_empty() || succs.len() > 2 * MAX_SIDE_BLOCKS {
            return None;
        }
        for &succ in succs {
            match waiting.iter_mut().find(|entry| entry.0 == succ) {
                Some(entry) => entry.1 -= 1,
                None => waiting.push((succ, func.preds(succ).len() - 1)),
            }
        }
        block = waiting.remove(waiting.iter().position(|entry| entry.1 == 0)?).0;
        if waiting.is_empty() {
            return Some((sides, block));
        } else if sides.len() == MAX_SIDE_BLOCKS {
            return None;
        }
        sides.push(block);
    }
}
