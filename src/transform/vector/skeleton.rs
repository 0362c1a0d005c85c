//! The blocks around the fast copy of a loop, which goes in front of the original.
//!
//! ```text
//! preheader:  are there enough iterations?                            if not, to `resume`
//! guards:     do they pass?                                           if not, to `resume`
//!   setup:    what does not change                                    \  one stage, skipped where
//!   body:     several iterations at once, again and again              | too few iterations are left;
//!   finish:   the scalars that it leaves                              /  a narrower one may follow
//! done:       is any iteration left?                                  if not, past the original loop
//! resume:     the values that the original loop starts from
//! ```
//!
//! One loop may start from another's result. So all the copies go in first, and only when those results pass through
//! phis does any loop get its [`Bypass`].

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::Analyses;
use crate::analysis::loops::LoopInfo;
use crate::ir::{
    BinaryOp, Block, Context, Cursor, DomTree, Edge, Flags, Function, Inst, IntPredicate, Md, Op, Position, Type, Value,
};
use crate::transform::utils::fold::{emit, splat};
use crate::transform::utils::loops::{VECTORIZED, add_property, close_loop};
use crate::transform::utils::profile::share_trips;

/// How many iterations run at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Width {
    /// The lanes of each vector.
    pub lanes: u32,
    /// How many vectors stand for each scalar: the interleave count.
    pub parts: u32,
}

impl Width {
    /// The iterations of the original that one iteration of the copy stands for. It is a power of two.
    pub fn iterations(self) -> u32 {
        self.lanes * self.parts
    }
}

/// The blocks by which a loop is entered and repeated.
#[derive(Clone, Copy)]
pub(super) struct LoopEnds {
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
}

/// The two tests at the end of a preheader that lead to the copies.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// How many iterations the copies may run.
    pub limit: Value,
    /// Whether that is enough. All that the preheader computes after it is needed only then.
    pub is_long: Inst,
    /// Whether the guards pass, if there are any.
    pub guards_pass: Option<Value>,
}

impl Entry {
    /// Tests whether `limit` is enough for `narrowest`. The guards are yet to be written.
    pub fn new(cursor: &mut Cursor<'_>, limit: Value, narrowest: Width) -> Self {
        let least = cursor.ctx.int(Type::I64, narrowest.iterations().into());
        let is_long = cursor.insert(Op::ICmp(IntPredicate::Uge), Flags::empty(), Type::I1, &[limit, least]);
        Self {
            limit,
            is_long,
            guards_pass: None,
        }
    }
}

/// An induction variable whose start and step have been computed. The step of a pointer is in bytes.
#[derive(Clone, Copy)]
pub(super) struct Induction {
    pub start: Value,
    pub step: Value,
}

impl Induction {
    /// Its value after `count` steps. It is always a new instruction, so that closing a loop keeps it right.
    pub fn after(self, cursor: &mut Cursor<'_>, count: Value) -> Value {
        let step_type = cursor.type_of(self.step);
        let count = cursor.resize(count, step_type, false);
        let is_pointer = cursor.type_of(self.start).is_ptr();
        let scale = cursor.ctx.as_i64(self.step).and_then(|step| u32::try_from(step).ok());
        if let Some(scale @ 1..) = scale.filter(|_| is_pointer) {
            return cursor.ptr_add(self.start, count, scale, Flags::empty());
        }
        let distance = emit(cursor, Op::Binary(BinaryOp::Mul), step_type, &[count, self.step]);
        if is_pointer {
            cursor.ptr_add(self.start, distance, 1, Flags::empty())
        } else {
            cursor.binary(BinaryOp::Add, self.start, distance)
        }
    }

    /// A vector of its values after `count + offset` steps, with one of `offsets` in each lane.
    pub fn lanes_after(self, cursor: &mut Cursor<'_>, count: Value, offsets: &[u32]) -> Value {
        let ctx = cursor.ctx;
        let element = cursor.type_of(self.step);
        let lanes = offsets.len() as u32;
        let ty = ctx.vector_type(element, lanes);
        let offsets: SmallVec<[Value; 16]> = offsets.iter().map(|&it| ctx.int(element, it.into())).collect();
        let first = if ctx.is_zero(count) {
            self.start
        } else {
            self.after(cursor, count)
        };
        let first = splat(cursor, first, lanes);
        let step = splat(cursor, self.step, lanes);
        let distances = emit(
            cursor,
            Op::Binary(BinaryOp::Mul),
            ty,
            &[ctx.aggregate(ty, &offsets), step],
        );
        advance(cursor, first, distances)
    }
}

/// Adds `distance` to integers, or as bytes to pointers.
pub(super) fn advance(cursor: &mut Cursor<'_>, from: Value, distance: Value) -> Value {
    let ty = cursor.type_of(from);
    if cursor.ctx.scalar_type(ty).is_ptr() {
        return cursor.ptr_add(from, distance, 1, Flags::empty());
    }
    emit(cursor, Op::Binary(BinaryOp::Add), ty, &[from, distance])
}

/// How far the copies have got, and the scalars that they have left.
#[derive(Clone)]
pub(super) struct State {
    /// How many iterations are done, in 64 bits.
    pub index: Value,
    pub values: Vec<Value>,
}

/// A stage that is being written.
pub(super) struct Stage {
    pub width: Width,
    pub setup: Block,
    /// The first block of its loop, which has no terminator yet.
    pub header: Block,
    /// The iterations that were done before the current one of its loop.
    pub index: Inst,
    /// The state on entry.
    pub entry: State,
    /// The index at which it stops.
    pub end: Value,
    /// The block that may skip it, if one does.
    skipping: Option<Block>,
}

pub(super) struct Skeleton<'a> {
    pub ctx: &'a Context,
    pub func: &'a mut Function,
    ends: LoopEnds,
    resume: Block,
    /// How many iterations the copies may run.
    limit: Value,
    location: Option<Md>,
    /// The newest block.
    last: Block,
    /// The block that the next stage starts from, which has no terminator yet, and the state there.
    open: (Block, State),
    /// The blocks that give up before their stage is through, each with its state.
    early: Vec<(Block, State)>,
}

impl<'a> Skeleton<'a> {
    /// Branches on the tests of `entry` to where the stages will go. They start with `values`.
    pub fn new(ctx: &'a Context, func: &'a mut Function, ends: LoopEnds, entry: Entry, values: Vec<Value>) -> Self {
        let resume = func.split_edge(Edge {
            from: ends.preheader,
            index: 0,
        });
        let guards = func.split_block(func.next_inst(entry.is_long).expect("a terminator follows"));
        func.set_branch(ends.preheader, entry.is_long.into(), guards, resume);
        let first = func.add_block_after(guards);
        match entry.guards_pass {
            Some(passes) => func.set_branch(guards, passes, first, resume),
            None => func.set_jump(guards, first),
        };
        let index = ctx.zero(Type::I64);
        Self {
            location: func.location(func.terminator(ends.latch)),
            ctx,
            func,
            ends,
            resume,
            limit: entry.limit,
            last: first,
            open: (first, State { index, values }),
            early: Vec::new(),
        }
    }

    pub fn add_block(&mut self) -> Block {
        self.last = self.func.add_block_after(self.last);
        self.last
    }

    /// A cursor at the end of a block, with the location of the loop.
    pub fn at_end(&mut self, block: Block) -> Cursor<'_> {
        Cursor {
            location: self.location,
            ..Cursor::new(self.func, self.ctx, Position::End(block))
        }
    }

    pub fn jump(&mut self, from: Block, to: Block) {
        let jump = self.func.set_jump(from, to);
        self.func.set_location(jump, self.location);
    }

    pub fn branch(&mut self, from: Block, condition: Value, if_true: Block, if_false: Block) -> Inst {
        let branch = self.func.set_branch(from, condition, if_true, if_false);
        self.func.set_location(branch, self.location);
        branch
    }

    /// Sets what a phi takes on the one edge from `from`.
    pub fn set_incoming(&mut self, phi: Inst, from: Block, value: Value) {
        let edge = self.func.edge_between(from, self.func.block_of(phi));
        let (_, slot) = self.func.edge_target(edge.expect("the edge has been made"));
        self.func.set_operand(phi, slot, value);
    }

    /// Starts a stage. `is_only` says that entering the copies has shown that there are enough iterations for it.
    pub fn begin_stage(&mut self, width: Width, is_only: bool) -> Stage {
        let (open, entry) = self.open.clone();
        let limit = self.limit;
        let end = self
            .at_end(open)
            .binary_const(BinaryOp::And, limit, -i128::from(width.iterations()));
        let setup = if is_only { open } else { self.add_block() };
        let header = self.add_block();
        self.jump(setup, header);
        let index = self.func.add_phi(header, Type::I64);
        self.set_incoming(index, setup, entry.index);
        Stage {
            width,
            setup,
            header,
            index,
            entry,
            end,
            skipping: (!is_only).then_some(open),
        }
    }

    /// Ends `latch` with the test that repeats a stage. Gives the block after the loop.
    pub fn close_stage_loop(&mut self, stage: &Stage, latch: Block) -> Block {
        let step = self.ctx.int(Type::I64, stage.width.iterations().into());
        let next = self
            .at_end(latch)
            .binary_with(BinaryOp::Add, Flags::NUW, stage.index.into(), step);
        self.close_stage_loop_at(stage, latch, next, stage.width.iterations())
    }

    /// The same for a stage whose iteration has got as far as `next`, by at `most` so many of the original's.
    pub fn close_stage_loop_at(&mut self, stage: &Stage, latch: Block, next: Value, most: u32) -> Block {
        let is_last = self.at_end(latch).icmp(IntPredicate::Eq, next, stage.end);
        let finish = self.add_block();
        self.branch(latch, is_last, finish, stage.header);
        self.set_incoming(stage.index, latch, next);
        if let Some(original) = self.func.edge_between(self.ends.latch, self.ends.header) {
            let copy = Edge { from: latch, index: 1 };
            share_trips(self.ctx, self.func, copy, original, most.into());
        }
        add_property(self.ctx, self.func, latch, VECTORIZED, Some(1));
        finish
    }

    /// Ends a stage in `finish`, where it has left `values`.
    pub fn end_stage(&mut self, stage: Stage, finish: Block, values: Vec<Value>) {
        let state = State {
            index: stage.end,
            values,
        };
        let Some(skipping) = stage.skipping else {
            self.open = (finish, state);
            return;
        };
        let join = self.add_block();
        let is_short = self
            .at_end(skipping)
            .icmp(IntPredicate::Eq, stage.entry.index, stage.end);
        self.branch(skipping, is_short, join, stage.setup);
        self.jump(finish, join);
        let mut merged = self.merge(join, &[(skipping, stage.entry), (finish, state)]);
        merged.index = stage.end;
        self.open = (join, merged);
    }

    /// Leads `block` past all the stages, so that the original loop goes on from `state`.
    pub fn leave_early(&mut self, block: Block, state: State) {
        self.early.push((block, state));
    }

    fn merge(&mut self, join: Block, incoming: &[(Block, State)]) -> State {
        let mut merge_one = |pick: &dyn Fn(&State) -> Value| {
            let (_, first) = &incoming[0];
            if incoming.iter().all(|(_, state)| pick(state) == pick(first)) {
                return pick(first);
            }
            let ty = self.func.type_of(self.ctx, pick(first));
            let phi = self.func.add_phi(join, ty);
            for (from, state) in incoming {
                self.set_incoming(phi, *from, pick(state));
            }
            phi.into()
        };
        let (_, first) = &incoming[0];
        State {
            index: merge_one(&|state| state.index),
            values: (0..first.values.len())
                .map(|at| merge_one(&|state| state.values[at]))
                .collect(),
        }
    }

    /// Ends the stages. Gives the block in which all their ways meet, and the state there.
    pub fn join(&mut self) -> (Block, State) {
        let (mut done, mut state) = self.open.clone();
        if !self.early.is_empty() {
            let mut incoming = std::mem::take(&mut self.early);
            incoming.push((done, state));
            done = self.add_block();
            for &(from, _) in &incoming {
                self.jump(from, done);
            }
            state = self.merge(done, &incoming);
        }
        self.jump(done, self.resume);
        add_property(self.ctx, self.func, self.ends.latch, VECTORIZED, Some(1));
        (done, state)
    }

    /// What a phi of the original loop starts from.
    pub fn start_of(&self, phi: Inst) -> Value {
        self.func
            .phi_value(phi, self.resume)
            .expect("the loop is entered from `resume`")
    }

    /// Starts a phi of the original loop from `value` where the copies have run.
    pub fn resume_with(&mut self, phi: Inst, done: Block, value: Value) {
        let start = self.start_of(phi);
        let merged = self.func.add_phi(self.resume, self.func.ty(phi));
        for slot in 0..self.func.preds(self.resume).len() {
            self.func.set_operand(merged, slot, start);
        }
        self.set_incoming(merged, done, value);
        self.set_incoming(phi, self.resume, merged.into());
    }

    /// The way past the original loop, for when `index` has reached its `trips`.
    pub fn bypass(&mut self, done: Block, index: Value, trips: Value, results: FxHashMap<Value, Value>) -> Bypass {
        Bypass {
            ends: self.ends,
            done,
            is_done: self.at_end(done).icmp(IntPredicate::Eq, index, trips),
            results,
        }
    }
}

/// The edge from the copies past the original loop, which is yet to be made.
pub(super) struct Bypass {
    ends: LoopEnds,
    done: Block,
    is_done: Value,
    /// What stands on it for each value that leaves the original loop.
    results: FxHashMap<Value, Value>,
}

impl Bypass {
    /// Closes the original loops, and then makes the edges.
    pub fn connect_all(func: &mut Function, analyses: &Analyses<'_>, bypasses: Vec<Self>) {
        if bypasses.is_empty() {
            return;
        }
        let dom = analyses.get::<DomTree>(func);
        let loops = analyses.get::<LoopInfo>(func);
        for this in bypasses.iter().filter_map(|it| loops.loop_with_header(it.ends.header)) {
            close_loop(analyses.ctx, func, &dom, &loops, this);
        }
        for bypass in bypasses {
            bypass.connect(func);
        }
    }

    fn connect(self, func: &mut Function) {
        let LoopEnds { header, latch, .. } = self.ends;
        let (exit, slot) = func.edge_target(Edge {
            from: latch,
            index: usize::from(func.succs(latch)[0] == header),
        });
        let values: SmallVec<[(Inst, Value); 4]> = func.phis(exit).map(|phi| (phi, func.operand(phi, slot))).collect();
        let resume = func.succs(self.done)[0];
        func.set_branch(self.done, self.is_done, exit, resume);
        let (_, slot) = func.edge_target(Edge {
            from: self.done,
            index: 0,
        });
        for (phi, value) in values {
            func.set_operand(phi, slot, self.results.get(&value).copied().unwrap_or(value));
        }
    }
}
