//! `hoist-loads`: loads the starts and lengths of arrays once, before a loop whose stores only might change them.
//!
//! ```text
//! do                                          a = rows[i].data, b = rows[i + 1].data;
//!   rows[i + 1].data[j] =             =>      if (b[0..n] lies apart from both rows)
//!     f(rows[i].data[j]);                       do b[j] = f(a[j]); while (++j < n);
//! while (++j < n);                            else the loop as it was
//! ```
//!
//! If the loads never change, each store moves by a constant step, so its bytes can be compared with theirs before the
//! loop. Where they lie apart, no iteration changes a load, by induction. That opens the loop to the passes that hoist
//! checks and carry values from one iteration to the next.
//!
//! Only small, counted innermost loops are taken, with a bounded number of comparisons, so the cost is linear. The
//! vectoriser makes such a test for itself, so what it has left behind stays as it is.

use smallvec::SmallVec;

use crate::analysis::alias::AliasAnalysis;
use crate::analysis::loop_access::{LoopAccesses, Overlap, OverlapCheck, Span, may_load_before};
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::Scev;
use crate::ir::{Cursor, DomTree, Function, Inst, Op, Position, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::loops::{
    Expander, Leaf, Leaves, VECTORIZED, is_array_start, is_fixed_load, version_as_fallback,
};

/// The size of the largest loop that is copied.
const MAX_SIZE: u32 = 48;
/// The fewest loads that pay for a test, and the most that leave one loop.
const MIN_LOADS: usize = 2;
const MAX_LOADS: usize = 8;
/// The most comparisons before one loop.
const MAX_COMPARISONS: usize = 9;
/// A loop that is sure to take fewer back edges than this is not worth a test.
const LEAST_BACK_EDGES: u64 = 16;

/// The pass `hoist-loads`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HoistLoads {}

struct Plan<'a> {
    loads: SmallVec<[Inst; MAX_LOADS]>,
    /// The analysis that takes the loads to be invariant, and to which the check's expressions belong.
    scev: Scev<'a>,
    check: OverlapCheck,
}

/// What has been written before a loop.
struct Prepared {
    /// A copy of each load.
    copies: SmallVec<[Value; MAX_LOADS]>,
    /// Whether the stores miss them all, unless that is sure.
    are_apart: Option<Value>,
}

impl FunctionPass for HoistLoads {
    fn name(&self) -> &'static str {
        "hoist-loads"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let looks_promising = |func: &Function, loops: &LoopInfo, this| {
            loops.is_innermost(this)
                && loops
                    .insts(func, this)
                    .any(|inst| is_array_start(func, loops, this, inst))
                && loops
                    .insts(func, this)
                    .any(|inst| is_moving_store(func, loops, this, inst))
                && loops.property(cx.ctx, func, this, VECTORIZED).is_none()
        };
        let examine = |func: &Function, scev: &mut Scev<'_>, this| Plan::new(cx, func, scev.loops(), this);
        let Some(leaves) = Leaves::choose(cx, func, MAX_SIZE, looks_promising, examine) else {
            return cx.skip_follow_up();
        };
        // One loop's bounds may be another's results, so all tests are written before any loop is copied.
        let prepared: Vec<Prepared> = leaves.chosen.iter().map(|leaf| prepare(cx, func, leaf)).collect();
        leaves.close(cx, func);
        for (leaf, Prepared { copies, are_apart }) in leaves.chosen.iter().zip(prepared) {
            if let Some(are_apart) = are_apart {
                version_as_fallback(cx.ctx, func, &leaves.loops, leaf.this, are_apart);
            }
            for (&load, copy) in leaf.finding.loads.iter().zip(copies) {
                cx.applied(func, load, || "the load has left its loop".to_owned());
                func.replace(load, copy);
            }
            cx.count("loads hoisted", leaf.finding.loads.len());
        }
    }
}

fn is_moving_store(func: &Function, loops: &LoopInfo, this: Loop, inst: Inst) -> bool {
    matches!(func.op(inst), Op::Store(_)) && !loops.is_invariant(func, this, func.operand(inst, 1))
}

impl<'a> Plan<'a> {
    fn new(cx: &PassContext<'a>, func: &Function, loops: &LoopInfo, this: Loop) -> Option<Self> {
        let ctx = cx.ctx;
        let preheader = loops.preheader(func, this)?;
        let dom = cx.get::<DomTree>(func);
        let mut scev = Scev::new(func, cx);
        let loads: SmallVec<[Inst; MAX_LOADS]> = loops
            .insts(func, this)
            .filter(|&inst| is_fixed_load(func, loops, this, inst) && scev.width_of(func.ty(inst)).is_some())
            .filter(|&load| may_load_before(ctx, func, &dom, loops, this, load))
            .collect();
        let has_array_start = loads.iter().any(|&load| is_array_start(func, loops, this, load));
        if !has_array_start || !(MIN_LOADS..=MAX_LOADS).contains(&loads.len()) {
            return None;
        }
        for &load in &loads {
            scev.assume_hoisted(load, preheader);
        }
        let greatest = scev.trip_count(func, this).greatest;
        if greatest.is_some_and(|greatest| greatest < LEAST_BACK_EDGES) {
            return None;
        }
        let check = keep_apart(cx, func, &mut scev, this, &loads)?;
        (check.at_least.len() <= MAX_COMPARISONS).then_some(Self { loads, scev, check })
    }
}

/// The test that no write of a loop touches what `loads` read, if there is one.
fn keep_apart(
    cx: &PassContext<'_>,
    func: &Function,
    scev: &mut Scev<'_>,
    this: Loop,
    loads: &[Inst],
) -> Option<OverlapCheck> {
    let loops = scev.loops().clone();
    let all = LoopAccesses::new(cx.ctx, func, &cx.get::<DomTree>(func), scev, this)?;
    let aliases = cx.get::<AliasAnalysis>(func);
    let varies = |inst| loops.contains(this, func.block_of(inst));
    let query = aliases.across_iterations(cx.ctx, func, &varies);
    let accesses = || all.accesses().iter().enumerate();
    let mut check = OverlapCheck::default();
    for (writer, write) in accesses().filter(|(_, access)| access.writes) {
        // A pointer and its length lie side by side, and share their comparisons.
        let mut endangered = SmallVec::<[Span; MAX_LOADS]>::new();
        for (reader, read) in accesses().filter(|(_, access)| loads.contains(&access.inst)) {
            // The load rises above the write, wherever it stands in the body.
            if !query.must_precede(write.inst, read.inst) {
                continue;
            }
            match all.overlap(scev, query.without_types(), writer, reader) {
                Overlap::Never => {}
                Overlap::Unknown => include(scev, &mut endangered, read.span?),
                _ => return None,
            }
        }
        for span in endangered {
            check.include(&OverlapCheck::whole_loop(cx.ctx, func, scev, this, write.span?, span)?);
        }
    }
    Some(check)
}

fn include(scev: &Scev<'_>, spans: &mut SmallVec<[Span; MAX_LOADS]>, new: Span) {
    for span in spans.iter_mut() {
        if let Some(joined) = span.join(scev, new) {
            *span = joined;
            return;
        }
    }
    spans.push(new);
}

fn prepare(cx: &PassContext<'_>, func: &mut Function, leaf: &Leaf<Plan<'_>>) -> Prepared {
    let Plan { loads, scev, check } = &leaf.finding;
    let mut expander = Expander::new(Cursor::new(func, cx.ctx, Position::End(leaf.preheader)));
    let copies = loads.iter().map(|&load| expander.hoist_load(load)).collect();
    let are_apart = expander.checks(scev, std::slice::from_ref(check));
    Prepared { copies, are_apart }
}
