//! An optimising compiler middle end that reads and writes LLVM's text.

#![cfg_attr(not(feature = "cranelift"), forbid(unsafe_code))]

pub mod analysis;
pub mod binary;
pub mod dot;
pub mod interp;
pub mod ir;
#[cfg(feature = "cranelift")]
pub mod native;
mod parallel;
pub mod pass;
pub mod pipeline;
pub mod target;
#[cfg(feature = "testing")]
pub mod testing;
pub mod text;
pub mod transform;

/// The crate behind the IR's handles, for side tables such as [`SecondaryMap`](entity::SecondaryMap).
pub use cranelift_entity as entity;
