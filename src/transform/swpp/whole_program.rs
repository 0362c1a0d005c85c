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

use crate::ir::{Access, Align, Function, Linkage, Module, Op, SymbolKind, Visibility};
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
        let word = Align::of_offset(WORD_BYTES);
        for global in module.ctx.globals() {
            let sized = module
                .ctx
                .symbol(global)
                .as_variable()
                .filter(|it| module.ctx.alloc_size(it.ty).is_some());
            let zero = sized.map(|variable| module.ctx.zero(variable.ty));
            let symbol = module.ctx.symbol_mut(global);
            if ["main", ORACLE].contains(&symbol.name()) || symbol.name().starts_with("llvm.") {
                continue;
            }
            if let SymbolKind::Variable(variable) = &mut symbol.kind {
                variable.init = variable.init.or(zero);
                symbol.align = symbol.align.map(|align| align.min(word));
            }
            if symbol.is_definition() && !symbol.linkage.is_local() {
                (symbol.linkage, symbol.visibility) = (Linkage::Internal, Visibility::Default);
                (symbol.dso_local, symbol.comdat, symbol.dll_storage) = (true, None, None);
            }
        }
        if let Some(oracle) = module.function(ORACLE).map(Function::global) {
            super::leave_as_written(&mut module.ctx, oracle);
        }
        for func in module.bodies.iter_mut() {
            for inst in func.all_insts().collect::<Vec<_>>() {
                match func.op(inst) {
                    Op::Alloca { ty, align, kind } if align > word => {
                        func.set_op(inst, Op::Alloca { ty, align: word, kind })
                    }
                    Op::Load(access) if access.align > word => {
                        func.set_op(inst, Op::Load(Access { align: word, ..access }))
                    }
                    Op::Store(access) if access.align > word => {
                        func.set_op(inst, Op::Store(Access { align: word, ..access }))
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }
}
