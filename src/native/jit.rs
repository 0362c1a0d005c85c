//! Machine code in this process.

use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{FuncOrDataId, ModuleRelocTarget};
use rustc_hash::FxHashMap;

use super::{NativeError, NativeOptions, finish_isa, module_error, symbols};
use crate::ir::Module;

/// The address space that is reserved for each instruction, and beyond that; only what is used takes memory.
const ROOM: (u64, u64) = (1 << 10, 1 << 22);
/// All of a module's code and data must lie within the reach of a relative address.
const ROOM_BUDGET: u64 = 1 << 31;

/// A module compiled into this process. Dropping it frees the code and the globals.
///
/// ```
/// use swpp_midend::native::Jit;
///
/// let module = swpp_midend::text::parse("define i64 @square(i64 %x) {\n %y = mul i64 %x, %x\n ret i64 %y\n}")?;
/// let jit = Jit::new(&module)?;
/// // SAFETY: this is the function's type, it is defined for every argument, and `jit` outlives the call.
/// let square: extern "C" fn(i64) -> i64 = unsafe { jit.function("square") }.unwrap();
/// assert_eq!(square(12), 144);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Jit {
    /// It is taken only when the `Jit` is dropped.
    code: Option<JITModule>,
    definitions: FxHashMap<String, FuncOrDataId>,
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
        let isa = finish_isa(cranelift_native::builder().map_err(module_error)?, options, false)?;
        let mut builder = JITBuilder::with_isa(isa, cranelift_module::default_libcall_names());
        builder.symbols(runtime::symbols()).symbols(symbols.iter().copied());
        let arena = ArenaMemoryProvider::new_with_size(room(module) as usize).map_err(module_error)?;
        builder.memory_provider(Box::new(arena));

        let mut code = JITModule::new(builder);
        let mut definitions = FxHashMap::default();
        for (name, id, is_defined) in symbols::compile(module, &mut code, true)? {
            if is_defined {
                definitions.insert(name, id);
            } else if code.get_address(&ModuleRelocTarget::from(id)).is_null() {
                return Err(NativeError::Unresolved(name));
            }
        }
        code.finalize_definitions().map_err(module_error)?;
        Ok(Self { code: Some(code), definitions })
    }

    /// The address of a function or a variable that the module defines. It is valid while `self` is.
    pub fn address(&self, name: &str) -> Option<*const u8> {
        Some(self.code.as_ref()?.get_address(&(*self.definitions.get(name)?).into()))
    }

    /// The function with this name, as a pointer of the type `F`.
    ///
    /// # Safety
    ///
    /// `F` must be the `extern "C" fn` type that matches the function. The pointer must not be called once `self` is
    /// dropped, nor with arguments for which the function is undefined.
    #[allow(unsafe_code)]
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<*const u8>(), "`F` must be a function pointer") };
        let address = self.address(name).filter(|_| matches!(self.definitions[name], FuncOrDataId::Func(_)))?;
        // SAFETY: the sizes agree, and the caller vouches for the type.
        Some(unsafe { std::mem::transmute_copy(&address) })
    }
}

impl Drop for Jit {
    #[allow(unsafe_code)]
    fn drop(&mut self) {
        if let Some(code) = self.code.take() {
            // SAFETY: whoever made a function pointer has promised not to call it from now on.
            unsafe { code.free_memory() }
        }
    }
}

fn room(module: &Module) -> u64 {
    let ctx = &module.ctx;
    let variables = ctx.globals().into_iter().map(|global| ctx.symbol(global)).filter(|symbol| symbol.is_definition());
    let data = variables.map(|symbol| {
        let size = symbol.as_variable().and_then(|variable| ctx.alloc_size(variable.ty)).unwrap_or(0);
        // Code and each kind of data take turns, and each turn may start a new page.
        size.saturating_add(symbol.align.map_or(0, |align| align.bytes())).saturating_add(1 << 16)
    });
    let code = module.bodies.iter().map(|body| body.inst_count() as u64 * ROOM.0);
    data.chain(code).fold(ROOM.1, u64::saturating_add).min(ROOM_BUDGET)
}

/// The support routines that lowered code may call and that a Rust process does not export.
mod runtime {
    macro_rules! routines {
        ($($name:literal ($($arg:ident: $ty:ty),*) -> $ret:ty = $body:expr;)*) => {
            pub fn symbols() -> impl Iterator<Item = (&'static str, *const u8)> {
                [$({
                    extern "C" fn routine($($arg: $ty),*) -> $ret {
                        $body
                    }
                    ($name, routine as *const u8)
                }),*]
                .into_iter()
            }
        };
    }

    routines! {
        "__udivti3" (a: u128, b: u128) -> u128 = a.checked_div(b).unwrap_or(0);
        "__umodti3" (a: u128, b: u128) -> u128 = a.checked_rem(b).unwrap_or(0);
        "__divti3" (a: i128, b: i128) -> i128 = a.checked_div(b).unwrap_or(0);
        "__modti3" (a: i128, b: i128) -> i128 = a.checked_rem(b).unwrap_or(0);
        "__floattisf" (a: i128) -> f32 = a as f32;
        "__floattidf" (a: i128) -> f64 = a as f64;
        "__floatuntisf" (a: u128) -> f32 = a as f32;
        "__floatuntidf" (a: u128) -> f64 = a as f64;
        "__fixsfti" (a: f32) -> i128 = a as i128;
        "__fixdfti" (a: f64) -> i128 = a as i128;
        "__fixunssfti" (a: f32) -> u128 = a as u128;
        "__fixunsdfti" (a: f64) -> u128 = a as u128;
        "fmodf" (a: f32, b: f32) -> f32 = a % b;
        "fmod" (a: f64, b: f64) -> f64 = a % b;
        "roundf" (a: f32) -> f32 = a.round();
        "round" (a: f64) -> f64 = a.round();
        "fmaf" (a: f32, b: f32, c: f32) -> f32 = a.mul_add(b, c);
        "fma" (a: f64, b: f64, c: f64) -> f64 = a.mul_add(b, c);
        "floorf" (a: f32) -> f32 = a.floor();
        "floor" (a: f64) -> f64 = a.floor();
        "ceilf" (a: f32) -> f32 = a.ceil();
        "ceil" (a: f64) -> f64 = a.ceil();
        "truncf" (a: f32) -> f32 = a.trunc();
        "trunc" (a: f64) -> f64 = a.trunc();
        "nearbyintf" (a: f32) -> f32 = a.round_ties_even();
        "nearbyint" (a: f64) -> f64 = a.round_ties_even();
    }
}
