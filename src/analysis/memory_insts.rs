//! The instructions of each block that can touch memory, so that searches along paths skip all others.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::{Analyses, Analysis, Dependence};
use crate::ir::{Block, Function, Inst};

/// The loads, stores, calls, fences and atomics of each block, in order.
#[derive(Clone, Debug, Default)]
pub struct MemoryInsts {
    insts: Vec<Inst>,
    blocks: Vec<Range<u32>>,
}

impl MemoryInsts {
    /// All of them, block by block. Their positions here suit dense side tables.
    pub fn all(&self) -> &[Inst] {
        &self.insts
    }

    /// The positions in [`Self::all`] of those of a block; none for a block that was added since.
    #[inline]
    pub fn range(&self, block: Block) -> Range<usize> {
        self.blocks
            .get(block.index())
            .map_or(0..0, |range| range.start as usize..range.end as usize)
    }
}

impl Analysis for MemoryInsts {
    const DEPENDS_ON: Dependence = Dependence::Memory;

    fn compute(func: &Function, _: &Analyses<'_>) -> Self {
        let mut insts = Vec::with_capacity(func.inst_count() / 2);
        let mut blocks = vec![0..0; func.block_capacity()];
        for block in func.blocks() {
            let start = insts.len() as u32;
            insts.extend(func.body(block).filter(|&inst| func.op(inst).may_touch_memory()));
            blocks[block.index()] = start..insts.len() as u32;
        }
        Self { insts, blocks }
    }
}
