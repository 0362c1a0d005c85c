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
use crate::analysis::liveness::Liveness;
use crate::analysis::motion::is_safe_to_speculate;
use crate::ir::{Block, Context, Function, Inst, Op, Position, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::target::RegisterClass;
use crate::transform::dce::delete_dead_code;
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
                    choose(cx, func, &liveness, block, excess, &mut chosen);
                }
            }
            if chosen.is_empty() {
                return;
            }
            cx.count("values computed again", chosen.len());
            for inst in chosen {
                repeat_at_uses(cx.ctx, func, &liveness, inst);
            }
            delete_dead_code(cx.ctx, func);
        }
    }
}

/// A value that is live into a crowded block, and could be computed again instead.
struct Candidate {
    inst: Inst,
    /// The registers that this frees: its own, less its share of those that its operands then need.
    relief: f64,
    cost: u32,
}

fn is_repeatable(ctx: &Context, func: &Function, inst: Inst) -> bool {
    let is_arithmetic = !matches!(func.op(inst), Op::Load(_) | Op::Freeze) && is_safe_to_speculate(ctx, func, inst);
    is_arithmetic && func.uses(inst).nth(MAX_USES).is_none()
}

/// The operands of `inst` that would become live into `block` in its place. Arguments have registers of their own.
fn revived_operands(func: &Function, liveness: &Liveness, block: Block, inst: Inst) -> Vec<Inst> {
    let registers = func.operands(inst).iter().map(|&operand| liveness.register_of(operand));
    let dead = registers.filter(|&register| !liveness.is_live_in(block, register));
    dead.filter_map(Value::as_inst).collect()
}

/// The candidates of `block` that are not yet `chosen`, the best first.
fn candidates(
    cx: &PassContext<'_>,
    func: &Function,
    liveness: &Liveness,
    block: Block,
    chosen: &IndexSet<Inst>,
) -> Vec<Candidate> {
    let live = liveness.live_in(block).iter().filter_map(|value| value.as_inst());
    let repeatable: Vec<Inst> = live.filter(|&inst| is_repeatable(cx.ctx, func, inst)).collect();
    let mut sharers = FxHashMap::<Inst, u32>::default();
    for &inst in &repeatable {
        for operand in revived_operands(func, liveness, block, inst) {
            *sharers.entry(operand).or_default() += 1;
        }
    }
    let mut candidates = Vec::new();
    for inst in repeatable.into_iter().filter(|inst| !chosen.contains(inst)) {
        let revived = revived_operands(func, liveness, block, inst);
        let shares: f64 = revived.iter().map(|operand| 1.0 / f64::from(sharers[operand])).sum();
        let relief = 1.0 - shares;
        // One that frees nothing is worth taking if the next round can take its operands.
        let leads_on = relief == 0.0 && revived.iter().all(|&operand| is_repeatable(cx.ctx, func, operand));
        if relief > 0.0 || leads_on {
            let cost = cx.target.cost(cx.ctx, func, inst);
            candidates.push(Candidate { inst, relief, cost });
        }
    }
    candidates.sort_by(|a, b| b.relief.total_cmp(&a.relief).then(a.cost.cmp(&b.cost)));
    candidates
}

/// Adds to `chosen` the values that are cheapest to drop, until `excess` fewer registers are live into `block`.
fn choose(
    cx: &PassContext<'_>,
    func: &Function,
    liveness: &Liveness,
    block: Block,
    excess: usize,
    chosen: &mut IndexSet<Inst>,
) {
    let mut candidates = candidates(cx, func, liveness, block, chosen);
    let any_relieves = candidates.iter().any(|candidate| candidate.relief > 0.0);
    if any_relieves {
        candidates.retain(|candidate| candidate.relief > 0.0);
    }
    let live = liveness.live_in(block).iter().filter_map(|value| value.as_inst());
    let mut left = excess as f64 - live.filter(|inst| chosen.contains(inst)).count() as f64;
    for candidate in candidates {
        if left <= 0.0 {
            break;
        }
        left -= if any_relieves { candidate.relief } else { 1.0 };
        chosen.insert(candidate.inst);
    }
}

/// Gives each use in another block its own copy of `inst`, and of the free casts that share its register.
fn repeat_at_uses(ctx: &Context, func: &mut Function, liveness: &Liveness, inst: Inst) {
    let home = func.block_of(inst);
    // A cast is copied first, which makes its copies distant uses of what it casts.
    let mut path = vec![inst];
    while let Some(&current) = path.last() {
        let is_cast_with_distant_use = |&user: &Inst| {
            let is_cast = user != inst && liveness.register_of(user.into()) == inst.into();
            is_cast && func.block_of(user) == home && func.uses(user).any(|site| func.block_of_use(site) != home)
        };
        let cast = func.users(current).find(is_cast_with_distant_use);
        if let Some(cast) = cast {
            path.push(cast);
        } else {
            copy_to_distant_uses(ctx, func, current);
            path.pop();
        }
    }
}

fn copy_to_distant_uses(ctx: &Context, func: &mut Function, inst: Inst) {
    let home = func.block_of(inst);
    let sites: Vec<_> = func
        .uses(inst)
        .filter(|&site| func.block_of_use(site) != home)
        .collect();
    // The edges from one block must bring a phi the same value.
    let mut at_end_of = FxHashMap::default();
    for site in sites {
        let block = func.block_of_use(site);
        let is_phi = func.op(site.user) == Op::Phi;
        let mut copy_to = |position| clone_inst(ctx, func, inst, position, &mut CloneMap::default());
        let copy = if is_phi {
            *at_end_of.entry(block).or_insert_with(|| copy_to(Position::End(block)))
        } else {
            copy_to(Position::Before(site.user))
        };
        func.set_operand(site.user, site.index, copy.into());
    }
}
