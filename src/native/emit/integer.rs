//! Integer arithmetic on one lane. Each result has zeros above its width, even where it is poison, and nothing traps
//! but a division that is undefined.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use super::state::Emitter;
use crate::ir::eval::{Bits, LaneKind};
use crate::ir::{BinaryOp, CastOp, IntPredicate, Intrinsic};
use crate::native::error::{Supported, unsupported};
use crate::native::scalar::Scalar;

impl Emitter<'_> {
    /// The constant with these bits, cut to the register.
    pub fn number(&mut self, register: clif::Type, bits: u128) -> clif::Value {
        match register {
            types::F32 | types::F64 => {
                let constant = match register {
                    types::F32 => self.out.ins().f32const(f32::from_bits(bits as u32)),
                    _ => self.out.ins().f64const(f64::from_bits(bits as u64)),
                };
                // Zero is made at no cost.
                if bits == 0 { constant } else { self.hoisted(constant) }
            }
            types::I128 => {
                let [low, high] = [bits, bits >> 64].map(|half| self.number(types::I64, half));
                self.out.ins().iconcat(low, high)
            }
            _ => self.out.ins().iconst(register, bits.low_bits(register.bits()) as i64),
        }
    }

    pub fn number_like(&mut self, value: clif::Value, bits: u128) -> clif::Value {
        self.number(self.register_of(value), bits)
    }

    pub fn compare_with(&mut self, condition: IntCC, value: clif::Value, bits: u128) -> clif::Value {
        let other = self.number_like(value, bits);
        self.out.ins().icmp(condition, value, other)
    }

    pub fn shift_left(&mut self, value: clif::Value, count: u32) -> clif::Value {
        if count == 0 {
            return value;
        }
        if self.register_of(value) == types::I128 {
            return self.shift_pair(BinaryOp::Shl, value, count);
        }
        let amount = self.immediate(types::I32, count.into());
        self.out.ins().ishl(value, amount)
    }

    pub fn shift_right(&mut self, value: clif::Value, count: u32, signed: bool) -> clif::Value {
        if count == 0 {
            return value;
        }
        if self.register_of(value) == types::I128 {
            return self.shift_pair(if signed { BinaryOp::AShr } else { BinaryOp::LShr }, value, count);
        }
        let amount = self.immediate(types::I32, count.into());
        if signed {
            self.out.ins().sshr(value, amount)
        } else {
            self.out.ins().ushr(value, amount)
        }
    }

    /// Cranelift's optimiser would turn a whole 128-bit select into a minimum or a maximum, which it cannot lower.
    pub fn select(&mut self, condition: clif::Value, if_true: clif::Value, if_false: clif::Value) -> clif::Value {
        if self.register_of(if_true) != types::I128 {
            return self.out.ins().select(condition, if_true, if_false);
        }
        let (true_low, true_high) = self.out.ins().isplit(if_true);
        let (false_low, false_high) = self.out.ins().isplit(if_false);
        let low = self.select(condition, true_low, false_low);
        let high = self.select(condition, true_high, false_high);
        self.out.ins().iconcat(low, high)
    }

    /// Clears the bits above the width.
    pub fn clear_high_bits(&mut self, value: clif::Value, scalar: Scalar) -> clif::Value {
        if scalar.is_full() {
            return value;
        }
        let mask = self.number(scalar.register, u128::ones(scalar.width));
        self.out.ins().band(value, mask)
    }

    /// A lane in another register, cut if that is narrower, and filling all of it if `signed`.
    pub fn extend(&mut self, mut value: clif::Value, from: Scalar, to: clif::Type, signed: bool) -> clif::Value {
        if to == from.register && (from.is_full() || !signed) {
            return value;
        }
        if let Some(bits) = self.known_number(value) {
            let is_negative = signed && bits & u128::sign_bit(from.width) != 0;
            return self.number(
                to,
                if is_negative {
                    bits | !u128::ones(from.width)
                } else {
                    bits
                },
            );
        }
        let spare = from.register.bits() - from.width;
        if spare == 0
            && to.bits() > from.width
            && let Some(whole) = self.known_extension(value, signed)
        {
            return self.extend(whole, Scalar::int(64), to, signed);
        }
        if spare == 0
            && to.bits() > from.width
            && let Some(narrow) = self.zero_extended(value)
        {
            return self.out.ins().uextend(to, narrow);
        }
        if signed && spare != 0 {
            let top = self.shift_left(value, spare);
            value = self.shift_right(top, spare, true);
        }
        match (to.bits().cmp(&from.register.bits()), signed) {
            (std::cmp::Ordering::Equal, _) => value,
            (std::cmp::Ordering::Less, _) => self.out.ins().ireduce(to, value),
            (_, true) => self.out.ins().sextend(to, value),
            (_, false) => self.out.ins().uextend(to, value),
        }
    }

    pub fn resize(&mut self, value: clif::Value, from: Scalar, to: Scalar, signed: bool) -> clif::Value {
        let value = self.extend(value, from, to.register, signed);
        if signed || to.width < from.width {
            self.clear_high_bits(value, to)
        } else {
            value
        }
    }

    fn binary(&mut self, op: BinaryOp, lane: Scalar, a: clif::Value, b: clif::Value) -> Supported<clif::Value> {
        use BinaryOp::*;
        if let Some(result) = self.divide_by_constant(op, lane, a, b) {
            return Ok(result);
        }
        let a = self.extend(a, lane, lane.register, matches!(op, SDiv | SRem | AShr));
        let b = self.extend(b, lane, lane.register, matches!(op, SDiv | SRem));
        let result = match op {
            UDiv if lane.register == types::I128 => self.call_routine("__udivti3", &[a, b], types::I128)?,
            SDiv if lane.register == types::I128 => self.call_routine("__divti3", &[a, b], types::I128)?,
            URem if lane.register == types::I128 => self.call_routine("__umodti3", &[a, b], types::I128)?,
            SRem if lane.register == types::I128 => self.call_routine("__modti3", &[a, b], types::I128)?,
            Add => self.out.ins().iadd(a, b),
            Sub => self.out.ins().isub(a, b),
            Mul if lane.width <= 64
                && let Some(factor) = self.known_number(b) =>
            {
                self.multiply_by(a, factor as u64)
            }
            Mul if lane.register == types::I128 => self.multiply_pair(a, b),
            Mul => self.out.ins().imul(a, b),
            UDiv => self.out.ins().udiv(a, b),
            SDiv => self.out.ins().sdiv(a, b),
            URem => self.out.ins().urem(a, b),
            SRem => self.out.ins().srem(a, b),
            Shl if lane.width > 64
                && let Some(count) = self.known_number(b) =>
            {
                self.shift_left(a, count as u32 % lane.register.bits())
            }
            LShr | AShr
                if lane.width > 64
                    && let Some(count) = self.known_number(b) =>
            {
                self.shift_right(a, count as u32 % lane.register.bits(), op == AShr)
            }
            Shl | LShr | AShr => {
                let count = if lane.register == types::I128 {
                    self.out.ins().ireduce(types::I32, b)
                } else {
                    b
                };
                match op {
                    Shl => self.out.ins().ishl(a, count),
                    LShr => self.out.ins().ushr(a, count),
                    _ => self.out.ins().sshr(a, count),
                }
            }
            And if let Some(kept) = self.low_part(a, b) => return Ok(kept),
            And => return Ok(self.out.ins().band(a, b)),
            Or => return Ok(self.out.ins().bor(a, b)),
            Xor => return Ok(self.out.ins().bxor(a, b)),
            _ => return unsupported(format_args!("`{op}` of integers")),
        };
        Ok(self.clear_high_bits(result, lane))
    }

    fn compare(&mut self, predicate: IntPredicate, lane: Scalar, a: clif::Value, b: clif::Value) -> clif::Value {
        let [a, b] = [a, b].map(|value| self.extend(value, lane, lane.register, predicate.is_signed()));
        self.out.ins().icmp(condition_code(predicate), a, b)
    }

    fn is_negative(&mut self, lane: Scalar, value: clif::Value) -> clif::Value {
        self.compare_with(IntCC::UnsignedGreaterThanOrEqual, value, u128::sign_bit(lane.width))
    }

    fn magnitude(&mut self, lane: Scalar, value: clif::Value) -> clif::Value {
        let (is_negative, negated) = (self.is_negative(lane, value), self.out.ins().ineg(value));
        let negated = self.clear_high_bits(negated, lane);
        self.select(is_negative, negated, value)
    }

    /// The wrapped result of an addition, subtraction or multiplication, and whether it wrapped.
    pub fn checked(
        &mut self,
        op: BinaryOp,
        signed: bool,
        lane: Scalar,
        a: clif::Value,
        b: clif::Value,
    ) -> Supported<[clif::Value; 2]> {
        if lane.is_full() && lane.width <= 64 && (op != BinaryOp::Mul || lane.width >= 32) {
            let ins = self.out.ins();
            let (result, wrapped) = match (op, signed) {
                (BinaryOp::Add, true) => ins.sadd_overflow(a, b),
                (BinaryOp::Add, false) => ins.uadd_overflow(a, b),
                (BinaryOp::Sub, true) => ins.ssub_overflow(a, b),
                (BinaryOp::Sub, false) => ins.usub_overflow(a, b),
                (_, true) => ins.smul_overflow(a, b),
                (_, false) => ins.umul_overflow(a, b),
            };
            return Ok([result, wrapped]);
        }
        let result = self.binary(op, lane, a, b)?;
        let wrapped = match (op, signed) {
            (BinaryOp::Add, false) => self.compare(IntPredicate::Ult, lane, result, a),
            (BinaryOp::Sub, false) => self.compare(IntPredicate::Ult, lane, a, b),
            (BinaryOp::Add | BinaryOp::Sub, true) => {
                // The result moves away from `a` in the other direction just if `b` is negative.
                let other_direction = if op == BinaryOp::Add {
                    IntPredicate::Slt
                } else {
                    IntPredicate::Sgt
                };
                let has_turned = self.compare(other_direction, lane, result, a);
                let should_turn = self.is_negative(lane, b);
                self.out.ins().bxor(has_turned, should_turn)
            }
            _ if lane.width < 64 => {
                let wide = Scalar::int(2 * lane.width).register;
                let [a, b, narrow] = [a, b, result].map(|value| self.extend(value, lane, wide, signed));
                let exact = self.out.ins().imul(a, b);
                self.out.ins().icmp(IntCC::NotEqual, exact, narrow)
            }
            _ => self.wide_product_wraps(signed, lane, a, b)?,
        };
        Ok([result, wrapped])
    }

    /// No register holds the exact product, so one magnitude is compared with the limit divided by the other.
    fn wide_product_wraps(
        &mut self,
        signed: bool,
        lane: Scalar,
        mut a: clif::Value,
        mut b: clif::Value,
    ) -> Supported<clif::Value> {
        let mut limit = self.number(lane.register, u128::ones(lane.width - u32::from(signed)));
        if signed {
            let signs = self.out.ins().bxor(a, b);
            let is_negative = self.shift_right(signs, lane.width - 1, false);
            limit = self.out.ins().iadd(limit, is_negative);
            a = self.magnitude(lane, a);
            b = self.magnitude(lane, b);
        }
        let is_zero = self.compare_with(IntCC::Equal, a, 0);
        let one = self.number(lane.register, 1);
        let divisor = self.select(is_zero, one, a);
        let factor = self.select(is_zero, a, b);
        let most = self.binary(BinaryOp::UDiv, lane, limit, divisor)?;
        Ok(self.compare(IntPredicate::Ugt, lane, factor, most))
    }

    pub fn integer_operation(
        &mut self,
        kind: LaneKind,
        from: Scalar,
        to: Scalar,
        args: &[clif::Value],
    ) -> Supported<clif::Value> {
        match (kind, args) {
            (LaneKind::Binary(op), &[a, b]) => self.binary(op, from, a, b),
            (LaneKind::ICmp(predicate), &[a, b]) => Ok(self.compare(predicate, from, a, b)),
            (LaneKind::Cast(op), &[a]) => Ok(self.resize(a, from, to, op == CastOp::SExt)),
            (LaneKind::Intrinsic(intrinsic), _) => self.integer_intrinsic(intrinsic, from, to, args),
            _ => unsupported("this operation on integers"),
        }
    }

    fn integer_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        lane: Scalar,
        to: Scalar,
        args: &[clif::Value],
    ) -> Supported<clif::Value> {
        use IntPredicate::{Sgt, Slt, Ugt, Ult};
        use Intrinsic::*;
        let spare = lane.register.bits() - lane.width;
        Ok(match (intrinsic, args) {
            (Abs, &[a, _]) => self.magnitude(lane, a),
            (SMax, &[a, b]) => self.first_if(Sgt, lane, a, b),
            (SMin, &[a, b]) => self.first_if(Slt, lane, a, b),
            (UMax, &[a, b]) => self.first_if(Ugt, lane, a, b),
            (UMin, &[a, b]) => self.first_if(Ult, lane, a, b),
            (SCmp | UCmp, &[a, b]) => {
                let predicates = if intrinsic == SCmp { [Sgt, Slt] } else { [Ugt, Ult] };
                let [above, below] = predicates.map(|predicate| self.compare(predicate, lane, a, b));
                let order = self.out.ins().isub(above, below);
                self.resize(order, Scalar::int(8), to, true)
            }
            (BSwap | BitReverse, &[a]) if lane.width > 8 || intrinsic == BitReverse => {
                let reversed = if intrinsic == BSwap {
                    self.out.ins().bswap(a)
                } else {
                    self.out.ins().bitrev(a)
                };
                self.shift_right(reversed, spare, false)
            }
            (CtPop, &[a]) => self.out.ins().popcnt(a),
            (Ctlz, &[a, _]) if spare == 0 => self.out.ins().clz(a),
            (Ctlz, &[a, _]) => {
                let (zeros, spare) = (self.out.ins().clz(a), self.number(lane.register, spare.into()));
                self.out.ins().isub(zeros, spare)
            }
            (Cttz, &[a, _]) if spare == 0 => self.out.ins().ctz(a),
            (Cttz, &[a, _]) => {
                let fence = self.number(lane.register, !u128::ones(lane.width));
                let fenced = self.out.ins().bor(a, fence);
                self.out.ins().ctz(fenced)
            }
            (FShl, &[high, low, count]) if high == low && spare == 0 && lane.width <= 64 => {
                self.out.ins().rotl(high, count)
            }
            (FShr, &[high, low, count]) if high == low && spare == 0 && lane.width <= 64 => {
                self.out.ins().rotr(high, count)
            }
            (FShl | FShr, &[high, low, count]) => self.funnel_shift(intrinsic == FShl, lane, high, low, count)?,
            (SAddSat, &[a, b]) => self.saturating(BinaryOp::Add, true, lane, a, b)?,
            (UAddSat, &[a, b]) => self.saturating(BinaryOp::Add, false, lane, a, b)?,
            (SSubSat, &[a, b]) => self.saturating(BinaryOp::Sub, true, lane, a, b)?,
            (USubSat, &[a, b]) => self.saturating(BinaryOp::Sub, false, lane, a, b)?,
            (PtrMask, &[pointer, mask]) if self.register_of(mask) == lane.register => {
                self.out.ins().band(pointer, mask)
            }
            _ => return unsupported(format_args!("`llvm.{intrinsic}` at this type")),
        })
    }

    fn first_if(&mut self, predicate: IntPredicate, lane: Scalar, a: clif::Value, b: clif::Value) -> clif::Value {
        let keeps_first = self.compare(predicate, lane, a, b);
        self.select(keeps_first, a, b)
    }

    fn funnel_shift(
        &mut self,
        is_left: bool,
        lane: Scalar,
        high: clif::Value,
        low: clif::Value,
        count: clif::Value,
    ) -> Supported<clif::Value> {
        if let Some(count) = self.known_number(count) {
            let count = (count % u128::from(lane.width)) as u32;
            if count == 0 {
                return Ok(if is_left { high } else { low });
            }
            let left_count = if is_left { count } else { lane.width - count };
            let high = self.shift_left(high, left_count);
            let low = self.shift_right(low, lane.width - left_count, false);
            let joined = self.out.ins().bor(high, low);
            return Ok(self.clear_high_bits(joined, lane));
        }
        let width = self.number(lane.register, lane.width.into());
        let count = if lane.width.is_power_of_two() {
            self.keep_bits(count, (lane.width - 1).into())
        } else {
            self.binary(BinaryOp::URem, lane, count, width)?
        };
        let rest = self.out.ins().isub(width, count);
        let (left_count, right_count, unshifted) = if is_left {
            (count, rest, high)
        } else {
            (rest, count, low)
        };
        let high = self.binary(BinaryOp::Shl, lane, high, left_count)?;
        let low = self.binary(BinaryOp::LShr, lane, low, right_count)?;
        let joined = self.out.ins().bor(high, low);
        let is_zero = self.compare_with(IntCC::Equal, count, 0);
        Ok(self.select(is_zero, unshifted, joined))
    }

    fn saturating(
        &mut self,
        op: BinaryOp,
        signed: bool,
        lane: Scalar,
        a: clif::Value,
        b: clif::Value,
    ) -> Supported<clif::Value> {
        let [result, wrapped] = self.checked(op, signed, lane, a, b)?;
        let limit = if signed {
            // One more than the greatest number is the least.
            let greatest = self.number(lane.register, u128::ones(lane.width) >> 1);
            let is_negative = self.shift_right(a, lane.width - 1, false);
            self.out.ins().iadd(greatest, is_negative)
        } else if op == BinaryOp::Add {
            self.number(lane.register, u128::ones(lane.width))
        } else {
            self.number(lane.register, 0)
        };
        Ok(self.select(wrapped, limit, result))
    }
}

pub(super) fn condition_code(predicate: IntPredicate) -> IntCC {
    match predicate {
        IntPredicate::Eq => IntCC::Equal,
        IntPredicate::Ne => IntCC::NotEqual,
        IntPredicate::Ugt => IntCC::UnsignedGreaterThan,
        IntPredicate::Uge => IntCC::UnsignedGreaterThanOrEqual,
        IntPredicate::Ult => IntCC::UnsignedLessThan,
        IntPredicate::Ule => IntCC::UnsignedLessThanOrEqual,
        IntPredicate::Sgt => IntCC::SignedGreaterThan,
        IntPredicate::Sge => IntCC::SignedGreaterThanOrEqual,
        IntPredicate::Slt => IntCC::SignedLessThan,
        IntPredicate::Sle => IntCC::SignedLessThanOrEqual,
    }
}
