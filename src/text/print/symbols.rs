//! What stands at the top level: the module's header, variables, aliases and functions.

use super::{Locals, Printer};
use crate::ir::spelling::{Spell, spell_type};
use crate::ir::{
    AttrSet, CastOp, Constant, Function, FunctionDecl, Global, Linkage, Module, Op, Str, Symbol, SymbolKind, TlsModel,
    Type, TypeData, Value, Variable, Visibility,
};

impl Printer<'_> {
    /// All that comes before the first symbol.
    pub(super) fn header(&mut self, module: &Module) {
        let ctx = self.ctx;
        if let Some(name) = module.source_filename {
            self.text("source_filename = ").quoted(name).text("\n");
        }
        for (key, text) in [
            ("target datalayout = ", ctx.layout().as_str()),
            ("target triple = ", &ctx.triple),
        ] {
            if !text.is_empty() {
                self.out.text.text(key).quoted(text.as_bytes()).text("\n");
            }
        }
        self.paragraph(&module.assembly, |printer, &line| {
            printer.text("module asm ").quoted(line);
        });
        self.paragraph(ctx.named_structs(), |printer, (_, data)| {
            printer.struct_definition(data)
        });
        self.paragraph(&module.comdats, |printer, (&name, kind)| {
            printer.out.text.text("$").name(ctx.bytes(name));
            printer.text(" = comdat ").text(kind.keyword());
        });
        let has_data = ctx
            .globals()
            .into_iter()
            .any(|global| ctx.symbol(global).as_function().is_none());
        self.text_if(has_data && !self.out.text.is_empty(), "\n");
    }

    fn struct_definition(&mut self, named: TypeData<'_>) {
        let out = &mut self.out.text;
        spell_type(out, self.ctx, named);
        out.text(" = type ");
        if let TypeData::Struct { fields, packed, .. } = named {
            spell_type(
                out,
                self.ctx,
                TypeData::Struct {
                    name: None,
                    fields,
                    packed,
                },
            );
        } else {
            out.text("opaque");
        }
    }

    /// A line for each item, set off from what is before.
    fn paragraph<T>(&mut self, items: impl IntoIterator<Item = T>, mut line: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            line(self.text_if(index == 0 && !self.out.text.is_empty(), "\n"), item);
            self.text("\n");
        }
    }

    pub(super) fn symbols(&mut self, module: &Module, globals: &[Global]) {
        let bodies = globals.iter().filter_map(|&global| module.bodies.get(global));
        self.out
            .text
            .reserve(48 * bodies.map(Function::inst_count).sum::<usize>());
        for &global in globals {
            let symbol = self.ctx.symbol(global);
            match (&symbol.kind, module.bodies.get(global)) {
                (SymbolKind::Function(_), Some(func)) => self.text("\n").definition(func),
                (SymbolKind::Function(decl), None) => {
                    self.text("\ndeclare")
                        .function_attachments(symbol.metadata)
                        .text(" ")
                        .prototype(global, decl)
                        .text("\n");
                }
                (SymbolKind::Variable(variable), _) => self.variable(global, variable),
                (&SymbolKind::Alias(ty, target), _) => self.indirect(global, "alias ", ty, target),
                (&SymbolKind::IFunc(ty, target), _) => self.indirect(global, "ifunc ", ty, target),
            }
        }
    }

    fn linkage(&mut self, symbol: &Symbol) -> &mut Self {
        if symbol.linkage != Linkage::External || symbol.as_variable().is_some_and(|variable| variable.init.is_none()) {
            self.word(symbol.linkage.keyword());
        }
        self.text_if(symbol.dso_local, "dso_local ");
        if symbol.visibility != Visibility::Default {
            self.word(symbol.visibility.keyword());
        }
        self.word(symbol.dll_storage.map_or("", |storage| storage.keyword()))
    }

    /// How a variable or alias starts.
    fn data_prefix(&mut self, global: Global) -> &mut Self {
        let symbol = self.ctx.symbol(global);
        self.global(global).text(" = ").linkage(symbol);
        match symbol.thread_local {
            None => &mut *self,
            Some(TlsModel::GeneralDynamic) => self.text("thread_local "),
            Some(model) => self.text("thread_local(").text(model.keyword()).text(") "),
        };
        self.word(symbol.unnamed_addr.map_or("", |unnamed| unnamed.keyword()))
    }

    /// The section, comdat, alignment and their like, each after `separator`.
    fn placement(&mut self, symbol: &Symbol, separator: &str) -> &mut Self {
        for (key, text) in [("section ", symbol.section), ("partition ", symbol.partition)] {
            if let Some(text) = text {
                self.text(separator).text(key).quoted(text);
            }
        }
        for &property in &symbol.properties {
            self.text(separator).verbatim(property);
        }
        if let Some(comdat) = symbol.comdat.map(|comdat| self.ctx.bytes(comdat)) {
            self.text(separator).text("comdat");
            if comdat != symbol.name().as_bytes() {
                self.out.text.text("($").name(comdat).text(")");
            }
        }
        match symbol.align {
            Some(align) => self.text(separator).text("align ").number(align.bytes()),
            None => self,
        }
    }

    fn variable(&mut self, global: Global, variable: &Variable) {
        let symbol = self.ctx.symbol(global);
        self.data_prefix(global);
        if symbol.address_space != 0 {
            self.text("addrspace(").number(symbol.address_space).text(") ");
        }
        self.text_if(variable.externally_initialized, "externally_initialized ");
        self.text(if variable.constant { "constant " } else { "global " })
            .ty(variable.ty);
        if let Some(init) = variable.init {
            self.text(" ").value(init);
        }
        self.placement(symbol, ", ")
            .attachments(symbol.metadata)
            .group(variable.attrs)
            .text("\n");
    }

    fn indirect(&mut self, global: Global, keyword: &str, ty: Type, target: Value) {
        let symbol = self.ctx.symbol(global);
        self.data_prefix(global).text(keyword).ty(ty).text(", ");
        // LLVM's grammar has no type before the commonest expressions here.
        let is_untyped = match self.ctx.constant(target) {
            Some(Constant::Expr {
                op: Op::Opaque(opaque), ..
            }) => self.ctx.bytes(opaque.template).starts_with(b"getelementptr"),
            Some(Constant::Expr { op, .. }) => {
                matches!(
                    op,
                    Op::PtrAdd { .. } | Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast | CastOp::IntToPtr)
                )
            }
            _ => false,
        };
        if is_untyped {
            self.value(target);
        } else {
            self.typed(target);
        }
        self.placement(symbol, ", ").attachments(symbol.metadata).text("\n");
    }

    /// A calling convention and a space, unless it is C's.
    pub(super) fn convention(&mut self, convention: Str) -> &mut Self {
        if convention == Str::EMPTY {
            self
        } else {
            self.verbatim(convention).text(" ")
        }
    }

    /// Whether code in this address space must say so.
    pub(super) fn is_explicit_code_space(&self, space: u32) -> bool {
        space != 0 || self.ctx.layout().program_space() != 0
    }

    fn prototype(&mut self, global: Global, decl: &FunctionDecl) -> &mut Self {
        let symbol = self.ctx.symbol(global);
        let signature = self.ctx.signature(decl.signature);
        let (ret, params, variadic) = self.ctx.signature_types(decl.signature);
        self.linkage(symbol)
            .convention(signature.convention)
            .attributes(signature.ret_attrs);
        self.ty(ret)
            .text(" ")
            .global(global)
            .text("(")
            .list(params.iter().enumerate(), |printer, (position, &ty)| {
                printer.ty(ty);
                let attrs = signature.param(position);
                if printer.body.is_some() {
                    printer.text(" ").attributes(attrs).value(Value::arg(position));
                } else if attrs != AttrSet::EMPTY {
                    printer.text(" ").attributes(attrs).out.text.pop();
                }
            });
        self.text_if(variadic && !params.is_empty(), ", ")
            .text_if(variadic, "...")
            .text(")");
        if let Some(unnamed) = symbol.unnamed_addr {
            self.text(" ").text(unnamed.keyword());
        }
        if self.is_explicit_code_space(symbol.address_space) {
            self.text(" addrspace(").number(symbol.address_space).text(")");
        }
        self.group(signature.attrs).placement(symbol, " ");
        if let Some(collector) = decl.gc {
            self.text(" gc ").quoted(collector);
        }
        for (key, value) in [
            (" prefix ", decl.prefix),
            (" prologue ", decl.prologue),
            (" personality ", decl.personality),
        ] {
            if let Some(value) = value {
                self.text(key).typed(value);
            }
        }
        self
    }

    pub(super) fn definition(&mut self, func: &Function) {
        let symbol = self.ctx.symbol(func.global());
        let locals = Locals::new(func);
        let mut printer = self.within(func, &locals);
        if let Some(decl) = symbol.as_function() {
            printer
                .text("define ")
                .prototype(func.global(), decl)
                .function_attachments(symbol.metadata);
        }
        printer.text(" {\n");
        let has_records = func.has_debug_records();
        for (place, block) in func.blocks().enumerate() {
            if place > 0 || locals.has_name(block) {
                locals.write_label(block, &mut printer.text_if(place > 0, "\n").out.text);
                printer.text(":\n");
            }
            let edge_order = locals.edge_order(func, block);
            for inst in func.insts(block) {
                if has_records {
                    for (_, record) in func.debug_records(inst) {
                        printer.debug_record(func, record);
                    }
                }
                printer.text("  ").instruction(inst, &edge_order);
                printer.text("\n");
            }
        }
        printer.text("}\n");
    }
}
