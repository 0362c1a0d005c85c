//! A table that gives equal items one index, and grows through a shared reference.
//!
//! Reading an item takes no lock. Adding one locks a shard chosen by its hash.

use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashTable;

use super::table::make_room;

const SHARDS: usize = 8;

/// Locks a table. A panic elsewhere cannot have left it half-changed, since each change is one insertion.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A list that grows through a shared reference.
///
/// Such a list cannot move its items, so finding one takes several loads. Whoever has it alone can
/// [settle](Self::settle) it into a plain array, where finding one takes a single load.
#[derive(Clone)]
pub(super) struct SharedList<T> {
    settled: Vec<T>,
    added: boxcar::Vec<T>,
}

const FOREIGN_HANDLE: &str = "this handle belongs to another module";

impl<T> Default for SharedList<T> {
    fn default() -> Self {
        Self {
            settled: Vec::new(),
            added: boxcar::Vec::new(),
        }
    }
}

impl<T> SharedList<T> {
    #[inline(always)]
    pub fn get(&self, index: u32) -> &T {
        match self.settled.get(index as usize) {
            Some(item) => item,
            None => self.get_added(index),
        }
    }

    #[inline(never)]
    fn get_added(&self, index: u32) -> &T {
        self.added
            .get(index as usize - self.settled.len())
            .expect(FOREIGN_HANDLE)
    }

    pub fn get_mut(&mut self, index: u32) -> &mut T {
        match (index as usize).checked_sub(self.settled.len()) {
            Some(index) => self.added.get_mut(index).expect(FOREIGN_HANDLE),
            None => &mut self.settled[index as usize],
        }
    }

    pub fn len(&self) -> u32 {
        (self.settled.len() + self.added.count()) as u32
    }

    pub fn push(&self, item: T) -> u32 {
        (self.settled.len() + self.added.push(item)) as u32
    }

    /// Each item with its index. One that another thread is adding may be missed.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        // With nothing added, that would still look into each of its buckets.
        let added = (!self.added.is_empty())
            .then(|| self.added.iter())
            .into_iter()
            .flatten();
        let added = added.map(|(index, item)| (self.settled.len() + index, item));
        let all = self.settled.iter().enumerate().chain(added);
        all.map(|(index, item)| (index as u32, item))
    }

    pub fn settle(&mut self) {
        if self.added.count() > 0 {
            make_room(&mut self.settled, self.added.count());
            self.settled.extend(std::mem::take(&mut self.added));
        }
    }
}

pub(super) struct Interner<T> {
    items: SharedList<T>,
    shards: [Mutex<HashTable<(u64, u32)>>; SHARDS],
    hasher: foldhash::fast::RandomState,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            items: SharedList::default(),
            shards: Default::default(),
            hasher: Default::default(),
        }
    }
}

impl<T: Clone> Clone for Interner<T> {
    fn clone(&self) -> Self {
        let shards = std::array::from_fn(|i| Mutex::new(lock(&self.shards[i]).clone()));
        Self {
            items: self.items.clone(),
            shards,
            hasher: self.hasher.clone(),
        }
    }
}

impl<T> Interner<T> {
    #[inline]
    pub fn get(&self, index: u32) -> &T {
        self.items.get(index)
    }

    pub fn get_mut(&mut self, index: u32) -> &mut T {
        self.items.get_mut(index)
    }

    pub fn len(&self) -> u32 {
        self.items.len()
    }

    pub fn settle(&mut self) {
        self.items.settle();
    }

    /// As [`Self::push`] for each item, and quicker.
    pub fn extend(&mut self, items: impl Iterator<Item = T>) {
        self.items.settle();
        self.items.settled.extend(items);
    }

    /// Makes room to find about this many more items.
    pub fn reserve(&self, count: usize) {
        self.shards
            .iter()
            .for_each(|shard| lock(shard).reserve(count / SHARDS, |entry| entry.0));
    }

    /// Adds an item that no lookup will find.
    pub fn push(&self, item: T) -> u32 {
        self.items.push(item)
    }

    /// The index of the item that `matches` the key, made if there is none. `make` must not add to this table.
    pub fn intern(&self, key: impl Hash, matches: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> u32 {
        self.intern_at(key, matches, || self.push(make()))
    }

    /// As [`Self::intern`], where `place` gives the index of an item that has been [pushed](Self::push).
    #[inline]
    pub fn intern_at(&self, key: impl Hash, matches: impl Fn(&T) -> bool, place: impl FnOnce() -> u32) -> u32 {
        let hash = self.hasher.hash_one(key);
        let mut shard = lock(&self.shards[(hash >> 32) as usize % SHARDS]);
        if let Some(&(_, index)) = shard.find(hash, |&(other, index)| other == hash && matches(self.get(index))) {
            return index;
        }
        let index = place();
        shard.insert_unique(hash, (hash, index), |entry| entry.0);
        index
    }
}
