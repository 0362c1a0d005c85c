//! The answers to a rule's questions. This is all that rules ask of the analyses and of the target.
//!
//! Away from a walk the function may be unfinished, so no facts are then drawn from phis.

use super::language::tables::{Kind, Question, Term};
use super::matcher::Matcher;
use super::opcodes::{self, Form};
use super::{Site, numbers, resizing, simplify_to_value};
use crate::analysis::value_facts::{self, IntFacts, ScopedFacts, tracked_width};
use crate::ir::eval::{LaneKind, LaneOp};
use crate::ir::{BinaryOp, CastOp, Flags, IntPredicate, Intrinsic, Op, Type, Value};
use crate::target::Target;

/// How many operations are looked through for the bits of a vector or a wide integer.
const BITS_DEPTH: u32 = 3;
/// How many levels of selects a choice of numbers may have.
const CHOICE_DEPTH: u32 = 1;

/// What is at hand for an instruction that a walk has come to.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    known: &'a ScopedFacts,
    target: &'a dyn Target,
}

impl<'a> Site<'a> {
    #[inline]
    pub fn knowing(self, known: &'a ScopedFacts, target: &'a dyn Target) -> Self {
        Self {
            surroundings: Some(Surroundings { known, target }),
            ..self
        }
    }

    /// Whether floats round to nearest, keep their denormals and raise nothing that can be seen.
    pub(super) fn has_default_float_environment(&self) -> bool {
        self.func.rules(self.ctx).have_default_floats()
    }

    /// Whether the machine computes well in `ty`, or in its lanes.
    pub(super) fn is_legal(&self, ty: Type) -> bool {
        match (self.surroundings, self.ctx.scalar_type(ty).int_width()) {
            (Some(surroundings), Some(width)) => surroundings.target.is_legal_int(width),
            _ => false,
        }
    }

    #[inline]
    fn facts(&self, value: Value) -> Option<IntFacts> {
        let (func, ctx) = (self.func, self.ctx);
        tracked_width(func.type_of(ctx, value))?;
        let leaf = |value| value_facts::leaf_facts(ctx, func, value);
        Some(match (self.surroundings, value.as_inst()) {
            (Some(surroundings), _) => surroundings.known.facts(ctx, func, value),
            (None, Some(inst)) if !matches!(func.op(inst), Op::Phi | Op::Select) => {
                value_facts::facts_from_operands(ctx, func, inst, leaf)
            }
            _ => leaf(value),
        })
    }

    /// The bits that may be 1 in `value`, or in any of its lanes. The analyses know only scalars of at most 64 bits, so
    /// others are followed through masks and shifts, which is how they are put together.
    fn maybe_ones(&self, value: Value, width: u32, depth: u32) -> u128 {
        if let Some(facts) = self.facts(value) {
            return facts.possible_ones().into();
        }
        let all = numbers::all_ones(width);
        let Some((op, operands)) = self.func.definition(value).filter(|_| depth > 0) else {
            return numbers::bits_of(self.ctx, value).unwrap_or(all);
        };
        let inner = |index: usize| self.maybe_ones(operands[index], width, depth - 1);
        let amount = || numbers::bits_of(self.ctx, operands[1]).filter(|&amount| amount < width.into());
        match op {
            Op::Binary(BinaryOp::And) => inner(0) & inner(1),
            Op::Binary(BinaryOp::Or | BinaryOp::Xor) => inner(0) | inner(1),
            Op::Binary(BinaryOp::Shl) => amount().map_or(all, |amount| inner(0) << amount & all),
            Op::Binary(BinaryOp::LShr) => amount().map_or(all, |amount| inner(0) >> amount),
            Op::Cast(CastOp::ZExt) => match self.ctx.scalar_type(self.type_of(operands[0])).int_width() {
                Some(narrow) => self.maybe_ones(operands[0], narrow, depth - 1),
                None => all,
            },
            _ => all,
        }
    }

    /// Which of `nuw` and `nsw` hold for cutting `value` to `width` bits.
    pub(super) fn truncation_flags(&self, value: Value, width: u32) -> Flags {
        match self.facts(value) {
            Some(facts) if width < facts.width() => facts.truncation_flags(width),
            _ => Flags::empty(),
        }
    }

    /// Whether `x predicate y` holds here, if that is known.
    pub fn decide(&self, predicate: IntPredicate, x: Value, y: Value) -> Option<bool> {
        let (func, ctx) = (self.func, self.ctx);
        let ty = func.type_of(ctx, x);
        if x.is_constant() && y.is_constant() {
            let folded = func.fold(ctx, Op::ICmp(predicate), Flags::empty(), Type::I1, &[x, y])?;
            return Some(ctx.as_u64(folded)? == 1);
        }
        if ty.is_ptr() && predicate.is_equality() && ctx.is_zero(y) && self.is_non_null(x) {
            return Some(predicate == IntPredicate::Ne);
        }
        match self.surroundings {
            Some(surroundings) => surroundings.known.decide(ctx, func, predicate, x, y),
            None => self.facts(x)?.compare(predicate, &self.facts(y)?),
        }
    }

    /// Whether conditions alone pick `value` from a few constant integers, as they do the result of a partial order.
    fn is_choice_of_numbers(&self, value: Value, depth: u32) -> bool {
        match self.func.definition(value) {
            Some((Op::Cast(CastOp::ZExt | CastOp::SExt), &[source])) => self.type_of(source) == Type::I1,
            Some((Op::Select, &[_, if_true, if_false])) if depth > 0 => {
                self.is_choice_of_numbers(if_true, depth - 1) && self.is_choice_of_numbers(if_false, depth - 1)
            }
            Some(_) => false,
            None => self.ctx.as_int(value).is_some(),
        }
    }

    fn is_non_null(&self, pointer: Value) -> bool {
        let may_reach_phi = matches!(
            self.func.definition(pointer),
            Some((Op::Phi | Op::Select | Op::PtrAdd { .. }, _))
        );
        (self.may_plan() || !may_reach_phi) && value_facts::is_non_null(self.ctx, self.func, pointer)
    }
}

impl Matcher<'_> {
    pub fn answer(&self, question: Question, term: &Term) -> Option<u128> {
        let site = self.site;
        let (func, ctx) = (site.func, site.ctx);
        let subject = self.term(term.args[0]);
        let ty = self.type_of(subject);
        let scalar = |index: usize| self.scalar(self.term(term.args[index]));
        let holds = match question {
            Question::Width => return numbers::literal(ctx, Kind::Int(self.width(ty)?.into()), self.type_of(term)),
            Question::MaybeOnes => return Some(site.maybe_ones(self.value(subject)?, ty.int_width()?, BITS_DEPTH)),
            Question::KnownOnes => {
                return Some(site.facts(self.value(subject)?).map_or(0, |facts| facts.ones().into()));
            }
            Question::IsNormalPowerOfTwo => self.is_normal_power_of_two(self.number(subject)?, ty)?,
            Question::Decide => self.decide(subject)?,
            Question::Known => self.decide(subject) == Some(true),
            Question::Implied => {
                let truth = scalar(1)?;
                let truth = ctx.as_u64(truth)? == 1;
                value_facts::implied_condition(ctx, func, scalar(0)?, truth, scalar(2)?)?
            }
            Question::Fits => self.fits(subject) == Some(true),
            Question::NeverPoison => {
                let value = self.value(subject)?;
                (site.may_plan() || value.as_inst().is_none()) && value_facts::is_never_poison(ctx, func, value)
            }
            Question::PoisonOnlyWith => match (scalar(0), scalar(1)) {
                (Some(value), Some(witness)) if site.may_plan() => {
                    value_facts::is_poison_only_with(ctx, func, value, witness)
                }
                _ => false,
            },
            Question::NullIsInvalid => value_facts::null_is_invalid(ctx, func, ty),
            Question::OneUse => site.has_one_use(self.value(subject)?),
            Question::IsConstant => self.value(subject)?.is_constant(),
            Question::Via => true,
            Question::IsVector => site.ty.is_vector(),
            Question::IsLegal => site.is_legal(ty),
            Question::IsCondition => ty == Type::I1,
            Question::Folds => site.may_plan() && self.folds(subject) == Some(true),
            Question::Narrows => resizing::narrows(site, self.value(subject)?),
            Question::Widens => {
                let is_signed = self.argument(term, 1)? == 1;
                resizing::widens(site, self.value(subject)?, is_signed)
            }
        };
        Some(holds.into())
    }

    /// An argument of a question: a matched value, or a scalar constant.
    #[inline]
    fn value(&self, term: &Term) -> Option<Value> {
        match term.kind {
            Kind::Value => Some(self.values[usize::from(term.slot)]),
            _ => self.build(term, Type::VOID),
        }
    }

    /// As [`Self::value`], but none for a vector: what the analyses say of one need not hold lane by lane.
    #[inline]
    fn scalar(&self, term: &Term) -> Option<Value> {
        let value = self.value(term)?;
        let ty = self.site.func.type_of(self.site.ctx, value);
        (!ty.is_vector()).then_some(value)
    }

    #[inline]
    fn comparison(&self, term: &Term) -> Option<(IntPredicate, [Value; 2])> {
        let predicate = opcodes::int_predicate(self.argument(term, 0)? as u32)?;
        let left = self.scalar(self.term(term.args[1]))?;
        let right = self.scalar(self.term(term.args[2]))?;
        Some((predicate, [left, right]))
    }

    fn decide(&self, comparison: &Term) -> Option<bool> {
        let (predicate, [left, right]) = self.comparison(comparison)?;
        if left.is_constant() {
            return self.site.decide(predicate.swapped(), right, left);
        }
        self.site.decide(predicate, left, right)
    }

    /// Whether a comparison would simplify to a value that exists, or to logic on conditions that do.
    fn folds(&self, comparison: &Term) -> Option<bool> {
        let (predicate, operands) = self.comparison(comparison)?;
        let site = self.site;
        let is_choice = operands[1].is_constant() && site.is_choice_of_numbers(operands[0], CHOICE_DEPTH);
        if is_choice || self.decide(comparison).is_some() {
            return Some(true);
        }
        let op = Op::ICmp(predicate);
        Some(simplify_to_value(site.func, site.ctx, op, Flags::empty(), Type::I1, &operands).is_some())
    }

    /// Whether an operation is known to keep the promises of its flags.
    fn fits(&self, operation: &Term) -> Option<bool> {
        let promised = Flags::from_bits_retain(operation.flags);
        if operation.is_number {
            return Some(self.compute(operation, promised).is_some());
        }
        let Kind::Op(opcode) = operation.kind else { return None };
        let site = self.site;
        let first = self.scalar(self.term(operation.args[0]))?;
        let kept = match opcodes::form(opcode)? {
            Form::Instruction(Op::Cast(CastOp::Trunc)) => {
                site.truncation_flags(first, self.type_of(operation).int_width()?)
            }
            Form::Instruction(Op::Binary(op)) => {
                let second = self.scalar(self.term(operation.args[1]))?;
                site.facts(first)?.wrap_flags(op, &site.facts(second)?)
            }
            _ => return None,
        };
        Some(kept.contains(promised))
    }

    fn is_normal_power_of_two(&self, bits: u128, ty: Type) -> Option<bool> {
        /// The classes of `llvm.is.fpclass` for negative and positive normal numbers.
        const NORMAL: u128 = 1 << 3 | 1 << 8;
        /// The bits of a `double` below its exponent.
        const FRACTION: u128 = (1 << 52) - 1;
        let apply = |kind, to, args: &[u128]| {
            let operation = LaneOp::new(self.site.ctx, kind, Flags::empty(), ty, to)?;
            operation.apply(args).ok()
        };
        // Only the formats of at most 64 bits become a `double` exactly.
        if self.width(ty)? > 64 {
            return None;
        }
        let is_normal = apply(LaneKind::Intrinsic(Intrinsic::IsFpClass), Type::I1, &[bits, NORMAL])? == 1;
        Some(is_normal && apply(LaneKind::Cast(CastOp::FpExt), Type::F64, &[bits])? & FRACTION == 0)
    }
}
