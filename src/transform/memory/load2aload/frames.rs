//! Keeps a program that fitted the SWPP machine's stack within it.
//!
//! The pass adds no slots and no calls of functions with frames, so a chain of calls can get deeper only by a spill.
//! A changed function that may spill, in a chain that may overflow, gets its old body back.

use crate::ir::{Bodies, Function, Global, Module};
use crate::transform::swpp::StackDepth;

/// How often the depth is bounded before every function is put back.
const MAX_ROUNDS: usize = 4;

/// Puts back those of `originals` whose frames may have grown where that matters, and gives how many.
pub(super) fn undo_growth(module: &mut Module, mut originals: Bodies) -> usize {
    let mut undone = 0;
    // An old body may have the larger bound, and so put its callers and callees at risk.
    for round in 0.. {
        let Some(depth) = StackDepth::of(module) else { break };
        let suspects: Vec<Global> = if round < MAX_ROUNDS {
            depth
                .at_risk()
                .filter(|&function| depth.frame(function).most > depth.frame(function).least)
                .collect()
        } else {
            originals.iter().map(Function::global).collect()
        };
        let bodies: Vec<_> = suspects
            .into_iter()
            .filter_map(|function| originals.take(function))
            .collect();
        if bodies.is_empty() {
            break;
        }
        undone += bodies.len();
        bodies.into_iter().for_each(|body| module.bodies.put(body));
    }
    undone
}
