//! One allocation: a global, a stack slot, a heap block, or a buffer that a refinement check has made up.

use std::ops::Range;

use super::type_tags::TypeTag;
use super::word::Byte;
use crate::ir::{Global, ModRef};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    #[default]
    Freed,
    Low,
    Global(Global),
    Stack,
    Heap,
    /// A buffer of a refinement check's input, by its position. Its address is the same in every run.
    Input(usize),
    /// What an unknown function returned a pointer to.
    Foreign(u64),
}

#[derive(Clone, Default)]
pub(super) struct Object {
    pub origin: Origin,
    pub base: u64,
    pub bytes: Vec<Byte>,
    /// The type that the last store gave each byte; empty until a store has a tag.
    pub types: Vec<Option<TypeTag>>,
    pub constant: bool,
    /// Whether a volatile store has written it.
    pub is_volatile: bool,
    /// A stack slot outside its lifetime.
    pub dormant: bool,
    /// A slot of a coroutine that is on its way from a suspension to its caller.
    pub is_suspended: bool,
    /// The accesses that need no check but of their bounds.
    pub unchecked: ModRef,
    /// Whether it has been written since it was made or restored.
    pub written: bool,
    /// Where the last object with this number ended. Pointers below this are stale.
    pub stale_below: u64,
    /// How many calls hold it on loan.
    pub loans: usize,
    /// For an input buffer, what the run has done with each byte.
    pub touched: Vec<Touch>,
}

bitflags::bitflags! {
    /// What a run has shown of one byte.
    #[derive(Clone, Copy)]
    pub(super) struct Touch: u8 {
        const ACCESSED = 1;
        const WRITTEN = 1 << 1;
        /// An attribute or an attachment has promised that it can be read.
        const READABLE = 1 << 2;
        const WRITABLE = 1 << 3;
    }
}

impl Object {
    #[inline]
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// Whether a pointer to `address` was made for an object that has been freed.
    pub fn is_stale(&self, address: u64) -> bool {
        self.origin == Origin::Freed || address < self.stale_below
    }

    /// Adds to the record of those of the bytes in `range` that have one.
    pub fn touch(&mut self, range: Range<usize>, touch: Touch) {
        for byte in self.touched.iter_mut().take(range.end).skip(range.start) {
            *byte |= touch;
        }
    }

    /// Whether `address` lies in the object or just past it.
    #[inline]
    pub fn spans(&self, address: u64) -> bool {
        address.wrapping_sub(self.base) <= self.size()
    }
}
