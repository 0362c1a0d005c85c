//! Stack slots, of fixed and of variable size.
//!
//! Cranelift finds its spills and its outgoing arguments at fixed distances from the stack pointer, so the pointer
//! cannot simply be lowered. In a function with slots of variable size, that part of the frame moves with it instead:
//!
//! ```text
//! frame pointer | the frame as Cranelift made it | fixed slots | variable slots ... | the copy in use | stack pointer
//! ```
//!
//! The copy holds nothing whose address is taken, so it is small, and nothing can tell that it has moved. The unwinder
//! finds the saved registers in the original. A return moves the copy back, and then runs the usual epilogue.

use cranelift_codegen::ir::{self as clif, InstBuilder, StackSlotData, StackSlotKind};
use smallvec::smallvec;

use super::state::{Base, Emitter, External, Held, MovingFrame, Slot, SlotPlace, Sum};
use crate::ir::{Inst, Op};
use crate::native::error::{Supported, unsupported};
use crate::native::scalar::POINTER;
use crate::native::stubs::Stub;

/// The alignment that Cranelift's frames have.
const FRAME_ALIGN: u64 = 16;
/// The most bytes of fixed slots in one frame.
const FRAME_BUDGET: u64 = 1 << 30;

impl Emitter<'_> {
    /// Decides whether the frame moves, and if so makes room for the fixed slots. It must come before any slot is made.
    pub fn plan_frame(&mut self) -> Supported<()> {
        let (ctx, func) = (self.ctx, self.func);
        let mut has_variable_slots = false;
        let mut align = FRAME_ALIGN;
        for inst in func.insts_where(|op| matches!(op, Op::Alloca { .. }) || op.signature().is_some()) {
            if matches!(func.op(inst), Op::Alloca { .. }) {
                has_variable_slots |= self.fixed_size(inst).is_none();
            } else if let Some(call) = func.call(ctx, inst) {
                // A copy among the stack arguments is only as aligned as the stack pointer is.
                for position in 0..call.args.len() {
                    if let Some(copied) = call.by_value(position) {
                        align = align.max(call.param_align(position).unwrap_or(ctx.align_of(copied)).bytes());
                    }
                }
            }
        }
        if !has_variable_slots && align == FRAME_ALIGN {
            return Ok(());
        }
        if self.has_collector {
            return unsupported("a collector's stack maps in a function with slots of variable size");
        }
        let keeps_copies = self.calls_setjmp;
        self.moving_frame = Some(MovingFrame { align, keeps_copies });
        Ok(())
    }

    /// Moves a frame that moves out of the way of its fixed slots.
    pub fn open_frame(&mut self) {
        if self.moving_frame.is_some() {
            let bottom = self.original_stack_pointer();
            let slot_bytes = self.address_of(External::SlotBytes);
            let lowest_slot = self.out.ins().isub(bottom, slot_bytes);
            self.move_frame_below(lowest_slot);
        }
    }

    /// Puts a frame that moves back where the epilogue expects it.
    pub fn close_frame(&mut self) {
        if self.moving_frame.is_some() {
            let bottom = self.original_stack_pointer();
            self.restore_stack(bottom);
        }
    }

    /// Only a slot of the entry block is sure to be made just once.
    fn fixed_size(&self, alloca: Inst) -> Option<u64> {
        let is_in_entry = self.func.block_of(alloca) == self.func.entry();
        self.func.slot_size(self.ctx, alloca).filter(|_| is_in_entry)
    }

    pub fn alloca(&mut self, inst: Inst) -> Supported<()> {
        let Op::Alloca { ty, align, .. } = self.func.op(inst) else {
            unreachable!("only slots come here");
        };
        if let Some(size) = self.fixed_size(inst) {
            let slot = self.new_slot(size, align.bytes())?;
            let base = Base::Slot(slot);
            return self.define(inst, Held::Sum(Sum { base, offset: 0 }));
        }
        let Some(element_size) = self.ctx.alloc_size(ty) else {
            return unsupported("a slot for a type whose size is not fixed");
        };
        let count = self.func.operand(inst, 0);
        let count_type = self.lane_type(self.type_of(count))?;
        let count = self.scalar(count)?;
        let count = self.extend(count, count_type, POINTER, false);
        let size = self.out.ins().imul_imm_u(count, element_size as i64);

        let mut top = self.save_stack();
        if self.moving_frame.is_some_and(|frame| !frame.keeps_copies) {
            let frame_size = self.address_of(External::FrameSize);
            top = self.out.ins().iadd(top, frame_size);
        }
        let start = self.out.ins().isub(top, size);
        let start = self.align_down(start, align.bytes().max(FRAME_ALIGN));
        self.move_frame_below(start);
        self.define(inst, Held::Lanes(smallvec![start]))
    }

    pub fn save_stack(&mut self) -> clif::Value {
        match self.moving_frame {
            Some(_) => self.call_stub(Stub::StackPointer, &[], &[POINTER])[0],
            None => self.number(POINTER, 0),
        }
    }

    pub fn restore_stack(&mut self, stack_pointer: clif::Value) {
        if self.moving_frame.is_some() {
            let frame_size = self.address_of(External::FrameSize);
            self.call_stub(Stub::MoveFrame, &[stack_pointer, frame_size], &[]);
        }
    }

    fn move_frame_below(&mut self, address: clif::Value) {
        let frame_size = self.address_of(External::FrameSize);
        let bottom = self.out.ins().isub(address, frame_size);
        let bottom = self.align_down(bottom, self.moving_frame.map_or(FRAME_ALIGN, |frame| frame.align));
        self.restore_stack(bottom);
    }

    fn original_stack_pointer(&mut self) -> clif::Value {
        let frame_pointer = self.out.ins().get_frame_pointer(POINTER);
        let frame_size = self.address_of(External::FrameSize);
        self.out.ins().isub(frame_pointer, frame_size)
    }

    pub fn align_down(&mut self, address: clif::Value, align: u64) -> clif::Value {
        self.out.ins().band_imm_s(address, -(align as i64))
    }

    pub fn new_slot(&mut self, size: u64, align: u64) -> Supported<Slot> {
        let padded = size.max(1).saturating_add(align.saturating_sub(FRAME_ALIGN));
        let total = padded.saturating_add(self.notes.slot_bytes.into());
        if total > FRAME_BUDGET {
            return unsupported("stack slots of over 1 GiB");
        }
        self.notes.slot_bytes = total.next_multiple_of(FRAME_ALIGN) as u32;
        let place = if self.moving_frame.is_some() {
            SlotPlace::BelowFrame(self.notes.slot_bytes)
        } else {
            let align_shift = align.min(FRAME_ALIGN).ilog2() as u8;
            let data = StackSlotData::new(StackSlotKind::ExplicitSlot, padded as u32, align_shift);
            SlotPlace::InFrame(self.out.create_sized_stack_slot(data))
        };
        Ok(Slot { place, align })
    }

    pub fn address_in_slot(&mut self, slot: Slot, offset: i32) -> clif::Value {
        if let SlotPlace::InFrame(in_frame) = slot.place
            && slot.align <= FRAME_ALIGN
            && offset >= 0
        {
            return self.out.ins().stack_addr(POINTER, in_frame, offset);
        }
        let start = self.slot_address(slot);
        self.displace(start, offset.into())
    }

    pub fn slot_address(&mut self, slot: Slot) -> clif::Value {
        let start = match slot.place {
            SlotPlace::InFrame(slot) => self.out.ins().stack_addr(POINTER, slot, 0),
            SlotPlace::BelowFrame(depth) => {
                let bottom = self.original_stack_pointer();
                self.displace(bottom, -i64::from(depth))
            }
        };
        if slot.align <= FRAME_ALIGN {
            return start;
        }
        let beyond = self.displace(start, slot.align as i64 - 1);
        self.align_down(beyond, slot.align)
    }

    /// The address of a new slot.
    pub fn temporary(&mut self, size: u64, align: u64) -> Supported<clif::Value> {
        let slot = self.new_slot(size, align)?;
        Ok(self.slot_address(slot))
    }

    /// The address of 32 bytes that hold nothing from one operation to the next.
    pub fn scratch(&mut self) -> Supported<clif::Value> {
        let slot = match self.scratch {
            Some(slot) => slot,
            None => self.new_slot(32, FRAME_ALIGN)?,
        };
        self.scratch = Some(slot);
        Ok(self.slot_address(slot))
    }
}
