//! Shared virtual memory. The host and every device can always reach it, so maps and migrations only order, and on a GPU
//! move its pages ahead of their use.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use opencl_sys::*;

use super::enqueue::{Enqueue, EventOut, Order, WaitList};
use super::mapping::{check_map_flags, check_migration_flags};
use super::transfer::{copy, fill_pattern, host_line};
use crate::api::data::memory::{KERNEL_ACCESS, check_size};
use crate::api::frame::call::{status, value};
use crate::api::frame::pointers::{List, Out, UserData, array};
use crate::core::commands::queue::Queue;
use crate::core::commands::work::{Side, Work};
use crate::core::setup::context::Context;
use crate::device::Home;
use crate::handle::Handle;
use crate::plain::error::{Result, ensure};
use crate::plain::region::Extent;

type FreeCallback = extern "C" fn(Handle<Queue>, cl_uint, *mut usize, UserData);

/// The flags that ask for more than coarse-grained sharing, and the capability that each needs.
const FINE_FLAGS: [(cl_svm_mem_flags, cl_device_svm_capabilities); 2] =
    [(CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_BUFFER), (CL_MEM_SVM_ATOMICS, CL_DEVICE_SVM_ATOMICS)];

/// If `pointer` points into an SVM or a USM allocation, the bytes must lie in it.
pub fn check_bytes(queue: &Queue, pointer: *const c_void, size: usize) -> Result {
    let address = pointer as usize;
    ensure!(address != 0, CL_INVALID_VALUE, "the pointer is null");
    let Some(allocation) = queue.context.svm.find(address) else { return Ok(()) };
    let fits = allocation.holds(address, size);
    ensure!(fits, CL_INVALID_VALUE, "{size} bytes at {address:#x} pass the end of their allocation");
    ensure!(allocation.is_reached_by(&queue.device), CL_INVALID_VALUE, "only another device reaches {address:#x}");
    Ok(())
}

fn check_svm_bytes(order: &Order, pointer: *const c_void, size: usize) -> Result {
    order.queue.context.check_svm()?;
    check_bytes(&order.queue, pointer, size)
}

/// # Safety
/// As for `host_line`.
unsafe fn side(queue: &Queue, pointer: *const c_void, size: usize) -> Result<Side> {
    check_bytes(queue, pointer, size)?;
    // SAFETY: the caller's promise.
    unsafe { host_line(pointer, Extent::line(size)) }
}

/// # Safety
/// Both pointers must be as `host_line` says.
pub unsafe fn copy_work(queue: &Queue, target: *mut c_void, source: *const c_void, size: usize) -> Result<Work> {
    // SAFETY: the caller's promise.
    unsafe { copy(side(queue, source, size)?, side(queue, target, size)?, Extent::line(size)) }
}

/// # Safety
/// As for `host_line` and `fill_pattern`.
pub unsafe fn fill_work(
    queue: &Queue,
    target: *mut c_void,
    pattern: *const u8,
    length: usize,
    size: usize,
) -> Result<Work> {
    // SAFETY: the caller's promise.
    let (to, pattern) = unsafe { (side(queue, target, size)?, fill_pattern(pattern, length, target as usize, size)?) };
    Ok(Work::Fill { to, extent: Extent::line(size), pattern })
}

/// `size` bytes from `pointer`, or for a size of 0 its whole allocation.
pub fn range_from(order: &Order, pointer: *const c_void, size: usize) -> Range<usize> {
    let whole = || order.queue.context.svm.range_of(pointer as usize).unwrap_or_default();
    if size == 0 {
        whole().start as usize..whole().end as usize
    } else {
        pointer as usize..(pointer as usize).saturating_add(size)
    }
}

/// Submits a command that brings `ranges` to the queue's device, or to the host.
pub fn submit_move(
    order: Order,
    command_type: cl_command_type,
    blocking: cl_bool,
    ranges: Vec<Range<usize>>,
    to_host: bool,
) -> Result {
    let device = Arc::clone(&order.queue.device);
    order.submit_host(command_type, blocking, move || {
        let Some(memory) = device.driver.own_memory() else { return Ok(()) };
        ranges.into_iter().try_for_each(|range| memory.move_shared(range, to_host))
    })
}

pub extern "C" fn clSVMAlloc(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> usize {
    value("clSVMAlloc", Out::none(), |call| allocate(&*call.get(context)?, flags, size, alignment))
}

fn allocate(context: &Context, flags: cl_svm_mem_flags, size: usize, alignment: cl_uint) -> Result<usize> {
    context.check_svm()?;
    let supported = FINE_FLAGS.iter().filter(|row| context.svm_capabilities() & row.1 != 0);
    let supported = supported.fold(KERNEL_ACCESS, |flags, row| flags | row.0);
    let is_valid = flags & !supported == 0
        && (flags & KERNEL_ACCESS).count_ones() <= 1
        && (flags & CL_MEM_SVM_ATOMICS == 0 || flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0);
    ensure!(is_valid, CL_INVALID_VALUE, "{flags:#x} is no set of SVM flags that the context supports");
    check_size(context, size)?;
    ensure!(alignment.count_ones() <= 1, CL_INVALID_VALUE, "alignment {alignment} is no power of two");
    let gpu = context.devices.iter().find_map(|device| device.driver.own_memory());
    context.svm.allocate(size, alignment as usize, gpu.map(|gpu| (gpu, Home::Moving)), None)
}

pub extern "C" fn clSVMFree(context: Handle<Context>, address: usize) {
    status("clSVMFree", |call| call.get(context)?.svm.free(address, false));
}

pub unsafe extern "C" fn clEnqueueSVMFree(
    queue: Handle<Queue>,
    count: cl_uint,
    addresses: *const usize,
    callback: Option<FreeCallback>,
    data: UserData,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueSVMFree", |order| {
        let owner = Arc::clone(&order.queue);
        owner.context.check_svm()?;
        // SAFETY: the API's contract.
        let mut addresses = unsafe { List::new(count, addresses) }.optional("svm_pointers")?.to_vec();
        let work = move || match callback {
            Some(callback) => {
                callback(queue, count, addresses.as_mut_ptr(), data);
                Ok(())
            }
            None => addresses.iter().map(|&address| owner.context.svm.free(address, false)).fold(Ok(()), Result::and),
        };
        order.submit_host(CL_COMMAND_SVM_FREE, CL_FALSE, work)
    })
}

pub unsafe extern "C" fn clEnqueueSVMMemcpy(
    queue: Handle<Queue>,
    blocking: cl_bool,
    target: *mut c_void,
    source: *const c_void,
    size: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    // SAFETY: the checks of the work, and the API's contract.
    enqueue.run("clEnqueueSVMMemcpy", |order| unsafe {
        order.queue.context.check_svm()?;
        let work = copy_work(&order.queue, target, source, size)?;
        order.submit(CL_COMMAND_SVM_MEMCPY, blocking, work)
    })
}

pub unsafe extern "C" fn clEnqueueSVMMemFill(
    queue: Handle<Queue>,
    target: *mut c_void,
    pattern: *const u8,
    pattern_size: usize,
    size: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    // SAFETY: the checks of the work, and the API's contract.
    enqueue.run("clEnqueueSVMMemFill", |order| unsafe {
        order.queue.context.check_svm()?;
        let work = fill_work(&order.queue, target, pattern, pattern_size, size)?;
        order.submit(CL_COMMAND_SVM_MEMFILL, CL_FALSE, work)
    })
}

pub unsafe extern "C" fn clEnqueueSVMMap(
    queue: Handle<Queue>,
    blocking: cl_bool,
    flags: cl_map_flags,
    pointer: *mut c_void,
    size: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueSVMMap", |order| {
        check_svm_bytes(&order, pointer, size)?;
        ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
        check_map_flags(flags)?;
        let range = range_from(&order, pointer, size);
        submit_move(order, CL_COMMAND_SVM_MAP, blocking, vec![range], true)
    })
}

pub unsafe extern "C" fn clEnqueueSVMUnmap(
    queue: Handle<Queue>,
    pointer: *mut c_void,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueSVMUnmap", |order| {
        check_svm_bytes(&order, pointer, 0)?;
        let range = range_from(&order, pointer, 0);
        submit_move(order, CL_COMMAND_SVM_UNMAP, CL_FALSE, vec![range], false)
    })
}

pub unsafe extern "C" fn clEnqueueSVMMigrateMem(
    queue: Handle<Queue>,
    count: cl_uint,
    pointers: *const *const c_void,
    sizes: *const usize,
    flags: cl_mem_migration_flags,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueSVMMigrateMem", |order| {
        // SAFETY: the API's contract.
        let (pointers, sizes) = unsafe { (List::new(count, pointers), array(sizes, count as usize)) };
        let mut ranges = Vec::new();
        for (index, &pointer) in pointers.required("svm_pointers")?.iter().enumerate() {
            let size = sizes.map_or(0, |sizes| sizes[index]);
            check_svm_bytes(&order, pointer, size)?;
            ranges.push(range_from(&order, pointer, size));
        }
        check_migration_flags(flags)?;
        submit_move(order, CL_COMMAND_SVM_MIGRATE_MEM, CL_FALSE, ranges, flags & CL_MIGRATE_MEM_OBJECT_HOST != 0)
    })
}
