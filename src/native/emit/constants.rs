//! Cheaper code for operations with a constant operand, which Cranelift finds only with its optimiser on.

use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData, Opcode, types};

use super::state::Emitter;
use crate::ir::BinaryOp;
use crate::ir::eval::Bits;
use crate::native::scalar::Scalar;

impl Emitter<'_> {
    fn definition_of(&self, value: clif::Value) -> Option<InstructionData> {
        let dfg = &self.out.func.dfg;
        Some(dfg.insts[dfg.value_def(value).inst()?])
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
                let multiple = self.out.ins().imul_imm_u(quotient, magnitude as i64);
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
        // As a signed number the multiplier is 2^64 too small, which adding the dividend makes up for.
        let multiplier = self.number(types::I64, (1 << (63 + log)) / divisor + 1);
        let high = self.out.ins().smulhi(dividend, multiplier);
        let high = self.out.ins().iadd(high, dividend);
        let floor = self.shift_right(high, log - 1, true);
        self.out.ins().isub(floor, sign)
    }
}
