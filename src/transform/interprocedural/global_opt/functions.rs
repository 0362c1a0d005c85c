//! Internal functions that are only called directly, so that their signatures are free to change.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::is_frozen;
use crate::analysis::call_graph::CallGraph;
use crate::ir::{
    Attr, AttrSet, Attribute, Context, Function, Global, Inst, MdKind, MemoryEffects, MemoryKind, Module, Op, Position,
    Signature, Str, TailKind, Type, TypeAttr, UnnamedAddr, Value,
};
use crate::pass::ModuleContext;
use crate::transform::infer_attrs::set_signature;
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::edges::returns;

/// The calls of a function, each with the function that it is in.
type Sites = Vec<(Global, Inst)>;

/// How a function and each call of it change.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Change {
    kept: SmallVec<[bool; 8]>,
    drops_result: bool,
}

impl Change {
    fn alters_type(&self) -> bool {
        self.drops_result || self.kept.contains(&false)
    }
}

pub(super) fn simplify(module: &mut Module, graph: &CallGraph, cx: &ModuleContext<'_>) {
    let sites = find_sites(module, graph);
    let candidates = || {
        graph
            .postorder()
            .iter()
            .filter_map(|&function| Some((function, sites[function].as_ref()?)))
    };
    // Constants flow from callers to callees, and disuse the other way.
    let mut constants = FxHashMap::default();
    for (function, sites) in candidates().rev() {
        take_in_constants(module, function, sites, &mut constants);
    }
    cx.count("constant arguments", constants.len());
    let (fast, mut signatures) = (module.ctx.string("fastcc"), FxHashMap::default());
    let mut retyped = Vec::new();
    for (function, sites) in candidates() {
        cx.count("constant results", hand_out_result(module, function, sites).into());
        let Some(change) = choose_change(module, function, sites) else {
            continue;
        };
        let known = signatures.entry(change.clone()).or_insert_with(FxHashMap::default);
        let mut changed = |ctx: &Context, signature| {
            *known
                .entry(signature)
                .or_insert_with(|| changed_signature(ctx, signature, &change, fast))
        };
        for &(caller, call) in sites {
            let Some(func) = module.bodies.get_mut(caller).filter(|func| func.contains(call)) else {
                continue;
            };
            if let Some(signature) = func.op(call).signature() {
                rewrite_call(&module.ctx, func, call, changed(&module.ctx, signature), &change);
            }
        }
        let signature = changed(&module.ctx, module.ctx.function_signature(function));
        set_signature(&mut module.ctx, function, signature);
        module.ctx.symbol_mut(function).unnamed_addr = Some(UnnamedAddr::Global);
        if change.alters_type() {
            cx.count("parameters removed", change.kept.iter().filter(|&&kept| !kept).count());
            cx.count("results removed", change.drops_result.into());
            retyped.push((function, change));
        }
    }
    // Copying a body renumbers its instructions, so it waits until no list of sites is needed.
    for (function, change) in retyped {
        let Some(mut func) = module.bodies.take(function) else {
            continue;
        };
        if change.drops_result {
            for inst in returns(&func).collect::<Vec<_>>() {
                let result = func.operand(inst, 0);
                func.set_operands(inst, &[]);
                erase_if_dead(&module.ctx, &mut func, result);
            }
        }
        let mut positions = 0..;
        let stand_in = |(old, &kept): (usize, &bool)| match kept {
            true => Value::arg(positions.next().unwrap_or_default()),
            false => constants
                .get(&(function, old))
                .copied()
                .unwrap_or_else(|| module.ctx.poison(func.params()[old])),
        };
        let args: Vec<Value> = change.kept.iter().enumerate().map(stand_in).collect();
        module
            .bodies
            .put(Box::new(func.copy_for(&module.ctx, function, |old| args[old])));
    }
}

/// The calls of each function that qualifies.
fn find_sites(module: &Module, graph: &CallGraph) -> SecondaryMap<Global, Option<Sites>> {
    let (ctx, mut sites) = (&module.ctx, SecondaryMap::<Global, Option<Sites>>::new());
    for func in module.bodies.iter() {
        let (function, attrs) = (func.global(), func.attrs(ctx));
        let signature = ctx.function_signature(function);
        let is_special = |&set: &AttrSet| {
            let attrs = ctx.attrs(set);
            attrs.has(Attr::SwiftError)
                || attrs
                    .typed(TypeAttr::InAlloca)
                    .or(attrs.typed(TypeAttr::Preallocated))
                    .is_some()
        };
        // An allocator's attributes speak of its parameters by position.
        let is_free = ctx.symbol(function).linkage.is_local()
            && !graph.is_address_taken(function)
            && graph.call_count(function) > 0
            && !is_frozen(ctx, func)
            && !ctx.signature_types(signature).2
            && !ctx.signature(signature).param_attrs.iter().any(is_special)
            && attrs.other("allocsize").or(attrs.other("allockind")).is_none();
        sites[function] = is_free.then(|| Vec::with_capacity(graph.call_count(function)));
    }
    let calls = |func: &Function| -> Vec<_> {
        func.insts_unordered()
            .filter_map(|inst| Some((inst, func.op(inst).signature()?)))
            .collect()
    };
    for (func, calls) in module.bodies.scan(calls) {
        let is_frozen = is_frozen(ctx, func);
        for (inst, signature) in calls {
            let must_match = matches!(func.op(inst), Op::Call(_, TailKind::MustTail));
            if must_match {
                sites[func.global()] = None;
            }
            let Some(callee) = func
                .operand(inst, 0)
                .as_global()
                .filter(|&callee| sites[callee].is_some())
            else {
                continue;
            };
            let (site, declared) = (ctx.signature(signature), ctx.signature(ctx.function_signature(callee)));
            let is_odd = !site.bundles.is_empty() || site.convention != declared.convention;
            match &mut sites[callee] {
                Some(list) if !is_frozen && !must_match && !is_odd => list.push((func.global(), inst)),
                other => *other = None,
            }
        }
    }
    sites
}

/// Whether a value is the same wherever it is written.
fn is_portable(ctx: &Context, value: Value) -> bool {
    let mut is_portable = value.is_constant();
    let mut mentions = crate::analysis::call_graph::Mentions::default();
    mentions.search(ctx, value, |global| {
        is_portable &= ctx.symbol(global).thread_local.is_none()
    });
    is_portable
}

fn take_in_constants(
    module: &mut Module,
    function: Global,
    sites: &Sites,
    taken: &mut FxHashMap<(Global, usize), Value>,
) {
    let ctx = &module.ctx;
    for position in 0..ctx.signature_types(ctx.function_signature(function)).1.len() {
        let passed = |&(caller, call): &(Global, Inst)| {
            let value = module.bodies.get(caller)?.operand(call, position + 1);
            (caller != function || value != Value::arg(position)).then_some(value)
        };
        let mut values = sites.iter().filter_map(passed);
        let Some(constant) = values
            .next()
            .filter(|&first| is_portable(ctx, first) && values.all(|value| value == first))
        else {
            continue;
        };
        // A promise about what is done through pointer arguments would not cover a global.
        let memory = ctx.function_attrs(function).memory();
        let stays_covered = memory | MemoryEffects::only(MemoryKind::Other, memory.get(MemoryKind::Argument)) == memory;
        let is_pointer = ctx.constant_type(constant).is_ptr() && !ctx.is_zero(constant);
        let attrs = ctx.param_attrs(function, position);
        let is_copied = attrs.typed(TypeAttr::ByVal).is_some();
        if let Some(func) = module
            .bodies
            .get_mut(function)
            .filter(|_| !is_copied && (stays_covered || !is_pointer))
        {
            func.replace_uses(Value::arg(position), constant);
            taken.insert((function, position), constant);
        }
    }
}

/// Replaces the result of each call, if it is always one constant.
fn hand_out_result(module: &mut Module, function: Global, sites: &Sites) -> bool {
    let constant = module
        .bodies
        .get(function)
        .filter(|func| func.return_type() != Type::VOID)
        .and_then(|func| {
            let mut results = returns(func).map(|inst| func.operand(inst, 0));
            results
                .next()
                .filter(|&first| is_portable(&module.ctx, first) && results.all(|result| result == first))
        });
    let Some(constant) = constant else { return false };
    for &(caller, call) in sites {
        if let Some(func) = module.bodies.get_mut(caller).filter(|func| func.contains(call)) {
            func.replace_uses(call, constant);
        }
    }
    true
}

fn choose_change(module: &Module, function: Global, sites: &Sites) -> Option<Change> {
    let func = module.bodies.get(function)?;
    let is_needed = |position| {
        let passes_on = |site: crate::ir::Use| {
            func.op(site.user).signature().is_some()
                && func.operand(site.user, 0) == function.into()
                && site.index == position + 1
        };
        !func.uses(Value::arg(position)).all(passes_on)
    };
    let is_used = |&(caller, call): &(Global, Inst)| module.bodies.get(caller).is_some_and(|func| func.is_used(call));
    let drops_result = func.return_type() != Type::VOID && !sites.iter().any(is_used);
    Some(Change {
        kept: (0..func.params().len()).map(is_needed).collect(),
        drops_result,
    })
}

fn changed_signature(ctx: &Context, signature: Signature, change: &Change, fast: Str) -> Signature {
    let (ret, params, _) = ctx.signature_types(signature);
    ctx.edit_signature(signature, |data| {
        if data.convention == Str::EMPTY {
            data.convention = fast;
        }
        if !change.alters_type() {
            return;
        }
        let kept = || (0..params.len()).filter(|&position| change.kept[position]);
        let is_valid = |attribute: &Attribute| !change.drops_result || *attribute != Attr::Returned.into();
        data.param_attrs = kept()
            .map(|position| ctx.attrs_retaining(data.param(position), is_valid))
            .collect();
        let params: Vec<Type> = kept().map(|position| params[position]).collect();
        data.ty = ctx.function_type(if change.drops_result { Type::VOID } else { ret }, &params);
        if change.drops_result {
            data.ret_attrs = AttrSet::EMPTY;
        }
    })
}

fn rewrite_call(ctx: &Context, func: &mut Function, call: Inst, signature: Signature, change: &Change) {
    let op = func.op(call).with_signature(signature);
    if !change.alters_type() {
        return func.set_op(call, op);
    }
    let old = SmallVec::<[Value; 8]>::from(func.operands(call));
    let args = old[1..]
        .iter()
        .zip(&change.kept)
        .filter(|entry| *entry.1)
        .map(|entry| *entry.0);
    let operands: SmallVec<[Value; 8]> = std::iter::once(old[0]).chain(args).collect();
    if !change.drops_result {
        func.set_op(call, op);
        func.set_operands(call, &operands);
    } else {
        let (block, location, metadata) = (func.block_of(call), func.location(call), func.metadata(call));
        let new = if op.is_terminator() {
            func.set_terminator(
                block,
                op,
                Type::VOID,
                &operands,
                &SmallVec::<[_; 2]>::from(func.succs(block)),
            )
        } else {
            let new = func.insert(Position::After(call), op, Type::VOID, &operands);
            func.erase(call);
            new
        };
        func.set_location(new, location);
        let about_result = [MdKind::Range, MdKind::FpMath].into_iter();
        func.set_metadata(
            new,
            about_result.fold(metadata, |set, kind| ctx.md_set_with(set, kind, None)),
        );
    }
}
