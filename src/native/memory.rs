//! Stack slots, loads, stores, atomics and bit casts. An access touches exactly the bytes of its lanes.

use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind};
use cranelift_entity::SecondaryMap;
use smallvec::smallvec;

use super::abi::{POINTER, Scalar, layout};
use super::function::{Lanes, Lowering};
use super::{Lowered, unsupported};
use crate::ir::{Access, Align, Block, Inst, Op, RmwOp, Type, Value};

/// The alignment that Cranelift's frames have, and the largest slot.
const FRAME_ALIGN: u64 = 16;
const SLOT_BUDGET: u64 = 1 << 30;
pub(super) const FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();

#[derive(Clone, Copy)]
pub(super) struct Slot {
    slot: clif::StackSlot,
    align: u64,
}

/// The offset and size of each piece when `size` bytes are cut into powers of two of at most `most` bytes.
pub(super) fn pieces(size: u32, most: u32) -> impl Iterator<Item = (u32, u32)> {
    let piece_at = move |offset: u32| (offset < size).then(|| (offset, (1 << (size - offset).ilog2()).min(most)));
    std::iter::successors(piece_at(0), move |&(offset, length)| piece_at(offset + length))
}

impl Lowering<'_, '_> {
    pub fn displace(&mut self, address: clif::Value, bytes: i64) -> clif::Value {
        if bytes == 0 {
            address
        } else {
            self.out.ins().iadd_imm_s(address, bytes)
        }
    }

    pub fn new_slot(&mut self, size: u64, align: u64) -> Lowered<Slot> {
        let padded = size.max(1).saturating_add(align.saturating_sub(FRAME_ALIGN));
        if padded > SLOT_BUDGET {
            return unsupported("a stack slot of over 1 GiB");
        }
        let data = StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            padded as u32,
            align.min(FRAME_ALIGN).ilog2() as u8,
        );
        Ok(Slot {
            slot: self.out.create_sized_stack_slot(data),
            align,
        })
    }

    pub fn slot_address(&mut self, Slot { slot, align }: Slot) -> clif::Value {
        let start = self.out.ins().stack_addr(POINTER, slot, 0);
        if align <= FRAME_ALIGN {
            return start;
        }
        let beyond = self.displace(start, align as i64 - 1);
        self.out.ins().band_imm_s(beyond, -(align as i64))
    }

    pub fn alloca(&mut self, inst: Inst, align: Align) -> Lowered<Slot> {
        match self.func.slot_size(self.ctx, inst) {
            None => unsupported("a stack slot whose size is not a constant"),
            Some(_) if self.is_in_cycle(self.func.block_of(inst)) => unsupported("a stack slot that is made in a loop"),
            Some(size) => self.new_slot(size, align.bytes()),
        }
    }

    fn is_in_cycle(&self, block: Block) -> bool {
        let (mut pending, mut seen) = (self.func.preds(block).to_vec(), SecondaryMap::<Block, bool>::new());
        while let Some(earlier) = pending.pop().filter(|_| !seen[block]) {
            if !std::mem::replace(&mut seen[earlier], true) {
                pending.extend(self.func.preds(earlier));
            }
        }
        seen[block]
    }

    /// The one integer register that an atomic or volatile access can move whole, if there is one.
    fn atomic_register(&self, ty: Type, access: Access) -> Lowered<Option<clif::Type>> {
        let lane = self
            .lane_type(ty)
            .ok()
            .filter(|lane| ty.is_scalar() && lane.is_full() && lane.width <= 64);
        match lane.filter(|lane| access.align.bytes() >= lane.register.bytes().into()) {
            None if !(Access {
                volatile: false,
                ..access
            })
            .is_plain() =>
            {
                unsupported("an atomic access of this size or alignment")
            }
            lane => Ok(lane.map(|lane| lane.register.as_int())),
        }
    }

    /// Cranelift has no volatile accesses, so they are atomic where they can be, and lie between fences elsewhere.
    pub fn load(&mut self, ty: Type, address: clif::Value, access: Access) -> Lowered<Lanes> {
        let (scalars, packed) = layout(self.ctx, ty)?;
        if !access.is_plain() {
            if let Some(register) = self.atomic_register(ty, access)? {
                let bits = self.out.ins().atomic_load(register, FLAGS, address);
                return Ok(smallvec![self.reinterpret(bits, scalars[0].register)]);
            }
            self.out.ins().fence();
        }
        if packed {
            let whole = self.packed_type(ty)?;
            return self
                .load(whole, address, Access::default())
                .and_then(|bits| self.bitcast(whole, &bits, ty));
        }
        Ok(scalars.iter().map(|&scalar| self.load_lane(scalar, address)).collect())
    }

    pub fn store(&mut self, ty: Type, lanes: &[clif::Value], address: clif::Value, access: Access) -> Lowered<()> {
        let (scalars, packed) = layout(self.ctx, ty)?;
        if !access.is_plain()
            && let Some(register) = self.atomic_register(ty, access)?
        {
            let bits = self.reinterpret(lanes[0], register);
            self.out.ins().atomic_store(FLAGS, bits, address);
            return Ok(());
        }
        if packed {
            let whole = self.packed_type(ty)?;
            return self
                .bitcast(ty, lanes, whole)
                .and_then(|bits| self.store(whole, &bits, address, access));
        }
        scalars
            .iter()
            .zip(lanes)
            .for_each(|(&scalar, &lane)| self.store_lane(scalar, lane, address));
        if !access.is_plain() {
            self.out.ins().fence();
        }
        Ok(())
    }

    fn packed_type(&self, ty: Type) -> Lowered<Type> {
        match self.ctx.bit_size(ty) {
            Some(bits @ 1..=128) if ty.is_vector() => Ok(Type::int(bits as u32)),
            _ => unsupported("a vector of partial bytes that has over 128 bits, or lies in an aggregate"),
        }
    }

    pub fn load_lane(&mut self, lane: Scalar, base: clif::Value) -> clif::Value {
        let (address, size) = (self.displace(base, lane.offset as i64), lane.width.div_ceil(8));
        let value = if size == lane.register.bytes() {
            self.out.ins().load(lane.register, FLAGS, address, 0)
        } else {
            let zero = self.number(lane.register, 0);
            pieces(size, 8).fold(zero, |whole, (offset, size)| {
                let piece = self
                    .out
                    .ins()
                    .load(Scalar::int(8 * size).register, FLAGS, address, offset as i32);
                let piece = self.out.ins().uextend(lane.register, piece);
                let piece = self.shift_left(piece, 8 * offset);
                self.out.ins().bor(whole, piece)
            })
        };
        if lane.width.is_multiple_of(8) {
            value
        } else {
            self.clear_high_bits(value, lane)
        }
    }

    pub fn store_lane(&mut self, lane: Scalar, value: clif::Value, base: clif::Value) {
        let (address, size) = (self.displace(base, lane.offset as i64), lane.width.div_ceil(8));
        if size == lane.register.bytes() {
            self.out.ins().store(FLAGS, value, address, 0);
            return;
        }
        for (offset, size) in pieces(size, 8) {
            let piece = self.shift_right(value, 8 * offset, false);
            let piece = self.out.ins().ireduce(Scalar::int(8 * size).register, piece);
            self.out.ins().store(FLAGS, piece, address, offset as i32);
        }
    }

    /// Room for a value of this type to change its shape in.
    pub fn scratch(&mut self, ty: Type) -> Lowered<clif::Value> {
        let slot = self.new_slot(self.ctx.store_size(ty).unwrap_or(0), FRAME_ALIGN)?;
        Ok(self.slot_address(slot))
    }

    pub fn bitcast(&mut self, from: Type, lanes: &[clif::Value], to: Type) -> Lowered<Lanes> {
        let (old, new) = (self.lane_type(from)?, self.lane_type(to)?);
        let total = old.width * lanes.len() as u32;
        if old.width == new.width {
            return Ok(lanes.iter().map(|&lane| self.reinterpret(lane, new.register)).collect());
        }
        if total > 128 {
            let room = self.scratch(from)?;
            self.store(from, lanes, room, Access::default())?;
            return self.load(to, room, Access::default());
        }
        let (whole, old_bits, new_bits) = (Scalar::int(total), Scalar::int(old.width), Scalar::int(new.width));
        let zero = self.number(whole.register, 0);
        let joined = lanes.iter().zip(0..).fold(zero, |joined, (&lane, index)| {
            let bits = self.reinterpret(lane, old_bits.register);
            let bits = self.resize(bits, old_bits, whole, false);
            let bits = self.shift_left(bits, index * old.width);
            self.out.ins().bor(joined, bits)
        });
        let lane = |index| {
            let bits = self.shift_right(joined, index * new.width, false);
            let bits = self.resize(bits, whole, new_bits, false);
            self.reinterpret(bits, new.register)
        };
        Ok((0..total / new.width).map(lane).collect())
    }

    pub fn atomic(&mut self, op: Op, operands: &[Value]) -> Lowered<Lanes> {
        let (ty, address, value) = (
            self.type_of(operands[1]),
            self.scalar(operands[0])?,
            self.scalar(operands[1])?,
        );
        let Some(register) = self.atomic_register(ty, op.access().unwrap_or_default())? else {
            return unsupported("this atomic access");
        };
        let Op::AtomicRmw(update, _) = op else {
            let replacement = self.scalar(operands[2])?;
            let old = self.out.ins().atomic_cas(FLAGS, address, value, replacement);
            return Ok(smallvec![
                old,
                self.out.ins().icmp(clif::condcodes::IntCC::Equal, old, value)
            ]);
        };
        let update = match update {
            RmwOp::Xchg => AtomicRmwOp::Xchg,
            RmwOp::Add => AtomicRmwOp::Add,
            RmwOp::Sub => AtomicRmwOp::Sub,
            RmwOp::And => AtomicRmwOp::And,
            RmwOp::Nand => AtomicRmwOp::Nand,
            RmwOp::Or => AtomicRmwOp::Or,
            RmwOp::Xor => AtomicRmwOp::Xor,
            RmwOp::Max => AtomicRmwOp::Smax,
            RmwOp::Min => AtomicRmwOp::Smin,
            RmwOp::UMax => AtomicRmwOp::Umax,
            RmwOp::UMin => AtomicRmwOp::Umin,
            _ => return unsupported(format_args!("`atomicrmw {update}`")),
        };
        let bits = self.reinterpret(value, register);
        let old = self.out.ins().atomic_rmw(register, FLAGS, update, address, bits);
        Ok(smallvec![self.reinterpret(old, self.register_of(value))])
    }
}
