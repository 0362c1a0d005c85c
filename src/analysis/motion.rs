//! May this instruction move from here to there?
//!
//! [`may_move`] answers for a whole journey. A pass that walks the instructions on the way by itself asks a [`Mover`]
//! about each of them, and gets the same rules:
//!
//! - No access passes a write that may alias it, and no write passes such a read.
//! - What can trap or be observed rises only to where it is sure to have run anyway. A call that may throw or never
//!   return stands in its way even if it touches no memory, and so does a cycle, which may never end.
//! - A promise holds at a place. A load is speculated only to where its memory is still known to be there.
//! - A write runs as often as before. It stays on its side of anything that may not continue, unless it sinks and its
//!   memory would die with the frame.
//! - Volatile and atomic accesses, fences and convergent calls stay put, and no access passes a convergent call.

use std::fmt;

use smallvec::SmallVec;

use super::address::{is_dereferenceable, is_dereferenceable_at};
use super::alias::{AliasAnalysis, Location, Query};
use super::dominators::DomTree;
use crate::ir::{Attr, BinaryOp, Block, Context, Effects, Function, Inst, Op, Position, Use};

/// The blocks that one question may visit.
const MAX_BLOCKS: usize = 64;
/// The instructions that one question may visit.
const MAX_INSTS: usize = 512;

/// Why an instruction may not move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Obstacle {
    /// It never moves.
    Pinned,
    /// An operand would not exist yet, or a user would come first.
    Dependence,
    /// This instruction may access the same memory, or makes threads wait for each other.
    Memory(Inst),
    /// This instruction may throw or never return.
    MayNotContinue(Inst),
    /// It would run on other paths, or another number of times.
    ControlFlow,
    /// The way is longer than the budget.
    TooFar,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pinned => "it is tied to its place",
            Self::Dependence => "a value would be used before it exists",
            Self::Memory(_) => "an instruction on the way may access the same memory",
            Self::MayNotContinue(_) => "an instruction on the way may throw or never return",
            Self::ControlFlow => "it would not run on the same paths",
            Self::TooFar => "the way is too long",
        })
    }
}

/// Whether `inst` may run anywhere that its operands exist, with no fault and nothing to observe. Of loads, only those
/// from memory that nothing can free may; with a destination, ask [`is_safe_to_speculate_at`].
pub fn is_safe_to_speculate(ctx: &Context, func: &Function, inst: Inst) -> bool {
    match func.op(inst) {
        Op::Binary(op) if op.is_division() => ctx.as_int(func.operand(inst, 1)).is_some_and(|divisor| {
            divisor.signed() != 0 && (divisor.signed() != -1 || matches!(op, BinaryOp::UDiv | BinaryOp::URem))
        }),
        Op::Load(access) => {
            let is_readable = |size| is_dereferenceable(ctx, func, func.operand(inst, 0), size, access.align);
            access.is_plain() && ctx.store_size(func.ty(inst)).is_some_and(is_readable)
        }
        Op::Call(..) => {
            // What only the site promises may not hold elsewhere.
            let is_harmless = func.call(ctx, inst).is_some_and(|call| {
                let [_, declared] = call.attrs();
                declared.has(Attr::Speculatable)
                    && declared.memory().overall().is_empty()
                    && call.memory().overall().is_empty()
            });
            is_harmless && !func.is_pinned(ctx, inst)
        }
        op => op.is_pure(),
    }
}

/// Whether `inst` may run at `to`, with no fault and nothing to observe. For a load, whether it then reads the same
/// value is another question. Call [`Function::drop_guarded_promises`] on what you speculate.
///
/// Only promises that hold at `to` count, so instructions that will move there together can be judged beforehand.
pub fn is_safe_to_speculate_at(ctx: &Context, func: &Function, inst: Inst, to: Position) -> bool {
    let Op::Load(access) = func.op(inst) else {
        return is_safe_to_speculate(ctx, func, inst);
    };
    let is_readable = |size| is_dereferenceable_at(ctx, func, func.operand(inst, 0), size, access.align, to);
    access.is_plain() && ctx.store_size(func.ty(inst)).is_some_and(is_readable)
}

/// Whether `inst` must stay where it is, whatever is around it; short for [`Function::is_pinned`].
#[inline]
pub fn is_pinned(ctx: &Context, func: &Function, inst: Inst) -> bool {
    func.is_pinned(ctx, inst)
}

/// Whether control always goes from `inst` to the next instruction, or for a terminator to one of its successors.
#[inline]
pub fn always_continues(ctx: &Context, func: &Function, inst: Inst) -> bool {
    !func.op(inst).may_touch_memory() || func.effects(ctx, inst).always_continues()
}

/// Whether `inst` is sure to run once control has reached `from`.
pub fn is_guaranteed_to_execute(ctx: &Context, func: &Function, dom: &DomTree, from: Position, inst: Inst) -> bool {
    let target = func.block_of(inst);
    let mut starts: SmallVec<[Inst; 8]> = func.inst_at(from).into_iter().collect();
    let mut next = 0;
    let mut visited = 0;
    'paths: while let Some(&start) = starts.get(next) {
        next += 1;
        for passed in std::iter::successors(Some(start), |&passed| func.next_inst(passed)) {
            visited += 1;
            if passed == inst {
                continue 'paths;
            } else if visited > MAX_INSTS || !always_continues(ctx, func, passed) {
                return false;
            }
        }
        let block = func.block_of(start);
        let goes_forward = |&succ: &Block| succ == target || dom.rank(succ) > dom.rank(block);
        let succs = func.succs(block);
        if succs.is_empty() || starts.len() + succs.len() > MAX_BLOCKS || !succs.iter().all(goes_forward) {
            return false;
        }
        for first in succs.iter().filter_map(|&succ| func.first_inst(succ)) {
            if !starts.contains(&first) {
                starts.push(first);
            }
        }
    }
    next > 0
}

/// The blocks that can run in full between the end of `top` and the start of `bottom`, which it strictly dominates.
/// `bottom` is among them if it lies on a cycle that avoids `top`.
pub fn blocks_between(
    func: &Function,
    dom: &DomTree,
    top: Block,
    bottom: Block,
) -> Result<SmallVec<[Block; 8]>, Obstacle> {
    let mut between = SmallVec::<[Block; 8]>::new();
    let mut block = bottom;
    for next in 0.. {
        for &pred in func.preds(block) {
            if pred != top && dom.is_reachable(pred) && !between.contains(&pred) {
                if between.len() == MAX_BLOCKS {
                    return Err(Obstacle::TooFar);
                }
                between.push(pred);
            }
        }
        let Some(&found) = between.get(next) else { break };
        block = found;
    }
    Ok(between)
}

/// An instruction that is to move, with what it is sensitive to.
#[derive(Clone, Copy, Debug)]
pub struct Mover {
    inst: Inst,
    effects: Effects,
    is_speculatable: bool,
}

impl Mover {
    /// Fails for an instruction that [is pinned](is_pinned).
    pub fn new(ctx: &Context, func: &Function, inst: Inst) -> Result<Self, Obstacle> {
        if is_pinned(ctx, func, inst) {
            return Err(Obstacle::Pinned);
        }
        Ok(Self {
            inst,
            effects: func.effects(ctx, inst),
            is_speculatable: is_safe_to_speculate(ctx, func, inst),
        })
    }

    /// As [`Self::new`], for an instruction that is to rise to `to`, where more may be known to be readable.
    pub fn rising_to(ctx: &Context, func: &Function, inst: Inst, to: Position) -> Result<Self, Obstacle> {
        let mut mover = Self::new(ctx, func, inst)?;
        mover.is_speculatable = mover.is_speculatable || is_safe_to_speculate_at(ctx, func, inst, to);
        Ok(mover)
    }

    /// What running it may do.
    pub fn effects(&self) -> Effects {
        self.effects
    }

    /// Whether it [is safe to speculate](is_safe_to_speculate).
    pub fn is_speculatable(&self) -> bool {
        self.is_speculatable
    }

    /// Whether it may rise above `other`, its operands aside. If `other` does not [always continue](always_continues),
    /// that is speculation.
    pub fn may_rise_above(&self, query: Query<'_>, other: Inst) -> Result<(), Obstacle> {
        self.may_pass(query, other, !self.is_speculatable, || {
            query.must_precede(other, self.inst)
        })
    }

    /// Whether it may sink below `other`, its users aside.
    pub fn may_sink_below(&self, query: Query<'_>, other: Inst) -> Result<(), Obstacle> {
        // Below a call that may not return, a division or a load would have its fault too early.
        let (ctx, func) = (query.context(), query.function());
        if !self.effects.always_continues() && !is_safe_to_speculate(ctx, func, other) {
            return Err(Obstacle::MayNotContinue(self.inst));
        }
        let needs_continuing = self.effects.is_observable() && self.is_missed_after(query, other);
        self.may_pass(query, other, needs_continuing, || query.must_precede(self.inst, other))
    }

    /// Whether anyone could tell that it had not run, should `other` fail to continue. Not so of a store to a slot that
    /// dies with the frame.
    fn is_missed_after(&self, query: Query<'_>, other: Inst) -> bool {
        let (ctx, func) = (query.context(), query.function());
        if !matches!(func.op(self.inst), Op::Store(_)) || !matches!(func.op(other), Op::Call(..)) {
            return true;
        }
        Location::of(ctx, func, self.inst).is_none_or(|written| query.is_exposed_by(other, written))
    }

    #[inline]
    fn may_pass(
        &self,
        query: Query<'_>,
        other: Inst,
        needs_continuing: bool,
        conflicts: impl FnOnce() -> bool,
    ) -> Result<(), Obstacle> {
        let (ctx, func) = (query.context(), query.function());
        let op = func.op(other);
        if !op.may_touch_memory() {
            return Ok(());
        }
        let effects = func.effects(ctx, other);
        if needs_continuing && !effects.always_continues() {
            return Err(Obstacle::MayNotContinue(other));
        }
        if !self.effects.always_continues() && effects.is_observable() {
            return Err(Obstacle::MayNotContinue(self.inst));
        }
        let synchronises = || func.call(ctx, other).is_some_and(|call| call.has(Attr::Convergent));
        if !self.effects.memory.is_empty() && (synchronises() || conflicts()) {
            return Err(Obstacle::Memory(other));
        }
        Ok(())
    }
}

/// What a legal move asks of the pass that makes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// Whether the instruction may now run where it did not, so that it must [drop its guarded
    /// promises](Function::drop_guarded_promises).
    pub is_speculative: bool,
}

/// Whether `inst` may move to `to`, which dominates it or is dominated by it.
pub fn may_move(
    ctx: &Context,
    func: &Function,
    dom: &DomTree,
    alias: &AliasAnalysis,
    inst: Inst,
    to: Position,
) -> Result<Move, Obstacle> {
    let mover = Mover::rising_to(ctx, func, inst, to)?;
    let at = func
        .inst_at(to)
        .filter(|&at| !func.op(at).is_pad())
        .ok_or(Obstacle::ControlFlow)?;
    if at == inst {
        return Ok(Move { is_speculative: false });
    }
    let is_earlier = |a, b| precedes(func, dom, a, b);
    if is_earlier(at, inst) {
        let has_operands = func
            .operands(inst)
            .iter()
            .all(|&operand| dom.is_available(func, operand, at));
        if !has_operands {
            return Err(Obstacle::Dependence);
        }
        return may_rise(alias.query(ctx, func), dom, mover, at);
    }
    if !is_earlier(inst, at) {
        return Err(Obstacle::ControlFlow);
    }
    let follows = |site: Use| match func.op(site.user) {
        Op::Phi => dom.dominates(func.block_of(at), func.block_of_use(site)),
        _ => site.user == at || is_earlier(at, site.user),
    };
    if !func.uses(inst).all(follows) {
        return Err(Obstacle::Dependence);
    }
    may_sink(alias.query(ctx, func), dom, mover, at)
}

/// Whether `a` dominates `b`, by their places alone.
fn precedes(func: &Function, dom: &DomTree, a: Inst, b: Inst) -> bool {
    if func.block_of(a) == func.block_of(b) {
        func.comes_before(a, b)
    } else {
        dom.dominates(func.block_of(a), func.block_of(b))
    }
}

fn may_rise(query: Query<'_>, dom: &DomTree, mover: Mover, at: Inst) -> Result<Move, Obstacle> {
    let (ctx, func) = (query.context(), query.function());
    let is_sure = is_guaranteed_to_execute(ctx, func, dom, Position::Before(at), mover.inst);
    if !mover.is_speculatable || !mover.effects.memory.is_empty() {
        let way = Way::new(func, dom, at, mover.inst)?;
        way.check(query, dom, mover.inst, |query, other| {
            mover.may_rise_above(query, other)
        })?;
        let is_observable = mover.effects.is_observable();
        if !is_sure && (is_observable || !mover.is_speculatable) || way.repeats && is_observable {
            return Err(Obstacle::ControlFlow);
        }
    }
    Ok(Move {
        is_speculative: !is_sure,
    })
}

fn may_sink(query: Query<'_>, dom: &DomTree, mover: Mover, at: Inst) -> Result<Move, Obstacle> {
    let (ctx, func) = (query.context(), query.function());
    let way = Way::new(func, dom, mover.inst, at)?;
    way.check(query, dom, mover.inst, |query, other| {
        mover.may_sink_below(query, other)
    })?;
    // A read may run on fewer paths than before.
    let may_be_lost =
        mover.effects.is_observable() && !is_guaranteed_to_execute(ctx, func, dom, Position::Before(mover.inst), at);
    if may_be_lost || way.repeats {
        return Err(Obstacle::ControlFlow);
    }
    Ok(Move { is_speculative: false })
}

/// All that can run from `upper` until `lower`, which it dominates.
struct Way {
    upper: Inst,
    lower: Inst,
    between: SmallVec<[Block; 8]>,
    /// Whether `lower` can run several times for one run of `upper`.
    repeats: bool,
}

impl Way {
    fn new(func: &Function, dom: &DomTree, upper: Inst, lower: Inst) -> Result<Self, Obstacle> {
        let (top, bottom) = (func.block_of(upper), func.block_of(lower));
        let between = if top == bottom {
            SmallVec::new()
        } else {
            blocks_between(func, dom, top, bottom)?
        };
        Ok(Self {
            upper,
            lower,
            repeats: between.contains(&bottom),
            between,
        })
    }

    /// Asks `may_pass` of each instruction on the way but the one that `moves`.
    fn check(
        &self,
        query: Query<'_>,
        dom: &DomTree,
        moves: Inst,
        may_pass: impl Fn(Query<'_>, Inst) -> Result<(), Obstacle>,
    ) -> Result<(), Obstacle> {
        let func = query.function();
        let (top, bottom) = (func.block_of(self.upper), func.block_of(self.lower));
        let varies = |inst| !dom.dominates(func.block_of(inst), top);
        let query = query.across_iterations(&varies);
        let first = std::iter::successors(Some(self.upper), |&inst| func.next_inst(inst))
            .take_while(|&inst| inst != self.lower);
        let middle = self.between.iter().flat_map(|&block| func.body(block));
        let last = func
            .body(bottom)
            .take_while(|&inst| top != bottom && inst != self.lower);
        for (count, other) in first
            .chain(middle)
            .chain(last)
            .filter(|&other| other != moves)
            .enumerate()
        {
            if count == MAX_INSTS {
                return Err(Obstacle::TooFar);
            }
            may_pass(query, other)?;
        }
        Ok(())
    }
}
