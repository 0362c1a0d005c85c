//! The pointer parameters that can become the values that they point to.
//!
//! Each call then loads those values, so the loads must be safe there, and must give what they gave in the callee.

use smallvec::{SmallVec, smallvec};

use super::change::Field;
use super::sites::Site;
use crate::analysis::address::underlying_object;
use crate::ir::{Attr, Attribute, Context, Function, Inst, Module, Op, Value};

/// The most values that stand for one pointer.
const MAX_FIELDS: usize = 3;
/// How many uses of a parameter are followed.
const MAX_USES: usize = 64;
/// How many instructions at the start of a function are searched for loads that are sure to run.
const MAX_LEADING_INSTS: usize = 32;
/// With more calls than this that pass no slot, the loads that they gain outweigh those that the callee loses.
const MAX_OTHER_SITES: usize = 1;

/// The fields that may be passed in place of the parameter at `position`, if that is legal and pays.
pub(super) fn choose_fields(module: &Module, func: &Function, position: usize, sites: &[Site]) -> Option<Vec<Field>> {
    let ctx = &module.ctx;
    let attrs = ctx.param_attrs(func.global(), position);
    if !func.params()[position].is_ptr() || !func.rules(ctx).allow_extra_loads() {
        return None;
    }
    let mut fields = find_fields(ctx, func, Value::arg(position))?;
    if attrs.list().iter().any(Attribute::is_abi) {
        return None;
    }
    let is_constant = attrs.has(Attr::NoAlias) || !func.attrs(ctx).memory().overall().writes();
    let leading = leading_loads(ctx, func);
    for field in &mut fields {
        if !is_constant && !field.loads.iter().all(|load| leading.contains(load)) {
            return None;
        }
        let sure_load = field.loads.iter().find(|load| leading.contains(load));
        let offset = u64::try_from(field.offset).ok()?;
        field.align = match sure_load.and_then(|&load| func.op(load).access()) {
            Some(access) => access.align,
            None if offset + ctx.store_size(field.ty)? <= attrs.dereferenceable() => {
                attrs.align().unwrap_or_default().at_offset(offset)
            }
            None => return None,
        };
    }
    let mut other_sites = 0;
    for site in sites {
        let caller = module.bodies.get(site.caller)?;
        if !caller.rules(ctx).allow_extra_loads() || caller.rules(ctx) != func.rules(ctx) {
            return None;
        }
        let object = underlying_object(ctx, caller, caller.operand(site.call, position + 1));
        other_sites += usize::from(!matches!(caller.definition(object), Some((Op::Alloca { .. }, _))));
    }
    (other_sites <= MAX_OTHER_SITES).then_some(fields)
}

/// The scalars at constant offsets from `pointer`, if it is used only to load a few of those.
fn find_fields(ctx: &Context, func: &Function, pointer: Value) -> Option<Vec<Field>> {
    let mut fields = Vec::<Field>::new();
    let mut pending: SmallVec<[(Value, i64); 8]> = smallvec![(pointer, 0)];
    let mut budget = MAX_USES;
    while let Some((address, offset)) = pending.pop() {
        for user in func.users(address) {
            budget = budget.checked_sub(1)?;
            let ty = func.ty(user);
            match func.op(user) {
                Op::PtrAdd { scale: 1 } if ty.is_ptr() => {
                    pending.push((user.into(), offset.checked_add(ctx.as_i64(func.operand(user, 1))?)?));
                }
                Op::Load(access) if access.is_plain() && ty.is_scalar() && ctx.store_size(ty)? <= 8 => {
                    match fields.iter_mut().find(|field| field.offset == offset && field.ty == ty) {
                        Some(field) => field.loads.push(user),
                        None => fields.push(Field {
                            offset,
                            ty,
                            align: access.align,
                            loads: smallvec![user],
                        }),
                    }
                }
                _ => return None,
            }
        }
    }
    fields.sort_by_key(|field| field.offset);
    let is_ambiguous = fields.windows(2).any(|pair| pair[0].offset == pair[1].offset);
    (!is_ambiguous && (1..=MAX_FIELDS).contains(&fields.len())).then_some(fields)
}

/// The loads that every call runs, and that find memory as the call did.
fn leading_loads(ctx: &Context, func: &Function) -> SmallVec<[Inst; 8]> {
    let insts = func.insts(func.entry()).take(MAX_LEADING_INSTS);
    let quiet = insts.take_while(|&inst| !func.effects(ctx, inst).is_observable());
    quiet.filter(|&inst| matches!(func.op(inst), Op::Load(_))).collect()
}
