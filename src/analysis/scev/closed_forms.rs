//! Closed forms: what a value is in a given iteration, where it is affine or a running sum of something at most
//! quadratic.

use super::values::Reading;
use super::{AtomData, Expr, Recurrence, Scev};
use crate::analysis::loops::Loop;
use crate::ir::{Function, Inst, Op, Value};

/// Multiplying by this divides a multiple of three by three, in any width up to 64 bits.
const INVERSE_OF_THREE: i64 = 0xAAAA_AAAA_AAAA_AAAB_u64 as i64;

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
        let (rest, squares) = self.split_off_square(rest, this);
        let recurrence = self.recurrence(rest, this)?;
        if squares != 0 {
            let count = self.truncate(count, width);
            let square = self.mul(count, count);
            sums = self.add_scaled(sums, square, squares);
        }
        let rest = self.after(recurrence, count);
        Some(self.add(rest, sums))
    }

    /// What a phi is after `count` back edges, if each adds an affine recurrence to it, and perhaps a multiple of the
    /// square of the iteration's number.
    fn sum_after(&mut self, func: &Function, phi: Inst, this: Loop, count: Expr) -> Option<Expr> {
        let header = self.loops.header(this);
        let ends = self.ends(func, this)?;
        let itself = self.of(func, phi.into())?;
        let next = self.operand(func, func.operand(phi, ends.back), header, Reading::Plain)?;
        let added = self.sub(next, itself);
        let (added, squares) = self.split_off_square(added, this);
        let Recurrence { start: first, step } = self.recurrence(added, this)?;
        let start = self.operand(func, func.operand(phi, ends.entry), header, Reading::Plain)?;
        let linear = self.after(Recurrence { start, step: first }, count);
        let pairs = self.pairs_among(count);
        let sum = self.after(Recurrence { start: linear, step }, pairs);
        if squares == 0 {
            return Some(sum);
        }
        // The squares below `count` add up to `pairs * (2 * count - 1) / 3`, and that division is exact.
        let odd = self.scale(count, 2);
        let odd = self.offset(odd, -1);
        let tripled = self.mul(pairs, odd);
        let tripled = self.truncate(tripled, self.width(sum));
        Some(self.add_scaled(sum, tripled, squares.wrapping_mul(INVERSE_OF_THREE)))
    }

    /// An expression without its term in the square of the iteration's number, and the coefficient of that term.
    fn split_off_square(&mut self, expr: Expr, this: Loop) -> (Expr, i64) {
        let is_square = |&&(atom, _): &&(_, i64)| matches!(self.atom(atom), AtomData::Product(a, b) if a == b && self.atom(a) == AtomData::Iteration(this));
        let Some(&(square, coefficient)) = self.sum(expr).terms.iter().find(is_square) else {
            return (expr, 0);
        };
        let term = self.term(self.width(expr), square, coefficient);
        (self.sub(expr, term), coefficient)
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
