//! Everything that a step may change, apart from its own frame.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::code::{Code, Move, Site};
use super::cost::Counts;
use super::error::Stop;
use super::memory::Memory;
use super::varargs::ListLayout;
use super::word::Word;
use crate::ir::Context;

#[derive(Default)]
pub(super) struct Streams {
    pub stdin: Vec<u8>,
    /// How many bytes of the input have been read.
    pub consumed: usize,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Exceptions {
    pub in_flight: Word,
    /// The selectors of each exception's type and its bases, by the exception's address.
    pub types: FxHashMap<u64, Vec<u32>>,
    /// Those whose handlers are running.
    pub caught: Vec<Word>,
}

/// A coroutine as it was when it suspended.
pub(super) struct Suspended {
    pub code: Rc<Code>,
    pub regs: Vec<Word>,
    pub pc: usize,
    pub site: Rc<Site>,
    /// The objects that are its slots.
    pub slots: Vec<usize>,
    pub is_final: bool,
}

pub(super) struct State {
    pub memory: Memory,
    pub counts: Counts,
    /// The number of instructions at which the run stops.
    pub fuel: u64,
    pub streams: Streams,
    pub exceptions: Exceptions,
    pub last_jump_token: u64,
    /// By the addresses of their handles.
    pub suspended: FxHashMap<u64, Suspended>,
    /// How many resumptions of coroutines are in progress.
    pub thread: u64,
    pub list_layout: ListLayout,
}

impl State {
    pub fn new(ctx: &Context, memory_limit: u64) -> Self {
        Self {
            memory: Memory::new(ctx.layout(), memory_limit),
            counts: Counts::default(),
            fuel: 0,
            streams: Streams::default(),
            exceptions: Exceptions::default(),
            last_jump_token: 0,
            suspended: FxHashMap::default(),
            thread: 0,
            list_layout: ListLayout::new(ctx),
        }
    }

    /// Goes back to the memory's checkpoint, before anything had run.
    pub fn restore(&mut self) {
        self.memory.restore();
        self.counts = Counts::default();
        self.streams = Streams::default();
        self.exceptions = Exceptions::default();
        self.last_jump_token = 0;
        self.suspended.clear();
    }

    /// Moves along an edge, and gives the first step beyond it.
    #[inline(always)]
    pub fn follow(&mut self, code: &Code, edge: u32, regs: &mut [Word], ready: &mut [u64]) -> Result<usize, Stop> {
        let edge = &code.edges[edge as usize];
        for &Move { to, from } in &edge.moves {
            regs[to as usize] = regs[from as usize];
        }
        if !ready.is_empty() {
            for &Move { to, from } in &edge.moves {
                ready[to as usize] = ready[from as usize];
            }
            self.counts.cost += u64::from(edge.cost);
        }
        self.counts.instructions += u64::from(edge.phis);
        if self.counts.instructions > self.fuel {
            Err(Stop::OutOfFuel)
        } else {
            Ok(edge.target as usize)
        }
    }
}
