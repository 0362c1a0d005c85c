//! A run in progress, and the ways in which its frames end. The stack of frames is not the host's.

use std::rc::Rc;

use super::code::{Callee, Code, Site};
use super::error::{RunError, StackFrame, Stop, undefined};
use super::frame::{Activation, Frame};
use super::host::{Builtin, Externals};
use super::program::Program;
use super::state::State;
use super::word::Word;
use crate::ir::Module;
use crate::text::Names;

/// The most frames that an error shows.
const STACK_TRACE_BUDGET: usize = 32;

pub(super) struct Machine<'a> {
    pub program: Program<'a>,
    pub state: State,
    pub externals: Option<Box<dyn Externals + 'a>>,
    /// What a call to each global leads to, once one has been made.
    pub callees: Vec<Option<Rc<Callee>>>,
    pub builtins: Vec<Option<Builtin>>,
    pub frames: Vec<Frame>,
    /// The arguments or the result of the call in progress.
    pub words: Vec<Word>,
    /// Whether the globals have been placed, once that has been tried.
    loaded: Option<Result<(), Stop>>,
    /// Whether errors go without a call stack.
    pub quiet: bool,
}

impl<'a> Machine<'a> {
    pub fn new(module: &'a Module, memory_limit: u64) -> Self {
        let globals = module.ctx.global_capacity();
        Self {
            program: Program::new(module),
            state: State::new(&module.ctx, memory_limit),
            externals: None,
            callees: vec![None; globals],
            builtins: vec![None; globals],
            frames: Vec::new(),
            words: Vec::new(),
            loaded: None,
            quiet: false,
        }
    }

    pub fn has_started(&self) -> bool {
        self.loaded.is_some()
    }

    /// Places the globals, the first time.
    pub fn load(&mut self) -> Result<(), Stop> {
        self.loaded
            .get_or_insert_with(|| self.program.load(&mut self.state.memory))
            .clone()
    }

    /// `stop` with the call stack.
    pub fn explain(&self, mut stop: Stop) -> RunError {
        if self.frames.iter().any(|frame| frame.activation.will_return()) {
            stop = stop.within_call_that_returns();
        }
        let shown = if self.quiet { 0 } else { STACK_TRACE_BUDGET };
        let frames = self.frames.iter().rev().take(shown);
        RunError {
            stack: frames.filter_map(|frame| self.describe(frame)).collect(),
            stop,
        }
    }

    fn describe(&self, frame: &Frame) -> Option<StackFrame> {
        let ctx = self.program.ctx;
        let func = self.program.module.bodies.get(frame.code.function)?;
        let inst = frame.code.lines[frame.pc].inst;
        Some(StackFrame {
            function: func.name(ctx).to_owned(),
            instruction: Names::new(ctx, func).inst(inst),
            location: func.location(inst).and_then(|location| ctx.source_location(location)),
        })
    }

    /// Adds a frame, whose cost has been charged, at the first step of `code`.
    pub fn push_frame(&mut self, activation: Activation, code: Rc<Code>, regs: Vec<Word>) -> &mut Frame {
        let priced = if self.program.platform.is_some() { regs.len() } else { 0 };
        code.active_calls.set(code.active_calls.get() + 1);
        self.state.counts.cost += code.entry_cost;
        let depth = self.frames.len() + 1;
        self.frames.push_mut(Frame {
            code,
            regs,
            ready: vec![0; priced],
            pc: 0,
            depth,
            varargs: Word::ZERO,
            activation,
            jump_targets: Vec::new(),
            coroutine: None,
        })
    }

    /// Removes the innermost frame and ends its call, which it gives.
    pub fn pop_frame(&mut self) -> Option<Activation> {
        let Frame {
            code, regs, activation, ..
        } = self.frames.pop()?;
        self.state.memory.used -= code.frame_cost();
        code.active_calls.set(code.active_calls.get() - 1);
        code.spare_frames.borrow_mut().push(regs);
        self.end_call(&activation);
        Some(activation)
    }

    /// Ends the promises and the stack slots of a call that the innermost frame has made.
    pub fn end_call(&mut self, activation: &Activation) {
        let memory = &mut self.state.memory;
        memory.loans.truncate(&mut memory.objects, activation.loans);
        memory.fences.truncate(activation.fences);
        memory.scopes.end_call(self.frames.len());
        memory.pop_stack(activation.stack);
        self.state.thread = activation.thread;
    }

    /// Returns from the innermost frame with the result in `self.words`.
    pub fn leave(&mut self) -> Result<(), Stop> {
        if let Some(frame) = self.frames.last() {
            frame.activation.check_result(&mut self.state.memory, &mut self.words)?;
        }
        match self.pop_frame() {
            Some(activation) => self.deliver(&activation.site),
            None => Ok(()),
        }
    }

    /// Goes on after the innermost frame's call at `site`, with the result in `self.words`.
    pub fn deliver(&mut self, site: &Site) -> Result<(), Stop> {
        let Some(frame) = self.frames.last_mut() else {
            return Ok(());
        };
        frame.regs[site.result.words()].copy_from_slice(&self.words[..site.result.shape.words as usize]);
        frame.pc = match &site.landing {
            Some(landing) => self
                .state
                .follow(&frame.code, landing.edge, &mut frame.regs, &mut frame.ready)?,
            None => frame.pc + 1,
        };
        Ok(())
    }

    /// As [`Self::deliver`], for a result that is one word or none.
    pub fn deliver_word(&mut self, site: &Site, word: Word) -> Result<(), Stop> {
        self.words.clear();
        self.words.extend(site.result.shape.filled_with(word));
        self.deliver(site)
    }

    /// The first word of an argument of the call in progress.
    pub fn argument(&self, site: &Site, position: usize) -> Result<Word, Stop> {
        match site.args.get(position) {
            Some(arg) if arg.shape.words != 0 => Ok(self.words[site.starts[position]]),
            _ => undefined("a built-in function is given too few arguments"),
        }
    }
}
