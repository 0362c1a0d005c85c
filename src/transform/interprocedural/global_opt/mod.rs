//! Simplifies internal variables and functions, all of whose uses are in sight.
//!
//! ```text
//! @limit = internal global i32 9                      @limit = internal unnamed_addr constant i32 9
//! define internal i32 @f(i32 %x, i32 %unused)   =>    define internal fastcc i32 @f()
//!   %v = call i32 @f(i32 4, i32 %y)                     %v = call fastcc i32 @f()
//! ```
//!
//! A variable whose address never escapes becomes constant if no store changes it, and loses its stores if nothing
//! reads it. Where the target says that the module is the whole program, a scalar that only `main` uses becomes a
//! stack slot. A function that is only ever called directly takes in the arguments on which all calls agree, loses
//! unused parameters and an unused result, hands a constant result to its callers, and gets the `fastcc` convention.
//!
//! Whatever an `optnone` function mentions is left alone. Each operand is looked at a fixed number of times.

mod functions;
mod variables;

use crate::analysis::call_graph::CallGraph;
use crate::ir::{Attr, Context, Function, Module};
use crate::pass::{ModuleContext, ModulePass, PassError};

/// The pass `global-opt`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GlobalOpt {}

impl ModulePass for GlobalOpt {
    fn name(&self) -> &'static str {
        "global-opt"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        crate::transform::infer_attrs::describe_library(module, cx.target);
        let graph = CallGraph::new(module);
        functions::simplify(module, &graph, cx);
        variables::simplify(module, &graph, cx);
        Ok(())
    }
}

fn is_frozen(ctx: &Context, func: &Function) -> bool {
    [Attr::OptNone, Attr::Naked, Attr::PresplitCoroutine]
        .into_iter()
        .any(|flag| func.attrs(ctx).has(flag))
}
