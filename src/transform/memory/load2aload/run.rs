//! List scheduling of one run of instructions, and the simulation that judges an order.
//!
//! Every instruction has a deadline: when it would start in the block's own order, or sooner if something after it
//! needs that. A load's is one latency before its first user's, and its address inherits that. The scheduler takes the
//! earliest deadline that need not wait, so a load rises only as far as its wait needs, and a user that would stall
//! sinks below independent work. The run's cost is then simulated with each load in either form, and the new order
//! is kept only if it is cheaper than the old.

use cranelift_entity::SecondaryMap;

use super::graph::Graph;
use super::model::{Model, Role};
use crate::ir::{Function, Inst, Op};

pub(super) type Time = i64;

/// An order of a graph's nodes, and for each node whether it is an asynchronous load.
pub(super) struct Schedule {
    pub order: Vec<usize>,
    pub asynchronous: Vec<bool>,
    cost: Time,
}

/// How a schedule runs.
pub(super) struct Timing {
    pub duration: Time,
    /// When each node's result is there.
    pub ready: Vec<Time>,
}

/// One graph with its surroundings. Its times count from its start.
pub(super) struct Run<'a> {
    graph: &'a Graph,
    model: &'a Model<'a>,
    /// For each node, when its operands from before the run arrive.
    inherited: Vec<Time>,
    /// For each load that is read after the run, the least work between the run's end and that.
    wanted_after: Vec<Option<Time>>,
}

impl<'a> Run<'a> {
    pub fn new(
        func: &Function,
        model: &'a Model<'a>,
        graph: &'a Graph,
        earliest: &SecondaryMap<Inst, Time>,
        arrivals: &SecondaryMap<Inst, Time>,
        start: Time,
    ) -> Self {
        let last = graph.nodes[graph.nodes.len() - 1].inst;
        let mut inherited = Vec::with_capacity(graph.nodes.len());
        let mut wanted_after = Vec::with_capacity(graph.nodes.len());
        for node in &graph.nodes {
            let operands = func.operands(node.inst).iter().filter_map(|value| value.as_inst());
            inherited.push(operands.map(|operand| arrivals[operand] - start).fold(0, Time::max));
            let first_read = node
                .price
                .and_then(|_| first_read_after(func, model, earliest, node.inst, last));
            wanted_after.push(first_read.map(|time| (time - earliest[last] - 1).max(0)));
        }
        Self {
            graph,
            model,
            inherited,
            wanted_after,
        }
    }

    /// The cheapest of the run's own order and those that the list scheduler finds.
    pub fn best_schedule(&self) -> Schedule {
        let nodes = &self.graph.nodes;
        let nothing_waits =
            nodes.iter().all(|node| node.price.is_none()) && self.inherited.iter().all(|&time| time == 0);
        if nothing_waits {
            return Schedule {
                order: (0..nodes.len()).collect(),
                asynchronous: vec![false; nodes.len()],
                cost: 0,
            };
        }
        let given = self.starting_order();
        let mut orders = vec![self.by_deadline(&given, false)];
        // A load that may not be wanted is cheapest under the shadow of a plain one, so it is tried first of all too.
        if given.iter().any(|&node| self.is_speculative(node)) {
            orders.push(self.by_deadline(&given, true));
        }
        let mut best = self.choose_loads(given);
        for order in orders {
            let schedule = self.choose_loads(order);
            if schedule.cost < best.cost {
                best = schedule;
            }
        }
        best
    }

    /// The run's own order, or one that takes fewer registers where that takes too many.
    fn starting_order(&self) -> Vec<usize> {
        let peak = |order: &[usize]| self.graph.pressures(order).into_iter().max().unwrap_or_default();
        let own: Vec<usize> = (0..self.graph.nodes.len()).collect();
        if peak(&own) <= self.model.limit {
            return own;
        }
        let frugal = self.graph.on_demand();
        if peak(&frugal) < peak(&own) { frugal } else { own }
    }

    fn role(&self, node: usize) -> Role {
        self.model.roles[self.graph.nodes[node].inst]
    }

    fn is_speculative(&self, node: usize) -> bool {
        self.role(node) == Role::Speculative
    }

    fn operands_ready(&self, node: usize, ready: &[Time]) -> Time {
        let operands = self.graph.nodes[node].operands.iter();
        operands
            .map(|&operand| ready[operand])
            .fold(self.inherited[node], Time::max)
    }

    /// Runs one node at `clock`, notes when its result is there, and gives the time afterwards.
    fn step(&self, node: usize, is_asynchronous: bool, clock: Time, ready: &mut [Time]) -> Time {
        let data = &self.graph.nodes[node];
        let operands = self.operands_ready(node, ready);
        if data.is_free {
            ready[node] = operands;
            return clock;
        }
        let (cost, latency) = match data.price {
            Some(price) if is_asynchronous => (data.work, price.latency),
            Some(price) => (price.plain, 0),
            None => (data.work, 0),
        };
        let end = clock.max(operands) + Time::from(cost);
        ready[node] = end + Time::from(latency);
        end
    }

    pub fn simulate(&self, order: &[usize], asynchronous: &[bool]) -> Timing {
        let mut ready = vec![0; order.len()];
        let mut clock = 0;
        for &node in order {
            clock = self.step(node, asynchronous[node], clock, &mut ready);
        }
        Timing { duration: clock, ready }
    }

    /// The time that an order takes, and the wait that it leaves to later blocks: half, for a load that they may not want.
    fn cost(&self, order: &[usize], asynchronous: &[bool]) -> Time {
        let Timing { duration, ready } = self.simulate(order, asynchronous);
        let mut longest_wait = 0;
        for &node in order {
            if let Some(after) = self.wanted_after[node] {
                let wait = ready[node] - duration - after;
                longest_wait = longest_wait.max(if self.is_speculative(node) { wait / 2 } else { wait });
            }
        }
        duration + longest_wait
    }

    /// Decides which loads are asynchronous in `order`: all at first, and then, from the last, each that gains by it.
    fn choose_loads(&self, order: Vec<usize>) -> Schedule {
        let is_forced = |node: usize| self.role(node) != Role::Plain;
        let mut asynchronous: Vec<bool> = self.graph.nodes.iter().map(|node| node.price.is_some()).collect();
        let mut cost = self.cost(&order, &asynchronous);
        for &node in order.iter().rev() {
            if !asynchronous[node] || is_forced(node) {
                continue;
            }
            asynchronous[node] = false;
            let as_plain_load = self.cost(&order, &asynchronous);
            if as_plain_load <= cost {
                cost = as_plain_load;
            } else {
                asynchronous[node] = true;
            }
        }
        let fewest: Vec<bool> = (0..order.len()).map(is_forced).collect();
        let cost_of_fewest = self.cost(&order, &fewest);
        if cost_of_fewest <= cost {
            asynchronous = fewest;
            cost = cost_of_fewest;
        }
        Schedule {
            order,
            asynchronous,
            cost,
        }
    }

    /// When each node starts in `order` if nothing waits, where only the nodes that `takes_time` accepts do.
    fn starts(&self, order: &[usize], takes_time: impl Fn(usize) -> bool) -> Vec<Time> {
        let mut starts = vec![0; order.len()];
        let mut clock = 0;
        for &node in order {
            starts[node] = clock;
            if takes_time(node) {
                clock += self.work(node);
            }
        }
        starts
    }

    fn work(&self, node: usize) -> Time {
        self.graph.nodes[node].work.into()
    }

    /// How long before a user of its result a node should start.
    fn delay(&self, node: usize) -> Time {
        let slack = Time::from(self.model.options.slack);
        let wait = self.graph.nodes[node]
            .price
            .map_or(0, |price| Time::from(price.latency) + slack);
        self.work(node) + wait
    }

    /// When each node must start so that none has to start later than `starts` says.
    fn deadlines(&self, order: &[usize], starts: &[Time]) -> Vec<Time> {
        let last = order[order.len() - 1];
        let end = starts[last] + self.work(last);
        let mut deadlines = starts.to_vec();
        for &node in order.iter().rev() {
            if let Some(after) = self.wanted_after[node] {
                deadlines[node] = deadlines[node].min(end + after - self.delay(node));
            }
            let data = &self.graph.nodes[node];
            for &before in &data.after {
                let lead = if data.operands.contains(&before) {
                    self.delay(before)
                } else {
                    self.work(before)
                };
                deadlines[before] = deadlines[before].min(deadlines[node] - lead);
            }
        }
        deadlines
    }

    /// The order that list scheduling gives, starting from `given`.
    fn by_deadline(&self, given: &[usize], speculates_first: bool) -> Vec<usize> {
        let starts = self.starts(given, |_| true);
        // What rises fills no wait where it stood, so the deadlines are worked out again without it.
        let rough = self.deadlines(given, &starts);
        let deadlines = self.deadlines(given, &self.starts(given, |node| rough[node] == starts[node]));

        let mut pending = Pending::new(self.graph, given);
        let mut order = Vec::with_capacity(given.len());
        let mut ready = vec![0; given.len()];
        let mut clock = 0;
        while order.len() + 1 < given.len() {
            let horizon = starts[given[pending.head]] + Time::from(self.model.options.max_distance);
            let priority = |&place: &usize| {
                let node = given[place];
                let waits = !self.graph.nodes[node].is_free;
                let stall = if waits {
                    (self.operands_ready(node, &ready) - clock).max(0)
                } else {
                    0
                };
                let is_urgent = speculates_first && self.is_speculative(node);
                (stall, !is_urgent, deadlines[node])
            };
            let candidates = pending.candidates(self.model.limit, |node| starts[node] <= horizon);
            let place = candidates.into_iter().min_by_key(priority).unwrap_or(pending.head);
            pending.take(place);
            let node = given[place];
            clock = self.step(node, self.graph.nodes[node].price.is_some(), clock, &mut ready);
            order.push(node);
        }
        order.push(given[given.len() - 1]);
        order
    }
}

/// The earliest start of whatever reads `load` after `last`, the end of its run.
fn first_read_after(
    func: &Function,
    model: &Model<'_>,
    earliest: &SecondaryMap<Inst, Time>,
    load: Inst,
    last: Inst,
) -> Option<Time> {
    let times = model.readers(func, load).into_iter().filter_map(|site| {
        if func.op(site.user) == Op::Phi {
            // A phi is taken to copy its operand, and so to wait for it, at the end of the predecessor.
            return Some(earliest[func.terminator(func.block_of_use(site))]);
        }
        let is_later = func.block_of(site.user) != func.block_of(last) || func.comes_before(last, site.user);
        is_later.then(|| earliest[site.user])
    });
    times.min()
}

/// The nodes that have yet to be scheduled. A place is an index into the order that scheduling started from.
struct Pending<'a> {
    graph: &'a Graph,
    given: &'a [usize],
    /// The first place whose node is pending.
    head: usize,
    is_done: Vec<bool>,
    /// The register pressure at each place, as it would be if all that is pending ran in the given order.
    pressures: Vec<u32>,
    /// For each register that dies in the run, the places of its pending readers.
    readers: Vec<Vec<usize>>,
}

impl<'a> Pending<'a> {
    fn new(graph: &'a Graph, given: &'a [usize]) -> Self {
        let mut readers = vec![Vec::new(); graph.outlives.len()];
        for (place, &node) in given.iter().enumerate() {
            for register in graph.local_reads(node) {
                readers[register].push(place);
            }
        }
        Self {
            graph,
            given,
            head: 0,
            is_done: vec![false; given.len()],
            pressures: graph.pressures(given),
            readers,
        }
    }

    /// The places, as far as their nodes are `within_reach`, that could go next without exceeding `limit` registers.
    fn candidates(&self, limit: u32, within_reach: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut candidates = Vec::new();
        // The highest pressure among the places that a node would pass.
        let mut highest = 0;
        for place in self.head..self.given.len() - 1 {
            let node = self.given[place];
            if !within_reach(node) {
                break;
            }
            let data = &self.graph.nodes[node];
            let frees_a_register = || data.reads.iter().any(|&register| self.readers[register] == [place]);
            let fits = place == self.head || highest < limit || data.writes.is_none() || frees_a_register();
            if fits && !self.is_done[node] && data.after.iter().all(|&before| self.is_done[before]) {
                candidates.push(place);
            }
            highest = highest.max(self.pressures[place]);
        }
        candidates
    }

    /// Schedules the node at `place`, whose result is now born earlier and whose operands may die earlier.
    fn take(&mut self, place: usize) {
        let node = self.given[place];
        if self.graph.nodes[node].writes.is_some() {
            for pressure in &mut self.pressures[self.head..place] {
                *pressure += 1;
            }
        }
        for register in self.graph.local_reads(node) {
            let readers = &mut self.readers[register];
            let was_last = readers.last() == Some(&place);
            readers.retain(|&reader| reader != place);
            if was_last {
                let dies_at = readers.last().copied().unwrap_or(self.head);
                for pressure in &mut self.pressures[dies_at..place] {
                    *pressure = pressure.saturating_sub(1);
                }
            }
        }
        self.is_done[node] = true;
        while self.is_done[self.given[self.head]] {
            self.head += 1;
        }
    }
}
