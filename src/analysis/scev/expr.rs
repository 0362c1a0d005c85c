//! Expressions and their algebra.
//!
//! Each is a sum `constant + coefficient * atom + ...` modulo a power of two, with its terms in one order. So equal
//! sums are equal handles, and the difference of two addresses cancels whatever they share.

use cranelift_entity::{EntityRef, entity_impl};
use smallvec::{SmallVec, smallvec};

use super::Scev;
use crate::analysis::address::wrap;
use crate::analysis::loops::Loop;
use crate::ir::{Block, Function, IntConstant, Value};

/// About how many expressions a function with a loop or two needs.
const USUAL_COUNT: usize = 56;

/// An expression of one [`Scev`]. Equal handles have equal values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Expr(u32);
entity_impl!(Expr, "expr");

/// An interned [`AtomData`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Atom(u32);
entity_impl!(Atom, "atom");

/// What a sum is made of. In a sum narrower than itself, an atom stands for its low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AtomData {
    /// A value of which nothing is known. A pointer stands for its address, and for the object that it may reach.
    Value(Value),
    /// A pointer as a mere integer.
    Address(Value),
    /// How many back edges a loop has taken since it was entered, in 64 bits.
    Iteration(Loop),
    /// A narrow expression, extended to 64 bits.
    Extend {
        /// The expression.
        narrow: Expr,
        /// Whether it is extended by its sign.
        signed: bool,
    },
    /// The product of two atoms.
    Product(Atom, Atom),
    /// An unsigned quotient by a constant above one.
    Quotient(Expr, u64),
    /// The greater or lesser of two expressions.
    Extreme(Extreme, Expr, Expr),
}

/// Which of two numbers to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extreme {
    /// The greater, rather than the lesser.
    pub greater: bool,
    /// Whether they are compared as signed.
    pub signed: bool,
}

/// What an [`Expr`] stands for. The numbers are sign-extended from its width.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sum {
    /// Its width in bits, at most 64.
    pub width: u32,
    /// The constant term.
    pub constant: i64,
    /// Each atom with its coefficient, which is not zero.
    pub terms: SmallVec<[(Atom, i64); 3]>,
}

impl Sum {
    /// Brings the sum to its canonical form: numbers wrapped to its width, and each atom once, in order.
    #[inline]
    fn normalise(&mut self) {
        let width = self.width;
        self.constant = wrap(self.constant, width);
        let is_normal = self.terms.is_sorted_by(|(a, _), (b, _)| a < b)
            && self
                .terms
                .iter()
                .all(|&(_, coefficient)| coefficient != 0 && wrap(coefficient, width) == coefficient);
        if is_normal {
            return;
        }
        self.terms.sort_unstable_by_key(|&(atom, _)| atom);
        self.terms
            .dedup_by(|(atom, coefficient), (kept_atom, kept_coefficient)| {
                let is_same_atom = atom == kept_atom;
                if is_same_atom {
                    *kept_coefficient = kept_coefficient.wrapping_add(*coefficient);
                }
                is_same_atom
            });
        self.terms.retain(|(_, coefficient)| {
            *coefficient = wrap(*coefficient, width);
            *coefficient != 0
        });
    }
}

/// An expression as `start + step * iteration` in one loop, where neither part changes in that loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recurrence {
    /// Its value in the first iteration.
    pub start: Expr,
    /// What each iteration adds.
    pub step: Expr,
}

/// What is known of an atom from its parts.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Summary {
    /// The last block that defines a part. All parts dominate their user, so a loop around the user that holds any
    /// of them holds this one.
    latest: Option<Block>,
    /// Its nodes as a tree, which bounds every recursion over it.
    size: u32,
}

/// The least and greatest number of a width.
pub(super) fn limits(width: u32, signed: bool) -> (i128, i128) {
    if signed {
        (-1 << (width - 1), (1 << (width - 1)) - 1)
    } else {
        (0, (1 << width) - 1)
    }
}

impl Scev<'_> {
    /// What an expression stands for.
    pub fn sum(&self, expr: Expr) -> &Sum {
        &self.sums[expr.index()]
    }

    /// What an atom stands for.
    pub fn atom(&self, atom: Atom) -> AtomData {
        let (data, _) = self
            .atoms
            .get_index(atom.index())
            .expect("the atom is of another analysis");
        *data
    }

    /// An expression's width in bits.
    pub fn width(&self, expr: Expr) -> u32 {
        self.sum(expr).width
    }

    /// The signed value of a constant expression.
    pub fn as_constant(&self, expr: Expr) -> Option<i64> {
        self.sum(expr).terms.is_empty().then_some(self.sum(expr).constant)
    }

    /// The number of atoms in an expression and in all its parts: about the instructions that computing it takes.
    pub fn size(&self, expr: Expr) -> u32 {
        self.summary(expr).size
    }

    fn summary(&self, expr: Expr) -> Summary {
        let mut summary = Summary::default();
        for &(atom, _) in &self.sum(expr).terms {
            summary = self.join(summary, self.atoms[atom.index()]);
        }
        summary
    }

    fn join(&self, a: Summary, b: Summary) -> Summary {
        let latest = a
            .latest
            .into_iter()
            .chain(b.latest)
            .max_by_key(|&block| self.dom.rank(block));
        Summary {
            latest,
            size: a.size.saturating_add(b.size),
        }
    }

    fn intern(&mut self, mut sum: Sum) -> Expr {
        if self.sums.is_empty() {
            self.sums.reserve(USUAL_COUNT);
            self.atoms.reserve(USUAL_COUNT / 4);
            self.values.reserve(USUAL_COUNT / 2);
        }
        sum.normalise();
        let (index, _) = self.sums.insert_full(sum);
        Expr::new(index)
    }

    /// Interns an atom. `home` is the block that defines it, if it is a value.
    fn intern_atom(&mut self, data: AtomData, home: Option<Block>) -> Atom {
        let parts = match data {
            AtomData::Value(_) | AtomData::Address(_) => Summary { latest: home, size: 0 },
            AtomData::Iteration(this) => Summary {
                latest: Some(self.loops.header(this)),
                size: 0,
            },
            AtomData::Extend { narrow: part, .. } | AtomData::Quotient(part, _) => self.summary(part),
            AtomData::Product(a, b) => self.join(self.atoms[a.index()], self.atoms[b.index()]),
            AtomData::Extreme(_, a, b) => self.join(self.summary(a), self.summary(b)),
        };
        let summary = Summary {
            size: parts.size.saturating_add(1),
            ..parts
        };
        let (index, _) = self.atoms.insert_full(data, summary);
        Atom::new(index)
    }

    pub(super) fn term(&mut self, width: u32, atom: Atom, coefficient: i64) -> Expr {
        self.intern(Sum {
            width,
            constant: 0,
            terms: smallvec![(atom, coefficient)],
        })
    }

    fn compound(&mut self, width: u32, data: AtomData) -> Expr {
        let atom = self.intern_atom(data, None);
        self.term(width, atom, 1)
    }

    pub(super) fn opaque(&mut self, func: &Function, value: Value, width: u32) -> Expr {
        let atom = self.intern_atom(AtomData::Value(value), self.home_of(func, value));
        self.term(width, atom, 1)
    }

    /// A constant of 1 to 64 bits.
    pub fn constant(&mut self, width: u32, constant: i64) -> Expr {
        self.intern(Sum {
            width,
            constant,
            terms: SmallVec::new(),
        })
    }

    /// The expression `start + step * iteration`.
    pub fn evolve(&mut self, Recurrence { start, step }: Recurrence, this: Loop) -> Expr {
        let iteration = self.compound(self.width(start), AtomData::Iteration(this));
        self.after(Recurrence { start, step }, iteration)
    }

    /// A recurrence's value after `count` back edges. The count must be at least as wide as it is.
    pub fn after(&mut self, Recurrence { start, step }: Recurrence, count: Expr) -> Expr {
        let count = self.truncate(count, self.width(start));
        let travelled = self.mul(step, count);
        self.add(start, travelled)
    }

    /// `a + factor * b`, for expressions of one width.
    pub fn add_scaled(&mut self, a: Expr, b: Expr, factor: i64) -> Expr {
        let first = self.sum(a);
        let other = self.sum(b);
        assert_eq!(
            first.width, other.width,
            "extend or truncate expressions to one width before adding them"
        );
        if factor == 0 || other.constant == 0 && other.terms.is_empty() {
            return a;
        }
        let mut sum = Sum {
            terms: SmallVec::from_slice(&first.terms),
            ..*first
        };
        sum.constant = sum.constant.wrapping_add(other.constant.wrapping_mul(factor));
        sum.terms.extend(
            other
                .terms
                .iter()
                .map(|&(atom, coefficient)| (atom, coefficient.wrapping_mul(factor))),
        );
        self.intern(sum)
    }

    /// `a + b`.
    pub fn add(&mut self, a: Expr, b: Expr) -> Expr {
        self.add_scaled(a, b, 1)
    }

    /// `a - b`.
    pub fn sub(&mut self, a: Expr, b: Expr) -> Expr {
        self.add_scaled(a, b, -1)
    }

    /// `expr + constant`.
    pub fn offset(&mut self, expr: Expr, constant: i64) -> Expr {
        if constant == 0 {
            return expr;
        }
        let sum = self.sum(expr).clone();
        self.intern(Sum {
            constant: sum.constant.wrapping_add(constant),
            ..sum
        })
    }

    /// `expr * factor`.
    pub fn scale(&mut self, expr: Expr, factor: i64) -> Expr {
        if factor == 1 {
            expr
        } else {
            self.add_scaled(expr, expr, factor.wrapping_sub(1))
        }
    }

    /// `a - b`, where that is a constant.
    pub fn distance(&self, a: Expr, b: Expr) -> Option<i64> {
        let a = self.sum(a);
        let b = self.sum(b);
        (a.width == b.width && a.terms == b.terms).then(|| wrap(a.constant.wrapping_sub(b.constant), a.width))
    }

    /// `a * b`, multiplied out.
    pub fn mul(&mut self, a: Expr, b: Expr) -> Expr {
        let a = self.sum(a).clone();
        let b = self.sum(b).clone();
        assert_eq!(
            a.width, b.width,
            "extend or truncate expressions to one width before multiplying them"
        );
        let mut terms: SmallVec<_> = b.terms.iter().map(|&(y, n)| (y, n.wrapping_mul(a.constant))).collect();
        for &(x, m) in &a.terms {
            terms.push((x, m.wrapping_mul(b.constant)));
            for &(y, n) in &b.terms {
                let product = self.intern_atom(AtomData::Product(x.min(y), x.max(y)), None);
                terms.push((product, m.wrapping_mul(n)));
            }
        }
        self.intern(Sum {
            width: a.width,
            constant: a.constant.wrapping_mul(b.constant),
            terms,
        })
    }

    /// The unsigned quotient by a divisor that fits the width. Panics if that is zero.
    pub fn quotient(&mut self, expr: Expr, divisor: u64) -> Expr {
        assert_ne!(divisor, 0, "an expression cannot be divided by zero");
        let width = self.width(expr);
        match self.as_number(expr, false) {
            _ if divisor == 1 => expr,
            Some(number) => self.constant(width, (number as u64 / divisor) as i64),
            None => self.compound(width, AtomData::Quotient(expr, divisor)),
        }
    }

    pub(super) fn as_number(&self, expr: Expr, signed: bool) -> Option<i128> {
        let number = IntConstant::new(self.width(expr), self.as_constant(expr)? as u128);
        Some(if signed {
            number.signed()
        } else {
            number.unsigned() as i128
        })
    }

    /// The greater or lesser of two expressions of one width.
    pub fn extreme(&mut self, which: Extreme, a: Expr, b: Expr) -> Expr {
        if let (Some(x), Some(y)) = (self.as_number(a, which.signed), self.as_number(b, which.signed)) {
            return if (x > y) == which.greater { a } else { b };
        }
        if a == b {
            return a;
        }
        self.compound(self.width(a), AtomData::Extreme(which, a, b))
    }

    /// The low bits of an expression. Panics if it is narrower than `width`.
    pub fn truncate(&mut self, expr: Expr, width: u32) -> Expr {
        assert!(width <= self.width(expr), "truncation cannot widen an expression");
        if width == self.width(expr) {
            return expr;
        }
        let Sum { constant, terms, .. } = self.sum(expr).clone();
        let mut truncated = self.constant(width, constant);
        for (atom, coefficient) in terms {
            let low_bits = match self.atom(atom) {
                AtomData::Extend { narrow, .. } if self.width(narrow) >= width => self.truncate(narrow, width),
                _ => self.term(width, atom, 1),
            };
            truncated = self.add_scaled(truncated, low_bits, coefficient);
        }
        truncated
    }

    /// An expression extended to 64 bits. The extension moves inside only where the bounds of the parts show that
    /// their sum does not wrap; [`Self::extended`] also uses what instructions promise.
    pub fn extend(&mut self, func: &Function, narrow: Expr, signed: bool) -> Expr {
        let sum = self.sum(narrow).clone();
        if sum.width == 64 {
            return narrow;
        }
        let is_wide =
            |&(atom, _): &(Atom, i64)| matches!(self.atom(atom), AtomData::Iteration(_) | AtomData::Extend { .. });
        if sum.terms.iter().all(is_wide)
            && let Some(range) = self.fitted_range(func, narrow, signed)
        {
            return self.intern(Sum {
                width: 64,
                constant: sum.constant.wrapping_add(range.shift as i64),
                ..sum
            });
        }
        self.compound(64, AtomData::Extend { narrow, signed })
    }

    /// Whether an expression that is used in a loop has one value throughout it.
    pub fn is_invariant(&self, expr: Expr, this: Loop) -> bool {
        self.sum(expr)
            .terms
            .iter()
            .all(|&(atom, _)| self.is_invariant_atom(atom, this))
    }

    fn is_invariant_atom(&self, atom: Atom, this: Loop) -> bool {
        self.atoms[atom.index()]
            .latest
            .is_none_or(|block| !self.loops.contains(this, block))
    }

    /// An expression that is used in a loop as an affine recurrence of that loop. An invariant has the step zero.
    pub fn recurrence(&mut self, expr: Expr, this: Loop) -> Option<Recurrence> {
        if self.is_invariant(expr, this) {
            return Some(Recurrence {
                start: expr,
                step: self.constant(self.width(expr), 0),
            });
        }
        let whole = self.sum(expr).clone();
        let mut start = Sum {
            terms: SmallVec::new(),
            ..whole
        };
        let mut step = None;
        for (atom, coefficient) in whole.terms {
            if self.is_invariant_atom(atom, this) {
                start.terms.push((atom, coefficient));
            } else {
                let rate = self.rate(atom, this, whole.width)?;
                step = Some(match step {
                    Some(step) => self.add_scaled(step, rate, coefficient),
                    None => self.scale(rate, coefficient),
                });
            }
        }
        Some(Recurrence {
            start: self.intern(start),
            step: step?,
        })
    }

    /// What a 64-bit expression equals if none of the narrow recurrences that it extends wraps while the loop runs.
    /// That is so if in each of the pairs, which can be computed before the loop, the first is at least the second.
    pub(crate) fn unless_wrapping(
        &mut self,
        func: &Function,
        expr: Expr,
        this: Loop,
    ) -> Option<(Expr, Vec<(Expr, Expr)>)> {
        // With at most so many steps of at most 32 bits, nothing wraps in 64.
        const MAX_STEPS: i64 = 1 << 30;
        let whole = self.sum(expr).clone();
        let bound = self.trip_count(func, this).bound?;
        let mut tests = vec![(self.constant(64, MAX_STEPS), bound)];
        if whole.width != 64 {
            return Some((expr, tests));
        }
        let mut unwrapped = expr;
        for (atom, coefficient) in whole.terms {
            let AtomData::Extend { narrow, signed } = self.atom(atom) else {
                continue;
            };
            if self.is_invariant_atom(atom, this) {
                continue;
            }
            let Recurrence { start, step } = self.recurrence(narrow, this)?;
            let step = self.as_constant(step)?;
            let width = self.width(narrow);
            if width > 32 {
                return None;
            }
            // The constant stays outside the extension, so that neighbours are still known as such.
            let constant = if self.as_constant(start).is_some() {
                0
            } else {
                self.sum(start).constant
            };
            let variable = self.offset(start, -constant);
            let variable = self.extend(func, variable, signed);
            let first = self.offset(variable, constant);
            let last = self.add_scaled(first, bound, step);
            tests.push(self.range_test(last, width, signed));
            // Without a constant, the first value is an extension and so is in range.
            if constant != 0 {
                tests.push(self.range_test(first, width, signed));
            }
            let step = self.constant(64, step);
            let old = self.term(64, atom, 1);
            let wide = self.evolve(Recurrence { start: first, step }, this);
            let change = self.sub(wide, old);
            unwrapped = self.add_scaled(unwrapped, change, coefficient);
        }
        Some((unwrapped, tests))
    }

    /// A pair whose first is at least its second, as unsigned, just if the 64-bit `wide` fits in `width` bits.
    fn range_test(&mut self, wide: Expr, width: u32, signed: bool) -> (Expr, Expr) {
        let (min, max) = limits(width, signed);
        let span = self.constant(64, (max - min) as i64);
        (span, self.offset(wide, -min as i64))
    }

    /// The invariant by which an atom multiplies the loop's iteration.
    fn rate(&mut self, atom: Atom, this: Loop, width: u32) -> Option<Expr> {
        match self.atom(atom) {
            AtomData::Iteration(of) if of == this => Some(self.constant(width, 1)),
            AtomData::Product(a, b) => {
                let (invariant, varying) = if self.is_invariant_atom(a, this) {
                    (a, b)
                } else if self.is_invariant_atom(b, this) {
                    (b, a)
                } else {
                    return None;
                };
                let rate = self.rate(varying, this, width)?;
                let factor = self.term(width, invariant, 1);
                Some(self.mul(rate, factor))
            }
            _ => None,
        }
    }

    /// An address as a mere integer. Added to another address, it cannot cancel that one's pointer.
    pub fn as_integer(&mut self, func: &Function, address: Expr) -> Expr {
        let Some((base, offset)) = self.split_pointer(func, address) else {
            return address;
        };
        let atom = self.intern_atom(AtomData::Address(base), self.home_of(func, base));
        let base = self.term(self.width(address), atom, 1);
        self.add(base, offset)
    }

    /// Splits an address into the pointer that it derives from and its offset in bytes.
    pub fn split_pointer(&mut self, func: &Function, address: Expr) -> Option<(Value, Expr)> {
        let mut terms = self.sum(address).terms.iter().enumerate();
        let (index, base) = terms.find_map(|(index, &(atom, coefficient))| match self.atom(atom) {
            AtomData::Value(base) if coefficient == 1 && func.type_of(self.ctx, base).is_ptr() => Some((index, base)),
            _ => None,
        })?;
        let mut sum = self.sum(address).clone();
        sum.terms.remove(index);
        Some((base, self.intern(sum)))
    }
}
