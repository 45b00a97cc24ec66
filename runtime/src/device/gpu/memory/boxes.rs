//! Copies and fills of boxes, as calls to the driver. It tells from an address whether that is the host's or the GPU's.

use crate::device::gpu::cuda::{self, Api, Handle, Memcpy3d, Memcpy3dSide, Outcome};
use crate::plain::region::{Extent, Window};

/// How much of a fill comes from the host. The driver takes an upload of this size in without waiting.
const SEED_BYTES: usize = 64 << 10;
/// The most that a copy of a rectangle takes as a pitch or a height.
const MAX_PITCH: usize = i32::MAX as usize;

/// Queues a copy, in as few calls as the driver's rules for pitches allow.
///
/// # Safety
/// The context must be current, and each window must hold `extent` until the copy is done.
pub unsafe fn copy(api: &Api, stream: Handle, from: Window, to: Window, extent: Extent) -> Outcome {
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
            return api.cuMemcpyAsync(to.start, from.start, extent.bytes(), stream);
        }
        if is_regular(from) && is_regular(to) {
            let whole = Memcpy3d { from: side(from), to: side(to), extent: [width, rows, slices] };
            return api.cuMemcpy3DAsync_v2(&whole, stream);
        }
        let part = if slices > 1 { Extent { slices: 1, ..extent } } else { Extent::line(width) };
        (0..rows * slices).step_by(part.rows).try_for_each(|row| {
            let [from, to] = [from, to].map(|window| Window { start: window.row(extent, row), ..window });
            copy(api, stream, from, to, part)
        })
    }
}

/// Queues a fill. It writes the start of the first row, and then doubles what is written in each dimension in turn.
///
/// # Safety
/// As for `copy`. The pattern's size must be a power of two that divides the extent's width.
pub unsafe fn fill(api: &Api, stream: Handle, to: Window, extent: Extent, pattern: &[u8]) -> Outcome {
    let extent = if to.is_packed(extent) { Extent::line(extent.bytes()) } else { extent };
    let whole = [extent.width, extent.rows, extent.slices];
    let mut done = [extent.width, 1, 1];
    let word: [u8; 4] = std::array::from_fn(|index| pattern[index % pattern.len()]);
    let has_period = |period: usize| {
        (to.start | extent.width).is_multiple_of(period) && pattern.chunks(period).all(|part| word.starts_with(part))
    };
    if has_period(4) {
        // SAFETY: the caller's promise, and the row is aligned.
        unsafe { api.cuMemsetD32Async(to.start, u32::from_ne_bytes(word), extent.width / 4, stream)? };
    } else if has_period(1) {
        // SAFETY: the caller's promise.
        unsafe { api.cuMemsetD8Async(to.start, word[0], extent.width, stream)? };
    } else {
        let seed = pattern.repeat(extent.width.min(SEED_BYTES) / pattern.len());
        // SAFETY: the caller's promise. The driver has read the seed by the time that it returns.
        unsafe { api.cuMemcpyAsync(to.start, seed.as_ptr() as usize, seed.len(), stream)? };
        done[0] = seed.len();
    }
    for (axis, pitch) in [1, to.row_pitch, to.slice_pitch].into_iter().enumerate() {
        while done[axis] < whole[axis] {
            let mut size = done;
            size[axis] = done[axis].min(whole[axis] - done[axis]);
            let ([width, rows, slices], next) = (size, Window { start: to.start + done[axis] * pitch, ..to });
            // SAFETY: both boxes lie in the caller's, and apart.
            unsafe { copy(api, stream, to, next, Extent { width, rows, slices })? };
            done[axis] += size[axis];
        }
    }
    Ok(())
}
