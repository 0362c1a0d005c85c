//! `loop-vectorize`: runs several iterations of an innermost loop at once, each in a lane of a vector.
//!
//! ```text
//! for (i = 0; i < n; i++)            if (a and b lie apart)
//!   s += a[i] = b[i] * 3;      =>      for (; i + 4 <= n; i += 4) sums += a[i:4] = b[i:4] * 3;
//!                                    for (s += reduce(sums); i < n; i++) s += a[i] = b[i] * 3;
//! ```
//!
//! The vector loop goes in front of the original, which runs what is left, and everything if a guard fails. It never
//! takes an exit: it stops short of any iteration that may, and leaves that to the original too. A plan is made in steps:
//!
//! 1. `exits` bounds the iterations by each test that can be counted, or settled by a guard.
//! 2. `build` turns the body into a `graph` of vector operations, with masks in place of branches.
//! 3. `carried` recognises what each phi is: a reduction, a selection, or the value of the iteration before.
//! 4. `schedule` orders the graph so that each dependence through memory is kept, or finds the check that rules it out.
//! 5. `width` chooses the lanes and the interleaving, by the [cost model](crate::analysis::cost).
//!
//! Where that fails, it is tried once more with `assumptions`. Only small loops are examined.

mod accesses;
mod assumptions;
mod build;
mod carried;
mod emit;
mod exits;
mod finish;
mod graph;
mod plan;
mod rewrite;
mod schedule;
mod width;

use self::assumptions::Assumptions;
use self::plan::Plan;
use super::hints::{Hints, is_plain};
use super::skeleton::Bypass;
use crate::analysis::cost::{CostModel, VectorCosts};
use crate::analysis::frequency::BlockFrequency;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::Scev;
use crate::ir::{Block, Context, Function};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::loops::{Form, canonicalize, loops_of};

/// The instructions and the blocks of the largest loop that is examined.
const MAX_INSTS: usize = 200;
const MAX_BLOCKS: usize = 16;

/// The pass `loop-vectorize`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoopVectorize {}

impl FunctionPass for LoopVectorize {
    fn name(&self) -> &'static str {
        "loop-vectorize"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let mut plans = plan_all(func, cx);
        // A follow-up is for the few iterations that a constant count leaves.
        if !plans
            .iter()
            .any(|(plan, scev)| plan.exits.constant_limit(scev).is_some())
        {
            cx.skip_follow_up();
        }
        let mut prepared = Vec::new();
        for (plan, scev) in &mut plans {
            prepared.push(rewrite::prepare(cx.ctx, func, scev, plan));
        }
        let mut bypasses = Vec::new();
        for ((plan, _), prepared) in plans.iter().zip(prepared) {
            let width = plan.stages[0];
            cx.applied(func, func.terminator(plan.ends.latch), || {
                format!(
                    "loop vectorised with {} lanes, interleaved {} times",
                    width.lanes, width.parts
                )
            });
            cx.count("loops vectorised", 1);
            cx.count("guards", plan.guards.count());
            bypasses.extend(rewrite::rewrite(cx.ctx, func, plan, &prepared));
        }
        Bypass::connect_all(func, cx, bypasses);
    }
}

/// The plans for a function's loops, each with the analysis that its expressions belong to.
fn plan_all<'a>(func: &mut Function, cx: &PassContext<'a>) -> Vec<(Plan, Scev<'a>)> {
    let mut plans = Vec::new();
    let Some(costs) = loops_of(func, cx).and_then(|_| CostModel::new(cx).vectors(func)) else {
        return plans;
    };
    let mut headers = Vec::new();
    let loops = canonicalize(func, cx, Form::PREHEADER, |func, loops, this| {
        if !loops.is_innermost(this) {
            return false;
        }
        let shape = check_shape(cx.ctx, func, loops, this);
        match shape {
            Ok(()) => headers.push(loops.header(this)),
            Err(reason) => pass_over(func, cx, loops.header(this), reason),
        }
        shape.is_ok()
    });
    for this in headers.into_iter().filter_map(|header| loops.loop_with_header(header)) {
        let header = loops.header(this);
        match plan_loop(func, cx, &costs, this) {
            Ok(_) if cx.get::<BlockFrequency>(func).is_cold(header) => pass_over(func, cx, header, "it is cold"),
            Ok(plan) => plans.push(plan),
            Err(reason) => pass_over(func, cx, header, reason),
        }
    }
    plans
}

fn plan_loop<'a>(
    func: &Function,
    cx: &PassContext<'a>,
    costs: &VectorCosts<'_>,
    this: Loop,
) -> Result<(Plan, Scev<'a>), &'static str> {
    let mut scev = Scev::new(func, cx);
    let reason = match Plan::new(func, cx, costs, &mut scev, this, Assumptions::default()) {
        Ok(plan) => return Ok((plan, scev)),
        Err(reason) => reason,
    };
    let assumptions = Assumptions::suggest(func, cx, &mut scev, this).ok_or(reason)?;
    let mut scev = Scev::new(func, cx);
    assumptions.tell(func, &mut scev, this);
    let plan = Plan::new(func, cx, costs, &mut scev, this, assumptions)?;
    Ok((plan, scev))
}

/// Checks that a loop is short and wanted, and calls nothing.
fn check_shape(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> Result<(), &'static str> {
    if loops.blocks(this).len() > MAX_BLOCKS {
        return Err("it has too many branches");
    }
    for (count, inst) in loops.insts(func, this).enumerate() {
        if count == MAX_INSTS {
            return Err("it is too large");
        }
        if !is_plain(ctx, func, inst) {
            return Err("it has a call, or an access that is volatile or atomic");
        }
    }
    if Hints::of(ctx, func, loops, this).forbid_vectors {
        return Err("its properties forbid it");
    }
    Ok(())
}

fn pass_over(func: &Function, cx: &PassContext<'_>, header: Block, reason: &str) {
    cx.missed(func, func.terminator(header), || {
        format!("loop not vectorised: {reason}")
    });
}
