//! Where a formula may be poison though the loop that it describes is not.
//!
//! A loop can leave in its first iteration before it has branched on its count, and the count may then be poison. A test
//! that has been computed from it says nothing, not even of that one iteration. Nor has such a loop used the steps of
//! its variables.

use smallvec::SmallVec;

use super::{Atom, AtomData, Expr, Scev};
use crate::analysis::loops::Loop;
use crate::analysis::value_facts::is_never_poison_in;
use crate::ir::{Function, Value};

type Values = SmallVec<[Value; 4]>;

impl Scev<'_> {
    /// A bound on the back edges of a loop that is not poison when the loop is entered, unless the program is undefined.
    /// Where there are several exits it is that of the latch, which usually ends the loop.
    pub fn defined_count(&mut self, func: &Function, this: Loop) -> Option<Expr> {
        let trips = self.trip_count(func, this);
        let count = self.latch_count(func, this).or(trips.bound)?;
        let is_always_tested = || {
            let mut insts = self.loops.insts(func, this);
            trips.exact.is_some() && insts.all(|inst| func.effects(self.ctx, inst).always_continues())
        };
        (self.is_defined_on_entry(func, this, count) || is_always_tested()).then_some(count)
    }

    /// The values that must be frozen for the [closed form](Self::value_after) of `value` to be no more poisonous than
    /// it is: those that only later iterations bring in, where there may be none.
    pub fn doubtful_steps(&mut self, func: &Function, value: Value, this: Loop, count: Expr) -> SmallVec<[Value; 4]> {
        let mut steps = Values::new();
        if self.as_constant(count).is_some() {
            return steps;
        }
        let mut used_at_once = Values::new();
        self.list_values(count, &mut used_at_once);
        let none = self.constant(self.width(count), 0);
        if let Some(first) = self.value_after(func, value, this, none) {
            self.list_values(first, &mut used_at_once);
        }
        if let Some(last) = self.value_after(func, value, this, count) {
            self.list_values(last, &mut steps);
        }
        let header = self.loops.header(this);
        steps.retain(|&mut step| {
            !used_at_once.contains(&step) && !is_never_poison_in(self.ctx, func, &self.dom, step, header)
        });
        steps
    }

    fn is_defined_on_entry(&self, func: &Function, this: Loop, expr: Expr) -> bool {
        let mut values = Values::new();
        self.list_values(expr, &mut values);
        // The copy of a hoisted load is frozen.
        let is_hoisted = |value| self.hoisted.iter().any(|&(load, _)| value == load.into());
        let header = self.loops.header(this);
        values
            .into_iter()
            .all(|value: Value| is_hoisted(value) || is_never_poison_in(self.ctx, func, &self.dom, value, header))
    }

    /// Adds the values that an expression names. Its size bounds the recursion.
    fn list_values(&self, expr: Expr, values: &mut Values) {
        for &(atom, _) in &self.sum(expr).terms {
            self.list_values_of_atom(atom, values);
        }
    }

    fn list_values_of_atom(&self, atom: Atom, values: &mut Values) {
        match self.atom(atom) {
            AtomData::Value(value) | AtomData::Address(value) => values.push(value),
            AtomData::Iteration(_) => {}
            AtomData::Extend { narrow: part, .. } | AtomData::Quotient(part, _) => self.list_values(part, values),
            AtomData::Product(a, b) => {
                self.list_values_of_atom(a, values);
                self.list_values_of_atom(b, values);
            }
            AtomData::Extreme(_, a, b) => {
                self.list_values(a, values);
                self.list_values(b, values);
            }
        }
    }
}
