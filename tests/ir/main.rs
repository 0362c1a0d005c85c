//! The builder, the verifier and the printer.

mod builder;
mod printer;
mod verifier;
