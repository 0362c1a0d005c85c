//! Variadic arguments. They are all passed in one block of memory, and a `va_list` starts out saying that the
//! registers are used up. So `va_arg` works, and so does the code that front ends write in its place.

use super::code::Site;
use super::error::Stop;
use super::memory::Memory;
use super::object::Origin;
use super::word::{Byte, Word};
use crate::ir::{Context, ModRef, Type};

#[derive(Clone, Copy)]
pub(super) struct ListLayout {
    /// The size of a `va_list`, and the offset in it of the pointer to the next argument.
    pub size: u64,
    pointer_at: u64,
    pointer_width: u32,
}

/// On x86-64, offsets into the saved registers that lie beyond their end.
const REGISTERS_USED_UP: u64 = 304 << 32 | 48;

impl ListLayout {
    pub fn new(ctx: &Context) -> Self {
        let pointer_width = ctx.layout().pointer_width(0).clamp(8, 64);
        let has = |part| ctx.triple.contains(part);
        let (size, pointer_at) = match () {
            _ if has("x86_64") && !has("windows") => (24, 8),
            _ if has("aarch64") && !has("windows") && !has("apple") => (32, 0),
            _ => (u64::from(pointer_width / 8), 0),
        };
        Self {
            size,
            pointer_at,
            pointer_width,
        }
    }

    /// Where an argument starts if the last one ended at `next`, and where it ends.
    fn place(self, next: u64, size: u64, align: u64) -> (u64, u64) {
        let slot = u64::from(self.pointer_width / 8);
        let start = next.checked_next_multiple_of(align.clamp(slot, 16)).unwrap_or(0);
        (start, start.saturating_add(size.div_ceil(slot).saturating_mul(slot)))
    }

    /// Puts the arguments from position `fixed` on into a new stack slot.
    pub fn pack(
        self,
        ctx: &Context,
        memory: &mut Memory,
        site: &Site,
        words: &mut [Word],
        fixed: usize,
    ) -> Result<Word, Stop> {
        let mut places = Vec::new();
        let mut end = 0;
        for (position, arg) in site.args.iter().enumerate().skip(fixed) {
            let copy = site
                .contract
                .arguments
                .iter()
                .find(|promise| promise.position == position)
                .and_then(|promise| promise.by_value);
            let size = copy.map_or(arg.shape.size, |copy| copy.size);
            let align = copy.map_or(ctx.align_of(arg.shape.ty).bytes(), |copy| copy.align);
            let start;
            (start, end) = self.place(end, size, align);
            places.push((position, start, copy));
        }
        let block = memory.allocate(Origin::Stack, end, 16, Byte::UNDEF)?;
        for (position, start, copy) in places {
            let shape = &site.args[position].shape;
            let words = &mut words[site.starts[position]..];
            match copy {
                Some(copy) => memory.copy(block.offset(start), words[0], copy.size)?,
                None if shape.packed => {}
                None => memory.transfer(block.offset(start), shape, words, ModRef::WRITE)?,
            }
        }
        Ok(block)
    }

    pub fn start(self, memory: &mut Memory, list: Word, block: Word) -> Result<(), Stop> {
        memory.access(list, self.size, ModRef::WRITE)?.fill(Byte::ZERO);
        if self.pointer_at != 0 {
            memory.store(list, 64, Word::new(REGISTERS_USED_UP))?;
        }
        memory.store(list.offset(self.pointer_at), self.pointer_width, block)
    }

    /// The address of the next argument, which has the type `ty`.
    pub fn next(self, ctx: &Context, memory: &mut Memory, list: Word, ty: Type) -> Result<Word, Stop> {
        let field = list.offset(self.pointer_at);
        let next = memory.load(field, self.pointer_width)?;
        let (start, end) = self.place(next.bits, ctx.store_size(ty).unwrap_or(0), ctx.align_of(ty).bytes());
        memory.store(field, self.pointer_width, Word { bits: end, ..next })?;
        Ok(Word { bits: start, ..next })
    }
}
