//! Symbols: linkage, initialisers, aliases and the signatures of functions.

use super::constants::ConstantChecker;
use super::operations::{check_sized, is_data};
use super::{Check, calls, expect_type};
use crate::ir::{Context, Global, Linkage, Module, SymbolKind, Type, TypeData, Value, Visibility};

/// How many aliases may lead from one to the next. This finds cycles in linear time.
const MAX_ALIAS_CHAIN: usize = 1024;

pub(super) fn check(module: &Module, global: Global, constants: &mut ConstantChecker<'_>) -> Check {
    let (ctx, symbol) = (&module.ctx, module.ctx.symbol(global));
    let linkage = symbol.linkage;
    symbol.operands().try_for_each(|operand| constants.walk(operand))?;
    if symbol.is_definition() {
        require!(linkage != Linkage::ExternWeak, "a definition cannot be `{linkage}`");
    } else {
        require!(
            matches!(linkage, Linkage::External | Linkage::ExternWeak),
            "`{linkage}` needs a definition"
        );
        require!(symbol.comdat.is_none(), "a declaration cannot be in a comdat");
    }
    let visibility = symbol.visibility;
    require!(
        !linkage.is_local() || visibility == Visibility::Default,
        "`{linkage}` cannot be `{visibility}`"
    );
    if let Some(comdat) = symbol.comdat {
        require!(
            module.comdats.contains_key(&comdat),
            "the module has no comdat ${}",
            ctx.text(comdat)
        );
    }
    let for_variables = matches!(linkage, Linkage::Common | Linkage::Appending);
    require!(
        !for_variables || symbol.as_variable().is_some(),
        "only a variable can be `{linkage}`"
    );

    match symbol.kind {
        SymbolKind::Variable(ref variable) => {
            require!(
                is_data(variable.ty),
                "a variable cannot hold {}",
                ctx.type_name(variable.ty)
            );
            let is_array = matches!(ctx.type_data(variable.ty), TypeData::Array { .. });
            require!(
                linkage != Linkage::Appending || is_array,
                "only an array can be `appending`"
            );
            let Some(init) = variable.init else { return Ok(()) };
            let is_blank = ctx.is_zero(init) && !variable.constant;
            require!(
                linkage != Linkage::Common || is_blank,
                "a `common` variable is writable and starts as zero"
            );
            check_sized(ctx, variable.ty)?;
            expect_type(ctx, "the initialiser", ctx.constant_type(init), variable.ty)
        }
        SymbolKind::Function(ref decl) => {
            let has_body = module.bodies.get(global).is_some();
            require!(
                has_body == symbol.is_definition(),
                "its body was taken or put without `set_body` or `remove_body`"
            );
            require!(
                !has_body || !symbol.name().starts_with("llvm."),
                "an intrinsic cannot have a body"
            );
            let signature = ctx.signature(decl.signature);
            require!(
                signature.ty.is_function(),
                "{} is not the type of a function",
                ctx.type_name(signature.ty)
            );
            let (ret, params, _) = ctx.signature_types(decl.signature);
            calls::check_signature(ctx, signature, ret, params)?;
            decl.intrinsic().map_or(Ok(()), |intrinsic| {
                super::check_intrinsic_type(ctx, intrinsic, signature.ty)
            })
        }
        SymbolKind::Alias(_, target) => {
            expect_type(
                ctx,
                "the target",
                ctx.constant_type(target),
                Type::ptr(symbol.address_space),
            )?;
            let ends = std::iter::successors(Some(target), |&value| alias_step(ctx, value))
                .nth(MAX_ALIAS_CHAIN)
                .is_none();
            require!(ends, "aliases form a cycle, or a chain of more than {MAX_ALIAS_CHAIN}");
            Ok(())
        }
        SymbolKind::IFunc(_, resolver) => {
            require!(ctx.constant_type(resolver).is_ptr(), "the resolver must be a pointer");
            Ok(())
        }
    }
}

/// The address that an alias or a constant expression is based on.
fn alias_step(ctx: &Context, value: Value) -> Option<Value> {
    match value.as_global().map(|global| &ctx.symbol(global).kind) {
        Some(&SymbolKind::Alias(_, target)) => Some(target),
        _ => ctx.constant(value)?.operands().first().copied(),
    }
}
