//! The built-in functions of `<string.h>`, and the memory intrinsics.

use super::error::{Stop, undefined};
use super::heap;
use super::host::{Builtin, ExternalCall, Pointer};
use super::word::{Byte, Word};
use crate::ir::ModRef;

const NO_LIMIT: u64 = u64::MAX;

pub(super) fn lookup(name: &str, arity: usize) -> Option<Builtin> {
    Some(match (name, arity) {
        ("memcpy", 3..) => |c| copy(c, false),
        ("memmove", 3..) => |c| copy(c, true),
        ("mempcpy", 3) => |c| Ok(copy(c, false)?.offset(c.number(2)?)),
        ("memset", 3..) => fill,
        ("memcmp" | "bcmp", 3) => |c| c.number(2).and_then(|size| compare(c, size, false)),
        ("strcmp", 2) => |c| compare(c, NO_LIMIT, true),
        ("strncmp", 3) => |c| c.number(2).and_then(|size| compare(c, size, true)),
        ("memchr", 3) => |c| c.number(2).and_then(|size| search(c, size, false)),
        ("strchr", 2) => |c| search(c, NO_LIMIT, true),
        ("strrchr", 2) => search_backwards,
        ("strstr", 2) => search_string,
        ("strlen", 1) => |c| Ok(Word::new(string(c, 0)?.len() as u64)),
        ("strnlen", 2) => |c| Ok(Word::new(bounded_string(c, 0, 1)?.len() as u64)),
        ("strcpy", 2) => |c| copy_string(c).and(c.word(0)),
        ("stpcpy", 2) => copy_string,
        ("strncpy", 3) => copy_padded,
        ("strcat", 2) => |c| string(c, 1).and_then(|text| append(c, text)),
        ("strncat", 3) => |c| bounded_string(c, 1, 2).and_then(|text| append(c, text)),
        ("strdup", 1) => |c| string(c, 0).and_then(|text| duplicate(c, text)),
        ("strndup", 2) => |c| bounded_string(c, 0, 1).and_then(|text| duplicate(c, text)),
        _ => return None,
    })
}

/// The C string that an argument points to.
pub(super) fn string(c: &mut ExternalCall<'_>, position: usize) -> Result<Vec<u8>, Stop> {
    c.string(c.word(position)?, NO_LIMIT)
}

fn bounded_string(c: &mut ExternalCall<'_>, position: usize, limit_position: usize) -> Result<Vec<u8>, Stop> {
    let limit = c.number(limit_position)?;
    c.string(c.word(position)?, limit)
}

/// Writes a C string, and gives its length.
pub(super) fn put_string(c: &mut ExternalCall<'_>, to: Word, mut text: Vec<u8>) -> Result<u64, Stop> {
    text.push(0);
    c.write(Pointer { word: to }, &text)?;
    Ok(text.len() as u64 - 1)
}

/// Gives the end of the copy.
fn copy_string(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let to = c.word(0)?;
    let text = string(c, 1)?;
    Ok(to.offset(put_string(c, to, text)?))
}

fn copy_padded(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let to = c.word(0)?;
    let size = c.number(2)?;
    if size != 0 {
        let mut text = bounded_string(c, 1, 2)?;
        c.state.memory.bounds(to, size)?;
        text.resize(size as usize, 0);
        c.write(Pointer { word: to }, &text)?;
    }
    Ok(to)
}

fn append(c: &mut ExternalCall<'_>, text: Vec<u8>) -> Result<Word, Stop> {
    let start = c.word(0)?;
    let end = start.offset(string(c, 0)?.len() as u64);
    put_string(c, end, text)?;
    Ok(start)
}

fn duplicate(c: &mut ExternalCall<'_>, text: Vec<u8>) -> Result<Word, Stop> {
    let block = heap::allocate(c, text.len() as u64 + 1, 16, Byte::UNDEF)?;
    put_string(c, block, text)?;
    Ok(block)
}

fn search_backwards(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let start = c.word(0)?;
    let wanted = c.number(1)? as u8;
    let mut text = string(c, 0)?;
    text.push(0);
    Ok(memchr::memrchr(wanted, &text).map_or(Word::ZERO, |offset| start.offset(offset as u64)))
}

fn search_string(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let start = c.word(0)?;
    let found = memchr::memmem::find(&string(c, 0)?, &string(c, 1)?);
    Ok(found.map_or(Word::ZERO, |offset| start.offset(offset as u64)))
}

fn copy(c: &mut ExternalCall<'_>, may_overlap: bool) -> Result<Word, Stop> {
    let to = c.word(0)?;
    let from = c.word(1)?;
    let size = c.number(2)?;
    c.spend(size)?;
    c.state.memory.copy(to, from, size)?;
    if !may_overlap && c.program.strict && (1..size).contains(&to.bits.abs_diff(from.bits)) {
        return undefined("`memcpy` between ranges that overlap");
    }
    Ok(to)
}

fn fill(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let to = c.word(0)?;
    let value = c.word(1)?;
    let size = c.number(2)?;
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
    let left = c.word(0)?;
    let right = c.word(1)?;
    for offset in 0..limit {
        let a = c.byte(left, offset)?;
        let b = c.byte(right, offset)?;
        if a != b {
            return c
                .spend(offset)
                .map(|()| Word::arbitrary(u64::from(a).wrapping_sub(b.into())));
        }
        if ends_at_zero && a == 0 {
            return c.spend(offset).map(|()| Word::ZERO);
        }
    }
    c.spend(limit).map(|()| Word::ZERO)
}

fn search(c: &mut ExternalCall<'_>, limit: u64, ends_at_zero: bool) -> Result<Word, Stop> {
    let start = c.word(0)?;
    let wanted = c.number(1)? as u8;
    for offset in 0..limit {
        match c.byte(start, offset)? {
            byte if byte == wanted => return c.spend(offset).map(|()| start.offset(offset)),
            0 if ends_at_zero => return c.spend(offset).map(|()| Word::ZERO),
            _ => {}
        }
    }
    c.spend(limit).map(|()| Word::ZERO)
}
