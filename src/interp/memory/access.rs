//! Reads and writes, and the checks that each must pass.
//!
//! An object remembers the kinds of access that have passed every check since it last changed state. Further ones of
//! those kinds need only lie within it.

use std::ops::Range;

use super::{FENCE_BUDGET, LOW_MEMORY, Memory};
use crate::interp::error::{Stop, undefined};
use crate::interp::loans::{Judgement, verb};
use crate::interp::object::{Origin, Touch};
use crate::interp::shape::Shape;
use crate::interp::type_tags::TypeTag;
use crate::interp::word::{Byte, POISON, UNMAPPED, Word, word_widths};
use crate::ir::{MemoryEffects, MemoryKind, ModRef};

impl Memory {
    /// The object and offset of `size` bytes at `pointer`, which must all be there.
    pub fn bounds(&mut self, pointer: Word, size: u64) -> Result<(usize, usize), Stop> {
        let number = self.object_of(pointer)?;
        let object = &self.objects[number];
        let address = pointer.bits;
        let offset = address.wrapping_sub(object.base);
        match object.origin {
            _ if number == 0 && address == 0 => undefined("an access through a null pointer"),
            _ if number == 0 => undefined(format_args!("an access at {address:#x}, where no object lies")),
            _ if object.is_stale(address) => undefined("an access to an object that has been freed"),
            _ if offset.checked_add(size).is_some_and(|end| end <= object.size()) => Ok((number, offset as usize)),
            _ => undefined(format_args!(
                "an access of {size} bytes at offset {} of an object of {} bytes",
                offset as i64,
                object.size()
            )),
        }
    }

    /// The bytes for one read or one write, after every check but of alignment.
    #[inline(always)]
    pub fn access(&mut self, pointer: Word, size: u64, access: ModRef) -> Result<&mut [Byte], Stop> {
        let number = if self.flat.is_some() {
            LOW_MEMORY
        } else {
            pointer.object()
        };
        let object = &self.objects[number];
        let offset = pointer.bits.wrapping_sub(object.base);
        let is_routine = object.unchecked.contains(access)
            && pointer.is_certain()
            && offset <= object.size()
            && size <= object.size() - offset
            && pointer.loan() == 0
            && !self.scopes.is_within_call()
            && self.fences.last().is_none_or(|fence| object.base >= fence.first_local);
        let (number, offset) = if is_routine {
            (number, offset as usize)
        } else {
            self.check_access(pointer, size, access)?
        };
        let object = &mut self.objects[number];
        let range = offset..offset + size as usize;
        if access.writes() && !object.types.is_empty() {
            object.types[range.clone()].fill(None);
        }
        let bytes = &mut object.bytes[range];
        if bytes.iter().fold(0, |marks, byte| marks | byte.0) & UNMAPPED != 0 {
            return undefined(format_args!("an access at {:#x}, which is not mapped", pointer.bits));
        }
        Ok(bytes)
    }

    /// Makes every check of an access, and notes its effects on the object. Gives the object and the offset.
    #[inline(never)]
    fn check_access(&mut self, pointer: Word, size: u64, access: ModRef) -> Result<(usize, usize), Stop> {
        let (number, offset) = self.bounds(pointer, size)?;
        let range = offset..offset + size as usize;
        if access.writes() && self.objects[number].constant {
            return undefined("a write to a constant");
        }
        if access.writes() && self.objects[number].dormant {
            return undefined("a write to a stack slot outside its lifetime");
        }
        if access.writes() && self.objects[number].is_suspended {
            return undefined("a write to a slot of a coroutine that has just suspended");
        }
        self.check_promises(pointer, number, range.clone(), access)?;
        let object = &mut self.objects[number];
        if access.writes() && !object.written && self.checkpoint.as_ref().is_some_and(|at| number < at.objects) {
            self.saved.push((number, object.bytes.clone()));
        }
        object.written |= access.writes() || object.dormant;
        if object.dormant {
            object.bytes[range].fill(Byte::POISON);
        } else if matches!(object.origin, Origin::Input(_)) {
            let mut touch = Touch::ACCESSED;
            touch.set(Touch::WRITTEN, access.writes());
            object.touch(range, touch);
        } else if object.loans == 0 {
            object.unchecked |= access;
        }
        Ok((number, offset))
    }

    /// Checks an access against what the calls in progress have promised.
    pub(super) fn check_promises(
        &mut self,
        pointer: Word,
        number: usize,
        range: Range<usize>,
        access: ModRef,
    ) -> Result<(), Stop> {
        let object = &self.objects[number];
        // Where null is readable, any function may read it: that is what a guarded load does when its guard fails.
        if object.origin == Origin::Low && range.start == 0 && !access.writes() {
            return Ok(());
        }
        let mut fences = self.fences.iter().rev().take(FENCE_BUDGET);
        if !fences.all(|fence| fence.allows(number, object, access)) {
            return undefined(format_args!("a {} that a `memory` attribute rules out", verb(access)));
        }
        let address = object.base + range.start as u64;
        self.scopes
            .access_within_calls(address, range.len() as u64, access.writes())?;
        self.depends_on_choice |= self.loans.check(object, pointer, range, access)? == Judgement::Doubtful;
        Ok(())
    }

    /// Checks a write to memory that the module cannot reach against what the site of its call has
    /// promised, and the calls in progress.
    pub fn check_hidden_write(&self, at_site: MemoryEffects) -> Result<(), Stop> {
        let fences = self.fences.iter().rev().take(FENCE_BUDGET);
        let allowed = fences.fold(at_site, |allowed, fence| allowed & fence.effects);
        if !allowed.get(MemoryKind::Inaccessible).writes() {
            return undefined("a call with effects that a `memory` attribute rules out");
        }
        Ok(())
    }

    /// Notes what has been promised of `size` bytes at `pointer`.
    pub fn note_promise(&mut self, pointer: Word, size: u64, promise: Touch) {
        let object = &mut self.objects[pointer.object()];
        let start = pointer.bits.wrapping_sub(object.base) as usize;
        object.touch(start..start.saturating_add(size as usize), promise);
    }

    /// Gives a type to bytes that have just been stored.
    pub fn retype(&mut self, pointer: Word, size: u64, tag: TypeTag) {
        let number = self.find(pointer);
        let object = &mut self.objects[number];
        object.types.resize(object.bytes.len(), None);
        object.types[(pointer.bits - object.base) as usize..][..size as usize].fill(Some(tag));
    }

    /// Whether a load with `tag` may see the bytes that it has just read.
    pub fn has_type(&self, pointer: Word, size: u64, tag: TypeTag) -> bool {
        let object = &self.objects[self.find(pointer)];
        let types = object.types.iter().skip((pointer.bits - object.base) as usize);
        types
            .take(size as usize)
            .flatten()
            .all(|&stored| self.type_tags.may_alias(stored, tag))
    }

    #[inline(always)]
    pub fn check_alignment(&mut self, pointer: Word, align: u64) -> Result<(), Stop> {
        if pointer.bits & (align - 1) == 0 {
            return Ok(());
        }
        self.bounds(pointer, 0)?;
        undefined(format_args!(
            "an access at {:#x}, which is promised to be a multiple of {align}",
            pointer.bits
        ))
    }

    /// Loads a scalar of at most 64 bits.
    #[inline(always)]
    pub fn load(&mut self, pointer: Word, width: u32) -> Result<Word, Stop> {
        let Self {
            big_endian,
            confines_poison,
            ..
        } = *self;
        let bytes = self.access(pointer, width.div_ceil(8).into(), ModRef::READ)?;
        if confines_poison && is_partly_poison(bytes) {
            return Ok(word_without_poison(bytes, width, big_endian));
        }
        Ok(Word::from_bytes(bytes, width, big_endian))
    }

    #[inline(always)]
    pub fn store(&mut self, pointer: Word, width: u32, mut word: Word) -> Result<(), Stop> {
        let big_endian = self.big_endian;
        // The bits that fill the last byte are unspecified, so a pass may leave anything there.
        if !width.is_multiple_of(8) && self.is_compared() {
            word.undef |= !0 << width;
        }
        word.write(
            self.access(pointer, width.div_ceil(8).into(), ModRef::WRITE)?,
            big_endian,
        );
        Ok(())
    }

    /// Loads a value of any shape into `words`, or stores it from there.
    pub fn transfer(&mut self, pointer: Word, shape: &Shape, words: &mut [Word], access: ModRef) -> Result<(), Stop> {
        if shape.size == 0 {
            return Ok(());
        }
        let big_endian = self.big_endian;
        let confines_poison = self.confines_poison;
        let padding = if self.flat.is_some() { Byte::ZERO } else { Byte::UNDEF };
        let bytes = self.access(pointer, shape.size, access)?;
        if access.writes() {
            bytes.fill(padding);
        }
        for lane in &shape.lanes {
            let lane_bytes = lane.offset as usize..lane.offset as usize + lane.width.div_ceil(8) as usize;
            let drops_poison = confines_poison && is_partly_poison(&bytes[lane_bytes]);
            for (index, (word, width)) in words[lane.words()].iter_mut().zip(word_widths(lane.width)).enumerate() {
                let size = width.div_ceil(8) as usize;
                let at = if big_endian {
                    lane.width.div_ceil(8) as usize - 8 * index - size
                } else {
                    8 * index
                };
                let bytes = &mut bytes[lane.offset as usize + at..][..size];
                if access.writes() {
                    word.write(bytes, big_endian)
                } else if drops_poison {
                    *word = word_without_poison(bytes, width, big_endian)
                } else {
                    *word = Word::from_bytes(bytes, width, big_endian)
                }
            }
        }
        Ok(())
    }

    /// Copies bytes with all their marks. The ranges may overlap.
    pub fn copy(&mut self, to: Word, from: Word, size: u64) -> Result<(), Stop> {
        if size != 0 {
            let bytes = smallvec::SmallVec::<[Byte; 32]>::from_slice(self.access(from, size, ModRef::READ)?);
            self.has_copied_poison |= self.is_compared() && is_partly_poison(&bytes);
            let target = self.access(to, size, ModRef::WRITE)?;
            // A byte that a copy would make `undef` may keep what it held.
            let may_keep_poison = |(old, new): (&Byte, &Byte)| old.0 & POISON != 0 && *new == Byte::UNDEF;
            let has_choice = target.iter().zip(&bytes).any(may_keep_poison);
            target.copy_from_slice(&bytes);
            self.depends_on_choice |= has_choice;
        }
        Ok(())
    }
}

fn is_partly_poison(bytes: &[Byte]) -> bool {
    let is_poison = |byte: &Byte| byte.0 & POISON != 0;
    bytes.iter().any(is_poison) && !bytes.iter().all(is_poison)
}

/// As [`Word::from_bytes`], with `undef` for each byte that is poison.
#[cold]
fn word_without_poison(bytes: &[Byte], width: u32, big_endian: bool) -> Word {
    let weakened = |&byte: &Byte| if byte.0 & POISON != 0 { Byte::UNDEF } else { byte };
    Word::from_bytes(&bytes.iter().map(weakened).collect::<Vec<_>>(), width, big_endian)
}
