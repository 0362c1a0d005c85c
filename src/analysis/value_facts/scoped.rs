//! Value facts for a pass that walks down the dominator tree and changes the function as it goes.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::comparisons::{self, Knowledge};
use super::conditions::{Constraint, for_each_consequence, for_each_edge_consequence};
use super::int::{IntFacts, tracked_width};
use super::range::IntRange;
use super::transfer::{facts_from_operands, leaf_facts};
use crate::ir::{BinaryOp, CastOp, Context, Edge, Flags, Function, Inst, IntPredicate, Op, Value};

/// How many of the assumptions about one value are searched, the newest first.
const ASSUMPTION_BUDGET: usize = 8;

/// Where a value's facts are in the two lists of [`ScopedFacts`], counted from 1; 0 stands for none.
#[derive(Clone, Copy, Default)]
struct Entry {
    defined: u32,
    assumed: u32,
}

struct Assumption {
    /// The index of the value's entry.
    subject: u32,
    /// The previous assumption about the same value.
    older: u32,
    constraint: Constraint,
    /// For an integer, all that is known once this is assumed.
    facts: Option<IntFacts>,
    /// The constant that the value then is.
    constant: Option<Value>,
}

/// The incremental form of [`ValueFacts`](super::ValueFacts), in which each question takes constant time.
///
/// The pass [defines](Self::define) each integer as it comes by it, [assumes](Self::assume_edge) the edge into each
/// block that has only one, and [retreats](Self::retreat) when it leaves that block's subtree.
#[derive(Default)]
pub struct ScopedFacts {
    arg_count: usize,
    /// One for each argument, and then one for each instruction.
    entries: Vec<Entry>,
    defined: Vec<IntFacts>,
    /// A stack that follows the walk down the dominator tree.
    assumed: Vec<Assumption>,
    /// How many of those say that a value is a constant.
    constant_count: usize,
}

impl Knowledge for ScopedFacts {
    #[inline]
    fn int(&self, ctx: &Context, func: &Function, value: Value) -> IntFacts {
        self.facts(ctx, func, value)
    }

    #[inline]
    fn constraints(&self, value: Value) -> impl Iterator<Item = Constraint> {
        let newest = self.assumption(self.entry(value).assumed);
        std::iter::successors(newest, |newer| self.assumption(newer.older))
            .take(ASSUMPTION_BUDGET)
            .map(|assumption| assumption.constraint)
    }
}

impl ScopedFacts {
    /// Starts on `func` with no knowledge, reusing the memory.
    pub fn reset(&mut self, func: &Function) {
        self.arg_count = func.params().len();
        self.entries.clear();
        self.defined.clear();
        self.assumed.clear();
        self.constant_count = 0;
        self.grow(func);
    }

    /// Makes room for the instructions that have been added. Call it before asking about any of them.
    pub fn grow(&mut self, func: &Function) {
        self.entries
            .resize(self.arg_count + func.inst_capacity(), Entry::default());
    }

    #[inline]
    fn index(&self, value: Value) -> Option<usize> {
        match value.as_inst() {
            Some(inst) => Some(self.arg_count + inst.index()),
            None => value.as_arg(),
        }
    }

    #[inline]
    fn entry(&self, value: Value) -> Entry {
        self.index(value).map_or(Entry::default(), |index| self.entries[index])
    }

    #[inline]
    fn assumption(&self, number: u32) -> Option<&Assumption> {
        self.assumed.get((number as usize).wrapping_sub(1))
    }

    /// What is known here of an integer. Panics unless its type has a [`tracked_width`].
    #[inline]
    pub fn facts(&self, ctx: &Context, func: &Function, value: Value) -> IntFacts {
        let entry = self.entry(value);
        if let Some(facts) = self.assumption(entry.assumed).and_then(|newest| newest.facts) {
            return facts;
        }
        match self.defined.get((entry.defined as usize).wrapping_sub(1)) {
            Some(&facts) => facts,
            None => leaf_facts(ctx, func, value),
        }
    }

    /// Whether the integer `value` lies in `range` here, if that is known.
    #[inline]
    pub fn lies_in(&self, ctx: &Context, func: &Function, value: Value, range: IntRange) -> Option<bool> {
        comparisons::lies_in(ctx, func, self, value, range)
    }

    /// Whether `x predicate y` holds here, if that is known.
    #[inline]
    pub fn decide(&self, ctx: &Context, func: &Function, predicate: IntPredicate, x: Value, y: Value) -> Option<bool> {
        comparisons::decide(ctx, func, self, predicate, x, y)
    }

    /// The constant that an assumption has shown `value` to be. For a pointer that can only be null, since another
    /// that is equal to it may point to a different object.
    #[inline]
    pub fn assumed_constant(&self, value: Value) -> Option<Value> {
        self.assumption(self.entry(value).assumed)?.constant
    }

    /// Whether any value has an [assumed constant](Self::assumed_constant).
    #[inline]
    pub fn has_assumed_constants(&self) -> bool {
        self.constant_count > 0
    }

    /// The flags that the integer `inst` lacks though the facts of its operands prove them.
    #[inline]
    pub fn provable_flags(&self, ctx: &Context, func: &Function, inst: Inst) -> Flags {
        use BinaryOp::*;
        let facts = |value| self.facts(ctx, func, value);
        let present = func.flags(inst);
        let mut proved = Flags::empty();
        match (func.op(inst), func.operands(inst)) {
            (Op::Binary(op @ (Add | Sub | Mul | Shl)), &[x, y]) if !present.contains(Flags::NUW | Flags::NSW) => {
                let (x, y) = (facts(x), facts(y));
                proved = x.wrap_flags(op, &y);
                if op != Sub && present.contains(Flags::NSW) && x.is_non_negative() && y.is_non_negative() {
                    proved |= Flags::NUW;
                }
            }
            (Op::Binary(Or), &[x, y]) => {
                proved.set(
                    Flags::DISJOINT,
                    facts(x).possible_ones() & facts(y).possible_ones() == 0,
                );
            }
            (Op::Binary(LShr | AShr), &[x, y]) => {
                proved.set(
                    Flags::EXACT,
                    facts(y).unsigned_max() <= facts(x).trailing_zeros().into(),
                );
            }
            (Op::Cast(CastOp::ZExt), &[x]) => proved.set(Flags::NNEG, facts(x).is_non_negative()),
            (Op::Cast(CastOp::Trunc), &[x]) if tracked_width(func.type_of(ctx, x)).is_some() => {
                if let Some(width) = func.ty(inst).int_width() {
                    proved = facts(x).truncation_flags(width);
                }
            }
            _ => {}
        }
        proved - present
    }

    /// Works out and keeps the facts of an integer instruction, which hold wherever its result is used.
    #[inline]
    pub fn define(&mut self, ctx: &Context, func: &Function, inst: Inst) -> IntFacts {
        let mut facts = facts_from_operands(ctx, func, inst, |operand| self.facts(ctx, func, operand));
        let entry = &mut self.entries[self.arg_count + inst.index()];
        if let Some(earlier) = self.defined.get_mut((entry.defined as usize).wrapping_sub(1)) {
            facts = facts.intersect(earlier);
            *earlier = facts;
        } else if !facts.is_unknown() {
            self.defined.push(facts);
            entry.defined = self.defined.len() as u32;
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
            for user in func.users(inst) {
                if self.entry(user.into()).defined != 0 {
                    self.forget_own(user);
                    pending.push(user);
                }
            }
        }
    }

    /// Drops the facts of an instruction from which none have been drawn yet.
    #[inline]
    pub fn forget_own(&mut self, inst: Inst) {
        self.entries[self.arg_count + inst.index()].defined = 0;
    }

    /// Takes it that control has come along `edge`.
    pub fn assume_edge(&mut self, ctx: &Context, func: &Function, edge: Edge) {
        for_each_edge_consequence(ctx, func, edge, &mut |value, constraint| {
            self.assume(ctx, func, value, constraint)
        });
    }

    /// Takes the `i1` `condition` to be `truth`.
    pub fn assume_condition(&mut self, ctx: &Context, func: &Function, condition: Value, truth: bool) {
        for_each_consequence(ctx, func, condition, truth, &mut |value, constraint| {
            self.assume(ctx, func, value, constraint)
        });
    }

    fn assume(&mut self, ctx: &Context, func: &Function, value: Value, constraint: Constraint) {
        let Some(index) = self.index(value) else { return };
        // What only the test uses is asked about again only if something is merged into it, as a load may be.
        let gains_no_uses = value
            .as_inst()
            .is_none_or(|inst| matches!(func.op(inst), Op::ICmp(_) | Op::Call(..) | Op::Phi));
        if gains_no_uses && func.single_use(value).is_some() {
            return;
        }
        let ty = func.type_of(ctx, value);
        let facts_of = |value| self.facts(ctx, func, value);
        let facts = tracked_width(ty).map(|_| constraint.apply(&facts_of(value), facts_of));
        let constant = match (&facts, constraint) {
            (Some(facts), _) => facts.as_constant().map(|bits| ctx.int(ty, bits.into())),
            (None, Constraint::Relation(IntPredicate::Eq, other)) if ctx.is_zero(other) => Some(other),
            _ => None,
        };
        self.constant_count += usize::from(constant.is_some());
        self.assumed.push(Assumption {
            subject: index as u32,
            older: self.entries[index].assumed,
            constraint,
            facts,
            constant,
        });
        self.entries[index].assumed = self.assumed.len() as u32;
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
            self.entries[assumption.subject as usize].assumed = assumption.older;
            self.constant_count -= usize::from(assumption.constant.is_some());
        }
    }
}
