//! LLVM's text, in and out, with no LLVM linked.

mod print;
mod read;

pub use print::*;
pub use read::*;
