//! Whether a call is worth inlining.

use smallvec::SmallVec;

use super::InlineOptions;
use super::summary::Summary;
use super::walk::{Exit, Walk};
use crate::analysis::cost::{CostModel, prefers_size};
use crate::ir::{Attr, Block, Call, Context, Function, Inst, Op, Value};
use crate::pass::PassContext;
use crate::target::CALL_SIZE;
use crate::transform::simplify::simplify_to_value;

/// How many instructions are priced for each unit of the limit, before the callee counts as too large.
const STEPS_PER_UNIT: usize = 8;
/// How many times its limit a callee may measure, for constant arguments to be tried on it.
const MAX_SHRINKAGE: usize = 16;
/// With more calls than this, a callee gets no higher limit where it is hot.
const MANY_CALLS: usize = 6;
/// With more calls than this, the limit falls in proportion. A loop, or a slot that is freed, allows for more.
const FEW_CALLS: usize = 4;
/// A callee that makes so many calls is taken to spend its time in them, in a loop too.
const SEVERAL_CALLS: usize = 3;
/// How often the instructions of a callee may have been copied on average, for its last call to get a higher limit.
const MAX_COPIES: usize = 4;

/// How often a call seems to run, compared with its function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Heat {
    /// On the way to `unreachable`.
    Dying,
    /// Only after an exception or an unlikely branch.
    Cold,
    #[default]
    Normal,
    /// In a loop, but not on most of its trips.
    InLoop,
    /// Many times in each call of its function.
    Hot,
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
    /// Whether the copy will not be copied in turn.
    pub is_final: bool,
    /// Whether the caller is itself called in the module.
    pub is_nested: bool,
}

/// The size of a call itself, which inlining saves.
pub(super) fn call_size(arg_count: usize) -> usize {
    CALL_SIZE as usize + arg_count
}

impl Candidate<'_> {
    fn call_size(&self) -> usize {
        call_size(self.call.args.len())
    }

    /// The most that inlining adds to the caller's size.
    pub fn growth(&self) -> usize {
        self.summary.size.saturating_sub(self.call_size())
    }

    pub fn is_worthwhile(&self, cx: &PassContext<'_>, options: &InlineOptions, walk: &mut Walk) -> bool {
        if self.growth() == 0 {
            return true;
        }
        let savings = self.slot_savings();
        let limit = self.limit(cx, options, savings > 0) + self.call_size() + savings;
        if self.summary.size <= limit {
            return true;
        }
        self.summary.size <= MAX_SHRINKAGE * limit
            && self.passes_useful_constant()
            && self.fits_when_folded(cx, limit, walk)
    }

    /// The size of the callee's accesses to slots of the caller that could then be promoted.
    fn slot_savings(&self) -> usize {
        let params = self.call.args.iter().zip(&self.summary.slot_savings);
        let slots = params.filter(|&(&arg, &savings)| savings > 0 && is_in_slot(self.caller, arg));
        slots.map(|(_, &savings)| savings as usize).sum()
    }

    fn passes_useful_constant(&self) -> bool {
        let is_useful =
            |position: usize| self.call.args[position].is_constant() && self.callee.is_used(Value::arg(position));
        (0..self.callee.params().len()).any(is_useful)
    }

    /// The size up to which the callee is inlined, beyond what that saves.
    fn limit(&self, cx: &PassContext<'_>, options: &InlineOptions, frees_slot: bool) -> usize {
        let base = options.size.unwrap_or(cx.target.tuning().inline_size) as usize;
        let mut heat = self.heat;
        if self.call.has(Attr::Cold) {
            heat = heat.min(Heat::Cold);
        }
        // A slot that is passed to a call stays in memory on the hot paths too.
        if frees_slot {
            heat = heat.max(Heat::Normal);
        }
        let last_call_limit = self.last_call_limit(cx.ctx, options, base, heat, frees_slot);
        self.ordinary_limit(cx.ctx, base, heat, frees_slot)
            .max(last_call_limit.min(options.last_call_size as usize))
    }

    fn ordinary_limit(&self, ctx: &Context, base: usize, heat: Heat, frees_slot: bool) -> usize {
        let caller = self.caller.attrs(ctx);
        let loop_factor = if heat > Heat::Normal { 2 } else { 1 };
        let slot_factor = if frees_slot { 4 } else { 1 };
        let few_calls = FEW_CALLS * loop_factor * slot_factor;
        // One or two calls are often on a rare path, such as that on which a vector grows.
        let least_calls = if few_calls > FEW_CALLS { SEVERAL_CALLS } else { 1 };
        let makes_calls = self.summary.returning_calls >= least_calls;
        match heat {
            _ if caller.has(Attr::MinSize) => 1,
            Heat::Dying => 0,
            Heat::Cold => base / 10,
            _ if caller.has(Attr::OptSize) => base / 4,
            Heat::Hot if self.calls <= MANY_CALLS => base * 2,
            _ if self.call.has(Attr::InlineHint) || self.call.has(Attr::Hot) => base * 3 / 2,
            // A loop hides the cost of its call, and would keep a small `inline` caller from being inlined in turn.
            Heat::Normal if !frees_slot && self.summary.has_loop && self.would_spoil_caller(ctx, base) => base / 2,
            // Saving one call of several does not pay for a copy in each of many callers.
            _ if self.calls > few_calls && makes_calls => (base * few_calls / self.calls).max(base / 5),
            _ if self.summary.order.len() == 1 => base * 3 / 2,
            _ => base,
        }
    }

    /// The limit where the callee goes with this call, so that the module does not grow.
    fn last_call_limit(
        &self,
        ctx: &Context,
        options: &InlineOptions,
        base: usize,
        heat: Heat,
        frees_slot: bool,
    ) -> usize {
        let is_fresh = self.summary.copied <= MAX_COPIES * self.callee.inst_count();
        if !self.is_last || !is_fresh && !self.is_final {
            return 0;
        }
        if !ctx.symbol(self.callee.global()).linkage.is_local() {
            // Other modules may have copies of their own, which the linker could have shared.
            let pays = self.is_final && heat >= Heat::Normal && !prefers_size(ctx, self.caller);
            return if pays { 3 * base } else { 0 };
        }
        match heat {
            // This saves a frame and an unwind table, but a large body would crowd the registers of the usual paths.
            Heat::Dying | Heat::Cold => 5 * base,
            // A large callee would be copied and cleaned up again with each caller, so it waits for the last wave.
            Heat::Normal if !self.is_final && !frees_slot && !self.call.has(Attr::InlineHint) => {
                options.last_call_size as usize / 10
            }
            _ => options.last_call_size as usize,
        }
    }

    fn would_spoil_caller(&self, ctx: &Context, base: usize) -> bool {
        let wants_inlining = self.is_nested && self.caller.attrs(ctx).has(Attr::InlineHint);
        wants_inlining && self.caller.inst_count() <= 2 * base && !self.call.args.iter().any(|arg| arg.is_constant())
    }

    /// Whether the callee is within `limit` without what the constant arguments fold or rule out.
    fn fits_when_folded(&self, cx: &PassContext<'_>, limit: usize, walk: &mut Walk) -> bool {
        let callee = self.callee;
        let costs = CostModel::new(cx);
        let known_args = self
            .call
            .args
            .iter()
            .map(|&arg| if is_known(arg) { arg } else { Value::PENDING });
        walk.start(callee, known_args);
        let mut size = 0;
        let mut steps = 0;
        for &block in &self.summary.order {
            if !walk.enter(callee, block) {
                continue;
            }
            for inst in callee.insts(block) {
                if !self.folds(cx.ctx, walk, block, inst) {
                    size += costs.size(callee, inst) as usize;
                }
                steps += 1;
                if size > limit || steps > STEPS_PER_UNIT * limit {
                    return false;
                }
            }
        }
        true
    }

    /// Whether `inst` would vanish from the copy. If so, `walk` learns what stands for it.
    fn folds(&self, ctx: &Context, walk: &mut Walk, block: Block, inst: Inst) -> bool {
        let callee = self.callee;
        let op = callee.op(inst);
        if op.is_terminator() {
            return walk.leave(ctx, callee, self.summary, block) != Exit::Any;
        }
        let operands = callee.operands(inst);
        let folded = match (op, operands) {
            (Op::Phi, _) => walk.only_incoming(callee, inst),
            (Op::Select, &[condition, if_true, if_false]) if ctx.as_int(walk.value(condition)).is_some() => {
                Some(walk.value(if walk.value(condition) == Value::TRUE {
                    if_true
                } else {
                    if_false
                }))
            }
            _ if operands.iter().all(|&operand| is_known(walk.value(operand))) => {
                let operands: SmallVec<[Value; 4]> = operands.iter().map(|&operand| walk.value(operand)).collect();
                simplify_to_value(callee, ctx, op, callee.flags(inst), callee.ty(inst), &operands)
            }
            _ => None,
        };
        if let Some(value) = folded {
            walk.set_value(inst, value);
        }
        folded.is_some()
    }
}

fn is_known(value: Value) -> bool {
    value.is_constant() && value != Value::PENDING
}

/// Whether `address` is a slot, or a field of one.
pub(super) fn is_in_slot(func: &Function, address: Value) -> bool {
    let base = match func.definition(address) {
        Some((Op::PtrAdd { .. }, &[base, index])) if index.is_constant() => base,
        _ => address,
    };
    matches!(func.definition(base), Some((Op::Alloca { .. }, _)))
}
