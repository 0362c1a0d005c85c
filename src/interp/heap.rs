//! The built-in allocators: C's, C++'s, anonymous mappings, and any function that has an `allockind`.

use super::error::{Stop, undefined, unsupported};
use super::host::{Builtin, ExternalCall};
use super::object::Origin;
use super::word::{Byte, UNMAPPED, Word};
use crate::ir::{Attributes, Context, Global};

const PAGE: u64 = 4096;
/// What a block is aligned to where nothing more is asked for.
const MALLOC_ALIGN: u64 = 16;

pub(super) fn lookup(ctx: &Context, global: Global) -> Option<Builtin> {
    let signature = ctx.function_signature(global);
    let (_, params, _) = ctx.signature_types(signature);
    let name = ctx.symbol(global).name();
    // `operator new` and `operator delete` in the Itanium ABI, by what follows the size or the pointer.
    let new_suffix = name.strip_prefix("_Znwm").or(name.strip_prefix("_Znam"));
    let delete_suffix = name.strip_prefix("_ZdlPv").or(name.strip_prefix("_ZdaPv"));
    Some(match (name, params.len()) {
        ("malloc" | "__cxa_allocate_exception", 1) => malloc,
        (_, 1..) if matches!(new_suffix, Some("" | "RKSt9nothrow_t")) => malloc,
        (_, 2..) if new_suffix.is_some_and(|suffix| suffix.starts_with("St11align_val_t")) => |c| aligned(c, 0, 1),
        ("aligned_alloc" | "memalign", 2) => |c| aligned(c, 1, 0),
        ("calloc", 2) => calloc,
        ("realloc", 2) => |c| c.number(1).and_then(|size| reallocate(c, 0, size, MALLOC_ALIGN)),
        ("free", 1) | ("munmap", 2) => |c| free(c, 0),
        (_, 1..) if delete_suffix.is_some_and(|suffix| suffix != "S_") => |c| free(c, 0),
        ("mmap", 6) => map,
        ("mprotect", 3) => protect,
        _ if ctx.attrs(ctx.signature(signature).attrs).other("allockind").is_some() => described,
        _ => return None,
    })
}

pub(super) fn allocate(c: &mut ExternalCall<'_>, size: u64, align: u64, fill: Byte) -> Result<Word, Stop> {
    if !align.is_power_of_two() || align > 1 << 32 {
        return undefined("an alignment is not a power of two");
    }
    let memory = &mut c.state.memory;
    let fill = if memory.has_low_memory() { Byte::ZERO } else { fill };
    memory.allocate(Origin::Heap, size, align, fill)
}

fn malloc(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let size = c.number(0)?;
    allocate(c, size, MALLOC_ALIGN, Byte::UNDEF)
}

fn aligned(c: &mut ExternalCall<'_>, size_position: usize, align_position: usize) -> Result<Word, Stop> {
    let size = c.number(size_position)?;
    let align = c.number(align_position)?;
    allocate(c, size, align, Byte::UNDEF)
}

fn calloc(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let size = c.number(0)?.saturating_mul(c.number(1)?);
    allocate(c, size, MALLOC_ALIGN, Byte::ZERO)
}

fn free(c: &mut ExternalCall<'_>, position: usize) -> Result<Word, Stop> {
    let pointer = c.word(position)?;
    if pointer != Word::ZERO || c.state.memory.flat.is_some() {
        c.state.memory.free(pointer)?;
    }
    Ok(Word::ZERO)
}

fn reallocate(c: &mut ExternalCall<'_>, position: usize, size: u64, align: u64) -> Result<Word, Stop> {
    let old = c.word(position)?;
    let new = allocate(c, size, align, Byte::UNDEF)?;
    if old != Word::ZERO {
        let kept = c.state.memory.block_size(old)?.min(size);
        c.spend(kept)?;
        c.state.memory.copy(new, old, kept)?;
    }
    free(c, position)?;
    Ok(new)
}

/// The positions of the arguments that `allocsize` multiplies.
fn size_factors(attrs: &Attributes) -> Vec<usize> {
    let numbers = attrs.other("allocsize").unwrap_or("").split(['(', ',', ')']);
    numbers.filter_map(|number| number.trim().parse().ok()).collect()
}

/// An allocator that is known by `allockind`, `allocsize`, `allocalign` and `allocptr`.
fn described(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let ctx = c.program.ctx;
    let Some(global) = c.global else {
        return unsupported("an allocator with no name");
    };
    let signature = ctx.signature(ctx.function_signature(global));
    let attrs = ctx.attrs(signature.attrs);
    let kind = attrs.other("allockind").unwrap_or("");
    let position_of = |keyword| {
        signature
            .param_attrs
            .iter()
            .position(|&set| ctx.attrs(set).other(keyword).is_some())
    };
    let pointer = position_of("allocptr");
    if let Some(pointer) = pointer
        && kind.contains("free")
    {
        return free(c, pointer);
    }
    let factors = size_factors(attrs);
    if factors.is_empty() {
        return unsupported(format_args!(
            "a call to @{}, an allocator with no `allocsize`",
            c.name()
        ));
    }
    let mut size = 1u64;
    for position in factors {
        size = size.saturating_mul(c.number(position)?);
    }
    let align = position_of("allocalign").map_or(Ok(MALLOC_ALIGN), |position| c.number(position))?;
    match pointer {
        Some(pointer) => reallocate(c, pointer, size, align),
        None if kind.contains("zeroed") => allocate(c, size, align, Byte::ZERO),
        None if kind.contains("uninitialized") => allocate(c, size, align, Byte::UNDEF),
        None => allocate(c, size, align, Byte::ARBITRARY),
    }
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
    let size = c.number(1)?.div_ceil(PAGE).saturating_mul(PAGE);
    let is_closed = c.number(2)? == 0;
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
    Ok(Word::ZERO)
}
