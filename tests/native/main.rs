//! Machine code agrees with the interpreter, and what Cranelift cannot express is an error.
#![cfg(feature = "cranelift")]
#![allow(unsafe_code)]

mod generated;
mod jit;
mod linked;
mod objects;
mod operations;
#[cfg(target_os = "linux")]
mod programs;

use swpp_midend::ir::{self, Module};
use swpp_midend::native::NativeOptions;

/// Reads a module in which `|` may stand for the end of a line.
fn module(text: &str) -> Module {
    let module = swpp_midend::text::parse(text.replace('|', "\n")).unwrap_or_else(|error| panic!("{error}\n{text}"));
    ir::verify(&module).unwrap_or_else(|errors| panic!("{errors}\n{text}"));
    module
}

fn options(optimize: bool, triple: Option<&str>) -> NativeOptions {
    let mut options = NativeOptions::default();
    (options.optimize, options.triple) = (optimize, triple.map(String::from));
    options
}
