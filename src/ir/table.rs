//! The tables of a body, and how they grow.
//!
//! A body is read or compacted into tables of just its size, and most passes then add a few instructions. Doubling
//! would leave nearly half of a module's memory unused, so these grow by a quarter.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use cranelift_entity::EntityRef;

/// Makes sure that `items` has room for `count` more.
#[inline(always)]
pub(super) fn make_room<T>(items: &mut Vec<T>, count: usize) {
    if items.capacity() - items.len() < count {
        grow(items, count);
    }
}

#[cold]
fn grow<T>(items: &mut Vec<T>, count: usize) {
    const LEAST_GROWTH: usize = 12;
    items.reserve_exact(count + items.len() / 4 + LEAST_GROWTH);
}

/// Items that have handles, in the order in which they were added.
#[derive(Clone)]
pub(super) struct Table<K, V> {
    items: Vec<V>,
    key: PhantomData<K>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<K, V> From<Vec<V>> for Table<K, V> {
    fn from(items: Vec<V>) -> Self {
        Self {
            items,
            key: PhantomData,
        }
    }
}

impl<K: EntityRef, V> Table<K, V> {
    #[inline(always)]
    pub fn push(&mut self, item: V) -> K {
        let key = K::new(self.items.len());
        self.make_room(1);
        self.items.push(item);
        key
    }

    #[inline(always)]
    pub fn make_room(&mut self, count: usize) {
        make_room(&mut self.items, count);
    }

    /// No items, in the same memory.
    pub fn emptied(mut self) -> Self {
        self.items.clear();
        self
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.items.get(key.index())
    }

    #[inline]
    pub fn keys(&self) -> impl Iterator<Item = K> + use<K, V> {
        (0..self.items.len()).map(K::new)
    }

    #[inline]
    pub fn values(&self) -> std::slice::Iter<'_, V> {
        self.items.iter()
    }

    #[inline]
    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, V> {
        self.items.iter_mut()
    }
}

impl<K: EntityRef, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline(always)]
    fn index(&self, key: K) -> &V {
        &self.items[key.index()]
    }
}

impl<K: EntityRef, V> IndexMut<K> for Table<K, V> {
    #[inline(always)]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.items[key.index()]
    }
}
