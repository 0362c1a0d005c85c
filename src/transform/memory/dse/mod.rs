//! `dse`: deletes stores, `memset`s and copies whose bytes nothing reads.
//!
//! ```text
//! store i32 0, ptr %p
//! store i32 %x, ptr %q     =>    store i32 %x, ptr %q
//! store i32 %y, ptr %p           store i32 %y, ptr %p
//! ```
//!
//! A write is dead if on every path from it the bytes are written again, or their object dies, before anything may
//! read them. Memory that outlives the function is also read by a return, an exception and an endless loop. A store
//! of what was just loaded from the same place is dead too. A slot or an allocation that nothing reads goes
//! altogether, with its stores and the call that frees it.
//!
//! Each write starts one search, which gives up at the first possible reader or when its budget is spent.

mod unread;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::address::{base_and_offset, distance, underlying_object};
use crate::analysis::alias::{AliasAnalysis, Location, Origin, Query};
use crate::analysis::memory_insts::MemoryInsts;
use crate::ir::{Attr, Block, Context, DomTree, Function, Inst, InstView, Intrinsic, MdSet, Op, TypeAttr, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::{erase_with_operands, keeps_type};

/// The accesses that one search may look at.
const ACCESS_BUDGET: usize = 96;
/// The blocks that one search may enter.
const BLOCK_BUDGET: usize = 24;

/// The pass. It counts `dead` writes, `redundant` stores and `unread objects`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Dse {}

impl FunctionPass for Dse {
    fn name(&self) -> &'static str {
        "dse"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        cx.count("unread objects", unread::remove_all(func, cx));
        let (ctx, accesses) = (cx.ctx, cx.get::<MemoryInsts>(func));
        let written = |(position, &inst)| Some((position, plain_write(ctx, func, inst)?));
        let writes: Vec<(usize, Location)> = accesses.all().iter().enumerate().filter_map(written).collect();
        if writes.is_empty() {
            return;
        }
        let (alias, dom) = (cx.get::<AliasAnalysis>(func), cx.get::<DomTree>(func));
        let overwritable = overwritable(ctx, func, &writes);
        // Later writes go first, since a copy that dies no longer reads its source.
        for (&(position, location), overwritable) in writes.iter().zip(overwritable).rev() {
            let inst = accesses.all()[position];
            if !func.contains(inst) || !dom.is_reachable(func.block_of(inst)) {
                continue;
            }
            let object = underlying_object(ctx, func, location.pointer);
            let query = alias.query(ctx, func);
            let mut search = Search {
                query,
                accesses: &accesses,
                dom: &dom,
                location,
                object,
                budget: ACCESS_BUDGET,
            };
            if search.stores_what_is_there(position) {
                cx.count("redundant", 1);
            } else if (overwritable || Origin::of(ctx, func, object).is_local()) && search.is_never_read(position) {
                cx.count("dead", 1);
            } else {
                continue;
            }
            erase_with_operands(ctx, func, inst);
        }
    }
}

/// What an instruction writes, if it does nothing else that could be seen.
fn plain_write(ctx: &Context, func: &Function, inst: Inst) -> Option<Location> {
    match func.op(inst) {
        Op::Store(access) if access.is_plain() => Location::written_by(ctx, func, inst),
        Op::Call(..) if func.intrinsic(ctx, inst).is_some() && !func.call(ctx, inst)?.is_volatile() => {
            Location::written_by(ctx, func, inst)
        }
        _ => None,
    }
}

/// For each write, whether another might cover it: one at the same address, or a long one with the same base.
fn overwritable(ctx: &Context, func: &Function, writes: &[(usize, Location)]) -> Vec<bool> {
    let is_long = |location: Location| location.extent.bytes().is_none_or(|bytes| bytes > 8);
    let keys: Vec<(Value, i64)> = writes
        .iter()
        .map(|write| base_and_offset(ctx, func, write.1.pointer))
        .collect();
    let mut counts: FxHashMap<(Value, Option<i64>), u32> =
        FxHashMap::with_capacity_and_hasher(keys.len(), Default::default());
    for (&(base, offset), write) in keys.iter().zip(writes) {
        *counts
            .entry((base, Some(offset).filter(|_| !is_long(write.1))))
            .or_default() += 1;
    }
    keys.iter()
        .map(|&(base, offset)| counts.contains_key(&(base, None)) || counts[&(base, Some(offset))] > 1)
        .collect()
}

/// What a search learns from one access.
enum Step {
    Read,
    Dead,
    GoOn,
}

struct Search<'a> {
    query: Query<'a>,
    accesses: &'a MemoryInsts,
    dom: &'a DomTree,
    location: Location,
    object: Value,
    budget: usize,
}

impl Search<'_> {
    /// Whether a store writes back a value that was loaded from its address in its block, with no write between.
    fn stores_what_is_there(&self, position: usize) -> bool {
        let (func, store) = (self.query.function(), self.accesses.all()[position]);
        let InstView::Store { value, address, .. } = func.view(store) else {
            return false;
        };
        let is_same_place = |&load: &Inst| {
            matches!(func.view(load), InstView::Load { address: from, access } if from == address && access.is_plain())
                && func.block_of(load) == func.block_of(store)
                && keeps_type(self.query.context(), func, load, store)
        };
        let Some(load) = value.as_inst().filter(is_same_place) else {
            return false;
        };
        let location = Location {
            tags: MdSet::EMPTY,
            ..self.location
        };
        let mut earlier = self.accesses.all()[..position]
            .iter()
            .rev()
            .take(ACCESS_BUDGET)
            .filter(|&&inst| func.contains(inst));
        earlier.find(|&&inst| inst == load || self.query.mod_ref(inst, location).writes()) == Some(&load)
    }

    /// Whether the object is gone once the function ends, in the way that `dead_on` names.
    fn dies_with_function(&self, dead_on: Attr) -> bool {
        let (ctx, func) = (self.query.context(), self.query.function());
        let attrs = self
            .object
            .as_arg()
            .map(|position| ctx.param_attrs(func.global(), position));
        Origin::of(ctx, func, self.object) == Origin::Slot
            || attrs.is_some_and(|attrs| attrs.has(dead_on) || attrs.typed(TypeAttr::ByVal).is_some())
    }

    fn is_never_read(&mut self, position: usize) -> bool {
        let (ctx, func) = (self.query.context(), self.query.function());
        let home = func.block_of(self.accesses.all()[position]);
        let is_fixed_slot = self
            .object
            .as_inst()
            .is_some_and(|slot| func.block_of(slot) == func.entry())
            && Origin::of(ctx, func, self.object) == Origin::Slot
            && base_and_offset(ctx, func, self.location.pointer).0 == self.object;
        let mut blocks = SmallVec::<[Block; BLOCK_BUDGET]>::new();
        let (mut block, mut range) = (home, position + 1..self.accesses.range(home).end);
        for next in 0.. {
            match self.scan(&self.accesses.all()[range]) {
                Step::Read => return false,
                Step::Dead => {}
                Step::GoOn => {
                    match func.op(func.terminator(block)) {
                        Op::Return if !self.dies_with_function(Attr::DeadOnReturn) => return false,
                        Op::Resume if !self.dies_with_function(Attr::DeadOnUnwind) => return false,
                        _ => {}
                    }
                    for &succ in func.succs(block) {
                        if self.dom.rank(succ) <= self.dom.rank(block) {
                            // In another iteration only a fixed place is the same place, and scopes no longer hold.
                            if !is_fixed_slot {
                                return false;
                            }
                            self.location.tags = MdSet::EMPTY;
                        }
                        if !blocks.contains(&succ) {
                            if blocks.len() == BLOCK_BUDGET {
                                return false;
                            }
                            blocks.push(succ);
                        }
                    }
                }
            }
            let Some(&following) = blocks.get(next) else { break };
            (block, range) = (following, self.accesses.range(following));
        }
        true
    }

    /// Follows the accesses of one block.
    fn scan(&mut self, accesses: &[Inst]) -> Step {
        let (ctx, func) = (self.query.context(), self.query.function());
        let mut covered = 0;
        for &inst in accesses.iter().filter(|&&inst| func.contains(inst)) {
            let Some(left) = self.budget.checked_sub(1) else {
                return Step::Read;
            };
            self.budget = left;
            if let Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) = func.intrinsic(ctx, inst) {
                if func.operand(inst, 1) == self.object {
                    return Step::Dead;
                }
                continue;
            }
            let effects = func.effects(ctx, inst);
            let leaves = effects.may_unwind && !self.dies_with_function(Attr::DeadOnUnwind)
                || effects.may_not_return && !self.dies_with_function(Attr::DeadOnReturn);
            if leaves || effects.memory.reads() && self.query.mod_ref(inst, self.location).reads() {
                return Step::Read;
            }
            if effects.memory.writes()
                && plain_write(ctx, func, inst).is_some_and(|later| self.covers(later, &mut covered))
            {
                return Step::Dead;
            }
        }
        Step::GoOn
    }

    /// Whether `later` writes all the bytes that earlier writes have not. Of up to 128 bytes, `covered` has a bit each.
    fn covers(&self, later: Location, covered: &mut u128) -> bool {
        let (ctx, func) = (self.query.context(), self.query.function());
        let (Some(size), Some(later_size)) = (self.location.extent.bytes(), later.extent.bytes()) else {
            return false;
        };
        if underlying_object(ctx, func, later.pointer) != self.object {
            return false;
        }
        let Some(start) = distance(ctx, func, self.location.pointer, later.pointer).map(i128::from) else {
            return false;
        };
        let [start, end] = [start, start + i128::from(later_size)].map(|at| at.clamp(0, size.into()) as u64);
        if size <= 128 && start < end {
            *covered |= u128::MAX >> (128 - (end - start)) << start;
        }
        end - start == size || u64::from(covered.count_ones()) == size
    }
}
