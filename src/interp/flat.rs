//! The memory of a small machine with fixed addresses, where a pointer is nothing but a number.

use std::collections::BTreeMap;

use super::error::{Stop, undefined};
use super::memory::{LOW_MEMORY, Memory, Origin};
use super::word::{Byte, Word};

/// A memory map: a stack that starts at address 0 and grows down from its end, then a hole, then the heap.
///
/// The whole stack is always accessible. Globals come first in the heap, and `malloc` gives the lowest range that fits.
/// All memory starts as zero. Such a machine has no poison and no `undef`, and ignores flags and attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FlatMemory {
    /// The size of the stack in bytes.
    pub stack_size: u64,
    /// The first address of the heap.
    pub heap_start: u64,
    /// What the size of every slot and global is rounded up to, and what that of every heap block must be a multiple of.
    pub granule: u64,
}

impl FlatMemory {
    /// The map with these fields.
    pub const fn new(stack_size: u64, heap_start: u64, granule: u64) -> Self {
        Self {
            stack_size,
            heap_start,
            granule,
        }
    }
}

pub(super) struct FlatState {
    pub map: FlatMemory,
    pub stack_used: u64,
    /// The size of each live block, and of each free range below the top of the heap.
    blocks: BTreeMap<u64, u64>,
    holes: BTreeMap<u64, u64>,
}

impl FlatState {
    pub fn block_size(&self, address: u64) -> Result<u64, Stop> {
        match self.blocks.get(&address) {
            Some(&size) => Ok(size),
            None => undefined(format_args!(
                "`free` of {address}, which is not the start of a live heap block"
            )),
        }
    }
}

impl Memory {
    pub fn make_flat(&mut self, map: FlatMemory) {
        self.map_low_memory(map.stack_size);
        self.objects[LOW_MEMORY]
            .bytes
            .resize(map.heap_start.max(map.stack_size) as usize, Byte::UNMAPPED);
        self.flat = Some(FlatState {
            map,
            stack_used: 0,
            blocks: BTreeMap::new(),
            holes: BTreeMap::new(),
        });
    }

    pub fn allocate_flat(&mut self, origin: Origin, size: u64) -> Result<Word, Stop> {
        let Some(flat) = &mut self.flat else {
            return Err(Stop::OutOfMemory);
        };
        let rounded = size
            .checked_next_multiple_of(flat.map.granule.max(1))
            .ok_or(Stop::OutOfMemory)?;
        if origin == Origin::Stack {
            flat.stack_used = flat.stack_used.saturating_add(rounded);
            let address = flat.map.stack_size.checked_sub(flat.stack_used);
            return address.map_or_else(|| undefined("the stack overflows"), |address| Ok(Word::new(address)));
        }
        if origin == Origin::Heap && (size == 0 || size != rounded) {
            return undefined(format_args!(
                "`malloc` of {size} bytes, not a positive multiple of {}",
                flat.map.granule
            ));
        }
        let bytes = &mut self.objects[LOW_MEMORY].bytes;
        let hole = flat
            .holes
            .iter()
            .map(|(&start, &room)| (start, room))
            .find(|hole| hole.1 >= rounded);
        let start = hole.map_or(bytes.len() as u64, |hole| hole.0);
        if start.saturating_add(rounded) > self.limit {
            return Err(Stop::OutOfMemory);
        }
        if let Some(room) = flat.holes.remove(&start).filter(|&room| room > rounded) {
            flat.holes.insert(start + rounded, room - rounded);
        }
        if origin == Origin::Heap {
            flat.blocks.insert(start, size);
        }
        let range = start as usize..(start + rounded) as usize;
        bytes.resize(bytes.len().max(range.end), Byte::ZERO);
        bytes[range].fill(Byte::ZERO);
        self.grow_heap(rounded);
        Ok(Word::new(start))
    }

    pub fn free_flat(&mut self, mut start: u64, size: u64) {
        let Some(flat) = &mut self.flat else { return };
        let bytes = &mut self.objects[LOW_MEMORY].bytes;
        bytes[start as usize..][..size as usize].fill(Byte::UNMAPPED);
        flat.blocks.remove(&start);
        let end = start + size + flat.holes.remove(&(start + size)).unwrap_or(0);
        if let Some((&below, _)) = flat
            .holes
            .range(..start)
            .next_back()
            .filter(|&(at, room)| at + room == start)
        {
            start = below;
        }
        if end == bytes.len() as u64 {
            flat.holes.remove(&start);
            bytes.truncate(start as usize);
        } else {
            flat.holes.insert(start, end - start);
        }
    }
}
