//! Memory that a GPU works in, and the ways in which bytes get there. This file has blocks of its own memory.

mod boxes;
pub mod mapped;
pub mod pool;
pub mod staging;
pub mod transfer;

use opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;

use super::channel::GpuChannel;
use super::context::Context;
use super::cuda;
use crate::device::Allocation;
use crate::plain::error::{Result, error};

/// Device memory. It goes back to the pool when it is dropped, so by then all work that uses it must have ended.
pub struct Block {
    context: &'static Context,
    address: usize,
    /// At least what was asked for.
    size: usize,
}

impl Block {
    pub fn new(context: &'static Context, size: usize) -> Result<Block> {
        context.check_process()?;
        if let Some(kept) = context.pool.take(size) {
            return Ok(Block { context, address: kept.start, size: kept.len() });
        }
        let (mut address, rounded) = (0, pool::rounded(size));
        let allocated = context.enter(|api| {
            // SAFETY: a context is current.
            cuda::unless(cuda::OUT_OF_MEMORY, context.with_room(|| unsafe { api.cuMemAlloc_v2(&mut address, rounded) }))
        })?;
        let block = allocated.map(|()| Block { context, address, size: rounded });
        block.ok_or_else(|| error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the GPU has no room for {size} more bytes"))
    }

    /// Queues a fill with zeros.
    pub fn clear(&self, channel: &GpuChannel) -> Result {
        // SAFETY: the block has this size.
        self.context.enter(|api| unsafe { api.cuMemsetD8Async(self.address, 0, self.size, channel.stream) })
    }

    /// Queues an upload to the block's start. The bytes have been read when this returns.
    pub fn write(&self, channel: &GpuChannel, bytes: &[u8]) -> Result {
        assert!(bytes.len() <= self.size);
        let (from, size) = (bytes.as_ptr() as usize, bytes.len());
        // SAFETY: the block has room, and the driver copies memory that is not pinned before it returns.
        self.context.enter(|api| unsafe { api.cuMemcpyAsync(self.address, from, size, channel.stream) })
    }
}

impl Allocation for Block {
    fn address(&self) -> usize {
        self.address
    }

    unsafe fn upload(&self, offset: usize, from: usize, size: usize) -> Result {
        // SAFETY: the caller's promise.
        unsafe { transfer::upload(&*GpuChannel::open(self.context)?, from, self.address + offset, size) }
    }

    unsafe fn download(&self, offset: usize, to: usize, size: usize) -> Result {
        // SAFETY: the caller's promise.
        unsafe { transfer::download(&*GpuChannel::open(self.context)?, self.address + offset, to, size) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let (context, range) = (self.context, self.address..self.address + self.size);
        if context.check_process().is_ok() {
            for garbage in context.textures.forget(range.clone()).into_iter().chain(context.pool.keep(range)) {
                // SAFETY: the block was the only owner of its textures, and the pool of what it has given up.
                unsafe { context.discard(garbage) };
            }
        }
    }
}
