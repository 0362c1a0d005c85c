//! What is known of a value at a place: its bits, its range, how it compares with others, and whether it can be null
//! or poison.
//!
//! Ask [`ValueFacts`], the cached analysis. It draws on the instructions that a value is made of, on the branches that
//! lead to the place, and on `llvm.assume`. [`ValueFacts::decide`] is quick; [`ValueFacts::prove`] solves linear
//! inequalities, with induction over loops.
//!
//! ```
//! use swpp_midend::analysis::Analyses;
//! use swpp_midend::analysis::value_facts::{Place, ValueFacts};
//! use swpp_midend::ir::{IntPredicate, Value};
//! use swpp_midend::{target::Generic, text};
//!
//! let module = text::parse(
//!     "define void @f(i32 %i, i32 %n) {
//!        %half = lshr i32 %n, 1
//!        %small = icmp ult i32 %i, %half
//!        call void @llvm.assume(i1 %small)
//!        ret void
//!      }
//!      declare void @llvm.assume(i1)",
//! )?;
//! let (ctx, func) = (&module.ctx, module.function("f").unwrap());
//! let facts = Analyses::new(ctx, &Generic).get::<ValueFacts>(func);
//! let end = Place::Before(func.terminator(func.entry()));
//! assert!(facts.prove(ctx, func, end, IntPredicate::Ult, Value::arg(0), Value::arg(1)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Two other forms are built from the same parts, for passes that change the function between questions.
//! [`ScopedFacts`] follows a walk down the dominator tree. [`int_facts`] keeps nothing, and needs no tree.
//!
//! All facts hold *unless the value is poison*. Before relying on one to run something that can trap where it did not
//! run before, ask [`is_never_poison`] too.

mod cached;
mod comparisons;
mod conditions;
mod definedness;
mod int;
mod range;
mod scoped;
mod signs;
mod solver;
mod transfer;

pub use cached::{Place, ValueFacts};
pub use conditions::*;
pub use definedness::*;
pub use int::{IntFacts, tracked_width};
pub use range::IntRange;
pub use scoped::ScopedFacts;
pub use transfer::{CheckedOp, facts_from_operands, int_facts, is_non_zero, leaf_facts};
