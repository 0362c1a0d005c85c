//! The internal functions whose every use is a plain call in sight, so that their signatures are free to change.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::is_frozen;
use crate::analysis::call_graph::CallGraph;
use crate::ir::{Attr, AttrSet, Context, Global, Inst, Module, Op, Signature, TailKind, TypeAttr};

/// A call, and the function that it is in.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub caller: Global,
    pub call: Inst,
}

/// The calls of each function that qualifies.
pub(super) type Sites = SecondaryMap<Global, Option<Vec<Site>>>;

pub(super) fn find(module: &Module, graph: &CallGraph) -> Sites {
    let ctx = &module.ctx;
    let mut sites = Sites::new();
    for &function in graph.postorder() {
        if may_change(ctx, graph, function) {
            sites[function] = Some(Vec::with_capacity(graph.call_count(function)));
        }
    }
    let mut agreements = FxHashMap::default();
    for (caller, references) in module.bodies.all_references(ctx) {
        let is_frozen = is_frozen(ctx, caller);
        for call in &references.calls {
            // Both ends of such a call must keep one type.
            let is_must_tail = matches!(call.op, Op::Call(_, TailKind::MustTail));
            if is_must_tail {
                sites[caller] = None;
            }
            let Some(callee) = call.callee.as_global().filter(|&callee| sites[callee].is_some()) else {
                continue;
            };
            let declared = ctx.function_signature(callee);
            let is_plain = |site| {
                *agreements
                    .entry((site, declared))
                    .or_insert_with(|| agrees(ctx, site, declared))
            };
            match &mut sites[callee] {
                Some(list) if !is_frozen && !is_must_tail && call.op.signature().is_some_and(is_plain) => {
                    list.push(Site {
                        caller,
                        call: call.inst,
                    })
                }
                entry => *entry = None,
            }
        }
    }
    sites
}

fn may_change(ctx: &Context, graph: &CallGraph, function: Global) -> bool {
    let symbol = ctx.symbol(function);
    if !symbol.linkage.is_local() || graph.is_address_taken(function) || graph.call_count(function) == 0 {
        return false;
    }
    let signature = ctx.function_signature(function);
    let (_, _, is_variadic) = ctx.signature_types(signature);
    let is_callback = |(name, _): &(_, _)| ctx.md_name_bytes(*name) == b"callback";
    !is_frozen(ctx, function)
        && !is_variadic
        && !is_tied_to_positions(ctx, signature)
        && !ctx.attachments(symbol.metadata).iter().any(is_callback)
        && symbol.as_function().is_some_and(|decl| decl.prologue.is_none())
}

/// Whether some attribute speaks of the parameters by their positions, or needs one to stay where it is.
fn is_tied_to_positions(ctx: &Context, signature: Signature) -> bool {
    let data = ctx.signature(signature);
    let is_special = |&set: &AttrSet| {
        let attrs = ctx.attrs(set);
        attrs.has(Attr::SwiftError)
            || attrs
                .typed(TypeAttr::InAlloca)
                .or(attrs.typed(TypeAttr::Preallocated))
                .is_some()
    };
    let names_positions = ctx.attrs(data.attrs).list().iter().any(|attribute| {
        matches!(
            attribute.keyword(),
            "allocsize" | "allockind" | "modular-format" | "vector-function-abi-variant"
        )
    });
    names_positions || data.param_attrs.iter().any(is_special)
}

/// Whether a call passes its arguments just as the callee takes them, and says nothing that a change would falsify.
fn agrees(ctx: &Context, site: Signature, declared: Signature) -> bool {
    let (ours, theirs) = (ctx.signature(site), ctx.signature(declared));
    let copied = |set| ctx.attrs(set).typed(TypeAttr::ByVal);
    let copies_alike =
        |position| copied(ours.param(position)).is_none_or(|ty| copied(theirs.param(position)) == Some(ty));
    ours.bundles.is_empty()
        && ours.convention == theirs.convention
        && (0..ours.param_attrs.len()).all(copies_alike)
        && !is_tied_to_positions(ctx, site)
}
