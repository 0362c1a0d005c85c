//! Writing the new nest. With one lane its values are scalars, and that is all that sets unroll-and-jam apart.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::choose::STRIP_ITERATIONS;
use super::path::Segment;
use super::plan::{Form, Plan};
use super::scopes;
use crate::analysis::loops::Loop;
use crate::analysis::scev::Scev;
use crate::ir::{
    Align, BinaryOp, Block, Context, Cursor, Flags, Function, Inst, IntPredicate, Intrinsic, MdSet, Op, Position, Type,
    Value,
};
use crate::transform::utils::fold::{emit, splat};
use crate::transform::utils::lanes::{common_tag, lane_operands, lane_wise};
use crate::transform::utils::loops::{Expander, VECTORIZED, add_property};
use crate::transform::vector::memory::AccessWriter;
use crate::transform::vector::skeleton::{Bypass, Entry, Induction, Skeleton, Stage, Width};

/// The formula of an access's address.
struct Address {
    start: Value,
    outer_stride: Option<Value>,
    inner_stride: Option<Value>,
    is_contiguous: bool,
}

/// What has been computed before the nest.
pub(super) struct Prepared {
    entry: Entry,
    inductions: Vec<Induction>,
    addresses: Vec<Address>,
    /// The back edges that each inner loop takes, in the first outer iteration.
    back_edges: FxHashMap<Loop, Value>,
}

pub(super) fn prepare(ctx: &Context, func: &mut Function, scev: &mut Scev<'_>, plan: &Plan) -> Prepared {
    let mut expander = Expander::new(Cursor::new(func, ctx, Position::End(plan.ends.preheader)));
    let nest = plan.dependences.nest();
    let limit = expander.integer(scev, plan.limit);
    let limit = emit(&mut expander.cursor, Op::Freeze, Type::I64, &[limit]);
    let mut entry = Entry::new(&mut expander.cursor, limit, plan.stages[plan.stages.len() - 1]);
    entry.guards_pass = plan.guards.expand(&mut expander, scev);
    let mut inductions = Vec::new();
    for &(phi, recurrence) in &plan.inductions {
        let start = expander.cursor.func.phi_value(phi, plan.ends.preheader);
        inductions.push(Induction {
            start: start.expect("the preheader leads to the header"),
            step: expander.step(scev, recurrence.step),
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
            inner_stride: inner.map(|&(_, stride)| expander.step(scev, stride)),
            is_contiguous: plan.is_contiguous(scev, access),
        });
    }
    let mut back_edges = FxHashMap::default();
    for (inner, _) in plan.path.segments.iter().filter_map(|segment| segment.inner) {
        back_edges.insert(inner, expander.integer(scev, nest.count(inner).first));
    }
    Prepared {
        entry,
        inductions,
        addresses,
        back_edges,
    }
}

/// Puts the new nests in front of the original.
pub(super) fn rewrite(ctx: &Context, func: &mut Function, plan: &Plan, prepared: &Prepared) -> Option<Bypass> {
    let mut skeleton = Skeleton::new(ctx, func, plan.ends, prepared.entry, Vec::new());
    for &width in &plan.stages {
        let width = match plan.form {
            Form::Strips(_) => Width { lanes: 1, parts: 1 },
            Form::Jammed | Form::Triangle => width,
        };
        let stage = skeleton.begin_stage(width, plan.stages.len() == 1);
        let mut writer = StageWriter {
            skeleton: &mut skeleton,
            plan,
            prepared,
            block: stage.header,
            stage: &stage,
            outer_index: stage.index.into(),
            inner_index: None,
            values: FxHashMap::default(),
            scopes: Vec::new(),
        };
        let finish = writer.write();
        skeleton.end_stage(stage, finish, Vec::new());
    }
    let (done, state) = skeleton.join();
    for (&(phi, _), induction) in plan.inductions.iter().zip(&prepared.inductions) {
        let value = induction.after(&mut skeleton.at_end(done), state.index);
        skeleton.resume_with(phi, done, value);
    }
    if plan.leaves_last {
        return None;
    }
    Some(skeleton.bypass(done, state.index, prepared.entry.limit, FxHashMap::default()))
}

struct StageWriter<'a, 'f> {
    skeleton: &'a mut Skeleton<'f>,
    plan: &'a Plan,
    prepared: &'a Prepared,
    stage: &'a Stage,
    /// Where the next instruction goes.
    block: Block,
    /// The first outer iteration that is being written.
    outer_index: Value,
    /// The iteration of the inner loop that is being written.
    inner_index: Option<Value>,
    /// What stands for each value in each part. One that does not vary is a scalar, in part 0.
    values: FxHashMap<(Value, u32), Value>,
    /// The alias scopes of each access. There are none where they do not hold.
    scopes: Vec<MdSet>,
}

impl StageWriter<'_, '_> {
    /// Writes the outer loop, and gives the block after it.
    fn write(&mut self) -> Block {
        let plan = self.plan;
        self.scopes = scopes::declare(&mut self.cursor(), plan);
        match &plan.form {
            Form::Strips(bodies) => return self.write_strips(bodies),
            Form::Jammed => self.write_jammed(),
            Form::Triangle => self.write_triangle(),
        }
        self.skeleton.close_stage_loop(self.stage, self.block)
    }

    fn write_jammed(&mut self) {
        self.write_inductions();
        for segment in &self.plan.path.segments {
            self.write_segment(segment, |this| this.write_insts(&segment.insts));
        }
    }

    /// Writes what `body` writes, in the segment's loop if it has one.
    fn write_segment(&mut self, segment: &Segment, body: impl FnOnce(&mut Self)) {
        match segment.inner {
            Some((inner, _)) => self.write_inner_loop(segment, self.prepared.back_edges[&inner], body),
            None => body(self),
        }
    }

    /// Gives each segment a loop of its own over the strip, inside the inner loop if it has one.
    fn write_strips(&mut self, bodies: &[Vec<Inst>]) -> Block {
        let (first, end) = (self.outer_index, self.stage.end);
        let mut cursor = self.cursor();
        let left = cursor.binary(BinaryOp::Sub, end, first);
        let most = cursor.ctx.int(Type::I64, STRIP_ITERATIONS.into());
        let length = cursor.intrinsic(Intrinsic::UMin, Type::I64, &[left, most]).into();
        let next = cursor.binary_with(BinaryOp::Add, Flags::NUW, first, length);
        let back_edges = cursor.binary_const(BinaryOp::Add, length, -1);
        for (segment, body) in self.plan.path.segments.iter().zip(bodies) {
            if body.is_empty() {
                continue;
            }
            self.write_segment(segment, |this| {
                let offset = this.open_loop();
                this.outer_index = this.cursor().binary(BinaryOp::Add, first, offset.into());
                this.write_inductions();
                this.write_insts(body);
                this.close_loop(offset, back_edges);
            });
        }
        self.skeleton
            .close_stage_loop_at(self.stage, self.block, next, STRIP_ITERATIONS)
    }

    fn write_triangle(&mut self) {
        let plan = self.plan;
        let [before, rows, after] = &plan.path.segments[..] else {
            unreachable!("a triangle has one inner loop");
        };
        let (inner, _) = rows.inner.expect("it lies between the other segments");
        let grows = plan.dependences.nest().count(inner).growth > 0;
        let parts = self.stage.width.parts;
        self.write_inductions();
        self.write_insts(&before.insts);
        let shortest = self.first_iteration(if grows { 0 } else { parts - 1 });
        let first = self.prepared.back_edges[&inner];
        let back_edges = self
            .cursor()
            .binary(if grows { BinaryOp::Add } else { BinaryOp::Sub }, first, shortest);
        self.write_inner_loop(rows, back_edges, |this| this.write_insts(&rows.insts));
        self.scopes.clear();
        for part in 0..parts {
            let longer_by = if grows { part } else { parts - 1 - part };
            for extra in 1..=longer_by {
                self.advance_phis(rows, part);
                self.inner_index = Some(self.cursor().binary_const(BinaryOp::Add, back_edges, extra.into()));
                self.write_part(&rows.insts, part);
            }
            self.inner_index = None;
            self.write_part(&after.insts, part);
        }
    }

    /// Gives one part's scalars for the phis of an inner loop the values of its next iteration.
    fn advance_phis(&mut self, segment: &Segment, part: u32) {
        let mut nexts = SmallVec::<[(Inst, Value); 4]>::new();
        for inner in &segment.phis {
            if self.is_needed(inner.phi) {
                nexts.push((inner.phi, self.operand(inner.next, part, 1)));
            }
        }
        for (phi, next) in nexts {
            self.values.insert((phi.into(), part), next);
        }
    }

    /// Starts a loop, and gives the phi that counts its back edges.
    fn open_loop(&mut self) -> Inst {
        let header = self.skeleton.add_block();
        self.skeleton.jump(self.block, header);
        let index = self.skeleton.func.add_phi(header, Type::I64);
        self.skeleton
            .set_incoming(index, self.block, self.skeleton.ctx.zero(Type::I64));
        self.block = header;
        index
    }

    /// Ends the loop of `index`, which takes `back_edges`, and goes on after it.
    fn close_loop(&mut self, index: Inst, back_edges: Value) {
        let (header, latch) = (self.skeleton.func.block_of(index), self.block);
        let mut cursor = self.cursor();
        let next = cursor.binary_const(BinaryOp::Add, index.into(), 1);
        let is_last = cursor.icmp(IntPredicate::Eq, index.into(), back_edges);
        self.block = self.skeleton.add_block();
        self.skeleton.branch(latch, is_last, self.block, header);
        self.skeleton.set_incoming(index, latch, next);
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

    /// The outer iteration that the first lane of a part stands for.
    fn first_iteration(&mut self, part: u32) -> Value {
        let index = self.outer_index;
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

    fn write_inner_loop(&mut self, segment: &Segment, back_edges: Value, body: impl FnOnce(&mut Self)) {
        let ctx = self.skeleton.ctx;
        let mut phis = Vec::new();
        for inner in &segment.phis {
            let (parts, lanes) = self.shape_of(inner.phi);
            for part in 0..if self.is_needed(inner.phi) { parts } else { 0 } {
                phis.push((inner, part, lanes, self.operand(inner.start, part, lanes)));
            }
        }
        let before = self.block;
        let index = self.open_loop();
        let mut copies = Vec::new();
        for &(inner, part, _, start) in &phis {
            let copy = self
                .skeleton
                .func
                .add_phi(self.block, self.skeleton.func.type_of(ctx, start));
            self.skeleton.set_incoming(copy, before, start);
            self.values.insert((inner.phi.into(), part), copy.into());
            copies.push(copy);
        }
        self.inner_index = Some(index.into());
        body(self);
        self.inner_index = None;

        let nexts: Vec<Value> = phis
            .iter()
            .map(|&(inner, part, lanes, _)| self.operand(inner.next, part, lanes))
            .collect();
        let latch = self.block;
        self.close_loop(index, back_edges);
        for (copy, next) in copies.into_iter().zip(nexts) {
            self.skeleton.set_incoming(copy, latch, next);
        }
        if self.stage.width.lanes > 1 {
            add_property(ctx, self.skeleton.func, latch, VECTORIZED, Some(1));
        }
    }

    /// Writes each part's copy of the instructions in turn.
    fn write_insts(&mut self, insts: &[Inst]) {
        for part in 0..self.stage.width.parts {
            self.write_part(insts, part);
        }
    }

    fn write_part(&mut self, insts: &[Inst], part: u32) {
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
        let metadata = match self.scopes.get(access) {
            Some(&scopes) => scopes,
            None => common_tag(ctx, self.skeleton.func, std::iter::once(inst)),
        };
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

    /// An access's addresses in `count` outer iterations, from the one that is `first` after the outer index.
    fn addresses(&mut self, access: usize, first: u32, count: u32) -> SmallVec<[Value; 8]> {
        let formula = &self.prepared.addresses[access];
        let moves = [
            formula.outer_stride.zip(Some(self.outer_index)),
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
