//! The module that is linked in, with what must be found in it without a search.

use rustc_hash::FxHashMap;

use crate::ir::{Context, Global, Linkage, MdOperand, Module, Str, Symbol, SymbolKind, Value};

/// How much of the source is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Whole,
    /// What the destination declares, and all that it leads to.
    Needed,
}

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub module: &'a Module,
    pub index: &'a Index,
    pub extent: Extent,
}

#[derive(Debug, Default)]
pub(super) struct Index {
    pub comdat_members: FxHashMap<Str, Vec<Global>>,
    pub appending: Vec<Global>,
    /// Each symbol's place in the text.
    pub places: FxHashMap<Global, usize>,
}

impl Index {
    pub fn new(module: &Module) -> Self {
        let mut index = Self::default();
        for (place, global) in module.ctx.globals().into_iter().enumerate() {
            index.places.insert(global, place);
            if let Some(comdat) = comdat_of(&module.ctx, global) {
                index.comdat_members.entry(comdat).or_default().push(global);
            }
            if module.ctx.symbol(global).linkage == Linkage::Appending {
                index.appending.push(global);
            }
        }
        index
    }
}

/// The comdat of a symbol, or of what an alias names.
pub(super) fn comdat_of(ctx: &Context, global: Global) -> Option<Str> {
    ctx.symbol(aliased_object(ctx, global)?).comdat
}

/// The function or variable that a symbol is, or that an alias leads to. A valid module has no cycle of aliases.
pub(super) fn aliased_object(ctx: &Context, global: Global) -> Option<Global> {
    let mut value = Value::from(global);
    loop {
        value = match value.as_global() {
            Some(global) => match ctx.symbol(global).kind {
                SymbolKind::Alias(_, target) => target,
                _ => return Some(global),
            },
            None => *ctx.constant(value)?.operands().first()?,
        };
    }
}

/// The symbol of `ctx` that another module's `symbol` means: one of its name, where neither is local.
pub(super) fn counterpart(ctx: &Context, symbol: &Symbol) -> Option<Global> {
    if symbol.linkage.is_local() {
        return None;
    }
    let global = ctx.lookup(symbol.name())?;
    (!ctx.symbol(global).linkage.is_local()).then_some(global)
}

/// The symbols that a linker must keep with this one, by its `!associated`.
pub(super) fn associated<'a>(ctx: &'a Context, symbol: &Symbol) -> impl Iterator<Item = Value> + use<'a> {
    let attachments = ctx.attachments(symbol.metadata).iter();
    attachments
        .filter(|(name, _)| ctx.md_name_bytes(*name) == b"associated")
        .flat_map(|(_, node)| ctx.md(*node).operands())
        .filter_map(MdOperand::as_value)
}
