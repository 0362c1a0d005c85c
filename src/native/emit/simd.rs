//! Vectors in vector registers, 128 bits to a chunk, where both machines have instructions for the operation.
//!
//! This is only a faster way. Any other operation takes its operands apart and works lane by lane, and its result is
//! put together again where it is next wanted whole. Cranelift drops the lanes that nothing reads.

use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use smallvec::{SmallVec, smallvec};

use super::address::Address;
use super::state::{Emitter, Held, Lanes, PLAIN, Vector};
use crate::ir::{BinaryOp, CastOp, Constant, Inst, Intrinsic, Op, Type, Value};
use crate::native::error::Supported;
use crate::native::scalar::Scalar;

/// The most bits that are kept in vector registers.
const BITS_BUDGET: u64 = 2048;

/// The vector register with lanes of this type.
pub(super) fn register_with(lane: clif::Type) -> clif::Type {
    lane.by(128 / lane.bits()).expect("a lane has at most 64 bits")
}

impl Emitter<'_> {
    /// The register for each chunk of a vector of this type, if it can be held in chunks.
    pub fn vector_register(&self, ty: Type) -> Option<clif::Type> {
        if !ty.is_vector() {
            return None;
        }
        let lane = self.lane_type(ty).ok()?;
        let bits = self.ctx.bit_size(ty)?;
        let is_plain = lane.is_full() && lane.width <= 64 && lane.soft_float.is_none();
        let has_plain_length = bits.is_power_of_two() && bits > lane.width.into() && bits <= BITS_BUDGET;
        // A stack map names only whole slots.
        let may_hold_references = self.has_collector && self.ctx.scalar_type(ty).is_ptr();
        (is_plain && has_plain_length && !may_hold_references).then(|| register_with(lane.register))
    }

    pub fn lane_count(&self, ty: Type) -> usize {
        self.ctx.member_count(ty).unwrap_or(0) as usize
    }

    pub fn chunk_count(&self, ty: Type, register: clif::Type) -> usize {
        self.lane_count(ty).div_ceil(register.lane_count() as usize)
    }

    pub fn extract_lane(&mut self, vector: &Vector, ty: Type, index: usize) -> clif::Value {
        let per_chunk = vector.register.lane_count() as usize;
        let lane = self
            .out
            .ins()
            .extractlane(vector.chunks[index / per_chunk], (index % per_chunk) as u8);
        if self.ctx.scalar_type(ty) != Type::I1 {
            return lane;
        }
        self.resize(lane, Scalar::int(vector.register.lane_bits()), Scalar::int(1), false)
    }

    /// A vector in the [registers](Self::vector_register) of its type.
    pub fn vector(&mut self, value: Value, register: clif::Type) -> Supported<Vector> {
        if let Some(Held::Vector(vector)) = self.held(value) {
            return Ok(vector.clone());
        }
        if let Some(numbers) = self.lane_numbers(value) {
            return Ok(self.constant_vector(&numbers, register));
        }
        let mut chunks = SmallVec::new();
        for lanes in self.lanes(value)?.chunks(register.lane_count() as usize) {
            let mut chunk = self.out.ins().splat(register, lanes[0]);
            for (&lane, index) in lanes.iter().zip(0..).filter(|&(&lane, _)| lane != lanes[0]) {
                chunk = self.out.ins().insertlane(chunk, lane, index);
            }
            chunks.push(chunk);
        }
        Ok(Vector { register, chunks })
    }

    /// The bits of each lane of a constant that holds only numbers.
    pub fn lane_numbers(&self, value: Value) -> Option<Vec<u128>> {
        if !value.is_constant() {
            return None;
        }
        let number = |lane: usize| match self.ctx.constant(self.ctx.constant_member(value, lane as u64)?)? {
            Constant::Int(int) => Some(int.signed() as u128),
            Constant::Float(_, bits) => Some(bits),
            Constant::Zero(_) | Constant::Undef(_) | Constant::Poison(_) => Some(0),
            _ => None,
        };
        (0..self.lane_count(self.type_of(value))).map(number).collect()
    }

    /// Too few numbers to fill a chunk are repeated.
    pub fn constant_vector(&mut self, numbers: &[u128], register: clif::Type) -> Vector {
        let size = register.lane_type().bytes() as usize;
        let mut chunks = SmallVec::new();
        for numbers in numbers.chunks(register.lane_count() as usize) {
            let bytes = numbers
                .iter()
                .flat_map(|number| number.to_le_bytes().into_iter().take(size));
            let constant = self.out.func.dfg.constants.insert(bytes.cycle().take(16).collect());
            let chunk = self.out.ins().vconst(register, constant);
            chunks.push(self.hoisted(chunk));
        }
        Vector { register, chunks }
    }

    pub fn zero_chunk(&mut self, register: clif::Type) -> clif::Value {
        self.constant_vector(&[0], register).chunks[0]
    }

    pub fn load_vector(&mut self, ty: Type, register: clif::Type, Address { base, offset }: Address) -> Vector {
        let bits = self.ctx.bit_size(ty).unwrap_or(0) as u32;
        if bits < 128 {
            let scalar = short_vector_register(bits);
            let value = self.out.ins().load(scalar, PLAIN, base, offset);
            let chunk = self.out.ins().scalar_to_vector(register_with(scalar), value);
            let chunks = smallvec![self.reinterpret(chunk, register)];
            return Vector { register, chunks };
        }
        let offsets = (0..bits as i32 / 8).step_by(16);
        let chunks = offsets
            .map(|within| self.out.ins().load(register, PLAIN, base, offset + within))
            .collect();
        Vector { register, chunks }
    }

    pub fn store_vector(&mut self, ty: Type, vector: &Vector, Address { base, offset }: Address) {
        let bits = self.ctx.bit_size(ty).unwrap_or(0) as u32;
        if bits < 128 {
            let chunk = self.reinterpret(vector.chunks[0], register_with(short_vector_register(bits)));
            let value = self.out.ins().extractlane(chunk, 0);
            self.out.ins().store(PLAIN, value, base, offset);
            return;
        }
        for (&chunk, index) in vector.chunks.iter().zip(0..) {
            self.out.ins().store(PLAIN, chunk, base, offset + 16 * index);
        }
    }

    /// Applies `operate` to the first chunks of the operands, then to the second ones, and so on.
    pub fn map_chunks(
        &mut self,
        operands: &[Vector],
        mut operate: impl FnMut(&mut Self, &[clif::Value]) -> clif::Value,
    ) -> Vector {
        let mut chunks = Lanes::new();
        for index in 0..operands[0].chunks.len() {
            let args: SmallVec<[clif::Value; 3]> = operands.iter().map(|operand| operand.chunks[index]).collect();
            chunks.push(operate(self, &args));
        }
        let register = self.register_of(chunks[0]);
        Vector { register, chunks }
    }

    /// The same bits, as other lanes.
    pub fn reinterpret_chunks(&mut self, vector: Vector, register: clif::Type) -> Vector {
        self.map_chunks(&[vector], |this, args| this.reinterpret(args[0], register))
    }

    /// Combines all the chunks of a vector into one.
    pub fn join_chunks(&mut self, op: BinaryOp, vector: &Vector) -> clif::Value {
        let others = vector.chunks[1..].iter();
        others.fold(vector.chunks[0], |joined, &chunk| self.chunk_binary(op, joined, chunk))
    }

    pub fn vectors(&mut self, values: &[Value], register: clif::Type) -> Supported<SmallVec<[Vector; 3]>> {
        values.iter().map(|&value| self.vector(value, register)).collect()
    }

    /// The result of an instruction on whole chunks. None if it is to be done lane by lane.
    pub fn vector_instruction(&mut self, inst: Inst) -> Supported<Option<Vector>> {
        let (func, ty) = (self.func, self.func.ty(inst));
        if !ty.is_vector() {
            return Ok(None);
        }
        let Some(register) = self.vector_register(ty) else {
            return self.mask_instruction(inst);
        };
        Ok(match (func.op(inst), func.operands(inst)) {
            (Op::Load(access), &[address]) if access.is_plain() => {
                let address = self.address_mode(address)?;
                Some(self.load_vector(ty, register, address))
            }
            (Op::Freeze, &[value]) if let Some(Held::Vector(vector)) = self.held(value) => Some(vector.clone()),
            (Op::Binary(op), _) => {
                let [left, right] = self.binary_operands(inst);
                self.vector_binary(op, left, right, register)?
            }
            (Op::FNeg, operands) => {
                let operands = self.vectors(operands, register)?;
                Some(self.map_chunks(&operands, |this, args| this.out.ins().fneg(args[0])))
            }
            (Op::Cast(op), &[value]) => self.vector_cast(op, value, ty, register)?,
            (Op::Select, &[condition, if_true, if_false]) => {
                self.vector_select(condition, if_true, if_false, register)?
            }
            (Op::InsertElement, &[vector, member, index]) => self.vector_insert(vector, member, index)?,
            (Op::ShuffleVector, &[first, second, mask]) => self.vector_shuffle(first, second, mask, register)?,
            (Op::Call(..), [_, args @ ..]) if let Some(intrinsic) = func.intrinsic(self.ctx, inst) => {
                self.vector_intrinsic(intrinsic, args, register)?
            }
            _ => None,
        })
    }

    fn vector_binary(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        register: clif::Type,
    ) -> Supported<Option<Vector>> {
        use BinaryOp::*;
        if op.is_division() || op == FRem || op == Mul && register == types::I8X16 {
            return Ok(None);
        }
        if matches!(op, Shl | LShr | AShr) {
            return self.vector_shift(op, left, right, register);
        }
        let operands = self.vectors(&[left, right], register)?;
        Ok(Some(self.map_chunks(&operands, |this, args| {
            this.chunk_binary(op, args[0], args[1])
        })))
    }

    pub fn chunk_binary(&mut self, op: BinaryOp, left: clif::Value, right: clif::Value) -> clif::Value {
        use BinaryOp::*;
        let ins = self.out.ins();
        match op {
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
            UDiv | SDiv | URem | SRem | FRem => unreachable!("these are done lane by lane"),
        }
    }

    /// Cranelift shifts all lanes by one count.
    fn vector_shift(
        &mut self,
        op: BinaryOp,
        value: Value,
        counts: Value,
        register: clif::Type,
    ) -> Supported<Option<Vector>> {
        let count = match (self.lane_numbers(counts).as_deref(), self.func.definition(counts)) {
            (Some([count, rest @ ..]), _) if rest.iter().all(|other| other == count) => self.number(types::I32, *count),
            (_, Some((Op::ShuffleVector, &[_, _, mask]))) if self.ctx.is_zero(mask) => self.lanes(counts)?[0],
            _ => return Ok(None),
        };
        let operand = self.vector(value, register)?;
        Ok(Some(self.shift_chunks(op, &operand, count)))
    }

    pub fn shift_chunks(&mut self, op: BinaryOp, vector: &Vector, count: clif::Value) -> Vector {
        self.map_chunks(std::slice::from_ref(vector), |this, args| {
            this.chunk_binary(op, args[0], count)
        })
    }

    fn vector_cast(&mut self, op: CastOp, value: Value, ty: Type, register: clif::Type) -> Supported<Option<Vector>> {
        let count = self.lane_count(ty);
        if let (CastOp::SExt | CastOp::ZExt, Some(mask)) = (op, self.mask(value, register)) {
            if op == CastOp::SExt {
                return Ok(Some(mask));
            }
            return Ok(Some(
                self.map_chunks(&[mask], |this, args| this.out.ins().ineg(args[0])),
            ));
        }
        // Lanes that are already apart are better left so.
        let (Some(from), Some(Held::Vector(vector))) = (self.vector_register(self.type_of(value)), self.held(value))
        else {
            return Ok(None);
        };
        let vector = vector.clone();
        Ok(Some(match op {
            CastOp::Bitcast => self.reinterpret_chunks(vector, register),
            CastOp::ZExt | CastOp::SExt => self.widen_lanes(vector, count, register, op == CastOp::SExt),
            CastOp::Trunc => self.narrow_lanes(vector, register, false),
            CastOp::SiToFp | CastOp::UiToFp
                if register == types::F32X4 && from.lane_bits() < 32
                    || op == CastOp::SiToFp && (from, register) == (types::I32X4, types::F32X4) =>
            {
                let ints = self.widen_lanes(vector, count, types::I32X4, op == CastOp::SiToFp);
                self.map_chunks(&[ints], |this, args| this.out.ins().fcvt_from_sint(register, args[0]))
            }
            CastOp::FpToSi if (from, register) == (types::F32X4, types::I32X4) => self
                .map_chunks(&[vector], |this, args| {
                    this.out.ins().fcvt_to_sint_sat(register, args[0])
                }),
            _ => return Ok(None),
        }))
    }

    fn vector_select(
        &mut self,
        condition: Value,
        if_true: Value,
        if_false: Value,
        register: clif::Type,
    ) -> Supported<Option<Vector>> {
        if self.type_of(condition) == Type::I1 {
            let condition = self.scalar(condition)?;
            let arms = self.vectors(&[if_true, if_false], register)?;
            return Ok(Some(
                self.map_chunks(&arms, |this, args| this.select(condition, args[0], args[1])),
            ));
        }
        let Some(mask) = self.mask(condition, register.as_int()) else {
            return Ok(None);
        };
        let mut operands = self.vectors(&[if_true, if_false], register)?;
        operands.push(mask);
        Ok(Some(self.map_chunks(&operands, |this, args| {
            let mask = this.reinterpret(args[2], register);
            this.out.ins().bitselect(mask, args[0], args[1])
        })))
    }

    fn vector_insert(&mut self, vector: Value, member: Value, index: Value) -> Supported<Option<Vector>> {
        let index = self
            .ctx
            .as_u64(index)
            .filter(|&index| index < self.lane_count(self.type_of(vector)) as u64);
        let (Some(index), Some(Held::Vector(vector))) = (index, self.held(vector)) else {
            return Ok(None);
        };
        let mut vector = vector.clone();
        let per_chunk = u64::from(vector.register.lane_count());
        let member = self.scalar(member)?;
        let chunk = &mut vector.chunks[(index / per_chunk) as usize];
        *chunk = self.out.ins().insertlane(*chunk, member, (index % per_chunk) as u8);
        Ok(Some(vector))
    }

    fn vector_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Value],
        register: clif::Type,
    ) -> Supported<Option<Vector>> {
        use Intrinsic::*;
        let vector_count = match intrinsic {
            Abs | FAbs | Sqrt => 1,
            SMax | SMin | UMax | UMin => 2,
            SAddSat | UAddSat | SSubSat | USubSat if register.lane_bits() <= 16 => 2,
            FMulAdd => 3,
            _ => return Ok(None),
        };
        let operands = self.vectors(&args[..vector_count], register)?;
        Ok(Some(self.map_chunks(&operands, |this, args| {
            let ins = this.out.ins();
            match intrinsic {
                Abs => ins.iabs(args[0]),
                FAbs => ins.fabs(args[0]),
                Sqrt => ins.sqrt(args[0]),
                SMax => ins.smax(args[0], args[1]),
                SMin => ins.smin(args[0], args[1]),
                UMax => ins.umax(args[0], args[1]),
                UMin => ins.umin(args[0], args[1]),
                SAddSat => ins.sadd_sat(args[0], args[1]),
                UAddSat => ins.uadd_sat(args[0], args[1]),
                SSubSat => ins.ssub_sat(args[0], args[1]),
                USubSat => ins.usub_sat(args[0], args[1]),
                _ => this.multiply_add(args[0], args[1], args[2]),
            }
        })))
    }
}

/// The scalar as which a vector of under 128 bits is loaded and stored. A float needs no general register.
fn short_vector_register(bits: u32) -> clif::Type {
    match bits {
        64 => types::F64,
        32 => types::F32,
        _ => types::I16,
    }
}
