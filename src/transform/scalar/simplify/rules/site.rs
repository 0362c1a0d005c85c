//! The instruction that rules are tried on, and the plan of the instructions that are to replace it.

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;

use super::RuleSet;
use super::facts::Surroundings;
use super::language::tables::Opcode;
use super::opcodes::{self, Form, Operation};
use crate::ir::{Context, Flags, FloatPredicate, Function, Intrinsic, Op, TailKind, Type, Value, eval};

/// A planned instruction is named as an argument from this position up, which no function has.
const FIRST_PLANNED: usize = 1 << 28;

/// An instruction that a rule wants made.
pub struct Planned {
    pub op: Op,
    pub flags: Flags,
    pub ty: Type,
    pub operands: SmallVec<[Value; 4]>,
}

/// The instructions that a rule wants made, each after its operands. Rules only read the function.
#[derive(Default)]
pub struct Plan {
    pub insts: RefCell<Vec<Planned>>,
    /// The text of the rule that applied.
    pub rule: Cell<Option<&'static str>>,
}

impl Plan {
    /// The place in the plan of the instruction that `value` stands for.
    #[inline]
    pub fn position(value: Value) -> Option<usize> {
        value.as_arg()?.checked_sub(FIRST_PLANNED)
    }
}

/// An instruction, apart from its operation and operands.
pub struct Site<'a> {
    pub(super) func: &'a Function,
    pub(super) ctx: &'a Context,
    pub(super) flags: Flags,
    pub(super) ty: Type,
    /// None for an instruction that does not exist yet, for which nothing may be planned.
    pub(super) surroundings: Option<Surroundings<'a>>,
    /// A user's rules, which are tried first.
    pub(super) added_rules: Option<&'a RuleSet>,
    pub(super) plan: &'a Plan,
}

impl<'a> Site<'a> {
    #[inline]
    pub fn detached(func: &'a Function, ctx: &'a Context, plan: &'a Plan, flags: Flags, ty: Type) -> Self {
        Self {
            func,
            ctx,
            flags,
            ty,
            surroundings: None,
            added_rules: None,
            plan,
        }
    }

    #[inline]
    pub fn adding(self, added_rules: Option<&'a RuleSet>) -> Self {
        Self { added_rules, ..self }
    }

    #[inline]
    pub(super) fn may_plan(&self) -> bool {
        self.surroundings.is_some()
    }

    #[inline]
    pub(super) fn type_of(&self, value: Value) -> Type {
        match Plan::position(value) {
            Some(position) => self.plan.insts.borrow()[position].ty,
            None => self.func.type_of(self.ctx, value),
        }
    }

    /// Whether `value` goes when this instruction stops using it.
    #[inline]
    pub(super) fn has_one_use(&self, value: Value) -> bool {
        self.func.single_use(value).is_some()
    }

    /// Plans an instruction, or folds it if its operands are constants.
    pub(super) fn plan(&self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Option<Value> {
        if let Some(constant) = self.func.fold(self.ctx, op, flags, ty, operands) {
            return Some(constant);
        }
        if !self.may_plan() {
            return None;
        }
        let mut insts = self.plan.insts.borrow_mut();
        insts.push(Planned {
            op,
            flags,
            ty,
            operands: operands.into(),
        });
        Some(Value::arg(FIRST_PLANNED + insts.len() - 1))
    }

    /// As [`Self::plan`], for an operation of the rule language.
    pub(super) fn build(&self, operation: Operation<'_>, flags: Flags, ty: Type) -> Option<Value> {
        let Operation {
            opcode,
            immediate,
            operands,
        } = operation;
        let always = |truth: bool| Some(self.ctx.int(ty, truth.into()));
        let op = match (opcode, immediate) {
            (Opcode::ICmp, _) => match opcodes::int_predicate(immediate) {
                Some(predicate) => Op::ICmp(predicate),
                None => return always(immediate & 1 == 1),
            },
            (Opcode::FCmp, 0 | 15) => return always(immediate == 15),
            (Opcode::FCmp, _) => Op::FCmp(*FloatPredicate::ALL.get(immediate as usize)?),
            (Opcode::PtrAdd, scale) => Op::PtrAdd { scale },
            _ => match opcodes::form(opcode)? {
                Form::Instruction(op) => op,
                Form::Call(intrinsic) => return self.call(intrinsic, flags, ty, operands),
            },
        };
        let has_no_flags = op == Op::Select && !self.ctx.scalar_type(ty).is_float();
        self.plan(op, if has_no_flags { Flags::empty() } else { flags }, ty, operands)
    }

    pub(super) fn call(&self, intrinsic: Intrinsic, flags: Flags, ty: Type, args: &[Value]) -> Option<Value> {
        if let Some(constant) = eval::fold_intrinsic(self.ctx, intrinsic, flags, ty, args) {
            return Some(constant);
        }
        if !self.may_plan() {
            return None;
        }
        let params: SmallVec<[Type; 3]> = args.iter().map(|&arg| self.type_of(arg)).collect();
        let mut operands = SmallVec::<[Value; 4]>::from_slice(args);
        operands.insert(0, self.ctx.declare_intrinsic(intrinsic, ty, &params).into());
        let op = Op::Call(self.ctx.plain_signature(ty, &params), TailKind::None);
        self.plan(op, flags, ty, &operands)
    }
}
