//! The passes, one to a module. They use only what a downstream crate can use.

pub mod address_type_promotion;
pub mod dce;
pub mod dse;
pub mod global_dce;
pub mod global_opt;
pub mod gvn_hoist;
pub mod indvars;
pub mod infer_attrs;
pub mod inline;
pub mod jump_threading;
pub mod licm;
pub mod load2aload;
pub mod load_pre;
pub mod load_store_merge;
pub mod loop_load_elim;
pub mod loop_rotate;
pub mod loop_unroll;
pub mod memcpy_forward;
pub mod sccp;
pub mod simplify;
pub mod simplify_cfg;
pub mod sroa;
pub mod switch_tables;
pub mod swpp;
pub mod tail_calls;
pub mod utils;
