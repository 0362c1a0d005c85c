//! Decides how each internal function that is only called directly should change.

use super::GlobalOptOptions;
use super::change::{Change, FastSignatures, Param};
use super::facts::{self, Constants};
use super::promotion::choose_fields;
use super::sites::{Site, Sites};
use crate::analysis::call_graph::CallGraph;
use crate::ir::{Function, Global, Module, Type, Use, Value};
use crate::pass::ModuleContext;

/// Pointers become values only while a function has at most this many parameters, which registers usually hold.
const MAX_PARAMS: usize = 6;

pub(super) fn simplify(
    cx: &ModuleContext<'_>,
    module: &mut Module,
    graph: &CallGraph,
    sites: &Sites,
    options: GlobalOptOptions,
) {
    let candidates: Vec<(Global, &[Site])> = graph
        .postorder()
        .iter()
        .filter_map(|&function| Some((function, sites[function].as_deref()?)))
        .collect();

    // What is known of arguments flows from callers to callees.
    let mut constants = Vec::new();
    for &(function, sites) in candidates.iter().rev() {
        let taken = facts::take_in_constants(module, function, sites);
        cx.count("constant arguments", taken.iter().flatten().count());
        constants.push(taken);
        if options.after_inlining {
            cx.count(
                "functions with parameters described",
                facts::describe_params(module, function, sites).into(),
            );
        }
    }

    // Disuse, and what is known of results, flows the other way.
    let mut signatures = FastSignatures::default();
    let mut retyped = Vec::new();
    for (&(function, sites), constants) in candidates.iter().zip(constants.iter().rev()) {
        if facts::hand_out_result(module, function, sites) {
            cx.count("constant results", 1);
        } else if options.after_inlining {
            cx.count("results described", facts::describe_result(module, function).into());
        }
        let Some(func) = module.bodies.get(function) else {
            continue;
        };
        let mut change = choose_change(module, func, sites, constants);
        if options.after_inlining {
            cx.count(
                "pointers made values",
                promote_pointers(module, func, sites, &mut change),
            );
        }
        change.apply(module, function, sites, &mut signatures);
        if change.alters_type() {
            let dropped = change.params.iter().filter(|param| matches!(param, Param::Dropped(_)));
            cx.count("parameters removed", dropped.count());
            cx.count("results removed", change.drops_result.into());
            retyped.push((function, change));
        }
    }
    for (function, change) in retyped {
        change.retype_body(module, function);
    }
}

fn choose_change(module: &Module, func: &Function, sites: &[Site], constants: &Constants) -> Change {
    let ctx = &module.ctx;
    let fate = |(position, constant): (usize, &Option<Value>)| {
        if func
            .uses(Value::arg(position))
            .all(|site| passes_on(func, site, position))
        {
            Param::Dropped(constant.unwrap_or_else(|| ctx.poison(func.params()[position])))
        } else {
            Param::Kept
        }
    };
    let is_used = |site: &Site| {
        module
            .bodies
            .get(site.caller)
            .is_some_and(|caller| caller.is_used(site.call))
    };
    let is_address = |&constant: &Value| ctx.scalar_type(ctx.constant_type(constant)).is_ptr();
    Change {
        params: constants.iter().enumerate().map(fate).collect(),
        drops_result: func.return_type() != Type::VOID && !sites.iter().any(is_used),
        takes_in_address: constants.iter().flatten().any(is_address),
    }
}

/// Whether a use of the parameter at `position` only passes it to the same function in the same place.
fn passes_on(func: &Function, site: Use, position: usize) -> bool {
    func.op(site.user).signature().is_some()
        && func.operand(site.user, 0) == func.global().into()
        && site.index == position + 1
}

/// Adds to `change` the pointers that become values, and gives how many they are.
fn promote_pointers(module: &Module, func: &Function, sites: &[Site], change: &mut Change) -> usize {
    let mut count = change
        .params
        .iter()
        .filter(|param| matches!(param, Param::Kept))
        .count();
    let mut promoted = 0;
    for (position, param) in change.params.iter_mut().enumerate() {
        if matches!(param, Param::Kept)
            && let Some(fields) = choose_fields(module, func, position, sites)
            && (fields.len() == 1 || count + fields.len() - 1 <= MAX_PARAMS)
        {
            count += fields.len() - 1;
            promoted += 1;
            *param = Param::Loaded(fields);
        }
    }
    promoted
}
