//! Machine code through Cranelift: a [`Jit`] for this process, and [`emit_object`] for x86-64 and AArch64.
//!
//! What cannot be compiled correctly is a [`NativeError`] that names its place.
//
// A function is first rid of what Cranelift lacks (`transform::lower`), then put in Cranelift's IR (`emit`, with
// `abi`), and compiled (`backend`). `assemble` lays functions, data and tables out as an `image`, which `object_file`
// writes and `jit` loads.

mod abi;
mod assemble;
mod backend;
mod code;
mod compile;
mod data;
mod dwarf;
mod emit;
mod error;
mod image;
mod jit;
mod lines;
mod machine;
mod object_file;
mod options;
mod program;
mod scalar;
mod source;
mod stubs;
mod symbols;
mod unwind;
mod x86_routines;

pub use error::NativeError;
pub use jit::{FunctionPointer, Jit, ModuleId};
pub use options::NativeOptions;

use crate::ir::Module;

/// A relocatable, position-independent object file for a module that has passed the verifier.
pub fn emit_object(module: &Module, options: &NativeOptions) -> Result<Vec<u8>, NativeError> {
    let machine = machine::Machine::from_triple(options.triple.as_deref().unwrap_or(&module.ctx.triple))?;
    let image = assemble::assemble(module, machine, options.optimize)?;
    let mut file_name = module
        .source_filename
        .map_or(&b"module"[..], |name| module.ctx.bytes(name))
        .to_vec();
    file_name.retain(|&byte| byte != 0);
    object_file::write_object(&image, machine, file_name)
}
