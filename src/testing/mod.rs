//! Testing passes by execution: a generator of programs, and ready-made properties.
//!
//! A [`PassTest`] runs a pipeline on generated programs. It checks that the result is valid, that it
//! [refines](crate::interp::Checker) the program, that it survives printing and reading, and that a second run gives
//! the same text. A failure comes with the program, shrunk, as LLVM text.
//!
//! ```
//! use swpp_midend::{pipeline, testing::PassTest};
//!
//! let summary = PassTest::new(pipeline::parse("dce")?).run(0..10)?;
//! assert_eq!(summary.programs, 10);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Generator`] is driven by bytes, so seeds, proptest and fuzzers share it. A [`mutant`] is a near miss of a module
//! of your own.

mod choices;
mod generate;
mod mutate;
mod properties;

pub use generate::{Generator, Layout, Profile, Program, Shape};
pub use mutate::mutant;
pub use properties::{Failure, Fault, Outcome, PassTest, Summary, check_round_trip, random_pipeline};

pub use crate::reduce::reduce as shrink;
