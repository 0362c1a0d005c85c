//! Keeps one of each set of functions that have the same body, as the instances of a generic function often do.
//!
//! ```text
//! define internal i64 @len.u32(ptr %v) { .. }          define internal i64 @len.u32(ptr %v) { .. }
//! define internal i64 @len.f32(ptr %v) { .. }    =>
//!   %n = call i64 @len.f32(ptr %v)                       %n = call i64 @len.u32(ptr %v)
//! ```
//!
//! Calls go to the function that is kept. The other goes if nothing else needs it, and otherwise keeps its own address
//! and only passes its arguments on. Callees come first, so that functions which differ in equal callees are equal too.
//! Each body is hashed once, and compared with a bounded number of others.

mod equality;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::equality::{are_equal, fingerprint};
use crate::analysis::call_graph::CallGraph;
use crate::analysis::frequency::entry_count;
use crate::ir::{
    Attr, AttrSet, Attribute, Context, Cursor, Function, FunctionRules, Global, Inst, MdKind, Module, Op, Position,
    TailKind, Type, TypeAttr, Value,
};
use crate::pass::{ModuleContext, ModulePass, PassError};
use crate::transform::utils::calls::call_location;
use crate::transform::utils::profile::map_entry_count;

/// How many functions with one fingerprint are kept to compare others with.
const MAX_ALIKE: usize = 8;
/// A function that must stay keeps a body of up to this many instructions, which is hardly larger than a jump.
const MAX_KEPT_INSTS: usize = 12;

/// The pass `merge-functions`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MergeFunctions {}

/// For each function, the equal one that its calls go to.
type Replacements = SecondaryMap<Global, Option<Global>>;

impl ModulePass for MergeFunctions {
    fn name(&self) -> &'static str {
        "merge-functions"
    }

    fn unsettles_functions(&self) -> bool {
        false
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        let graph = CallGraph::new(module);
        let replacements = find_replacements(module, &graph);
        for &function in graph.postorder() {
            // A call that closes a cycle was passed before its callee had its turn.
            if graph.is_recursive(function) {
                redirect_calls(module, &graph, function, &replacements);
            }
            let Some(kept) = replacements[function] else {
                continue;
            };
            cx.count("functions merged", 1);
            if let Some(entries) = module
                .bodies
                .get(function)
                .and_then(|func| entry_count(&module.ctx, func))
            {
                map_entry_count(&mut module.ctx, kept, |own| own.saturating_add(entries));
            }
            let is_needed = !module.ctx.symbol(function).linkage.is_discardable() || graph.is_address_taken(function);
            if is_needed
                && module
                    .bodies
                    .get(function)
                    .is_some_and(|func| should_forward(&module.ctx, func))
            {
                make_thunk(module, function, kept);
            }
        }
        Ok(())
    }
}

fn find_replacements(module: &mut Module, graph: &CallGraph) -> Replacements {
    let mut replacements = Replacements::new();
    let mut kept = FxHashMap::<u64, SmallVec<[Global; 1]>>::default();
    let shape = |ctx: &Context, func: &Function| {
        (
            ctx.function_signature(func.global()),
            func.inst_count(),
            func.block_count(),
        )
    };
    let mut shapes = FxHashMap::<_, usize>::default();
    for func in module.bodies.iter() {
        *shapes.entry(shape(&module.ctx, func)).or_default() += 1;
    }
    for &function in graph.postorder() {
        redirect_calls(module, graph, function, &replacements);
        let ctx = &module.ctx;
        let Some(func) = module.bodies.get(function).filter(|func| may_merge(ctx, func)) else {
            continue;
        };
        // Most large functions are told apart without reading them.
        if shapes[&shape(ctx, func)] == 1 {
            continue;
        }
        let alike = kept.entry(fingerprint(ctx, func)).or_default();
        let is_equal = |&other: &Global| {
            module
                .bodies
                .get(other)
                .is_some_and(|other| are_equal(ctx, func, other))
        };
        replacements[function] = alike.iter().copied().find(is_equal);
        // The linker may drop a member of a comdat, or take a copy that was optimised in another way.
        let symbol = ctx.symbol(function);
        if replacements[function].is_none() && symbol.is_exact() && symbol.comdat.is_none() && alike.len() < MAX_ALIKE {
            alike.push(function);
        }
    }
    replacements
}

fn may_merge(ctx: &Context, func: &Function) -> bool {
    let symbol = ctx.symbol(func.global());
    // A hook is told which function it is in, and a sanitiser's report should name the right one.
    let individual =
        FunctionRules::UNOPTIMIZED | FunctionRules::COROUTINE | FunctionRules::HOOKED | FunctionRules::SANITIZED;
    !symbol.is_interposable()
        && !func.rules(ctx).intersects(individual)
        && !func.attrs(ctx).has(Attr::NoMerge)
        && func.labelled_blocks().next().is_none()
        && symbol
            .as_function()
            .is_some_and(|decl| decl.prefix.is_none() && decl.prologue.is_none())
}

fn redirect_calls(module: &mut Module, graph: &CallGraph, caller: Global, replacements: &Replacements) {
    if graph
        .callees(caller)
        .iter()
        .all(|&callee| replacements[callee].is_none())
    {
        return;
    }
    let ctx = &module.ctx;
    let Some(func) = module
        .bodies
        .get_mut(caller)
        .filter(|func| !func.rules(ctx).contains(FunctionRules::UNOPTIMIZED))
    else {
        return;
    };
    let redirected = |inst| Some((inst, replacements[func.call(ctx, inst)?.direct_callee()?]?));
    let calls: Vec<(Inst, Global)> = func.calls().filter_map(redirected).collect();
    for (call, kept) in calls {
        func.set_operand(call, 0, kept.into());
        func.set_location(call, call_location(ctx, func, call));
    }
}

/// Whether a tail call can stand for the body of `func`, and is smaller.
fn should_forward(ctx: &Context, func: &Function) -> bool {
    let signature = ctx.function_signature(func.global());
    let (_, _, is_variadic) = ctx.signature_types(signature);
    let lies_in_frame = |&set: &AttrSet| {
        let is_typed =
            |attribute: &Attribute| matches!(attribute, Attribute::Typed(kind, _) if *kind != TypeAttr::StructRet);
        ctx.attrs(set).list().iter().any(is_typed)
    };
    let data = ctx.signature(signature);
    // Other conventions are those of kernels and interrupt handlers, which cannot be called.
    func.inst_count() > MAX_KEPT_INSTS
        && matches!(ctx.bytes(data.convention), b"" | b"fastcc")
        && func.attrs(ctx).pair("interrupt").is_none()
        && !func.attrs(ctx).has(Attr::ReturnsTwice)
        && !is_variadic
        && !data.param_attrs.iter().any(lies_in_frame)
}

fn make_thunk(module: &mut Module, function: Global, kept: Global) {
    let ctx = &module.ctx;
    let mut thunk = Function::new(ctx, function);
    let entry = thunk.add_block();
    let args: Vec<Value> = (0..thunk.params().len()).map(Value::arg).collect();
    let call = Cursor::new(&mut thunk, ctx, Position::End(entry)).call(kept, &args);
    if let Op::Call(signature, _) = thunk.op(call) {
        thunk.set_op(call, Op::Call(signature, TailKind::Tail));
    }
    let result = (thunk.return_type() != Type::VOID).then_some(Value::from(call));
    thunk.set_terminator(entry, Op::Return, Type::VOID, result.as_slice(), &[]);
    module.bodies.put(Box::new(thunk));
    let metadata = ctx.md_set_with(ctx.symbol(function).metadata, MdKind::Dbg, None);
    module.ctx.symbol_mut(function).metadata = metadata;
}
