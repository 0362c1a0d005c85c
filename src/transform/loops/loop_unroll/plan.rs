//! Deciding how to unroll a loop.

use rustc_hash::FxHashSet;

use super::kinds::{
    LongArithmetic, MAX_LOOK_UP_SIZE, Rotation, folded_addresses, is_checked_look_up, is_mostly_calls, moves_vectors,
    rotation,
};
use super::options::LoopUnrollOptions;
use super::simulate::{self, Run};
use crate::analysis::address::underlying_object;
use crate::analysis::cost::{CostModel, prefers_size};
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::{Expr, Scev, TripCount};
use crate::ir::{Block, Context, Function, Inst, Op, Value};
use crate::pass::PassContext;
use crate::transform::utils::loops::{
    CountLooks, UNROLL_DISABLE, VECTORIZED, count_looks, duplicable_size, has_call, properties,
};

/// The blocks of the largest loop that is unrolled with other loops still inside it, and the most copies of it.
const MAX_NEST_BLOCKS: usize = 32;
const MAX_NEST_COPIES: usize = 4;
/// The size that a pragma may ask for.
const MAX_PRAGMA_SIZE: usize = 4096;
/// How many times the target's size may be written, in the hope that the rest folds.
const MAX_UNFOLDED_FACTOR: usize = 4;
/// A loop with little to gain gets only one part in so many of that size: one that has been vectorised, or that spends
/// its time in calls.
const SMALL_SHARE: usize = 4;
/// A loop that is known to run so often is worth twice the size and twice the factor of another.
const LONG_TRIPS: usize = 200;

const NOT_CONSTANT: &str = "its trip count is not a constant";

/// How to unroll a loop. `counted` is the exiting block whose test the trip count decides.
#[derive(Clone, Copy)]
pub(super) enum Plan {
    /// Every iteration is written out.
    Full { back_edges: usize, counted: Option<Block> },
    /// Copies in the body of a loop whose count is a multiple of the factor, or is not known.
    Repeat { factor: usize, counted: Option<Block> },
    /// An unrolled loop runs first, and the original runs the iterations that remain.
    WithRemainder {
        factor: usize,
        counted: Block,
        back_edges: Expr,
    },
}

/// What a loop's properties ask for.
#[derive(Clone, Copy, Default)]
struct Pragma {
    forbids: bool,
    /// Whether it is to be unrolled in full, if it can be.
    is_full: bool,
    factor: Option<usize>,
    is_vectorized: bool,
}

impl Pragma {
    fn of(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> Self {
        let mut pragma = Self::default();
        for (name, node) in loops.latches(func, this).flat_map(|latch| properties(ctx, func, latch)) {
            match name {
                b"llvm.loop.unroll.full" | b"llvm.loop.unroll.enable" => pragma.is_full = true,
                b"llvm.loop.unroll.count" => {
                    let asked = node.operand(1).as_value().and_then(|count| ctx.as_u64(count));
                    pragma.factor = asked.map(|count| count.min(MAX_PRAGMA_SIZE as u64) as usize);
                }
                _ if name == UNROLL_DISABLE.as_bytes() => pragma.forbids = true,
                _ => pragma.is_vectorized |= name == VECTORIZED.as_bytes(),
            }
        }
        pragma
    }
}

/// What is known of a loop before its trips are counted, which is the costly part.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pragma: Pragma,
    size: usize,
    /// How much of that size the accesses will take in.
    folded: usize,
    /// The size that it may have when it is unrolled in full.
    full_size: usize,
    /// Whether the options let its body be repeated.
    may_repeat: bool,
    is_look_up: bool,
    long_arithmetic: Option<LongArithmetic>,
}

impl Candidate {
    /// The loop as a candidate, or why it is none.
    pub fn new(
        cx: &PassContext<'_>,
        func: &Function,
        loops: &LoopInfo,
        this: Loop,
        options: &LoopUnrollOptions,
    ) -> Result<Self, &'static str> {
        const TOO_LARGE: &str = "it is too large, or cannot be copied";
        let ctx = cx.ctx;
        if !loops.is_innermost(this) && loops.blocks(this).len() > MAX_NEST_BLOCKS {
            return Err(TOO_LARGE);
        }
        let pragma = Pragma::of(ctx, func, loops, this);
        if pragma.forbids {
            return Err("its properties forbid it");
        }
        let looks = count_looks(ctx, func, loops, this);
        let repeated_size = options.partial_size.max(options.rotation_size) as usize;
        let may_repeat = repeated_size > 0
            && looks != CountLooks::Uncounted
            && loops.is_innermost(this)
            && !(pragma.is_vectorized && options.partial_size > 0)
            && loops.exit_edges(func, this).nth(1).is_none()
            && !has_call(ctx, func, loops, this);
        let mut full_size = options.full_size.unwrap_or(cx.target.tuning().unroll_size) as usize;
        if pragma.is_vectorized {
            full_size /= SMALL_SHARE;
        }
        let folded = if may_repeat {
            folded_addresses(cx, func, loops, this)
        } else {
            0
        };
        let is_look_up = options.partial_size > 0
            && looks != CountLooks::Uncounted
            && !pragma.is_vectorized
            && is_checked_look_up(cx, func, loops, this);
        let long_arithmetic = LongArithmetic::of(func, loops, this).filter(|_| may_repeat && options.partial_size > 0);
        // The room is for two copies at least.
        let room = match looks {
            _ if pragma.is_full || pragma.factor.is_some() => 2 * MAX_PRAGMA_SIZE,
            CountLooks::Variable if is_look_up => 2 * MAX_LOOK_UP_SIZE as usize,
            CountLooks::MaybeConstant if may_repeat => (full_size * MAX_UNFOLDED_FACTOR).max(2 * repeated_size),
            CountLooks::MaybeConstant => (full_size * MAX_UNFOLDED_FACTOR).max(repeated_size),
            _ if long_arithmetic.is_some() => 2 * repeated_size,
            _ if may_repeat => (options.partial_size / 2).max(options.rotation_size) as usize,
            _ => return Err(NOT_CONSTANT),
        };
        let size =
            duplicable_size(cx, func, loops, this, (room / 2 + folded).min(MAX_PRAGMA_SIZE) as u32).ok_or(TOO_LARGE)?;
        Ok(Self {
            pragma,
            size: size.max(1) as usize,
            folded,
            full_size,
            may_repeat,
            is_look_up,
            long_arithmetic,
        })
    }

    /// How to unroll the loop, which now has a preheader and one latch, or why not to.
    pub fn plan(
        &self,
        cx: &PassContext<'_>,
        func: &Function,
        scev: &mut Scev<'_>,
        this: Loop,
        options: &LoopUnrollOptions,
    ) -> Result<Plan, &'static str> {
        let loops = scev.loops().clone();
        let trips = scev.trip_count(func, this);
        let by_formula = trips
            .bound
            .and_then(|bound| usize::try_from(scev.as_constant(bound)?).ok());
        let run = match by_formula {
            Some(back_edges) => Some(Run {
                back_edges,
                counted: trips.exit,
                folded: Default::default(),
            }),
            None => simulate::run(cx.ctx, func, &loops, this),
        };
        if let Some(run) = &run
            && self.fits_in_full(cx, func, scev, this, run)
        {
            return Ok(Plan::Full {
                back_edges: run.back_edges,
                counted: run.counted,
            });
        }
        let constant_trips = by_formula.map(|back_edges| back_edges + 1);
        let factor = match self.pragma.factor {
            _ if !loops.is_innermost(this) => 1,
            Some(factor) => factor.min(MAX_PRAGMA_SIZE / self.size),
            None if self.is_look_up && !prefers_size(cx.ctx, func) => options.max_factor as usize,
            None if !self.may_repeat || trips.exact.is_none() || prefers_size(cx.ctx, func) => 1,
            None => self.partial_factor(cx.ctx, func, &loops, this, constant_trips, options),
        };
        if factor < 2 || trips.greatest.is_some_and(|greatest| greatest < factor as u64) {
            return Err(if run.is_some() {
                "it would be too large"
            } else {
                NOT_CONSTANT
            });
        }
        Ok(plan_in_part(trips, constant_trips, factor))
    }

    fn fits_in_full(&self, cx: &PassContext<'_>, func: &Function, scev: &mut Scev<'_>, this: Loop, run: &Run) -> bool {
        let copies = run.back_edges + 1;
        let most_copies = if scev.loops().is_innermost(this) {
            MAX_PRAGMA_SIZE / self.size
        } else {
            MAX_NEST_COPIES.min(MAX_PRAGMA_SIZE / self.size)
        };
        if copies > most_copies {
            return false;
        }
        let limit = if prefers_size(cx.ctx, func) {
            self.size
        } else {
            self.full_size
        };
        match self.pragma.factor {
            Some(factor) => factor >= copies,
            None if copies == 1 || self.pragma.is_full => true,
            None if self.size * copies > limit * MAX_UNFOLDED_FACTOR => false,
            None => {
                let size = size_after_folding(cx, func, scev, this, run.counted, &run.folded) * copies;
                let takes_little_room = size <= self.size.max(limit / SMALL_SHARE);
                size <= limit && (takes_little_room || !is_mostly_calls(cx, func, scev.loops(), this))
            }
        }
    }

    /// How many iterations the options allow in one body.
    fn partial_factor(
        &self,
        ctx: &Context,
        func: &Function,
        loops: &LoopInfo,
        this: Loop,
        constant_trips: Option<usize>,
        options: &LoopUnrollOptions,
    ) -> usize {
        if let Some(Rotation { length, is_delay }) = rotation(func, loops, this)
            && length * self.size <= options.rotation_size as usize
        {
            let rounds = if is_delay { options.max_factor.max(1) } else { 1 };
            return length * rounds as usize;
        }
        let (size, factor) = (options.partial_size as usize, options.max_factor as usize);
        let fitting = match (constant_trips, self.long_arithmetic) {
            (Some(LONG_TRIPS..), _) => (2 * size / self.size).min(2 * factor),
            (Some(_), _) => (size / self.size).min(factor),
            (None, Some(kind)) => factor.min(kind.factor()),
            _ if moves_vectors(ctx, func, loops, this) => 1,
            // The loop may be short, and the remainder takes room too.
            _ => (size / 2 / self.size.saturating_sub(self.folded).max(1)).min(factor),
        };
        // A factor that divides the count leaves no remainder. For any other, the remainder should need no division.
        let divides = |&factor: &usize| constant_trips.is_some_and(|trips| trips.is_multiple_of(factor));
        let divisor = (2..=fitting).rev().find(divides);
        divisor.unwrap_or_else(|| fitting.checked_ilog2().map_or(1, |log| 1 << log))
    }
}

fn plan_in_part(trips: TripCount, constant_trips: Option<usize>, factor: usize) -> Plan {
    match (trips.exit, trips.exact) {
        (counted, _) if constant_trips.is_some_and(|trips| trips.is_multiple_of(factor)) => {
            Plan::Repeat { factor, counted }
        }
        (Some(counted), Some(back_edges)) => Plan::WithRemainder {
            factor,
            counted,
            back_edges,
        },
        _ => Plan::Repeat { factor, counted: None },
    }
}

/// The size of what is left of one iteration once its induction variables, and what was `simulated`,
/// are constants.
fn size_after_folding(
    cx: &PassContext<'_>,
    func: &Function,
    scev: &mut Scev<'_>,
    this: Loop,
    counted: Option<Block>,
    simulated: &[Inst],
) -> usize {
    let ctx = cx.ctx;
    let loops = scev.loops().clone();
    let mut folded = FxHashSet::<Value>::default();
    let mut size = 0;
    for inst in loops.blocks(this).iter().flat_map(|&block| func.insts(block)) {
        let is_known = |value: &Value| value.is_constant() || folded.contains(value);
        let is_table = |inst: Inst| {
            let table = underlying_object(ctx, func, func.operand(inst, 0)).as_global();
            table
                .and_then(|table| ctx.symbol(table).as_variable())
                .is_some_and(|variable| variable.constant)
        };
        let all_known = func.operands(inst).iter().all(is_known);
        let becomes_constant = match func.op(inst) {
            _ if simulated.contains(&inst) => true,
            Op::Phi => {
                let recurrence = scev.recurrence_of(func, inst.into(), this);
                recurrence.is_some_and(|it| scev.size(it.start) + scev.size(it.step) == 0)
            }
            Op::Load(_) => all_known && is_table(inst),
            Op::PtrAdd { .. } => all_known,
            Op::Jump | Op::Branch | Op::Switch => false,
            op => all_known && op.is_pure(),
        };
        if becomes_constant {
            folded.insert(inst.into());
            continue;
        }
        let is_free = match func.op(inst) {
            // A constant offset folds into the access.
            Op::PtrAdd { .. } => is_known(&func.operand(inst, 1)),
            Op::Jump | Op::Branch | Op::Switch => all_known || counted == Some(func.block_of(inst)),
            _ => false,
        };
        if !is_free {
            size += CostModel::new(cx).size(func, inst) as usize;
        }
    }
    size
}
