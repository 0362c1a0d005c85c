//! Stack slots, addresses, loads, stores and atomics.

use std::panic::Location;

use super::{AccessOptions, FunctionBuilder};
use crate::ir::{
    Access, Align, AtomicOrdering, Cursor, Flags, Intrinsic, Op, Position, RmwOp, SlotKind, SyncScope, Type, Value,
};

/// What [`FunctionBuilder::compare_exchange`] gives.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Exchanged {
    /// What memory held.
    pub old: Value,
    /// An `i1`: whether that was what was expected, and has been replaced.
    pub succeeded: Value,
}

impl FunctionBuilder<'_> {
    /// The address of a new stack slot for one `ty`. It lasts for the whole call, even if it is made in a loop.
    #[track_caller]
    pub fn slot(&mut self, ty: Type) -> Value {
        self.aligned_slot(ty, self.ctx().align_of(ty))
    }

    /// As [`Self::slot`], with a chosen alignment.
    #[track_caller]
    pub fn aligned_slot(&mut self, ty: Type, align: Align) -> Value {
        let position = self
            .last_slot
            .map_or(Position::Start(self.func.entry()), Position::After);
        let mut cursor = Cursor::new(&mut self.func, &self.module.ctx, position);
        cursor.location = None;
        let slot = cursor.alloca(ty, align);
        self.last_slot = slot.as_inst();
        if let Some(inst) = self.last_slot {
            self.inst_callers[inst] = Some(Location::caller());
        }
        self.hand_out(slot)
    }

    /// The address of new room on the stack for `count` of `ty`. Each time that this is reached, the stack grows.
    #[track_caller]
    pub fn dynamic_slot(&mut self, ty: Type, count: Value) -> Value {
        let align = self.ctx().align_of(ty);
        let op = Op::Alloca {
            ty,
            align,
            kind: SlotKind::Plain,
        };
        let pointer = Type::ptr(self.ctx().layout().alloca_space());
        self.emit(&[count], |cursor| cursor.insert(op, Flags::empty(), pointer, &[count]))
    }

    /// Reads a `ty` from an address that has its natural alignment.
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.load_with(ty, address, &AccessOptions::new())
    }

    /// A load that is atomic, volatile or unaligned, or that makes promises.
    #[track_caller]
    pub fn load_with(&mut self, ty: Type, address: Value, options: &AccessOptions) -> Value {
        let op = Op::Load(options.access(self.ctx(), ty));
        self.access(op, ty, &[address], options)
    }

    /// Writes a value to an address that has its natural alignment.
    #[track_caller]
    pub fn store(&mut self, value: Value, address: Value) {
        self.store_with(value, address, &AccessOptions::new());
    }

    /// A store that is atomic, volatile or unaligned, or that makes promises.
    #[track_caller]
    pub fn store_with(&mut self, value: Value, address: Value, options: &AccessOptions) {
        let op = Op::Store(options.access(self.ctx(), self.type_of(value)));
        self.access(op, Type::VOID, &[value, address], options);
    }

    #[track_caller]
    fn access(&mut self, op: Op, ty: Type, operands: &[Value], options: &AccessOptions) -> Value {
        let attachments = match options.attachments(self.ctx(), ty) {
            Ok(attachments) => attachments,
            Err(message) => return self.mistake(message, ty),
        };
        self.emit(operands, |cursor| {
            let inst = cursor.insert(op, Flags::empty(), ty, operands);
            cursor.func.set_metadata(inst, attachments);
            inst
        })
    }

    /// Combines `value` into memory in one step, and gives what was there.
    #[track_caller]
    pub fn atomic_rmw(&mut self, op: RmwOp, address: Value, value: Value, ordering: AtomicOrdering) -> Value {
        let ty = self.type_of(value);
        let options = AccessOptions::new().atomic(ordering);
        self.access(
            Op::AtomicRmw(op, options.access(self.ctx(), ty)),
            ty,
            &[address, value],
            &options,
        )
    }

    /// Stores `new` if memory holds `expected`, in one step. The orderings are those on success and on failure.
    #[track_caller]
    pub fn compare_exchange(
        &mut self,
        address: Value,
        expected: Value,
        new: Value,
        success: AtomicOrdering,
        failure: AtomicOrdering,
    ) -> Exchanged {
        let ty = self.type_of(new);
        let options = AccessOptions::new().atomic(success);
        let access: Access = options.access(self.ctx(), ty);
        let pair = self.ctx().struct_type(&[ty, Type::I1]);
        let op = Op::CmpXchg {
            access,
            failure,
            weak: false,
        };
        let outcome = self.access(op, pair, &[address, expected, new], &options);
        Exchanged {
            old: self.extract(outcome, 0),
            succeeded: self.extract(outcome, 1),
        }
    }

    /// Orders the accesses before it with those after it, for other threads.
    #[track_caller]
    pub fn fence(&mut self, ordering: AtomicOrdering) {
        let op = Op::Fence(ordering, SyncScope::SYSTEM);
        self.emit(&[], |cursor| cursor.insert(op, Flags::empty(), Type::VOID, &[]));
    }

    /// The address of element `index`, read as signed, of the array of `element`s at `base`. It must lie within the same
    /// object, or just past its end.
    #[track_caller]
    pub fn element_address(&mut self, element: Type, base: Value, index: Value) -> Value {
        let Some(scale) = self.ctx().alloc_size(element).and_then(|size| u32::try_from(size).ok()) else {
            let element = self.ctx().type_name(element);
            return self.mistake(format!("{element} has no size below 4 GiB"), Type::PTR);
        };
        self.emit(&[base, index], |cursor| {
            cursor.ptr_add(base, index, scale, Flags::INBOUNDS)
        })
    }

    /// The address of field `index` of the `structure` at `base`.
    #[track_caller]
    pub fn field_address(&mut self, structure: Type, base: Value, index: u32) -> Value {
        let ctx = self.ctx();
        let field = ctx.member_type(structure, index.into());
        let Some(offset) = field.and(ctx.member_offset(structure, index.into())) else {
            return self.mistake(format!("{} has no field {index}", ctx.type_name(structure)), Type::PTR);
        };
        self.offset_address(base, offset)
    }

    /// The address `offset` bytes after `base`, within the same object.
    #[track_caller]
    pub fn offset_address(&mut self, base: Value, offset: u64) -> Value {
        if self.owns(base) && !self.type_of(base).is_ptr() {
            let found = self.ctx().type_name(self.type_of(base));
            return self.mistake(format!("the base must be a pointer, not {found}"), Type::PTR);
        }
        self.emit(&[base], |cursor| {
            cursor.ptr_offset(base, offset as i64, Flags::INBOUNDS | Flags::NUW)
        })
    }

    /// Copies one `ty` between two places that are the same or do not overlap.
    #[track_caller]
    pub fn copy(&mut self, ty: Type, to: Value, from: Value) {
        self.memory_intrinsic(Intrinsic::MemCpy, ty, to, from);
    }

    /// Fills one `ty` with zero bytes.
    #[track_caller]
    pub fn clear(&mut self, ty: Type, address: Value) {
        self.memory_intrinsic(Intrinsic::MemSet, ty, address, self.ctx().int(Type::I8, 0));
    }

    #[track_caller]
    fn memory_intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, to: Value, source: Value) {
        let ctx = self.ctx();
        let Some(size) = ctx.alloc_size(ty).map(|size| ctx.int(Type::I64, size.into())) else {
            return self.report(format!("{} has no size", ctx.type_name(ty)));
        };
        let addresses = if intrinsic == Intrinsic::MemSet {
            &[to][..]
        } else {
            &[to, source]
        };
        if let Some(&wrong) = addresses
            .iter()
            .find(|&&value| self.owns(value) && !self.type_of(value).is_ptr())
        {
            let found = ctx.type_name(self.type_of(wrong));
            return self.report(format!("the address must be a pointer, not {found}"));
        }
        let align = ctx.align_of(ty);
        self.emit(&[to, source], |cursor| {
            cursor.memory_intrinsic(intrinsic, (to, align), (source, align), size)
        });
    }
}
