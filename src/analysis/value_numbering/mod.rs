//! Whether two instructions compute the same value.
//!
//! | To find | Ask |
//! |---|---|
//! | Whether one instruction can stand for another with the same operands | [`are_equal`] |
//! | The classes of equal values of a whole function | [`ValueNumbers`] |
//! | An earlier copy, during a walk that changes the function | [`AvailableExpressions`] |
//! | Whether two phis stay equal round a loop | [`are_congruent_phis`] |
//!
//! Commutative operands may come in either order, and so may those of a comparison with its predicate swapped. Equal
//! instructions may differ in their promises, so [merge](crate::ir::Function::merge_promises) those before one replaces
//! the other. None of these knows what memory holds: whether two equal loads see the same bytes is a question for
//! [memory SSA](super::memory_ssa).

mod available;
mod classes;
mod equality;

pub use available::AvailableExpressions;
pub use classes::ValueNumbers;
pub use equality::{are_congruent_phis, are_equal};
