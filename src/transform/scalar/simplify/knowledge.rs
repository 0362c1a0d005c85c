//! What the walk knows of each value: what its definition says, and what the branches on the way here have tested.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::analysis::value_facts::{Constraint, IntFacts, IntRange, facts_from_operands, leaf_facts, tracked_width};
use crate::ir::{BinaryOp, CastOp, Context, Flags, Function, Inst, IntPredicate, Intrinsic, Op, Value, ValueKind};

/// How many of the assumptions about one value are searched, the newest first.
const ASSUMPTION_BUDGET: usize = 8;
/// How many steps a chain of inequalities may have.
const CHAIN_BUDGET: u32 = 3;

/// Places in the two lists of [`Knowledge`], counted from 1; 0 stands for none.
#[derive(Clone, Copy, Default)]
struct Slot {
    defined: u32,
    assumed: u32,
}

struct Assumption {
    slot: u32,
    /// The previous assumption about the same value.
    older: u32,
    constraint: Constraint,
    /// For an integer, all that is known once this is assumed.
    facts: Option<IntFacts>,
    /// The constant that the value then is.
    constant: Option<Value>,
}

#[derive(Default)]
pub struct Knowledge {
    args: usize,
    /// One for each argument, and then one for each instruction.
    slots: Vec<Slot>,
    defined: Vec<IntFacts>,
    /// A stack that follows the walk down the dominator tree.
    assumed: Vec<Assumption>,
    /// How many of those say what a value is.
    equalities: usize,
    /// Whether the walk has come by a select.
    pub has_selects: bool,
}

impl Knowledge {
    pub fn reset(&mut self, func: &Function) {
        self.args = func.params().len();
        self.slots.clear();
        self.defined.clear();
        self.assumed.clear();
        (self.equalities, self.has_selects) = (0, false);
        self.grow(func);
    }

    /// Makes room for the instructions that have been added.
    pub fn grow(&mut self, func: &Function) {
        self.slots.resize(self.args + func.inst_capacity(), Slot::default());
    }

    #[inline]
    fn index(&self, value: Value) -> Option<usize> {
        match value.kind() {
            ValueKind::Inst(inst) => Some(self.args + inst.index()),
            ValueKind::Arg(position) => Some(position),
            _ => None,
        }
    }

    #[inline]
    fn slot(&self, value: Value) -> Slot {
        self.index(value).map_or(Slot::default(), |index| self.slots[index])
    }

    #[inline]
    fn assumption(&self, place: u32) -> Option<&Assumption> {
        self.assumed.get((place as usize).wrapping_sub(1))
    }

    /// What is known here of an integer of a tracked width.
    #[inline]
    pub fn facts(&self, func: &Function, ctx: &Context, value: Value) -> IntFacts {
        let slot = self.slot(value);
        (self.assumption(slot.assumed).and_then(|newest| newest.facts))
            .or_else(|| self.defined.get((slot.defined as usize).wrapping_sub(1)).copied())
            .unwrap_or_else(|| leaf_facts(ctx, func, value))
    }

    /// Works out and keeps the facts of an integer instruction, which hold wherever its result is used.
    #[inline]
    pub fn define(&mut self, func: &Function, ctx: &Context, inst: Inst) -> IntFacts {
        let mut facts = facts_from_operands(ctx, func, inst, |operand| self.facts(func, ctx, operand));
        let slot = &mut self.slots[self.args + inst.index()];
        if let Some(earlier) = self.defined.get_mut((slot.defined as usize).wrapping_sub(1)) {
            facts = facts.intersect(earlier);
            *earlier = facts;
        } else if !facts.is_unknown() {
            self.defined.push(facts);
            slot.defined = self.defined.len() as u32;
        }
        facts
    }

    /// Drops the facts of `inst` and all that were drawn from them.
    ///
    /// Facts say nothing of poison, so they no longer hold once an instruction gives a value where it gave poison.
    pub fn forget(&mut self, func: &Function, inst: Inst) {
        self.forget_own(inst);
        let mut pending = SmallVec::<[Inst; 8]>::from_elem(inst, 1);
        while let Some(inst) = pending.pop() {
            let had_facts = |user: &Inst| std::mem::take(&mut self.slots[self.args + user.index()].defined) != 0;
            pending.extend(func.users(inst).filter(had_facts));
        }
    }

    /// Drops the facts of an instruction from which none have been drawn yet.
    #[inline]
    pub fn forget_own(&mut self, inst: Inst) {
        self.slots[self.args + inst.index()].defined = 0;
    }

    /// How many assumptions hold.
    #[inline]
    pub fn depth(&self) -> usize {
        self.assumed.len()
    }

    /// Takes back all but the first `depth` assumptions.
    #[inline]
    pub fn retreat(&mut self, depth: usize) {
        for assumption in self.assumed.drain(depth..).rev() {
            self.slots[assumption.slot as usize].assumed = assumption.older;
            self.equalities -= usize::from(assumption.constant.is_some());
        }
    }

    pub fn assume(&mut self, func: &Function, ctx: &Context, value: Value, constraint: Constraint) {
        let Some(index) = self.index(value) else { return };
        // What only the test uses is asked about again only if something is merged into it, as a load may be.
        let gains_no_uses = value
            .as_inst()
            .is_none_or(|inst| matches!(func.op(inst), Op::ICmp(_) | Op::Call(..) | Op::Phi));
        if gains_no_uses && func.single_use(value).is_some() {
            return;
        }
        let facts_of = |value| self.facts(func, ctx, value);
        let facts = tracked_width(func.type_of(ctx, value)).map(|_| constraint.apply(&facts_of(value), facts_of));
        let constant = match (&facts, constraint) {
            (Some(facts), _) => facts
                .as_constant()
                .map(|bits| ctx.int(func.type_of(ctx, value), bits.into())),
            (None, Constraint::Relation(IntPredicate::Eq, other)) => ctx.is_zero(other).then_some(other),
            _ => None,
        };
        self.equalities += usize::from(constant.is_some());
        self.assumed.push(Assumption {
            slot: index as u32,
            older: self.slots[index].assumed,
            constraint,
            facts,
            constant,
        });
        self.slots[index].assumed = self.assumed.len() as u32;
    }

    /// What branches have shown `value` to be: a constant, or one side of a select. A pointer is only ever replaced
    /// by null, since another that is equal to it may point to a different object.
    #[inline]
    pub fn substitute(&self, func: &Function, value: Value) -> Option<Value> {
        let constant = |value| self.assumption(self.slot(value).assumed)?.constant;
        constant(value).or_else(|| {
            let select = value
                .as_inst()
                .filter(|&inst| self.has_selects && matches!(func.op(inst), Op::Select))?;
            Some(func.operand(
                select,
                if constant(func.operand(select, 0))? == Value::TRUE {
                    1
                } else {
                    2
                },
            ))
        })
    }

    /// Whether any operand of `inst` has a [substitute](Self::substitute).
    #[inline]
    pub fn may_substitute(&self, func: &Function, inst: Inst) -> bool {
        self.equalities > 0
            && func
                .operands(inst)
                .iter()
                .any(|&operand| self.substitute(func, operand).is_some())
    }

    #[inline]
    fn constraints(&self, value: Value) -> impl Iterator<Item = Constraint> + '_ {
        std::iter::successors(self.assumption(self.slot(value).assumed), |newer| {
            self.assumption(newer.older)
        })
        .take(ASSUMPTION_BUDGET)
        .map(|assumption| assumption.constraint)
    }

    #[inline]
    fn search(&self, value: Value, question: Constraint) -> Option<bool> {
        self.constraints(value)
            .find_map(|constraint| constraint.decides(question))
    }

    /// As [`Self::facts`], with what has been assumed of the operand of `value` since that was defined.
    #[inline]
    fn fresh_facts(&self, func: &Function, ctx: &Context, value: Value) -> IntFacts {
        let facts = self.facts(func, ctx, value);
        match (value.as_inst(), func.definition(value)) {
            (
                Some(inst),
                Some((Op::Binary(_) | Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc), &[source, ..])),
            ) if self.slot(source).assumed != 0 => facts.intersect(&facts_from_operands(ctx, func, inst, |operand| {
                self.facts(func, ctx, operand)
            })),
            _ => facts,
        }
    }

    /// Whether the integer `value` lies in `range` here, if that is known.
    #[inline]
    pub fn lies_in(&self, func: &Function, ctx: &Context, value: Value, range: IntRange) -> Option<bool> {
        self.fresh_facts(func, ctx, value)
            .lies_in(range)
            .or_else(|| self.search(value, Constraint::Within(range)))
    }

    /// Whether `x predicate y` holds here, if that is known.
    pub fn decide(&self, func: &Function, ctx: &Context, predicate: IntPredicate, x: Value, y: Value) -> Option<bool> {
        match Constraint::of_comparison(ctx, predicate, y) {
            Constraint::Within(range) => self.lies_in(func, ctx, x, range),
            relation => self.search(x, relation).or_else(|| {
                tracked_width(func.type_of(ctx, x))?;
                (self
                    .fresh_facts(func, ctx, x)
                    .compare(predicate, &self.fresh_facts(func, ctx, y)))
                .or_else(|| self.decide_by_chain(func, ctx, predicate, x, y))
            }),
        }
    }

    /// Decides a comparison by a short chain of values in rising order, as `i - 1 < i < min(n, m) <= n` is.
    fn decide_by_chain(
        &self,
        func: &Function,
        ctx: &Context,
        predicate: IntPredicate,
        x: Value,
        y: Value,
    ) -> Option<bool> {
        use IntPredicate::*;
        let rises = |low, high, strictly: bool| {
            self.rises(
                func,
                ctx,
                predicate.is_signed(),
                [low, high],
                strictly.into(),
                CHAIN_BUDGET,
            )
        };
        let (low, high, truth) = match predicate.unsigned() {
            Ult => (x, y, true),
            Uge => (x, y, false),
            Ugt => (y, x, true),
            Ule => (y, x, false),
            _ => return None,
        };
        if rises(low, high, true) {
            Some(truth)
        } else {
            rises(high, low, false).then_some(!truth)
        }
    }

    /// Whether `high` is known to exceed `low` by at least `gap`.
    fn rises(
        &self,
        func: &Function,
        ctx: &Context,
        signed: bool,
        [low, high]: [Value; 2],
        gap: i64,
        depth: u32,
    ) -> bool {
        if low == high || depth == 0 {
            return low == high && gap <= 0;
        }
        let through = |middle: Value, step: i64| {
            !middle.is_constant() && self.rises(func, ctx, signed, [middle, high], gap - step, depth - 1)
        };
        let by_branch = |constraint| match constraint {
            Constraint::Relation(order, middle) if order.is_signed() == signed => match order.unsigned() {
                IntPredicate::Ult => through(middle, 1),
                IntPredicate::Ule => through(middle, 0),
                _ => false,
            },
            _ => false,
        };
        if self.constraints(low).any(by_branch) {
            return true;
        }
        let Some(inst) = low.as_inst() else { return false };
        match (func.op(inst), func.operands(inst)) {
            // Wrapping upwards only makes a sum less.
            (Op::Binary(BinaryOp::Add), &[from, by]) => {
                ctx.as_i64(by).and_then(|by| i32::try_from(by).ok()).is_some_and(|by| {
                    let stays = || match signed {
                        true => func.flags(inst).contains(Flags::NSW),
                        false => self.facts(func, ctx, from).unsigned_min() >= by.unsigned_abs().into(),
                    };
                    (by >= 0 || stays()) && through(from, -i64::from(by))
                })
            }
            (Op::Binary(BinaryOp::LShr | BinaryOp::UDiv), &[from, _]) => !signed && through(from, 0),
            (Op::Binary(BinaryOp::Sub), &[from, _]) => {
                !signed && func.flags(inst).contains(Flags::NUW) && through(from, 0)
            }
            (Op::Binary(BinaryOp::And), &[x, y]) => !signed && (through(x, 0) || through(y, 0)),
            (Op::Binary(BinaryOp::URem), &[_, divisor]) => !signed && through(divisor, 1),
            (Op::Call(..), &[_, x, y]) => {
                let least = if signed { Intrinsic::SMin } else { Intrinsic::UMin };
                func.intrinsic(ctx, inst) == Some(least) && (through(x, 0) || through(y, 0))
            }
            _ => false,
        }
    }

    /// The flags that `inst` lacks though the facts of its operands prove them.
    #[inline]
    pub fn provable_flags(&self, func: &Function, ctx: &Context, inst: Inst) -> Flags {
        use BinaryOp::*;
        let (facts, has) = (|value| self.facts(func, ctx, value), func.flags(inst));
        let flag = |flag, holds| if holds { flag } else { Flags::empty() };
        let proved = match (func.op(inst), func.operands(inst)) {
            (Op::Binary(op @ (Add | Sub | Mul | Shl)), &[x, y]) if !has.contains(Flags::NUW | Flags::NSW) => {
                let (x, y) = (facts(x), facts(y));
                let rises = op != Sub && has.contains(Flags::NSW) && x.is_non_negative() && y.is_non_negative();
                x.wrap_flags(op, &y) | flag(Flags::NUW, rises)
            }
            (Op::Binary(Or), &[x, y]) => flag(
                Flags::DISJOINT,
                facts(x).possible_ones() & facts(y).possible_ones() == 0,
            ),
            (Op::Binary(LShr | AShr), &[x, y]) => flag(
                Flags::EXACT,
                facts(y).unsigned_max() <= facts(x).trailing_zeros().into(),
            ),
            (Op::Cast(CastOp::ZExt), &[x]) => flag(Flags::NNEG, facts(x).is_non_negative()),
            (Op::Cast(CastOp::Trunc), &[x]) => (tracked_width(func.type_of(ctx, x)).and(func.ty(inst).int_width()))
                .map_or(Flags::empty(), |width| facts(x).truncation_flags(width)),
            _ => Flags::empty(),
        };
        proved - has
    }
}
