//! The module as a whole: declares each symbol when it is first used, and lays out the data.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir as clif;
use cranelift_frontend::FunctionBuilderContext;
use cranelift_module::{DataDescription, FuncId, FuncOrDataId, Linkage, ModuleReloc};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::abi::Abi;
use super::{Lowered, NativeError, Unsupported, function, module_error, unsupported};
use crate::ir::{self, CastOp, Constant, Context, Global, Module, Op, SymbolKind, Value, Visibility, eval};

/// The longest chain of aliases and casts that is followed, and the largest variable.
const CHAIN_BUDGET: usize = 64;
const SIZE_BUDGET: u64 = 1 << 31;

pub(super) struct Symbols<'a> {
    pub ctx: &'a Context,
    pub output: &'a mut dyn cranelift_module::Module,
    pub is_jit: bool,
    declared: IndexMap<Global, FuncOrDataId>,
    routines: IndexMap<String, FuncId>,
    trampolines: FxHashMap<Onward, FuncId>,
}

/// A symbol that the module defines, or that its code cannot do without.
pub(super) struct Needed {
    pub name: String,
    pub id: FuncOrDataId,
    pub is_defined: bool,
}

/// Where a variadic call goes on x86-64, once `al` has been set.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Onward {
    Function(FuncId),
    /// To the address in the general register with this number.
    Register(u8),
    /// To the address that lies so many bytes above the return address.
    Stack(u32),
}

pub(super) fn compile(
    module: &Module,
    output: &mut dyn cranelift_module::Module,
    is_jit: bool,
) -> Result<Vec<Needed>, NativeError> {
    let ctx = &module.ctx;
    if ctx.layout().is_big_endian() || ctx.layout().pointer_width(0) != 64 || ctx.layout().index_width(0) != 64 {
        return Err(module_error(
            "the data layout must be little-endian, with pointers of 64 bits",
        ));
    }
    if !module.assembly.is_empty() {
        return Err(module_error("the module has `module asm`"));
    }
    let (declared, routines, trampolines) = Default::default();
    let mut symbols = Symbols {
        ctx,
        output,
        is_jit,
        declared,
        routines,
        trampolines,
    };
    let (mut code, mut scratch) = (symbols.output.make_context(), FunctionBuilderContext::new());
    for global in ctx.globals().into_iter().filter(|&global| is_emitted(ctx, global)) {
        let placed = |Unsupported(what)| NativeError::Symbol {
            name: ctx.symbol(global).name().to_owned(),
            what,
        };
        if let (Some(FuncOrDataId::Func(id)), Some(body)) =
            (symbols.define(global).map_err(placed)?, module.bodies.get(global))
        {
            symbols.output.clear_context(&mut code);
            code.func.signature = symbols.output.declarations().get_function_decl(id).signature.clone();
            function::lower(&mut symbols, body, &mut code.func, &mut scratch)?;
            symbols
                .output
                .define_function(id, &mut code)
                .map_err(|error| placed(error.into()))?;
        }
    }
    let required = symbols
        .declared
        .into_iter()
        .filter(|entry| ctx.symbol(entry.0).linkage != ir::Linkage::ExternWeak);
    let globals = required.map(|(global, id)| Needed {
        name: ctx.symbol(global).name().to_owned(),
        id,
        is_defined: is_emitted(ctx, global),
    });
    let routines = symbols.routines.into_iter().map(|(name, id)| Needed {
        name,
        id: FuncOrDataId::Func(id),
        is_defined: false,
    });
    Ok(globals.chain(routines).collect())
}

fn is_emitted(ctx: &Context, global: Global) -> bool {
    let symbol = ctx.symbol(global);
    let is_note = matches!(
        symbol.name(),
        "llvm.used" | "llvm.compiler.used" | "llvm.global.annotations"
    );
    symbol.is_definition() && symbol.linkage != ir::Linkage::AvailableExternally && !is_note
}

impl Symbols<'_> {
    /// The JIT panics on an import that it cannot find, and gives null for a weak one, which can then be reported.
    fn import_linkage(&self) -> Linkage {
        if self.is_jit {
            Linkage::Preemptible
        } else {
            Linkage::Import
        }
    }

    pub fn declare(&mut self, global: Global) -> Lowered<FuncOrDataId> {
        if let Some(&id) = self.declared.get(&global) {
            return Ok(id);
        }
        let symbol = self.ctx.symbol(global);
        let name = symbol.name().trim_start_matches('\u{1}');
        let linkage = match symbol.linkage {
            _ if name.starts_with("llvm.") || name.contains('\0') => {
                return unsupported(format_args!("the symbol @{name}"));
            }
            ir::Linkage::ExternWeak => Linkage::Preemptible,
            _ if !is_emitted(self.ctx, global) => self.import_linkage(),
            linkage if linkage.is_local() || self.is_jit => Linkage::Local,
            ir::Linkage::External if symbol.visibility == Visibility::Hidden => Linkage::Hidden,
            ir::Linkage::External => Linkage::Export,
            _ => Linkage::Preemptible,
        };
        if name.is_empty() && linkage != Linkage::Local {
            return unsupported("a global without a name that is not internal");
        }
        let is_thread_local = symbol.thread_local.is_some();
        let id = match &symbol.kind {
            SymbolKind::Function(decl) => {
                let params = self.ctx.signature_types(decl.signature).1;
                let signature = Abi::new(self.ctx, self.output.isa(), decl.signature, params)?.signature;
                FuncOrDataId::Func(match name {
                    "" => self.output.declare_anonymous_function(&signature)?,
                    _ => self.import_or_declare(name, linkage, &signature)?,
                })
            }
            _ if is_thread_local && (self.is_jit || self.output.isa().triple().binary_format.to_string() != "elf") => {
                return unsupported("a thread-local variable outside an ELF object");
            }
            SymbolKind::Variable(variable) => FuncOrDataId::Data(match name {
                "" => self
                    .output
                    .declare_anonymous_data(!variable.constant, is_thread_local)?,
                _ => self
                    .output
                    .declare_data(name, linkage, !variable.constant, is_thread_local)?,
            }),
            _ => return unsupported("an `ifunc`, or an alias that other modules can see"),
        };
        self.declared.insert(global, id);
        Ok(id)
    }

    /// A routine and a function of the module may share a name, and need not agree on its type.
    fn import_or_declare(&mut self, name: &str, linkage: Linkage, signature: &clif::Signature) -> Lowered<FuncId> {
        match self.routines.get(name) {
            Some(&id) => Ok(id),
            None => Ok(self.output.declare_function(name, linkage, signature)?),
        }
    }

    /// A function of the C library, or of the compiler's support library.
    pub fn routine(&mut self, name: &str, signature: &clif::Signature) -> Lowered<FuncId> {
        match self.ctx.lookup(name).map(|global| self.declare(global)).transpose()? {
            Some(FuncOrDataId::Func(id)) => Ok(id),
            Some(_) => unsupported(format_args!("a variable called @{name}")),
            None => {
                let id = self.import_or_declare(name, self.import_linkage(), signature)?;
                self.routines.insert(name.to_owned(), id);
                Ok(id)
            }
        }
    }

    /// A variadic callee on x86-64 wants a bound on the number of vector registers in `al`, which Cranelift cannot set.
    pub fn variadic_trampoline(&mut self, onward: Onward) -> Lowered<FuncId> {
        const SET_AL: [u8; 2] = [0xb0, 8];
        if let Some(&id) = self.trampolines.get(&onward) {
            return Ok(id);
        }
        let signature = self.output.make_signature();
        let id = self.output.declare_anonymous_function(&signature)?;
        let to = |callee: FuncId, offset, kind, addend| {
            Some(ModuleReloc {
                offset,
                kind,
                name: callee.into(),
                addend,
            })
        };
        let (jump, relocation) = match onward {
            // movabs r11, callee; jmp r11
            Onward::Function(callee) if self.is_jit => (
                vec![0x49, 0xbb, 0, 0, 0, 0, 0, 0, 0, 0, 0x41, 0xff, 0xe3],
                to(callee, 4, Reloc::Abs8, 0),
            ),
            // jmp callee@plt
            Onward::Function(callee) => (vec![0xe9, 0, 0, 0, 0], to(callee, 3, Reloc::X86CallPLTRel4, -4)),
            // jmp register
            Onward::Register(number) => (vec![0x40 | number >> 3, 0xff, 0xe0 | number & 7], None),
            // jmp [rsp + offset]
            Onward::Stack(offset) => ([&[0xff, 0xa4, 0x24][..], &offset.to_le_bytes()].concat(), None),
        };
        self.output
            .define_function_bytes(id, 16, &[&SET_AL, &jump[..]].concat(), relocation.as_slice())?;
        self.trampolines.insert(onward, id);
        Ok(id)
    }

    /// A constant that is an offset from a function or a variable, seen through aliases and casts of 64 bits.
    pub fn address(&self, mut value: Value) -> Option<(Global, i64)> {
        let mut offset = 0i64;
        for _ in 0..CHAIN_BUDGET {
            let (base, distance) = eval::split_address(self.ctx, value);
            offset = offset.wrapping_add(distance);
            value = match (base.as_global(), self.ctx.constant(base)) {
                (Some(global), _) => match self.ctx.symbol(global).kind {
                    SymbolKind::Alias(_, target) => target,
                    _ => return Some((global, offset)),
                },
                (
                    _,
                    Some(Constant::Expr {
                        op: Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr),
                        ty,
                        operands: &[inner],
                        ..
                    }),
                ) if self.ctx.bit_size(ty) == Some(64) => inner,
                _ => return None,
            };
        }
        None
    }

    /// Declares a definition, and lays it out if it is a variable. An internal alias needs no symbol.
    fn define(&mut self, global: Global) -> Lowered<Option<FuncOrDataId>> {
        let (ctx, symbol) = (self.ctx, self.ctx.symbol(global));
        if matches!(symbol.kind, SymbolKind::Alias(..)) && (symbol.linkage.is_local() || self.is_jit) {
            return Ok(None);
        }
        let id = self.declare(global)?;
        let (
            FuncOrDataId::Data(data_id),
            Some(ir::Variable {
                ty, init: Some(init), ..
            }),
        ) = (id, symbol.as_variable())
        else {
            return Ok(Some(id));
        };
        let Some(size) = ctx.alloc_size(*ty).filter(|&size| size < SIZE_BUDGET) else {
            return unsupported("a variable of 2 GiB or more");
        };
        let (mut data, size) = (DataDescription::new(), size.max(1) as usize);
        data.set_align(symbol.align.unwrap_or(ctx.align_of(*ty)).bytes());
        if let Some(section) = symbol.section.filter(|_| !self.is_jit) {
            data.set_custom_section(&ctx.text(section));
        }
        if ctx.is_zero(*init) || ctx.is_undef_or_poison(*init) {
            data.define_zeroinit(size);
        } else {
            let (mut bytes, mut addresses) = (vec![0; size], Vec::new());
            eval::for_each_leaf(ctx, *init, 0..u64::MAX, |at, leaf| match eval::leaf_bytes(ctx, leaf) {
                Some(known) => bytes[at as usize..][..known.len()].copy_from_slice(&known),
                None => addresses.push((at as u32, leaf)),
            });
            data.define(bytes.into());
            addresses
                .into_iter()
                .try_for_each(|(at, leaf)| self.relocate(&mut data, at, leaf))?;
        }
        self.output.define_data(data_id, &data)?;
        Ok(Some(id))
    }

    fn relocate(&mut self, data: &mut DataDescription, at: u32, leaf: Value) -> Lowered<()> {
        let target = match self.address(leaf) {
            Some((global, offset)) => Some((self.declare(global)?, offset)),
            None => None,
        };
        match target {
            Some((FuncOrDataId::Data(id), offset)) => {
                let target = self.output.declare_data_in_data(id, data);
                data.write_data_addr(at, target, offset);
            }
            Some((FuncOrDataId::Func(id), 0)) => {
                let target = self.output.declare_func_in_data(id, data);
                data.write_function_addr(at, target);
            }
            _ => return unsupported("an initialiser that is neither a number nor the address of a global"),
        }
        Ok(())
    }
}
