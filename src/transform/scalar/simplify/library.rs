//! Calls to the C library whose results are known, or that an intrinsic or a few instructions do as well.

use smallvec::SmallVec;

use super::walk::Walk;
use crate::analysis::library::{Family, LibraryFunction, Operation, constant_bytes, constant_string};
use crate::ir::{
    Align, Attr, BinaryOp, CastOp, Cursor, Flags, Inst, IntPredicate, Intrinsic, Op, Position, TailKind, Type, Value,
};

/// How many constant bytes are compared one by one in place of a call that searches them.
const SHORT_SEARCH: usize = 4;

impl Walk<'_> {
    /// Says whether the call is gone.
    pub(super) fn simplify_library_call(&mut self, inst: Inst) -> bool {
        let ctx = self.ctx;
        let Some(LibraryFunction { operation, .. }) = LibraryFunction::called_by(self.cx, self.func, inst) else {
            return false;
        };
        let is_strict = self.func.call(ctx, inst).is_some_and(|call| call.has(Attr::StrictFp));
        let is_plain = matches!(self.func.op(inst), Op::Call(_, tail) if tail != TailKind::MustTail);
        if operation == Operation::Other || is_strict || !is_plain || self.is_revisiting() {
            return false;
        }
        let args = SmallVec::<[Value; 3]>::from(&self.func.operands(inst)[1..]);
        let ty = self.func.ty(inst);
        if matches!(operation, Operation::Free(Family::Malloc | Family::New)) && ctx.is_zero(args[0]) {
            self.erase(inst);
            return true;
        }
        let before = self.func.prev_inst(inst);
        let mut cursor = Cursor::before(self.func, ctx, inst);
        let Some(result) = expand(&mut cursor, operation, &args, ty) else {
            return false;
        };
        if cursor.position != Position::Before(inst) {
            let first = before.map_or(self.func.first_inst(self.func.block_of(inst)), |before| {
                self.func.next_inst(before)
            });
            self.visit_next(first.as_slice());
        }
        self.replace(inst, result);
        true
    }
}

/// The result of a call, with any instructions that it needs. None, with nothing added, where it stays a call.
fn expand(cursor: &mut Cursor<'_>, operation: Operation, args: &[Value], ty: Type) -> Option<Value> {
    let ctx = cursor.ctx;
    let unaligned = |pointer| (pointer, Align::ONE);
    match (operation, args) {
        (Operation::StringLength, &[string]) => Some(ctx.int(ty, constant_string(ctx, string)?.len() as i128 - 1)),
        (Operation::CompareStrings, &[first, second]) => compare(cursor, [first, second], usize::MAX, true, ty),
        (Operation::CompareStrings | Operation::CompareBytes, &[first, second, limit]) => {
            let limit = usize::try_from(ctx.as_u64(limit)?).ok()?;
            compare(
                cursor,
                [first, second],
                limit,
                operation == Operation::CompareStrings,
                ty,
            )
        }
        (Operation::FindByte, &[string, wanted]) => find_byte(cursor, string, constant_string(ctx, string)?, wanted),
        (Operation::FindByte, &[start, wanted, size]) => {
            let size = usize::try_from(ctx.as_u64(size)?).ok()?;
            find_byte(cursor, start, constant_bytes(ctx, start)?.get(..size)?, wanted)
        }
        (Operation::CopyString, &[to, from]) => {
            let size = ctx.int(ctx.index_type(ty), constant_string(ctx, from)?.len() as i128);
            cursor.memory_intrinsic(Intrinsic::MemCpy, unaligned(to), unaligned(from), size);
            Some(to)
        }
        (Operation::Transfer(intrinsic), &[to, source, size]) => {
            let source = match intrinsic {
                Intrinsic::MemSet => cursor.resize(source, Type::I8, false),
                _ => source,
            };
            cursor.memory_intrinsic(intrinsic, unaligned(to), unaligned(source), size);
            Some(to)
        }
        (Operation::Abs, &[number]) => Some(cursor.intrinsic(Intrinsic::Abs, ty, &[number, Value::TRUE]).into()),
        (Operation::Power, &[base, exponent]) if exponent == ctx.f32(2.0) || exponent == ctx.f64(2.0) => {
            Some(cursor.binary(BinaryOp::FMul, base, base))
        }
        (Operation::Float(intrinsic), _) => Some(cursor.intrinsic(intrinsic, ty, args).into()),
        _ => None,
    }
}

/// The address of the first of `bytes`, which lie at `start`, that is `wanted`; or null.
fn find_byte(cursor: &mut Cursor<'_>, start: Value, bytes: &[u8], wanted: Value) -> Option<Value> {
    let (ctx, null) = (cursor.ctx, cursor.ctx.zero(Type::PTR));
    if let Some(wanted) = ctx.as_u64(wanted) {
        return Some(
            memchr::memchr(wanted as u8, bytes).map_or(null, |at| cursor.ptr_offset(start, at as i64, Flags::INBOUNDS)),
        );
    }
    let wanted = (bytes.len() <= SHORT_SEARCH).then(|| cursor.resize(wanted, Type::I8, false))?;
    Some(bytes.iter().enumerate().rfold(null, |later, (at, &byte)| {
        let is_here = cursor.icmp(IntPredicate::Eq, wanted, ctx.int(Type::I8, byte.into()));
        let here = cursor.ptr_offset(start, at as i64, Flags::INBOUNDS);
        cursor.select(is_here, here, later)
    }))
}

/// The order of two arrays or strings, by their first `limit` bytes.
fn compare(cursor: &mut Cursor<'_>, sides: [Value; 2], limit: usize, stops_at_zero: bool, ty: Type) -> Option<Value> {
    let ctx = cursor.ctx;
    if limit == 0 || sides[0] == sides[1] {
        return Some(ctx.int(ty, 0));
    }
    let contents = sides.map(|side| match stops_at_zero {
        true => constant_string(ctx, side).map(|string| &string[..string.len().min(limit)]),
        false => constant_bytes(ctx, side)?.get(..limit),
    });
    if let [Some(first), Some(second)] = contents {
        return Some(ctx.int(ty, first.cmp(second) as i128));
    }
    (limit == 1 || contents.iter().flatten().any(|string| string.len() == 1)).then(|| {
        let [first, second] = sides.map(|side| {
            let byte = cursor.load(Type::I8, side, Align::ONE);
            cursor.cast(CastOp::ZExt, byte.into(), ty)
        });
        cursor.binary_with(BinaryOp::Sub, Flags::NSW, first, second)
    })
}
