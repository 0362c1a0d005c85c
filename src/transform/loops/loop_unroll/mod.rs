//! `loop-unroll`: writes out every iteration of a small loop with a constant trip count.
//!
//! ```text
//! for (i = 0; i < 3; i++) s += a[i];      =>      s += a[0]; s += a[1]; s += a[2];
//! ```
//!
//! The same instructions run in the same order, less the tests whose outcome the count decides. A loop is unrolled if
//! what remains once its induction variables are constants fits the
//! target's [`unroll_size`](crate::target::Tuning::unroll_size).
//! Loops with other counts are unrolled in part where the options or a `#pragma unroll` ask for it, and
//! `llvm.loop.unroll.disable` is respected. Inner loops go first, all in one batch, for a bounded number of levels.
//! A loop around others is only unrolled in full, and only a few times.

mod simulate;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use crate::analysis::address::underlying_object;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::{Expr, Scev};
use crate::ir::{Block, Context, Cursor, DomTree, Function, Inst, Op, Position, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::remove_unreachable_blocks;
use crate::transform::utils::loops::{
    Expander, Form, VECTORIZED, add_property, canonicalize, close_loop, duplicable_size, loops_of, prefers_size,
    unroll, unroll_fully, unroll_with_remainder,
};

/// The levels of a loop nest that can be unrolled.
const MAX_LEVELS: usize = 3;
/// The blocks of the largest loop that is unrolled with other loops still inside it, and the most copies of it.
const MAX_NEST_BLOCKS: usize = 32;
const MAX_NEST_COPIES: usize = 4;
/// The instructions that a pragma may ask for.
const MAX_PRAGMA_SIZE: usize = 4096;
/// How many times the target's size may be written, in the hope that the rest folds.
const MAX_UNFOLDED_FACTOR: usize = 4;
/// The longest chain of phis that a loop is unrolled for.
const MAX_ROTATION: usize = 8;
/// The property that keeps a loop from being unrolled.
const DISABLE: &str = "llvm.loop.unroll.disable";

/// The options of [`LoopUnroll`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LoopUnrollOptions {
    /// The instructions that a loop may become when it is unrolled in full, in place of the target's figure.
    pub full_size: Option<u32>,
    /// The instructions that the body of a partly unrolled loop may have. With 0, only a pragma unrolls in part.
    pub partial_size: u32,
    /// The most iterations in such a body.
    pub max_factor: u32,
    /// The instructions that the body may have where a loop hands values along a chain of phis. Unrolled by the length
    /// of the chain, it needs no moves between registers. With 0 this is not done.
    pub rotation_size: u32,
}

impl Default for LoopUnrollOptions {
    fn default() -> Self {
        Self {
            full_size: None,
            partial_size: 0,
            max_factor: 4,
            rotation_size: 0,
        }
    }
}

/// The `loop-unroll` pass.
#[derive(Clone, Debug, Default)]
pub struct LoopUnroll {
    options: LoopUnrollOptions,
}

/// How to unroll a loop. `counted` is the exiting block whose test the trip count decides.
#[derive(Clone, Copy)]
enum Plan {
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

/// A loop, and what is to be done to it.
struct PlannedLoop {
    this: Loop,
    preheader: Block,
    plan: Plan,
}

/// What came of one batch of loops.
enum Batch {
    NothingUnrolled,
    Finished,
    /// A loop inside another is gone, so the outer one may be next.
    RemovedInnerLoop,
}

impl LoopUnroll {
    /// The pass with these options.
    pub fn new(options: LoopUnrollOptions) -> Self {
        Self { options }
    }

    /// The pass that only repeats the bodies of small loops, up to `size` instructions in all.
    pub fn in_part(size: u32) -> Self {
        Self::new(LoopUnrollOptions {
            full_size: Some(0),
            partial_size: size,
            ..LoopUnrollOptions::default()
        })
    }

    /// How to unroll a loop, or why not to.
    fn plan(
        &self,
        func: &Function,
        cx: &PassContext<'_>,
        scev: &mut Scev<'_>,
        this: Loop,
    ) -> Result<Plan, &'static str> {
        let ctx = cx.ctx;
        let loops = scev.loops().clone();
        let property = |name| loops.property(ctx, func, this, name);
        if property(DISABLE).is_some() {
            return Err("its properties forbid it");
        }
        let pragma_factor = property("llvm.loop.unroll.count").and_then(|node| ctx.as_u64(node.operand(1).as_value()?));
        let has_pragma = property("llvm.loop.unroll.full")
            .or(property("llvm.loop.unroll.enable"))
            .is_some();
        // Counting trips is the costly part, so a loop of which not even two copies would fit is turned down first.
        let full_size = self.options.full_size.unwrap_or(cx.target.tuning().unroll_size) as usize;
        let room =
            (full_size * MAX_UNFOLDED_FACTOR).max(self.options.partial_size.max(self.options.rotation_size) as usize);
        let max_size = if has_pragma || pragma_factor.is_some() {
            MAX_PRAGMA_SIZE
        } else {
            (room / 2).min(MAX_PRAGMA_SIZE)
        };
        let size = duplicable_size(ctx, func, &loops, this, max_size)
            .ok_or("it is too large, or cannot be copied")?
            .max(1);
        let trips = scev.trip_count(func, this);
        let by_formula = trips
            .bound
            .and_then(|bound| usize::try_from(scev.as_constant(bound)?).ok());
        let run = match by_formula {
            Some(_) => None,
            None => simulate::run(ctx, func, &loops, this),
        };
        let constant = by_formula.or(run.as_ref().map(|run| run.back_edges));
        let counted = if run.is_some() {
            loops.latch(func, this)
        } else {
            trips.exit
        };
        let reason = if constant.is_some() {
            "it would be too large"
        } else {
            "its trip count is not a constant"
        };
        if constant.is_none()
            && pragma_factor.is_none()
            && self.options.partial_size == 0
            && self.options.rotation_size == 0
        {
            return Err(reason);
        }
        let is_nest = !loops.is_innermost(this);
        if is_nest && constant.is_none_or(|back_edges| back_edges >= MAX_NEST_COPIES) {
            return Err(reason);
        }
        let saves_size = prefers_size(ctx, func);
        if let Some(back_edges) =
            constant.filter(|&count| count < MAX_PRAGMA_SIZE && size * (count + 1) <= MAX_PRAGMA_SIZE)
        {
            let limit = if saves_size { size } else { full_size };
            let copies = back_edges + 1;
            let is_wanted = match pragma_factor {
                Some(factor) => factor > back_edges as u64,
                None if back_edges == 0 || has_pragma => true,
                None if size * copies > limit * MAX_UNFOLDED_FACTOR => false,
                None => {
                    let simulated: &[Inst] = run.as_ref().map_or(&[], |run| &run.folded);
                    size_after_folding(ctx, func, scev, this, counted, simulated) * copies <= limit
                }
            };
            if is_wanted {
                return Ok(Plan::Full { back_edges, counted });
            }
        }
        let is_vectorized = property(VECTORIZED).is_some() && self.options.partial_size > 0;
        let factor = match pragma_factor {
            _ if is_nest => 1,
            Some(factor) => factor.min((MAX_PRAGMA_SIZE / size) as u64) as usize,
            None if saves_size || is_vectorized || trips.exact.is_none() || has_call(ctx, func, &loops, this) => 1,
            None => self.partial_factor(func, &loops, this, size),
        };
        if factor < 2 || trips.greatest.is_some_and(|greatest| greatest < factor as u64) {
            return Err(reason);
        }
        Ok(match (trips.exit, trips.exact) {
            (counted, _) if by_formula.is_some_and(|count| (count + 1).is_multiple_of(factor)) => {
                Plan::Repeat { factor, counted }
            }
            (Some(counted), Some(back_edges)) => Plan::WithRemainder {
                factor,
                counted,
                back_edges,
            },
            _ => Plan::Repeat { factor, counted: None },
        })
    }

    /// How many iterations of `size` instructions the options allow in one body.
    fn partial_factor(&self, func: &Function, loops: &LoopInfo, this: Loop, size: usize) -> usize {
        let LoopUnrollOptions {
            partial_size,
            max_factor,
            rotation_size,
            ..
        } = self.options;
        if let Some(length) = rotation_length(func, loops, this)
            && length * size <= rotation_size as usize
        {
            return length;
        }
        let fitting = (partial_size as usize / size).min(max_factor as usize);
        // The factor is a power of two, so that the remainder needs no division.
        fitting.checked_ilog2().map_or(1, |log| 1 << log)
    }

    /// Plans for a batch of loops, none inside another.
    fn plan_batch(
        &self,
        func: &Function,
        cx: &PassContext<'_>,
        scev: &mut Scev<'_>,
        loops: &LoopInfo,
    ) -> Vec<PlannedLoop> {
        let mut batch = Vec::new();
        // A loop waits for the next batch if one inside it is unrolled in this.
        let mut must_wait = vec![false; loops.len()];
        for this in loops.inner_first() {
            let is_ready = !must_wait[this.index()] && is_candidate(loops, this) && loops.latch(func, this).is_some();
            if is_ready && let Some(preheader) = loops.preheader(func, this) {
                match self.plan(func, cx, scev, this) {
                    Ok(plan) => {
                        batch.push(PlannedLoop { this, preheader, plan });
                        must_wait[this.index()] = true;
                    }
                    Err(why) => cx.missed(func, func.terminator(loops.header(this)), || {
                        format!("loop not unrolled: {why}")
                    }),
                }
            }
            if let Some(parent) = loops.parent(this) {
                must_wait[parent.index()] |= must_wait[this.index()];
            }
        }
        batch
    }

    /// Plans and unrolls one batch of loops.
    fn unroll_batch(&self, func: &mut Function, cx: &PassContext<'_>) -> Batch {
        if loops_of(func, cx).is_none() {
            return Batch::NothingUnrolled;
        }
        let loops = canonicalize(func, cx, Form::PREHEADER | Form::SINGLE_LATCH, |_, loops, this| {
            is_candidate(loops, this)
        });
        let mut scev = Scev::new(func, cx);
        let batch = self.plan_batch(func, cx, &mut scev, &loops);
        if batch.is_empty() {
            return Batch::NothingUnrolled;
        }
        apply_batch(func, cx, &scev, &loops, &batch);
        let removes_inner_loop =
            |it: &PlannedLoop| matches!(it.plan, Plan::Full { .. }) && loops.parent(it.this).is_some();
        if batch.iter().any(removes_inner_loop) {
            Batch::RemovedInnerLoop
        } else {
            Batch::Finished
        }
    }
}

/// Whether a loop is innermost, or a nest of few blocks.
fn is_candidate(loops: &LoopInfo, this: Loop) -> bool {
    loops.is_innermost(this) || loops.blocks(this).len() <= MAX_NEST_BLOCKS
}

/// Carries out the plans. Trip counts are expanded and loops closed first, while the analyses still hold.
fn apply_batch(func: &mut Function, cx: &PassContext<'_>, scev: &Scev<'_>, loops: &LoopInfo, batch: &[PlannedLoop]) {
    let ctx = cx.ctx;
    let mut counts = Vec::new();
    for planned in batch {
        if let Plan::WithRemainder { back_edges, .. } = planned.plan {
            let mut expander = Expander::new(Cursor::new(func, ctx, Position::End(planned.preheader)));
            let count = expander.integer(scev, back_edges);
            counts.push(expander.cursor.freeze(count));
        }
    }
    let dom = cx.get::<DomTree>(func);
    for planned in batch {
        close_loop(ctx, func, &dom, loops, planned.this);
    }
    let mut counts = counts.into_iter();
    for &PlannedLoop { this, plan, .. } in batch {
        let is_full = matches!(plan, Plan::Full { .. });
        if !is_full && let Some(latch) = loops.latch(func, this) {
            add_property(ctx, func, latch, DISABLE, None);
        }
        match plan {
            Plan::Full { back_edges, counted } => unroll_fully(ctx, func, loops, this, back_edges, counted),
            Plan::Repeat { factor, counted } => unroll(ctx, func, loops, this, factor, counted),
            Plan::WithRemainder { factor, counted, .. } => {
                let count = counts.next().expect("each such plan has a count");
                unroll_with_remainder(ctx, func, loops, this, factor, counted, count);
            }
        }
        if is_full {
            cx.count("loops unrolled in full", 1);
        } else {
            cx.count("loops unrolled in part", 1);
        }
    }
    remove_unreachable_blocks(func);
}

impl FunctionPass for LoopUnroll {
    fn name(&self) -> &'static str {
        "loop-unroll"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        for level in 0..MAX_LEVELS {
            match self.unroll_batch(func, cx) {
                Batch::RemovedInnerLoop => {}
                Batch::NothingUnrolled if level == 0 => return cx.skip_follow_up(),
                Batch::NothingUnrolled | Batch::Finished => break,
            }
        }
    }
}

/// The longest chain of phis that each take the value of the next, where there is one of at least two.
fn rotation_length(func: &Function, loops: &LoopInfo, this: Loop) -> Option<usize> {
    let (header, latch) = (loops.header(this), loops.latch(func, this)?);
    let newer = |&phi: &Inst| {
        let is_other_phi = |&inst: &Inst| inst != phi && func.op(inst) == Op::Phi && func.block_of(inst) == header;
        func.phi_value(phi, latch)?.as_inst().filter(is_other_phi)
    };
    let lengths = func
        .phis(header)
        .map(|phi| std::iter::successors(Some(phi), newer).take(MAX_ROTATION + 1).count());
    lengths.max().filter(|length| (2..=MAX_ROTATION).contains(length))
}

fn has_call(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    let mut insts = loops.insts(func, this);
    insts.any(|inst| func.call(ctx, inst).is_some_and(|call| call.intrinsic.is_none()))
}

/// The instructions of one iteration that will not fold once its induction variables, and what was `simulated`,
/// are constants.
fn size_after_folding(
    ctx: &Context,
    func: &Function,
    scev: &mut Scev<'_>,
    this: Loop,
    counted: Option<Block>,
    simulated: &[Inst],
) -> usize {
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
            Op::Phi => true,
            // A constant offset folds into the access.
            Op::PtrAdd { .. } => is_known(&func.operand(inst, 1)),
            Op::Jump | Op::Branch | Op::Switch => all_known || counted == Some(func.block_of(inst)),
            _ => func.intrinsic(ctx, inst).is_some_and(|known| known.is_marker()),
        };
        size += usize::from(!is_free);
    }
    size
}
