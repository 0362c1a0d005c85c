//! A table that gives equal items one index, and grows through a shared reference.
//!
//! Reading an item takes no lock. Adding one locks a shard chosen by its hash.

use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashTable;

const SHARDS: usize = 8;

/// Locks a table. A panic elsewhere cannot have left it half-changed, since each change is one insertion.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Interner<T> {
    items: boxcar::Vec<T>,
    shards: [Mutex<HashTable<(u64, u32)>>; SHARDS],
    hasher: foldhash::fast::RandomState,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            items: boxcar::Vec::new(),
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
        self.items
            .get(index as usize)
            .expect("this handle belongs to another module")
    }

    pub fn get_mut(&mut self, index: u32) -> &mut T {
        self.items
            .get_mut(index as usize)
            .expect("this handle belongs to another module")
    }

    pub fn len(&self) -> u32 {
        self.items.count() as u32
    }

    /// Makes room to find about this many more items.
    pub fn reserve(&self, count: usize) {
        self.shards
            .iter()
            .for_each(|shard| lock(shard).reserve(count / SHARDS, |entry| entry.0));
    }

    /// Adds an item that no lookup will find.
    pub fn push(&self, item: T) -> u32 {
        self.items.push(item) as u32
    }

    /// The index of the item that `matches` the key, made if there is none. `make` must not add to this table.
    pub fn intern(&self, key: impl Hash, matches: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> u32 {
        let hash = self.hasher.hash_one(key);
        let mut shard = lock(&self.shards[(hash >> 32) as usize % SHARDS]);
        if let Some(&(_, index)) = shard.find(hash, |&(other, index)| other == hash && matches(self.get(index))) {
            return index;
        }
        let index = self.push(make());
        shard.insert_unique(hash, (hash, index), |entry| entry.0);
        index
    }
}
