//! Atomic accesses. Those that Cranelift lacks or gets wrong have become loops around `cmpxchg` by now.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, MemFlagsData, types};
use smallvec::smallvec;

use super::state::{Emitter, Lanes, PLAIN};
use crate::ir::{Access, AtomicOrdering, RmwOp, Type, Value};
use crate::native::error::{Supported, unsupported};
use crate::native::stubs::Stub;

const ATOMIC: MemFlagsData = MemFlagsData::new();

impl Emitter<'_> {
    /// The integer type with the bits that an atomic access moves, and its register.
    fn atomic_type(&self, ty: Type, access: Access) -> Supported<(Type, clif::Type)> {
        match self.ctx.bit_size(ty) {
            Some(bits @ (8 | 16 | 32 | 64 | 128)) if 8 * access.align.bytes() >= bits => {
                let whole = Type::int(bits as u32);
                Ok((whole, self.lane_type(whole)?.register))
            }
            _ => unsupported("an atomic access of this size or alignment"),
        }
    }

    pub fn atomic_load(&mut self, ty: Type, address: clif::Value, access: Access) -> Supported<Lanes> {
        let (whole, register) = self.atomic_type(ty, access)?;
        let bits = if register == types::I128 {
            let zero = self.number(register, 0);
            self.exchange_if_equal(address, zero, zero)?
        } else {
            self.out.ins().atomic_load(register, ATOMIC, address)
        };
        self.regroup(whole, &[bits], ty)
    }

    pub fn atomic_store(
        &mut self,
        ty: Type,
        lanes: &[clif::Value],
        address: clif::Value,
        access: Access,
    ) -> Supported<()> {
        let (whole, register) = self.atomic_type(ty, access)?;
        if register == types::I128 {
            return unsupported("an atomic store of this type");
        }
        let bits = self.regroup(ty, lanes, whole)?[0];
        if self.machine.is_x86() && access.ordering != AtomicOrdering::SequentiallyConsistent {
            // Every store of x86-64 is a release.
            self.compiler_barrier();
            self.out.ins().store(ATOMIC, bits, address, 0);
            self.compiler_barrier();
        } else {
            self.out.ins().atomic_store(ATOMIC, bits, address);
        }
        Ok(())
    }

    pub fn fence(&mut self, ordering: AtomicOrdering) {
        if self.machine.is_x86() && ordering != AtomicOrdering::SequentiallyConsistent {
            self.compiler_barrier();
        } else {
            self.out.ins().fence();
        }
    }

    pub fn compare_exchange(
        &mut self,
        access: Access,
        address: Value,
        expected: Value,
        new: Value,
    ) -> Supported<Lanes> {
        self.atomic_type(self.type_of(expected), access)?;
        let address = self.scalar(address)?;
        let expected = self.scalar(expected)?;
        let new = self.scalar(new)?;
        let old = self.exchange_if_equal(address, expected, new)?;
        Ok(smallvec![old, self.out.ins().icmp(IntCC::Equal, old, expected)])
    }

    /// Gives what was there.
    fn exchange_if_equal(
        &mut self,
        address: clif::Value,
        mut expected: clif::Value,
        new: clif::Value,
    ) -> Supported<clif::Value> {
        let register = self.register_of(expected);
        if register == types::I128 {
            let (expected_low, expected_high) = self.out.ins().isplit(expected);
            let (new_low, new_high) = self.out.ins().isplit(new);
            let args = [address, expected_low, expected_high, new_low, new_high];
            let old = self.call_stub(Stub::CompareExchange128, &args, &[types::I64; 2]);
            return Ok(self.out.ins().iconcat(old[0], old[1]));
        }
        if register == types::I32 && !self.machine.is_x86() {
            // Cranelift's loop for AArch64 compares all 64 bits of this register, and its optimiser would see through
            // an extension. A load clears the upper half.
            let scratch = self.scratch()?;
            self.out.ins().store(PLAIN, expected, scratch, 0);
            expected = self.out.ins().atomic_load(register, PLAIN, scratch);
        }
        Ok(self.out.ins().atomic_cas(ATOMIC, address, expected, new))
    }

    pub fn update(&mut self, update: RmwOp, access: Access, address: Value, value: Value) -> Supported<Lanes> {
        let ty = self.type_of(value);
        let (whole, register) = self.atomic_type(ty, access)?;
        let update = match update {
            _ if register == types::I128 => return unsupported(format_args!("`atomicrmw {update}` of this type")),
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
        let address = self.scalar(address)?;
        let lanes = self.lanes(value)?;
        let bits = self.regroup(ty, &lanes, whole)?[0];
        let old = self.out.ins().atomic_rmw(register, ATOMIC, update, address, bits);
        self.regroup(whole, &[old], ty)
    }
}
