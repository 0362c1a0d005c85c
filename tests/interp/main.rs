//! Constant evaluation, the interpreter and the refinement check.

mod check;
mod eval;
mod promises;
mod run;

use swpp_midend::ir::{self, Module};

/// Reads a module in which `|` may stand for the end of a line.
fn module(text: &str) -> Module {
    let text = text.replace('|', "\n");
    let module = swpp_midend::text::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    ir::verify(&module).unwrap_or_else(|errors| panic!("{errors}\n{text}"));
    module
}
