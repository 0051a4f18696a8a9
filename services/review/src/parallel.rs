//! Spreads the work on a large plan over the machine's cores.

use std::panic::resume_unwind;
use std::thread;

/// Less work than this is done before a thread has started.
const SMALLEST_SHARE: usize = 500;
const MAX_THREADS: usize = 4;

/// Does `work` on consecutive shares of `items`, each with the position of its first item. The results are in order.
pub(crate) fn in_shares<T: Sync, R: Send>(items: &[T], work: impl Fn(usize, &[T]) -> R + Sync) -> Vec<R> {
    if items.len() < 2 * SMALLEST_SHARE {
        return vec![work(0, items)];
    }
    // Several shares for each thread even out the plans whose heavy objects stand together.
    let shares: Vec<_> = items.chunks(SMALLEST_SHARE).enumerate().collect();
    let threads = thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS));
    let every_nth = |first: usize| -> Vec<_> {
        let own = shares.iter().skip(first).step_by(threads);
        own.map(|&(number, share)| (number, work(number * SMALLEST_SHARE, share))).collect()
    };
    let mut results = thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|first| scope.spawn(move || every_nth(first))).collect();
        let mut results = every_nth(0);
        others.into_iter().for_each(|other| results.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic))));
        results
    });
    results.sort_by_key(|(number, _)| *number);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Does both at once, if `bytes` of input make that worth a thread.
pub(crate) fn both<A: Send, B>(bytes: usize, one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B) -> (A, B) {
    if bytes < 1 << 20 {
        return (one(), other());
    }
    thread::scope(|scope| {
        let one = scope.spawn(one);
        let other = other();
        (one.join().unwrap_or_else(|panic| resume_unwind(panic)), other)
    })
}
