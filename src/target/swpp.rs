//! Placeholder.

/// Placeholder.
#[derive(Clone, Copy, Debug, Default)]
pub struct Swpp;

impl super::Target for Swpp {
    fn name(&self) -> &str {
        "swpp"
    }
}
