//! Placeholder.

/// Placeholder.
pub fn print(_: &crate::ir::Module) -> String {
    String::new()
}

/// Placeholder.
pub fn write(_: &crate::ir::Module, _: impl std::io::Write) -> std::io::Result<()> {
    Ok(())
}
