//! Decides where the next iteration's load can be issued, and whether that pays.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::shape::{ExitTests, SimpleLoop};
use crate::analysis::alias::{AliasAnalysis, Location};
use crate::analysis::motion::is_safe_to_speculate;
use crate::ir::{Function, Inst, Op, Value};
use crate::transform::memory::load2aload::model::{Model, Price, Slice};

/// In how many iterations the gain must repay the load that the last one issues in vain.
const BREAK_EVEN_TRIPS: u32 = 3;

type Values = SmallVec<[Value; 4]>;

/// Where an iteration issues the load of the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IssuePoint {
    /// About where its own load stood, a whole iteration before the use.
    InPlace,
    /// At the end of the latch, after any write to the bytes.
    Latch,
}

/// How one load is issued an iteration ahead.
pub(super) struct Plan {
    pub load: Inst,
    pub price: Price,
    pub point: IssuePoint,
    /// The tests that the issuing iteration has yet to pass.
    pub remaining_tests: ExitTests,
    /// The tests that the next iteration makes before it reaches the load.
    pub next_tests: ExitTests,
    /// What computes the address and `next_tests` from the header's phis.
    pub slice: Slice,
    /// The values of the issuing iteration that the issue needs.
    pub inputs: Values,
    /// The work between the issue and the next iteration's use.
    gap: u32,
}

impl Plan {
    pub fn new(
        func: &Function,
        model: &Model<'_>,
        alias: &AliasAnalysis,
        shape: &SimpleLoop<'_>,
        load: Inst,
    ) -> Option<Self> {
        let ctx = model.cx.ctx;
        let home = func.block_of(load);
        let price = model.price(func, load)?;
        if !shape.runs_every_iteration(home) || !func.is_used(load) {
            return None;
        }
        let (next_tests, later_tests) = guarding_tests(func, model, shape, load)?;
        let mut roots: Values = next_tests.iter().map(|test| test.condition).collect();
        roots.push(func.operand(load, 0));
        let is_known = |inst| !shape.contains(func, inst) || shape.is_header_phi(func, inst);
        let slice = model.slice(func, &roots, is_known)?;
        let carried = carried_values(func, shape, &slice, &roots);
        let inputs_with = |tests: &ExitTests| -> Values {
            let conditions = tests.iter().map(|test| test.condition);
            carried.iter().copied().chain(conditions).collect()
        };

        let location = Location::of(ctx, func, load)?;
        let varies = |inst| shape.contains(func, inst);
        let query = alias.across_iterations(ctx, func, &varies);
        let clobbers = |inst: Inst| func.op(inst).may_touch_memory() && query.mod_ref(inst, location).writes();
        let (earlier, later) = shape.body.split_at(shape.body.iter().position(|&inst| inst == load)?);
        if earlier.iter().copied().any(clobbers) {
            return None;
        }

        // An input that is computed from a load of this iteration comes no sooner than that does.
        let is_ready_in_place = |inst: Inst| {
            !shape.contains(func, inst) || func.op(inst) == Op::Phi && shape.dom.dominates(func.block_of(inst), home)
        };
        let iteration = usual_work(func, model, shape, shape.body.iter().copied());
        let inputs = inputs_with(&later_tests);
        if iteration <= model.options.max_distance
            && !later.iter().copied().any(clobbers)
            && model.slice(func, &inputs, is_ready_in_place).is_some()
        {
            return Some(Self {
                load,
                price,
                point: IssuePoint::InPlace,
                remaining_tests: later_tests,
                next_tests,
                slice,
                inputs,
                gap: iteration,
            });
        }

        let mut remaining_tests = later_tests;
        remaining_tests.retain(|test| test.block == shape.latch);
        let inputs = inputs_with(&remaining_tests);
        let is_ready_in_latch = |inst| func.block_of(inst) != shape.latch || func.op(inst) == Op::Phi;
        let input_slice = model.slice(func, &inputs, is_ready_in_latch)?;
        // The scheduler can lift the issue within the latch, as far as a clobber or a use of the old value.
        let can_pass = |&inst: &Inst| !clobbers(inst) && !func.operands(inst).contains(&load.into());
        let between = func
            .insts_rev(shape.latch)
            .take_while(can_pass)
            .chain(earlier.iter().copied());
        let independent = between.filter(|inst| !input_slice.contains(inst) && !slice.contains(inst));
        let gap = usual_work(func, model, shape, independent);
        Some(Self {
            load,
            price,
            point: IssuePoint::Latch,
            remaining_tests,
            next_tests,
            slice,
            inputs,
            gap,
        })
    }

    /// What its guards and its issue cost.
    fn issue_cost(&self) -> u32 {
        (self.remaining_tests.len() + self.next_tests.len()) as u32 + self.price.issue
    }
}

/// The exit tests before `load` and those after it, where they have to guard it. None if no guard would do.
fn guarding_tests(
    func: &Function,
    model: &Model<'_>,
    shape: &SimpleLoop<'_>,
    load: Inst,
) -> Option<(ExitTests, ExitTests)> {
    if is_safe_to_speculate(model.cx.ctx, func, load) {
        return Some((ExitTests::new(), ExitTests::new()));
    }
    if !model.cx.target.null_is_readable() {
        return None;
    }
    let home = func.block_of(load);
    let tests = shape.tests.iter().copied();
    Some(tests.partition(|test| test.block != home && shape.dom.dominates(test.block, home)))
}

/// What the back edge brings to the header's phis that `slice` and `roots` read.
fn carried_values(func: &Function, shape: &SimpleLoop<'_>, slice: &Slice, roots: &[Value]) -> Values {
    let read = slice.iter().flat_map(|&inst| func.operands(inst)).chain(roots);
    read.filter_map(|value| value.as_inst())
        .filter(|&inst| shape.is_header_phi(func, inst))
        .filter_map(|phi| func.phi_value(phi, shape.latch))
        .collect()
}

/// The work of `insts` that every iteration does, and half of the rest.
fn usual_work(func: &Function, model: &Model<'_>, shape: &SimpleLoop<'_>, insts: impl Iterator<Item = Inst>) -> u32 {
    let mut halves = 0;
    for inst in insts {
        let block = func.block_of(inst);
        let mut work = model.work(func, inst);
        if func.op(inst).is_terminator()
            && let Some(&next) = func.succs(block).iter().find(|&&succ| shape.contains_block(succ))
        {
            work += model.edge_work(func, block, next);
        }
        halves += if shape.runs_every_iteration(block) {
            2 * work
        } else {
            work
        };
    }
    halves / 2
}

/// Whether carrying out all of `plans`, which are for one loop, saves more waiting than it adds work.
pub(super) fn pays(func: &Function, model: &Model<'_>, plans: &[Plan]) -> bool {
    let mut copied = Vec::new();
    for &inst in plans.iter().flat_map(|plan| &plan.slice) {
        if !copied.contains(&inst) {
            copied.push(inst);
        }
    }
    let issues: u32 = plans.iter().map(Plan::issue_cost).sum();
    let overhead = issues + duplicated_work(func, model, plans, &copied);

    let price = plans[0].price;
    let filler = independent_work(func, model, plans, &copied);
    // A lone load can stay a plain one. Several overlap their waits as they are.
    let wait_before = match plans {
        [_] => price.with_gap(filler) - price.issue,
        _ => price.latency.saturating_sub(filler),
    };
    let gap_of = |plan: &Plan| match plan.point {
        IssuePoint::InPlace => plan.gap + overhead,
        IssuePoint::Latch => plan.gap,
    };
    let gap = plans.iter().map(gap_of).min().unwrap_or_default();
    let wait_after = price.latency.saturating_sub(gap);

    let gain_per_trip = wait_before.saturating_sub(wait_after + overhead);
    let cost_per_entry = issues + model.work_of(func, copied) + price.latency.saturating_sub(price.plain);
    gain_per_trip * BREAK_EVEN_TRIPS > cost_per_entry
}

fn planned_loads(plans: &[Plan]) -> SecondaryMap<Inst, bool> {
    let mut is_planned = SecondaryMap::new();
    for plan in plans {
        is_planned[plan.load] = true;
    }
    is_planned
}

/// The work of the `copied` instructions whose originals stay, since more than the loads use them.
fn duplicated_work(func: &Function, model: &Model<'_>, plans: &[Plan], copied: &[Inst]) -> u32 {
    let mut dies = planned_loads(plans);
    for &inst in copied.iter().rev() {
        dies[inst] = func.users(inst).all(|user| dies[user]);
    }
    model.work_of(func, copied.iter().copied().filter(|&inst| !dies[inst]))
}

/// The work in the first load's block that could fill its wait as things are.
fn independent_work(func: &Function, model: &Model<'_>, plans: &[Plan], copied: &[Inst]) -> u32 {
    let mut waits = planned_loads(plans);
    let mut independent = Vec::new();
    for inst in func.body(func.block_of(plans[0].load)) {
        let mut operands = func.operands(inst).iter().filter_map(|value| value.as_inst());
        if operands.any(|operand| waits[operand]) {
            waits[inst] = true;
        }
        if !waits[inst] && !copied.contains(&inst) && !func.op(inst).is_terminator() {
            independent.push(inst);
        }
    }
    model.work_of(func, independent)
}
