//! Dividing one polynomial by another, which is how a flat offset gives up its subscripts.

use super::{Atom, AtomData, Expr, Scev};

impl Scev<'_> {
    /// A quotient and a remainder with `dividend = quotient * divisor + remainder`, for expressions of one width.
    ///
    /// The quotient takes each term that the divisor's leading term divides. Of two constants it is the nearest, so
    /// that the remainder may be negative. Panics if the divisor is zero.
    pub fn divide(&mut self, dividend: Expr, divisor: Expr) -> (Expr, Expr) {
        let sum = self.sum(dividend).clone();
        let (leading, coefficient) = self.leading_term(divisor);
        let whole = if leading.is_none() {
            nearest_quotient(sum.constant, coefficient)
        } else {
            0
        };
        let mut quotient = self.constant(sum.width, whole);
        for (atom, factor) in sum.terms {
            if factor.checked_rem(coefficient) != Some(0) {
                continue;
            }
            let cofactor = match (leading, self.atom(atom)) {
                (None, _) => self.term(sum.width, atom, 1),
                (Some(leading), _) if leading == atom => self.constant(sum.width, 1),
                (Some(leading), AtomData::Product(a, b)) if leading == a => self.term(sum.width, b, 1),
                (Some(leading), AtomData::Product(a, b)) if leading == b => self.term(sum.width, a, 1),
                _ => continue,
            };
            quotient = self.add_scaled(quotient, cofactor, factor / coefficient);
        }
        let product = self.mul(quotient, divisor);
        (quotient, self.sub(dividend, product))
    }

    /// The whole number that is nearest to `dividend / divisor` where the divisor's leading term outweighs all others.
    /// Panics if the divisor is zero.
    pub(crate) fn nearest_multiple(&self, dividend: Expr, divisor: Expr) -> i64 {
        let (leading, coefficient) = self.leading_term(divisor);
        let sum = self.sum(dividend);
        let factor = match leading {
            None => sum.constant,
            Some(leading) => {
                let term = sum.terms.iter().find(|&&(atom, _)| atom == leading);
                term.map_or(0, |&(_, factor)| factor)
            }
        };
        nearest_quotient(factor, coefficient)
    }

    /// The expression or its negation, whichever has a leading term that is not negative, and the sign that gave it.
    pub fn magnitude(&mut self, expr: Expr) -> (Expr, i64) {
        let (_, coefficient) = self.leading_term(expr);
        let sign = if coefficient < 0 { -1 } else { 1 };
        (self.scale(expr, sign), sign)
    }

    /// The newest atom of an expression with its coefficient, or else its constant. A product is newer than its factors.
    fn leading_term(&self, expr: Expr) -> (Option<Atom>, i64) {
        let sum = self.sum(expr);
        match sum.terms.last() {
            Some(&(atom, coefficient)) => (Some(atom), coefficient),
            None => (None, sum.constant),
        }
    }
}

/// Rounds to the nearest, and halves towards zero.
fn nearest_quotient(dividend: i64, divisor: i64) -> i64 {
    let dividend = i128::from(dividend);
    let divisor = i128::from(divisor);
    let magnitude = (2 * dividend.abs() + divisor.abs() - 1) / (2 * divisor.abs());
    (magnitude * dividend.signum() * divisor.signum()) as i64
}
