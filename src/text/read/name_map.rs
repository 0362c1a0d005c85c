//! A map from names, in which most take no hashing and few take a comparison with distant text.

use foldhash::HashMap;

use super::scanner::Name;

pub(super) struct NameMap<'a, T> {
    /// The numbers below `dense_limit`, which most names are.
    dense: Vec<Option<T>>,
    dense_limit: usize,
    short: HashMap<ShortName, T>,
    others: HashMap<Name<'a>, T>,
}

/// A text of fewer than sixteen bytes, held whole.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ShortName {
    head: u64,
    /// What does not fit in the head, and in the top byte the length.
    tail: u64,
}

impl ShortName {
    /// Where pieces of the text overlap, its length says how.
    #[inline]
    fn of(name: &Name<'_>) -> Option<Self> {
        let Name::Text(text) = name else { return None };
        let len = text.len();
        let (head, tail) = if len >= 16 {
            return None;
        } else if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
            (u64::from_le_bytes(first), u64::from_le_bytes(last) >> 8)
        } else if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
            (u32::from_le_bytes(first).into(), u32::from_le_bytes(last).into())
        } else {
            (text.iter().fold(0, |head, &byte| head << 8 | u64::from(byte)), 0)
        };
        let tail = tail | (len as u64) << 56;
        Some(Self { head, tail })
    }
}

impl<T: Copy> Default for NameMap<'_, T> {
    fn default() -> Self {
        Self::new(0)
    }
}

impl<'a, T: Copy> NameMap<'a, T> {
    pub fn new(dense_limit: usize) -> Self {
        Self {
            dense: Vec::new(),
            dense_limit,
            short: HashMap::default(),
            others: HashMap::default(),
        }
    }

    /// Makes room for these names.
    pub fn reserve<'n>(&mut self, names: impl ExactSizeIterator<Item = &'n Name<'n>>) {
        let count = names.len();
        let short = names.filter_map(ShortName::of).count();
        self.short.reserve(short);
        self.others.reserve(count - short);
    }

    pub fn reset(&mut self, dense_limit: usize) {
        self.dense.clear();
        self.dense_limit = dense_limit;
        // Clearing takes time for the capacity, which one large function must not leave to all the rest.
        self.short.clear();
        self.short.shrink_to(dense_limit);
        self.others.clear();
        self.others.shrink_to(dense_limit);
    }

    #[inline(always)]
    pub fn get(&self, name: &Name<'a>) -> Option<T> {
        match *name {
            Name::Number(number) if let Some(&entry) = self.dense.get(number as usize) => entry,
            Name::Number(number) if (number as usize) < self.dense_limit => None,
            _ => self.get_hashed(name),
        }
    }

    #[inline(never)]
    fn get_hashed(&self, name: &Name<'a>) -> Option<T> {
        match ShortName::of(name) {
            Some(short) => self.short.get(&short).copied(),
            None => self.others.get(name).copied(),
        }
    }

    /// The place for a number, if the array reaches that far yet.
    #[inline(always)]
    pub fn numbered_entry(&mut self, number: u32) -> Option<&mut Option<T>> {
        self.dense.get_mut(number as usize)
    }

    /// Gives what the name stood for before.
    #[inline(always)]
    pub fn insert(&mut self, name: Name<'a>, item: T) -> Option<T> {
        if let Name::Number(number) = name
            && let Some(entry) = self.numbered_entry(number)
        {
            return entry.replace(item);
        }
        self.insert_growing(name, item)
    }

    #[inline(never)]
    fn insert_growing(&mut self, name: Name<'a>, item: T) -> Option<T> {
        /// How many entries the array grows by at least.
        const GROWTH: usize = 64;
        match name {
            Name::Number(number) if (number as usize) < self.dense_limit => {
                let index = number as usize;
                self.dense.resize((index + GROWTH).min(self.dense_limit), None);
                self.dense[index].replace(item)
            }
            _ if let Some(short) = ShortName::of(&name) => self.short.insert(short, item),
            _ => self.others.insert(name, item),
        }
    }
}
