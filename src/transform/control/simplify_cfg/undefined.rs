//! Code that control never passes, and exceptions that are never thrown or that nothing handles.

use super::Cleaner;
use crate::analysis::value_facts::null_is_invalid;
use crate::ir::{
    Attr, Block, Context, Edge, Flags, Function, Inst, IntPredicate, Intrinsic, Op, TailKind, Type, Value,
};
use crate::target::Target;
use crate::transform::utils::dead::{erase_with_operands, is_undefined_to_enter, make_unreachable_from};
use crate::transform::utils::edges::invoke_to_call;

/// How many instructions an empty cleanup may have.
const CLEANUP_BUDGET: usize = 32;
/// How far into its block an access may lie, and among how many inputs a null, for the edge to be cut.
const PATH_BUDGET: usize = 16;

/// Ends each block at the first instruction that cannot run, and cuts the edges that bring an access a null pointer.
pub(super) fn cut_dead_ends(ctx: &Context, func: &mut Function, target: &dyn Target) {
    let mut impossible = Vec::new();
    let mut edges = Vec::new();
    for inst in func.insts_where(|op| matches!(op, Op::Phi | Op::Store(_) | Op::Call(..))) {
        match func.op(inst) {
            Op::Phi if matches!(func.ty(inst), Type::PTR | Type::I1) => {
                if let Some(fatal) = fatal_input(ctx, func, target, inst) {
                    let slots = (0..func.operands(inst).len()).filter(|&slot| func.operand(inst, slot) == fatal);
                    edges.extend(slots.map(|slot| func.pred_edge(func.block_of(inst), slot)));
                }
            }
            Op::Store(_) | Op::Call(..) => {
                impossible.extend(
                    first_impossible(ctx, func, target, inst).filter(|&first| func.op(first) != Op::Unreachable),
                );
            }
            _ => {}
        }
    }
    edges.sort_unstable_by_key(|edge| (edge.from, edge.index));
    edges.dedup();
    for edge in edges {
        if matches!(func.op(func.terminator(edge.from)), Op::Jump | Op::Branch | Op::Switch) {
            lead_nowhere(func, edge);
        }
    }
    for first in impossible {
        if func.contains(first) {
            make_unreachable_from(ctx, func, first);
        }
    }
}

/// Adds a block that holds nothing but `unreachable`, and leads `edge` there.
fn lead_nowhere(func: &mut Function, edge: Edge) {
    let nowhere = func.add_block_after(edge.from);
    func.set_unreachable(nowhere);
    func.redirect_edge(edge, nowhere);
}

/// The null or false input of `phi` with which its block is sure to reach an access to null or a false assumption.
fn fatal_input(ctx: &Context, func: &Function, target: &dyn Target, phi: Inst) -> Option<Value> {
    let zero = func
        .operands(phi)
        .iter()
        .copied()
        .take(PATH_BUDGET)
        .find(|&input| ctx.is_zero(input))?;
    let stays_zero = |value: Value| match func.definition(value) {
        Some((Op::PtrAdd { .. }, &[base, _])) => {
            base == phi.into()
                && value
                    .as_inst()
                    .is_some_and(|step| func.flags(step).contains(Flags::INBOUNDS))
        }
        Some((Op::ICmp(IntPredicate::Ne), sides)) => sides == [phi.into(), zero],
        _ => value == phi.into(),
    };
    for inst in func.body(func.block_of(phi)).take(PATH_BUDGET) {
        let is_fatal = match (func.op(inst), func.operands(inst)) {
            (Op::Load(access), &[address]) | (Op::Store(access), &[_, address]) => {
                !access.volatile
                    && stays_zero(address)
                    && null_is_invalid(ctx, func, Type::PTR)
                    && !target.null_is_readable()
            }
            (Op::Call(..), &[_, condition]) => {
                stays_zero(condition) && func.intrinsic(ctx, inst) == Some(Intrinsic::Assume)
            }
            _ => false,
        };
        if is_fatal || !func.effects(ctx, inst).always_continues() {
            return is_fatal.then_some(zero);
        }
    }
    None
}

/// `inst` if it is undefined, or the next instruction if it does not return.
#[inline]
fn first_impossible(ctx: &Context, func: &Function, target: &dyn Target, inst: Inst) -> Option<Inst> {
    let is_invalid = |pointer: Value| {
        let is_null = || ctx.is_zero(pointer) && null_is_invalid(ctx, func, ctx.constant_type(pointer));
        pointer.is_constant() && (ctx.is_undef_or_poison(pointer) || is_null() && !target.null_is_readable())
    };
    match func.op(inst) {
        Op::Store(access) if !access.volatile => is_invalid(func.operand(inst, 1)).then_some(inst),
        Op::Call(_, tail) if tail != TailKind::MustTail => {
            let call = func.call(ctx, inst)?;
            if is_invalid(call.callee) || call.intrinsic == Some(Intrinsic::Assume) && call.args == [Value::FALSE] {
                return Some(inst);
            }
            func.next_inst(inst).filter(|_| call.has(Attr::NoReturn))
        }
        _ => None,
    }
}

impl Cleaner<'_> {
    /// Whether entering `block` is undefined at once.
    pub(super) fn is_dead_end(&self, block: Block) -> bool {
        is_undefined_to_enter(self.func, block)
    }

    /// Erases what is sure to run into an `unreachable`, and then has the predecessors do the same.
    pub(super) fn spread_unreachable(&mut self, block: Block) -> bool {
        let ctx = self.ctx;
        let end = self.func.terminator(block);
        let runs_on = |func: &Function, inst: Inst| {
            func.op(inst) != Op::Phi
                && !func.op(inst).is_pad()
                && func.effects(ctx, inst).always_continues()
                && !func.is_used(inst)
        };
        while let Some(last) = self.func.prev_inst(end).filter(|&last| runs_on(self.func, last)) {
            erase_with_operands(ctx, self.func, last);
        }
        if !self.is_dead_end(block) {
            return false;
        }
        let before = self.func.preds(block).len();
        for index in (0..before).rev() {
            let pred = self.func.preds(block)[index];
            self.revisit(pred);
            if self.func.op(self.func.terminator(pred)) == Op::Jump {
                self.func.set_unreachable(pred);
            }
        }
        self.func.preds(block).len() < before
    }

    /// Says that `edge` is never taken.
    pub(super) fn lead_nowhere(&mut self, edge: Edge) {
        self.cut_edge_to(self.func.succs(edge.from)[edge.index]);
        lead_nowhere(self.func, edge);
    }

    /// Makes an `invoke` a call if unwinding is impossible or does nothing. Cuts its normal edge if it never returns.
    pub(super) fn simplify_invoke(&mut self, block: Block) -> bool {
        let invoke = self.func.terminator(block);
        let [normal, pad] = [0, 1].map(|index| self.func.succs(block)[index]);
        let Some(call) = self.func.call(self.ctx, invoke) else {
            return false;
        };
        let (never_unwinds, never_returns) = (call.has(Attr::NoUnwind), call.has(Attr::NoReturn));
        // Where funclets are used, a fault can unwind from a callee that throws nothing.
        let landing_pad = self
            .func
            .first_non_phi(pad)
            .filter(|&first| matches!(self.func.op(first), Op::LandingPad { .. }));
        if landing_pad.is_some_and(|landing| never_unwinds || self.does_nothing(landing)) {
            self.cut_edge_to(pad);
            let call = invoke_to_call(self.ctx, self.func, invoke);
            if never_returns {
                self.cut_edge_to(normal);
                make_unreachable_from(self.ctx, self.func, self.func.next_inst(call).unwrap_or(call));
            }
            return true;
        }
        if !never_returns || self.is_dead_end(normal) || self.func.is_used(invoke) {
            return false;
        }
        self.lead_nowhere(Edge { from: block, index: 0 });
        true
    }

    /// Whether the code from a landing pad on only lets the exception go on, or is undefined.
    fn does_nothing(&self, landing: Inst) -> bool {
        let func = &*self.func;
        // A clause can stop the search for a handler here, which the program may notice.
        if !func.operands(landing).is_empty() {
            return false;
        }
        let mut exception = Value::from(landing);
        let mut at = landing;
        for _ in 0..CLEANUP_BUDGET {
            let block = func.block_of(at);
            let Some(next) = func.next_inst(at).or_else(|| func.first_inst(func.succs(block)[0])) else {
                return false;
            };
            at = next;
            match func.op(at) {
                Op::Resume => return func.operand(at, 0) == exception,
                Op::Unreachable => return true,
                Op::Jump => {
                    let (to, slot) = func.edge_target(Edge {
                        from: func.block_of(at),
                        index: 0,
                    });
                    exception = func
                        .phis(to)
                        .find(|&phi| func.operand(phi, slot) == exception)
                        .map_or(exception, Value::from);
                }
                op if op == Op::Phi || op.is_pure() => {}
                Op::Call(..) if func.intrinsic(self.ctx, at) == Some(Intrinsic::LifetimeEnd) => {}
                _ => return false,
            }
        }
        false
    }
}
