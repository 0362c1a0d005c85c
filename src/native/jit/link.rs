//! Links modules that are added together: binds each name to a definition, and loads them.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::placed::Placed;
use super::thread_local::{self, Template, Variable};
use super::unit::{Callable, Defined, ModuleId, Unit};
use super::{host, unit};
use crate::ir::Module;
use crate::native::code::THREAD_LOCAL_ROUTINE;
use crate::native::error::NativeError;
use crate::native::image::{Binding, Definition, SectionId, Symbol, SymbolId, SymbolKind};

pub(super) type Resolver = Box<dyn Fn(&str) -> Option<*const u8> + Send + Sync>;

/// The names that are known before a module is added.
#[derive(Default)]
pub(super) struct Names {
    /// The module that defines each name that others can see.
    pub exported: FxHashMap<String, Export>,
    pub given: FxHashMap<String, usize>,
    pub resolver: Option<Resolver>,
}

#[derive(Clone, Copy)]
pub(super) struct Export {
    pub module: ModuleId,
    pub address: usize,
    pub size: u64,
    pub is_thread_local: bool,
}

/// What C++ gives to `__cxa_atexit`, to say whose destructors it registers.
const HANDLE_SYMBOL: &str = "__dso_handle";

pub(super) struct Linker<'a> {
    names: &'a Names,
    id: ModuleId,
    /// What the modules add to [`Names::exported`].
    pub exported: FxHashMap<String, Export>,
    pub unit: Unit,
}

impl<'a> Linker<'a> {
    pub fn new(names: &'a Names, id: ModuleId) -> Self {
        Self {
            names,
            id,
            exported: FxHashMap::default(),
            unit: Unit::default(),
        }
    }

    pub fn link(&mut self, modules: &[&Module], mut images: Vec<Placed>, perf_map: bool) -> Result<(), NativeError> {
        let mut addresses: Vec<_> = images.iter().map(|placed| self.own_addresses(placed)).collect();
        // Among modules that come together, a strong definition wins whatever their order.
        for binding in [Binding::Global, Binding::Weak, Binding::Local] {
            for ((module, placed), addresses) in modules.iter().zip(&images).zip(&addresses) {
                for (id, symbol) in &placed.image.symbols {
                    if symbol.binding == binding && symbol.definition != Definition::Elsewhere {
                        self.define(module, symbol, addresses[id])?;
                    }
                }
            }
        }
        for (placed, addresses) in images.iter_mut().zip(&mut addresses) {
            for (id, symbol) in &placed.image.symbols {
                if symbol.binding != Binding::Local {
                    addresses[id] = self.bind(placed, symbol)?;
                }
            }
            placed.load(addresses)?;
        }
        images
            .into_iter()
            .try_for_each(|placed| self.unit.adopt(placed, perf_map))
    }

    /// What each symbol that an image defines stands for.
    fn own_addresses(&mut self, placed: &Placed) -> SecondaryMap<SymbolId, usize> {
        let mut templates = FxHashMap::<SectionId, Arc<Template>>::default();
        let mut addresses = SecondaryMap::new();
        for (id, symbol) in &placed.image.symbols {
            let Definition::At(position) = symbol.definition else {
                continue;
            };
            if symbol.kind != SymbolKind::ThreadLocal {
                addresses[id] = placed.address(position);
                continue;
            }
            let section = &placed.image.sections[position.section];
            let template = templates.entry(position.section).or_insert_with(|| {
                Arc::new(Template::Section {
                    address: placed.section_addresses[position.section].max(1),
                    initialized: section.bytes.len(),
                    size: section.size as usize,
                    align: section.align as usize,
                })
            });
            addresses[id] = self.unit.add_thread_local(Variable {
                template: template.clone(),
                offset: position.offset as usize,
            });
        }
        addresses
    }

    fn export(&self, name: &str) -> Option<Export> {
        self.exported.get(name).or(self.names.exported.get(name)).copied()
    }

    fn define(&mut self, module: &Module, symbol: &Symbol, address: usize) -> Result<(), NativeError> {
        let Some(global) = symbol.global else {
            return Ok(());
        };
        let is_thread_local = symbol.kind == SymbolKind::ThreadLocal;
        if symbol.binding != Binding::Local {
            if let Some(earlier) = self.export(&symbol.name) {
                // A variable that is in use cannot grow, as a `common` one would in a linker.
                let is_too_small = symbol.kind != SymbolKind::Function && earlier.size < symbol.size;
                if symbol.binding == Binding::Global || is_too_small {
                    return Err(NativeError::Duplicate(symbol.name.clone()));
                }
                return Ok(());
            }
            let export = Export {
                module: self.id,
                address,
                size: symbol.size,
                is_thread_local,
            };
            self.exported.insert(symbol.name.clone(), export);
        }
        self.unit.defined.entry(symbol.name.clone()).or_insert_with(|| Defined {
            address,
            is_thread_local,
            callable: Callable::of(&module.ctx, global),
        });
        Ok(())
    }

    /// The address that a name stands for in an image.
    fn bind(&mut self, placed: &Placed, symbol: &Symbol) -> Result<usize, NativeError> {
        let name = &*symbol.name;
        let is_thread_local = symbol.kind == SymbolKind::ThreadLocal;
        let unresolved = || NativeError::Unresolved(name.to_owned());
        if let Some(export) = self.export(name) {
            if export.is_thread_local != is_thread_local {
                return Err(unresolved());
            }
            if export.module != self.id {
                self.unit
                    .imports
                    .entry(export.module)
                    .or_insert_with(|| name.to_owned());
            }
            return Ok(export.address);
        }
        if is_thread_local {
            host::lookup(name).ok_or_else(unresolved)?;
            let template = Arc::new(Template::Process(name.to_owned()));
            return Ok(self.unit.add_thread_local(Variable { template, offset: 0 }));
        }
        let asked = || Some(self.names.resolver.as_ref()?(name)?.expose_provenance());
        let address = match name {
            THREAD_LOCAL_ROUTINE => Some((thread_local::address as *const ()).expose_provenance()),
            HANDLE_SYMBOL => Some(*self.unit.exit_handle.get_or_insert(placed.memory.code.start)),
            _ => unit::section_bound(placed, name)
                .or_else(|| self.names.given.get(name).copied())
                .or_else(asked)
                .or_else(|| host::lookup(name)),
        };
        match address {
            Some(address) => Ok(address),
            None if symbol.binding == Binding::Weak => Ok(0),
            None => Err(unresolved()),
        }
    }
}
