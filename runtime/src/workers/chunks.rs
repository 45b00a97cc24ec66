//! Shares a range of tasks among threads, in ascending chunks.
//!
//! Chunks start large, so that few are taken, and shrink towards the end, so that all threads finish at about the same
//! time even when tasks differ in cost.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

pub struct Chunks {
    next: AtomicU64,
    count: u64,
    threads: u64,
    smallest: u64,
    largest: u64,
}

impl Chunks {
    /// `smallest` is the chunk size that outweighs the cost of taking a chunk. Chunks are smaller than that only where
    /// each thread would otherwise get fewer than eight.
    pub fn new(count: u64, threads: usize, smallest: u64) -> Self {
        let threads = threads as u64;
        let (smallest, largest) = if threads == 1 { (count, count) } else { (smallest, count / (8 * threads)) };
        let largest = largest.max(1);
        Self { next: AtomicU64::new(0), count, threads, smallest: smallest.clamp(1, largest), largest }
    }

    pub fn take(&self) -> Option<Range<u64>> {
        let end_of = |start: u64| {
            let left = self.count - start;
            start + (left / (4 * self.threads)).clamp(self.smallest, self.largest).min(left)
        };
        let advance = |start| (start < self.count).then(|| end_of(start));
        let start = self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?;
        Some(start..end_of(start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_cover_the_range_once_and_shrink() {
        for (count, threads) in [(0, 1), (1, 4), (7, 2), (100_003, 3), (u64::MAX, 2)] {
            let chunks = Chunks::new(count, threads, 5);
            let (mut end, mut previous) = (0, u64::MAX);
            while let Some(chunk) = chunks.take() {
                assert_eq!(chunk.start, end);
                assert!((1..=previous).contains(&(chunk.end - chunk.start)));
                (end, previous) = (chunk.end, chunk.end - chunk.start);
            }
            assert_eq!(end, count);
        }
    }
}
