//! Whether a call is worth inlining.

use smallvec::SmallVec;

use super::InlineOptions;
use super::summary::Summary;
use super::walk::{Exit, Walk};
use crate::ir::{Attr, Call, CastOp, Context, Function, Inst, Intrinsic, Op, Value};
use crate::pass::PassContext;
use crate::transform::simplify::simplify_to_value;

/// What a call costs beyond its arguments, for the registers that it clobbers.
const CALL_WEIGHT: usize = 6;
/// The most that a switch costs, since a large one becomes a table.
const MAX_SWITCH_WEIGHT: usize = 16;
/// How many instructions are priced for each unit of the limit, before the callee counts as too large.
const STEPS_PER_UNIT: usize = 8;
/// How many times its limit a callee may measure, for constant arguments to be tried on it.
const MAX_SHRINKAGE: usize = 16;
/// With more calls than this, the limit for a callee falls in proportion.
const MANY_CALLS: usize = 6;
/// How often the instructions of a callee may have been copied on average, for its last call to get a higher limit.
const MAX_COPIES: usize = 4;

/// Roughly how many machine instructions `inst` becomes.
pub(super) fn weight(ctx: &Context, func: &Function, inst: Inst) -> usize {
    use CastOp::*;
    match func.op(inst) {
        Op::ICmp(_)
            if func
                .single_use(inst)
                .is_some_and(|site| func.intrinsic(ctx, site.user) == Some(Intrinsic::Assume)) =>
        {
            0
        }
        Op::Phi | Op::Freeze | Op::Alloca { .. } | Op::ExtractValue | Op::InsertValue => 0,
        Op::Jump | Op::Return | Op::Unreachable | Op::Cast(Trunc | Bitcast | PtrToInt | IntToPtr) => 0,
        Op::PtrAdd { .. } => usize::from(!func.operand(inst, 1).is_constant()),
        Op::Cast(ZExt | SExt) => usize::from(!matches!(
            func.definition(func.operand(inst, 0)),
            Some((Op::Load(_), _))
        )),
        Op::Switch => (3 * func.operands(inst).len() / 2).min(MAX_SWITCH_WEIGHT) + func.operands(inst).len() / 8,
        Op::Call(..) | Op::Invoke(_) => match func.intrinsic(ctx, inst) {
            Some(intrinsic) if intrinsic.is_marker() || intrinsic == Intrinsic::Expect => 0,
            Some(copy) if copy.is_memory_transfer_or_set() && func.operand(inst, 3).is_constant() => 2,
            Some(intrinsic) if !intrinsic.is_memory_transfer_or_set() => 1,
            _ => CALL_WEIGHT + func.operands(inst).len() - 1,
        },
        _ => 1,
    }
}

/// How often a call seems to run, compared with its function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Heat {
    /// On the way to `unreachable`.
    Dying,
    /// Only after an exception or an unlikely branch.
    Cold,
    #[default]
    Normal,
    InLoop,
}

/// A call and its callee.
pub(super) struct Candidate<'a> {
    pub caller: &'a Function,
    pub call: Call<'a>,
    pub callee: &'a Function,
    pub summary: &'a Summary,
    pub heat: Heat,
    /// How many calls of the callee are left in the module.
    pub calls: usize,
    /// Whether the callee goes with this call.
    pub is_last: bool,
    /// Whether the caller is itself called in the module.
    pub is_nested: bool,
}

impl Candidate<'_> {
    pub fn is_worthwhile(&self, cx: &PassContext<'_>, options: &InlineOptions, walk: &mut Walk) -> bool {
        let slots = self
            .call
            .args
            .iter()
            .zip(&self.summary.slot_savings)
            .filter(|(arg, _)| is_in_slot(self.caller, **arg));
        let savings: usize = slots.map(|(_, &savings)| savings as usize).sum();
        let limit = self.limit(cx, options, savings > 0) + CALL_WEIGHT + self.call.args.len() + savings;
        if self.summary.size <= limit {
            return true;
        }
        let decides = |(position, arg): (usize, &Value)| {
            arg.is_constant() && position < self.callee.params().len() && self.callee.is_used(Value::arg(position))
        };
        self.summary.size <= MAX_SHRINKAGE * limit
            && self.call.args.iter().enumerate().any(decides)
            && self.fits_when_folded(cx.ctx, limit, walk)
    }

    fn limit(&self, cx: &PassContext<'_>, options: &InlineOptions, frees_slot: bool) -> usize {
        let base = options.size.unwrap_or(cx.target.tuning().inline_size) as usize;
        let caller = self.caller.attrs(cx.ctx);
        let heat = if self.call.has(Attr::Cold) {
            self.heat.min(Heat::Cold)
        } else {
            self.heat
        };
        // A slot that is passed to a call stays in memory on the hot paths too.
        let heat = if frees_slot { heat.max(Heat::Normal) } else { heat };
        let limit = match heat {
            _ if caller.has(Attr::MinSize) => 1,
            Heat::Dying => 0,
            Heat::Cold => base / 5,
            _ if caller.has(Attr::OptSize) => base / 4,
            _ if self.call.has(Attr::InlineHint) || self.call.has(Attr::Hot) => base * 3 / 2,
            // A loop hides the cost of its call, and would keep a small `inline` caller from being inlined in turn.
            Heat::Normal if !frees_slot && self.summary.has_loop && self.would_spoil_caller(cx.ctx, base) => base / 2,
            // Outside loops, saving one call of several does not pay for a copy in each of many callers.
            Heat::Normal if !frees_slot && self.calls > MANY_CALLS && self.summary.makes_calls => {
                (base * MANY_CALLS / self.calls).max(base / 5)
            }
            _ if self.summary.order.len() == 1 => base * 3 / 2,
            _ => base,
        };
        let is_fresh = self.summary.copied <= MAX_COPIES * self.callee.inst_count();
        let last_call_limit = match heat {
            _ if !self.is_last || !is_fresh => 0,
            Heat::Dying | Heat::Cold => base / 2,
            // Elsewhere a large callee hides the cost of its call, and is cheaper to compile apart.
            Heat::Normal if !frees_slot && !self.call.has(Attr::InlineHint) => options.last_call_size as usize / 10,
            _ => options.last_call_size as usize,
        };
        limit.max(last_call_limit.min(options.last_call_size as usize))
    }

    fn would_spoil_caller(&self, ctx: &Context, base: usize) -> bool {
        let wants_inlining = self.is_nested && self.caller.attrs(ctx).has(Attr::InlineHint);
        wants_inlining && self.caller.inst_count() <= 2 * base && !self.call.args.iter().any(|arg| arg.is_constant())
    }

    /// Whether the callee is within `limit` without what the constant arguments fold or rule out.
    fn fits_when_folded(&self, ctx: &Context, limit: usize, walk: &mut Walk) -> bool {
        let callee = self.callee;
        let is_known = |value: Value| value.is_constant() && value != Value::PENDING;
        walk.start(
            callee,
            self.call
                .args
                .iter()
                .map(|&arg| if is_known(arg) { arg } else { Value::PENDING }),
        );
        let (mut size, mut steps) = (0, 0);
        for &block in &self.summary.order {
            if !walk.enter(callee, block) {
                continue;
            }
            for inst in callee.insts(block) {
                let (op, operands) = (callee.op(inst), callee.operands(inst));
                let folded = match op {
                    Op::Phi => walk.only_incoming(callee, inst),
                    _ if op.is_terminator() => {
                        (walk.leave(ctx, callee, self.summary, block) != Exit::Any).then_some(Value::TRUE)
                    }
                    Op::Select if ctx.as_int(walk.value(operands[0])).is_some() => {
                        Some(walk.value(operands[1 + usize::from(walk.value(operands[0]) == Value::FALSE)]))
                    }
                    _ if operands.iter().all(|&operand| is_known(walk.value(operand))) => {
                        let operands: SmallVec<[Value; 4]> =
                            operands.iter().map(|&operand| walk.value(operand)).collect();
                        simplify_to_value(callee, ctx, op, callee.flags(inst), callee.ty(inst), &operands)
                    }
                    _ => None,
                };
                match folded {
                    Some(value) => walk.set_value(inst, value),
                    None => size += weight(ctx, callee, inst),
                }
                steps += 1;
                if size > limit || steps > STEPS_PER_UNIT * limit {
                    return false;
                }
            }
        }
        true
    }
}

/// Whether `address` is a slot, or a field of one.
pub(super) fn is_in_slot(func: &Function, address: Value) -> bool {
    let base = match func.definition(address) {
        Some((Op::PtrAdd { .. }, &[base, index])) if index.is_constant() => base,
        _ => address,
    };
    matches!(func.definition(base), Some((Op::Alloca { .. }, _)))
}
