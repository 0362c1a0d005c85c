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

use crate::analysis::call_graph::CallGraph;
use crate::analysis::value_facts::is_non_null;
use crate::ir::{
    Attr, AttrSet, Attribute, Context, Function, Global, MdNode, MdOperand, MemoryEffects, MemoryKind, ModRef, Module,
    Signature, SignatureData, Symbol, TypeAttr, Value, Visibility,
};
use crate::pass::{ModuleContext, ModulePass, PassError};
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
        let is_preemptible = preemptible(module);
        for &function in CallGraph::new(module).postorder() {
            if is_preemptible(module.ctx.symbol(function)) {
                continue;
            }
            if let Some(signature) = module
                .bodies
                .get(function)
                .map(|func| inferred_signature(&module.ctx, func))
            {
                cx.count(
                    "functions described",
                    set_signature(&mut module.ctx, function, signature).into(),
                );
            }
        }
        Ok(())
    }
}

/// Tells the symbols that the dynamic linker may replace by something else, in a module that says so with the flag
/// `SemanticInterposition`.
pub fn preemptible(module: &Module) -> impl Fn(&Symbol) -> bool + use<> {
    let ctx = &module.ctx;
    let flags = module
        .named_metadata
        .get(&ctx.string("llvm.module.flags"))
        .into_iter()
        .flatten();
    let name = MdOperand::String(ctx.string("SemanticInterposition"));
    let is_set =
        |flag: &MdNode| flag.operand(1) == name && flag.operand(2).as_value().is_some_and(|on| !ctx.is_zero(on));
    let is_allowed = flags.map(|&flag| ctx.md(flag)).any(is_set);
    move |symbol| {
        is_allowed && !symbol.dso_local && !symbol.linkage.is_local() && symbol.visibility == Visibility::Default
    }
}

/// Gives a function another signature, and says whether that is a change.
pub fn set_signature(ctx: &mut Context, function: Global, signature: Signature) -> bool {
    let decl = ctx.symbol_mut(function).as_function_mut();
    decl.is_some_and(|decl| std::mem::replace(&mut decl.signature, signature) != signature)
}

/// The signature of `func` with all that its body shows, given the present attributes of its callees.
pub fn inferred_signature(ctx: &Context, func: &Function) -> Signature {
    let (declared, attrs) = (ctx.function_signature(func.global()), func.attrs(ctx));
    let is_opaque = [Attr::OptNone, Attr::Naked, Attr::PresplitCoroutine]
        .into_iter()
        .any(|flag| attrs.has(flag));
    if is_opaque || !ctx.symbol(func.global()).linkage.is_exact() {
        return declared;
    }
    let behaviour = effects::Behaviour::of(ctx, func);
    let mut data = ctx.signature(declared).clone();
    for position in (0..func.params().len()).filter(|&position| func.params()[position].is_ptr()) {
        let known = ctx.attrs(data.param(position));
        if [TypeAttr::InAlloca, TypeAttr::Preallocated]
            .into_iter()
            .all(|kind| known.typed(kind).is_none())
        {
            let fate = pointers::fate(ctx, func, Value::arg(position));
            data.set_param(
                position,
                with_fate(
                    ctx,
                    data.param(position),
                    fate.access,
                    !fate.is_captured && !fate.is_returned,
                ),
            );
        }
    }
    restrict(ctx, &mut data, behaviour.flags(), behaviour.memory);
    if func.return_type().is_ptr() {
        let results: Vec<Value> = returns(func).map(|inst| func.operand(inst, 0)).collect();
        let known = ctx.attrs(data.ret_attrs);
        let is_fresh = !known.has(Attr::NoAlias) && pointers::are_fresh(ctx, func, &results);
        let is_set = !known.has(Attr::NonNull) && results.iter().all(|&result| is_non_null(ctx, func, result));
        let flags = [(is_fresh, Attr::NoAlias), (is_set, Attr::NonNull)];
        if !results.is_empty() && (is_fresh || is_set) {
            data.ret_attrs = ctx.attrs_with(data.ret_attrs, flags.iter().filter(|f| f.0).map(|f| f.1.into()));
        }
    }
    ctx.intern_signature(data)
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
    const LIMITS: [(Attr, ModRef); 3] = [
        (Attr::ReadNone, ModRef::empty()),
        (Attr::ReadOnly, ModRef::READ),
        (Attr::WriteOnly, ModRef::WRITE),
    ];
    let known = ctx.attrs(set);
    let allowed = LIMITS
        .iter()
        .find(|limit| known.has(limit.0))
        .map_or(ModRef::all(), |limit| limit.1);
    let access = access & allowed;
    if access == allowed && (known.no_capture() || !no_capture) {
        return set;
    }
    // `writable` may not stand beside a promise not to write.
    let is_outdated = |attribute: &Attribute| match *attribute {
        Attribute::Flag(Attr::Writable) => !access.writes(),
        Attribute::Flag(flag) => LIMITS.iter().any(|limit| limit.0 == flag),
        _ => false,
    };
    let limit = LIMITS
        .iter()
        .find(|limit| limit.1 == access)
        .map(|limit| limit.0.into());
    let kept = known.list().iter().filter(|attribute| !is_outdated(attribute)).cloned();
    ctx.attr_set(kept.chain(limit).chain(no_capture.then_some(Attribute::NoCapture)))
}
