//! Reduces every use of memory to aligned accesses of 1, 2, 4 or 8 bytes, and every slot to a fixed array of bytes.

use crate::ir::BinaryOp::{Add, Mul, Or, Sub, UDiv};
use crate::ir::{
    Access, Align, CastOp, Context, Cursor, Flags, Function, Inst, IntPredicate, Intrinsic, Op, Position, Type,
    TypeAttr, Value,
};
use crate::target::swpp::WORD_BYTES;

/// The most accesses that a copy or fill of known size is written out as, rather than as a loop.
const MAX_INLINE_PIECES: usize = 8;

/// The offset and size of each aligned access that together cover `bytes` bytes.
fn pieces(bytes: u64, align: Align) -> impl Iterator<Item = (u64, u64)> {
    let size_at = move |offset: u64| {
        (offset < bytes).then(|| (offset, align.bytes().min(WORD_BYTES).min(1 << (bytes - offset).ilog2())))
    };
    std::iter::successors(size_at(0), move |&(offset, size)| size_at(offset + size))
}

fn int_of(bytes: u64) -> Type {
    Type::int(8 * bytes as u32)
}

/// Gives a function its own copy of each `byval` argument, which the back end would pass as a plain pointer.
pub(super) fn copy_by_value_arguments(ctx: &Context, func: &mut Function) {
    for position in 0..func.params().len() {
        let attrs = ctx.param_attrs(func.global(), position);
        let Some(ty) = attrs.typed(TypeAttr::ByVal) else {
            continue;
        };
        let align = attrs.align().unwrap_or(Align::ONE);
        let size = ctx.alloc_size(ty).unwrap_or_default();
        let mut c = Cursor::new(func, ctx, Position::Start(func.entry()));
        let copy = c.alloca(ty, align);
        c.func.replace_uses(Value::arg(position), copy);
        c.memory_intrinsic(
            Intrinsic::MemCpy,
            (copy, align),
            (Value::arg(position), align),
            ctx.int(Type::I64, size.into()),
        );
    }
}

/// A `memcpy`, `memmove` or `memset`.
#[derive(Clone, Copy)]
struct Transfer {
    to: Value,
    /// The address to copy from, or the byte to fill with.
    source: Value,
    size: Value,
    align: Align,
    fills: bool,
    may_overlap: bool,
}

/// Replaces a `memcpy`, `memmove` or `memset` by loads and stores.
pub(super) fn expand_transfer(ctx: &Context, func: &mut Function, inst: Inst, intrinsic: Intrinsic) {
    let Some(call) = func.call(ctx, inst) else { return };
    let fills = matches!(intrinsic, Intrinsic::MemSet | Intrinsic::MemSetInline);
    let align_of = |position| call.param_align(position).unwrap_or(Align::ONE);
    let transfer = Transfer {
        to: call.args[0],
        source: call.args[1],
        size: call.args[2],
        align: if fills {
            align_of(0)
        } else {
            align_of(0).min(align_of(1))
        },
        fills,
        may_overlap: intrinsic == Intrinsic::MemMove,
    };
    match ctx.as_u64(transfer.size) {
        Some(bytes) if pieces(bytes, transfer.align).nth(MAX_INLINE_PIECES).is_none() => {
            transfer.write_out(&mut Cursor::before(func, ctx, inst), bytes);
        }
        _ => transfer.write_loop(ctx, func, inst),
    }
    func.erase(inst);
}

impl Transfer {
    fn fetch(self, c: &mut Cursor<'_>, offset: Value, bytes: u64) -> Value {
        if self.fills {
            let byte = c.resize(self.source, int_of(bytes), false);
            return c.binary_const(Mul, byte, (u64::MAX / 255).into());
        }
        let address = c.ptr_add(self.source, offset, 1, Flags::empty());
        c.load(int_of(bytes), address, Align::of_offset(bytes)).into()
    }

    fn put(self, c: &mut Cursor<'_>, value: Value, offset: Value, bytes: u64) {
        let address = c.ptr_add(self.to, offset, 1, Flags::empty());
        c.store(value, address, Align::of_offset(bytes));
    }

    /// All is read before any is written, so the two ranges may overlap.
    fn write_out(self, c: &mut Cursor<'_>, bytes: u64) {
        let mut fetched = Vec::new();
        for (offset, size) in pieces(bytes, self.align) {
            let offset = c.ctx.int(Type::I64, offset.into());
            fetched.push((self.fetch(c, offset, size), offset, size));
        }
        for (value, offset, size) in fetched {
            self.put(c, value, offset, size);
        }
    }

    /// Puts a loop before `inst`. Where the destination may overlap the end of the source, it runs downwards.
    fn write_loop(self, ctx: &Context, func: &mut Function, inst: Inst) {
        let known_size = ctx.as_u64(self.size);
        let step = known_size.map_or(1, |bytes| self.align.at_offset(bytes | WORD_BYTES).bytes());
        let zero = ctx.zero(Type::I64);
        let mut c = Cursor::before(func, ctx, inst);
        let size = c.resize(self.size, Type::I64, false);
        let is_empty = match known_size {
            Some(_) => Value::FALSE,
            None => c.icmp(IntPredicate::Eq, size, zero),
        };
        let runs_downwards = self
            .may_overlap
            .then(|| c.icmp(IntPredicate::Ugt, self.to, self.source));

        let before = c.func.block_of(inst);
        let after = c.func.split_block(inst);
        let body = c.func.add_block_after(before);
        c.func.set_branch(before, is_empty, after, body);
        let back_edge = c.func.set_branch(body, Value::FALSE, after, body);
        let done = c.func.add_phi(body, Type::I64);

        c.position = Position::End(body);
        let next = c.binary(Add, done.into(), ctx.int(Type::I64, step.into()));
        let mut offset = done.into();
        if let Some(runs_downwards) = runs_downwards {
            let from_end = c.binary(Sub, size, next);
            offset = c.select(runs_downwards, from_end, offset);
        }
        let value = self.fetch(&mut c, offset, step);
        self.put(&mut c, value, offset, step);
        let is_finished = c.icmp(IntPredicate::Eq, next, size);
        func.set_operand(back_edge, 0, is_finished);
        let preds = func.preds(body).iter();
        let incoming: Vec<Value> = preds.map(|&pred| if pred == body { next } else { zero }).collect();
        func.set_operands(done, &incoming);
    }
}

/// Makes a load or store plain, in several pieces where it is misaligned or of a size that the machine lacks.
pub(super) fn split_access(ctx: &Context, func: &mut Function, inst: Inst) {
    let (access, ty, plain): (_, _, fn(Access) -> Op) = match func.op(inst) {
        Op::Load(access) => (access, func.ty(inst), Op::Load),
        Op::Store(access) => (access, func.type_of(ctx, func.operand(inst, 0)), Op::Store),
        _ => return,
    };
    let bytes = ctx.store_size(ty).unwrap_or(1);
    // Under a layout that aligns `i64` to 4, that is still how a program says "aligned".
    let is_aligned = bytes.is_power_of_two() && access.align >= ctx.align_of(ty).min(Align::of_offset(bytes));
    if is_aligned && ctx.bit_size(ty) == Some(8 * bytes) {
        return func.set_op(inst, plain(Access::plain(Align::of_offset(bytes))));
    }
    let pieces = pieces(bytes, access.align);
    let mut c = Cursor::before(func, ctx, inst);
    match *c.func.operands(inst) {
        [value, address] => store_in_pieces(&mut c, value, address, pieces),
        _ => {
            let address = c.func.operand(inst, 0);
            let value = load_in_pieces(&mut c, ty, address, pieces);
            func.replace_uses(inst, value);
        }
    }
    func.erase(inst);
}

fn store_in_pieces(c: &mut Cursor<'_>, value: Value, address: Value, pieces: impl Iterator<Item = (u64, u64)>) {
    let whole = if c.type_of(value).is_ptr() {
        c.cast(CastOp::PtrToInt, value, Type::I64)
    } else {
        c.resize(value, Type::I64, false)
    };
    for (offset, size) in pieces {
        let at = c.ptr_offset(address, offset as i64, Flags::empty());
        let shifted = match offset {
            0 => whole,
            _ => c.binary_const(UDiv, whole, 1 << (8 * offset)),
        };
        let piece = c.resize(shifted, int_of(size), false);
        c.store(piece, at, Align::of_offset(size));
    }
}

fn load_in_pieces(c: &mut Cursor<'_>, ty: Type, address: Value, pieces: impl Iterator<Item = (u64, u64)>) -> Value {
    let mut whole = c.ctx.zero(Type::I64);
    for (offset, size) in pieces {
        let at = c.ptr_offset(address, offset as i64, Flags::empty());
        let piece = c.load(int_of(size), at, Align::of_offset(size));
        let wide = c.resize(piece.into(), Type::I64, false);
        if offset == 0 {
            whole = wide;
        } else {
            let shifted = c.binary_const(Mul, wide, 1 << (8 * offset));
            whole = c.binary(Or, whole, shifted);
        }
    }
    if ty.is_ptr() {
        c.cast(CastOp::IntToPtr, whole, ty)
    } else {
        c.resize(whole, ty, false)
    }
}

/// Makes each slot one array of whole words, at the top of the entry block.
pub(super) fn lay_out_slots(ctx: &Context, func: &mut Function) {
    let slots: Vec<(Inst, u64)> = func
        .all_insts()
        .filter_map(|inst| Some((inst, func.slot_size(ctx, inst)?)))
        .collect();
    for &(slot, bytes) in slots.iter().rev() {
        let ty = ctx.array_type(Type::I8, bytes.max(1).next_multiple_of(WORD_BYTES));
        let new = Cursor::new(func, ctx, Position::Start(func.entry())).alloca(ty, Align::of_offset(WORD_BYTES));
        func.replace(slot, new);
    }
}
