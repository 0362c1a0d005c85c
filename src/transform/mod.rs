//! The passes, one to a module. They use only what a downstream crate can use.
//!
//! The source groups them in folders by what they work on. Their public paths are all directly under this module.

pub mod compact;
mod control;
mod interprocedural;
mod loops;
pub mod lower;
mod memory;
pub mod prefer_size;
mod scalar;
pub mod swpp;
pub mod utils;
mod vector;

pub use control::{
    dispatch_branches, hoist_checks, jump_threading, order_blocks, remove_checks, simplify_cfg, switch_tables,
    tail_calls,
};
pub use interprocedural::{global_dce, global_opt, heap_to_stack, infer_attrs, inline, mark_cold, merge_functions};
pub use loops::{
    hoist_loads, indvars, licm, loop_load_elim, loop_look_ahead, loop_peel, loop_rotate, loop_split, loop_unroll,
    loop_unswitch, strength_reduce,
};
pub use memory::{
    address_type_promotion, dse, gvn_hoist, load_pre, load_store_merge, load2aload, memcpy_forward, short_copies,
    split_copies, sroa, trim_promises,
};
pub use scalar::{dce, library_calls, reassociate, sccp, simplify, sink};
pub use vector::{loop_nest, loop_vectorize, slp_vectorize};
