//! The calls that a copy of their callee can stand for.

use crate::ir::{Attr, Call, Context, Function, Inst, Op, TailKind, Type};
use crate::transform::inline::refusal::Refusal;
use crate::transform::inline::summary::Summary;

/// Refuses a call that the [`Expander`](super::Expander) cannot replace, and a special one unless it `insists`.
pub fn check_site<'a>(
    ctx: &'a Context,
    func: &Function,
    inst: Inst,
    call: Call<'_>,
    summary: &Summary,
    insists: bool,
) -> Result<(), Refusal<'a>> {
    let [own_attrs, _] = call.attrs();
    if own_attrs.has(Attr::NoInline) {
        return Err("the call is `noinline`".into());
    }
    if call
        .declared
        .is_none_or(|declared| declared.convention != call.site.convention)
    {
        return Err("the call has another calling convention".into());
    }
    let slot_type = Type::ptr(ctx.layout().alloca_space());
    let mut copies = (0..call.args.len()).filter(|&position| call.by_value(position).is_some());
    if copies
        .clone()
        .any(|position| func.type_of(ctx, call.args[position]) != slot_type)
    {
        return Err("a `byval` argument is not in the stack's address space".into());
    }
    match func.op(inst) {
        Op::Call(_, TailKind::MustTail) if !insists || summary.has_must_tail && copies.next().is_some() => {
            return Err("the call is `musttail`".into());
        }
        Op::Call(..) => {}
        Op::Invoke(_) => check_handler(func, inst, summary, insists)?,
        _ => return Err("the call is a `callbr`".into()),
    }
    for &(tag, _) in &call.site.bundles {
        let can_go = match ctx.bytes(tag) {
            // It checks the type of an indirect call.
            b"kcfi" => true,
            // The copy's calls take it over, but its own pads would need a new parent.
            b"funclet" => insists && call.site.bundles.len() == 1 && !summary.needs_personality,
            // The state would have to be joined to that of the copy's own bundles.
            b"deopt" => insists && !summary.has_bundles,
            _ => false,
        };
        if !can_go {
            let tag = std::str::from_utf8(ctx.bytes(tag)).unwrap_or_default();
            return Err(Refusal::naming("the call has the operand bundle", tag));
        }
    }
    Ok(())
}

/// Refuses an `invoke` to whose handler not all that the callee throws can be led.
fn check_handler(func: &Function, invoke: Inst, summary: &Summary, insists: bool) -> Result<(), &'static str> {
    let pad = func.first_non_phi(func.succs(func.block_of(invoke))[1]);
    let is_landing_pad = pad.is_some_and(|pad| matches!(func.op(pad), Op::LandingPad { .. }));
    if summary.has_opaque || !is_landing_pad && summary.needs_personality {
        return Err("its funclets cannot be joined to the caller's");
    }
    if summary.has_uninvokable_call && !insists {
        return Err("it calls an intrinsic that may unwind, and that cannot be invoked");
    }
    Ok(())
}
