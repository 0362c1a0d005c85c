//! Memory as separate objects. A pointer names its object, and every access is checked against that one.
//!
//! An object's number is used again once it is freed, but its addresses never are, so a stale pointer is always out
//! of bounds. Each object is placed at the least alignment that it may have, so that a promise of more is caught.

mod access;

use std::collections::BTreeMap;

use super::error::{Stop, undefined, unsupported};
use super::flat::{FlatMemory, FlatState};
use super::loans::{Fence, Loans};
use super::object::{Object, Origin, Touch};
use super::scopes::Scopes;
use super::type_tags::TypeTags;
use super::word::{Byte, OBJECT_COUNT, Word};
use crate::ir::{DataLayout, ModRef};

/// The object that covers the low addresses of a machine on which they are readable.
pub(super) const LOW_MEMORY: usize = 1;
/// The unused bytes between two objects.
const GAP: u64 = 16;
/// What an object costs beyond its bytes, against the memory limit.
const OBJECT_OVERHEAD: u64 = 16;
/// The most fences that one access is checked against.
const FENCE_BUDGET: usize = 4;
const FIRST_INPUT_ADDRESS: u64 = 1 << 24;

pub(super) struct Memory {
    pub objects: Vec<Object>,
    free_numbers: Vec<usize>,
    /// Every live object but the stack slots, by address.
    by_address: BTreeMap<u64, usize>,
    /// The live stack slots, in the order of their addresses.
    pub stack: Vec<usize>,
    pub next_address: u64,
    next_input_address: u64,
    /// Where the next variable goes, if variables lie side by side as on a flat machine.
    pub next_variable_address: Option<u64>,
    address_limit: u64,
    pub used: u64,
    pub limit: u64,
    pub heap_bytes: u64,
    pub peak_heap_bytes: u64,
    pub big_endian: bool,
    pub flat: Option<FlatState>,
    pub loans: Loans,
    pub fences: Vec<Fence>,
    pub scopes: Scopes,
    pub type_tags: TypeTags,
    /// Whether the run so far depends on a choice that another correct run could make otherwise.
    pub depends_on_choice: bool,
    /// Whether bits have been called `undef` that may not be.
    pub has_imprecise_undef: bool,
    /// What a `freeze` puts in place of undefined bits, and whether one has had to.
    pub frozen_bits: u64,
    pub has_frozen: bool,
    /// Whether a copy has moved poison along with other bytes.
    pub has_copied_poison: bool,
    /// Whether a load takes poison among other bytes for `undef`, as one that stands for such a copy must.
    pub confines_poison: bool,
    /// With a checkpoint, the old contents of each object below it that has been written.
    saved: Vec<(usize, Vec<Byte>)>,
    checkpoint: Option<Checkpoint>,
}

#[derive(Clone)]
struct Checkpoint {
    objects: usize,
    next_address: u64,
    used: u64,
}

impl Memory {
    pub fn new(layout: &DataLayout, limit: u64) -> Self {
        let width = layout.pointer_width(0).clamp(1, 64);
        Self {
            objects: vec![Object::default(); LOW_MEMORY + 1],
            free_numbers: Vec::new(),
            by_address: BTreeMap::new(),
            stack: Vec::new(),
            next_address: if width > 48 {
                0x5500_0000_0000
            } else {
                1 << width.saturating_sub(4)
            },
            next_input_address: FIRST_INPUT_ADDRESS,
            next_variable_address: None,
            address_limit: u64::MAX >> (64 - width),
            used: 0,
            limit,
            heap_bytes: 0,
            peak_heap_bytes: 0,
            big_endian: layout.is_big_endian(),
            flat: None,
            loans: Loans::default(),
            fences: Vec::new(),
            scopes: Scopes::default(),
            type_tags: TypeTags::default(),
            depends_on_choice: false,
            has_imprecise_undef: false,
            frozen_bits: 0,
            has_frozen: false,
            has_copied_poison: false,
            confines_poison: false,
            saved: Vec::new(),
            checkpoint: None,
        }
    }

    /// Makes the first `size` addresses accessible, and all zero.
    pub fn map_low_memory(&mut self, size: u64) {
        self.objects[LOW_MEMORY] = Object {
            origin: Origin::Low,
            bytes: vec![Byte::ZERO; size as usize],
            ..Object::default()
        };
        self.by_address.insert(0, LOW_MEMORY);
    }

    pub fn make_flat(&mut self, map: FlatMemory) {
        self.map_low_memory(map.stack_size);
        let below_heap = map.heap_start.max(map.stack_size) as usize;
        self.objects[LOW_MEMORY].bytes.resize(below_heap, Byte::UNMAPPED);
        self.flat = Some(FlatState::new(map));
    }

    /// Whether this is one side of a refinement check.
    pub fn is_compared(&self) -> bool {
        self.checkpoint.is_some()
    }

    pub fn has_low_memory(&self) -> bool {
        self.objects[LOW_MEMORY].origin == Origin::Low
    }

    /// Counts `bytes` against the limit.
    #[inline]
    pub fn charge(&mut self, bytes: u64) -> Result<(), Stop> {
        self.used = self
            .used
            .checked_add(bytes)
            .filter(|&used| used <= self.limit)
            .ok_or(Stop::OutOfMemory)?;
        Ok(())
    }

    pub fn allocate(&mut self, origin: Origin, size: u64, align: u64, fill: Byte) -> Result<Word, Stop> {
        if let Some(flat) = &mut self.flat {
            let rounded = flat.round_up(size)?;
            if origin == Origin::Stack {
                return flat.push_slot(rounded).map(Word::new);
            }
            let start = flat.allocate(&mut self.objects[LOW_MEMORY].bytes, origin, size, self.limit)?;
            self.grow_heap(rounded);
            return Ok(Word::new(start));
        }
        self.charge(size.saturating_add(OBJECT_OVERHEAD))?;
        // Setting the bit `align` in the address keeps the object from being more aligned than it has to be.
        let (next, least_aligned, gap) = match (origin, &mut self.next_variable_address) {
            (Origin::Global(_), Some(next)) if size != 0 => (next, 0, 0),
            (Origin::Input(_), _) => (&mut self.next_input_address, align, GAP),
            _ => (&mut self.next_address, align, GAP),
        };
        let base = next.next_multiple_of(align) | least_aligned;
        *next = base + size + gap;
        let number = self.free_numbers.pop().unwrap_or(self.objects.len());
        if *next > self.address_limit || number == OBJECT_COUNT {
            return Err(Stop::OutOfMemory);
        }
        if number == self.objects.len() {
            self.objects.push(Object::default());
        }
        let object = &mut self.objects[number];
        *object = Object {
            origin,
            base,
            bytes: std::mem::take(&mut object.bytes),
            unchecked: ModRef::READ,
            stale_below: object.stale_below,
            ..Object::default()
        };
        object.bytes.resize(size as usize, fill);
        if origin == Origin::Stack {
            self.stack.push(number);
        } else {
            self.by_address.insert(base, number);
        }
        match origin {
            Origin::Heap => self.grow_heap(size),
            Origin::Input(_) => {
                object.unchecked = ModRef::empty();
                object.stale_below = 0;
                object.touched = vec![Touch::empty(); size as usize];
            }
            _ => {}
        }
        Ok(Word::pointer(base, number))
    }

    fn grow_heap(&mut self, size: u64) {
        self.heap_bytes += size;
        self.peak_heap_bytes = self.peak_heap_bytes.max(self.heap_bytes);
    }

    fn release(&mut self, number: usize) {
        let object = &mut self.objects[number];
        self.used -= object.size() + OBJECT_OVERHEAD;
        object.origin = Origin::Freed;
        object.stale_below = object.base + object.size() + GAP;
        object.unchecked = ModRef::empty();
        object.bytes.clear();
        object.bytes.shrink_to(64);
        self.free_numbers.push(number);
    }

    /// The size of the live heap block that starts at `pointer`.
    pub fn block_size(&mut self, pointer: Word) -> Result<u64, Stop> {
        if let Some(flat) = &self.flat {
            return flat.block_size(pointer.bits);
        }
        let number = self.object_of(pointer)?;
        match &self.objects[number] {
            object @ Object {
                origin: Origin::Heap, ..
            } if object.base == pointer.bits => Ok(object.size()),
            Object {
                origin: Origin::Input(_) | Origin::Foreign(_),
                ..
            } => unsupported("`free` of memory from outside"),
            _ => undefined("`free` of a pointer that is not the start of a live heap block"),
        }
    }

    pub fn free(&mut self, pointer: Word) -> Result<(), Stop> {
        if let Some(flat) = &mut self.flat {
            self.heap_bytes -= flat.free(&mut self.objects[LOW_MEMORY].bytes, pointer.bits)?;
            return Ok(());
        }
        let number = self.object_of(pointer)?;
        let object = &self.objects[number];
        // Nothing says where a block from outside starts.
        let is_from_outside = matches!(object.origin, Origin::Input(_)) && object.spans(pointer.bits);
        if !is_from_outside {
            self.heap_bytes -= self.block_size(pointer)?;
        }
        let object = &self.objects[number];
        if self
            .fences
            .iter()
            .rev()
            .take(FENCE_BUDGET)
            .any(|fence| !fence.may_free && fence.guards(object))
        {
            return undefined("a `nofree` call frees memory that it did not allocate");
        }
        let base = object.base;
        self.check_promises(pointer, number, 0..object.bytes.len(), ModRef::WRITE)?;
        self.by_address.remove(&base);
        self.release(number);
        Ok(())
    }

    /// How much stack is in use, as a mark for [`Self::pop_stack`].
    #[inline]
    pub fn stack_mark(&self) -> u64 {
        self.flat
            .as_ref()
            .map_or(self.stack.len() as u64, |flat| flat.stack_used)
    }

    #[inline]
    pub fn pop_stack(&mut self, mark: u64) {
        if let Some(flat) = &mut self.flat {
            flat.stack_used = mark.min(flat.stack_used);
        }
        while self.stack.len() as u64 > mark
            && let Some(number) = self.stack.pop()
        {
            self.release(number);
        }
    }

    /// Takes the slots above `mark` off the stack, so that they outlive their frame, and gives their numbers.
    pub fn detach_slots(&mut self, mark: u64) -> Vec<usize> {
        let slots = self.stack.split_off(self.stack.len().min(mark as usize));
        self.by_address
            .extend(slots.iter().map(|&slot| (self.objects[slot].base, slot)));
        slots
    }

    pub fn free_detached_slots(&mut self, slots: &[usize]) {
        for &slot in slots {
            self.by_address.remove(&self.objects[slot].base);
            self.release(slot);
        }
    }

    pub fn set_suspended(&mut self, slots: &[usize], is_suspended: bool) {
        for &slot in slots {
            self.objects[slot].is_suspended = is_suspended;
            self.objects[slot].unchecked = ModRef::empty();
        }
    }

    /// Starts or ends the life of a stack slot.
    pub fn set_dormant(&mut self, pointer: Word, dormant: bool) {
        let object = &mut self.objects[pointer.object()];
        if object.origin == Origin::Stack && object.base == pointer.bits {
            if !dormant && std::mem::take(&mut object.written) {
                object.bytes.fill(Byte::UNDEF);
                object.types.clear();
            }
            object.dormant = dormant;
            object.unchecked = ModRef::empty();
        }
    }

    /// The object that `pointer` names, or else the one at its address; 0 if there is none.
    pub fn find(&self, pointer: Word) -> usize {
        if pointer.object() != 0 {
            return pointer.object();
        }
        let slot = self
            .stack
            .partition_point(|&number| self.objects[number].base <= pointer.bits)
            .checked_sub(1);
        let other = self
            .by_address
            .range(..=pointer.bits)
            .next_back()
            .map(|(_, &number)| number);
        let mut candidates = slot.map(|slot| self.stack[slot]).into_iter().chain(other);
        candidates
            .find(|&number| self.objects[number].spans(pointer.bits))
            .unwrap_or(0)
    }

    /// As [`Self::find`], for a pointer that is about to be used.
    pub fn object_of(&mut self, pointer: Word) -> Result<usize, Stop> {
        self.decide(pointer, "an address")?;
        Ok(if self.flat.is_some() {
            LOW_MEMORY
        } else {
            self.find(pointer)
        })
    }

    /// The bits of a word on which the course of the run depends.
    #[inline]
    pub fn decide(&mut self, word: Word, what: &str) -> Result<u64, Stop> {
        if !word.is_plain() {
            if !word.is_defined() {
                return undefined(format_args!(
                    "{what} is {}",
                    if word.is_poison() { "poison" } else { "undef" }
                ));
            }
            self.depends_on_choice |= word.is_arbitrary();
        }
        Ok(word.bits)
    }

    /// As [`Self::decide`], where the number itself matters, and not just the object that it points into.
    pub fn decide_number(&mut self, word: Word, what: &str) -> Result<u64, Stop> {
        self.depends_on_choice |= self.may_move(word);
        self.decide(word, what)
    }

    /// Whether another run may give the object of this word another address.
    pub fn may_move(&self, word: Word) -> bool {
        !matches!(self.objects[word.object()].origin, Origin::Input(_) | Origin::Low) && word.object() != 0
    }

    /// The bytes of the object that `pointer` starts, to give it its first contents.
    pub fn contents(&mut self, pointer: Word) -> &mut [Byte] {
        let object = &mut self.objects[if self.flat.is_some() {
            LOW_MEMORY
        } else {
            pointer.object()
        }];
        &mut object.bytes[(pointer.bits - object.base) as usize..]
    }

    /// Remembers the present state, in which nothing has run yet.
    pub fn set_checkpoint(&mut self) {
        self.checkpoint = Some(Checkpoint {
            objects: self.objects.len(),
            next_address: self.next_address,
            used: self.used,
        });
    }

    /// The objects from before the checkpoint that have been written since.
    pub fn written_globals(&self) -> impl Iterator<Item = usize> {
        self.saved.iter().map(|&(number, _)| number)
    }

    /// Lets the next run allocate so many bytes beyond what there was at the checkpoint.
    pub fn allow(&mut self, bytes: u64) {
        self.limit = self.checkpoint.as_ref().map_or(0, |at| at.used).saturating_add(bytes);
    }

    /// Goes back to the checkpoint, in time proportional to what has changed.
    pub fn restore(&mut self) {
        let Some(at) = self.checkpoint.clone() else { return };
        self.loans.truncate(&mut self.objects, 0);
        for (number, bytes) in self.saved.drain(..) {
            let object = &mut self.objects[number];
            object.bytes = bytes;
            object.types.clear();
            object.written = false;
            object.unchecked = ModRef::empty();
        }
        for object in self.objects.drain(at.objects..) {
            self.by_address.remove(&object.base);
        }
        self.next_address = at.next_address;
        self.next_input_address = FIRST_INPUT_ADDRESS;
        self.used = at.used;
        self.heap_bytes = 0;
        self.depends_on_choice = false;
        self.has_imprecise_undef = false;
        self.has_frozen = false;
        self.has_copied_poison = false;
        self.loans = Loans::default();
        self.scopes = Scopes::default();
        self.free_numbers.clear();
        self.stack.clear();
        self.fences.clear();
    }
}
