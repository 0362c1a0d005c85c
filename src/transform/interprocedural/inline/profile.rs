//! The counts of a profile, of which each inlined copy takes its share from the callee.
//!
//! Branch weights are ratios, and need no change. The counts on calls and a function's entry count are absolute.

use crate::analysis::frequency::entry_count;
use crate::ir::{Context, Function, Global, Inst, Md, MdKind, MdNode, MdOperand, Module, Op};

/// The share of a callee's runs that a call which ran `count` times stands for.
pub(super) fn share(ctx: &Context, callee: &Function, count: f64) -> Option<f64> {
    let entries = entry_count(ctx, callee).filter(|&entries| entries > 0)?;
    Some((count / entries as f64).min(1.0))
}

/// A `!prof` node with each of its counts multiplied by `factor`.
fn scaled(ctx: &Context, profile: Md, factor: f64) -> Md {
    let node = ctx.md(profile);
    let MdOperand::String(kind) = node.operand(0) else {
        return profile;
    };
    let is_count = |index: usize| match ctx.bytes(kind) {
        // Its kind, the total, and then pairs of a value and a count. All ones marks a target as dealt with.
        b"VP" => index.is_multiple_of(2),
        b"branch_weights" | b"function_entry_count" => index == 1,
        _ => false,
    };
    let scale = |(index, operand): (usize, MdOperand)| {
        let Some(value) = operand.as_value().filter(|_| is_count(index)) else {
            return operand;
        };
        match ctx.as_u64(value) {
            Some(u64::MAX) | None => operand,
            Some(count) => MdOperand::Value(ctx.int(ctx.constant_type(value), (count as f64 * factor).round() as i128)),
        }
    };
    ctx.add_md(MdNode::tuple(node.operands().enumerate().map(scale)))
}

/// Multiplies the counts on `inst` by `factor`, if it is a call that has some.
pub(super) fn scale_call(ctx: &Context, func: &mut Function, inst: Inst, factor: f64) {
    if matches!(func.op(inst), Op::Call(..))
        && let Some(profile) = func.attachment(ctx, inst, MdKind::Prof)
    {
        func.set_attachment(ctx, inst, MdKind::Prof, Some(scaled(ctx, profile, factor)));
    }
}

/// Takes from a function's counts the share that its inlined copies now have.
pub(super) fn take_share(module: &mut Module, function: Global, share: f64) {
    let Some(func) = module.bodies.get_mut(function) else {
        return;
    };
    let left = (1.0 - share).max(0.0);
    for inst in func.insts_unordered().collect::<Vec<_>>() {
        scale_call(&module.ctx, func, inst, left);
    }
    let ctx = &mut module.ctx;
    let set = ctx.symbol(function).metadata;
    let profile = ctx
        .attachment(set, MdKind::Prof)
        .map(|profile| scaled(ctx, profile, left));
    ctx.symbol_mut(function).metadata = ctx.md_set_with(set, MdKind::Prof, profile);
}
