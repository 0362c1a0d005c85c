//! Computes cheap values again where they are used, rather than have the back end spill them.
//!
//! ```text
//! p = a + 8 * i                       loop: ... (too many values live)
//! loop: ... load p ...           =>         load a + 8 * i
//! ```
//!
//! Hoisting out of loops and sharing equal values both lengthen lives, and a spilled value costs 25 at each use. Plain
//! arithmetic gives the same result wherever its operands exist, so it can be repeated. Each round relieves the blocks
//! that are still crowded by one level of operands, and the number of rounds is fixed.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::frames::pressure_limit;
use super::sweep;
use crate::analysis::liveness::Liveness;
use crate::analysis::motion::is_safe_to_speculate;
use crate::ir::{Block, Function, Inst, Op, Position, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::target::RegisterClass;
use crate::transform::utils::clone::{CloneMap, clone_inst};

/// How many levels of operands may be computed again.
const MAX_ROUNDS: usize = 8;
/// The most uses of a value that is computed again at each.
const MAX_USES: usize = 16;

/// The pass `swpp-rematerialize`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Rematerialize;

impl FunctionPass for Rematerialize {
    fn name(&self) -> &'static str {
        "swpp-rematerialize"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let limit = pressure_limit(cx.ctx, func);
        for _ in 0..MAX_ROUNDS {
            let liveness = cx.get::<Liveness>(func);
            let mut chosen = IndexSet::new();
            for block in func.blocks() {
                let excess = liveness.pressure(block, RegisterClass::General).saturating_sub(limit) as usize;
                if excess > 0 {
                    choose(func, cx, &liveness, block, excess, &mut chosen);
                }
            }
            if chosen.is_empty() {
                return;
            }
            cx.count("values computed again", chosen.len());
            chosen
                .into_iter()
                .for_each(|inst| repeat_at_uses(func, cx, &liveness, inst));
            sweep(cx.ctx, func);
        }
    }
}

/// Adds to `chosen` the values that are cheapest to drop from the registers on entry to `block`.
fn choose(
    func: &Function,
    cx: &PassContext<'_>,
    liveness: &Liveness,
    block: Block,
    excess: usize,
    chosen: &mut IndexSet<Inst>,
) {
    let live = || liveness.live_in(block).iter().filter_map(|value| value.as_inst());
    let is_cheap = |&inst: &Inst| {
        let is_arithmetic =
            !matches!(func.op(inst), Op::Load(_) | Op::Freeze) && is_safe_to_speculate(cx.ctx, func, inst);
        is_arithmetic && func.uses(inst).nth(MAX_USES).is_none()
    };
    // The operands that would have to stay live in its place. Arguments have registers of their own.
    let revived = |inst: Inst| {
        let operands = func.operands(inst).iter().map(|&operand| liveness.register_of(operand));
        operands.filter(move |&operand| operand.as_inst().is_some() && !liveness.is_live_in(block, operand))
    };
    let mut sharers = FxHashMap::<Value, u32>::default();
    live()
        .filter(is_cheap)
        .flat_map(revived)
        .for_each(|operand| *sharers.entry(operand).or_default() += 1);
    let mut gains: Vec<(f64, u32, Inst)> = Vec::new();
    for inst in live().filter(|inst| is_cheap(inst) && !chosen.contains(inst)) {
        let gain = 1.0
            - revived(inst)
                .map(|operand| 1.0 / f64::from(sharers[&operand]))
                .sum::<f64>();
        let leads_on = || revived(inst).all(|operand| operand.as_inst().is_some_and(|def| is_cheap(&def)));
        gains.extend((gain > 0.0 || leads_on()).then(|| (gain, cx.target.cost(cx.ctx, func, inst), inst)));
    }
    gains.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let mut left = excess as f64 - live().filter(|inst| chosen.contains(inst)).count() as f64;
    let any_gains = gains.first().is_some_and(|best| best.0 > 0.0);
    for (gain, _, inst) in gains
        .into_iter()
        .filter(|entry| entry.0 > 0.0 || !any_gains && entry.0 == 0.0)
    {
        if left > 0.0 {
            left -= if any_gains { gain } else { 1.0 };
            chosen.insert(inst);
        }
    }
}

/// Gives each use in another block its own copy of `inst`, and of the free casts that share its register.
fn repeat_at_uses(func: &mut Function, cx: &PassContext<'_>, liveness: &Liveness, inst: Inst) {
    let mut work = vec![inst];
    while let Some(&name) = work.last() {
        let home = func.block_of(name);
        let is_far = |func: &Function, site| func.block_of_use(site) != home;
        let is_cast = |&user: &Inst| {
            user != inst && liveness.register_of(user.into()) == inst.into() && func.block_of(user) == home
        };
        let far_cast = func
            .users(name)
            .filter(is_cast)
            .find(|&cast| func.uses(cast).any(|site| is_far(func, site)));
        match far_cast {
            Some(cast) => work.push(cast),
            None => {
                let mut at_ends = FxHashMap::default();
                for site in func.uses(name).filter(|&site| is_far(func, site)).collect::<Vec<_>>() {
                    let (block, is_phi) = (func.block_of_use(site), func.op(site.user) == Op::Phi);
                    let mut copy = |position| clone_inst(cx.ctx, func, name, position, &mut CloneMap::default());
                    let copy = if is_phi {
                        *at_ends.entry(block).or_insert_with(|| copy(Position::End(block)))
                    } else {
                        copy(Position::Before(site.user))
                    };
                    func.set_operand(site.user, site.index, copy.into());
                }
                work.pop();
            }
        }
    }
}
