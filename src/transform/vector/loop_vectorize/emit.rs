//! Writing the graph as a vector loop of one width.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{Carried, Home, Kind, Node, NodeId, Role};
use super::plan::Plan;
use super::rewrite::Prepared;
use crate::ir::{Align, BinaryOp, Block, CastOp, Cursor, Flags, Inst, IntPredicate, Op, Type, Value};
use crate::transform::utils::fold::{emit, shuffle, splat};
use crate::transform::utils::lanes::lane_wise;
use crate::transform::vector::skeleton::{Induction, Skeleton, Stage, advance};

/// The vectors of one node, one for each part.
pub(super) type Parts = SmallVec<[Value; 4]>;

/// How unlikely an early exit is said to be.
const EXIT_WEIGHTS: [u32; 2] = [1, 63];

pub(super) struct StageWriter<'a, 'f> {
    pub skeleton: &'a mut Skeleton<'f>,
    pub plan: &'a Plan,
    pub prepared: &'a Prepared,
    pub stage: &'a Stage,
    /// Where the next instruction of the body goes.
    pub block: Block,
    pub vectors: SecondaryMap<NodeId, Parts>,
    /// The scalar that each carried value starts the stage with.
    pub starts: Vec<Value>,
    /// The phis of each carried value: one for each part, or else one for the last part of the time before.
    pub phis: Vec<Parts>,
    /// The phis of induction variables and chains, each with its next value.
    pub inductions: Vec<(Inst, Value)>,
    /// What each carried value of the scalar part ends a vector iteration with.
    pub last_scalars: FxHashMap<NodeId, Value>,
    /// The block that an early exit leads to.
    early_exit: Option<Block>,
}

impl<'a, 'f> StageWriter<'a, 'f> {
    pub fn new(skeleton: &'a mut Skeleton<'f>, plan: &'a Plan, prepared: &'a Prepared, stage: &'a Stage) -> Self {
        Self {
            skeleton,
            plan,
            prepared,
            stage,
            block: stage.header,
            vectors: SecondaryMap::new(),
            starts: Vec::new(),
            phis: Vec::new(),
            inductions: Vec::new(),
            last_scalars: FxHashMap::default(),
            early_exit: None,
        }
    }

    /// Writes the loop. Gives the block after it, and the state there.
    pub fn write(mut self) -> (Block, Vec<Value>) {
        let graph = &self.plan.graph;
        for (carried, &incoming) in graph.carried.iter().zip(&self.stage.entry.values) {
            self.start_carried(carried, incoming);
        }
        for &id in &self.plan.order {
            self.vectors[id] = self.write_node(&graph.nodes[id]);
        }
        let latch = self.block;
        let finish = self.skeleton.close_stage_loop(self.stage, latch);
        for &(phi, next) in &self.inductions {
            self.skeleton.set_incoming(phi, latch, next);
        }
        for (carried, phis) in graph.carried.iter().zip(&self.phis) {
            for (phi, &next) in phis.iter().rev().zip(self.vectors[carried.next].iter().rev()) {
                self.skeleton
                    .set_incoming(phi.as_inst().expect("these are phis"), latch, next);
            }
        }
        if let Some(block) = self.early_exit {
            self.leave_early(block);
        }
        (finish, self.finish(finish))
    }

    pub fn lanes(&self) -> u32 {
        self.stage.width.lanes
    }

    pub fn each_part(&mut self, mut write: impl FnMut(&mut Self, usize) -> Value) -> Parts {
        (0..self.stage.width.parts as usize)
            .map(|part| write(self, part))
            .collect()
    }

    /// A cursor in the body, for the work of a node.
    pub fn cursor(&mut self, node: &Node) -> Cursor<'_> {
        let location = self.skeleton.func.location(node.inst);
        Cursor {
            location,
            ..self.skeleton.at_end(self.block)
        }
    }

    fn in_setup(&mut self) -> Cursor<'_> {
        self.skeleton.at_end(self.stage.setup)
    }

    /// Which iteration of a part each lane holds.
    pub fn lane_order(&self) -> SmallVec<[u32; 16]> {
        let lanes = self.lanes();
        (0..lanes)
            .map(|lane| if self.plan.is_reversed { lanes - 1 - lane } else { lane })
            .collect()
    }

    pub fn add_phi(&mut self, first: Value) -> Inst {
        let ty = self.skeleton.func.type_of(self.skeleton.ctx, first);
        let phi = self.skeleton.func.add_phi(self.stage.header, ty);
        self.skeleton.set_incoming(phi, self.stage.setup, first);
        phi
    }

    fn start_carried(&mut self, carried: &Carried, incoming: Value) {
        let ctx = self.skeleton.ctx;
        let ty = self.plan.graph.nodes[carried.node].ty;
        let start = match carried.home {
            Home::Phi(_) => incoming,
            Home::Nowhere => ctx.zero(ty),
            Home::Memory(load, span) => {
                let align = self
                    .skeleton
                    .func
                    .op(load)
                    .access()
                    .map_or(Align::ONE, |access| access.align);
                let (prepared, index) = (self.prepared, self.stage.entry.index);
                let mut cursor = self.in_setup();
                let address = prepared.address(&mut cursor, span, index);
                cursor.load(ty, address, align).into()
            }
        };
        let parts = self.stage.width.parts;
        let (count, first) = match carried.role {
            Role::Previous => (1, start),
            Role::Reduction(combiner) => (parts, combiner.identity(ctx, ty)),
            Role::Selected => (parts, start),
            Role::Serial | Role::Distributed | Role::Derived(_) | Role::Unknown => (0, start),
        };
        let mut phis = Parts::new();
        if count > 0 {
            let lanes = self.lanes();
            let first = splat(&mut self.in_setup(), first, lanes);
            phis.extend((0..count).map(|_| Value::from(self.add_phi(first))));
        }
        self.starts.push(start);
        self.phis.push(phis);
    }

    pub fn operands(&self, node: &Node, part: usize) -> SmallVec<[Value; 4]> {
        node.operands
            .iter()
            .map(|&operand| self.vectors[operand][part])
            .collect()
    }

    fn write_node(&mut self, node: &Node) -> Parts {
        let ctx = self.skeleton.ctx;
        let lanes = self.lanes();
        let graph = &self.plan.graph;
        match node.kind {
            Kind::Invariant(value) => {
                let vector = splat(&mut self.in_setup(), value, lanes * node.fields);
                self.each_part(|_, _| vector)
            }
            Kind::Induction(recurrence) => {
                let induction = self.prepared.induction(recurrence);
                let (index, order) = (self.stage.entry.index, self.lane_order());
                let first = induction.lanes_after(&mut self.in_setup(), index, &order);
                self.write_induction(node, first, induction.step)
            }
            Kind::Operation => {
                let dropped = if node.is_partial {
                    Flags::POISONING
                } else {
                    Flags::empty()
                };
                let flags = self.skeleton.func.flags(node.inst) - dropped;
                self.each_part(|this, part| {
                    let operands = this.operands(node, part);
                    lane_wise(&mut this.cursor(node), node.inst, flags, &operands)
                })
            }
            Kind::Synthetic(op) => self.each_part(|this, part| {
                let operands = this.operands(node, part);
                emit(
                    &mut this.cursor(node),
                    op,
                    ctx.vector_type(node.ty, lanes * node.fields),
                    &operands,
                )
            }),
            Kind::Carried(position) if graph.carried[position].role == Role::Previous => {
                self.write_previous(node, position)
            }
            Kind::Carried(position) => self.phis[position].clone(),
            Kind::Chain(chain) => self.write_chain(node, &graph.chains[chain]),
            Kind::Load(group) => self.write_loads(node, &graph.groups[group]),
            Kind::Field(field) => self.write_field(node, field),
            Kind::Gather { base, scale, offset } => self.write_gather(node, |this, part, lane| {
                let indices = this.operands(node, part)[0];
                let cursor = &mut this.cursor(node);
                let index = cursor.extract_element(indices, lane);
                let address = cursor.ptr_add(base, index, scale, Flags::empty());
                cursor.ptr_offset(address, offset, Flags::empty())
            }),
            Kind::Walk(recurrence) => {
                let Induction { start, step } = self.prepared.induction(recurrence);
                let index = self.stage.index.into();
                let start = Induction { start, step }.after(&mut self.cursor(node), index);
                self.write_gather(node, |this, part, lane| {
                    let count = ctx.int(Type::I64, (part as u32 * lanes + lane).into());
                    Induction { start, step }.after(&mut this.cursor(node), count)
                })
            }
            Kind::Store(group) => {
                self.write_stores(node, &graph.groups[group]);
                Parts::new()
            }
            Kind::ScalarPart => {
                self.write_scalar_part(node);
                Parts::new()
            }
            Kind::ExitTest => {
                self.write_exit_test(node);
                Parts::new()
            }
        }
    }

    /// The lanes of a carried value's next one, moved up by one.
    fn write_previous(&mut self, node: &Node, position: usize) -> Parts {
        let graph = &self.plan.graph;
        let lanes = self.lanes();
        let is_previous =
            |id: NodeId| matches!(graph.nodes[id].kind, Kind::Carried(at) if graph.carried[at].role == Role::Previous);
        // Along a chain of such values, one shuffle of the first does for several in a row.
        let next = node.operands[0];
        let (mut source, mut delay) = (next, 1);
        while delay < lanes && is_previous(source) {
            source = graph.nodes[source].operands[0];
            delay += 1;
        }
        self.each_part(|this, part| {
            let (low, high, delay) = match part {
                0 => (this.phis[position][0], this.vectors[next][0], 1),
                _ => (this.vectors[source][part - 1], this.vectors[source][part], delay),
            };
            shuffle(
                &mut this.cursor(node),
                low,
                Some(high),
                (lanes - delay..2 * lanes - delay).map(Some),
            )
        })
    }

    fn write_induction(&mut self, node: &Node, first: Value, step: Value) -> Parts {
        let ctx = self.skeleton.ctx;
        if ctx.is_zero(step) {
            return self.each_part(|_, _| first);
        }
        let lanes = self.lanes();
        let step_type = self.skeleton.func.type_of(ctx, step);
        let phi = self.add_phi(first);
        let mut parts = Parts::from_elem(phi.into(), 1);
        for part in 1..=self.stage.width.parts {
            let mut setup = self.in_setup();
            let distance = emit(
                &mut setup,
                Op::Binary(BinaryOp::Mul),
                step_type,
                &[step, ctx.int(step_type, (part * lanes).into())],
            );
            let distance = splat(&mut setup, distance, lanes);
            parts.push(advance(&mut self.cursor(node), phi.into(), distance));
        }
        // The one after the last part is where the next vector iteration starts.
        self.inductions.extend(parts.pop().map(|next| (phi, next)));
        parts
    }

    fn write_exit_test(&mut self, node: &Node) {
        let masks = self.vectors[node.operands[0]].clone();
        let bits = Type::int(self.lanes());
        let mut cursor = self.cursor(node);
        let any = masks[1..]
            .iter()
            .fold(masks[0], |any, &mask| cursor.binary(BinaryOp::Or, any, mask));
        let any = cursor.cast(CastOp::Bitcast, any, bits);
        let leaves = cursor.icmp(IntPredicate::Ne, any, cursor.ctx.zero(bits));
        let exit = self.skeleton.add_block();
        let rest = self.skeleton.add_block();
        let branch = self.skeleton.branch(self.block, leaves, exit, rest);
        self.skeleton
            .func
            .set_branch_weights(self.skeleton.ctx, branch, &EXIT_WEIGHTS);
        self.early_exit = Some(exit);
        self.block = rest;
    }
}
