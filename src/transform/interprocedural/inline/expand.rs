//! Replacing one call by a copy of its callee, simplified for the arguments.
//!
//! The copy starts just before the call, and the call's block is split only once the copy branches. A block of the
//! callee that has one way in, by a jump or a decided branch, continues the block before it.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::cost::is_in_slot;
use super::locations::Locations;
use super::scopes::Scopes;
use super::summary::{Summary, fixed_slot_size};
use super::walk::{Exit, Walk};
use crate::ir::{
    Attr, Block, Constant, Context, Cursor, DebugKind, DebugRecord, Edge, Flags, Function, Inst, Intrinsic, MdKind,
    MdSet, Op, Position, Rewrite, TailKind, Type, TypeAttr, Value,
};
use crate::transform::simplify::simplify_to_value;
use crate::transform::utils::edges::invoke_to_call;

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
    /// For each block of the callee, where its copy starts, and later where it ends.
    starts: Vec<Option<Block>>,
    ends: Vec<Option<Block>>,
    phis: Vec<Inst>,
    returns: Vec<(Block, Option<Value>)>,
    resumes: Vec<(Block, Value)>,
    /// The debug records that wait for the next instruction.
    records: Vec<DebugRecord>,
}

/// The landing pad of the invoke that is inlined, and what its phis take from there.
struct Handler {
    block: Block,
    phis: SmallVec<[(Inst, Value); 4]>,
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
    handler: Option<Handler>,
    /// Whether the call promises that nothing unwinds, and that nothing touches the caller's slots.
    never_unwinds: bool,
    is_tail: bool,
    /// The index of the first instruction of the copy.
    first_new: usize,
    locations: Locations,
    scopes: Option<Scopes>,
}

impl<'a> Expander<'a> {
    pub fn expand(
        ctx: &'a Context,
        func: &'a mut Function,
        mut call: Inst,
        callee: &'a Function,
        summary: &'a Summary,
        work: &'a mut Workspace,
    ) {
        let Some(site) = func.call(ctx, call) else { return };
        work.walk.start(callee, site.args.iter().copied());
        let never_unwinds = ctx.attrs(site.site.attrs).has(Attr::NoUnwind);
        let may_unwind = !site.has(Attr::NoUnwind);
        work.calls.clear();
        work.phis.clear();
        for blocks in [&mut work.starts, &mut work.ends] {
            blocks.clear();
            blocks.resize(callee.block_capacity(), None);
        }
        for id in func.debug_records(call).map(|entry| entry.0).collect::<Vec<_>>() {
            work.records.extend(func.debug_record_mut(id).cloned());
            func.remove_debug_record(id);
        }
        let mut handler = None;
        if matches!(func.op(call), Op::Invoke(_)) {
            let (block, index) = func.edge_target(Edge {
                from: func.block_of(call),
                index: 1,
            });
            let phis = func.phis(block).map(|phi| (phi, func.operand(phi, index))).collect();
            handler = may_unwind.then_some(Handler { block, phis });
            call = invoke_to_call(ctx, func, call);
        }
        Self {
            locations: Locations::new(ctx, func.location(call), callee),
            scopes: summary.has_scopes.then(Scopes::default),
            is_tail: matches!(func.op(call), Op::Call(_, TailKind::Tail)),
            first_new: func.inst_capacity(),
            last: func.block_of(call),
            current: None,
            ctx,
            func,
            callee,
            summary,
            work,
            call,
            handler,
            never_unwinds,
        }
        .run();
    }

    fn run(mut self) {
        let (ctx, callee) = (self.ctx, self.callee);
        let slots = self.move_slots();
        let stack = self.summary.has_dynamic_slots.then(|| {
            self.cursor()
                .intrinsic(Intrinsic::StackSave, Type::ptr(ctx.layout().alloca_space()), &[])
        });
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
        for slot in slots {
            self.cursor().intrinsic(Intrinsic::LifetimeEnd, Type::VOID, &[slot]);
        }
        if let Some(stack) = stack {
            self.cursor()
                .intrinsic(Intrinsic::StackRestore, Type::VOID, &[stack.into()]);
        }
        if self.func.ty(self.call) != Type::VOID {
            self.func
                .replace_uses(self.call, result.unwrap_or_else(|| ctx.poison(self.func.ty(self.call))));
        }
        self.func.erase(self.call);
    }

    fn cursor(&mut self) -> Cursor<'_> {
        Cursor::before(self.func, self.ctx, self.call)
    }

    /// Puts the callee's fixed slots and the copies of its `byval` arguments in the caller's frame. Gives those
    /// whose lives now start here, and must end after the copy.
    fn move_slots(&mut self) -> SmallVec<[Value; 4]> {
        let (ctx, callee, mut slots) = (self.ctx, self.callee, SmallVec::new());
        let frame = Position::Start(self.func.entry());
        for position in 0..callee.params().len() {
            let attrs = ctx.param_attrs(callee.global(), position);
            let Some(ty) = attrs.typed(TypeAttr::ByVal) else {
                continue;
            };
            let align = attrs.align().unwrap_or_default().max(ctx.align_of(ty));
            let copy = Cursor {
                func: self.func,
                ctx,
                position: frame,
                location: None,
            }
            .alloca(ty, align);
            let size = ctx.int(
                ctx.index_type(callee.params()[position]),
                ctx.alloc_size(ty).unwrap_or(0).into(),
            );
            let source = (
                std::mem::replace(&mut self.work.walk.args[position], copy),
                Default::default(),
            );
            self.cursor().intrinsic(Intrinsic::LifetimeStart, Type::VOID, &[copy]);
            self.cursor()
                .memory_intrinsic(Intrinsic::MemCpy, (copy, align), source, size);
            self.is_tail = false;
            slots.push(copy);
        }
        let is_slot =
            |&inst: &Inst| matches!(callee.op(inst), Op::Alloca { .. }) && fixed_slot_size(ctx, callee, inst).is_some();
        for slot in callee.insts(callee.entry()).filter(is_slot) {
            let copy = self
                .func
                .insert(frame, callee.op(slot), callee.ty(slot), callee.operands(slot))
                .into();
            self.work.walk.set_value(slot, copy);
            if !callee
                .users(slot)
                .any(|user| callee.intrinsic(ctx, user).is_some_and(Intrinsic::is_lifetime_marker))
            {
                self.cursor().intrinsic(Intrinsic::LifetimeStart, Type::VOID, &[copy]);
                slots.push(copy);
            }
        }
        slots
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
        let (ctx, callee) = (self.ctx, self.callee);
        if let Some(start) = self.work.starts[block.index()] {
            if self.func.first_inst(start).is_none() && start != self.last {
                self.func.move_block(start, Some(self.last));
                self.last = start;
            }
            self.current = Some(start);
        }
        let (terminator, has_records) = (callee.terminator(block), self.locations.are_kept());
        for inst in callee.insts(block) {
            if has_records {
                self.queue_records(inst);
            }
            if callee.op(inst) == Op::Phi {
                let value = self.work.walk.only_incoming(callee, inst).unwrap_or_else(|| {
                    self.work.phis.push(inst);
                    let start = self.open_block();
                    self.func.add_phi(start, callee.ty(inst)).into()
                });
                self.work.walk.set_value(inst, value);
            } else if inst != terminator && self.work.walk.value(inst.into()) == Value::PENDING {
                self.copy_inst(inst);
            }
        }
        let operands = self.operands(terminator);
        let exit = self.work.walk.leave(ctx, callee, self.summary, block);
        match (callee.op(terminator), exit) {
            (Op::Return, _) if self.current.is_none() => return operands.first().copied(),
            (_, Exit::Only(index)) if callee.preds(callee.succs(block)[index]).len() == 1 => {
                self.work.starts[callee.succs(block)[index].index()] = self.current;
                self.leave_records();
                return None;
            }
            _ => {}
        }
        let end = self.open_block();
        self.work.ends[block.index()] = Some(end);
        let copy = match (callee.op(terminator), exit) {
            (_, Exit::Only(index)) => {
                let to = self.start_of(callee.succs(block)[index]);
                self.func.set_jump(end, to)
            }
            (Op::Return, _) => {
                self.work.returns.push((end, operands.first().copied()));
                self.func.set_jump(end, self.func.block_of(self.call))
            }
            (op, _) => {
                if op == Op::Resume && self.handler.is_some() {
                    self.work.resumes.push((end, operands[0]));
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
            self.func.set_metadata(
                copy,
                ctx.md_set_with(
                    MdSet::EMPTY,
                    MdKind::Loop,
                    self.func.attachment(ctx, copy, MdKind::Loop),
                ),
            );
        }
        None
    }

    fn start_of(&mut self, block: Block) -> Block {
        *self.work.starts[block.index()].get_or_insert_with(|| self.func.add_block_after(self.last))
    }

    #[inline]
    fn operands(&self, inst: Inst) -> SmallVec<[Value; 8]> {
        let mut operands = SmallVec::from_slice(self.callee.operands(inst));
        operands
            .iter_mut()
            .for_each(|operand| *operand = self.work.walk.value(*operand));
        operands
    }

    fn copy_inst(&mut self, inst: Inst) {
        let (ctx, callee) = (self.ctx, self.callee);
        let (mut op, ty, mut operands) = (callee.op(inst), callee.ty(inst), self.operands(inst));
        // The callee is already simplified, so only an operand that has become something else can allow more.
        let is_news =
            |(old, new): (&Value, &Value)| old != new && new.as_inst().is_none_or(|new| new.index() < self.first_new);
        if ty != Type::VOID
            && callee.operands(inst).iter().zip(&operands).any(is_news)
            && let Some(value) = simplify_to_value(self.func, ctx, op, callee.flags(inst), ty, &operands)
            && callee.is_removable(ctx, inst)
        {
            return self.work.walk.set_value(inst, value);
        }
        let mut unwinds_to = None;
        match (op, &self.handler) {
            (Op::LandingPad { cleanup }, Some(handler)) => {
                // The search for a handler must still see the caller's clauses.
                let outer = self.func.first_non_phi(handler.block).expect("a pad block has its pad");
                operands.extend_from_slice(self.func.operands(outer));
                op = Op::LandingPad {
                    cleanup: cleanup || self.func.op(outer) == Op::LandingPad { cleanup: true },
                };
            }
            (Op::Call(mut signature, tail), _) => {
                if let Some(scopes) = self
                    .scopes
                    .as_mut()
                    .filter(|_| callee.intrinsic(ctx, inst) == Some(Intrinsic::NoAliasScopeDecl))
                {
                    operands[1] = scopes.declaration(ctx, operands[1]);
                }
                if (self.handler.is_some() || self.never_unwinds) && may_unwind(ctx, callee, inst) {
                    unwinds_to = self.handler.as_ref().map(|handler| handler.block);
                    if self.never_unwinds {
                        signature = ctx.edit_signature(signature, |data| {
                            data.attrs = ctx.attrs_with(data.attrs, [Attr::NoUnwind.into()])
                        });
                    }
                }
                op = Op::Call(
                    signature,
                    if tail == TailKind::Tail && !self.is_tail {
                        TailKind::None
                    } else {
                        tail
                    },
                );
            }
            _ => {}
        }
        let copy = match (op, unwinds_to) {
            (Op::Call(signature, _), Some(pad)) => self.invoke(Op::Invoke(signature), ty, &operands, pad),
            _ => self.func.insert(
                self.current.map_or(Position::Before(self.call), Position::End),
                op,
                ty,
                &operands,
            ),
        };
        self.work.walk.set_value(inst, copy.into());
        self.copy_details(inst, copy);
    }

    /// Ends the current block with an invoke that unwinds to the caller's pad, and goes on in a new block.
    fn invoke(&mut self, op: Op, ty: Type, operands: &[Value], pad: Block) -> Inst {
        let from = self.open_block();
        let next = self.func.add_block_after(self.last);
        (self.last, self.current) = (next, Some(next));
        let invoke = self.func.set_terminator(from, op, ty, operands, &[next, pad]);
        let index = self.func.edge_target(Edge { from, index: 1 }).1;
        for &(phi, value) in self.handler.iter().flat_map(|handler| &handler.phis) {
            self.func.set_operand(phi, index, value);
        }
        invoke
    }

    fn copy_details(&mut self, inst: Inst, copy: Inst) {
        let (ctx, callee, op) = (self.ctx, self.callee, self.callee.op(inst));
        if callee.flags(inst) != Flags::empty() {
            self.func.set_flags(copy, callee.flags(inst));
        }
        let mut set = callee.metadata(inst);
        if set != MdSet::EMPTY {
            set = ctx.md_set_after(set, Rewrite::Cloned);
            if let Some(properties) = ctx.attachment(set, MdKind::Loop) {
                set = ctx.md_set_with(set, MdKind::Loop, Some(self.locations.map_loop(ctx, properties)));
            }
        }
        if let Some(scopes) = self.scopes.as_mut().filter(|_| op.may_touch_memory()) {
            set = scopes.attachments(ctx, callee, inst, set);
        }
        self.func.set_metadata(copy, set);
        self.func
            .set_location(copy, self.locations.map(ctx, callee.location(inst)));
        if !self.work.records.is_empty() {
            self.work
                .records
                .drain(..)
                .for_each(|record| self.func.add_debug_record(copy, record));
        }
        if op.signature().is_some() {
            let mut pairs = callee.operands(inst).iter().zip(self.func.operands(copy));
            let is_news = |(&old, &new): (&Value, &Value)| {
                new.is_constant() && !old.is_constant() || is_in_slot(self.func, new) && !is_in_slot(callee, old)
            };
            let block = callee.block_of(inst);
            let is_cold = callee.is_pad_block(block)
                || matches!(callee.op(callee.terminator(block)), Op::Unreachable | Op::Resume);
            self.work.calls.push(NewCall {
                call: copy,
                knows_more: pairs.any(is_news),
                is_cold,
            });
        }
    }

    /// Takes up the callee's debug records before `inst`.
    fn queue_records(&mut self, inst: Inst) {
        let (ctx, callee) = (self.ctx, self.callee);
        for (_, record) in callee.debug_records(inst) {
            let mut record = record.clone();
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
            record.location = self
                .locations
                .map(ctx, Some(record.location))
                .unwrap_or(record.location);
            self.work.records.push(record);
        }
    }

    /// Leaves the waiting debug records in the current block, as other blocks may be copied before it goes on.
    fn leave_records(&mut self) {
        if let Some(block) = self.current {
            self.work
                .records
                .drain(..)
                .for_each(|record| self.func.append_debug_record(block, record));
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
                    self.func
                        .set_operand(copy, self.func.edge_target(Edge { from, index }).1, walk.value(value));
                }
            }
        }
    }

    /// Makes each `resume` of the copy go on just after the caller's landing pad.
    fn forward_resumes(&mut self) {
        let Some(handler) = self.handler.as_ref().filter(|_| !self.work.resumes.is_empty()) else {
            return;
        };
        let func = &mut *self.func;
        let pad = func.first_non_phi(handler.block).expect("a pad block has its pad");
        let body = func.split_block(func.next_inst(pad).expect("a pad is no terminator"));
        for &(block, _) in &self.work.resumes {
            func.set_jump(block, body);
        }
        // In a loop one phi of the pad may take another, so all values go in before any use is replaced.
        let arriving = handler
            .phis
            .iter()
            .map(|&(phi, value)| (phi, Some(value)))
            .chain([(pad, None)]);
        let mut merged = SmallVec::<[(Inst, Inst); 4]>::new();
        for (inst, value) in arriving {
            let phi = func.add_phi(body, func.ty(inst));
            for (index, resume) in self.work.resumes.iter().enumerate() {
                func.set_operand(phi, index + 1, value.unwrap_or(resume.1));
            }
            merged.push((inst, phi));
        }
        for (inst, phi) in merged {
            func.replace_uses(inst, phi);
            func.set_operand(phi, 0, inst.into());
        }
        self.work.resumes.clear();
    }

    /// The result, from the returns that lead to the rest of the call's block.
    fn join_returns(&mut self) -> Option<Value> {
        let values: SmallVec<[Value; 4]> = self.work.returns.drain(..).filter_map(|entry| entry.1).collect();
        if values.iter().all(|&value| value == values[0]) {
            return values.first().copied();
        }
        let phi = self
            .func
            .add_phi(self.func.block_of(self.call), self.func.ty(self.call));
        self.func.set_operands(phi, &values);
        Some(phi.into())
    }
}

/// Whether a call can throw. Intrinsics cannot be invoked, and assembly must say so.
fn may_unwind(ctx: &Context, func: &Function, inst: Inst) -> bool {
    func.call(ctx, inst)
        .is_some_and(|call| match (call.callee.as_global(), ctx.constant(call.callee)) {
            _ if call.has(Attr::NoUnwind) => false,
            (Some(callee), _) => !ctx.symbol(callee).name().starts_with("llvm."),
            (_, Some(Constant::InlineAsm(asm))) => asm.unwinds,
            _ => true,
        })
}
