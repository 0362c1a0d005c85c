//! `loop-nest`: runs several iterations of an outer loop side by side, through its inner loops.
//!
//! ```text
//! for (j = 0; j < n; j++)                     for (j = 0; j + 4 <= n; j += 4)
//!   for (k = 0; k < m; k++)          =>         for (k = 0; k < m; k++)
//!     c[j] += a[k] * b[k][j];                     c[j:4] += a[k] * b[k][j:4];
//! ```
//!
//! That is strip-mining and interchange, after Nuzman and Zaks, "Outer-loop vectorization: revisited for short SIMD
//! architectures" (2008). Where the outer loop walks along rows, its iterations become the lanes of vectors. Elsewhere
//! they stay scalars, which is unroll-and-jam: it overlaps sums that each wait for their own last addition, and lets
//! several updates of one array share a load and a store. Each iteration does its own arithmetic in its own order, so
//! floats keep every bit.
//!
//! The new nest goes in front of the original, which runs what is left, and everything if a guard fails. The guards
//! show that arrays lie apart, that subscripts stay within their rows, and that no bounds check fails, so the new nest
//! has no such checks. What the [dependence analysis](crate::analysis::dependence) has shown is handed on to later
//! passes as alias scopes. Only small loops around innermost ones are examined.

mod emit;
mod path;
mod plan;

use self::plan::Plan;
use super::skeleton::Bypass;
use crate::analysis::cost::CostModel;
use crate::analysis::frequency::BlockFrequency;
use crate::analysis::scev::Scev;
use crate::ir::{Block, Function};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::loops::{Form, canonicalize, loops_of};

/// The pass `loop-nest`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoopNest {}

impl FunctionPass for LoopNest {
    fn name(&self) -> &'static str {
        "loop-nest"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let plans = plan_all(func, cx);
        let Some((plans, mut scev)) = plans.filter(|(plans, _)| !plans.is_empty()) else {
            return cx.skip_follow_up();
        };
        let prepared: Vec<_> = plans
            .iter()
            .map(|plan| emit::prepare(cx.ctx, func, &mut scev, plan))
            .collect();
        let mut bypasses = Vec::new();
        for (plan, prepared) in plans.iter().zip(prepared) {
            let width = plan.stages[0];
            cx.applied(func, func.terminator(plan.ends.latch), || match width.lanes {
                1 => format!("outer loop unrolled and jammed {} times", width.parts),
                lanes => format!(
                    "outer loop vectorised with {lanes} lanes, interleaved {} times",
                    width.parts
                ),
            });
            cx.count(
                if width.lanes == 1 {
                    "nests unrolled and jammed"
                } else {
                    "nests vectorised"
                },
                1,
            );
            bypasses.extend(emit::rewrite(cx.ctx, func, plan, &prepared));
        }
        Bypass::connect_all(func, cx, bypasses);
    }
}

/// The plans for a function's nests, and the analysis that their expressions belong to.
fn plan_all<'a>(func: &mut Function, cx: &PassContext<'a>) -> Option<(Vec<Plan>, Scev<'a>)> {
    let loops = loops_of(func, cx)?;
    let mut headers = Vec::new();
    for this in loops.inner_first() {
        if path::is_candidate(cx.ctx, func, &loops, this) {
            headers.push(loops.header(this));
        }
    }
    if headers.is_empty() {
        return None;
    }
    // A machine without vectors is not taken to have the registers for jamming either.
    let costs = CostModel::new(cx).vectors(func)?;
    let loops = canonicalize(func, cx, Form::PREHEADER, |_, loops, this| {
        headers.contains(&loops.header(this))
    });
    let mut scev = Scev::new(func, cx);
    let mut plans = Vec::new();
    for this in headers.into_iter().filter_map(|header| loops.loop_with_header(header)) {
        let header = loops.header(this);
        match Plan::new(func, cx, &mut scev, this, &costs) {
            Ok(_) if cx.get::<BlockFrequency>(func).is_cold(header) => pass_over(func, cx, header, "it is cold"),
            Ok(plan) => plans.push(plan),
            Err(reason) => pass_over(func, cx, header, reason),
        }
    }
    Some((plans, scev))
}

fn pass_over(func: &Function, cx: &PassContext<'_>, header: Block, reason: &str) {
    cx.missed(func, func.terminator(header), || {
        format!("nest left as it is: {reason}")
    });
}
