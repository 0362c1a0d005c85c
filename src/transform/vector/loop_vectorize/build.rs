//! Building the graph, backwards from what the loop does and leaves. Both ways of a branch run, and masks say for each
//! lane whether it came that way. The recursion is bounded by the size of a loop that is examined.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::exits::EarlyExit;
use super::graph::{Carried, Graph, Home, Kind, NodeId, Role, ScalarPart};
use crate::analysis::cost::VectorCosts;
use crate::analysis::loop_access::LoopAccesses;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::motion::is_safe_to_speculate;
use crate::analysis::scev::Scev;
use crate::ir::{
    BinaryOp, Block, Context, DomTree, Edge, Function, Inst, InstView, IntPredicate, Intrinsic, Op, Type, Value,
};
use crate::transform::utils::lanes::{lane_bytes, lane_operands};
use crate::transform::vector::skeleton::LoopEnds;

pub(super) type Built<T = NodeId> = Result<T, &'static str>;

/// The most cases of a switch that becomes masks.
const MAX_CASES: usize = 8;

/// How control runs through one iteration, exits aside.
pub(super) struct Body<'a> {
    pub func: &'a Function,
    pub dom: &'a DomTree,
    pub loops: &'a LoopInfo,
    pub this: Loop,
    pub ends: LoopEnds,
}

impl Body<'_> {
    /// Whether only some iterations run a block.
    pub fn is_conditional(&self, block: Block) -> bool {
        !self.dom.dominates(block, self.ends.latch)
    }

    /// Whether one iteration can run `first` and then `second`.
    pub fn may_follow(&self, first: Inst, second: Inst) -> bool {
        let (from, to) = (self.func.block_of(first), self.func.block_of(second));
        if from == to {
            return self.func.comes_before(first, second);
        }
        let mut reached = SmallVec::<[Block; 16]>::from_elem(from, 1);
        for &block in &self.loops.blocks(self.this)[1..] {
            if self.func.preds(block).iter().any(|pred| reached.contains(pred)) {
                reached.push(block);
            }
        }
        reached.contains(&to)
    }

    /// Whether each whole iteration runs at least one of `insts`.
    pub fn always_runs_one_of(&self, insts: impl Iterator<Item = Inst>) -> bool {
        let mut covered: SmallVec<[Block; 16]> = insts.map(|inst| self.func.block_of(inst)).collect();
        for &block in self
            .loops
            .blocks(self.this)
            .iter()
            .rev()
            .filter(|&&block| block != self.ends.latch)
        {
            let mut inside = self
                .func
                .succs(block)
                .iter()
                .filter(|&&succ| self.loops.contains(self.this, succ));
            if inside.all(|succ| covered.contains(succ)) {
                covered.push(block);
            }
        }
        covered.contains(&self.ends.header)
    }
}

/// What is known of a loop before its graph is built.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub ctx: &'a Context,
    pub body: &'a Body<'a>,
    pub costs: &'a VectorCosts<'a>,
    pub accesses: &'a LoopAccesses,
    pub early_exits: &'a [EarlyExit],
    pub has_variable_strides: bool,
}

pub(super) struct Builder<'a, 's> {
    pub ctx: &'a Context,
    pub func: &'a Function,
    pub body: &'a Body<'a>,
    pub scev: &'a mut Scev<'s>,
    pub costs: &'a VectorCosts<'a>,
    pub accesses: &'a LoopAccesses,
    pub early_exits: &'a [EarlyExit],
    /// Whether a load may move by a variable that is not assumed to be one element.
    pub has_variable_strides: bool,
    pub graph: Graph,
    pub values: FxHashMap<Value, NodeId>,
    /// The node for the number that each checked operation gives.
    pub checked_results: FxHashMap<Inst, NodeId>,
    pub masks: FxHashMap<Block, Option<NodeId>>,
    /// For each carried value whose next one has no node yet, its position and that value.
    pub unfinished: Vec<(usize, Value)>,
}

impl<'a, 's> Builder<'a, 's> {
    pub fn new(setting: Setting<'a>, scev: &'a mut Scev<'s>) -> Self {
        Self {
            ctx: setting.ctx,
            func: setting.body.func,
            body: setting.body,
            scev,
            costs: setting.costs,
            accesses: setting.accesses,
            early_exits: setting.early_exits,
            has_variable_strides: setting.has_variable_strides,
            graph: Graph::default(),
            values: FxHashMap::default(),
            checked_results: FxHashMap::default(),
            masks: FxHashMap::default(),
            unfinished: Vec::new(),
        }
    }

    /// Builds the graph for the stores, for the phis `carried`, and for `results`, but leaves `scalars` as they are.
    pub fn build(mut self, carried: &[Inst], results: &[Inst], scalars: ScalarPart) -> Built<Graph> {
        self.add_phis(carried.iter().copied().filter(|&phi| !scalars.contains(phi)))?;
        if !scalars.is_empty() {
            self.add_scalar_part(scalars)?;
        }
        self.add_exit_test()?;
        self.add_stores()?;
        for &inst in results {
            let node = self.result_of(inst)?;
            self.graph.results.push((inst, node));
        }
        self.finish()
    }

    /// Builds the graph for some phis alone.
    pub fn build_phis(mut self, carried: &[Inst]) -> Built<Graph> {
        self.add_phis(carried.iter().copied())?;
        self.finish()
    }

    fn add_phis(&mut self, carried: impl Iterator<Item = Inst>) -> Built<()> {
        for phi in carried {
            let next = self
                .func
                .phi_value(phi, self.body.ends.latch)
                .ok_or("it has several back edges")?;
            let node = self.add_carried(phi, Home::Phi(phi), next);
            self.values.insert(phi.into(), node);
        }
        Ok(())
    }

    fn finish(mut self) -> Built<Graph> {
        while let Some((position, next)) = self.unfinished.pop() {
            self.graph.carried[position].next = self.node_of(next)?;
        }
        Ok(self.graph)
    }

    pub fn add_carried(&mut self, inst: Inst, home: Home, next: Value) -> NodeId {
        let position = self.graph.carried.len();
        let node = self.graph.add(Kind::Carried(position), self.func.ty(inst), &[], inst);
        self.graph.carried.push(Carried {
            node,
            next: node,
            home,
            role: Role::Unknown,
        });
        self.unfinished.push((position, next));
        node
    }

    fn add_exit_test(&mut self) -> Built<()> {
        let mut any = None;
        for &EarlyExit { block, stays } in self.early_exits {
            let branch = self.func.terminator(block);
            let condition = self.node_of(stays.condition)?;
            let leaves = if stays.truth { self.not(condition)? } else { condition };
            let reached = self.block_mask(block)?;
            let leaves = self.and(reached, leaves)?;
            // Lanes after the first that leaves compute on anything, and must not hide that one.
            let leaves = self.graph.add(Kind::Synthetic(Op::Freeze), Type::I1, &[leaves], branch);
            any = Some(match any {
                Some(any) => self.binary(BinaryOp::Or, any, leaves),
                None => leaves,
            });
        }
        if let Some(any) = any {
            self.graph
                .add(Kind::ExitTest, Type::I1, &[any], self.graph.nodes[any].inst);
        }
        Ok(())
    }

    pub fn node_of(&mut self, value: Value) -> Built {
        if let Some(&node) = self.values.get(&value) {
            return Ok(node);
        }
        let Body { loops, this, ends, .. } = *self.body;
        let ty = self.func.type_of(self.ctx, value);
        let node = match value.as_inst().filter(|_| !loops.is_invariant(self.func, this, value)) {
            None => self
                .graph
                .add(Kind::Invariant(value), ty, &[], self.func.terminator(ends.latch)),
            Some(inst) => self.add_inst(inst)?,
        };
        self.values.insert(value, node);
        Ok(node)
    }

    fn add_inst(&mut self, inst: Inst) -> Built {
        let (ctx, func) = (self.ctx, self.func);
        let ty = func.ty(inst);
        let is_header_phi = func.op(inst) == Op::Phi && func.block_of(inst) == self.body.ends.header;
        if (ty != Type::I1 || is_header_phi)
            && let Some(recurrence) = self.scev.recurrence_of(func, inst.into(), self.body.this)
        {
            return Ok(self.graph.add(Kind::Induction(recurrence), ty, &[], inst));
        }
        match func.op(inst) {
            Op::Load(_) => return self.add_load(inst),
            Op::Phi => return self.add_blend(inst),
            _ => {}
        }
        if let Some(node) = self.spell_out(inst)? {
            self.graph.spelt_out.push(inst);
            return Ok(node);
        }
        let scalars = lane_operands(ctx, func, inst);
        let fits_lane = |ty: Type| ty == Type::I1 || ty == Type::PTR || lane_bytes(ty).is_some();
        if scalars.is_empty() || !fits_lane(ty) || !scalars.iter().all(|&it| fits_lane(func.type_of(ctx, it))) {
            return Err("it computes with a type that has no vectors");
        }
        let operands = scalars
            .iter()
            .map(|&it| self.node_of(it))
            .collect::<Built<SmallVec<[_; 3]>>>()?;
        if func.op(inst) == Op::Select {
            return Ok(self.select(operands[0], operands[1], operands[2], inst));
        }
        // The target takes an amount from another block to be the same in all lanes.
        if let Some(amount) = shift_amount(ctx, func, inst)
            && !self.body.loops.is_invariant(func, self.body.this, amount)
            && amount
                .as_inst()
                .is_some_and(|source| func.block_of(source) != func.block_of(inst))
        {
            return Err("it shifts by an amount that another of its blocks computes");
        }
        let may_fault = !is_safe_to_speculate(ctx, func, inst);
        if may_fault && self.body.is_conditional(func.block_of(inst)) {
            return Err("an operation in a branch may fault on the other paths");
        }
        let node = self.graph.add(Kind::Operation, ty, &operands, inst);
        self.graph.nodes[node].may_fault = may_fault;
        Ok(node)
    }

    /// A phi where branches join: each lane chooses by the way that it came.
    fn add_blend(&mut self, phi: Inst) -> Built {
        let func = self.func;
        let mut blended = self.node_of(func.operand(phi, 0))?;
        for slot in 1..func.operands(phi).len() {
            let mask = self.edge_mask(func.pred_edge(func.block_of(phi), slot))?;
            let chosen = self.node_of(func.operand(phi, slot))?;
            blended = match mask {
                Some(mask) => self.select(mask, chosen, blended, phi),
                None => chosen,
            };
        }
        Ok(blended)
    }

    /// A choice whose condition is never a negation, so that like choices share it.
    pub fn select(&mut self, condition: NodeId, if_true: NodeId, if_false: NodeId, inst: Inst) -> NodeId {
        if if_true == if_false {
            return if_true;
        }
        let mask = &self.graph.nodes[condition];
        let is_negation = mask.kind == Kind::Synthetic(Op::Binary(BinaryOp::Xor));
        let operands = if is_negation {
            [mask.operands[0], if_false, if_true]
        } else {
            [condition, if_true, if_false]
        };
        self.graph.add(
            Kind::Synthetic(Op::Select),
            self.graph.nodes[if_true].ty,
            &operands,
            inst,
        )
    }

    fn binary(&mut self, op: BinaryOp, left: NodeId, right: NodeId) -> NodeId {
        self.graph.add(
            Kind::Synthetic(Op::Binary(op)),
            Type::I1,
            &[left, right],
            self.graph.nodes[left].inst,
        )
    }

    fn not(&mut self, mask: NodeId) -> Built {
        let always = self.node_of(Value::TRUE)?;
        Ok(self.binary(BinaryOp::Xor, mask, always))
    }

    /// The condition may be poison in the lanes that do not reach it, which a plain `and` would pass on.
    fn and(&mut self, reached: Option<NodeId>, condition: NodeId) -> Built {
        let Some(reached) = reached else { return Ok(condition) };
        let never = self.node_of(Value::FALSE)?;
        Ok(self.select(reached, condition, never, self.graph.nodes[condition].inst))
    }

    /// The lanes that are in any of some masks. None stands for all lanes.
    pub fn union(&mut self, masks: &[Option<NodeId>]) -> Option<NodeId> {
        let (&first, rest) = masks.split_first()?;
        let mut any = first?;
        for &mask in rest {
            any = self.binary(BinaryOp::Or, any, mask?);
        }
        Some(any)
    }

    /// The lanes that run a block; none if all do.
    pub fn block_mask(&mut self, block: Block) -> Built<Option<NodeId>> {
        if !self.body.is_conditional(block) {
            return Ok(None);
        }
        if let Some(&mask) = self.masks.get(&block) {
            return Ok(mask);
        }
        let mut edges = SmallVec::<[_; 4]>::new();
        for slot in 0..self.func.preds(block).len() {
            edges.push(self.edge_mask(self.func.pred_edge(block, slot))?);
        }
        let mask = self.union(&edges);
        self.masks.insert(block, mask);
        Ok(mask)
    }

    fn edge_mask(&mut self, edge: Edge) -> Built<Option<NodeId>> {
        let func = self.func;
        let Body { loops, this, .. } = *self.body;
        let reached = self.block_mask(edge.from)?;
        let end = func.terminator(edge.from);
        // No lane takes an exit.
        let ways = func.succs(edge.from).iter().filter(|&&succ| loops.contains(this, succ));
        if ways.count() == 1 {
            return Ok(reached);
        }
        let selector = self.node_of(func.operand(end, 0))?;
        let taken = match (func.op(end), edge.index) {
            (Op::Branch, 0) => selector,
            (Op::Branch, _) => self.not(selector)?,
            _ if func.operands(end).len() > MAX_CASES + 1 => return Err("a switch has too many cases"),
            (_, 0) => {
                let cases = (1..func.operands(end).len()).map(|case| self.is_case(selector, end, case).map(Some));
                let cases = cases.collect::<Built<SmallVec<[_; MAX_CASES]>>>()?;
                let any = self.union(&cases).ok_or("a switch has no cases")?;
                self.not(any)?
            }
            (_, case) => self.is_case(selector, end, case)?,
        };
        self.and(reached, taken).map(Some)
    }

    fn is_case(&mut self, selector: NodeId, switch: Inst, case: usize) -> Built {
        let constant = self.node_of(self.func.operand(switch, case))?;
        Ok(self.graph.add(
            Kind::Synthetic(Op::ICmp(IntPredicate::Eq)),
            Type::I1,
            &[selector, constant],
            switch,
        ))
    }
}

fn shift_amount(ctx: &Context, func: &Function, inst: Inst) -> Option<Value> {
    match (func.view(inst), func.intrinsic(ctx, inst)) {
        (InstView::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr, _, amount), _) => Some(amount),
        (_, Some(Intrinsic::FShl | Intrinsic::FShr)) => Some(func.operand(inst, 3)),
        _ => None,
    }
}
