//! Device memory, and copies and fills. The driver tells from an address whether it is the host's or the device's.

use opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;

use super::context::{Context, Garbage};
use super::cuda::{self, Api, Memcpy3d, Memcpy3dSide, Outcome};
use crate::device::Allocation;
use crate::plain::error::{Result, error};
use crate::plain::region::{Extent, Window};

/// The driver stages an upload of up to this size at once, without waiting for the work ahead of it.
const SMALL_UPLOAD: usize = 64 << 10;
/// The most that a copy of a rectangle takes as a pitch or a height.
const MAX_PITCH: usize = i32::MAX as usize;

pub struct Block {
    context: &'static Context,
    address: usize,
}

impl Block {
    pub fn new(context: &'static Context, size: usize) -> Result<Block> {
        let allocate = |api: &Api| {
            let mut address = 0;
            // SAFETY: a context is current.
            match unsafe { api.cuMemAlloc_v2(&mut address, size.max(1)) } {
                Err(failure) if failure.code == cuda::OUT_OF_MEMORY => Ok(None),
                outcome => outcome.map(|()| Some(Block { context, address })),
            }
        };
        if let Some(block) = context.enter(allocate)? {
            return Ok(block);
        }
        context.finish()?;
        context.collect();
        let block = context.enter(allocate)?;
        block.ok_or_else(|| error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the GPU has no room for {size} more bytes"))
    }
}

impl Allocation for Block {
    fn address(&self) -> usize {
        self.address
    }

    unsafe fn upload(&self, offset: usize, from: usize, size: usize) -> Result {
        let context = self.context;
        if size > SMALL_UPLOAD {
            context.settle()?;
        }
        // SAFETY: the caller's promise. The driver has read ordinary host memory by the time that it returns.
        context.enter(|api| unsafe { api.cuMemcpyAsync(self.address + offset, from, size, context.stream) })
    }

    unsafe fn download(&self, offset: usize, to: usize, size: usize) -> Result {
        // SAFETY: the caller's promise.
        unsafe { download(self.context, self.address + offset, to, size) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the block is its only owner.
        unsafe { self.context.discard(Garbage::Memory(self.address)) };
    }
}

/// # Safety
/// There must be `size` bytes of device memory at `from`, and of host memory at `to`.
unsafe fn download(context: &'static Context, from: usize, to: usize, size: usize) -> Result {
    context.settle()?;
    // SAFETY: the caller's promise, and the copy ends before this returns.
    context.enter(|api| unsafe { api.cuMemcpyAsync(to, from, size, context.stream) })?;
    context.finish()
}

/// Queues a copy, in as few calls as the driver's rules for pitches allow.
///
/// # Safety
/// The context must be current, and each window must hold `extent` until the copy is done.
pub unsafe fn copy(api: &Api, context: &Context, from: Window, to: Window, extent: Extent) -> Outcome {
    let Extent { width, rows, slices } = extent;
    let is_regular = |window: Window| {
        let height = window.slice_pitch / window.row_pitch;
        window.row_pitch.max(rows) <= MAX_PITCH
            && (slices == 1 || window.slice_pitch.is_multiple_of(window.row_pitch) && height <= MAX_PITCH)
    };
    let side = |window: Window| Memcpy3dSide {
        memory_type: cuda::MEMORYTYPE_UNIFIED,
        address: window.start,
        pitch: window.row_pitch,
        height: if slices == 1 { rows } else { window.slice_pitch / window.row_pitch },
        ..Memcpy3dSide::default()
    };
    // SAFETY: the caller's promise, for the whole and for each part.
    unsafe {
        if from.is_packed(extent) && to.is_packed(extent) {
            return api.cuMemcpyAsync(to.start, from.start, extent.bytes(), context.stream);
        }
        if is_regular(from) && is_regular(to) {
            let whole = Memcpy3d { from: side(from), to: side(to), extent: [width, rows, slices] };
            return api.cuMemcpy3DAsync_v2(&whole, context.stream);
        }
        let part = if slices > 1 { Extent { slices: 1, ..extent } } else { Extent::line(width) };
        (0..rows * slices).step_by(part.rows).try_for_each(|row| {
            let [from, to] = [from, to].map(|window| Window { start: window.row(extent, row), ..window });
            copy(api, context, from, to, part)
        })
    }
}

/// Queues a fill. It writes the start of the first row, and then doubles what is written in each dimension in turn.
///
/// # Safety
/// As for `copy`. The pattern's size must be a power of two that divides the extent's width.
pub unsafe fn fill(api: &Api, context: &Context, to: Window, extent: Extent, pattern: &[u8]) -> Outcome {
    let extent = if to.is_packed(extent) { Extent::line(extent.bytes()) } else { extent };
    let whole = [extent.width, extent.rows, extent.slices];
    let mut done = [extent.width, 1, 1];
    if pattern.iter().all(|&byte| byte == pattern[0]) {
        // SAFETY: the caller's promise.
        unsafe { api.cuMemsetD8Async(to.start, pattern[0], extent.width, context.stream)? };
    } else {
        let seed = pattern.repeat(extent.width.min(SMALL_UPLOAD) / pattern.len());
        // SAFETY: the caller's promise. The driver has read the seed by the time that it returns.
        unsafe { api.cuMemcpyAsync(to.start, seed.as_ptr() as usize, seed.len(), context.stream)? };
        done[0] = seed.len();
    }
    for (axis, pitch) in [1, to.row_pitch, to.slice_pitch].into_iter().enumerate() {
        while done[axis] < whole[axis] {
            let mut size = done;
            size[axis] = done[axis].min(whole[axis] - done[axis]);
            let ([width, rows, slices], next) = (size, Window { start: to.start + done[axis] * pitch, ..to });
            // SAFETY: both boxes lie in the caller's, and apart.
            unsafe { copy(api, context, to, next, Extent { width, rows, slices })? };
            done[axis] += size[axis];
        }
    }
    Ok(())
}
