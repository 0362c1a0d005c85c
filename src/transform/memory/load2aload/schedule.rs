//! Orders each block so that work fills the waits, and decides which loads to convert.
//!
//! Blocks are taken in reverse postorder on one clock, so that a value which is still on its way from an earlier block
//! is known to be. Each is cut into [runs](Run), which are scheduled on their own.

use cranelift_entity::SecondaryMap;

use super::graph::Graph;
use super::model::{Model, Role};
use super::run::{Run, Schedule, Time};
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::liveness::Liveness;
use crate::ir::{Block, DomTree, Function, Inst, Position};
use crate::target::RegisterClass;

/// The most instructions that are scheduled together. The time for one run is quadratic in this.
const MAX_RUN: usize = 640;

struct Scheduler<'a> {
    model: &'a Model<'a>,
    dom: &'a DomTree,
    liveness: &'a Liveness,
    alias: &'a AliasAnalysis,
    /// When each instruction could start if nothing ever waited.
    earliest: SecondaryMap<Inst, Time>,
    /// When the result of each instruction that has been scheduled is there.
    arrivals: SecondaryMap<Inst, Time>,
    asynchronous: Vec<Inst>,
}

/// Schedules every block, and gives the loads that should be asynchronous.
pub(super) fn run(func: &mut Function, model: &Model<'_>) -> Vec<Inst> {
    let dom = model.cx.get::<DomTree>(func);
    let liveness = model.cx.get::<Liveness>(func);
    let alias = model.cx.get::<AliasAnalysis>(func);
    let mut scheduler = Scheduler {
        model,
        dom: &dom,
        liveness: &liveness,
        alias: &alias,
        earliest: earliest_starts(func, model, &dom),
        arrivals: SecondaryMap::new(),
        asynchronous: Vec::new(),
    };
    let mut ends = SecondaryMap::<Block, Time>::new();
    for &block in dom.reverse_postorder() {
        let start = start_of(func, model, &dom, &ends, block);
        ends[block] = scheduler.schedule_block(func, block, start);
    }
    scheduler.asynchronous
}

impl Scheduler<'_> {
    /// Orders a block that starts at `clock`, and gives the time at its end.
    fn schedule_block(&mut self, func: &mut Function, block: Block, mut clock: Time) -> Time {
        for phi in func.phis(block) {
            self.arrivals[phi] = clock + self.wait_at_phi(func, phi);
        }
        let body: Vec<Inst> = func.body(block).skip(usize::from(func.is_pad_block(block))).collect();
        let mut live = self.registers_at_start(func, block);
        for insts in body.chunks(MAX_RUN) {
            let graph = Graph::new(func, self.model, self.alias, self.liveness, insts, live);
            let run = Run::new(func, self.model, &graph, &self.earliest, &self.arrivals, clock);
            let schedule = run.best_schedule();
            let timing = run.simulate(&schedule.order, &schedule.asynchronous);
            for (&inst, ready) in insts.iter().zip(timing.ready) {
                self.arrivals[inst] = clock + ready;
            }
            clock += timing.duration;
            live = graph.pressures(&schedule.order).last().copied().unwrap_or(live);
            self.carry_out(func, &graph, &schedule);
        }
        clock
    }

    /// What is left, at the header, of the wait for a load that the iteration before has issued for `phi`.
    fn wait_at_phi(&self, func: &Function, phi: Inst) -> Time {
        let header = func.block_of(phi);
        let is_issued_in_loop = |&load: &Inst| {
            self.model.roles[load] == Role::Ahead(phi) && self.dom.dominates(header, func.block_of(load))
        };
        let mut operands = func.operands(phi).iter().filter_map(|value| value.as_inst());
        let Some(load) = operands.find(is_issued_in_loop) else {
            return 0;
        };
        let latency = self.model.price(func, load).map_or(0, |price| price.latency);
        let pred_ends = func
            .preds(header)
            .iter()
            .map(|&pred| self.earliest[func.terminator(pred)]);
        let elapsed = pred_ends.max().unwrap_or_default() - self.earliest[load];
        Time::from(latency) - elapsed
    }

    fn registers_at_start(&self, func: &Function, block: Block) -> u32 {
        if self.liveness.is_complete() {
            (self.liveness.live_in(block).len() + func.phis(block).count()) as u32
        } else {
            self.liveness.pressure(block, RegisterClass::General) / 2
        }
    }

    fn carry_out(&mut self, func: &mut Function, graph: &Graph, schedule: &Schedule) {
        if let Some((&last, others)) = schedule.order.split_last()
            && !others.is_sorted()
        {
            for &node in others {
                func.move_to(graph.nodes[node].inst, Position::Before(graph.nodes[last].inst));
            }
        }
        for (node, &is_asynchronous) in graph.nodes.iter().zip(&schedule.asynchronous) {
            if is_asynchronous {
                self.asynchronous.push(node.inst);
            } else if node.price.is_some() {
                let reason = "too little work can stand between it and its first use";
                self.model.cx.missed(func, node.inst, || reason.to_owned());
            }
        }
    }
}

/// When `block` starts on the quickest path there, given when its predecessors end.
fn start_of(func: &Function, model: &Model<'_>, dom: &DomTree, ends: &SecondaryMap<Block, Time>, block: Block) -> Time {
    let forward = func
        .preds(block)
        .iter()
        .filter(|&&pred| dom.rank(pred) < dom.rank(block));
    let arrivals = forward.map(|&pred| ends[pred] + Time::from(model.edge_work(func, pred, block)));
    arrivals.min().unwrap_or_default()
}

fn earliest_starts(func: &Function, model: &Model<'_>, dom: &DomTree) -> SecondaryMap<Inst, Time> {
    let mut starts = SecondaryMap::new();
    let mut ends = SecondaryMap::new();
    for &block in dom.reverse_postorder() {
        let mut clock = start_of(func, model, dom, &ends, block);
        for inst in func.insts(block) {
            starts[inst] = clock;
            clock += Time::from(model.work(func, inst));
        }
        ends[block] = clock;
    }
    starts
}
