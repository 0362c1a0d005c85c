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
//! Before inlining it is first copied for the calls that pass a constant which one of its loops calls or divides by.
//! After inlining it also learns the ranges of its arguments and result, and takes the few values that it loads through
//! a pointer in place of that pointer.
//!
//! Whatever an `optnone` function mentions is left alone. Each operand is looked at a fixed number of times.

mod change;
mod facts;
mod functions;
mod promotion;
mod sites;
mod specialize;
mod variables;

use serde::{Deserialize, Serialize};

use crate::analysis::call_graph::CallGraph;
use crate::ir::{Context, FunctionRules, Global, Module};
use crate::pass::{ModuleContext, ModulePass, PassError};
use crate::transform::infer_attrs::describe_library;

/// The options of [`GlobalOpt`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct GlobalOptOptions {
    /// Whether the calls that are left will stay, so that it pays to pass ranges through them and to turn their pointer
    /// arguments into values.
    pub after_inlining: bool,
}

/// The pass `global-opt`.
#[derive(Clone, Debug, Default)]
pub struct GlobalOpt {
    options: GlobalOptOptions,
}

impl GlobalOpt {
    /// The pass with these options.
    pub fn new(options: GlobalOptOptions) -> Self {
        Self { options }
    }

    /// The pass as it runs after the inliner.
    pub fn after_inlining() -> Self {
        Self::new(GlobalOptOptions { after_inlining: true })
    }
}

impl ModulePass for GlobalOpt {
    fn name(&self) -> &'static str {
        "global-opt"
    }

    /// The later run finds too few new constants for every function to be looked at again.
    fn unsettles_functions(&self) -> bool {
        !self.options.after_inlining
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        describe_library(module, cx.target);
        let mut graph = CallGraph::new(module);
        if self.options.after_inlining {
            // Few addresses are left to take in by now, and this order reads each body once.
            variables::simplify(cx, module, &graph);
            let sites = sites::find(module, &graph);
            functions::simplify(cx, module, &graph, &sites, self.options);
            return Ok(());
        }
        let mut sites = sites::find(module, &graph);
        let copies = specialize::make_copies(module, &graph, &sites);
        cx.count("functions specialised", copies);
        if copies > 0 {
            graph = CallGraph::new(module);
            sites = sites::find(module, &graph);
        }
        functions::simplify(cx, module, &graph, &sites, self.options);
        variables::simplify(cx, module, &graph);
        Ok(())
    }
}

fn is_frozen(ctx: &Context, function: Global) -> bool {
    ctx.function_attrs(function)
        .rules()
        .intersects(FunctionRules::UNOPTIMIZED | FunctionRules::COROUTINE)
}
