//! Scalar evolution: integers and addresses as sums over the iterations of the loops around them.
//!
//! ```text
//! loop:  %i = phi i32 [ 0, %entry ], [ %next, %loop ]       {0,+,1}<loop>
//!        %next = add nsw i32 %i, 1                          {1,+,1}<loop>
//!        %a = getelementptr i32, ptr %p, i32 %next          {%p + 4,+,4}<loop>
//! ```
//!
//! The promise is that an expression equals its value *whenever that value is not poison*. A load or a branch on
//! poison is undefined, so addresses and trip counts are exact. Expressions are plain modular arithmetic and carry no
//! wrap flags, so that one instruction's `nsw` can never leak to another that shares its expression. Flags count only
//! while an extension is pushed through the very instruction that has them: see [`Scev::extended`].
//!
//! Nothing is computed until it is asked for, and each answer is kept. Depth and size have budgets, beyond which a
//! value stands for itself.

mod bounds;
mod expr;
mod trips;
mod values;

use std::fmt::Write;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use expr::{Atom, AtomData, Expr, Extreme, Recurrence, Sum};
pub use trips::TripCount;

use super::loops::{Loop, LoopInfo};
use super::{Analyses, Analysis};
use crate::ir::{Block, Context, DomTree, Function, Value};

/// How far one query follows operands.
const MAX_DEPTH: u32 = 32;

/// Answers questions about the values of one function.
///
/// Answers stay right while instructions are added. After a change to the graph, or the removal of a value that an
/// expression names, ask no more of the parts that changed.
pub struct Scev<'a> {
    ctx: &'a Context,
    dom: Rc<DomTree>,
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
}

impl<'a> Scev<'a> {
    /// An analysis of `func` as it is now, which has worked out nothing yet.
    pub fn new(func: &Function, analyses: &Analyses<'a>) -> Self {
        Self {
            ctx: analyses.ctx,
            dom: analyses.get(func),
            loops: analyses.get(func),
            sums: IndexSet::default(),
            atoms: IndexMap::default(),
            values: FxHashMap::default(),
            counts: FxHashMap::default(),
            depth: 0,
            counting: false,
            provisional: Vec::new(),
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

    /// An expression as text, with a recurrence written `{start,+,step}<header>`.
    pub fn display(&mut self, func: &Function, expr: Expr) -> String {
        let Sum { constant, terms, .. } = self.sum(expr).clone();
        let innermost =
            terms.iter().filter_map(|term| self.iterated_loop(term.0)).max_by_key(|&this| self.loops.depth(this));
        if let Some(this) = innermost
            && let Some(Recurrence { start, step }) = self.recurrence(expr, this)
        {
            let header = block_label(func, self.loops.header(this));
            return format!("{{{},+,{}}}<{header}>", self.display(func, start), self.display(func, step));
        }
        let mut parts: Vec<String> = Vec::new();
        for (atom, coefficient) in terms {
            let atom = self.display_atom(func, atom);
            parts.push(if coefficient == 1 { atom } else { format!("{coefficient} * {atom}") });
        }
        parts.extend((constant != 0 || parts.is_empty()).then(|| constant.to_string()));
        parts.join(" + ").replace("+ -", "- ")
    }

    fn iterated_loop(&self, atom: Atom) -> Option<Loop> {
        match self.atom(atom) {
            AtomData::Iteration(this) => Some(this),
            AtomData::Product(a, b) => [a, b].into_iter().filter_map(|part| self.iterated_loop(part)).min(),
            _ => None,
        }
    }

    fn display_atom(&mut self, func: &Function, atom: Atom) -> String {
        let sign = |signed| if signed { 's' } else { 'u' };
        match self.atom(atom) {
            AtomData::Value(value) => value_label(self.ctx, func, value),
            AtomData::Address(pointer) => format!("int({})", value_label(self.ctx, func, pointer)),
            AtomData::Iteration(this) => format!("iteration<{}>", block_label(func, self.loops.header(this))),
            AtomData::Extend { narrow, signed } => {
                format!("{}ext.i{}({})", if signed { 's' } else { 'z' }, self.width(narrow), self.display(func, narrow))
            }
            AtomData::Product(a, b) => format!("{} * {}", self.display_atom(func, a), self.display_atom(func, b)),
            AtomData::Quotient(dividend, divisor) => format!("udiv({}, {divisor})", self.display(func, dividend)),
            AtomData::Extreme(Extreme { greater, signed }, a, b) => {
                let name = if greater { "max" } else { "min" };
                format!("{}{name}({}, {})", sign(signed), self.display(func, a), self.display(func, b))
            }
        }
    }
}

pub(super) fn block_label(func: &Function, block: Block) -> String {
    match func.block_name(block) {
        "" => block.to_string(),
        name => name.to_owned(),
    }
}

pub(super) fn value_label(ctx: &Context, func: &Function, value: Value) -> String {
    match (value.as_global(), func.value_name(value)) {
        (Some(global), _) => format!("@{}", ctx.symbol(global).name()),
        _ if value.is_constant() => "constant".to_owned(),
        (_, "") => format!("{value:?}"),
        (_, name) => format!("%{name}"),
    }
}

/// Every trip count and recurrence of a function, to [describe](Analysis::describe). Passes ask a [`Scev`].
#[derive(Clone, Debug)]
pub struct Evolutions(String);

impl Analysis for Evolutions {
    fn compute(func: &Function, analyses: &Analyses<'_>) -> Self {
        let mut scev = Scev::new(func, analyses);
        let (loops, mut text) = (scev.loops.clone(), String::new());
        for &block in analyses.get::<DomTree>(func).reverse_postorder() {
            let Some(this) = loops.loop_of(block) else { continue };
            if loops.header(this) == block {
                let count = scev.trip_count(func, this);
                let trips = match (count.bound, count.greatest) {
                    (Some(bound), Some(greatest)) => {
                        let how = if count.exact.is_some() { "exactly" } else { "up to" };
                        format!("{how} {} back edges, at most {greatest}", scev.display(func, bound))
                    }
                    _ => "unknown trip count".to_owned(),
                };
                let _ = writeln!(text, "loop {}: {trips}", block_label(func, block));
            }
            for value in func.insts(block).map(Value::from) {
                if let Some(expr) = scev.of(func, value).filter(|&expr| scev.recurrence(expr, this).is_some()) {
                    let _ = writeln!(text, "  {} = {}", value_label(scev.ctx, func, value), scev.display(func, expr));
                }
            }
        }
        Self(text)
    }

    fn describe(&self, _: &Function, _: &Analyses<'_>) -> String {
        self.0.clone()
    }
}
