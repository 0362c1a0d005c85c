//! The order that a run of instructions in one block must keep, and the registers that an order takes.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::model::{Model, Price, Role, is_arithmetic, location};
use crate::analysis::alias::{AliasAnalysis, Location, Query};
use crate::analysis::liveness::Liveness;
use crate::analysis::motion::{always_continues, is_safe_to_speculate};
use crate::ir::{Function, Inst, Op, Type, Value};

/// Places in [`Graph::nodes`].
pub(super) type Nodes = SmallVec<[usize; 3]>;

pub(super) struct Node {
    pub inst: Inst,
    pub work: u32,
    pub price: Option<Price>,
    /// Whether it passes a pending operand on without waiting.
    pub is_free: bool,
    /// The nodes whose results it reads.
    pub operands: Nodes,
    /// Those, and the others that it must follow. All come before it in the block.
    pub after: Nodes,
    /// The registers that it reads and the one that it writes, as places in [`Graph::outlives`].
    pub reads: Nodes,
    pub writes: Option<usize>,
}

/// A run of instructions. The last stays last.
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    /// For each register that the run touches, whether it is needed afterwards.
    pub outlives: Vec<bool>,
    /// How many registers are in use where the run starts.
    live_at_start: u32,
}

impl Graph {
    pub fn new(
        func: &Function,
        model: &Model<'_>,
        alias: &AliasAnalysis,
        liveness: &Liveness,
        insts: &[Inst],
        live_at_start: u32,
    ) -> Self {
        let places: FxHashMap<Inst, usize> = insts.iter().copied().zip(0..).collect();
        let mut registers = Registers {
            func,
            liveness,
            insts,
            numbers: FxHashMap::default(),
            outlives: Vec::new(),
        };
        let mut hazards = Hazards {
            func,
            model,
            query: alias.query(model.cx.ctx, func),
            insts,
            open_loads: Vec::new(),
            writes: Vec::new(),
            last_effect: None,
            barrier: None,
        };
        let mut nodes = Vec::with_capacity(insts.len());
        for (place, &inst) in insts.iter().enumerate() {
            let price = model.price(func, inst);
            let is_free = model.is_free(func, inst);
            let place_of = |value: &Value| places.get(&value.as_inst()?).copied();
            let operands: Nodes = func.operands(inst).iter().filter_map(place_of).collect();
            let mut after = operands.clone();
            hazards.add(place, price.is_some(), &mut after);
            if let Role::Ahead(phi) = model.roles[inst] {
                // It fills the phi's register, so it follows whatever reads that.
                let readers = model.readers(func, phi).into_iter();
                let readers = readers.filter_map(|site| places.get(&site.user).copied());
                after.extend(readers.filter(|&reader| reader < place));
            }
            let (reads, writes) = if is_free {
                (Nodes::new(), None)
            } else {
                (registers.read_by(inst), registers.written_by(inst))
            };
            let work = model.work(func, inst);
            nodes.push(Node {
                inst,
                work,
                price,
                is_free,
                operands,
                after,
                reads,
                writes,
            });
        }
        Self {
            nodes,
            outlives: registers.outlives,
            live_at_start,
        }
    }

    /// The registers that `node` reads, and that the run may free.
    pub fn local_reads(&self, node: usize) -> impl Iterator<Item = usize> + '_ {
        let reads = self.nodes[node].reads.iter().copied();
        reads.filter(|&register| !self.outlives[register])
    }

    /// How many registers are in use after each step of `order`.
    pub fn pressures(&self, order: &[usize]) -> Vec<u32> {
        let mut last_reader = vec![None; self.outlives.len()];
        for &node in order {
            for register in self.local_reads(node) {
                last_reader[register] = Some(node);
            }
        }
        let is_needed = |register: usize| self.outlives[register] || last_reader[register].is_some();
        let mut live = self.live_at_start;
        let mut pressures = Vec::with_capacity(order.len());
        for &node in order {
            let born = u32::from(self.nodes[node].writes.is_some_and(is_needed));
            let dying = self
                .local_reads(node)
                .filter(|&register| last_reader[register] == Some(node));
            live = (live + born).saturating_sub(dying.count() as u32);
            pressures.push(live);
        }
        pressures
    }

    /// The order in which each value is computed just before it is first needed, which tends to take few registers.
    pub fn on_demand(&self) -> Vec<usize> {
        let last = self.nodes.len() - 1;
        let mut is_operand = vec![false; self.nodes.len()];
        for &operand in self.nodes[..last].iter().flat_map(|node| &node.operands) {
            is_operand[operand] = true;
        }
        // A root with a result holds a register from then on, so those come after the others.
        let mut roots: Vec<usize> = (0..last).filter(|&node| !is_operand[node]).collect();
        roots.sort_by_key(|&root| self.nodes[root].writes.is_some() || self.nodes[root].is_free);
        roots.push(last);

        let mut order = Vec::with_capacity(self.nodes.len());
        let mut is_placed = vec![false; self.nodes.len()];
        for root in roots {
            if is_placed[root] {
                continue;
            }
            let mut path = vec![root];
            while let Some(&node) = path.last() {
                if let Some(&before) = self.nodes[node].after.iter().find(|&&before| !is_placed[before]) {
                    path.push(before);
                } else {
                    is_placed[node] = true;
                    order.push(node);
                    path.pop();
                }
            }
        }
        order
    }
}

/// Numbers the registers that a run touches.
struct Registers<'a> {
    func: &'a Function,
    liveness: &'a Liveness,
    insts: &'a [Inst],
    numbers: FxHashMap<Value, usize>,
    outlives: Vec<bool>,
}

impl Registers<'_> {
    fn read_by(&mut self, inst: Inst) -> Nodes {
        let operands = self.func.operands(inst).iter();
        let mut reads: Nodes = operands.filter_map(|&value| self.holding(value)).collect();
        reads.sort_unstable();
        reads.dedup();
        reads
    }

    fn written_by(&mut self, inst: Inst) -> Option<usize> {
        if self.func.ty(inst) == Type::VOID || matches!(self.func.op(inst), Op::Alloca { .. }) {
            return None;
        }
        self.holding(inst.into())
    }

    fn holding(&mut self, value: Value) -> Option<usize> {
        let value = self.liveness.register_of(value);
        if value.is_constant() {
            return None;
        }
        let next = self.outlives.len();
        let number = *self.numbers.entry(value).or_insert(next);
        if number == next {
            self.outlives.push(self.is_needed_afterwards(value));
        }
        Some(number)
    }

    fn is_needed_afterwards(&self, value: Value) -> bool {
        let func = self.func;
        let last = self.insts[self.insts.len() - 1];
        let block = func.block_of(last);
        if self.liveness.is_live_out(block, value) {
            return true;
        }
        let is_later = |user: Inst| func.block_of(user) == block && func.comes_before(last, user);
        !func.op(last).is_terminator() && func.users(value).take(self.insts.len()).any(is_later)
    }
}

/// The order that memory and control impose on a run, found one instruction at a time.
struct Hazards<'a> {
    func: &'a Function,
    model: &'a Model<'a>,
    query: Query<'a>,
    insts: &'a [Inst],
    /// The loads that no write has had to follow yet.
    open_loads: Vec<(usize, Location)>,
    writes: Vec<usize>,
    /// The latest instruction that is neither arithmetic nor a movable load. Those keep their order.
    last_effect: Option<usize>,
    /// The latest instruction after which control may not go on.
    barrier: Option<usize>,
}

impl Hazards<'_> {
    /// Adds to `after` what the instruction at `place` must follow.
    fn add(&mut self, place: usize, is_movable_load: bool, after: &mut Nodes) {
        let Self { func, model, insts, .. } = *self;
        let ctx = model.cx.ctx;
        let inst = insts[place];
        if is_movable_load && let Some(location) = location(model, func, inst) {
            let clobbers = |&&write: &&usize| self.query.mod_ref(insts[write], location).writes();
            after.extend(self.writes.iter().rfind(clobbers).copied());
            self.open_loads.push((place, location));
        } else if !func.op(inst).is_pure() && !is_arithmetic(ctx, func, inst) {
            return self.add_effect(place, after);
        }
        if let Some(barrier) = self.barrier
            && !is_safe_to_speculate(ctx, func, inst)
        {
            after.push(barrier);
        }
    }

    fn add_effect(&mut self, place: usize, after: &mut Nodes) {
        let ctx = self.model.cx.ctx;
        let inst = self.insts[place];
        after.extend(self.last_effect.replace(place));
        if self.func.effects(ctx, inst).memory.writes() {
            // Writes keep their order, so a load is tied only to the first that it must precede.
            let is_clobbered = |(_, location): &mut (usize, Location)| self.query.mod_ref(inst, *location).writes();
            after.extend(self.open_loads.extract_if(.., is_clobbered).map(|(load, _)| load));
            self.writes.push(place);
        }
        if !always_continues(ctx, self.func, inst) {
            self.barrier = Some(place);
        }
    }
}
