//! Expressions and trip counts as text, with values named as in the printed function.

use std::fmt::Write;

use super::{Atom, AtomData, Expr, Extreme, Recurrence, Scev, Sum};
use crate::analysis::loops::Loop;
use crate::analysis::{Analyses, Analysis};
use crate::ir::{DomTree, Function, Value};
use crate::text::Names;

impl Scev<'_> {
    /// An expression as text, with a recurrence written `{start,+,step}<%header>`. It takes time for the whole function.
    pub fn display(&mut self, func: &Function, expr: Expr) -> String {
        self.spell(&Names::new(self.ctx, func), expr)
    }

    fn spell(&mut self, names: &Names<'_>, expr: Expr) -> String {
        let Sum { constant, terms, .. } = self.sum(expr).clone();
        let innermost = terms
            .iter()
            .filter_map(|&(atom, _)| self.iterated_loop(atom))
            .max_by_key(|&this| self.loops.depth(this));
        if let Some(this) = innermost
            && let Some(Recurrence { start, step }) = self.recurrence(expr, this)
        {
            let header = names.block(self.loops.header(this));
            return format!(
                "{{{},+,{}}}<{header}>",
                self.spell(names, start),
                self.spell(names, step)
            );
        }
        let mut parts: Vec<String> = Vec::new();
        for (atom, coefficient) in terms {
            let atom = self.spell_atom(names, atom);
            parts.push(if coefficient == 1 {
                atom
            } else {
                format!("{coefficient} * {atom}")
            });
        }
        if constant != 0 || parts.is_empty() {
            parts.push(constant.to_string());
        }
        parts.join(" + ").replace("+ -", "- ")
    }

    fn iterated_loop(&self, atom: Atom) -> Option<Loop> {
        match self.atom(atom) {
            AtomData::Iteration(this) => Some(this),
            AtomData::Product(a, b) => [a, b].into_iter().filter_map(|part| self.iterated_loop(part)).min(),
            _ => None,
        }
    }

    fn spell_atom(&mut self, names: &Names<'_>, atom: Atom) -> String {
        let sign = |signed| if signed { 's' } else { 'u' };
        match self.atom(atom) {
            AtomData::Value(value) => names.value(value),
            AtomData::Address(pointer) => format!("int({})", names.value(pointer)),
            AtomData::Iteration(this) => format!("iteration<{}>", names.block(self.loops.header(this))),
            AtomData::Extend { narrow, signed } => {
                format!(
                    "{}ext.i{}({})",
                    if signed { 's' } else { 'z' },
                    self.width(narrow),
                    self.spell(names, narrow)
                )
            }
            AtomData::Product(a, b) => format!("{} * {}", self.spell_atom(names, a), self.spell_atom(names, b)),
            AtomData::Quotient(dividend, divisor) => format!("udiv({}, {divisor})", self.spell(names, dividend)),
            AtomData::Extreme(Extreme { greater, signed }, a, b) => {
                let name = if greater { "max" } else { "min" };
                format!(
                    "{}{name}({}, {})",
                    sign(signed),
                    self.spell(names, a),
                    self.spell(names, b)
                )
            }
        }
    }
}

/// Every trip count and recurrence of a function, to [describe](Analysis::describe). Passes ask a [`Scev`].
#[derive(Clone, Debug)]
pub struct Evolutions {
    text: String,
}

impl Analysis for Evolutions {
    fn compute(func: &Function, analyses: &Analyses<'_>) -> Self {
        let mut scev = Scev::new(func, analyses);
        let loops = scev.loops.clone();
        let mut text = String::new();
        let names = &Names::new(analyses.ctx, func);
        for &block in analyses.get::<DomTree>(func).reverse_postorder() {
            let Some(this) = loops.loop_of(block) else { continue };
            if loops.header(this) == block {
                let count = scev.trip_count(func, this);
                let trips = match (count.bound, count.greatest) {
                    (Some(bound), Some(greatest)) => {
                        let how = if count.exact.is_some() { "exactly" } else { "up to" };
                        format!("{how} {} back edges, at most {greatest}", scev.spell(names, bound))
                    }
                    _ => "unknown trip count".to_owned(),
                };
                let _ = writeln!(text, "loop {}: {trips}", names.block(block));
            }
            for value in func.insts(block).map(Value::from) {
                if let Some(expr) = scev.of(func, value)
                    && scev.recurrence(expr, this).is_some()
                {
                    let _ = writeln!(text, "  {} = {}", names.value(value), scev.spell(names, expr));
                }
            }
        }
        Self { text }
    }

    fn describe(&self, _: &Function, _: &Analyses<'_>) -> String {
        self.text.clone()
    }
}
