//! LLVM's -O2 and its ORC JIT, through its C API. The library is opened when the benchmark runs, so nothing links with it.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;

use crate::query::Query;

/// Any of the API's opaque references.
type Handle = *mut c_void;

/// The prefix of the functions that set up this machine's back end.
const INITIALIZE: &str = if cfg!(target_arch = "aarch64") {
    "LLVMInitializeAArch64"
} else {
    "LLVMInitializeX86"
};
const CODEGEN_LEVEL_DEFAULT: i32 = 2;

fn symbol(library: Handle, name: &str) -> Result<Handle, String> {
    let terminated = CString::new(name).expect("a name has no zero byte");
    // SAFETY: the library is open, and the name is terminated.
    let address = unsafe { libc::dlsym(library, terminated.as_ptr()) };
    if address.is_null() {
        return Err(format!("the library has no `{name}`; it must be LLVM 22"));
    }
    Ok(address)
}

macro_rules! api {
    ($($name:ident: fn($($param:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        struct Api {
            $($name: unsafe extern "C" fn($($param),*) $(-> $result)?,)*
        }

        impl Api {
            fn find(library: Handle) -> Result<Self, String> {
                Ok(Self {
                    // SAFETY: each type is that in LLVM's headers.
                    $($name: unsafe {
                        let address = symbol(library, stringify!($name))?;
                        std::mem::transmute::<Handle, unsafe extern "C" fn($($param),*) $(-> $result)?>(address)
                    },)*
                })
            }
        }
    };
}

api! {
    LLVMGetErrorMessage: fn(Handle) -> *const c_char;
    LLVMGetDefaultTargetTriple: fn() -> *const c_char;
    LLVMGetHostCPUName: fn() -> *const c_char;
    LLVMGetHostCPUFeatures: fn() -> *const c_char;
    LLVMGetTargetFromTriple: fn(*const c_char, *mut Handle, *mut *const c_char) -> i32;
    LLVMCreateTargetMachine: fn(Handle, *const c_char, *const c_char, *const c_char, i32, i32, i32) -> Handle;
    LLVMCreatePassBuilderOptions: fn() -> Handle;
    LLVMRunPasses: fn(Handle, *const c_char, Handle, Handle) -> Handle;
    LLVMContextCreate: fn() -> Handle;
    LLVMCreateMemoryBufferWithMemoryRangeCopy: fn(*const u8, usize, *const c_char) -> Handle;
    LLVMParseIRInContext: fn(Handle, Handle, *mut Handle, *mut *const c_char) -> i32;
    LLVMOrcCreateLLJIT: fn(*mut Handle, Handle) -> Handle;
    LLVMOrcLLJITGetMainJITDylib: fn(Handle) -> Handle;
    LLVMOrcCreateNewThreadSafeContextFromLLVMContext: fn(Handle) -> Handle;
    LLVMOrcDisposeThreadSafeContext: fn(Handle);
    LLVMOrcCreateNewThreadSafeModule: fn(Handle, Handle) -> Handle;
    LLVMOrcJITDylibCreateResourceTracker: fn(Handle) -> Handle;
    LLVMOrcLLJITAddLLVMIRModuleWithRT: fn(Handle, Handle, Handle) -> Handle;
    LLVMOrcLLJITLookup: fn(Handle, *mut Option<Query>, *const c_char) -> Handle;
    LLVMOrcResourceTrackerRemove: fn(Handle) -> Handle;
    LLVMOrcReleaseResourceTracker: fn(Handle);
}

/// One JIT and one target machine, which last until the process ends.
pub struct Llvm {
    api: Api,
    jit: Handle,
    machine: Handle,
    pass_options: Handle,
}

/// A module in a context of its own.
pub struct Parsed {
    context: Handle,
    module: Handle,
}

pub struct Loaded {
    pub query: Query,
    tracker: Handle,
}

/// # Safety
///
/// `message` must be a terminated string.
unsafe fn text(message: *const c_char) -> String {
    // SAFETY: the caller has promised so.
    unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned()
}

impl Llvm {
    pub fn open(path: &str) -> Result<Self, String> {
        let path = CString::new(path).map_err(|error| error.to_string())?;
        // SAFETY: each call is as LLVM's headers ask.
        unsafe {
            let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
            if library.is_null() {
                return Err(text(libc::dlerror()));
            }
            for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter"] {
                std::mem::transmute::<Handle, extern "C" fn()>(symbol(library, &format!("{INITIALIZE}{part}"))?)();
            }
            let api = Api::find(library)?;
            let triple = (api.LLVMGetDefaultTargetTriple)();
            let (mut target, mut message) = (null_mut(), std::ptr::null());
            if (api.LLVMGetTargetFromTriple)(triple, &mut target, &mut message) != 0 {
                return Err(text(message));
            }
            let (processor, features) = ((api.LLVMGetHostCPUName)(), (api.LLVMGetHostCPUFeatures)());
            let machine =
                (api.LLVMCreateTargetMachine)(target, triple, processor, features, CODEGEN_LEVEL_DEFAULT, 0, 0);
            let mut jit = null_mut();
            let error = (api.LLVMOrcCreateLLJIT)(&mut jit, null_mut());
            let pass_options = (api.LLVMCreatePassBuilderOptions)();
            let llvm = Self {
                api,
                jit,
                machine,
                pass_options,
            };
            llvm.check(error)?;
            Ok(llvm)
        }
    }

    fn check(&self, error: Handle) -> Result<(), String> {
        if error.is_null() {
            return Ok(());
        }
        // SAFETY: it is an error that has not been consumed.
        Err(unsafe { text((self.api.LLVMGetErrorMessage)(error)) })
    }

    pub fn parse(&self, source: &str) -> Result<Parsed, String> {
        let api = &self.api;
        // SAFETY: the parser takes over the buffer.
        unsafe {
            let context = (api.LLVMContextCreate)();
            let buffer =
                (api.LLVMCreateMemoryBufferWithMemoryRangeCopy)(source.as_ptr(), source.len(), c"query".as_ptr());
            let (mut module, mut message) = (null_mut(), std::ptr::null());
            if (api.LLVMParseIRInContext)(context, buffer, &mut module, &mut message) != 0 {
                return Err(text(message));
            }
            Ok(Parsed { context, module })
        }
    }

    pub fn optimize(&self, parsed: &mut Parsed) -> Result<(), String> {
        let passes = c"default<O2>".as_ptr();
        // SAFETY: the module is alive, and nothing else uses it.
        self.check(unsafe { (self.api.LLVMRunPasses)(parsed.module, passes, self.machine, self.pass_options) })
    }

    pub fn load(&self, parsed: Parsed) -> Result<Loaded, String> {
        let api = &self.api;
        // SAFETY: the JIT takes over the module, which keeps its context alive.
        unsafe {
            let context = (api.LLVMOrcCreateNewThreadSafeContextFromLLVMContext)(parsed.context);
            let module = (api.LLVMOrcCreateNewThreadSafeModule)(parsed.module, context);
            (api.LLVMOrcDisposeThreadSafeContext)(context);
            let tracker = (api.LLVMOrcJITDylibCreateResourceTracker)((api.LLVMOrcLLJITGetMainJITDylib)(self.jit));
            self.check((api.LLVMOrcLLJITAddLLVMIRModuleWithRT)(self.jit, tracker, module))?;
            let mut query = None;
            self.check((api.LLVMOrcLLJITLookup)(self.jit, &mut query, c"query".as_ptr()))?;
            let query = query.ok_or("the query has no address")?;
            Ok(Loaded { query, tracker })
        }
    }

    pub fn remove(&self, loaded: Loaded) -> Result<(), String> {
        // SAFETY: the tracker is alive until it is released, and is not used after that.
        unsafe {
            self.check((self.api.LLVMOrcResourceTrackerRemove)(loaded.tracker))?;
            (self.api.LLVMOrcReleaseResourceTracker)(loaded.tracker);
        }
        Ok(())
    }
}
