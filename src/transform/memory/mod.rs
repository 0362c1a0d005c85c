//! Passes over loads, stores and their addresses.

pub mod address_type_promotion;
pub mod dse;
pub mod gvn_hoist;
pub mod load2aload;
pub mod load_pre;
pub mod load_store_merge;
pub mod memcpy_forward;
pub mod short_copies;
pub mod split_copies;
pub mod sroa;
pub mod trim_promises;
