//! Vectors. Arithmetic, comparisons, casts, `select`, loads and stores take them as they take scalars.

use super::FunctionBuilder;
use crate::ir::{Attr, Attribute, Flags, MemoryEffects, Op, Type, Value};

keywords! {
    /// How the lanes of a vector are combined into one value. Its keyword ends the name of its intrinsic.
    #[non_exhaustive]
    pub enum Reduction {
        Add = "add", Mul = "mul", And = "and", Or = "or", Xor = "xor",
        SMin = "smin", SMax = "smax", UMin = "umin", UMax = "umax",
        /// The lanes are added in order.
        FAdd = "fadd",
        /// The lanes are multiplied in order.
        FMul = "fmul",
        FMin = "fmin", FMax = "fmax",
    }
}

impl FunctionBuilder<'_> {
    /// A vector with `value` in each of its lanes.
    #[track_caller]
    pub fn splat(&mut self, value: Value, lanes: u32) -> Value {
        if !self.check_operands(&[value]) {
            return self.ctx().poison(Type::I64);
        }
        if !self.type_of(value).is_scalar() || lanes == 0 {
            let ty = self.ctx().type_name(self.type_of(value));
            return self.mistake(format!("no vector has {lanes} lanes of {ty}"), Type::I64);
        }
        let ty = self.ctx().vector_type(self.type_of(value), lanes);
        if value.is_constant() {
            return self.ctx().splat(ty, value);
        }
        let (poison, zero) = (self.ctx().poison(ty), self.ctx().zero(Type::I64));
        let first = self.insert_lane(poison, value, zero);
        self.shuffle(first, poison, &vec![0; lanes as usize])
    }

    /// One lane of a vector; poison if there is none at `index`.
    #[track_caller]
    pub fn extract_lane(&mut self, vector: Value, index: Value) -> Value {
        let ty = self.ctx().scalar_type(self.type_of(vector));
        let operands = &[vector, index];
        self.emit(operands, |cursor| {
            cursor.insert(Op::ExtractElement, Flags::empty(), ty, operands)
        })
    }

    /// A vector with one lane replaced; poison if there is none at `index`.
    #[track_caller]
    pub fn insert_lane(&mut self, vector: Value, lane: Value, index: Value) -> Value {
        let ty = self.type_of(vector);
        let operands = &[vector, lane, index];
        self.emit(operands, |cursor| {
            cursor.insert(Op::InsertElement, Flags::empty(), ty, operands)
        })
    }

    /// The vector of the lanes that `mask` picks. Those of `second` are numbered after those of `first`.
    #[track_caller]
    pub fn shuffle(&mut self, first: Value, second: Value, mask: &[u32]) -> Value {
        let ctx = self.ctx();
        let ty = ctx.vector_type(ctx.scalar_type(self.type_of(first)), mask.len() as u32);
        let lanes: Vec<Value> = mask.iter().map(|&lane| ctx.int(Type::I32, lane.into())).collect();
        let operands = &[
            first,
            second,
            ctx.aggregate(ctx.with_scalar_type(ty, Type::I32), &lanes),
        ];
        self.emit(operands, |cursor| {
            cursor.insert(Op::ShuffleVector, Flags::empty(), ty, operands)
        })
    }

    /// All the lanes of a vector of integers, `float`s or `double`s, combined.
    #[track_caller]
    pub fn reduce(&mut self, reduction: Reduction, vector: Value) -> Value {
        use Reduction::*;
        if !self.check_operands(&[vector]) {
            return self.ctx().poison(Type::I64);
        }
        let ty = self.type_of(vector);
        let lane = self.ctx().scalar_type(ty);
        let is_float = matches!(reduction, FAdd | FMul | FMin | FMax);
        let suits = if is_float {
            matches!(lane, Type::F32 | Type::F64)
        } else {
            lane.is_int()
        };
        let Some(lanes) = self.ctx().member_count(ty).filter(|_| suits && ty.is_vector()) else {
            let wanted = if is_float { "floats" } else { "integers" };
            let found = self.ctx().type_name(ty);
            return self.mistake(format!("`{reduction}` reduces a vector of {wanted}, not {found}"), lane);
        };
        let args = match reduction {
            FAdd => vec![self.float(lane, -0.0), vector],
            FMul => vec![self.float(lane, 1.0), vector],
            _ => vec![vector],
        };
        let ctx = self.ctx();
        let bits = ctx.bit_size(lane).unwrap_or(0);
        let name = format!(
            "llvm.vector.reduce.{reduction}.v{lanes}{}{bits}",
            if is_float { 'f' } else { 'i' }
        );
        let params: Vec<Type> = args.iter().map(|&arg| self.type_of(arg)).collect();
        let flags = [
            Attr::NoCallback,
            Attr::NoFree,
            Attr::NoSync,
            Attr::NoUnwind,
            Attr::Speculatable,
            Attr::WillReturn,
        ];
        let attrs = ctx.attr_set(
            flags
                .map(Attribute::Flag)
                .into_iter()
                .chain([Attribute::Memory(MemoryEffects::NONE)]),
        );
        let signature = ctx.edit_signature(ctx.plain_signature(lane, &params), |data| data.attrs = attrs);
        self.call(ctx.declare_function(&name, signature), &args)
    }
}
