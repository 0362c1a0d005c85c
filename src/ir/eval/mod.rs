//! What each operation computes, written once for the constant folder and the interpreter.
//!
//! ```
//! use swpp_midend::ir::{BinaryOp, Context, Flags, Op, Type, eval};
//!
//! let ctx = Context::default();
//! let operands = [ctx.int(Type::I8, 100), ctx.int(Type::I8, 28)];
//! let add = |flags| eval::fold(&ctx, Op::Binary(BinaryOp::Add), flags, Type::I8, &operands);
//! assert_eq!(add(Flags::empty()), Some(ctx.int(Type::I8, -128)));
//! assert_eq!(add(Flags::NSW), Some(ctx.poison(Type::I8)));
//! ```

mod address;
mod bits;
mod flatten;
mod float;
mod fold;
mod image;
pub(crate) mod int;
mod lane;

pub use address::split_address;
pub(crate) use bits::Bits;
pub(crate) use flatten::flatten;
pub use fold::{compare_ints, fold, fold_insertions, fold_intrinsic};
pub use image::load_constant;
pub(crate) use image::{for_each_leaf, leaf_bytes, to_bits};
pub(crate) use int::checked_operation;
pub(crate) use lane::{Fault, LaneKind, LaneOp};
