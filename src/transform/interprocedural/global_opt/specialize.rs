//! Gives the calls that pass one constant a copy of their callee, where the constant saves much on each trip of a loop.
//!
//! ```text
//! call void @sort(ptr %a, ptr @by_name)    =>    call void @sort.specialized(ptr %a, ptr @by_name)
//! ```
//!
//! A function pointer becomes a direct call, which may then be inlined, and a divisor becomes a multiplication. The
//! copy is exact, and the rest of the pass then finds that all of its calls agree on the constant.

use indexmap::IndexMap;

use super::sites::{Site, Sites};
use crate::analysis::call_graph::CallGraph;
use crate::analysis::cost::prefers_size;
use crate::analysis::frequency::{BlockFrequency, entry_count};
use crate::analysis::loops::LoopInfo;
use crate::ir::{Attr, Context, DomTree, Function, Global, Module, Op, Use, Value};
use crate::transform::inline::describe_copy;
use crate::transform::utils::profile::take_share;

/// A smaller function is left to the inliner, and a larger one is not copied.
const INSTS: std::ops::RangeInclusive<usize> = 40..=600;
/// The most different constants for which one function is specialised.
const MAX_CONSTANTS: usize = 4;
/// The copies may add this fraction of the module, plus [`FREE_GROWTH`] instructions.
const GROWTH_DIVISOR: usize = 50;
const FREE_GROWTH: usize = 2000;

/// Makes the copies, and gives how many. If there are any, `graph` and `sites` are out of date.
pub(super) fn make_copies(module: &mut Module, graph: &CallGraph, sites: &Sites) -> usize {
    let mut room = module.bodies.iter().map(Function::inst_count).sum::<usize>() / GROWTH_DIVISOR + FREE_GROWTH;
    let mut copies = 0;
    // Callees come first, so that a copy's calls already lead where they should.
    for &function in graph.postorder() {
        let (Some(func), Some(sites)) = (module.bodies.get(function), &sites[function]) else {
            continue;
        };
        let size = func.inst_count();
        if !INSTS.contains(&size) || sites.len() < 2 {
            continue;
        }
        let Some(position) = find_costly_param(&module.ctx, func, graph) else {
            continue;
        };
        let mut calls_left = count_outside_calls(module, function, sites);
        for (constant, calls) in group_calls(module, function, sites, position) {
            if size > room {
                break;
            }
            let Some(copy) = specialize(module, function, position, constant, &calls) else {
                continue;
            };
            room -= size;
            copies += 1;
            if let Some(calls_left) = &mut calls_left
                && let Some(taken) = count_calls(module, &calls)
            {
                // Each copy recurses into itself, so the calls from outside say how all the counts divide.
                let share = if *calls_left > 0.0 { taken / *calls_left } else { 0.0 };
                take_share(module, function, share);
                take_share(module, copy, 1.0 - share);
                *calls_left -= taken;
            }
        }
    }
    copies
}

/// A parameter that `func` calls or divides by, again and again.
fn find_costly_param(ctx: &Context, func: &Function, graph: &CallGraph) -> Option<usize> {
    let is_costly = |site: &Use| match func.op(site.user) {
        Op::Binary(op) => op.is_division() && site.index == 1,
        Op::Call(..) | Op::Invoke(_) => site.index == 0,
        _ => false,
    };
    let costly_uses = |position| func.uses(Value::arg(position)).filter(is_costly);
    let mut params = (0..func.params().len())
        .filter(|&position| costly_uses(position).next().is_some())
        .peekable();
    if params.peek().is_none() || !may_copy(ctx, func) {
        return None;
    }
    if graph.is_recursive(func.global()) {
        return params.next();
    }
    let loops = LoopInfo::new(func, &DomTree::new(func));
    params.find(|&position| costly_uses(position).any(|site| loops.loop_of(func.block_of(site.user)).is_some()))
}

fn may_copy(ctx: &Context, func: &Function) -> bool {
    !prefers_size(ctx, func)
        && !func.attrs(ctx).has(Attr::NoDuplicate)
        && !func.attrs(ctx).has(Attr::AlwaysInline)
        && func.rules(ctx).is_empty()
        && func.labelled_blocks().next().is_none()
        && ctx.symbol(func.global()).comdat.is_none()
        && func.insts_unordered().all(|inst| func.is_duplicable(ctx, inst))
}

/// The calls that should get a copy, by the integer or the defined function that they pass.
fn group_calls(module: &Module, function: Global, sites: &[Site], position: usize) -> IndexMap<Value, Vec<Site>> {
    let mut groups = IndexMap::<Value, Vec<Site>>::new();
    let mut has_other_calls = false;
    for &site in sites.iter().filter(|site| site.caller != function) {
        let Some(caller) = module.bodies.get(site.caller) else {
            continue;
        };
        let arg = caller.operand(site.call, position + 1);
        let is_defined = arg
            .as_global()
            .is_some_and(|callee| module.bodies.get(callee).is_some());
        if is_defined || module.ctx.as_int(arg).is_some() {
            groups.entry(arg).or_default().push(site);
        } else {
            has_other_calls = true;
        }
    }
    if groups.len() > MAX_CONSTANTS {
        groups.clear();
    } else if !has_other_calls {
        // These calls are then the original's only ones, and it takes their constant in.
        groups.pop();
    }
    groups
}

/// How often some calls ran in the profiled run. None if a caller has no profile.
fn count_calls(module: &Module, calls: &[Site]) -> Option<f64> {
    let mut total = 0.0;
    for of_one_caller in calls.chunk_by(|a, b| a.caller == b.caller) {
        let caller = module.bodies.get(of_one_caller[0].caller)?;
        let dom = DomTree::new(caller);
        let frequency = BlockFrequency::new(&module.ctx, caller, &dom, &LoopInfo::new(caller, &dom));
        for site in of_one_caller {
            total += frequency.count(caller.block_of(site.call))?;
        }
    }
    Some(total)
}

/// How often the functions other than itself call `function`, if it has a profile.
fn count_outside_calls(module: &Module, function: Global, sites: &[Site]) -> Option<f64> {
    entry_count(&module.ctx, module.bodies.get(function)?)?;
    let outside: Vec<Site> = sites.iter().copied().filter(|site| site.caller != function).collect();
    count_calls(module, &outside)
}

/// Makes a copy of `function`, and leads `calls` to it.
fn specialize(
    module: &mut Module,
    function: Global,
    position: usize,
    constant: Value,
    calls: &[Site],
) -> Option<Global> {
    let stem = format!("{}.specialized", module.ctx.symbol(function).name());
    let mut names = (0..MAX_CONSTANTS).map(|number| format!("{stem}.{number}"));
    let name = names.find(|name| module.ctx.lookup(name).is_none())?;
    let original = module.bodies.get(function)?;
    let symbol = module.ctx.symbol(function);
    let copy = module.ctx.add_symbol(symbol.copy_as(&name, symbol.kind.clone())).ok()?;
    let mut body = original.copy_for(&module.ctx, copy, Value::arg);
    for call in body.insts_unordered().collect::<Vec<_>>() {
        let recurses = body.op(call).signature().is_some() && body.operand(call, 0) == function.into();
        if recurses && [Value::arg(position), constant].contains(&body.operand(call, position + 1)) {
            body.set_operand(call, 0, copy.into());
        }
    }
    describe_copy(&mut module.ctx, original, &mut body);
    module.bodies.put(Box::new(body));
    for site in calls {
        if let Some(caller) = module.bodies.get_mut(site.caller) {
            caller.set_operand(site.call, 0, copy.into());
        }
    }
    Some(copy)
}
