//! Code that control never passes, and exceptions that are never thrown or that nothing handles.

use super::Cleaner;
use crate::analysis::value_facts::null_is_invalid;
use crate::ir::{Attr, Block, Context, Edge, Function, Inst, Intrinsic, Op, TailKind, Value};
use crate::target::Target;
use crate::transform::utils::dead::{erase_with_operands, make_unreachable_from};
use crate::transform::utils::edges::invoke_to_call;

/// How many instructions an empty cleanup may have.
const CLEANUP_BUDGET: usize = 32;

/// Ends each block at the first instruction that cannot run.
pub(super) fn cut_dead_ends(ctx: &Context, func: &mut Function, target: &dyn Target) {
    let mut next = Some(func.entry());
    while let Some(block) = next {
        next = func.next_block(block);
        let first = func.body(block).find_map(|inst| first_impossible(ctx, func, target, inst));
        if let Some(first) = first.filter(|&first| func.op(first) != Op::Unreachable) {
            make_unreachable_from(ctx, func, first);
        }
    }
}

/// `inst` if it is undefined, or the next instruction if it does not return.
#[inline]
fn first_impossible(ctx: &Context, func: &Function, target: &dyn Target, inst: Inst) -> Option<Inst> {
    let is_invalid = |pointer: Value| {
        let is_null = || ctx.is_zero(pointer) && null_is_invalid(func, ctx, ctx.constant_type(pointer));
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
        self.func.first_non_phi(block).is_some_and(|first| self.func.op(first) == Op::Unreachable)
    }

    /// Erases what is sure to run into an `unreachable`, and then has the predecessors do the same.
    pub(super) fn spread_unreachable(&mut self, block: Block) -> bool {
        let (ctx, end) = (self.ctx, self.func.terminator(block));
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

    /// Adds a block that holds nothing but `unreachable`, and leads `edge` there.
    pub(super) fn lead_nowhere(&mut self, edge: Edge) {
        self.cut_edge_to(self.func.edge_target(edge).0);
        let nowhere = self.func.add_block_after(edge.from);
        self.func.set_unreachable(nowhere);
        self.func.redirect_edge(edge, nowhere);
    }

    pub(super) fn simplify_invoke(&mut self, block: Block) -> bool {
        let invoke = self.func.terminator(block);
        let [normal, pad] = [0, 1].map(|index| self.func.succs(block)[index]);
        let Some(call) = self.func.call(self.ctx, invoke) else { return false };
        let (never_unwinds, never_returns) = (call.has(Attr::NoUnwind), call.has(Attr::NoReturn));
        // Where funclets are used, a fault can unwind from a callee that throws nothing.
        let lands = self.func.first_non_phi(pad).filter(|&first| matches!(self.func.op(first), Op::LandingPad { .. }));
        if lands.is_some_and(|landing| never_unwinds || self.does_nothing(landing)) {
            self.cut_edge_to(pad);
            let call = invoke_to_call(self.ctx, self.func, invoke);
            if never_returns {
                self.cut_edge_to(normal);
                make_unreachable_from(self.ctx, self.func, self.func.next_inst(call).unwrap_or(call));
            }
            return true;
        }
        let cuts = never_returns && !self.is_dead_end(normal) && !self.func.is_used(invoke);
        cuts.then(|| self.lead_nowhere(Edge { from: block, index: 0 })).is_some()
    }

    /// Whether the code from a landing pad on only lets the exception go on, or is undefined.
    fn does_nothing(&self, landing: Inst) -> bool {
        let func = &*self.func;
        // A clause can stop the search for a handler here, which the program may notice.
        if !func.operands(landing).is_empty() {
            return false;
        }
        let (mut exception, mut at) = (Value::from(landing), landing);
        for _ in 0..CLEANUP_BUDGET {
            let block = func.block_of(at);
            let Some(next) = func.next_inst(at).or_else(|| func.first_inst(func.succs(block)[0])) else { return false };
            at = next;
            match func.op(at) {
                Op::Resume => return func.operand(at, 0) == exception,
                Op::Unreachable => return true,
                Op::Jump => {
                    let (to, slot) = func.edge_target(Edge { from: func.block_of(at), index: 0 });
                    exception =
                        func.phis(to).find(|&phi| func.operand(phi, slot) == exception).map_or(exception, Value::from);
                }
                op if op == Op::Phi || op.is_pure() => {}
                Op::Call(..) if func.intrinsic(self.ctx, at) == Some(Intrinsic::LifetimeEnd) => {}
                _ => return false,
            }
        }
        false
    }
}
