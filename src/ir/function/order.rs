//! The order of blocks, and of instructions within a block.
//!
//! A block is one linked list: its phis, then its body, then its terminator. No position lies among the phis.

use std::iter::{repeat_n, successors};

use super::uses::NO_USE;
use super::{Block, BlockData, Flags, Function, Inst, InstData, Node, Op, Type, Use, Value};

/// The gap between the sequence numbers of appended instructions.
pub(super) const STRIDE: u64 = 1 << 28;

/// A place for an instruction that is neither a phi nor a terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Just before an instruction; for a phi or a landing pad, the start of its block.
    Before(Inst),
    /// Just after an instruction that is not a terminator; for a phi, the start of its block.
    After(Inst),
    /// After a block's phis and its landing pad.
    Start(Block),
    /// Before a block's terminator, or last if it has none yet.
    End(Block),
}

impl Function {
    /// The entry block. Panics if there is no block yet.
    #[inline]
    pub fn entry(&self) -> Block {
        self.first_block.expect("the function has no block yet")
    }

    /// The blocks in the order of the text.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = Block> + '_ {
        successors(self.first_block.expand(), |&block| self.next_block(block))
    }

    /// The block after this one in the text.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].next.expand()
    }

    /// The block before this one in the text.
    pub fn prev_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].prev.expand()
    }

    /// Adds an empty block at the end.
    pub fn add_block(&mut self) -> Block {
        self.new_block(self.last_block.expand())
    }

    /// Adds an empty block after another.
    pub fn add_block_after(&mut self, after: Block) -> Block {
        self.new_block(Some(after))
    }

    fn new_block(&mut self, after: Option<Block>) -> Block {
        let block = self.blocks.push(BlockData {
            live: true,
            ..BlockData::default()
        });
        self.block_count += 1;
        self.link_block(block, after);
        block
    }

    /// Moves a block in the text to just after another, or with `None` to the front, which makes it the entry.
    pub fn move_block(&mut self, block: Block, after: Option<Block>) {
        if after != Some(block) && self.prev_block(block) != after {
            self.unlink_block(block);
            self.link_block(block, after);
        }
    }

    fn link_block(&mut self, block: Block, after: Option<Block>) {
        let before = after.map_or(self.first_block.expand(), |after| self.next_block(after));
        self.join_blocks(after, Some(block));
        self.join_blocks(Some(block), before);
    }

    pub(super) fn unlink_block(&mut self, block: Block) {
        self.join_blocks(self.prev_block(block), self.next_block(block));
    }

    fn join_blocks(&mut self, first: Option<Block>, second: Option<Block>) {
        *first.map_or(&mut self.first_block, |first| &mut self.blocks[first].next) = second.into();
        *second.map_or(&mut self.last_block, |second| &mut self.blocks[second].prev) = first.into();
        self.changed_cfg();
    }

    /// The block that holds an instruction. Panics if it has been erased.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        self.nodes[inst].block.expect("this instruction has been erased")
    }

    /// The block in which a use happens: for a phi, the predecessor that the value comes from.
    #[inline]
    pub fn block_of_use(&self, site: Use) -> Block {
        let block = self.block_of(site.user);
        if matches!(self.op(site.user), Op::Phi) {
            self.preds(block)[site.index]
        } else {
            block
        }
    }

    /// A block's first instruction, phi or not.
    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].first.expand()
    }

    /// A block's first instruction after its phis.
    #[inline]
    pub fn first_non_phi(&self, block: Block) -> Option<Inst> {
        self.blocks[block]
            .last_phi
            .expand()
            .map_or(self.first_inst(block), |phi| self.next_inst(phi))
    }

    /// A block's last instruction.
    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].last.expand()
    }

    /// A block's terminator, if it has one yet.
    #[inline]
    pub fn try_terminator(&self, block: Block) -> Option<Inst> {
        self.last_inst(block).filter(|&last| self.op(last).is_terminator())
    }

    /// A block's terminator. Panics if it has none yet.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        self.try_terminator(block).expect("this block has no terminator yet")
    }

    /// Whether a block starts with a landing pad or its like, so that only exceptions may lead to it.
    #[inline]
    pub fn is_pad_block(&self, block: Block) -> bool {
        self.first_non_phi(block).is_some_and(|first| self.op(first).is_pad())
    }

    /// The next instruction in the same block. Ask before erasing `inst`.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.nodes[inst].next.expand()
    }

    /// The previous instruction in the same block, phi or not.
    #[inline]
    pub fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        self.nodes[inst].prev.expand()
    }

    /// All of a block's instructions, phis first.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    /// All of a block's instructions, from the terminator back.
    #[inline]
    pub fn insts_rev(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        successors(self.last_inst(block), |&inst| self.prev_inst(inst))
    }

    /// A block's phis.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        successors(self.first_phi(block), |&phi| self.next_phi(phi))
    }

    /// A block's first phi.
    #[inline]
    pub fn first_phi(&self, block: Block) -> Option<Inst> {
        self.blocks[block].last_phi.expand().and(self.first_inst(block))
    }

    /// The phi after this one.
    #[inline]
    pub fn next_phi(&self, phi: Inst) -> Option<Inst> {
        self.next_inst(phi).filter(|&next| matches!(self.op(next), Op::Phi))
    }

    /// A block's instructions after its phis, the terminator included.
    #[inline]
    pub fn body(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        successors(self.first_non_phi(block), |&inst| self.next_inst(inst))
    }

    /// Every instruction, in the order of the text.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + '_ {
        self.blocks().flat_map(|block| self.insts(block))
    }

    /// A number that grows along a block, and is 0 for phis. Inserting into the block may change it.
    #[inline]
    pub fn sequence(&self, inst: Inst) -> u64 {
        self.nodes[inst].sequence
    }

    /// Whether `first` runs before `second` in their common block. Phis run together.
    #[inline]
    pub fn comes_before(&self, first: Inst, second: Inst) -> bool {
        self.sequence(first) < self.sequence(second)
    }

    /// The block of a position, and the instruction that would come before one put there.
    #[inline]
    fn resolve(&self, position: Position) -> (Block, Option<Inst>) {
        let start = |block: Block| {
            let pad = self.first_non_phi(block).filter(|&first| self.op(first).is_pad());
            (block, pad.or(self.blocks[block].last_phi.expand()))
        };
        match position {
            Position::Start(block) => start(block),
            Position::End(block) => (
                block,
                self.try_terminator(block)
                    .map_or(self.last_inst(block), |t| self.prev_inst(t)),
            ),
            Position::Before(inst) | Position::After(inst)
                if matches!(self.op(inst), Op::Phi) || self.op(inst).is_pad() =>
            {
                start(self.block_of(inst))
            }
            Position::Before(inst) => (self.block_of(inst), self.prev_inst(inst)),
            Position::After(inst) => {
                assert!(
                    !self.op(inst).is_terminator(),
                    "nothing can follow a terminator; insert in a successor"
                );
                (self.block_of(inst), Some(inst))
            }
        }
    }

    /// The block that a position lies in.
    pub fn position_block(&self, position: Position) -> Block {
        self.resolve(position).0
    }

    /// The instruction that follows a position; none at the end of an unfinished block.
    pub fn inst_at(&self, position: Position) -> Option<Inst> {
        let (block, after) = self.resolve(position);
        after.map_or(self.first_inst(block), |after| self.next_inst(after))
    }

    /// Makes an instruction that is in no block yet.
    #[inline(always)]
    pub(super) fn create(&mut self, op: Op, ty: Type, operands: impl ExactSizeIterator<Item = Value>) -> Inst {
        let (start, len) = (self.operands.end(), operands.len() as u32);
        let inst = self.insts.push(InstData {
            op,
            ty,
            start,
            len,
            flags: Flags::empty(),
            room: 0,
            is_changed: true,
        });
        let (block, prev, next) = Default::default();
        self.nodes.push(Node {
            block,
            prev,
            next,
            first_use: NO_USE,
            sequence: 0,
        });
        self.inst_count += 1;
        self.operands.make_room(len as usize);
        for value in operands {
            self.append_slot(inst, self.adopt(value));
        }
        inst
    }

    /// Inserts an instruction with no flags. For phis see [`Self::add_phi`], for terminators [`Self::set_terminator`].
    #[inline]
    pub fn insert(&mut self, position: Position, op: Op, ty: Type, operands: &[Value]) -> Inst {
        assert!(
            !matches!(op, Op::Phi) && !op.is_terminator(),
            "use add_phi for a phi and set_terminator for a terminator"
        );
        let inst = self.create(op, ty, operands.iter().copied());
        match position {
            Position::End(block) if self.try_terminator(block).is_none() => {
                self.link_last(inst, block);
                self.revised(inst);
            }
            _ => {
                let (block, after) = self.resolve(position);
                self.link(inst, block, after);
            }
        }
        inst
    }

    /// Adds a phi whose operands, one for each edge into the block, are all [`Value::PENDING`].
    pub fn add_phi(&mut self, block: Block, ty: Type) -> Inst {
        let phi = self.create(Op::Phi, ty, repeat_n(Value::PENDING, self.preds(block).len()));
        self.link(phi, block, self.blocks[block].last_phi.expand());
        self.blocks[block].last_phi = phi.into();
        phi
    }

    /// Moves an instruction that is neither a phi nor a terminator. Debug records stay where they were.
    pub fn move_to(&mut self, inst: Inst, position: Position) {
        assert!(
            !matches!(self.op(inst), Op::Phi) && !self.op(inst).is_terminator(),
            "a phi or a terminator cannot move"
        );
        let (block, after) = self.resolve(position);
        if after != Some(inst) && (block, after) != (self.block_of(inst), self.prev_inst(inst)) {
            self.unlink(inst);
            self.link(inst, block, after);
        }
    }

    /// Erases an instruction; a terminator takes its edges with it.
    ///
    /// Any remaining user must be erased or changed too before the function is valid again.
    pub fn erase(&mut self, inst: Inst) {
        if self.op(inst).is_terminator() {
            self.clear_succs(self.block_of(inst));
        }
        self.discard(inst);
    }

    #[inline]
    pub(super) fn discard(&mut self, inst: Inst) {
        self.unlink(inst);
        self.clear_operands(inst);
        self.inst_count -= 1;
    }

    #[inline]
    fn join(&mut self, block: Block, first: Option<Inst>, second: Option<Inst>) {
        *first.map_or(&mut self.blocks[block].first, |first| &mut self.nodes[first].next) = second.into();
        *second.map_or(&mut self.blocks[block].last, |second| &mut self.nodes[second].prev) = first.into();
    }

    #[inline]
    pub(super) fn link(&mut self, inst: Inst, block: Block, after: Option<Inst>) {
        let before = after.map_or(self.first_inst(block), |after| self.next_inst(after));
        match after {
            Some(after) => self.nodes[after].next = inst.into(),
            None => self.blocks[block].first = inst.into(),
        }
        match before {
            Some(before) => self.nodes[before].prev = inst.into(),
            None => self.blocks[block].last = inst.into(),
        }
        let node = &mut self.nodes[inst];
        node.block = block.into();
        node.prev = after.into();
        node.next = before.into();
        if !matches!(self.op(inst), Op::Phi) {
            self.number(inst, after.map_or(0, |after| self.sequence(after)));
            if before.is_none() {
                self.adopt_trailing_records(block, inst);
            }
        }
        self.changed(inst);
    }

    /// As [`Self::link`] at the end of a block, for a new instruction that is no phi. The caller counts the change.
    #[inline(always)]
    pub(super) fn link_last(&mut self, inst: Inst, block: Block) {
        let data = &mut self.blocks[block];
        let prev = std::mem::replace(&mut data.last, inst.into());
        let mut sequence = STRIDE;
        match prev.expand() {
            Some(prev) => {
                let prev = &mut self.nodes[prev];
                prev.next = inst.into();
                sequence += prev.sequence;
            }
            None => data.first = inst.into(),
        }
        let node = &mut self.nodes[inst];
        node.block = block.into();
        node.prev = prev;
        node.sequence = sequence;
        self.adopt_trailing_records(block, inst);
    }

    #[inline(always)]
    fn unlink(&mut self, inst: Inst) {
        let node = &mut self.nodes[inst];
        let block = node.block.take().expect("this instruction has been erased");
        let Node { prev, next, .. } = *node;
        let data = &mut self.blocks[block];
        match prev.expand() {
            Some(prev) => self.nodes[prev].next = next,
            None => data.first = next,
        }
        match next.expand() {
            Some(next) => self.nodes[next].prev = prev,
            None => data.last = prev,
        }
        if data.last_phi == inst.into() {
            data.last_phi = prev;
        }
        if let Some(debug) = &mut self.debug {
            debug.leave_behind(inst, block, next.expand());
        }
        self.changed(inst);
    }

    /// Gives `inst` a number above `floor`, and below that of the next instruction.
    #[inline(always)]
    fn number(&mut self, inst: Inst, floor: u64) {
        let gap = self
            .next_inst(inst)
            .map_or(u64::MAX, |next| self.sequence(next) - floor);
        if gap < 2 {
            return self.spread_numbers(inst, floor);
        }
        self.nodes[inst].sequence = floor + STRIDE.min(gap / 2);
    }

    /// Spreads out the shortest run of `n` instructions from `inst` that has more than `n * n` numbers to share above
    /// `floor`, which costs O(log n) amortised (Dietz and Sleator, 1987).
    #[cold]
    fn spread_numbers(&mut self, inst: Inst, floor: u64) {
        let (mut run, mut end) = (1, self.next_inst(inst));
        while let Some(next) = end.filter(|&next| self.sequence(next) - floor <= run * run) {
            (run, end) = (run + 1, self.next_inst(next));
        }
        let step = end.map_or(STRIDE, |end| ((self.sequence(end) - floor) / (run + 1)).min(STRIDE));
        let mut at = inst;
        for i in 1..=run {
            self.nodes[at].sequence = floor + i * step;
            at = self.next_inst(at).unwrap_or(at);
        }
    }

    /// Moves `first` and all after it, with their debug records, to the end of `to`, which has no terminator.
    pub(super) fn transfer_tail(&mut self, first: Inst, to: Block) {
        let from = self.block_of(first);
        let (last, end) = (self.last_inst(from), self.last_inst(to));
        self.join(from, self.prev_inst(first), None);
        self.join(to, end, Some(first));
        self.join(to, last, None);
        self.adopt_trailing_records(to, first);
        let (mut sequence, mut next) = (end.map_or(0, |end| self.sequence(end)), Some(first));
        while let Some(inst) = next {
            sequence += STRIDE;
            (self.nodes[inst].block, self.nodes[inst].sequence) = (to.into(), sequence);
            next = self.next_inst(inst);
        }
    }
}
