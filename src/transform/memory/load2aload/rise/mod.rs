//! Lifts loads to blocks that dominate their own.
//!
//! Memory SSA gives each load a floor: the nearest write above it that may change its bytes. It may stand anywhere
//! below that. Addresses and loads are numbered, so two loads with one address and one floor are known to be equal,
//! and an address is known to be readable where an access to it has run, or is sure to.

mod landing;
mod readable;
mod registers;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::landing::{Landing, Search};
use self::readable::{Accesses, Floor};
use self::registers::Registers;
use super::model::{Model, Role, guard, is_arithmetic};
use crate::analysis::alias::{AliasAnalysis, Location};
use crate::analysis::liveness::Liveness;
use crate::analysis::loops::LoopInfo;
use crate::analysis::memory_ssa::{MemoryAccess, MemorySsa};
use crate::analysis::value_numbering::ValueNumbers;
use crate::ir::{Context, Cursor, DomTree, Flags, Function, Inst, Op, Position, Value};

/// How many of the first, and of the latest, equal values are considered.
const MAX_TWINS: usize = 8;

/// What equal instructions must also share to give the same value, and be poison in the same cases.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Arithmetic(Op, Flags),
    Load(MemoryAccess),
}

struct Rise<'a, 'm> {
    model: &'m mut Model<'a>,
    dom: &'m DomTree,
    loops: &'m LoopInfo,
    numbers: &'m ValueNumbers,
    /// The members of each class of equal values, by its leader.
    twins: FxHashMap<Inst, SmallVec<[Inst; 2]>>,
    accesses: Accesses<'m>,
    registers: Registers<'m>,
    feeds_address: SecondaryMap<Inst, bool>,
}

pub(super) fn run(func: &mut Function, model: &mut Model<'_>) {
    let cx = model.cx;
    let ctx = cx.ctx;
    let dom = cx.get::<DomTree>(func);
    let loops = cx.get::<LoopInfo>(func);
    let liveness = cx.get::<Liveness>(func);
    let alias = cx.get::<AliasAnalysis>(func);
    let memory = cx.get::<MemorySsa>(func);

    let insts: Vec<Inst> = dom.preorder().iter().flat_map(|&block| func.body(block)).collect();
    let feeds_address = address_inputs(ctx, func);
    let mut keys = SecondaryMap::<Inst, Option<Key>>::new();
    for &inst in &insts {
        if model.price(func, inst).is_some() {
            keys[inst] = Some(Key::Load(memory.clobber(ctx, func, &alias, inst)));
        } else if feeds_address[inst] && is_arithmetic(ctx, func, inst) {
            keys[inst] = Some(Key::Arithmetic(func.op(inst), func.flags(inst)));
        }
    }
    let numbers = ValueNumbers::refined_by(ctx, func, &dom, |inst| keys[inst]);
    let mut rise = Rise {
        dom: &dom,
        loops: &loops,
        numbers: &numbers,
        twins: FxHashMap::default(),
        accesses: Accesses::new(ctx, func, &dom, &numbers),
        registers: Registers::new(&dom, &liveness, model.limit),
        feeds_address,
        model,
    };
    // Everything is recorded first, so that a load can see the accesses that follow it.
    for &inst in &insts {
        rise.record(func, inst, keys[inst].is_some());
    }
    for inst in insts {
        let Some(key) = keys[inst] else { continue };
        // A twin may have risen above it since.
        if !func.contains(inst) || rise.give_way_to_twin(func, inst) {
            continue;
        }
        if let Key::Load(access) = key
            && !rise.take_stored_value(func, inst, access)
        {
            let block = memory.block_of(func, access);
            rise.lift(func, inst, Floor { access, block });
        }
    }
}

/// The instructions that the addresses of accesses are computed from.
fn address_inputs(ctx: &Context, func: &Function) -> SecondaryMap<Inst, bool> {
    let locations = func.insts_unordered().filter_map(|inst| Location::of(ctx, func, inst));
    let mut work: Vec<Value> = locations.map(|location| location.pointer).collect();
    let mut is_input = SecondaryMap::<Inst, bool>::new();
    while let Some(value) = work.pop() {
        let Some(inst) = value.as_inst().filter(|&inst| !is_input[inst]) else {
            continue;
        };
        is_input[inst] = true;
        if is_arithmetic(ctx, func, inst) {
            work.extend_from_slice(func.operands(inst));
        }
    }
    is_input
}

impl Rise<'_, '_> {
    /// Notes an instruction among its twins and the accesses to its address, unless it gives way to a twin.
    fn record(&mut self, func: &mut Function, inst: Inst, is_numbered: bool) {
        if is_numbered {
            if self.give_way_to_twin(func, inst) {
                return;
            }
            self.twins.entry(self.numbers.leader_of(inst)).or_default().push(inst);
        }
        self.accesses.record(func, inst);
    }

    /// Replaces `inst` by an equal instruction that dominates it, if there is one and a register to hold it.
    fn give_way_to_twin(&mut self, func: &mut Function, inst: Inst) -> bool {
        let cx = self.model.cx;
        let Some(twin) = self.dominating_twin(func, inst) else {
            return false;
        };
        if !self.model.options.share
            || !self
                .registers
                .claim(func, twin, func.block_of(twin), func.block_of(inst))
        {
            return false;
        }
        if matches!(func.op(inst), Op::Load(_)) {
            cx.count("loads shared", 1);
        }
        func.merge_promises(cx.ctx, twin, inst);
        self.feeds_address[twin] |= self.feeds_address[inst];
        func.replace(inst, twin);
        true
    }

    /// Replaces `load` by the value that its `floor` stored, if that has just its bytes and a register is free.
    fn take_stored_value(&mut self, func: &mut Function, load: Inst, floor: MemoryAccess) -> bool {
        let cx = self.model.cx;
        let MemoryAccess::Def(store) = floor else {
            return false;
        };
        let (Op::Store(access), &[value, address]) = (func.op(store), func.operands(store)) else {
            return false;
        };
        let is_same =
            access.is_plain() && address == func.operand(load, 0) && func.type_of(cx.ctx, value) == func.ty(load);
        if !self.model.options.share || !is_same {
            return false;
        }
        if let Some(def) = value.as_inst() {
            if !self
                .registers
                .claim(func, def, func.block_of(store), func.block_of(load))
            {
                return false;
            }
            self.feeds_address[def] |= self.feeds_address[load];
        }
        cx.count("loads shared", 1);
        func.replace(load, value);
        true
    }

    fn dominating_twin(&self, func: &Function, inst: Inst) -> Option<Inst> {
        let twins = self.twins.get(&self.numbers.leader_of(inst))?;
        let first = twins.iter().take(MAX_TWINS);
        let latest = twins.iter().rev().take(MAX_TWINS);
        let dominates = |&twin: &Inst| twin != inst && func.contains(twin) && self.dom.inst_dominates(func, twin, inst);
        first.chain(latest).copied().find(dominates)
    }

    fn lift(&mut self, func: &mut Function, load: Inst, floor: Floor) {
        let cx = self.model.cx;
        let Some(price) = self.model.price(func, load).filter(|_| func.is_used(load)) else {
            return;
        };
        let search = Search {
            func,
            model: self.model,
            dom: self.dom,
            loops: self.loops,
            accesses: &self.accesses,
            load,
            price,
            floor,
            feeds_address: self.feeds_address[load],
        };
        let Some(landing) = search.best_landing() else {
            return;
        };
        if self.registers.claim(func, load, landing.block, func.block_of(load)) {
            self.move_to(func, load, &landing);
            cx.count("loads lifted out of their blocks", 1);
        } else {
            let reason = "no register is free to hold the value from an earlier block";
            cx.missed(func, load, || reason.to_owned());
        }
    }

    fn move_to(&mut self, func: &mut Function, load: Inst, landing: &Landing) {
        let ctx = self.model.cx.ctx;
        for &inst in landing.slice.iter().chain([&load]) {
            func.move_to(inst, Position::End(landing.block));
            func.drop_guarded_promises(ctx, inst);
        }
        if let Some(needed) = &landing.guard {
            let condition = func.operand(func.terminator(landing.block), 0);
            let address = func.operand(load, 0);
            let guarded = guard(
                &mut Cursor::before(func, ctx, load),
                condition,
                needed.successor,
                address,
            );
            func.set_operand(load, 0, guarded);
            // It is no longer equal to its twins, which must not take its value.
            if let Some(twins) = self.twins.get_mut(&self.numbers.leader_of(load)) {
                twins.retain(|twin| *twin != load);
            }
        }
        if !landing.is_sure {
            self.model.roles[load] = Role::Speculative;
        }
    }
}
