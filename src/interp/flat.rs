//! The memory of a small machine with fixed addresses, where a pointer is nothing but a number.

use std::collections::BTreeMap;

use super::error::{Stop, undefined};
use super::object::Origin;
use super::word::Byte;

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
    pub fn new(map: FlatMemory) -> Self {
        Self {
            map,
            stack_used: 0,
            blocks: BTreeMap::new(),
            holes: BTreeMap::new(),
        }
    }

    pub fn block_size(&self, address: u64) -> Result<u64, Stop> {
        match self.blocks.get(&address) {
            Some(&size) => Ok(size),
            None => undefined(format_args!(
                "`free` of {address}, which is not the start of a live heap block"
            )),
        }
    }

    pub fn round_up(&self, size: u64) -> Result<u64, Stop> {
        size.checked_next_multiple_of(self.map.granule.max(1))
            .ok_or(Stop::OutOfMemory)
    }

    /// The address of a new stack slot.
    pub fn push_slot(&mut self, size: u64) -> Result<u64, Stop> {
        self.stack_used = self.stack_used.saturating_add(size);
        match self.map.stack_size.checked_sub(self.stack_used) {
            Some(address) => Ok(address),
            None => undefined("the stack overflows"),
        }
    }

    /// The address of a new global or heap block in `bytes`, which may grow up to `limit`.
    pub fn allocate(&mut self, bytes: &mut Vec<Byte>, origin: Origin, size: u64, limit: u64) -> Result<u64, Stop> {
        let rounded = self.round_up(size)?;
        if origin == Origin::Heap && (size == 0 || size != rounded) {
            return undefined(format_args!(
                "`malloc` of {size} bytes, not a positive multiple of {}",
                self.map.granule
            ));
        }
        let hole = self.holes.iter().find(|&(_, &room)| room >= rounded);
        let start = hole.map_or(bytes.len() as u64, |(&start, _)| start);
        if start.saturating_add(rounded) > limit {
            return Err(Stop::OutOfMemory);
        }
        if let Some(room) = self.holes.remove(&start)
            && room > rounded
        {
            self.holes.insert(start + rounded, room - rounded);
        }
        if origin == Origin::Heap {
            self.blocks.insert(start, size);
        }
        let range = start as usize..(start + rounded) as usize;
        bytes.resize(bytes.len().max(range.end), Byte::ZERO);
        bytes[range].fill(Byte::ZERO);
        Ok(start)
    }

    /// Frees the block at `start`, joins it to the holes on either side, and gives its size.
    pub fn free(&mut self, bytes: &mut Vec<Byte>, mut start: u64) -> Result<u64, Stop> {
        let size = self.block_size(start)?;
        bytes[start as usize..][..size as usize].fill(Byte::UNMAPPED);
        self.blocks.remove(&start);
        let end = start + size + self.holes.remove(&(start + size)).unwrap_or(0);
        if let Some((&below, &room)) = self.holes.range(..start).next_back()
            && below + room == start
        {
            start = below;
        }
        if end == bytes.len() as u64 {
            self.holes.remove(&start);
            bytes.truncate(start as usize);
        } else {
            self.holes.insert(start, end - start);
        }
        Ok(size)
    }
}
