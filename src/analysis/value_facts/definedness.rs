//! Whether a value can be poison, `undef` or null.

use crate::ir::{
    Attr, Attributes, BinaryOp, Block, CastOp, Constant, Context, DomTree, Flags, Function, Inst, Intrinsic, Linkage,
    MdKind, Op, Type, Value, ValueKind,
};

/// How many instructions one question may look at.
const STEP_BUDGET: u32 = 24;
/// How many dominators are searched for a branch on a value.
const DOMINATOR_BUDGET: usize = 16;
/// Through how many instructions poison is followed.
const SPREAD_DEPTH: u32 = 2;

/// Whether `inst` can give poison or `undef` though none of its operands is either.
pub fn can_create_poison(ctx: &Context, func: &Function, inst: Inst) -> bool {
    use Intrinsic::*;
    if func.flags(inst).intersects(Flags::POISONING) {
        return true;
    }
    match func.op(inst) {
        Op::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) => ctx
            .as_int(func.operand(inst, 1))
            .is_none_or(|amount| amount.unsigned() >= amount.width().into()),
        Op::Cast(cast) => matches!(cast, CastOp::FpToSi | CastOp::FpToUi | CastOp::AddrSpaceCast),
        Op::Binary(_) | Op::FNeg | Op::Freeze | Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::Phi => false,
        Op::PtrAdd { .. } | Op::ExtractValue | Op::InsertValue | Op::Alloca { .. } => false,
        _ => func.call(ctx, inst).is_none_or(|call| {
            // Breaking the promise of an attribute or of `!range` gives poison.
            let promises = !ctx.attrs(call.site.ret_attrs).list().is_empty()
                || !call.site.param_attrs.is_empty()
                || func.attachment(ctx, inst, MdKind::Range).is_some();
            let is_defined_for_all_inputs = |known| match known {
                Abs | Ctlz | Cttz => call.args.get(1) == Some(&Value::FALSE),
                SMax | SMin | UMax | UMin | SCmp | UCmp => true,
                BSwap | BitReverse | CtPop | FShl | FShr => true,
                SAddWithOverflow | SSubWithOverflow | SMulWithOverflow => true,
                UAddWithOverflow | USubWithOverflow | UMulWithOverflow => true,
                SAddSat | UAddSat | SSubSat | USubSat => true,
                _ => false,
            };
            promises || !call.intrinsic.is_some_and(is_defined_for_all_inputs)
        }),
    }
}

/// Whether every bit of `value` is sure to be defined: neither poison nor `undef`.
pub fn is_never_poison(ctx: &Context, func: &Function, value: Value) -> bool {
    defined(ctx, func, value, None, &mut { STEP_BUDGET })
}

/// As [`is_never_poison`], once control has come to `block`. A branch above it would have been undefined on poison.
pub fn is_never_poison_in(ctx: &Context, func: &Function, dom: &DomTree, value: Value, block: Block) -> bool {
    let shows_it = |above: Block| match func.definition(func.terminator(above).into()) {
        Some((Op::Branch | Op::Switch, &[selector, ..])) => is_poison_only_with(ctx, func, value, selector),
        _ => false,
    };
    let dominators = std::iter::successors(dom.idom(block), |&block| dom.idom(block));
    is_never_poison(ctx, func, value) || dominators.take(DOMINATOR_BUDGET).any(shows_it)
}

/// Whether `value` can only be poison where `witness` is poison too.
pub fn is_poison_only_with(ctx: &Context, func: &Function, value: Value, witness: Value) -> bool {
    defined(ctx, func, value, Some(witness), &mut { STEP_BUDGET })
}

/// Whether poison in `source` is sure to reach `value`.
fn spreads_to(func: &Function, source: Value, value: Value, depth: u32) -> bool {
    if source == value {
        return true;
    }
    if depth == 0 {
        return false;
    }
    let Some((op, operands)) = func.definition(value) else {
        return false;
    };
    let propagates_poison = matches!(
        op,
        Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::PtrAdd { .. }
    );
    propagates_poison
        && operands
            .iter()
            .any(|&operand| spreads_to(func, source, operand, depth - 1))
}

/// Whether a constant is defined, as far as can be seen without looking inside it.
fn is_simple_defined_constant(ctx: &Context, value: Value) -> bool {
    !matches!(
        ctx.constant(value),
        Some(Constant::Undef(_) | Constant::Poison(_) | Constant::Expr { .. } | Constant::Aggregate(..))
    )
}

/// Whether `value` is defined wherever `witness`, if there is one, is not poison. False once the budget runs out.
fn defined(ctx: &Context, func: &Function, value: Value, witness: Option<Value>, budget: &mut u32) -> bool {
    let inst = match value.kind() {
        ValueKind::Constant | ValueKind::Global(_) => {
            return match ctx.constant(value) {
                Some(Constant::Aggregate(_, members)) => {
                    members.iter().all(|&member| is_simple_defined_constant(ctx, member))
                }
                _ => is_simple_defined_constant(ctx, value),
            };
        }
        _ if witness.is_some_and(|witness| spreads_to(func, value, witness, SPREAD_DEPTH)) => return true,
        ValueKind::Arg(position) => return ctx.param_attrs(func.global(), position).has(Attr::NoUndef),
        ValueKind::Inst(inst) => inst,
    };
    match func.op(inst) {
        Op::Freeze | Op::Alloca { .. } => true,
        Op::Load(_) => func.attachment(ctx, inst, MdKind::NoUndef).is_some(),
        _ if func.call(ctx, inst).is_some_and(|call| call.ret_has(Attr::NoUndef)) => true,
        _ if *budget == 0 || can_create_poison(ctx, func, inst) => false,
        op => {
            *budget -= 1;
            // Beyond a phi, a name may stand for its value in an earlier iteration.
            let witness = witness.filter(|_| op != Op::Phi);
            let operands = func.operands(inst);
            operands.len() <= STEP_BUDGET as usize
                && operands
                    .iter()
                    .all(|&operand| defined(ctx, func, operand, witness, budget))
        }
    }
}

/// Whether no object can lie at the null pointer of type `pointer`.
pub fn null_is_invalid(ctx: &Context, func: &Function, pointer: Type) -> bool {
    pointer == Type::PTR && !func.attrs(ctx).has(Attr::NullPointerIsValid)
}

/// Whether the pointer `value` is sure not to be null, unless it is poison.
pub fn is_non_null(ctx: &Context, func: &Function, value: Value) -> bool {
    null_is_invalid(ctx, func, func.type_of(ctx, value)) && non_null(ctx, func, value, &mut { STEP_BUDGET })
}

fn non_null(ctx: &Context, func: &Function, value: Value, budget: &mut u32) -> bool {
    let promised = |attrs: &Attributes| attrs.has(Attr::NonNull) || attrs.dereferenceable() > 0;
    if *budget == 0 {
        return false;
    }
    *budget -= 1;
    let inst = match value.kind() {
        ValueKind::Inst(inst) => inst,
        ValueKind::Arg(position) => return promised(ctx.param_attrs(func.global(), position)),
        ValueKind::Global(global) => {
            let symbol = ctx.symbol(global);
            let is_object = symbol.as_function().is_some() || symbol.as_variable().is_some();
            return is_object && symbol.linkage != Linkage::ExternWeak;
        }
        ValueKind::Constant => {
            return matches!(ctx.constant(value), Some(Constant::Expr { op: Op::PtrAdd { .. }, flags, operands, .. })
                if flags.contains(Flags::INBOUNDS) && non_null(ctx, func, operands[0], budget));
        }
    };
    let (flags, operands) = (func.flags(inst), func.operands(inst));
    match func.op(inst) {
        Op::Alloca { .. } => true,
        Op::Load(_) => [MdKind::NonNull, MdKind::Dereferenceable]
            .iter()
            .any(|&k| func.attachment(ctx, inst, k).is_some()),
        Op::PtrAdd { scale } if flags.contains(Flags::INBOUNDS) || flags.contains(Flags::NUW) => {
            let offset = ctx
                .as_i64(operands[1])
                .and_then(|index| index.checked_mul(scale.into()));
            offset.is_some_and(|offset| offset as i16 != 0) || non_null(ctx, func, operands[0], budget)
        }
        Op::Select => operands[1..].iter().all(|&side| non_null(ctx, func, side, budget)),
        Op::Phi => operands.iter().all(|&input| {
            // An `inbounds` step from the phi itself is not null if the other inputs are not.
            let is_inbounds_step = input
                .as_inst()
                .is_some_and(|step| func.flags(step).contains(Flags::INBOUNDS) && func.operand(step, 0) == value);
            is_inbounds_step || non_null(ctx, func, input, budget)
        }),
        _ => func
            .call(ctx, inst)
            .is_some_and(|call| call.ret_attrs().into_iter().any(promised)),
    }
}
