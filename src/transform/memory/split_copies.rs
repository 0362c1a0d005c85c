//! `split-copies`: copies a small record word by word.
//!
//! ```text
//! p->tag = 1; p->value = x;                   p->tag = 1; p->value = x;
//! memcpy(q, p, 16)                    =>      memcpy(q, p, 8); memcpy(q + 8, p + 8, 8)
//! ```
//!
//! A back end makes one vector load of such a copy. But records are written field by field, often just before and in
//! another function, and a processor cannot forward several stores to one load: it waits until they reach the cache.
//! A load of one word gets its value at once. Where `!tbaa.struct` shows that a word holds two fields, it is cut again.
//!
//! The pieces are copies too, so padding and pointers come through as before. Other passes would rather see the
//! whole, so this one runs late. It looks once at each call.

use smallvec::SmallVec;

use crate::analysis::cost::prefers_size;
use crate::ir::{Align, Context, Cursor, Flags, Function, Inst, Intrinsic, MdKind, Rewrite};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::calls::promised_align;

const WORD_BYTES: u64 = 8;
/// No piece is smaller than this.
const HALF_WORD_BYTES: u64 = 4;
/// The most pieces of one copy. Beyond that, they take longer than the wait that they may save.
const MAX_PIECES: usize = 7;

/// The pass `split-copies`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SplitCopies {}

/// Where each piece of a copy ends, in bytes from its start.
type Ends = SmallVec<[u64; 16]>;

impl FunctionPass for SplitCopies {
    fn name(&self) -> &'static str {
        "split-copies"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        if prefers_size(cx.ctx, func) {
            return;
        }
        let with_ends = |call| Some((call, ends_of_pieces(cx.ctx, func, call)?));
        let copies: Vec<(Inst, Ends)> = func.calls().filter_map(with_ends).collect();
        cx.count("copies split", copies.len());
        for (copy, ends) in copies {
            split(cx.ctx, func, copy, &ends);
        }
    }
}

/// How to cut `inst`, if it copies a small record that may just have been written.
fn ends_of_pieces(ctx: &Context, func: &Function, inst: Inst) -> Option<Ends> {
    if func.intrinsic(ctx, inst) != Some(Intrinsic::MemCpy) {
        return None;
    }
    let call = func.call(ctx, inst).filter(|call| !call.is_volatile())?;
    // A loop of one block streams through records that were written long before, and wide moves are quicker there.
    let block = func.block_of(inst);
    if func.succs(block).contains(&block) {
        return None;
    }
    let size = ctx.as_u64(call.args[2])?;
    let is_small = size > WORD_BYTES && size <= MAX_PIECES as u64 * WORD_BYTES;
    // A constant source is mostly an initial value, which nothing writes.
    if !is_small || size % HALF_WORD_BYTES != 0 || call.args[1].is_constant() {
        return None;
    }
    let fields = field_starts(ctx, func, inst);
    let align = promised_align(ctx, func, inst, 0).min(promised_align(ctx, func, inst, 1));
    // With less alignment it is a run of bytes, and with more a vector.
    let is_record = align.bytes() == WORD_BYTES || align.bytes() == HALF_WORD_BYTES && fields.len() > 1;
    let is_end = |offset: &u64| offset.is_multiple_of(WORD_BYTES) || *offset == size || fields.contains(offset);
    let half_words = (1..=size / HALF_WORD_BYTES).map(|count| count * HALF_WORD_BYTES);
    let ends: Ends = half_words.filter(is_end).collect();
    Some(ends).filter(|ends| is_record && ends.len() <= MAX_PIECES)
}

/// The offsets of the fields that `!tbaa.struct` lists, each with a size and a tag.
fn field_starts(ctx: &Context, func: &Function, copy: Inst) -> SmallVec<[u64; 8]> {
    let Some(fields) = func.attachment(ctx, copy, MdKind::TbaaStruct) else {
        return SmallVec::new();
    };
    let fields = ctx.md(fields);
    let offset = |index| ctx.as_u64(fields.operand(index).as_value()?);
    (0..fields.operands().len()).step_by(3).filter_map(offset).collect()
}

fn split(ctx: &Context, func: &mut Function, copy: Inst, ends: &[u64]) {
    let (to, from) = (func.operand(copy, 1), func.operand(copy, 2));
    let size_type = func.type_of(ctx, func.operand(copy, 3));
    let [to_align, from_align] = [0, 1].map(|position| promised_align(ctx, func, copy, position));
    let metadata = ctx.md_set_after(func.metadata(copy), Rewrite::Retyped);
    let mut cursor = Cursor::before(func, ctx, copy);
    let mut start = 0;
    for &end in ends {
        let mut part = |address, align: Align| {
            let address = cursor.ptr_offset(address, start as i64, Flags::empty());
            (address, align.at_offset(start))
        };
        let (destination, source) = (part(to, to_align), part(from, from_align));
        let size = ctx.int(size_type, (end - start).into());
        let piece = cursor.memory_intrinsic(Intrinsic::MemCpy, destination, source, size);
        cursor.func.set_metadata(piece, metadata);
        start = end;
    }
    func.erase(copy);
}
