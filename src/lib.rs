//! An optimising compiler middle end, in safe Rust, that reads and writes LLVM's text.
//!
//! ```
//! use swpp_midend::{pipeline, target, text};
//!
//! let mut module = text::parse("define i32 @f(i32 %x) {\n %y = sub i32 %x, %x\n ret i32 %y\n}")?;
//! pipeline::o2(&target::X86_64).run(&mut module)?;
//! assert!(text::print(&module).contains("ret i32 0"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Make IR from a front end | [`ir::builder`]; [`c_abi`] to call C |
//! | Read, write or store it | [`text`], [`binary`] |
//! | Join modules, or take from a runtime | [`link`] |
//! | Optimise it | [`pipeline`], [`pass::Driver`] |
//! | Add a pass, an analysis or a machine | [`pass::FunctionPass`], [`analysis::Analysis`], [`target::Target`] |
//! | Run it, or check a pass by running it | [`interp`]; `testing`, with the feature of that name |
//! | Find the change that breaks a program, and shrink the program | [`pass::Driver::bisect`], [`reduce`] |
//! | Get machine code | `native`, with the feature `cranelift` |
//!
//! With the feature `parallel`, reading, optimising and printing use the current rayon pool.

#![cfg_attr(not(feature = "cranelift"), forbid(unsafe_code))]

pub mod analysis;
pub mod binary;
pub mod c_abi;
pub mod dot;
pub mod interp;
pub mod ir;
pub mod link;
#[cfg(feature = "cranelift")]
pub mod native;
mod parallel;
pub mod pass;
pub mod pipeline;
pub mod reduce;
pub mod target;
#[cfg(feature = "testing")]
pub mod testing;
pub mod text;
pub mod transform;

/// The crate behind the IR's handles, for side tables such as [`SecondaryMap`](entity::SecondaryMap).
pub use cranelift_entity as entity;

/// Runs the Rust blocks of the manual as tests.
#[cfg(all(doctest, feature = "testing", feature = "cranelift"))]
mod manual {
    macro_rules! pages {
        ($($name:ident = $path:literal,)*) => { $(#[doc = include_str!($path)] mod $name {})* };
    }
    pages! {
        readme = "../README.md",
        analyses = "../docs/analyses.md",
        building_ir = "../docs/building-ir.md",
        interpreter = "../docs/interpreter.md",
        ir_semantics = "../docs/ir-semantics.md",
        linking = "../docs/linking.md",
        native_code = "../docs/native-code.md",
        swpp = "../docs/swpp.md",
        targets = "../docs/targets.md",
        testing = "../docs/testing.md",
        writing_a_pass = "../docs/writing-a-pass.md",
    }
}
