//! The vectorisers.

mod guards;
mod hints;
pub mod loop_nest;
pub mod loop_vectorize;
mod memory;
mod skeleton;
pub mod slp_vectorize;
