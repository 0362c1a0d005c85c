//! How often each block runs, and how likely each edge is.
//!
//! Each branch gets probabilities from the best evidence that it has: `!prof`, `llvm.expect`, a way that is cold or
//! ends in `unreachable`, the loops, and last the form of its comparison. One call of the function then flows along
//! the edges, and a loop's header multiplies what enters it by the loop's expected trips (Wu and Larus, "Static branch
//! frequency and program profile analysis", 1994). What flows back along a cycle with several entries is lost.
//!
//! ```
//! use swpp_midend::analysis::{Analyses, frequency::BlockFrequency};
//!
//! let module = swpp_midend::text::parse(
//!     "define void @f(i1 %more) {
//!      entry:
//!        br label %loop
//!      loop:
//!        br i1 %more, label %loop, label %end, !prof !0
//!      end:
//!        ret void
//!      }
//!      !0 = !{!\"branch_weights\", i32 3000, i32 1000}",
//! )?;
//! let func = module.function("f").unwrap();
//! let analyses = Analyses::new(&module.ctx, &swpp_midend::target::Generic);
//! let frequency = analyses.get::<BlockFrequency>(func);
//! let runs: Vec<f64> = func.blocks().map(|block| frequency.of(block).round()).collect();
//! assert_eq!(runs, [1.0, 4.0, 1.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod probability;

use std::fmt::Write;

use cranelift_entity::{EntityRef, SecondaryMap};

use self::probability::{Outlook, Probabilities, USUAL_TRIPS};
use super::call_graph::CallGraph;
use super::loops::{Loop, LoopInfo};
use super::{Analyses, Analysis};
use crate::ir::{Attr, Block, Context, DomTree, Edge, Function, Global, MdKind, MdOperand, Module};
use crate::text::Names;

/// The trips of a loop that seems never to end.
const MAX_TRIPS: f64 = 4096.0;
/// Frequencies stop growing here, so that sums and products of them stay finite.
const MAX_FREQUENCY: f64 = 1e30;
/// Finding a loop's trips walks the loops inside it. One with more levels of them is taken to make a single trip.
const MAX_NEST_HEIGHT: u32 = 12;
/// An edge is cold if another of its branch is this many times as likely.
const COLD_ODDS: f64 = 50.0;

#[derive(Clone, Copy, Debug)]
struct BlockData {
    frequency: f64,
    /// For a loop's header, how often it runs each time that the loop is entered. 1 for any other block.
    trips: f64,
    is_cold: bool,
}

impl BlockData {
    const UNREACHED: Self = Self {
        frequency: 0.0,
        trips: 1.0,
        is_cold: true,
    };
}

/// The frequencies of a function's blocks and edges. A block that was added since it was computed never runs.
///
/// It reads instructions, so any edit makes the cached one stale. A pass that leaves the edges alone should ask once.
#[derive(Clone, Debug)]
pub struct BlockFrequency {
    probabilities: Probabilities,
    blocks: Vec<BlockData>,
    entry_count: Option<u64>,
}

impl BlockFrequency {
    /// Works out the frequencies. A pass should ask its cache instead.
    pub fn new(ctx: &Context, func: &Function, dom: &DomTree, loops: &LoopInfo) -> Self {
        let mut this = Self {
            probabilities: Probabilities::new(ctx, func, dom, loops),
            blocks: vec![BlockData::UNREACHED; func.block_capacity()],
            entry_count: entry_count(ctx, func),
        };
        let mut heights = SecondaryMap::<Loop, u32>::new();
        for inner in loops.inner_first() {
            if heights[inner] < MAX_NEST_HEIGHT {
                this.find_trips(func, dom, loops, inner);
            }
            if let Some(outer) = loops.parent(inner) {
                heights[outer] = heights[outer].max(heights[inner] + 1);
            }
        }
        this.flow(func, dom, dom.reverse_postorder());
        this.find_cold_blocks(func, dom, loops);
        this
    }

    /// Gives `region` the frequencies for one run of its first block. Each block follows its forward predecessors.
    fn flow(&mut self, func: &Function, dom: &DomTree, region: &[Block]) {
        self.blocks[region[0].index()].frequency = 1.0;
        for &block in &region[1..] {
            let arriving: f64 = forward_edges_into(func, dom, block)
                .map(|edge| self.of_edge(edge))
                .sum();
            let data = &mut self.blocks[block.index()];
            data.frequency = (arriving * data.trips).min(MAX_FREQUENCY);
        }
    }

    /// A loop that goes round again with probability p makes 1 / (1 - p) trips.
    fn find_trips(&mut self, func: &Function, dom: &DomTree, loops: &LoopInfo, this: Loop) {
        self.flow(func, dom, loops.blocks(this));
        let header = loops.header(this);
        let back_edges = edges_into(func, header).filter(|edge| loops.contains(this, edge.from));
        let repeats: f64 = back_edges.map(|edge| self.of_edge(edge)).sum();
        let leaves = 1.0 - repeats;
        // A profile may well show more trips than a guess should.
        let most = if self.entry_count.is_some() {
            f64::from(u32::MAX)
        } else {
            MAX_TRIPS
        };
        self.blocks[header.index()].trips = 1.0 / leaves.max(1.0 / most);
    }

    fn find_cold_blocks(&mut self, func: &Function, dom: &DomTree, loops: &LoopInfo) {
        self.blocks[func.entry().index()].is_cold = false;
        for &block in dom.reverse_postorder() {
            if self.is_cold(block) {
                continue;
            }
            let succs = func.succs(block);
            let edges = (0..succs.len()).map(|index| Edge { from: block, index });
            let likeliest = edges.clone().map(|edge| self.probability(edge)).fold(0.0, f64::max);
            for (edge, &succ) in edges.zip(succs) {
                let is_unlikely = self.probability(edge) * COLD_ODDS < likeliest;
                if !is_unlikely || self.is_usual_exit(loops, edge, succ) {
                    self.blocks[succ.index()].is_cold = false;
                }
            }
        }
    }

    /// Whether `edge` is a way by which its loop often ends, however many trips come first.
    fn is_usual_exit(&self, loops: &LoopInfo, edge: Edge, to: Block) -> bool {
        let Some(left) = loops.loop_of(edge.from).filter(|&this| !loops.contains(this, to)) else {
            return false;
        };
        let entries = self.of(loops.header(left)) / self.trips(loops, left);
        self.of_edge(edge) * COLD_ODDS >= entries
    }

    fn data(&self, block: Block) -> BlockData {
        self.blocks.get(block.index()).copied().unwrap_or(BlockData::UNREACHED)
    }

    /// How often a block runs in one call of its function.
    #[inline]
    pub fn of(&self, block: Block) -> f64 {
        self.data(block).frequency
    }

    /// How often an edge is taken in one call of its function.
    #[inline]
    pub fn of_edge(&self, edge: Edge) -> f64 {
        self.of(edge.from) * self.probability(edge)
    }

    /// The probability that control takes an edge once it has reached the edge's source.
    #[inline]
    pub fn probability(&self, edge: Edge) -> f64 {
        self.probabilities.of(edge)
    }

    /// How often a loop's header runs each time that the loop is entered. It is an estimate, and no bound.
    pub fn trips(&self, loops: &LoopInfo, this: Loop) -> f64 {
        self.data(loops.header(this)).trips
    }

    /// Whether every path to a block takes a way that is known to be unlikely, such as an exception's.
    ///
    /// A low frequency alone does not say so: each arm of a large switch has one.
    #[inline]
    pub fn is_cold(&self, block: Block) -> bool {
        self.data(block).is_cold
    }

    /// Whether every path from a block soon ends in `unreachable`, as after a failed check.
    pub fn is_dead_end(&self, block: Block) -> bool {
        self.probabilities.outlook(block) == Outlook::DeadEnd
    }

    /// How often a block ran in the profiled run, if its function has an [entry count](entry_count).
    pub fn count(&self, block: Block) -> Option<f64> {
        self.entry_count.map(|entries| entries as f64 * self.of(block))
    }
}

fn edges_into(func: &Function, block: Block) -> impl Iterator<Item = Edge> + '_ {
    (0..func.preds(block).len()).map(move |index| func.pred_edge(block, index))
}

fn forward_edges_into<'a>(func: &'a Function, dom: &'a DomTree, block: Block) -> impl Iterator<Item = Edge> + 'a {
    edges_into(func, block).filter(move |edge| dom.is_reachable(edge.from) && dom.rank(edge.from) < dom.rank(block))
}

/// How often a function was called in the profiled run, by its `!prof`.
pub fn entry_count(ctx: &Context, func: &Function) -> Option<u64> {
    let profile = ctx.md(ctx.attachment(ctx.symbol(func.global()).metadata, MdKind::Prof)?);
    let MdOperand::String(kind) = profile.operand(0) else {
        return None;
    };
    if ctx.bytes(kind) != b"function_entry_count" {
        return None;
    }
    // A sampling profiler writes -1 for a function of which it has no samples.
    ctx.as_u64(profile.operand(1).as_value()?)
        .filter(|&count| count != u64::MAX)
}

/// Whether a function seldom runs: it is marked `cold`, or its profile never saw it run.
pub fn is_cold_function(ctx: &Context, func: &Function) -> bool {
    let attrs = func.attrs(ctx);
    attrs.has(Attr::Cold) || entry_count(ctx, func) == Some(0) && !attrs.has(Attr::Hot)
}

/// How often each function is called in one run of a whole program.
///
/// Where there is no entry count, a function that nothing calls runs once, and a recursion repeats as a loop does.
pub fn call_frequencies(module: &Module) -> SecondaryMap<Global, f64> {
    let ctx = &module.ctx;
    let graph = CallGraph::new(module);
    let mut calls = SecondaryMap::<Global, f64>::new();
    for &caller in graph.postorder().iter().rev() {
        let Some(func) = module.bodies.get(caller) else {
            continue;
        };
        let runs = match entry_count(ctx, func) {
            Some(count) => count as f64,
            None if graph.is_recursive(caller) => calls[caller].max(1.0) * USUAL_TRIPS,
            None if graph.call_count(caller) == 0 => 1.0,
            None => calls[caller],
        };
        calls[caller] = runs.min(MAX_FREQUENCY);
        let dom = DomTree::new(func);
        let frequency = BlockFrequency::new(ctx, func, &dom, &LoopInfo::new(func, &dom));
        for inst in func.all_insts() {
            let callee = func.call(ctx, inst).and_then(|call| call.direct_callee());
            if let Some(callee) = callee.filter(|&callee| callee != caller) {
                calls[callee] += calls[caller] * frequency.of(func.block_of(inst));
            }
        }
    }
    calls
}

impl Analysis for BlockFrequency {
    fn compute(func: &Function, analyses: &Analyses<'_>) -> Self {
        Self::new(analyses.ctx, func, &analyses.get(func), &analyses.get(func))
    }

    fn describe(&self, func: &Function, analyses: &Analyses<'_>) -> String {
        let names = Names::new(analyses.ctx, func);
        let mut text = String::new();
        for block in func.blocks() {
            let _ = write!(text, "{}: {:.3}", names.block(block), self.of(block));
            if let Some(count) = self.count(block) {
                let _ = write!(text, ", count {count:.0}");
            }
            text.push_str(if self.is_cold(block) { ", cold\n" } else { "\n" });
        }
        text
    }
}
