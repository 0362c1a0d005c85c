//! Integer arithmetic on one lane. Each result has zeros above its width, even where it is poison, and nothing traps
//! but a division that is undefined.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use super::abi::Scalar;
use super::function::Lowering;
use super::{Lowered, unsupported};
use crate::ir::eval::{Bits, LaneKind};
use crate::ir::{BinaryOp, CastOp, IntPredicate, Intrinsic};

impl Lowering<'_, '_> {
    pub fn register_of(&self, value: clif::Value) -> clif::Type {
        self.out.func.dfg.value_type(value)
    }

    /// The constant with these bits, cut to the register.
    pub fn number(&mut self, register: clif::Type, bits: u128) -> clif::Value {
        match register {
            types::F32 => self.out.ins().f32const(f32::from_bits(bits as u32)),
            types::F64 => self.out.ins().f64const(f64::from_bits(bits as u64)),
            types::I128 => {
                let [low, high] = [bits, bits >> 64].map(|half| self.number(types::I64, half));
                self.out.ins().iconcat(low, high)
            }
            _ => self.out.ins().iconst(register, bits.truncate(register.bits()) as i64),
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
        let amount = self.number(types::I32, count.into());
        if count == 0 {
            value
        } else {
            self.out.ins().ishl(value, amount)
        }
    }

    pub fn shift_right(&mut self, value: clif::Value, count: u32, signed: bool) -> clif::Value {
        let amount = self.number(types::I32, count.into());
        match (count, signed) {
            (0, _) => value,
            (_, true) => self.out.ins().sshr(value, amount),
            (_, false) => self.out.ins().ushr(value, amount),
        }
    }

    /// Cranelift's optimiser would turn a whole 128-bit select into a minimum or a maximum, which it cannot lower.
    pub fn select(&mut self, condition: clif::Value, if_true: clif::Value, if_false: clif::Value) -> clif::Value {
        if self.register_of(if_true) != types::I128 {
            return self.out.ins().select(condition, if_true, if_false);
        }
        let (a, b) = (self.out.ins().isplit(if_true), self.out.ins().isplit(if_false));
        let (low, high) = (self.select(condition, a.0, b.0), self.select(condition, a.1, b.1));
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
        let spare = from.register.bits() - from.width;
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

    fn binary(&mut self, op: BinaryOp, lane: Scalar, a: clif::Value, b: clif::Value) -> Lowered<clif::Value> {
        use BinaryOp::*;
        let a = self.extend(a, lane, lane.register, matches!(op, SDiv | SRem | AShr));
        let b = self.extend(b, lane, lane.register, matches!(op, SDiv | SRem));
        let result = match op {
            UDiv | SDiv | URem | SRem if lane.register == types::I128 => {
                let name = ["__udivti3", "__divti3", "__umodti3", "__modti3"][op as usize - UDiv as usize];
                self.call_routine(name, &[a, b], types::I128)?
            }
            Add => self.out.ins().iadd(a, b),
            Sub => self.out.ins().isub(a, b),
            Mul => self.out.ins().imul(a, b),
            UDiv => self.out.ins().udiv(a, b),
            SDiv => self.out.ins().sdiv(a, b),
            URem => self.out.ins().urem(a, b),
            SRem => self.out.ins().srem(a, b),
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
    ) -> Lowered<[clif::Value; 2]> {
        let result = self.binary(op, lane, a, b)?;
        let wrapped = match (op, signed) {
            (BinaryOp::Add, false) => self.compare(IntPredicate::Ult, lane, result, a),
            (BinaryOp::Sub, false) => self.compare(IntPredicate::Ult, lane, a, b),
            (BinaryOp::Add | BinaryOp::Sub, true) => {
                let fell = self.compare(
                    if op == BinaryOp::Add {
                        IntPredicate::Slt
                    } else {
                        IntPredicate::Sgt
                    },
                    lane,
                    result,
                    a,
                );
                let should = self.is_negative(lane, b);
                self.out.ins().bxor(fell, should)
            }
            _ if lane.width == 64 => {
                let multiply = if signed {
                    self.out.ins().smul_overflow(a, b)
                } else {
                    self.out.ins().umul_overflow(a, b)
                };
                multiply.1
            }
            _ if lane.width < 64 => {
                let wide = Scalar::int(2 * lane.width).register;
                let [a, b, narrow] = [a, b, result].map(|value| self.extend(value, lane, wide, signed));
                let exact = self.out.ins().imul(a, b);
                self.out.ins().icmp(IntCC::NotEqual, exact, narrow)
            }
            _ => {
                let mut limit = self.number(lane.register, u128::ones(lane.width - u32::from(signed)));
                let (mut x, mut y) = (a, b);
                if signed {
                    let signs = self.out.ins().bxor(a, b);
                    let is_negative = self.shift_right(signs, lane.width - 1, false);
                    (limit, x, y) = (
                        self.out.ins().iadd(limit, is_negative),
                        self.magnitude(lane, a),
                        self.magnitude(lane, b),
                    );
                }
                let (is_zero, one) = (self.compare_with(IntCC::Equal, x, 0), self.number(lane.register, 1));
                let (x, y) = (self.select(is_zero, one, x), self.select(is_zero, x, y));
                let most = self.binary(BinaryOp::UDiv, lane, limit, x)?;
                self.compare(IntPredicate::Ugt, lane, y, most)
            }
        };
        Ok([result, wrapped])
    }

    pub fn integer_operation(
        &mut self,
        kind: LaneKind,
        from: Scalar,
        to: Scalar,
        args: &[clif::Value],
    ) -> Lowered<clif::Value> {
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
    ) -> Lowered<clif::Value> {
        use IntPredicate::{Sgt, Slt, Ugt, Ult};
        use Intrinsic::*;
        let spare = lane.register.bits() - lane.width;
        Ok(match (intrinsic, args) {
            (Abs, &[a, _]) => self.magnitude(lane, a),
            (SMax | SMin | UMax | UMin, &[a, b]) => {
                let keeps_first = self.compare([Sgt, Slt, Ugt, Ult][intrinsic as usize - SMax as usize], lane, a, b);
                self.select(keeps_first, a, b)
            }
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
            (Ctlz, &[a, _]) => {
                let (zeros, spare) = (self.out.ins().clz(a), self.number(lane.register, spare.into()));
                self.out.ins().isub(zeros, spare)
            }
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
            (FShl | FShr, &[high, low, count]) => {
                let width = self.number(lane.register, lane.width.into());
                let count = self.binary(BinaryOp::URem, lane, count, width)?;
                let rest = self.out.ins().isub(width, count);
                let (left, right, unshifted) = if intrinsic == FShl {
                    (count, rest, high)
                } else {
                    (rest, count, low)
                };
                let (high, low) = (
                    self.binary(BinaryOp::Shl, lane, high, left)?,
                    self.binary(BinaryOp::LShr, lane, low, right)?,
                );
                let joined = self.out.ins().bor(high, low);
                let is_zero = self.compare_with(IntCC::Equal, count, 0);
                self.select(is_zero, unshifted, joined)
            }
            (SAddSat | UAddSat | SSubSat | USubSat, &[a, b]) => {
                let (adds, signed) = (
                    matches!(intrinsic, SAddSat | UAddSat),
                    matches!(intrinsic, SAddSat | SSubSat),
                );
                let [result, wrapped] =
                    self.checked(if adds { BinaryOp::Add } else { BinaryOp::Sub }, signed, lane, a, b)?;
                let mut limit = self.number(
                    lane.register,
                    if adds || signed {
                        u128::ones(lane.width) >> u32::from(signed)
                    } else {
                        0
                    },
                );
                if signed {
                    let is_negative = self.shift_right(a, lane.width - 1, false);
                    limit = self.out.ins().iadd(limit, is_negative);
                }
                self.select(wrapped, limit, result)
            }
            (PtrMask, &[pointer, mask]) if self.register_of(mask) == lane.register => {
                self.out.ins().band(pointer, mask)
            }
            _ => return unsupported(format_args!("`llvm.{intrinsic}` at this type")),
        })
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
