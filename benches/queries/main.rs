//! Compiles 1,000 small queries against a shared runtime, on one thread, beside LLVM's -O2 and ORC in the same process.
//!
//! We are timed for building each module, linking it, -O2, the JIT, and freeing the module and its code. LLVM is handed
//! the same linked module as text, and is timed only for -O2, the JIT and freeing. Each query is run by both, and the
//! answers must agree.
//!
//! `SWPP_LLVM` names LLVM's shared library, by default `libLLVM-22.so`. Without one, only our side is measured.
//! `SWPP_QUERIES` gives another number of queries.

#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
mod compare;
#[cfg(target_os = "linux")]
mod llvm;
#[cfg(target_os = "linux")]
mod query;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(feature = "parallel")]
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()?;
    #[cfg(target_os = "linux")]
    compare::run()?;
    Ok(())
}
