//! Writing the new nest. With one lane its values are scalars, and that is all that sets unroll-and-jam apart.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::path::Segment;
use super::plan::Plan;
use crate::analysis::loops::Loop;
use crate::analysis::scev::Scev;
use crate::ir::{
    Align, BinaryOp, Block, Constant, Context, Cursor, Flags, Function, Inst, IntPredicate, Intrinsic, Md, MdKind,
    MdNode, MdOperand, MdSet, Op, Position, Type, Value,
};
use crate::transform::utils::clone::self_referring_node;
use crate::transform::utils::fold::{emit, splat};
use crate::transform::utils::lanes::{common_tag, lane_operands, lane_wise};
use crate::transform::utils::loops::{Expander, VECTORIZED, add_property};
use crate::transform::vector::memory::AccessWriter;
use crate::transform::vector::skeleton::{Bypass, Induction, Skeleton, Stage};

/// The formula of an access's address.
struct Address {
    start: Value,
    outer_stride: Option<Value>,
    inner_stride: Option<Value>,
    is_contiguous: bool,
}

/// What has been computed before the nest.
pub(super) struct Prepared {
    /// How many outer iterations the new nests may run.
    limit: Value,
    may_enter: Value,
    inductions: Vec<Induction>,
    addresses: Vec<Address>,
    /// The back edges that each inner loop takes.
    back_edges: FxHashMap<Loop, Value>,
}

pub(super) fn prepare(ctx: &Context, func: &mut Function, scev: &mut Scev<'_>, plan: &Plan) -> Prepared {
    let mut expander = Expander::new(Cursor::new(func, ctx, Position::End(plan.ends.preheader)));
    let nest = plan.dependences.nest();
    // A count that wraps to 0 here leaves all to the original.
    let limit = scev.offset(nest.back_edges(plan.root), i64::from(!plan.has_results));
    let limit = expander.integer(scev, limit);
    let limit = emit(&mut expander.cursor, Op::Freeze, Type::I64, &[limit]);
    let narrowest = plan.stages[plan.stages.len() - 1].iterations();
    let is_long = expander
        .cursor
        .icmp(IntPredicate::Uge, limit, ctx.int(Type::I64, narrowest.into()));
    let may_enter = plan.guards.expand(&mut expander, scev, is_long);
    let mut inductions = Vec::new();
    for &(phi, recurrence) in &plan.inductions {
        let start = expander.cursor.func.phi_value(phi, plan.ends.preheader);
        inductions.push(Induction {
            start: start.expect("the preheader leads to the header"),
            step: expander.integer(scev, recurrence.step),
        });
    }
    let mut addresses = Vec::new();
    for access in plan.accesses() {
        let inner = access.address.strides.iter().find(|&&(this, _)| this != plan.root);
        addresses.push(Address {
            start: expander.pointer(scev, access.address.start),
            outer_stride: access
                .address
                .stride(plan.root)
                .map(|stride| expander.integer(scev, stride)),
            inner_stride: inner.map(|&(_, stride)| expander.integer(scev, stride)),
            is_contiguous: plan.is_contiguous(scev, access),
        });
    }
    let mut back_edges = FxHashMap::default();
    for (inner, _) in plan.path.segments.iter().filter_map(|segment| segment.inner) {
        back_edges.insert(inner, expander.integer(scev, nest.back_edges(inner)));
    }
    Prepared {
        limit,
        may_enter,
        inductions,
        addresses,
        back_edges,
    }
}

/// Puts the new nests in front of the original.
pub(super) fn rewrite(ctx: &Context, func: &mut Function, plan: &Plan, prepared: &Prepared) -> Option<Bypass> {
    let mut skeleton = Skeleton::new(ctx, func, plan.ends, prepared.may_enter, prepared.limit, Vec::new());
    for &width in &plan.stages {
        let stage = skeleton.begin_stage(width, plan.stages.len() == 1);
        let mut writer = StageWriter {
            skeleton: &mut skeleton,
            plan,
            prepared,
            block: stage.header,
            stage: &stage,
            inner_index: None,
            values: FxHashMap::default(),
            scopes: Vec::new(),
        };
        let latch = writer.write();
        let finish = skeleton.close_stage_loop(&stage, latch);
        skeleton.end_stage(stage, finish, Vec::new());
    }
    let (done, state) = skeleton.join();
    for (&(phi, _), induction) in plan.inductions.iter().zip(&prepared.inductions) {
        let value = induction.after(&mut skeleton.at_end(done), state.index);
        skeleton.resume_with(phi, done, value);
    }
    if plan.has_results {
        return None;
    }
    Some(skeleton.bypass(done, state.index, prepared.limit, FxHashMap::default()))
}

struct StageWriter<'a, 'f> {
    skeleton: &'a mut Skeleton<'f>,
    plan: &'a Plan,
    prepared: &'a Prepared,
    stage: &'a Stage,
    /// Where the next instruction goes.
    block: Block,
    /// The iteration of the inner loop that is being written.
    inner_index: Option<Value>,
    /// What stands for each value in each part. One that does not vary is a scalar, in part 0.
    values: FxHashMap<(Value, u32), Value>,
    /// The alias scopes of each access.
    scopes: Vec<MdSet>,
}

impl StageWriter<'_, '_> {
    /// Writes the body of the outer loop, and gives its last block.
    fn write(&mut self) -> Block {
        self.declare_scopes();
        self.write_inductions();
        for segment in &self.plan.path.segments {
            match segment.inner {
                Some((inner, _)) => self.write_inner_loop(segment, self.prepared.back_edges[&inner]),
                None => self.write_insts(&segment.insts),
            }
        }
        self.block
    }

    fn cursor(&mut self) -> Cursor<'_> {
        self.skeleton.at_end(self.block)
    }

    fn is_needed(&self, inst: Inst) -> bool {
        self.plan.needed.contains(&inst.into())
    }

    /// The parts that have their own copy of an instruction, and the lanes of each.
    fn shape_of(&self, inst: Inst) -> (u32, u32) {
        let width = self.stage.width;
        if self.plan.varying.contains(&inst.into()) {
            (width.parts, width.lanes)
        } else {
            (1, 1)
        }
    }

    /// What stands for a value in one part, as a vector of `lanes` if there are several.
    fn operand(&mut self, value: Value, part: u32, lanes: u32) -> Value {
        let value = self.plan.path.resolve(value);
        if self.plan.varying.contains(&value) {
            return self.values[&(value, part)];
        }
        let scalar = self.values.get(&(value, 0)).copied().unwrap_or(value);
        if lanes == 1 {
            scalar
        } else {
            splat(&mut self.cursor(), scalar, lanes)
        }
    }

    /// Gives the accesses to each address a scope, which lasts as long as the dependences were tested for.
    fn declare_scopes(&mut self) {
        let ctx = self.skeleton.ctx;
        let accesses = self.plan.accesses();
        let class_of = |index: usize| {
            let is_same = |&other: &usize| accesses[other].address == accesses[index].address;
            (0..index).find(is_same).unwrap_or(index)
        };
        let list = |scopes: &[Md]| ctx.add_md(MdNode::tuple(scopes.iter().map(|&scope| MdOperand::Node(scope))));
        let domain = self_referring_node(ctx, []);
        // Only a store needs a scope, as two loads never conflict.
        let mut scopes = FxHashMap::default();
        let mut classes = Vec::new();
        for class in (0..accesses.len())
            .filter(|&index| accesses[index].writes)
            .map(class_of)
        {
            if !classes.contains(&class) {
                let scope = self_referring_node(ctx, [MdOperand::Node(domain)]);
                let argument = ctx.intern_constant(Constant::Metadata(MdOperand::Node(list(&[scope]))));
                self.cursor()
                    .intrinsic(Intrinsic::NoAliasScopeDecl, Type::VOID, &[argument]);
                scopes.insert(class, scope);
                classes.push(class);
            }
        }
        for (index, access) in accesses.iter().enumerate() {
            let is_apart_from = |class: usize| {
                let mut stores =
                    (0..accesses.len()).filter(|&other| accesses[other].writes && class_of(other) == class);
                stores.all(|store| self.plan.independent[index] >> store & 1 != 0)
            };
            let others: Vec<Md> = classes
                .iter()
                .filter(|&&class| is_apart_from(class))
                .map(|it| scopes[it])
                .collect();
            let mut set = common_tag(ctx, self.skeleton.func, std::iter::once(access.inst));
            if access.writes {
                set = ctx.md_set_with(set, MdKind::AliasScope, Some(list(&[scopes[&class_of(index)]])));
            }
            if !others.is_empty() {
                set = ctx.md_set_with(set, MdKind::NoAlias, Some(list(&others)));
            }
            self.scopes.push(set);
        }
    }

    /// The outer iteration that the first lane of a part stands for.
    fn first_iteration(&mut self, part: u32) -> Value {
        let index = self.stage.index.into();
        let offset = part * self.stage.width.lanes;
        if offset == 0 {
            index
        } else {
            self.cursor().binary_const(BinaryOp::Add, index, offset.into())
        }
    }

    fn write_inductions(&mut self) {
        let width = self.stage.width;
        let offsets: SmallVec<[u32; 16]> = (0..width.lanes).collect();
        for (&(phi, _), induction) in self.plan.inductions.iter().zip(&self.prepared.inductions) {
            if !self.is_needed(phi) {
                continue;
            }
            for part in 0..width.parts {
                let count = self.first_iteration(part);
                let value = match width.lanes {
                    1 => induction.after(&mut self.cursor(), count),
                    _ => induction.lanes_after(&mut self.cursor(), count, &offsets),
                };
                self.values.insert((phi.into(), part), value);
            }
        }
    }

    fn write_inner_loop(&mut self, segment: &Segment, back_edges: Value) {
        let ctx = self.skeleton.ctx;
        let before = self.block;
        let body = self.skeleton.add_block();
        self.skeleton.jump(before, body);
        let index = self.skeleton.func.add_phi(body, Type::I64);
        self.skeleton.set_incoming(index, before, ctx.zero(Type::I64));
        let mut phis = Vec::new();
        for inner in segment
            .phis
            .iter()
            .filter(|inner| self.plan.needed.contains(&inner.phi.into()))
        {
            let (parts, lanes) = self.shape_of(inner.phi);
            for part in 0..parts {
                let start = self.operand(inner.start, part, lanes);
                let ty = self.skeleton.func.type_of(ctx, start);
                let phi = self.skeleton.func.add_phi(body, ty);
                self.skeleton.set_incoming(phi, before, start);
                self.values.insert((inner.phi.into(), part), phi.into());
                phis.push((phi, inner.next, part, lanes));
            }
        }
        self.block = body;
        self.inner_index = Some(index.into());
        self.write_insts(&segment.insts);
        self.inner_index = None;

        let mut cursor = self.cursor();
        let next = cursor.binary_const(BinaryOp::Add, index.into(), 1);
        let is_last = cursor.icmp(IntPredicate::Eq, index.into(), back_edges);
        let after = self.skeleton.add_block();
        self.skeleton.branch(body, is_last, after, body);
        self.skeleton.set_incoming(index, body, next);
        for (phi, next, part, lanes) in phis {
            let next = self.operand(next, part, lanes);
            self.skeleton.set_incoming(phi, body, next);
        }
        if self.stage.width.lanes > 1 {
            add_property(ctx, self.skeleton.func, body, VECTORIZED, Some(1));
        }
        self.block = after;
    }

    /// Writes each part's copy of the instructions in turn.
    fn write_insts(&mut self, insts: &[Inst]) {
        for part in 0..self.stage.width.parts {
            for &inst in insts {
                let (parts, lanes) = self.shape_of(inst);
                if !self.is_needed(inst) || part >= parts {
                    continue;
                }
                let value = match self.plan.accesses().iter().position(|access| access.inst == inst) {
                    Some(access) => self.write_access(access, part, lanes),
                    None => Some(self.write_operation(inst, part, lanes)),
                };
                self.values.extend(value.map(|value| ((inst.into(), part), value)));
            }
        }
    }

    fn write_operation(&mut self, inst: Inst, part: u32, lanes: u32) -> Value {
        let func = &*self.skeleton.func;
        let (op, flags, ty, location) = (func.op(inst), func.flags(inst), func.ty(inst), func.location(inst));
        let scalars: SmallVec<[Value; 4]> = match lanes {
            1 => func.operands(inst).into(),
            _ => lane_operands(self.skeleton.ctx, func, inst).into(),
        };
        let operands: SmallVec<[Value; 4]> = scalars.iter().map(|&it| self.operand(it, part, lanes)).collect();
        let mut cursor = Cursor {
            location,
            ..self.cursor()
        };
        match lanes {
            1 => cursor.insert(op, flags, ty, &operands).into(),
            _ => lane_wise(&mut cursor, inst, flags, &operands),
        }
    }

    /// Writes a load and gives its value, or writes a store.
    fn write_access(&mut self, access: usize, part: u32, lanes: u32) -> Option<Value> {
        let ctx = self.skeleton.ctx;
        let inst = self.plan.accesses()[access].inst;
        let func = &*self.skeleton.func;
        let (element, location) = (func.ty(inst), func.location(inst));
        let align = func.op(inst).access().map_or(Align::ONE, |it| it.align);
        let stored = (element == Type::VOID).then(|| func.operand(inst, 0));
        let stored = stored.map(|value| self.operand(value, part, lanes));
        let is_whole = lanes == 1 || self.prepared.addresses[access].is_contiguous;
        let addresses = self.addresses(access, part * lanes, if is_whole { 1 } else { lanes });
        let metadata = self.scopes[access];
        let mut writer = AccessWriter {
            cursor: &mut Cursor {
                location,
                ..self.cursor()
            },
            align,
            metadata,
        };
        match stored {
            Some(value) if is_whole => writer.store(value, addresses[0]),
            Some(value) => writer.scatter(value, &addresses),
            None if lanes == 1 => return Some(writer.load(element, addresses[0])),
            None if is_whole => return Some(writer.load(ctx.vector_type(element, lanes), addresses[0])),
            None => return Some(writer.gather(element, &addresses)),
        }
        None
    }

    /// An access's addresses in `count` outer iterations, from the one that is `first` after the stage's index.
    fn addresses(&mut self, access: usize, first: u32, count: u32) -> SmallVec<[Value; 8]> {
        let formula = &self.prepared.addresses[access];
        let moves = [
            formula.outer_stride.zip(Some(self.stage.index.into())),
            formula.inner_stride.zip(self.inner_index),
        ];
        let mut cursor = self.cursor();
        let mut start = formula.start;
        for (step, count) in moves.into_iter().flatten() {
            start = Induction { start, step }.after(&mut cursor, count);
        }
        let address_in = |iteration: u32| match formula.outer_stride {
            Some(stride) if iteration > 0 => {
                let iteration = cursor.ctx.int(Type::I64, iteration.into());
                let offset = emit(&mut cursor, Op::Binary(BinaryOp::Mul), Type::I64, &[stride, iteration]);
                cursor.ptr_add(start, offset, 1, Flags::empty())
            }
            _ => start,
        };
        (first..first + count).map(address_in).collect()
    }
}
