//! Where a slot may be live, which spares the search for joins the rest of a large function.
//!
//! A short live range is found exactly. For a long one that would take time for each block, so it is only known that the
//! slot is dead where no load of it can be reached.

use cranelift_entity::EntityRef;

use crate::ir::{Block, DomTree, Function};

/// The edges that are followed for an exact live range, beyond a few for each block that loads the slot.
const EDGE_BUDGET: usize = 48;
const EDGES_PER_LOAD: usize = 4;

#[derive(Clone, Copy, Default)]
struct BlockState {
    /// The last slot that was live on entry to the block.
    live_in: u32,
    /// The last slot that the block writes.
    written: u32,
    /// The least rank in reverse postorder of any block that can be reached from it; none until that is known.
    lowest_reachable: Option<usize>,
}

#[derive(Default)]
pub(super) struct LiveRange {
    blocks: Vec<BlockState>,
    /// The number of the slot that was last computed.
    slot: u32,
    /// Where the range is not exact, the greatest rank of a block that loads the slot.
    last_load: Option<usize>,
    pending: Vec<Block>,
}

impl LiveRange {
    /// Prepares for the slots of `func`.
    pub fn reset(&mut self, func: &Function, dom: &DomTree) {
        self.blocks.clear();
        self.blocks.resize(func.block_capacity(), BlockState::default());
        self.slot = 0;
        self.pending.clear();
        for (rank, &first) in dom.reverse_postorder().iter().enumerate() {
            self.pending.push(first);
            while let Some(block) = self.pending.pop() {
                let lowest = &mut self.blocks[block.index()].lowest_reachable;
                if lowest.is_none() {
                    *lowest = Some(rank);
                    self.pending.extend(func.preds(block));
                }
            }
        }
    }

    /// Works out the range of a slot from the blocks that write it, and those that load it before any write of their own.
    pub fn compute(
        &mut self,
        func: &Function,
        dom: &DomTree,
        writers: impl Iterator<Item = Block>,
        readers: impl Iterator<Item = Block>,
    ) {
        self.slot += 1;
        for writer in writers {
            self.blocks[writer.index()].written = self.slot;
        }
        self.pending.clear();
        self.pending.extend(readers);
        self.last_load = self.pending.iter().map(|&reader| dom.rank(reader) as usize).max();
        let mut edges_left = EDGE_BUDGET + EDGES_PER_LOAD * self.pending.len();
        while let Some(block) = self.pending.pop() {
            if std::mem::replace(&mut self.blocks[block.index()].live_in, self.slot) == self.slot {
                continue;
            }
            let preds = func.preds(block);
            if preds.len() > edges_left {
                return;
            }
            edges_left -= preds.len();
            self.pending.extend(
                preds
                    .iter()
                    .filter(|pred| self.blocks[pred.index()].written != self.slot),
            );
        }
        self.last_load = None;
    }

    /// False if the slot is sure to be dead on entry to `block`.
    pub fn may_include(&self, block: Block) -> bool {
        let state = &self.blocks[block.index()];
        match self.last_load {
            Some(last_load) => state.lowest_reachable.is_none_or(|lowest| lowest <= last_load),
            None => state.live_in == self.slot,
        }
    }
}
