//! Makes sure that a program which fitted the machine's stack still fits after a pipeline.
//!
//! ```text
//! define @f() { ...40 values would be live... }     =>     define @f() noinline optnone { ... }
//! ```
//!
//! The pipeline is first run on a copy. Each chain of calls in the result must either fit whatever the input, or
//! consist of functions whose frames are no larger than they were. The same chain existed before, perhaps with
//! functions in between that have been inlined, so it is then no deeper. A function that breaks this rule first loses
//! its inlining and then all its optimisation, and the pipeline is tried again. Passes are deterministic, so the real
//! run gives what the last rehearsal did. After a fixed number of rounds every function is left as it is.

use super::depth::StackDepth;
use super::frames::{inlinable_calls, keep_out_of_line};
use super::symbols::leave_as_written;
use crate::analysis::call_graph::CallGraph;
use crate::ir::{Attr, Global, Module};
use crate::pass::{Driver, ModuleContext, ModulePass, PassError, Pipeline};

/// How often the pipeline is tried.
const MAX_ROUNDS: usize = 8;

/// `pipeline`, after a pass that tries it on a copy and holds back each function whose frame would grow where the
/// stack could overflow. It takes twice as long, or more if there is such a function. Passes that are added to the
/// result are not covered.
pub fn within_stack(pipeline: Pipeline) -> Pipeline {
    let rehearsal = Rehearsal {
        pipeline: pipeline.clone(),
    };
    Pipeline::new().then(rehearsal).then_all(pipeline)
}

struct Rehearsal {
    pipeline: Pipeline,
}

impl ModulePass for Rehearsal {
    fn name(&self) -> &'static str {
        "swpp-rehearsal"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        // What the machine could not run before has no stack to keep within.
        let Some(before) = StackDepth::of(module) else {
            return Ok(());
        };
        for _ in 0..MAX_ROUNDS {
            let grown = self.grown_frames(module, &before, cx);
            if grown.is_empty() {
                return Ok(());
            }
            let mut has_acted = false;
            for function in grown {
                has_acted |= hold_back(module, function, cx);
            }
            if !has_acted {
                break;
            }
        }
        for func in module.bodies.iter() {
            leave_as_written(&mut module.ctx, func.global());
            cx.count("functions left as written", 1);
        }
        Ok(())
    }
}

impl Rehearsal {
    /// Runs the pipeline on a copy, and gives the functions to hold back.
    fn grown_frames(&self, module: &Module, before: &StackDepth, cx: &ModuleContext<'_>) -> Vec<Global> {
        let mut result = module.clone();
        // An error is for the real run to report.
        if Driver::new(cx.target).run(&self.pipeline, &mut result).is_err() {
            return Vec::new();
        }
        let Some(after) = StackDepth::of(&result) else {
            return Vec::new();
        };
        let mut grown: Vec<Global> = after.at_risk().collect();
        grown.retain(|&function| may_grow(module, before, &after, function));
        // Once a recursion has no frame, its callers and callees may be out of danger.
        let graph = CallGraph::new(&result);
        if grown.iter().any(|&function| graph.is_recursive(function)) {
            grown.retain(|&function| graph.is_recursive(function));
        }
        grown
    }
}

fn may_grow(module: &Module, before: &StackDepth, after: &StackDepth, function: Global) -> bool {
    let old = before.frame(function);
    let new = after.frame(function);
    // The same code spills the same, however little is known of how much.
    let is_untouched = module
        .bodies
        .get(function)
        .is_some_and(|func| func.attrs(&module.ctx).has(Attr::OptNone));
    new.most > old.least && !(is_untouched && new == old)
}

/// Takes the next step against the growth of a function's frame, and says whether there was one left.
fn hold_back(module: &mut Module, function: Global, cx: &ModuleContext<'_>) -> bool {
    let Module { ctx, bodies, .. } = module;
    let Some(func) = bodies
        .get_mut(function)
        .filter(|func| !func.attrs(ctx).has(Attr::OptNone))
    else {
        return false;
    };
    let calls = inlinable_calls(ctx, func);
    if calls.iter().any(|&(_, callee)| callee != function) {
        cx.count("calls kept", calls.len());
        for (call, _) in calls {
            keep_out_of_line(ctx, func, call);
        }
    } else {
        cx.count("functions left as written", 1);
        leave_as_written(ctx, function);
    }
    true
}
