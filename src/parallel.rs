//! The one place that knows whether there are threads.

/// Maps each item, keeping their order; on the current rayon pool where the feature `parallel` is on.
pub(crate) fn map<T: Send, R: Send>(items: Vec<T>, job: impl Fn(T) -> R + Sync + Send) -> Vec<R> {
    map_with(items, || (), |(), item| job(item))
}

/// As [`map`], with working memory that each thread makes once and keeps from one item to the next.
pub(crate) fn map_with<T: Send, S, R: Send>(
    items: Vec<T>,
    memory: impl Fn() -> S + Sync + Send,
    job: impl Fn(&mut S, T) -> R + Sync + Send,
) -> Vec<R> {
    #[cfg(feature = "parallel")]
    if items.len() > 1 && threads() > 1 {
        use rayon::prelude::*;
        // Items differ greatly in cost, so each thread takes the next one when it is free.
        let mut done: Vec<_> = items
            .into_iter()
            .enumerate()
            .par_bridge()
            .map_init(memory, |memory, (at, item)| (at, job(memory, item)))
            .collect();
        done.sort_unstable_by_key(|&(position, _)| position);
        return done.into_iter().map(|(_, result)| result).collect();
    }
    let mut memory = memory();
    items.into_iter().map(|item| job(&mut memory, item)).collect()
}

/// Runs `here` on this thread while others run `elsewhere`. With one thread, `here` comes first.
pub(crate) fn alongside<A, B: Send>(here: impl FnOnce() -> A, elsewhere: impl FnOnce() -> B + Send) -> (A, B) {
    #[cfg(feature = "parallel")]
    if threads() > 1 {
        let mut second = None;
        let first = rayon::in_place_scope(|scope| {
            scope.spawn(|_| second = Some(elsewhere()));
            here()
        });
        return (first, second.expect("a scope waits for what it has spawned"));
    }
    (here(), elsewhere())
}

/// How many threads [`map`] uses.
pub(crate) fn threads() -> usize {
    #[cfg(feature = "parallel")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "parallel"))]
    1
}

/// Cuts `items` into runs for [`map`], each of which can reuse its working memory: one run if there is one thread.
pub(crate) fn batches<T>(items: &[T]) -> Vec<&[T]> {
    /// Work is cut finer than the number of threads, since items differ greatly in cost.
    const BATCHES_PER_THREAD: usize = 8;
    /// Fewer items than this are not worth a thread.
    const SMALLEST_BATCH: usize = 4;
    let count = if items.len() > SMALLEST_BATCH && threads() > 1 {
        threads() * BATCHES_PER_THREAD
    } else {
        1
    };
    items.chunks(items.len().div_ceil(count).max(SMALLEST_BATCH)).collect()
}
