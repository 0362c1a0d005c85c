//! Instructions and constant expressions whose results follow from their operands, lane by lane.

use std::ops::Range;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use smallvec::{SmallVec, smallvec};

use super::state::{Emitter, Held, Lanes, lane_at};
use crate::ir::eval::{Bits, LaneKind};
use crate::ir::{CastOp, Inst, Op, Type, TypeData, Value};
use crate::native::error::{Supported, unsupported};
use crate::native::scalar::{POINTER, Scalar, is_wide_int};

impl Emitter<'_> {
    pub fn operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Supported<Lanes> {
        match (op, operands) {
            (Op::Cast(cast), &[value]) if self.only_regroups(cast, value, ty) => {
                if let Some(bits) = self.mask_bits(value, ty) {
                    return Ok(smallvec![bits]);
                }
                let lanes = self.lanes(value)?;
                self.regroup(self.type_of(value), &lanes, ty)
            }
            _ if let Some(kind) = LaneKind::of(op) => self.lane_wise(kind, ty, operands),
            (Op::Freeze, &[value]) => self.lanes(value),
            (Op::Select, &[condition, if_true, if_false]) => {
                let condition = self.lanes(condition)?;
                let pairs = self.lanes(if_true)?.into_iter().zip(self.lanes(if_false)?);
                let choose = |(index, (if_true, if_false))| self.select(lane_at(&condition, index), if_true, if_false);
                Ok(pairs.enumerate().map(choose).collect())
            }
            (Op::PtrAdd { scale }, &[base, index]) => self.address(ty, base, index, scale),
            (Op::ExtractElement, &[vector, index]) => Ok(smallvec![self.extract_element(vector, index)?]),
            (Op::InsertElement, &[vector, member, index]) => self.insert_element(vector, member, index),
            (Op::ShuffleVector, &[first, second, mask]) => {
                self.lane_type(ty)?;
                let both = [&self.lanes(first)?[..], &self.lanes(second)?].concat();
                let sources = self.shuffle_sources(mask).into_iter();
                Ok(sources.map(|source| lane_at(&both, source.unwrap_or(0))).collect())
            }
            (Op::ExtractValue, [whole, path @ ..]) => {
                let member = self.member_lanes(self.type_of(*whole), path)?;
                Ok(self.lanes(*whole)?[member].into())
            }
            (Op::InsertValue, [whole, member, path @ ..]) => {
                let mut lanes = self.lanes(*whole)?;
                lanes[self.member_lanes(ty, path)?].copy_from_slice(&self.lanes(*member)?);
                Ok(lanes)
            }
            _ => unsupported(format_args!("`{}`", op.mnemonic())),
        }
    }

    /// The operands of a binary operation. On x86-64 the result overwrites the first, so where they commute that is one
    /// which is likely to be dead: the phi that the result goes back to, or else a value with no other use.
    pub fn binary_operands(&self, inst: Inst) -> [Value; 2] {
        let func = self.func;
        let (left, right) = (func.operand(inst, 0), func.operand(inst, 1));
        if !matches!(func.op(inst), Op::Binary(op) if op.is_commutative()) || right.is_constant() {
            return [left, right];
        }
        let merit = |operand: Value| match operand.as_inst() {
            Some(phi)
                if func.op(phi) == Op::Phi
                    && func.operands(phi).len() == 2
                    && func.operands(phi).contains(&inst.into()) =>
            {
                2
            }
            Some(other) if func.block_of(other) == self.current && func.single_use(other).is_some() => 1,
            _ => 0,
        };
        if merit(right) > merit(left) {
            [right, left]
        } else {
            [left, right]
        }
    }

    fn only_regroups(&self, cast: CastOp, value: Value, to: Type) -> bool {
        match cast {
            CastOp::Bitcast => true,
            CastOp::Trunc | CastOp::ZExt | CastOp::PtrToInt | CastOp::IntToPtr => {
                is_wide_int(to) || is_wide_int(self.type_of(value))
            }
            _ => false,
        }
    }

    /// An operation on each lane. A scalar operand serves them all.
    pub fn lane_wise(&mut self, kind: LaneKind, ty: Type, operands: &[Value]) -> Supported<Lanes> {
        let Some(&first) = operands.first() else {
            return unsupported("an operation without operands");
        };
        let from = self.lane_type(self.type_of(first))?;
        let to = self.lane_type(ty)?;
        if let (LaneKind::ICmp(_) | LaneKind::Binary(_), &[_, second], false) = (kind, operands, ty.is_vector()) {
            let first = self.scalar(first)?;
            let second = self.second_operand(first, second, matches!(kind, LaneKind::ICmp(_)))?;
            return Ok(smallvec![self.compute(kind, from, to, &[first, second])?]);
        }
        if !ty.is_vector() {
            let mut args = SmallVec::<[clif::Value; 3]>::new();
            for &operand in operands {
                args.push(self.scalar(operand)?);
            }
            return Ok(smallvec![self.compute(kind, from, to, &args)?]);
        }
        let mut lanes = SmallVec::<[Lanes; 3]>::new();
        for &operand in operands {
            lanes.push(self.lanes(operand)?);
        }
        let mut results = Lanes::new();
        for index in 0..lanes[0].len() {
            let args: SmallVec<[clif::Value; 3]> = lanes.iter().map(|lanes| lane_at(lanes, index)).collect();
            results.push(self.compute(kind, from, to, &args)?);
        }
        Ok(results)
    }

    /// One lane of an operation whose first operand is a `from`.
    pub fn compute(
        &mut self,
        kind: LaneKind,
        from: Scalar,
        to: Scalar,
        args: &[clif::Value],
    ) -> Supported<clif::Value> {
        if from.soft_float.or(to.soft_float).is_some() {
            self.soft_float_operation(kind, from, to, args)
        } else if from.is_float() || to.is_float() {
            self.float_operation(kind, from, to, args)
        } else {
            self.integer_operation(kind, from, to, args)
        }
    }

    fn address(&mut self, ty: Type, base: Value, index: Value, scale: u32) -> Supported<Lanes> {
        if let Some(steps) = self.ctx.as_i64(index).filter(|_| ty.is_ptr()) {
            let base = self.scalar(base)?;
            return Ok(smallvec![self.displace(base, steps.wrapping_mul(scale.into()))]);
        }
        let index_type = self.lane_type(self.type_of(index))?;
        let bases = self.lanes(base)?;
        let indices = self.lanes(index)?;
        let mut addresses = Lanes::new();
        for lane in 0..bases.len().max(indices.len()) {
            let steps = self.extend(lane_at(&indices, lane), index_type, POINTER, true);
            let offset = self.multiply_by(steps, scale.into());
            addresses.push(self.out.ins().iadd(lane_at(&bases, lane), offset));
        }
        Ok(addresses)
    }

    fn extract_element(&mut self, vector: Value, index: Value) -> Supported<clif::Value> {
        let ty = self.type_of(vector);
        self.lane_type(ty)?;
        let known = self
            .ctx
            .as_u64(index)
            .filter(|&index| Some(index) < self.ctx.member_count(ty));
        if let (Some(index), Some(Held::Vector(whole))) = (known, self.held(vector)) {
            return Ok(self.extract_lane(&whole.clone(), ty, index as usize));
        }
        let lanes = self.lanes(vector)?;
        if let Some(index) = known {
            return Ok(lanes[index as usize]);
        }
        let mut chosen = lanes[0];
        for (lane, &value) in lanes.iter().enumerate().skip(1) {
            let is_here = self.is_lane(index, lane)?;
            chosen = self.select(is_here, value, chosen);
        }
        Ok(chosen)
    }

    fn insert_element(&mut self, vector: Value, member: Value, index: Value) -> Supported<Lanes> {
        let mut lanes = self.lanes(vector)?;
        let member = self.scalar(member)?;
        if let Some(index) = self.ctx.as_u64(index) {
            if let Some(lane) = lanes.get_mut(index as usize) {
                *lane = member;
            }
            return Ok(lanes);
        }
        for (lane, value) in lanes.iter_mut().enumerate() {
            let is_here = self.is_lane(index, lane)?;
            *value = self.select(is_here, member, *value);
        }
        Ok(lanes)
    }

    /// Whether an index, of any integer type, names this lane.
    fn is_lane(&mut self, index: Value, lane: usize) -> Supported<clif::Value> {
        let width = self.lane_type(self.type_of(index))?.width;
        if lane as u128 > u128::ones(width) {
            return Ok(self.number(types::I8, 0));
        }
        let index = self.scalar(index)?;
        Ok(self.compare_with(IntCC::Equal, index, lane as u128))
    }

    /// The lanes of the member of an aggregate that these indices lead to.
    fn member_lanes(&self, mut ty: Type, path: &[Value]) -> Supported<Range<usize>> {
        let mut first = 0;
        for index in path.iter().map(|&index| self.ctx.as_u64(index).unwrap_or(0)) {
            match self.ctx.type_data(ty) {
                TypeData::Array { element, .. } => first += index as usize * self.scalars(element)?.len(),
                _ => {
                    for earlier in (0..index).filter_map(|earlier| self.ctx.member_type(ty, earlier)) {
                        first += self.scalars(earlier)?.len();
                    }
                }
            }
            ty = self.ctx.member_type(ty, index).unwrap_or(Type::VOID);
        }
        Ok(first..first + self.scalars(ty)?.len())
    }
}
