//! Carrying out a plan.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::copy::{Copier, Copies};
use super::flags::{FLAGS, FlagEdit};
use super::plan::{Plan, Step, Take, elements};
use super::resolve::Side;
use super::source::{Extent, Source, aliased_object, comdat_of};
use crate::ir::{
    Constant, Context, Global, Linkage, Md, MdNode, MdOperand, Module, SignatureData, Str, Symbol, SymbolKind,
    Translate, Type, TypeData, Value, Visibility,
};

pub(super) fn apply(destination: &mut Module, source: Source<'_>, plan: Plan) {
    let next_suffix = destination.ctx.global_capacity();
    let mut linker = Linker {
        destination,
        source,
        copies: Copies::default(),
        private_copies: FxHashMap::default(),
        next_suffix,
    };
    linker.merge_header();
    linker.drop_displaced_comdats(&plan);
    // Definitions mention each other, so every symbol has its handle before any is copied.
    for step in &plan.steps {
        linker.place_symbol(step);
    }
    for &object in &plan.private_copies {
        linker.add_private_copy(object);
    }
    for step in &plan.steps {
        linker.take_symbol(&plan, step);
    }
    linker.merge_named_metadata();
    linker.edit_flags(&plan.flags);
}

struct Linker<'a> {
    destination: &'a mut Module,
    source: Source<'a>,
    copies: Copies,
    private_copies: FxHashMap<Global, Global>,
    /// The next number to try after a name that is taken.
    next_suffix: usize,
}

impl Linker<'_> {
    fn copier(&mut self) -> Copier<'_> {
        Copier {
            from: &self.source.module.ctx,
            to: &self.destination.ctx,
            extent: self.source.extent,
            copies: &mut self.copies,
        }
    }

    fn merge_header(&mut self) {
        let source = self.source.module;
        let ctx = &mut self.destination.ctx;
        if ctx.layout().as_str().is_empty() && !source.ctx.layout().as_str().is_empty() {
            ctx.set_layout(source.ctx.layout().clone());
        }
        if ctx.triple.is_empty() {
            ctx.triple.clone_from(&source.ctx.triple);
        }
        let lines = source.assembly.iter().map(|&line| ctx.string(source.ctx.bytes(line)));
        self.destination.assembly.extend(lines);
    }

    /// Makes declarations of the destination's members of each comdat that the source's displaces.
    fn drop_displaced_comdats(&mut self, plan: &Plan) {
        let mut displaced = FxHashSet::default();
        for (&name, choice) in &plan.comdats {
            if choice.winner == Some(Side::Source) {
                displaced.insert(self.copier().string(name));
            }
        }
        if displaced.is_empty() {
            return;
        }
        let ctx = &self.destination.ctx;
        let mut members = ctx.globals();
        members.retain(|&global| comdat_of(ctx, global).is_some_and(|comdat| displaced.contains(&comdat)));
        for global in members {
            let ctx = &mut self.destination.ctx;
            // Nothing else can define a local symbol for whatever still uses it.
            if ctx.symbol(global).linkage.is_local() && !matches!(ctx.symbol(global).kind, SymbolKind::Alias(..)) {
                ctx.symbol_mut(global).comdat = None;
                continue;
            }
            *ctx.symbol_mut(global) = declaration_of(ctx, ctx.symbol(global));
            self.destination.remove_body(global);
        }
    }

    fn place_symbol(&mut self, step: &Step) {
        let global = step.existing.unwrap_or_else(|| self.add_placeholder(step.global));
        self.copies.globals.insert(step.global, global);
    }

    /// Adds a symbol that has only the name and the address space of one of the source. Of two symbols that would
    /// share a name, the local one gives way.
    fn add_placeholder(&mut self, global: Global) -> Global {
        let original = self.source.module.ctx.symbol(global);
        let mut name = original.name().to_owned();
        if let Some(holder) = self.destination.ctx.lookup(&name) {
            let free = self.free_name(&name);
            if original.linkage.is_local() {
                name = free;
            } else {
                self.destination.ctx.rename(holder, &free).expect("the name is free");
            }
        }
        let mut placeholder = Symbol::variable(&name, Type::I8, None);
        placeholder.address_space = original.address_space;
        placeholder.linkage = original.linkage;
        self.destination.ctx.add_symbol(placeholder).expect("the name is free")
    }

    fn free_name(&mut self, stem: &str) -> String {
        loop {
            let name = format!("{stem}.{}", self.next_suffix);
            self.next_suffix += 1;
            if self.destination.ctx.lookup(&name).is_none() && self.source.module.ctx.lookup(&name).is_none() {
                return name;
            }
        }
    }

    fn take_symbol(&mut self, plan: &Plan, step: &Step) {
        let source = self.source.module;
        let global = self.copies.globals[&step.global];
        let original = source.ctx.symbol(step.global);
        let old = self.destination.ctx.symbol(global).clone();
        let mut symbol = match step.take {
            Take::Nothing => old.clone(),
            Take::Declaration => self.copier().symbol(old.name(), &declaration_of(&source.ctx, original)),
            Take::Whole => self.copier().symbol(old.name(), original),
            Take::Elements => self.appended(plan, step.global, &old),
        };
        if step.existing.is_some() {
            combine_properties(&mut symbol, &old, original);
        }
        if step.take == Take::Whole
            && let (Some(name), Some(comdat)) = (symbol.comdat, original.comdat)
        {
            let choice = plan.comdats[&comdat];
            if choice.winner == Some(Side::Destination) {
                symbol.comdat = None;
            } else {
                self.destination.comdats.insert(name, choice.kind);
            }
        }
        if step.take == Take::Whole
            && let SymbolKind::Alias(_, target) = &mut symbol.kind
            && let Some(&copy) =
                aliased_object(&source.ctx, step.global).and_then(|object| self.private_copies.get(&object))
        {
            *target = self.rebased(step.global, copy);
        }
        *self.destination.ctx.symbol_mut(global) = symbol;
        if step.take == Take::Whole {
            self.take_body(step.global, global);
        }
    }

    fn take_body(&mut self, original: Global, copy: Global) {
        let source = self.source.module;
        self.destination.remove_body(copy);
        if let Some(func) = source.bodies.get(original) {
            let body = func.translated(&source.ctx, copy, &mut self.copier());
            self.destination.set_body(body);
        }
    }

    fn add_private_copy(&mut self, object: Global) {
        let original = self.source.module.ctx.symbol(object);
        let name = self.free_name(original.name());
        let mut symbol = self.copier().symbol(&name, original);
        symbol.linkage = Linkage::Private;
        symbol.visibility = Visibility::Default;
        symbol.dll_storage = None;
        symbol.comdat = None;
        let copy = self.destination.ctx.add_symbol(symbol).expect("the name is free");
        self.take_body(object, copy);
        self.private_copies.insert(object, copy);
    }

    /// The address that an alias of the source names, with `base` in place of the object that it leads to.
    fn rebased(&mut self, alias: Global, base: Global) -> Value {
        let mut copier = self.copier();
        let from = copier.from;
        let ctx = copier.to;
        let step = |&value: &Value| match value.as_global().map(|global| &from.symbol(global).kind) {
            Some(&SymbolKind::Alias(_, target)) => Some(target),
            _ => from.constant(value)?.operands().first().copied(),
        };
        let chain: Vec<Value> = std::iter::successors(Some(alias.into()), step).collect();
        let mut address = Value::from(base);
        for &link in chain.iter().rev() {
            if let Some(Constant::Expr {
                op,
                flags,
                ty,
                operands,
            }) = ctx.constant(copier.constant(link))
            {
                let operands = &[&[address], &operands[1..]].concat();
                address = ctx.intern_constant(Constant::Expr {
                    op,
                    flags,
                    ty,
                    operands,
                });
            }
        }
        address
    }

    /// The appending variable that holds the elements of `old`, and then those of the source's `global`.
    fn appended(&mut self, plan: &Plan, global: Global, old: &Symbol) -> Symbol {
        let mut copier = self.copier();
        let from = copier.from;
        let ctx = copier.to;
        let mut bare = from.symbol(global).clone();
        if let Some(variable) = bare.as_variable_mut() {
            variable.init = None;
        }
        let mut symbol = copier.symbol(old.name(), &bare);
        let mut all: Vec<_> = old.operands().flat_map(|array| elements(ctx, array)).collect();
        all.extend(
            plan.appended_elements(from, global)
                .into_iter()
                .map(|element| copier.constant(element)),
        );
        if let Some(variable) = symbol.as_variable_mut()
            && let TypeData::Array { element, .. } = ctx.type_data(variable.ty)
        {
            variable.ty = ctx.array_type(element, all.len() as u64);
            variable.init = Some(ctx.aggregate(variable.ty, &all));
        }
        symbol
    }

    fn merge_named_metadata(&mut self) {
        let source = self.source.module;
        for (&name, nodes) in &source.named_metadata {
            let text = source.ctx.bytes(name);
            if text == FLAGS.as_bytes() {
                continue;
            }
            let name = self.copier().string(name);
            // An import lists only the units that it has taken something from.
            let only_seen = self.source.extent == Extent::Needed && text == b"llvm.dbg.cu";
            let mut copies = Vec::new();
            for &node in nodes {
                if !only_seen || self.copies.nodes.has_seen(node) {
                    copies.push(self.copier().node(node));
                }
            }
            if !copies.is_empty() || !only_seen {
                self.destination.named_metadata.entry(name).or_default().extend(copies);
            }
        }
    }

    fn edit_flags(&mut self, edits: &[FlagEdit]) {
        if edits.is_empty() {
            return;
        }
        let name = self.destination.ctx.string(FLAGS);
        let mut flags = self.destination.named_metadata.get(&name).cloned().unwrap_or_default();
        let mut copier = self.copier();
        let ctx = copier.to;
        let cleared = |flag| with_value(ctx, flag, MdOperand::Value(ctx.int(Type::I32, 0)));
        for edit in edits {
            match *edit {
                FlagEdit::Add { flag } => flags.push(copier.node(flag)),
                FlagEdit::AddCleared { flag } => flags.push(cleared(copier.node(flag))),
                FlagEdit::Clear { at } => flags[at] = cleared(flags[at]),
                FlagEdit::Replace {
                    at,
                    flag,
                    with_behaviour,
                } => {
                    let flag = copier.node(flag);
                    let base = if with_behaviour { flag } else { flags[at] };
                    flags[at] = with_value(ctx, base, ctx.md(flag).operand(2));
                }
                FlagEdit::Append { at, flag, unique } => {
                    let lists = [flags[at], copier.node(flag)].map(|flag| ctx.md(flag).operand(2).as_node());
                    let items = lists.into_iter().flatten().flat_map(|list| ctx.md(list).operands());
                    let list = if unique {
                        MdNode::tuple(items.collect::<IndexSet<_>>())
                    } else {
                        MdNode::tuple(items)
                    };
                    flags[at] = with_value(ctx, flags[at], MdOperand::Node(ctx.add_md(list)));
                }
            }
        }
        self.destination.named_metadata.insert(name, flags);
    }
}

/// A module flag with another value.
fn with_value(ctx: &Context, flag: Md, value: MdOperand) -> Md {
    ctx.add_md(MdNode::tuple(ctx.md(flag).operands().take(2).chain([value])))
}

/// Leaves the chosen symbol with only the promises that both sides made.
fn combine_properties(chosen: &mut Symbol, old: &Symbol, new: &Symbol) {
    let has = |visibility| old.visibility == visibility || new.visibility == visibility;
    chosen.visibility = [Visibility::Hidden, Visibility::Protected]
        .into_iter()
        .find(|&visibility| has(visibility))
        .unwrap_or_default();
    if chosen.visibility != Visibility::Default {
        chosen.dll_storage = None;
    }
    chosen.unnamed_addr = old.unnamed_addr.min(new.unnamed_addr);
    if old.linkage == Linkage::Common && new.linkage == Linkage::Common {
        chosen.align = old.align.max(new.align);
    }
    if let (Some(first), Some(second)) = (old.as_variable(), new.as_variable())
        && let Some(variable) = chosen.as_variable_mut()
        && variable.init.is_none()
    {
        variable.constant = first.constant && second.constant;
    }
}

/// An external declaration of what a symbol defines.
fn declaration_of(ctx: &Context, symbol: &Symbol) -> Symbol {
    let name = symbol.name();
    let mut declaration = match symbol.kind {
        SymbolKind::Function(ref decl) => Symbol::function(name, decl.signature),
        SymbolKind::Variable(ref variable) => Symbol::variable(name, variable.ty, None),
        SymbolKind::Alias(ty, _) | SymbolKind::IFunc(ty, _) if ty.is_function() => {
            Symbol::function(name, ctx.intern_signature(SignatureData::new(ty)))
        }
        SymbolKind::Alias(ty, _) | SymbolKind::IFunc(ty, _) => Symbol::variable(name, ty, None),
    };
    declaration.address_space = symbol.address_space;
    declaration.thread_local = symbol.thread_local;
    declaration.visibility = symbol.visibility;
    declaration
}

impl Copier<'_> {
    /// A copy of a symbol under another name. A function is a declaration until it is given its body.
    fn symbol(&mut self, name: &str, original: &Symbol) -> Symbol {
        let mut symbol = original.copy_as(name, self.symbol_kind(name, &original.kind));
        // These hold handles, which mean nothing in the destination.
        symbol.section = self.optional_string(original.section);
        symbol.partition = self.optional_string(original.partition);
        symbol.comdat = self.optional_string(original.comdat);
        symbol.properties = original.properties.iter().map(|&text| self.string(text)).collect();
        symbol.metadata = self.attachments(original.metadata);
        symbol
    }

    fn symbol_kind(&mut self, name: &str, kind: &SymbolKind) -> SymbolKind {
        match *kind {
            SymbolKind::Function(ref decl) => {
                let mut symbol = Symbol::function(name, self.signature(decl.signature));
                if let Some(copy) = symbol.as_function_mut() {
                    copy.personality = decl.personality.map(|value| self.constant(value));
                    copy.prefix = decl.prefix.map(|value| self.constant(value));
                    copy.prologue = decl.prologue.map(|value| self.constant(value));
                    copy.gc = self.optional_string(decl.gc);
                }
                symbol.kind
            }
            SymbolKind::Variable(ref variable) => {
                let mut copy = variable.clone();
                copy.ty = self.ty(variable.ty);
                copy.init = variable.init.map(|init| self.constant(init));
                copy.attrs = self.attributes(variable.attrs);
                SymbolKind::Variable(copy)
            }
            SymbolKind::Alias(ty, target) => SymbolKind::Alias(self.ty(ty), self.constant(target)),
            SymbolKind::IFunc(ty, target) => SymbolKind::IFunc(self.ty(ty), self.constant(target)),
        }
    }

    fn optional_string(&mut self, string: Option<Str>) -> Option<Str> {
        string.map(|string| self.string(string))
    }
}
