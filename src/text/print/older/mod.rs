//! Rewrites a copy of a module into what an older LLVM can say.
//!
//! The result is only fit for printing: its intrinsics and attributes have forms that our own verifier and passes do not
//! know. Each file has a table of what came when. A promise that is too new is respelt or dropped, an operation is
//! expanded, and anything else is refused.

mod attributes;
mod constants;
mod debug;
mod instructions;
mod intrinsics;
mod layout;

use crate::ir::{Context, Global, Module, SymbolKind};
use attributes::Signatures;
use constants::Constants;

pub(super) const SPLAT_SINCE: u32 = 19;
pub(super) const RECORDS_SINCE: u32 = 19;

/// Something that an older LLVM cannot say.
struct TooNew {
    what: String,
    since: u32,
}

type Outcome<T = ()> = Result<T, TooNew>;

/// Refuses `what` unless `version` has it.
fn require(version: u32, since: u32, what: impl FnOnce() -> String) -> Outcome {
    if version < since {
        return Err(TooNew { what: what(), since });
    }
    Ok(())
}

/// The version that brought something, by a table of versions and what each brought; 0 if it is not listed.
fn since(table: &[(u32, &[&str])], name: &str) -> u32 {
    let row = table.iter().find(|(_, names)| names.contains(&name));
    row.map_or(0, |&(version, _)| version)
}

/// The module for LLVM `version`, or why there is none.
pub(super) fn rewrite(module: &Module, version: u32) -> Result<Module, String> {
    let explain = |place: &str, TooNew { what, since }| {
        format!("{place}: LLVM {version} cannot express {what}, which needs LLVM {since}")
    };
    let name_of = |ctx: &Context, global| format!("@{}", ctx.symbol(global).name());
    let mut copy = module.clone();
    intrinsics::rewrite(&mut copy, version).map_err(|(global, why)| explain(&name_of(&copy.ctx, global), why))?;
    layout::rewrite(&mut copy, version).map_err(|(global, why)| explain(&name_of(&copy.ctx, global), why))?;
    let mut rewriter = Rewriter {
        version,
        signatures: Signatures::new(version),
        constants: Constants::new(version),
    };
    for global in copy.ctx.globals() {
        rewriter
            .symbol(&mut copy, global)
            .map_err(|why| explain(&name_of(&copy.ctx, global), why))?;
    }
    debug::rewrite(&mut copy, version, &mut rewriter.constants).map_err(|why| explain("debug information", why))?;
    Ok(copy)
}

struct Rewriter {
    version: u32,
    signatures: Signatures,
    constants: Constants,
}

impl Rewriter {
    fn symbol(&mut self, module: &mut Module, global: Global) -> Outcome {
        let ctx = &module.ctx;
        for &property in &ctx.symbol(global).properties {
            if ctx.bytes(property).starts_with(b"code_model") {
                require(self.version, 18, || format!("`{}`", ctx.text(property)))?;
            }
        }
        let mut kind = ctx.symbol(global).kind.clone();
        let constants = match &mut kind {
            SymbolKind::Function(decl) => {
                decl.signature = self.signatures.rewrite(ctx, decl.signature)?;
                self.constants.check_type(ctx, ctx.signature(decl.signature).ty)?;
                [decl.personality.as_mut(), decl.prefix.as_mut(), decl.prologue.as_mut()]
            }
            SymbolKind::Variable(variable) => {
                self.constants.check_type(ctx, variable.ty)?;
                [variable.init.as_mut(), None, None]
            }
            SymbolKind::Alias(_, target) | SymbolKind::IFunc(_, target) => [Some(target), None, None],
        };
        for constant in constants.into_iter().flatten() {
            *constant = self.constants.rewrite(ctx, *constant)?;
        }
        if let Some(func) = module.bodies.get_mut(global) {
            self.body(ctx, func)?;
        }
        module.ctx.symbol_mut(global).kind = kind;
        Ok(())
    }
}
