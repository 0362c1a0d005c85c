//! Spelling out in simple operations the intrinsics that have no vector form of their own.

use super::build::{Builder, Built};
use super::graph::{Kind, NodeId};
use crate::ir::{BinaryOp, CastOp, FloatPredicate, Inst, IntPredicate, Intrinsic, Op, Type};

impl Builder<'_, '_> {
    /// The nodes that compute what `inst` does, if it is one of these.
    pub fn spell_out(&mut self, inst: Inst) -> Built<Option<NodeId>> {
        let (ctx, func) = (self.ctx, self.func);
        if let (Op::ExtractValue, &[pair, field]) = (func.op(inst), func.operands(inst))
            && let Some(call) = pair.as_inst()
        {
            return self.spell_checked(call, !ctx.is_zero(field));
        }
        match func.intrinsic(ctx, inst) {
            Some(known @ (Intrinsic::SCmp | Intrinsic::UCmp)) => self.spell_order(inst, known == Intrinsic::SCmp),
            Some(known @ (Intrinsic::FpToSiSat | Intrinsic::FpToUiSat))
                if self.costs.operation(func, inst, 1).is_none() =>
            {
                self.spell_saturating_cast(inst, known == Intrinsic::FpToSiSat)
            }
            _ => Ok(None),
        }
    }

    /// The result of a checked sum or difference, or else whether it overflows.
    fn spell_checked(&mut self, call: Inst, wants_overflow: bool) -> Built<Option<NodeId>> {
        let (op, signed) = match self.func.intrinsic(self.ctx, call) {
            Some(Intrinsic::SAddWithOverflow) => (BinaryOp::Add, true),
            Some(Intrinsic::UAddWithOverflow) => (BinaryOp::Add, false),
            Some(Intrinsic::SSubWithOverflow) => (BinaryOp::Sub, true),
            Some(Intrinsic::USubWithOverflow) => (BinaryOp::Sub, false),
            _ => return Ok(None),
        };
        let ty = self.func.type_of(self.ctx, self.func.operand(call, 1));
        if ty.int_width().is_none() {
            return Ok(None);
        }
        // Both fields must come from the same operands, which those of the result are.
        let result = match self.checked_results.get(&call) {
            Some(&result) => result,
            None => {
                let operands = self.arguments::<2>(call)?;
                self.step(call, Op::Binary(op), ty, &operands)
            }
        };
        self.checked_results.insert(call, result);
        let (left, right) = (
            self.graph.nodes[result].operands[0],
            self.graph.nodes[result].operands[1],
        );
        if !wants_overflow {
            return Ok(Some(result));
        }
        // Adding a number that is not negative must not give less, and subtracting it must not give more.
        let wrong_way = if op == BinaryOp::Add {
            IntPredicate::Ult
        } else {
            IntPredicate::Ugt
        };
        if !signed {
            return Ok(Some(self.step(call, Op::ICmp(wrong_way), Type::I1, &[result, left])));
        }
        let zero = self.node_of(self.ctx.zero(ty))?;
        let has_turned = self.step(call, Op::ICmp(wrong_way.signed()), Type::I1, &[result, left]);
        let is_negative = self.step(call, Op::ICmp(IntPredicate::Slt), Type::I1, &[right, zero]);
        Ok(Some(self.step(
            call,
            Op::ICmp(IntPredicate::Ne),
            Type::I1,
            &[has_turned, is_negative],
        )))
    }

    /// `(a > b) - (a < b)`.
    fn spell_order(&mut self, call: Inst, signed: bool) -> Built<Option<NodeId>> {
        let operands = self.arguments::<2>(call)?;
        let ty = self.func.ty(call);
        if ty.int_width().is_none() {
            return Ok(None);
        }
        // A mask that is extended by its sign costs nothing, and is -1 where it is set.
        let masks = [IntPredicate::Ult, IntPredicate::Ugt].map(|predicate| {
            let predicate = if signed { predicate.signed() } else { predicate };
            let mask = self.step(call, Op::ICmp(predicate), Type::I1, &operands);
            self.step(call, Op::Cast(CastOp::SExt), ty, &[mask])
        });
        Ok(Some(self.step(call, Op::Binary(BinaryOp::Sub), ty, &masks)))
    }

    /// A plain conversion, with the floats that are out of its range set right. Both bounds are exact in any float.
    fn spell_saturating_cast(&mut self, call: Inst, signed: bool) -> Built<Option<NodeId>> {
        let ctx = self.ctx;
        let [float] = self.arguments(call)?;
        let (from, to) = (self.graph.nodes[float].ty, self.func.ty(call));
        if !matches!(from, Type::F32 | Type::F64) || !matches!(to, Type::I8 | Type::I16 | Type::I32) {
            return Ok(None);
        }
        let end = 1_i64 << (to.int_width().unwrap_or_default() - u32::from(signed));
        let mut bound = |number: i64| match from {
            Type::F32 => self.node_of(ctx.f32(number as f32)),
            _ => self.node_of(ctx.f64(number as f64)),
        };
        let (least, too_great) = (bound(if signed { -end } else { 0 })?, bound(end)?);
        let greatest = self.node_of(ctx.int(Type::I32, (end - 1).into()))?;

        let is_above = self.step(call, Op::FCmp(FloatPredicate::Ogt), Type::I1, &[float, least]);
        let raised = self.select(is_above, float, least, call);
        let cast = if signed || to != Type::I32 {
            CastOp::FpToSi
        } else {
            CastOp::FpToUi
        };
        let converted = self.step(call, Op::Cast(cast), Type::I32, &[raised]);
        let is_too_great = self.step(call, Op::FCmp(FloatPredicate::Oge), Type::I1, &[float, too_great]);
        let mut result = self.select(is_too_great, greatest, converted, call);
        if signed {
            let is_nan = self.step(call, Op::FCmp(FloatPredicate::Uno), Type::I1, &[float, float]);
            let zero = self.node_of(ctx.zero(Type::I32))?;
            result = self.select(is_nan, zero, result, call);
        }
        if to != Type::I32 {
            result = self.step(call, Op::Cast(CastOp::Trunc), to, &[result]);
        }
        Ok(Some(result))
    }

    /// The arguments of a call. They are frozen, as each use of an undefined value could see another number.
    fn arguments<const N: usize>(&mut self, call: Inst) -> Built<[NodeId; N]> {
        let mut nodes = [NodeId::default(); N];
        for (node, &argument) in nodes.iter_mut().zip(&self.func.operands(call)[1..]) {
            let value = self.node_of(argument)?;
            *node = self.step(call, Op::Freeze, self.graph.nodes[value].ty, &[value]);
        }
        Ok(nodes)
    }

    fn step(&mut self, call: Inst, op: Op, ty: Type, operands: &[NodeId]) -> NodeId {
        self.graph.add(Kind::Synthetic(op), ty, operands, call)
    }
}
