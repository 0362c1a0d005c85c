//! Replacing one call by a copy of its callee, simplified for the arguments.
//!
//! The copy starts just before the call, and the call's block is split only once the copy branches. A block of the
//! callee that has one way in, by a jump or a decided branch, continues the block before it.

mod frame;
mod site;
mod unwinding;

use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

pub(super) use self::site::check_site;
use self::unwinding::{Resume, Unwinding};
use super::cost::is_in_slot;
use super::locations::{KeptRecords, Locations};
use super::scopes::Scopes;
use super::summary::Summary;
use super::walk::{Exit, Walk};
use crate::ir::{
    Block, Context, Cursor, DebugKind, DebugRecord, Edge, Flags, Function, Inst, Intrinsic, MdKind, MdSet, Op,
    Position, Rewrite, TailKind, Type, Value,
};
use crate::transform::simplify::simplify_to_value;
use crate::transform::utils::calls::call_location;
use crate::transform::utils::profile::value_profile;

type Operands = SmallVec<[Value; 8]>;

/// A call that inlining has brought.
pub(super) struct NewCall {
    pub call: Inst,
    /// Whether it has a constant or a slot for an operand that was neither in the callee.
    pub knows_more: bool,
    pub is_cold: bool,
}

#[derive(Default)]
pub(super) struct Workspace {
    pub walk: Walk,
    /// The calls in the latest copy.
    pub calls: Vec<NewCall>,
    /// Whether a callee with alias scopes has been copied into this caller, which then need not be searched for any.
    pub has_brought_scopes: bool,
    /// For each block of the callee, where its copy starts, and later where it ends.
    starts: Vec<Option<Block>>,
    ends: Vec<Option<Block>>,
    phis: Vec<Inst>,
    /// What each copy of a `ret` gives, in the order of their edges to the rest of the call's block.
    results: Vec<Value>,
    resumes: Vec<Resume>,
    /// The debug records that wait for the next instruction.
    records: VecDeque<DebugRecord>,
}

pub(super) struct Expander<'a> {
    ctx: &'a Context,
    func: &'a mut Function,
    callee: &'a Function,
    summary: &'a Summary,
    work: &'a mut Workspace,
    call: Inst,
    /// The block that is being filled; none while the copy still goes just before the call.
    current: Option<Block>,
    /// The latest block of the copy in the text.
    last: Block,
    unwinding: Unwinding,
    /// The call's marker, which is the most that a call in the copy may promise.
    tail: TailKind,
    /// The index of the first instruction of the copy.
    first_new: usize,
    locations: Locations,
    scopes: Option<Scopes>,
}

impl Workspace {
    fn start(&mut self, callee: &Function, args: &[Value]) {
        self.walk.start(callee, args.iter().copied());
        self.calls.clear();
        self.phis.clear();
        self.results.clear();
        self.resumes.clear();
        self.records.clear();
        for blocks in [&mut self.starts, &mut self.ends] {
            blocks.clear();
            blocks.resize(callee.block_capacity(), None);
        }
    }

    /// Takes the records before the call, which must come before the copy.
    fn take_records(&mut self, func: &mut Function, call: Inst) {
        let ids: SmallVec<[_; 8]> = func.debug_records(call).map(|(id, _)| id).collect();
        for id in ids {
            self.records.extend(func.debug_record_mut(id).cloned());
            func.remove_debug_record(id);
        }
    }
}

impl<'a> Expander<'a> {
    /// Replaces `call`, which [`check_site`] has accepted.
    pub fn expand(
        ctx: &'a Context,
        func: &'a mut Function,
        call: Inst,
        callee: &'a Function,
        summary: &'a Summary,
        work: &'a mut Workspace,
    ) {
        let Some(site) = func.call(ctx, call) else { return };
        work.start(callee, site.args);
        work.take_records(func, call);
        func.reserve(callee.inst_count());
        let scopes = summary.has_scopes.then(|| {
            let renames = work.has_brought_scopes || func.has_scopes(ctx);
            work.has_brought_scopes = true;
            Scopes::new(renames)
        });
        let (unwinding, call) = Unwinding::take_over(ctx, func, call);
        Self {
            locations: Locations::new(ctx, func, callee, call_location(ctx, func, call)),
            scopes,
            tail: match func.op(call) {
                Op::Call(_, tail) => tail,
                _ => TailKind::None,
            },
            first_new: func.inst_capacity(),
            last: func.block_of(call),
            current: None,
            ctx,
            func,
            callee,
            summary,
            work,
            call,
            unwinding,
        }
        .run();
    }

    fn run(mut self) {
        let (ctx, callee) = (self.ctx, self.callee);
        let frame = self.enter_frame();
        if self.summary.has_loop {
            for list in self.scopes.get_or_insert_default().add_params(ctx, callee) {
                self.cursor()
                    .intrinsic(Intrinsic::NoAliasScopeDecl, Type::VOID, &[list]);
            }
        }
        let mut result = None;
        for &block in &self.summary.order {
            if self.work.walk.enter(callee, block) {
                result = self.copy_block(block).or(result);
            }
        }
        self.fill_phis();
        self.forward_resumes();
        let result = result.or_else(|| self.join_returns());
        for record in self.work.records.drain(..) {
            self.func.add_debug_record(self.call, record);
        }
        self.leave_frame(frame);
        if self.func.ty(self.call) != Type::VOID {
            self.func
                .replace_uses(self.call, result.unwrap_or_else(|| ctx.poison(self.func.ty(self.call))));
        }
        self.func.erase(self.call);
    }

    fn cursor(&mut self) -> Cursor<'_> {
        Cursor::before(self.func, self.ctx, self.call)
    }

    /// The block that is being filled, with no terminator. The call moves to a block of its own if it has not yet.
    fn open_block(&mut self) -> Block {
        *self.current.get_or_insert_with(|| {
            let head = self.func.block_of(self.call);
            self.func.split_block(self.call);
            self.func.erase(self.func.terminator(head));
            head
        })
    }

    /// Copies a block. Gives the result if the callee returns from it with no branch having been copied.
    fn copy_block(&mut self, block: Block) -> Option<Value> {
        let callee = self.callee;
        if let Some(start) = self.work.starts[block.index()] {
            if self.func.first_inst(start).is_none() && start != self.last {
                self.func.move_block(start, Some(self.last));
                self.last = start;
            }
            self.current = Some(start);
        }
        let terminator = callee.terminator(block);
        for inst in callee.insts(block) {
            if self.summary.records != KeptRecords::None {
                self.queue_records(inst);
            }
            if callee.op(inst) == Op::Phi {
                self.copy_phi(inst);
            } else if inst != terminator && self.work.walk.value(inst.into()) == Value::PENDING {
                self.copy_inst(inst);
            }
        }
        match self.work.walk.leave(self.ctx, callee, self.summary, block) {
            _ if callee.op(terminator) == Op::Return && self.current.is_none() => {
                return self.operands(terminator).first().copied();
            }
            Exit::Only(index) if callee.preds(callee.succs(block)[index]).len() == 1 => {
                self.work.starts[callee.succs(block)[index].index()] = self.current;
                self.leave_records();
            }
            exit => self.copy_terminator(block, exit),
        }
        None
    }

    /// Its operands are filled in once all blocks are copied.
    fn copy_phi(&mut self, phi: Inst) {
        let value = self.work.walk.only_incoming(self.callee, phi).unwrap_or_else(|| {
            self.work.phis.push(phi);
            let start = self.open_block();
            self.func.add_phi(start, self.callee.ty(phi)).into()
        });
        self.work.walk.set_value(phi, value);
    }

    fn copy_terminator(&mut self, block: Block, exit: Exit) {
        let (ctx, callee) = (self.ctx, self.callee);
        let terminator = callee.terminator(block);
        let operands = self.operands(terminator);
        let end = self.open_block();
        self.work.ends[block.index()] = Some(end);
        let copy = match (callee.op(terminator), exit) {
            (_, Exit::Only(index)) => {
                let to = self.start_of(callee.succs(block)[index]);
                self.func.set_jump(end, to)
            }
            // A call that is still `musttail` must keep its `ret`.
            (Op::Return, _) if !self.ends_in_must_tail(end) => {
                self.work.results.extend(operands.first());
                self.func.set_jump(end, self.func.block_of(self.call))
            }
            (op, _) => {
                if op == Op::Resume {
                    self.work.resumes.push(Resume {
                        block: end,
                        exception: operands[0],
                    });
                }
                let succs: SmallVec<[Block; 4]> = callee.succs(block).iter().map(|&succ| self.start_of(succ)).collect();
                let copy = self
                    .func
                    .set_terminator(end, op, callee.ty(terminator), &operands, &succs);
                self.work.walk.set_value(terminator, copy.into());
                copy
            }
        };
        self.copy_details(terminator, copy);
        if self.func.op(copy) != callee.op(terminator) {
            let properties = self.func.attachment(ctx, copy, MdKind::Loop);
            self.func
                .set_metadata(copy, ctx.md_set_with(MdSet::EMPTY, MdKind::Loop, properties));
        }
    }

    fn ends_in_must_tail(&self, block: Block) -> bool {
        let is_must_tail = |inst| matches!(self.func.op(inst), Op::Call(_, TailKind::MustTail));
        self.tail == TailKind::MustTail && self.func.last_inst(block).is_some_and(is_must_tail)
    }

    fn start_of(&mut self, block: Block) -> Block {
        *self.work.starts[block.index()].get_or_insert_with(|| self.func.add_block_after(self.last))
    }

    #[inline(always)]
    fn operands(&self, inst: Inst) -> Operands {
        let copy = |&operand: &Value| self.work.walk.value(operand);
        // Most instructions have one or two.
        match self.callee.operands(inst) {
            [only] => Operands::from_buf_and_len([copy(only); 8], 1),
            [first, second] => {
                let mut operands = [copy(second); 8];
                operands[0] = copy(first);
                Operands::from_buf_and_len(operands, 2)
            }
            all => all.iter().map(copy).collect(),
        }
    }

    fn copy_inst(&mut self, inst: Inst) {
        let mut operands = self.operands(inst);
        let has_new_operand = self.has_new_operand(inst, &operands);
        if has_new_operand && let Some(value) = self.simplified(inst, &operands) {
            return self.work.walk.set_value(inst, value);
        }
        let ty = self.callee.ty(inst);
        let copy = match self.callee.op(inst) {
            Op::Call(signature, tail) => {
                if let Some(scopes) = &mut self.scopes
                    && self.callee.intrinsic(self.ctx, inst) == Some(Intrinsic::NoAliasScopeDecl)
                {
                    operands[1] = scopes.declaration(self.ctx, operands[1]);
                }
                self.insert_call(inst, signature, inherited_tail(self.tail, tail), &mut operands)
            }
            Op::LandingPad { cleanup } => {
                let op = self.join_clauses(cleanup, &mut operands);
                self.insert(op, ty, &operands)
            }
            op => self.insert(op, ty, &operands),
        };
        self.work.walk.set_value(inst, copy.into());
        self.copy_details(inst, copy);
        // What an access may alias depends on the caller, whatever its operands are.
        if !has_new_operand && !self.callee.is_changed(inst) && self.callee.op(inst).is_pure() {
            self.func.mark_unchanged(copy);
        }
    }

    /// Whether an operand has become something other than its own copy. The callee is already simplified, so only
    /// that can allow more.
    #[inline]
    fn has_new_operand(&self, inst: Inst, operands: &[Value]) -> bool {
        let is_new = |(old, new): (&Value, &Value)| {
            !old.is_constant() && new.as_inst().is_none_or(|new| new.index() < self.first_new)
        };
        self.callee.operands(inst).iter().zip(operands).any(is_new)
    }

    /// What `inst` comes to with these operands, if that needs no instruction.
    #[inline]
    fn simplified(&self, inst: Inst, operands: &[Value]) -> Option<Value> {
        let callee = self.callee;
        // Most of what uses an argument is the address of a field, and the clean-up looks at those anyway.
        let is_field = matches!((callee.op(inst), operands), (Op::PtrAdd { .. }, [base, offset])
            if !base.is_constant() && offset.is_constant() && !self.ctx.is_zero(*offset));
        if is_field || callee.ty(inst) == Type::VOID {
            return None;
        }
        let value = simplify_to_value(
            self.func,
            self.ctx,
            callee.op(inst),
            callee.flags(inst),
            callee.ty(inst),
            operands,
        )?;
        callee.is_removable(self.ctx, inst).then_some(value)
    }

    #[inline]
    fn insert(&mut self, op: Op, ty: Type, operands: &[Value]) -> Inst {
        let position = self.current.map_or(Position::Before(self.call), Position::End);
        self.func.insert(position, op, ty, operands)
    }

    fn copy_details(&mut self, inst: Inst, copy: Inst) {
        let (ctx, callee, op) = (self.ctx, self.callee, self.callee.op(inst));
        // An `invoke` has no flags.
        if callee.flags(inst) != Flags::empty() && !self.func.op(copy).is_terminator() {
            self.func.set_flags(copy, callee.flags(inst));
        }
        let mut set = callee.metadata(inst);
        if set != MdSet::EMPTY {
            set = ctx.md_set_after(set, Rewrite::Cloned);
            if op.is_terminator()
                && let Some(properties) = ctx.attachment(set, MdKind::Loop)
            {
                set = ctx.md_set_with(set, MdKind::Loop, Some(self.locations.map_loop(ctx, properties)));
            }
        }
        if self.func.op(copy).is_terminator() && !op.is_terminator() {
            set = ctx.md_set_with(set, MdKind::Prof, value_profile(ctx, ctx.attachment(set, MdKind::Prof)));
        }
        if let Some(scopes) = self.scopes.as_mut().filter(|_| op.may_touch_memory()) {
            set = scopes.attachments(ctx, callee, inst, set);
        }
        self.func.set_metadata(copy, set);
        self.func
            .set_location(copy, self.locations.map(ctx, callee.location(inst)));
        while let Some(record) = self.work.records.pop_front() {
            self.func.add_debug_record(copy, record);
        }
        if op.signature().is_some() {
            self.note_call(inst, copy);
        }
    }

    fn note_call(&mut self, call: Inst, copy: Inst) {
        let callee = self.callee;
        let is_news = |(&old, &new): (&Value, &Value)| {
            new.is_constant() && !old.is_constant() || is_in_slot(self.func, new) && !is_in_slot(callee, old)
        };
        let block = callee.block_of(call);
        let ends_badly = matches!(callee.op(callee.terminator(block)), Op::Unreachable | Op::Resume);
        self.work.calls.push(NewCall {
            call: copy,
            knows_more: callee.operands(call).iter().zip(self.func.operands(copy)).any(is_news),
            is_cold: ends_badly || callee.is_pad_block(block),
        });
    }

    /// Takes up the callee's debug records before `inst`.
    fn queue_records(&mut self, inst: Inst) {
        let (ctx, callee) = (self.ctx, self.callee);
        for (_, record) in callee.debug_records(inst) {
            let Some(location) = self.locations.map_record(ctx, self.summary.records, record.location) else {
                continue;
            };
            let mut record = DebugRecord {
                location,
                ..record.clone()
            };
            record.map_values(|value| {
                let value = callee.debug_value(ctx, value);
                let copy = self.work.walk.value(value);
                if copy == Value::PENDING {
                    ctx.poison(callee.type_of(ctx, value))
                } else {
                    copy
                }
            });
            if matches!(record.kind, DebugKind::Assign { .. }) {
                record.kind = DebugKind::Value;
            }
            self.work.records.push_back(record);
        }
    }

    /// Leaves the waiting debug records in the current block, as other blocks may be copied before it goes on.
    fn leave_records(&mut self) {
        if let Some(block) = self.current {
            for record in self.work.records.drain(..) {
                self.func.append_debug_record(block, record);
            }
        }
    }

    fn fill_phis(&mut self) {
        let (callee, walk) = (self.callee, &self.work.walk);
        for &phi in &self.work.phis {
            let Some(copy) = walk.value(phi.into()).as_inst() else {
                continue;
            };
            for (index, &value) in callee.operands(phi).iter().enumerate() {
                let edge = callee.pred_edge(callee.block_of(phi), index);
                if let Some(from) = self.work.ends[edge.from.index()].filter(|_| walk.is_taken(edge)) {
                    let index = if walk.exit(edge.from) == Exit::Any {
                        edge.index
                    } else {
                        0
                    };
                    let (_, position) = self.func.edge_target(Edge { from, index });
                    self.func.set_operand(copy, position, walk.value(value));
                }
            }
        }
    }

    /// The result, from the returns that lead to the rest of the call's block.
    fn join_returns(&mut self) -> Option<Value> {
        let values = &self.work.results;
        if values.iter().all(|&value| value == values[0]) {
            return values.first().copied();
        }
        let phi = self
            .func
            .add_phi(self.func.block_of(self.call), self.func.ty(self.call));
        self.func.set_operands(phi, values);
        Some(phi.into())
    }
}

/// The marker for the copy of a call that has `own`, where the call that is inlined has `outer`.
fn inherited_tail(outer: TailKind, own: TailKind) -> TailKind {
    match (outer, own) {
        (_, TailKind::None | TailKind::NoTail) => own,
        (TailKind::None | TailKind::NoTail, _) => TailKind::None,
        (TailKind::MustTail, TailKind::MustTail) => TailKind::MustTail,
        _ => TailKind::Tail,
    }
}
