//! The order that a run of instructions in one block must keep, and the registers that an order takes.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::model::{Model, Price, Role, is_arithmetic, location};
use crate::analysis::alias::AliasAnalysis;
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
        let (ctx, block) = (model.cx.ctx, func.block_of(insts[0]));
        let places: FxHashMap<Inst, usize> = insts.iter().copied().zip(0..).collect();
        let (mut registers, mut outlives) = (FxHashMap::<Value, usize>::default(), Vec::new());
        let last = insts[insts.len() - 1];
        let mut register = |value: Value| {
            let value = liveness.register_of(value);
            (!value.is_constant()).then(|| {
                *registers.entry(value).or_insert_with(|| {
                    let is_later = |user: Inst| func.block_of(user) == block && func.comes_before(last, user);
                    outlives.push(
                        liveness.is_live_out(block, value)
                            || !func.op(last).is_terminator() && func.users(value).take(insts.len()).any(is_later),
                    );
                    outlives.len() - 1
                })
            })
        };
        let query = alias.query(ctx, func);
        let mut nodes = Vec::<Node>::with_capacity(insts.len());
        let (mut loads, mut writes, mut pinned, mut barrier) = (Vec::new(), Vec::<usize>::new(), None, None);
        for (place, &inst) in insts.iter().enumerate() {
            let (price, is_free) = (model.price(func, inst), model.is_free(func, inst));
            let operands: Nodes = func
                .operands(inst)
                .iter()
                .filter_map(|value| places.get(&value.as_inst()?).copied())
                .collect();
            let mut after = operands.clone();
            if let Some(location) = price.and_then(|_| location(model, func, inst)) {
                after.extend(
                    writes
                        .iter()
                        .copied()
                        .rfind(|&write| query.mod_ref(insts[write], location).writes()),
                );
                after.extend(barrier.filter(|_| !is_safe_to_speculate(ctx, func, inst)));
                loads.push((place, location));
            } else if func.op(inst).is_pure() || is_arithmetic(ctx, func, inst) {
                after.extend(barrier.filter(|_| !is_safe_to_speculate(ctx, func, inst)));
            } else {
                after.extend(pinned.replace(place));
                if func.effects(ctx, inst).memory.writes() {
                    // Writes keep their order, so a load is tied only to the first that it must precede.
                    after.extend(
                        loads
                            .extract_if(.., |load| query.mod_ref(inst, load.1).writes())
                            .map(|load| load.0),
                    );
                    writes.push(place);
                }
                barrier = if always_continues(ctx, func, inst) {
                    barrier
                } else {
                    Some(place)
                };
            }
            if let Role::Ahead(phi) = model.roles[inst] {
                after.extend(
                    model
                        .readers(func, phi)
                        .iter()
                        .filter_map(|site| places.get(&site.user).copied())
                        .filter(|&it| it < place),
                );
            }
            let mut reads: Nodes = func
                .operands(inst)
                .iter()
                .filter(|_| !is_free)
                .filter_map(|&value| register(value))
                .collect();
            reads.sort_unstable();
            reads.dedup();
            let has_register = !is_free && func.ty(inst) != Type::VOID && !matches!(func.op(inst), Op::Alloca { .. });
            let writes = has_register.then(|| register(inst.into())).flatten();
            nodes.push(Node {
                inst,
                work: model.work(func, inst),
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
            outlives,
            live_at_start,
        }
    }

    /// For each register, the place in `order` of its last reader; none if it outlives the run or is never read.
    fn last_reads(&self, order: &[usize]) -> Vec<Option<usize>> {
        let mut last = vec![None; self.outlives.len()];
        for (place, &node) in order.iter().enumerate() {
            self.nodes[node]
                .reads
                .iter()
                .filter(|&&it| !self.outlives[it])
                .for_each(|&it| last[it] = Some(place));
        }
        last
    }

    /// How many registers are in use after each step of `order`.
    pub fn pressures(&self, order: &[usize]) -> Vec<u32> {
        let (last, mut live) = (self.last_reads(order), self.live_at_start);
        let step = |(place, &node): (usize, &usize)| {
            let node = &self.nodes[node];
            let born = node.writes.is_some_and(|it| self.outlives[it] || last[it].is_some());
            live = (live + u32::from(born))
                .saturating_sub(node.reads.iter().filter(|&&it| last[it] == Some(place)).count() as u32);
            live
        };
        order.iter().enumerate().map(step).collect()
    }

    /// The order in which each value is computed just before it is first needed, which tends to take few registers.
    pub fn on_demand(&self) -> Vec<usize> {
        let count = self.nodes.len();
        let (mut order, mut placed, mut needed) = (Vec::with_capacity(count), vec![false; count], vec![false; count]);
        self.nodes[..count - 1]
            .iter()
            .flat_map(|node| &node.operands)
            .for_each(|&operand| needed[operand] = true);
        let has_result = |root: &usize| self.nodes[*root].writes.is_some() || self.nodes[*root].is_free;
        let roots = (0..count - 1).filter(|&root| !needed[root]);
        for root in roots
            .clone()
            .filter(|root| !has_result(root))
            .chain(roots.filter(has_result))
            .chain([count - 1])
        {
            let mut path = Vec::from_iter((!placed[root]).then_some(root));
            while let Some(&node) = path.last() {
                match self.nodes[node].after.iter().find(|&&before| !placed[before]) {
                    Some(&before) => path.push(before),
                    None => {
                        placed[node] = true;
                        order.extend(path.pop());
                    }
                }
            }
        }
        order
    }
}
