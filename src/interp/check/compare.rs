//! Whether the values and memory of the second run refine those of the first.
//!
//! Addresses differ between runs. So a pointer to an object with a name must point to the same place in its twin, and
//! a pointer to any other object must lead to the same contents.

use rustc_hash::{FxHashMap, FxHashSet};

use super::options::CheckScope;
use crate::interp::memory::Memory;
use crate::interp::object::{Object, Origin};
use crate::interp::program::Program;
use crate::interp::word::{Byte, SOME_NAN, VARYING, Word};

pub(super) struct Twin {
    pub name: String,
    /// Its address in each run.
    pub addresses: [Word; 2],
    pub is_exported: bool,
    pub is_variable: bool,
}

/// The globals that both modules must agree on, by the numbers of their objects in the first.
pub(super) struct Twins {
    by_original: Vec<Option<Twin>>,
    originals: FxHashMap<usize, usize>,
    pub pointer_width: u32,
}

impl Twins {
    pub fn new(before: &Program<'_>, after: &Program<'_>, scope: CheckScope) -> Self {
        let count = before
            .addresses
            .iter()
            .map(|address| address.object() + 1)
            .max()
            .unwrap_or(0);
        let (mut by_original, mut originals): (Vec<_>, FxHashMap<_, _>) =
            ((0..count).map(|_| None).collect(), FxHashMap::default());
        for global in before.ctx.globals() {
            let symbol = before.ctx.symbol(global);
            let Some(other) = after.ctx.lookup(symbol.name()) else {
                continue;
            };
            let addresses = [
                before.addresses[global.as_u32() as usize],
                after.addresses[other.as_u32() as usize],
            ];
            let is_exported = !symbol.linkage.is_local() && scope != CheckScope::Main;
            let is_mergeable = symbol.as_variable().is_some_and(|variable| variable.constant) && !is_exported;
            let has_identity =
                is_exported || symbol.as_function().is_some() || scope == CheckScope::EveryFunction && !is_mergeable;
            if has_identity && addresses.iter().all(|address| address.object() != 0) {
                originals.insert(addresses[1].object(), addresses[0].object());
                by_original[addresses[0].object()] = Some(Twin {
                    name: symbol.name().to_owned(),
                    addresses,
                    is_exported,
                    is_variable: symbol.as_variable().is_some(),
                });
            }
        }
        Self {
            by_original,
            originals,
            pointer_width: before.ctx.layout().pointer_width(0).clamp(8, 64),
        }
    }

    /// The number of the first object that is not a global.
    pub fn len(&self) -> usize {
        self.by_original.len()
    }

    pub fn get(&self, original: usize) -> Option<&Twin> {
        self.by_original.get(original)?.as_ref()
    }

    pub fn original(&self, twin: usize) -> Option<usize> {
        self.originals.get(&twin).copied()
    }

    pub fn exported(&self) -> impl Iterator<Item = &Twin> {
        self.by_original.iter().flatten().filter(|twin| twin.is_exported)
    }
}

pub(super) fn output(was: &[u8], is: &[u8]) -> Result<(), String> {
    if was == is {
        return Ok(());
    }
    let agreed = was.iter().zip(is).take_while(|(a, b)| a == b).count();
    let start = was[..agreed]
        .iter()
        .rposition(|&byte| byte == b'\n')
        .map_or(0, |newline| newline + 1);
    let line = |text: &[u8]| {
        text[start..]
            .split_inclusive(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default()
            .escape_ascii()
            .to_string()
    };
    Err(format!("it printed \"{}\", and now prints \"{}\"", line(was), line(is)))
}

/// Where the objects that the outside has given to a run lie.
#[derive(Default)]
pub(super) struct Given {
    /// The input's buffers.
    pub buffers: Vec<Word>,
    /// The blocks that unknown functions have returned.
    pub foreign: FxHashMap<u64, Word>,
}

/// An object of the first run, and the one of the second that must hold the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pair {
    old: usize,
    new: usize,
    /// How much further on the same bytes lie in the new one.
    shift: u64,
}

pub(super) struct Comparison<'c> {
    /// The objects of the first run, where they are known.
    old: &'c dyn Fn(usize) -> Option<&'c Object>,
    new: &'c Memory,
    twins: &'c Twins,
    given: &'c Given,
    pending: Vec<Pair>,
    seen: FxHashSet<Pair>,
}

impl<'c> Comparison<'c> {
    pub fn new(
        old: &'c dyn Fn(usize) -> Option<&'c Object>,
        new: &'c Memory,
        twins: &'c Twins,
        given: &'c Given,
    ) -> Self {
        Self {
            old,
            new,
            twins,
            given,
            pending: Vec::new(),
            seen: FxHashSet::default(),
        }
    }

    /// The start of the twin of an object that has one.
    fn twin(&self, number: usize, origin: Origin) -> Option<Word> {
        match origin {
            Origin::Global(_) => self.twins.get(number).map(|twin| twin.addresses[1]),
            Origin::Input(position) => self.given.buffers.get(position).copied(),
            Origin::Foreign(key) => self.given.foreign.get(&key).copied(),
            _ => None,
        }
    }

    fn name(&self, number: usize, origin: Origin) -> String {
        match (origin, self.twins.get(number)) {
            (_, Some(twin)) => format!("@{}", twin.name),
            (Origin::Input(position), _) => format!("buffer{position}"),
            (Origin::Global(_), _) => "an internal global".into(),
            (Origin::Stack, _) => "a stack slot".into(),
            _ => "a block of memory".into(),
        }
    }

    fn visit(&mut self, pair: Pair) {
        if self.seen.insert(pair) {
            self.pending.push(pair);
        }
    }

    /// Notes that an old object must agree with its twin, if it has one.
    pub fn named_object(&mut self, number: usize) {
        if let Some(object) = (self.old)(number)
            && let Some(twin) = self.twin(number, object.origin)
            && (object.written || self.new.objects[twin.object()].written)
        {
            self.visit(Pair {
                old: number,
                new: twin.object(),
                shift: 0,
            });
        }
    }

    /// Compares two values. If `follows`, what they point to is compared as well, by [`Self::finish`].
    pub fn value(&mut self, was: &[Word], is: &[Word], follows: bool) -> Result<(), String> {
        if was.len() != is.len() {
            return Err("has another type".into());
        }
        was.iter()
            .zip(is)
            .try_for_each(|(&was, &is)| self.word(was, is, follows))
    }

    fn word(&mut self, was: Word, is: Word, follows: bool) -> Result<(), String> {
        let show = |word: Word| match word {
            _ if word.is_poison() => "poison".into(),
            Word {
                bits: 0, undef: 1.., ..
            } => "undef".into(),
            Word { bits, undef: 0, .. } => format!("{bits:#x}"),
            Word { bits, undef, .. } => format!("{bits:#x} with the bits {undef:#x} undef"),
        };
        let differs = || Err(format!("was {}, and is now {}", show(was), show(is)));
        if was.is_poison() {
            return Ok(());
        }
        if is.is_poison() || is.undef & !was.undef != 0 {
            return differs();
        }
        if was.marks & VARYING == SOME_NAN {
            // The first run has the preferred NaN, whose bits are those that all quiet NaNs share.
            return if is.bits & was.bits == was.bits {
                Ok(())
            } else {
                differs()
            };
        }
        if was.is_arbitrary() {
            return Ok(());
        }
        if was.object() == 0 || was.undef != 0 {
            return if (was.bits ^ is.bits) & !was.undef == 0 {
                Ok(())
            } else {
                differs()
            };
        }
        let Some(object) = (self.old)(was.object()).filter(|object| was.bits >= object.stale_below) else {
            return Ok(());
        };
        let offset = was.bits.wrapping_sub(object.base);
        let moved = || {
            Err(format!(
                "pointed {} bytes into {}, and no longer does",
                offset as i64,
                self.name(was.object(), object.origin)
            ))
        };
        let (number, shift) = match self.twin(was.object(), object.origin) {
            Some(twin) if is.bits.wrapping_sub(twin.bits) == offset => (twin.object(), 0),
            Some(_) => return moved(),
            None => {
                let number = self.new.find(is);
                let other = &self.new.objects[number];
                // An address that is out of bounds says nothing about the object that it was meant for.
                if other.origin == Origin::Freed && object.spans(was.bits) && !object.dormant {
                    return moved();
                }
                (number, is.bits.wrapping_sub(other.base).wrapping_sub(offset))
            }
        };
        if follows {
            self.visit(Pair {
                old: was.object(),
                new: number,
                shift,
            });
        }
        Ok(())
    }

    /// Compares all the memory that has been reached.
    pub fn finish(mut self) -> Result<(), String> {
        while let Some(pair) = self.pending.pop() {
            let Some(old) = (self.old)(pair.old).filter(|old| !old.dormant) else {
                continue;
            };
            let mut at = 0;
            while at < old.bytes.len() {
                let compared = self.bytes_at(old, pair, at);
                at += compared.map_err(|why| format!("byte {at} of {} {why}", self.name(pair.old, old.origin)))?;
            }
        }
        Ok(())
    }

    /// Compares the byte at offset `at` of `old`, or the pointer that starts there, and gives its size.
    fn bytes_at(&mut self, old: &Object, pair: Pair, at: usize) -> Result<usize, String> {
        let memory = self.new;
        let new = &memory.objects[pair.new].bytes;
        let there = (at as u64).wrapping_add(pair.shift) as usize;
        let byte = old.bytes[at];
        if byte.word().object() == 0 {
            if let Some(&other) = new.get(there)
                && other != byte
            {
                self.word(byte.word(), other.word(), false)?;
            }
            return Ok(1);
        }
        let width = self.twins.pointer_width;
        let size = width as usize / 8;
        let pointer = |bytes: &[Byte], at: usize| {
            Some(Word::from_bytes(
                bytes.get(at..)?.get(..size)?,
                width,
                memory.big_endian,
            ))
        };
        let (Some(was), Some(is)) = (pointer(&old.bytes, at), pointer(new, there)) else {
            return Ok(1);
        };
        if was.object() == 0 || !(old.base + at as u64).is_multiple_of(size as u64) {
            return Ok(1);
        }
        // Bytes of several pointers into one object look like one pointer, but not like one within it.
        if (self.old)(was.object()).is_some_and(|target| target.spans(was.bits)) {
            self.word(was, is, true)?;
        }
        Ok(size)
    }
}
