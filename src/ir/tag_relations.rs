//! What alias analysis has worked out about pairs of type-based tags. It holds for the whole module, and takes far
//! longer to work out than most functions have queries to repay.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Md;

const INDEX_BITS: u32 = 12;
/// An entry has the two handles, then a bit that says that it is in use, and the answer.
const HANDLE_BITS: u32 = 31;
const IN_USE: u64 = 2;

/// A cache with one place for each pair, which all threads share. Each entry is one word, so none can be torn.
#[derive(Default)]
pub(crate) struct TagRelations(OnceLock<Box<[AtomicU64]>>);

impl Clone for TagRelations {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl TagRelations {
    /// The answer for two tags, from `work_out` unless it is remembered.
    #[inline]
    pub fn get(&self, first: Md, second: Md, work_out: impl FnOnce() -> bool) -> bool {
        let [first, second] = [first, second].map(|tag| u64::from(tag.as_u32()));
        if (first | second) >> HANDLE_BITS != 0 {
            return work_out();
        }
        let key = (first << HANDLE_BITS | second) << 2 | IN_USE;
        let entries = self
            .0
            .get_or_init(|| (0..1 << INDEX_BITS).map(|_| AtomicU64::new(0)).collect());
        // Fibonacci hashing.
        let entry = &entries[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - INDEX_BITS)) as usize];
        let known = entry.load(Ordering::Relaxed);
        if known & !1 == key {
            return known & 1 == 1;
        }
        let answer = work_out();
        entry.store(key | u64::from(answer), Ordering::Relaxed);
        answer
    }
}
