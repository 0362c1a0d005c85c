//! Forwarding loads, and dropping stores of what memory already holds.
//!
//! The walk chains each write to the state of memory before it, and remembers the accesses to each address. Equal
//! addresses are one value by now, so most loads find at once that there is nothing to forward from. For the rest, the
//! chain is followed back along every path to the earlier access, asking of each write whether it is in the way.
//!
//! A path may go round a loop, but never passes what dominates the earlier access, such as the address itself.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::walk::Walk;
use crate::analysis::alias::Location;
use crate::ir::{BinaryOp, Block, CastOp, Context, Cursor, Function, Inst, Intrinsic, MdKind, Op, Type, Value, eval};
use crate::transform::utils::dead::keeps_type;

/// How many writes are asked about between two accesses.
const WRITE_BUDGET: usize = 48;
/// How many edges are followed between two accesses.
const EDGE_BUDGET: usize = 128;
/// How many writes before a load are searched for a wider one that covers it.
const COVER_BUDGET: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Whatever the predecessors of this block leave.
    Start(Block),
    After(Inst),
}

#[derive(Clone, Copy, Default)]
struct InstRecord {
    /// For an access, the state of memory before it.
    before: Option<State>,
    /// For an access, the one to the same address that dominates it.
    older: PackedOption<Inst>,
    /// For an address, the last access to it.
    latest: PackedOption<Inst>,
}

#[derive(Clone, Copy, Default)]
struct BlockRecord {
    start: Option<State>,
    end: Option<State>,
    /// Whether the walk has left the block. Until then, `end` is from a look ahead.
    walked: bool,
    /// The last search that came by.
    search: u32,
}

#[derive(Default)]
pub struct Memory {
    current: Option<State>,
    insts: Vec<InstRecord>,
    blocks: Vec<BlockRecord>,
    /// The last access to each address that is not an instruction.
    latest: FxHashMap<Value, PackedOption<Inst>>,
    searches: u32,
}

impl Memory {
    pub fn reset(&mut self, func: &Function) {
        self.insts.clear();
        self.grow(func);
        self.blocks.clear();
        self.blocks.resize(func.block_capacity(), BlockRecord::default());
        self.latest.clear();
        self.latest.shrink_to(func.inst_count());
        self.searches = 0;
    }

    pub fn grow(&mut self, func: &Function) {
        self.insts.resize(func.inst_capacity(), InstRecord::default());
    }

    pub fn enter(&mut self, func: &Function, block: Block) {
        let left = |pred: &Block| Some(self.blocks[pred.index()]).filter(|record| record.walked)?.end;
        let shared = func
            .preds(block)
            .split_first()
            .and_then(|(first, rest)| left(first).filter(|&state| rest.iter().all(|pred| left(pred) == Some(state))));
        self.current = shared.or(Some(State::Start(block)));
        self.blocks[block.index()].start = self.current;
    }

    pub fn leave(&mut self, block: Block) {
        let record = &mut self.blocks[block.index()];
        (record.end, record.walked) = (self.current, true);
    }

    #[inline]
    pub fn note_read(&mut self, inst: Inst) {
        self.insts[inst.index()].before = self.current;
    }

    pub fn saw_same_state(&self, first: Inst, second: Inst) -> bool {
        self.insts[first.index()].before == self.insts[second.index()].before
    }

    #[inline]
    fn latest(&mut self, address: Value) -> &mut PackedOption<Inst> {
        match address.as_inst() {
            Some(inst) => &mut self.insts[inst.index()].latest,
            None => self.latest.entry(address).or_default(),
        }
    }

    /// The state at the end of a block, whose writes are chained now if the walk has yet to do it.
    fn end_of(&mut self, func: &Function, ctx: &Context, block: Block) -> State {
        let record = self.blocks[block.index()];
        record.end.unwrap_or_else(|| {
            let mut state = record.start.unwrap_or(State::Start(block));
            for inst in func.body(block).filter(|&inst| func.effects(ctx, inst).memory.writes()) {
                self.insts[inst.index()].before = Some(std::mem::replace(&mut state, State::After(inst)));
            }
            *self.blocks[block.index()].end.insert(state)
        })
    }
}

impl Walk<'_> {
    #[inline]
    pub(super) fn note_write(&mut self, inst: Inst) {
        if !self.is_revisiting() {
            self.tables.memory.note_read(inst);
            self.tables.memory.current = Some(State::After(inst));
        }
    }

    /// The nearest access to `address` that dominates `inst`, which takes its place for those that follow.
    #[inline]
    fn earlier_access(&mut self, inst: Inst, address: Value) -> Option<Inst> {
        let (func, memory) = (&*self.func, &mut self.tables.memory);
        let mut earlier = std::mem::replace(memory.latest(address), inst.into()).expand();
        while let Some(stale) = earlier
            .filter(|&other| !func.contains(other) || !self.dom.dominates(func.block_of(other), func.block_of(inst)))
        {
            earlier = memory.insts[stale.index()].older.expand();
        }
        memory.insts[inst.index()].older = earlier.into();
        earlier
    }

    pub(super) fn visit_load(&mut self, load: Inst) {
        self.avoid_null(load, 0);
        let address = self.func.operand(load, 0);
        if address.is_constant() && self.apply_rules(load) || self.is_revisiting() {
            return;
        }
        self.tables.memory.note_read(load);
        let ty = self.func.ty(load);
        match self.earlier_access(load, address) {
            Some(earlier) if self.func.ty(earlier) == ty && self.is_unchanged_since(earlier, load) => {
                return self.reuse_load(load, earlier);
            }
            Some(earlier) if self.forward(earlier, load, 0) => return,
            _ => {}
        }
        let follows_write = matches!(self.tables.memory.current, Some(State::After(_)));
        let has_range = ty.is_int() && self.func.attachment(self.ctx, load, MdKind::Range).is_some();
        if !(follows_write && self.forward_from_wider(load)) && has_range {
            self.learn(load);
        }
    }

    fn reuse_load(&mut self, load: Inst, earlier: Inst) {
        let has = |kind| self.func.attachment(self.ctx, earlier, kind).is_some();
        // The earlier load stays where it is, so it only has to give up what could make it poison.
        if self.func.metadata(load) != self.func.metadata(earlier)
            && [MdKind::Range, MdKind::NonNull, MdKind::Align].into_iter().any(has)
            && !has(MdKind::NoUndef)
        {
            self.merge(load, earlier);
        } else {
            self.replace(load, earlier.into());
        }
    }

    pub(super) fn visit_store(&mut self, store: Inst) {
        self.avoid_null(store, 1);
        let (value, address) = (self.func.operand(store, 0), self.func.operand(store, 1));
        if self.is_revisiting() {
            return;
        }
        let holds_value = |func: &Function, earlier: Inst| match func.op(earlier) {
            Op::Store(_) => func.operand(earlier, 0) == value,
            _ => value == earlier.into(),
        };
        match self.earlier_access(store, address) {
            Some(earlier)
                if holds_value(self.func, earlier)
                    && keeps_type(self.ctx, self.func, earlier, store)
                    && self.is_unchanged_since(earlier, store) =>
            {
                if matches!(self.func.op(earlier), Op::Store(_)) {
                    let shared = self
                        .ctx
                        .merge_md_sets(self.func.metadata(earlier), self.func.metadata(store));
                    self.func.set_metadata(earlier, shared);
                }
                self.erase(store)
            }
            _ => self.note_write(store),
        }
    }

    /// Forwards from one of the last few writes, if it covers the load at a constant distance from the same base.
    #[inline]
    fn forward_from_wider(&mut self, load: Inst) -> bool {
        let mut loaded = None;
        let mut state = self.tables.memory.current;
        for _ in 0..COVER_BUDGET {
            let Some(State::After(write)) = state else { break };
            state = self.tables.memory.insts[write.index()].before;
            let address = match (self.func.op(write), self.func.operands(write)) {
                (Op::Store(_), &[_, address]) | (Op::Call(..), &[_, address, _, _, Value::FALSE]) => address,
                _ => break,
            };
            let (base, offset) = *loaded.get_or_insert_with(|| self.split_address(self.func.operand(load, 0)));
            let (written, start) = self.split_address(address);
            if written == base
                && let Some(distance) = offset
                    .checked_sub(start)
                    .and_then(|distance| u64::try_from(distance).ok())
                && self.forward(write, load, distance)
            {
                return true;
            }
        }
        false
    }

    /// Replaces `load` by what `write` put `distance` bytes into its destination, if it is all still there.
    fn forward(&mut self, write: Inst, load: Inst, distance: u64) -> bool {
        let (ctx, ty) = (self.ctx, self.func.ty(load));
        if !matches!(self.func.op(write), Op::Store(access) if access.is_plain()) {
            let constant = self.transferred_constant(write, ty, distance);
            let constant = constant.filter(|_| self.is_unchanged_since(write, load));
            return constant.inspect(|&constant| self.replace(load, constant)).is_some();
        }
        let value = self.func.operand(write, 0);
        let stored = self.func.type_of(ctx, value);
        let whole_bytes = |ty: Type| {
            let is_integral = ty.address_space().is_none_or(|space| ctx.layout().is_integral(space));
            ctx.bit_size(ty)
                .filter(|bits| ty.is_scalar() && is_integral && bits % 8 == 0)
                .map(|bits| bits / 8)
        };
        // The bytes of the stored value that lie beyond the loaded ones.
        let beyond = match (whole_bytes(stored), whole_bytes(ty)) {
            _ if stored == ty && distance == 0 => Some(0),
            (Some(whole), Some(part)) if !(stored.is_ptr() && ty.is_ptr()) => {
                whole.checked_sub(distance.saturating_add(part))
            }
            _ => None,
        };
        let Some(beyond) = beyond.filter(|_| self.is_unchanged_since(write, load)) else {
            return false;
        };
        let before = self.func.prev_inst(load);
        let low_bytes = if ctx.layout().is_big_endian() { beyond } else { distance };
        let part = if stored == ty {
            value
        } else {
            cut_out(&mut Cursor::before(self.func, ctx, load), value, low_bytes, ty)
        };
        if self.func.prev_inst(load) != before {
            let first = before.map_or(self.func.first_inst(self.func.block_of(load)), |before| {
                self.func.next_inst(before)
            });
            self.visit_next(first.as_slice());
        }
        self.replace(load, part);
        true
    }

    /// The constant of type `ty` that a fill, or a copy from a constant, puts `distance` bytes into its destination.
    fn transferred_constant(&self, write: Inst, ty: Type, distance: u64) -> Option<Value> {
        let ctx = self.ctx;
        let known = self
            .func
            .intrinsic(ctx, write)
            .filter(|known| known.is_memory_transfer_or_set())?;
        let &[_, _, source, size, _] = self.func.operands(write) else {
            return None;
        };
        let bytes = ctx
            .store_size(ty)
            .filter(|&bytes| bytes <= 16 && ctx.bit_size(ty) == Some(8 * bytes))?;
        if distance.checked_add(bytes)? > ctx.as_u64(size)? || !source.is_constant() {
            return None;
        }
        if matches!(known, Intrinsic::MemSet | Intrinsic::MemSetInline) {
            return eval::load_constant(ctx, ctx.byte_array(&[ctx.as_u64(source)? as u8; 16]), 0, ty);
        }
        let (base, offset) = eval::split_address(ctx, source);
        let contents = ctx.symbol(base.as_global()?).constant_initializer()?;
        eval::load_constant(ctx, contents, distance.checked_add_signed(offset)?, ty)
    }

    /// Whether nothing after `earlier`, which dominates it, can have written what `access` is about to access.
    fn is_unchanged_since(&mut self, earlier: Inst, access: Inst) -> bool {
        let memory = &mut self.tables.memory;
        let is_load = matches!(self.func.op(earlier), Op::Load(_));
        let goal = if is_load {
            memory.insts[earlier.index()].before
        } else {
            Some(State::After(earlier))
        };
        if goal == memory.current {
            return true;
        }
        memory.searches += 1;
        let mut pending: SmallVec<[State; 16]> = memory.current.into_iter().collect();
        let mut asked = SmallVec::<[Inst; 16]>::new();
        let mut edges = 0;
        let (func, ctx, dom) = (&*self.func, self.ctx, self.dom);
        let Some(mut location) = Location::of(ctx, func, access) else {
            return false;
        };
        if matches!(func.op(access), Op::Store(_)) {
            // The bytes may have held another type in between, which this store ends.
            location.tags = ctx.md_set_with(location.tags, MdKind::Tbaa, None);
        }
        let runs_between = |inst| !dom.inst_dominates(func, inst, earlier);
        let query = self
            .aliases
            .get_or_insert_default()
            .across_iterations(ctx, func, &runs_between);
        while let Some(state) = pending.pop() {
            match state {
                _ if Some(state) == goal => {}
                State::After(write) if asked.contains(&write) => {}
                State::After(write) => {
                    if asked.len() == WRITE_BUDGET || func.contains(write) && query.mod_ref(write, location).writes() {
                        return false;
                    }
                    asked.push(write);
                    pending.extend(memory.insts[write.index()].before);
                }
                State::Start(block) if memory.blocks[block.index()].search == memory.searches => {}
                State::Start(block) => {
                    memory.blocks[block.index()].search = memory.searches;
                    edges += func.preds(block).len();
                    if edges > EDGE_BUDGET || func.preds(block).is_empty() {
                        return false;
                    }
                    pending.extend(func.preds(block).iter().map(|&pred| memory.end_of(func, ctx, pred)));
                }
            }
        }
        true
    }
}

/// The value of type `ty` that lies above the lowest `low_bytes` of `value`.
fn cut_out(cursor: &mut Cursor<'_>, value: Value, low_bytes: u64, ty: Type) -> Value {
    let as_int = |cursor: &Cursor<'_>, ty| Type::int(cursor.ctx.bit_size(ty).unwrap_or(1) as u32);
    let stored = cursor.type_of(value);
    let mut bits = cursor.cast(
        if stored.is_ptr() {
            CastOp::PtrToInt
        } else {
            CastOp::Bitcast
        },
        value,
        as_int(cursor, stored),
    );
    if low_bytes > 0 {
        bits = cursor.binary_const(BinaryOp::LShr, bits, (8 * low_bytes).into());
    }
    let bits = cursor.cast(CastOp::Trunc, bits, as_int(cursor, ty));
    cursor.cast(if ty.is_ptr() { CastOp::IntToPtr } else { CastOp::Bitcast }, bits, ty)
}
