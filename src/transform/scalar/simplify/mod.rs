//! The fused simplifier: constant folding, peepholes, value numbering, branch facts, load forwarding, branch folding
//! and dead code, all in one walk.
//!
//! ```text
//!   %a = load i32, ptr %p                    %a = load i32, ptr %p
//!   %c = icmp ult i32 %a, 10                 %c = icmp ult i32 %a, 10
//!   br i1 %c, label %small, label %big       br i1 %c, label %small, label %big
//! small:                               =>  small:
//!   %b = load i32, ptr %p                    %d = lshr i32 %a, 2
//!   %d = sdiv i32 %b, 4                      ret i32 %d
//!   %e = and i32 %d, 3
//!   ret i32 %e
//! ```
//!
//! Blocks are visited in a preorder of the dominator tree that puts every block after its predecessors, back edges
//! aside. So each instruction is seen once its operands are as simple as they will get, and with all that the branches
//! above it have tested. Only what a back edge or a lost use has changed is looked at again.
//!
//! A run marks all that it leaves as [unchanged](Function::is_changed). The next one still numbers those instructions
//! and decides comparisons among them, but tries rules only near what has changed since.
//!
//! Each step replaces a value by one that refines it. Edges are removed but never added, so the tree that the walk
//! began with stays true. Joining blocks is left to [`simplify-cfg`](crate::transform::simplify_cfg).
//!
//! The cost is linear: every search has a fixed budget, and so has the number of rewrites for each instruction.
//! Ranges and known bits are kept for integers of at most 64 bits, and [peepholes](RuleSet) apply to scalars and lanes
//! of at most 128; wider integers are only folded and numbered.

mod branches;
mod calls;
mod chosen_loads;
mod edits;
mod library;
mod memory;
mod phis;
mod rules;
mod stored_parts;
mod walk;

pub use rules::{RuleError, RuleSet, simplify_to_value};

use crate::analysis::Scratch;
use crate::ir::{DomTree, Function};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::remove_unreachable_blocks;

/// How often a function is walked. A further walk follows only where a branch was decided by a back edge.
const WALK_BUDGET: usize = 3;

/// The settings of [`Simplify`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SimplifyOptions {
    /// No more inlining follows, so `llvm.is.constant` and `llvm.objectsize` get their answers even where those are
    /// "unknown".
    pub after_inlining: bool,
    /// Pass over each subtree of the dominator tree in which nothing has [changed](Function::is_changed) since the last
    /// run. That suits the clean-up after a pass that has changed a few loops of a large function.
    pub only_changes: bool,
    /// Count how often each [peephole](RuleSet::texts) applies.
    pub count_rules: bool,
}

/// The pass `simplify`.
#[derive(Clone, Debug, Default)]
pub struct Simplify {
    options: SimplifyOptions,
}

impl Simplify {
    /// The pass with these settings.
    pub fn new(options: SimplifyOptions) -> Self {
        Self { options }
    }

    /// The pass for use once no more inlining follows; see [`SimplifyOptions::after_inlining`].
    pub fn after_inlining() -> Self {
        Self::new(SimplifyOptions {
            after_inlining: true,
            ..SimplifyOptions::default()
        })
    }

    /// As [`Self::after_inlining`], for [only what has changed](SimplifyOptions::only_changes).
    pub fn of_changes() -> Self {
        Self::new(SimplifyOptions {
            only_changes: true,
            ..Self::after_inlining().options
        })
    }
}

impl FunctionPass for Simplify {
    fn name(&self) -> &'static str {
        "simplify"
    }

    fn is_idempotent(&self) -> bool {
        true
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        if self.options.only_changes && func.changed_insts().next().is_none() {
            return;
        }
        let mut tables = Scratch::<walk::Tables>::take();
        for _ in 0..WALK_BUDGET {
            let mut dom = cx.get::<DomTree>(func);
            if dom.preorder().len() != func.block_count() {
                remove_unreachable_blocks(func);
                dom = cx.get::<DomTree>(func);
            }
            if !walk::Walk::new(func, cx, &dom, &mut tables, self.options).run() {
                break;
            }
        }
    }
}
