//! What a rule sees of the instruction that it looks at, and how it plans new ones.

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;

use crate::analysis::value_facts::{self as facts, IntFacts, IntRange, ScopedFacts, tracked_width};
use crate::ir::{
    BinaryOp, CastOp, Context, Flags, Function, IntConstant, IntPredicate, Intrinsic, Op, TailKind, Type, Value,
};
use crate::target::Target;

/// A planned instruction is named as an argument from this position up, which no function has.
const FIRST_PLANNED: usize = 1 << 28;

/// An instruction that a rule wants made.
pub struct Planned {
    pub op: Op,
    pub flags: Flags,
    pub ty: Type,
    pub operands: SmallVec<[Value; 4]>,
}

/// The instructions that a rule wants made, each after its operands.
#[derive(Default)]
pub struct Plan {
    pub insts: RefCell<Vec<Planned>>,
    /// The rule that applied, after any that it handed the work to.
    pub rules: Cell<[Option<&'static str>; 2]>,
}

impl Plan {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.insts.borrow().is_empty()
    }

    /// The place in the plan of the instruction that `value` stands for.
    #[inline]
    pub fn position(value: Value) -> Option<usize> {
        value.as_arg()?.checked_sub(FIRST_PLANNED)
    }
}

/// An instruction's surroundings.
pub struct Site<'a> {
    pub func: &'a Function,
    pub ctx: &'a Context,
    /// What the walk has learnt, and the machine; none for an instruction that does not exist yet.
    walk: Option<(&'a ScopedFacts, &'a dyn Target)>,
    plan: &'a Plan,
    pub flags: Flags,
    pub ty: Type,
    /// The width of an integer result of at most 128 bits, and otherwise 0.
    pub width: u32,
}

impl<'a> Site<'a> {
    #[inline]
    pub fn detached(func: &'a Function, ctx: &'a Context, plan: &'a Plan, flags: Flags, ty: Type) -> Self {
        Self {
            func,
            ctx,
            walk: None,
            plan,
            flags,
            ty,
            width: ty.int_width().filter(|&w| w <= 128).unwrap_or(0),
        }
    }

    #[inline]
    pub fn knowing(self, knowledge: &'a ScopedFacts, target: &'a dyn Target) -> Self {
        Self {
            walk: Some((knowledge, target)),
            ..self
        }
    }

    #[inline]
    pub(super) fn fire(&self, rule: &'static str, result: Value) -> Value {
        self.plan.rules.set([self.plan.rules.get()[1], Some(rule)]);
        result
    }
}

/// Matching.
impl Site<'_> {
    #[inline]
    pub(super) fn type_of(&self, value: Value) -> Type {
        Plan::position(value).map_or_else(
            || self.func.type_of(self.ctx, value),
            |at| self.plan.insts.borrow()[at].ty,
        )
    }

    /// The width of an integer, and 0 for anything else.
    #[inline]
    pub(super) fn width_of(&self, value: Value) -> u32 {
        self.type_of(value).int_width().unwrap_or(0)
    }

    #[inline]
    pub(super) fn int(&self, value: Value) -> Option<i128> {
        value
            .is_constant()
            .then(|| self.ctx.as_int(value))?
            .map(IntConstant::signed)
    }

    #[inline]
    pub(super) fn unsigned(&self, value: Value) -> Option<u128> {
        self.ctx.as_int(value).map(IntConstant::unsigned)
    }

    /// Whether `value` is the constant `number`, in its own width.
    #[inline]
    pub(super) fn is(&self, value: Value, number: i128) -> bool {
        self.ctx
            .as_int(value)
            .is_some_and(|int| int == IntConstant::new(int.width(), number as u128))
    }

    /// The logarithm of a constant that is a power of two.
    #[inline]
    pub(super) fn log2(&self, value: Value) -> Option<i128> {
        self.unsigned(value)
            .filter(|bits| bits.is_power_of_two())
            .map(|bits| bits.ilog2().into())
    }

    #[inline]
    pub(super) fn flags_of(&self, value: Value) -> Flags {
        value.as_inst().map_or(Flags::empty(), |inst| self.func.flags(inst))
    }

    #[inline]
    pub(super) fn has(&self, value: Value, flags: Flags) -> bool {
        self.flags_of(value).contains(flags)
    }

    /// Whether `value` goes when this instruction stops using it.
    #[inline]
    pub(super) fn once(&self, value: Value) -> bool {
        self.func.single_use(value).is_some()
    }

    #[inline]
    pub(super) fn as_any_binary(&self, value: Value) -> Option<(BinaryOp, Value, Value)> {
        let inst = value.as_inst()?;
        let Op::Binary(op) = self.func.op(inst) else {
            return None;
        };
        Some((op, self.func.operand(inst, 0), self.func.operand(inst, 1)))
    }

    #[inline]
    pub(super) fn as_binary(&self, op: BinaryOp, value: Value) -> Option<(Value, Value)> {
        self.as_any_binary(value)
            .filter(|found| found.0 == op)
            .map(|found| (found.1, found.2))
    }

    /// `value` as `x op constant`.
    #[inline]
    pub(super) fn as_constant_op(&self, op: BinaryOp, value: Value) -> Option<(Value, i128)> {
        self.as_binary(op, value)
            .and_then(|(x, constant)| Some((x, self.int(constant)?)))
    }

    /// `value` as a shift by a constant that is less than the width.
    #[inline]
    pub(super) fn as_shift(&self, op: BinaryOp, value: Value) -> Option<(Value, i128)> {
        self.as_constant_op(op, value)
            .filter(|shift| (0..self.width_of(value).into()).contains(&shift.1))
    }

    /// The other operand, where `value` is the commutative `op` of `known` and it.
    #[inline]
    pub(super) fn beside(&self, op: BinaryOp, value: Value, known: Value) -> Option<Value> {
        let (x, y) = self.as_binary(op, value)?;
        if x == known { Some(y) } else { (y == known).then_some(x) }
    }

    /// The operand that two uses of the commutative `op` share, and the other of each.
    #[inline]
    pub(super) fn shared(&self, op: BinaryOp, first: Value, second: Value) -> Option<(Value, Value, Value)> {
        let (x, y) = self.as_binary(op, first)?;
        [(x, y), (y, x)]
            .into_iter()
            .find_map(|(common, own)| Some((common, own, self.beside(op, second, common)?)))
    }

    #[inline]
    pub(super) fn as_not(&self, value: Value) -> Option<Value> {
        self.as_constant_op(BinaryOp::Xor, value)
            .filter(|found| found.1 == -1)
            .map(|found| found.0)
    }

    #[inline]
    pub(super) fn as_negation(&self, value: Value) -> Option<Value> {
        self.as_binary(BinaryOp::Sub, value)
            .filter(|found| self.is(found.0, 0))
            .map(|found| found.1)
    }

    #[inline]
    pub(super) fn as_cast(&self, cast: CastOp, value: Value) -> Option<Value> {
        value
            .as_inst()
            .filter(|&inst| matches!(self.func.op(inst), Op::Cast(found) if found == cast))
            .map(|inst| self.func.operand(inst, 0))
    }

    /// `value` as a `zext` or `sext`.
    #[inline]
    pub(super) fn as_extension(&self, value: Value) -> Option<(CastOp, Value)> {
        let inst = value.as_inst()?;
        let Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt)) = self.func.op(inst) else {
            return None;
        };
        Some((cast, self.func.operand(inst, 0)))
    }

    #[inline]
    pub(super) fn as_compare(&self, value: Value) -> Option<(IntPredicate, Value, Value)> {
        let inst = value.as_inst()?;
        let Op::ICmp(predicate) = self.func.op(inst) else {
            return None;
        };
        Some((predicate, self.func.operand(inst, 0), self.func.operand(inst, 1)))
    }

    #[inline]
    pub(super) fn as_select(&self, value: Value) -> Option<(Value, Value, Value)> {
        match *self.func.operands(
            value
                .as_inst()
                .filter(|&inst| matches!(self.func.op(inst), Op::Select))?,
        ) {
            [condition, x, y] if self.type_of(condition) == Type::I1 => Some((condition, x, y)),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn as_address(&self, value: Value) -> Option<(Value, Value, u32)> {
        let inst = value.as_inst()?;
        let Op::PtrAdd { scale } = self.func.op(inst) else {
            return None;
        };
        Some((self.func.operand(inst, 0), self.func.operand(inst, 1), scale))
    }

    /// `value` as a call to an intrinsic, with its first two arguments, or its only one twice.
    #[inline]
    pub(super) fn as_intrinsic(&self, value: Value) -> Option<(Intrinsic, Value, Value)> {
        let inst = value.as_inst()?;
        let (known, args) = (self.func.intrinsic(self.ctx, inst)?, &self.func.operands(inst)[1..]);
        Some((known, *args.first()?, *args.get(1).unwrap_or(&args[0])))
    }

    /// What `op` on these operands simplifies to without new instructions. It looks one level deep only.
    pub(super) fn existing(&self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        self.walk?;
        super::simplify_to_value(self.func, self.ctx, op, Flags::empty(), ty, operands)
    }
}

/// Facts. Without a walk the function may be unfinished, so none are drawn from phis.
impl Site<'_> {
    #[inline]
    pub(super) fn facts(&self, value: Value) -> Option<IntFacts> {
        tracked_width(self.type_of(value))?;
        let leaf = |value| facts::leaf_facts(self.ctx, self.func, value);
        Some(match (self.walk, value.as_inst()) {
            (Some((known, _)), _) => known.facts(self.ctx, self.func, value),
            (None, Some(inst)) if !matches!(self.func.op(inst), Op::Phi | Op::Select) => {
                facts::facts_from_operands(self.ctx, self.func, inst, leaf)
            }
            _ => leaf(value),
        })
    }

    #[inline]
    pub(super) fn non_negative(&self, value: Value) -> bool {
        self.facts(value).is_some_and(|facts| facts.is_non_negative())
    }

    /// The bits of `value` that may be 1, sign-extended as constants are.
    #[inline]
    pub(super) fn possible_ones(&self, value: Value) -> i128 {
        self.facts(value).map_or(-1, |facts| {
            IntConstant::new(facts.width(), facts.possible_ones().into()).signed()
        })
    }

    /// The bits of `value` that are sure to be 1, sign-extended as constants are.
    #[inline]
    pub(super) fn known_ones(&self, value: Value) -> i128 {
        self.facts(value)
            .map_or(0, |facts| IntConstant::new(facts.width(), facts.ones().into()).signed())
    }

    /// Which of `nuw` and `nsw` hold for `x op y`.
    pub(super) fn wrap_flags(&self, op: BinaryOp, x: Value, y: Value) -> Flags {
        self.facts(x)
            .zip(self.facts(y))
            .map_or(Flags::empty(), |(x, y)| x.wrap_flags(op, &y))
    }

    /// Whether `x predicate y` holds here, if that is known.
    #[inline]
    pub(super) fn decide(&self, predicate: IntPredicate, x: Value, y: Value) -> Option<bool> {
        match self.walk {
            Some((known, _)) => known.decide(self.ctx, self.func, predicate, x, y),
            None => self.facts(x)?.compare(predicate, &self.facts(y)?),
        }
    }

    #[inline]
    pub(super) fn holds(&self, predicate: IntPredicate, x: Value, y: Value) -> bool {
        self.decide(predicate, x, y) == Some(true)
    }

    pub(super) fn never_poison(&self, value: Value) -> bool {
        (self.walk.is_some() || value.as_inst().is_none()) && facts::is_never_poison(self.ctx, self.func, value)
    }

    pub(super) fn poison_only_with(&self, value: Value, witness: Value) -> bool {
        self.walk.is_some() && facts::is_poison_only_with(self.ctx, self.func, value, witness)
    }

    pub(super) fn non_null(&self, value: Value) -> bool {
        let merges = matches!(
            self.func.definition(value),
            Some((Op::Phi | Op::Select | Op::PtrAdd { .. }, _))
        );
        (self.walk.is_some() || !merges) && facts::is_non_null(self.ctx, self.func, value)
    }

    /// Whether the machine computes well in `ty`.
    pub(super) fn is_legal(&self, ty: Type) -> bool {
        self.walk
            .zip(ty.int_width())
            .is_some_and(|((_, target), width)| target.is_legal_int(width))
    }
}

/// Building. Operations on constants give constants.
impl Site<'_> {
    pub(super) fn plan(&self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        self.func.fold(self.ctx, op, flags, ty, operands).unwrap_or_else(|| {
            let mut insts = self.plan.insts.borrow_mut();
            insts.push(Planned {
                op,
                flags,
                ty,
                operands: operands.into(),
            });
            Value::arg(FIRST_PLANNED + insts.len() - 1)
        })
    }

    /// A constant of the instruction's type.
    #[inline]
    pub(super) fn constant(&self, number: i128) -> Value {
        self.ctx.int(self.ty, number)
    }

    /// A constant of the type of `model`.
    #[inline]
    pub(super) fn like(&self, model: Value, number: i128) -> Value {
        self.ctx.int(self.type_of(model), number)
    }

    pub(super) fn binary_with(&self, op: BinaryOp, flags: Flags, x: Value, y: Value) -> Value {
        self.plan(Op::Binary(op), flags, self.type_of(x), &[x, y])
    }

    pub(super) fn binary(&self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.binary_with(op, Flags::empty(), x, y)
    }

    /// `x op number`.
    pub(super) fn by(&self, op: BinaryOp, x: Value, number: i128) -> Value {
        self.binary(op, x, self.like(x, number))
    }

    pub(super) fn not(&self, x: Value) -> Value {
        self.by(BinaryOp::Xor, x, -1)
    }

    /// The condition `x` if `truth`, and otherwise its opposite.
    pub(super) fn equal_to(&self, x: Value, truth: bool) -> Value {
        if truth { x } else { self.not(x) }
    }

    pub(super) fn negate(&self, x: Value) -> Value {
        self.binary(BinaryOp::Sub, self.like(x, 0), x)
    }

    pub(super) fn compare(&self, predicate: IntPredicate, x: Value, y: Value) -> Value {
        self.plan(Op::ICmp(predicate), Flags::empty(), Type::I1, &[x, y])
    }

    /// `x predicate number`.
    pub(super) fn compare_to(&self, predicate: IntPredicate, x: Value, number: i128) -> Value {
        self.compare(predicate, x, self.like(x, number))
    }

    /// Whether `x` lies in `range`.
    pub(super) fn test(&self, x: Value, range: IntRange) -> Value {
        match range.as_comparison() {
            Some((predicate, bound)) => self.compare_to(predicate, x, bound.into()),
            None if range.is_full() => Value::TRUE,
            None => {
                let offset = self.by(BinaryOp::Add, x, -i128::from(range.first()));
                self.compare_to(IntPredicate::Ult, offset, i128::from(range.span()) + 1)
            }
        }
    }

    pub(super) fn select(&self, condition: Value, x: Value, y: Value) -> Value {
        self.plan(Op::Select, Flags::empty(), self.type_of(x), &[condition, x, y])
    }

    /// `x` cut to `ty`, or extended to it by `extension`.
    pub(super) fn resize(&self, extension: CastOp, x: Value, ty: Type) -> Value {
        let cast = if Some(self.width_of(x)) > ty.int_width() {
            CastOp::Trunc
        } else {
            extension
        };
        if self.type_of(x) == ty {
            x
        } else {
            self.plan(Op::Cast(cast), Flags::empty(), ty, &[x])
        }
    }

    /// A call to an intrinsic that gives the type of its first argument.
    pub(super) fn intrinsic(&self, known: Intrinsic, args: &[Value]) -> Value {
        let params: SmallVec<[Type; 3]> = args.iter().map(|&arg| self.type_of(arg)).collect();
        // A plan that is thrown away must leave no declaration behind.
        if self.walk.is_none() {
            return self.plan(Op::Unreachable, Flags::empty(), params[0], &[]);
        }
        let callee = self.ctx.declare_intrinsic(known, params[0], &params);
        let operands: SmallVec<[Value; 4]> = std::iter::once(callee.into()).chain(args.iter().copied()).collect();
        let op = Op::Call(self.ctx.plain_signature(params[0], &params), TailKind::None);
        self.plan(op, Flags::empty(), params[0], &operands)
    }
}
