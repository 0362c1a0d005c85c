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
//! several updates of one array share a load and a store, and tiles a transposition. The rows of a triangle run together
//! as far as the shortest, and then each finishes in its turn.
//!
//! A nest that writes down columns is interchanged in earnest. A long strip of the outer loop becomes the innermost
//! loop, one for each statement before, in and after the inner loops, which is tiling and distribution too.
//!
//! Each iteration does its own arithmetic in its own order, so floats keep every bit.
//!
//! The new nest goes in front of the original, which runs what is left, and everything if a guard fails. The guards
//! show that arrays lie apart, that subscripts stay within their rows, and that no bounds check fails, so the new nest
//! has no such checks. What the [dependence analysis](crate::analysis::dependence) has shown is handed on to later
//! passes as alias scopes. Only small loops around innermost ones are examined.

mod choose;
mod emit;
mod legality;
mod path;
mod plan;
mod scopes;

use rustc_hash::FxHashSet;

use self::plan::{Form, Plan};
use super::skeleton::{Bypass, Width};
use crate::analysis::cost::CostModel;
use crate::analysis::frequency::BlockFrequency;
use crate::analysis::scev::Scev;
use crate::ir::{Block, Function};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::loops::{self, canonicalize, loops_of};

/// The pass `loop-nest`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoopNest {
    wants_checks: bool,
}

impl LoopNest {
    /// The pass for only those nests that have bounds checks in their inner loops. It must see them before
    /// `hoist-checks` makes two loops of each.
    pub fn with_checks() -> Self {
        Self { wants_checks: true }
    }
}

impl FunctionPass for LoopNest {
    fn name(&self) -> &'static str {
        "loop-nest"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let plans = plan_all(cx, func, self.wants_checks);
        let Some((plans, mut scev)) = plans.filter(|(plans, _)| !plans.is_empty()) else {
            return cx.skip_follow_up();
        };
        let prepared: Vec<_> = plans
            .iter()
            .map(|plan| emit::prepare(cx.ctx, func, &mut scev, plan))
            .collect();
        let mut bypasses = Vec::new();
        for (plan, prepared) in plans.iter().zip(prepared) {
            report(cx, func, plan);
            bypasses.extend(emit::rewrite(cx.ctx, func, plan, &prepared));
        }
        Bypass::connect_all(func, cx, bypasses);
    }
}

fn report(cx: &PassContext<'_>, func: &Function, plan: &Plan) {
    let Width { lanes, parts } = plan.stages[0];
    let latch = func.terminator(plan.ends.latch);
    if let Form::Strips(_) = plan.form {
        cx.applied(func, latch, || {
            "nest interchanged, in strips of its outer loop".to_owned()
        });
        cx.count("nests interchanged", 1);
    } else if lanes == 1 {
        cx.applied(func, latch, || format!("outer loop unrolled and jammed {parts} times"));
        cx.count("nests unrolled and jammed", 1);
    } else {
        cx.applied(func, latch, || {
            format!("outer loop vectorised with {lanes} lanes, interleaved {parts} times")
        });
        cx.count("nests vectorised", 1);
    }
}

/// The plans for a function's nests, and the analysis that their expressions belong to.
fn plan_all<'a>(cx: &PassContext<'a>, func: &mut Function, wants_checks: bool) -> Option<(Vec<Plan>, Scev<'a>)> {
    let loops = loops_of(func, cx)?;
    let mut headers = Vec::new();
    for this in loops.inner_first() {
        if path::is_candidate(cx.ctx, func, &loops, this)
            && (!wants_checks || path::has_inner_check(func, &loops, this))
        {
            headers.push(loops.header(this));
        }
    }
    if headers.is_empty() {
        return None;
    }
    // A machine without vectors is not taken to have the registers for jamming either.
    let costs = CostModel::new(cx).vectors(func)?;
    let wanted: FxHashSet<Block> = headers.iter().copied().collect();
    let loops = canonicalize(func, cx, loops::Form::PREHEADER, |_, loops, this| {
        wanted.contains(&loops.header(this))
    });
    let mut scev = Scev::new(func, cx);
    let mut plans = Vec::new();
    for this in headers.into_iter().filter_map(|header| loops.loop_with_header(header)) {
        let header = loops.header(this);
        match Plan::new(cx, func, &mut scev, this, &costs) {
            Ok(_) if cx.get::<BlockFrequency>(func).is_cold(header) => pass_over(cx, func, header, "it is cold"),
            Ok(plan) => plans.push(plan),
            Err(reason) => pass_over(cx, func, header, reason),
        }
    }
    Some((plans, scev))
}

fn pass_over(cx: &PassContext<'_>, func: &Function, header: Block, reason: &str) {
    cx.missed(func, func.terminator(header), || {
        format!("nest left as it is: {reason}")
    });
}
