//! `trim-promises`: drops `dereferenceable` where a later compiler would trust it for too long.
//!
//! ```text
//! define i32 @f(ptr dereferenceable(4) %p) {        define i32 @f(ptr nonnull noundef %p) {
//!   call void @release()                       =>     call void @release()
//!   ... if (c) load %p                                ... if (c) load %p
//! ```
//!
//! Here the promise holds until something may free the memory, which is all that front ends can vouch for. LLVM takes it
//! to hold for the whole function, and would run the load before its guard. So the promise goes if any load through the
//! pointer comes after such a place. Each pointer's uses are followed within a budget, beyond which it goes too.

use smallvec::SmallVec;

use crate::analysis::address::{dereferenceable_bytes, dereferenceable_bytes_at};
use crate::ir::{
    Attr, AttrSet, Attribute, Context, Function, FunctionRules, Global, Inst, MdKind, Module, Op, Position, Value,
};
use crate::pass::{ModuleContext, ModulePass, PassError};

/// The uses of one pointer that are followed.
const USE_BUDGET: usize = 32;

/// The pass. It counts the `promises` that it drops.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrimPromises {}

impl ModulePass for TrimPromises {
    fn name(&self) -> &'static str {
        "trim-promises"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        let found = module.bodies.scan(|func| overtrusted_pointers(&module.ctx, func));
        let found: Vec<(Global, Vec<Value>)> = found.map(|(func, pointers)| (func.global(), pointers)).collect();
        for (function, pointers) in found {
            cx.count("promises", pointers.len());
            for pointer in pointers {
                if let Some(position) = pointer.as_arg() {
                    trim_parameter(&mut module.ctx, function, position);
                } else if let (Some(inst), Some(func)) = (pointer.as_inst(), module.bodies.get_mut(function)) {
                    trim_result(&module.ctx, func, inst);
                }
            }
        }
        Ok(())
    }
}

/// The parameters, loads and calls whose promise may have ended at one of the loads through them.
fn overtrusted_pointers(ctx: &Context, func: &Function) -> Vec<Value> {
    if func.block_count() == 1 || func.rules(ctx).contains(FunctionRules::UNOPTIMIZED) {
        return Vec::new();
    }
    let has_promise = |attrs: AttrSet| ctx.attrs(attrs).dereferenceable() > 0;
    let signature = ctx.signature(ctx.function_signature(func.global()));
    let params = (0..func.params().len()).filter(|&position| has_promise(signature.param(position)));
    let results = func.insts_unordered().filter(|&inst| match func.op(inst) {
        Op::Load(_) => func.ty(inst).is_ptr() && func.attachment(ctx, inst, MdKind::Dereferenceable).is_some(),
        op => op
            .signature()
            .is_some_and(|site| has_promise(ctx.signature(site).ret_attrs)),
    });
    let pointers = params.map(Value::arg).chain(results.map(Value::from));
    pointers
        .filter(|&pointer| is_loaded_after_expiry(ctx, func, pointer))
        .collect()
}

fn is_loaded_after_expiry(ctx: &Context, func: &Function, pointer: Value) -> bool {
    if dereferenceable_bytes(ctx, func, pointer) > 0 {
        return false;
    }
    let home = pointer.as_inst().map_or(func.entry(), |inst| func.block_of(inst));
    let mut addresses: SmallVec<[Value; 8]> = smallvec::smallvec![pointer];
    let mut uses = 0;
    while let Some(address) = addresses.pop() {
        for user in func.users(address) {
            uses += 1;
            match func.op(user) {
                _ if uses > USE_BUDGET => return true,
                Op::PtrAdd { .. } | Op::Select => addresses.push(user.into()),
                // Nothing guards a load in the block where the promise is made.
                Op::Load(_)
                    if func.block_of(user) != home
                        && dereferenceable_bytes_at(ctx, func, pointer, Position::Before(user)) == 0 =>
                {
                    return true;
                }
                _ => {}
            }
        }
    }
    false
}

/// `attrs` without `dereferenceable`, but with what that implies of the pointer itself.
fn trimmed(ctx: &Context, attrs: AttrSet, null_is_invalid: bool) -> AttrSet {
    let rest = ctx.attrs_retaining(attrs, |attribute| {
        !matches!(
            attribute,
            Attribute::Dereferenceable(_) | Attribute::Flag(Attr::Writable)
        )
    });
    let non_null = null_is_invalid.then_some(Attr::NonNull.into());
    ctx.attrs_with(rest, non_null.into_iter().chain([Attr::NoUndef.into()]))
}

fn trim_parameter(ctx: &mut Context, function: Global, position: usize) {
    let old = ctx.function_signature(function);
    let (_, params, _) = ctx.signature_types(old);
    let rules = ctx.function_attrs(function).rules();
    let null_is_invalid = params[position].address_space() == Some(0) && !rules.contains(FunctionRules::NULL_IS_VALID);
    let new = ctx.edit_signature(old, |data| {
        data.set_param(position, trimmed(ctx, data.param(position), null_is_invalid))
    });
    if let Some(decl) = ctx.symbol_mut(function).as_function_mut() {
        decl.signature = new;
    }
}

fn trim_result(ctx: &Context, func: &mut Function, inst: Inst) {
    let op = func.op(inst);
    let Some(site) = op.signature() else {
        return func.set_attachment(ctx, inst, MdKind::Dereferenceable, None);
    };
    let null_is_invalid = crate::analysis::value_facts::null_is_invalid(ctx, func, func.ty(inst));
    let new = ctx.edit_signature(site, |data| {
        data.ret_attrs = trimmed(ctx, data.ret_attrs, null_is_invalid)
    });
    func.set_op(inst, op.with_signature(new));
}
