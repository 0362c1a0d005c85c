//! Facts about functions and modules, and the cache that keeps them while they hold.

pub mod address;
pub mod alias;
mod cache;
pub mod call_graph;
pub mod cost;
pub mod dependence;
pub mod dominators;
pub mod frequency;
pub mod library;
pub mod liveness;
pub mod loop_access;
pub mod loops;
pub mod memory_insts;
pub mod memory_ssa;
pub mod motion;
pub mod scev;
mod scratch;
pub mod value_facts;
pub mod value_numbering;

pub(crate) use cache::KeptAnalyses;
pub use cache::{Analyses, Analysis, Dependence};
pub use scratch::Scratch;

use crate::ir::Function;

/// An analysis that can be printed by name.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Printable {
    /// Its name.
    pub name: &'static str,
    /// What it tells, in a line.
    pub summary: &'static str,
    /// Gives it for one function, through the cache, as text.
    pub describe: fn(&Analyses<'_>, &Function) -> String,
}

const fn printable<A: Analysis>(name: &'static str, summary: &'static str) -> Printable {
    Printable {
        name,
        summary,
        describe: |analyses, func| analyses.describe::<A>(func),
    }
}

/// The built-in analyses of a function.
pub const PRINTABLE: &[Printable] = &[
    printable::<dominators::DomTree>("dominators", "The immediate dominator of each block"),
    printable::<dominators::PostDomTree>("post-dominators", "The immediate post-dominator of each block"),
    printable::<loops::LoopInfo>(
        "loops",
        "Each loop with its depth, blocks, preheader, latches and exits",
    ),
    printable::<frequency::BlockFrequency>("frequency", "How often each block runs in one call, and which are cold"),
    printable::<alias::AliasAnalysis>("alias", "How the accesses of a function may overlap"),
    printable::<memory_ssa::MemorySsa>(
        "memory-ssa",
        "The write that each access follows, and the one that clobbers it",
    ),
    printable::<value_facts::ValueFacts>(
        "value-facts",
        "The ranges and bits of integers, and the comparisons that are decided",
    ),
    printable::<value_numbering::ValueNumbers>("value-numbers", "The instructions that are equal if memory allows"),
    printable::<scev::Evolutions>("scev", "Trip counts and recurrences"),
    printable::<loop_access::AccessReport>("loop-access", "Strides and dependences in innermost loops"),
    printable::<dependence::DependenceReport>(
        "dependences",
        "The distances at which the accesses of each loop nest meet",
    ),
    printable::<liveness::Liveness>(
        "liveness",
        "The values that are live at each block, and the register pressure",
    ),
];
