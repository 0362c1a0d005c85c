//! Calls to the C library whose results are known, or that an intrinsic or a few instructions do as well.

use smallvec::SmallVec;

use super::walk::Walk;
use crate::ir::{
    Align, Attr, BinaryOp, CastOp, Constant, Context, Cursor, Flags, Inst, IntPredicate, Intrinsic, Position, Str,
    Type, Value, eval,
};

/// How many constant bytes are compared one by one in place of a call that searches them.
const SHORT_SEARCH: usize = 4;

#[derive(Clone, Copy)]
enum Known {
    Length,
    /// `strcmp`, `strncmp`, `memcmp` and `bcmp`.
    Compare {
        stops_at_zero: bool,
    },
    /// `strchr` and `memchr`.
    FindByte,
    CopyString,
    Transfer(Intrinsic),
    Abs,
    Float(Intrinsic),
    Power,
    Free,
}

/// The function with this name, and how many arguments it takes.
fn lookup(name: &str) -> Option<(Known, usize)> {
    Some(match name {
        "strlen" => (Known::Length, 1),
        "strcmp" => (Known::Compare { stops_at_zero: true }, 2),
        "strncmp" => (Known::Compare { stops_at_zero: true }, 3),
        "memcmp" | "bcmp" => (Known::Compare { stops_at_zero: false }, 3),
        "strchr" => (Known::FindByte, 2),
        "memchr" => (Known::FindByte, 3),
        "strcpy" => (Known::CopyString, 2),
        "memcpy" => (Known::Transfer(Intrinsic::MemCpy), 3),
        "memmove" => (Known::Transfer(Intrinsic::MemMove), 3),
        "memset" => (Known::Transfer(Intrinsic::MemSet), 3),
        "abs" | "labs" | "llabs" => (Known::Abs, 1),
        "fabs" | "fabsf" => (Known::Float(Intrinsic::FAbs), 1),
        "floor" | "floorf" => (Known::Float(Intrinsic::Floor), 1),
        "ceil" | "ceilf" => (Known::Float(Intrinsic::Ceil), 1),
        "trunc" | "truncf" => (Known::Float(Intrinsic::Trunc), 1),
        "copysign" | "copysignf" => (Known::Float(Intrinsic::CopySign), 2),
        "pow" | "powf" => (Known::Power, 2),
        "free" => (Known::Free, 1),
        _ => return None,
    })
}

/// The bytes from a constant pointer to the end of the constant array that it points into.
fn constant_bytes(ctx: &Context, pointer: Value) -> Option<&[u8]> {
    let (base, offset) = pointer.is_constant().then(|| eval::split_address(ctx, pointer))?;
    let (contents, offset) = (
        ctx.symbol(base.as_global()?).constant_initializer()?,
        usize::try_from(offset).ok()?,
    );
    match ctx.constant(contents)? {
        Constant::Bytes(_, bytes) => bytes.get(offset..),
        Constant::Zero(ty) if (offset as u64) < ctx.store_size(ty)? => Some(&[0]),
        _ => None,
    }
}

/// A constant string with its terminating zero.
fn constant_string(ctx: &Context, pointer: Value) -> Option<&[u8]> {
    let bytes = constant_bytes(ctx, pointer)?;
    Some(&bytes[..=memchr::memchr(0, bytes)?])
}

impl Walk<'_> {
    /// Says whether the call is gone.
    pub(super) fn simplify_library_call(&mut self, inst: Inst) -> bool {
        let ctx = self.ctx;
        let Some(symbol) = self.func.operand(inst, 0).as_global().map(|callee| ctx.symbol(callee)) else {
            return false;
        };
        let Some((known, count)) = Some(symbol)
            .filter(|symbol| !symbol.is_definition())
            .and_then(|symbol| lookup(symbol.name()))
        else {
            return false;
        };
        let Some(call) = self.func.call(ctx, inst) else {
            return false;
        };
        let attrs = self.func.attrs(ctx);
        let forbidden = call.has(Attr::NoBuiltin) && !call.has(Attr::Builtin)
            || call.has(Attr::StrictFp)
            || attrs.pair("no-builtins").is_some()
            || attrs.pair(&format!("no-builtin-{}", symbol.name())).is_some();
        let is_as_declared =
            call.direct_callee().is_some() && call.args.len() == count && call.site.convention == Str::EMPTY;
        if forbidden || !is_as_declared || !self.cx.target.has_c_library() || self.is_revisiting() {
            return false;
        }
        let (args, ty) = (SmallVec::<[Value; 3]>::from(call.args), self.func.ty(inst));
        if let Known::Free = known {
            let frees_null = ty == Type::VOID && self.func.type_of(ctx, args[0]).is_ptr() && ctx.is_zero(args[0]);
            return frees_null.then(|| self.erase(inst)).is_some();
        }
        let before = self.func.prev_inst(inst);
        let mut cursor = Cursor::before(self.func, ctx, inst);
        let Some(result) = expand(&mut cursor, known, &args, ty) else {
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
fn expand(cursor: &mut Cursor<'_>, known: Known, args: &[Value], ty: Type) -> Option<Value> {
    let ctx = cursor.ctx;
    let types: SmallVec<[Type; 3]> = args.iter().map(|&arg| cursor.type_of(arg)).collect();
    let is_int = |ty: Type| ty.int_width().is_some_and(|width| (16..=64).contains(&width));
    let unaligned = |pointer| (pointer, Align::ONE);
    match (known, &types[..]) {
        (Known::Length, [Type::PTR]) if is_int(ty) => {
            Some(ctx.int(ty, constant_string(ctx, args[0])?.len() as i128 - 1))
        }
        (Known::Compare { stops_at_zero }, [Type::PTR, Type::PTR, ..]) if is_int(ty) => {
            let limit = args.get(2).map_or(Some(u64::MAX), |&limit| ctx.as_u64(limit))?;
            compare(
                cursor,
                [args[0], args[1]],
                usize::try_from(limit).ok()?,
                stops_at_zero,
                ty,
            )
        }
        (Known::FindByte, &[Type::PTR, wanted, ..]) if ty == Type::PTR && is_int(wanted) => {
            let bytes = match args.get(2) {
                Some(&size) => constant_bytes(ctx, args[0])?.get(..ctx.as_u64(size)?.try_into().ok()?)?,
                None => constant_string(ctx, args[0])?,
            };
            find_byte(cursor, args[0], bytes, args[1])
        }
        (Known::CopyString, [Type::PTR, Type::PTR]) if ty == Type::PTR => {
            let size = ctx.int(ctx.index_type(ty), constant_string(ctx, args[1])?.len() as i128);
            cursor.memory_intrinsic(Intrinsic::MemCpy, unaligned(args[0]), unaligned(args[1]), size);
            Some(args[0])
        }
        (Known::Transfer(intrinsic), &[Type::PTR, source, size]) if ty == Type::PTR && is_int(size) => {
            let source = match intrinsic {
                Intrinsic::MemSet => is_int(source).then(|| cursor.resize(args[1], Type::I8, false))?,
                _ => (source == Type::PTR).then_some(args[1])?,
            };
            cursor.memory_intrinsic(intrinsic, unaligned(args[0]), unaligned(source), args[2]);
            Some(args[0])
        }
        (Known::Abs, &[number]) if number == ty && is_int(ty) => {
            Some(cursor.intrinsic(Intrinsic::Abs, ty, &[args[0], Value::TRUE]).into())
        }
        (Known::Power, &[base, exponent]) if base == ty && exponent == ty => [ctx.f32(2.0), ctx.f64(2.0)]
            .contains(&args[1])
            .then(|| cursor.binary(BinaryOp::FMul, args[0], args[0])),
        (Known::Float(intrinsic), _) if ty.is_float() && types.iter().all(|&arg| arg == ty) => {
            Some(cursor.intrinsic(intrinsic, ty, args).into())
        }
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
