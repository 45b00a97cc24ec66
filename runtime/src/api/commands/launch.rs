//! Launching kernels.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;

use super::enqueue::{Enqueue, EventOut, Order, WaitList};
use crate::api::frame::call::{member, status};
use crate::api::frame::pointers::{List, array};
use crate::core::code::constants::Constants;
use crate::core::code::kernel::{Entry, Kernel};
use crate::core::code::launch::Launch;
use crate::core::code::recipe::Sizes;
use crate::core::commands::queue::Queue;
use crate::core::commands::work::Work;
use crate::core::data::memory::Memory;
use crate::core::data::storage::Intent;
use crate::handle::Handle;
use crate::plain::error::{Result, ensure, error};

/// # Safety
/// As for `Launch::run`, until the command has ended.
unsafe fn launch(order: Order, command_type: cl_command_type, kernel: Handle<Kernel>, sizes: Result<Sizes>) -> Result {
    let kernel = member(&order.queue.context, kernel)?;
    let (entry, sizes) = (kernel.entry_on(&order.queue.device)?, sizes?);
    let launch = match Launch::again(&kernel, entry, &sizes) {
        None => Launch::new(&kernel, entry, sizes, group_size(entry, sizes)?)?,
        again => again,
    };
    // SAFETY: the caller's promise.
    unsafe { order.submit(command_type, CL_FALSE, launch.map_or(Work::Nothing, Work::Launch)) }
}

/// Checks the sizes, and gives that of a group.
pub fn group_size(entry: &Entry, Sizes { offset, global, local: given, .. }: Sizes) -> Result<[u64; 3]> {
    let overflows = global.into_iter().try_fold(1, u64::checked_mul).is_none();
    ensure!(!overflows, CL_INVALID_GLOBAL_WORK_SIZE, "the number of items in {global:?} overflows");
    let fits = (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some());
    ensure!(fits, CL_INVALID_GLOBAL_OFFSET, "offset {offset:?} plus global size {global:?} overflows");
    if global.contains(&0) {
        return Ok([1; 3]);
    }
    let signature = entry.signature();
    let required = signature.required_group_size.map(|size| size.map(u64::from));
    let Some(local) = given.or(required) else {
        return Ok(entry.executable.module.choose_local_size(entry.index, global));
    };
    if let Some(required) = required {
        ensure!(
            local == required,
            CL_INVALID_WORK_GROUP_SIZE,
            "the kernel requires groups of {required:?}, not {local:?}"
        );
    }
    let largest = entry.executable.device.limits().max_item_sizes;
    let fits = (0..3).all(|axis| local[axis] <= largest[axis] as u64);
    ensure!(fits, CL_INVALID_WORK_ITEM_SIZE, "local size {local:?} exceeds the device's {largest:?}");
    let (items, limit) = (local.iter().product::<u64>(), entry.limits.max_group_size as u64);
    ensure!(
        (1..=limit).contains(&items),
        CL_INVALID_WORK_GROUP_SIZE,
        "a group of {items} items is not between 1 and {limit}"
    );
    ensure!(
        !signature.uniform_groups || (0..3).all(|axis| global[axis].is_multiple_of(local[axis])),
        CL_INVALID_WORK_GROUP_SIZE,
        "local size {local:?} does not divide global size {global:?}, and the kernel needs uniform groups"
    );
    Ok(local)
}

/// # Safety
/// Each pointer must be null, or hold `dimensions` sizes.
pub unsafe fn read_sizes(
    dimensions: cl_uint,
    offset: *const u64,
    global: *const u64,
    local: *const u64,
) -> Result<Sizes> {
    ensure!((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION, "work_dim {dimensions} is not 1, 2 or 3");
    let read = |sizes, unused| {
        // SAFETY: the caller's promise.
        let sizes = unsafe { array(sizes, dimensions as usize)? };
        let size = |axis| sizes.get(axis).copied().unwrap_or(unused);
        Some([size(0), size(1), size(2)])
    };
    let (offset, global) = (read(offset, 0).unwrap_or_default(), read(global, 1).unwrap_or_default());
    Ok(Sizes { dimensions, offset, global, local: read(local, 1) })
}

pub unsafe extern "C" fn clEnqueueNDRangeKernel(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: *const u64,
    global: *const u64,
    local: *const u64,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueNDRangeKernel", |order| {
        // SAFETY: the API's contract.
        unsafe { launch(order, CL_COMMAND_NDRANGE_KERNEL, kernel, read_sizes(dimensions, offset, global, local)) }
    })
}

pub unsafe extern "C" fn clGetKernelSuggestedLocalWorkSize(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: *const u64,
    global: *const u64,
    suggested: *mut u64,
) -> cl_int {
    status("clGetKernelSuggestedLocalWorkSize", |call| {
        let queue = call.get(queue)?;
        let kernel = member(&queue.context, kernel)?;
        // SAFETY: the API's contract.
        let (entry, sizes) =
            (kernel.entry_on(&queue.device)?, unsafe { read_sizes(dimensions, offset, global, std::ptr::null())? });
        ensure!(!sizes.global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is null or holds a 0");
        ensure!(!suggested.is_null(), CL_INVALID_VALUE, "suggested_local_work_size is null");
        kernel.check_arguments(&kernel.arguments(), &queue.device)?;
        // SAFETY: the API's contract gives room for a size in each dimension.
        unsafe { suggested.copy_from_nonoverlapping(group_size(entry, sizes)?.as_ptr(), dimensions as usize) };
        Ok(())
    })
}

pub unsafe extern "C" fn clEnqueueTask(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueTask", |order| {
        let sizes = Sizes { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
        // SAFETY: the API's contract.
        unsafe { launch(order, CL_COMMAND_TASK, kernel, Ok(sizes)) }
    })
}

pub unsafe extern "C" fn clEnqueueNativeKernel(
    queue: Handle<Queue>,
    function: Option<extern "C" fn(*const c_void)>,
    args: *const u8,
    size: usize,
    count: cl_uint,
    buffers: *const Handle<Memory>,
    places: *const usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueNativeKernel", |order| {
        // SAFETY: the API's contract.
        let (args, buffers, places) =
            unsafe { (array(args, size), List::new(count, buffers), List::new(count, places)) };
        let is_supported = order.queue.device.limits().execution & CL_EXEC_NATIVE_KERNEL != 0;
        ensure!(is_supported, CL_INVALID_OPERATION, "the device cannot run native kernels");
        let function = function.ok_or_else(|| error!(CL_INVALID_VALUE, "user_func is null"))?;
        ensure!(args.is_some() == (size > 0), CL_INVALID_VALUE, "only one of args and cb_args is given");
        let args = args.unwrap_or_default();
        let buffers = buffers.optional("mem_list")?.iter().zip(places.optional("args_mem_loc")?);
        let buffers = buffers.map(|(&buffer, &place)| Ok((order.buffer(buffer)?, offset_in(args, place)?)));
        let work = native_work(function, args, buffers.collect::<Result<_>>()?);
        order.submit_host(CL_COMMAND_NATIVE_KERNEL, CL_FALSE, work)
    })
}

/// Where in `args` the pointer at address `place` lies.
fn offset_in(args: &[u8], place: usize) -> Result<u32> {
    let offset = u32::try_from(place.wrapping_sub(args.as_ptr() as usize)).ok();
    let offset = offset.filter(|&offset| offset as usize + size_of::<usize>() <= args.len());
    offset.ok_or_else(|| error!(CL_INVALID_VALUE, "args_mem_loc points outside args"))
}

/// Calls `function` with a copy of `args` that holds each buffer's address at its offset.
fn native_work(
    function: extern "C" fn(*const c_void),
    args: &[u8],
    buffers: Vec<(Arc<Memory>, u32)>,
) -> impl FnOnce() -> Result + Send + Sync + 'static {
    let mut copy = Constants::zeroed(args.len());
    copy.write(0, args);
    move || {
        for (buffer, offset) in &buffers {
            buffer.move_to_host(Intent::Write)?;
            copy.write(*offset, &buffer.host_address().to_ne_bytes());
        }
        function(if copy.is_empty() { std::ptr::null() } else { copy.as_mut_ptr().cast() });
        Ok(())
    }
}
