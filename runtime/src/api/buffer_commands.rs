//! Reading, writing, copying and filling buffers. The checks here serve images and SVM too.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;

use super::buffer::check_range;
use super::enqueue::{Enqueue, EventOut, WaitList};
use super::pointers::{array, required};
use crate::core::command::{Pattern, Side, Work};
use crate::core::memory::Memory;
use crate::core::queue::Queue;
use crate::core::region::{Extent, Window};
use crate::error::{Result, bail, ensure, error};
use crate::handle::Handle;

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
pub fn host_side(host: *const c_void, window: Window, extent: Extent) -> Result<Side> {
    ensure!(!host.is_null(), CL_INVALID_VALUE, "the pointer to host memory is null");
    let window = window.moved([host as usize, 0, 0]).filter(|window| window.end(extent).is_some());
    Ok(Side {
        memory: None,
        window: window.ok_or_else(|| error!(CL_INVALID_VALUE, "the host region's size overflows"))?,
    })
}

pub fn host_line(host: *const c_void, extent: Extent) -> Result<Side> {
    host_side(host, Window::packed(0, extent), extent)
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

fn rect_extent(region: Triple) -> Result<Extent> {
    nonempty_region(region).map(|[width, rows, slices]| Extent { width, rows, slices })
}

fn rect_window(origin: Triple, [row_pitch, slice_pitch]: [usize; 2], extent: Extent) -> Result<Window> {
    let (origin, window) = (*required(origin, "an origin")?, pitched(row_pitch, slice_pitch, extent)?);
    let Window { row_pitch, slice_pitch, .. } = window;
    let is_regular = slice_pitch.is_multiple_of(row_pitch);
    ensure!(is_regular, CL_INVALID_VALUE, "slice pitch {slice_pitch} is no multiple of row pitch {row_pitch}");
    window.moved(origin).ok_or_else(|| error!(CL_INVALID_VALUE, "the offset of origin {origin:?} overflows"))
}

fn rect_side(buffer: Arc<Memory>, origin: Triple, pitches: [usize; 2], extent: Extent) -> Result<Side> {
    let window = rect_window(origin, pitches, extent)?;
    let fits = window.end(extent).is_some_and(|end| end <= buffer.size);
    ensure!(fits, CL_INVALID_VALUE, "the rectangle does not fit in a buffer of {} bytes", buffer.size);
    Ok(Side { memory: Some(buffer), window })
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

pub unsafe extern "C" fn clEnqueueReadBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: *mut c_void,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueReadBuffer", |order| {
        let extent = Extent::line(size);
        let (device, host) = (packed_side(order.buffer(buffer)?, offset, extent)?, host_line(host, extent)?);
        order.submit(CL_COMMAND_READ_BUFFER, blocking, read(device, host, extent)?)
    })
}

pub unsafe extern "C" fn clEnqueueWriteBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: *const c_void,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueWriteBuffer", |order| {
        let extent = Extent::line(size);
        let (device, host) = (packed_side(order.buffer(buffer)?, offset, extent)?, host_line(host, extent)?);
        order.submit(CL_COMMAND_WRITE_BUFFER, blocking, write(host, device, extent)?)
    })
}

pub unsafe extern "C" fn clEnqueueCopyBuffer(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueCopyBuffer", |order| {
        let (source, target, extent) = (order.buffer(source)?, order.buffer(target)?, Extent::line(size));
        let (from, to) = (packed_side(source, source_offset, extent)?, packed_side(target, target_offset, extent)?);
        order.submit(CL_COMMAND_COPY_BUFFER, CL_FALSE, copy(from, to, extent)?)
    })
}

pub unsafe extern "C" fn clEnqueueFillBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    pattern: *const u8,
    pattern_size: usize,
    offset: usize,
    size: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueFillBuffer", |order| {
        let extent = Extent::line(size);
        let to = packed_side(order.buffer(buffer)?, offset, extent)?;
        // SAFETY: the API's contract.
        let pattern = unsafe { fill_pattern(pattern, pattern_size, offset, size)? };
        order.submit(CL_COMMAND_FILL_BUFFER, CL_FALSE, Work::Fill { to, extent, pattern })
    })
}

pub unsafe extern "C" fn clEnqueueReadBufferRect(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    origin: Triple,
    host_origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: *mut c_void,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueReadBufferRect", |order| {
        let (buffer, extent) = (order.buffer(buffer)?, rect_extent(region)?);
        let device = rect_side(buffer, origin, [row_pitch, slice_pitch], extent)?;
        let host = host_side(host, rect_window(host_origin, [host_row_pitch, host_slice_pitch], extent)?, extent)?;
        order.submit(CL_COMMAND_READ_BUFFER_RECT, blocking, read(device, host, extent)?)
    })
}

pub unsafe extern "C" fn clEnqueueWriteBufferRect(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    origin: Triple,
    host_origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: *const c_void,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueWriteBufferRect", |order| {
        let (buffer, extent) = (order.buffer(buffer)?, rect_extent(region)?);
        let device = rect_side(buffer, origin, [row_pitch, slice_pitch], extent)?;
        let host = host_side(host, rect_window(host_origin, [host_row_pitch, host_slice_pitch], extent)?, extent)?;
        order.submit(CL_COMMAND_WRITE_BUFFER_RECT, blocking, write(host, device, extent)?)
    })
}

pub unsafe extern "C" fn clEnqueueCopyBufferRect(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueCopyBufferRect", |order| {
        let (source, target, extent) = (order.buffer(source)?, order.buffer(target)?, rect_extent(region)?);
        let is_one_buffer = Arc::ptr_eq(&source, &target);
        let from = rect_side(source, source_origin, [source_row_pitch, source_slice_pitch], extent)?;
        let to = rect_side(target, target_origin, [target_row_pitch, target_slice_pitch], extent)?;
        let share_a_pitch =
            from.window.row_pitch == to.window.row_pitch || from.window.slice_pitch == to.window.slice_pitch;
        ensure!(!is_one_buffer || share_a_pitch, CL_INVALID_VALUE, "a copy within one buffer has different pitches");
        order.submit(CL_COMMAND_COPY_BUFFER_RECT, CL_FALSE, copy(from, to, extent)?)
    })
}
