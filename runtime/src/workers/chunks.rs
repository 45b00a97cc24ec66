//! Shares a range of tasks among threads, in chunks.
//!
//! Chunks start large, so that few are taken, and shrink towards the end, so that all threads finish at about the same
//! time even when tasks differ in cost.
//!
//! Where the order is free, each thread starts on a share of its own, at the same fraction of every range. So a kernel that
//! is launched again finds its data in each core's cache, and a page is first touched on the NUMA node that will use it. A
//! thread that has ended its share takes from the far ends of the others.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use smallvec::SmallVec;

pub struct Chunks {
    shares: SmallVec<[Share; 4]>,
    count: u64,
    /// The tasks in a unit, which is what the rest count. There are few enough units for 32 bits.
    unit: u64,
    smallest: u32,
    largest: u32,
    /// A chunk is at most this fraction of what is left of its share.
    fraction: u32,
}

/// On cache lines of its own, since its thread is usually the only one to touch it.
#[repr(align(128))]
struct Share {
    /// The start of the units that are left, and in the high half their end.
    left: AtomicU64,
    is_owned: AtomicBool,
}

thread_local!(static HOME: Cell<(usize, usize)> = const { Cell::new((0, 1)) });

/// Makes the calling thread start `place / places` of the way through ranges.
pub fn set_home(place: usize, places: usize) {
    HOME.set((place, places));
}

impl Chunks {
    /// Each chunk comes after all that have been taken. `smallest` is the chunk size that outweighs the cost of taking a
    /// chunk. Chunks are smaller than that only where each thread would otherwise get fewer than eight.
    pub fn ascending(count: u64, threads: usize, smallest: u64) -> Self {
        Self::new(count, threads as u64, smallest, 1)
    }

    pub fn in_any_order(count: u64, threads: usize, smallest: u64) -> Self {
        Self::new(count, threads as u64, smallest, threads as u64)
    }

    fn new(count: u64, threads: u64, smallest: u64, shares: u64) -> Self {
        let unit = (count >> 31) + 1;
        let (units, smallest) = if unit == 1 { (count, smallest) } else { (count.div_ceil(unit), smallest / unit) };
        let (smallest, largest) = if threads == 1 { (units, units) } else { (smallest, units / (8 * threads)) };
        let (largest, edge) = (largest.max(1), |index| if index == shares { units } else { units * index / shares });
        let share = |index| Share { left: AtomicU64::new(edge(index) | edge(index + 1) << 32), is_owned: false.into() };
        Self {
            shares: (0..shares).map(share).collect(),
            count,
            unit,
            smallest: smallest.clamp(1, largest) as u32,
            largest: largest as u32,
            fraction: 4 * (threads / shares) as u32,
        }
    }

    /// The chunks that the calling thread is to run.
    pub fn for_this_thread(&self) -> impl Iterator<Item = Range<u64>> {
        let count = self.shares.len();
        let is_free = |&index: &usize| !self.shares[index].is_owned.swap(true, Ordering::Relaxed);
        let (place, places) = HOME.get();
        let own = (count > 1).then(|| (place * count / places..count).chain(0..count).find(is_free));
        let own = own.flatten().unwrap_or(0);
        let (before, after) = self.shares.split_at(own);
        let shares = after.iter().chain(before).enumerate();
        shares.flat_map(move |(turn, share)| std::iter::from_fn(move || self.take(share, turn == 0)))
    }

    fn take(&self, share: &Share, from_start: bool) -> Option<Range<u64>> {
        let split = |left: u64| {
            let (start, end) = (left as u32, (left >> 32) as u32);
            let size = ((end - start) / self.fraction).clamp(self.smallest, self.largest).min(end - start);
            match from_start {
                true => (start..start + size, left + u64::from(size)),
                false => (end - size..end, left - (u64::from(size) << 32)),
            }
        };
        let advance = |left| Some(split(left).1).filter(|&rest| rest != left);
        let (units, _) = split(share.left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?);
        Some(u64::from(units.start) * self.unit..u64::from(units.end).saturating_mul(self.unit).min(self.count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZES: [(u64, usize); 7] =
        [(0, 1), (1, 4), (7, 2), (100_003, 3), ((1 << 31) - 1, 5), ((1 << 31) + 1, 5), (u64::MAX, 2)];

    fn end_of(chunks: &[Range<u64>]) -> u64 {
        chunks.iter().fold(0, |end, chunk| {
            assert!(chunk.start == end && !chunk.is_empty(), "{chunk:?} follows {end}");
            chunk.end
        })
    }

    #[test]
    fn ascending_chunks_cover_the_range_once_and_shrink() {
        for (count, threads) in SIZES {
            let chunks = Vec::from_iter(Chunks::ascending(count, threads, 5).for_this_thread());
            assert_eq!(end_of(&chunks), count);
            assert!(chunks.is_sorted_by_key(|chunk| std::cmp::Reverse(chunk.end - chunk.start)));
        }
    }

    #[test]
    fn one_thread_can_take_all_shares() {
        for (count, threads) in SIZES {
            let mut chunks = Vec::from_iter(Chunks::in_any_order(count, threads, 5).for_this_thread());
            chunks.sort_by_key(|chunk| chunk.start);
            assert_eq!(end_of(&chunks), count);
        }
    }

    #[test]
    fn a_thread_starts_at_its_home_or_at_the_next_free_share() {
        let first_start = |chunks: &Chunks| chunks.for_this_thread().next().map(|chunk| chunk.start);
        set_home(5, 8);
        let chunks = Chunks::in_any_order(900, 3, 1);
        assert_eq!([(); 3].map(|()| first_start(&chunks)), [300, 600, 0].map(Some));
        assert_eq!(first_start(&Chunks::in_any_order(800, 8, 1)), Some(500));
    }
}
