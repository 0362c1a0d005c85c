//! Calls, attributes and the types of the intrinsics that passes know.

use rustc_hash::FxHashSet;

use super::operations::{check_sized, is_data, lanes};
use super::{Check, expect_type};
use crate::ir::{
    Attr, AttrSet, Attribute, Constant, Context, Function, Inst, Intrinsic, Op, Signature, SignatureData, TailKind,
    Type, TypeAttr, TypeData,
};

/// Checks a call whose operands, the callee first, have these types. `sound` holds the signatures that have passed.
pub(super) fn check_call(
    ctx: &Context,
    func: &Function,
    inst: Inst,
    signature: Signature,
    types: &[Type],
    sound: &mut FxHashSet<Signature>,
) -> Check {
    let (site, operands) = (ctx.signature(signature), func.operands(inst));
    let TypeData::Function { ret, params, variadic } = ctx.type_data(site.ty) else {
        return Err(format!("{} is not the type of a function", ctx.type_name(site.ty)));
    };
    let bundled: usize = site.bundles.iter().map(|bundle| bundle.1 as usize).sum();
    require!(bundled < operands.len(), "the bundles lack operands");
    let (given, wanted) = (operands.len() - 1 - bundled, params.len());
    let at_least = if variadic { "at least " } else { "" };
    let arguments = if wanted == 1 { "argument" } else { "arguments" };
    require!(
        given == wanted || variadic && given > wanted,
        "the callee takes {at_least}{wanted} {arguments}, not {given}"
    );
    let (args, types) = (&operands[1..=given], &types[1..=given]);
    if let Some(position) = types.iter().zip(params).position(|(found, wanted)| found != wanted) {
        return expect_type(
            ctx,
            format_args!("argument {}", position + 1),
            types[position],
            params[position],
        );
    }
    expect_type(ctx, "the result", func.ty(inst), ret)?;
    if given > wanted || !sound.contains(&signature) {
        check_signature(ctx, site, ret, types)?;
        sound.insert(signature);
    }

    if let Some(decl) = operands[0]
        .as_global()
        .and_then(|global| ctx.symbol(global).as_function())
        && let Some(intrinsic) = decl.intrinsic()
    {
        let is_as_declared = ctx.signature(decl.signature).ty == site.ty;
        require!(
            is_as_declared,
            "an intrinsic must be called with the type that it is declared with"
        );
        check_intrinsic_type(ctx, intrinsic, site.ty)?;
        for &position in intrinsic.immediate_args() {
            let is_number = |&arg| matches!(ctx.constant(arg), Some(Constant::Int(_) | Constant::Float(..)));
            require!(
                args.get(position).is_none_or(is_number),
                "argument {} must be a constant",
                position + 1
            );
        }
    }
    if matches!(func.op(inst), Op::Call(_, TailKind::MustTail)) {
        let mut after =
            std::iter::successors(func.next_inst(inst), |&next| func.next_inst(next)).map(|next| func.op(next));
        let returns = after.find(|op| !matches!(op, Op::Cast(_))) == Some(Op::Return);
        require!(returns, "`ret` must follow a `musttail` call");
    }
    Ok(())
}

/// Checks the types of a result and of arguments, and that their attributes suit them.
pub(super) fn check_signature(ctx: &Context, signature: &SignatureData, ret: Type, params: &[Type]) -> Check {
    let can_return = is_data(ret) || matches!(ret, Type::VOID | Type::TOKEN);
    require!(can_return, "a function cannot return {}", ctx.type_name(ret));
    check_attributes(ctx, signature.ret_attrs, ret)?;
    for (position, &ty) in params.iter().enumerate() {
        require!(
            ty != Type::VOID && !ty.is_function(),
            "an argument cannot have type {}",
            ctx.type_name(ty)
        );
        check_attributes(ctx, signature.param(position), ty)?;
    }
    Ok(())
}

#[inline]
fn check_attributes(ctx: &Context, set: AttrSet, ty: Type) -> Check {
    if set == AttrSet::EMPTY {
        return Ok(());
    }
    let scalar = ctx.scalar_type(ty);
    for attribute in ctx.attrs(set).list() {
        let (name, suits) = match *attribute {
            Attribute::Flag(flag @ (Attr::SignExt | Attr::ZeroExt)) => (flag.keyword(), scalar.is_int()),
            Attribute::Flag(
                flag @ (Attr::NoAlias | Attr::NonNull | Attr::ReadNone | Attr::ReadOnly | Attr::WriteOnly),
            ) => (flag.keyword(), scalar.is_ptr()),
            Attribute::Flag(flag @ Attr::NoUndef) => (flag.keyword(), ty != Type::VOID),
            Attribute::Typed(kind, held) => {
                if kind == TypeAttr::ByVal {
                    check_sized(ctx, held)?;
                }
                (kind.keyword(), scalar.is_ptr())
            }
            Attribute::Align(_) => ("align", scalar.is_ptr()),
            Attribute::NoCapture => ("captures", scalar.is_ptr()),
            Attribute::Dereferenceable(_) | Attribute::DereferenceableOrNull(_) => ("dereferenceable", scalar.is_ptr()),
            Attribute::Range(low, high) => (
                "range",
                scalar.is_int() && [low, high].iter().all(|&bound| ctx.constant_type(bound) == scalar),
            ),
            _ => continue,
        };
        require!(
            suits,
            "the attribute `{name}` does not suit a value of type {}",
            ctx.type_name(ty)
        );
    }
    Ok(())
}

pub(super) fn check_intrinsic_type(ctx: &Context, intrinsic: Intrinsic, ty: Type) -> Check {
    let fits = match ctx.type_data(ty) {
        TypeData::Function {
            ret,
            params,
            variadic: false,
        } => intrinsic_fits(ctx, intrinsic, ret, params),
        _ => false,
    };
    require!(fits, "`llvm.{intrinsic}` cannot have the type {}", ctx.type_name(ty));
    Ok(())
}

fn intrinsic_fits(ctx: &Context, intrinsic: Intrinsic, ret: Type, params: &[Type]) -> bool {
    use Intrinsic::*;
    let (ints, floats) = (|ty| ctx.scalar_type(ty).is_int(), |ty| ctx.scalar_type(ty).is_float());
    let as_wide = |ty| lanes(ctx, ty) == lanes(ctx, ret);
    let takes_results = |count| params.len() == count && params.iter().all(|&param| param == ret);
    let void = ret == Type::VOID;
    match (intrinsic, params) {
        (Abs | Ctlz | Cttz, &[value, Type::I1]) => ints(ret) && value == ret,
        (SMax | SMin | UMax | UMin | SAddSat | UAddSat | SSubSat | USubSat | Expect, _) => {
            ints(ret) && takes_results(2)
        }
        (SCmp | UCmp, &[left, right]) => {
            left == right && ints(left) && as_wide(left) && ctx.scalar_type(ret).int_width() >= Some(2)
        }
        (BSwap, _) => ctx.scalar_type(ret).int_width().is_some_and(|width| width % 16 == 0) && takes_results(1),
        (BitReverse | CtPop, _) => ints(ret) && takes_results(1),
        (FShl | FShr, _) => ints(ret) && takes_results(3),
        (_, &[left, right]) if (SAddWithOverflow..=UMulWithOverflow).contains(&intrinsic) => {
            let pair = [left, ctx.with_scalar_type(left, Type::I1)];
            left == right
                && ints(left)
                && matches!(ctx.type_data(ret), TypeData::Struct { fields, .. } if fields == pair)
        }
        (FAbs | Sqrt | Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven, _) => {
            floats(ret) && takes_results(1)
        }
        (CopySign | MinNum | MaxNum | Minimum | Maximum, _) => floats(ret) && takes_results(2),
        (Fma | FMulAdd, _) => floats(ret) && takes_results(3),
        (FpToSiSat | FpToUiSat, &[value]) => ints(ret) && floats(value) && as_wide(value),
        (IsFpClass, &[value, Type::I32]) => floats(value) && ret == ctx.with_scalar_type(value, Type::I1),
        (PtrMask, &[pointer, mask]) => pointer == ret && ctx.scalar_type(ret).is_ptr() && ints(mask) && as_wide(mask),
        (ThreadLocalAddress, _) => ret.is_ptr() && takes_results(1),
        (ObjectSize, &[pointer, Type::I1, Type::I1, Type::I1]) => ret.is_int() && pointer.is_ptr(),
        (ExpectWithProbability, &[value, expected, Type::F64]) => ints(ret) && value == ret && expected == ret,
        (IsConstant, [_]) => ret == Type::I1,
        (MemCpy | MemCpyInline | MemMove, &[to, from, size, Type::I1]) => {
            void && to.is_ptr() && from.is_ptr() && size.is_int()
        }
        (MemSet | MemSetInline, &[to, Type::I8, size, Type::I1]) => void && to.is_ptr() && size.is_int(),
        (LifetimeStart | LifetimeEnd | VaStart | VaEnd | StackRestore, &[pointer]) => void && pointer.is_ptr(),
        (InvariantStart, &[Type::I64, pointer]) => ret.is_ptr() && pointer.is_ptr(),
        (InvariantEnd, &[first, Type::I64, second]) | (VaCopy, &[first, second]) => {
            void && first.is_ptr() && second.is_ptr()
        }
        (Assume, [Type::I1]) | (NoAliasScopeDecl, [Type::METADATA]) | (UbsanTrap, [Type::I8]) => void,
        (SideEffect | DoNothing | Trap | DebugTrap, []) => void,
        (Prefetch, &[pointer, Type::I32, Type::I32, Type::I32]) => void && pointer.is_ptr(),
        (StackSave, []) => ret.is_ptr(),
        (EhTypeIdFor, &[pointer]) => ret == Type::I32 && pointer.is_ptr(),
        _ => false,
    }
}
