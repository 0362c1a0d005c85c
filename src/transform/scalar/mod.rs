//! Passes over values: they fold, number, reorder and delete computations.

pub mod dce;
pub mod library_calls;
pub mod reassociate;
pub mod sccp;
pub mod simplify;
pub mod sink;
