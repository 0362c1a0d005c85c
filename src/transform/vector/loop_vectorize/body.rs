//! Writing one round of the vector loop. Its branches become masks, which say for each lane whether it came that way.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::plan::{Plan, Role};
use super::rewrite::Prepared;
use crate::ir::{
    BinaryOp, Block, Context, Cursor, Edge, Flags, Function, Inst, IntPredicate, Op, Position, Type, Value,
};
use crate::transform::utils::fold::{emit, shuffle, splat};
use crate::transform::utils::lanes::{lane_operands, lane_wise};

/// The vectors of one value in a round.
pub(super) type Parts = SmallVec<[Value; 2]>;

pub(super) struct Widener<'a> {
    pub ctx: &'a Context,
    pub func: &'a mut Function,
    pub plan: &'a Plan,
    pub prepared: Prepared,
    pub setup: Block,
    pub body: Block,
    /// How many iterations the rounds so far have stood for.
    pub index: Inst,
    /// The place of the edge into the scalar loop among the predecessors of its header.
    pub entry: usize,
    pub vectors: FxHashMap<Value, Parts>,
    pub masks: FxHashMap<Block, Parts>,
    /// The records that a group has loaded, by its first member, until a store comes.
    pub records: FxHashMap<Inst, Parts>,
}

impl Widener<'_> {
    pub fn at_end(&mut self, block: Block) -> Cursor<'_> {
        Cursor::new(self.func, self.ctx, Position::End(block))
    }

    /// A cursor in the vector loop, for the work of `inst`.
    pub fn in_body(&mut self, inst: Inst) -> Cursor<'_> {
        let location = self.func.location(inst);
        Cursor {
            location,
            ..self.at_end(self.body)
        }
    }

    pub fn vector_type(&self, element: Type) -> Type {
        self.ctx.vector_type(element, self.plan.lanes)
    }

    fn set_phi(&mut self, phi: Inst, first: Value, next: Value) {
        for (edge, value) in [
            (
                Edge {
                    from: self.setup,
                    index: 0,
                },
                first,
            ),
            (
                Edge {
                    from: self.body,
                    index: 1,
                },
                next,
            ),
        ] {
            self.func.set_operand(phi, self.func.edge_target(edge).1, value);
        }
    }

    /// The vectors of a value. One from outside the loop is the same in every lane.
    pub fn parts(&mut self, value: Value) -> Parts {
        if !self.vectors.contains_key(&value) {
            let lanes = self.plan.lanes;
            let vector = splat(&mut self.at_end(self.setup), value, lanes);
            self.vectors
                .insert(value, Parts::from_elem(vector, self.plan.parts as usize));
        }
        self.vectors[&value].clone()
    }

    pub fn fill_body(&mut self, branch: Inst) {
        let (ctx, plan) = (self.ctx, self.plan);
        for reduction in &plan.reductions {
            let ty = self.vector_type(self.func.ty(reduction.phi));
            let phis = (0..plan.parts)
                .map(|_| self.func.add_phi(self.body, ty).into())
                .collect();
            self.vectors.insert(reduction.phi.into(), phis);
        }
        for &(inst, role) in &plan.steps {
            let parts = match role {
                Role::Counter(counter) => self.widen_counter(inst, counter.step),
                Role::Access if self.func.ty(inst) == Type::VOID => self.widen_store(inst),
                Role::Access => self.widen_load(inst),
                Role::Blend => self.widen_blend(inst),
                Role::Carried => self.widen_carried(inst, self.func.operand(inst, 1 - self.entry)),
                Role::LaneWise => self.widen_operation(inst),
            };
            self.vectors.insert(inst.into(), parts);
        }
        for reduction in &plan.reductions {
            let ty = self.func.ty(reduction.phi);
            let neutral = self.parts(reduction.combiner.neutral(ctx, ty))[0];
            for (phi, next) in self
                .parts(reduction.phi.into())
                .into_iter()
                .zip(self.parts(reduction.next.into()))
            {
                self.set_phi(phi.as_inst().expect("a total is a phi"), neutral, next);
            }
        }
        let (index, end) = (self.index, self.prepared.vector_trips);
        let mut cursor = self.at_end(self.body);
        let next = cursor.binary_with(
            BinaryOp::Add,
            Flags::NUW,
            index.into(),
            ctx.int(Type::I64, plan.round().into()),
        );
        let is_last = cursor.icmp(IntPredicate::Eq, next, end);
        self.func.set_operand(branch, 0, is_last);
        self.set_phi(index, ctx.zero(Type::I64), next);
    }

    /// Which iteration of a part a lane holds, and so also the reverse.
    pub fn lane_of(&self, iteration: u32) -> u32 {
        if self.plan.is_reversed {
            self.plan.lanes - 1 - iteration
        } else {
            iteration
        }
    }

    fn widen_counter(&mut self, inst: Inst, step: i64) -> Parts {
        let (ctx, lanes, element) = (self.ctx, self.plan.lanes, self.func.ty(inst));
        let (ty, after) = (self.vector_type(element), |count: u32| {
            ctx.int(element, i128::from(step) * i128::from(count))
        });
        let offsets: SmallVec<[Value; 16]> = (0..lanes).map(|lane| after(self.lane_of(lane))).collect();
        let start = self.parts(self.prepared.starts[&inst])[0];
        let operands = [start, ctx.aggregate(ty, &offsets)];
        let first = emit(&mut self.at_end(self.setup), Op::Binary(BinaryOp::Add), ty, &operands);
        let phi = self.func.add_phi(self.body, ty);
        let mut parts = Parts::from_elem(phi.into(), 1);
        for part in 1..=self.plan.parts {
            parts.push(
                self.in_body(inst)
                    .binary(BinaryOp::Add, phi.into(), ctx.splat(ty, after(part * lanes))),
            );
        }
        let next = parts.pop().expect("the next round's vector comes last");
        self.set_phi(phi, first, next);
        parts
    }

    /// The vectors of a phi that takes the value of `next`: each lane has what the one below has there.
    fn widen_carried(&mut self, phi: Inst, next: Value) -> Parts {
        let (lanes, start) = (self.plan.lanes, self.func.operand(phi, self.entry));
        let (first, nexts) = (self.parts(start)[0], self.parts(next));
        let before = self.func.add_phi(self.body, self.vector_type(self.func.ty(phi)));
        self.set_phi(before, first, nexts[nexts.len() - 1]);
        let mut cursor = self.in_body(phi);
        let pairs = std::iter::once(before.into()).chain(nexts.iter().copied()).zip(&nexts);
        pairs
            .map(|(low, &high)| shuffle(&mut cursor, low, Some(high), (lanes - 1..2 * lanes - 1).map(Some)))
            .collect()
    }

    /// `chosen` in the lanes of `mask`, and elsewhere `otherwise`.
    pub fn blend(&mut self, inst: Inst, mask: Option<Parts>, chosen: Parts, otherwise: &[Value]) -> Parts {
        let Some(mask) = mask else { return chosen };
        let mut cursor = self.in_body(inst);
        (0..mask.len())
            .map(|part| cursor.select(mask[part], chosen[part], otherwise[part]))
            .collect()
    }

    fn widen_blend(&mut self, phi: Inst) -> Parts {
        let mut blended = self.parts(self.func.operand(phi, 0));
        for slot in 1..self.func.operands(phi).len() {
            let mask = self.edge_mask(self.func.pred_edge(self.func.block_of(phi), slot));
            let chosen = self.parts(self.func.operand(phi, slot));
            blended = self.blend(phi, mask, chosen, &blended);
        }
        blended
    }

    /// The lanes that run a block; none if all do. The recursion is bounded by the blocks of the loop.
    pub fn block_mask(&mut self, block: Block) -> Option<Parts> {
        if self.plan.branches.contains(&block) && !self.masks.contains_key(&block) {
            let (end, always) = (self.func.terminator(block), self.parts(Value::TRUE));
            let mut mask = self.edge_mask(self.func.pred_edge(block, 0))?;
            for slot in 1..self.func.preds(block).len() {
                let other = self.edge_mask(self.func.pred_edge(block, slot));
                mask = self.blend(end, other, always.clone(), &mask);
            }
            self.masks.insert(block, mask);
        }
        self.masks.get(&block).cloned()
    }

    fn edge_mask(&mut self, edge: Edge) -> Option<Parts> {
        let (end, reached) = (self.func.terminator(edge.from), self.block_mask(edge.from));
        if self.func.op(end) != Op::Branch {
            return reached;
        }
        let [mut taken, always, never] =
            [self.func.operand(end, 0), Value::TRUE, Value::FALSE].map(|it| self.parts(it));
        if edge.index == 1 {
            taken
                .iter_mut()
                .for_each(|part| *part = self.in_body(end).binary(BinaryOp::Xor, *part, always[0]));
        }
        // The condition may be poison in the lanes that do not get here, which a plain `and` would pass on.
        Some(self.blend(end, reached, taken, &never))
    }

    fn widen_operation(&mut self, inst: Inst) -> Parts {
        let scalars = SmallVec::<[Value; 3]>::from(lane_operands(self.ctx, self.func, inst));
        let operands: SmallVec<[Parts; 3]> = scalars.into_iter().map(|operand| self.parts(operand)).collect();
        // A lane's total may wrap where the whole did not.
        let is_total = self
            .plan
            .reductions
            .iter()
            .any(|reduction| reduction.members.contains(&inst));
        let flags = self.func.flags(inst) - if is_total { Flags::POISONING } else { Flags::empty() };
        let count = self.plan.parts as usize;
        let mut cursor = self.in_body(inst);
        let part = |part: usize| {
            let vectors: SmallVec<[Value; 3]> = operands.iter().map(|parts| parts[part]).collect();
            lane_wise(&mut cursor, inst, flags, &vectors)
        };
        (0..count).map(part).collect()
    }
}
