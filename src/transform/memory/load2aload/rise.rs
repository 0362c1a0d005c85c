//! Lifts loads to blocks that dominate their own.
//!
//! Memory SSA gives each load a floor: the nearest write above it that may change its bytes. It may stand anywhere
//! below that. Addresses and loads are numbered, so two loads with one address and one floor are known to be equal,
//! and an address is known to be readable where an access to it has run, or is sure to.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::model::{Model, Price, Role, Slice, guard, is_arithmetic};
use crate::analysis::alias::{AliasAnalysis, Location};
use crate::analysis::liveness::Liveness;
use crate::analysis::loops::LoopInfo;
use crate::analysis::memory_ssa::{MemoryAccess, MemorySsa};
use crate::analysis::motion::{always_continues, blocks_between, is_safe_to_speculate};
use crate::analysis::value_numbering::ValueNumbers;
use crate::ir::{Attr, Block, Cursor, DomTree, Flags, Function, Inst, Op, Position, Value};
use crate::target::RegisterClass;

/// The dominators that one load may try.
const MAX_LEVELS: usize = 12;
/// The instructions that one search along paths, or one estimate of a block's work, may visit.
const MAX_VISITS: usize = 256;
/// How many of the latest equal values, or accesses to one address, are considered.
const MAX_TWINS: usize = 8;
/// What leaving a loop is worth, beside the wait that is hidden.
const LOOP_GAIN: f32 = 32.0;

/// What equal instructions must also share to give the same value, and be poison in the same cases.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Arithmetic(Op, Flags),
    Load(MemoryAccess),
}

/// A place that a load could rise to.
struct Landing {
    block: Block,
    slice: Slice,
    is_sure: bool,
    /// The successor of the block's branch on which alone the address is readable.
    guard: Option<usize>,
}

struct Rise<'a, 'm> {
    model: &'m mut Model<'a>,
    dom: Rc<DomTree>,
    loops: Rc<LoopInfo>,
    liveness: Rc<Liveness>,
    numbers: ValueNumbers,
    /// The members of each class, by its leader.
    twins: FxHashMap<Inst, SmallVec<[Inst; 2]>>,
    /// The accesses to each numbered address.
    accesses: FxHashMap<Value, SmallVec<[Inst; 2]>>,
    feeds_address: SecondaryMap<Inst, bool>,
    may_free: bool,
    /// The values that have been made live in each block, and how many those are.
    lengthened: FxHashSet<(Inst, Block)>,
    added: SecondaryMap<Block, u32>,
}

pub(super) fn run(func: &mut Function, model: &mut Model<'_>) {
    let (cx, ctx) = (model.cx, model.cx.ctx);
    let dom = cx.get::<DomTree>(func);
    let (alias, memory) = (cx.get::<AliasAnalysis>(func), cx.get::<MemorySsa>(func));
    let frees = |inst| {
        func.call(ctx, inst)
            .is_some_and(|call| call.memory().overall().writes() && !call.has(Attr::NoFree))
    };
    let insts: Vec<Inst> = dom.preorder().iter().flat_map(|&block| func.body(block)).collect();
    let feeds_address = address_inputs(model, func);
    let mut keys = SecondaryMap::<Inst, Option<Key>>::new();
    for &inst in &insts {
        if model.price(func, inst).is_some() {
            keys[inst] = Some(Key::Load(memory.clobber(ctx, func, &alias, inst)));
        } else if feeds_address[inst] && is_arithmetic(ctx, func, inst) {
            keys[inst] = Some(Key::Arithmetic(func.op(inst), func.flags(inst)));
        }
    }
    let mut this = Rise {
        dom: dom.clone(),
        loops: cx.get(func),
        liveness: cx.get(func),
        numbers: ValueNumbers::refined_by(ctx, func, &dom, |inst| keys[inst]),
        twins: FxHashMap::default(),
        accesses: FxHashMap::default(),
        feeds_address,
        may_free: func.insts_unordered().any(frees),
        lengthened: FxHashSet::default(),
        added: SecondaryMap::new(),
        model,
    };
    // Everything is recorded first, so that a load can see the accesses that follow it.
    for &inst in &insts {
        this.record(func, inst, keys[inst].is_some());
    }
    for inst in insts {
        // A twin may have risen above it since.
        if let Some(key) = keys[inst]
            && func.contains(inst)
            && !this.share(func, inst)
            && let Key::Load(floor) = key
        {
            this.lift(func, inst, floor, memory.block_of(func, floor));
        }
    }
}

/// The instructions that the addresses of accesses are computed from.
fn address_inputs(model: &Model<'_>, func: &Function) -> SecondaryMap<Inst, bool> {
    let ctx = model.cx.ctx;
    let mut marked = SecondaryMap::new();
    let mut work: Vec<Value> = func
        .insts_unordered()
        .filter_map(|inst| Some(Location::of(ctx, func, inst)?.pointer))
        .collect();
    while let Some(value) = work.pop() {
        if let Some(inst) = value
            .as_inst()
            .filter(|&inst| !std::mem::replace(&mut marked[inst], true))
            && is_arithmetic(ctx, func, inst)
        {
            work.extend_from_slice(func.operands(inst));
        }
    }
    marked
}

impl Rise<'_, '_> {
    /// Notes an instruction among its twins and the accesses to its address, unless it gives way to a twin.
    fn record(&mut self, func: &mut Function, inst: Inst, is_numbered: bool) {
        if is_numbered {
            if self.share(func, inst) {
                return;
            }
            self.twins.entry(self.numbers.leader_of(inst)).or_default().push(inst);
        }
        if let Some(location) = Location::of(self.model.cx.ctx, func, inst) {
            self.accesses
                .entry(self.numbers.leader(location.pointer))
                .or_default()
                .push(inst);
        }
    }

    fn share(&mut self, func: &mut Function, inst: Inst) -> bool {
        let Some(twins) = self
            .twins
            .get(&self.numbers.leader_of(inst))
            .filter(|_| self.model.options.share)
        else {
            return false;
        };
        let candidates = twins
            .iter()
            .take(MAX_TWINS)
            .chain(twins.iter().rev().take(MAX_TWINS))
            .copied();
        let is_above = |&twin: &Inst| twin != inst && func.contains(twin) && self.dom.inst_dominates(func, twin, inst);
        let Some(twin) = candidates.into_iter().find(is_above) else {
            return false;
        };
        if !self.reserve(func, twin, func.block_of(twin), func.block_of(inst)) {
            return false;
        }
        self.model
            .cx
            .count("loads shared", usize::from(matches!(func.op(inst), Op::Load(_))));
        func.merge_promises(self.model.cx.ctx, twin, inst);
        self.feeds_address[twin] |= self.feeds_address[inst];
        func.replace(inst, twin);
        true
    }

    /// Claims a register for `value` from `top` down to `bottom`, if every block on the way has one.
    fn reserve(&mut self, func: &Function, value: Inst, top: Block, bottom: Block) -> bool {
        let between = if top == bottom {
            Ok(SmallVec::new())
        } else {
            blocks_between(func, &self.dom, top, bottom)
        };
        let Ok(mut blocks) = between else { return false };
        blocks.extend([top, bottom]);
        blocks.retain(|block| {
            !self.lengthened.contains(&(value, *block)) && !self.liveness.is_live_out(*block, value.into())
        });
        let pressure = |&block: &Block| {
            self.liveness
                .pressure(block, RegisterClass::General)
                .saturating_add(self.added[block])
        };
        let fits = self.liveness.is_complete() && blocks.iter().all(|block| pressure(block) < self.model.limit);
        for block in blocks.into_iter().filter(|_| fits) {
            self.added[block] += u32::from(self.lengthened.insert((value, block)));
        }
        fits
    }

    /// Whether `access` touches the bytes that `load` does, and promises as much of their alignment.
    fn covers(&self, func: &Function, access: Inst, load: Inst) -> bool {
        let of = |inst| Some((Location::of(self.model.cx.ctx, func, inst)?, func.op(inst).access()?));
        of(access).zip(of(load)).is_some_and(|((a, how), (b, wanted))| {
            let is_wide_enough = a.extent.bytes() >= b.extent.bytes() && how.align >= wanted.align;
            how.is_plain() && is_wide_enough && self.numbers.leader(a.pointer) == self.numbers.leader(b.pointer)
        })
    }

    /// Whether every path from the end of `top` accesses the address of `load` before anything that could make it valid.
    fn is_anticipated(&self, func: &Function, load: Inst, top: Block) -> bool {
        let ctx = self.model.cx.ctx;
        let mut blocks = SmallVec::<[Block; 8]>::from_slice(&[top]);
        let (mut next, mut visits) = (0, 0);
        'paths: while let Some(&block) = blocks.get(next) {
            next += 1;
            for inst in func.body(block).take_while(|_| block != top) {
                visits += 1;
                if inst == load || self.covers(func, inst, load) {
                    continue 'paths;
                } else if visits > MAX_VISITS || !always_continues(ctx, func, inst) {
                    return false;
                }
            }
            let succs = func.succs(block);
            if succs.is_empty()
                || succs.len() > MAX_LEVELS
                || succs.iter().any(|&succ| self.dom.rank(succ) <= self.dom.rank(block))
            {
                return false;
            }
            for &succ in succs {
                blocks.extend(Some(succ).filter(|succ| !blocks.contains(succ)));
            }
        }
        true
    }

    fn is_readable(&self, func: &Function, load: Inst, top: Block, floor: MemoryAccess, floor_block: Block) -> bool {
        // A write that frees the bytes would be the floor, so an access below the floor vouches for them.
        let is_below_floor = |access: Inst| match floor {
            MemoryAccess::Def(write) => write == access || self.dom.inst_dominates(func, write, access),
            _ => self.dom.dominates(floor_block, func.block_of(access)),
        };
        let vouches = |&access: &Inst| {
            func.contains(access)
                && self.dom.dominates(func.block_of(access), top)
                && self.covers(func, access, load)
                && (!self.may_free || is_below_floor(access))
        };
        let accesses = self.accesses.get(&self.numbers.leader(func.operand(load, 0)));
        is_safe_to_speculate(self.model.cx.ctx, func, load)
            || accesses.is_some_and(|all| all.iter().take(4 * MAX_TWINS).any(vouches))
    }

    /// The time that passes in `block` after the last instruction that a load with these `inputs` has to follow.
    fn room(&self, func: &Function, block: Block, inputs: &[Value], floor: MemoryAccess) -> u32 {
        let is_free_of = |&inst: &Inst| !inputs.contains(&inst.into()) && floor != MemoryAccess::Def(inst);
        let passed = || func.insts_rev(block).take(MAX_VISITS).take_while(is_free_of);
        let is_awaited = |&inst: &Inst| {
            func.users(inst)
                .take(MAX_TWINS)
                .any(|user| func.block_of(user) == block)
        };
        let wait = passed()
            .filter(is_awaited)
            .find_map(|inst| self.model.price(func, inst))
            .map_or(0, |price| price.latency);
        self.model.work_of(func, passed()).max(wait)
    }

    fn lift(&mut self, func: &mut Function, load: Inst, floor: MemoryAccess, floor_block: Block) {
        let (cx, home) = (self.model.cx, func.block_of(load));
        let Some(price) = self.model.price(func, load).filter(|_| func.is_used(load)) else {
            return;
        };
        let Some(landing) = self.best_landing(func, load, price, floor, floor_block) else {
            return;
        };
        if !self.reserve(func, load, landing.block, home) {
            return cx.missed(func, load, || {
                "no register is free to hold the value from an earlier block".to_owned()
            });
        }
        for &inst in landing.slice.iter().chain([&load]) {
            func.move_to(inst, Position::End(landing.block));
            func.drop_guarded_promises(cx.ctx, inst);
        }
        if let Some(index) = landing.guard {
            let (condition, address) = (func.operand(func.terminator(landing.block), 0), func.operand(load, 0));
            let guarded = guard(&mut Cursor::before(func, cx.ctx, load), condition, index, address);
            // It is no longer equal to its twins, which must not take its value.
            self.twins
                .get_mut(&self.numbers.leader_of(load))
                .into_iter()
                .for_each(|all| all.retain(|twin| *twin != load));
            func.set_operand(load, 0, guarded);
        }
        if !landing.is_sure {
            self.model.roles[load] = Role::Speculative;
        }
        cx.count("loads lifted out of their blocks", 1);
    }

    fn best_landing(
        &self,
        func: &Function,
        load: Inst,
        price: Price,
        floor: MemoryAccess,
        floor_block: Block,
    ) -> Option<Landing> {
        let (model, home, address) = (&*self.model, func.block_of(load), func.operand(load, 0));
        let local = model.slice(func, &[address], |inst| {
            func.block_of(inst) != home || func.op(inst) == Op::Phi
        })?;
        let above = std::iter::successors(func.prev_inst(load), |&inst| func.prev_inst(inst)).take(MAX_VISITS);
        let start = model.work_of(func, above.filter(|inst| !local.contains(inst)));
        // A load that another's address needs has two waits to hide.
        let wanted = (price.latency + model.options.slack) * if self.feeds_address[load] { 2 } else { 1 };
        let worth =
            |gap: u32| (price.with_gap(0) - price.with_gap(gap) + gap.min(wanted).saturating_sub(price.latency)) as f32;
        let (mut below, mut gap, mut chance, mut bonus) = (home, start, 1.0, 0.0);
        let mut best = (worth(start) + 1.0, None);
        for block in std::iter::successors(self.dom.idom(home), |&block| self.dom.idom(block)).take(MAX_LEVELS) {
            let terminator = func.terminator(block);
            let is_plain_exit = matches!(func.op(terminator), Op::Jump | Op::Branch | Op::Switch);
            if floor_block == home || !self.dom.dominates(floor_block, block) || !is_plain_exit {
                break;
            }
            if self
                .loops
                .loop_of(block)
                .is_some_and(|other| !self.loops.contains(other, below))
            {
                gap = gap.max(wanted);
                continue;
            }
            let Some(slice) = model.slice(func, &[address], |inst| self.dom.dominates(func.block_of(inst), block))
            else {
                break;
            };
            let mut inputs: SmallVec<[Value; 16]> = slice
                .iter()
                .flat_map(|&inst| func.operands(inst))
                .copied()
                .chain([address])
                .collect();
            let is_sure = self.is_anticipated(func, load, block);
            let (mut guard, mut test) = (None, Slice::new());
            if !is_sure && !self.is_readable(func, load, block, floor, floor_block) {
                let Some(found) = self.guarding_edge(func, load, block).filter(|_| below == home) else {
                    break;
                };
                (guard, test) = (Some(found.0), found.1);
                let tested = test.iter().chain([&terminator]).flat_map(|&inst| func.operands(inst));
                inputs.extend(
                    tested
                        .copied()
                        .filter(|value| value.as_inst().is_none_or(|def| !test.contains(&def))),
                );
            }
            if self.loops.loop_of(block) != self.loops.loop_of(below) {
                (bonus, chance) = (bonus + LOOP_GAIN, 1.0);
            } else if gap >= model.options.max_distance {
                below = block;
                continue;
            } else if !is_sure && func.single_pred(below).is_some() {
                chance *= if self.loops.loop_with_header(block).is_some() {
                    0.8
                } else {
                    0.5
                };
            }
            let room = self
                .room(func, block, &inputs, floor)
                .saturating_sub(model.work_of(func, test));
            gap += room + model.edge_work(func, block, below);
            let outlay = (model.work_of(func, slice.iter().copied()) + price.issue) as f32;
            let chance = if is_sure { 1.0 } else { chance };
            let gain = worth(start) + chance * (worth(gap) - worth(start)) + bonus - (1.0 - chance) * outlay;
            let gain = if guard.is_some() { gain - outlay } else { gain };
            if gain > best.0 {
                best = (
                    gain,
                    Some(Landing {
                        block,
                        slice,
                        is_sure,
                        guard,
                    }),
                );
            }
            if guard.is_some() {
                break;
            }
            below = block;
        }
        best.1
    }

    /// The successor of the branch in `top` that is sure to lead to `load`, and what computes its condition.
    fn guarding_edge(&self, func: &Function, load: Inst, top: Block) -> Option<(usize, Slice)> {
        let (cx, home, branch) = (self.model.cx, func.block_of(load), func.terminator(top));
        let reaches_load = func
            .body(home)
            .take(MAX_VISITS)
            .find(|&inst| inst == load || !always_continues(cx.ctx, func, inst))
            == Some(load);
        let fits = func.op(branch) == Op::Branch && func.single_pred(home) == Some(top) && !self.feeds_address[load];
        (cx.target.null_is_readable() && reaches_load && fits).then_some(())?;
        let test = self.model.slice(func, func.operands(branch), |inst| {
            func.block_of(inst) != top || func.op(inst) == Op::Phi
        })?;
        Some((func.edge_between(top, home)?.index, test))
    }
}
