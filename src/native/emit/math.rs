//! The intrinsics that stand for functions of the C library's `libm`.

use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use smallvec::{SmallVec, smallvec};

use super::state::{Emitter, Lanes, lane_at};
use crate::ir::eval::LaneKind;
use crate::ir::{BinaryOp, CastOp, FloatKind, Intrinsic, Type, Value};
use crate::native::error::{Supported, unsupported};
use crate::native::machine::{Architecture, Format, Machine};
use crate::native::scalar::Scalar;

/// Those whose arguments and result all have one type.
const SAME_TYPE: &[&str] = &[
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2", "exp10", "log",
    "log2", "log10", "pow",
];

/// The two bits for rounding in a machine's control register, which is where `fegetround` and `fesetround` have them.
struct RoundingField {
    position: u32,
    /// The value of `FLT_ROUNDS` for each code.
    modes: [usize; 4],
}

impl RoundingField {
    fn of(machine: Machine) -> Self {
        match machine.architecture {
            Architecture::X86_64 => Self {
                position: 10,
                modes: [1, 3, 2, 0],
            },
            Architecture::AArch64 => Self {
                position: 22,
                modes: [1, 2, 3, 0],
            },
        }
    }

    /// The code for each value of `FLT_ROUNDS`.
    fn codes(&self) -> [usize; 4] {
        let mut codes = [0; 4];
        for (code, &mode) in self.modes.iter().enumerate() {
            codes[mode] = code;
        }
        codes
    }
}

impl Emitter<'_> {
    /// None if `llvm.{stem}` is no such function at these types.
    pub fn math_intrinsic(&mut self, stem: &str, args: &[Value], ty: Type) -> Supported<Option<Lanes>> {
        let first_type = args.first().map_or(Type::VOID, |&first| self.type_of(first));
        if !self.ctx.scalar_type(first_type).is_float() || args.iter().any(|&arg| self.type_of(arg) == Type::METADATA) {
            return Ok(None);
        }
        let lane = self.lane_type(first_type)?;
        let operands = args.iter().map(|&arg| self.lanes(arg)).collect::<Supported<Vec<_>>>()?;
        let scalars = self.scalars(ty)?;
        let Some(&last_result) = scalars
            .last()
            .filter(|_| operands.iter().all(|lanes| !lanes.is_empty()))
        else {
            return Ok(None);
        };
        // Some have two results, each of which has all its lanes together.
        let mut results = [Lanes::new(), Lanes::new()];
        for index in 0..operands[0].len() {
            let args: Lanes = operands.iter().map(|lanes| lane_at(lanes, index)).collect();
            let Some(values) = self.math_lane(stem, lane, last_result, &args)? else {
                return Ok(None);
            };
            for (result, value) in results.iter_mut().zip(values) {
                result.push(value);
            }
        }
        let lanes: Lanes = results.into_iter().flatten().collect();
        let registers = lanes.iter().map(|&lane| self.register_of(lane));
        let has_right_type = registers.eq(scalars.iter().map(|scalar| scalar.register));
        Ok(has_right_type.then_some(lanes))
    }

    fn math_lane(
        &mut self,
        stem: &str,
        lane: Scalar,
        result: Scalar,
        args: &[clif::Value],
    ) -> Supported<Option<Lanes>> {
        let are_all_floats = args.iter().all(|&arg| self.register_of(arg) == lane.register);
        Ok(Some(match (stem, args) {
            _ if are_all_floats && SAME_TYPE.contains(&stem) => smallvec![self.call_math(stem, lane, args)?],
            ("sincos", &[_]) => smallvec![self.call_math("sin", lane, args)?, self.call_math("cos", lane, args)?],
            ("minimumnum" | "maximumnum", &[_, _]) if are_all_floats => {
                let intrinsic = if stem == "minimumnum" {
                    Intrinsic::MinNum
                } else {
                    Intrinsic::MaxNum
                };
                smallvec![self.compute(LaneKind::Intrinsic(intrinsic), lane, lane, args)?]
            }
            ("canonicalize", &[value]) => {
                // Adding negative zero quiets a signalling NaN, and changes nothing else.
                let zero = self.number(lane.register, 1 << (lane.width - 1));
                smallvec![self.compute(LaneKind::Binary(BinaryOp::FAdd), lane, lane, &[value, zero])?]
            }
            ("ldexp", &[value, exponent]) if self.register_of(exponent) == types::I32 => {
                smallvec![self.call_math_with("ldexp", lane, &[value], Some((Type::I32, exponent)))?]
            }
            ("powi", &[base, exponent]) if self.register_of(exponent) == types::I32 => {
                smallvec![self.power(lane, base, exponent)?]
            }
            ("frexp", &[value]) if result.register == types::I32 => {
                let exponent = self.temporary(4, 4)?;
                let fraction = self.call_math_with("frexp", lane, &[value], Some((Type::PTR, exponent)))?;
                smallvec![fraction, self.load_lane(Scalar::int(32), exponent)]
            }
            ("modf", &[value]) => {
                let unused = self.temporary(16, 16)?;
                let fraction = self.call_math_with("modf", lane, &[value], Some((Type::PTR, unused)))?;
                smallvec![
                    fraction,
                    self.compute(LaneKind::Intrinsic(Intrinsic::Trunc), lane, lane, args)?
                ]
            }
            ("lround" | "llround" | "lrint" | "llrint", &[_]) if !result.is_float() => {
                let rounding = if stem.ends_with("round") {
                    Intrinsic::Round
                } else {
                    Intrinsic::Rint
                };
                let whole = self.compute(LaneKind::Intrinsic(rounding), lane, lane, args)?;
                smallvec![self.compute(LaneKind::Cast(CastOp::FpToSi), lane, result, &[whole])?]
            }
            _ => return Ok(None),
        }))
    }

    fn power(&mut self, lane: Scalar, base: clif::Value, exponent: clif::Value) -> Supported<clif::Value> {
        // A `float` cannot hold every exponent, and the last bit decides the sign.
        let double = Scalar::filling(types::F64);
        let wide = if lane.width < 64 { double } else { lane };
        let base = self.convert_float(base, lane, wide)?;
        let exponent = self.out.ins().fcvt_from_sint(types::F64, exponent);
        let exponent = self.convert_float(exponent, double, wide)?;
        let power = self.call_math("pow", wide, &[base, exponent])?;
        self.convert_float(power, wide, lane)
    }

    /// The value of C's `FLT_ROUNDS`: 0 towards zero, 1 to nearest, 2 upwards and 3 downwards.
    pub fn rounding_mode(&mut self) -> Supported<clif::Value> {
        let field = RoundingField::of(self.machine);
        let bits = self.call_typed("fegetround", &[], Type::I32)?[0];
        let code = self.shift_right(bits, field.position, false);
        Ok(self.look_up_two_bits(field.modes, code))
    }

    /// Makes `mode` the value of `FLT_ROUNDS`.
    pub fn set_rounding_mode(&mut self, mode: clif::Value) -> Supported<()> {
        let field = RoundingField::of(self.machine);
        let code = self.look_up_two_bits(field.codes(), mode);
        let bits = self.shift_left(code, field.position);
        self.call_typed("fesetround", &[(Type::I32, bits)], Type::I32)?;
        Ok(())
    }

    /// `entries[index]`, where each entry has two bits.
    fn look_up_two_bits(&mut self, entries: [usize; 4], index: clif::Value) -> clif::Value {
        let table = entries.iter().rfold(0, |table, &entry| table << 2 | entry as u128);
        let table = self.number(types::I32, table);
        let shift = self.shift_left(index, 1);
        let entry = self.out.ins().ushr(table, shift);
        self.out.ins().band_imm_u(entry, 3)
    }

    /// Calls the C library's function for `double`, or its twin for the type of `lane`.
    pub fn call_math(&mut self, name: &str, lane: Scalar, args: &[clif::Value]) -> Supported<clif::Value> {
        self.call_math_with(name, lane, args, None)
    }

    fn call_math_with(
        &mut self,
        name: &str,
        lane: Scalar,
        floats: &[clif::Value],
        last: Option<(Type, clif::Value)>,
    ) -> Supported<clif::Value> {
        let wide = if lane.width == 16 {
            Scalar::filling(types::F32)
        } else {
            lane
        };
        let is_elf = self.machine.format == Format::Elf;
        let suffix = match (wide.soft_float, self.machine.is_x86()) {
            (None, _) if wide.width == 32 => "f",
            (None, _) => "",
            (Some(FloatKind::X87), true) => "l",
            (Some(FloatKind::Quad), false) if is_elf => "l",
            (Some(FloatKind::Quad), true) if is_elf => "f128",
            (Some(kind), _) => return unsupported(format_args!("`{name}` of a `{kind}` on this system")),
        };
        let ty = Self::type_of_lane(wide);
        let mut args = SmallVec::<[_; 4]>::new();
        for &value in floats {
            args.push((ty, self.convert_float(value, lane, wide)?));
        }
        args.extend(last);
        let result = self.call_typed(&format!("{name}{suffix}"), &args, ty)?[0];
        self.convert_float(result, wide, lane)
    }
}
