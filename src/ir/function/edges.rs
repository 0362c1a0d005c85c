//! Edges between blocks. Every edit of the control-flow graph is here, and keeps the phis right.
//!
//! Each end of an edge records the other end's position, so that one is added or removed in time proportional to the
//! phis of its target. Removing one moves the target's last predecessor into its place.

use smallvec::SmallVec;

use super::{Block, Function, Inst, MdSet, Op, Type, Value};
use crate::ir::table::make_room;

/// An edge, named by where it starts. Two edges may join the same blocks; phis then have the same value on both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    /// The block that it leaves.
    pub from: Block,
    /// Its position among that block's successors.
    pub index: usize,
}

/// The edges on one side of a block: `len` entries of the pools from `start`, with room for `room`.
#[derive(Clone, Copy, Default)]
pub(super) struct Ends {
    pub start: u32,
    pub len: u32,
    pub room: u32,
}

impl Ends {
    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// For each end of each edge, the block at its far end and its position there.
#[derive(Clone, Default)]
pub(super) struct Pools {
    pub blocks: Vec<Block>,
    pub positions: Vec<u32>,
}

impl Pools {
    #[inline]
    pub fn make_room(&mut self, ends: usize) {
        make_room(&mut self.blocks, ends);
        make_room(&mut self.positions, ends);
    }

    #[inline]
    fn get(&self, ends: Ends, index: usize) -> (Block, usize) {
        (
            self.blocks[ends.range()][index],
            self.positions[ends.start as usize + index] as usize,
        )
    }

    #[inline]
    fn set(&mut self, ends: Ends, index: usize, (block, position): (Block, usize)) {
        self.blocks[ends.range()][index] = block;
        self.positions[ends.start as usize + index] = position as u32;
    }

    #[inline]
    fn push(&mut self, ends: &mut Ends, far: (Block, usize)) -> usize {
        if ends.len == ends.room {
            self.grow(ends);
        }
        let index = ends.len as usize;
        ends.len += 1;
        self.set(*ends, index, far);
        index
    }

    /// Moves a full list to twice the room, so that what it leaves behind never adds up to more than it has.
    #[inline]
    fn grow(&mut self, ends: &mut Ends) {
        const FIRST_ROOM: usize = 2;
        if ends.len > 0 {
            return self.double(ends);
        }
        ends.start = self.blocks.len() as u32;
        ends.room = FIRST_ROOM as u32;
        self.make_room(FIRST_ROOM);
        self.blocks.extend([Block::from_u32(0); FIRST_ROOM]);
        self.positions.extend([0; FIRST_ROOM]);
    }

    #[inline(never)]
    fn double(&mut self, ends: &mut Ends) {
        let (start, room) = (self.blocks.len(), 2 * ends.len);
        self.make_room(room as usize);
        self.blocks.extend_from_within(ends.range());
        self.positions.extend_from_within(ends.range());
        self.blocks.resize(start + room as usize, Block::from_u32(0));
        self.positions.resize(start + room as usize, 0);
        (ends.start, ends.room) = (start as u32, room);
    }

    fn swap_remove(&mut self, ends: &mut Ends, index: usize) {
        self.set(*ends, index, self.get(*ends, ends.len as usize - 1));
        ends.len -= 1;
    }
}

impl Function {
    /// The block that each edge into `block` comes from. Operand `i` of a phi belongs to predecessor `i`.
    #[inline]
    pub fn preds(&self, block: Block) -> &[Block] {
        &self.edges.blocks[self.blocks[block].preds.range()]
    }

    /// The block that each edge out of `block` leads to, as its terminator's [`Op`] lists them.
    #[inline]
    pub fn succs(&self, block: Block) -> &[Block] {
        &self.edges.blocks[self.blocks[block].succs.range()]
    }

    /// The predecessor of a block that exactly one edge leads to.
    #[inline]
    pub fn single_pred(&self, block: Block) -> Option<Block> {
        if let [pred] = *self.preds(block) {
            Some(pred)
        } else {
            None
        }
    }

    /// The edge that is predecessor `index` of `block`.
    #[inline]
    pub fn pred_edge(&self, block: Block, index: usize) -> Edge {
        let (from, index) = self.edges.get(self.blocks[block].preds, index);
        Edge { from, index }
    }

    /// The block that an edge leads to, and the edge's position among that block's predecessors.
    #[inline]
    pub fn edge_target(&self, edge: Edge) -> (Block, usize) {
        self.edges.get(self.blocks[edge.from].succs, edge.index)
    }

    /// The first edge found from one block to another.
    pub fn edge_between(&self, from: Block, to: Block) -> Option<Edge> {
        if self.succs(from).len() <= self.preds(to).len() {
            self.succs(from)
                .iter()
                .position(|&succ| succ == to)
                .map(|index| Edge { from, index })
        } else {
            self.preds(to)
                .iter()
                .position(|&pred| pred == from)
                .map(|index| self.pred_edge(to, index))
        }
    }

    /// The value that a phi takes when control comes from `pred`.
    pub fn phi_value(&self, phi: Inst, pred: Block) -> Option<Value> {
        Some(self.operand(phi, self.edge_target(self.edge_between(pred, self.block_of(phi))?).1))
    }

    /// Makes `edge`, whose slot exists, lead to `to`, and gives its position there.
    fn attach(&mut self, edge: Edge, to: Block) -> usize {
        let index = self.edges.push(&mut self.blocks[to].preds, (edge.from, edge.index));
        self.edges.set(self.blocks[edge.from].succs, edge.index, (to, index));
        let mut next = self.first_phi(to);
        while let Some(phi) = next {
            self.push_operand(phi, Value::PENDING);
            next = self.next_phi(phi);
        }
        self.changed_cfg();
        index
    }

    /// Takes `edge` out of its target's predecessors, and leaves its slot among the successors.
    fn detach(&mut self, edge: Edge) {
        let (to, index) = self.edge_target(edge);
        self.edges.swap_remove(&mut self.blocks[to].preds, index);
        if index < self.preds(to).len() {
            let moved = self.pred_edge(to, index);
            self.edges.set(self.blocks[moved.from].succs, moved.index, (to, index));
        }
        let mut next = self.first_phi(to);
        while let Some(phi) = next {
            self.swap_remove_operand(phi, index);
            next = self.next_phi(phi);
        }
        self.changed_cfg();
    }

    /// Ties together two ends that both exist.
    fn tie(&mut self, edge: Edge, (to, index): (Block, usize)) {
        self.edges.set(self.blocks[edge.from].succs, edge.index, (to, index));
        self.edges.set(self.blocks[to].preds, index, (edge.from, edge.index));
        self.changed_cfg();
    }

    fn add_succ(&mut self, from: Block, to: Block) -> usize {
        let index = self.edges.push(&mut self.blocks[from].succs, (to, 0));
        self.attach(Edge { from, index }, to)
    }

    fn remove_succ(&mut self, edge: Edge) {
        self.detach(edge);
        self.edges.swap_remove(&mut self.blocks[edge.from].succs, edge.index);
        if edge.index < self.succs(edge.from).len() {
            self.tie(edge, self.edge_target(edge));
        }
    }

    pub(super) fn clear_succs(&mut self, from: Block) {
        for index in (0..self.succs(from).len()).rev() {
            self.remove_succ(Edge { from, index });
        }
    }

    /// Gives the phis of `block` the same values on predecessor `to` as on predecessor `from`.
    pub fn copy_phi_values(&mut self, block: Block, from: usize, to: usize) {
        let mut next = self.first_phi(block);
        while let Some(phi) = next {
            self.set_operand(phi, to, self.operand(phi, from));
            next = self.next_phi(phi);
        }
    }

    /// Ends `block` with a new terminator, in place of any that it had, whose location it takes.
    ///
    /// Phis keep their values on edges to blocks that were successors before. On other edges they are
    /// [`Value::PENDING`], for the caller to set.
    pub fn set_terminator(&mut self, block: Block, op: Op, ty: Type, operands: &[Value], succs: &[Block]) -> Inst {
        assert!(
            op.is_terminator(),
            "`{}` is not a terminator; use insert",
            op.mnemonic()
        );
        if self.succs(block).is_empty() {
            for &to in succs {
                self.add_succ(block, to);
            }
        } else {
            self.replace_succs(block, succs);
        }
        let inst = self.create(op, ty, operands.iter().copied());
        if let Some(old) = self.try_terminator(block) {
            self.set_location(inst, self.location(old));
            self.discard(old);
        }
        self.link_last(inst, block);
        self.changed_cfg();
        inst
    }

    /// An edge to a block that had one already brings the same values to its phis.
    fn replace_succs(&mut self, block: Block, succs: &[Block]) {
        let old_count = self.succs(block).len();
        let mut old: SmallVec<[(Block, usize); 4]> = (0..old_count)
            .map(|index| self.edge_target(Edge { from: block, index }))
            .collect();
        old.sort_unstable();
        for &to in succs {
            let index = self.add_succ(block, to);
            if let Ok(found) = old.binary_search_by_key(&to, |end| end.0) {
                self.copy_phi_values(to, old[found].1, index);
            }
        }
        // The new edges slide down over the old ones, once those have left their targets.
        (0..old_count).for_each(|index| self.detach(Edge { from: block, index }));
        for index in 0..succs.len() {
            self.tie(
                Edge { from: block, index },
                self.edge_target(Edge {
                    from: block,
                    index: old_count + index,
                }),
            );
        }
        self.blocks[block].succs.len = succs.len() as u32;
    }

    /// As [`Self::set_terminator`] for a block that has none yet, and quicker.
    pub(crate) fn append_terminator(
        &mut self,
        block: Block,
        op: Op,
        ty: Type,
        operands: &[Value],
        succs: &[Block],
    ) -> Inst {
        let start = self.edges.blocks.len() as u32;
        let len = succs.len() as u32;
        self.blocks[block].succs = Ends { start, len, room: len };
        for &to in succs {
            self.edges.blocks.push(to);
            self.edges.positions.push(0);
        }
        for (index, &to) in succs.iter().enumerate() {
            self.attach(Edge { from: block, index }, to);
        }
        self.append(block, op, super::Flags::empty(), ty, operands.iter().copied())
    }

    /// Ends `block` with a jump, as [`Self::set_terminator`] does.
    pub fn set_jump(&mut self, block: Block, to: Block) -> Inst {
        self.set_terminator(block, Op::Jump, Type::VOID, &[], &[to])
    }

    /// Ends `block` with a conditional branch, as [`Self::set_terminator`] does.
    pub fn set_branch(&mut self, block: Block, condition: Value, if_true: Block, if_false: Block) -> Inst {
        self.set_terminator(block, Op::Branch, Type::VOID, &[condition], &[if_true, if_false])
    }

    /// Ends `block` with `unreachable`, as [`Self::set_terminator`] does.
    pub fn set_unreachable(&mut self, block: Block) -> Inst {
        self.set_terminator(block, Op::Unreachable, Type::VOID, &[], &[])
    }

    /// Makes an edge lead to `to`, and gives its position among the predecessors there, where each phi is
    /// [`Value::PENDING`] for the caller to set.
    pub fn redirect_edge(&mut self, edge: Edge, to: Block) -> usize {
        self.detach(edge);
        self.attach(edge, to)
    }

    /// Exchanges the two successors of a conditional branch. Its condition and weights are the caller's to invert.
    pub fn swap_succs(&mut self, from: Block) {
        let [first, second] = [0, 1].map(|index| Edge { from, index });
        let (a, b) = (self.edge_target(first), self.edge_target(second));
        self.tie(first, b);
        self.tie(second, a);
    }

    /// Adds a case to a switch, and gives the new edge's position at `to`, where each phi is [`Value::PENDING`].
    /// The switch loses its attachments, as its weights no longer fit.
    pub fn add_case(&mut self, switch: Inst, value: Value, to: Block) -> usize {
        assert!(self.op(switch) == Op::Switch, "only a switch has cases");
        self.set_metadata(switch, MdSet::EMPTY);
        self.push_operand(switch, value);
        self.add_succ(self.block_of(switch), to)
    }

    /// Removes the case that is successor `index` of a switch; the last case takes its place.
    /// The switch loses its attachments, as its weights no longer fit.
    pub fn remove_case(&mut self, switch: Inst, index: usize) {
        assert!(
            self.op(switch) == Op::Switch && index > 0,
            "only a switch has cases, and successor 0 is its default"
        );
        self.set_metadata(switch, MdSet::EMPTY);
        self.swap_remove_operand(switch, index);
        self.remove_succ(Edge {
            from: self.block_of(switch),
            index,
        });
    }

    /// Whether a block can be put on an edge: not on the way to a landing pad, nor after a jump to an address.
    pub fn can_split_edge(&self, edge: Edge) -> bool {
        let by_address = matches!(
            self.op(self.terminator(edge.from)),
            Op::IndirectBr | Op::CallBr(_) | Op::Opaque(_)
        );
        !by_address && !self.is_pad_block(self.edge_target(edge).0)
    }

    /// Puts a new block on an edge. It takes the edge's place among the predecessors of the target.
    pub fn split_edge(&mut self, edge: Edge) -> Block {
        let target = self.edge_target(edge);
        let middle = self.add_block_after(edge.from);
        self.edges.push(&mut self.blocks[middle].succs, target);
        self.tie(Edge { from: middle, index: 0 }, target);
        self.attach(edge, middle);
        let jump = self.create(Op::Jump, Type::VOID, std::iter::empty());
        self.link_last(jump, middle);
        self.set_location(jump, self.location(self.terminator(edge.from)));
        middle
    }

    fn transfer_succs(&mut self, from: Block, to: Block) {
        self.blocks[to].succs = std::mem::take(&mut self.blocks[from].succs);
        for index in 0..self.succs(to).len() {
            let edge = Edge { from: to, index };
            self.tie(edge, self.edge_target(edge));
        }
    }

    /// Moves `first` and all after it into a new block, to which the old block then jumps.
    ///
    /// This takes time for each instruction moved, so split a long block from its end backwards.
    pub fn split_block(&mut self, first: Inst) -> Block {
        assert!(
            !matches!(self.op(first), Op::Phi) && !self.op(first).is_pad(),
            "split a block after its phis and landing pad"
        );
        let head = self.block_of(first);
        let tail = self.add_block_after(head);
        self.transfer_tail(first, tail);
        self.transfer_succs(head, tail);
        let jump = self.set_jump(head, tail);
        self.set_location(jump, self.location(first));
        tail
    }

    /// Appends `block` to its one predecessor, which must have no other successor. Its phis give way to their values.
    ///
    /// This takes time for each instruction of `block`, so merge a chain from its head forwards.
    pub fn merge_into_pred(&mut self, block: Block) {
        let pred = self
            .single_pred(block)
            .filter(|&pred| pred != block && self.succs(pred).len() == 1);
        let pred = pred.expect("only a block that is its one predecessor's one successor can merge into it");
        while let Some(phi) = self.first_phi(block) {
            self.replace(phi, self.operand(phi, 0));
        }
        self.erase(self.terminator(pred));
        if let Some(first) = self.first_inst(block) {
            self.transfer_tail(first, pred);
        }
        self.transfer_succs(block, pred);
        self.remove_blocks(&[block]);
    }

    /// Removes blocks that only each other lead to, with their instructions, which nothing else may still use.
    pub fn remove_blocks(&mut self, blocks: &[Block]) {
        blocks.iter().for_each(|&block| self.clear_succs(block));
        for &block in blocks {
            assert!(
                self.preds(block).is_empty(),
                "{block} cannot be removed while another block leads to it"
            );
            while let Some(inst) = self.last_inst(block) {
                self.discard(inst);
            }
            self.unlink_block(block);
            self.blocks[block].live = false;
            self.block_count -= 1;
        }
    }
}
