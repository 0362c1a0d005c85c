//! Linking modules, by LLVM's rules.
//!
//! ```
//! use swpp_midend::{link, text};
//!
//! let mut program = text::parse("declare i32 @one()\ndefine i32 @main() {\n %x = call i32 @one()\n ret i32 %x\n}")?;
//! let library = text::parse("define i32 @one() {\n ret i32 1\n}")?;
//! link::link(&mut program, &library)?;
//! link::internalize(&mut program, |name| name == "main");
//! assert!(program.to_string().contains("define internal i32 @one()"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A link is planned first, which only reads and finds every error. Carrying out the plan cannot fail.

mod apply;
mod copy;
mod error;
mod flags;
mod internalize;
mod metadata;
mod plan;
mod resolve;
mod source;

pub use error::{LinkError, LinkErrorKind};
pub use internalize::internalize;

use crate::ir::Module;
use plan::Plan;
use source::{Extent, Index, Source};

/// Adds all of `source` to `destination`. After an error `destination` is as it was.
///
/// A [`Global`](crate::ir::Global) of `destination` stays good: where `source` defines what it declared, it names that
/// definition.
pub fn link(destination: &mut Module, source: &Module) -> Result<(), LinkError> {
    let source = Source {
        module: source,
        index: &Index::new(source),
        extent: Extent::Whole,
    };
    merge(destination, source)
}

/// A module that many others take definitions from, on any number of threads. Taking costs time for what is taken,
/// however large the runtime is.
#[derive(Debug)]
pub struct Runtime {
    module: Module,
    index: Index,
}

impl Runtime {
    /// Prepares a module, once. Optimise it first, and each import has less to do.
    pub fn new(module: Module) -> Self {
        let index = Index::new(&module);
        Self { module, index }
    }

    /// The module, in which to look up names and signatures.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Gives `destination` the definitions of what it declares, all that those use, and the runtime's constructors and
    /// other appending variables. What `destination` defines itself stays. After an error it is as it was.
    ///
    /// Each import makes its own copies of the runtime's variables, so import into a module once.
    pub fn import_into(&self, destination: &mut Module) -> Result<(), LinkError> {
        let source = Source {
            module: &self.module,
            index: &self.index,
            extent: Extent::Needed,
        };
        merge(destination, source)
    }
}

fn merge(destination: &mut Module, source: Source<'_>) -> Result<(), LinkError> {
    let plan = Plan::new(destination, source)?;
    apply::apply(destination, source, plan);
    Ok(())
}
