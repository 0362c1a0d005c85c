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

mod kinds;
mod options;
mod plan;
mod simulate;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

pub use self::options::LoopUnrollOptions;
use self::plan::{Candidate, Plan};
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::Scev;
use crate::ir::{Block, Cursor, DomTree, Function, Position};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::remove_unreachable_blocks;
use crate::transform::utils::loops::{
    Expander, Form, UNROLL_DISABLE, add_property, canonicalize, close_loop, loops_of, unroll, unroll_fully,
    unroll_with_remainder,
};

/// The levels of a loop nest that can be unrolled.
const MAX_LEVELS: usize = 3;

/// The `loop-unroll` pass.
#[derive(Clone, Debug, Default)]
pub struct LoopUnroll {
    options: LoopUnrollOptions,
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

    /// The pass that only repeats the bodies of small loops, up to `size` in all.
    pub fn in_part(size: u32) -> Self {
        Self::new(LoopUnrollOptions {
            full_size: Some(0),
            partial_size: size,
            ..LoopUnrollOptions::default()
        })
    }

    /// The loops that may be worth unrolling, by their headers.
    fn candidates(&self, cx: &PassContext<'_>, func: &Function, loops: &LoopInfo) -> FxHashMap<Block, Candidate> {
        let mut candidates = FxHashMap::default();
        for this in loops.inner_first() {
            match Candidate::new(cx, func, loops, this, &self.options) {
                Ok(candidate) => {
                    candidates.insert(loops.header(this), candidate);
                }
                Err(reason) => pass_over(cx, func, loops.header(this), reason),
            }
        }
        candidates
    }

    /// Plans for a batch of loops, none inside another.
    fn plan_batch(
        &self,
        cx: &PassContext<'_>,
        func: &Function,
        scev: &mut Scev<'_>,
        candidates: &FxHashMap<Block, Candidate>,
    ) -> Vec<PlannedLoop> {
        let loops = scev.loops().clone();
        let mut batch = Vec::new();
        // A loop waits for the next batch if one inside it is unrolled in this.
        let mut must_wait = vec![false; loops.len()];
        for this in loops.inner_first() {
            if let Some(candidate) = candidates.get(&loops.header(this))
                && !must_wait[this.index()]
                && loops.latch(func, this).is_some()
                && let Some(preheader) = loops.preheader(func, this)
            {
                match candidate.plan(cx, func, scev, this, &self.options) {
                    Ok(plan) => {
                        batch.push(PlannedLoop { this, preheader, plan });
                        must_wait[this.index()] = true;
                    }
                    Err(reason) => pass_over(cx, func, loops.header(this), reason),
                }
            }
            if let Some(parent) = loops.parent(this) {
                must_wait[parent.index()] |= must_wait[this.index()];
            }
        }
        batch
    }

    /// Plans and unrolls one batch of loops.
    fn unroll_batch(&self, cx: &PassContext<'_>, func: &mut Function) -> Batch {
        let Some(loops) = loops_of(func, cx) else {
            return Batch::NothingUnrolled;
        };
        let candidates = self.candidates(cx, func, &loops);
        if candidates.is_empty() {
            return Batch::NothingUnrolled;
        }
        let loops = canonicalize(func, cx, Form::PREHEADER | Form::SINGLE_LATCH, |_, loops, this| {
            candidates.contains_key(&loops.header(this))
        });
        let mut scev = Scev::new(func, cx);
        let batch = self.plan_batch(cx, func, &mut scev, &candidates);
        if batch.is_empty() {
            return Batch::NothingUnrolled;
        }
        apply_batch(cx, func, &scev, &loops, &batch);
        let removes_inner_loop =
            |it: &PlannedLoop| matches!(it.plan, Plan::Full { .. }) && loops.parent(it.this).is_some();
        if batch.iter().any(removes_inner_loop) {
            Batch::RemovedInnerLoop
        } else {
            Batch::Finished
        }
    }
}

fn pass_over(cx: &PassContext<'_>, func: &Function, header: Block, reason: &str) {
    cx.missed(func, func.terminator(header), || format!("loop not unrolled: {reason}"));
}

/// Carries out the plans. Trip counts are expanded and loops closed first, while the analyses still hold.
fn apply_batch(cx: &PassContext<'_>, func: &mut Function, scev: &Scev<'_>, loops: &LoopInfo, batch: &[PlannedLoop]) {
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
            add_property(ctx, func, latch, UNROLL_DISABLE, None);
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
            match self.unroll_batch(cx, func) {
                Batch::RemovedInnerLoop => {}
                Batch::NothingUnrolled if level == 0 => return cx.skip_follow_up(),
                Batch::NothingUnrolled | Batch::Finished => break,
            }
        }
    }
}
