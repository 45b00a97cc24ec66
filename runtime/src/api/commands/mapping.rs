//! Mapping and migrating memory objects. A map is the object's own host copy, so on the CPU nothing is copied.

use std::ops::Range;
use std::sync::Arc;

use opencl_sys::*;

use super::enqueue::{Enqueue, EventOut, Order, WaitList};
use super::image_commands::Pixels;
use super::transfer::{Triple, check_host_may_read, check_host_may_write};
use crate::api::data::buffer::check_range;
use crate::api::frame::call::{Code, value};
use crate::api::frame::pointers::{List, Out};
use crate::core::commands::queue::Queue;
use crate::core::data::memory::{Mapping, Memory};
use crate::core::data::storage::Intent;
use crate::core::setup::device::Device;
use crate::handle::Handle;
use crate::plain::error::{Result, ensure};

const MAP_WRITES: cl_map_flags = CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION;

pub fn check_map_flags(flags: cl_map_flags) -> Result {
    let is_valid = flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION;
    ensure!(is_valid, CL_INVALID_VALUE, "{flags:#x} is no valid set of map flags");
    Ok(())
}

pub fn check_migration_flags(flags: cl_mem_migration_flags) -> Result {
    let is_valid = flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0;
    ensure!(is_valid, CL_INVALID_VALUE, "{flags:#x} is no valid set of migration flags");
    Ok(())
}

fn map(
    order: Order,
    memory: Arc<Memory>,
    bytes: Range<usize>,
    flags: cl_map_flags,
    blocking: cl_bool,
) -> Result<usize> {
    check_map_flags(flags)?;
    if flags & CL_MAP_READ != 0 {
        check_host_may_read(&memory)?;
    }
    if flags & MAP_WRITES != 0 {
        check_host_may_write(&memory)?;
    }
    let command_type = if memory.image.is_some() { CL_COMMAND_MAP_IMAGE } else { CL_COMMAND_MAP_BUFFER };
    let intent = match flags {
        CL_MAP_READ => Intent::Read,
        // A map of an image also spans the bytes between its rows, which must be kept.
        CL_MAP_WRITE_INVALIDATE_REGION if memory.image.is_none() => Intent::Replace,
        _ => Intent::Write,
    };
    let (mapped, part) = (Arc::clone(&memory), bytes.clone());
    order.submit_host(command_type, blocking, move || {
        if mapped.has(CL_MEM_ALLOC_HOST_PTR) {
            mapped.storage.pin();
        }
        mapped.move_part_to_host(part, intent)
    })?;
    Ok(memory.add_mapping(Mapping { bytes, intent }))
}

pub unsafe extern "C" fn clEnqueueMapBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
    code: Code,
) -> usize {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    value("clEnqueueMapBuffer", code, |call| {
        let order = enqueue.check(call)?;
        let buffer = order.buffer(buffer)?;
        check_range(&buffer, offset, size)?;
        ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
        map(order, buffer, offset..offset + size, flags, blocking)
    })
}

pub unsafe extern "C" fn clEnqueueMapImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: Triple,
    region: Triple,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
    code: Code,
) -> usize {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    value("clEnqueueMapImage", code, |call| {
        let order = enqueue.check(call)?;
        let memory = order.memory(image)?;
        let Pixels { image, side, extent } = Pixels::new(Arc::clone(&memory), origin, region)?;
        ensure!(row_pitch.is_wanted(), CL_INVALID_VALUE, "image_row_pitch is null");
        ensure!(slice_pitch.is_wanted() || !image.has_slices(), CL_INVALID_VALUE, "image_slice_pitch is null");
        row_pitch.set(image.row_pitch);
        slice_pitch.set(image.reported_slice_pitch());
        let end = side.window.end(extent).expect("the region lies in the image");
        map(order, memory, side.window.start..end, flags, blocking)
    })
}

pub unsafe extern "C" fn clEnqueueUnmapMemObject(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    address: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueUnmapMemObject", |order| {
        let work = unmap(order.memory(memory)?, address)?;
        order.submit_host(CL_COMMAND_UNMAP_MEM_OBJECT, CL_FALSE, work)
    })
}

fn unmap(memory: Arc<Memory>, address: usize) -> Result<impl FnOnce() -> Result + Send + Sync + 'static> {
    let Mapping { bytes, intent } = memory.remove_mapping(address)?;
    // A command on another part of the object may have copied these bytes to a device while they were mapped. Mark the
    // host's copy as the only valid one, so that devices fetch it again.
    Ok(move || if intent == Intent::Read { Ok(()) } else { memory.move_part_to_host(bytes, Intent::Replace) })
}

pub unsafe extern "C" fn clEnqueueMigrateMemObjects(
    queue: Handle<Queue>,
    count: cl_uint,
    objects: *const Handle<Memory>,
    flags: cl_mem_migration_flags,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueMigrateMemObjects", |order| {
        // SAFETY: the API's contract.
        let objects = unsafe { List::new(count, objects) }.required("mem_objects")?;
        let objects = objects.iter().map(|&object| order.memory(object)).collect::<Result<_>>()?;
        let work = migrate(objects, Arc::clone(&order.queue.device), flags)?;
        order.submit_host(CL_COMMAND_MIGRATE_MEM_OBJECTS, CL_FALSE, work)
    })
}

fn migrate(
    objects: Vec<Arc<Memory>>,
    device: Arc<Device>,
    flags: cl_mem_migration_flags,
) -> Result<impl FnOnce() -> Result + Send + Sync + 'static> {
    check_migration_flags(flags)?;
    let intent = if flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED != 0 { Intent::Replace } else { Intent::Read };
    let bring = move |object: &Arc<Memory>| match flags & CL_MIGRATE_MEM_OBJECT_HOST {
        0 => object.address_on(&device, intent).map(drop),
        _ => object.move_to_host(intent),
    };
    Ok(move || objects.iter().try_for_each(bring))
}
