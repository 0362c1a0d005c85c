//! Infers what functions do to memory and control, so that callers need not assume the worst.
//!
//! ```text
//! define i32 @get(ptr %p) {             define i32 @get(ptr readonly captures(none) %p)
//!   %v = load i32, ptr %p         =>        memory(argmem: read) nounwind willreturn nofree nosync norecurse {
//!   ret i32 %v                            ..
//! ```
//!
//! Functions are visited callees first, each once. A call of the function itself is assumed to keep the promise that
//! is being proved; any other call that closes a cycle counts as unknown. Only a definition that is sure to be the
//! one that runs is trusted: another copy of a `linkonce_odr` function may do what this one had optimised away.
//! Declarations of the C library get what the standard says of them. The time is linear, as the search for what
//! becomes of a pointer has a budget.

mod effects;
mod library;
mod pointers;

pub use library::describe_library;
pub(crate) use pointers::may_be_kept;

use crate::analysis::call_graph::CallGraph;
use crate::analysis::value_facts::is_non_null;
use crate::ir::{
    Attr, AttrSet, Attribute, Context, Function, FunctionRules, Global, MemoryEffects, MemoryKind, ModRef, Module,
    Signature, SignatureData, TypeAttr, Value,
};
use crate::pass::{ModuleContext, ModulePass, PassError};
use crate::target::Target;
use crate::transform::utils::edges::returns;

/// The pass `infer-attrs`. [`Inline`](crate::transform::inline::Inline) does the same as it goes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InferAttrs {}

impl ModulePass for InferAttrs {
    fn name(&self) -> &'static str {
        "infer-attrs"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        cx.count("declarations described", describe_library(module, cx.target));
        cx.count("functions described", describe_definitions(module));
        Ok(())
    }
}

/// Does the work of the pass, as the [summaries](crate::pass::FunctionPass::callee_summaries) of another.
pub fn summarize(module: &mut Module, target: &dyn Target) {
    describe_library(module, target);
    describe_definitions(module);
}

/// Gives how many functions have gained attributes.
fn describe_definitions(module: &mut Module) -> usize {
    let mut changed = 0;
    for &function in CallGraph::new(module).postorder() {
        let Some(func) = module.bodies.get(function) else {
            continue;
        };
        let signature = inferred_signature(&module.ctx, func);
        changed += usize::from(set_signature(&mut module.ctx, function, signature));
    }
    changed
}

/// Gives a function another signature, and says whether that is a change.
pub fn set_signature(ctx: &mut Context, function: Global, signature: Signature) -> bool {
    let decl = ctx.symbol_mut(function).as_function_mut();
    decl.is_some_and(|decl| std::mem::replace(&mut decl.signature, signature) != signature)
}

/// The signature of `func` with all that its body shows, given the present attributes of its callees.
pub fn inferred_signature(ctx: &Context, func: &Function) -> Signature {
    let declared = ctx.function_signature(func.global());
    if !is_all_that_runs(ctx, func) {
        return declared;
    }
    let behaviour = effects::Behaviour::of(ctx, func);
    ctx.edit_signature(declared, |data| {
        describe_params(ctx, func, data);
        restrict(ctx, data, behaviour.flags(), behaviour.memory);
        if func.return_type().is_ptr() {
            describe_pointer_result(ctx, func, data);
        }
    })
}

/// Whether a call of `func` runs this body, as it stands, and nothing else.
fn is_all_that_runs(ctx: &Context, func: &Function) -> bool {
    let symbol = ctx.symbol(func.global());
    let opaque = FunctionRules::UNOPTIMIZED | FunctionRules::COROUTINE | FunctionRules::HOOKED;
    symbol.is_exact()
        && !func.rules(ctx).intersects(opaque)
        && symbol.as_function().is_some_and(|decl| decl.prologue.is_none())
}

fn describe_params(ctx: &Context, func: &Function, data: &mut SignatureData) {
    for (position, ty) in func.params().iter().enumerate() {
        let known = ctx.attrs(data.param(position));
        // The call itself overwrites the memory of such an argument.
        let is_in_frame = || {
            known
                .typed(TypeAttr::InAlloca)
                .or(known.typed(TypeAttr::Preallocated))
                .is_some()
        };
        if !ty.is_ptr() || is_in_frame() {
            continue;
        }
        let fate = pointers::fate(ctx, func, Value::arg(position));
        let no_capture = !fate.is_captured && !fate.is_returned;
        data.set_param(position, with_fate(ctx, data.param(position), fate.access, no_capture));
    }
}

fn describe_pointer_result(ctx: &Context, func: &Function, data: &mut SignatureData) {
    let results: Vec<Value> = returns(func).map(|inst| func.operand(inst, 0)).collect();
    if results.is_empty() {
        return;
    }
    let known = ctx.attrs(data.ret_attrs);
    if !known.has(Attr::NoAlias) && pointers::are_fresh(ctx, func, &results) {
        data.ret_attrs = ctx.attrs_with(data.ret_attrs, [Attr::NoAlias.into()]);
    }
    if !known.has(Attr::NonNull) && results.iter().all(|&result| is_non_null(ctx, func, result)) {
        data.ret_attrs = ctx.attrs_with(data.ret_attrs, [Attr::NonNull.into()]);
    }
}

/// Adds function attributes, and narrows the memory effects.
fn restrict(ctx: &Context, data: &mut SignatureData, flags: impl Iterator<Item = Attr>, memory: MemoryEffects) {
    let known = ctx.attrs(data.attrs);
    let memory = Some(memory & known.memory()).filter(|&memory| memory != known.memory());
    let mut added = flags
        .filter(|&flag| !known.has(flag))
        .map(Attribute::from)
        .chain(memory.map(Attribute::Memory))
        .peekable();
    if added.peek().is_some() {
        data.attrs = ctx.attrs_with(data.attrs, added);
    }
    if memory.is_some_and(|memory| !memory.get(MemoryKind::Argument).writes()) {
        for set in &mut data.param_attrs {
            *set = ctx.attrs_retaining(*set, |attribute| *attribute != Attr::Writable.into());
        }
    }
}

/// The attributes of a pointer parameter that is accessed only in this way, and perhaps not captured.
fn with_fate(ctx: &Context, set: AttrSet, access: ModRef, no_capture: bool) -> AttrSet {
    let known = ctx.attrs(set);
    let mut accesses = [ModRef::empty(), ModRef::READ, ModRef::WRITE].into_iter();
    let allowed = accesses
        .find(|&access| flag_for(access).is_some_and(|flag| known.has(flag)))
        .unwrap_or(ModRef::all());
    let access = access & allowed;
    if access == allowed && (known.no_capture() || !no_capture) {
        return set;
    }
    // `writable` may not stand beside a promise not to write.
    let is_outdated = |attribute: &Attribute| match *attribute {
        Attribute::Flag(Attr::Writable) => !access.writes(),
        Attribute::Flag(Attr::ReadNone | Attr::ReadOnly | Attr::WriteOnly) => true,
        _ => false,
    };
    let kept = known.list().iter().filter(|attribute| !is_outdated(attribute)).cloned();
    let added = [
        flag_for(access).map(Attribute::from),
        no_capture.then_some(Attribute::NoCapture),
    ];
    ctx.attr_set(kept.chain(added.into_iter().flatten()))
}

/// The attribute that limits a pointer parameter to `access`.
fn flag_for(access: ModRef) -> Option<Attr> {
    match (access.reads(), access.writes()) {
        (false, false) => Some(Attr::ReadNone),
        (true, false) => Some(Attr::ReadOnly),
        (false, true) => Some(Attr::WriteOnly),
        (true, true) => None,
    }
}
