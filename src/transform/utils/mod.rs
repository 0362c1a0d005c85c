//! What passes share: editing edges, deleting dead code, cloning, repairing SSA form, shaping loops and keeping
//! profiles right.

pub mod calls;
pub mod clone;
pub mod dead;
pub mod edges;
pub mod families;
pub mod fold;
pub mod lanes;
pub mod loops;
pub mod order;
pub mod origins;
pub mod profile;

#[doc(inline)]
pub use crate::ir::ssa;
