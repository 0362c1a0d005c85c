//! The basic operations on integers of over 128 bits, as operations on their limbs of 64.
//!
//! A value keeps its wide type between operations, and is cast to a vector of limbs and back around each. A back end
//! that holds it as limbs anyway makes no code for those casts.

use crate::ir::{BinaryOp, CastOp, Context, Cursor, Function, Inst, IntPredicate, Intrinsic, Op, Type, Value};

/// The widest integer that is expanded. A product takes the square of its number of limbs.
const WIDTH_BUDGET: u32 = 1 << 14;

pub(super) fn is_wide(ty: Type) -> bool {
    ty.int_width()
        .is_some_and(|width| (129..=WIDTH_BUDGET).contains(&width))
}

pub(super) fn is_basic(ctx: &Context, func: &Function, inst: Inst) -> bool {
    use Intrinsic::*;
    match func.op(inst) {
        Op::Binary(op) => is_wide(func.ty(inst)) && !op.is_division(),
        Op::Cast(CastOp::SExt) => is_wide(func.ty(inst)),
        Op::ICmp(_) => is_wide(func.type_of(ctx, func.operand(inst, 0))),
        Op::Call(..) => {
            is_wide(func.ty(inst))
                && matches!(
                    func.intrinsic(ctx, inst),
                    Some(CtPop | Ctlz | Cttz | BSwap | BitReverse)
                )
        }
        _ => false,
    }
}

/// From the least significant.
type Limbs = Vec<Value>;

struct Expander<'a> {
    cursor: Cursor<'a>,
    width: u32,
}

pub(super) fn expand(ctx: &Context, func: &mut Function, inst: Inst) {
    let (op, operands) = (func.op(inst), func.operands(inst).to_vec());
    let intrinsic = func.intrinsic(ctx, inst);
    let wide_type = if matches!(op, Op::ICmp(_)) {
        func.type_of(ctx, operands[0])
    } else {
        func.ty(inst)
    };
    let mut expander = Expander {
        cursor: Cursor::before(func, ctx, inst),
        width: wide_type.int_width().expect("`is_basic` takes only integers"),
    };
    let limbs = match (op, intrinsic) {
        (Op::ICmp(predicate), _) => {
            let result = expander.compare(predicate, operands[0], operands[1]);
            return func.replace(inst, result);
        }
        (Op::Binary(op), _) => expander.binary(op, operands[0], operands[1]),
        (_, Some(intrinsic @ (Intrinsic::BSwap | Intrinsic::BitReverse))) => expander.reverse(intrinsic, operands[1]),
        (_, Some(intrinsic)) => expander.count_bits(intrinsic, operands[1]),
        _ => expander.split(operands[0], true),
    };
    let result = expander.join(&limbs);
    func.replace(inst, result);
}

impl Expander<'_> {
    fn count(&self) -> usize {
        self.width.div_ceil(64) as usize
    }

    fn limb(&self, number: i128) -> Value {
        self.cursor.ctx.int(Type::I64, number)
    }

    fn padded_types(&self) -> (Type, Type) {
        let count = self.count() as u32;
        (Type::int(64 * count), self.cursor.ctx.vector_type(Type::I64, count))
    }

    /// The limbs of an integer of at most the full width, extended to fill them all.
    fn split(&mut self, value: Value, signed: bool) -> Limbs {
        let width = self.cursor.type_of(value).int_width().unwrap_or(0);
        let (padded, vector) = self.padded_types();
        // Limbs are used more than once, so they must not be undefined.
        let value = self.cursor.freeze(value);
        let value = self.cursor.cast(CastOp::ZExt, value, padded);
        let value = self.cursor.cast(CastOp::Bitcast, value, vector);
        let mut limbs: Limbs = (0..self.count() as u32)
            .map(|lane| self.cursor.extract_element(value, lane))
            .collect();
        if self.cursor.ctx.layout().is_big_endian() {
            limbs.reverse();
        }
        if signed {
            let top = (width as usize - 1) / 64;
            let spare = i128::from(width.wrapping_neg() % 64);
            let raised = self.cursor.binary_const(BinaryOp::Shl, limbs[top], spare);
            limbs[top] = self.cursor.binary_const(BinaryOp::AShr, raised, spare);
            limbs[top + 1..].fill(self.cursor.binary_const(BinaryOp::AShr, raised, 63));
        }
        limbs
    }

    fn join(&mut self, limbs: &[Value]) -> Value {
        let (padded, vector) = self.padded_types();
        let is_big_endian = self.cursor.ctx.layout().is_big_endian();
        let mut value = self.cursor.ctx.poison(vector);
        for (index, &limb) in limbs.iter().enumerate() {
            let lane = if is_big_endian { limbs.len() - 1 - index } else { index };
            value = self.cursor.insert_element(value, limb, lane as u32);
        }
        let value = self.cursor.cast(CastOp::Bitcast, value, padded);
        self.cursor.cast(CastOp::Trunc, value, Type::int(self.width))
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Limbs {
        let left = self.split(left, op == BinaryOp::AShr);
        let right = self.split(right, false);
        match op {
            BinaryOp::Add | BinaryOp::Sub => self.add_or_subtract(op, &left, &right),
            BinaryOp::Mul => self.multiply(&left, &right),
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => self.shift(op, left, right[0]),
            _ => left
                .iter()
                .zip(right)
                .map(|(&left, right)| self.cursor.binary(op, left, right))
                .collect(),
        }
    }

    fn widen(&mut self, limb: Value) -> Value {
        self.cursor.cast(CastOp::ZExt, limb, Type::I128)
    }

    /// The low limb of an `i128`, and its high limb as an `i128`.
    fn halves(&mut self, pair: Value, shift: BinaryOp) -> (Value, Value) {
        (
            self.cursor.cast(CastOp::Trunc, pair, Type::I64),
            self.cursor.binary_const(shift, pair, 64),
        )
    }

    /// The carry is signed, so that a borrow is one too.
    fn add_or_subtract(&mut self, op: BinaryOp, left: &[Value], right: &[Value]) -> Limbs {
        let mut carry = self.cursor.ctx.int(Type::I128, 0);
        let mut limbs = Limbs::new();
        for (&left, &right) in left.iter().zip(right) {
            let (left, right) = (self.widen(left), self.widen(right));
            let exact = self.cursor.binary(op, left, right);
            let exact = self.cursor.binary(BinaryOp::Add, exact, carry);
            let (low, high) = self.halves(exact, BinaryOp::AShr);
            limbs.push(low);
            carry = high;
        }
        limbs
    }

    /// A product of two limbs, with two more limbs added, still fits in 128 bits.
    fn multiply(&mut self, left: &[Value], right: &[Value]) -> Limbs {
        let mut limbs = vec![self.limb(0); left.len()];
        for (row, &left) in left.iter().enumerate() {
            let left = self.widen(left);
            let mut carry = self.cursor.ctx.int(Type::I128, 0);
            for (limb, &right) in limbs[row..].iter_mut().zip(right) {
                let (right, earlier) = (self.widen(right), self.widen(*limb));
                let exact = self.cursor.binary(BinaryOp::Mul, left, right);
                let exact = self.cursor.binary(BinaryOp::Add, exact, earlier);
                let exact = self.cursor.binary(BinaryOp::Add, exact, carry);
                (*limb, carry) = self.halves(exact, BinaryOp::LShr);
            }
        }
        limbs
    }

    /// Moves whole limbs by each power of two in the count, and then bits between neighbours.
    fn shift(&mut self, op: BinaryOp, mut limbs: Limbs, count: Value) -> Limbs {
        let is_left = op == BinaryOp::Shl;
        let fill = match op {
            BinaryOp::AShr => self.cursor.binary_const(op, limbs[limbs.len() - 1], 63),
            _ => self.limb(0),
        };
        let moved = |limbs: &[Value], index: usize, distance: usize| {
            let source = if is_left {
                index.checked_sub(distance)
            } else {
                Some(index + distance)
            };
            source.and_then(|source| limbs.get(source)).copied().unwrap_or(fill)
        };
        let mut distance = 1;
        while distance < limbs.len() {
            let bit = self.cursor.binary_const(BinaryOp::And, count, 64 * distance as i128);
            let moves = self.cursor.icmp(IntPredicate::Ne, bit, self.limb(0));
            let choose = |index| self.cursor.select(moves, moved(&limbs, index, distance), limbs[index]);
            limbs = (0..limbs.len()).map(choose).collect();
            distance *= 2;
        }
        let funnel = |index| {
            let (own, neighbour) = (limbs[index], moved(&limbs, index, 1));
            Value::from(match is_left {
                true => self
                    .cursor
                    .intrinsic(Intrinsic::FShl, Type::I64, &[own, neighbour, count]),
                false => self
                    .cursor
                    .intrinsic(Intrinsic::FShr, Type::I64, &[neighbour, own, count]),
            })
        };
        (0..limbs.len()).map(funnel).collect()
    }

    /// The most significant limbs that differ decide, and only the top ones have a sign.
    fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        let left = self.split(left, predicate.is_signed());
        let right = self.split(right, predicate.is_signed());
        let mut result = Value::from(predicate.holds_when_equal());
        for index in 0..left.len() {
            let order = if index + 1 == left.len() {
                predicate
            } else {
                predicate.unsigned()
            };
            let are_equal = self.cursor.icmp(IntPredicate::Eq, left[index], right[index]);
            let holds = self.cursor.icmp(order, left[index], right[index]);
            result = self.cursor.select(are_equal, result, holds);
        }
        result
    }

    fn reverse(&mut self, intrinsic: Intrinsic, value: Value) -> Limbs {
        let limbs = self.split(value, false).into_iter().rev();
        let reversed = limbs
            .map(|limb| self.cursor.intrinsic(intrinsic, Type::I64, &[limb]).into())
            .collect();
        self.shift(
            BinaryOp::LShr,
            reversed,
            self.limb((self.width.wrapping_neg() % 64).into()),
        )
    }

    fn count_bits(&mut self, intrinsic: Intrinsic, value: Value) -> Limbs {
        let mut limbs = self.split(value, false);
        let mut total = self.limb(0);
        // For zeros, the limb that is looked at last is the one that is counted first.
        if intrinsic == Intrinsic::Cttz {
            limbs.reverse();
        }
        for limb in limbs {
            let own = match intrinsic {
                Intrinsic::CtPop => self.cursor.intrinsic(intrinsic, Type::I64, &[limb]),
                _ => self.cursor.intrinsic(intrinsic, Type::I64, &[limb, Value::FALSE]),
            };
            if intrinsic != Intrinsic::CtPop {
                let is_zero = self.cursor.icmp(IntPredicate::Eq, limb, self.limb(0));
                total = self.cursor.select(is_zero, total, self.limb(0));
            }
            total = self.cursor.binary(BinaryOp::Add, total, own.into());
        }
        let mut result = vec![self.limb(0); self.count()];
        result[0] = match intrinsic {
            Intrinsic::Ctlz => self
                .cursor
                .binary_const(BinaryOp::Sub, total, (self.width.wrapping_neg() % 64).into()),
            _ => self
                .cursor
                .intrinsic(Intrinsic::UMin, Type::I64, &[total, self.limb(self.width.into())])
                .into(),
        };
        result
    }
}
