//! A function's body.
//!
//! Every change goes through a method that keeps the use lists, the predecessor lists and the phis in step, and that
//! counts the change in the [`Revision`]. Handles stay valid, and are never reused, until [`Function::compact`].

mod assemble;
mod changes;
mod compact;
mod debug;
mod edges;
mod names;
mod order;
mod reuse;
mod scopes;
mod translate;
mod uses;

use std::sync::atomic::{AtomicU64, Ordering};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

pub(crate) use assemble::{Assembler, Sizes};
pub use debug::{DebugKind, DebugLocation, DebugRecord, RecordId};
pub use edges::Edge;
pub use order::Position;

pub(crate) use translate::Translate;
pub use uses::Use;

use super::entities::Stamp;
use super::table::{self, Table};
use super::{Attributes, Block, Context, Flags, Global, Inst, Md, MdSet, Op, Str, Type, Value, ValueKind};

#[derive(Clone, Copy)]
struct InstData {
    op: Op,
    ty: Type,
    /// The operands are `len` slots from `start`, in the function's one pool.
    start: u32,
    len: u32,
    flags: Flags,
    /// Once the list has grown, its slots have room for `1 << room` operands.
    room: u8,
    /// See [`Function::is_changed`].
    is_changed: bool,
}

const _: () = assert!(size_of::<Op>() == 8 && size_of::<InstData>() == 24 && size_of::<Node>() == 24);

/// Where an instruction sits, and who uses it.
#[derive(Clone, Copy)]
struct Node {
    /// None once erased.
    block: PackedOption<Block>,
    prev: PackedOption<Inst>,
    next: PackedOption<Inst>,
    first_use: u32,
    /// Grows along the block, with gaps. It is 0 for phis.
    sequence: u64,
}

#[derive(Clone, Copy, Default)]
struct BlockData {
    first: PackedOption<Inst>,
    last_phi: PackedOption<Inst>,
    last: PackedOption<Inst>,
    prev: PackedOption<Block>,
    next: PackedOption<Block>,
    preds: edges::Ends,
    succs: edges::Ends,
    live: bool,
}

/// Counts of the changes made to one function, which tell whether a fact about it is still current.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Revision {
    /// Which function this is. A clone or a compacted function is another.
    pub identity: u64,
    /// Changes to blocks and edges.
    pub cfg: u64,
    /// Changes to blocks, edges, and instructions that can touch memory.
    pub memory: u64,
    /// All changes but those to names and debug information.
    pub insts: u64,
}

struct Counters(Revision);

impl Default for Counters {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(Revision {
            identity: NEXT.fetch_add(1, Ordering::Relaxed),
            cfg: 0,
            memory: 0,
            insts: 0,
        })
    }
}

impl Clone for Counters {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// The body of a function: blocks of instructions in SSA form. The first block is the entry.
#[derive(Clone)]
pub struct Function {
    global: Global,
    params: SmallVec<[Type; 4]>,
    ret: Type,
    insts: Table<Inst, InstData>,
    nodes: Table<Inst, Node>,
    blocks: Table<Block, BlockData>,
    first_block: PackedOption<Block>,
    last_block: PackedOption<Block>,
    inst_count: u32,
    block_count: u32,
    operands: uses::Operands,
    edges: edges::Pools,
    /// These two end early where the remaining instructions have none.
    metadata: Vec<MdSet>,
    locations: Vec<PackedOption<Md>>,
    address_labels: SecondaryMap<Block, Option<Str>>,
    /// Optimised builds have neither names nor debug records, and most functions are smaller than the tables for them.
    names: Option<Box<names::Names>>,
    debug: Option<Box<debug::Records>>,
    retired_scopes: Vec<Md>,
    counters: Counters,
    /// The stamp of the builder that made it.
    pub(super) stamp: Option<Stamp>,
}

/// The entry for `inst` in a side table that may end early. It grows by more than one entry at a time.
#[inline]
fn entry<T: Clone + Default>(table: &mut Vec<T>, inst: Inst, inst_capacity: usize) -> &mut T {
    const SPARE: usize = 16;
    if table.len() <= inst.index() {
        table::make_room(table, inst_capacity + SPARE - table.len());
        table.resize(inst_capacity + SPARE, T::default());
    }
    &mut table[inst.index()]
}

impl Function {
    /// A body with no blocks for the function `global`. Panics if that is not a function.
    pub fn new(ctx: &Context, global: Global) -> Self {
        let (ret, params, _) = ctx.signature_types(ctx.function_signature(global));
        Self::with_types(global, ret, params)
    }

    fn with_types(global: Global, ret: Type, params: &[Type]) -> Self {
        Self {
            global,
            params: params.into(),
            ret,
            insts: Table::default(),
            nodes: Table::default(),
            blocks: Table::default(),
            first_block: None.into(),
            last_block: None.into(),
            inst_count: 0,
            block_count: 0,
            operands: uses::Operands::new(params.len()),
            edges: edges::Pools::default(),
            metadata: Vec::new(),
            locations: Vec::new(),
            address_labels: SecondaryMap::new(),
            names: None,
            debug: None,
            retired_scopes: Vec::new(),
            counters: Counters::default(),
            stamp: None,
        }
    }

    /// Makes room for this many more instructions.
    pub fn reserve(&mut self, insts: usize) {
        self.insts.make_room(insts);
        self.nodes.make_room(insts);
        self.operands.make_room(2 * insts);
        // Code usually has a block for every six instructions or so.
        let blocks = insts / 8;
        self.blocks.make_room(blocks);
        self.edges.make_room(4 * blocks);
    }

    /// The function whose body this is.
    #[inline]
    pub fn global(&self) -> Global {
        self.global
    }

    /// The function's name.
    pub fn name<'c>(&self, ctx: &'c Context) -> &'c str {
        ctx.symbol(self.global).name()
    }

    /// The function's attributes.
    #[inline]
    pub fn attrs<'c>(&self, ctx: &'c Context) -> &'c Attributes {
        ctx.function_attrs(self.global)
    }

    /// The types of the arguments, which are the values [`Value::arg`].
    #[inline]
    pub fn params(&self) -> &[Type] {
        &self.params
    }

    /// The type of the result.
    pub fn return_type(&self) -> Type {
        self.ret
    }

    /// How far the function has changed.
    #[inline]
    pub fn revision(&self) -> Revision {
        self.counters.0
    }

    #[inline]
    fn changed(&mut self, inst: Inst) {
        self.insts[inst].is_changed = true;
        self.revised(inst);
    }

    #[inline]
    fn revised(&mut self, inst: Inst) {
        self.counters.0.insts += 1;
        self.counters.0.memory += u64::from(self.op(inst).may_touch_memory());
    }

    #[inline]
    fn changed_cfg(&mut self) {
        self.counters.0.insts += 1;
        self.counters.0.memory += 1;
        self.counters.0.cfg += 1;
    }

    /// How many instructions there are.
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.inst_count as usize
    }

    /// How many blocks there are.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.block_count as usize
    }

    /// One more than the highest index that any instruction has had: the size for a dense side table.
    #[inline]
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    /// One more than the highest index that any block has had.
    #[inline]
    pub fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    /// An instruction's operation.
    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        self.insts[inst].op
    }

    /// The type of an instruction's result; `void` if it has none.
    #[inline]
    pub fn ty(&self, inst: Inst) -> Type {
        self.insts[inst].ty
    }

    /// An instruction's flags.
    #[inline]
    pub fn flags(&self, inst: Inst) -> Flags {
        self.insts[inst].flags
    }

    /// The type of any value.
    #[inline(always)]
    pub fn type_of(&self, ctx: &Context, value: Value) -> Type {
        if let Some(inst) = value.as_inst() {
            return self.ty(inst);
        }
        match value.as_arg() {
            Some(position) => self.params[position],
            None => ctx.constant_type(value),
        }
    }

    /// The operation and operands of the instruction whose result `value` is: the form to match patterns on.
    #[inline]
    pub fn definition(&self, value: Value) -> Option<(Op, &[Value])> {
        value.as_inst().map(|inst| (self.op(inst), self.operands(inst)))
    }

    /// Replaces an instruction's flags.
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        if self.flags(inst) != flags {
            self.insts[inst].flags = flags;
            self.changed(inst);
        }
    }

    /// Replaces an instruction's operation, which must leave it as much a phi or a terminator as it was.
    pub fn set_op(&mut self, inst: Inst, op: Op) {
        let old = self.op(inst);
        if old != op {
            let place = |op: Op| (matches!(op, Op::Phi), op.is_terminator());
            assert!(
                place(old) == place(op),
                "set_op cannot make or unmake a phi or a terminator; insert a new instruction"
            );
            self.changed(inst);
            self.insts[inst].op = op;
            self.changed(inst);
        }
    }

    /// Makes `inst` compute the same value in another way, in place. Its attachments go.
    pub fn rewrite(&mut self, inst: Inst, op: Op, flags: Flags, operands: &[Value]) {
        self.set_op(inst, op);
        self.set_flags(inst, flags);
        self.set_operands(inst, operands);
        self.set_metadata(inst, MdSet::EMPTY);
    }

    /// An instruction's attachments, apart from its location.
    #[inline]
    pub fn metadata(&self, inst: Inst) -> MdSet {
        self.metadata.get(inst.index()).copied().unwrap_or_default()
    }

    /// Replaces an instruction's attachments.
    #[inline]
    pub fn set_metadata(&mut self, inst: Inst, set: MdSet) {
        if self.metadata(inst) != set {
            *entry(&mut self.metadata, inst, self.insts.len()) = set;
            // Some attachments exist only with `-g`, which must not decide what passes look at.
            self.revised(inst);
        }
    }

    /// An instruction's `!dbg` location.
    #[inline]
    pub fn location(&self, inst: Inst) -> Option<Md> {
        self.locations.get(inst.index())?.expand()
    }

    /// Replaces an instruction's location.
    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: Option<Md>) {
        if self.location(inst) != location {
            *entry(&mut self.locations, inst, self.insts.len()) = location.into();
        }
    }

    /// The label by which [`Constant::BlockAddress`](super::Constant::BlockAddress) names a block.
    ///
    /// A block that has one must not be merged into another, copied or bypassed.
    #[inline]
    pub fn address_label(&self, block: Block) -> Option<Str> {
        self.address_labels[block]
    }

    /// Each block that has an [address label](Self::address_label), with that label.
    pub fn labelled_blocks(&self) -> impl Iterator<Item = (Block, Str)> + '_ {
        self.address_labels
            .iter()
            .filter_map(|(block, label)| Some((block, (*label)?)))
            .filter(|it| self.contains_block(it.0))
    }

    /// Says that a block's address is taken under this label, or that it no longer is.
    pub fn set_address_label(&mut self, block: Block, label: Option<Str>) {
        if self.address_label(block) != label {
            self.address_labels[block] = label;
        }
    }

    /// Gives `to` the flags, attachments, location and name of `from`.
    pub fn copy_details(&mut self, from: Inst, to: Inst) {
        self.set_flags(to, self.flags(from));
        self.set_metadata(to, self.metadata(from));
        self.set_location(to, self.location(from));
        self.copy_name(from, to);
    }

    /// Whether `inst` is an instruction of this function that has not been erased.
    #[inline]
    pub fn contains(&self, inst: Inst) -> bool {
        self.nodes.get(inst).is_some_and(|node| node.block.is_some())
    }

    /// Whether `block` is a block of this function that has not been removed.
    #[inline]
    pub fn contains_block(&self, block: Block) -> bool {
        self.blocks.get(block).is_some_and(|data| data.live)
    }

    /// The block and [sequence number](Self::sequence) of an instruction that is in this function, and is followed by
    /// another.
    #[inline(always)]
    pub(super) fn place_within_block(&self, inst: Inst) -> Option<(Block, u64)> {
        let node = self.nodes.get(inst).filter(|node| node.next.is_some())?;
        Some((node.block.expand()?, node.sequence))
    }

    /// Every instruction by index, which is the quickest order where any will do.
    #[inline]
    pub fn insts_unordered(&self) -> impl DoubleEndedIterator<Item = Inst> + '_ {
        self.nodes
            .values()
            .enumerate()
            .filter(|entry| entry.1.block.is_some())
            .map(|entry| Inst::new(entry.0))
    }
}
