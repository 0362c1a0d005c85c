//! The built-in functions: the intrinsics that touch memory, and the part of the C library that small programs use.

use super::code::Implementation;
use super::error::{Stop, undefined, unsupported};
use super::host::{Builtin, ExternalCall, Pointer};
use super::object::Origin;
use super::printf::format;
use super::word::{Byte, UNMAPPED, Word};
use crate::ir::{Context, Global, Intrinsic, ModRef, Type};

/// The most bases of an exception's type that a handler may name.
const BASE_BUDGET: usize = 16;
const VOID: Word = Word::new(0);
const PAGE: u64 = 4096;

/// How a call to a declaration is carried out.
pub(super) fn implementation(ctx: &Context, global: Global) -> Implementation {
    let (ret, params, _) = ctx.signature_types(ctx.function_signature(global));
    match (ctx.symbol(global).name(), params) {
        ("setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp", [Type::PTR, ..]) if ret.is_int() => {
            Implementation::SetJump
        }
        ("longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk", [Type::PTR, Type::I32]) => Implementation::LongJump,
        _ => Implementation::Declared,
    }
}

pub(super) fn lookup(ctx: &Context, global: Global) -> Option<Builtin> {
    use Intrinsic::*;
    let symbol = ctx.symbol(global);
    let (ret, params, _) = ctx.signature_types(symbol.as_function()?.signature);
    let name = match symbol.as_function()?.intrinsic() {
        Some(MemCpy | MemCpyInline) => "memcpy",
        Some(MemMove) => "memmove",
        Some(MemSet | MemSetInline) => "memset",
        Some(Trap | DebugTrap | UbsanTrap) => "abort",
        Some(VaCopy) => {
            return Some(|c| {
                c.state
                    .memory
                    .copy(c.word(0)?, c.word(1)?, c.state.list_layout.size)
                    .map(|()| VOID)
            });
        }
        Some(StackSave) => {
            return Some(|c| Ok(Word::arbitrary(c.state.memory.stack_mark())));
        }
        Some(StackRestore) => {
            return Some(|c| c.word(0).map(|mark| c.state.memory.pop_stack(mark.bits)).map(|()| VOID));
        }
        _ => symbol.name(),
    };
    if matches!(ret, Type::F32 | Type::F64) && params.iter().all(|&param| param == ret) {
        return math_function(name)
            .filter(|_| !params.is_empty())
            .map(|_| math as Builtin);
    }
    Some(match (name, params.len()) {
        ("malloc" | "_Znwm" | "_Znam" | "__cxa_allocate_exception", 1) => |c| allocate(c, 0, 16, Byte::UNDEF),
        ("aligned_alloc", 2) => |c| c.number(0).and_then(|align| allocate(c, 1, align, Byte::UNDEF)),
        ("calloc", 2) => |c| {
            let size = c.number(0)?.saturating_mul(c.number(1)?);
            c.state.memory.allocate(Origin::Heap, size, 16, Byte::ZERO)
        },
        ("realloc", 2) => reallocate,
        ("free" | "_ZdlPv" | "_ZdaPv", 1) | ("_ZdlPvm" | "_ZdaPvm" | "munmap", 2) => free,
        ("mmap", 6) => map,
        ("mprotect", 3) => protect,
        ("memcpy", 3..) => |c| copy(c, false),
        ("memmove", 3..) => |c| copy(c, true),
        ("memset", 3..) => fill,
        ("memcmp" | "bcmp", 3) => |c| c.number(2).and_then(|size| compare(c, size, false)),
        ("strcmp", 2) => |c| compare(c, u64::MAX, true),
        ("strncmp", 3) => |c| c.number(2).and_then(|size| compare(c, size, true)),
        ("memchr", 3) => |c| c.number(2).and_then(|size| search(c, size, false)),
        ("strchr", 2) => |c| search(c, u64::MAX, true),
        ("strlen", 1) => |c| Ok(Word::new(string(c, 0)?.len() as u64)),
        ("strcpy", 2) => |c| {
            string(c, 1)
                .and_then(|text| put_string(c, c.word(0)?, text))
                .and(c.word(0))
        },
        ("strcat", 2) => |c| {
            let (end, text) = (c.word(0)?.offset(string(c, 0)?.len() as u64), string(c, 1)?);
            put_string(c, end, text).and(c.word(0))
        },
        ("abs" | "labs" | "llabs", 1) if ret.is_int() => |c| Ok(Word::new(c.signed(0)?.unsigned_abs())),
        ("printf", _) => |c| format(c, 0).and_then(|text| put(c, None, &text)),
        ("fprintf", _) => |c| format(c, 1).and_then(|text| put(c, Some(0), &text)),
        ("sprintf", _) => |c| format(c, 1).and_then(|text| put_string(c, c.word(0)?, text)),
        ("snprintf", _) => |c| {
            let (text, room) = (format(c, 2)?, c.number(1)? as usize);
            if room != 0 {
                put_string(c, c.word(0)?, text[..text.len().min(room - 1)].to_vec())?;
            }
            Ok(Word::new(text.len() as u64))
        },
        ("puts", 1) => |c| string(c, 0).and_then(|text| put(c, None, &[&text[..], b"\n"].concat())),
        ("fputs", 2) => |c| string(c, 0).and_then(|text| put(c, Some(1), &text)),
        ("putchar", 1) => |c| {
            c.number(0)
                .and_then(|byte| put(c, None, &[byte as u8]).map(|_| Word::new(byte & 0xff)))
        },
        ("putc" | "fputc", 2) => |c| {
            c.number(0)
                .and_then(|byte| put(c, Some(1), &[byte as u8]).map(|_| Word::new(byte & 0xff)))
        },
        ("fwrite", 4) => |c| {
            let size = c.number(1)?.saturating_mul(c.number(2)?);
            c.read(Pointer(c.word(0)?), size)
                .and_then(|bytes| put(c, Some(3), &bytes))
                .and(c.word(2))
        },
        ("fflush", _) => |_| Ok(VOID),
        ("getchar", 0) => |c| {
            let streams = &mut c.state.streams;
            let byte = streams.stdin.get(streams.consumed).copied();
            streams.consumed += usize::from(byte.is_some());
            Ok(Word::new(byte.map_or(u64::MAX, u64::from)))
        },
        ("read", 0) => read_number,
        ("write", 1) => |c| {
            c.number(0)
                .and_then(|number| put(c, None, format!("{number}\n").as_bytes()))
        },
        ("exit" | "_exit" | "_Exit", 1) => |c| Err(Stop::Exit(c.number(0)? as i32)),
        ("abort" | "__assert_fail", _) => |_| Err(Stop::Abort),
        ("__cxa_begin_catch", 1) => begin_catch,
        ("__cxa_end_catch", 0) => end_catch,
        ("__cxa_rethrow", 0) => rethrow,
        ("__cxa_throw", 3) => throw,
        _ => return None,
    })
}

impl ExternalCall<'_> {
    /// An integer argument, sign-extended.
    pub(super) fn signed(&mut self, position: usize) -> Result<i64, Stop> {
        let bits = self.number(position)?;
        let unused = 64u32.saturating_sub(self.site.args[position].shape.lanes[0].width);
        Ok((bits << unused) as i64 >> unused)
    }
}

fn string(c: &mut ExternalCall<'_>, position: usize) -> Result<Vec<u8>, Stop> {
    c.string(c.word(position)?, u64::MAX)
}

/// Writes a C string, and gives its length.
fn put_string(c: &mut ExternalCall<'_>, to: Word, mut text: Vec<u8>) -> Result<Word, Stop> {
    text.push(0);
    c.write(Pointer(to), &text).map(|()| Word::new(text.len() as u64 - 1))
}

/// Writes to the stream that is the argument at `stream`, and gives the number of bytes.
fn put(c: &mut ExternalCall<'_>, stream: Option<usize>, bytes: &[u8]) -> Result<Word, Stop> {
    let stream = stream.map_or(Ok(VOID), |position| c.word(position))?;
    c.spend(bytes.len() as u64)?;
    if stream.is_plain() && stream.bits != 0 {
        c.state.streams.stderr.extend_from_slice(bytes)
    } else {
        c.print(bytes)?
    }
    Ok(Word::new(bytes.len() as u64))
}

/// The SWPP machine's `read`: the next unsigned decimal number of standard input.
fn read_number(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let streams = &mut c.state.streams;
    let rest = streams.stdin[streams.consumed..].trim_ascii_start();
    let token = rest.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    let number = str::from_utf8(token).ok().and_then(|token| token.parse::<i128>().ok());
    streams.consumed = streams.stdin.len() - rest.len() + token.len();
    number.map_or_else(
        || undefined("`read` finds no number in the input"),
        |number| Ok(Word::new(number as u64)),
    )
}

fn allocate(c: &mut ExternalCall<'_>, size_at: usize, align: u64, fill: Byte) -> Result<Word, Stop> {
    if !align.is_power_of_two() || align > 1 << 32 {
        return undefined("an alignment is not a power of two");
    }
    let size = c.number(size_at)?;
    let fill = if c.state.memory.has_low_memory() {
        Byte::ZERO
    } else {
        fill
    };
    c.state.memory.allocate(Origin::Heap, size, align, fill)
}

fn free(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let pointer = c.word(0)?;
    if pointer != VOID || c.state.memory.flat.is_some() {
        c.state.memory.free(pointer)?;
    }
    Ok(VOID)
}

fn reallocate(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let (old, new) = (c.word(0)?, allocate(c, 1, 16, Byte::UNDEF)?);
    if old != VOID {
        let size = c.state.memory.block_size(old)?.min(c.number(1)?);
        c.spend(size)?;
        c.state.memory.copy(new, old, size)?;
    }
    free(c).map(|_| new)
}

/// Anonymous mappings, of which each page is either accessible or not.
fn map(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    if c.signed(4)? != -1 {
        return unsupported("`mmap` of a file");
    }
    let size = c.number(1)?.div_ceil(PAGE).saturating_mul(PAGE);
    let fill = if c.number(2)? == 0 { Byte::UNMAPPED } else { Byte::ZERO };
    c.state.memory.allocate(Origin::Heap, size, PAGE, fill)
}

fn protect(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let (size, is_closed) = (c.number(1)?.div_ceil(PAGE).saturating_mul(PAGE), c.number(2)? == 0);
    let (number, offset) = c.state.memory.bounds(c.word(0)?, size)?;
    let object = &mut c.state.memory.objects[number];
    if object.origin != Origin::Heap {
        return unsupported("`mprotect` of memory that is not from `mmap`");
    }
    for byte in &mut object.bytes[offset..][..size as usize] {
        *byte = if is_closed {
            byte.with_marks(UNMAPPED)
        } else {
            byte.without_marks(UNMAPPED)
        };
    }
    Ok(VOID)
}

fn copy(c: &mut ExternalCall<'_>, may_overlap: bool) -> Result<Word, Stop> {
    let (to, from, size) = (c.word(0)?, c.word(1)?, c.number(2)?);
    c.spend(size)?;
    c.state.memory.copy(to, from, size)?;
    if !may_overlap && c.program.strict && (1..size).contains(&to.bits.abs_diff(from.bits)) {
        return undefined("`memcpy` between ranges that overlap");
    }
    Ok(to)
}

fn fill(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let (to, value, size) = (c.word(0)?, c.word(1)?, c.number(2)?);
    if size != 0 {
        c.spend(size)?;
        let bytes = c.state.memory.access(to, size, ModRef::WRITE)?;
        value.write(&mut bytes[..1], false);
        bytes.fill(bytes[0]);
    }
    Ok(to)
}

/// Only the sign of the answer is fixed, and only whether it is zero for `bcmp`.
fn compare(c: &mut ExternalCall<'_>, limit: u64, ends_at_zero: bool) -> Result<Word, Stop> {
    let (left, right) = (c.word(0)?, c.word(1)?);
    for offset in 0..limit {
        let (a, b) = (c.byte(left, offset)?, c.byte(right, offset)?);
        if a != b {
            return c
                .spend(offset)
                .map(|()| Word::arbitrary(u64::from(a).wrapping_sub(b.into())));
        }
        if ends_at_zero && a == 0 {
            return c.spend(offset).map(|()| VOID);
        }
    }
    c.spend(limit).map(|()| VOID)
}

fn search(c: &mut ExternalCall<'_>, limit: u64, ends_at_zero: bool) -> Result<Word, Stop> {
    let (start, wanted) = (c.word(0)?, c.number(1)? as u8);
    for offset in 0..limit {
        match c.byte(start, offset)? {
            byte if byte == wanted => return c.spend(offset).map(|()| start.offset(offset)),
            0 if ends_at_zero => return c.spend(offset).map(|()| VOID),
            _ => {}
        }
    }
    c.spend(limit).map(|()| VOID)
}

fn throw(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let exception = c.word(0)?;
    if let Origin::Global(descriptor) = c.state.memory.objects[c.word(1)?.object()].origin {
        let types = std::iter::successors(Some(descriptor), |&derived| single_base(c.program.ctx, derived));
        let selectors = types.take(BASE_BUDGET).map(|ty| c.program.selector(Some(ty)));
        c.state.exceptions.types.insert(exception.bits, selectors.collect());
    }
    c.state.exceptions.in_flight = exception;
    Err(Stop::Unwind)
}

/// In the Itanium ABI, the descriptor of a class with one public base is `{ vtable, name, base }`.
fn single_base(ctx: &Context, descriptor: Global) -> Option<Global> {
    let init = ctx.symbol(descriptor).as_variable()?.init?;
    ctx.constant_member(init, 2)?.as_global()
}

fn begin_catch(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let exception = c.word(0)?;
    c.state.exceptions.caught.push(exception);
    Ok(exception)
}

fn end_catch(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    c.state.exceptions.caught.pop();
    Ok(VOID)
}

fn rethrow(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let exceptions = &mut c.state.exceptions;
    exceptions.in_flight = *exceptions.caught.last().ok_or(Stop::Abort)?;
    Err(Stop::Unwind)
}

fn math_function(name: &str) -> Option<fn(f64, f64) -> f64> {
    let name = name
        .strip_prefix("llvm.")
        .and_then(|rest| rest.split('.').next())
        .unwrap_or(name);
    Some(match name.strip_suffix('f').unwrap_or(name) {
        "sqrt" => |x, _| x.sqrt(),
        "fabs" => |x, _| x.abs(),
        "floor" => |x, _| x.floor(),
        "ceil" => |x, _| x.ceil(),
        "sin" => |x, _| x.sin(),
        "cos" => |x, _| x.cos(),
        "tan" => |x, _| x.tan(),
        "atan" => |x, _| x.atan(),
        "exp" => |x, _| x.exp(),
        "exp2" => |x, _| x.exp2(),
        "log" => |x, _| x.ln(),
        "log2" => |x, _| x.log2(),
        "log10" => |x, _| x.log10(),
        "atan2" => f64::atan2,
        "pow" => f64::powf,
        "fmod" => |x, y| x % y,
        _ => return None,
    })
}

/// The host computes these, and another library may round otherwise.
fn math(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let (x, y) = (c.word(0)?, c.word(1).unwrap_or(VOID));
    let Some(function) = math_function(c.name()).filter(|_| !x.is_poison() && !y.is_poison()) else {
        return Ok(Word::POISON);
    };
    let bits = match c.site.result.shape.ty {
        Type::F32 => (function(
            f32::from_bits(x.bits as u32).into(),
            f32::from_bits(y.bits as u32).into(),
        ) as f32)
            .to_bits()
            .into(),
        _ => function(f64::from_bits(x.bits), f64::from_bits(y.bits)).to_bits(),
    };
    Ok(Word::arbitrary(bits))
}
