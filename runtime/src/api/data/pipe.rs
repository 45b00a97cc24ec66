//! Creating and querying pipes. Only kernels use their contents, through `builtins/cl/pipe.cl`.

use std::ffi::c_void;
use std::sync::Arc;

use cruller_backend::unit::{PIPE_HEADER_BYTES, PipeShape};
use opencl_sys::*;

use crate::api::frame::call::{Code, create};
use crate::api::frame::info::{Info, Reply, unknown};
use crate::api::frame::pointers::Out;
use crate::core::data::memory::Memory;
use crate::core::data::storage::Storage;
use crate::core::setup::context::Context;
use crate::device::host_memory::{ALIGNMENT, HostMemory};
use crate::handle::Handle;
use crate::plain::error::{Result, ensure, error};

pub const MAX_PACKET_SIZE: cl_uint = 64 << 10;
const FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;

pub fn shape_of(memory: &Memory) -> Result<PipeShape> {
    memory.pipe.ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "{} is given where a pipe is needed", memory.noun()))
}

pub extern "C" fn clCreatePipe(
    context: Handle<Context>,
    flags: cl_mem_flags,
    packet_size: cl_uint,
    capacity: cl_uint,
    properties: *const cl_pipe_properties,
    code: Code,
) -> Handle<Memory> {
    create("clCreatePipe", code, |call| {
        let context = call.get(context)?;
        let has_pipes = context.devices.iter().any(|device| device.driver.features().has_pipes());
        ensure!(has_pipes, CL_INVALID_OPERATION, "no device in the context has pipes");
        ensure!(flags & !FLAGS == 0, CL_INVALID_VALUE, "a pipe cannot have the flags {:#x}", flags & !FLAGS);
        ensure!(properties.is_null(), CL_INVALID_VALUE, "a pipe has no properties, so the list must be null");
        new_pipe(context, if flags == 0 { FLAGS } else { flags }, PipeShape { packet_size, capacity })
    })
}

fn new_pipe(context: Arc<Context>, flags: cl_mem_flags, shape: PipeShape) -> Result<Arc<Memory>> {
    let PipeShape { packet_size, capacity } = shape;
    let is_allowed = (1..=MAX_PACKET_SIZE).contains(&packet_size);
    ensure!(is_allowed, CL_INVALID_PIPE_SIZE, "packet size {packet_size} is not between 1 and {MAX_PACKET_SIZE}");
    ensure!(capacity > 0, CL_INVALID_PIPE_SIZE, "pipe_max_packets is 0");
    let (size, limit) = (PIPE_HEADER_BYTES + packet_size as usize * capacity as usize, context.max_allocation());
    ensure!(size <= limit, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the pipe takes {size} bytes, over the limit of {limit}");

    let memory = HostMemory::new(size, ALIGNMENT)?;
    // SAFETY: the memory is new and aligned, and has room for the header.
    unsafe { (memory.address() as *mut PipeShape).write(shape) };
    let storage = Storage::new(memory, true, &context.devices);
    let mut pipe = Memory::new(context, flags, storage);
    pipe.pipe = Some(shape);
    Ok(Arc::new(pipe))
}

pub unsafe extern "C" fn clGetPipeInfo(
    pipe: Handle<Memory>,
    name: cl_pipe_info,
    capacity: usize,
    place: *mut c_void,
    size: Out<usize>,
) -> cl_int {
    // SAFETY: the API's contract.
    let reply = unsafe { Reply::new(capacity, place, size) };
    reply.answer("clGetPipeInfo", |call| {
        let shape = shape_of(&*call.get(pipe)?)?;
        Ok(match name {
            CL_PIPE_PACKET_SIZE => Info::of(shape.packet_size),
            CL_PIPE_MAX_PACKETS => Info::of(shape.capacity),
            CL_PIPE_PROPERTIES => Info::list::<u8>(&[]),
            _ => return Err(unknown(name)),
        })
    })
}
