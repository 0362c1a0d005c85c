//! Puts what is known of the C library's functions on their declarations, where every analysis reads it.

use rustc_hash::FxHashSet;

use super::{restrict, set_signature, with_fate};
use crate::analysis::library::{Behaviour, LibraryFunction, turns_off};
use crate::ir::{Attr, AttrSet, Context, MemoryEffects, MemoryKind, ModRef, Module, Signature};
use crate::target::Target;

/// Adds attributes to the module's declarations of C library functions, and gives how many changed.
///
/// They hold for every caller, so nothing is said of a function that any of the module's was compiled not to know.
pub fn describe_library(module: &mut Module, target: &dyn Target) -> usize {
    let ctx = &module.ctx;
    let attrs_of = |function| ctx.signature(ctx.function_signature(function)).attrs;
    let callers: FxHashSet<AttrSet> = module.bodies.iter().map(|func| attrs_of(func.global())).collect();
    let mut changes = Vec::new();
    for global in ctx.globals() {
        let Some(known) = LibraryFunction::declared_as(ctx, target, global) else {
            continue;
        };
        let is_off = |&set: &AttrSet| turns_off(ctx.attrs(set), ctx.symbol(global).name());
        if !ctx.function_attrs(global).has(Attr::NoBuiltin) && !is_off(&attrs_of(global)) && !callers.iter().any(is_off)
        {
            changes.push((global, describe(ctx, ctx.function_signature(global), known)));
        }
    }
    let mut changed = 0;
    for (global, signature) in changes {
        changed += usize::from(set_signature(&mut module.ctx, global, signature));
    }
    changed
}

fn describe(ctx: &Context, declared: Signature, known: LibraryFunction) -> Signature {
    use Attr::{NoCallback, NoFree, NoSync, NoUnwind, WillReturn};
    let (_, params, _) = ctx.signature_types(declared);
    ctx.edit_signature(declared, |data| {
        let mut through_arguments = ModRef::empty();
        for position in 0..params.len() {
            if let Some(usage) = known.pointer_use(position) {
                through_arguments |= usage.access;
                data.set_param(
                    position,
                    with_fate(ctx, data.param(position), usage.access, !usage.is_captured),
                );
            }
        }
        if known.returns_new_memory() {
            data.ret_attrs = ctx.attrs_with(data.ret_attrs, [Attr::NoAlias.into()]);
        }
        let arguments = MemoryEffects::only(MemoryKind::Argument, through_arguments);
        let errno = MemoryEffects::only(MemoryKind::Errno, ModRef::WRITE);
        let heap = (arguments | errno).with(MemoryKind::Inaccessible, ModRef::all());
        let (flags, memory): (&[Attr], _) = match known.behaviour {
            Behaviour::Arguments => (&[NoSync, NoCallback, WillReturn, NoUnwind, NoFree], arguments),
            Behaviour::Reads => (
                &[NoCallback, WillReturn, NoUnwind, NoFree],
                MemoryEffects::everywhere(ModRef::READ),
            ),
            Behaviour::SetsErrno => (&[NoSync, NoCallback, WillReturn, NoUnwind, NoFree], errno),
            Behaviour::Allocates => (&[WillReturn, NoUnwind, NoFree], heap),
            Behaviour::Frees => (&[WillReturn, NoUnwind], heap),
            Behaviour::Returns => (&[NoUnwind, NoFree], MemoryEffects::ANY),
            Behaviour::Cancellable => (&[NoFree], MemoryEffects::ANY),
            Behaviour::Replaceable => (&[], MemoryEffects::ANY),
        };
        restrict(ctx, data, flags.iter().copied(), memory);
    })
}
