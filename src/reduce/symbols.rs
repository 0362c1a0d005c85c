//! Edits to a module's symbols and to what it says of itself.

use rustc_hash::FxHashSet;

use crate::analysis::call_graph::Mentions;
use crate::ir::{AttrSet, Global, Linkage, MdSet, Module, SignatureData, Str, Visibility};
use crate::text;

pub(super) fn all(module: &Module) -> Vec<Global> {
    module.ctx.globals()
}

pub(super) fn definitions(module: &Module) -> Vec<Global> {
    let mut globals = module.ctx.globals();
    globals.retain(|&global| module.ctx.symbol(global).is_definition());
    globals
}

/// The symbols that no other mentions.
pub(super) fn unused(module: &Module) -> Vec<Global> {
    let ctx = &module.ctx;
    let mut globals = ctx.globals();
    let mut used = FxHashSet::default();
    let mut mentions = Mentions::default();
    for &user in &globals {
        let mut values: Vec<_> = ctx.symbol(user).operands().collect();
        if let Some(func) = module.bodies.get(user) {
            values.extend(func.all_insts().flat_map(|inst| func.operands(inst)));
        }
        for value in values {
            mentions.search(ctx, value, |global| {
                if global != user {
                    used.insert(global);
                }
            });
        }
    }
    globals.retain(|global| !used.contains(global));
    globals
}

pub(super) fn remove(module: &mut Module, globals: &[Global]) {
    for &global in globals {
        module.remove(global);
    }
}

/// Makes symbols external, so that a pipeline keeps them once their users have gone, and drops their other properties.
pub(super) fn make_plain(module: &mut Module, globals: &[Global]) {
    for &global in globals {
        let symbol = module.ctx.symbol_mut(global);
        if symbol.linkage != Linkage::Appending {
            symbol.linkage = Linkage::External;
        }
        symbol.visibility = Visibility::Default;
        symbol.dso_local = false;
        symbol.unnamed_addr = None;
        symbol.section = None;
        symbol.comdat = None;
    }
}

pub(super) fn make_declarations(module: &mut Module, globals: &[Global]) {
    make_plain(module, globals);
    for &global in globals {
        module.remove_body(global);
        let symbol = module.ctx.symbol_mut(global);
        symbol.linkage = Linkage::External;
        symbol.metadata = MdSet::EMPTY;
        if let Some(variable) = symbol.as_variable_mut() {
            variable.init = None;
        }
        if let Some(function) = symbol.as_function_mut() {
            function.personality = None;
            function.prefix = None;
            function.prologue = None;
        }
    }
}

pub(super) fn zero_contents(module: &mut Module, globals: &[Global]) {
    for &global in globals {
        let Some(variable) = module.ctx.symbol(global).as_variable() else {
            continue;
        };
        let zero = module.ctx.zero(variable.ty);
        if let Some(variable) = module.ctx.symbol_mut(global).as_variable_mut() {
            variable.init = Some(zero);
        }
    }
}

pub(super) fn strip_attributes(module: &mut Module, globals: &[Global]) {
    let ctx = &mut module.ctx;
    for &global in globals {
        if let Some(variable) = ctx.symbol_mut(global).as_variable_mut() {
            variable.attrs = AttrSet::EMPTY;
            ctx.symbol_mut(global).metadata = MdSet::EMPTY;
        }
        // An intrinsic would get its attributes back when the text is read.
        let Some(function) = ctx.symbol(global).as_function().filter(|it| it.intrinsic().is_none()) else {
            continue;
        };
        let bare = ctx.edit_signature(function.signature, strip_signature);
        if let Some(function) = ctx.symbol_mut(global).as_function_mut() {
            function.signature = bare;
        }
    }
}

pub(super) fn strip_signature(signature: &mut SignatureData) {
    signature.attrs = AttrSet::EMPTY;
    signature.ret_attrs = AttrSet::EMPTY;
    signature.param_attrs.clear();
}

/// Something at the top level of a module that is no symbol.
#[derive(Clone, Copy)]
pub(super) enum ModulePart {
    SourceFilename,
    Assembly,
    UnusedComdats,
    NamedMetadata(Str),
}

pub(super) fn module_parts(module: &Module) -> Vec<ModulePart> {
    let mut parts = vec![
        ModulePart::SourceFilename,
        ModulePart::Assembly,
        ModulePart::UnusedComdats,
    ];
    parts.extend(module.named_metadata.keys().copied().map(ModulePart::NamedMetadata));
    parts
}

pub(super) fn remove_module_parts(module: &mut Module, parts: &[ModulePart]) {
    for part in parts {
        match part {
            ModulePart::SourceFilename => module.source_filename = None,
            ModulePart::Assembly => module.assembly.clear(),
            ModulePart::UnusedComdats => {
                let globals = module.ctx.globals().into_iter();
                let used: FxHashSet<Str> = globals.filter_map(|global| module.ctx.symbol(global).comdat).collect();
                module.comdats.retain(|name, _| used.contains(name));
            }
            ModulePart::NamedMetadata(name) => {
                module.named_metadata.shift_remove(name);
            }
        }
    }
}

/// The whole module, as the one place of an edit.
pub(super) fn once(_: &Module) -> Vec<()> {
    vec![()]
}

/// A context never forgets a type, so this reads the module's text again without the definitions that it never uses.
pub(super) fn remove_unused_types(module: &mut Module, _: &[()]) {
    let printed = text::print(module);
    let mut lines: Vec<&str> = printed.lines().collect();
    loop {
        let mut used = FxHashSet::default();
        for line in &lines {
            let uses = type_definition(line).map_or(*line, |(_, members)| members);
            used.extend(uses.split('%').skip(1).map(leading_name));
        }
        let count = lines.len();
        lines.retain(|line| type_definition(line).is_none_or(|(name, _)| used.contains(name)));
        if lines.len() == count {
            break;
        }
    }
    if let Ok(smaller) = text::parse(lines.join("\n")) {
        *module = smaller;
    }
}

/// The name and the members in `%name = type { ... }`.
fn type_definition(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix('%')?.split_once(" = type ")
}

/// The name at the start of `text`, with its quotes if it has any.
fn leading_name(text: &str) -> &str {
    let end = match text.strip_prefix('"') {
        Some(quoted) => quoted.find('"').map(|closing| closing + 2),
        None => text.find(|c: char| !c.is_ascii_alphanumeric() && !"-$._".contains(c)),
    };
    &text[..end.unwrap_or(text.len())]
}
