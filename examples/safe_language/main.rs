//! A compiler for a small safe language, with structures, checked arrays, closures, exceptions, calls of C, a runtime
//! that is linked in, and debug information. `demo.safe` shows all of the language.
//!
//! ```sh
//! cd examples/safe_language
//! cargo run --example safe_language -- -O0 demo.safe > demo.ll
//! clang -g demo.ll geometry.c -lstdc++ -o demo
//! gdb -ex 'break demo.safe:16' -ex run -ex 'info locals' demo
//! ```
//!
//! Without `-O0` the program is optimised. Memory is never freed. With no LLVM, `swpp-opt` makes the object file:
//!
//! ```sh
//! swpp-opt --emit=object demo.ll -o demo.o && cc demo.o geometry.c -lstdc++ -o demo
//! ```

mod compile;
mod expressions;
mod statements;
mod syntax;
mod types;

use std::error::Error;

use swpp_midend::ir::Module;
use swpp_midend::link::{self, Runtime};
use swpp_midend::{pipeline, target, text};

fn build(path: &str, source: &str, optimize: bool) -> Result<Module, Box<dyn Error>> {
    let runtime = Runtime::new(text::parse(include_str!("runtime.ll"))?);
    let directory = std::env::current_dir()?;
    let at_path = |error| format!("{path}:{error}");
    let items = syntax::parse(source).map_err(at_path)?;
    let mut module = compile::compile(&items, path, &directory.to_string_lossy()).map_err(at_path)?;
    runtime.import_into(&mut module)?;
    link::internalize(&mut module, |name| name == "main");
    if optimize {
        pipeline::o2(target::for_triple(&module.ctx.triple)).run(&mut module)?;
    }
    Ok(module)
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (path, optimize) = match &args[..] {
        [path] => (path, true),
        [level, path] if level == "-O0" => (path, false),
        _ => return Err("usage: safe_language [-O0] FILE".into()),
    };
    let module = build(path, &std::fs::read_to_string(path)?, optimize)?;
    Ok(text::write(&module, std::io::stdout().lock())?)
}

#[cfg(test)]
mod tests;
