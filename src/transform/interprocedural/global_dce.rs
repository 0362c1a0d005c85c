//! Deletes the functions, variables and aliases that nothing live mentions.
//!
//! ```text
//! @table = internal constant ptr @helper
//! define internal void @helper() { .. }     =>    define void @api() { .. }
//! define void @api() { .. }
//! ```
//!
//! A definition that other modules may rely on is live, as is `llvm.used`. So is whatever a live symbol mentions, and
//! every member of its comdat, since the linker keeps or drops those together. Unused declarations and comdats go
//! too. It looks once at each operand of each live function.

use rustc_hash::FxHashSet;

use crate::analysis::call_graph::reachable_globals;
use crate::ir::{Global, Module, Str};
use crate::pass::{ModuleContext, ModulePass, PassError};

/// The pass `global-dce`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GlobalDce {}

impl ModulePass for GlobalDce {
    fn name(&self) -> &'static str {
        "global-dce"
    }

    fn unsettles_functions(&self) -> bool {
        false
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        let mut globals = module.ctx.globals();
        let must_stay = |&global: &Global| {
            let symbol = module.ctx.symbol(global);
            symbol.is_definition() && !symbol.linkage.is_discardable()
        };
        let roots = globals.iter().copied().filter(must_stay).collect();
        let live = reachable_globals(module, roots);
        let comdats = globals
            .iter()
            .filter(|&&global| live[global])
            .filter_map(|&global| module.ctx.symbol(global).comdat);
        let comdats: FxHashSet<Str> = comdats.collect();
        module.comdats.retain(|name, _| comdats.contains(name));
        globals.retain(|&global| !live[global]);
        for &global in &globals {
            module.remove(global);
        }
        cx.count("symbols removed", globals.len());
        Ok(())
    }
}
