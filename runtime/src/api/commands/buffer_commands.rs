//! Reading, writing, copying and filling buffers, whole or in rectangles.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;

use super::enqueue::{Enqueue, EventOut, Order, WaitList};
use super::transfer::{
    Triple, copy, fill_pattern, host_line, host_side, nonempty_region, packed_side, pitched, read, write,
};
use crate::api::frame::pointers::required;
use crate::core::commands::queue::Queue;
use crate::core::commands::work::{Side, Work};
use crate::core::data::memory::Memory;
use crate::handle::Handle;
use crate::plain::error::{Result, ensure, error};
use crate::plain::region::{Extent, Window};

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

/// Each pair is the source's and the target's.
pub fn copy_work(order: &Order, buffers: [Handle<Memory>; 2], offsets: [usize; 2], size: usize) -> Result<Work> {
    let (source, target, extent) = (order.buffer(buffers[0])?, order.buffer(buffers[1])?, Extent::line(size));
    copy(packed_side(source, offsets[0], extent)?, packed_side(target, offsets[1], extent)?, extent)
}

/// # Safety
/// As for `fill_pattern`.
pub unsafe fn fill_work(
    order: &Order,
    buffer: Handle<Memory>,
    pattern: *const u8,
    length: usize,
    offset: usize,
    size: usize,
) -> Result<Work> {
    let extent = Extent::line(size);
    let to = packed_side(order.buffer(buffer)?, offset, extent)?;
    // SAFETY: the caller's promise.
    Ok(Work::Fill { to, extent, pattern: unsafe { fill_pattern(pattern, length, offset, size)? } })
}

/// Each pair is the source's and the target's.
pub fn copy_rect_work(
    order: &Order,
    buffers: [Handle<Memory>; 2],
    origins: [Triple; 2],
    region: Triple,
    pitches: [[usize; 2]; 2],
) -> Result<Work> {
    let (source, target, extent) = (order.buffer(buffers[0])?, order.buffer(buffers[1])?, rect_extent(region)?);
    let from = rect_side(source, origins[0], pitches[0], extent)?;
    let to = rect_side(target, origins[1], pitches[1], extent)?;
    let is_one_buffer = from.memory.as_ref().map(Arc::as_ptr) == to.memory.as_ref().map(Arc::as_ptr);
    let share_a_pitch =
        from.window.row_pitch == to.window.row_pitch || from.window.slice_pitch == to.window.slice_pitch;
    ensure!(!is_one_buffer || share_a_pitch, CL_INVALID_VALUE, "a copy within one buffer has different pitches");
    copy(from, to, extent)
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
        let device = packed_side(order.buffer(buffer)?, offset, extent)?;
        // SAFETY: the API's contract.
        let host = unsafe { host_line(host, extent)? };
        // SAFETY: the checks above, and the API's contract.
        unsafe { order.submit(CL_COMMAND_READ_BUFFER, blocking, read(device, host, extent)?) }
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
        let device = packed_side(order.buffer(buffer)?, offset, extent)?;
        // SAFETY: the API's contract.
        let host = unsafe { host_line(host, extent)? };
        // SAFETY: the checks above, and the API's contract.
        unsafe { order.submit(CL_COMMAND_WRITE_BUFFER, blocking, write(host, device, extent)?) }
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
        let work = copy_work(&order, [source, target], [source_offset, target_offset], size)?;
        // SAFETY: the checks of the work, and the API's contract.
        unsafe { order.submit(CL_COMMAND_COPY_BUFFER, CL_FALSE, work) }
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
        // SAFETY: the API's contract.
        let work = unsafe { fill_work(&order, buffer, pattern, pattern_size, offset, size) }?;
        // SAFETY: the checks of the work, and the API's contract.
        unsafe { order.submit(CL_COMMAND_FILL_BUFFER, CL_FALSE, work) }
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
        let window = rect_window(host_origin, [host_row_pitch, host_slice_pitch], extent)?;
        // SAFETY: the API's contract.
        let host = unsafe { host_side(host, window, extent)? };
        // SAFETY: the checks above, and the API's contract.
        unsafe { order.submit(CL_COMMAND_READ_BUFFER_RECT, blocking, read(device, host, extent)?) }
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
        let window = rect_window(host_origin, [host_row_pitch, host_slice_pitch], extent)?;
        // SAFETY: the API's contract.
        let host = unsafe { host_side(host, window, extent)? };
        // SAFETY: the checks above, and the API's contract.
        unsafe { order.submit(CL_COMMAND_WRITE_BUFFER_RECT, blocking, write(host, device, extent)?) }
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
        let pitches = [[source_row_pitch, source_slice_pitch], [target_row_pitch, target_slice_pitch]];
        let work = copy_rect_work(&order, [source, target], [source_origin, target_origin], region, pitches)?;
        // SAFETY: the checks of the work, and the API's contract.
        unsafe { order.submit(CL_COMMAND_COPY_BUFFER_RECT, CL_FALSE, work) }
    })
}
