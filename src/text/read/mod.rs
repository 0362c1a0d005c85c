//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, thiserror::Error)]
#[error("no reader yet")]
pub struct ParseError;

/// Placeholder.
pub fn parse(_: impl AsRef<[u8]>) -> Result<crate::ir::Module, ParseError> {
    Err(ParseError)
}
