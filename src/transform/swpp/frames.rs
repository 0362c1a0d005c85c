//! Keeps out of line the calls whose inlining is likely to make the stack deeper.
//!
//! ```text
//! call @has_a_buffer()      =>      call @has_a_buffer() noinline
//! ```
//!
//! Two callees' slots that took turns on the stack would lie side by side in their caller's frame, and a spill in a
//! recursive function is paid at every level. So a call is marked where the callee has slots, or where the caller is
//! recursive and the two together could run out of registers. It takes one liveness analysis for each function.
//! This is a guess that spares the [rehearsal](super::within_stack) most of its work; the rehearsal makes sure.

use cranelift_entity::SecondaryMap;

use super::depth::slot_bytes;
use crate::analysis::Analyses;
use crate::analysis::call_graph::CallGraph;
use crate::analysis::liveness::Liveness;
use crate::ir::{Attr, Context, Function, Global, Inst, Module};
use crate::pass::{ModuleContext, ModulePass, PassError};
use crate::target::RegisterClass;
use crate::target::swpp::REGISTERS;

/// The register pressure up to which a function can usually be shown not to spill.
const SAFE_PRESSURE: u32 = REGISTERS - 8;
/// Registers kept for the copies that the back end adds.
const SPARE_REGISTERS: u32 = 3;

/// The pass `swpp-frames`, which belongs between `sroa` and `inline`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Frames;

impl ModulePass for Frames {
    fn name(&self) -> &'static str {
        "swpp-frames"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        let graph = CallGraph::new(module);
        let Module { ctx, bodies, .. } = module;
        let mut has_slots = SecondaryMap::<Global, bool>::new();
        for func in bodies.iter() {
            has_slots[func.global()] = slot_bytes(ctx, func) > 0;
        }
        // The pressure of each function with all inlined that may be, at the worst.
        let mut pressures = SecondaryMap::<Global, u32>::new();
        for &caller in graph.postorder() {
            let Some(func) = bodies
                .get_mut(caller)
                .filter(|func| !func.attrs(ctx).has(Attr::OptNone))
            else {
                continue;
            };
            let own = Analyses::new(ctx, cx.target)
                .get::<Liveness>(func)
                .max_pressure(RegisterClass::General);
            pressures[caller] = own;
            for (call, callee) in inlinable_calls(ctx, func) {
                let together = own.saturating_add(pressures[callee]);
                if has_slots[callee] || graph.is_recursive(caller) && together > SAFE_PRESSURE {
                    keep_out_of_line(ctx, func, call);
                    cx.count("calls kept", 1);
                } else {
                    pressures[caller] = pressures[caller].max(together);
                }
            }
        }
        Ok(())
    }
}

/// The calls of functions with bodies that are not yet kept out of line, each with its callee.
pub(super) fn inlinable_calls(ctx: &Context, func: &Function) -> Vec<(Inst, Global)> {
    let with_callee = |inst: Inst| {
        let callee = func
            .call(ctx, inst)?
            .direct_callee()
            .filter(|&callee| ctx.symbol(callee).is_definition())?;
        let is_kept = ctx
            .attrs(ctx.signature(func.op(inst).signature()?).attrs)
            .has(Attr::NoInline);
        (!is_kept).then_some((inst, callee))
    };
    func.all_insts().filter_map(with_callee).collect()
}

/// Marks a call `noinline`.
pub(super) fn keep_out_of_line(ctx: &Context, func: &mut Function, call: Inst) {
    let Some(site) = func.op(call).signature() else { return };
    let marked = ctx.edit_signature(site, |data| {
        let others = ctx.attrs_retaining(data.attrs, |it| *it != Attr::AlwaysInline.into());
        data.attrs = ctx.attrs_with(others, [Attr::NoInline.into()]);
    });
    func.set_op(call, func.op(call).with_signature(marked));
}

/// The register pressure that passes should stay within. A spill in a function that may be recursive would make the
/// stack's depth depend on the input, so there the margin is wider.
pub(super) fn pressure_limit(ctx: &Context, func: &Function) -> u32 {
    let runs_once_at_a_time = func.name(ctx) == "main" || func.attrs(ctx).has(Attr::NoRecurse);
    (if runs_once_at_a_time { REGISTERS } else { SAFE_PRESSURE }) - SPARE_REGISTERS
}
