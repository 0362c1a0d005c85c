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
//! too. It looks once at each operand of each function.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::call_graph::Mentions;
use crate::ir::{Function, Global, Module, Str, Value};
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
        let live = find_live(module, &globals);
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

fn find_live(module: &Module, globals: &[Global]) -> SecondaryMap<Global, bool> {
    let ctx = &module.ctx;
    let (mut pending, mut members) = (Vec::new(), FxHashMap::<Str, Vec<Global>>::default());
    for &global in globals {
        let symbol = ctx.symbol(global);
        if symbol.is_definition() && !symbol.linkage.is_discardable() {
            pending.push(global);
        }
        if let Some(comdat) = symbol.comdat {
            members.entry(comdat).or_default().push(global);
        }
    }
    let (mut live, mut mentions) = (SecondaryMap::<Global, bool>::new(), Mentions::default());
    let mut constants = SecondaryMap::<Global, Vec<Value>>::new();
    let operands = |func: &Function| {
        func.constant_uses()
            .map(|site| func.operand(site.user, site.index))
            .collect()
    };
    module
        .bodies
        .scan(operands)
        .for_each(|(func, found)| constants[func.global()] = found);
    let associated = ctx.md_name("associated");
    while let Some(global) = pending.pop() {
        if std::mem::replace(&mut live[global], true) {
            continue;
        }
        let symbol = ctx.symbol(global);
        pending.extend(
            symbol
                .comdat
                .and_then(|comdat| members.remove(&comdat))
                .unwrap_or_default(),
        );
        let mut keep = |value| mentions.search(ctx, value, |used| pending.extend((!live[used]).then_some(used)));
        symbol.operands().for_each(&mut keep);
        let partners = ctx
            .attachments(symbol.metadata)
            .iter()
            .filter(|entry| entry.0 == associated);
        partners
            .filter_map(|entry| ctx.md(entry.1).operand(0).as_value())
            .for_each(&mut keep);
        constants[global].iter().copied().for_each(&mut keep);
    }
    live
}
