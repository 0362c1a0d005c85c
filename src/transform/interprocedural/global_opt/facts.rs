//! What all calls of a function agree on flows into it, and what all of its returns agree on flows out.

use smallvec::SmallVec;

use super::sites::Site;
use crate::analysis::call_graph::Mentions;
use crate::analysis::value_facts::{IntFacts, int_facts, is_non_null};
use crate::ir::{Attr, AttrSet, Attribute, Context, Function, Global, Module, Type, TypeAttr, Value};
use crate::transform::infer_attrs::set_signature;
use crate::transform::utils::edges::returns;

/// A value, and the function that it is in.
type Operand<'a> = (&'a Function, Value);

/// For each parameter, the constant that has taken its place.
pub(super) type Constants = SmallVec<[Option<Value>; 6]>;

/// What each call passes at `position`, but for a function's calls of itself that pass the parameter on.
fn arguments<'a>(
    module: &'a Module,
    function: Global,
    sites: &'a [Site],
    position: usize,
) -> impl Iterator<Item = Operand<'a>> {
    sites.iter().filter_map(move |site| {
        let caller = module.bodies.get(site.caller)?;
        let value = caller.operand(site.call, position + 1);
        (site.caller != function || value != Value::arg(position)).then_some((caller, value))
    })
}

fn results(func: &Function) -> impl Iterator<Item = Operand<'_>> {
    returns(func).filter_map(move |exit| Some((func, *func.operands(exit).first()?)))
}

/// The one constant that all of `operands` are, if it means the same wherever it is written.
fn common_constant<'a>(ctx: &Context, operands: impl Iterator<Item = Operand<'a>>) -> Option<Value> {
    let mut values = operands.map(|(_, value)| value);
    let first = values.next().filter(|first| first.is_constant())?;
    if values.any(|value| value != first) {
        return None;
    }
    let mut is_portable = true;
    Mentions::default().search(ctx, first, |global| {
        is_portable &= ctx.symbol(global).thread_local.is_none()
    });
    is_portable.then_some(first)
}

/// Replaces each parameter for which all calls pass one constant. Such a parameter must then be dropped.
pub(super) fn take_in_constants(module: &mut Module, function: Global, sites: &[Site]) -> Constants {
    let (_, params, _) = module.ctx.signature_types(module.ctx.function_signature(function));
    let mut constants = Constants::new();
    for position in 0..params.len() {
        let is_copied = module
            .ctx
            .param_attrs(function, position)
            .typed(TypeAttr::ByVal)
            .is_some();
        let constant =
            common_constant(&module.ctx, arguments(module, function, sites, position)).filter(|_| !is_copied);
        if let Some(constant) = constant
            && let Some(func) = module.bodies.get_mut(function)
        {
            func.replace_uses(Value::arg(position), constant);
        }
        constants.push(constant);
    }
    constants
}

/// Replaces the result of each call, if it is always one constant. Says whether it is.
pub(super) fn hand_out_result(module: &mut Module, function: Global, sites: &[Site]) -> bool {
    let Some(constant) = module
        .bodies
        .get(function)
        .filter(|func| func.return_type() != Type::VOID)
        .and_then(|func| common_constant(&module.ctx, results(func)))
    else {
        return false;
    };
    for site in sites {
        if let Some(func) = module
            .bodies
            .get_mut(site.caller)
            .filter(|func| func.contains(site.call))
        {
            func.replace_uses(site.call, constant);
        }
    }
    true
}

/// Gives each parameter the range, or the `nonnull`, that all of its arguments have. Says whether any is new.
pub(super) fn describe_params(module: &mut Module, function: Global, sites: &[Site]) -> bool {
    let ctx = &module.ctx;
    let declared = ctx.function_signature(function);
    let (_, params, _) = ctx.signature_types(declared);
    let signature = ctx.edit_signature(declared, |data| {
        for (position, &ty) in params.iter().enumerate() {
            let passed = arguments(module, function, sites, position);
            data.set_param(position, with_common_facts(ctx, data.param(position), ty, passed));
        }
    });
    set_signature(&mut module.ctx, function, signature)
}

/// The same for the result.
pub(super) fn describe_result(module: &mut Module, function: Global) -> bool {
    let ctx = &module.ctx;
    let Some(func) = module.bodies.get(function).filter(|func| func.return_type().is_int()) else {
        return false;
    };
    let signature = ctx.edit_signature(ctx.function_signature(function), |data| {
        data.ret_attrs = with_common_facts(ctx, data.ret_attrs, func.return_type(), results(func));
    });
    set_signature(&mut module.ctx, function, signature)
}

/// `set`, with what holds for each of `operands`.
fn with_common_facts<'a>(
    ctx: &Context,
    set: AttrSet,
    ty: Type,
    operands: impl Iterator<Item = Operand<'a>>,
) -> AttrSet {
    let known = ctx.attrs(set);
    let mut operands = operands.peekable();
    if operands.peek().is_none() {
        return set;
    }
    let added = if ty.is_ptr() {
        let is_news = !known.has(Attr::NonNull) && known.dereferenceable() == 0;
        let holds = is_news && operands.all(|(func, value)| is_non_null(ctx, func, value));
        holds.then(|| Attr::NonNull.into())
    } else if ty != Type::I1 && known.range().is_none() {
        common_facts(ctx, operands).and_then(|facts| range_attribute(ctx, ty, &facts))
    } else {
        None
    };
    added.map_or(set, |attribute| ctx.attrs_with(set, [attribute]))
}

fn common_facts<'a>(ctx: &Context, operands: impl Iterator<Item = Operand<'a>>) -> Option<IntFacts> {
    let mut common: Option<IntFacts> = None;
    for (func, value) in operands {
        let facts = int_facts(ctx, func, value)?;
        let joined = common.map_or(facts, |common| common.union(&facts));
        if joined.is_unknown() {
            return None;
        }
        common = Some(joined);
    }
    common
}

/// The narrower of the unsigned and the signed range, unless that holds every value.
fn range_attribute(ctx: &Context, ty: Type, facts: &IntFacts) -> Option<Attribute> {
    let unsigned = i128::from(facts.unsigned_min())..i128::from(facts.unsigned_max()) + 1;
    let signed = i128::from(facts.signed_min())..i128::from(facts.signed_max()) + 1;
    let range = std::cmp::min_by_key(unsigned, signed, |range| range.end - range.start);
    let is_proper = (1..1 << facts.width()).contains(&(range.end - range.start));
    is_proper.then(|| Attribute::Range(ctx.int(ty, range.start), ctx.int(ty, range.end)))
}
