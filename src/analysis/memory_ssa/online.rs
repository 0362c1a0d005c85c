//! Memory SSA that is built during a walk down the dominator tree, for a pass that rewrites as it goes.
//!
//! Each write is chained to the version before it when the walk passes it. A block starts with a phi unless all its
//! predecessors have been walked and end in one version. An erased write stays in the chain and is passed over, and
//! edges may go, so the pass reports no edits.
//!
//! It also remembers the accesses to each address. So a load whose address is new finds at once that there is nothing
//! to search for, as long as the pass has made equal addresses one value.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

use super::MemoryAccess;
use super::available::writes_back;
use super::walk::{Between, Interval, Versions};
use crate::analysis::alias::{AliasAnalysis, Location};
use crate::ir::{Block, Context, DomTree, Function, Inst, Op, Value};

#[derive(Clone, Copy, Default)]
struct InstRecord {
    /// For an access, the version before it.
    before: Option<MemoryAccess>,
    /// For an access, the one to the same address that dominates it.
    older: PackedOption<Inst>,
    /// For an address, the last access to it.
    latest: PackedOption<Inst>,
}

#[derive(Clone, Copy, Default)]
struct BlockRecord {
    start: Option<MemoryAccess>,
    end: Option<MemoryAccess>,
    /// Whether the walk has left the block. Until then, `end` is from a look ahead.
    is_walked: bool,
}

/// The versions of memory up to the place that a walk has reached. See [`MemorySsa`](super::MemorySsa) for the form
/// that is built at once.
#[derive(Default)]
pub struct OnlineMemorySsa {
    current: Option<MemoryAccess>,
    insts: Vec<InstRecord>,
    blocks: Vec<BlockRecord>,
    /// The last access to each address that is not an instruction.
    latest: FxHashMap<Value, PackedOption<Inst>>,
}

impl Versions for OnlineMemorySsa {
    #[inline]
    fn before(&self, _: &Function, write: Inst) -> MemoryAccess {
        self.insts[write.index()].before.unwrap_or(MemoryAccess::LiveOnEntry)
    }

    /// Chains the writes of the block now, if the walk has yet to.
    fn after_block(&mut self, ctx: &Context, func: &Function, block: Block) -> Option<MemoryAccess> {
        let record = self.blocks[block.index()];
        if record.end.is_none() {
            let mut version = record.start.unwrap_or(MemoryAccess::Phi(block));
            for write in func.body(block).filter(|&inst| func.effects(ctx, inst).memory.writes()) {
                self.insts[write.index()].before = Some(version);
                version = MemoryAccess::Def(write);
            }
            self.blocks[block.index()].end = Some(version);
        }
        self.blocks[block.index()].end
    }
}

impl OnlineMemorySsa {
    /// Starts a walk of `func`, and keeps the memory of the last one.
    pub fn reset(&mut self, func: &Function) {
        self.insts.clear();
        self.grow(func);
        self.blocks.clear();
        self.blocks.resize(func.block_capacity(), BlockRecord::default());
        self.latest.clear();
        self.latest.shrink_to(func.inst_count());
    }

    /// Makes room for instructions that were added.
    pub fn grow(&mut self, func: &Function) {
        self.insts.resize(func.inst_capacity(), InstRecord::default());
    }

    /// Says that the walk is at the start of `block`.
    pub fn enter(&mut self, func: &Function, block: Block) {
        let mut ends = func.preds(block).iter().map(|pred| {
            let record = self.blocks[pred.index()];
            record.end.filter(|_| record.is_walked)
        });
        let first = ends.next().flatten();
        let shared = first.filter(|_| ends.all(|end| end == first));
        self.current = shared.or(Some(MemoryAccess::Phi(block)));
        self.blocks[block.index()].start = self.current;
    }

    /// Says that the walk is at the end of `block`.
    pub fn leave(&mut self, block: Block) {
        let record = &mut self.blocks[block.index()];
        record.end = self.current;
        record.is_walked = true;
    }

    /// Says that the walk has passed an instruction that reads memory.
    #[inline]
    pub fn note_read(&mut self, inst: Inst) {
        self.insts[inst.index()].before = self.current;
    }

    /// Says that the walk has passed an instruction that may write memory.
    #[inline]
    pub fn note_write(&mut self, inst: Inst) {
        self.note_read(inst);
        self.current = Some(MemoryAccess::Def(inst));
    }

    /// Whether two instructions that were noted see the same version.
    pub fn saw_same_state(&self, first: Inst, second: Inst) -> bool {
        self.insts[first.index()].before == self.insts[second.index()].before
    }

    /// The writes that run just before the walk's place on every path, last first. Some may have been erased.
    #[inline]
    pub fn last_writes(&self) -> impl Iterator<Item = Inst> + '_ {
        let write = |version: Option<MemoryAccess>| match version {
            Some(MemoryAccess::Def(write)) => Some(write),
            _ => None,
        };
        std::iter::successors(write(self.current), move |later| {
            write(self.insts[later.index()].before)
        })
    }

    /// The nearest access to `address` that dominates `access`, which takes its place for those that follow.
    #[inline]
    pub fn note_address(&mut self, func: &Function, dom: &DomTree, access: Inst, address: Value) -> Option<Inst> {
        let latest = match address.as_inst() {
            Some(inst) => &mut self.insts[inst.index()].latest,
            None => self.latest.entry(address).or_default(),
        };
        let latest = std::mem::replace(latest, access.into()).expand();
        let earlier = self
            .accesses_from(latest)
            .find(|&other| still_dominates(func, dom, other, access));
        self.insts[access.index()].older = earlier.into();
        earlier
    }

    /// The nearest access to `address` that dominates `place`, where the walk is. It looks at a few only.
    pub fn last_access(&self, func: &Function, dom: &DomTree, address: Value, place: Inst) -> Option<Inst> {
        const ACCESS_BUDGET: usize = 8;
        let latest = match address.as_inst() {
            Some(inst) => self.insts[inst.index()].latest,
            None => *self.latest.get(&address)?,
        };
        let mut accesses = self.accesses_from(latest.expand()).take(ACCESS_BUDGET);
        accesses.find(|&other| still_dominates(func, dom, other, place))
    }

    /// `latest`, and then the older accesses to its address.
    #[inline]
    fn accesses_from(&self, latest: Option<Inst>) -> impl Iterator<Item = Inst> {
        std::iter::successors(latest, |later| self.insts[later.index()].older.expand())
    }

    /// Whether `location`, at the walk's place, is as it was just after `earlier`. Its address dominates that.
    pub fn is_unchanged_since(
        &mut self,
        ctx: &Context,
        func: &Function,
        dom: &DomTree,
        alias: &AliasAnalysis,
        earlier: Inst,
        location: Location,
    ) -> bool {
        let (Some(start), Some(end)) = (self.version_after(func, earlier), self.current) else {
            return false;
        };
        let interval = Interval {
            earlier: start,
            later: end,
        };
        Between {
            ctx,
            func,
            dom,
            alias,
            earlier,
        }
        .is_unchanged(self, interval, location)
    }

    fn version_after(&self, func: &Function, access: Inst) -> Option<MemoryAccess> {
        match func.op(access) {
            Op::Load(_) => self.insts[access.index()].before,
            _ => Some(MemoryAccess::Def(access)),
        }
    }

    /// Whether nothing at all has been written between `earlier` and the walk's place. It makes no search.
    pub fn is_version_after(&self, func: &Function, earlier: Inst) -> bool {
        self.version_after(func, earlier) == self.current
    }

    /// Whether `store` writes the value, and the type, that the `earlier` access to its address left there.
    #[inline]
    pub fn writes_back(ctx: &Context, func: &Function, earlier: Inst, store: Inst) -> bool {
        writes_back(ctx, func, earlier, store)
    }
}

/// Whether an access that the walk has passed is still there, and dominates `place`.
#[inline]
fn still_dominates(func: &Function, dom: &DomTree, access: Inst, place: Inst) -> bool {
    func.contains(access) && dom.dominates(func.block_of(access), func.block_of(place))
}
