//! Keeping a profile right while code changes.
//!
//! Branch weights are ratios, so an exact copy of a branch needs nothing. A branch that stands for another, or a loop
//! that now makes fewer trips, needs new ones. Entry counts and the counts on calls are absolute, and copies share them.
//! To read a profile, ask [`analysis::frequency`](crate::analysis::frequency).

use smallvec::SmallVec;

use crate::analysis::frequency::entry_count;
use crate::ir::{BinaryOp, Context, Edge, Function, Global, Inst, Md, MdKind, MdNode, MdOperand, Module, Op, Value};

/// The greatest weight that is written for a set of frequencies.
const GREATEST_WEIGHT: f64 = 1e9;
/// The weight of the way out of a loop, which makes a sixteenth of a trip the least that weights can tell.
const EXIT_WEIGHT: u32 = 16;

/// Gives `to` the weights of `from`, where the two have the same ways in the same order.
pub fn copy_weights(ctx: &Context, func: &mut Function, from: Inst, to: Inst) {
    func.set_attachment(ctx, to, MdKind::Prof, func.attachment(ctx, from, MdKind::Prof));
}

/// Gives a terminator weights in proportion to how often each of its edges is taken. If none is, it stays as it was.
pub fn set_frequencies(ctx: &Context, func: &mut Function, terminator: Inst, frequencies: &[f64]) {
    let greatest = frequencies.iter().copied().fold(0.0, f64::max);
    if greatest > 0.0 {
        let as_weight = |frequency: &f64| (frequency / greatest * GREATEST_WEIGHT).round() as u32;
        let weights: SmallVec<[u32; 2]> = frequencies.iter().map(as_weight).collect();
        func.set_branch_weights(ctx, terminator, &weights);
    }
}

/// The weights of a branch that is true where `switch` takes a successor whose position `is_true`.
pub fn grouped_weights(
    ctx: &Context,
    func: &Function,
    switch: Inst,
    is_true: impl Fn(usize) -> bool,
) -> Option<[u32; 2]> {
    let mut totals = [0u64; 2];
    for (index, weight) in func.branch_weights(ctx, switch)?.into_iter().enumerate() {
        totals[usize::from(!is_true(index))] += u64::from(weight);
    }
    let divisor = (totals[0].max(totals[1]) >> u32::BITS) + 1;
    Some(totals.map(|total| (total / divisor) as u32))
}

/// The weights of `condition` being true and false, if `select` has weights and chooses by it or by its opposite.
pub fn weights_of_condition(ctx: &Context, func: &Function, select: Value, condition: Value) -> Option<[u32; 2]> {
    let select = select.as_inst().filter(|&inst| func.op(inst) == Op::Select)?;
    let weights = func.branch_weights(ctx, select)?;
    let chooser = func.operand(select, 0);
    if chooser == condition {
        return Some([weights[0], weights[1]]);
    }
    match func.definition(chooser) {
        Some((Op::Binary(BinaryOp::Xor), &[opposite, Value::TRUE])) if opposite == condition => {
            Some([weights[1], weights[0]])
        }
        _ => None,
    }
}

/// How often a loop's branch runs for each time that it leaves, by its weights. `stay` is the edge that does not.
pub fn trips(ctx: &Context, func: &Function, stay: Edge) -> Option<f64> {
    let weights = func.branch_weights(ctx, func.terminator(stay.from))?;
    let &[_, _] = &weights[..] else { return None };
    Some(1.0 + f64::from(weights[stay.index]) / f64::from(weights[1 - stay.index].max(1)))
}

/// Gives a loop's conditional branch the weights for this many [`trips`], or for one if that is more.
pub fn set_trips(ctx: &Context, func: &mut Function, stay: Edge, trips: f64) {
    let mut weights = [EXIT_WEIGHT; 2];
    weights[stay.index] = ((trips - 1.0).max(0.0) * f64::from(EXIT_WEIGHT)).round() as u32;
    func.set_branch_weights(ctx, func.terminator(stay.from), &weights);
}

/// Divides a loop's [`trips`] between a copy before it, which makes `factor` of them in each of its own, and the loop
/// itself, which makes the rest. Each is given as the edge by which its branch stays in it.
pub fn share_trips(ctx: &Context, func: &mut Function, copy: Edge, original: Edge, factor: f64) {
    if let Some(trips) = trips(ctx, func, original) {
        let left = trips.min((factor + 1.0) / 2.0);
        set_trips(ctx, func, copy, (trips - left) / factor);
        set_trips(ctx, func, original, left);
    }
}

/// The name that a `!prof` node starts with.
fn kind(ctx: &Context, profile: Md) -> &[u8] {
    match ctx.md(profile).operand(0) {
        MdOperand::String(kind) => ctx.bytes(kind),
        _ => b"",
    }
}

/// What is left of a `!prof` when an `invoke` becomes a call, or the reverse: the targets that an indirect call was seen
/// to have. A call's count is no pair of weights.
pub fn value_profile(ctx: &Context, profile: Option<Md>) -> Option<Md> {
    profile.filter(|&profile| kind(ctx, profile) == b"VP")
}

/// A `!prof` node with each of its counts replaced.
fn map_counts(ctx: &Context, profile: Md, new_count: impl Fn(u64) -> u64) -> Md {
    let is_count = |index: usize| match kind(ctx, profile) {
        // Its kind, the total, and then pairs of a value and a count. All ones marks a target as dealt with.
        b"VP" => index.is_multiple_of(2),
        b"branch_weights" | b"function_entry_count" => index == 1,
        _ => false,
    };
    let replace = |(index, operand): (usize, MdOperand)| {
        let Some(value) = operand.as_value().filter(|_| is_count(index)) else {
            return operand;
        };
        match ctx.as_u64(value) {
            Some(u64::MAX) | None => operand,
            Some(count) => MdOperand::Value(ctx.int(ctx.constant_type(value), new_count(count).into())),
        }
    };
    ctx.add_md(MdNode::tuple(ctx.md(profile).operands().enumerate().map(replace)))
}

fn scaled(count: u64, factor: f64) -> u64 {
    (count as f64 * factor).round() as u64
}

/// The share of a callee's runs that a call which ran `count` times stands for.
pub fn share(ctx: &Context, callee: &Function, count: f64) -> Option<f64> {
    let entries = entry_count(ctx, callee).filter(|&entries| entries > 0)?;
    Some((count / entries as f64).min(1.0))
}

/// Multiplies the counts on `inst` by `factor`, if it is a call or an `invoke` that has some.
pub fn scale_call(ctx: &Context, func: &mut Function, inst: Inst, factor: f64) {
    let counts = match func.op(inst) {
        Op::Call(..) => func.attachment(ctx, inst, MdKind::Prof),
        Op::Invoke(_) => value_profile(ctx, func.attachment(ctx, inst, MdKind::Prof)),
        _ => None,
    };
    if let Some(counts) = counts {
        let counts = map_counts(ctx, counts, |count| scaled(count, factor));
        func.set_attachment(ctx, inst, MdKind::Prof, Some(counts));
    }
}

/// Replaces the entry count of a function that has one.
pub fn map_entry_count(ctx: &mut Context, function: Global, new_count: impl Fn(u64) -> u64) {
    let set = ctx.symbol(function).metadata;
    if let Some(profile) = ctx.attachment(set, MdKind::Prof) {
        let profile = map_counts(ctx, profile, new_count);
        ctx.symbol_mut(function).metadata = ctx.md_set_with(set, MdKind::Prof, Some(profile));
    }
}

/// Takes from a function's counts the share that other copies of it now have.
pub fn take_share(module: &mut Module, function: Global, share: f64) {
    let Some(func) = module.bodies.get_mut(function) else {
        return;
    };
    let left = (1.0 - share).max(0.0);
    for inst in func.insts_unordered().collect::<Vec<_>>() {
        scale_call(&module.ctx, func, inst, left);
    }
    map_entry_count(&mut module.ctx, function, |count| scaled(count, left));
}
