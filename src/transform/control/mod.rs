//! Passes over the control-flow graph.

pub mod dispatch_branches;
pub mod hoist_checks;
pub mod jump_threading;
pub mod order_blocks;
pub mod remove_checks;
pub mod simplify_cfg;
pub mod switch_tables;
pub mod tail_calls;
