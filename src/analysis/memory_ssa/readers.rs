//! Who may read what a write leaves, before it is overwritten or its object dies.

use smallvec::SmallVec;

use super::MemorySsa;
use crate::analysis::address::{base_and_offset, distance, underlying_object};
use crate::analysis::alias::{AliasAnalysis, Escape, Location, Origin, Query};
use crate::ir::{Attr, Block, Context, DomTree, Function, Inst, MdSet, Op, TypeAttr, Value};

/// The accesses that one search may look at.
const MAX_ACCESSES: usize = 96;
/// The instructions of any kind that it may pass.
const MAX_INSTS: usize = 512;
/// The blocks that it may enter.
const MAX_BLOCKS: usize = 24;

/// What `inst` writes, if it does nothing else that could be seen: a plain store, fill or copy.
pub fn plain_write(ctx: &Context, func: &Function, inst: Inst) -> Option<Location> {
    let is_plain = match func.op(inst) {
        Op::Store(access) => access.is_plain(),
        Op::Call(..) => func.intrinsic(ctx, inst).is_some() && !func.call(ctx, inst)?.is_volatile(),
        _ => false,
    };
    if is_plain {
        Location::written_by(ctx, func, inst)
    } else {
        None
    }
}

impl MemorySsa {
    /// An instruction that may read what a [plain write](plain_write) leaves, or let the caller read it. None if on every
    /// path the bytes are written again, or their object dies, first.
    ///
    /// When the budget is spent, the answer is the instruction that the search had reached.
    pub fn next_reader(&self, ctx: &Context, func: &Function, alias: &AliasAnalysis, write: Inst) -> Option<Inst> {
        let Some(location) = plain_write(ctx, func, write) else {
            return Some(write);
        };
        let mut search = Search {
            query: alias.query(ctx, func),
            alias,
            dom: &self.dom,
            location,
            object: underlying_object(ctx, func, location.pointer),
            accesses: 0,
            insts: 0,
        };
        search.run(write)
    }
}

/// How the bytes fare in the rest of a block.
enum Fate {
    ReadBy(Inst),
    Dead,
    LiveOut,
}

struct Search<'a> {
    query: Query<'a>,
    alias: &'a AliasAnalysis,
    dom: &'a DomTree,
    location: Location,
    object: Value,
    /// How much of each budget is spent.
    accesses: usize,
    insts: usize,
}

impl Search<'_> {
    fn run(&mut self, write: Inst) -> Option<Inst> {
        let func = self.query.function();
        let mut entered = SmallVec::<[Block; MAX_BLOCKS]>::new();
        let mut block = func.block_of(write);
        let mut first = func.next_inst(write);
        for next in 0.. {
            match self.scan(first) {
                Fate::ReadBy(reader) => return Some(reader),
                Fate::LiveOut if !self.enter_successors(block, &mut entered) => return Some(func.terminator(block)),
                Fate::LiveOut | Fate::Dead => {}
            }
            let Some(&following) = entered.get(next) else { break };
            block = following;
            first = func.first_non_phi(block);
        }
        None
    }

    /// False if the search cannot follow every edge from `block`.
    fn enter_successors(&mut self, block: Block, entered: &mut SmallVec<[Block; MAX_BLOCKS]>) -> bool {
        for &succ in self.query.function().succs(block) {
            if self.dom.rank(succ) <= self.dom.rank(block) {
                // In another iteration only a fixed place is the same place, and scopes no longer hold. Any other
                // memory could also be watched while the loop never ends.
                if !self.is_in_fixed_slot() {
                    return false;
                }
                self.location.tags = MdSet::EMPTY;
            }
            if !entered.contains(&succ) {
                if entered.len() == MAX_BLOCKS {
                    return false;
                }
                entered.push(succ);
            }
        }
        true
    }

    fn is_in_fixed_slot(&self) -> bool {
        let (ctx, func) = (self.query.context(), self.query.function());
        let (base, _) = base_and_offset(ctx, func, self.location.pointer);
        let is_fixed = |slot| matches!(func.op(slot), Op::Alloca { .. }) && func.block_of(slot) == func.entry();
        base.as_inst().is_some_and(is_fixed)
    }

    /// Follows a block from `first` to its end.
    fn scan(&mut self, first: Option<Inst>) -> Fate {
        let (ctx, func) = (self.query.context(), self.query.function());
        let mut overwritten = 0;
        for inst in std::iter::successors(first, |&inst| func.next_inst(inst)) {
            let op = func.op(inst);
            self.insts += 1;
            self.accesses += usize::from(op.may_touch_memory());
            if self.insts > MAX_INSTS || self.accesses > MAX_ACCESSES || op == Op::Return && self.outlives_return() {
                return Fate::ReadBy(inst);
            }
            if !op.may_touch_memory() && op != Op::Resume {
                continue;
            }
            if func
                .intrinsic(ctx, inst)
                .is_some_and(|known| known.is_lifetime_marker())
            {
                if func.operand(inst, 1) == self.object {
                    return Fate::Dead;
                }
                continue;
            }
            let effects = func.effects(ctx, inst);
            if !effects.always_continues() && self.query.is_exposed_by(inst, self.location)
                || effects.memory.reads() && self.query.mod_ref(inst, self.location).reads()
            {
                return Fate::ReadBy(inst);
            }
            if effects.memory.writes()
                && let Some(later) = plain_write(ctx, func, inst)
                && self.overwrites_rest(later, &mut overwritten)
            {
                return Fate::Dead;
            }
        }
        Fate::LiveOut
    }

    fn outlives_return(&self) -> bool {
        let (ctx, func) = (self.query.context(), self.query.function());
        if let Some(position) = self.object.as_arg() {
            let attrs = ctx.param_attrs(func.global(), position);
            return !attrs.has(Attr::DeadOnReturn) && attrs.typed(TypeAttr::ByVal).is_none();
        }
        match Origin::of(ctx, func, self.object) {
            Origin::Slot => false,
            Origin::Allocation => self.alias.escape(ctx, func, self.object) != Escape::No,
            _ => true,
        }
    }

    /// Whether `later` writes all the bytes that earlier writes have not. Of up to 128 bytes, `overwritten` has a bit
    /// for each.
    fn overwrites_rest(&self, later: Location, overwritten: &mut u128) -> bool {
        let (ctx, func) = (self.query.context(), self.query.function());
        let (Some(size), Some(later_size)) = (self.location.extent.bytes(), later.extent.bytes()) else {
            return false;
        };
        if underlying_object(ctx, func, later.pointer) != self.object {
            return false;
        }
        let Some(offset) = distance(ctx, func, self.location.pointer, later.pointer).map(i128::from) else {
            return false;
        };
        let clamp = |offset: i128| offset.clamp(0, size.into()) as u64;
        let start = clamp(offset);
        let end = clamp(offset + i128::from(later_size));
        if size <= u128::BITS.into() && start < end {
            *overwritten |= u128::MAX >> (u64::from(u128::BITS) - (end - start)) << start;
        }
        end - start == size || u64::from(overwritten.count_ones()) == size
    }
}
