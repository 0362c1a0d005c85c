//! Machine code in this process.

#![allow(unsafe_code)]

mod host;
mod link;
mod memory;
mod placed;
mod pointer;
mod thread_local;
mod tools;
mod unit;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use self::link::{Linker, Names};
use self::placed::Placed;
pub use self::pointer::FunctionPointer;
pub use self::unit::ModuleId;
use self::unit::{Defined, Unit};
use super::assemble::assemble;
use super::error::{NativeError, module_error};
use super::machine::Machine;
use super::options::NativeOptions;
use crate::ir::Module;

/// Modules compiled into this process. Dropping it frees their code and their globals. Threads may share it, and
/// may add and remove modules while the code of others runs.
///
/// ```
/// use swpp_midend::native::Jit;
///
/// let module = swpp_midend::text::parse("define i64 @square(i64 %x) {\n %y = mul i64 %x, %x\n ret i64 %y\n}")?;
/// let jit = Jit::new(&module)?;
/// // SAFETY: the function is defined for every argument, and `jit` outlives the call.
/// let square: extern "C" fn(i64) -> i64 = unsafe { jit.function("square") }?;
/// assert_eq!(square(12), 144);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Jit {
    options: NativeOptions,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    names: Names,
    /// In the order in which they were added, so each refers only to those before it.
    units: BTreeMap<ModuleId, Unit>,
    next_id: u64,
    /// The first unit whose constructors may be yet to run.
    first_uninitialized: u64,
    stack_maps: FxHashMap<usize, Vec<i32>>,
}

impl State {
    /// A name that modules can see, or else an internal one of the latest module that has it.
    fn defined(&self, name: &str) -> Option<&Defined> {
        match self.names.exported.get(name) {
            Some(export) => self.units.get(&export.module)?.defined.get(name),
            None => self.units.values().rev().find_map(|unit| unit.defined.get(name)),
        }
    }
}

impl Jit {
    /// Compiles a module that has passed the verifier. What it only declares is looked up in this process.
    pub fn new(module: &Module) -> Result<Self, NativeError> {
        Self::with_symbols(module, &NativeOptions::default(), &[])
    }

    /// As [`Self::new`], with the addresses of some of the functions and variables that the module declares.
    pub fn with_symbols(
        module: &Module,
        options: &NativeOptions,
        symbols: &[(&str, *const u8)],
    ) -> Result<Self, NativeError> {
        let jit = Self::empty(options);
        for &(name, address) in symbols {
            jit.define_symbol(name, address);
        }
        jit.add(module)?;
        Ok(jit)
    }

    /// A JIT with no modules yet.
    pub fn empty(options: &NativeOptions) -> Self {
        Self {
            options: options.clone(),
            state: Mutex::default(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the address of a function or a variable to the modules that are added from now on.
    pub fn define_symbol(&self, name: &str, address: *const u8) {
        self.state()
            .names
            .given
            .insert(name.to_owned(), address.expose_provenance());
    }

    /// Sets what is asked for a name that no module defines and that has not been given, before the process is
    /// searched. It must not use this JIT.
    pub fn set_resolver(&self, resolver: impl Fn(&str) -> Option<*const u8> + Send + Sync + 'static) {
        self.state().names.resolver = Some(Box::new(resolver));
    }

    /// Compiles another module, which may use what the earlier ones define. After an error the JIT is as it was.
    pub fn add(&self, module: &Module) -> Result<ModuleId, NativeError> {
        self.add_all(&[module])
    }

    /// As [`Self::add`], for modules that may also use each other. They are removed together.
    pub fn add_all(&self, modules: &[&Module]) -> Result<ModuleId, NativeError> {
        let machine = Machine::for_jit()?;
        let place = |module: &&Module| Placed::new(assemble(module, machine, self.options.optimize)?, machine);
        let images = modules.iter().map(place).collect::<Result<_, _>>()?;

        let mut state = self.state();
        let id = ModuleId(state.next_id);
        let mut linker = Linker::new(&state.names, id);
        linker.link(modules, images, self.options.perf_map)?;
        let Linker { exported, unit, .. } = linker;
        state.next_id += 1;
        state.names.exported.extend(exported);
        state.stack_maps.extend(unit.stack_maps.iter().cloned());
        state.units.insert(id, unit);
        Ok(id)
    }

    /// Runs a module's destructors, if its constructors have run, and frees its code and its globals. It is an error
    /// while a later module refers to it. Its function pointers must not be called from now on.
    pub fn remove(&self, id: ModuleId) -> Result<(), NativeError> {
        let mut state = self.state();
        if let Some(name) = state.units.range(id..).find_map(|(_, unit)| unit.imports.get(&id)) {
            return Err(NativeError::InUse(name.clone()));
        }
        let Some(mut unit) = state.units.remove(&id) else {
            return Err(module_error("the module is not in this JIT"));
        };
        for name in unit.defined.keys() {
            if state.names.exported.get(name).is_some_and(|export| export.module == id) {
                state.names.exported.remove(name);
            }
        }
        // Destructors may use the JIT, and a collector that they start needs their stack maps.
        drop(state);
        unit.finalize();
        let mut state = self.state();
        for (return_address, _) in &unit.stack_maps {
            state.stack_maps.remove(return_address);
        }
        Ok(())
    }

    /// Runs the constructors that have not run, in the order in which their modules were added.
    /// [`Self::function`] does so too.
    ///
    /// # Safety
    ///
    /// The modules' constructors must be safe to run now, and their destructors when they are removed or dropped.
    pub unsafe fn initialize(&self) {
        let mut state = self.state();
        let first = ModuleId(state.first_uninitialized);
        state.first_uninitialized = state.next_id;
        let mut constructors = Vec::new();
        for (_, unit) in state.units.range_mut(first..) {
            unit.is_initialized = true;
            constructors.append(&mut unit.constructors);
        }
        drop(state);
        for constructor in constructors {
            // SAFETY: the caller has promised so.
            unsafe { constructor.run() };
        }
    }

    /// The address of a function or a variable that a module defines; for a thread-local variable, of this thread's
    /// copy. It is valid while the module is in the JIT. Call [`Self::initialize`] first if there may be constructors.
    pub fn address(&self, name: &str) -> Option<*const u8> {
        let state = self.state();
        let defined = state.defined(name)?;
        let mut address = defined.address;
        if defined.is_thread_local {
            // SAFETY: the symbol of a thread-local variable stands for its description, which its unit keeps.
            address = thread_local::address(unsafe { &*std::ptr::with_exposed_provenance(address) });
        }
        Some(std::ptr::with_exposed_provenance(address))
    }

    /// The function with this name, as a pointer of the type `F`, after [`Self::initialize`]. It is an error if `F`
    /// would pass or return other scalars than the function does; a pointer and a 64-bit integer count as the same.
    ///
    /// # Safety
    ///
    /// As for [`Self::initialize`]. The pointer must not be called once its module is removed or `self` is dropped,
    /// nor with arguments for which the function is undefined, nor where its result is no value of the Rust type. If
    /// a panic or an exception may leave the function, `F` must be `extern "C-unwind"`.
    pub unsafe fn function<F: FunctionPointer>(&self, name: &str) -> Result<F, NativeError> {
        let state = self.state();
        let Some(&Defined {
            address,
            callable: Some(ref callable),
            ..
        }) = state.defined(name)
        else {
            return Err(NativeError::NoFunction(name.to_owned()));
        };
        if !callable.is_called_as(F::RESULT, F::PARAMS) {
            return Err(NativeError::WrongType {
                function: name.to_owned(),
                ty: callable.text.clone(),
                asked: std::any::type_name::<F>(),
            });
        }
        drop(state);
        // SAFETY: the caller has promised so.
        unsafe { self.initialize() };
        // SAFETY: only function pointers implement the trait, and this is the address of a function of that type.
        Ok(unsafe { std::mem::transmute_copy(&std::ptr::with_exposed_provenance::<u8>(address)) })
    }

    /// Where the references to collected objects lie during the call that returns to this address, as offsets from the
    /// frame pointer of the function that made it. A collector may change them. None if the call has none live.
    pub fn stack_map(&self, return_address: *const u8) -> Option<Vec<i32>> {
        self.state().stack_maps.get(&return_address.addr()).cloned()
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        let state = self.state.get_mut().unwrap_or_else(PoisonError::into_inner);
        while let Some((_, mut unit)) = state.units.pop_last() {
            unit.finalize();
        }
    }
}
