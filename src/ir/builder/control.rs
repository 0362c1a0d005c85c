//! Blocks, terminators, and the usual statements made of them.

use std::panic::Location;

use super::FunctionBuilder;
use crate::ir::{Block, Constant, Inst, Op, Type, Value};

/// An `if` statement that is being written; see [`FunctionBuilder::begin_if`].
#[derive(Debug)]
#[must_use = "end it with `end_if`"]
pub struct If {
    otherwise: Block,
    /// Where both arms meet, once there is an `else`.
    after: Option<Block>,
}

/// A loop that is being written; see [`FunctionBuilder::begin_loop`].
#[derive(Clone, Copy, Debug)]
#[must_use = "end it with `end_loop`"]
#[non_exhaustive]
pub struct Loop {
    /// Where `continue` jumps.
    pub header: Block,
    /// Where `break` jumps.
    pub exit: Block,
}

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
        if !self.check_operands(&[value]) {
            return self.unreachable();
        }
        let mut operands = vec![value];
        let mut succs = vec![default];
        for &(case, block) in cases {
            operands.push(self.int(self.type_of(value), case));
            succs.push(block);
        }
        self.terminate(Op::Switch, &operands, &succs);
    }

    /// The address of a block, for [`Self::indirect_jump`]. It is a constant, so a table may hold it.
    #[track_caller]
    pub fn block_address(&mut self, block: Block) -> Value {
        if block == self.func.entry() {
            return self.mistake("the entry block has no address", Type::PTR);
        }
        if !self.check_blocks(&[block]) {
            return self.ctx().poison(Type::PTR);
        }
        let label = self.ctx().string(block.to_string());
        self.func.set_address_label(block, Some(label));
        self.ctx()
            .intern_constant(Constant::BlockAddress(self.func.global(), label))
    }

    /// Ends the block with a jump to an address, which must be that of one of `targets`.
    #[track_caller]
    pub fn indirect_jump(&mut self, address: Value, targets: &[Block]) {
        self.terminate(Op::IndirectBr, &[address], targets);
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

    /// Starts `if condition {`. Unlike a closure, what follows may borrow the front end and return errors.
    #[track_caller]
    pub fn begin_if(&mut self, condition: Value) -> If {
        let (then, otherwise) = (self.block("then"), self.block("endif"));
        self.branch(condition, then, otherwise);
        self.resume_at(then);
        If { otherwise, after: None }
    }

    /// Writes `} else {`.
    #[track_caller]
    pub fn begin_else(&mut self, statement: &mut If) {
        if statement.after.is_some() {
            self.report("this `if` already has an `else`");
            return;
        }
        let after = *statement.after.insert(self.block("endif"));
        self.func.set_block_name(statement.otherwise, "else");
        self.leave(after, statement.otherwise);
    }

    /// Ends an `if`, and goes on after it.
    #[track_caller]
    pub fn end_if(&mut self, statement: If) {
        let after = statement.after.unwrap_or(statement.otherwise);
        self.leave(after, after);
    }

    /// Starts `loop {`. It is left by [`Self::break_unless`], or by a jump to its [exit](Loop::exit).
    #[track_caller]
    pub fn begin_loop(&mut self) -> Loop {
        let (header, exit) = (self.block("while"), self.block("done"));
        self.jump(header);
        self.resume_at(header);
        Loop { header, exit }
    }

    /// Leaves a loop unless `condition` holds.
    #[track_caller]
    pub fn break_unless(&mut self, statement: Loop, condition: Value) {
        let inside = self.block("do");
        self.branch(condition, inside, statement.exit);
        self.resume_at(inside);
    }

    /// Jumps back to the start of a loop, and goes on after it.
    #[track_caller]
    pub fn end_loop(&mut self, statement: Loop) {
        self.leave(statement.header, statement.exit);
    }

    /// Writes `if condition { then }`, and goes on after it.
    #[track_caller]
    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let statement = self.begin_if(condition);
        then(self);
        self.end_if(statement);
    }

    /// Writes `if condition { then } else { otherwise }`, and goes on after it.
    #[track_caller]
    pub fn if_else(&mut self, condition: Value, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let mut statement = self.begin_if(condition);
        then(self);
        self.begin_else(&mut statement);
        otherwise(self);
        self.end_if(statement);
    }

    /// Writes `while condition { body }`, and goes on after it. For `break` and `continue`, use [`Self::begin_loop`].
    #[track_caller]
    pub fn while_loop(&mut self, condition: impl FnOnce(&mut Self) -> Value, body: impl FnOnce(&mut Self)) {
        let statement = self.begin_loop();
        let more = condition(self);
        self.break_unless(statement, more);
        body(self);
        self.end_loop(statement);
    }

    /// Ends the current block, if it is open, with a jump to `to`, and goes on in `next`.
    #[track_caller]
    fn leave(&mut self, to: Block, next: Block) {
        if !self.is_terminated() {
            self.jump(to);
        }
        if self.check_blocks(&[next]) {
            self.resume_at(next);
        }
    }

    /// Switches to `block`, and puts it next in the text, so that nested statements read in the order of the source.
    pub(super) fn resume_at(&mut self, block: Block) {
        self.func.move_block(block, Some(self.block));
        self.block = block;
    }

    #[track_caller]
    pub(super) fn check_blocks(&mut self, blocks: &[Block]) -> bool {
        let fine = blocks.iter().all(|&block| self.func.contains_block(block));
        if !fine {
            self.report("a block belongs to another function");
        }
        fine
    }

    #[track_caller]
    pub(super) fn terminate(&mut self, op: Op, operands: &[Value], succs: &[Block]) {
        self.terminate_with(op, Type::VOID, operands, succs);
    }

    /// Ends the block, and gives its terminator. After a mistake it ends with `unreachable`, and gives none.
    #[track_caller]
    pub(super) fn terminate_with(&mut self, op: Op, ty: Type, operands: &[Value], succs: &[Block]) -> Option<Inst> {
        self.ensure_open();
        let into_entry = succs.contains(&self.func.entry());
        if into_entry {
            self.report("nothing may branch to the entry block: start the loop in a new block");
        }
        if into_entry || !self.check_operands(operands) || !self.check_blocks(succs) {
            self.func.set_unreachable(self.block);
            return None;
        }
        let inst = self.func.set_terminator(self.block, op, ty, operands, succs);
        self.func.set_location(inst, self.location);
        self.inst_callers[inst] = Some(Location::caller());
        if matches!(op, Op::Branch | Op::Switch) {
            self.last_branch = Some(inst);
        }
        Some(inst)
    }
}
