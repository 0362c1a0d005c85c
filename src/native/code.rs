//! The machine code of one function, and what it refers to, before it has a place among the others.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::isa::unwind::systemv::UnwindInfo;
use indexmap::IndexSet;

use super::source::SourcePlace;
use super::stubs::Stub;
use crate::ir::{Global, Value};

/// The JIT's routine that takes the address of a thread-local variable's symbol, and gives this thread's copy.
pub(super) const THREAD_LOCAL_ROUTINE: &str = "swpp.thread_local";

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Referent {
    Global(Global),
    /// A function of the C library, or of the compiler's support library.
    Routine(String),
    Stub(Stub),
}

pub(super) struct Reference {
    pub offset: u32,
    pub kind: Reloc,
    pub referent: Referent,
    pub addend: i64,
}

/// What a landing pad takes. Types are numbered from 1, by their positions in [`Handlers::types`].
pub(super) enum Clause {
    Catch(u32),
    /// Any exception but those of these types.
    Filter(Vec<u32>),
    Cleanup,
}

/// A call that has a landing pad.
pub(super) struct CallSite {
    pub return_offset: u32,
    pub pad_offset: u32,
    /// An index into [`Handlers::pads`].
    pub pad: usize,
}

#[derive(Default)]
pub(super) struct Handlers {
    pub types: IndexSet<Value>,
    pub pads: Vec<Vec<Clause>>,
    /// In the order of the code.
    pub call_sites: Vec<CallSite>,
}

/// From this offset on, the code belongs to this place; to none in particular where the line is 0.
pub(super) struct Line {
    pub offset: u32,
    pub place: SourcePlace,
}

/// A call during which a collector may run.
pub(super) struct Safepoint {
    pub return_offset: u32,
    /// Where each live reference lies, from the frame pointer.
    pub roots: Vec<i32>,
}

pub(super) struct Code {
    pub bytes: Vec<u8>,
    pub align: u64,
    pub references: Vec<Reference>,
    pub frame_description: Option<UnwindInfo>,
    pub handlers: Handlers,
    pub lines: Vec<Line>,
    pub safepoints: Vec<Safepoint>,
}
