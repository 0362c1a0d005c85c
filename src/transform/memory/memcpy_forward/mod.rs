//! `memcpy-forward`: removes the copies through temporaries that front ends make when they move values.
//!
//! ```text
//! call void @make(ptr sret(%T) %tmp)    =>    call void @make(ptr sret(%T) %out)
//! memcpy(%out, %tmp, 64)
//! ```
//!
//! - A copy of a copy reads the original, and a copy of a `memset` is a `memset`.
//! - A call that only reads a copy reads the original.
//! - A slot that only ever holds a copy of a constant gives way to that constant, and one that is only loaded from to
//!   any original that does not change meanwhile.
//! - A temporary that is filled and then copied is built in its destination: within a block, or across blocks if that
//!   is the function's result.
//! - Two slots that a copy joins become one where neither is written while the other is still to be read.
//!
//! What is left unread is for `dse` and `sroa` to delete. Each copy starts a few searches, all with budgets.

mod forward;
mod result;
mod slot;
mod slots;
mod transfer;

use self::forward::Forwarder;
use self::slots::InPlace;
use self::transfer::Transfer;
use crate::analysis::alias::AliasAnalysis;
use crate::ir::{DomTree, Function, Inst};
use crate::pass::{FunctionPass, PassContext};

/// The pass. It counts copies that were `forwarded`, `removed` or `built in place`, `arguments` that now name the
/// original, `copies of constants`, `results built in place` and `merged slots`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MemcpyForward {}

impl FunctionPass for MemcpyForward {
    fn name(&self) -> &'static str {
        "memcpy-forward"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let ctx = cx.ctx;
        if !func.calls().any(|inst| Transfer::copy(ctx, func, inst).is_some()) {
            return;
        }
        let dom = cx.get::<DomTree>(func);
        let insts = dom.reverse_postorder().iter().flat_map(|&block| func.body(block));
        let calls: Vec<Inst> = insts.filter(|&inst| func.op(inst).signature().is_some()).collect();
        // What is live in a slot cannot be read off the graph if `longjmp` may come back.
        let slots_may_go = !func.calls_returns_twice(ctx);
        if slots_may_go {
            share_slots(cx, func, &dom, &calls);
        }
        let mut forwarder = Forwarder::new(cx, func);
        for &inst in &calls {
            if !func.contains(inst) {
                continue;
            }
            match Transfer::copy(ctx, func, inst) {
                Some(copy) if slots_may_go && forwarder.load_in_place(func, copy) => {}
                Some(copy) => forwarder.forward_copy(func, copy),
                None => {
                    for position in 0..func.operands(inst).len() - 1 {
                        forwarder.forward_argument(func, inst, position);
                    }
                }
            }
        }
        forwarder.finish(func);
        if slots_may_go {
            build_results_in_place(cx, func, &calls);
        }
    }
}

/// It runs last, when a copy to the result reads the first temporary of its chain.
fn build_results_in_place(cx: &PassContext<'_>, func: &mut Function, calls: &[Inst]) {
    let ctx = cx.ctx;
    let alias = cx.get::<AliasAnalysis>(func);
    for &inst in calls {
        if func.contains(inst)
            && let Some(copy) = Transfer::copy(ctx, func, inst)
            && let Some(slot) = result::replaceable_slot(alias.query(ctx, func), copy)
        {
            result::build_in_result(ctx, func, copy, slot);
            alias.forget();
            cx.count("results built in place", 1);
        }
    }
}

/// Removes each copy among `calls` whose two ends can be one.
fn share_slots(cx: &PassContext<'_>, func: &mut Function, dom: &DomTree, calls: &[Inst]) {
    let ctx = cx.ctx;
    let alias = cx.get::<AliasAnalysis>(func);
    for &inst in calls {
        if !func.contains(inst) {
            continue;
        }
        let Some(copy) = Transfer::copy(ctx, func, inst) else {
            continue;
        };
        if slots::use_constant(ctx, func, copy) {
            cx.count("copies of constants", 1);
        } else if let Some(plan) = InPlace::plan(alias.query(ctx, func), dom, copy) {
            plan.apply(ctx, func);
            cx.count("built in place", 1);
        } else if slots::merge(ctx, func, copy) {
            cx.count("merged slots", 1);
        } else {
            continue;
        }
        alias.forget();
    }
}
