//! The builder, the verifier, the printer, the linker, and questions about a function.

mod builder;
mod c_abi;
mod changes;
mod link;
mod older;
mod printer;
mod queries;
mod verifier;
mod whole_builder;
