//! The commands of unified shared memory. They do what those of SVM do, and also work on a device with no SVM.

use std::ffi::c_void;
use std::ops::RangeInclusive;

use opencl_sys::*;

use super::enqueue::{Enqueue, EventOut, WaitList};
use super::mapping::check_migration_flags;
use super::svm::{check_bytes, copy_work, fill_work, range_from, submit_move};
use crate::core::commands::queue::Queue;
use crate::handle::Handle;
use crate::plain::error::ensure;

/// The extension sets these values aside, and gives none a meaning.
const RESERVED_ADVICE: RangeInclusive<cl_mem_advice_intel> = 0x4208..=0x420F;

pub unsafe extern "C" fn clEnqueueMemcpyINTEL(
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
    enqueue.run("clEnqueueMemcpyINTEL", |order| unsafe {
        let work = copy_work(&order.queue, target, source, size)?;
        order.submit(CL_COMMAND_MEMCPY_INTEL, blocking, work)
    })
}

pub unsafe extern "C" fn clEnqueueMemFillINTEL(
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
    enqueue.run("clEnqueueMemFillINTEL", |order| unsafe {
        let work = fill_work(&order.queue, target, pattern, pattern_size, size)?;
        order.submit(CL_COMMAND_MEMFILL_INTEL, CL_FALSE, work)
    })
}

/// The extension has dropped this, but the headers keep it for older applications.
pub unsafe extern "C" fn clEnqueueMemsetINTEL(
    queue: Handle<Queue>,
    target: *mut c_void,
    value: cl_int,
    size: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the contract is the same, and the pattern has one byte.
    unsafe { clEnqueueMemFillINTEL(queue, target, &(value as u8), 1, size, waits, wait_list, event) }
}

pub unsafe extern "C" fn clEnqueueMigrateMemINTEL(
    queue: Handle<Queue>,
    pointer: *const c_void,
    size: usize,
    flags: cl_mem_migration_flags,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueMigrateMemINTEL", |order| {
        check_migration_flags(flags)?;
        check_bytes(&order.queue, pointer, size)?;
        let (ranges, to_host) = (vec![range_from(&order, pointer, size)], flags & CL_MIGRATE_MEM_OBJECT_HOST != 0);
        submit_move(order, CL_COMMAND_MIGRATEMEM_INTEL, CL_FALSE, ranges, to_host)
    })
}

pub unsafe extern "C" fn clEnqueueMemAdviseINTEL(
    queue: Handle<Queue>,
    pointer: *const c_void,
    size: usize,
    advice: cl_mem_advice_intel,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueMemAdviseINTEL", |order| {
        check_bytes(&order.queue, pointer, size)?;
        ensure!(advice == 0 || RESERVED_ADVICE.contains(&advice), CL_INVALID_VALUE, "{advice:#x} is no advice");
        order.submit_empty(CL_COMMAND_MEMADVISE_INTEL, CL_FALSE)
    })
}
