//! One depth-first search, which gives a pass that edits the graph all that it needs without a dominator tree.

use cranelift_entity::EntityRef;

use crate::ir::{Block, Function};

const UNSEEN: u32 = u32::MAX;
/// The search is among the block's successors.
const OPEN: u32 = u32::MAX - 1;

#[derive(Clone, Copy, Debug)]
struct Mark {
    /// The block's place in postorder, or `UNSEEN` or `OPEN`.
    number: u32,
    is_header: bool,
}

/// A block on the path of the search.
#[derive(Debug)]
struct Frame {
    block: Block,
    /// How many of its successors are still to be taken.
    succs_left: usize,
}

/// The blocks in reverse postorder, and those at which cycles begin. It is a snapshot, and may be used again.
#[derive(Debug, Default)]
pub struct BlockOrder {
    order: Vec<Block>,
    marks: Vec<Mark>,
    stack: Vec<Frame>,
}

impl BlockOrder {
    /// Orders the blocks of `func`, and removes those that no path reaches. Says whether there were any.
    pub fn prune(&mut self, func: &mut Function) -> bool {
        self.search(func);
        if self.order.len() == func.block_count() {
            return false;
        }
        let dead: Vec<Block> = func
            .blocks()
            .filter(|block| self.marks[block.index()].number == UNSEEN)
            .collect();
        func.remove_blocks(&dead);
        true
    }

    fn search(&mut self, func: &Function) {
        self.order.clear();
        self.marks.clear();
        self.marks.resize(
            func.block_capacity(),
            Mark {
                number: UNSEEN,
                is_header: false,
            },
        );
        self.open(func, func.entry());
        while let Some(frame) = self.stack.last_mut() {
            // From the back, as for a dominator tree. The order is then usually that of the text, and so of memory.
            let Some(&succ) = func.succs(frame.block)[..frame.succs_left].last() else {
                self.marks[frame.block.index()].number = self.order.len() as u32;
                self.order.push(frame.block);
                self.stack.pop();
                continue;
            };
            frame.succs_left -= 1;
            match self.marks[succ.index()].number {
                OPEN => self.marks[succ.index()].is_header = true,
                UNSEEN => self.open(func, succ),
                _ => {}
            }
        }
        self.order.reverse();
    }

    fn open(&mut self, func: &Function, block: Block) {
        self.marks[block.index()].number = OPEN;
        let succs_left = func.succs(block).len();
        self.stack.push(Frame { block, succs_left });
    }

    /// The blocks, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.order
    }

    /// A block's place in [`Self::reverse_postorder`]; none for a block that has been added since.
    pub fn rank(&self, block: Block) -> Option<usize> {
        (self.order.len() - 1).checked_sub(self.marks.get(block.index())?.number as usize)
    }

    /// Whether a back edge led to `block`.
    pub fn is_header(&self, block: Block) -> bool {
        self.marks.get(block.index()).is_some_and(|mark| mark.is_header)
    }
}
