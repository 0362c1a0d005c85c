//! Hiding a whole program's symbols from other modules.

use rustc_hash::FxHashSet;

use super::plan::elements;
use super::source::comdat_of;
use crate::ir::{Context, Global, Linkage, Module, Visibility};

/// What a back end may call or read by name, though nothing in the module does yet.
#[rustfmt::skip]
const BACK_END_SYMBOLS: [&str; 10] = [
    "memcpy", "memmove", "memset", "memcmp", "bcmp",
    "__stack_chk_fail", "__stack_chk_guard", "__ssp_canary_word", "_Unwind_Resume", "__tls_get_addr",
];

/// Makes every definition internal unless `keep` accepts its name, so that passes may change or remove it.
///
/// These stay as they are too: what `llvm.used` lists, `dllexport`s, what assembly in the module mentions, functions
/// that a back end calls by name such as `memcpy`, and all of a comdat of which one member stays.
pub fn internalize(module: &mut Module, keep: impl Fn(&str) -> bool) {
    let ctx = &module.ctx;
    let used = used_symbols(module);
    let is_kept = |&global: &Global| {
        let symbol = ctx.symbol(global);
        let name = symbol.name();
        let is_special = name.starts_with("llvm.") || BACK_END_SYMBOLS.contains(&name);
        let is_filled_elsewhere = symbol
            .as_variable()
            .is_some_and(|variable| variable.externally_initialized);
        let is_exported = symbol.dll_storage.is_some() || symbol.linkage == Linkage::Appending;
        is_special || is_filled_elsewhere || is_exported || used.contains(&global) || keep(name)
    };
    let mut visible = ctx.globals();
    visible.retain(|&global| is_visible_definition(ctx, global));
    let (kept, mut hidden): (Vec<Global>, Vec<Global>) = visible.into_iter().partition(is_kept);
    let kept_comdats: FxHashSet<_> = kept.iter().filter_map(|&global| comdat_of(ctx, global)).collect();
    hidden.retain(|&global| comdat_of(ctx, global).is_none_or(|comdat| !kept_comdats.contains(&comdat)));

    let dissolved: FxHashSet<_> = hidden.iter().filter_map(|&global| comdat_of(ctx, global)).collect();
    for global in hidden {
        let symbol = module.ctx.symbol_mut(global);
        symbol.linkage = Linkage::Internal;
        symbol.visibility = Visibility::Default;
    }
    // Left in a comdat, an internal symbol could be discarded in favour of another object's.
    for global in module.ctx.globals() {
        module
            .ctx
            .symbol_mut(global)
            .comdat
            .take_if(|comdat| dissolved.contains(comdat));
    }
    module.comdats.retain(|name, _| !dissolved.contains(name));
}

fn is_visible_definition(ctx: &Context, global: Global) -> bool {
    let symbol = ctx.symbol(global);
    symbol.is_definition() && !symbol.linkage.is_local() && symbol.linkage != Linkage::AvailableExternally
}

/// What `llvm.used` lists, and what a word of the module's assembly names.
fn used_symbols(module: &Module) -> FxHashSet<Global> {
    let ctx = &module.ctx;
    let mut used = FxHashSet::default();
    if let Some(list) = ctx.lookup("llvm.used") {
        for element in ctx.symbol(list).operands().flat_map(|array| elements(ctx, array)) {
            let uncast = ctx.constant(element).and_then(|cast| cast.operands().first().copied());
            used.extend(uncast.unwrap_or(element).as_global());
        }
    }
    for &line in &module.assembly {
        let line = ctx.text(line);
        let words = line.split(|letter: char| !letter.is_alphanumeric() && !"_.".contains(letter));
        used.extend(words.filter_map(|word| ctx.lookup(word)));
    }
    used
}
