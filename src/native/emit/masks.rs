//! Vectors of `i1` in vector registers, where each lane is all ones or all zeros, and as wide as what was compared.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use super::integer;
use super::state::{Emitter, Held, Vector};
use crate::ir::{BinaryOp, CastOp, Inst, Op, Type, Value};
use crate::native::error::Supported;
use crate::native::scalar::Scalar;

impl Emitter<'_> {
    /// A comparison of whole vectors, or logic on such comparisons.
    pub fn mask_instruction(&mut self, inst: Inst) -> Supported<Option<Vector>> {
        match (self.func.op(inst), self.func.operands(inst)) {
            (Op::Freeze, &[value]) if let Some(Held::Vector(mask)) = self.held(value) => Ok(Some(mask.clone())),
            (Op::Select, &[condition, if_true, if_false]) => Ok(self.select_masks(condition, if_true, if_false)),
            (Op::Cast(CastOp::Trunc), &[value]) => self.mask_of_low_bits(inst, value),
            (op, &[left, right]) => self.binary_mask(op, left, right),
            _ => Ok(None),
        }
    }

    /// The truncation of `value` to `i1`, if that is what `inst` is.
    fn mask_of_low_bits(&mut self, inst: Inst, value: Value) -> Supported<Option<Vector>> {
        let is_mask = self.ctx.scalar_type(self.func.ty(inst)) == Type::I1;
        let Some(register) = self.vector_register(self.type_of(value)).filter(|_| is_mask) else {
            return Ok(None);
        };
        let ones = self.constant_vector(&[1], register).chunks[0];
        let operands = self.vectors(&[value], register)?;
        Ok(Some(self.map_chunks(&operands, |this, args| {
            let low_bits = this.out.ins().band(args[0], ones);
            this.out.ins().icmp(IntCC::Equal, low_bits, ones)
        })))
    }

    fn select_masks(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Vector> {
        let Some(&Held::Vector(Vector { register, .. })) = self.held(condition) else {
            return None;
        };
        let operands = [
            self.mask(condition, register)?,
            self.mask(if_true, register)?,
            self.mask(if_false, register)?,
        ];
        Some(self.map_chunks(&operands, |this, args| {
            this.out.ins().bitselect(args[0], args[1], args[2])
        }))
    }

    fn binary_mask(&mut self, op: Op, left: Value, right: Value) -> Supported<Option<Vector>> {
        Ok(match (op, self.vector_register(self.type_of(left)), self.held(left)) {
            (Op::ICmp(predicate), Some(register), _) => {
                let operands = self.vectors(&[left, right], register)?;
                let code = integer::condition_code(predicate);
                Some(self.map_chunks(&operands, |this, args| this.out.ins().icmp(code, args[0], args[1])))
            }
            (Op::FCmp(predicate), Some(register), _) => {
                let operands = self.vectors(&[left, right], register)?;
                Some(self.map_chunks(&operands, |this, args| this.compare_floats(predicate, args[0], args[1])))
            }
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)), None, Some(Held::Vector(left))) => {
                let left = left.clone();
                let right = self.mask(right, left.register);
                right.map(|right| self.map_chunks(&[left, right], |this, args| this.chunk_binary(op, args[0], args[1])))
            }
            _ => None,
        })
    }

    /// A vector of `i1` with each lane as wide as those of `register`, if it is a constant or is held in chunks.
    pub fn mask(&mut self, value: Value, register: clif::Type) -> Option<Vector> {
        let ty = self.type_of(value);
        if self.ctx.scalar_type(ty) != Type::I1 {
            return None;
        }
        let Some(Held::Vector(mask)) = self.held(value) else {
            let numbers = self.lane_numbers(value)?;
            return Some(self.constant_vector(&numbers, register));
        };
        let mask = mask.clone();
        Some(if mask.register.lane_bits() <= register.lane_bits() {
            self.widen_lanes(mask, self.lane_count(ty), register, true)
        } else {
            self.narrow_lanes(mask, register, true)
        })
    }

    /// Whether any lane of a comparison's result is true, or whether all are. None for any other reduction.
    pub fn reduce_mask(&mut self, op: BinaryOp, value: Value) -> Option<clif::Value> {
        let ty = self.type_of(value);
        let Some(Held::Vector(mask)) = self.held(value) else {
            return None;
        };
        let fills_chunks = self.lane_count(ty) == mask.chunks.len() * mask.register.lane_count() as usize;
        if self.ctx.scalar_type(ty) != Type::I1 || !fills_chunks || !matches!(op, BinaryOp::Or | BinaryOp::And) {
            return None;
        }
        let joined = self.join_chunks(op, &mask.clone());
        Some(match op {
            BinaryOp::Or => self.out.ins().vany_true(joined),
            _ => self.out.ins().vall_true(joined),
        })
    }

    /// The bit cast of a comparison's result to an integer, if it is one.
    pub fn mask_bits(&mut self, value: Value, to: Type) -> Option<clif::Value> {
        let width = to.int_width().filter(|&width| width <= 32)?;
        let register = match self.held(value) {
            Some(Held::Vector(mask)) if mask.chunks.len() == 1 => mask.register,
            _ => types::I8X16,
        };
        let mask = self.mask(value, register)?;
        let bits = self.sign_bits(&mask);
        Some(self.resize(bits, Scalar::int(32), Scalar::int(width), false))
    }

    /// An `i32` that has the sign of each of the first 32 lanes.
    pub fn sign_bits(&mut self, vector: &Vector) -> clif::Value {
        let mut bits = self.out.ins().vhigh_bits(types::I32, vector.chunks[0]);
        let positions = (0..32).step_by(vector.register.lane_count() as usize);
        for (&chunk, position) in vector.chunks.iter().zip(positions).skip(1) {
            let signs = self.out.ins().vhigh_bits(types::I32, chunk);
            let signs = self.shift_left(signs, position);
            bits = self.out.ins().bor(bits, signs);
        }
        bits
    }
}
