//! How the vector loop keeps clear of each exit: by a count, by a guard, or by testing its lanes before it acts.

use smallvec::SmallVec;

use super::shape::NO_COUNT;
use crate::analysis::dependence::Nest;
use crate::analysis::loops::Loop;
use crate::analysis::scev::{Expr, Scev};
use crate::ir::{Block, DomTree, Function, Op};
use crate::transform::utils::dead::is_undefined_to_enter;
use crate::transform::vector::guards::{Guards, Literal};

/// The most counts that bound one loop.
const MAX_LIMITS: usize = 28;

/// A test that only the data can decide.
#[derive(Clone, Copy)]
pub(super) struct EarlyExit {
    pub block: Block,
    /// What holds where the loop goes on.
    pub stays: Literal,
}

#[derive(Default)]
pub(super) struct Exits {
    /// The iterations after which the latch leaves, if a count says that. With so many done, the loop is through.
    pub trips: Option<Expr>,
    /// For each other test that is counted, the iterations that pass it.
    pub limits: SmallVec<[Expr; 2]>,
    pub early: SmallVec<[EarlyExit; 2]>,
}

impl Exits {
    pub fn find(
        func: &Function,
        dom: &DomTree,
        scev: &mut Scev<'_>,
        this: Loop,
        latch: Block,
        guards: &mut Guards,
    ) -> Result<Self, &'static str> {
        let loops = scev.loops().clone();
        let mut exits = Self::default();
        let trip_count = scev.trip_count(func, this);
        if trip_count.bound.is_none() {
            return Err(NO_COUNT);
        }
        // A count that wraps to 0 here leaves all to the scalar loop.
        exits.trips = scev.latch_count(func, this).map(|count| scev.offset(count, 1));
        for edge in loops.exit_edges(func, this) {
            let block = edge.from;
            let (target, _) = func.edge_target(edge);
            let is_never_taken = is_undefined_to_enter(func, target);
            if is_never_taken || block == latch && exits.trips.is_some() {
                continue;
            }
            if func.op(func.terminator(block)) != Op::Branch {
                return Err("a switch leaves it");
            }
            if let Some(count) = trip_count.exact {
                exits.limits.push(count);
                continue;
            }
            for stays in Literal::of_branch(func, block, 1 - edge.index).conjuncts(func, &loops, this) {
                // A count relies on its test running in every iteration.
                if dom.dominates(block, latch)
                    && let Some(count) = scev.count_while_holds(func, this, stays.condition, stays.truth)
                {
                    exits
                        .limits
                        .extend(Some(count).filter(|count| !exits.limits.contains(count)));
                } else if !Nest::new(func, scev, this)
                    .is_some_and(|nest| guards.settle(func, scev, &nest, stays, block))
                {
                    exits.early.push(EarlyExit { block, stays });
                }
            }
        }
        // The guards cover only the iterations within this bound.
        if exits.trips.is_none() {
            exits
                .limits
                .extend(trip_count.bound.filter(|bound| !exits.limits.contains(bound)));
        }
        if exits.limits.len() > MAX_LIMITS {
            return Err("it has too many exits");
        }
        Ok(exits)
    }

    /// Every count that the vector loop must stay within.
    pub fn all_limits(&self) -> impl Iterator<Item = Expr> + '_ {
        self.trips.into_iter().chain(self.limits.iter().copied())
    }

    /// How many iterations the vector loop may run, if that is a constant.
    pub fn constant_limit(&self, scev: &Scev<'_>) -> Option<u64> {
        let limits = self
            .all_limits()
            .map(|limit| scev.as_constant(limit).map(|count| count as u64));
        limits.min().flatten()
    }
}
