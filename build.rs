//! Compiles the built-in peephole rules into static tables, so that a program pays nothing for them at start-up.

use std::path::{Path, PathBuf};
use std::{env, fs};

#[allow(dead_code)] // The library uses the rest.
#[path = "src/transform/scalar/simplify/rules/language/mod.rs"]
mod language;

const FOLDER: &str = "src/transform/scalar/simplify/rules/builtin";
/// Where two rules fit, the one in the earlier file applies.
const FILES: &[&str] = &[
    "arithmetic.rules",
    "bits.rules",
    "shifts.rules",
    "casts.rules",
    "compare.rules",
    "select.rules",
    "logic.rules",
    "intrinsics.rules",
    "pointers.rules",
    "floats.rules",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let mut compiler = language::Compiler::new();
    for name in FILES {
        let source = fs::read_to_string(Path::new(FOLDER).join(name))?;
        compiler.add(name, &source).map_err(|error| error.to_string())?;
    }
    let tables = compiler.finish().map_err(|error| error.to_string())?;
    let output = PathBuf::from(env::var("OUT_DIR")?).join("rules.rs");
    Ok(fs::write(output, tables.to_rust())?)
}
