//! Shaping, copying and rotating loops, and turning expressions back into instructions.
//!
//! Computing dominators and loops takes time for the whole function, so nothing here does it for each loop. Work in
//! batches: [`canonicalize`] all the loops that you want, get the analyses, [close](close_loop) and plan for each,
//! and only then edit the graph. The edits are local, and need only that the loop's own blocks are as
//! [`LoopInfo`](crate::analysis::loops::LoopInfo) saw them, which holds for all innermost loops at once.

mod copy;
mod counting;
mod exit_selects;
mod expand;
mod form;
mod leaves;
mod rotate;

pub use crate::analysis::cost::prefers_size;
pub use copy::{
    Versions, duplicable_size, peel, split_range, unroll, unroll_fully, unroll_with_remainder, version_as_fallback,
    version_loop,
};
pub use counting::{CountLooks, count_looks, data_behind, has_known_array};
pub use exit_selects::resolve_exit_selects;
pub use expand::Expander;
pub use form::{
    Form, UNROLL_DISABLE, VECTORIZED, add_property, canonicalize, close_loop, ensure_preheader, has_call,
    is_array_start, is_fixed_load, is_live_out, loops_of, own_blocks, properties,
};
pub use leaves::{Leaf, Leaves};
pub use rotate::rotate_loops;
