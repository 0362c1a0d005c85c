//! `dce`: deletes every instruction that nothing observable depends on.
//!
//! ```text
//! loop:                                    loop:
//!   %n = phi i32 [ 0, .. ], [ %m, .. ]  =>   br i1 %c, label %loop, label %done
//!   %m = add i32 %n, 1
//!   br i1 %c, label %loop, label %done
//! ```
//!
//! It starts from the instructions with effects and marks what they use, so it also finds cycles that only use each
//! other. Every branch counts as an effect: `simplify-cfg` removes those that have come to decide nothing. Each
//! instruction is visited once.

use cranelift_entity::EntityRef;

use crate::analysis::Scratch;
use crate::ir::{Function, Inst};
use crate::pass::{FunctionPass, PassContext};

/// The pass. It counts `deleted` instructions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Dce {}

#[derive(Default)]
struct Marks {
    needed: Vec<bool>,
    pending: Vec<Inst>,
}

impl FunctionPass for Dce {
    fn name(&self) -> &'static str {
        "dce"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let Marks { needed, pending } = &mut *Scratch::<Marks>::take();
        needed.clear();
        needed.resize(func.inst_capacity(), false);
        pending.clear();
        pending.extend(func.insts_unordered().filter(|&inst| !func.is_removable(cx.ctx, inst)));
        pending.iter().for_each(|inst| needed[inst.index()] = true);
        while let Some(inst) = pending.pop() {
            let operands = func.operands(inst).iter().filter_map(|operand| operand.as_inst());
            pending.extend(operands.filter(|operand| !std::mem::replace(&mut needed[operand.index()], true)));
        }
        pending.extend(func.insts_unordered().filter(|inst| !needed[inst.index()]));
        cx.count("deleted", pending.len());
        pending.drain(..).for_each(|inst| func.erase(inst));
    }
}
