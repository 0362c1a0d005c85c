//! Unrolls short loops that load, so that one iteration's work fills another's wait.
//!
//! ```text
//! loop: s += a[i]; i += 1      =>     main: s += a[i] + a[i + 1] + a[i + 2] + a[i + 3]; i += 4
//!                                     rest: s += a[i]; i += 1
//! ```
//!
//! A load that is issued an iteration ahead still waits where the iteration is shorter than the latency. The loop must
//! be one block with a known trip count, and the original runs the last iterations. Each loop is copied at most
//! [`MAX_FACTOR`] times, and only if it is short.

use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::Scev;
use crate::ir::{Block, Cursor, DomTree, Function, Op, Position, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::target::swpp::COSTS;
use crate::transform::utils::loops::{
    Expander, Form, canonicalize, close_loop, duplicable_size, loops_of, unroll_with_remainder,
};

/// The most iterations in one round.
const MAX_FACTOR: u32 = 4;
/// The most instructions in a loop that is unrolled.
const MAX_INSTS: u32 = 24;
/// The most parts that a trip count may have, since every entry to the loop computes it.
const MAX_COUNT_SIZE: u32 = 8;

/// The pass `swpp-unroll`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Unroll;

impl FunctionPass for Unroll {
    fn name(&self) -> &'static str {
        "swpp-unroll"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let ctx = cx.ctx;
        if loops_of(func, cx).is_none() || !cx.target.allows_async_loads(ctx, func) {
            return;
        }
        let loops = canonicalize(func, cx, Form::all(), |func, loops, this| {
            factor(cx, func, loops.blocks(this)).is_some()
        });
        let dom = cx.get::<DomTree>(func);
        let mut scev = Scev::new(func, cx);
        let mut plans = Vec::new();
        for this in loops.inner_first() {
            plans.extend(Plan::prepare(cx, func, &loops, &mut scev, this));
        }
        for plan in &plans {
            close_loop(ctx, func, &dom, &loops, plan.this);
        }
        for &Plan {
            this,
            factor,
            back_edges,
        } in &plans
        {
            unroll_with_remainder(ctx, func, &loops, this, factor as usize, loops.header(this), back_edges);
        }
        cx.count("loops unrolled", plans.len());
    }
}

struct Plan {
    this: Loop,
    factor: u32,
    back_edges: Value,
}

impl Plan {
    /// Decides to unroll a loop, and computes its trip count in its preheader.
    fn prepare(
        cx: &PassContext<'_>,
        func: &mut Function,
        loops: &LoopInfo,
        scev: &mut Scev<'_>,
        this: Loop,
    ) -> Option<Self> {
        let factor = factor(cx, func, loops.blocks(this))?;
        let preheader = loops.preheader(func, this)?;
        duplicable_size(cx, func, loops, this, MAX_INSTS)?;
        let trips = scev.trip_count(func, this);
        let exact = trips.exact?;
        let is_short = trips.greatest.is_some_and(|most| most < 2 * u64::from(factor));
        if is_short || scev.size(exact) > MAX_COUNT_SIZE {
            return None;
        }
        let mut expander = Expander::new(Cursor::new(func, cx.ctx, Position::End(preheader)));
        let count = expander.integer(scev, exact);
        let back_edges = expander.cursor.freeze(count);
        Some(Self {
            this,
            factor,
            back_edges,
        })
    }
}

/// How many iterations of a loop it takes to fill a wait, where that is several and its loads could overlap.
fn factor(cx: &PassContext<'_>, func: &Function, blocks: &[Block]) -> Option<u32> {
    let &[block] = blocks else { return None };
    let is_load = |inst| matches!(func.op(inst), Op::Load(_));
    let mut work = 0;
    for inst in func.body(block) {
        // Addresses and counters will soon cost about one step each.
        let is_cheap = is_load(inst)
            || matches!(func.op(inst), Op::PtrAdd { .. })
            || func.operands(inst).last().is_some_and(|last| last.is_constant());
        work += if is_cheap {
            COSTS.step
        } else {
            cx.target.cost(cx.ctx, func, inst)
        };
    }
    // An iteration that fills two thirds of the wait gains too little.
    if !func.body(block).any(is_load) || 3 * work >= 2 * COSTS.heap_latency {
        return None;
    }
    let iterations = COSTS.heap_latency.div_ceil(work.max(1));
    Some(iterations.next_power_of_two().min(MAX_FACTOR))
}
