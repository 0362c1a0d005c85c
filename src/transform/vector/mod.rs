//! The vectorisers.

pub mod loop_vectorize;
pub mod slp_vectorize;
