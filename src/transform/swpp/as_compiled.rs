//! Writes down what the official back end would add to a program, so that the interpreter can price it one
//! instruction at a time.

use super::back_end;
use super::legalize::Legalize;
use crate::analysis::Analyses;
use crate::ir::Module;
use crate::pass::{ModuleContext, ModulePass, PassError, Pipeline};
use crate::target::swpp::Swpp;

/// The pass `swpp-as-compiled`. It legalizes the module first.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct AsCompiled;

impl ModulePass for AsCompiled {
    fn name(&self) -> &'static str {
        "swpp-as-compiled"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        cx.run(&Pipeline::new().then(Legalize), module)?;
        back_end::prepare_for_allocation(module);
        let Module { ctx, bodies, .. } = module;
        for func in bodies.iter_mut() {
            back_end::spill(func, &Analyses::new(ctx, &Swpp));
        }
        Ok(())
    }
}
