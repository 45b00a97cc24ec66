//! Device memory that is kept for reuse, because the driver is slow to allocate it and waits for the GPU to free it.

use std::collections::VecDeque;
use std::ops::Range;

use cruller_sync::UninheritedMutex;

use crate::device::gpu::context::Garbage;

/// The pool holds at most the GPU's memory divided by this, in at most this many blocks.
const SHARE_DIVISOR: usize = 16;
const MOST_BLOCKS: usize = 1024;
/// The driver's own granules, for small and for large allocations.
const SMALL_GRANULE: usize = 512;
const LARGE_GRANULE: usize = 2 << 20;

pub struct Pool {
    most_bytes: usize,
    kept: UninheritedMutex<Kept>,
}

#[derive(Default)]
struct Kept {
    /// The oldest first.
    blocks: VecDeque<Range<usize>>,
    bytes: usize,
}

/// The size of a new block for `size` bytes.
pub fn rounded(size: usize) -> usize {
    size.max(1).next_multiple_of(if size < LARGE_GRANULE { SMALL_GRANULE } else { LARGE_GRANULE })
}

fn garbage(block: Range<usize>) -> Garbage {
    Garbage::Memory { address: block.start, size: block.len() }
}

impl Pool {
    pub fn new(memory_size: usize) -> Pool {
        Pool { most_bytes: memory_size / SHARE_DIVISOR, kept: UninheritedMutex::default() }
    }

    /// The newest block that holds `size` bytes and is at most a quarter larger than a new one would be.
    pub fn take(&self, size: usize) -> Option<Range<usize>> {
        let (mut kept, size) = (self.kept.lock(), rounded(size));
        let index = kept.blocks.iter().rposition(|block| (size..=size + size / 4).contains(&block.len()))?;
        kept.blocks.remove(index).inspect(|block| kept.bytes -= block.len())
    }

    /// Gives the blocks for which there is no more room.
    pub fn keep(&self, block: Range<usize>) -> Vec<Garbage> {
        if block.len() > self.most_bytes {
            return vec![garbage(block)];
        }
        let (mut kept, mut evicted) = (self.kept.lock(), Vec::new());
        kept.bytes += block.len();
        kept.blocks.push_back(block);
        while (kept.bytes > self.most_bytes || kept.blocks.len() > MOST_BLOCKS)
            && let Some(oldest) = kept.blocks.pop_front()
        {
            kept.bytes -= oldest.len();
            evicted.push(garbage(oldest));
        }
        evicted
    }

    pub fn take_all(&self) -> impl Iterator<Item = Garbage> + use<> {
        std::mem::take(&mut *self.kept.lock()).blocks.into_iter().map(garbage)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_serves_sizes_that_waste_little_of_it() {
        let pool = Pool::new(1 << 30);
        pool.keep(0..5120);
        assert_eq!([5121, 3584, 3585, 3585].map(|size| pool.take(size)), [None, None, Some(0..5120), None]);
    }

    #[test]
    fn the_oldest_blocks_make_room() {
        let pool = Pool::new(SHARE_DIVISOR * 2048);
        assert_eq!([0..2049, 0..1024, 1024..2048].map(|block| pool.keep(block).len()), [1, 0, 0]);
        assert!(matches!(pool.keep(4096..4608)[..], [Garbage::Memory { address: 0, size: 1024 }]));
        let pool = Pool::new(usize::MAX);
        assert_eq!((0..=MOST_BLOCKS).position(|_| !pool.keep(0..512).is_empty()), Some(MOST_BLOCKS));
    }
}
