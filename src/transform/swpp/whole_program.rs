//! States what follows from a module being the whole program, in terms that every pass understands.
//!
//! ```text
//! @n = external global i32                 @n = internal global i32 0
//! define void @f() { ... }            =>   define internal void @f() { ... }
//! ```
//!
//! Only `main` is called from outside, and a global that is only declared starts at zero. The machine aligns nothing
//! to more than a word, so greater promises are cut down to that. A program's own oracle is kept as it is written, since
//! it is cheap only under its name and within its size. A module without `main` is left alone.

use super::symbols::leave_as_written;
use crate::ir::{Access, Align, Context, Function, Global, Linkage, Module, Op, SymbolKind, Visibility};
use crate::pass::{ModuleContext, ModulePass, PassError};
use crate::target::swpp::{ORACLE, WORD_BYTES};

/// The pass `swpp-whole-program`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct WholeProgram;

impl ModulePass for WholeProgram {
    fn name(&self) -> &'static str {
        "swpp-whole-program"
    }

    fn run(&self, module: &mut Module, _: &ModuleContext<'_>) -> Result<(), PassError> {
        if module.function("main").is_none() {
            return Ok(());
        }
        for global in module.ctx.globals() {
            internalize(&mut module.ctx, global);
        }
        if let Some(oracle) = module.function(ORACLE).map(Function::global) {
            leave_as_written(&mut module.ctx, oracle);
        }
        for func in module.bodies.iter_mut() {
            limit_alignments(func);
        }
        Ok(())
    }
}

/// Makes a symbol an internal definition, unless the machine knows it by name or provides it.
fn internalize(ctx: &mut Context, global: Global) {
    let symbol = ctx.symbol(global);
    if ["main", ORACLE].contains(&symbol.name()) || symbol.name().starts_with("llvm.") {
        return;
    }
    let sized = symbol
        .as_variable()
        .filter(|variable| ctx.alloc_size(variable.ty).is_some());
    let zero = sized.map(|variable| ctx.zero(variable.ty));
    let symbol = ctx.symbol_mut(global);
    if let SymbolKind::Variable(variable) = &mut symbol.kind {
        variable.init = variable.init.or(zero);
        symbol.align = symbol.align.map(|align| align.min(Align::of_offset(WORD_BYTES)));
    }
    if symbol.is_definition() && !symbol.linkage.is_local() {
        symbol.linkage = Linkage::Internal;
        symbol.visibility = Visibility::Default;
        symbol.dso_local = true;
        symbol.comdat = None;
        symbol.dll_storage = None;
    }
}

fn limit_alignments(func: &mut Function) {
    let word = Align::of_offset(WORD_BYTES);
    let limited = |access: Access| Access {
        align: access.align.min(word),
        ..access
    };
    for inst in func.all_insts().collect::<Vec<_>>() {
        let op = match func.op(inst) {
            Op::Alloca { ty, align, kind } => Op::Alloca {
                ty,
                align: align.min(word),
                kind,
            },
            Op::Load(access) => Op::Load(limited(access)),
            Op::Store(access) => Op::Store(limited(access)),
            _ => continue,
        };
        func.set_op(inst, op);
    }
}
