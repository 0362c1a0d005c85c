//! `load-store-merge`: turns accesses to neighbouring addresses into one wide access.
//!
//! ```text
//! %y = load i32, %p + 4                %v = load <2 x i32>, %p
//! %x = load i32, %p                    %y = extractelement %v, 1
//! store i16 7, %q + 2            =>    %x = extractelement %v, 0
//! store i16 9, %q                      store <2 x i16> <9, 7>, %q
//! ```
//!
//! Neighbours are found by the [decomposition](crate::analysis::address) of their addresses, in any order and spelling.
//! They may differ in width and type, and lie in different blocks that always run together. Loads join at the first to
//! run and stores at the last, if the [rules of motion](crate::analysis::motion) let each member pass all that lies
//! between; so nothing passes a barrier or a convergent call. Of two stores to one slot the later counts, and of two
//! loads the earlier. No byte is touched that was not before. Long runs are cut into the pieces that
//! [`Target::likes_access`] accepts, and a stack slot is given more alignment where that is all that is missing.
//!
//! The accesses of each chain of blocks are sorted by address, so that neighbours meet without pairwise comparison, and
//! each moves past at most [`LoadStoreMergeOptions::max_distance`] others.

mod plan;
mod rewrite;
mod trace;

use smallvec::SmallVec;

use self::plan::{AccessKind, Planner, Workspace};
use self::trace::{Event, Traces};
use crate::analysis::Scratch;
use crate::analysis::address::underlying_object;
use crate::analysis::alias::AliasAnalysis;
use crate::ir::{Align, Block, Context, Function, FunctionRules, Inst, Op, Value};
use crate::pass::{FunctionPass, PassContext, Summarize};
use crate::target::Target;
use crate::transform::infer_attrs;
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::families::Families;

/// The options of [`LoadStoreMerge`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LoadStoreMergeOptions {
    /// How many accesses and calls an access may move past.
    pub max_distance: u32,
    /// Whether a run may span blocks that always execute together.
    pub across_blocks: bool,
    /// On a CPU, merge only stores of constants, within a block. A wide load stalls if narrower stores have just
    /// written its bytes, and moving values into and out of lanes costs more than the accesses that it saves. GPUs are
    /// not affected.
    pub conservative: bool,
    /// Whether what callees do is first inferred from their bodies. Otherwise only their attributes say.
    pub infer_callees: bool,
}

impl Default for LoadStoreMergeOptions {
    fn default() -> Self {
        Self {
            max_distance: 64,
            across_blocks: true,
            conservative: false,
            infer_callees: true,
        }
    }
}

impl LoadStoreMergeOptions {
    /// The options for a pipeline that wants faster code rather than the fewest accesses.
    pub fn conservative() -> Self {
        Self {
            conservative: true,
            ..Self::default()
        }
    }

    fn is_cautious_on(self, target: &dyn Target) -> bool {
        self.conservative && !target.is_simt()
    }
}

/// Joins accesses to neighbouring addresses into one. See the [module](self).
#[derive(Clone, Debug, Default)]
pub struct LoadStoreMerge {
    options: LoadStoreMergeOptions,
}

impl LoadStoreMerge {
    /// The pass with these options.
    pub fn new(options: LoadStoreMergeOptions) -> Self {
        Self { options }
    }
}

/// An access that a wide one replaces.
#[derive(Clone, Copy)]
struct Member {
    inst: Inst,
    /// Where it starts within the run, in bytes.
    offset: u64,
    bytes: u64,
    /// Its place in the trace, counted from the start for a load and from the end for a store.
    time: usize,
    /// Whether another member covers its bytes. If it is a store, that one runs later.
    is_repeat: bool,
}

/// Loads, or stores, that cover a range of bytes without a gap.
struct Run {
    /// In the order of their addresses.
    members: SmallVec<[Member; 4]>,
    bytes: u64,
    /// The size of the narrowest element of any member.
    lane_bytes: u64,
    align: Align,
    /// The stack slot that must be given that alignment.
    realigned_slot: Option<Inst>,
    /// Whether some member now runs where it might not have been reached.
    is_speculative: bool,
}

impl Run {
    /// The member in whose place the wide access goes: the first load, or the last store.
    fn anchor(&self) -> Member {
        *self
            .members
            .iter()
            .min_by_key(|member| member.time)
            .expect("a run has members")
    }
}

#[derive(Default)]
struct State {
    traces: Traces,
    events: Vec<Event>,
    workspace: Workspace,
    runs: Vec<Run>,
    /// The operands of the accesses that have gone. They are erased last, as a dead load may be part of a later run.
    orphans: Vec<Value>,
}

impl FunctionPass for LoadStoreMerge {
    fn name(&self) -> &'static str {
        "load-store-merge"
    }

    fn callee_summaries(&self) -> Option<Summarize> {
        self.options.infer_callees.then_some(infer_attrs::summarize)
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        if func.rules(cx.ctx).contains(FunctionRules::NO_VECTORS) {
            return;
        }
        let options = self.options;
        let is_cautious = options.is_cautious_on(cx.target);
        let mut families = Families::default();
        let mut state = Scratch::<State>::take();
        let State {
            traces,
            events,
            workspace,
            runs,
            orphans,
        } = &mut *state;
        if is_cautious {
            traces.reset_to(func, blocks_with_constant_pairs(cx.ctx, func));
        } else {
            traces.reset(func);
        }
        runs.clear();
        orphans.clear();
        while traces.next(func, options.across_blocks && !is_cautious, events) {
            if events.len() < 2 {
                continue;
            }
            let alias = cx.get::<AliasAnalysis>(func);
            let query = alias.query(cx.ctx, func);
            let mut plan = |kind, events: &[Event], runs: &mut Vec<Run>| {
                let mut planner = Planner {
                    cx,
                    options,
                    func,
                    query,
                    events,
                    space: workspace,
                };
                planner.plan(kind, &mut families, runs);
            };
            plan(AccessKind::Load, events, runs);
            // A load that rises and a store that sinks could otherwise pass each other half way.
            raise_loads(events, runs);
            events.reverse();
            plan(AccessKind::Store, events, runs);
            for run in runs.drain(..) {
                orphans.extend(run.members.iter().flat_map(|member| func.operands(member.inst)));
                rewrite::apply(cx, func, &run, is_cautious);
            }
        }
        for &orphan in orphans.iter() {
            erase_if_dead(cx.ctx, func, orphan);
        }
    }
}

/// The blocks that store two constants to one object.
fn blocks_with_constant_pairs(ctx: &Context, func: &Function) -> impl Iterator<Item = Block> + use<> {
    let mut targets = SmallVec::<[(Block, u32); 32]>::new();
    for store in func.insts_where(|op| matches!(op, Op::Store(_))) {
        if func.operand(store, 0).is_constant() {
            let object = underlying_object(ctx, func, func.operand(store, 1));
            targets.push((func.block_of(store), object.bits()));
        }
    }
    targets.sort_unstable();
    let mut blocks = SmallVec::<[Block; 8]>::new();
    for alike in targets.chunk_by(|a, b| a == b) {
        if let [(block, _), _, ..] = *alike {
            blocks.push(block);
        }
    }
    blocks.into_iter()
}

/// Moves the members of each run to the place of its anchor.
fn raise_loads(events: &mut Vec<Event>, runs: &[Run]) {
    if runs.is_empty() {
        return;
    }
    let mut timed: Vec<(usize, Event)> = events.iter().copied().enumerate().collect();
    for run in runs {
        let time = run.anchor().time;
        for member in &run.members {
            timed[member.time] = (time, events[member.time]);
        }
    }
    timed.sort_by_key(|&(time, _)| time);
    events.clear();
    events.extend(timed.into_iter().map(|(_, event)| event));
}
