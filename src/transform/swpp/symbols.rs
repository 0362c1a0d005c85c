//! Questions about symbols, and changes to them, that several of these passes share.

use indexmap::IndexSet;

use crate::analysis::call_graph::Mentions;
use crate::ir::{Attr, Attribute, Context, Function, Global, Module, Signature};

/// `stem`, with a number after it if a symbol has that name.
pub fn fresh_name(ctx: &Context, stem: &str) -> String {
    let mut name = stem.to_owned();
    let mut number = 0;
    while ctx.lookup(&name).is_some() {
        number += 1;
        name = format!("{stem}.{number}");
    }
    name
}

pub fn set_signature(ctx: &mut Context, function: Global, signature: Signature) {
    if let Some(decl) = ctx.symbol_mut(function).as_function_mut() {
        decl.signature = signature;
    }
}

/// Keeps every pass from changing a function's body or inlining it.
pub fn leave_as_written(ctx: &mut Context, function: Global) {
    let untouched = ctx.edit_signature(ctx.function_signature(function), |data| {
        data.attrs = ctx.attr_set([Attr::NoInline.into(), Attr::OptNone.into()]);
    });
    set_signature(ctx, function, untouched);
}

/// The functions and variables that these functions name, in the order of their first mention.
pub fn mentioned_globals<'a>(ctx: &Context, funcs: impl IntoIterator<Item = &'a Function>) -> IndexSet<Global> {
    let mut mentions = Mentions::default();
    let mut found = IndexSet::new();
    for func in funcs {
        for &value in func.all_insts().flat_map(|inst| func.operands(inst)) {
            mentions.search(ctx, value, |global| _ = found.insert(global));
        }
    }
    found
}

/// Drops what defined functions and their calls promise about memory, once a pass has given them more to access.
pub fn forget_memory_effects(module: &mut Module) {
    let Module { ctx, bodies, .. } = module;
    for func in bodies.iter_mut() {
        let signature = without_memory_effects(ctx, ctx.function_signature(func.global()));
        set_signature(ctx, func.global(), signature);
        for inst in func.all_insts().collect::<Vec<_>>() {
            let op = func.op(inst);
            if let Some(signature) = op.signature() {
                func.set_op(inst, op.with_signature(without_memory_effects(ctx, signature)));
            }
        }
    }
}

fn without_memory_effects(ctx: &Context, signature: Signature) -> Signature {
    ctx.edit_signature(signature, |data| {
        data.attrs = ctx.attrs_retaining(data.attrs, |attribute| !matches!(attribute, Attribute::Memory(_)));
    })
}
