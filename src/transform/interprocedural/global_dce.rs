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

/// For each function, the constants that its instructions use.
fn constant_operands(module: &Module) -> SecondaryMap<Global, Vec<Value>> {
    let operands_of = |func: &Function| {
        func.constant_uses()
            .map(|site| func.operand(site.user, site.index))
            .collect()
    };
    let mut constants = SecondaryMap::<Global, Vec<Value>>::new();
    for (func, operands) in module.bodies.scan(operands_of) {
        constants[func.global()] = operands;
    }
    constants
}

/// Marks the definitions that must be kept, and all that they reach.
fn find_live(module: &Module, globals: &[Global]) -> SecondaryMap<Global, bool> {
    let ctx = &module.ctx;
    let mut pending = Vec::new();
    let mut comdat_members = FxHashMap::<Str, Vec<Global>>::default();
    for &global in globals {
        let symbol = ctx.symbol(global);
        if symbol.is_definition() && !symbol.linkage.is_discardable() {
            pending.push(global);
        }
        if let Some(comdat) = symbol.comdat {
            comdat_members.entry(comdat).or_default().push(global);
        }
    }
    let mut live = SecondaryMap::<Global, bool>::new();
    let mut mentions = Mentions::default();
    let constants = constant_operands(module);
    let associated = ctx.md_name("associated");
    while let Some(global) = pending.pop() {
        if live[global] {
            continue;
        }
        live[global] = true;
        let symbol = ctx.symbol(global);
        if let Some(comdat) = symbol.comdat
            && let Some(members) = comdat_members.remove(&comdat)
        {
            pending.extend(members);
        }
        let mut keep = |value| {
            mentions.search(ctx, value, |used| {
                if !live[used] {
                    pending.push(used);
                }
            });
        };
        for operand in symbol.operands() {
            keep(operand);
        }
        for &(kind, node) in ctx.attachments(symbol.metadata) {
            if kind == associated
                && let Some(partner) = ctx.md(node).operand(0).as_value()
            {
                keep(partner);
            }
        }
        for &constant in &constants[global] {
            keep(constant);
        }
    }
    live
}
