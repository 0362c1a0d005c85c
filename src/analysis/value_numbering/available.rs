//! A hash table of instructions, which finds one that is equal to another.

use cranelift_entity::packed_option::PackedOption;

use super::equality::{are_equal, hash};
use crate::ir::{Context, Function, Inst};

#[derive(Clone, Copy, Default)]
struct Entry {
    hash: u32,
    inst: PackedOption<Inst>,
}

/// The expressions that a walk down the dominator tree has come by.
///
/// It has no scopes. In preorder, an entry that does not dominate the current instruction dominates no later one, and
/// is overwritten. Entries are checked against the function when they are found, so erasing or rewriting an
/// instruction needs no update here.
#[derive(Default)]
pub struct AvailableExpressions {
    /// Open addressing; the length is a power of two.
    entries: Vec<Entry>,
    used: usize,
}

impl AvailableExpressions {
    /// Empties the table and sizes it for `func`. Call it before the first search.
    pub fn reset(&mut self, func: &Function) {
        let size = (func.inst_count() * 3 / 2).next_power_of_two().max(16);
        self.entries.clear();
        self.entries.resize(size, Entry::default());
        self.used = 0;
    }

    /// The last recorded instruction that is [equal](are_equal) to `inst`, if that is `usable`. Otherwise `inst` is
    /// recorded in its place.
    #[inline]
    pub fn find_or_record(
        &mut self,
        ctx: &Context,
        func: &Function,
        inst: Inst,
        usable: impl Fn(Inst) -> bool,
    ) -> Option<Inst> {
        let hash = hash(func, inst, |value| value);
        self.search(func, inst, hash, |other| are_equal(ctx, func, inst, other), usable)
    }

    #[inline]
    pub(super) fn search(
        &mut self,
        func: &Function,
        inst: Inst,
        hash: u64,
        is_equal: impl Fn(Inst) -> bool,
        usable: impl Fn(Inst) -> bool,
    ) -> Option<Inst> {
        let hash = hash as u32;
        let mask = self.entries.len() - 1;
        let mut at = hash as usize & mask;
        let mut erased = None;
        while let Some(other) = self.entries[at].inst.expand() {
            if self.entries[at].hash == hash {
                if !func.contains(other) {
                    erased = Some(at);
                } else if is_equal(other) {
                    if other != inst && usable(other) {
                        return Some(other);
                    }
                    self.entries[at].inst = inst.into();
                    return None;
                }
            }
            at = (at + 1) & mask;
        }
        self.entries[erased.unwrap_or(at)] = Entry {
            hash,
            inst: inst.into(),
        };
        self.used += usize::from(erased.is_none());
        if self.used * 4 > mask * 3 {
            self.double();
        }
        None
    }

    #[cold]
    fn double(&mut self) {
        let size = self.entries.len() * 2;
        for entry in std::mem::replace(&mut self.entries, vec![Entry::default(); size]) {
            if entry.inst.is_some() {
                let mut at = entry.hash as usize & (size - 1);
                while self.entries[at].inst.is_some() {
                    at = (at + 1) & (size - 1);
                }
                self.entries[at] = entry;
            }
        }
    }
}
