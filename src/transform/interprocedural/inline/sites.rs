//! The calls of a function that may be inlined, and how often each runs.

use smallvec::SmallVec;

use super::cost::Heat;
use super::summary::is_fixed_slot;
use crate::analysis::frequency::{BlockFrequency, entry_count, is_cold_function};
use crate::analysis::loops::LoopInfo;
use crate::ir::{Block, Context, DomTree, Function, Inst, Position};
use crate::pass::PassContext;

/// Inlining splits the block at the call, which takes time for the rest of it. So no block keeps more calls.
const MAX_CALLS_PER_BLOCK: usize = 32;
/// A call is hot if it runs this often in each call of its function.
const HOT_FREQUENCY: f64 = 6.0;

#[derive(Clone, Copy)]
pub(super) struct Site {
    pub call: Inst,
    pub heat: Heat,
    /// How often it ran, where there is a profile.
    pub count: Option<f64>,
    /// The inlining that brought it, as an index into the caller's history.
    pub origin: Option<usize>,
}

pub(super) type Sites = SmallVec<[Site; 4]>;
type Calls = SmallVec<[Inst; 16]>;

/// The calls that `is_candidate` accepts, the first to run last. The function is made ready for inlining them.
///
/// How often a call runs is not asked if each `is_trivial`: it is inlined wherever it stands, and brings no calls.
pub(super) fn find(
    cx: &PassContext<'_>,
    func: &mut Function,
    is_candidate: impl Fn(&Function, Inst) -> bool,
    is_trivial: impl Fn(&Function, Inst) -> bool,
) -> Sites {
    let mut calls: Calls = func.calls().filter(|&inst| is_candidate(func, inst)).collect();
    if calls.is_empty() {
        return Sites::new();
    }
    let site = |call, heat, count| Site {
        call,
        heat,
        count,
        origin: None,
    };
    let mut sites: Sites = if func.block_count() == 1 {
        calls.sort_by_key(|&call| func.sequence(call));
        let count = entry_count(cx.ctx, func).map(|count| count as f64);
        calls.iter().map(|&call| site(call, Heat::Normal, count)).collect()
    } else if calls.iter().all(|&call| is_trivial(func, call)) && entry_count(cx.ctx, func).is_none() {
        sort_by_dominance(cx, func, &mut calls);
        calls.iter().map(|&call| site(call, Heat::Normal, None)).collect()
    } else {
        sort_by_dominance(cx, func, &mut calls);
        let loops = cx.get::<LoopInfo>(func);
        let frequency = cx.get::<BlockFrequency>(func);
        let describe = |&call: &Inst| {
            let block = func.block_of(call);
            site(call, heat_of(&frequency, &loops, block), frequency.count(block))
        };
        calls.iter().map(describe).collect()
    };
    if is_cold_function(cx.ctx, func) {
        for site in &mut sites {
            site.heat = site.heat.min(Heat::Cold);
        }
    }
    gather_fixed_slots(cx.ctx, func);
    split_crowded_blocks(func, &calls);
    sites.reverse();
    sites
}

/// Puts the calls in reverse postorder, and drops those that never run.
fn sort_by_dominance(cx: &PassContext<'_>, func: &Function, calls: &mut Calls) {
    let dom = cx.get::<DomTree>(func);
    calls.retain(|&mut call| dom.is_reachable(func.block_of(call)));
    calls.sort_by_key(|&call| (dom.rank(func.block_of(call)), func.sequence(call)));
}

fn heat_of(frequency: &BlockFrequency, loops: &LoopInfo, block: Block) -> Heat {
    if frequency.is_cold(block) {
        let is_doomed = frequency.is_dead_end(block) || frequency.of(block) == 0.0;
        return if is_doomed { Heat::Dying } else { Heat::Cold };
    }
    if frequency.of(block) >= HOT_FREQUENCY {
        Heat::Hot
    } else if loops.loop_of(block).is_some() {
        Heat::InLoop
    } else {
        Heat::Normal
    }
}

/// Moves the slots of the fixed frame ahead of all calls, so that they stay in the entry block when that is split.
fn gather_fixed_slots(ctx: &Context, func: &mut Function) {
    let is_slot = |&inst: &Inst| is_fixed_slot(ctx, func, inst);
    let mut rest = func.insts(func.entry()).skip_while(is_slot);
    let Some(first) = rest.next() else { return };
    for slot in rest.filter(is_slot).collect::<Vec<_>>() {
        func.move_to(slot, Position::Before(first));
    }
}

/// The calls of each block are neighbours in `calls`, in their order.
fn split_crowded_blocks(func: &mut Function, calls: &[Inst]) {
    let by_block = calls.chunk_by(|&first, &second| func.block_of(first) == func.block_of(second));
    let starts: Vec<Inst> = by_block
        .flat_map(|calls| calls.iter().copied().step_by(MAX_CALLS_PER_BLOCK).skip(1))
        .collect();
    for &call in starts.iter().rev() {
        func.split_block(call);
    }
}
