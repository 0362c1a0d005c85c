//! Edits that add a promise or take one away.

use super::site::Site;
use crate::ir::{
    Align, Attr, AttrSet, Attribute, Context, Flags, Intrinsic, MdKind, MdNode, MdOperand, Module, Op, Signature,
    SymbolKind, Type,
};
use crate::testing::choices::Choices;

pub(super) fn toggle_flag(site: &mut Site<'_, '_>) -> Option<()> {
    site.seek(|op| !op.possible_flags().is_empty())?;
    let mut possible: Vec<Flags> = Flags::all().iter_names().map(|(_, flag)| flag).collect();
    possible.retain(|&flag| site.op().possible_flags().contains(flag));
    let flag = site.choices.any(&possible)?;
    let old = site.func.flags(site.inst);
    let new = match old.contains(flag) {
        true if flag == Flags::NUSW => old - Flags::INBOUNDS,
        true => old - flag,
        false => old | flag,
    };
    site.func.set_flags(site.inst, new);
    Some(())
}

pub(super) fn change_attachments(site: &mut Site<'_, '_>) -> Option<()> {
    site.seek(Op::may_touch_memory)?;
    let (ctx, inst) = (site.ctx, site.inst);
    let mut attachments = ctx.attachments(site.func.metadata(inst)).to_vec();
    if !attachments.is_empty() && site.choices.one_in(2) {
        attachments.remove(site.choices.index(attachments.len())?);
        site.func.set_metadata(inst, ctx.md_set(attachments));
        return Some(());
    }
    site.seek(|op| matches!(op, Op::Load(_)))?;
    let ty = site.func.ty(site.inst);
    let (kind, values) = match site.choices.below(3) {
        0 | 1 if ty.is_int() => (MdKind::Range, vec![ctx.zero(ty), site.constant(ty, 8)]),
        0 if ty.is_ptr() => (MdKind::NonNull, Vec::new()),
        1 if ty.is_ptr() => (MdKind::Dereferenceable, vec![ctx.int(Type::I64, 8)]),
        _ => (MdKind::NoUndef, Vec::new()),
    };
    let node = ctx.add_md(MdNode::tuple(values.into_iter().map(MdOperand::Value)));
    site.func.set_attachment(ctx, site.inst, kind, Some(node));
    Some(())
}

pub(super) fn assume_condition(site: &mut Site<'_, '_>) -> Option<()> {
    let condition = site.condition(site.inst)?;
    site.before(site.inst)
        .intrinsic(Intrinsic::Assume, Type::VOID, &[condition]);
    Some(())
}

pub(super) fn change_call_attributes(site: &mut Site<'_, '_>) -> Option<()> {
    site.seek(|op| op.signature().is_some())?;
    let signature = with_other_attribute(site.ctx, site.op().signature()?, site.choices);
    site.func.set_op(site.inst, site.op().with_signature(signature));
    Some(())
}

/// Changes an attribute of a function, or makes a constant variable writable.
pub(super) fn change_symbol(module: &mut Module, choices: &mut Choices<'_>) -> Option<()> {
    let global = choices.any(&module.ctx.globals())?;
    let symbol = module.ctx.symbol(global);
    if symbol.name().starts_with("llvm.") {
        return None;
    }
    let signature = symbol
        .as_function()
        .map(|decl| with_other_attribute(&module.ctx, decl.signature, choices));
    match &mut module.ctx.symbol_mut(global).kind {
        SymbolKind::Function(decl) => decl.signature = signature?,
        SymbolKind::Variable(variable) => variable.constant = false,
        _ => return None,
    }
    Some(())
}

fn with_other_attribute(ctx: &Context, signature: Signature, choices: &mut Choices<'_>) -> Signature {
    let (result, params, _) = ctx.signature_types(signature);
    ctx.edit_signature(signature, |data| match choices.below((params.len() + 2).min(256)) {
        0 => {
            let added = [
                Attr::NoUnwind,
                Attr::WillReturn,
                Attr::MustProgress,
                Attr::NoInline,
                Attr::OptSize,
            ];
            data.attrs = changed(ctx, data.attrs, &added.map(Attribute::Flag), choices);
        }
        1 => data.ret_attrs = changed(ctx, data.ret_attrs, &of_value(ctx, result, false), choices),
        place => {
            let position = place - 2;
            let added = of_value(ctx, params[position], true);
            data.set_param(position, changed(ctx, data.param(position), &added, choices));
        }
    })
}

/// What can be promised of a value of this type.
fn of_value(ctx: &Context, ty: Type, is_parameter: bool) -> Vec<Attribute> {
    let mut promises = vec![Attr::NoUndef.into()];
    if ty.is_int() {
        promises.push(Attribute::Range(ctx.zero(ty), ctx.int(ty, 33)));
    }
    if ty.is_ptr() {
        promises.extend([
            Attr::NonNull.into(),
            Attribute::Dereferenceable(8),
            Attribute::DereferenceableOrNull(16),
        ]);
        promises.extend(Align::new(8).map(Attribute::Align));
    }
    if ty.is_ptr() && is_parameter {
        promises.extend([Attr::NoAlias.into(), Attribute::NoCapture]);
    }
    promises
}

/// `set` without one of its promises, or with one of `added`.
fn changed(ctx: &Context, set: AttrSet, added: &[Attribute], choices: &mut Choices<'_>) -> AttrSet {
    match choices.any(ctx.attrs(set).list()) {
        Some(old) if !old.is_abi() && !choices.one_in(3) => ctx.attrs_retaining(set, |other| *other != old),
        _ => ctx.attrs_with(set, [choices.pick(added)]),
    }
}
