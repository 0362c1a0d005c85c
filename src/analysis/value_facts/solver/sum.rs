//! Sums of multiples of variables, over the integers, with no wrapping.

use std::ops::{Add, Mul, Neg, Sub};

/// How many variables a sum may have.
const MAX_TERMS: usize = 6;
/// The greatest constant. It leaves room to add the bounds of all the terms.
const MAX_CONSTANT: u128 = 1 << 110;

/// An index into the variables of one system.
pub(super) type VariableId = u16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Term {
    pub variable: VariableId,
    pub coefficient: i32,
}

/// A constant plus multiples of variables.
///
/// One that outgrows the limits becomes invalid, as do all that are made from it, much like a NaN. An invalid sum is
/// neither assumed nor proved.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sum {
    pub constant: i128,
    terms: [Term; MAX_TERMS],
    len: u8,
    pub is_valid: bool,
}

fn gcd(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

impl Sum {
    pub fn constant(constant: i128) -> Self {
        Self {
            constant,
            terms: Default::default(),
            len: 0,
            is_valid: constant.unsigned_abs() <= MAX_CONSTANT,
        }
    }

    pub fn variable(variable: VariableId) -> Self {
        let mut sum = Self::constant(0);
        sum.add_term(variable, 1);
        sum
    }

    fn invalid() -> Self {
        Self {
            is_valid: false,
            ..Self::constant(0)
        }
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms[..self.len.into()]
    }

    pub fn coefficient(&self, variable: VariableId) -> i32 {
        let term = self.terms().iter().find(|term| term.variable == variable);
        term.map_or(0, |term| term.coefficient)
    }

    /// Whether this is `other` less a number that is not negative.
    pub fn is_at_most(&self, other: &Self) -> bool {
        let has_term = |term: &Term| other.terms().contains(term);
        self.len == other.len && self.constant <= other.constant && self.terms().iter().all(has_term)
    }

    /// The product with `other`, if either is a constant.
    pub fn times(self, other: Self) -> Option<Self> {
        match (self.len, other.len) {
            _ if !self.is_valid || !other.is_valid => None,
            (_, 0) => Some(self * other.constant),
            (0, _) => Some(other * self.constant),
            _ => None,
        }
    }

    fn add_term(&mut self, variable: VariableId, coefficient: i64) {
        let len = usize::from(self.len);
        let index = self
            .terms()
            .iter()
            .position(|term| term.variable == variable)
            .unwrap_or(len);
        let total = i64::from(self.coefficient(variable)) + coefficient;
        if total.unsigned_abs() > i32::MAX as u64 || index == MAX_TERMS {
            self.is_valid = false;
        } else if total != 0 {
            self.terms[index] = Term {
                variable,
                coefficient: total as i32,
            };
            self.len += u8::from(index == len);
        } else if index < len {
            self.terms[index] = self.terms[len - 1];
            self.len -= 1;
        }
    }

    /// The greatest number that divides every coefficient; 0 if there are none.
    pub fn common_factor(&self) -> u32 {
        self.terms()
            .iter()
            .fold(0, |factor, term| gcd(term.coefficient.unsigned_abs(), factor))
    }

    /// The sum with the smallest coefficients that is non-negative for exactly the same integers: `4x - 6` gives
    /// `x - 2`.
    pub fn reduced(mut self) -> Self {
        let factor = self.common_factor();
        if factor > 1 {
            self.constant = self.constant.div_euclid(factor.into());
            for term in &mut self.terms {
                term.coefficient /= factor as i32;
            }
        }
        self
    }

    /// A sum without `variable` that, if it and `known` are non-negative, shows this one to be. The variable's
    /// coefficients in the two must have the same sign.
    pub fn eliminate(self, variable: VariableId, known: Self) -> Self {
        let own = self.coefficient(variable).unsigned_abs();
        let other = known.coefficient(variable).unsigned_abs();
        let factor = gcd(own, other);
        let scale = i128::from(other / factor);
        // An integer is non-negative if a multiple of it is above that multiple of -1.
        (self * scale + (scale - 1) - known * i128::from(own / factor)).reduced()
    }
}

impl Add for Sum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let mut sum = self + other.constant;
        sum.is_valid &= other.is_valid;
        for term in other.terms() {
            sum.add_term(term.variable, term.coefficient.into());
        }
        sum
    }
}

impl Add<i128> for Sum {
    type Output = Self;

    fn add(mut self, number: i128) -> Self {
        self.constant = self.constant.saturating_add(number);
        self.is_valid &= self.constant.unsigned_abs() <= MAX_CONSTANT;
        self
    }
}

impl Mul<i128> for Sum {
    type Output = Self;

    fn mul(self, factor: i128) -> Self {
        if factor == 1 {
            return self;
        }
        let Ok(small) = i32::try_from(factor) else {
            return Self::invalid();
        };
        let mut product = Self::constant(self.constant.saturating_mul(factor));
        product.is_valid &= self.is_valid;
        for term in self.terms() {
            product.add_term(term.variable, i64::from(term.coefficient) * i64::from(small));
        }
        product
    }
}

impl Neg for Sum {
    type Output = Self;

    fn neg(mut self) -> Self {
        self.constant = self.constant.saturating_neg();
        for term in &mut self.terms {
            term.coefficient = -term.coefficient;
        }
        self
    }
}

impl Sub for Sum {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Sub<i128> for Sum {
    type Output = Self;

    fn sub(self, number: i128) -> Self {
        self + -number
    }
}
