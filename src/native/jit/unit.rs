//! What the JIT keeps of modules that were added together, and frees together.

use rustc_hash::FxHashMap;

use super::memory::Memory;
use super::placed::Placed;
use super::thread_local::Variable;
use super::tools::{self, DebugFile, Frames};
use crate::ir::{Attr, Context, Global, Type, TypeAttr};
use crate::native::abi::Convention;
use crate::native::error::{NativeError, module_error};
use crate::native::image::{STACK_MAP_SECTION, Section, SectionKind};
use crate::native::machine::Machine;

/// Names what one call of [`Jit::add`](super::Jit::add) or [`Jit::add_all`](super::Jit::add_all) has added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(pub(super) u64);

pub(super) struct Defined {
    pub address: usize,
    pub is_thread_local: bool,
    pub callable: Option<Callable>,
}

/// The type of a function.
pub(super) struct Callable {
    pub text: String,
    /// Its result and its parameters, if Rust can call it as an `extern "C" fn` of those.
    types: Option<Vec<Type>>,
}

impl Callable {
    pub fn of(ctx: &Context, global: Global) -> Option<Self> {
        let signature = ctx.symbol(global).as_function()?.signature;
        let data = ctx.signature(signature);
        let (result, params, _) = ctx.signature_types(signature);
        let keyword = ctx.text(data.convention);
        let is_c = |machine| Convention::from_keyword(machine, &keyword) == Some(Convention::of_c(machine));
        let has_special_parameter = data.param_attrs.iter().map(|&attrs| ctx.attrs(attrs)).any(|attrs| {
            attrs
                .typed(TypeAttr::ByVal)
                .or(attrs.typed(TypeAttr::StructRet))
                .is_some()
                || attrs.has(Attr::Nest)
        });
        let is_plain = Machine::for_jit().is_ok_and(is_c) && !has_special_parameter;
        Some(Self {
            text: format!("{keyword} {}", ctx.type_name(data.ty)).trim_start().to_owned(),
            types: is_plain.then(|| [&[result], params].concat()),
        })
    }

    pub fn is_called_as(&self, result: Type, params: &[Type]) -> bool {
        let asked = [result].into_iter().chain(params.iter().copied());
        let types = self.types.as_ref();
        types.is_some_and(|types| types.iter().copied().map(as_passed).eq(asked.map(as_passed)))
    }
}

/// One type for all that are passed alike.
fn as_passed(ty: Type) -> Type {
    match ty.int_width() {
        Some(width @ ..=64) => Type::int(width.next_power_of_two().max(8)),
        None if ty.is_ptr() => Type::I64,
        _ => ty,
    }
}

/// A constructor or a destructor.
#[derive(Clone, Copy)]
pub(super) struct Structor {
    pub priority: u32,
    pub address: usize,
}

/// Its fields are dropped in order, so that the memory goes last.
#[derive(Default)]
pub(super) struct Unit {
    pub defined: FxHashMap<String, Defined>,
    /// A name that is used of each other unit.
    pub imports: FxHashMap<ModuleId, String>,
    pub constructors: Vec<Structor>,
    pub destructors: Vec<Structor>,
    pub is_initialized: bool,
    /// The address by which C++ registers the destructors of its variables.
    pub exit_handle: Option<usize>,
    /// The offsets of the live references from the frame pointer, by the return address of each call.
    pub stack_maps: Vec<(usize, Vec<i32>)>,
    #[allow(clippy::vec_box, reason = "compiled code holds their addresses")]
    thread_locals: Vec<Box<Variable>>,
    frames: Vec<Frames>,
    debug_files: Vec<DebugFile>,
    memories: Vec<Memory>,
}

impl Unit {
    /// Gives the address that the variable's symbol stands for.
    pub fn add_thread_local(&mut self, variable: Variable) -> usize {
        let variable: *const Variable = &**self.thread_locals.push_mut(Box::new(variable));
        variable.expose_provenance()
    }

    /// Takes over a loaded image, and announces it.
    pub fn adopt(&mut self, placed: Placed, perf_map: bool) -> Result<(), NativeError> {
        if perf_map {
            tools::add_to_perf_map(placed.functions()).map_err(module_error)?;
        }
        if placed.machine.has_unwind_tables() {
            self.debug_files.push(DebugFile::register(placed.debug_file()?));
        }
        for (id, section) in &placed.image.sections {
            self.constructors.extend(structors(section, ".init_array"));
            self.destructors.extend(structors(section, ".fini_array"));
            if section.key.name.as_deref() == Some(STACK_MAP_SECTION) {
                self.stack_maps.extend(read_stack_maps(&section.bytes));
            }
            if section.key.kind == SectionKind::Unwind {
                // SAFETY: the table is loaded with its terminator, and its memory is dropped after `frames` is.
                self.frames
                    .push(unsafe { Frames::register(placed.section_addresses[id], &section.bytes) });
            }
        }
        self.constructors.sort_by_key(|structor| structor.priority);
        self.destructors.sort_by_key(|structor| structor.priority);
        self.memories.push(placed.memory);
        Ok(())
    }

    /// Runs the destructors, if the constructors have run.
    pub fn finalize(&mut self) {
        // Whoever called code that registered a destructor has promised that the module's code may run.
        #[cfg(unix)]
        if let Some(handle) = self.exit_handle {
            unsafe extern "C" {
                fn __cxa_finalize(handle: usize);
            }
            // SAFETY: it runs only what this unit's code has registered, and the unit is still there.
            unsafe { __cxa_finalize(handle) };
        }
        if self.is_initialized {
            for &destructor in self.destructors.iter().rev() {
                // SAFETY: whoever ran the constructors has promised that the destructors may run.
                unsafe { destructor.run() };
            }
        }
    }
}

impl Structor {
    /// # Safety
    ///
    /// The function must be loaded, and safe to run.
    pub unsafe fn run(self) {
        let address = std::ptr::with_exposed_provenance::<()>(self.address);
        // SAFETY: a constructor or a destructor takes no arguments.
        unsafe { std::mem::transmute::<*const (), extern "C-unwind" fn()>(address)() }
    }
}

/// The functions in a section whose name is `stem`, perhaps with a priority after it.
fn structors(section: &Section, stem: &str) -> Vec<Structor> {
    let Some(suffix) = section.key.name.as_deref().and_then(|name| name.strip_prefix(stem)) else {
        return Vec::new();
    };
    let priority = suffix.trim_start_matches('.').parse().unwrap_or(u32::MAX);
    let (pointers, _) = section.bytes.as_chunks();
    let addresses = pointers.iter().map(|&pointer| u64::from_le_bytes(pointer) as usize);
    addresses
        .filter(|&address| address != 0)
        .map(|address| Structor { priority, address })
        .collect()
}

fn read_stack_maps(bytes: &[u8]) -> Vec<(usize, Vec<i32>)> {
    let mut maps = Vec::new();
    let (mut words, _) = bytes.as_chunks::<4>();
    while let [low, high, count, rest @ ..] = words {
        let address = u64::from(u32::from_le_bytes(*high)) << 32 | u64::from(u32::from_le_bytes(*low));
        let count = u32::from_le_bytes(*count) as usize;
        let roots = rest.iter().take(count).map(|&root| i32::from_le_bytes(root));
        maps.push((address as usize, roots.collect()));
        // With the three words before them, an odd number of words fills a record.
        words = rest.get(count | 1..).unwrap_or_default();
    }
    maps
}

/// The address of `__start_NAME` or `__stop_NAME`, which a linker defines for the section `NAME`.
pub(super) fn section_bound(placed: &Placed, symbol: &str) -> Option<usize> {
    let start_of = symbol.strip_prefix("__start_");
    let name = start_of.or(symbol.strip_prefix("__stop_"))?;
    let mut named = placed
        .image
        .sections
        .iter()
        .filter(|(_, section)| section.key.name.as_deref() == Some(name));
    let (Some((id, section)), None) = (named.next(), named.next()) else {
        return None;
    };
    let offset = if start_of.is_some() { 0 } else { section.size as usize };
    Some(placed.section_addresses[id] + offset)
}
