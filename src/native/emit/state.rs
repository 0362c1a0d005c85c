//! What is known while one function is put in Cranelift's IR. The other files each add the methods for one subject.

use cranelift_codegen::ir::{self as clif, ExternalName, InstBuilder, MemFlagsData, TrapCode, UserExternalName};
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use cranelift_frontend::FunctionBuilder;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::frequency::BlockFrequency;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Block, Context, DomTree, Edge, Function, Inst, Md, Type, Value};
use crate::native::abi::Abi;
use crate::native::code::{Handlers, Referent};
use crate::native::error::Supported;
use crate::native::machine::Machine;
use crate::native::program::Program;
use crate::native::scalar::{POINTER, Scalar, Scalars, layout};

pub(super) const TRAP: TrapCode = TrapCode::unwrap_user(1);
/// The flags of an access that is neither volatile nor atomic.
pub(super) const PLAIN: MemFlagsData = MemFlagsData::new().with_notrap();

pub(super) type Lanes = SmallVec<[clif::Value; 2]>;

/// A vector in vector registers. Lanes beyond its length hold anything. A lane of `i1` is all ones or all zeros.
#[derive(Clone)]
pub(super) struct Vector {
    pub register: clif::Type,
    pub chunks: SmallVec<[clif::Value; 2]>,
}

/// A stack slot of fixed size.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub place: SlotPlace,
    pub align: u64,
}

#[derive(Clone, Copy)]
pub(super) enum SlotPlace {
    InFrame(clif::StackSlot),
    /// So many bytes below where a frame that moves began.
    BelowFrame(u32),
}

/// How a value of the IR is held.
#[derive(Clone)]
pub(super) enum Held {
    Lanes(Lanes),
    Vector(Vector),
    Sum(Sum),
}

/// A value that is worked out where it is used; see `address.rs`.
#[derive(Clone, Copy)]
pub(super) struct Sum {
    pub base: Base,
    pub offset: i32,
}

#[derive(Clone, Copy)]
pub(super) enum Base {
    Value(clif::Value),
    /// The address of a slot.
    Slot(Slot),
}

impl Sum {
    pub fn of(base: clif::Value, offset: i32) -> Self {
        let base = Base::Value(base);
        Self { base, offset }
    }
}

/// A sum that has been added up, for the rest of a block and for those that the block dominates.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub block: Block,
    pub value: clif::Value,
}

/// A block that has yet to be filled with the jump along an edge.
#[derive(Clone, Copy)]
pub(super) struct EdgeBlock {
    pub block: clif::Block,
    pub edge: Edge,
}

/// The constants that are made before a loop.
#[derive(Clone)]
pub(super) struct LoopConstants {
    pub made: Vec<clif::Inst>,
    /// How many more may be.
    pub room: usize,
}

/// What one of Cranelift's blocks is part of.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    /// The block of the IR; none for the block of an edge.
    pub block: Option<Block>,
    /// The innermost loop.
    pub within: Option<Loop>,
    pub frequency: f64,
}

impl Default for Held {
    fn default() -> Self {
        Self::Lanes(Lanes::new())
    }
}

/// What a relocation in Cranelift's output stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::native) enum External {
    Linked(Referent),
    /// The code that ends a `musttail` call.
    TailCall {
        stack_words: u32,
    },
    /// Not an address but a number: the distance from the stack pointer to the frame pointer, after the prologue.
    FrameSize,
    /// Likewise, [`Notes::slot_bytes`].
    SlotBytes,
}

/// What is needed to make sense of the compiled code.
#[derive(Default)]
pub(in crate::native) struct Notes {
    pub externals: IndexSet<External>,
    /// The `DILocation` that each of Cranelift's source locations stands for.
    pub locations: Vec<Md>,
    pub handlers: Handlers,
    /// The size of all fixed slots.
    pub slot_bytes: u32,
}

/// How a frame moves; see `frame.rs`.
#[derive(Clone, Copy)]
pub(super) struct MovingFrame {
    /// The alignment that the stack pointer is kept at.
    pub align: u64,
    /// Whether a `longjmp` may return to an earlier copy of the frame, which must then stay as it is.
    pub keeps_copies: bool,
}

/// What a variadic function needs to read its arguments.
pub(super) struct Variadic {
    pub save_area: Slot,
    /// What came in each argument register.
    pub registers: Vec<Option<clif::Value>>,
}

pub(super) struct Emitter<'a> {
    pub program: &'a Program<'a>,
    pub ctx: &'a Context,
    pub machine: Machine,
    pub func: &'a Function,
    pub abi: &'a Abi,
    pub dominators: &'a DomTree,
    pub loops: &'a LoopInfo,
    pub frequency: &'a BlockFrequency,
    pub out: FunctionBuilder<'a>,
    pub notes: Notes,
    /// Whether the processor can put the bytes of vectors in any order.
    pub has_byte_shuffle: bool,
    /// Whether references to collected objects go in stack maps.
    pub has_collector: bool,
    /// Whether the function calls `setjmp`, or another that may return twice.
    pub calls_setjmp: bool,

    /// The block whose code is being made, and the parts of its branch's condition that get none.
    pub current: Block,
    pub junctions: SmallVec<[Inst; 3]>,
    /// The latest of Cranelift's blocks for the current one that dominates all the rest of its code.
    pub main_line: Option<clif::Block>,
    pub args: Vec<Held>,
    pub results: PrimaryMap<Inst, Held>,
    /// The constants that all blocks share, by their type and bits.
    pub immediates: FxHashMap<(clif::Type, i64), clif::Value>,
    /// The sums that phis take, and where each was last added up.
    pub steps: EntitySet<Inst>,
    pub placed: SecondaryMap<Inst, Option<Placed>>,
    pub edge_blocks: SecondaryMap<Block, Vec<EdgeBlock>>,
    pub blocks: SecondaryMap<Block, Option<clif::Block>>,
    pub loop_constants: SecondaryMap<Loop, Option<LoopConstants>>,
    pub origins: SecondaryMap<clif::Block, Origin>,
    /// Each landing pad's index in [`Handlers::pads`].
    pub pads: FxHashMap<Block, u32>,
    pub signatures: FxHashMap<clif::Signature, clif::SigRef>,
    pub symbols: FxHashMap<(ExternalName, bool), clif::GlobalValue>,
    /// How deeply the constant that is being made nests.
    pub depth: u32,

    pub moving_frame: Option<MovingFrame>,
    /// Holds the address at which the result is to be written.
    pub result_address: Option<Slot>,
    pub variadic: Option<Variadic>,
    pub scratch: Option<Slot>,
}

impl Emitter<'_> {
    pub fn block(&self, block: Block) -> clif::Block {
        self.blocks[block].expect("every successor of a reachable block has been made")
    }

    /// A new block for the code of `block`.
    pub fn new_block_of(&mut self, block: Block) -> clif::Block {
        let new = self.out.create_block();
        if block != self.func.entry() && self.frequency.is_cold(block) {
            self.out.set_cold_block(new);
        }
        self.origins[new] = Origin {
            block: Some(block),
            within: self.loops.loop_of(block),
            frequency: self.frequency.of(block),
        };
        new
    }

    /// A further block for the code of the current one.
    pub fn inner_block(&mut self) -> clif::Block {
        self.new_block_of(self.current)
    }

    pub fn scalars(&self, ty: Type) -> Supported<Scalars> {
        Ok(layout(self.ctx, ty)?.scalars)
    }

    /// What each lane of a scalar or a vector is.
    pub fn lane_type(&self, ty: Type) -> Supported<Scalar> {
        Scalar::of(self.ctx, self.ctx.scalar_type(ty))
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.func.type_of(self.ctx, value)
    }

    pub fn register_of(&self, value: clif::Value) -> clif::Type {
        self.out.func.dfg.value_type(value)
    }

    pub fn name_of(&mut self, external: External) -> ExternalName {
        let (index, _) = self.notes.externals.insert_full(external);
        let name = UserExternalName::new(0, index as u32);
        ExternalName::User(self.out.func.declare_imported_user_function(name))
    }

    pub fn symbol(&mut self, external: External, is_thread_local: bool) -> clif::GlobalValue {
        let name = self.name_of(external);
        *self.symbols.entry((name.clone(), is_thread_local)).or_insert_with(|| {
            self.out.create_global_value(clif::GlobalValueData::Symbol {
                name,
                offset: 0.into(),
                colocated: false,
                tls: is_thread_local,
            })
        })
    }

    pub fn address_of(&mut self, external: External) -> clif::Value {
        let symbol = self.symbol(external, false);
        self.out.ins().symbol_value(POINTER, symbol)
    }

    pub fn displace(&mut self, address: clif::Value, bytes: i64) -> clif::Value {
        if bytes == 0 {
            return address;
        }
        let bytes = self.constant_beside(address, bytes);
        self.out.ins().iadd(address, bytes)
    }

    /// Keeps Cranelift from merging or dropping accesses across this point. It makes no code.
    pub fn compiler_barrier(&mut self) {
        self.out.ins().sequence_point();
    }

    /// Gives the instructions after a terminator, which never run, a block to go in.
    pub fn continue_unreachably(&mut self) {
        let beyond = self.inner_block();
        self.out.switch_to_block(beyond);
    }
}

/// One lane, or the first where there is no such lane: a scalar is the same in all, and beyond the end lies poison.
pub(super) fn lane_at(lanes: &[clif::Value], index: usize) -> clif::Value {
    *lanes.get(index).unwrap_or(&lanes[0])
}
