//! One depth-first search, which gives a pass that edits the graph all that it needs without a dominator tree.

use cranelift_entity::EntityRef;

use crate::ir::{Block, Function};

const UNSEEN: u32 = u32::MAX;
const OPEN: u32 = u32::MAX - 1;

/// The blocks in reverse postorder, and those at which cycles begin. It is a snapshot, and may be used again.
#[derive(Debug, Default)]
pub struct BlockOrder {
    order: Vec<Block>,
    /// For each block, its place in postorder and whether a back edge leads to it.
    marks: Vec<(u32, bool)>,
    stack: Vec<(Block, usize)>,
}

impl BlockOrder {
    /// Orders the blocks of `func`, and removes those that no path reaches. Says whether there were any.
    pub fn prune(&mut self, func: &mut Function) -> bool {
        self.order.clear();
        self.marks.clear();
        self.marks.resize(func.block_capacity(), (UNSEEN, false));
        self.marks[func.entry().index()].0 = OPEN;
        self.stack.push((func.entry(), 0));
        while let Some((block, followed)) = self.stack.last_mut() {
            let Some(&succ) = func.succs(*block).get(*followed) else {
                self.marks[block.index()].0 = self.order.len() as u32;
                self.order.push(*block);
                self.stack.pop();
                continue;
            };
            *followed += 1;
            match &mut self.marks[succ.index()] {
                (OPEN, is_header) => *is_header = true,
                (state @ UNSEEN, _) => {
                    *state = OPEN;
                    self.stack.push((succ, 0));
                }
                _ => {}
            }
        }
        self.order.reverse();
        if self.order.len() == func.block_count() {
            return false;
        }
        let dead: Vec<Block> = func
            .blocks()
            .filter(|block| self.marks[block.index()].0 == UNSEEN)
            .collect();
        func.remove_blocks(&dead);
        true
    }

    /// The blocks, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.order
    }

    /// A block's place in [`Self::reverse_postorder`]; none for a block that has been added since.
    pub fn rank(&self, block: Block) -> Option<usize> {
        (self.order.len() - 1).checked_sub(self.marks.get(block.index())?.0 as usize)
    }

    /// Whether a back edge led to `block`.
    pub fn is_header(&self, block: Block) -> bool {
        self.marks.get(block.index()).is_some_and(|mark| mark.1)
    }
}
