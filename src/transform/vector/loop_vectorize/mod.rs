//! `loop-vectorize`: runs several iterations of a simple loop at once, each in a lane of a vector.
//!
//! ```text
//! for (i = 0; i < n; i++)            if (a and b lie apart)
//!   s += a[i] = b[i] * 3;      =>      for (; i + 4 <= n; i += 4) sums += a[i:4] = b[i:4] * 3;
//!                                    for (s += total(sums); i < n; i++) s += a[i] = b[i] * 3;
//! ```
//!
//! The loop must be innermost, with a trip count that is known on entry. Its addresses move by constants, and its phis
//! are counters, reductions, or copies of what the iteration before computed. Both ways of a branch run, and masks
//! choose between them. A *round* of the new loop does each instruction for all its iterations before the next
//! instruction, which is right unless an access meets an earlier one of the body in a later iteration of that round.
//! Where only run time can tell that, or whether a narrow subscript wraps, checks decide. The original loop runs what
//! is left, and everything if a check fails.
//!
//! The [target](crate::target::Target::vector_bytes) says how wide its vectors are and what each operation costs on
//! them. Only small loops are examined, all on one set of analyses.

mod accesses;
mod body;
mod dependences;
mod groups;
mod plan;
mod reduction;
mod rewrite;
mod shape;
mod width;

use self::plan::Plan;
use crate::analysis::cost::CostModel;
use crate::analysis::loops::LoopInfo;
use crate::analysis::scev::Scev;
use crate::ir::{Block, DomTree, Function};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::loops::{Form, canonicalize, close_loop, loops_of};

/// The pass `loop-vectorize`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoopVectorize {}

impl FunctionPass for LoopVectorize {
    fn name(&self) -> &'static str {
        "loop-vectorize"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let ctx = cx.ctx;
        let Some(bytes) = loops_of(func, cx).and_then(|_| Some(CostModel::new(cx).vectors(func)?.register_bytes()))
        else {
            return;
        };
        let mut headers = Vec::new();
        let loops = canonicalize(func, cx, Form::PREHEADER, |func, loops, this| {
            let shape = loops.is_innermost(this).then(|| shape::check(ctx, func, loops, this));
            if let Some(Err(reason)) = shape {
                pass_over(func, cx, loops.header(this), reason);
            }
            headers.extend((shape == Some(Ok(()))).then(|| loops.header(this)));
            shape == Some(Ok(()))
        });
        if headers.is_empty() {
            return cx.skip_follow_up();
        }
        let mut scev = Scev::new(func, cx);
        let plan = |header| {
            let plan = Plan::new(func, cx, &mut scev, loops.loop_with_header(header)?, bytes);
            plan.inspect_err(|reason| pass_over(func, cx, header, reason)).ok()
        };
        let plans: Vec<Plan> = headers.into_iter().filter_map(plan).collect();
        // A follow-up is for the few rounds that a constant count leaves.
        if plans.iter().all(|plan| scev.as_constant(plan.back_edges).is_none()) {
            cx.skip_follow_up();
        }
        if plans.is_empty() {
            return;
        }
        // One loop may start from another's result. So the new loops all go in front of the old ones first, and only
        // when those results pass through phis does any loop get a way round it.
        let prepared: Vec<_> = plans
            .iter()
            .map(|plan| rewrite::prepare(ctx, func, &mut scev, plan))
            .collect();
        let widen = |(plan, prepared)| rewrite::widen(ctx, func, plan, prepared);
        let bypasses: Vec<_> = plans.iter().zip(prepared).map(widen).collect();
        let (dom, loops) = (cx.get::<DomTree>(func), cx.get::<LoopInfo>(func));
        for this in plans.iter().filter_map(|plan| loops.loop_with_header(plan.header)) {
            close_loop(ctx, func, &dom, &loops, this);
        }
        for (plan, bypass) in plans.iter().zip(bypasses) {
            bypass.connect(func);
            cx.applied(func, func.terminator(plan.latch), || {
                format!("loop vectorised with {} lanes", plan.lanes)
            });
            cx.count("overlap checks", plan.checks.len());
        }
        cx.count("loops vectorised", plans.len());
    }
}

fn pass_over(func: &Function, cx: &PassContext<'_>, header: Block, reason: &str) {
    cx.missed(func, func.terminator(header), || {
        format!("loop not vectorised: {reason}")
    });
}
