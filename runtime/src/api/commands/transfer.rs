//! Checks the ends of a read, write, copy or fill, and makes its work. Buffers, images and SVM all use these.
//!
//! A `Side` that is made here holds its extent, which is what the devices rely on.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;

use crate::api::data::buffer::check_range;
use crate::api::frame::pointers::{array, required};
use crate::core::commands::work::{Side, Work};
use crate::core::data::memory::Memory;
use crate::plain::error::{Result, bail, ensure, error};
use crate::plain::region::{Extent, Pattern, Window};

/// An origin or a region.
pub type Triple<'a> = Option<&'a [usize; 3]>;

pub fn check_host_may_read(memory: &Memory) -> Result {
    let is_forbidden = memory.has(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS);
    ensure!(!is_forbidden, CL_INVALID_OPERATION, "the object's flags forbid the host to read it");
    Ok(())
}

pub fn check_host_may_write(memory: &Memory) -> Result {
    let is_forbidden = memory.has(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS);
    ensure!(!is_forbidden, CL_INVALID_OPERATION, "the object's flags forbid the host to write it");
    Ok(())
}

/// The work of a read: from a memory object to the host.
pub fn read(from: Side, to: Side, extent: Extent) -> Result<Work> {
    from.memory.iter().try_for_each(|memory| check_host_may_read(memory))?;
    Ok(Work::Copy { from, to, extent })
}

pub fn write(from: Side, to: Side, extent: Extent) -> Result<Work> {
    to.memory.iter().try_for_each(|memory| check_host_may_write(memory))?;
    Ok(Work::Copy { from, to, extent })
}

/// The work of a copy between memory objects, or between pointers.
pub fn copy(from: Side, to: Side, extent: Extent) -> Result<Work> {
    let on_host = |side: &Side| {
        let base = side.memory.as_ref().map_or(0, |memory| memory.host_address());
        Window { start: base + side.window.start, ..side.window }
    };
    ensure!(!on_host(&from).overlaps(on_host(&to), extent), CL_MEM_COPY_OVERLAP, "the source and the target overlap");
    Ok(Work::Copy { from, to, extent })
}

/// A box with no gaps in a buffer.
pub fn packed_side(buffer: Arc<Memory>, offset: usize, extent: Extent) -> Result<Side> {
    check_range(&buffer, offset, extent.bytes())?;
    Ok(Side { memory: Some(buffer), window: Window::packed(offset, extent) })
}

/// A box in the application's memory. The window starts at an offset from `host`.
///
/// # Safety
/// `host` must be null, or hold the box until the command that gets the side has ended.
pub unsafe fn host_side(host: *const c_void, window: Window, extent: Extent) -> Result<Side> {
    ensure!(!host.is_null(), CL_INVALID_VALUE, "the pointer to host memory is null");
    let window = window.moved([host as usize, 0, 0]).filter(|window| window.end(extent).is_some());
    Ok(Side {
        memory: None,
        window: window.ok_or_else(|| error!(CL_INVALID_VALUE, "the host region's size overflows"))?,
    })
}

/// # Safety
/// As for `host_side`.
pub unsafe fn host_line(host: *const c_void, extent: Extent) -> Result<Side> {
    // SAFETY: the caller's promise.
    unsafe { host_side(host, Window::packed(0, extent), extent) }
}

/// A window at offset 0. A pitch of 0 means no gap.
pub fn pitched(row_pitch: usize, slice_pitch: usize, extent: Extent) -> Result<Window> {
    let row_pitch = if row_pitch == 0 { extent.width } else { row_pitch };
    ensure!(
        row_pitch >= extent.width,
        CL_INVALID_VALUE,
        "row pitch {row_pitch} is less than a row of {}",
        extent.width
    );
    let Some(slice) = row_pitch.checked_mul(extent.rows) else {
        bail!(CL_INVALID_VALUE, "the size of a slice overflows")
    };
    let slice_pitch = if slice_pitch == 0 { slice } else { slice_pitch };
    ensure!(slice_pitch >= slice, CL_INVALID_VALUE, "slice pitch {slice_pitch} is less than a slice of {slice}");
    Ok(Window { start: 0, row_pitch, slice_pitch })
}

pub fn nonempty_region(region: Triple) -> Result<[usize; 3]> {
    let region = *required(region, "region")?;
    ensure!(!region.contains(&0), CL_INVALID_VALUE, "region {region:?} is empty");
    Ok(region)
}

/// A pattern that can fill `size` bytes from `start`.
///
/// # Safety
/// `pattern` must be null, or hold `length` bytes.
pub unsafe fn fill_pattern(pattern: *const u8, length: usize, start: usize, size: usize) -> Result<Pattern> {
    let is_valid = length.is_power_of_two() && length <= 128;
    ensure!(is_valid, CL_INVALID_VALUE, "pattern size {length} is no power of two up to 128");
    let is_aligned = start.is_multiple_of(length) && size.is_multiple_of(length);
    ensure!(is_aligned, CL_INVALID_VALUE, "the start or the size is no multiple of pattern size {length}");
    // SAFETY: the caller's promise.
    required(unsafe { array(pattern, length) }, "pattern").map(Pattern::from)
}
