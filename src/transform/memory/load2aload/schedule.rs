//! Orders each block so that work fills the waits, and decides which loads to convert.
//!
//! Every instruction has a deadline: when it would start in the block's own order, or sooner if something after it
//! needs that. A load's is one latency before its first user's, and its address inherits that. The scheduler takes the
//! earliest deadline that need not wait, so a load rises only as far as its wait needs, and a user that would stall
//! sinks below independent work. The block's cost is then simulated with each load in either form, and the new order
//! is kept only if it is cheaper than the old.

use cranelift_entity::SecondaryMap;

use super::graph::Graph;
use super::model::{Model, Role};
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::liveness::Liveness;
use crate::ir::{Block, DomTree, Function, Inst, Op, Position, Use};
use crate::target::RegisterClass;

/// The most instructions that are scheduled together. The time for one run is quadratic in this.
const MAX_RUN: usize = 640;

type Time = i64;

/// Schedules every block, and gives the loads that should be asynchronous.
pub(super) fn run(func: &mut Function, model: &Model<'_>) -> Vec<Inst> {
    let cx = model.cx;
    let (dom, liveness, alias) = (
        cx.get::<DomTree>(func),
        cx.get::<Liveness>(func),
        cx.get::<AliasAnalysis>(func),
    );
    let earliest = earliest_starts(func, model, &dom);
    let (mut ends, mut arrivals) = (SecondaryMap::<Block, Time>::new(), SecondaryMap::<Inst, Time>::new());
    let mut chosen = Vec::new();
    for &block in dom.reverse_postorder() {
        let mut clock = start_of(func, model, &dom, &ends, block);
        for phi in func.phis(block) {
            let is_ahead =
                |load: &Inst| model.roles[*load] == Role::Ahead(phi) && dom.dominates(block, func.block_of(*load));
            let late = func
                .operands(phi)
                .iter()
                .filter_map(|value| value.as_inst())
                .find(is_ahead);
            let latency = late
                .and_then(|load| model.price(func, load))
                .map_or(0, |price| Time::from(price.latency));
            let latch = func
                .preds(block)
                .iter()
                .map(|&pred| earliest[func.terminator(pred)])
                .max();
            arrivals[phi] = clock + latency - late.map_or(0, |load| latch.unwrap_or_default() - earliest[load]);
        }
        let body: Vec<Inst> = func.body(block).skip(usize::from(func.is_pad_block(block))).collect();
        let mut live = (liveness.live_in(block).len() + func.phis(block).count()) as u32;
        live = if liveness.is_complete() {
            live
        } else {
            liveness.pressure(block, RegisterClass::General) / 2
        };
        for insts in body.chunks(MAX_RUN) {
            let graph = Graph::new(func, model, &alias, &liveness, insts, live);
            let run = Run::new(func, model, &graph, &earliest, &arrivals, clock);
            let (order, asynchronous) = run.best();
            let mut ready = Vec::new();
            clock += run.simulate(&order, &asynchronous, &mut ready).0;
            live = graph.pressures(&order).last().copied().unwrap_or(live);
            let (start, last) = (run.start, insts[insts.len() - 1]);
            if !order.is_sorted() {
                order[..order.len() - 1]
                    .iter()
                    .for_each(|&node| func.move_to(insts[node], Position::Before(last)));
            }
            for (place, node) in graph.nodes.iter().enumerate() {
                arrivals[node.inst] = start + ready[place];
                if asynchronous[place] {
                    chosen.push(node.inst);
                } else if node.price.is_some() {
                    cx.missed(func, node.inst, || {
                        "too little work can stand between it and its first use".to_owned()
                    });
                }
            }
        }
        ends[block] = clock;
    }
    chosen
}

/// When `block` starts on the quickest path there, given when its predecessors end.
fn start_of(func: &Function, model: &Model<'_>, dom: &DomTree, ends: &SecondaryMap<Block, Time>, block: Block) -> Time {
    let forward = func
        .preds(block)
        .iter()
        .filter(|&&pred| dom.rank(pred) < dom.rank(block));
    forward
        .map(|&pred| ends[pred] + Time::from(model.edge_work(func, pred, block)))
        .min()
        .unwrap_or_default()
}

/// When each instruction could start if nothing ever waited.
fn earliest_starts(func: &Function, model: &Model<'_>, dom: &DomTree) -> SecondaryMap<Inst, Time> {
    let (mut ends, mut starts) = (SecondaryMap::new(), SecondaryMap::new());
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

/// One graph with its surroundings. Its times count from its start.
struct Run<'a> {
    graph: &'a Graph,
    model: &'a Model<'a>,
    start: Time,
    /// For each node, when its operands from before the run arrive.
    inherited: Vec<Time>,
    /// For each load that is read after the run, the least work between the run's end and that.
    wanted: Vec<Option<Time>>,
}

impl<'a> Run<'a> {
    fn new(
        func: &Function,
        model: &'a Model<'a>,
        graph: &'a Graph,
        earliest: &SecondaryMap<Inst, Time>,
        arrivals: &SecondaryMap<Inst, Time>,
        start: Time,
    ) -> Self {
        let last = graph.nodes[graph.nodes.len() - 1].inst;
        let inherited = graph.nodes.iter().map(|node| {
            let defs = func.operands(node.inst).iter().filter_map(|value| value.as_inst());
            defs.map(|def| arrivals[def] - start).max().unwrap_or_default().max(0)
        });
        let wanted = graph.nodes.iter().map(|node| {
            node.price?;
            // A phi is taken to copy its operand, and so to wait for it, at the end of the predecessor.
            let reader = |site: Use| {
                if func.op(site.user) == Op::Phi {
                    func.terminator(func.block_of_use(site))
                } else {
                    site.user
                }
            };
            let is_later = |site: &Use| {
                func.op(site.user) == Op::Phi
                    || func.block_of(site.user) != func.block_of(last)
                    || func.comes_before(last, site.user)
            };
            let later = model.readers(func, node.inst).into_iter().filter(is_later);
            later
                .map(|site| (earliest[reader(site)] - earliest[last] - 1).max(0))
                .min()
        });
        Self {
            graph,
            model,
            start,
            inherited: inherited.collect(),
            wanted: wanted.collect(),
        }
    }

    fn is_forced(&self, node: usize) -> bool {
        self.model.roles[self.graph.nodes[node].inst] != Role::Plain
    }

    fn operands_ready(&self, node: usize, ready: &[Time]) -> Time {
        self.graph.nodes[node]
            .operands
            .iter()
            .fold(self.inherited[node], |latest, &operand| latest.max(ready[operand]))
    }

    /// Runs one node at `clock`, notes when its result is there, and gives the time afterwards.
    fn step(&self, node: usize, asynchronous: bool, clock: Time, ready: &mut [Time]) -> Time {
        let (data, operands) = (&self.graph.nodes[node], self.operands_ready(node, ready));
        if data.is_free {
            ready[node] = operands;
            return clock;
        }
        let cost = data
            .price
            .filter(|_| !asynchronous)
            .map_or(data.work, |price| price.plain);
        let end = clock.max(operands) + Time::from(cost);
        ready[node] = end
            + data
                .price
                .filter(|_| asynchronous)
                .map_or(0, |price| Time::from(price.latency));
        end
    }

    /// The time that an order takes, and the wait that it leaves to later blocks: half, for a load that they may not want.
    fn simulate(&self, order: &[usize], asynchronous: &[bool], ready: &mut Vec<Time>) -> (Time, Time) {
        ready.resize(order.len(), 0);
        let end = order
            .iter()
            .fold(0, |clock, &node| self.step(node, asynchronous[node], clock, ready));
        let left = order
            .iter()
            .filter_map(|&node| {
                Some((ready[node] - end - self.wanted[node]?) / if self.is_speculative(node) { 2 } else { 1 })
            })
            .max();
        (end, left.unwrap_or_default().max(0))
    }

    /// The cost of an order, with the loads that should be asynchronous in it.
    fn decide(&self, order: &[usize]) -> (Time, Vec<bool>) {
        let mut ready = Vec::new();
        let mut cost_of = |asynchronous: &[bool]| {
            let (end, left) = self.simulate(order, asynchronous, &mut ready);
            end + left
        };
        let mut asynchronous: Vec<bool> = self.graph.nodes.iter().map(|node| node.price.is_some()).collect();
        let mut best = cost_of(&asynchronous);
        for &node in order
            .iter()
            .rev()
            .filter(|&&node| self.graph.nodes[node].price.is_some() && !self.is_forced(node))
        {
            asynchronous[node] = false;
            let cost = cost_of(&asynchronous);
            asynchronous[node] = cost > best;
            best = best.min(cost);
        }
        let fewest: Vec<bool> = (0..order.len()).map(|node| self.is_forced(node)).collect();
        let plain = cost_of(&fewest);
        if plain <= best {
            (plain, fewest)
        } else {
            (best, asynchronous)
        }
    }

    fn best(&self) -> (Vec<usize>, Vec<bool>) {
        let mut given: Vec<usize> = (0..self.graph.nodes.len()).collect();
        if self.graph.nodes.iter().all(|node| node.price.is_none()) && self.inherited.iter().all(|&time| time == 0) {
            return (given, vec![false; self.graph.nodes.len()]);
        }
        let peak = |order: &[usize]| self.graph.pressures(order).into_iter().max().unwrap_or_default();
        if peak(&given) > self.model.limit {
            let frugal = self.graph.on_demand();
            given = if peak(&frugal) < peak(&given) { frugal } else { given };
        }
        // A load that may not be wanted is cheapest under the shadow of a plain one, so it is tried first of all too.
        let speculates = given.iter().any(|&node| self.is_speculative(node));
        let scheduled = [false, true]
            .into_iter()
            .filter(|&eagerly| speculates || !eagerly)
            .map(|eagerly| self.by_deadline(&given, eagerly));
        let decided = [given.clone()]
            .into_iter()
            .chain(scheduled)
            .map(|order| (self.decide(&order), order));
        let ((_, asynchronous), order) = decided
            .min_by_key(|entry| entry.0.0)
            .expect("the given order is among them");
        (order, asynchronous)
    }

    fn is_speculative(&self, node: usize) -> bool {
        self.model.roles[self.graph.nodes[node].inst] == Role::Speculative
    }

    /// When each node starts in `order` if nothing waits, where only the nodes that `counts` accepts take time.
    fn starts(&self, order: &[usize], counts: impl Fn(usize) -> bool) -> Vec<Time> {
        let (mut starts, mut clock) = (vec![0; order.len()], 0);
        for &node in order {
            starts[node] = clock;
            clock += if counts(node) {
                Time::from(self.graph.nodes[node].work)
            } else {
                0
            };
        }
        starts
    }

    /// When each node must start so that none has to start later than `starts` says.
    fn deadlines(&self, order: &[usize], starts: &[Time]) -> Vec<Time> {
        let (nodes, last) = (&self.graph.nodes, order[order.len() - 1]);
        let end = starts[last] + Time::from(nodes[last].work);
        let delay = |node: usize| {
            Time::from(nodes[node].work)
                + nodes[node].price.map_or(0, |price| {
                    Time::from(price.latency) + Time::from(self.model.options.slack)
                })
        };
        let mut deadlines = starts.to_vec();
        for &node in order.iter().rev() {
            deadlines[node] =
                deadlines[node].min(self.wanted[node].map_or(Time::MAX, |after| end + after - delay(node)));
            for &before in &nodes[node].after {
                let lead = if nodes[node].operands.contains(&before) {
                    delay(before)
                } else {
                    Time::from(nodes[before].work)
                };
                deadlines[before] = deadlines[before].min(deadlines[node] - lead);
            }
        }
        deadlines
    }

    fn by_deadline(&self, given: &[usize], speculates_first: bool) -> Vec<usize> {
        let (nodes, count) = (&self.graph.nodes, given.len());
        let starts = self.starts(given, |_| true);
        // What rises fills no wait where it stood, so the deadlines are worked out again without it.
        let rough = self.deadlines(given, &starts);
        let deadlines = self.deadlines(given, &self.starts(given, |node| rough[node] == starts[node]));
        // The pressure at each place of `given`, as it would be if all that is left ran in that order.
        let mut pressures = self.graph.pressures(given);
        let mut readers = vec![Vec::new(); self.graph.outlives.len()];
        for (place, &node) in given.iter().enumerate() {
            nodes[node]
                .reads
                .iter()
                .filter(|&&it| !self.graph.outlives[it])
                .for_each(|&it| readers[it].push(place));
        }
        let (mut order, mut done, mut ready) = (Vec::with_capacity(count), vec![false; count], vec![0; count]);
        let (mut head, mut clock) = (0, 0);
        while order.len() + 1 < count {
            while done[given[head]] {
                head += 1;
            }
            let (mut best, mut highest) = (None, 0);
            let horizon = starts[given[head]] + Time::from(self.model.options.max_distance);
            for (place, &node) in given
                .iter()
                .enumerate()
                .take(count - 1)
                .skip(head)
                .take_while(|entry| starts[*entry.1] <= horizon)
            {
                let frees_one = || nodes[node].reads.iter().any(|&it| readers[it] == [place]);
                let fits = highest < self.model.limit || nodes[node].writes.is_none() || frees_one();
                if !done[node] && (place == head || fits) && nodes[node].after.iter().all(|&before| done[before]) {
                    let stall = if nodes[node].is_free {
                        0
                    } else {
                        (self.operands_ready(node, &ready) - clock).max(0)
                    };
                    let is_urgent = speculates_first && self.is_speculative(node);
                    best = best
                        .into_iter()
                        .chain([(stall, (!is_urgent, deadlines[node]), place)])
                        .min();
                }
                highest = highest.max(pressures[place]);
            }
            let place = best.map_or(head, |best| best.2);
            let node = given[place];
            pressures[head..place]
                .iter_mut()
                .for_each(|pressure| *pressure += u32::from(nodes[node].writes.is_some()));
            for &register in nodes[node].reads.iter().filter(|&&it| !self.graph.outlives[it]) {
                let was_last = readers[register].last() == Some(&place);
                readers[register].retain(|&reader| reader != place);
                let from = readers[register].last().copied().unwrap_or(head).min(place);
                pressures[from..place]
                    .iter_mut()
                    .for_each(|pressure| *pressure = pressure.saturating_sub(u32::from(was_last)));
            }
            clock = self.step(node, nodes[node].price.is_some(), clock, &mut ready);
            done[node] = true;
            order.push(node);
        }
        order.push(given[count - 1]);
        order
    }
}
