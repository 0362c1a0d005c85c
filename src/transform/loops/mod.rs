//! Passes over loops.

pub mod hoist_loads;
pub mod indvars;
pub mod licm;
pub mod loop_load_elim;
pub mod loop_look_ahead;
pub mod loop_peel;
pub mod loop_rotate;
pub mod loop_split;
pub mod loop_unroll;
pub mod loop_unswitch;
pub mod strength_reduce;
