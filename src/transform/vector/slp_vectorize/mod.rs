//! `slp-vectorize`: does like computations that stand side by side in the lanes of one vector.
//!
//! ```text
//! a[0] += b[0] * k;
//! a[1] += b[1] * k;      =>      a[0:2] += b[0:2] * k;
//! ```
//!
//! After Larsen and Amarasinghe, "Exploiting superword level parallelism with multimedia instruction sets" (2000), but
//! from the results backwards. A *seed* is a run of stores to neighbouring addresses, a row of like phis of a loop, or
//! the like terms of a long sum. A tree grows from it through the operands, for as long as all lanes do the same in one
//! block. Each node is a *bundle* of scalar *members* that become one vector instruction, or else a vector that is
//! gathered or permuted.
//!
//! Nothing is scheduled. A vector operation goes after the last of its scalars, a wide load before the first, and a
//! wide store at the last, so only accesses move, by the [rules of motion](crate::analysis::motion). A scalar that is
//! wanted before its vector exists stays beside it. The tree is built if it then still costs less, by the
//! [target](crate::target::Target::vector_cost)'s prices and the [frequency](crate::analysis::frequency) of each block.
//!
//! Each seed is tried at a few widths, and a tree's size and the way of each access are bounded. All trees share a
//! budget that is linear in the function.

mod grow;
mod price;
mod rewrite;
mod seeds;
mod sums;
mod tree;

use smallvec::SmallVec;

use self::grow::Search;
use self::price::LazyFrequency;
use self::sums::Sum;
use self::tree::Tree;
use crate::analysis::cost::{CostModel, VectorCosts};
use crate::ir::{DomTree, Function, Inst, Type};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::families::Families;
use crate::transform::utils::lanes::{lane_bytes, lane_type, widest_lane};

/// The most lanes of a vector.
const MAX_LANES: usize = 16;

/// The fewest terms of a sum that are worth a vector.
const MIN_SUM_LANES: usize = 4;

/// The fewest bytes that are worth a vector. Fewer go to and from memory by way of another register, and where a loop
/// waits for them, that takes longer than their scalars side by side.
const MIN_VECTOR_BYTES: u32 = 4;

/// The scalars that trees may take in or pass over, for each instruction of the function. Then the pass stops.
const FUEL_PER_INST: usize = 24;

/// One thing for each lane.
type Lanes<T> = SmallVec<[T; 4]>;

/// The pass `slp-vectorize`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SlpVectorize {}

impl FunctionPass for SlpVectorize {
    fn name(&self) -> &'static str {
        "slp-vectorize"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        // Few functions have a seed, so the processor's features are read only then.
        let mut families = Families::default();
        let seeds = seeds::find(func, cx, &mut families);
        if seeds.rows.is_empty() && seeds.sums.is_empty() {
            return;
        }
        let Some(costs) = CostModel::new(cx).vectors(func) else {
            return;
        };
        let mut search = Search {
            families,
            fuel: FUEL_PER_INST * func.inst_count(),
        };
        let frequency = LazyFrequency::new();
        let mut vectorize = |func: &mut Function, seed: &[Inst], sum: Option<&Sum>| {
            let mut rest = seed;
            while rest.len() > 1 && search.fuel > 0 {
                rest = &rest[vectorize_prefix(cx, func, &mut search, rest, sum, &costs, &frequency)..];
            }
        };
        for seed in seeds.rows {
            vectorize(func, &seed, None);
        }
        for last in seeds.sums {
            if func.contains(last)
                && cx.get::<DomTree>(func).is_reachable(func.block_of(last))
                && let Some((sum, terms)) = Sum::with_terms(func, last)
            {
                vectorize(func, &terms, Some(&sum));
            }
        }
    }
}

/// Puts as many of the first instructions of a seed in a vector as pays, trying the widest vector first. Gives how many
/// to move on by: the lanes of that vector, if one pays.
fn vectorize_prefix(
    cx: &PassContext<'_>,
    func: &mut Function,
    search: &mut Search,
    seed: &[Inst],
    sum: Option<&Sum>,
    costs: &VectorCosts<'_>,
    frequency: &LazyFrequency,
) -> usize {
    // An earlier tree may have taken some phis.
    let present = seed
        .iter()
        .take(MAX_LANES)
        .take_while(|&&inst| func.contains(inst))
        .count();
    if present < 2 {
        return 1;
    }
    // A mask has the lanes of what was compared.
    let size = match lane_type(cx.ctx, func, seed[0]) {
        Type::I1 => widest_lane(cx.ctx, func, seed[0]),
        ty => lane_bytes(ty),
    };
    let Some(size) = size else {
        return 1;
    };
    let max_lanes = present.min((costs.register_bytes() / size).max(1) as usize);
    let least_lanes = if sum.is_some() { MIN_SUM_LANES } else { 2 };
    let least_log = least_lanes.max((MIN_VECTOR_BYTES / size) as usize).ilog2();
    for lanes in (least_log..=max_lanes.ilog2()).rev().map(|log| 1 << log) {
        let tree = Tree::grow(cx, func, search, &seed[..lanes]);
        match tree.and_then(|tree| Ok((price::judge(cx, func, &tree, sum, costs, frequency)?, tree))) {
            Ok((kept, tree)) => {
                cx.applied(func, seed[0], || format!("vectorised with {lanes} lanes"));
                cx.count("trees vectorised", 1);
                rewrite::apply(cx.ctx, func, &tree, sum, &kept);
                return lanes;
            }
            Err(reason) => cx.missed(func, seed[0], || format!("not vectorised with {lanes} lanes: {reason}")),
        }
    }
    // The terms of a sum are all alike, so the later ones would do no better.
    if sum.is_some() { seed.len() } else { 1 }
}
