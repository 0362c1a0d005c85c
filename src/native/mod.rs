//! Machine code through Cranelift: a [`Jit`] for this process, and [`emit_object`] for x86-64 and AArch64.
//!
//! Every value is lowered to a list of scalars. An integer lies zero-extended in the least register that holds it, and
//! a vector is worked on lane by lane, but for common operations on those of 128 bits.
//! What cannot be lowered is a [`NativeError`] that names the instruction.

mod abi;
mod calls;
mod float;
mod function;
mod host;
mod integer;
mod jit;
mod memory;
mod simd;
mod symbols;

use std::fmt;

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_object::{ObjectBuilder, ObjectModule};
pub use host::FunctionPointer;
pub use jit::Jit;

use crate::ir::Module;

/// How code is generated.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct NativeOptions {
    /// Whether Cranelift's own optimiser runs too.
    pub optimize: bool,
    /// The triple of an object file. Without one it is the module's, or else this machine's.
    pub triple: Option<String>,
}

impl Default for NativeOptions {
    fn default() -> Self {
        Self {
            optimize: true,
            triple: None,
        }
    }
}

/// Why there is no machine code.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NativeError {
    /// Cranelift cannot express an instruction.
    #[error("in @{function}, at {instruction}: native code cannot have {what}")]
    Instruction {
        /// The name of the function.
        function: String,
        /// The instruction's opcode, name and block.
        instruction: String,
        /// What about it cannot be expressed.
        what: String,
    },
    /// Cranelift cannot express a global.
    #[error("in @{name}: native code cannot have {what}")]
    Symbol {
        /// The name of the global.
        name: String,
        /// What about it cannot be expressed.
        what: String,
    },
    /// The JIT cannot find something that the module only declares.
    #[error("@{0} is neither in this process nor among the symbols given to `Jit::with_symbols`")]
    Unresolved(String),
    /// The JIT was asked for a function that its module has no body for.
    #[error("the module has no function @{0} with a body; passes may have removed an internal one")]
    NoFunction(String),
    /// The JIT was asked for a function as a pointer of another type.
    #[error("@{function} has the type `{ty}`, so it cannot be called as `{asked}`")]
    WrongType {
        /// The name of the function.
        function: String,
        /// Its type in the IR.
        ty: String,
        /// The Rust type that was asked for.
        asked: &'static str,
    },
    /// The machine, or the module as a whole, is not one that can be compiled for.
    #[error("no native code: {0}")]
    Module(String),
}

crate::ir::debug_as_display!(NativeError);

/// What cannot be lowered, before its place is known.
struct Unsupported(String);

type Lowered<T> = Result<T, Unsupported>;

fn unsupported<T>(what: impl fmt::Display) -> Lowered<T> {
    Err(Unsupported(what.to_string()))
}

impl From<cranelift_module::ModuleError> for Unsupported {
    fn from(error: cranelift_module::ModuleError) -> Self {
        match error {
            cranelift_module::ModuleError::Compilation(error) => Self(format!("what Cranelift refuses: {error:?}")),
            other => Self(format!("what Cranelift refuses: {other}")),
        }
    }
}

fn module_error(error: impl fmt::Display) -> NativeError {
    NativeError::Module(error.to_string())
}

fn finish_isa(builder: isa::Builder, options: &NativeOptions, is_pic: bool) -> Result<OwnedTargetIsa, NativeError> {
    let mut flags = settings::builder();
    let truth = |holds| if holds { "true" } else { "false" };
    for (name, value) in [
        ("opt_level", if options.optimize { "speed" } else { "none" }),
        ("is_pic", truth(is_pic)),
        ("enable_verifier", truth(cfg!(debug_assertions))),
        ("enable_llvm_abi_extensions", "true"),
        ("enable_multi_ret_implicit_sret", "true"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("tls_model", "elf_gd"),
    ] {
        flags.set(name, value).map_err(module_error)?;
    }
    builder.finish(settings::Flags::new(flags)).map_err(module_error)
}

/// A relocatable, position-independent object file for a module that has passed the verifier.
pub fn emit_object(module: &Module, options: &NativeOptions) -> Result<Vec<u8>, NativeError> {
    let builder = match options.triple.as_deref().unwrap_or(&module.ctx.triple) {
        "" => cranelift_native::builder_with_options(false).map_err(module_error)?,
        triple => {
            let unknown = || module_error(format_args!("`{triple}` is not a triple for x86-64 or AArch64"));
            isa::lookup(triple.parse().map_err(|_| unknown())?).map_err(|_| unknown())?
        }
    };
    let name = module
        .source_filename
        .map_or(&b"module"[..], |name| module.ctx.bytes(name));
    let name: Vec<u8> = name.iter().copied().filter(|&byte| byte != 0).collect();
    let builder = ObjectBuilder::new(
        finish_isa(builder, options, true)?,
        name,
        cranelift_module::default_libcall_names(),
    );
    let mut object = ObjectModule::new(builder.map_err(module_error)?);
    symbols::compile(module, &mut object, false)?;
    object.finish().emit().map_err(module_error)
}
