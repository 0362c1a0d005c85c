//! Writing what runs one lane after another: chains, and the scalar part of a distributed loop.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::emit::{Parts, StageWriter};
use super::graph::{Chain, Home, Kind, Node, NodeId, Role};
use crate::ir::{Cursor, Inst, Op, Type, Value};
use crate::transform::utils::fold::emit;
use crate::transform::utils::lanes::lane_wise;
use crate::transform::vector::skeleton::Induction;

/// What stands for each value of the loop in one iteration. Anything that is absent stands for itself.
type Copies = FxHashMap<Value, Value>;

impl StageWriter<'_, '_> {
    pub fn write_chain(&mut self, node: &Node, chain: &Chain) -> Parts {
        let ctx = self.skeleton.ctx;
        let lanes = self.lanes();
        let phi = self.add_phi(self.starts[chain.carried]);
        let mut carried = Value::from(phi);
        let parts = self.each_part(|this, part| {
            let mut vector = ctx.poison(ctx.vector_type(node.ty, lanes));
            for lane in 0..lanes {
                carried = this.write_links(chain, carried, part, lane);
                vector = this.cursor(node).insert_element(vector, carried, lane);
            }
            vector
        });
        self.inductions.push((phi, carried));
        parts
    }

    /// Advances a chain's value by the iteration of one lane.
    fn write_links(&mut self, chain: &Chain, carried: Value, part: usize, lane: u32) -> Value {
        let graph = &self.plan.graph;
        let mut scalars = SmallVec::<[(NodeId, Value); 8]>::from_elem((graph.carried[chain.carried].node, carried), 1);
        let mut result = carried;
        for &link in &chain.links {
            let node = &graph.nodes[link];
            let mut operands = SmallVec::<[Value; 3]>::new();
            for &operand in &node.operands {
                operands.push(
                    match (
                        scalars.iter().find(|&&(id, _)| id == operand),
                        graph.nodes[operand].kind,
                    ) {
                        (Some(&(_, scalar)), _) | (_, Kind::Invariant(scalar)) => scalar,
                        (None, _) => {
                            let vector = self.vectors[operand][part];
                            self.cursor(node).extract_element(vector, lane)
                        }
                    },
                );
            }
            let cursor = &mut self.cursor(node);
            result = match node.kind {
                Kind::Synthetic(op) => emit(cursor, op, node.ty, &operands),
                _ => lane_wise(cursor, node.inst, cursor.func.flags(node.inst), &operands),
            };
            scalars.push((link, result));
        }
        result
    }

    /// Copies the scalar part once for each iteration.
    pub fn write_scalar_part(&mut self, node: &Node) {
        let graph = &self.plan.graph;
        let mut copies = Copies::default();
        let mut phis = Vec::new();
        for (position, carried) in graph.carried.iter().enumerate() {
            if let (Role::Distributed, Home::Phi(original)) = (carried.role, carried.home) {
                let copy = self.add_phi(self.starts[position]);
                copies.insert(original.into(), copy.into());
                phis.push((carried.node, original, copy));
            }
        }
        // An induction variable is worked out once, and its other lanes lie at fixed distances from that.
        let mut inductions = FxHashMap::default();
        for &(_, input) in &graph.scalar_part.inputs {
            if let Kind::Induction(recurrence) = graph.nodes[input].kind {
                let (induction, index) = (self.prepared.induction(recurrence), self.stage.index.into());
                let start = induction.after(&mut self.cursor(node), index);
                inductions.insert(input, Induction { start, ..induction });
            }
        }
        // What each store has written in each iteration.
        let mut stored = FxHashMap::default();
        for iteration in 0..self.stage.width.iterations() {
            for &(value, input) in &graph.scalar_part.inputs {
                let scalar = self.input_in(node, input, inductions.get(&input), iteration);
                copies.insert(value, scalar);
            }
            for &inst in &graph.scalar_part.insts {
                let forward = graph.scalar_part.forwards.iter().find(|forward| forward.load == inst);
                let source = forward.and_then(|it| stored.get(&(it.store, iteration.checked_sub(it.distance)?)));
                let copy = match source {
                    Some(&value) => value,
                    None => self.copy_inst(inst, &copies),
                };
                copies.insert(inst.into(), copy);
                if let Op::Store(_) = self.skeleton.func.op(inst) {
                    stored.insert((inst, iteration), copy_of(&copies, self.skeleton.func.operand(inst, 0)));
                }
            }
            let next_of = |&(_, original, _): &(NodeId, Inst, Inst)| {
                let next = self.skeleton.func.phi_value(original, self.plan.ends.latch);
                (
                    original.into(),
                    copy_of(&copies, next.expect("the latch leads to the header")),
                )
            };
            let nexts: SmallVec<[(Value, Value); 4]> = phis.iter().map(next_of).collect();
            copies.extend(nexts);
        }
        for (carried, original, copy) in phis {
            let last = copy_of(&copies, original.into());
            self.inductions.push((copy, last));
            self.last_scalars.insert(carried, last);
        }
    }

    /// What an input of the scalar part is in one of the iterations that run together.
    fn input_in(&mut self, node: &Node, input: NodeId, induction: Option<&Induction>, iteration: u32) -> Value {
        if let Some(induction) = induction {
            let count = self.skeleton.ctx.int(Type::I64, iteration.into());
            return induction.after(&mut self.cursor(node), count);
        }
        let lanes = self.lanes();
        match self.plan.graph.nodes[input].kind {
            Kind::Invariant(value) => value,
            _ => {
                let vector = self.vectors[input][(iteration / lanes) as usize];
                self.cursor(node).extract_element(vector, iteration % lanes)
            }
        }
    }

    /// The copy has no attachments, as alias scopes may speak of single iterations.
    fn copy_inst(&mut self, inst: Inst, copies: &Copies) -> Value {
        let func = &*self.skeleton.func;
        let (op, flags, ty) = (func.op(inst), func.flags(inst), func.ty(inst));
        let operands: SmallVec<[Value; 4]> = func.operands(inst).iter().map(|&it| copy_of(copies, it)).collect();
        let mut cursor = Cursor {
            location: func.location(inst),
            ..self.skeleton.at_end(self.block)
        };
        cursor.insert(op, flags, ty, &operands).into()
    }
}

fn copy_of(copies: &Copies, value: Value) -> Value {
    copies.get(&value).copied().unwrap_or(value)
}
