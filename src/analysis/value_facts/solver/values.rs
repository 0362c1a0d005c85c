//! Reading values as sums, and adding the rows that follow from their instructions.
//!
//! Arithmetic whose flags rule out wrapping is read as the sum that it computes. Anything else becomes a variable.

use super::counters::Counter;
use super::sum::{Sum, VariableId};
use super::system::{Interval, Meaning, Reading, Sign, System};
use crate::analysis::value_facts::transfer::CheckedOp;
use crate::ir::{BinaryOp, Block, CastOp, Flags, Inst, Intrinsic, Op, Type, Value};

/// How many levels of operands are read at once. Further ones are read if the search comes to them.
pub(super) const READ_DEPTH: u32 = 4;

/// A division of an unsigned value by a constant, in one of its guises.
enum Division {
    Quotient { dividend: Value, divisor: u32 },
    Remainder { dividend: Value, divisor: u32 },
    RoundedDown { dividend: Value, divisor: u32 },
}

impl System<'_> {
    /// The number that `value` stands for. The caller vouches that it is not poison, and that its type has a width.
    pub fn read(&mut self, value: Value, sign: Sign) -> Sum {
        self.read_to_depth(value, sign, READ_DEPTH)
    }

    fn read_to_depth(&mut self, value: Value, sign: Sign, depth: u32) -> Sum {
        if let Some(number) = self.as_number(value, sign) {
            return Sum::constant(number);
        }
        let readings_agree = self.bounds(value, Sign::Signed).min >= 0;
        let sign = if readings_agree { Sign::Unsigned } else { sign };
        if let Some(sum) = self.reading(value, sign) {
            return sum;
        }
        let has_fuel = self.query.spend(1);
        let depth = if has_fuel { depth } else { 0 };
        let bounds = self.bounds(value, sign);
        if let Some(inst) = value.as_inst().filter(|_| depth > 0) {
            let mut exact = self.exact_sum(inst, sign, depth - 1);
            if exact.is_none() && readings_agree {
                exact = self.exact_sum(inst, Sign::Signed, depth - 1);
            }
            if let Some(sum) = exact {
                self.assume_within(sum, bounds);
                self.readings.push(Reading { value, sign, sum });
                return sum;
            }
        }
        let id = self.add_variable(Meaning::Value(value, sign), bounds);
        let sum = Sum::variable(id);
        self.readings.push(Reading { value, sign, sum });
        if depth > 0 {
            self.define(id, depth - 1);
        }
        sum
    }

    pub fn reading(&self, value: Value, sign: Sign) -> Option<Sum> {
        let reading = self
            .readings
            .iter()
            .find(|reading| reading.value == value && reading.sign == sign)?;
        Some(reading.sum)
    }

    pub fn has_read(&self, value: Value) -> bool {
        self.readings.iter().any(|reading| reading.value == value)
    }

    fn as_number(&self, value: Value, sign: Sign) -> Option<i128> {
        if !value.is_constant() {
            return None;
        }
        match (self.query.ctx.as_int(value), sign) {
            (Some(int), Sign::Signed) => Some(int.signed()),
            (Some(int), Sign::Unsigned) => Some(int.unsigned() as i128),
            (None, _) => self.query.ctx.is_zero(value).then_some(0),
        }
    }

    fn width(&self, value: Value) -> u32 {
        self.query
            .width_of(value)
            .expect("only values of a known width are read")
    }

    fn bounds(&self, value: Value, sign: Sign) -> Interval {
        match (self.query.facts.int(self.query.ctx, self.query.func, value), sign) {
            (Some(facts), Sign::Unsigned) => Interval {
                min: facts.unsigned_min().into(),
                max: facts.unsigned_max().into(),
            },
            (Some(facts), Sign::Signed) => Interval {
                min: facts.signed_min().into(),
                max: facts.signed_max().into(),
            },
            (None, _) => sign.limits(self.width(value)),
        }
    }

    pub fn iterations(&mut self, header: Block) -> Sum {
        let meaning = Meaning::Iterations(header);
        let known = self.find_variable(meaning);
        Sum::variable(known.unwrap_or_else(|| self.add_variable(meaning, Interval { min: 0, max: i128::MAX })))
    }

    pub fn quotient(&mut self, dividend: Value, divisor: u32, depth: u32) -> Sum {
        let meaning = Meaning::Quotient(dividend, divisor);
        if let Some(id) = self.find_variable(meaning) {
            return Sum::variable(id);
        }
        let divisor = i128::from(divisor);
        let Interval { min, max } = self.bounds(dividend, Sign::Unsigned);
        let quotient = Sum::variable(self.add_variable(
            meaning,
            Interval {
                min: min / divisor,
                max: max / divisor,
            },
        ));
        let remainder = self.read_to_depth(dividend, Sign::Unsigned, depth) - quotient * divisor;
        self.assume_within(
            remainder,
            Interval {
                min: 0,
                max: divisor - 1,
            },
        );
        quotient
    }

    /// What `counter` would be if it never wrapped.
    pub fn unwrapped(&mut self, counter: Counter, sign: Sign, depth: u32) -> Sum {
        self.read_to_depth(counter.start, sign, depth) + self.iterations(counter.header) * counter.step
    }

    /// `left op right` over the integers, where that is linear.
    pub fn arithmetic(&mut self, op: BinaryOp, left: Value, right: Value, sign: Sign, depth: u32) -> Option<Sum> {
        let right = match op {
            BinaryOp::Add | BinaryOp::Sub => self.read_to_depth(right, sign, depth),
            BinaryOp::Mul if right.is_constant() => self.read_to_depth(right, sign, depth),
            BinaryOp::Shl => Sum::constant(1 << self.query.ctx.as_u64(right).filter(|&amount| amount < 31)?),
            _ => return None,
        };
        let left = self.read_to_depth(left, sign, depth);
        match op {
            BinaryOp::Add => Some(left + right),
            BinaryOp::Sub => Some(left - right),
            _ => left.times(right),
        }
    }

    /// The sum that the result of `inst` is equal to in this reading.
    fn exact_sum(&mut self, inst: Inst, sign: Sign, depth: u32) -> Option<Sum> {
        let (ctx, func) = (self.query.ctx, self.query.func);
        let flags = func.flags(inst);
        let never_wraps = flags.contains(sign.no_wrap());
        let sum = match (func.op(inst), func.operands(inst)) {
            (Op::Binary(op), &[left, right]) if never_wraps => self.arithmetic(op, left, right, sign, depth)?,
            (Op::Binary(BinaryOp::Or), &[left, right]) if flags.contains(Flags::DISJOINT) => {
                self.arithmetic(BinaryOp::Add, left, right, sign, depth)?
            }
            (Op::Binary(BinaryOp::Xor), &[source, ones]) if ctx.as_i64(ones) == Some(-1) => {
                self.arithmetic(BinaryOp::Sub, ones, source, sign, depth)?
            }
            (Op::Binary(op), &[left, right]) if sign == Sign::Unsigned => {
                let division = self.as_division(op, left, right)?;
                self.division_sum(division, flags, depth)
            }
            (Op::Cast(cast), &[source]) => {
                let source_width = self.query.width_of(source)?;
                let source_sign = match cast {
                    CastOp::ZExt if flags.contains(Flags::NNEG) => Sign::Signed,
                    CastOp::ZExt => Sign::Unsigned,
                    CastOp::SExt if sign == Sign::Signed => sign,
                    CastOp::Trunc if never_wraps => sign,
                    CastOp::PtrToInt | CastOp::PtrToAddr if source_width == self.width(inst.into()) => sign,
                    _ => return None,
                };
                self.read_to_depth(source, source_sign, depth)
            }
            (Op::PtrAdd { scale }, &[base, index]) if sign == Sign::Unsigned => {
                let widths = self.query.width_of(index)?.cmp(&self.width(base));
                let index_sign = match flags {
                    _ if never_wraps && widths.is_eq() => Sign::Unsigned,
                    _ if flags.contains(Flags::NUSW) && widths.is_le() => Sign::Signed,
                    _ => return None,
                };
                self.read_to_depth(base, sign, depth) + self.read_to_depth(index, index_sign, depth) * i128::from(scale)
            }
            (Op::Phi, _) => {
                let counter = self
                    .query
                    .as_counter(inst.into())
                    .filter(|counter| counter.is_exact(sign))?;
                self.unwrapped(counter, sign, depth)
            }
            _ => return None,
        };
        sum.is_valid.then_some(sum)
    }

    fn as_division(&self, op: BinaryOp, dividend: Value, right: Value) -> Option<Division> {
        let constant = self.query.ctx.as_u64(right)?;
        let small = |divisor: u64| {
            u32::try_from(divisor)
                .ok()
                .filter(|divisor| (2..1 << 30).contains(divisor))
        };
        match op {
            BinaryOp::UDiv => Some(Division::Quotient {
                dividend,
                divisor: small(constant)?,
            }),
            BinaryOp::LShr => Some(Division::Quotient {
                dividend,
                divisor: small(1 << constant.min(63))?,
            }),
            BinaryOp::URem => Some(Division::Remainder {
                dividend,
                divisor: small(constant)?,
            }),
            BinaryOp::And if constant & constant.wrapping_add(1) == 0 => Some(Division::Remainder {
                dividend,
                divisor: small(constant.wrapping_add(1))?,
            }),
            BinaryOp::And => {
                let divisor = small(constant & constant.wrapping_neg())?;
                let facts = self.query.facts.int(self.query.ctx, self.query.func, dividend)?;
                let cleared = facts.possible_ones() & !constant;
                (cleared < divisor.into()).then_some(Division::RoundedDown { dividend, divisor })
            }
            _ => None,
        }
    }

    fn division_sum(&mut self, division: Division, flags: Flags, depth: u32) -> Sum {
        match division {
            Division::Quotient { dividend, divisor } => {
                let quotient = self.quotient(dividend, divisor, depth);
                if flags.contains(Flags::EXACT) {
                    let whole = self.read_to_depth(dividend, Sign::Unsigned, depth);
                    self.assume(quotient * i128::from(divisor) - whole);
                }
                quotient
            }
            Division::Remainder { dividend, divisor } => {
                let rounded = self.quotient(dividend, divisor, depth) * i128::from(divisor);
                self.read_to_depth(dividend, Sign::Unsigned, depth) - rounded
            }
            Division::RoundedDown { dividend, divisor } => {
                self.quotient(dividend, divisor, depth) * i128::from(divisor)
            }
        }
    }

    /// A sum that the result of `inst` is equal to, give or take wrapping.
    fn wrapping_sum(&mut self, inst: Inst, sign: Sign, depth: u32) -> Option<Sum> {
        let (ctx, func) = (self.query.ctx, self.query.func);
        if let Some(offset) = self.query.as_offset(inst) {
            return Some(self.read_to_depth(offset.base, sign, depth) + offset.amount);
        }
        match (func.op(inst), func.operands(inst)) {
            (Op::Binary(op), &[left, right]) => {
                let is_address = matches!(func.definition(left), Some((Op::Cast(CastOp::PtrToInt), _)));
                self.arithmetic(op, left, right, if is_address { Sign::Unsigned } else { sign }, depth)
            }
            (Op::Cast(CastOp::Trunc), &[source]) if self.query.width_of(source).is_some() => {
                Some(self.read_to_depth(source, sign, depth))
            }
            (Op::PtrAdd { scale }, &[base, index]) if self.query.width_of(index).is_some() => {
                let offset = self.read_to_depth(index, Sign::Signed, depth) * i128::from(scale);
                Some(self.read_to_depth(base, sign, depth) + offset)
            }
            (Op::Phi, _) => {
                let counter = self.query.as_counter(inst.into())?;
                Some(self.unwrapped(counter, sign, depth))
            }
            _ => {
                let checked = CheckedOp::with_result(ctx, func, inst.into())?;
                self.arithmetic(
                    checked.op,
                    checked.left,
                    checked.right,
                    Sign::of_flag(checked.no_wrap),
                    depth,
                )
            }
        }
    }

    /// Adds the rows that tie a variable to the operands of its instruction, and to the other reading of its value.
    pub fn define(&mut self, id: VariableId, depth: u32) {
        let variable = &mut self.variables[usize::from(id)];
        let was_defined = std::mem::replace(&mut variable.is_defined, true);
        let Meaning::Value(value, sign) = variable.meaning else {
            return;
        };
        if was_defined {
            return;
        }
        let width = self.width(value);
        if let Some(other) = self.reading(value, sign.other()) {
            self.relate_readings(id, sign, other, width);
        }
        let Some(inst) = value.as_inst() else { return };
        if let Some(sum) = self.exact_sum(inst, sign, depth) {
            return self.assume_equal(Sum::variable(id), sum);
        }
        let congruent = self
            .exact_sum(inst, sign.other(), depth)
            .or_else(|| self.wrapping_sum(inst, sign, depth));
        match congruent {
            Some(sum) => self.assume_congruent(id, sum, width),
            None => self.bound_by_operands(id, inst, depth),
        }
    }

    /// The two readings of a value are equal if either shows that its sign bit is clear.
    fn relate_readings(&mut self, id: VariableId, sign: Sign, other: Sum, width: u32) {
        self.assume_congruent(id, other, width);
        let own = Sum::variable(id);
        match sign {
            Sign::Unsigned => self.assume_if(other - own, -own + Sign::Signed.limits(width).max),
            Sign::Signed => self.assume_if(own - other, own),
        }
    }

    /// Adds what is known of an operation that is not linear.
    fn bound_by_operands(&mut self, id: VariableId, inst: Inst, depth: u32) {
        let (ctx, func) = (self.query.ctx, self.query.func);
        let Some((kind, sign)) = Nonlinear::of(func.op(inst), func.intrinsic(ctx, inst)) else {
            return;
        };
        let (&[.., left, right], false) = (func.operands(inst), func.ty(inst) == Type::I1) else {
            return;
        };
        let result = self.read_to_depth(inst.into(), sign, depth + 1);
        if result.coefficient(id) == 0 {
            // The rows belong to the other reading, which has them now.
            return;
        }
        let left = self.read_to_depth(left, sign, depth);
        let constant = ctx.as_i64(right).filter(|&constant| constant > 0).map(i128::from);
        match kind {
            Nonlinear::AtMostLeft => self.assume(left - result),
            Nonlinear::AtMostBoth => {
                let right = self.read_to_depth(right, sign, depth);
                self.assume(left - result);
                self.assume(right - result);
            }
            Nonlinear::AtLeastBoth => {
                let right = self.read_to_depth(right, sign, depth);
                self.assume(result - left);
                self.assume(result - right);
            }
            Nonlinear::Remainder => {
                let divisor = self.read_to_depth(right, sign, depth);
                self.assume_if(divisor - result - 1, divisor);
                self.assume_if(left - result, left);
                self.assume_if(result, left);
            }
            Nonlinear::SignedQuotient => {
                let Some(divisor) = constant else { return };
                let remainder = left - result * divisor;
                self.assume_within(
                    remainder,
                    Interval {
                        min: 1 - divisor,
                        max: divisor - 1,
                    },
                );
                self.assume_if(remainder, left);
            }
            Nonlinear::ArithmeticShift => {
                let Some(amount) = constant.filter(|&amount| amount < 31) else {
                    return;
                };
                let max = if func.flags(inst).contains(Flags::EXACT) {
                    0
                } else {
                    (1 << amount) - 1
                };
                self.assume_within(left - result * (1 << amount), Interval { min: 0, max });
            }
        }
    }
}

/// How an operation's result stands to its two operands.
#[derive(Clone, Copy)]
enum Nonlinear {
    AtMostLeft,
    AtMostBoth,
    AtLeastBoth,
    Remainder,
    SignedQuotient,
    ArithmeticShift,
}

impl Nonlinear {
    fn of(op: Op, intrinsic: Option<Intrinsic>) -> Option<(Self, Sign)> {
        use {BinaryOp::*, Intrinsic::*};
        Some(match (op, intrinsic) {
            (Op::Binary(UDiv | LShr), _) | (_, Some(USubSat)) => (Self::AtMostLeft, Sign::Unsigned),
            (Op::Binary(And), _) | (_, Some(UMin)) => (Self::AtMostBoth, Sign::Unsigned),
            (Op::Binary(Or), _) | (_, Some(UMax | UAddSat)) => (Self::AtLeastBoth, Sign::Unsigned),
            (_, Some(SMin)) => (Self::AtMostBoth, Sign::Signed),
            (_, Some(SMax)) => (Self::AtLeastBoth, Sign::Signed),
            (Op::Binary(URem), _) => (Self::Remainder, Sign::Unsigned),
            (Op::Binary(SRem), _) => (Self::Remainder, Sign::Signed),
            (Op::Binary(SDiv), _) => (Self::SignedQuotient, Sign::Signed),
            (Op::Binary(AShr), _) => (Self::ArithmeticShift, Sign::Signed),
            _ => return None,
        })
    }
}
