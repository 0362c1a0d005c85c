//! Making a whole body at once, from its instructions in the order of the text.
//!
//! The sizes are known beforehand. So each table is allocated once, an operand or an edge may name what is still to
//! come, and nothing has to be kept in step on the way.

use cranelift_entity::EntityRef;

use super::edges::Ends;
use super::order::STRIDE;
use super::uses::NO_USE;
use super::{Block, BlockData, Flags, Function, Inst, InstData, MdSet, Node, Op, Type, Value};

/// How many of each thing a body has. The last three only say how much to allocate.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sizes {
    pub blocks: usize,
    pub insts: usize,
    pub operands: usize,
    pub edges: usize,
    /// Room for this many more instructions, so that the next pass need not move the tables to add a few.
    pub spare: usize,
}

/// Fills a function that has no blocks yet. Instructions and blocks are numbered as they come.
///
/// The caller sees to it that the sizes are right, that all that is named lies within them, and that phis come first in
/// their block, with an operand for each edge into it.
pub(crate) struct Assembler<'f> {
    func: &'f mut Function,
    block: Block,
    /// The first instruction of the current block, and its first edge.
    first_inst: usize,
    first_edge: u32,
}

impl<'f> Assembler<'f> {
    pub fn new(func: &'f mut Function, sizes: Sizes) -> Self {
        // Instructions start as one chain, which is cut where each block ends.
        let node = |index: u32| {
            let [prev, next] = [index.saturating_sub(1), index + 1].map(|index| Inst::from_u32(index).into());
            Node {
                block: None.into(),
                prev,
                next,
                first_use: NO_USE,
                sequence: u64::from(index + 1) * STRIDE,
            }
        };
        let block = |index: usize| (index < sizes.blocks).then(|| Block::new(index)).into();
        let data = |index: usize| BlockData {
            prev: block(index.wrapping_sub(1)),
            next: block(index + 1),
            live: true,
            ..BlockData::default()
        };
        let mut nodes = Vec::with_capacity(sizes.insts + sizes.spare);
        nodes.extend((0..sizes.insts as u32).map(node));
        let mut blocks = Vec::with_capacity(sizes.blocks + sizes.spare / 4);
        blocks.extend((0..sizes.blocks).map(data));
        (func.nodes, func.blocks) = (nodes.into(), blocks.into());
        (func.first_block, func.last_block) = (block(0), block(sizes.blocks.wrapping_sub(1)));
        (func.inst_count, func.block_count) = (sizes.insts as u32, sizes.blocks as u32);
        func.insts = Vec::with_capacity(sizes.insts + sizes.spare).into();
        func.metadata.reserve_exact(sizes.insts + sizes.spare);
        func.operands.reserve_exact(sizes.operands + 2 * sizes.spare);
        func.edges.blocks.reserve_exact(2 * sizes.edges + sizes.spare);
        func.edges.positions.reserve_exact(2 * sizes.edges + sizes.spare);
        Self {
            func,
            block: Block::new(0),
            first_inst: 0,
            first_edge: 0,
        }
    }

    /// Adds an instruction to the current block. Its operands come next.
    #[inline(always)]
    pub fn inst(&mut self, op: Op, flags: Flags, ty: Type, metadata: MdSet, operand_count: u32) -> Inst {
        let func = &mut *self.func;
        let inst = func.insts.push(InstData {
            op,
            ty,
            start: func.operands.end(),
            len: operand_count,
            flags,
            room: 0,
            is_changed: true,
        });
        func.metadata.push(metadata);
        func.nodes[inst].block = self.block.into();
        if matches!(op, Op::Phi) {
            (func.nodes[inst].sequence, func.blocks[self.block].last_phi) = (0, inst.into());
        }
        inst
    }

    /// Adds an operand of `user`, the last instruction.
    #[inline(always)]
    pub fn operand(&mut self, user: Inst, value: Value) {
        self.func.append_slot(user, value);
    }

    #[inline(always)]
    pub fn mark_unchanged(&mut self, inst: Inst) {
        self.func.mark_unchanged(inst);
    }

    /// How many instructions there are so far.
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.func.insts.len()
    }

    /// How many edges lead to a block so far.
    #[inline]
    pub fn pred_count(&self, block: Block) -> u32 {
        self.func.blocks[block].preds.len
    }

    /// Adds an edge from the current block, which will be predecessor `position` of `to`.
    #[inline]
    pub fn edge(&mut self, to: Block, position: u32) {
        self.func.blocks[to].preds.len += 1;
        self.func.edges.blocks.push(to);
        self.func.edges.positions.push(position);
    }

    /// Ends the current block, and starts the next.
    #[inline]
    pub fn end_block(&mut self) {
        let Function {
            insts,
            nodes,
            blocks,
            edges,
            ..
        } = self.func;
        let (data, len) = (&mut blocks[self.block], edges.blocks.len() as u32 - self.first_edge);
        data.succs = Ends {
            start: self.first_edge,
            len,
            room: len,
        };
        if self.first_inst < insts.len() {
            let (first, last) = (Inst::new(self.first_inst), Inst::new(insts.len() - 1));
            (data.first, data.last) = (first.into(), last.into());
            (nodes[first].prev, nodes[last].next) = Default::default();
        }
        self.block = Block::new(self.block.index() + 1);
        (self.first_inst, self.first_edge) = (insts.len(), self.first_edge + len);
    }

    /// Lists each block's predecessors, in the pools after all successors.
    pub fn finish(self) {
        let Function { blocks, edges, .. } = self.func;
        let mut size = self.first_edge;
        for BlockData { preds, .. } in blocks.values_mut() {
            (preds.start, preds.room) = (size, preds.len);
            size += preds.len;
        }
        edges.blocks.resize(size as usize, Block::new(0));
        edges.positions.resize(size as usize, 0);
        for (from, data) in blocks.keys().zip(blocks.values()) {
            for (near, index) in data.succs.range().zip(0..) {
                let far = (blocks[edges.blocks[near]].preds.start + edges.positions[near]) as usize;
                (edges.blocks[far], edges.positions[far]) = (from, index);
            }
        }
    }
}
