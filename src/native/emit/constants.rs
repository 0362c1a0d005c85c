//! Cheaper code for operations whose operand is a constant, an extension or a negation, which Cranelift finds only with
//! its optimiser on.

use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData, Opcode, types};

use super::state::Emitter;
use crate::ir::BinaryOp;
use crate::ir::eval::Bits;
use crate::native::scalar::Scalar;

/// `2^(bits + shift) / divisor`, rounded up, if that is close enough for every dividend of so many bits. It has no more
/// bits than they, since the divisor is greater than `2^shift`.
fn close_reciprocal(divisor: u128, bits: u32, shift: u32) -> Option<u128> {
    let scale = 1 << (bits + shift);
    let multiplier = scale / divisor + 1;
    (multiplier * divisor - scale <= 1 << shift).then_some(multiplier)
}

impl Emitter<'_> {
    fn definition_of(&self, value: clif::Value) -> Option<InstructionData> {
        let dfg = &self.out.func.dfg;
        Some(dfg.insts[dfg.value_def(value).inst()?])
    }

    pub fn is_result_of(&self, value: clif::Value, opcode: Opcode) -> bool {
        self.definition_of(value)
            .is_some_and(|definition| definition.opcode() == opcode)
    }

    /// The narrower value that `value` extends with zeros.
    pub fn zero_extended(&self, value: clif::Value) -> Option<clif::Value> {
        match self.definition_of(value)? {
            InstructionData::Unary {
                opcode: Opcode::Uextend,
                arg,
            } => Some(arg),
            _ => None,
        }
    }

    /// The bits of an integer constant.
    pub fn known_number(&self, value: clif::Value) -> Option<u128> {
        match self.definition_of(value)? {
            InstructionData::UnaryImm {
                opcode: Opcode::Iconst,
                imm,
            } => Some((imm.bits() as u64).into()),
            InstructionData::Binary {
                opcode: Opcode::Iconcat,
                args: [low, high],
            } => Some(self.known_number(high)? << 64 | self.known_number(low)?),
            _ => None,
        }
    }

    /// The 64 bits that `value` extends to, if it is the low part of a value that has been extended so.
    pub fn known_extension(&self, value: clif::Value, signed: bool) -> Option<clif::Value> {
        let InstructionData::Unary {
            opcode: Opcode::Ireduce,
            arg: whole,
        } = self.definition_of(value)?
        else {
            return None;
        };
        let definition = self
            .definition_of(whole)
            .filter(|_| self.register_of(whole) == types::I64)?;
        let (bits, is_sign_extended) = match definition.opcode() {
            Opcode::Uextend if let InstructionData::Unary { arg, .. } = definition => {
                (self.register_of(arg).bits(), false)
            }
            Opcode::Uload8 => (8, false),
            Opcode::Uload16 => (16, false),
            Opcode::Uload32 => (32, false),
            Opcode::Sload8 => (8, true),
            Opcode::Sload16 => (16, true),
            Opcode::Sload32 => (32, true),
            _ => return None,
        };
        let width = self.register_of(value).bits();
        let has_zero_sign = !is_sign_extended && bits < width;
        (has_zero_sign || is_sign_extended == signed && bits <= width).then_some(whole)
    }

    /// `value & mask` as an extension, if the mask is just the low 8, 16 or 32 bits. It needs no copy, and no constant.
    pub fn low_part(&mut self, value: clif::Value, mask: clif::Value) -> Option<clif::Value> {
        let part = match self.known_number(mask)? {
            0xff => types::I8,
            0xffff => types::I16,
            0xffff_ffff => types::I32,
            _ => return None,
        };
        let whole = self.register_of(value);
        if whole.bits() <= part.bits() || whole == types::I128 {
            return None;
        }
        let low = self.out.ins().ireduce(part, value);
        // Through 64 bits, so that a further extension is free.
        let extended = self.out.ins().uextend(types::I64, low);
        Some(self.extend(extended, Scalar::int(64), whole, false))
    }

    /// Multiplies an integer of up to 64 bits. Both machines add a shifted value in one quick instruction.
    pub fn multiply_by(&mut self, value: clif::Value, factor: u64) -> clif::Value {
        let shift = factor.trailing_zeros();
        let odd_multiple = match factor.checked_shr(shift) {
            Some(1) => value,
            Some(odd @ (3 | 5 | 9)) => {
                let shifted = self.shift_left(value, odd.ilog2());
                self.out.ins().iadd(value, shifted)
            }
            _ => {
                let factor = self.number_like(value, factor.into());
                return self.out.ins().imul(value, factor);
            }
        };
        self.shift_left(odd_multiple, shift)
    }

    /// Multiplies two `i128`s. Cranelift does it in one instruction where it sees that both are extensions.
    pub fn multiply_pair(&mut self, value: clif::Value, mut factor: clif::Value) -> clif::Value {
        if let Some(bits) = self.known_number(factor) {
            match self.definition_of(value).map(|definition| definition.opcode()) {
                Some(Opcode::Uextend) if u64::try_from(bits).is_ok() => {
                    let low = self.number(types::I64, bits);
                    factor = self.out.ins().uextend(types::I128, low);
                }
                Some(Opcode::Sextend) if i64::try_from(bits as i128).is_ok() => {
                    let low = self.number(types::I64, bits);
                    factor = self.out.ins().sextend(types::I128, low);
                }
                _ => {}
            }
        }
        self.out.ins().imul(value, factor)
    }

    /// `a * b + c`, rounded twice. Front ends write a difference so, with one operand negated.
    pub fn multiply_add(&mut self, a: clif::Value, b: clif::Value, c: clif::Value) -> clif::Value {
        let negated = |value| match self.definition_of(value) {
            Some(InstructionData::Unary {
                opcode: Opcode::Fneg,
                arg,
            }) => Some(arg),
            _ => None,
        };
        match (negated(a), negated(c)) {
            (Some(a), _) => {
                let product = self.out.ins().fmul(a, b);
                self.out.ins().fsub(c, product)
            }
            (None, Some(c)) => {
                let product = self.out.ins().fmul(a, b);
                self.out.ins().fsub(product, c)
            }
            // A running total comes first, so that it stays in its register.
            (None, None) => {
                let product = self.out.ins().fmul(a, b);
                self.out.ins().fadd(c, product)
            }
        }
    }

    /// Shifts an `i128` by a count from 1 to 127, as its two halves.
    pub fn shift_pair(&mut self, op: BinaryOp, value: clif::Value, count: u32) -> clif::Value {
        let (low, high) = self.out.ins().isplit(value);
        let signed = op == BinaryOp::AShr;
        let (low, high) = match (op, count) {
            (BinaryOp::Shl, 64..) => (self.number(types::I64, 0), self.shift_left(low, count - 64)),
            (BinaryOp::Shl, _) => (self.shift_left(low, count), self.straddling(low, high, 64 - count)),
            (BinaryOp::AShr, 64..) => (
                self.shift_right(high, count - 64, true),
                self.shift_right(high, 63, true),
            ),
            (_, 64..) => (self.shift_right(high, count - 64, false), self.number(types::I64, 0)),
            _ => (self.straddling(low, high, count), self.shift_right(high, count, signed)),
        };
        self.out.ins().iconcat(low, high)
    }

    /// The 64 bits of a pair that begin at `start`, which is from 1 to 63.
    fn straddling(&mut self, low: clif::Value, high: clif::Value, start: u32) -> clif::Value {
        let from_low = self.shift_right(low, start, false);
        let from_high = self.shift_left(high, 64 - start);
        self.out.ins().bor(from_low, from_high)
    }

    /// A division or a remainder by multiplication; none if the divisor is no constant that allows it.
    pub fn divide_by_constant(
        &mut self,
        op: BinaryOp,
        lane: Scalar,
        dividend: clif::Value,
        divisor: clif::Value,
    ) -> Option<clif::Value> {
        if !op.is_division() || lane.width > 64 {
            return None;
        }
        let signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
        let bits = self.known_number(divisor)?;
        let is_negative = signed && bits & u128::sign_bit(lane.width) != 0;
        let magnitude = if is_negative { (1 << lane.width) - bits } else { bits };
        if magnitude < 2 {
            return None;
        }
        let dividend = self.extend(dividend, lane, types::I64, signed);
        let quotient = if signed {
            self.signed_quotient(dividend, magnitude)
        } else {
            self.unsigned_quotient(dividend, lane.width, magnitude)
        };
        let result = match op {
            BinaryOp::URem | BinaryOp::SRem => {
                let multiple = self.multiply_by(quotient, magnitude as u64);
                self.out.ins().isub(dividend, multiple)
            }
            _ if is_negative => self.out.ins().ineg(quotient),
            _ => quotient,
        };
        Some(self.resize(result, Scalar::int(64), lane, false))
    }

    /// Granlund and Montgomery, "Division by invariant integers using multiplication", section 4.
    fn unsigned_quotient(&mut self, dividend: clif::Value, width: u32, divisor: u128) -> clif::Value {
        let log = (divisor - 1).ilog2() + 1;
        if divisor.is_power_of_two() {
            return self.shift_right(dividend, log, false);
        }
        if width <= 32 {
            // The reciprocal has twice the dividend's bits, which leaves no error to correct.
            let reciprocal = self.number(types::I64, (1 << 64) / divisor + 1);
            return self.out.ins().umulhi(dividend, reciprocal);
        }
        if let Some(multiplier) = close_reciprocal(divisor, 64, log - 1) {
            let multiplier = self.number(types::I64, multiplier);
            let high = self.out.ins().umulhi(dividend, multiplier);
            return self.shift_right(high, log - 1, false);
        }
        // The multiplier has 65 bits. Its top bit is added in by halves, so that the sum does not wrap.
        let multiplier = self.number(types::I64, (((1 << log) - divisor) << 64) / divisor + 1);
        let high = self.out.ins().umulhi(dividend, multiplier);
        let rest = self.out.ins().isub(dividend, high);
        let half_rest = self.shift_right(rest, 1, false);
        let half_sum = self.out.ins().iadd(high, half_rest);
        self.shift_right(half_sum, log - 1, false)
    }

    /// The same paper, section 5. The divisor is positive.
    fn signed_quotient(&mut self, dividend: clif::Value, divisor: u128) -> clif::Value {
        let log = (divisor - 1).ilog2() + 1;
        let sign = self.shift_right(dividend, 63, true);
        if divisor.is_power_of_two() {
            let bias = self.shift_right(sign, 64 - log, false);
            let biased = self.out.ins().iadd(dividend, bias);
            return self.shift_right(biased, log, true);
        }
        if let Some(multiplier) = close_reciprocal(divisor, 63, log - 1) {
            let multiplier = self.number(types::I64, multiplier);
            let high = self.out.ins().smulhi(dividend, multiplier);
            let floor = self.shift_right(high, log - 2, true);
            return self.out.ins().isub(floor, sign);
        }
        // As a signed number the multiplier is 2^64 too small, which adding the dividend makes up for.
        let multiplier = self.number(types::I64, (1 << (63 + log)) / divisor + 1);
        let high = self.out.ins().smulhi(dividend, multiplier);
        let high = self.out.ins().iadd(high, dividend);
        let floor = self.shift_right(high, log - 1, true);
        self.out.ins().isub(floor, sign)
    }
}
