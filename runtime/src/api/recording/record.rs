//! Recording commands. Each is checked by the code that checks it when it is enqueued.
//!
//! Commands run in the order in which they were recorded, and a sync point can only name an earlier one. So wait lists
//! are checked, and then need no keeping.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;

use crate::api::commands::enqueue::Order;
use crate::api::commands::transfer::Triple;
use crate::api::commands::{buffer_commands, image_commands, svm};
use crate::api::frame::call::{Call, status};
use crate::api::frame::pointers::{List, Out, property_list};
use crate::core::commands::command_buffer::{CommandBuffer, Dispatch, Recorded};
use crate::core::commands::queue::Queue;
use crate::core::commands::work::Work;
use crate::core::data::memory::Memory;
use crate::handle::Handle;
use crate::plain::error::{Result, ensure, error};

pub type Properties = *const cl_command_properties_khr;
pub type SyncPoints = *const cl_sync_point_khr;
pub type SyncPointOut<'a> = Out<'a, cl_sync_point_khr>;
pub type DispatchOut<'a> = Out<'a, Handle<Dispatch>>;

/// The arguments that all `clCommand*` calls share, not yet checked.
pub struct Record<'a> {
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    pub properties: Vec<cl_command_properties_khr>,
    wait_list: List<'a, cl_sync_point_khr>,
    sync_point: SyncPointOut<'a>,
}

impl<'a> Record<'a> {
    /// # Safety
    /// `properties` must be null or terminated, and `wait_list` null or of `waits` sync points.
    pub unsafe fn new(
        buffer: Handle<CommandBuffer>,
        queue: Handle<Queue>,
        properties: Properties,
        waits: cl_uint,
        wait_list: SyncPoints,
        sync_point: SyncPointOut<'a>,
    ) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            Self {
                buffer,
                queue,
                properties: property_list(properties),
                wait_list: List::new(waits, wait_list),
                sync_point,
            }
        }
    }

    /// Gives the command buffer, which is still recording.
    pub fn check(&self, call: &mut Call) -> Result<Arc<CommandBuffer>> {
        let buffer = call.get(self.buffer)?;
        ensure!(self.queue.is_null(), CL_INVALID_COMMAND_QUEUE, "command_queue must be null, as there is only one");
        let recorded = buffer.recorded()?;
        let mismatch =
            || error!(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "only one of the wait list and its length is given");
        for &point in self.wait_list.consistent().ok_or_else(mismatch)? {
            let is_known = (1..=recorded).contains(&(point as usize));
            ensure!(is_known, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "{point} is no sync point of the command buffer");
        }
        Ok(buffer)
    }

    /// Gives the command's index. Sync points count from 1.
    ///
    /// # Safety
    /// As for `CommandBuffer::record`.
    pub unsafe fn add(&self, buffer: &CommandBuffer, command: Recorded) -> Result<usize> {
        // SAFETY: the caller's promise.
        unsafe { buffer.record(command) }.inspect(|&index| self.sync_point.set(index as cl_sync_point_khr + 1))
    }

    /// Runs an entry point that records anything but a launch.
    ///
    /// # Safety
    /// As for `add`, for what `work` gives.
    unsafe fn run(self, name: &str, dispatch: DispatchOut, work: impl FnOnce(&Order) -> Result<Work>) -> cl_int {
        status(name, |call| {
            let buffer = self.check(call)?;
            ensure!(self.properties.len() <= 1, CL_INVALID_VALUE, "only a launch has properties");
            ensure!(!dispatch.is_wanted(), CL_INVALID_VALUE, "only a launch has a mutable handle");
            let work = work(&Order::on(Arc::clone(&buffer.queue), Out::none()))?;
            // SAFETY: the caller's promise.
            unsafe { self.add(&buffer, Recorded::transfer(&buffer.queue, work)) }.map(drop)
        })
    }
}

pub unsafe extern "C" fn clCommandBarrierWithWaitListKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: Properties,
    waits: cl_uint,
    wait_list: SyncPoints,
    sync_point: SyncPointOut,
    dispatch: DispatchOut,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        let record = Record::new(buffer, queue, properties, waits, wait_list, sync_point);
        record.run("clCommandBarrierWithWaitListKHR", dispatch, |_| Ok(Work::Nothing))
    }
}

pub unsafe extern "C" fn clCommandCopyBufferKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: Properties,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    waits: cl_uint,
    wait_list: SyncPoints,
    sync_point: SyncPointOut,
    dispatch: DispatchOut,
) -> cl_int {
    // SAFETY: the API's contract, and the checks of the work.
    unsafe {
        let record = Record::new(buffer, queue, properties, waits, wait_list, sync_point);
        record.run("clCommandCopyBufferKHR", dispatch, |order| {
            buffer_commands::copy_work(order, [source, target], [source_offset, target_offset], size)
        })
    }
}

pub unsafe extern "C" fn clCommandCopyBufferRectKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: Properties,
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
    wait_list: SyncPoints,
    sync_point: SyncPointOut,
    dispatch: DispatchOut,
) -> cl_int {
    // SAFETY: the API's contract, and the checks of the work.
    unsafe {
        let record = Record::new(buffer, queue, properties, waits, wait_list, sync_point);
        record.run("clCommandCopyBufferRectKHR", dispatch, |order| {
            let pitches = [[source_row_pitch, source_slice_pitch], [target_row_pitch, target_slice_pitch]];
            buffer_commands::copy_rect_work(order, [source, target], [source_origin, target_origin], region, pitches)
        })
    }
}

pub unsafe extern "C" fn clCommandFillBufferKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: Properties,
    target: Handle<Memory>,
    pattern: *const u8,
    pattern_size: usize,
    offset: usize,
    size: usize,
    waits: cl_uint,
    wait_list: SyncPoints,
    sync_point: SyncPointOut,
    dispatch: DispatchOut,
) -> cl_int {
    // SAFETY: the API's contract, and the checks of the work.
    unsafe {
        let record = Record::new(buffer, queue, properties, waits, wait_list, sync_point);
        record.run("clCommandFillBufferKHR", dispatch, |order| {
            buffer_commands::fill_work(order, target, pattern, pattern_size, offset, size)
        })
    }
}

pub unsafe extern "C" fn clCommandCopyBufferToImageKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: Properties,
    source: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: Triple,
    region: Triple,
    waits: cl_uint,
    wait_list: SyncPoints,
    sync_point: SyncPointOut,
    dispatch: DispatchOut,
) -> cl_int {
    // SAFETY: the API's contract, and the checks of the work.
    unsafe {
        let record = Record::new(buffer, queue, properties, waits, wait_list, sync_point);
        record.run("clCommandCopyBufferToImageKHR", dispatch, |order| {
            image_commands::from_buffer_work(order, source, image, offset, origin, region)
        })
    }
}

pub unsafe extern "C" fn clCommandCopyImageKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: Properties,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    waits: cl_uint,
    wait_list: SyncPoints,
    sync_point: SyncPointOut,
    dispatch: DispatchOut,
) -> cl_int {
    // SAFETY: the API's contract, and the checks of the work.
    unsafe {
        let record = Record::new(buffer, queue, properties, waits, wait_list, sync_point);
        record.run("clCommandCopyImageKHR", dispatch, |order| {
            image_commands::copy_work(order, [source, target], [source_origin, target_origin], region)
        })
    }
}

pub unsafe extern "C" fn clCommandCopyImageToBufferKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: Properties,
    image: Handle<Memory>,
    target: Handle<Memory>,
    origin: Triple,
    region: Triple,
    offset: usize,
    waits: cl_uint,
    wait_list: SyncPoints,
    sync_point: SyncPointOut,
    dispatch: DispatchOut,
) -> cl_int {
    // SAFETY: the API's contract, and the checks of the work.
    unsafe {
        let record = Record::new(buffer, queue, properties, waits, wait_list, sync_point);
        record.run("clCommandCopyImageToBufferKHR", dispatch, |order| {
            image_commands::to_buffer_work(order, image, target, origin, region, offset)
        })
    }
}

pub unsafe extern "C" fn clCommandFillImageKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: Properties,
    image: Handle<Memory>,
    colour: Option<&[u32; 4]>,
    origin: Triple,
    region: Triple,
    waits: cl_uint,
    wait_list: SyncPoints,
    sync_point: SyncPointOut,
    dispatch: DispatchOut,
) -> cl_int {
    // SAFETY: the API's contract, and the checks of the work.
    unsafe {
        let record = Record::new(buffer, queue, properties, waits, wait_list, sync_point);
        record.run("clCommandFillImageKHR", dispatch, |order| {
            image_commands::fill_work(order, image, colour, origin, region)
        })
    }
}

pub unsafe extern "C" fn clCommandSVMMemcpyKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: Properties,
    target: *mut c_void,
    source: *const c_void,
    size: usize,
    waits: cl_uint,
    wait_list: SyncPoints,
    sync_point: SyncPointOut,
    dispatch: DispatchOut,
) -> cl_int {
    // SAFETY: the API's contract, and the checks of the work.
    unsafe {
        let record = Record::new(buffer, queue, properties, waits, wait_list, sync_point);
        record.run("clCommandSVMMemcpyKHR", dispatch, |order| {
            order.queue.context.check_svm()?;
            svm::copy_work(&order.queue, target, source, size)
        })
    }
}

pub unsafe extern "C" fn clCommandSVMMemFillKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: Properties,
    target: *mut c_void,
    pattern: *const u8,
    pattern_size: usize,
    size: usize,
    waits: cl_uint,
    wait_list: SyncPoints,
    sync_point: SyncPointOut,
    dispatch: DispatchOut,
) -> cl_int {
    // SAFETY: the API's contract, and the checks of the work.
    unsafe {
        let record = Record::new(buffer, queue, properties, waits, wait_list, sync_point);
        record.run("clCommandSVMMemFillKHR", dispatch, |order| {
            order.queue.context.check_svm()?;
            svm::fill_work(&order.queue, target, pattern, pattern_size, size)
        })
    }
}
