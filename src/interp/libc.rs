//! Which declarations the interpreter supplies, and those of them that do input and output, end the program or throw.

use super::code::{CoroutineOp, Implementation};
use super::error::{Stop, undefined};
use super::host::{Builtin, ExternalCall, Pointer};
use super::object::Origin;
use super::printf::format;
use super::strings::{put_string, string};
use super::word::Word;
use super::{heap, math, strings};
use crate::ir::{Context, Global, Intrinsic, Type};

/// The most bases of an exception's type that a handler may name.
const BASE_BUDGET: usize = 16;

/// How a call to a declaration is carried out.
pub(super) fn implementation(ctx: &Context, global: Global) -> Implementation {
    let (ret, params, _) = ctx.signature_types(ctx.function_signature(global));
    match (ctx.symbol(global).name(), params) {
        ("setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp", [Type::PTR, ..]) if ret.is_int() => {
            Implementation::SetJump
        }
        ("longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk", [Type::PTR, Type::I32]) => Implementation::LongJump,
        (name, _) if let Some(op) = CoroutineOp::named(name) => Implementation::Coroutine(op),
        _ => Implementation::Declared,
    }
}

pub(super) fn lookup(ctx: &Context, global: Global) -> Option<Builtin> {
    use Intrinsic::*;
    let symbol = ctx.symbol(global);
    let declaration = symbol.as_function()?;
    let (ret, params, _) = ctx.signature_types(declaration.signature);
    let name = match declaration.intrinsic() {
        Some(MemCpy | MemCpyInline) => "memcpy",
        Some(MemMove) => "memmove",
        Some(MemSet | MemSetInline) => "memset",
        Some(Trap | DebugTrap | UbsanTrap) => "abort",
        Some(VaCopy) => return Some(copy_argument_list),
        Some(StackSave) => return Some(|c| Ok(Word::arbitrary(c.state.memory.stack_mark()))),
        Some(StackRestore) => return Some(restore_stack),
        _ => symbol.name(),
    };
    Some(match (name, params.len()) {
        ("abs" | "labs" | "llabs", 1) if ret.is_int() => absolute,
        ("printf", _) => |c| format(c, 0).and_then(|text| put(c, None, &text)),
        ("fprintf", _) => |c| format(c, 1).and_then(|text| put(c, Some(0), &text)),
        ("sprintf", _) => |c| {
            format(c, 1)
                .and_then(|text| put_string(c, c.word(0)?, text))
                .map(Word::new)
        },
        ("snprintf", _) => print_bounded,
        ("puts", 1) => |c| string(c, 0).and_then(|text| put(c, None, &[&text[..], b"\n"].concat())),
        ("fputs", 2) => |c| string(c, 0).and_then(|text| put(c, Some(1), &text)),
        ("putchar", 1) => |c| put_byte(c, None),
        ("putc" | "fputc", 2) => |c| put_byte(c, Some(1)),
        ("fwrite", 4) => put_items,
        ("fflush", _) => |_| Ok(Word::ZERO),
        ("getchar", 0) => get_byte,
        ("read", 0) => read_number,
        ("write", 1) => write_number,
        ("pthread_self", 0) => thread_id,
        ("exit" | "_exit" | "_Exit", 1) => |c| Err(Stop::Exit(c.number(0)? as i32)),
        ("abort" | "__assert_fail", _) => |_| Err(Stop::Abort),
        ("__cxa_begin_catch", 1) => begin_catch,
        ("__cxa_end_catch", 0) => end_catch,
        ("__cxa_rethrow", 0) => rethrow,
        ("__cxa_throw", 3) => throw,
        (_, arity) => {
            return strings::lookup(name, arity)
                .or_else(|| math::lookup(name, ret, params))
                .or_else(|| heap::lookup(ctx, global));
        }
    })
}

fn copy_argument_list(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    c.state.memory.copy(c.word(0)?, c.word(1)?, c.state.list_layout.size)?;
    Ok(Word::ZERO)
}

fn restore_stack(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    c.state.memory.pop_stack(c.word(0)?.bits);
    Ok(Word::ZERO)
}

fn absolute(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let magnitude = c.signed(0)?.unsigned_abs();
    if c.program.strict && magnitude.checked_ilog2() == Some(c.site.args[0].shape.lanes[0].width - 1) {
        return undefined("`abs` of the least integer");
    }
    Ok(Word::new(magnitude))
}

/// There is one thread, but a refinement check takes each resumption of a coroutine to be in another.
fn thread_id(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    Ok(Word::new(
        1 + if c.state.memory.is_compared() {
            c.state.thread
        } else {
            0
        },
    ))
}

fn print_bounded(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let text = format(c, 2)?;
    let room = c.number(1)? as usize;
    if room != 0 {
        put_string(c, c.word(0)?, text[..text.len().min(room - 1)].to_vec())?;
    }
    Ok(Word::new(text.len() as u64))
}

fn put_byte(c: &mut ExternalCall<'_>, stream: Option<usize>) -> Result<Word, Stop> {
    let byte = c.number(0)? as u8;
    put(c, stream, &[byte])?;
    Ok(Word::new(byte.into()))
}

fn put_items(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let size = c.number(1)?.saturating_mul(c.number(2)?);
    if size == 0 {
        return Ok(Word::ZERO);
    }
    let bytes = c.read(Pointer { word: c.word(0)? }, size)?;
    put(c, Some(3), &bytes)?;
    c.word(2)
}

fn get_byte(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let streams = &mut c.state.streams;
    let Some(&byte) = streams.stdin.get(streams.consumed) else {
        return Ok(Word::new(u64::MAX));
    };
    streams.consumed += 1;
    Ok(Word::new(byte.into()))
}

/// The SWPP machine's `write`.
fn write_number(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let number = c.number(0)?;
    put(c, None, format!("{number}\n").as_bytes())
}

/// Writes to the stream that is the argument at `stream`, and gives the number of bytes.
fn put(c: &mut ExternalCall<'_>, stream: Option<usize>, bytes: &[u8]) -> Result<Word, Stop> {
    let stream = stream.map_or(Ok(Word::ZERO), |position| c.word(position))?;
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
    Ok(Word::ZERO)
}

fn rethrow(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let exceptions = &mut c.state.exceptions;
    exceptions.in_flight = *exceptions.caught.last().ok_or(Stop::Abort)?;
    Err(Stop::Unwind)
}
