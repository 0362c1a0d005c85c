//! A function as the interpreter runs it: a flat list of steps on numbered registers.
//!
//! Constants have registers too, which are filled once, and frames are recycled with them in place. Operations on
//! vectors and aggregates become one step for each lane. Phis become moves on the edges.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use smallvec::SmallVec;

use super::compute::Stride;
use super::cost::Meter;
use super::error::Stop;
use super::floats::Denormal;
use super::promise::{Contract, Promise};
use super::scopes::ScopeClaim;
use super::shape::Shape;
use super::type_tags::TypeTag;
use super::word::{Reg, Word};
use crate::ir::eval::LaneOp;
use crate::ir::{Align, BinaryOp, CastOp, Flags, Global, Inst, IntPredicate, Md, ModRef, Type};

/// What a frame costs against the memory limit, in bytes: so much, and so much for each register.
const FRAME_COST: u64 = 64;
const REGISTER_COST: u64 = 4;

/// The registers of one lane.
#[derive(Clone, Copy, Debug)]
pub(super) struct LaneRegs {
    pub reg: Reg,
    pub words: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Operand {
    pub reg: Reg,
    pub shape: Rc<Shape>,
}

impl Operand {
    pub fn words(&self) -> std::ops::Range<usize> {
        self.reg as usize..(self.reg + self.shape.words) as usize
    }
}

/// The steps that are inline in the main loop work on scalars of at most 64 bits.
pub(super) enum Step {
    Nothing,
    Copy {
        to: Reg,
        from: Reg,
        words: u32,
    },
    Binary {
        op: BinaryOp,
        flags: Flags,
        width: u8,
        to: Reg,
        left: Reg,
        right: Reg,
    },
    Compare {
        predicate: IntPredicate,
        flags: Flags,
        width: u8,
        to: Reg,
        left: Reg,
        right: Reg,
    },
    Resize {
        op: CastOp,
        flags: Flags,
        from_width: u8,
        width: u8,
        to: Reg,
        from: Reg,
    },
    Offset {
        stride: Stride,
        to: Reg,
        base: Reg,
        index: Reg,
    },
    Select {
        to: Reg,
        condition: Reg,
        if_true: Reg,
        if_false: Reg,
    },
    Load {
        to: Reg,
        address: Reg,
        width: u8,
        align: Align,
    },
    Store {
        from: Reg,
        address: Reg,
        width: u8,
        align: Align,
    },
    Lifetime {
        slot: Reg,
        ends: bool,
    },
    Jump {
        edge: u32,
    },
    /// The edge for false follows that for true.
    Branch {
        condition: Reg,
        edge: u32,
    },
    /// Passes over the next `steps` unless the condition holds.
    SkipUnless {
        condition: Reg,
        steps: u32,
    },
    Watch(Box<Watch>),
    Call(Rc<Site>),
    Return {
        from: Reg,
        words: u32,
    },
    Resume {
        exception: Reg,
    },
    Other(Box<OtherStep>),
}

pub(super) enum OtherStep {
    Compute {
        op: LaneOp,
        to: Reg,
        operands: SmallVec<[LaneRegs; 3]>,
    },
    Freeze(Operand),
    Bitcast {
        to: Operand,
        from: Operand,
    },
    /// Copies one lane of `vector` out to `lane`, or in from it.
    Lane {
        vector: Operand,
        lane: Reg,
        index: Operand,
        inserts: bool,
    },
    Alloca {
        to: Reg,
        count: Reg,
        size: u64,
        align: Align,
        dormant: bool,
    },
    Transfer {
        value: Operand,
        address: Reg,
        align: Align,
        access: ModRef,
    },
    MaskPointer {
        to: Reg,
        pointer: Reg,
        mask: Reg,
    },
    Enforce(Operand, Promise),
    /// Undefined unless the register holds true.
    Require(Reg, &'static str),
    /// The cases are in the order of their values.
    Switch {
        value: Operand,
        cases: Vec<Case>,
        default: u32,
    },
    IndirectBr {
        address: Reg,
        targets: Vec<Destination>,
    },
    /// Sets `to` to the next variadic argument's address.
    NextArgument {
        to: Reg,
        list: Reg,
        ty: Type,
    },
    StartArguments {
        list: Reg,
    },
    /// Gives a type to the bytes that have just been stored.
    Retype {
        address: Reg,
        size: u64,
        tag: TypeTag,
    },
    /// Makes a value that has just been loaded poison, if its bytes have another type.
    CheckType {
        address: Reg,
        value: Operand,
        tag: TypeTag,
    },
    DeclareScope(Md),
    ScopedAccess {
        claim: Rc<ScopeClaim>,
        address: Reg,
        size: u64,
        writes: bool,
    },
    KeepOnlyAddress {
        to: Reg,
        pointer: Reg,
    },
    MarkVolatile {
        address: Reg,
    },
    /// Treats the lanes of a float operand or result as a function does that does not keep denormals.
    Denormals {
        value: Operand,
        handling: Denormal,
    },
    /// Notes that passes may assume something here which is not checked.
    Unmodelled,
    Fail(Stop),
}

/// A case of a switch.
pub(super) struct Case {
    /// The first register of its constant.
    pub value: Reg,
    pub edge: u32,
}

/// A block that an `indirectbr` may go to.
pub(super) struct Destination {
    pub address: u64,
    pub edge: u32,
}

/// An access that the refinement check wants to see before it happens.
#[derive(Clone, Copy)]
pub(super) struct Watch {
    pub address: Reg,
    pub size: u64,
    pub writes: bool,
    pub volatile: bool,
    pub loads_pointer: bool,
    pub is_invariant: bool,
}

pub(super) struct Line {
    pub step: Step,
    /// Whether this is the first step of its instruction.
    pub is_first: bool,
    pub inst: Inst,
}

/// A copy of one word.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub to: Reg,
    pub from: Reg,
}

#[derive(Default)]
pub(super) struct Edge {
    pub target: u32,
    /// They may run in order.
    pub moves: Box<[Move]>,
    pub phis: u32,
    pub cost: u32,
}

pub(super) struct Site {
    pub callee: Reg,
    pub direct: Option<Global>,
    /// Whether the callee promises to leave the caller's slots alone.
    pub is_tail: bool,
    /// Whether the call has fast-math flags.
    pub has_flags: bool,
    pub ty: Type,
    pub args: Vec<Operand>,
    /// Where each argument starts once they are gathered into one list.
    pub starts: Vec<usize>,
    pub result: Operand,
    pub contract: Rc<Contract>,
    pub scopes: Option<Rc<ScopeClaim>>,
    pub landing: Option<Landing>,
}

impl Site {
    pub fn starts(args: &[Operand]) -> Vec<usize> {
        let mut next = 0;
        let start = |arg: &Operand| {
            let start = next;
            next += arg.shape.words as usize;
            start
        };
        args.iter().map(start).collect()
    }
}

/// A clause of a landing pad, with the selectors of its types.
pub(super) enum Clause {
    Catch(u32),
    Filter(Vec<u32>),
}

/// Where an `invoke` goes on.
pub(super) struct Landing {
    /// The edge for unwinding follows this one, which is for returning.
    pub edge: u32,
    pub pad: Operand,
    pub cleanup: bool,
    /// Whether the code at the pad looks at the selector, or passes it on.
    pub reads_selector: bool,
    pub clauses: Vec<Clause>,
}

pub(super) struct Code {
    pub function: Global,
    pub lines: Vec<Line>,
    pub edges: Vec<Edge>,
    /// The price of each line; empty if there are no prices.
    pub meters: Vec<Option<Meter>>,
    pub entry_cost: u64,
    pub param_words: usize,
    /// The registers of a new frame.
    pub template: Vec<Word>,
    pub spare_frames: RefCell<Vec<Vec<Word>>>,
    pub active_calls: Cell<u32>,
}

impl Code {
    pub fn frame_cost(&self) -> u64 {
        FRAME_COST + REGISTER_COST * self.template.len() as u64
    }
}

pub(super) enum Implementation {
    Body(Rc<Code>),
    Declared,
    SetJump,
    LongJump,
    Coroutine(CoroutineOp),
}

/// An intrinsic of coroutines that have not been split.
#[derive(Clone, Copy)]
pub(super) enum CoroutineOp {
    Id,
    Alloc,
    Size,
    Begin,
    Save,
    Suspend,
    End,
    IsInRamp,
    /// `llvm.coro.frame` or `llvm.coro.free`: the coroutine's own block.
    Handle,
    Resume,
    Destroy,
    Done,
    Promise,
}

impl CoroutineOp {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.strip_prefix("llvm.coro.")? {
            "id" => Self::Id,
            "alloc" => Self::Alloc,
            "size.i32" | "size.i64" => Self::Size,
            "begin" => Self::Begin,
            "save" => Self::Save,
            "suspend" => Self::Suspend,
            "end" => Self::End,
            "is_in_ramp" => Self::IsInRamp,
            "frame" | "free" => Self::Handle,
            "resume" => Self::Resume,
            "destroy" => Self::Destroy,
            "done" => Self::Done,
            "promise" => Self::Promise,
            _ => return None,
        })
    }
}

pub(super) struct Callee {
    /// None for what a made-up pointer of a refinement check leads to.
    pub global: Option<Global>,
    pub ty: Type,
    pub implementation: Implementation,
    pub contract: Rc<Contract>,
}
