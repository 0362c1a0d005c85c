//! Machine code in this process.

use std::sync::Mutex;

use cranelift_codegen::ir::{AbiParam, ArgumentPurpose, Signature};
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{FuncOrDataId, Module as _};
use rustc_hash::FxHashMap;

use super::abi::Scalar;
use super::{FunctionPointer, NativeError, NativeOptions, finish_isa, host, module_error, symbols};
use crate::ir::{Module, Type};

/// The address space that is reserved for each instruction, and beyond that; only what is used takes memory.
const ROOM: (u64, u64) = (1 << 10, 1 << 22);
/// All of a module's code and data must lie within the reach of a relative address.
const ROOM_BUDGET: u64 = 1 << 31;

/// A module compiled into this process. Dropping it frees the code and the globals. Threads may share it.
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
    /// Only `drop` touches it. The lock is what lets the rest be shared.
    code: Mutex<Option<JITModule>>,
    definitions: FxHashMap<String, Definition>,
}

struct Definition {
    address: usize,
    /// How a function is called, and its type as text.
    function: Option<(Signature, String)>,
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
        builder.symbols(host::routines()).symbols(symbols.iter().copied());
        let arena = ArenaMemoryProvider::new_with_size(room(module) as usize).map_err(module_error)?;
        builder.memory_provider(Box::new(arena));

        let mut code = JITModule::new(builder);
        let needed = symbols::compile(module, &mut code, true)?;
        let is_missing =
            |symbol: &&symbols::Needed| !symbol.is_defined && code.get_address(&symbol.id.into()).is_null();
        if let Some(missing) = needed.iter().find(is_missing) {
            return Err(NativeError::Unresolved(missing.name.clone()));
        }
        code.finalize_definitions().map_err(module_error)?;

        let ctx = &module.ctx;
        let definitions = needed.into_iter().filter(|symbol| symbol.is_defined).map(|symbol| {
            let function = match (symbol.id, ctx.lookup(&symbol.name)) {
                (FuncOrDataId::Func(id), Some(global)) => {
                    let ty = ctx
                        .type_name(ctx.signature(ctx.function_signature(global)).ty)
                        .to_string();
                    Some((code.declarations().get_function_decl(id).signature.clone(), ty))
                }
                _ => None,
            };
            (
                symbol.name,
                Definition {
                    address: code.get_address(&symbol.id.into()).expose_provenance(),
                    function,
                },
            )
        });
        Ok(Self {
            definitions: definitions.collect(),
            code: Mutex::new(Some(code)),
        })
    }

    /// The address of a function or a variable that the module defines. It is valid while `self` is.
    pub fn address(&self, name: &str) -> Option<*const u8> {
        Some(std::ptr::with_exposed_provenance(self.definitions.get(name)?.address))
    }

    /// The function with this name, as a pointer of the type `F`. It is an error if `F` would pass or return other
    /// scalars than the function does; a pointer and a 64-bit integer count as the same.
    ///
    /// # Safety
    ///
    /// The pointer must not be called once `self` is dropped, nor with arguments for which the function is undefined,
    /// nor where its result is no value of the Rust type.
    #[allow(unsafe_code)]
    pub unsafe fn function<F: FunctionPointer>(&self, name: &str) -> Result<F, NativeError> {
        let Some(Definition {
            function: Some((signature, ty)),
            ..
        }) = self.definitions.get(name)
        else {
            return Err(NativeError::NoFunction(name.to_owned()));
        };
        let results: &[Type] = if F::RESULT == Type::VOID { &[] } else { &[F::RESULT] };
        if !are_passed_as(F::PARAMS, &signature.params) || !are_passed_as(results, &signature.returns) {
            let (function, asked) = (name.to_owned(), std::any::type_name::<F>());
            return Err(NativeError::WrongType {
                function,
                ty: ty.clone(),
                asked,
            });
        }
        // SAFETY: only function pointers implement the trait, and this is the address of a function of that type.
        Ok(unsafe { std::mem::transmute_copy(&self.address(name).unwrap_or_default()) })
    }
}

fn are_passed_as(types: &[Type], registers: &[AbiParam]) -> bool {
    let agree = |(&ty, param): (&Type, &AbiParam)| {
        let width = ty.int_width().unwrap_or(64);
        let scalar = Scalar::float(ty).unwrap_or(Scalar::int(width));
        ty != Type::VOID && param.value_type == scalar.register && param.purpose == ArgumentPurpose::Normal
    };
    types.len() == registers.len() && types.iter().zip(registers).all(agree)
}

impl Drop for Jit {
    #[allow(unsafe_code)]
    fn drop(&mut self) {
        if let Some(code) = self.code.get_mut().ok().and_then(Option::take) {
            // SAFETY: whoever made a function pointer has promised not to call it from now on.
            unsafe { code.free_memory() }
        }
    }
}

fn room(module: &Module) -> u64 {
    let ctx = &module.ctx;
    let variables = ctx
        .globals()
        .into_iter()
        .map(|global| ctx.symbol(global))
        .filter(|symbol| symbol.is_definition());
    let data = variables.map(|symbol| {
        let size = symbol
            .as_variable()
            .and_then(|variable| ctx.alloc_size(variable.ty))
            .unwrap_or(0);
        // Code and each kind of data take turns, and each turn may start a new page.
        size.saturating_add(symbol.align.map_or(0, |align| align.bytes()))
            .saturating_add(1 << 16)
    });
    let code = module.bodies.iter().map(|body| body.inst_count() as u64 * ROOM.0);
    data.chain(code).fold(ROOM.1, u64::saturating_add).min(ROOM_BUDGET)
}
