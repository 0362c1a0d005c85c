//! `loop-vectorize`: runs several iterations of an innermost loop at once, each in a lane of a vector.
//!
//! ```text
//! for (i = 0; i < n; i++)            if (a and b lie apart)
//!   s += a[i] = b[i] * 3;      =>      for (; i + 4 <= n; i += 4) sums += a[i:4] = b[i:4] * 3;
//!                                    for (s += reduce(sums); i < n; i++) s += a[i] = b[i] * 3;
//! ```
//!
//! The vector loop goes in front of the original, which runs what is left, and everything if a guard fails. It never
//! takes an exit: it stops short of any iteration that may, and leaves that to the original too. A plan is made in
//! steps:
//!
//! 1. `exits` bounds the iterations by each test that can be counted, or settled by a guard.
//! 2. `build` turns the body into a `graph` of vector operations, with masks in place of branches.
//! 3. `carried` recognises what each phi is: a reduction, a selection (`first_match` has one kind), a chain, or the
//!    value of the iteration before.
//! 4. `narrow`, `counts` and `roll` give the graph narrower lanes and fewer shuffles, where they can.
//! 5. `schedule` orders the graph so that each dependence through memory is kept, or finds the check that rules it out.
//! 6. `width` chooses the lanes and the interleaving, by the [cost model](crate::analysis::cost).
//!
//! Where that fails, it is tried once more with `assumptions`, and then with the statements that must stay in order
//! taken apart by `distribute`. Only loops of a promising `shape` are examined.

mod accesses;
mod assumptions;
mod build;
mod carried;
mod counts;
mod distribute;
mod emit;
mod emit_accesses;
mod emit_scalars;
mod exits;
mod finish;
mod first_match;
mod graph;
mod narrow;
mod plan;
mod reductions;
mod rewrite;
mod roll;
mod schedule;
mod shape;
mod spell;
mod width;

use rustc_hash::FxHashSet;

use self::assumptions::Assumptions;
use self::plan::Plan;
use super::hints::Hints;
use super::skeleton::Bypass;
use crate::analysis::cost::{CostModel, VectorCosts};
use crate::analysis::frequency::BlockFrequency;
use crate::analysis::loops::Loop;
use crate::analysis::scev::Scev;
use crate::ir::{Block, Function};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::loops::{Form, canonicalize, loops_of};

/// The pass `loop-vectorize`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoopVectorize {}

impl FunctionPass for LoopVectorize {
    fn name(&self) -> &'static str {
        "loop-vectorize"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let mut plans = plan_all(cx, func);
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
                let done = if plan.graph.scalar_part.is_empty() {
                    "vectorised"
                } else {
                    "distributed and vectorised"
                };
                format!(
                    "loop {done} with {} lanes, interleaved {} times",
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
fn plan_all<'a>(cx: &PassContext<'a>, func: &mut Function) -> Vec<(Plan, Scev<'a>)> {
    let mut plans = Vec::new();
    let Some(loops) = loops_of(func, cx) else { return plans };
    let mut headers = Vec::new();
    for this in loops.inner_first().filter(|&this| loops.is_innermost(this)) {
        match shape::check(cx, func, &loops, this) {
            Ok(()) => headers.push(loops.header(this)),
            Err(reason) => pass_over(cx, func, loops.header(this), reason),
        }
    }
    if headers.is_empty() {
        return plans;
    }
    let Some(costs) = CostModel::new(cx).vectors(func) else {
        return plans;
    };
    let wanted: FxHashSet<Block> = headers.iter().copied().collect();
    let loops = canonicalize(func, cx, Form::PREHEADER, |_, loops, this| {
        wanted.contains(&loops.header(this))
    });
    for this in headers.into_iter().filter_map(|header| loops.loop_with_header(header)) {
        let header = loops.header(this);
        match plan_loop(cx, func, &costs, this) {
            Ok(_) if cx.get::<BlockFrequency>(func).is_cold(header) => pass_over(cx, func, header, "it is cold"),
            Ok(plan) => plans.push(plan),
            Err(reason) => pass_over(cx, func, header, reason),
        }
    }
    plans
}

fn plan_loop<'a>(
    cx: &PassContext<'a>,
    func: &Function,
    costs: &VectorCosts<'_>,
    this: Loop,
) -> Result<(Plan, Scev<'a>), &'static str> {
    let mut scev = Scev::new(func, cx);
    let mut reason = match Plan::new(cx, func, costs, &mut scev, this, Assumptions::default(), false) {
        Ok(plan) => return Ok((plan, scev)),
        Err(reason) => reason,
    };
    let suggested = Assumptions::suggest(cx, func, &mut scev, this);
    if let Some(assumptions) = &suggested {
        scev = Scev::new(func, cx);
        assumptions.tell(func, &mut scev, this);
        match Plan::new(cx, func, costs, &mut scev, this, assumptions.clone(), false) {
            Ok(plan) => return Ok((plan, scev)),
            Err(own) => reason = own,
        }
    }
    if !distribute::may_mend(reason) {
        return Err(reason);
    }
    let asked = Hints::of(cx.ctx, func, scev.loops(), this).distribute;
    if !asked.unwrap_or_else(|| distribute::looks_promising(func, costs.scalar(), scev.loops(), this)) {
        return Err(reason);
    }
    let mut distributed = Plan::new(cx, func, costs, &mut scev, this, suggested.unwrap_or_default(), true);
    if matches!(distributed, Err(distribute::PART_HAS_FORMULA)) {
        scev = Scev::new(func, cx);
        distributed = Plan::new(cx, func, costs, &mut scev, this, Assumptions::default(), true);
    }
    match distributed {
        Ok(plan) => Ok((plan, scev)),
        Err(own) if asked.is_some() => Err(own),
        Err(_) => Err(reason),
    }
}

fn pass_over(cx: &PassContext<'_>, func: &Function, header: Block, reason: &str) {
    cx.missed(func, func.terminator(header), || {
        format!("loop not vectorised: {reason}")
    });
}
