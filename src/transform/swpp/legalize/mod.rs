//! Rewrites a module into the part of the IR that the SWPP machine's official back end compiles correctly.
//!
//! ```text
//! %q = getelementptr i32, ptr %p, i64 %i        %q = add i64 %p, (mul i64 %i, 4)
//! %t = trunc i64 %x to i8                  =>   %t = udiv i8 (trunc i64 %x to i8), 1
//! %m = call i32 @llvm.smax.i32(%a, %b)          %m = select (icmp sgt %a, %b), %a, %b
//! ```
//!
//! Afterwards every value is an `i1`, `i8`, `i16`, `i32` or `i64`, apart from pointers that are cast at once from or to
//! an `i64`. Slots and globals are arrays of bytes, and `main` stores the globals' initial values. What the machine
//! cannot do is an error that names the function and the instruction. Each step is one walk over the function.

mod check;
mod constants;
mod faults;
mod globals;
mod intrinsics;
mod memory;
mod scalars;

pub(super) use check::function as check;
pub(super) use constants::expand_constants;
pub(super) use globals::store_initial_values;

use super::back_end;
use crate::ir::{Context, Flags, Function, Inst, MdSet, Module, Type, Value};
use crate::pass::{ModuleContext, ModulePass, PassError};
use crate::target::swpp::{Builtin, MAX_ORACLE_INSTS, ORACLE};
use crate::transform::utils::dead::remove_unreachable_blocks;

const NAME: &str = "swpp-legalize";

/// The pass `swpp-legalize`, which `--emit=swpp` runs before printing.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Legalize;

impl ModulePass for Legalize {
    fn name(&self) -> &'static str {
        NAME
    }

    fn run(&self, module: &mut Module, _: &ModuleContext<'_>) -> Result<(), PassError> {
        legalize_module(module).map_err(|message| PassError::Failed { pass: NAME, message })
    }
}

/// Legalizes a module, or says what the machine cannot do in it.
pub(super) fn legalize_module(module: &mut Module) -> Result<(), String> {
    globals::make_names_plain(module);
    globals::give_main_no_parameters(module);
    globals::store_initial_values(module)?;
    let Module { ctx, bodies, .. } = module;
    for func in bodies.iter_mut() {
        remove_unreachable_blocks(func);
        check::function(ctx, func)?;
        expand(ctx, func);
    }
    // Every signature changes before any call does, and each body remembers the types that it was written for.
    for func in bodies.iter() {
        scalars::widen_signature(ctx, func.global());
    }
    for func in bodies.iter_mut() {
        let params = func.params().to_vec();
        let ret = func.return_type();
        if params.iter().chain([&ret]).any(|&ty| scalars::is_odd(ty)) {
            *func = func.copy_for(ctx, func.global(), Value::arg);
        }
        lower(ctx, func, &params);
    }
    faults::steer(ctx, &mut bodies.iter_mut().collect::<Vec<_>>());
    for func in bodies.iter() {
        if func.name(ctx) == ORACLE && back_end::oracle_size(ctx, func.clone()) > MAX_ORACLE_INSTS {
            return Err(format!(
                "@{ORACLE} has more than the {MAX_ORACLE_INSTS} instructions that the machine allows"
            ));
        }
    }
    globals::make_byte_arrays(module);
    // LLVM 15 takes a text with no pointer type for one with opaque pointers, in which the back end aborts on a spill.
    Builtin::Malloc.declare(&module.ctx);
    Ok(())
}

/// Legalizes one function with a legal signature and no unreachable block, whose instructions have passed [`check`].
pub(super) fn legalize_function(ctx: &Context, func: &mut Function) {
    expand(ctx, func);
    lower(ctx, func, &Vec::from(func.params()));
    faults::steer(ctx, &mut [func]);
}

/// Replaces compound operations by plain ones, still of any width.
fn expand(ctx: &Context, func: &mut Function) {
    memory::copy_by_value_arguments(ctx, func);
    expand_constants(ctx, func);
    // From the end, so that splitting a block moves each instruction once.
    let insts: Vec<Inst> = func.all_insts().collect();
    for &inst in insts.iter().rev() {
        if func.contains(inst) {
            intrinsics::expand(ctx, func, inst);
        }
    }
    for inst in func.all_insts().collect::<Vec<_>>() {
        memory::split_access(ctx, func, inst);
    }
    memory::lay_out_slots(ctx, func);
}

fn lower(ctx: &Context, func: &mut Function, params: &[Type]) {
    scalars::lower(ctx, func, params);
    for inst in func.all_insts().collect::<Vec<_>>() {
        func.set_flags(inst, Flags::empty());
        func.set_metadata(inst, MdSet::EMPTY);
    }
    back_end::fold_constants(ctx, func);
}
