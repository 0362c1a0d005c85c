//! The callee's frame, which becomes part of the caller's for as long as the copy runs.

use smallvec::SmallVec;

use super::Expander;
use crate::ir::{Align, Cursor, Inst, Intrinsic, Op, Position, SlotKind, TailKind, Type, TypeAttr, Value};
use crate::transform::inline::summary::is_fixed_slot;

/// What must be given up where the copy ends.
#[derive(Default)]
pub(super) struct Frame {
    /// The slots whose lives start with the copy.
    slots: SmallVec<[Value; 4]>,
    /// The top of the stack, if the copy moves it.
    saved_stack: Option<Inst>,
}

impl Expander<'_> {
    /// Puts the callee's fixed slots and the copies of its `byval` arguments in the caller's frame.
    pub(super) fn enter_frame(&mut self) -> Frame {
        let (ctx, callee) = (self.ctx, self.callee);
        let mut frame = Frame::default();
        for position in 0..callee.params().len() {
            frame.slots.extend(self.copy_argument(position));
        }
        for slot in callee
            .insts(callee.entry())
            .filter(|&inst| is_fixed_slot(ctx, callee, inst))
        {
            let start = Position::Start(self.func.entry());
            let copy = self
                .func
                .insert(start, callee.op(slot), callee.ty(slot), callee.operands(slot))
                .into();
            self.work.walk.set_value(slot, copy);
            let is_marker = |user| callee.intrinsic(ctx, user).is_some_and(Intrinsic::is_lifetime_marker);
            let is_plain = matches!(
                callee.op(slot),
                Op::Alloca {
                    kind: SlotKind::Plain,
                    ..
                }
            );
            if is_plain && !callee.users(slot).any(is_marker) {
                self.cursor().intrinsic(Intrinsic::LifetimeStart, Type::VOID, &[copy]);
                frame.slots.push(copy);
            }
        }
        if self.summary.has_dynamic_slots {
            let ty = Type::ptr(ctx.layout().alloca_space());
            frame.saved_stack = Some(self.cursor().intrinsic(Intrinsic::StackSave, ty, &[]));
        }
        frame
    }

    /// Makes the copy that a `byval` parameter stands for, and gives its slot.
    fn copy_argument(&mut self, position: usize) -> Option<Value> {
        let ctx = self.ctx;
        let attrs = ctx.param_attrs(self.callee.global(), position);
        let ty = attrs.typed(TypeAttr::ByVal)?;
        let align = attrs.align().unwrap_or_default().max(ctx.align_of(ty));
        let start = Position::Start(self.func.entry());
        let mut entry = Cursor::new(self.func, ctx, start);
        entry.location = None;
        let copy = entry.alloca(ty, align);
        let size = ctx.int(
            ctx.index_type(self.callee.params()[position]),
            ctx.alloc_size(ty).unwrap_or(0).into(),
        );
        let source = std::mem::replace(&mut self.work.walk.args[position], copy);
        self.cursor().intrinsic(Intrinsic::LifetimeStart, Type::VOID, &[copy]);
        self.cursor()
            .memory_intrinsic(Intrinsic::MemCpy, (copy, align), (source, Align::ONE), size);
        // The callee's own calls may be given the copy, which is now a slot of the caller.
        self.tail = TailKind::None;
        Some(copy)
    }

    pub(super) fn leave_frame(&mut self, frame: Frame) {
        // Nothing may stand between a call that is still `musttail` and its `ret`, which gives up the frame anyway.
        if self.tail == TailKind::MustTail && self.summary.has_must_tail {
            return;
        }
        for slot in frame.slots {
            self.cursor().intrinsic(Intrinsic::LifetimeEnd, Type::VOID, &[slot]);
        }
        if let Some(top) = frame.saved_stack {
            self.cursor()
                .intrinsic(Intrinsic::StackRestore, Type::VOID, &[top.into()]);
        }
    }
}
