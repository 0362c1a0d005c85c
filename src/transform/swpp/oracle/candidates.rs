//! The loops that would gain in the oracle, and the best sets of them that fit it.

use crate::analysis::frequency::{BlockFrequency, call_frequencies};
use crate::analysis::loops::LoopInfo;
use crate::ir::{Attr, Block, Context, DomTree, Function, Global, Inst, Module, Op};
use crate::target::swpp::{Builtin, COSTS, MAX_ORACLE_INSTS};
use crate::transform::swpp::legalize;

/// The most loops that are compiled on trial. Every subset of them is weighed.
const MAX_CANDIDATES: usize = 14;
/// The most sets of loops that are compiled on trial.
const MAX_SUBSETS: usize = 14;
/// The most instructions in a loop that might shrink to fit.
const MAX_LOOP_INSTS: usize = 2 * MAX_ORACLE_INSTS;
/// What the oracle saves on a store.
const STORE_GAIN: f64 = (COSTS.stack_access - COSTS.stack_access / COSTS.oracle_discount) as f64;
/// What it saves on a load, whose wait could be partly hidden outside it.
const LOAD_GAIN: f64 = STORE_GAIN / 2.0;
/// What the dispatch and the arguments add to a call.
const DISPATCH_COST: u32 = 12;

/// A loop that could move.
pub(super) struct Candidate {
    pub function: Global,
    pub header: Block,
    blocks: Vec<Block>,
    /// The cost that moving it saves in a run of the program.
    pub gain: f64,
    /// How often a run enters it.
    pub entries: f64,
}

impl Candidate {
    fn overlaps(&self, other: &Self) -> bool {
        self.function == other.function && (self.blocks.contains(&other.header) || other.blocks.contains(&self.header))
    }
}

/// A candidate that has been compiled alone.
pub(super) struct Measured {
    pub candidate: Candidate,
    /// Its instructions in the oracle.
    pub size: usize,
    /// A number that it shares with equal loops.
    pub code: usize,
}

/// The loops that promise most, before their sizes are known.
pub(super) fn find_candidates(module: &Module) -> Vec<Candidate> {
    let ctx = &module.ctx;
    let calls = call_frequencies(module);
    let mut candidates = Vec::new();
    for func in module.bodies.iter().filter(|func| !func.attrs(ctx).has(Attr::OptNone)) {
        add_candidates(ctx, func, calls[func.global()], &mut candidates);
    }
    candidates.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    candidates.truncate(MAX_CANDIDATES);
    candidates
}

/// Adds the loops of a function that is called `calls` times.
fn add_candidates(ctx: &Context, func: &Function, calls: f64, candidates: &mut Vec<Candidate>) {
    let dom = DomTree::new(func);
    let loops = LoopInfo::new(func, &dom);
    if loops.is_empty() || legalize::check(ctx, func).is_err() {
        return;
    }
    let frequency = BlockFrequency::new(ctx, func, &dom, &loops);
    for this in loops.inner_first() {
        let blocks = loops.blocks(this);
        let mut insts = blocks.iter().flat_map(|&block| func.insts(block)).enumerate();
        if !insts.all(|(count, inst)| count < MAX_LOOP_INSTS && can_move(ctx, func, inst)) {
            continue;
        }
        let header = loops.header(this);
        let saved: f64 = blocks
            .iter()
            .map(|&block| frequency.of(block) * saving(func, block))
            .sum();
        let entries = calls * frequency.of(header) / frequency.trips(&loops, this);
        let gain = calls * saved - entries * f64::from(COSTS.oracle_call + DISPATCH_COST);
        if gain > 0.0 {
            candidates.push(Candidate {
                function: func.global(),
                header,
                blocks: blocks.to_vec(),
                gain,
                entries,
            });
        }
    }
}

fn can_move(ctx: &Context, func: &Function, inst: Inst) -> bool {
    match func.op(inst) {
        Op::Alloca { .. } => false,
        Op::Call(..) => match Builtin::called_by(ctx, func, inst) {
            Some(builtin) => !matches!(builtin, Builtin::AsyncLoad(_) | Builtin::Malloc | Builtin::Free),
            None => func
                .intrinsic(ctx, inst)
                .is_some_and(|intrinsic| !intrinsic.is_marker()),
        },
        _ => true,
    }
}

/// What one run of `block` saves in the oracle.
fn saving(func: &Function, block: Block) -> f64 {
    let gain = |inst| match func.op(inst) {
        Op::Load(_) => LOAD_GAIN,
        Op::Store(_) => STORE_GAIN,
        _ => 0.0,
    };
    func.body(block).map(gain).sum()
}

/// Some of the candidates, with a bit for the index of each.
#[derive(Clone, Copy, Default)]
pub(super) struct Subset {
    bits: u32,
}

impl Subset {
    pub fn members(self) -> impl Iterator<Item = usize> {
        (0..MAX_CANDIDATES).filter(move |index| self.bits >> index & 1 == 1)
    }

    fn intersects(self, other: Self) -> bool {
        self.bits & other.bits != 0
    }
}

/// For each of `loops`, the earlier ones to which it is `related`.
fn earlier_relatives(loops: &[Measured], related: impl Fn(&Measured, &Measured) -> bool) -> Vec<Subset> {
    let mut relatives = vec![Subset::default(); loops.len()];
    for (index, this) in loops.iter().enumerate() {
        for (earlier, other) in loops[..index].iter().enumerate() {
            relatives[index].bits |= u32::from(related(this, other)) << earlier;
        }
    }
    relatives
}

/// The few best sets of loops that seem to fit together, best first.
pub(super) fn best_subsets(loops: &[Measured]) -> Vec<Subset> {
    let overlapping = earlier_relatives(loops, |a, b| a.candidate.overlaps(&b.candidate));
    let equal = earlier_relatives(loops, |a, b| a.code == b.code);
    let fits = |subset: Subset| {
        let distinct = || subset.members().filter(|&index| !equal[index].intersects(subset));
        let code: usize = distinct().map(|index| loops[index].size).sum();
        let dispatch = usize::from(distinct().count() > 1);
        code + dispatch <= MAX_ORACLE_INSTS && subset.members().all(|index| !overlapping[index].intersects(subset))
    };
    let mut by_gain = Vec::new();
    for subset in (1..1 << loops.len())
        .map(|bits| Subset { bits })
        .filter(|&subset| fits(subset))
    {
        let gain: f64 = subset.members().map(|index| loops[index].candidate.gain).sum();
        by_gain.push((gain, subset));
    }
    by_gain.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    by_gain
        .into_iter()
        .take(MAX_SUBSETS)
        .map(|(_, subset)| subset)
        .collect()
}
