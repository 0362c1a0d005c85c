//! Chooses the dominator that a load rises to.
//!
//! Each step up puts more work between the load and its use, which hides more of the wait. It may also lower the chance
//! that the value is wanted, so that the issue and the address are computed in vain. The best expected gain wins.

use smallvec::SmallVec;

use super::readable::{Accesses, Floor};
use crate::analysis::loops::LoopInfo;
use crate::analysis::memory_ssa::MemoryAccess;
use crate::analysis::motion::always_continues;
use crate::ir::{Block, DomTree, Function, Inst, Op, Value};
use crate::transform::memory::load2aload::model::{Model, Price, Slice};

/// The dominators that one load may try.
const MAX_LEVELS: usize = 12;
/// The instructions that one estimate of a block's work may visit.
const MAX_VISITS: usize = 256;
/// How many users of a load are looked at, to see whether its own block waits for it.
const MAX_USERS: usize = 8;
/// What leaving a loop is worth, beside the wait that is hidden.
const LOOP_GAIN: f32 = 32.0;
/// The least gain for which a load moves.
const MIN_GAIN: f32 = 1.0;
/// The chance that a loop's header leads into its body, and that any other branch takes one particular way.
const STAYING_CHANCE: f32 = 0.8;
const BRANCH_CHANCE: f32 = 0.5;

/// A block at whose end a load can stand.
pub(super) struct Landing {
    pub block: Block,
    /// The arithmetic that has to rise with it.
    pub slice: Slice,
    /// Whether every path from there accesses the address.
    pub is_sure: bool,
    pub guard: Option<Guard>,
}

/// The address is readable on one edge of the block's branch only.
pub(super) struct Guard {
    pub successor: usize,
    /// What computes the branch's condition, which the load then has to follow.
    condition: Slice,
}

/// The search for one load's landing.
pub(super) struct Search<'a> {
    pub func: &'a Function,
    pub model: &'a Model<'a>,
    pub dom: &'a DomTree,
    pub loops: &'a LoopInfo,
    pub accesses: &'a Accesses<'a>,
    pub load: Inst,
    pub price: Price,
    pub floor: Floor,
    /// Whether the address of another access is computed from its value.
    pub feeds_address: bool,
}

/// What the way up from the load's block has come to.
struct Ascent {
    /// The last block that was considered.
    below: Block,
    /// The work between here and the load's old place.
    gap: u32,
    /// The chance that control reaches the old place from here.
    chance: f32,
    /// The gain from leaving loops.
    bonus: f32,
}

impl Search<'_> {
    pub fn best_landing(&self) -> Option<Landing> {
        let home = self.func.block_of(self.load);
        let gap_at_home = self.gap_within_block()?;
        let mut ascent = Ascent {
            below: home,
            gap: gap_at_home,
            chance: 1.0,
            bonus: 0.0,
        };
        let mut best_gain = self.worth(gap_at_home) + MIN_GAIN;
        let mut best = None;
        let dominators = std::iter::successors(self.dom.idom(home), |&block| self.dom.idom(block));
        for block in dominators.take(MAX_LEVELS).take_while(|&block| self.can_reach(block)) {
            // A loop that the load is not in would repeat it, but passing that loop hides the whole wait.
            if self
                .loops
                .loop_of(block)
                .is_some_and(|other| !self.loops.contains(other, ascent.below))
            {
                ascent.gap = ascent.gap.max(self.wanted_gap());
                continue;
            }
            let Some(landing) = self.landing_in(block, ascent.below) else {
                break;
            };
            let is_guarded = landing.guard.is_some();
            let leaves_loop = self.loops.loop_of(block) != self.loops.loop_of(ascent.below);
            if !leaves_loop && ascent.gap >= self.model.options.max_distance {
                ascent.below = block;
                continue;
            }
            self.climb(&mut ascent, &landing, leaves_loop);
            let gain = self.expected_gain(&ascent, &landing, gap_at_home);
            if gain > best_gain {
                best_gain = gain;
                best = Some(landing);
            }
            if is_guarded {
                break;
            }
        }
        best
    }

    /// Whether neither the floor nor a terminator with effects keeps the load from the end of `block`.
    fn can_reach(&self, block: Block) -> bool {
        let ends_plainly = matches!(
            self.func.op(self.func.terminator(block)),
            Op::Jump | Op::Branch | Op::Switch
        );
        ends_plainly && self.dom.dominates(self.floor.block, block)
    }

    /// The work that the scheduler could lift the load over within its block. None if its address cannot rise at all.
    fn gap_within_block(&self) -> Option<u32> {
        let func = self.func;
        let home = func.block_of(self.load);
        let is_there_on_entry = |inst| func.block_of(inst) != home || func.op(inst) == Op::Phi;
        let address = self
            .model
            .slice(func, &[func.operand(self.load, 0)], is_there_on_entry)?;
        let above = std::iter::successors(func.prev_inst(self.load), |&inst| func.prev_inst(inst));
        Some(
            self.model
                .work_of(func, above.take(MAX_VISITS).filter(|inst| !address.contains(inst))),
        )
    }

    /// The gap beyond which nothing more is gained. A load that another's address needs has two waits to hide.
    fn wanted_gap(&self) -> u32 {
        let waits = if self.feeds_address { 2 } else { 1 };
        waits * (self.price.latency + self.model.options.slack)
    }

    /// What it saves to have `gap` work between the load and its use.
    fn worth(&self, gap: u32) -> f32 {
        let hidden = self.price.with_gap(0) - self.price.with_gap(gap);
        let ahead = gap.min(self.wanted_gap()).saturating_sub(self.price.latency);
        (hidden + ahead) as f32
    }

    /// How the load can stand in `block`, if its address can be computed and read there.
    fn landing_in(&self, block: Block, below: Block) -> Option<Landing> {
        let func = self.func;
        let is_there = |inst| self.dom.dominates(func.block_of(inst), block);
        let slice = self.model.slice(func, &[func.operand(self.load, 0)], is_there)?;
        let is_sure = self.accesses.is_anticipated(func, self.load, block);
        let guard = if is_sure || self.accesses.is_readable(func, self.load, block, self.floor) {
            None
        } else if below == func.block_of(self.load) {
            Some(self.guard_in(block)?)
        } else {
            return None;
        };
        Some(Landing {
            block,
            slice,
            is_sure,
            guard,
        })
    }

    /// The edge of the branch in `top` that is sure to lead to the load, if a guard on that will do.
    fn guard_in(&self, top: Block) -> Option<Guard> {
        let func = self.func;
        let cx = self.model.cx;
        let home = func.block_of(self.load);
        let branch = func.terminator(top);
        if !cx.target.null_is_readable() || self.feeds_address {
            return None;
        }
        if func.op(branch) != Op::Branch || func.single_pred(home) != Some(top) {
            return None;
        }
        let mut insts = func.body(home).take(MAX_VISITS);
        if insts.find(|&inst| inst == self.load || !always_continues(cx.ctx, func, inst)) != Some(self.load) {
            return None;
        }
        let is_there_on_entry = |inst| func.block_of(inst) != top || func.op(inst) == Op::Phi;
        let condition = self.model.slice(func, func.operands(branch), is_there_on_entry)?;
        Some(Guard {
            successor: func.edge_between(top, home)?.index,
            condition,
        })
    }

    /// Takes the ascent one block up, to `landing`.
    fn climb(&self, ascent: &mut Ascent, landing: &Landing, leaves_loop: bool) {
        let block = landing.block;
        if leaves_loop {
            ascent.bonus += LOOP_GAIN;
            ascent.chance = 1.0;
        } else if !landing.is_sure && self.func.single_pred(ascent.below).is_some() {
            let is_header = self.loops.loop_with_header(block).is_some();
            ascent.chance *= if is_header { STAYING_CHANCE } else { BRANCH_CHANCE };
        }
        ascent.gap += self.room(landing) + self.model.edge_work(self.func, block, ascent.below);
        ascent.below = block;
    }

    /// The values that the load, its slice and its guard read from outside those.
    fn inputs(&self, landing: &Landing) -> SmallVec<[Value; 16]> {
        let func = self.func;
        let risen = landing.slice.iter().chain([&self.load]);
        let mut inputs: SmallVec<_> = risen.flat_map(|&inst| func.operands(inst)).copied().collect();
        if let Some(Guard { condition, .. }) = &landing.guard {
            let branch = func.terminator(landing.block);
            let read = condition.iter().chain([&branch]).flat_map(|&inst| func.operands(inst));
            inputs.extend(
                read.copied()
                    .filter(|value| value.as_inst().is_none_or(|inst| !condition.contains(&inst))),
            );
        }
        inputs
    }

    /// The time that passes in the landing's block after the last instruction that the load has to follow.
    fn room(&self, landing: &Landing) -> u32 {
        let func = self.func;
        let block = landing.block;
        let inputs = self.inputs(landing);
        let can_pass = |&inst: &Inst| !inputs.contains(&inst.into()) && self.floor.access != MemoryAccess::Def(inst);
        let passed = || func.insts_rev(block).take(MAX_VISITS).take_while(can_pass);
        // Where the block waits for a load of its own, at least that long passes.
        let is_awaited = |&inst: &Inst| {
            func.users(inst)
                .take(MAX_USERS)
                .any(|user| func.block_of(user) == block)
        };
        let awaited = passed()
            .filter(is_awaited)
            .find_map(|inst| self.model.price(func, inst));
        let time = self
            .model
            .work_of(func, passed())
            .max(awaited.map_or(0, |price| price.latency));
        match &landing.guard {
            Some(guard) => time.saturating_sub(self.model.work_of(func, guard.condition.iter().copied())),
            None => time,
        }
    }

    fn expected_gain(&self, ascent: &Ascent, landing: &Landing, gap_at_home: u32) -> f32 {
        let outlay = (self.model.work_of(self.func, landing.slice.iter().copied()) + self.price.issue) as f32;
        let chance = if landing.is_sure { 1.0 } else { ascent.chance };
        let at_home = self.worth(gap_at_home);
        let gain = at_home + chance * (self.worth(ascent.gap) - at_home) + ascent.bonus - (1.0 - chance) * outlay;
        if landing.guard.is_some() { gain - outlay } else { gain }
    }
}
