//! What passes share: editing edges, deleting dead code, cloning, repairing SSA form and shaping loops.

pub mod clone;
pub mod dead;
pub mod edges;
pub mod loops;

#[doc(inline)]
pub use crate::ir::ssa;
