//! The builder, the verifier, the printer, and questions about a function.

mod builder;
mod printer;
mod queries;
mod verifier;
