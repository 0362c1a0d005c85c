//! Placeholder.

use super::{Context, Function, Module};

/// Placeholder.
#[derive(Clone, Debug, thiserror::Error)]
#[error("invalid IR")]
pub struct VerifyErrors;

/// Placeholder.
pub fn verify(_: &Module) -> Result<(), VerifyErrors> {
    Ok(())
}

/// Placeholder.
pub fn verify_function(_: &Context, _: &Function) -> Result<(), VerifyErrors> {
    Ok(())
}
