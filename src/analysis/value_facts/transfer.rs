//! The facts of an instruction's result, from those of its operands.

use super::conditions::for_each_edge_consequence;
use super::definedness::{is_never_poison, is_non_null};
use super::int::{IntFacts, tracked_width};
use super::range::IntRange;
use super::signs::is_never_negative;
use crate::ir::eval::checked_operation;
use crate::ir::{
    Attributes, BinaryOp, CastOp, Context, Edge, Flags, Function, Inst, IntPredicate, Intrinsic, MdKind, Op, Value,
    ValueKind,
};

/// How many instructions [`int_facts`] may look at.
const STEP_BUDGET: u32 = 32;
/// How long a chain of operands it may follow.
const DEPTH_BUDGET: u32 = 6;
/// How many inputs a phi may have for them to be looked at.
const PHI_BUDGET: usize = 32;

/// A call to an intrinsic such as `llvm.sadd.with.overflow`, which gives a wrapped result and says if it wrapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CheckedOp {
    /// `add`, `sub` or `mul`.
    pub op: BinaryOp,
    /// The flag that holds where it does not overflow: `nsw` or `nuw`.
    pub no_wrap: Flags,
    /// The first operand.
    pub left: Value,
    /// The second operand.
    pub right: Value,
}

impl CheckedOp {
    /// The operation whose wrapped result `value` is.
    pub fn with_result(ctx: &Context, func: &Function, value: Value) -> Option<Self> {
        Self::with_member(ctx, func, value, 0)
    }

    /// The operation whose overflow bit `value` is.
    pub fn with_overflow_bit(ctx: &Context, func: &Function, value: Value) -> Option<Self> {
        Self::with_member(ctx, func, value, 1)
    }

    fn with_member(ctx: &Context, func: &Function, value: Value, member: u64) -> Option<Self> {
        let (Op::ExtractValue, &[pair, index]) = func.definition(value)? else {
            return None;
        };
        if ctx.as_u64(index) != Some(member) {
            return None;
        }
        let call = pair.as_inst()?;
        let (op, no_wrap) = checked_operation(func.intrinsic(ctx, call)?)?;
        let &[_, left, right] = func.operands(call) else {
            return None;
        };
        Some(Self {
            op,
            no_wrap,
            left,
            right,
        })
    }
}

/// What the instructions that `value` is made of say of it. None unless it is an integer of at most 64 bits.
///
/// It looks at a few instructions and keeps nothing, which suits a pass that is changing the graph.
pub fn int_facts(ctx: &Context, func: &Function, value: Value) -> Option<IntFacts> {
    tracked_width(func.type_of(ctx, value))?;
    Some(search(ctx, func, value, DEPTH_BUDGET, &mut { STEP_BUDGET }))
}

fn search(ctx: &Context, func: &Function, value: Value, depth: u32, budget: &mut u32) -> IntFacts {
    match value.as_inst() {
        Some(inst) if depth > 0 && *budget > 0 => {
            *budget -= 1;
            facts_from_operands(ctx, func, inst, |operand| search(ctx, func, operand, depth - 1, budget))
        }
        _ => leaf_facts(ctx, func, value),
    }
}

/// Whether an integer is sure not to be zero, or a pointer not to be null.
pub fn is_non_zero(ctx: &Context, func: &Function, value: Value) -> bool {
    if let Some(constant) = ctx.as_int(value) {
        return constant.unsigned() != 0;
    }
    match int_facts(ctx, func, value) {
        Some(facts) => facts.is_non_zero(),
        None => is_non_null(ctx, func, value),
    }
}

/// What is known of `value` without looking at any instruction. Panics unless its type has a [`tracked_width`].
#[inline]
pub fn leaf_facts(ctx: &Context, func: &Function, value: Value) -> IntFacts {
    if value.is_constant()
        && let Some(constant) = ctx.as_int(value)
    {
        return IntFacts::constant(constant.width(), constant.unsigned() as u64);
    }
    let width = tracked_width(func.type_of(ctx, value)).expect("facts describe integers of at most 64 bits");
    let unknown = IntFacts::unknown(width);
    match value.kind() {
        ValueKind::Arg(position) => within_range_attribute(ctx, unknown, ctx.param_attrs(func.global(), position)),
        _ => unknown,
    }
}

/// What is known of the result of `inst`, given `facts_of` its operands. Panics unless its type has a
/// [`tracked_width`]; `facts_of` is only asked about values whose types have one.
pub fn facts_from_operands(
    ctx: &Context,
    func: &Function,
    inst: Inst,
    mut facts_of: impl FnMut(Value) -> IntFacts,
) -> IntFacts {
    let width = tracked_width(func.ty(inst)).expect("facts describe integers of at most 64 bits");
    let unknown = IntFacts::unknown(width);
    let flags = func.flags(inst);
    match (func.op(inst), func.operands(inst)) {
        (Op::Binary(op), &[left, right]) => facts_of(left).binary(op, flags, &facts_of(right)),
        (Op::Cast(CastOp::ZExt), &[source]) => {
            let mut narrow = facts_of(source);
            if flags.contains(Flags::NNEG) {
                narrow = narrow.with_bits(1 << (narrow.width() - 1), 0);
            }
            narrow.zero_extend(width)
        }
        (Op::Cast(CastOp::SExt), &[source]) => facts_of(source).sign_extend(width),
        (Op::Cast(CastOp::Trunc), &[source]) if is_tracked(ctx, func, source) => {
            facts_of(source).truncate(width, flags)
        }
        (Op::Select, &[condition, if_true, if_false]) => {
            let first = arm_facts(ctx, func, condition, true, if_true, &mut facts_of);
            first.union(&arm_facts(ctx, func, condition, false, if_false, &mut facts_of))
        }
        (Op::Phi, inputs) if inputs.len() <= PHI_BUDGET => {
            let facts = phi_facts(ctx, func, inst, facts_of).unwrap_or(unknown);
            if facts.signed_min() < 0 && is_never_negative(ctx, func, inst) {
                return facts.with_bits(1 << (width - 1), 0);
            }
            facts
        }
        (Op::Load(_), _) => within_range_metadata(ctx, func, inst, unknown).unwrap_or(unknown),
        (Op::Call(..) | Op::Invoke(_), _) => call_facts(ctx, func, inst, width, facts_of),
        (Op::ExtractValue, _) => match CheckedOp::with_result(ctx, func, inst.into()) {
            Some(checked) => facts_of(checked.left).binary(checked.op, Flags::empty(), &facts_of(checked.right)),
            None => unknown,
        },
        _ => unknown,
    }
}

fn is_tracked(ctx: &Context, func: &Function, value: Value) -> bool {
    tracked_width(func.type_of(ctx, value)).is_some()
}

/// The facts of the `arm` that a select takes where its condition is `truth`.
fn arm_facts(
    ctx: &Context,
    func: &Function,
    condition: Value,
    truth: bool,
    arm: Value,
    facts_of: &mut impl FnMut(Value) -> IntFacts,
) -> IntFacts {
    let facts = facts_of(arm);
    // Two uses of `undef` may differ, so a test of one says nothing of the other.
    if let Some((Op::ICmp(predicate), &[left, right])) = func.definition(condition)
        && left == arm
        && right.is_constant()
        && is_never_poison(ctx, func, arm)
    {
        return facts.given(if truth { predicate } else { predicate.inverse() }, &facts_of(right));
    }
    facts
}

fn within_range_attribute(ctx: &Context, facts: IntFacts, attrs: &Attributes) -> IntFacts {
    match attrs.range() {
        Some((low, high)) => within_half_open(ctx, facts, low, high).unwrap_or(facts),
        None => facts,
    }
}

fn within_half_open(ctx: &Context, facts: IntFacts, low: Value, high: Value) -> Option<IntFacts> {
    let range = IntRange::new(facts.width(), ctx.as_u64(low)?, ctx.as_u64(high)?.wrapping_sub(1));
    Some(facts.within(range))
}

/// `facts` within the intervals of a `!range`, if there is one.
fn within_range_metadata(ctx: &Context, func: &Function, inst: Inst, facts: IntFacts) -> Option<IntFacts> {
    let mut bounds = ctx.md(func.attachment(ctx, inst, MdKind::Range)?).operands();
    let mut all: Option<IntFacts> = None;
    while let (Some(low), Some(high)) = (bounds.next(), bounds.next()) {
        let one = within_half_open(ctx, facts, low.as_value()?, high.as_value()?)?;
        all = Some(all.map_or(one, |all| all.union(&one)));
    }
    all
}

fn call_facts(
    ctx: &Context,
    func: &Function,
    inst: Inst,
    width: u32,
    mut facts_of: impl FnMut(Value) -> IntFacts,
) -> IntFacts {
    let mut facts = IntFacts::unknown(width);
    let Some(call) = func.call(ctx, inst) else {
        return facts;
    };
    if let Some(intrinsic) = call.intrinsic {
        let arg = |position: usize| {
            let arg = *call.args.get(position)?;
            is_tracked(ctx, func, arg).then(|| facts_of(arg))
        };
        facts = intrinsic_facts(intrinsic, width, arg).unwrap_or(facts);
    }
    for attrs in call.ret_attrs() {
        facts = within_range_attribute(ctx, facts, attrs);
    }
    within_range_metadata(ctx, func, inst, facts).unwrap_or(facts)
}

fn intrinsic_facts(known: Intrinsic, width: u32, mut arg: impl FnMut(usize) -> Option<IntFacts>) -> Option<IntFacts> {
    let between = |first, last| IntFacts::unknown(width).within(IntRange::new(width, first, last));
    let mut min_or_max = |predicate| {
        let (a, b) = (arg(0)?, arg(1)?);
        Some(a.union(&b).given(predicate, &a).given(predicate, &b))
    };
    Some(match known {
        Intrinsic::UMin => min_or_max(IntPredicate::Ule)?,
        Intrinsic::UMax => min_or_max(IntPredicate::Uge)?,
        Intrinsic::SMin => min_or_max(IntPredicate::Sle)?,
        Intrinsic::SMax => min_or_max(IntPredicate::Sge)?,
        Intrinsic::SCmp | Intrinsic::UCmp => between(u64::MAX, 1),
        Intrinsic::USubSat => between(0, arg(0)?.unsigned_max()),
        Intrinsic::CtPop => between(0, arg(0)?.possible_ones().count_ones().into()),
        Intrinsic::Abs => {
            let source = arg(0)?;
            let least_is_poison = arg(1)?.is_non_zero();
            let magnitude = u64::max(source.signed_min().unsigned_abs(), source.signed_max().unsigned_abs());
            between(0, magnitude.min((1 << (width - 1)) - u64::from(least_is_poison)))
        }
        Intrinsic::Ctlz | Intrinsic::Cttz => {
            let source = arg(0)?;
            let has_one = source.is_non_zero() || arg(1)?.is_non_zero();
            let most = width - u32::from(has_one);
            let least = match known {
                Intrinsic::Ctlz => source.unsigned_max().leading_zeros() - (64 - width),
                _ => 0,
            };
            between(least.min(most).into(), most.into())
        }
        _ => return None,
    })
}

/// The `facts` of `value`, sharpened by what taking `edge` tests. `facts_of` describes what it is compared with.
fn facts_on_edge(
    ctx: &Context,
    func: &Function,
    edge: Edge,
    value: Value,
    mut facts: IntFacts,
    mut facts_of: impl FnMut(Value) -> IntFacts,
) -> IntFacts {
    for_each_edge_consequence(ctx, func, edge, &mut |subject, constraint| {
        if subject == value {
            facts = constraint.apply(&facts, &mut facts_of);
        }
    });
    facts
}

/// An input of a phi that is `phi op amount`.
struct Step {
    inst: Inst,
    op: BinaryOp,
    amount: Value,
    edge: Edge,
}

/// The union of a phi's inputs, where one that steps on from the phi itself can only move away from the others.
fn phi_facts(
    ctx: &Context,
    func: &Function,
    phi: Inst,
    mut facts_of: impl FnMut(Value) -> IntFacts,
) -> Option<IntFacts> {
    let block = func.block_of(phi);
    let mut start: Option<IntFacts> = None;
    let mut step = None;
    for (index, &input) in func.operands(phi).iter().enumerate() {
        match func.definition(input) {
            _ if input == phi.into() => {}
            Some((Op::Binary(op), &[from, amount])) if from == phi.into() && step.is_none() => {
                step = Some(Step {
                    inst: input.as_inst()?,
                    op,
                    amount,
                    edge: func.pred_edge(block, index),
                });
            }
            _ => {
                let mut facts = facts_of(input);
                if !input.is_constant() {
                    facts = facts_on_edge(ctx, func, func.pred_edge(block, index), input, facts, &mut facts_of);
                }
                let all = start.map_or(facts, |start| start.union(&facts));
                if all.is_unknown() {
                    return None;
                }
                start = Some(all);
            }
        }
    }
    let start = start?;
    let Some(step) = step else {
        return Some(start);
    };
    let later = after_steps(&start, step.op, func.flags(step.inst), &facts_of(step.amount));
    Some(start.union(&facts_on_edge(ctx, func, step.edge, step.inst.into(), later, facts_of)))
}

/// What holds after `op amount` has been applied to `start` any number of times.
fn after_steps(start: &IntFacts, op: BinaryOp, flags: Flags, amount: &IntFacts) -> IntFacts {
    let mut later = IntFacts::unknown(start.width());
    match op {
        BinaryOp::Add => {
            let untouched = (1 << amount.trailing_zeros().min(63)) - 1;
            later = later.with_bits(start.zeros() & untouched, start.ones() & untouched);
            if flags.contains(Flags::NUW) {
                later = later.given(IntPredicate::Uge, start);
            }
            if flags.contains(Flags::NSW) && amount.signed_min() >= 0 {
                later = later.given(IntPredicate::Sge, start);
            }
            if flags.contains(Flags::NSW) && amount.signed_max() <= 0 {
                later = later.given(IntPredicate::Sle, start);
            }
            later
        }
        BinaryOp::Sub if flags.contains(Flags::NUW) => later.given(IntPredicate::Ule, start),
        BinaryOp::LShr | BinaryOp::UDiv | BinaryOp::And => later.given(IntPredicate::Ule, start),
        _ => later,
    }
}
