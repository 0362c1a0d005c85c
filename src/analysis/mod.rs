//! Facts about functions and modules, and the cache that keeps them while they hold.

pub mod address;
pub mod alias;
mod cache;
pub mod call_graph;
pub mod dominators;
pub mod liveness;
pub mod loop_access;
pub mod loops;
pub mod memory_ssa;
pub mod motion;
pub mod scev;
mod scratch;
pub mod value_facts;

pub use cache::{Analyses, Analysis, Dependence};
pub use scratch::Scratch;
