//! Scalar evolution: integers and addresses as sums over the iterations of the loops around them.
//!
//! ```text
//! loop:  %i = phi i32 [ 0, %entry ], [ %next, %loop ]       {0,+,1}<%loop>
//!        %next = add nsw i32 %i, 1                          {1,+,1}<%loop>
//!        %a = getelementptr i32, ptr %p, i32 %next          {%p + 4,+,4}<%loop>
//! ```
//!
//! The promise is that an expression equals its value *whenever that value is not poison*. A load or a branch on
//! poison is undefined, so addresses and trip counts are exact. Expressions are plain modular arithmetic and carry no
//! wrap flags, so that one instruction's `nsw` can never leak to another that shares its expression. Flags count only
//! while an extension is pushed through the very instruction that has them: see [`Scev::extended`].
//!
//! Nothing is computed until it is asked for, and each answer is kept. Depth and size have budgets, beyond which a
//! value stands for itself.

mod assume;
mod bounds;
mod closed_forms;
mod definedness;
mod describe;
mod divide;
mod expr;
mod trips;
mod values;

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use describe::Evolutions;
pub use expr::{Atom, AtomData, Expr, Extreme, Recurrence, Sum};
pub(crate) use trips::MAX_COUNTED_BLOCKS;
pub use trips::TripCount;

use super::Analyses;
use super::loops::{Loop, LoopInfo};
use super::value_facts::ValueFacts;
use crate::ir::{Block, Context, DomTree, Function, Inst, Value};

/// How far one query follows operands.
const MAX_DEPTH: u32 = 32;

/// Answers questions about the values of one function.
///
/// Answers stay right while instructions are added. After a change to the graph, or the removal of a value that an
/// expression names, ask no more of the parts that changed.
pub struct Scev<'a> {
    ctx: &'a Context,
    dom: Rc<DomTree>,
    value_facts: Rc<ValueFacts>,
    loops: Rc<LoopInfo>,
    sums: IndexSet<Sum, FxBuildHasher>,
    atoms: IndexMap<AtomData, expr::Summary, FxBuildHasher>,
    values: FxHashMap<(Value, values::Reading), Expr>,
    counts: FxHashMap<Loop, TripCount>,
    depth: u32,
    /// Whether a trip count is being worked out.
    counting: bool,
    /// The extensions that were read without that count.
    provisional: Vec<(Value, values::Reading)>,
    /// The loads that are [assumed](Self::assume_hoisted) to be made in a preheader.
    hoisted: Vec<(Inst, Block)>,
}

impl<'a> Scev<'a> {
    /// An analysis of `func` as it is now, which has worked out nothing yet.
    pub fn new(func: &Function, analyses: &Analyses<'a>) -> Self {
        Self {
            ctx: analyses.ctx,
            dom: analyses.get(func),
            value_facts: analyses.get(func),
            loops: analyses.get(func),
            sums: IndexSet::default(),
            atoms: IndexMap::default(),
            values: FxHashMap::default(),
            counts: FxHashMap::default(),
            depth: 0,
            counting: false,
            provisional: Vec::new(),
            hoisted: Vec::new(),
        }
    }

    /// The loops that expressions speak of.
    pub fn loops(&self) -> &Rc<LoopInfo> {
        &self.loops
    }

    fn deeper<T>(&mut self, query: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let answer = if self.depth <= MAX_DEPTH { query(self) } else { None };
        self.depth -= 1;
        answer
    }
}
