//! Rewrites what a plain code generator lacks into what it has. The native back end does this to each function itself;
//! as a pass, the same steps can be printed and checked.
//!
//! | Before | After |
//! |---|---|
//! | Arithmetic on integers of over 128 bits | Arithmetic on their 64-bit limbs |
//! | Masked loads and stores, gathers and scatters | A branch and a plain access for each lane |
//! | Atomic updates that few machines have | A loop around `cmpxchg` |
//! | A pointer into a collected object | The object's address and an offset, put together at each use |
//! | A value that is live across `setjmp` | A stack slot |
//!
//! Later passes would undo the last two, so this comes after all others.

mod atomics;
mod limbs;
mod masked;
mod references;
mod returns_twice;
mod wide;

pub use references::{REFERENCE, has_collector};
pub use returns_twice::calls_returns_twice;

use crate::ir::{Context, Function, Inst, Op};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::remove_unreachable_blocks;

/// The pass.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Lower {}

impl FunctionPass for Lower {
    fn name(&self) -> &'static str {
        "lower"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        if has_work(cx.ctx, func) {
            lower(cx.ctx, func);
        }
    }
}

/// A lowered copy of a function; none if it needs no lowering.
pub fn lowered(ctx: &Context, func: &Function) -> Option<Function> {
    if !has_work(ctx, func) {
        return None;
    }
    let mut copy = func.clone();
    lower(ctx, &mut copy);
    Some(copy)
}

/// A rewrite of single instructions.
struct Step {
    applies: fn(&Context, &Function, Inst) -> bool,
    rewrite: fn(&Context, &mut Function, Inst),
}

/// Each step may leave instructions for those after it.
const STEPS: [Step; 4] = [
    Step {
        applies: masked::is_masked_access,
        rewrite: masked::scalarize,
    },
    Step {
        applies: atomics::needs_loop,
        rewrite: atomics::expand,
    },
    Step {
        applies: wide::is_compound,
        rewrite: wide::reduce,
    },
    Step {
        applies: limbs::is_basic,
        rewrite: limbs::expand,
    },
];

fn has_work(ctx: &Context, func: &Function) -> bool {
    let is_rewritten = |inst| match func.op(inst) {
        Op::Load(_) | Op::PtrAdd { .. } | Op::Phi | Op::Jump | Op::Branch => false,
        _ => STEPS.iter().any(|step| (step.applies)(ctx, func, inst)),
    };
    has_collector(ctx, func) || calls_returns_twice(ctx, func) || func.insts_unordered().any(is_rewritten)
}

fn lower(ctx: &Context, func: &mut Function) {
    remove_unreachable_blocks(func);
    for step in STEPS {
        let insts: Vec<Inst> = func
            .all_insts()
            .filter(|&inst| (step.applies)(ctx, func, inst))
            .collect();
        // Splitting a block takes time for what follows the split, so the last instruction goes first.
        for inst in insts.into_iter().rev() {
            (step.rewrite)(ctx, func, inst);
        }
    }
    if has_collector(ctx, func) {
        references::split_derived_pointers(ctx, func);
    }
    returns_twice::demote_live_values(ctx, func);
}
