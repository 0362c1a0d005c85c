//! Closed forms: what a value is in a given iteration, where it is affine or a running sum of something affine.

use super::values::Reading;
use super::{AtomData, Expr, Recurrence, Scev};
use crate::analysis::loops::Loop;
use crate::ir::{Function, Inst, Op, Value};

impl Scev<'_> {
    /// What a value of a loop is after `count` back edges, where `count` has 64 bits.
    pub fn value_after(&mut self, func: &Function, value: Value, this: Loop, count: Expr) -> Option<Expr> {
        let header = self.loops.header(this);
        let mut rest = self.operand(func, value, header, Reading::Plain)?;
        let width = self.width(rest);
        let mut sums = self.constant(width, 0);
        for (atom, coefficient) in self.sum(rest).terms.clone() {
            let AtomData::Value(part) = self.atom(atom) else {
                continue;
            };
            let is_carried =
                |&inst: &Inst| func.op(inst) == Op::Phi && func.block_of(inst) == header && func.ty(inst).is_int();
            if let Some(phi) = part.as_inst().filter(is_carried) {
                let sum = self.sum_after(func, phi, this, count)?;
                let sum = self.truncate(sum, width);
                sums = self.add_scaled(sums, sum, coefficient);
                let term = self.term(width, atom, 1);
                rest = self.add_scaled(rest, term, coefficient.wrapping_neg());
            }
        }
        let recurrence = self.recurrence(rest, this)?;
        let rest = self.after(recurrence, count);
        Some(self.add(rest, sums))
    }

    /// What a phi is after `count` back edges, if each adds an affine recurrence to it.
    fn sum_after(&mut self, func: &Function, phi: Inst, this: Loop, count: Expr) -> Option<Expr> {
        let header = self.loops.header(this);
        let ends = self.ends(func, this)?;
        let itself = self.of(func, phi.into())?;
        let next = self.operand(func, func.operand(phi, ends.back), header, Reading::Plain)?;
        let added = self.sub(next, itself);
        let Recurrence { start: first, step } = self.recurrence(added, this)?;
        let start = self.operand(func, func.operand(phi, ends.entry), header, Reading::Plain)?;
        let linear = self.after(Recurrence { start, step: first }, count);
        let pairs = self.pairs_among(count);
        Some(self.after(Recurrence { start: linear, step }, pairs))
    }

    /// `count * (count - 1) / 2`. The even factor is halved first, so that no bit is lost where the product wraps.
    fn pairs_among(&mut self, count: Expr) -> Expr {
        let half = self.quotient(count, 2);
        let half_up = self.sub(count, half);
        let odd = self.scale(half_up, 2);
        let odd = self.offset(odd, -1);
        self.mul(half, odd)
    }
}
