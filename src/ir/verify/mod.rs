//! The verifier.

use std::fmt;

use super::{Block, Context, Function, Global, Inst, Module};

/// One rule that the IR breaks, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The function, variable or alias concerned; none for the module as a whole.
    pub global: Option<Global>,
    /// The block concerned, or that holds the instruction.
    pub block: Option<Block>,
    /// The instruction concerned.
    pub inst: Option<Inst>,
    /// The same place in words, which outlast the module: ``@f, block %loop, `%x = add` ``.
    pub place: String,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.message)
    }
}

/// All that the verifier found. It displays as one line for each finding.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .findings.iter().map(Finding::to_string).collect::<Vec<_>>().join("\n"))]
#[non_exhaustive]
pub struct VerifyErrors {
    /// At least one finding, symbol by symbol.
    pub findings: Vec<Finding>,
}

/// Placeholder.
pub fn verify(_: &Module) -> Result<(), VerifyErrors> {
    Ok(())
}

/// Placeholder.
pub fn verify_function(_: &Context, _: &Function) -> Result<(), VerifyErrors> {
    Ok(())
}
