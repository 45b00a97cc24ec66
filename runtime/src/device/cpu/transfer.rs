//! Copies and fills in host memory. Large ones are shared among threads.

use std::ops::Range;

use crate::plain::error::Result;
use crate::plain::region::{Extent, Window};
use crate::workers::chunks::Chunks;
use crate::workers::pool::Urgency;
use crate::workers::pool::{pool, thread_count};

/// Threads share a transfer in blocks of this many bytes. Every pattern's size divides it.
const BLOCK: usize = 128 << 10;
/// A transfer uses one thread for each this many bytes. Less would not repay waking it.
const BYTES_PER_THREAD: usize = 512 << 10;
/// The largest pattern.
const TILE: usize = 128;

/// # Safety
/// Both windows must be host memory that holds `extent`, and must not overlap.
pub unsafe fn copy(from: Window, to: Window, extent: Extent) -> Result {
    let extent = if from.is_packed(extent) && to.is_packed(extent) { Extent::line(extent.bytes()) } else { extent };
    for_each_run(extent, &|row, run| {
        let (source, target) = (from.row(extent, row) + run.start, to.row(extent, row) + run.start);
        // SAFETY: the run lies in both windows. They may be the same bytes, when a buffer is read into its own host
        // pointer.
        unsafe { std::ptr::copy(source as *const u8, target as *mut u8, run.len()) }
    })
}

/// # Safety
/// The window must be host memory that holds `extent`. The pattern's size must be a power of two that divides the
/// width.
pub unsafe fn fill(to: Window, extent: Extent, pattern: &[u8]) -> Result {
    let extent = if to.is_packed(extent) { Extent::line(extent.bytes()) } else { extent };
    let tile: [u8; TILE] = std::array::from_fn(|i| pattern[i % pattern.len()]);
    let is_one_byte = pattern.iter().all(|&byte| byte == tile[0]);
    for_each_run(extent, &|row, run| {
        // SAFETY: the run lies in the window, and no other thread has it.
        let bytes = unsafe { std::slice::from_raw_parts_mut((to.row(extent, row) + run.start) as *mut u8, run.len()) };
        if is_one_byte {
            bytes.fill(tile[0]);
        } else {
            let (tiles, rest) = bytes.as_chunks_mut();
            tiles.fill(tile);
            rest.copy_from_slice(&tile[..rest.len()]);
        }
    })
}

/// Calls `work` with a row's number and a range of bytes in it, until the extent is covered.
fn for_each_run(extent: Extent, work: &(dyn Fn(usize, Range<usize>) + Sync)) -> Result {
    let total = extent.bytes();
    let cover = |Range { mut start, end }: Range<usize>| {
        while start < end {
            let (row, first) = (start / extent.width, start % extent.width);
            let length = (extent.width - first).min(end - start);
            work(row, first..first + length);
            start += length;
        }
    };
    let threads = if total < 2 * BYTES_PER_THREAD { 1 } else { thread_count().min(total / BYTES_PER_THREAD) };
    if threads == 1 {
        cover(0..total);
        return Ok(());
    }
    let chunks = Chunks::in_any_order(total.div_ceil(BLOCK) as u64, threads, 1);
    pool().share(threads, Urgency::Now, &|| {
        for blocks in chunks.for_this_thread() {
            cover(blocks.start as usize * BLOCK..total.min(blocks.end as usize * BLOCK));
        }
        Ok(())
    })
}
