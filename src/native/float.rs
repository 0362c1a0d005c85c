//! Arithmetic on one `float` or `double`, and conversions to and from integers.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};

use super::abi::Scalar;
use super::function::Lowering;
use super::{Lowered, unsupported};
use crate::ir::eval::{Bits, LaneKind};
use crate::ir::{BinaryOp, CastOp, FloatPredicate, Intrinsic};

impl Lowering<'_, '_> {
    /// The same bits in a register of the same size.
    pub fn reinterpret(&mut self, value: clif::Value, register: clif::Type) -> clif::Value {
        if self.register_of(value) == register {
            value
        } else {
            self.out.ins().bitcast(register, MemFlagsData::new(), value)
        }
    }

    /// Calls the C library's function for `double`, or its twin for `float`.
    pub fn call_math(&mut self, name: &str, args: &[clif::Value], register: clif::Type) -> Lowered<clif::Value> {
        self.call_routine(
            &format!("{name}{}", if register == types::F32 { "f" } else { "" }),
            args,
            register,
        )
    }

    pub fn float_operation(
        &mut self,
        kind: LaneKind,
        from: Scalar,
        to: Scalar,
        args: &[clif::Value],
    ) -> Lowered<clif::Value> {
        use Intrinsic::*;
        let ins = self.out.ins();
        Ok(match (kind, args) {
            (LaneKind::Binary(BinaryOp::FAdd), &[a, b]) => ins.fadd(a, b),
            (LaneKind::Binary(BinaryOp::FSub), &[a, b]) => ins.fsub(a, b),
            (LaneKind::Binary(BinaryOp::FMul), &[a, b]) => ins.fmul(a, b),
            (LaneKind::Binary(BinaryOp::FDiv), &[a, b]) => ins.fdiv(a, b),
            (LaneKind::Binary(BinaryOp::FRem), _) => self.call_math("fmod", args, to.register)?,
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
                (FMulAdd, &[a, b, c]) => {
                    let product = ins.fmul(a, b);
                    self.out.ins().fadd(product, c)
                }
                (Floor, &[a]) => ins.floor(a),
                (Ceil, &[a]) => ins.ceil(a),
                (Trunc, &[a]) => ins.trunc(a),
                (Rint | NearbyInt | RoundEven, &[a]) => ins.nearest(a),
                (Round, _) => self.call_math("round", args, to.register)?,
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

    /// Not every machine has the unordered comparisons, so each is the negation of an ordered one.
    fn compare_floats(&mut self, predicate: FloatPredicate, a: clif::Value, b: clif::Value) -> clif::Value {
        match (condition_code(predicate), predicate) {
            (Some(condition), _) => self.out.ins().fcmp(condition, a, b),
            (_, FloatPredicate::False) => self.number(types::I8, 0),
            (_, FloatPredicate::One) => {
                let [below, above] =
                    [FloatPredicate::Olt, FloatPredicate::Ogt].map(|side| self.compare_floats(side, a, b));
                self.out.ins().bor(below, above)
            }
            _ => {
                let inverse = self.compare_floats(predicate.inverse(), a, b);
                self.out.ins().bxor_imm_u(inverse, 1)
            }
        }
    }

    fn int_to_float(&mut self, value: clif::Value, from: Scalar, to: Scalar, signed: bool) -> Lowered<clif::Value> {
        let wide = self.extend(
            value,
            from,
            if from.width > 64 { types::I128 } else { types::I64 },
            signed,
        );
        Ok(match from.width {
            65.. => self.call_routine(
                &format!("__float{}ti{}", if signed { "" } else { "un" }, mode(to)),
                &[wide],
                to.register,
            )?,
            64 if !signed => self.out.ins().fcvt_from_uint(to.register, wide),
            _ => self.out.ins().fcvt_from_sint(to.register, wide),
        })
    }

    fn float_to_int(&mut self, value: clif::Value, from: Scalar, to: Scalar, signed: bool) -> Lowered<clif::Value> {
        let wide = match to.width {
            65.. => self.call_routine(
                &format!("__fix{}{}ti", if signed { "" } else { "uns" }, mode(from)),
                &[value],
                types::I128,
            )?,
            64 if !signed => self.out.ins().fcvt_to_uint_sat(types::I64, value),
            _ => self.out.ins().fcvt_to_sint_sat(types::I64, value),
        };
        Ok(self.resize(wide, Scalar::int(self.register_of(wide).bits()), to, false))
    }

    fn saturate(&mut self, value: clif::Value, from: Scalar, to: Scalar, signed: bool) -> Lowered<clif::Value> {
        let (span, most) = (
            2f64.powi((to.width - u32::from(signed)) as i32),
            u128::ones(to.width) >> u32::from(signed),
        );
        let (lowest, least) = if signed {
            (-span, u128::sign_bit(to.width))
        } else {
            (0.0, 0)
        };
        let mut result = self.float_to_int(value, from, to, signed)?;
        let limits = [
            (FloatPredicate::Oge, span, most),
            (FloatPredicate::Ole, lowest, least),
            (FloatPredicate::Uno, 0.0, 0),
        ];
        for (predicate, bound, answer) in limits {
            let bound = self.number(
                from.register,
                if from.width == 32 {
                    (bound as f32).to_bits().into()
                } else {
                    bound.to_bits().into()
                },
            );
            let (is_beyond, answer) = (
                self.compare_floats(predicate, value, bound),
                self.number(to.register, answer),
            );
            result = self.select(is_beyond, answer, result);
        }
        Ok(result)
    }

    /// `llvm.is.fpclass`. Read as integers, the numbers of each class and sign form one range.
    pub fn is_in_class(&mut self, lane: Scalar, value: clif::Value, classes: u64) -> clif::Value {
        let bits = self.reinterpret(value, lane.register.as_int());
        let (sign, least_normal) = (
            u128::sign_bit(lane.width),
            if lane.width == 32 { 1 << 23 } else { 1 << 52 },
        );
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
        for (base, members) in [(0, [6, 7, 8, 9, 0, 1]), (sign, [5, 4, 3, 2, 0, 1])] {
            for (range, _) in starts
                .windows(2)
                .zip(members)
                .filter(|(_, class)| classes >> class & 1 != 0)
            {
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
pub(super) fn condition_code(predicate: FloatPredicate) -> Option<FloatCC> {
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

/// A float's name in the compiler's support library.
fn mode(float: Scalar) -> &'static str {
    if float.width == 32 { "sf" } else { "df" }
}
