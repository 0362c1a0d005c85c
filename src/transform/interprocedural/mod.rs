//! Passes that look across functions.

pub mod global_dce;
pub mod global_opt;
pub mod heap_to_stack;
pub mod infer_attrs;
pub mod inline;
pub mod mark_cold;
pub mod merge_functions;
