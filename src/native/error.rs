//! Why there is no machine code, and where.

use std::fmt;

use crate::ir::{Context, Function, Global, Inst};

/// Why there is no machine code.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NativeError {
    /// Cranelift cannot express an instruction.
    #[error("in @{function}, at {instruction}: native code cannot have {what}")]
    Instruction {
        /// The name of the function.
        function: String,
        /// The instruction's source line if it has one, and its opcode, name and block.
        instruction: String,
        /// What about it cannot be expressed.
        what: String,
    },
    /// Cranelift cannot express a global.
    #[error("in @{name}: native code cannot have {what}")]
    Symbol {
        /// The name of the global.
        name: String,
        /// What about it cannot be expressed, and its source line if it has one.
        what: String,
    },
    /// The JIT cannot find something that the module only declares.
    #[error("@{0} is neither in this process nor among the symbols that the JIT has been given")]
    Unresolved(String),
    /// Two modules of one JIT define a name, and the later definition is not weak.
    #[error("@{0} is already defined in this JIT")]
    Duplicate(String),
    /// A module cannot leave the JIT, because another refers to this symbol of it.
    #[error("another module of this JIT still refers to @{0}")]
    InUse(String),
    /// The JIT was asked for a function that its modules have no body for.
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

pub(super) fn module_error(error: impl fmt::Display) -> NativeError {
    NativeError::Module(error.to_string())
}

/// What cannot be compiled, before its place is known.
pub(super) struct Unsupported {
    what: String,
}

pub(super) type Supported<T> = Result<T, Unsupported>;

pub(super) fn unsupported<T>(what: impl fmt::Display) -> Supported<T> {
    Err(Unsupported::new(what))
}

impl Unsupported {
    pub fn new(what: impl fmt::Display) -> Self {
        Self { what: what.to_string() }
    }

    pub fn at_instruction(self, ctx: &Context, func: &Function, inst: Inst) -> NativeError {
        let description = describe(func, inst);
        let source = func.location(inst).and_then(|location| ctx.source_location(location));
        NativeError::Instruction {
            function: func.name(ctx).to_owned(),
            instruction: match source {
                Some(source) => format!("{source}, {description}"),
                None => description,
            },
            what: self.what,
        }
    }

    pub fn at_symbol(self, ctx: &Context, global: Global) -> NativeError {
        let what = match super::source::declared_at(ctx, global) {
            Some(place) => format!("{} (at {}:{})", self.what, place.file_name(ctx), place.line),
            None => self.what,
        };
        let name = ctx.symbol(global).name().to_owned();
        NativeError::Symbol { name, what }
    }
}

fn describe(func: &Function, inst: Inst) -> String {
    let block = func.block_of(inst);
    let block_name = match func.block_name(block) {
        "" => format!(
            "block {}",
            func.blocks().take_while(|&other| other != block).count() + 1
        ),
        name => format!("%{name}"),
    };
    let result = match func.value_name(inst.into()) {
        "" => String::new(),
        name => format!("%{name} = "),
    };
    let position = func.insts(block).take_while(|&other| other != inst).count() + 1;
    let opcode = func.op(inst).mnemonic();
    format!("`{result}{opcode}` (instruction {position} of {block_name})")
}
