//! Keeps inlining from making the stack deeper.
//!
//! ```text
//! call @has_a_buffer()      =>      call @has_a_buffer() noinline
//! ```
//!
//! Two callees' slots that took turns on the stack would lie side by side in their caller's frame, and a spill in a
//! recursive function is paid at every level. So a call is marked where the callee has slots, or where the caller is
//! recursive and the two together could run out of registers. It takes one liveness analysis for each function.

use cranelift_entity::SecondaryMap;

use super::stack::{SAFE_PRESSURE, slot_bytes};
use crate::analysis::Analyses;
use crate::analysis::call_graph::CallGraph;
use crate::analysis::liveness::Liveness;
use crate::ir::{Attr, Global, Module};
use crate::pass::{ModuleContext, ModulePass, PassError};
use crate::target::RegisterClass;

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
        bodies.iter().for_each(|func| has_slots[func.global()] = slot_bytes(ctx, func) > 0);
        // The pressure of each function with all inlined that may be, at the worst.
        let mut pressures = SecondaryMap::<Global, u32>::new();
        for &caller in graph.postorder() {
            let Some(func) = bodies.get_mut(caller).filter(|func| !func.attrs(ctx).has(Attr::OptNone)) else {
                continue;
            };
            let own = Analyses::new(ctx, cx.target).get::<Liveness>(func).max_pressure(RegisterClass::General);
            pressures[caller] = own;
            for inst in func.all_insts().collect::<Vec<_>>() {
                let callee = func.call(ctx, inst).and_then(|call| call.direct_callee());
                let Some((callee, site)) =
                    callee.filter(|&it| ctx.symbol(it).is_definition()).zip(func.op(inst).signature())
                else {
                    continue;
                };
                let together = own.saturating_add(pressures[callee]);
                if has_slots[callee] || graph.is_recursive(caller) && together > SAFE_PRESSURE {
                    let marked = ctx.edit_signature(site, |data| {
                        let others = ctx.attrs_retaining(data.attrs, |it| *it != Attr::AlwaysInline.into());
                        data.attrs = ctx.attrs_with(others, [Attr::NoInline.into()]);
                    });
                    func.set_op(inst, func.op(inst).with_signature(marked));
                    cx.count("calls kept", 1);
                } else {
                    pressures[caller] = pressures[caller].max(together);
                }
            }
        }
        Ok(())
    }
}
