//! Calls and attributes.

use rustc_hash::FxHashMap;

use super::intrinsics::check_intrinsic_type;
use super::operations::{check_sized, is_data};
use super::{Check, expect_type};
use crate::ir::{
    Attr, AttrSet, Attribute, Constant, Context, Function, FunctionDecl, Global, Inst, Intrinsic, Op, Signature,
    SignatureData, TailKind, Type, TypeAttr, TypeData, Value,
};

/// What a call must have, if its signature is sound for its callee.
pub(super) struct SoundCall<'a> {
    pub ret: Type,
    pub params: &'a [Type],
    /// The positions of the arguments that must be constants.
    pub immediates: &'static [usize],
}

/// The signatures that have passed with just their fixed parameters, each with its callee if that is an intrinsic.
#[derive(Default)]
pub(super) struct SoundCalls<'a> {
    known: FxHashMap<(Signature, Option<Global>), SoundCall<'a>>,
}

impl<'a> SoundCalls<'a> {
    /// None too unless the callee is a global that is still there.
    #[inline]
    pub fn get(&self, ctx: &Context, signature: Signature, callee: Value) -> Option<&SoundCall<'a>> {
        let global = callee.as_global()?;
        let symbol = ctx.symbol(global);
        if symbol.is_removed() {
            return None;
        }
        let intrinsic = symbol.as_function().and_then(FunctionDecl::intrinsic);
        self.known.get(&(signature, intrinsic.and(Some(global))))
    }
}

/// Checks a call whose operands, the callee first, have these types.
pub(super) fn check_call<'a>(
    ctx: &'a Context,
    func: &Function,
    inst: Inst,
    signature: Signature,
    types: &[Type],
    sound: &mut SoundCalls<'a>,
) -> Check {
    let site = ctx.signature(signature);
    let operands = func.operands(inst);
    let TypeData::Function { ret, params, variadic } = ctx.type_data(site.ty) else {
        return Err(format!("{} is not the type of a function", ctx.type_name(site.ty)));
    };
    let bundled: usize = site.bundles.iter().map(|&(_, count)| count as usize).sum();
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
    let callee = operands[0].as_global();
    let decl = callee.and_then(|global| ctx.symbol(global).as_function());
    let intrinsic = decl.and_then(FunctionDecl::intrinsic);
    let key = (signature, intrinsic.and(callee));
    if given > wanted || !sound.known.contains_key(&key) {
        check_signature(ctx, site, ret, types)?;
        if let (Some(decl), Some(intrinsic)) = (decl, intrinsic) {
            require!(
                ctx.signature(decl.signature).ty == site.ty,
                "an intrinsic must be called with the type that it is declared with"
            );
            check_intrinsic_type(ctx, intrinsic, site.ty)?;
        }
        if bundled == 0 {
            let immediates = intrinsic.map_or(&[][..], Intrinsic::immediate_args);
            sound.known.insert(
                key,
                SoundCall {
                    ret,
                    params,
                    immediates,
                },
            );
        }
    }
    if let Some(intrinsic) = intrinsic {
        check_immediates(ctx, intrinsic, args)?;
    }
    if matches!(func.op(inst), Op::Call(_, TailKind::MustTail)) {
        check_tail_call(ctx, func, inst, site)?;
    }
    Ok(())
}

fn check_immediates(ctx: &Context, intrinsic: Intrinsic, args: &[Value]) -> Check {
    for &position in intrinsic.immediate_args() {
        let is_number = |&arg| matches!(ctx.constant(arg), Some(Constant::Int(_) | Constant::Float(..)));
        require!(
            args.get(position).is_none_or(is_number),
            "argument {} must be a constant",
            position + 1
        );
    }
    Ok(())
}

/// A guaranteed tail call reuses its function's frame, so both must lay out their arguments alike.
fn check_tail_call(ctx: &Context, func: &Function, inst: Inst, site: &SignatureData) -> Check {
    let mut after = std::iter::successors(func.next_inst(inst), |&next| func.next_inst(next)).map(|next| func.op(next));
    let returns = after.find(|op| !matches!(op, Op::Cast(_))) == Some(Op::Return);
    require!(returns, "`ret` must follow a `musttail` call");
    let own = ctx.signature(ctx.function_signature(func.global()));
    // A convention may also be spelt by its number.
    let is_numbered = [own, site]
        .iter()
        .any(|signature| ctx.bytes(signature.convention).starts_with(b"cc "));
    if is_numbered {
        return Ok(());
    }
    require!(
        own.convention == site.convention,
        "a `musttail` call must have the convention of its function"
    );
    let is_intrinsic = func
        .operand(inst, 0)
        .as_global()
        .is_some_and(|callee| ctx.symbol(callee).name().starts_with("llvm."));
    let may_differ = is_intrinsic || matches!(ctx.bytes(own.convention), b"tailcc" | b"swifttailcc");
    require!(
        may_differ || own.ty == site.ty,
        "a `musttail` call must have the type of its function, {}, unless both are `tailcc`",
        ctx.type_name(own.ty)
    );
    Ok(())
}

/// Checks the types of a result and of arguments, and that their attributes suit them.
pub(crate) fn check_signature(ctx: &Context, signature: &SignatureData, ret: Type, params: &[Type]) -> Check {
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
