//! The intermediate representation: SSA form with LLVM's semantics.
//!
//! A [`Module`] is a [`Context`] and the bodies of its functions. The context holds all that functions share: types,
//! constants, attributes, metadata, symbols and the data layout. It only grows through `&Context`, so functions can
//! be changed on several threads at once. A [`Function`] holds instructions and blocks, and keeps its own use lists,
//! predecessor lists and phis consistent.
//!
//! Everything is named by a small `Copy` handle. The numbers of interned handles depend on which thread came first,
//! so they have no order, and must never decide what a pass does.

#[macro_use]
mod keywords;

mod attributes;
pub mod builder;
mod call;
pub(crate) mod chunk;
mod constant;
mod context;
mod cursor;
mod dominance;
mod effects;
mod entities;
mod errors;
pub mod eval;
mod function;
mod intern;
mod intrinsic;
mod langref;
mod layout;
mod metadata;
mod module;
mod op;
mod op_equality;
mod references;
mod rules;
pub(crate) mod spelling;
#[doc(hidden)] // Passes find it in `transform::utils`; the builder needs it from below.
pub mod ssa;
mod symbol;
mod table;
mod tag_relations;
mod triple;
mod types;
mod verify;
mod view;

pub use attributes::*;
pub use call::*;
pub use constant::*;
pub use context::*;
pub use cursor::*;
pub use dominance::*;
pub use effects::*;
pub use entities::*;
pub(crate) use errors::debug_as_display;
pub use function::*;
pub use intrinsic::*;
pub use langref::IntrinsicFamily;
pub use layout::*;
pub use metadata::*;
pub use module::*;
pub use op::*;
pub use references::{CallReference, Mention, References};
pub use rules::FunctionRules;
pub use symbol::*;
pub use triple::UnknownTriple;
pub use types::*;
pub use verify::*;
pub use view::*;
