//! One call in progress: its registers, its place, and what it has promised.

use std::rc::Rc;

use super::code::{Callee, Code, Site};
use super::error::{Stop, undefined};
use super::memory::Memory;
use super::promise::Contract;
use super::state::State;
use super::word::{Byte, Word};

/// A call that has begun, and what to undo when it ends.
pub(super) struct Activation {
    pub site: Rc<Site>,
    pub callee: Rc<Callee>,
    /// How much stack was in use, and how many loans and fences there were, before the call.
    pub stack: u64,
    pub loans: usize,
    pub fences: usize,
    pub thread: u64,
    /// The argument that is promised to be the result.
    pub returned: Option<Word>,
}

impl Activation {
    pub fn new(state: &State, site: Rc<Site>, callee: Rc<Callee>) -> Self {
        let memory = &state.memory;
        Self {
            site,
            callee,
            stack: memory.stack_mark(),
            loans: memory.loans.len(),
            fences: memory.fences.len(),
            thread: state.thread,
            returned: None,
        }
    }

    /// What the call site promises, and what the callee does. Both bind.
    pub fn contracts(&self) -> [&Contract; 2] {
        [&self.site.contract, &self.callee.contract]
    }

    pub fn will_return(&self) -> bool {
        self.contracts().iter().any(|contract| contract.will_return)
    }

    pub fn check_result(&self, memory: &mut Memory, words: &mut [Word]) -> Result<(), Stop> {
        let shape = &self.site.result.shape;
        for contract in self.contracts().into_iter().rev() {
            if contract.no_return {
                return undefined("a `noreturn` call returns");
            }
            if let Some(promise) = &contract.result
                && shape.words != 0
            {
                promise.enforce(memory, shape, words)?;
            }
        }
        if let (Some(argument), [result]) = (self.returned, &*words)
            && argument.is_certain()
            && result.is_certain()
            && argument.bits != result.bits
        {
            return undefined("a call does not return its `returned` argument");
        }
        Ok(())
    }

    pub fn check_unwinding(&self) -> Result<(), Stop> {
        if self.contracts().iter().any(|contract| contract.no_unwind) {
            return undefined("an exception leaves a `nounwind` call");
        }
        Ok(())
    }
}

/// What a frame was like when it called `setjmp`.
pub(super) struct JumpTarget {
    /// What was written to the `jmp_buf`, and where that lies.
    pub token: u64,
    pub buffer: u64,
    pub site: Rc<Site>,
    pub pc: usize,
    pub regs: Vec<Word>,
    /// The contents of the frame's stack slots.
    pub slots: Vec<Vec<Byte>>,
    pub stack: u64,
}

/// What the frame of a coroutine has besides.
#[derive(Default)]
pub(super) struct Coroutine {
    pub handle: Word,
    /// The slot that holds the promise until the coroutine begins; null if it has none.
    pub promise: Word,
    /// The objects that are its slots, and that have left the stack at a suspension.
    pub slots: Vec<usize>,
    pub is_resumed: bool,
    /// Whether this frame is on its way from a suspension to its end.
    pub has_suspended: bool,
}

pub(super) struct Frame {
    pub code: Rc<Code>,
    pub regs: Vec<Word>,
    /// When each register's value arrives; empty if there are no prices.
    pub ready: Vec<u64>,
    pub pc: usize,
    /// How many frames there are, this one included.
    pub depth: usize,
    pub varargs: Word,
    pub activation: Activation,
    pub jump_targets: Vec<JumpTarget>,
    pub coroutine: Option<Box<Coroutine>>,
}
