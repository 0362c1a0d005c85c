//! Deciding: does every path from a fork need an instruction, and may its copies rise to the fork?

use cranelift_entity::EntityRef;

use super::Hoister;
use crate::analysis::memory_ssa::{MemoryAccess, MemorySsa};
use crate::analysis::motion::{Mover, Obstacle, always_continues, blocks_between};
use crate::analysis::value_numbering::are_equal;
use crate::ir::{Attr, Block, Context, Function, Inst, Op};
use crate::transform::utils::dead::is_undefined_to_enter;

/// The instructions that one store or call may pass.
const MAX_PASSED: usize = 256;

/// What the last search found in a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Visit {
    search: u32,
    /// Whether every path through the block ends there: it has a copy, or cannot be reached without undefined behaviour.
    is_end: bool,
    /// None until they have been looked for.
    pub barriers: Option<Barriers>,
}

/// The first instructions of a block that not everything can rise above.
#[derive(Clone, Copy)]
pub(super) struct Barriers {
    may_not_continue: Option<Inst>,
    convergent: Option<Inst>,
}

impl Barriers {
    fn of(ctx: &Context, func: &Function, block: Block) -> Self {
        let is_convergent = |&inst: &Inst| func.call(ctx, inst).is_some_and(|call| call.has(Attr::Convergent));
        Self {
            may_not_continue: func.body(block).find(|&inst| !always_continues(ctx, func, inst)),
            convergent: func.body(block).find(is_convergent),
        }
    }

    pub fn iter(self) -> impl Iterator<Item = Inst> {
        self.may_not_continue.into_iter().chain(self.convergent)
    }
}

/// A block that is passed in full on the way from the fork to the copies.
#[derive(Clone, Copy)]
struct Passed {
    block: Block,
    /// How many blocks from the fork it is.
    distance: u32,
}

/// The copies of one instruction below a fork.
#[derive(Default)]
pub(super) struct Group {
    search: u32,
    /// The first copy on each path.
    pub copies: Vec<Inst>,
    passed: Vec<Passed>,
    has_cycle: bool,
}

impl Hoister<'_> {
    /// Finds the first copy of `inst` on every path from `fork`. Fails if some path has none.
    pub(super) fn find_copies(&mut self, func: &Function, fork: Block, inst: Inst) -> Result<(), Obstacle> {
        let (ctx, dom, state) = (self.cx.ctx, &*self.dom, &mut *self.state);
        let group = &mut state.group;
        group.search += 1;
        group.copies.clear();
        group.passed.clear();
        group.has_cycle = false;
        let mut from = fork;
        let mut distance = 0;
        for next in 0.. {
            for &block in func.succs(from) {
                self.fuel = self.fuel.checked_sub(1).ok_or(Obstacle::TooFar)?;
                let visit = &mut state.visits[block.index()];
                if visit.search != group.search {
                    // Past a back edge to the fork or above it, the operands would have other values.
                    if dom.rank(block) <= dom.rank(from) && (block == fork || !dom.dominates(fork, block)) {
                        return Err(Obstacle::ControlFlow);
                    }
                    let copy = self
                        .candidates
                        .alike(func, block, inst)
                        .find(|&copy| are_equal(ctx, func, inst, copy));
                    visit.search = group.search;
                    visit.is_end = copy.is_some() || is_undefined_to_enter(func, block);
                    match copy {
                        Some(copy) => group.copies.push(copy),
                        None if visit.is_end => {}
                        None if func.succs(block).is_empty() => return Err(Obstacle::ControlFlow),
                        None if distance + 1 >= self.options.max_path_length => return Err(Obstacle::TooFar),
                        None => group.passed.push(Passed {
                            block,
                            distance: distance + 1,
                        }),
                    }
                }
                group.has_cycle |= !visit.is_end && dom.rank(block) <= dom.rank(from);
            }
            let Some(&open) = group.passed.get(next) else { break };
            from = open.block;
            distance = open.distance;
        }
        if group.has_cycle && !self.every_cycle_has_an_exit(func) {
            Err(Obstacle::ControlFlow)
        } else {
            Ok(())
        }
    }

    /// Whether a copy can be reached from every block that is passed.
    fn every_cycle_has_an_exit(&mut self, func: &Function) -> bool {
        let state = &mut *self.state;
        let mut reaching: Vec<Block> = state.group.copies.iter().map(|&copy| func.block_of(copy)).collect();
        let mut left = state.group.passed.len();
        while let Some(block) = reaching.pop() {
            self.fuel = self.fuel.saturating_sub(func.preds(block).len());
            for &pred in func.preds(block) {
                let visit = &mut state.visits[pred.index()];
                if visit.search == state.group.search && !std::mem::replace(&mut visit.is_end, true) {
                    reaching.push(pred);
                    left -= 1;
                }
            }
        }
        left == 0
    }

    /// Whether the copies that were found may become one at the end of `fork`, and if so whether that is speculation.
    pub(super) fn check_copies(&mut self, func: &Function, fork: Block, mover: Mover) -> Result<bool, Obstacle> {
        let has_cycle = self.state.group.has_cycle;
        if has_cycle && !mover.is_speculatable() {
            return Err(Obstacle::ControlFlow);
        }
        let effects = mover.effects();
        if effects.is_observable() {
            return self.check_observable(func, fork).map(|()| false);
        }
        let passes_exit = self.check_barriers(func, mover)?;
        if !effects.memory.is_empty() {
            for index in 0..self.state.group.copies.len() {
                self.check_memory(func, fork, self.state.group.copies[index])?;
            }
        }
        Ok(passes_exit || has_cycle)
    }

    /// Tries the barriers before the copies. Gives whether there is any.
    fn check_barriers(&mut self, func: &Function, mover: Mover) -> Result<bool, Obstacle> {
        let (ctx, state) = (self.cx.ctx, &mut *self.state);
        let query = self.alias.query(ctx, func);
        let whole = state.group.passed.iter().map(|passed| (passed.block, None));
        let mut found = false;
        for (block, end) in whole.chain(state.group.copies.iter().map(|&copy| (func.block_of(copy), Some(copy)))) {
            let barriers = *state.visits[block.index()].barriers.get_or_insert_with(|| {
                self.fuel = self.fuel.saturating_sub(func.body(block).count());
                Barriers::of(ctx, func, block)
            });
            for barrier in barriers
                .iter()
                .filter(|&it| end.is_none_or(|end| func.comes_before(it, end)))
            {
                mover.may_rise_above(query, barrier)?;
                found = true;
            }
        }
        Ok(found)
    }

    /// Whether a copy that reads memory sees what it would see at the end of `fork`.
    pub(super) fn check_memory(&mut self, func: &Function, fork: Block, copy: Inst) -> Result<(), Obstacle> {
        let ctx = self.cx.ctx;
        let ssa = self.ssa.get_or_insert_with(|| self.cx.take::<MemorySsa>(func));
        if self.dom.dominates(fork, func.block_of(copy)) {
            return match ssa.clobber_below(ctx, func, &self.alias, copy, fork) {
                None => Ok(()),
                Some(MemoryAccess::Def(def)) => Err(Obstacle::Memory(def)),
                Some(phi) => Err(Obstacle::Memory(func.terminator(ssa.block_of(func, phi)))),
            };
        }
        // Other ways lead to this copy too, so it stays. It only shows that the value is needed on the ways from the fork.
        let query = self.alias.query(ctx, func);
        let on_the_way = self.state.group.passed.iter().flat_map(|passed| ssa.defs(passed.block));
        for &def in on_the_way.chain(ssa.defs_before(func, copy)) {
            self.fuel = self.fuel.checked_sub(1).ok_or(Obstacle::TooFar)?;
            if query.must_precede(def, copy) {
                return Err(Obstacle::Memory(def));
            }
        }
        Ok(())
    }

    /// A store or a call must pass everything on every way to each copy, reads included.
    fn check_observable(&mut self, func: &Function, fork: Block) -> Result<(), Obstacle> {
        let (ctx, dom) = (self.cx.ctx, &*self.dom);
        let varies = |inst| !dom.dominates(func.block_of(inst), fork);
        let query = self.alias.across_iterations(ctx, func, &varies);
        let copies = &self.state.group.copies;
        for &copy in copies {
            let block = func.block_of(copy);
            if !dom.dominates(fork, block) {
                return Err(Obstacle::ControlFlow);
            }
            let (mover, between) = (Mover::new(ctx, func, copy)?, blocks_between(func, dom, fork, block)?);
            let before = func.body(block).take_while(|&other| other != copy);
            for (count, other) in before
                .chain(between.iter().flat_map(|&block| func.body(block)))
                .enumerate()
            {
                self.fuel = self
                    .fuel
                    .checked_sub(1)
                    .filter(|_| count < MAX_PASSED)
                    .ok_or(Obstacle::TooFar)?;
                // A path may pass two copies. To store the same again changes nothing, but a call must run twice.
                if !func.op(other).may_touch_memory() || !are_equal(ctx, func, copy, other) {
                    mover.may_rise_above(query, other)?;
                } else if !matches!(func.op(copy), Op::Store(_)) {
                    return Err(Obstacle::ControlFlow);
                }
            }
        }
        Ok(())
    }
}
