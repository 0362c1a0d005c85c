//! Edits to the bodies of functions.

use indexmap::IndexMap;

use super::symbols::strip_signature;
use crate::ir::{Context, Flags, Function, Global, Inst, MdSet, Module, Op, Position, Signature, Type, Value};
use crate::pass::Pipeline;
use crate::transform::sroa::Sroa;
use crate::transform::utils::dead::remove_unreachable_blocks;

/// An instruction of a module.
#[derive(Clone, Copy)]
pub(super) struct Site {
    function: Global,
    inst: Inst,
}

pub(super) fn functions(module: &Module) -> Vec<Global> {
    module.bodies.iter().map(Function::global).collect()
}

fn sites(module: &Module, is_wanted: impl Fn(Op) -> bool) -> Vec<Site> {
    let mut found = Vec::new();
    for func in module.bodies.iter() {
        let function = func.global();
        let insts = func.all_insts().filter(|&inst| is_wanted(func.op(inst)));
        found.extend(insts.map(|inst| Site { function, inst }));
    }
    found
}

pub(super) fn instructions(module: &Module) -> Vec<Site> {
    sites(module, |op| !op.is_terminator())
}

pub(super) fn terminators(module: &Module) -> Vec<Site> {
    sites(module, |op| op.is_terminator() && op != Op::Return)
}

pub(super) fn branches(module: &Module) -> Vec<Site> {
    sites(module, |op| op.is_terminator() && !matches!(op, Op::Jump | Op::Return))
}

pub(super) fn jumps(module: &Module) -> Vec<Site> {
    sites(module, |op| op == Op::Jump)
}

/// Calls `edit` for each of `sites` that the edits before it have left, and then removes what can no longer be reached.
fn edit_each(module: &mut Module, sites: &[Site], mut edit: impl FnMut(&Context, &mut Function, Inst)) {
    for (function, insts) in by_function(sites) {
        let Some(func) = module.bodies.get_mut(function) else {
            continue;
        };
        for inst in insts {
            if func.contains(inst) {
                edit(&module.ctx, func, inst);
            }
        }
        remove_unreachable_blocks(func);
    }
}

fn by_function(sites: &[Site]) -> IndexMap<Global, Vec<Inst>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for site in sites {
        groups.entry(site.function).or_default().push(site.inst);
    }
    groups
}

fn replace_uses_by_zero(ctx: &Context, func: &mut Function, inst: Inst) {
    if func.is_used(inst) {
        func.replace_uses(inst, ctx.zero(func.ty(inst)));
    }
}

/// Makes each terminator jump to its successor of this index.
pub(super) fn follow(module: &mut Module, sites: &[Site], successor: usize) {
    edit_each(module, sites, |ctx, func, inst| {
        let block = func.block_of(inst);
        if let Some(&to) = func.succs(block).get(successor) {
            replace_uses_by_zero(ctx, func, inst);
            func.set_jump(block, to);
        }
    });
}

pub(super) fn return_early(module: &mut Module, sites: &[Site]) {
    edit_each(module, sites, |ctx, func, inst| {
        let result = (func.return_type() != Type::VOID).then(|| ctx.zero(func.return_type()));
        replace_uses_by_zero(ctx, func, inst);
        func.set_terminator(func.block_of(inst), Op::Return, Type::VOID, result.as_slice(), &[]);
    });
}

pub(super) fn merge_with_successor(module: &mut Module, sites: &[Site]) {
    edit_each(module, sites, |_, func, jump| {
        let block = func.block_of(jump);
        let next = func.succs(block)[0];
        if next != block && func.single_pred(next).is_some() && func.address_label(next).is_none() {
            func.merge_into_pred(next);
        }
    });
}

/// One case of a switch.
#[derive(Clone, Copy)]
pub(super) struct Case {
    switch: Site,
    value: Value,
}

pub(super) fn switch_cases(module: &Module) -> Vec<Case> {
    let mut cases = Vec::new();
    for switch in sites(module, |op| op == Op::Switch) {
        if let Some(func) = module.bodies.get(switch.function) {
            let values = &func.operands(switch.inst)[1..];
            cases.extend(values.iter().map(|&value| Case { switch, value }));
        }
    }
    cases
}

pub(super) fn remove_cases(module: &mut Module, cases: &[Case]) {
    for &Case { switch, value } in cases {
        edit_each(module, &[switch], |_, func, switch| {
            if let Some(index) = (1..func.operands(switch).len()).find(|&index| func.operand(switch, index) == value) {
                func.remove_case(switch, index);
            }
        });
    }
}

pub(super) fn replace_by_zero(module: &mut Module, sites: &[Site]) {
    edit_each(module, sites, |ctx, func, inst| {
        replace_uses_by_zero(ctx, func, inst);
        func.erase(inst);
    });
}

pub(super) fn replace_by_operand(module: &mut Module, sites: &[Site], index: usize) {
    edit_each(module, sites, |ctx, func, inst| {
        if let Some(&operand) = func.operands(inst).get(index)
            && operand != inst.into()
            && func.type_of(ctx, operand) == func.ty(inst)
        {
            func.replace(inst, operand);
        }
    });
}

/// Drops flags, attachments and the attributes of calls.
pub(super) fn strip_promises(module: &mut Module, sites: &[Site]) {
    edit_each(module, sites, |ctx, func, inst| {
        func.set_flags(inst, Flags::empty());
        func.set_metadata(inst, MdSet::EMPTY);
        if let Some(signature) = func.op(inst).signature() {
            let bare = ctx.edit_signature(signature, strip_signature);
            func.set_op(inst, func.op(inst).with_signature(bare));
        }
    });
}

/// Drops all debug information and attachments.
pub(super) fn strip_metadata(module: &mut Module, functions: &[Global]) {
    for &function in functions {
        module.ctx.symbol_mut(function).metadata = MdSet::EMPTY;
        let Some(func) = module.bodies.get_mut(function) else {
            continue;
        };
        for inst in func.all_insts().collect::<Vec<_>>() {
            func.set_metadata(inst, MdSet::EMPTY);
            func.set_location(inst, None);
            for record in func.debug_records(inst).map(|(id, _)| id).collect::<Vec<_>>() {
                func.remove_debug_record(record);
            }
        }
    }
}

/// Runs `sroa`, since no single edit can take out a slot with its stores and loads and keep the flow of values.
pub(super) fn promote_slots(module: &mut Module, functions: &[Global]) {
    let mut promoted = module.clone();
    if Pipeline::new().then(Sroa::default()).run(&mut promoted).is_err() {
        return;
    }
    module.ctx = promoted.ctx;
    for &function in functions {
        if let Some(body) = promoted.bodies.take(function) {
            module.bodies.put(body);
        }
    }
}

/// Erases instructions, and gives their users new parameters, of which passes know as little as they did of those.
pub(super) fn replace_by_parameters(module: &mut Module, sites: &[Site]) {
    for (function, insts) in by_function(sites) {
        let Some(mut func) = module.bodies.take(function) else {
            continue;
        };
        // Until the function has its new parameters, `freeze poison` at its start stands for each.
        let mut params = func.params().to_vec();
        let mut stand_ins = 0;
        for inst in insts {
            if func.is_used(inst) {
                let ty = func.ty(inst);
                let start = Position::Start(func.entry());
                let stand_in = func.insert(start, Op::Freeze, ty, &[module.ctx.poison(ty)]);
                func.replace_uses(inst, stand_in);
                params.push(ty);
                stand_ins += 1;
            }
            func.erase(inst);
        }
        let signature = with_parameters(&module.ctx, function, &params);
        set_signature(&mut module.ctx, function, signature);
        let mut func = func.copy_for(&module.ctx, function, Value::arg);
        // The latest stand-in comes first.
        let latest_first: Vec<Inst> = func.insts(func.entry()).take(stand_ins).collect();
        for (stand_in, position) in latest_first.into_iter().zip((0..params.len()).rev()) {
            func.replace(stand_in, Value::arg(position));
        }
        module.set_body(func);
    }
}

pub(super) fn remove_unused_parameters(module: &mut Module, functions: &[Global]) {
    for &function in functions {
        let Some(func) = module.bodies.take(function) else {
            continue;
        };
        let old = func.params();
        let kept: Vec<usize> = (0..old.len()).filter(|&at| func.is_used(Value::arg(at))).collect();
        let params: Vec<Type> = kept.iter().map(|&position| old[position]).collect();
        let ctx = &mut module.ctx;
        let signature = ctx.edit_signature(with_parameters(ctx, function, &params), |data| {
            data.param_attrs = kept.iter().map(|&position| data.param(position)).collect();
        });
        set_signature(ctx, function, signature);
        let new_arg = |position| match kept.binary_search(&position) {
            Ok(new_position) => Value::arg(new_position),
            Err(_) => ctx.poison(old[position]),
        };
        let body = func.copy_for(ctx, function, new_arg);
        module.set_body(body);
    }
}

/// The signature of `function` with other parameters. Its callers are left as they are, which is valid but undefined.
fn with_parameters(ctx: &Context, function: Global, params: &[Type]) -> Signature {
    let signature = ctx.function_signature(function);
    let (ret, old_params, _) = ctx.signature_types(signature);
    if params == old_params {
        return signature;
    }
    ctx.edit_signature(signature, |data| data.ty = ctx.function_type(ret, params))
}

fn set_signature(ctx: &mut Context, function: Global, signature: Signature) {
    if let Some(decl) = ctx.symbol_mut(function).as_function_mut() {
        decl.signature = signature;
    }
}
