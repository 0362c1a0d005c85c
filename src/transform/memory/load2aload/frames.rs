//! Keeps a program that fitted a small stack within it.
//!
//! The pass adds no slots and no calls of functions with frames, so a chain of calls can get deeper only by a spill.
//! A changed function that may spill, in a chain that may overflow, gets its old body back.

use crate::ir::{Bodies, Function, Module};
use crate::target::Target;

/// How often the target is asked before every function is put back.
const MAX_ROUNDS: usize = 4;

/// Puts back those of `originals` whose frames may have grown where that matters, and gives how many.
pub(super) fn undo_growth(target: &dyn Target, module: &mut Module, mut originals: Bodies) -> usize {
    let mut undone = 0;
    // An old body may have the larger bound, and so put its callers and callees at risk.
    for round in 0..=MAX_ROUNDS {
        let suspects = if round < MAX_ROUNDS {
            target.spills_that_risk_overflow(module)
        } else {
            originals.iter().map(Function::global).collect()
        };
        let undone_before = undone;
        for function in suspects {
            if let Some(body) = originals.take(function) {
                module.bodies.put(body);
                undone += 1;
            }
        }
        if undone == undone_before {
            break;
        }
    }
    undone
}
