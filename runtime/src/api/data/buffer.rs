//! Creating buffers and sub-buffers.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;

use super::memory::{allocate, check_flags, check_host_pointer, check_size, view_flags};
use crate::api::frame::call::{Code, create};
use crate::api::frame::pointers::{property_list, property_pairs, required};
use crate::core::data::addresses::Addresses;
use crate::core::data::memory::Memory;
use crate::core::setup::context::Context;
use crate::device::host_memory::ALIGNMENT;
use crate::handle::Handle;
use crate::plain::error::{Result, ensure, error};

pub unsafe extern "C" fn clCreateBuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
    code: Code,
) -> Handle<Memory> {
    // SAFETY: the API's contract.
    create("clCreateBuffer", code, |call| unsafe { new_buffer(call.get(context)?, Vec::new(), flags, size, host) })
}

pub unsafe extern "C" fn clCreateBufferWithProperties(
    context: Handle<Context>,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
    code: Code,
) -> Handle<Memory> {
    // SAFETY: the API's contract.
    create("clCreateBufferWithProperties", code, |call| unsafe {
        new_buffer(call.get(context)?, property_list(properties), flags, size, host)
    })
}

/// # Safety
/// `host` must be as the API's contract says.
unsafe fn new_buffer(
    context: Arc<Context>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<Arc<Memory>> {
    let wants_addresses = wants_addresses(&properties)?;
    check_flags(flags)?;
    check_size(&context, size)?;
    check_host_pointer(flags, host)?;
    // SAFETY: the caller's promise, and the check above.
    let mut buffer = unsafe { allocate(context, flags, size, host)? };
    buffer.properties = properties;
    let buffer = Arc::new(buffer);
    if wants_addresses {
        let addresses = Addresses::new(&buffer)?;
        buffer.addresses.get_or_init(|| addresses);
    }
    Ok(buffer)
}

fn wants_addresses(properties: &[cl_mem_properties]) -> Result<bool> {
    let pairs = property_pairs(properties).map_err(|error| error!(CL_INVALID_PROPERTY, "{}", error.cause))?;
    for &[name, value] in pairs {
        let is_known = name == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT;
        ensure!(is_known, CL_INVALID_PROPERTY, "{name:#x} is no buffer property of this platform");
        ensure!(value <= 1, CL_INVALID_PROPERTY, "CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT is {value}, no cl_bool");
    }
    Ok(pairs.iter().any(|pair| pair[1] != 0))
}

pub unsafe extern "C" fn clCreateSubBuffer(
    buffer: Handle<Memory>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: *const cl_buffer_region,
    code: Code,
) -> Handle<Memory> {
    create("clCreateSubBuffer", code, |call| {
        let parent = call.get(buffer)?;
        ensure!(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE, "{kind:#x} is no buffer_create_type");
        // SAFETY: for this kind, the API's contract says that it is a region.
        new_sub_buffer(&parent, flags, unsafe { region.as_ref() })
    })
}

fn new_sub_buffer(parent: &Arc<Memory>, flags: cl_mem_flags, region: Option<&cl_buffer_region>) -> Result<Arc<Memory>> {
    parent.check_is_buffer()?;
    ensure!(parent.parent.is_none(), CL_INVALID_MEM_OBJECT, "a sub-buffer cannot have sub-buffers");
    let flags = view_flags(parent, flags)?;
    let &cl_buffer_region { origin, size } = required(region, "buffer_create_info")?;
    check_range(parent, origin, size)?;
    ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "the region's size is 0");
    let is_aligned = origin.is_multiple_of(ALIGNMENT);
    ensure!(is_aligned, CL_MISALIGNED_SUB_BUFFER_OFFSET, "origin {origin} is no multiple of {ALIGNMENT}");
    Ok(Arc::new(parent.view(flags, origin, size)))
}

pub fn check_range(buffer: &Memory, offset: usize, size: usize) -> Result {
    let fits = offset.checked_add(size).is_some_and(|end| end <= buffer.size);
    ensure!(fits, CL_INVALID_VALUE, "{size} bytes at offset {offset} do not fit in a buffer of {}", buffer.size);
    Ok(())
}
