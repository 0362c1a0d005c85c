//! Putting a loaded integer together from the narrower stores that have just written it.
//!
//! ```text
//! bytes[0] = a; bytes[1] = b; x = *(short *)bytes;    =>    bytes[0] = a; bytes[1] = b; x = a | b << 8;
//! ```
//!
//! A processor cannot forward several stores to one load, which therefore waits until they have reached the cache.

use std::ops::Range;

use smallvec::SmallVec;

use super::walk::Walk;
use crate::analysis::alias::Location;
use crate::ir::{BinaryOp, Cursor, Inst, Op, Type, Value};

/// How many writes before a load are searched for its parts.
const WRITE_BUDGET: usize = 12;

/// A stored integer, and the bytes of the load that it fills.
struct Part {
    value: Value,
    bytes: Range<i64>,
}

type Parts = SmallVec<[Part; 8]>;

/// The size of an integer type that fills whole bytes of a word.
fn bytes_of(ty: Type) -> Option<i64> {
    let width = ty.int_width().filter(|&width| width % 8 == 0 && width <= u64::BITS)?;
    Some((width / 8).into())
}

impl Walk<'_> {
    /// Replaces `load` by its parts, if `earlier`, the last access to its address, has stored the first of them.
    pub(super) fn forward_parts(&mut self, earlier: Inst, load: Inst) -> bool {
        let (ctx, ty) = (self.ctx, self.func.ty(load));
        let Some(size) = bytes_of(ty) else {
            return false;
        };
        if self
            .part_stored_by(earlier, load)
            .is_none_or(|first| first.bytes.end >= size)
        {
            return false;
        }
        let Some(parts) = self.stored_parts(load, size) else {
            return false;
        };
        let mut cursor = Cursor::before(self.func, ctx, load);
        let mut made = SmallVec::<[Value; 32]>::new();
        let mut whole = ctx.zero(ty);
        for Part { value, bytes } in parts {
            // The load may stand for a copy, in which poison in one part does not spoil the others.
            let frozen = cursor.freeze(value);
            let wide = cursor.resize(frozen, ty, false);
            let bytes_below = if ctx.layout().is_big_endian() {
                size - bytes.end
            } else {
                bytes.start
            };
            let placed = cursor.binary_const(BinaryOp::Shl, wide, (8 * bytes_below).into());
            whole = cursor.binary(BinaryOp::Or, whole, placed);
            made.extend([frozen, wide, placed, whole]);
        }
        let made: SmallVec<[Inst; 32]> = made.into_iter().filter_map(Value::as_inst).collect();
        self.visit_next(&made);
        self.replace(load, whole);
        true
    }

    /// What `write` stores, if it is a plain store of an integer at a constant distance from the address of `load`.
    fn part_stored_by(&self, write: Inst, load: Inst) -> Option<Part> {
        let (Op::Store(access), &[value, address]) = (self.func.op(write), self.func.operands(write)) else {
            return None;
        };
        let size = bytes_of(self.func.type_of(self.ctx, value))?;
        let (base, offset) = self.split_address(self.func.operand(load, 0));
        let (written_base, written_offset) = self.split_address(address);
        if !access.is_plain() || written_base != base {
            return None;
        }
        let start = written_offset.checked_sub(offset)?;
        Some(Part {
            value,
            bytes: start..start.checked_add(size)?,
        })
    }

    /// The last writes to the `size` bytes of `load`, if they fill them exactly.
    fn stored_parts(&mut self, load: Inst, size: i64) -> Option<Parts> {
        let alias = self.aliases.get_or_insert_with(|| self.cx.get(self.func)).clone();
        let location = Location::new(self.func.operand(load, 0), size as u64);
        let mut parts = Parts::new();
        let mut missing = size;
        for write in self.tables.memory.last_writes().take(WRITE_BUDGET) {
            if !self.func.contains(write) {
                return None;
            }
            let is_inside = |part: &Part| part.bytes.start >= 0 && part.bytes.end <= size;
            let Some(part) = self.part_stored_by(write, load).filter(is_inside) else {
                if alias.mod_ref(self.ctx, self.func, write, location).writes() {
                    return None;
                }
                continue;
            };
            if parts
                .iter()
                .any(|later| later.bytes.start < part.bytes.end && part.bytes.start < later.bytes.end)
            {
                return None;
            }
            missing -= part.bytes.end - part.bytes.start;
            parts.push(part);
            if missing == 0 {
                parts.sort_by_key(|part| part.bytes.start);
                return Some(parts);
            }
        }
        None
    }
}
