//! The full decomposition of an address: `base + offset + sum of scale * extend(variable)`.
//!
//! Arithmetic in the index width distributes freely, as it wraps just as the address does. Beneath a sign extension it
//! needs `nsw`, and beneath a zero extension `nuw`.

use smallvec::SmallVec;

use super::{MAX_STEPS, index_width, step, wrap};
use crate::ir::{BinaryOp, CastOp, Context, Flags, Function, Op, Value};

/// The operations expanded in one index. Those beyond stay variables.
const MAX_EXPANSIONS: usize = 16;
/// How deep the search for low zero bits looks.
const MAX_ZERO_BITS_DEPTH: u32 = 5;

/// How a variable is brought to the index width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Extension {
    /// It has that width, or is cut to it.
    None,
    /// By its sign.
    Sign,
    /// With zeros.
    Zero,
}

/// `scale * extend(value)` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    /// The variable, an integer.
    pub value: Value,
    /// How it is widened, before it is scaled.
    pub extension: Extension,
    /// What it is multiplied by; never 0.
    pub scale: i64,
}

/// A pointer as `base + offset + terms`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Address {
    /// The pointer that the rest is added to.
    pub base: Value,
    /// The constant part, in bytes.
    pub offset: i64,
    /// The variable parts, each variable once. Equal sums have equal lists; their order means nothing else.
    pub terms: SmallVec<[Term; 2]>,
    /// The width in which the sum wraps.
    pub width: u32,
    /// Whether the sum is also right in unbounded integers, because nothing in it can wrap.
    pub is_exact: bool,
}

/// An integer to be added to an address, with the ways of widening it that give the right number.
#[derive(Clone, Copy)]
struct Summand {
    value: Value,
    scale: i64,
    /// `NSW` if it may be widened by its sign, `NUW` if with zeros, and neither if it has the index width.
    widening: Flags,
}

impl Address {
    /// Takes a pointer apart.
    pub fn of(ctx: &Context, func: &Function, pointer: Value) -> Self {
        let mut address = Self {
            base: pointer,
            offset: 0,
            terms: SmallVec::new(),
            width: 64,
            is_exact: true,
        };
        let Some(width) = index_width(ctx, func, pointer) else {
            return address;
        };
        address.width = width;
        for _ in 0..MAX_STEPS {
            let Some(step) = step(ctx, func, address.base) else {
                break;
            };
            address.base = step.base;
            address.is_exact &= step.flags.contains(Flags::NUSW);
            let index_width = func.type_of(ctx, step.index).int_width().unwrap_or(u32::MAX);
            let index = Summand {
                value: step.index,
                scale: step.scale,
                widening: if index_width < width {
                    Flags::NSW
                } else {
                    Flags::empty()
                },
            };
            if index_width > width {
                // The index is truncated, so its arithmetic is not looked into.
                address.is_exact = false;
                address.add_leaf(ctx, index);
            } else {
                address.add_index(ctx, func, index);
            }
        }
        address
            .terms
            .sort_unstable_by_key(|term| (term.value.bits(), term.extension));
        address
    }

    /// `other - self` in bytes, where that is a constant.
    pub fn distance_to(&self, other: &Self) -> Option<i64> {
        let is_parallel = self.base == other.base && self.terms == other.terms;
        is_parallel.then(|| wrap(other.offset.wrapping_sub(self.offset), self.width))
    }

    /// This address less the offset and terms of `other`. With equal bases, the sum that is left is their distance.
    pub fn minus(mut self, other: &Self) -> Self {
        self.is_exact &= other.is_exact;
        self.offset = self.fit(i128::from(self.offset) - i128::from(other.offset));
        for term in &other.terms {
            let scale = self.fit(-i128::from(term.scale));
            self.add_term(Term { scale, ..*term });
        }
        self
    }

    /// `number` in the index width. If that changes it, the address is no longer exact.
    fn fit(&mut self, number: i128) -> i64 {
        let wrapped = wrap(number as i64, self.width);
        self.is_exact &= i128::from(wrapped) == number;
        wrapped
    }

    fn add_term(&mut self, term: Term) {
        let same = self
            .terms
            .iter()
            .position(|known| (known.value, known.extension) == (term.value, term.extension));
        let before = same.map_or(0, |index| self.terms.remove(index).scale);
        let scale = self.fit(i128::from(before) + i128::from(term.scale));
        if scale != 0 {
            self.terms.push(Term { scale, ..term });
        }
    }

    /// Adds a summand as it is: to the offset if it is a constant, and else as a term.
    fn add_leaf(&mut self, ctx: &Context, summand: Summand) {
        let Summand { value, scale, widening } = summand;
        if let Some(number) = summand.read(ctx, value) {
            let number = self.fit(number);
            self.offset = self.fit(i128::from(self.offset) + i128::from(number) * i128::from(scale));
        } else {
            let extension = if widening.is_empty() {
                Extension::None
            } else if widening.contains(Flags::NSW) {
                Extension::Sign
            } else {
                Extension::Zero
            };
            self.add_term(Term {
                value,
                extension,
                scale,
            });
        }
    }

    /// Adds an index, taken apart into as many summands as the budget allows.
    fn add_index(&mut self, ctx: &Context, func: &Function, index: Summand) {
        if index.value.as_inst().is_none() {
            return self.add_leaf(ctx, index);
        }
        let mut pending: SmallVec<[Summand; 8]> = smallvec::smallvec![index];
        let mut expansions = 0;
        while let Some(summand) = pending.pop() {
            if expansions < MAX_EXPANSIONS && self.expand(ctx, func, summand, &mut pending) {
                expansions += 1;
            } else {
                self.add_leaf(ctx, summand);
            }
        }
    }

    /// Pushes the parts that `summand` is the sum of, and says whether it has any.
    fn expand(&mut self, ctx: &Context, func: &Function, summand: Summand, parts: &mut SmallVec<[Summand; 8]>) -> bool {
        const NO_WRAP: Flags = Flags::NSW.union(Flags::NUW);
        let Some(inst) = summand.value.as_inst() else {
            return false;
        };
        let flags = func.flags(inst);
        let (op, left, right) = match (func.op(inst), func.operands(inst)) {
            (Op::Binary(op), &[left, right]) if op.is_commutative() && left.is_constant() => (op, right, left),
            (Op::Binary(op), &[left, right]) => (op, left, right),
            (Op::Cast(CastOp::SExt), &[value]) if summand.widening != Flags::NUW => {
                parts.push(Summand {
                    value,
                    widening: Flags::NSW,
                    ..summand
                });
                return true;
            }
            (Op::Cast(CastOp::ZExt), &[value]) => {
                let widening = if flags.contains(Flags::NNEG) {
                    NO_WRAP
                } else {
                    Flags::NUW
                };
                parts.push(Summand {
                    value,
                    widening,
                    ..summand
                });
                return true;
            }
            _ => return false,
        };
        let never_carries = || {
            let fits_below = |low: u64| 64 - low.leading_zeros() <= low_zero_bits(ctx, func, left, MAX_ZERO_BITS_DEPTH);
            flags.contains(Flags::DISJOINT) || ctx.as_u64(right).is_some_and(fits_below)
        };
        let promised = match op {
            BinaryOp::Or if never_carries() => NO_WRAP,
            BinaryOp::Add if !flags.intersects(summand.widening) && !summand.widening.is_empty() && never_carries() => {
                NO_WRAP
            }
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl => flags & NO_WRAP,
            _ => return false,
        };
        let mut widening = summand.widening & promised;
        if widening.is_empty() && !summand.widening.is_empty() {
            return false;
        }
        // Only the operands of a sum are as sure as their result not to be negative.
        if widening == NO_WRAP && !matches!(op, BinaryOp::Add | BinaryOp::Or) {
            widening = Flags::NSW;
        }
        let part = Summand {
            value: left,
            widening,
            ..summand
        };
        let scale = i128::from(summand.scale);
        match op {
            BinaryOp::Mul => {
                let Some(factor) = part.read(ctx, right) else {
                    return false;
                };
                let scale = self.fit(scale * factor);
                parts.push(Summand { scale, ..part });
            }
            BinaryOp::Shl => {
                let Some(shift) = ctx.as_u64(right).filter(|&shift| shift < 63) else {
                    return false;
                };
                let scale = self.fit(scale << shift);
                parts.push(Summand { scale, ..part });
            }
            BinaryOp::Sub => {
                let subtrahend = Summand {
                    value: right,
                    scale: self.fit(-scale),
                    widening,
                };
                parts.extend([part, subtrahend]);
            }
            _ => parts.extend([part, Summand { value: right, ..part }]),
        }
        self.is_exact &= !widening.is_empty() || promised.contains(Flags::NSW);
        true
    }
}

impl Term {
    /// For a narrow `x + c` that may wrap, where the low bits of `x` are zero: `x`, the part of `c` above those bits,
    /// and the part within them. The last cannot carry, and so may be added after the extension.
    pub fn split_constant(&self, ctx: &Context, func: &Function) -> Option<(Value, u64, u64)> {
        let (Op::Binary(BinaryOp::Add), &[left, right]) = func.definition(self.value)? else {
            return None;
        };
        let (variable, constant) = if left.is_constant() {
            (right, left)
        } else {
            (left, right)
        };
        let width = ctx
            .as_int(constant)
            .map(|int| int.width())
            .filter(|&width| width <= 64)?;
        let mask = (1 << low_zero_bits(ctx, func, variable, MAX_ZERO_BITS_DEPTH).min(width - 1)) - 1;
        ctx.as_u64(constant)
            .map(|constant| (variable, constant & !mask, constant & mask))
    }
}

impl Summand {
    /// A constant of this summand's type, widened in the same way.
    fn read(self, ctx: &Context, constant: Value) -> Option<i128> {
        let int = ctx.as_int(constant)?;
        Some(if self.widening == Flags::NUW {
            int.unsigned() as i128
        } else {
            int.signed()
        })
    }
}

/// How many low bits of an integer are plainly zero.
pub(super) fn low_zero_bits(ctx: &Context, func: &Function, value: Value, depth: u32) -> u32 {
    if let Some(int) = ctx.as_int(value) {
        return int.unsigned().trailing_zeros().min(int.width());
    }
    let Some(inst) = value.as_inst().filter(|_| depth > 0) else {
        return 0;
    };
    let of = |operand| low_zero_bits(ctx, func, operand, depth - 1);
    let bits = match (func.op(inst), func.operands(inst)) {
        (Op::Binary(BinaryOp::Shl), &[left, right]) => of(left) + ctx.as_u64(right).map_or(0, |by| by.min(64) as u32),
        (Op::Binary(BinaryOp::Mul), &[left, right]) => of(left) + of(right),
        (Op::Binary(BinaryOp::And), &[left, right]) => of(left).max(of(right)),
        (Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or | BinaryOp::Xor), &[left, right]) => match of(right) {
            0 => 0,
            bits => bits.min(of(left)),
        },
        (Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc), &[source]) => of(source),
        _ => 0,
    };
    bits.min(func.ty(inst).int_width().unwrap_or(0))
}
