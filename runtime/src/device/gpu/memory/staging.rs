//! Copies between a GPU and pageable memory, by way of pinned buffers.
//!
//! One thread copies far more slowly than the bus does, so several share a large transfer. Each has two buffers, and
//! fills or empties one while the GPU works on the other.

use std::ops::Range;
use std::ptr::copy_nonoverlapping;
use std::sync::atomic::{AtomicUsize, Ordering};

use cruller_sync::UninheritedMutex;

use crate::device::channel::Landing;
use crate::device::gpu::channel::GpuChannel;
use crate::device::gpu::context::Context;
use crate::device::gpu::cuda;
use crate::device::gpu::event::Event;
use crate::plain::error::Result;
use crate::workers::pool::{Urgency, pool, thread_count};

/// The most that a read brings to a pinned buffer with no thread waiting for it.
pub const SMALL_BYTES: usize = 64 << 10;
/// The piece in which threads share a transfer. Pinned memory is allocated in this size too.
const CHUNK_BYTES: usize = 1 << 20;
/// A transfer uses one thread for each this many bytes.
pub const BYTES_PER_THREAD: usize = 2 * CHUNK_BYTES;
/// This many threads fill the bus.
const MOST_THREADS: usize = 8;

/// A context's pinned buffers. They are never freed.
#[derive(Default)]
pub struct Staging {
    /// The addresses of those that are not in use.
    small: UninheritedMutex<Vec<usize>>,
    chunks: UninheritedMutex<Vec<usize>>,
    unlanded: AtomicUsize,
}

impl Staging {
    /// How many small reads have started, and not yet reached the application's memory.
    pub fn unlanded_reads(&self) -> usize {
        self.unlanded.load(Ordering::SeqCst)
    }

    fn shelf(&self, size: usize) -> &UninheritedMutex<Vec<usize>> {
        if size == SMALL_BYTES { &self.small } else { &self.chunks }
    }
}

struct Buffer {
    context: &'static Context,
    address: usize,
    size: usize,
}

impl Buffer {
    fn new(context: &'static Context, size: usize) -> Result<Buffer> {
        context.check_process()?;
        let shelf = context.staging.shelf(size);
        let spare = shelf.lock().pop();
        let mut address = spare.unwrap_or_default();
        if spare.is_none() {
            // SAFETY: a context is current.
            context.enter(|api| unsafe { api.cuMemHostAlloc(&mut address, CHUNK_BYTES, cuda::HOST_PORTABLE) })?;
            shelf.lock().extend((address + size..address + CHUNK_BYTES).step_by(size));
        }
        context.staging.unlanded.fetch_add(usize::from(size == SMALL_BYTES), Ordering::SeqCst);
        Ok(Buffer { context, address, size })
    }

    /// # Safety
    /// The GPU must have written `size` bytes to the buffer, and there must be room for them at `to`.
    unsafe fn empty_into(&self, to: usize, size: usize) {
        // SAFETY: the caller's promise.
        unsafe { copy_nonoverlapping(self.address as *const u8, to as *mut u8, size) };
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.context.check_process().is_ok() {
            self.context.staging.unlanded.fetch_sub(usize::from(self.size == SMALL_BYTES), Ordering::SeqCst);
            self.context.staging.shelf(self.size).lock().push(self.address);
        }
    }
}

/// # Safety
/// There must be `size` bytes at both addresses until the copy has ended.
pub unsafe fn queue_copy(channel: &GpuChannel, from: usize, to: usize, size: usize) -> Result {
    // SAFETY: the caller's promise.
    channel.context.enter(|api| unsafe { api.cuMemcpyAsync(to, from, size, channel.stream) })
}

/// Starts a read of at most `SMALL_BYTES`.
///
/// # Safety
/// There must be `size` bytes of device memory at `from`, and of host memory at `to`, until the read has landed.
pub unsafe fn start_small_read(channel: &GpuChannel, from: usize, to: usize, size: usize) -> Result<Landing> {
    let buffer = Buffer::new(channel.context, SMALL_BYTES)?;
    // SAFETY: the caller's promise, and the landing keeps the buffer.
    unsafe { queue_copy(channel, from, buffer.address, size)? };
    // SAFETY: a landing is called only after the copy has ended.
    Ok(Box::new(move || unsafe { buffer.empty_into(to, size) }))
}

/// Returns when the copy has ended.
///
/// # Safety
/// There must be `size` bytes of host memory at `from`, and of device memory at `to`.
pub unsafe fn upload(channel: &GpuChannel, from: usize, to: usize, size: usize) -> Result {
    // SAFETY: the caller's promise. A chunk fits its buffer, with which the GPU has finished.
    let start = |buffer: &Buffer, chunk: Range<usize>| unsafe {
        copy_nonoverlapping((from + chunk.start) as *const u8, buffer.address as *mut u8, chunk.len());
        queue_copy(channel, buffer.address, to + chunk.start, chunk.len())
    };
    share(channel, size, &start, &|_, _| ())
}

/// Returns when the copy has ended.
///
/// # Safety
/// There must be `size` bytes of device memory at `from`, and of host memory at `to`.
pub unsafe fn download(channel: &GpuChannel, from: usize, to: usize, size: usize) -> Result {
    share(
        channel,
        size,
        // SAFETY: the caller's promise, and a chunk fits its buffer.
        &|buffer, chunk| unsafe { queue_copy(channel, from + chunk.start, buffer.address, chunk.len()) },
        // SAFETY: the caller's promise, and the GPU has written the chunk.
        &|buffer, chunk| unsafe { buffer.empty_into(to + chunk.start, chunk.len()) },
    )
}

type Step<'a, T> = &'a (dyn Fn(&Buffer, Range<usize>) -> T + Sync);

/// For each chunk, calls `start` with a free buffer, and `end` once the GPU has done what that has queued.
fn share(channel: &GpuChannel, size: usize, start: Step<Result>, end: Step<()>) -> Result {
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(CHUNK_BYTES, Ordering::Relaxed)).filter(|&first| first < size);
    let threads = (size / BYTES_PER_THREAD).min(MOST_THREADS).min(thread_count());
    pool().share(threads, Urgency::Now, &|| {
        let mut previous: Option<(Buffer, Range<usize>, Event)> = None;
        loop {
            let begin = |first: usize| {
                let (buffer, chunk) =
                    (Buffer::new(channel.context, CHUNK_BYTES)?, first..size.min(first + CHUNK_BYTES));
                start(&buffer, chunk.clone())?;
                Ok((buffer, chunk, channel.mark(false)?))
            };
            let current: Result<_> = take().map(begin).transpose();
            if let Some((buffer, chunk, event)) = previous.take() {
                event.wait()?;
                end(&buffer, chunk);
            }
            previous = current?;
            if previous.is_none() {
                return Ok(());
            }
        }
    })
}
