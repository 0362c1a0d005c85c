//! What is known of single values: their bits, their ranges, and whether they can be null or poison.
//!
//! [`IntFacts`] describes an integer of at most 64 bits. [`int_facts`] works it out from the instructions that the
//! value is made of, and [`int_facts_at`] adds what the branches on the way to a block have tested. A pass that keeps
//! its own table takes one step at a time with [`facts_from_operands`].
//!
//! All facts hold *unless the value is poison*. Before relying on one to run something that can trap where it did not
//! run before, ask [`is_never_poison`] too.
//!
//! Nothing is cached. Each question looks at a fixed number of instructions at most, and then knows nothing more.

mod conditions;
mod definedness;
mod int;
mod range;

pub use conditions::*;
pub use definedness::*;
pub use int::IntFacts;
pub use range::IntRange;

use crate::ir::{
    Attributes, BinaryOp, Block, CastOp, Context, DomTree, Edge, Flags, Function, Inst, IntPredicate, Intrinsic,
    MdKind, Op, Type, Value, ValueKind,
};

/// How many instructions one question may look at.
const STEP_BUDGET: u32 = 32;
/// How long a chain of operands one question may follow.
const DEPTH_BUDGET: u32 = 6;
/// How many dominators are searched for a branch that tests the value.
const DOMINATOR_BUDGET: usize = 24;
/// How many inputs a phi may have for them to be looked at.
const PHI_BUDGET: usize = 32;

/// The width of `ty`, if it is an integer type that [`IntFacts`] can describe.
#[inline]
pub fn tracked_width(ty: Type) -> Option<u32> {
    ty.int_width().filter(|&width| width <= IntFacts::MAX_WIDTH)
}

/// What is known of `value` everywhere. None unless it is an integer of at most 64 bits.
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

/// As [`int_facts`], with what the branches that lead to `block` have tested.
pub fn int_facts_at(ctx: &Context, func: &Function, dom: &DomTree, value: Value, block: Block) -> Option<IntFacts> {
    let mut facts = int_facts(ctx, func, value)?;
    for block in std::iter::successors(Some(block), |&block| dom.idom(block)).take(DOMINATOR_BUDGET) {
        if func.preds(block).len() == 1 {
            let facts_of = |other| search(ctx, func, other, DEPTH_BUDGET / 2, &mut { STEP_BUDGET });
            facts = facts_on_edge(ctx, func, value, facts, func.pred_edge(block, 0), facts_of);
        }
    }
    Some(facts)
}

/// The `facts` of `value`, sharpened by what taking `edge` tests. `facts_of` describes what it is compared with.
pub fn facts_on_edge(
    ctx: &Context,
    func: &Function,
    value: Value,
    mut facts: IntFacts,
    edge: Edge,
    mut facts_of: impl FnMut(Value) -> IntFacts,
) -> IntFacts {
    for_each_edge_consequence(ctx, func, edge, &mut |subject, constraint| {
        if subject == value {
            facts = constraint.apply(&facts, &mut facts_of);
        }
    });
    facts
}

/// Whether an integer is sure not to be zero, or a pointer not to be null.
pub fn is_non_zero(ctx: &Context, func: &Function, value: Value) -> bool {
    match ctx.as_int(value) {
        Some(constant) => constant.unsigned() != 0,
        None => int_facts(ctx, func, value).map_or_else(|| is_non_null(ctx, func, value), |facts| facts.is_non_zero()),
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
    match value.kind() {
        ValueKind::Arg(position) => promised(ctx, IntFacts::unknown(width), ctx.param_attrs(func.global(), position)),
        _ => IntFacts::unknown(width),
    }
}

fn promised(ctx: &Context, facts: IntFacts, attrs: &Attributes) -> IntFacts {
    attrs
        .range()
        .and_then(|(low, high)| half_open(ctx, facts, low, high))
        .unwrap_or(facts)
}

fn half_open(ctx: &Context, facts: IntFacts, low: Value, high: Value) -> Option<IntFacts> {
    Some(facts.within(IntRange::new(
        facts.width(),
        ctx.as_u64(low)?,
        ctx.as_u64(high)?.wrapping_sub(1),
    )))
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
    let (unknown, flags) = (IntFacts::unknown(width), func.flags(inst));
    let is_tracked = |value| tracked_width(func.type_of(ctx, value)).is_some();
    match (func.op(inst), func.operands(inst)) {
        (Op::Binary(op), &[left, right]) => facts_of(left).binary(op, flags, &facts_of(right)),
        (Op::Cast(CastOp::ZExt), &[source]) => {
            let narrow = facts_of(source);
            let sign = 1 << (narrow.width() - 1);
            if flags.contains(Flags::NNEG) {
                narrow.with_bits(sign, 0)
            } else {
                narrow
            }
            .zero_extend(width)
        }
        (Op::Cast(CastOp::SExt), &[source]) => facts_of(source).sign_extend(width),
        (Op::Cast(CastOp::Trunc), &[source]) if is_tracked(source) => facts_of(source).truncate(width, flags),
        (Op::Select, &[condition, if_true, if_false]) => {
            let [first, second] = [(if_true, true), (if_false, false)].map(|(side, truth)| {
                let mut facts = facts_of(side);
                if let Some((Op::ICmp(predicate), &[left, right])) = func.definition(condition)
                    && left == side
                    && right.is_constant()
                    && is_never_poison(ctx, func, side)
                {
                    facts = facts.given(if truth { predicate } else { predicate.inverse() }, &facts_of(right));
                }
                facts
            });
            first.union(&second)
        }
        (Op::Phi, inputs) if inputs.len() <= PHI_BUDGET => phi_facts(ctx, func, inst, facts_of).unwrap_or(unknown),
        (Op::Load(_), _) => annotated(ctx, func, inst, unknown).unwrap_or(unknown),
        (Op::Call(..) | Op::Invoke(_), _) => func.call(ctx, inst).map_or(unknown, |call| {
            let arg = |position: usize| call.args.get(position).copied().filter(|&arg| is_tracked(arg));
            let known = call
                .intrinsic
                .and_then(|known| intrinsic_facts(known, width, |i| arg(i).map(&mut facts_of)));
            let facts = call
                .ret_attrs()
                .into_iter()
                .fold(known.unwrap_or(unknown), |f, attrs| promised(ctx, f, attrs));
            annotated(ctx, func, inst, facts).unwrap_or(facts)
        }),
        _ => unknown,
    }
}

/// `facts` within the intervals of a `!range`, if there is one.
fn annotated(ctx: &Context, func: &Function, inst: Inst, facts: IntFacts) -> Option<IntFacts> {
    let mut all: Option<IntFacts> = None;
    for pair in ctx
        .md(func.attachment(ctx, inst, MdKind::Range)?)
        .fields
        .chunks_exact(2)
    {
        let one = half_open(ctx, facts, pair[0].1.as_value()?, pair[1].1.as_value()?)?;
        all = Some(all.map_or(one, |all| all.union(&one)));
    }
    all
}

fn intrinsic_facts(known: Intrinsic, width: u32, mut arg: impl FnMut(usize) -> Option<IntFacts>) -> Option<IntFacts> {
    let between = |first, last| IntFacts::unknown(width).within(IntRange::new(width, first, last));
    let mut extreme = |predicate| {
        let (a, b) = (arg(0)?, arg(1)?);
        Some(a.union(&b).given(predicate, &a).given(predicate, &b))
    };
    Some(match known {
        Intrinsic::UMin => extreme(IntPredicate::Ule)?,
        Intrinsic::UMax => extreme(IntPredicate::Uge)?,
        Intrinsic::SMin => extreme(IntPredicate::Sle)?,
        Intrinsic::SMax => extreme(IntPredicate::Sge)?,
        Intrinsic::SCmp | Intrinsic::UCmp => between(u64::MAX, 1),
        Intrinsic::USubSat => between(0, arg(0)?.unsigned_max()),
        Intrinsic::CtPop => between(0, arg(0)?.possible_ones().count_ones().into()),
        Intrinsic::Abs => {
            let (source, least_is_poison) = (arg(0)?, arg(1)?.is_non_zero());
            let greatest = source
                .signed_min()
                .unsigned_abs()
                .max(source.signed_max().unsigned_abs());
            between(0, greatest.min((1 << (width - 1)) - u64::from(least_is_poison)))
        }
        Intrinsic::Ctlz | Intrinsic::Cttz => {
            let source = arg(0)?;
            let has_one = source.is_non_zero() || arg(1)?.is_non_zero();
            let most = width - u32::from(has_one);
            let least = if known == Intrinsic::Ctlz {
                source.unsigned_max().leading_zeros() - (64 - width)
            } else {
                0
            };
            between(least.min(most).into(), most.into())
        }
        _ => return None,
    })
}

/// The union of a phi's inputs, where one that steps on from the phi itself can only move away from the others.
fn phi_facts(
    ctx: &Context,
    func: &Function,
    phi: Inst,
    mut facts_of: impl FnMut(Value) -> IntFacts,
) -> Option<IntFacts> {
    let block = func.block_of(phi);
    let (mut start, mut step): (Option<IntFacts>, _) = (None, None);
    for (index, &input) in func.operands(phi).iter().enumerate() {
        match func.definition(input) {
            _ if input == phi.into() => {}
            Some((Op::Binary(op), &[from, by])) if from == phi.into() && step.is_none() => {
                step = Some((op, input, by, index));
            }
            _ => {
                let mut facts = facts_of(input);
                if !input.is_constant() {
                    facts = facts_on_edge(ctx, func, input, facts, func.pred_edge(block, index), &mut facts_of);
                }
                let all = start.map_or(facts, |start| start.union(&facts));
                start = Some(Some(all).filter(|all| !all.is_unknown())?);
            }
        }
    }
    let (start, Some((op, next, by, index))) = (start?, step) else {
        return start;
    };
    let (flags, by) = (func.flags(next.as_inst()?), facts_of(by));
    let mut later = IntFacts::unknown(start.width());
    if op == BinaryOp::Add {
        let aligned = start.trailing_zeros().min(by.trailing_zeros()).min(63);
        later = later.with_bits((1 << aligned) - 1, 0);
    }
    let orders = [
        (op == BinaryOp::Add && flags.contains(Flags::NUW), IntPredicate::Uge),
        (
            op == BinaryOp::Add && flags.contains(Flags::NSW) && by.signed_min() >= 0,
            IntPredicate::Sge,
        ),
        (
            op == BinaryOp::Add && flags.contains(Flags::NSW) && by.signed_max() <= 0,
            IntPredicate::Sle,
        ),
        (
            matches!(op, BinaryOp::LShr | BinaryOp::UDiv | BinaryOp::And),
            IntPredicate::Ule,
        ),
    ];
    let later = orders
        .into_iter()
        .filter(|order| order.0)
        .fold(later, |later, order| later.given(order.1, &start));
    Some(start.union(&facts_on_edge(
        ctx,
        func,
        next,
        later,
        func.pred_edge(block, index),
        facts_of,
    )))
}
