//! Gives each global, routine and stub its symbol in the image, when it is first used.

use rustc_hash::FxHashMap;

use super::abi::has_own_convention;
use super::code::Referent;
use super::error::{Supported, unsupported};
use super::image::{Binding, Definition, Image, SectionKey, SectionKind, Symbol, SymbolId, SymbolKind};
use super::machine::Format;
use super::program::{DEPTH_BUDGET, Program};
use crate::ir::{self, Context, Global, Linkage, Visibility};

/// Ends the name of a `tailcc` function in an object. Our convention for those is not LLVM's, so a mix must not link.
const OWN_CONVENTION_SUFFIX: &str = ".tailcc";

/// An image that is being filled.
pub(super) struct Output<'a> {
    pub program: &'a Program<'a>,
    pub image: Image,
    ids: FxHashMap<Referent, SymbolId>,
}

/// Whether the output has a definition of this global.
pub(super) fn is_emitted(ctx: &Context, global: Global) -> bool {
    let symbol = ctx.symbol(global);
    let is_note =
        symbol.name().starts_with("llvm.") || symbol.section.is_some_and(|name| ctx.bytes(name) == b"llvm.metadata");
    symbol.is_definition() && symbol.linkage != Linkage::AvailableExternally && !is_note
}

/// The function or variable that a chain of aliases ends in, and the offset into it.
pub(super) fn aliasee(program: &Program<'_>, mut global: Global) -> Supported<(Global, i64)> {
    let mut offset = 0i64;
    for _ in 0..DEPTH_BUDGET {
        let ir::SymbolKind::Alias(_, target) = program.ctx.symbol(global).kind else {
            return Ok((global, offset));
        };
        let linked = program.link(target).unwrap_or_default();
        let (Some(next), None) = (linked.plus, linked.minus) else {
            break;
        };
        global = next;
        offset = offset.wrapping_add(linked.offset);
    }
    unsupported("an alias that is not an offset from a global")
}

impl<'a> Output<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        Self {
            program,
            image: Image::default(),
            ids: FxHashMap::default(),
        }
    }

    pub fn global(&mut self, global: Global) -> Supported<SymbolId> {
        self.symbol(&Referent::Global(global))
    }

    pub fn symbol(&mut self, referent: &Referent) -> Supported<SymbolId> {
        if let Some(&id) = self.ids.get(referent) {
            return Ok(id);
        }
        let id = match referent {
            Referent::Global(global) => {
                let symbol = self.describe(*global)?;
                self.image.symbols.push(symbol)
            }
            Referent::Routine(name) => match self.program.ctx.lookup(name) {
                Some(global) if !self.program.ctx.symbol(global).linkage.is_local() => self.global(global)?,
                _ => self.image.symbols.push(function_symbol(name.clone())),
            },
            Referent::Stub(stub) => {
                let code = stub.code(self.program.machine.architecture);
                let section = self.image.section(SectionKey::usual(SectionKind::Code));
                let position = self.image.append(section, &code, 16);
                self.image.symbols.push(Symbol {
                    binding: Binding::Local,
                    definition: Definition::At(position),
                    size: code.len() as u64,
                    ..function_symbol(stub.name())
                })
            }
        };
        self.ids.insert(referent.clone(), id);
        Ok(id)
    }

    /// The symbol of a global, as yet without its definition.
    fn describe(&self, global: Global) -> Supported<Symbol> {
        let (ctx, machine) = (self.program.ctx, self.program.machine);
        let symbol = ctx.symbol(global);
        let binding = match symbol.linkage {
            Linkage::Appending => return unsupported("`appending` linkage"),
            Linkage::Private | Linkage::Internal => Binding::Local,
            Linkage::External | Linkage::AvailableExternally => Binding::Global,
            _ => Binding::Weak,
        };
        let (object, _) = aliasee(self.program, global)?;
        let kind = match ctx.symbol(object).kind {
            ir::SymbolKind::Function(_) => SymbolKind::Function,
            ir::SymbolKind::IFunc(..) if machine.format == Format::Elf && !machine.is_jit => SymbolKind::Resolver,
            ir::SymbolKind::IFunc(..) => return unsupported("an `ifunc` outside an ELF object"),
            _ if ctx.symbol(object).thread_local.is_none() => SymbolKind::Variable,
            _ if machine.format == Format::Elf || machine.is_jit => SymbolKind::ThreadLocal,
            _ => return unsupported("a thread-local variable in an object that is not ELF"),
        };
        let mut name = match symbol.name().strip_prefix('\u{1}') {
            // The writer adds the underscore that such a name already has.
            Some(exact) if machine.format == Format::MachO => exact.strip_prefix('_').unwrap_or(exact),
            Some(exact) => exact,
            None => symbol.name(),
        }
        .to_owned();
        if name.starts_with("llvm.") || name.contains('\0') {
            return unsupported(format_args!("the symbol @{name}"));
        }
        if name.is_empty() {
            if binding != Binding::Local {
                return unsupported("a global without a name that is not internal");
            }
            name = format!("swpp.unnamed.{}", self.image.symbols.len());
        }
        if has_own_convention(ctx, object) && !machine.is_jit {
            name += OWN_CONVENTION_SUFFIX;
        }
        Ok(Symbol {
            name,
            kind,
            binding,
            visibility: symbol.visibility,
            definition: Definition::Elsewhere,
            size: 0,
            global: Some(global),
        })
    }

    /// The group that a global's section belongs to. Without groups, weak symbols do the same at some cost in size.
    pub fn comdat(&self, global: Global) -> Option<String> {
        let Program {
            module, ctx, machine, ..
        } = self.program;
        let name = ctx.symbol(global).comdat?;
        let is_merged = module.comdats.get(&name) != Some(&ir::ComdatKind::NoDeduplicate);
        let has_groups = machine.format == Format::Elf && !machine.is_jit;
        (is_merged && has_groups).then(|| ctx.text(name).into_owned())
    }

    /// The section for a function or a variable: the one that it names, or else the usual one of its kind.
    pub fn section_key(&self, global: Global, kind: SectionKind) -> Supported<SectionKey> {
        let ctx = self.program.ctx;
        let name = ctx.symbol(global).section.map(|name| ctx.text(name).into_owned());
        let key = SectionKey {
            kind,
            name: name.filter(|name| !name.is_empty()),
            comdat: self.comdat(global),
        };
        if key.name.iter().chain(&key.comdat).any(|name| name.contains('\0')) {
            return unsupported("a section or a comdat with a zero byte in its name");
        }
        Ok(key)
    }
}

fn function_symbol(name: String) -> Symbol {
    Symbol {
        name,
        kind: SymbolKind::Function,
        binding: Binding::Global,
        visibility: Visibility::Default,
        definition: Definition::Elsewhere,
        size: 0,
        global: None,
    }
}
