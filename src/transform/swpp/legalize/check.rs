//! Finds what the machine cannot do, before any of the function is rewritten.

use super::constants::resolve_alias;
use super::intrinsics;
use crate::analysis::loops::LoopInfo;
use crate::ir::{CastOp, Constant, Context, DomTree, Function, Inst, Intrinsic, Op, Type, Value};
use crate::target::swpp::{Builtin, MAX_ARGUMENTS, ORACLE};
use crate::text::Names;

/// The first thing in `func` that cannot be legalized, as a message.
pub fn function(ctx: &Context, func: &Function) -> Result<(), String> {
    let name = func.name(ctx);
    let loops = LoopInfo::new(func, &DomTree::new(func));
    for inst in func.all_insts() {
        instruction(ctx, func, &loops, inst).map_err(|what| {
            format!(
                "in @{name}, `{}`: the machine has no {what}",
                Names::new(ctx, func).inst(inst)
            )
        })?;
    }
    let (ret, params, variadic) = ctx.signature_types(ctx.function_signature(func.global()));
    let shape = if variadic {
        Err("variadic functions".to_owned())
    } else if params.len() > MAX_ARGUMENTS {
        Err(format!("functions of more than {MAX_ARGUMENTS} arguments"))
    } else {
        params.iter().chain([&ret]).try_for_each(|&ty| scalar(ty))
    };
    shape.map_err(|what| format!("in the signature of @{name}: the machine has no {what}"))
}

fn scalar(ty: Type) -> Result<(), String> {
    let what = match ty.int_width() {
        Some(..=64) => return Ok(()),
        Some(_) => "integers of more than 64 bits",
        None if ty == Type::VOID || ty == Type::PTR => return Ok(()),
        None if ty.is_float() => "floats",
        None if ty.is_vector() => "vectors",
        None if ty.is_ptr() => "address spaces",
        None => "aggregate values",
    };
    Err(what.to_owned())
}

fn is_plain_operation(op: Op) -> bool {
    matches!(
        op,
        Op::Binary(_) | Op::ICmp(_) | Op::Select | Op::PtrAdd { .. } | Op::Freeze
    ) || matches!(op, Op::Cast(cast) if cast != CastOp::AddrSpaceCast)
}

fn operand(ctx: &Context, func: &Function, value: Value) -> Result<(), String> {
    let mut work = vec![value];
    while let Some(value) = work.pop().map(|value| resolve_alias(ctx, value)) {
        scalar(func.type_of(ctx, value))?;
        match ctx.constant(value) {
            Some(Constant::Expr { op, operands, .. }) if is_plain_operation(op) => work.extend(operands),
            Some(Constant::Expr { .. } | Constant::BlockAddress(..)) => return Err("such constant".to_owned()),
            _ if value
                .as_global()
                .is_some_and(|global| ctx.symbol(global).as_variable().is_none()) =>
            {
                return Err("function pointers".to_owned());
            }
            _ => {}
        }
    }
    Ok(())
}

fn instruction(ctx: &Context, func: &Function, loops: &LoopInfo, inst: Inst) -> Result<(), String> {
    let op = func.op(inst);
    let is_checked_result = |value: Value| value.as_inst().and_then(|def| func.intrinsic(ctx, def)).is_some();
    match op {
        Op::Call(..) => return call(ctx, func, inst),
        Op::ExtractValue if is_checked_result(func.operand(inst, 0)) => return Ok(()),
        _ => {}
    }
    scalar(func.ty(inst))?;
    func.operands(inst)
        .iter()
        .try_for_each(|&value| operand(ctx, func, value))?;
    match op {
        Op::Alloca { .. } => {
            let block = func.block_of(inst);
            let repeats = block != func.entry() && (loops.loop_of(block).is_some() || loops.is_irreducible());
            let fixed = func.slot_size(ctx, inst).is_some() && !repeats;
            if fixed {
                Ok(())
            } else {
                Err("stack slots of varying size or number".to_owned())
            }
        }
        Op::Load(_) | Op::Store(_) | Op::Fence(..) | Op::Phi => Ok(()),
        Op::Return | Op::Jump | Op::Branch | Op::Switch | Op::Unreachable => Ok(()),
        _ if is_plain_operation(op) => Ok(()),
        _ => Err(format!("`{}`", op.mnemonic())),
    }
}

fn call(ctx: &Context, func: &Function, inst: Inst) -> Result<(), String> {
    let Some(call) = func.call(ctx, inst) else {
        return Ok(());
    };
    if call
        .intrinsic
        .is_some_and(|known| known.is_marker() || known == Intrinsic::Prefetch)
    {
        return Ok(());
    }
    let Some(callee) = resolve_alias(ctx, call.callee)
        .as_global()
        .filter(|&to| ctx.symbol(to).as_function().is_some())
    else {
        return Err("indirect calls".to_owned());
    };
    let symbol = ctx.symbol(callee);
    let only_taken_apart = func.users(inst).all(|user| func.op(user) == Op::ExtractValue);
    if !(call.intrinsic.is_some() && func.ty(inst).is_aggregate() && only_taken_apart) {
        scalar(func.ty(inst))?;
    }
    let numbers = if call.intrinsic == Some(Intrinsic::ExpectWithProbability) {
        &call.args[..1]
    } else {
        call.args
    };
    numbers.iter().try_for_each(|&value| operand(ctx, func, value))?;
    if call.intrinsic.is_some_and(intrinsics::can_expand) {
        return Ok(());
    }
    let builtin = Builtin::from_name(symbol.name()).filter(|_| !symbol.is_definition());
    let (ret, params, _) = ctx.signature_types(ctx.function_signature(callee));
    let given: Vec<Type> = call.args.iter().map(|&arg| func.type_of(ctx, arg)).collect();
    if (func.ty(inst), &given[..]) != (ret, params) && (symbol.is_definition() || builtin.is_some()) {
        return Err("calls whose types differ from their callee's".to_owned());
    }
    match builtin {
        Some(builtin) if builtin.types() != (ret, given) => Err(format!("@{} of this type", symbol.name())),
        None if !symbol.is_definition() => Err(format!("@{}, and the module gives it no body", symbol.name())),
        None | Some(Builtin::AsyncLoad(_)) if func.name(ctx) == ORACLE => Err("such calls in the oracle".to_owned()),
        _ => Ok(()),
    }
}
