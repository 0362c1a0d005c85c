//! Vectors of 128 bits, kept whole in a vector register where both machines have an instruction for the operation.
//!
//! This is only a faster way. Any other operation takes its operands apart and works lane by lane, and its result is
//! put together again where it is next wanted whole. Cranelift drops the lanes that nothing reads.

use cranelift_codegen::ir::{self as clif, Endianness, InstBuilder, MemFlagsData, types};

use super::function::{Lanes, Lowering};
use super::integer::condition_code;
use super::memory::FLAGS;
use super::{Lowered, float};
use crate::ir::{BinaryOp, CastOp, Constant, Inst, Intrinsic, Op, Type, Value};

impl Lowering<'_, '_> {
    /// The register that holds a whole vector of this type, if there is one.
    pub fn simd_register(&self, ty: Type) -> Option<clif::Type> {
        let lane = ty.is_vector().then(|| self.lane_type(ty).ok())??;
        (lane.is_full() && lane.width <= 64 && self.ctx.bit_size(ty) == Some(128))
            .then(|| lane.register.by(128 / lane.width))?
    }

    pub fn take_apart(&mut self, whole: clif::Value) -> Lanes {
        (0..self.register_of(whole).lane_count() as u8)
            .map(|lane| self.out.ins().extractlane(whole, lane))
            .collect()
    }

    /// A vector in its [register](Self::simd_register).
    pub fn whole(&mut self, value: Value, register: clif::Type) -> Lowered<clif::Value> {
        if let Some(whole) = value.as_inst().and_then(|inst| self.wholes[inst]) {
            return Ok(whole);
        }
        if let Some(numbers) = self.lane_numbers(value, register) {
            let size = register.lane_type().bytes() as usize;
            let bytes = numbers
                .iter()
                .flat_map(|number| number.to_le_bytes().into_iter().take(size))
                .collect();
            let constant = self.out.func.dfg.constants.insert(bytes);
            return Ok(self.out.ins().vconst(register, constant));
        }
        let lanes = self.lanes(value)?;
        let splat = self.out.ins().splat(register, lanes[0]);
        let others = lanes.iter().zip(0..).filter(|&(&lane, _)| lane != lanes[0]);
        Ok(others.fold(splat, |whole, (&lane, index)| {
            self.out.ins().insertlane(whole, lane, index)
        }))
    }

    /// The bits of each lane of a constant that holds only numbers.
    fn lane_numbers(&self, value: Value, register: clif::Type) -> Option<Vec<u128>> {
        let number = |lane| match self.ctx.constant(self.ctx.constant_member(value, lane)?)? {
            Constant::Int(int) => Some(int.unsigned()),
            Constant::Float(_, bits) => Some(bits),
            Constant::Zero(_) | Constant::Undef(_) | Constant::Poison(_) => Some(0),
            _ => None,
        };
        value
            .is_constant()
            .then(|| (0..register.lane_count().into()).map(number).collect())?
    }

    fn view_as(&mut self, whole: clif::Value, register: clif::Type) -> clif::Value {
        let flags = MemFlagsData::new().with_endianness(Endianness::Little);
        if self.register_of(whole) == register {
            whole
        } else {
            self.out.ins().bitcast(register, flags, whole)
        }
    }

    /// Lowers an instruction on whole vectors. False if it is to be done lane by lane.
    pub fn simd_instruction(&mut self, inst: Inst) -> Lowered<bool> {
        if let (Op::Store(access), &[value, address]) = (self.func.op(inst), self.func.operands(inst))
            && let Some(register) = self.simd_register(self.type_of(value)).filter(|_| access.is_plain())
        {
            let (whole, address) = (self.whole(value, register)?, self.scalar(address)?);
            self.out.ins().store(FLAGS, whole, address, 0);
            return Ok(true);
        }
        let Some(register) = self.simd_register(self.func.ty(inst)) else {
            return Ok(false);
        };
        self.wholes[inst] = self.simd_result(inst, register)?;
        Ok(self.wholes[inst].is_some())
    }

    fn simd_result(&mut self, inst: Inst, register: clif::Type) -> Lowered<Option<clif::Value>> {
        Ok(Some(match (self.func.op(inst), self.func.operands(inst)) {
            (Op::Load(access), &[address]) if access.is_plain() => {
                let address = self.scalar(address)?;
                self.out.ins().load(register, FLAGS, address, 0)
            }
            (Op::Freeze, &[value]) => self.whole(value, register)?,
            (Op::Binary(op), &[left, right]) => return self.simd_binary(op, left, right, register),
            (Op::FNeg, &[value]) => self.whole(value, register).map(|whole| self.out.ins().fneg(whole))?,
            (Op::Cast(op), &[value]) if let Some(from) = self.simd_register(self.type_of(value)) => match op {
                CastOp::Bitcast => self.whole(value, from).map(|whole| self.view_as(whole, register))?,
                CastOp::SiToFp if from == types::I32X4 => self
                    .whole(value, from)
                    .map(|whole| self.out.ins().fcvt_from_sint(register, whole))?,
                _ => return Ok(None),
            },
            (Op::Select, &[condition, if_true, if_false]) => {
                let Some(mask) = self.mask(condition)? else {
                    return Ok(None);
                };
                let (if_true, if_false) = (self.whole(if_true, register)?, self.whole(if_false, register)?);
                let mask = self.view_as(mask, register);
                self.out.ins().bitselect(mask, if_true, if_false)
            }
            (_, [_, args @ ..]) if let Some(intrinsic) = self.func.intrinsic(self.ctx, inst) => {
                return self.simd_intrinsic(intrinsic, args, register);
            }
            _ => return Ok(None),
        }))
    }

    fn simd_binary(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        register: clif::Type,
    ) -> Lowered<Option<clif::Value>> {
        use BinaryOp::*;
        if op.is_division() || op == FRem || op == Mul && register == types::I8X16 {
            return Ok(None);
        }
        // Cranelift shifts all lanes by one count.
        let right = match (op, self.lane_numbers(right, register).as_deref()) {
            (Shl | LShr | AShr, Some([count, rest @ ..])) if rest.iter().all(|other| other == count) => {
                self.number(types::I32, *count)
            }
            (Shl | LShr | AShr, _) => return Ok(None),
            _ => self.whole(right, register)?,
        };
        let (left, ins) = (self.whole(left, register)?, self.out.ins());
        Ok(Some(match op {
            Add => ins.iadd(left, right),
            Sub => ins.isub(left, right),
            Mul => ins.imul(left, right),
            And => ins.band(left, right),
            Or => ins.bor(left, right),
            Xor => ins.bxor(left, right),
            Shl => ins.ishl(left, right),
            LShr => ins.ushr(left, right),
            AShr => ins.sshr(left, right),
            FAdd => ins.fadd(left, right),
            FSub => ins.fsub(left, right),
            FMul => ins.fmul(left, right),
            FDiv => ins.fdiv(left, right),
            _ => return Ok(None),
        }))
    }

    fn simd_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Value],
        register: clif::Type,
    ) -> Lowered<Option<clif::Value>> {
        use Intrinsic::*;
        let vectors = match intrinsic {
            Abs | FAbs | Sqrt => 1,
            SMax | SMin | UMax | UMin => 2,
            SAddSat | UAddSat | SSubSat | USubSat if register.lane_bits() <= 16 => 2,
            FMulAdd => 3,
            _ => return Ok(None),
        };
        let args = args
            .iter()
            .take(vectors)
            .map(|&arg| self.whole(arg, register))
            .collect::<Lowered<Lanes>>()?;
        let ins = self.out.ins();
        Ok(Some(match (intrinsic, &args[..]) {
            (Abs, &[a]) => ins.iabs(a),
            (FAbs, &[a]) => ins.fabs(a),
            (Sqrt, &[a]) => ins.sqrt(a),
            (SMax, &[a, b]) => ins.smax(a, b),
            (SMin, &[a, b]) => ins.smin(a, b),
            (UMax, &[a, b]) => ins.umax(a, b),
            (UMin, &[a, b]) => ins.umin(a, b),
            (SAddSat, &[a, b]) => ins.sadd_sat(a, b),
            (UAddSat, &[a, b]) => ins.uadd_sat(a, b),
            (SSubSat, &[a, b]) => ins.ssub_sat(a, b),
            (USubSat, &[a, b]) => ins.usub_sat(a, b),
            (FMulAdd, &[a, b, c]) => {
                let product = ins.fmul(a, b);
                self.out.ins().fadd(product, c)
            }
            _ => return Ok(None),
        }))
    }

    /// A comparison of whole vectors, done again so that each lane of the result is all ones or all zeros.
    fn mask(&mut self, condition: Value) -> Lowered<Option<clif::Value>> {
        let Some((op @ (Op::ICmp(_) | Op::FCmp(_)), &[left, right])) = self.func.definition(condition) else {
            return Ok(None);
        };
        let Some(register) = self.simd_register(self.type_of(left)) else {
            return Ok(None);
        };
        let (left, right) = (self.whole(left, register)?, self.whole(right, register)?);
        Ok(match op {
            Op::ICmp(predicate) => Some(self.out.ins().icmp(condition_code(predicate), left, right)),
            Op::FCmp(predicate) => float::condition_code(predicate).map(|code| self.out.ins().fcmp(code, left, right)),
            _ => None,
        })
    }
}
