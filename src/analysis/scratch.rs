//! Working memory that is reused from one function to the next, since setting it up would dominate on small ones.

use std::any::Any;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

thread_local! {
    static POOL: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// A `T` borrowed from this thread's pool, and given back when dropped.
///
/// It holds whatever its last user left in it, perhaps of another module: clear it before use. Clearing a hash table
/// takes time for its capacity, which the largest function has set.
pub struct Scratch<T: 'static>(Option<Box<T>>);

impl<T: Default> Scratch<T> {
    /// Takes a `T` from the pool, or makes one.
    pub fn take() -> Self {
        let pooled = POOL.with_borrow_mut(|pool| {
            let index = pool.iter().rposition(|item| item.is::<T>())?;
            pool.swap_remove(index).downcast().ok()
        });
        Self(Some(pooled.unwrap_or_default()))
    }
}

impl<T> Deref for Scratch<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.as_deref().expect("only drop empties it")
    }
}

impl<T> DerefMut for Scratch<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_deref_mut().expect("only drop empties it")
    }
}

impl<T> Drop for Scratch<T> {
    fn drop(&mut self) {
        if let Some(item) = self.0.take() {
            // While the thread is ending the pool may be gone, and the item is simply freed.
            let _ = POOL.try_with(|pool| pool.borrow_mut().push(item));
        }
    }
}
