//! Blocks, terminators, and the usual statements made of them.

use std::panic::Location;

use super::FunctionBuilder;
use crate::ir::{Block, Op, Type, Value};

impl FunctionBuilder<'_> {
    /// Adds an empty block. Names need not differ.
    #[track_caller]
    pub fn block(&mut self, name: &str) -> Block {
        let block = self.func.add_block();
        self.func.set_block_name(block, name);
        self.block_callers[block] = Some(Location::caller());
        block
    }

    /// Goes on writing at the end of `block`. The block that is left may be finished later.
    #[track_caller]
    pub fn switch_to(&mut self, block: Block) {
        if self.check_blocks(&[block]) {
            self.block = block;
        }
    }

    /// The block that is being written.
    pub fn current_block(&self) -> Block {
        self.block
    }

    /// Whether the current block has ended, so that nothing more can go in it.
    pub fn is_terminated(&self) -> bool {
        self.func.try_terminator(self.block).is_some()
    }

    /// Ends the block with a jump.
    #[track_caller]
    pub fn jump(&mut self, to: Block) {
        self.terminate(Op::Jump, &[], &[to]);
    }

    /// Ends the block with a branch on an `i1`.
    #[track_caller]
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.terminate(Op::Branch, &[condition], &[if_true, if_false]);
    }

    /// Ends the block with a branch on an integer.
    #[track_caller]
    pub fn switch(&mut self, value: Value, cases: &[(i128, Block)], default: Block) {
        let (mut operands, mut succs) = (vec![value], vec![default]);
        for &(case, block) in cases {
            operands.push(self.int(self.type_of(value), case));
            succs.push(block);
        }
        self.terminate(Op::Switch, &operands, &succs);
    }

    /// Ends the block by returning a value.
    #[track_caller]
    pub fn ret(&mut self, value: Value) {
        self.terminate(Op::Return, &[value], &[]);
    }

    /// Ends the block by returning from a `void` function.
    #[track_caller]
    pub fn ret_void(&mut self) {
        self.terminate(Op::Return, &[], &[]);
    }

    /// Ends the block with a promise that control never gets here.
    #[track_caller]
    pub fn unreachable(&mut self) {
        self.terminate(Op::Unreachable, &[], &[]);
    }

    /// Writes `if condition { then }`, and goes on after it.
    #[track_caller]
    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let (inside, after) = (self.block("then"), self.block("endif"));
        self.branch(condition, inside, after);
        self.fill(inside, then, after);
        self.resume_at(after);
    }

    /// Writes `if condition { then } else { otherwise }`, and goes on after it.
    #[track_caller]
    pub fn if_else(&mut self, condition: Value, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let (first, second, after) = (self.block("then"), self.block("else"), self.block("endif"));
        self.branch(condition, first, second);
        self.fill(first, then, after);
        self.fill(second, otherwise, after);
        self.resume_at(after);
    }

    /// Writes `while condition { body }`, and goes on after it. For `break` and `continue`, make the blocks yourself.
    #[track_caller]
    pub fn while_loop(&mut self, condition: impl FnOnce(&mut Self) -> Value, body: impl FnOnce(&mut Self)) {
        let (header, inside, after) = (self.block("while"), self.block("do"), self.block("done"));
        self.jump(header);
        self.switch_to(header);
        let more = condition(self);
        self.branch(more, inside, after);
        self.fill(inside, body, header);
        self.resume_at(after);
    }

    #[track_caller]
    fn fill(&mut self, block: Block, write: impl FnOnce(&mut Self), next: Block) {
        self.resume_at(block);
        write(self);
        if !self.is_terminated() {
            self.jump(next);
        }
    }

    /// Switches to `block`, and puts it next in the text, so that nested statements read in the order of the source.
    fn resume_at(&mut self, block: Block) {
        self.func.move_block(block, Some(self.block));
        self.block = block;
    }

    #[track_caller]
    fn check_blocks(&mut self, blocks: &[Block]) -> bool {
        let fine = blocks.iter().all(|&block| self.func.contains_block(block));
        if !fine {
            self.mistake("a block belongs to another function", Type::I64);
        }
        fine
    }

    #[track_caller]
    fn terminate(&mut self, op: Op, operands: &[Value], succs: &[Block]) {
        self.ensure_open();
        let into_entry = succs.contains(&self.func.entry());
        if into_entry {
            self.mistake("nothing may branch to the entry block: start the loop in a new block", Type::I64);
        }
        let inst = match !into_entry && self.check_operands(operands) && self.check_blocks(succs) {
            true => self.func.set_terminator(self.block, op, Type::VOID, operands, succs),
            false => self.func.set_unreachable(self.block),
        };
        self.func.set_location(inst, self.location);
        self.inst_callers[inst] = Some(Location::caller());
    }
}
