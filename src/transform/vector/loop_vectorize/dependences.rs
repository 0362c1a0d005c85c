//! Whether a loop's accesses may run in the order of a vector loop, and behind which checks.

use smallvec::SmallVec;

use super::plan::Plan;
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::loop_access::{LoopAccesses, Overlap, OverlapCheck, Span};
use crate::analysis::loops::Loop;
use crate::analysis::scev::Scev;
use crate::ir::{Function, Op};
use crate::pass::PassContext;
use crate::transform::utils::calls::is_hint;

/// The overlap checks that any loop may have before it. A longer one may have one for every two steps, up to the most.
const FREE_CHECKS: usize = 8;
const MAX_CHECKS: usize = 32;
/// A wide load stalls if it straddles wide stores of so few iterations before.
const STALL_DISTANCE: i64 = 64;

/// The checks under which the iterations of a round may run at once.
pub(super) fn checks(
    func: &Function,
    cx: &PassContext<'_>,
    scev: &mut Scev<'_>,
    this: Loop,
    all: &LoopAccesses,
    plan: &Plan,
) -> Result<Vec<OverlapCheck>, &'static str> {
    let (loops, aliases, accesses) = (scev.loops().clone(), cx.get::<AliasAnalysis>(func), all.accesses());
    let round = plan.round() as u8;
    let varies = |inst| loops.contains(this, func.block_of(inst));
    let query = aliases.across_iterations(cx.ctx, func, &varies);
    // Pairs of what comes earlier and later in the body. Neighbours share one check.
    let mut doubts = SmallVec::<[(Span, Span); FREE_CHECKS]>::new();
    let is_store = |inst| matches!(func.op(inst), Op::Store(_));
    let waiting: Vec<_> = plan
        .groups
        .iter()
        .filter(|it| it.members.len() > 1 && is_store(it.first()))
        .collect();
    let real = || {
        accesses
            .iter()
            .enumerate()
            .filter(|entry| !is_hint(cx.ctx, func, entry.1.inst))
    };
    for (late, second) in real() {
        for (early, first) in real()
            .take_while(|entry| entry.0 < late)
            .filter(|entry| entry.1.writes || second.writes)
        {
            // A store waits for the last of its group, and so may change places with what comes before that.
            let waiting = waiting.iter().find(|group| group.field_of(first.inst).is_some());
            let is_passed = waiting.is_some_and(|group| {
                group.field_of(second.inst).is_none() && accesses[late..].iter().any(|it| it.inst == group.last())
            });
            match (all.overlap(scev, query, early, late), first.span.zip(second.span)) {
                (Overlap::Never, _) => {}
                (Overlap::At(distances), _) => {
                    let meets = |low: i64, high: i64| *distances.start() <= high && *distances.end() >= low;
                    let stalls = first.writes && !second.writes && meets(1, STALL_DISTANCE)
                        || second.writes && !first.writes && meets(-STALL_DISTANCE, -1);
                    if meets(1 - i64::from(round), if is_passed { i64::from(round) - 1 } else { -1 }) || stalls {
                        return Err("an iteration depends on one shortly before it");
                    }
                }
                (Overlap::Unknown, Some((first, second))) => {
                    for (first, second) in [(first, second), (second, first)]
                        .into_iter()
                        .take(1 + usize::from(is_passed))
                    {
                        let join = |pair: &(Span, Span)| pair.0.join(scev, first).zip(pair.1.join(scev, second));
                        match doubts.iter_mut().find_map(|pair| join(pair).map(|both| (pair, both))) {
                            Some((pair, both)) => *pair = both,
                            None => doubts.push((first, second)),
                        }
                    }
                    if doubts.len() > (plan.steps.len() / 2).clamp(FREE_CHECKS, MAX_CHECKS) {
                        return Err("it needs too many overlap checks");
                    }
                }
                _ => return Err("its accesses may overlap"),
            }
        }
    }
    let check = |(first, second)| OverlapCheck::within(cx.ctx, func, scev, this, second, first, round - 1);
    doubts
        .into_iter()
        .map(check)
        .collect::<Option<_>>()
        .ok_or("its accesses may overlap, and no check can tell")
}
