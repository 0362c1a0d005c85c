//! The floats that Cranelift cannot compute with. A `half` is worked on as a `double`, an `x86_fp80` by stubs on the
//! x87 stack, and an `fp128` by the compiler's support library.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use super::state::{Emitter, Lanes, PLAIN};
use crate::ir::eval::{Bits, LaneKind};
use crate::ir::{BinaryOp, CastOp, FloatKind, FloatPredicate, Intrinsic, Type};
use crate::native::error::{Supported, unsupported};
use crate::native::scalar::Scalar;
use crate::native::stubs::Stub;

/// The outcomes of a comparison, as the bits of a [`FloatPredicate`].
const EQUAL: u128 = 1;
const GREATER: u128 = 2;
const LESS: u128 = 4;
const UNORDERED: u128 = 8;

/// A float's name in the compiler's support library.
pub(super) fn library_mode(float: Scalar) -> &'static str {
    match float.width {
        16 => "hf",
        32 => "sf",
        64 => "df",
        80 => "xf",
        _ => "tf",
    }
}

impl Emitter<'_> {
    pub fn soft_float_operation(
        &mut self,
        kind: LaneKind,
        from: Scalar,
        to: Scalar,
        args: &[clif::Value],
    ) -> Supported<clif::Value> {
        use Intrinsic::*;
        let sign = u128::sign_bit(from.width);
        match (kind, args) {
            (LaneKind::FNeg, &[value]) => {
                let sign = self.number_like(value, sign);
                Ok(self.out.ins().bxor(value, sign))
            }
            (LaneKind::Intrinsic(FAbs), &[value]) => Ok(self.keep_bits(value, sign - 1)),
            (LaneKind::Intrinsic(CopySign), &[value, signed]) => {
                let magnitude = self.keep_bits(value, sign - 1);
                let sign = self.keep_bits(signed, sign);
                Ok(self.out.ins().bor(magnitude, sign))
            }
            (LaneKind::Cast(CastOp::FpExt | CastOp::FpTrunc), &[value]) => self.convert_float(value, from, to),
            _ if from.soft_float.or(to.soft_float).is_some_and(|kind| kind.width() == 16) => {
                self.as_doubles(kind, from, to, args)
            }
            (LaneKind::Cast(op @ (CastOp::SiToFp | CastOp::UiToFp)), &[value]) => {
                self.int_to_float(value, from, to, op == CastOp::SiToFp)
            }
            (LaneKind::Cast(op @ (CastOp::FpToSi | CastOp::FpToUi)), &[value]) => {
                self.float_to_int(value, from, to, op == CastOp::FpToSi)
            }
            (LaneKind::Binary(BinaryOp::FRem), _) => self.call_math("fmod", from, args),
            (LaneKind::Binary(op), &[left, right]) => self.soft_arithmetic(op, from, left, right),
            (LaneKind::FCmp(predicate), &[left, right]) => self.soft_compare(predicate, from, left, right),
            (LaneKind::Intrinsic(FMulAdd), &[left, right, addend]) => {
                let product = self.soft_arithmetic(BinaryOp::FMul, from, left, right)?;
                self.soft_arithmetic(BinaryOp::FAdd, from, product, addend)
            }
            (LaneKind::Intrinsic(MinNum), _) => self.call_math("fmin", from, args),
            (LaneKind::Intrinsic(MaxNum), _) => self.call_math("fmax", from, args),
            (
                LaneKind::Intrinsic(same @ (Sqrt | Fma | Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven)),
                _,
            ) => self.call_math(same.keyword(), from, args),
            _ => unsupported("this operation on floats of this type"),
        }
    }

    pub fn keep_bits(&mut self, value: clif::Value, mask: u128) -> clif::Value {
        let mask = self.number_like(value, mask);
        self.out.ins().band(value, mask)
    }

    /// A `double` has over twice the digits of a `half`, so rounding twice gives what rounding once would.
    fn as_doubles(&mut self, kind: LaneKind, from: Scalar, to: Scalar, args: &[clif::Value]) -> Supported<clif::Value> {
        let widened = |scalar: Scalar| {
            if scalar.is_float() {
                Scalar::filling(types::F64)
            } else {
                scalar
            }
        };
        let mut wide_args = Lanes::from_slice(args);
        if from.is_float() {
            for arg in &mut wide_args {
                *arg = self.convert_float(*arg, from, widened(from))?;
            }
        }
        let result = self.compute(kind, widened(from), widened(to), &wide_args)?;
        if !to.is_float() {
            return Ok(result);
        }
        self.convert_float(result, widened(to), to)
    }

    /// Converts between any two formats, with one rounding.
    pub fn convert_float(&mut self, value: clif::Value, from: Scalar, to: Scalar) -> Supported<clif::Value> {
        let (single, double) = (Scalar::filling(types::F32), Scalar::filling(types::F64));
        match (from.soft_float, to.soft_float) {
            (old, new) if old == new && from.width == to.width => Ok(value),
            (None, None) if from.width < to.width => Ok(self.out.ins().fpromote(to.register, value)),
            (None, None) => Ok(self.out.ins().fdemote(to.register, value)),
            (Some(FloatKind::Half), _) => {
                let value = self.half_to_single(value);
                self.convert_float(value, single, to)
            }
            (Some(FloatKind::BFloat), _) => {
                let bits = self.out.ins().uextend(types::I32, value);
                let bits = self.shift_left(bits, 16);
                let value = self.reinterpret(bits, types::F32);
                self.convert_float(value, single, to)
            }
            (_, Some(FloatKind::BFloat)) => unsupported("rounding to `bfloat`"),
            (None, Some(FloatKind::Half)) => {
                let value = self.convert_float(value, from, double)?;
                Ok(self.double_to_half(value))
            }
            (None, Some(FloatKind::X87)) | (Some(FloatKind::X87), None) => {
                self.push_x87(value)?;
                self.pop_x87(to)
            }
            _ => {
                let direction = if from.width < to.width { "extend" } else { "trunc" };
                let name = format!("__{direction}{}{}2", library_mode(from), library_mode(to));
                Ok(self.call_typed(&name, &[(Self::type_of_lane(from), value)], Self::type_of_lane(to))?[0])
            }
        }
    }

    /// With its fields in a `float`'s places, a `half` is only too small by the difference of the biases.
    fn half_to_single(&mut self, half: clif::Value) -> clif::Value {
        let bits = self.out.ins().uextend(types::I32, half);
        let magnitude = self.keep_bits(bits, 0x7fff);
        let moved = self.shift_left(magnitude, 13);
        let tiny = self.reinterpret(moved, types::F32);
        let scale = self.out.ins().f32const(2f32.powi(127 - 15));
        let finite = self.out.ins().fmul(tiny, scale);
        let finite = self.reinterpret(finite, types::I32);
        let special = self.out.ins().bor_imm_u(moved, 0x7f80_0000);
        let is_special = self.compare_with(IntCC::UnsignedGreaterThanOrEqual, magnitude, 0x7c00);
        let magnitude = self.select(is_special, special, finite);
        let sign = self.keep_bits(bits, 0x8000);
        let sign = self.shift_left(sign, 16);
        let bits = self.out.ins().bor(magnitude, sign);
        self.reinterpret(bits, types::F32)
    }

    fn double_to_half(&mut self, double: clif::Value) -> clif::Value {
        const DROPPED_BITS: u32 = 52 - 10;
        const BIAS_DIFFERENCE: i64 = (1023 - 15) << 52;
        let bits = self.reinterpret(double, types::I64);
        let magnitude = self.keep_bits(bits, u128::ones(63));

        // Adding just under half a unit, and one more if the result is odd, rounds to even.
        let kept = self.shift_right(magnitude, DROPPED_BITS, false);
        let is_odd = self.keep_bits(kept, 1);
        let rounded = self.out.ins().iadd(magnitude, is_odd);
        let rounded = self
            .out
            .ins()
            .iadd_imm_s(rounded, (1 << (DROPPED_BITS - 1)) - 1 - BIAS_DIFFERENCE);
        let normal = self.shift_right(rounded, DROPPED_BITS, false);

        // The last digit of 2^28 is worth the least `half`, so the processor does the rounding.
        let anchor = 2f64.powi(28);
        let anchor_value = self.out.ins().f64const(anchor);
        let absolute = self.out.ins().fabs(double);
        let sum = self.out.ins().fadd(absolute, anchor_value);
        let sum = self.reinterpret(sum, types::I64);
        let mut result = self.out.ins().iadd_imm_s(sum, -(anchor.to_bits() as i64));

        let infinity = self.number(types::I64, 0x7c00);
        let not_a_number = self.number(types::I64, 0x7e00);
        for (least, answer) in [
            (2f64.powi(-14).to_bits(), normal),
            (2f64.powi(16).to_bits(), infinity),
            (f64::INFINITY.to_bits() + 1, not_a_number),
        ] {
            let is_reached = self.compare_with(IntCC::UnsignedGreaterThanOrEqual, magnitude, least.into());
            result = self.select(is_reached, answer, result);
        }
        let sign = self.shift_right(bits, 48, false);
        let sign = self.keep_bits(sign, 0x8000);
        let result = self.out.ins().bor(result, sign);
        self.out.ins().ireduce(types::I16, result)
    }

    /// Pushes a `float`, a `double` or an `x86_fp80`.
    pub fn push_x87(&mut self, value: clif::Value) -> Supported<()> {
        if !self.machine.is_x86() {
            return unsupported("the type `x86_fp80` on this machine");
        }
        let width = self.register_of(value).bits().min(80);
        let scratch = self.scratch()?;
        self.out.ins().store(PLAIN, value, scratch, 0);
        self.call_stub(Stub::X87Push { width }, &[scratch], &[]);
        Ok(())
    }

    pub fn pop_x87(&mut self, lane: Scalar) -> Supported<clif::Value> {
        let scratch = self.scratch()?;
        self.call_stub(Stub::X87Pop { width: lane.width }, &[scratch], &[]);
        Ok(self.load_lane(lane.at(0), scratch))
    }

    fn soft_arithmetic(
        &mut self,
        op: BinaryOp,
        lane: Scalar,
        left: clif::Value,
        right: clif::Value,
    ) -> Supported<clif::Value> {
        let (stub, routine) = match op {
            BinaryOp::FAdd => (Stub::X87Add, "__addtf3"),
            BinaryOp::FSub => (Stub::X87Sub, "__subtf3"),
            BinaryOp::FMul => (Stub::X87Mul, "__multf3"),
            BinaryOp::FDiv => (Stub::X87Div, "__divtf3"),
            _ => return unsupported(format_args!("`{op}` of floats")),
        };
        if lane.soft_float == Some(FloatKind::Quad) {
            let ty = Self::type_of_lane(lane);
            return Ok(self.call_typed(routine, &[(ty, left), (ty, right)], ty)?[0]);
        }
        self.push_x87(left)?;
        self.push_x87(right)?;
        self.call_stub(stub, &[], &[]);
        self.pop_x87(lane)
    }

    fn soft_compare(
        &mut self,
        predicate: FloatPredicate,
        lane: Scalar,
        left: clif::Value,
        right: clif::Value,
    ) -> Supported<clif::Value> {
        // Each is not zero where it holds, and overrules those before it.
        let [is_less, is_equal, is_unordered] = if lane.soft_float == Some(FloatKind::Quad) {
            let ty = Self::type_of_lane(lane);
            let order = self.call_typed("__letf2", &[(ty, left), (ty, right)], Type::I32)?[0];
            [
                self.compare_with(IntCC::SignedLessThan, order, 0),
                self.compare_with(IntCC::Equal, order, 0),
                self.call_typed("__unordtf2", &[(ty, left), (ty, right)], Type::I32)?[0],
            ]
        } else {
            const CARRY: u128 = 0x01;
            const ZERO: u128 = 0x40;
            const PARITY: u128 = 0x04;
            self.push_x87(right)?;
            self.push_x87(left)?;
            let flags = self.call_stub(Stub::X87Compare, &[], &[types::I64])[0];
            [CARRY, ZERO, PARITY].map(|flag| self.keep_bits(flags, flag))
        };
        let holds_when = |outcome: u128| u128::from(predicate as u128 & outcome != 0);
        let mut result = self.number(types::I8, holds_when(GREATER));
        for (condition, outcome) in [(is_less, LESS), (is_equal, EQUAL), (is_unordered, UNORDERED)] {
            let answer = self.number(types::I8, holds_when(outcome));
            result = self.select(condition, answer, result);
        }
        Ok(result)
    }
}
