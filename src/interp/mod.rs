//! The reference interpreter, and the check that one module refines another.
//!
//! The interpreter gives the IR its meaning: it models poison, `undef`, provenance, bounds, alignment, lifetimes, flags
//! and attributes, and reports undefined behaviour with its instruction and call stack.
//!
//! ```
//! use swpp_midend::interp::{Datum, Interpreter};
//!
//! let module = swpp_midend::text::parse("define i32 @next(i32 %x) {\n %y = add nsw i32 %x, 1\n ret i32 %y\n}")?;
//! let mut interpreter = Interpreter::new(&module);
//! assert_eq!(interpreter.call("next", &[41.into()])?, Datum::Bits(42));
//! assert_eq!(interpreter.call("next", &[i32::MAX.into()])?, Datum::Poison);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Interpreter::run_main`] runs a whole program, and [`Checker`] tests a transformation by running both sides.

// From the top down: each group imports only from those after it.
mod check;
mod interpreter;

// Running: calls and the ways out of them, then the steps of one frame.
mod calls;
mod coroutines;
mod execute;
mod frame;
mod jumps;
mod machine;
mod unwind;

// Turning instructions into steps.
mod decode;
mod decode_access;
mod decode_call;
mod decoder;

// External functions.
mod heap;
mod host;
mod libc;
mod math;
mod printf;
mod strings;

// The loaded program and its state.
mod code;
mod compute;
mod cost;
mod floats;
mod program;
mod promise;
mod state;
mod varargs;

// Memory, and the promises about it.
mod flat;
mod loans;
mod memory;
mod object;
mod scopes;
mod type_tags;

// Values.
mod error;
mod shape;
mod word;

pub use check::{Argument, Buffer, CheckOptions, CheckReport, CheckScope, Checker, Counterexample, Input, Verdict};
pub use cost::{Counts, Pending, Platform, Price};
pub use error::{RunError, StackFrame, Stop};
pub use flat::FlatMemory;
pub use host::{Datum, ExternalCall, Externals, Pointer};
pub use interpreter::{Interpreter, Limits, Run};
