//! Reduces every use of memory to aligned accesses of 1, 2, 4 or 8 bytes, and every slot to a fixed array of bytes.

use crate::ir::BinaryOp::{Add, Mul, Or, Sub, UDiv};
use crate::ir::{
    Access, Align, CastOp, Context, Cursor, Flags, Function, Inst, IntPredicate, Intrinsic, Op, Position, Type,
    TypeAttr, Value,
};
use crate::target::swpp::WORD_BYTES;

/// The most accesses that a copy or fill of known size is written out as, rather than as a loop.
const MAX_INLINE_PIECES: u64 = 8;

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
        let (align, size) = (
            attrs.align().unwrap_or(Align::ONE),
            ctx.alloc_size(ty).unwrap_or_default(),
        );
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

/// Replaces a `memcpy`, `memmove` or `memset` by loads and stores.
pub(super) fn expand_transfer(ctx: &Context, func: &mut Function, inst: Inst, intrinsic: Intrinsic) {
    let Some(call) = func.call(ctx, inst) else { return };
    let fills = matches!(intrinsic, Intrinsic::MemSet | Intrinsic::MemSetInline);
    let align_of = |position| {
        call.param_attrs(position)
            .iter()
            .find_map(|attrs| attrs.align())
            .unwrap_or(Align::ONE)
    };
    let align = if fills {
        align_of(0)
    } else {
        align_of(0).min(align_of(1))
    };
    let (to, source, size) = (call.args[0], call.args[1], call.args[2]);
    let fetch = |c: &mut Cursor<'_>, offset: Value, bytes: u64| {
        if fills {
            let byte = c.resize(source, int_of(bytes), false);
            return c.binary_const(Mul, byte, (u64::MAX / 255).into());
        }
        let address = c.ptr_add(source, offset, 1, Flags::empty());
        c.load(int_of(bytes), address, Align::of_offset(bytes)).into()
    };
    let put = |c: &mut Cursor<'_>, value: Value, offset: Value, bytes: u64| {
        let address = c.ptr_add(to, offset, 1, Flags::empty());
        c.store(value, address, Align::of_offset(bytes));
    };
    let number = |n: u64| ctx.int(Type::I64, n.into());
    let known = ctx.as_u64(size);
    let mut c = Cursor::before(func, ctx, inst);
    if let Some(bytes) = known.filter(|&bytes| pieces(bytes, align).nth(MAX_INLINE_PIECES as usize).is_none()) {
        // All is read before any is written, so the two ranges may overlap.
        let values: Vec<Value> = pieces(bytes, align)
            .map(|(at, size)| fetch(&mut c, number(at), size))
            .collect();
        pieces(bytes, align)
            .zip(values)
            .for_each(|((at, size), value)| put(&mut c, value, number(at), size));
        return func.erase(inst);
    }
    let step = known.map_or(1, |bytes| align.at_offset(bytes | WORD_BYTES).bytes());
    let size = c.resize(size, Type::I64, false);
    let empty = if known.is_some() {
        Value::FALSE
    } else {
        c.icmp(IntPredicate::Eq, size, number(0))
    };
    let downwards = (intrinsic == Intrinsic::MemMove).then(|| c.icmp(IntPredicate::Ugt, to, source));
    let (before, location) = (func.block_of(inst), func.location(inst));
    let after = func.split_block(inst);
    let body = func.add_block_after(before);
    func.set_branch(before, empty, after, body);
    func.set_branch(body, Value::FALSE, after, body);
    let done = func.add_phi(body, Type::I64);
    let mut c = Cursor {
        func,
        ctx,
        position: Position::End(body),
        location,
    };
    let next = c.binary(Add, done.into(), number(step));
    let offset = downwards.map_or(done.into(), |downwards| {
        let from_end = c.binary(Sub, size, next);
        c.select(downwards, from_end, done.into())
    });
    let value = fetch(&mut c, offset, step);
    put(&mut c, value, offset, step);
    let finished = c.icmp(IntPredicate::Eq, next, size);
    func.set_operand(func.terminator(body), 0, finished);
    let incoming: Vec<Value> = func
        .preds(body)
        .iter()
        .map(|&pred| if pred == body { next } else { number(0) })
        .collect();
    func.set_operands(done, &incoming);
    func.erase(inst);
}

/// Makes a load or store plain, in several pieces where it is misaligned or of a size that the machine lacks.
pub(super) fn split_access(ctx: &Context, func: &mut Function, inst: Inst) {
    let (access, stored) = match func.op(inst) {
        Op::Load(access) => (access, None),
        Op::Store(access) => (access, Some(func.operand(inst, 0))),
        _ => return,
    };
    let ty = stored.map_or(func.ty(inst), |value| func.type_of(ctx, value));
    let (address, bytes) = (
        func.operand(inst, usize::from(stored.is_some())),
        ctx.store_size(ty).unwrap_or(1),
    );
    // Under a layout that aligns `i64` to 4, that is still how a program says "aligned".
    let natural = bytes.is_power_of_two() && access.align >= ctx.align_of(ty).min(Align::of_offset(bytes));
    if natural && ctx.bit_size(ty) == Some(8 * bytes) {
        let plain = Access::plain(Align::of_offset(bytes));
        return func.set_op(
            inst,
            if stored.is_some() {
                Op::Store(plain)
            } else {
                Op::Load(plain)
            },
        );
    }
    let mut c = Cursor::before(func, ctx, inst);
    let mut whole = match stored {
        Some(value) if ty.is_ptr() => c.cast(CastOp::PtrToInt, value, Type::I64),
        Some(value) => c.resize(value, Type::I64, false),
        None => ctx.zero(Type::I64),
    };
    for (offset, size) in pieces(bytes, access.align) {
        let (at, weight) = (c.ptr_offset(address, offset as i64, Flags::empty()), 1 << (8 * offset));
        if stored.is_some() {
            let shifted = if offset == 0 {
                whole
            } else {
                c.binary_const(UDiv, whole, weight)
            };
            let piece = c.resize(shifted, int_of(size), false);
            c.store(piece, at, Align::of_offset(size));
        } else {
            let piece = c.load(int_of(size), at, Align::of_offset(size));
            let wide = c.resize(piece.into(), Type::I64, false);
            let shifted = c.binary_const(Mul, wide, weight);
            whole = if offset == 0 {
                wide
            } else {
                c.binary(Or, whole, shifted)
            };
        }
    }
    if stored.is_none() {
        let value = if ty.is_ptr() {
            c.cast(CastOp::IntToPtr, whole, ty)
        } else {
            c.resize(whole, ty, false)
        };
        func.replace_uses(inst, value);
    }
    func.erase(inst);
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
