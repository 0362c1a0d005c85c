//! Issues a loop's loads one iteration ahead.
//!
//! ```text
//! loop: v = load a[i]            first = load (0 < n ? &a[0] : null)
//!       use v               =>   loop: v = phi first, next;  use v
//!                                      next = load (i + 1 < n ? &a[i + 1] : null)
//! ```
//!
//! The load must run in every iteration, and its address and the exit tests on the way to it must be plain arithmetic
//! on the header's phis. The tests guard the address, so only what the loop would have read is read. The value stays
//! pending across the back edge only if the next load is issued after the phi's last use, so a phi that is needed
//! for longer is copied first.

mod plan;
mod rewrite;
mod shape;

use self::plan::Plan;
use self::shape::SimpleLoop;
use super::model::Model;
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::liveness::Liveness;
use crate::analysis::loops::LoopInfo;
use crate::ir::{Block, DomTree, Function};
use crate::target::RegisterClass;

/// The registers that computing and guarding an address takes for a moment.
const SCRATCH_REGISTERS: u32 = 2;

pub(super) fn run(func: &mut Function, model: &mut Model<'_>) {
    let cx = model.cx;
    let dom = cx.get::<DomTree>(func);
    let loops = cx.get::<LoopInfo>(func);
    if loops.is_empty() || loops.is_irreducible() {
        return;
    }
    let liveness = cx.get::<Liveness>(func);
    let alias = cx.get::<AliasAnalysis>(func);
    for this in loops.inner_first().filter(|&this| loops.is_innermost(this)) {
        let Some(shape) = SimpleLoop::new(cx.ctx, func, &dom, &loops, this) else {
            continue;
        };
        // Each load holds a register all round the loop.
        let plans: Vec<Plan> = shape
            .body
            .iter()
            .filter_map(|&load| Plan::new(func, model, &alias, &shape, load))
            .take(free_registers(model, &liveness, loops.blocks(this)))
            .collect();
        if plans.is_empty() {
            continue;
        }
        if !plan::pays(func, model, &plans) {
            let reason = "issuing it an iteration ahead would cost more than it saves";
            cx.missed(func, plans[0].load, || reason.to_owned());
        } else if let Some(preheader) = rewrite::preheader(func, &shape) {
            cx.count("loads issued an iteration ahead", plans.len());
            rewrite::apply(func, model, &shape, preheader, &plans);
        }
    }
}

fn free_registers(model: &Model<'_>, liveness: &Liveness, blocks: &[Block]) -> usize {
    let pressures = blocks
        .iter()
        .map(|&block| liveness.pressure(block, RegisterClass::General));
    let in_use = pressures.max().unwrap_or_default().saturating_add(SCRATCH_REGISTERS);
    model.limit.saturating_sub(in_use) as usize
}
