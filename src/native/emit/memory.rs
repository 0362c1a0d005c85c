//! Loads, stores, copies and fills. An access touches exactly the bytes of its lanes.

use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use smallvec::{SmallVec, smallvec};

use super::address::Address;
use super::state::{Emitter, Held, Lanes, PLAIN};
use crate::ir::{Access, AtomicOrdering, Call, CastOp, Inst, Intrinsic, Op, Type, Value};
use crate::native::error::{Supported, unsupported};
use crate::native::scalar::{POINTER, Scalar, layout};

/// The most bytes that are copied or filled in line, and the most for the intrinsics that forbid a call.
const INLINE_BUDGET: u64 = 128;
const FORCED_INLINE_BUDGET: u64 = 1 << 14;

/// The flags of an access that may trap, which Cranelift therefore keeps even if nothing uses its result.
const VOLATILE: MemFlagsData = MemFlagsData::new();

#[derive(Clone, Copy)]
struct Piece {
    offset: i32,
    register: clif::Type,
}

/// The register for one of the common types that fill theirs.
fn whole_register(ty: Type) -> Option<clif::Type> {
    Some(match ty {
        Type::I8 => types::I8,
        Type::I16 => types::I16,
        Type::I32 => types::I32,
        Type::I64 | Type::PTR => types::I64,
        Type::F32 => types::F32,
        Type::F64 => types::F64,
        _ => return None,
    })
}

/// Cuts `size` bytes, at most 16, into integers that do not overlap.
fn exact_pieces(size: u32) -> SmallVec<[Piece; 4]> {
    let mut pieces = SmallVec::new();
    let mut offset = 0;
    while offset < size {
        let length = (1 << (size - offset).ilog2()).min(8);
        pieces.push(Piece {
            offset: offset as i32,
            register: Scalar::int(8 * length).register,
        });
        offset += length;
    }
    pieces
}

/// Covers `size` bytes with the fewest accesses of one size; the last may overlap the one before.
fn covering_pieces(size: u64) -> impl Iterator<Item = Piece> {
    let length = (1 << size.max(1).ilog2()).min(16);
    let register = match length {
        16 => types::I8X16,
        _ => Scalar::int(8 * length as u32).register,
    };
    (0..size).step_by(length as usize).map(move |offset| Piece {
        offset: offset.min(size - length) as i32,
        register,
    })
}

impl Emitter<'_> {
    pub fn load(&mut self, ty: Type, address: clif::Value, access: Access) -> Supported<Lanes> {
        if access.ordering != AtomicOrdering::NotAtomic {
            return self.atomic_load(ty, address, access);
        }
        let layout = layout(self.ctx, ty)?;
        if layout.is_packed {
            let whole = self.packed_type(ty)?;
            let bits = self.load(whole, address, access)?;
            return self.regroup(whole, &bits, ty);
        }
        let flags = self.bound_access(access);
        let lanes = layout
            .scalars
            .iter()
            .map(|&scalar| self.load_lane_with(flags, scalar, address));
        let lanes = lanes.collect();
        self.bound_access(access);
        Ok(lanes)
    }

    pub fn load_value(&mut self, load: Inst, address: Value, access: Access) -> Supported<Lanes> {
        let ty = self.func.ty(load);
        let Some(register) = whole_register(ty).filter(|_| access.is_plain()) else {
            let address = self.access_address(address)?;
            return self.load(ty, address, access);
        };
        if ty == Type::PTR
            && let Some(label) = self.label_from_table(address)?
        {
            return Ok(smallvec![label]);
        }
        let Address { base, offset } = self.address_mode(address)?;
        let extension = self.extension_of(load);
        let ins = self.out.ins();
        let whole = match (register, extension) {
            (types::I8, Some(CastOp::ZExt)) => ins.uload8(types::I64, PLAIN, base, offset),
            (types::I8, Some(CastOp::SExt)) => ins.sload8(types::I64, PLAIN, base, offset),
            (types::I16, Some(CastOp::ZExt)) => ins.uload16(types::I64, PLAIN, base, offset),
            (types::I16, Some(CastOp::SExt)) => ins.sload16(types::I64, PLAIN, base, offset),
            (types::I32, Some(CastOp::ZExt)) => ins.uload32(PLAIN, base, offset),
            (types::I32, Some(CastOp::SExt)) => ins.sload32(PLAIN, base, offset),
            _ => return Ok(smallvec![ins.load(register, PLAIN, base, offset)]),
        };
        Ok(smallvec![self.out.ins().ireduce(register, whole)])
    }

    /// How some user extends what is loaded. Loading it so costs no more, and makes the extension free.
    fn extension_of(&self, load: Inst) -> Option<CastOp> {
        if !matches!(self.func.ty(load), Type::I8 | Type::I16 | Type::I32) {
            return None;
        }
        self.func.users(load).find_map(|user| match self.func.op(user) {
            Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt)) => Some(cast),
            Op::Switch if self.func.ty(load) != Type::I32 => Some(CastOp::ZExt),
            _ => None,
        })
    }

    pub fn store_value(&mut self, value: Value, address: Value, access: Access) -> Supported<()> {
        let ty = self.type_of(value);
        if let Some(register) = whole_register(ty).filter(|_| access.is_plain()) {
            let value = self.stored_operand(value, register)?;
            let Address { base, offset } = self.address_mode(address)?;
            self.out.ins().store(PLAIN, value, base, offset);
            return Ok(());
        }
        let is_in_registers = value.is_constant() || matches!(self.held(value), Some(Held::Vector(_)));
        if let Some(register) = self
            .vector_register(ty)
            .filter(|_| is_in_registers && access.is_plain())
        {
            let vector = self.vector(value, register)?;
            let address = self.address_mode(address)?;
            self.store_vector(ty, &vector, address);
            return Ok(());
        }
        let lanes = self.lanes(value)?;
        let address = self.access_address(address)?;
        self.store(ty, &lanes, address, access)
    }

    pub fn store(&mut self, ty: Type, lanes: &[clif::Value], address: clif::Value, access: Access) -> Supported<()> {
        if access.ordering != AtomicOrdering::NotAtomic {
            return self.atomic_store(ty, lanes, address, access);
        }
        let layout = layout(self.ctx, ty)?;
        if layout.is_packed {
            let whole = self.packed_type(ty)?;
            let bits = self.regroup(ty, lanes, whole)?;
            return self.store(whole, &bits, address, access);
        }
        let flags = self.bound_access(access);
        for (&scalar, &lane) in layout.scalars.iter().zip(lanes) {
            self.store_lane_with(flags, scalar, lane, address);
        }
        self.bound_access(access);
        Ok(())
    }

    /// Marks either end of an access, and gives its flags. Cranelift has no volatile ones, so they lie between
    /// barriers.
    fn bound_access(&mut self, access: Access) -> MemFlagsData {
        if !access.volatile {
            return PLAIN;
        }
        self.compiler_barrier();
        VOLATILE
    }

    /// The integer with the bits of a vector whose lanes share bytes.
    fn packed_type(&self, ty: Type) -> Supported<Type> {
        match self.ctx.bit_size(ty) {
            Some(bits) if ty.is_vector() && bits <= Type::MAX_INT_WIDTH.into() => Ok(Type::int(bits as u32)),
            _ => unsupported("a vector of partial bytes within an aggregate in memory"),
        }
    }

    pub fn load_lane(&mut self, lane: Scalar, base: clif::Value) -> clif::Value {
        self.load_lane_with(PLAIN, lane, base)
    }

    fn load_lane_with(&mut self, flags: MemFlagsData, lane: Scalar, base: clif::Value) -> clif::Value {
        let address = self.displace(base, lane.offset as i64);
        let size = lane.width.div_ceil(8);
        let value = if size == lane.register.bytes() {
            self.out.ins().load(lane.register, flags, address, 0)
        } else {
            let mut whole = self.number(lane.register, 0);
            for piece in exact_pieces(size) {
                let bits = self.out.ins().load(piece.register, flags, address, piece.offset);
                let bits = self.out.ins().uextend(lane.register, bits);
                let bits = self.shift_left(bits, 8 * piece.offset as u32);
                whole = self.out.ins().bor(whole, bits);
            }
            whole
        };
        if lane.width.is_multiple_of(8) {
            return value;
        }
        self.clear_high_bits(value, lane)
    }

    fn store_lane_with(&mut self, flags: MemFlagsData, lane: Scalar, value: clif::Value, base: clif::Value) {
        let address = self.displace(base, lane.offset as i64);
        let size = lane.width.div_ceil(8);
        if size == lane.register.bytes() {
            self.out.ins().store(flags, value, address, 0);
            return;
        }
        for piece in exact_pieces(size) {
            let bits = self.shift_right(value, 8 * piece.offset as u32, false);
            let bits = self.out.ins().ireduce(piece.register, bits);
            self.out.ins().store(flags, bits, address, piece.offset);
        }
    }

    /// `memcpy`, `memmove` or `memset`.
    pub fn transfer(&mut self, intrinsic: Intrinsic, call: &Call<'_>) -> Supported<()> {
        let &[to, source, size, _] = call.args else {
            return unsupported(format_args!("`llvm.{intrinsic}` with these arguments"));
        };
        let fills = matches!(intrinsic, Intrinsic::MemSet | Intrinsic::MemSetInline);
        let forbids_call = matches!(intrinsic, Intrinsic::MemCpyInline | Intrinsic::MemSetInline);
        let budget = if forbids_call {
            FORCED_INLINE_BUDGET
        } else {
            INLINE_BUDGET
        };
        let to = self.access_address(to)?;
        let source = if fills {
            self.scalar(source)?
        } else {
            self.access_address(source)?
        };
        if let Some(size) = self.ctx.as_u64(size).filter(|&size| size <= budget) {
            let flags = self.bound_access(Access {
                volatile: call.is_volatile(),
                ..Access::default()
            });
            if fills {
                self.fill_in_line(flags, to, source, size);
            } else {
                self.copy_in_line(flags, to, source, size);
            }
            if call.is_volatile() {
                self.compiler_barrier();
            }
            return Ok(());
        }
        if forbids_call {
            return unsupported(format_args!(
                "`llvm.{intrinsic}` of a size that is large or not constant"
            ));
        }
        let size_type = self.lane_type(self.type_of(size))?;
        let size = self.scalar(size)?;
        let size = self.extend(size, size_type, POINTER, false);
        let (name, source) = match intrinsic {
            Intrinsic::MemSet => ("memset", self.out.ins().uextend(types::I32, source)),
            Intrinsic::MemMove => ("memmove", source),
            _ => ("memcpy", source),
        };
        self.call_routine(name, &[to, source, size], POINTER)?;
        Ok(())
    }

    pub fn copy_bytes(&mut self, to: clif::Value, from: clif::Value, size: u64) -> Supported<()> {
        if size <= INLINE_BUDGET {
            self.copy_in_line(PLAIN, to, from, size);
            return Ok(());
        }
        let size = self.number(POINTER, size.into());
        self.call_routine("memcpy", &[to, from, size], POINTER)?;
        Ok(())
    }

    /// All loads come before all stores, since the ranges may overlap.
    fn copy_in_line(&mut self, flags: MemFlagsData, to: clif::Value, from: clif::Value, size: u64) {
        let mut values: Lanes = smallvec![];
        for piece in covering_pieces(size) {
            values.push(self.out.ins().load(piece.register, flags, from, piece.offset));
        }
        for (piece, value) in covering_pieces(size).zip(values) {
            self.out.ins().store(flags, value, to, piece.offset);
        }
    }

    fn fill_in_line(&mut self, flags: MemFlagsData, to: clif::Value, byte: clif::Value, size: u64) {
        let Some(Piece { register, .. }) = covering_pieces(size).next() else {
            return;
        };
        let pattern = match (self.known_number(byte), register.is_vector()) {
            (Some(byte), true) => self.constant_vector(&[byte], register).chunks[0],
            (Some(byte), false) => self.number(register, u128::MAX / 0xff * byte),
            (None, true) => self.out.ins().splat(register, byte),
            (None, false) => {
                let byte = self.extend(byte, Scalar::int(8), register, false);
                let ones = self.number(register, u128::MAX / 0xff);
                self.out.ins().imul(byte, ones)
            }
        };
        for piece in covering_pieces(size) {
            self.out.ins().store(flags, pattern, to, piece.offset);
        }
    }
}
