//! Arithmetic on one `float` or `double`, and conversions to and from integers.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use super::soft_float::library_mode;
use super::state::Emitter;
use crate::ir::eval::{Bits, LaneKind};
use crate::ir::{BinaryOp, CastOp, FloatKind, FloatPredicate, Intrinsic, Type};
use crate::native::error::{Supported, unsupported};
use crate::native::scalar::Scalar;

impl Emitter<'_> {
    pub fn float_operation(
        &mut self,
        kind: LaneKind,
        from: Scalar,
        to: Scalar,
        args: &[clif::Value],
    ) -> Supported<clif::Value> {
        use Intrinsic::*;
        let ins = self.out.ins();
        Ok(match (kind, args) {
            (LaneKind::Binary(BinaryOp::FAdd), &[a, b]) => ins.fadd(a, b),
            (LaneKind::Binary(BinaryOp::FSub), &[a, b]) => ins.fsub(a, b),
            (LaneKind::Binary(BinaryOp::FMul), &[a, b]) => ins.fmul(a, b),
            (LaneKind::Binary(BinaryOp::FDiv), &[a, b]) => ins.fdiv(a, b),
            (LaneKind::Binary(BinaryOp::FRem), _) => self.call_math("fmod", to, args)?,
            (LaneKind::FNeg, &[a]) => ins.fneg(a),
            (LaneKind::FCmp(predicate), &[a, b]) => self.compare_floats(predicate, a, b),
            (LaneKind::Cast(CastOp::FpExt), &[a]) => ins.fpromote(to.register, a),
            (LaneKind::Cast(CastOp::FpTrunc), &[a]) => ins.fdemote(to.register, a),
            (LaneKind::Cast(op @ (CastOp::SiToFp | CastOp::UiToFp)), &[a]) => {
                self.int_to_float(a, from, to, op == CastOp::SiToFp)?
            }
            (LaneKind::Cast(op @ (CastOp::FpToSi | CastOp::FpToUi)), &[a]) => {
                self.float_to_int(a, from, to, op == CastOp::FpToSi)?
            }
            (LaneKind::Intrinsic(intrinsic), _) => match (intrinsic, args) {
                (FAbs, &[a]) => ins.fabs(a),
                (CopySign, &[a, b]) => ins.fcopysign(a, b),
                (Sqrt, &[a]) => ins.sqrt(a),
                (Fma, &[a, b, c]) => ins.fma(a, b, c),
                (FMulAdd, &[a, b, c]) => self.multiply_add(a, b, c),
                (Floor, &[a]) => ins.floor(a),
                (Ceil, &[a]) => ins.ceil(a),
                (Trunc, &[a]) => ins.trunc(a),
                (Rint | NearbyInt | RoundEven, &[a]) => ins.nearest(a),
                (Round, _) => self.call_math("round", to, args)?,
                (Minimum, &[a, b]) => ins.fmin(a, b),
                (Maximum, &[a, b]) => ins.fmax(a, b),
                (MinNum | MaxNum, &[a, b]) => {
                    let extreme = if intrinsic == MinNum {
                        ins.fmin(a, b)
                    } else {
                        ins.fmax(a, b)
                    };
                    [(b, a), (a, b)].into_iter().fold(extreme, |result, (this, other)| {
                        let is_nan = self.compare_floats(FloatPredicate::Uno, this, this);
                        self.select(is_nan, other, result)
                    })
                }
                (FpToSiSat | FpToUiSat, &[a]) => self.saturate(a, from, to, intrinsic == FpToSiSat)?,
                _ => return unsupported(format_args!("`llvm.{intrinsic}` at this type")),
            },
            _ => return unsupported("this operation on floats"),
        })
    }

    /// Compares two floats, or two chunks of them, which gives a mask.
    ///
    /// Not every machine has the unordered comparisons, so each is the negation of an ordered one.
    pub fn compare_floats(&mut self, predicate: FloatPredicate, a: clif::Value, b: clif::Value) -> clif::Value {
        let register = self.register_of(a);
        match (condition_code(predicate), predicate) {
            (Some(condition), _) => {
                if register.is_vector() && self.machine.is_x86() {
                    // Cranelift would make a load the operand of `cmpps`, which faults if that is not aligned.
                    self.compiler_barrier();
                }
                self.out.ins().fcmp(condition, a, b)
            }
            (_, FloatPredicate::False) if register.is_vector() => self.zero_chunk(register.as_int()),
            (_, FloatPredicate::False) => self.number(types::I8, 0),
            (_, FloatPredicate::One) => {
                let [below, above] =
                    [FloatPredicate::Olt, FloatPredicate::Ogt].map(|side| self.compare_floats(side, a, b));
                self.out.ins().bor(below, above)
            }
            _ => {
                let inverse = self.compare_floats(predicate.inverse(), a, b);
                if register.is_vector() {
                    return self.out.ins().bnot(inverse);
                }
                self.out.ins().bxor_imm_u(inverse, 1)
            }
        }
    }

    pub fn int_to_float(
        &mut self,
        value: clif::Value,
        from: Scalar,
        to: Scalar,
        signed: bool,
    ) -> Supported<clif::Value> {
        if from.width > 64 || to.soft_float.is_some() {
            let wide = self.extend(value, from, types::I128, signed);
            let name = format!("__float{}ti{}", if signed { "" } else { "un" }, library_mode(to));
            return Ok(self.call_typed(&name, &[(Type::I128, wide)], Self::type_of_lane(to))?[0]);
        }
        let register = if signed && from.width <= 32 {
            types::I32
        } else {
            types::I64
        };
        let wide = self.extend(value, from, register, signed);
        Ok(if from.width == 64 && !signed {
            self.out.ins().fcvt_from_uint(to.register, wide)
        } else {
            self.out.ins().fcvt_from_sint(to.register, wide)
        })
    }

    /// Out of range the result is poison, so the conversion must not trap.
    pub fn float_to_int(
        &mut self,
        value: clif::Value,
        from: Scalar,
        to: Scalar,
        signed: bool,
    ) -> Supported<clif::Value> {
        let wide = if to.width > 64 || from.soft_float.is_some() {
            let name = format!("__fix{}{}ti", if signed { "" } else { "uns" }, library_mode(from));
            self.call_typed(&name, &[(Self::type_of_lane(from), value)], Type::I128)?[0]
        } else if to.width == 64 && !signed {
            self.out.ins().fcvt_to_uint_sat(types::I64, value)
        } else {
            self.out.ins().fcvt_to_sint_sat(types::I64, value)
        };
        Ok(self.resize(wide, Scalar::filling(self.register_of(wide)), to, false))
    }

    fn saturate(&mut self, value: clif::Value, from: Scalar, to: Scalar, signed: bool) -> Supported<clif::Value> {
        let beyond_greatest = 2f64.powi((to.width - u32::from(signed)) as i32);
        let greatest = u128::ones(to.width) >> u32::from(signed);
        let (lowest, least) = if signed {
            (-beyond_greatest, u128::sign_bit(to.width))
        } else {
            (0.0, 0)
        };
        let mut result = self.float_to_int(value, from, to, signed)?;
        for (predicate, bound, answer) in [
            (FloatPredicate::Oge, beyond_greatest, greatest),
            (FloatPredicate::Ole, lowest, least),
            (FloatPredicate::Uno, 0.0, 0),
        ] {
            let bound = match from.register {
                types::F32 => self.out.ins().f32const(bound as f32),
                _ => self.out.ins().f64const(bound),
            };
            let is_beyond = self.compare_floats(predicate, value, bound);
            let answer = self.number(to.register, answer);
            result = self.select(is_beyond, answer, result);
        }
        Ok(result)
    }

    /// `llvm.is.fpclass`. Read as integers, the numbers of each class and sign form one range.
    pub fn is_in_class(&mut self, lane: Scalar, value: clif::Value, classes: u64) -> clif::Value {
        /// The bit for zero, subnormal, normal, infinite, signalling and quiet numbers of each sign.
        const POSITIVE_CLASSES: [u32; 6] = [6, 7, 8, 9, 0, 1];
        const NEGATIVE_CLASSES: [u32; 6] = [5, 4, 3, 2, 0, 1];
        let mut bits = self.reinterpret(value, lane.register.as_int());
        let (width, fraction_width) = match lane.soft_float {
            Some(FloatKind::Half) => (16, 10),
            Some(FloatKind::BFloat) => (16, 7),
            Some(FloatKind::X87) => {
                // Without its explicit leading bit, the format is like the others.
                let fraction = self.keep_bits(bits, u128::ones(63));
                let exponent = self.shift_right(bits, 64, false);
                let exponent = self.shift_left(exponent, 63);
                bits = self.out.ins().bor(exponent, fraction);
                (79, 63)
            }
            Some(_) => (128, 112),
            None if lane.width == 32 => (32, 23),
            None => (64, 52),
        };
        let sign = u128::sign_bit(width);
        let least_normal = 1 << fraction_width;
        let infinity = sign - least_normal;
        let starts = [
            0,
            1,
            least_normal,
            infinity,
            infinity + 1,
            infinity + least_normal / 2,
            sign,
        ];
        let mut result = self.number(types::I8, 0);
        for (base, members) in [(0, POSITIVE_CLASSES), (sign, NEGATIVE_CLASSES)] {
            for (range, class) in starts.windows(2).zip(members) {
                if classes >> class & 1 == 0 {
                    continue;
                }
                let start = self.number_like(bits, base + range[0]);
                let distance = self.out.ins().isub(bits, start);
                let is_member = self.compare_with(IntCC::UnsignedLessThan, distance, range[1] - range[0]);
                result = self.out.ins().bor(result, is_member);
            }
        }
        result
    }
}

/// The comparisons that every machine has.
fn condition_code(predicate: FloatPredicate) -> Option<FloatCC> {
    Some(match predicate {
        FloatPredicate::Oeq => FloatCC::Equal,
        FloatPredicate::Ogt => FloatCC::GreaterThan,
        FloatPredicate::Oge => FloatCC::GreaterThanOrEqual,
        FloatPredicate::Olt => FloatCC::LessThan,
        FloatPredicate::Ole => FloatCC::LessThanOrEqual,
        FloatPredicate::Ord => FloatCC::Ordered,
        FloatPredicate::Uno => FloatCC::Unordered,
        FloatPredicate::Une => FloatCC::NotEqual,
        _ => return None,
    })
}
