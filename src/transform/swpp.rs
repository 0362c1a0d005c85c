//! Placeholder.

use crate::pass::{PassEntry, Pipeline};

/// Placeholder.
pub fn passes() -> Vec<PassEntry> {
    Vec::new()
}

/// Placeholder.
pub fn start() -> Pipeline {
    Pipeline::new()
}

/// Placeholder.
pub fn finish() -> Pipeline {
    Pipeline::new()
}

/// Placeholder: what `--emit=swpp` runs before printing.
pub fn legalize() -> Pipeline {
    Pipeline::new()
}

/// Placeholder: what `--run` runs before interpreting.
pub fn as_compiled() -> Pipeline {
    Pipeline::new()
}
