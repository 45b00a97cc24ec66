//! Creating, finalizing, enqueuing and querying command buffers.

use std::sync::Arc;

use opencl_sys::*;

use crate::api::commands::enqueue::{Enqueue, EventOut, WaitList};
use crate::api::frame::call::{Code, create, member, status};
use crate::api::frame::info::{Info, Query, unknown};
use crate::api::frame::pointers::{List, property_list, property_pairs};
use crate::core::commands::command_buffer::CommandBuffer;
use crate::core::commands::queue::Queue;
use crate::core::commands::work::Work;
use crate::handle::{Handle, Object};
use crate::plain::error::{Result, bail, ensure};

/// `opencl-sys` has a wrong value for this.
const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: cl_command_buffer_properties_khr = 0x12B7;
const FLAGS: cl_command_buffer_flags_khr = CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR;
pub const ASSERTS: cl_mutable_dispatch_asserts_khr = CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR;

pub unsafe extern "C" fn clCreateCommandBufferKHR(
    count: cl_uint,
    queues: *const Handle<Queue>,
    properties: *const cl_command_buffer_properties_khr,
    code: Code,
) -> Handle<CommandBuffer> {
    // SAFETY: the API's contract.
    let (queues, properties) = unsafe { (List::new(count, queues), property_list(properties)) };
    create("clCreateCommandBufferKHR", code, |call| {
        let queue = call.get(only_queue(queues.required("queues")?)?)?;
        let (mut flags, mut asserts) = (0, 0);
        for &[name, value] in property_pairs(&properties)? {
            match name {
                CL_COMMAND_BUFFER_FLAGS_KHR if value & !FLAGS == 0 => flags = value,
                CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR if value & !ASSERTS == 0 => asserts = value,
                _ => bail!(CL_INVALID_VALUE, "{name:#x} with value {value:#x} is no property of a command buffer"),
            }
        }
        Ok(CommandBuffer::new(queue, properties, flags, asserts))
    })
}

fn only_queue(queues: &[Handle<Queue>]) -> Result<Handle<Queue>> {
    let &[queue] = queues else { bail!(CL_INVALID_VALUE, "a command buffer has one queue, not {}", queues.len()) };
    Ok(queue)
}

pub extern "C" fn clFinalizeCommandBufferKHR(buffer: Handle<CommandBuffer>) -> cl_int {
    status("clFinalizeCommandBufferKHR", |call| call.get(buffer)?.finalize())
}

pub unsafe extern "C" fn clEnqueueCommandBufferKHR(
    count: cl_uint,
    queues: *const Handle<Queue>,
    buffer: Handle<CommandBuffer>,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let queues = unsafe { List::new(count, queues) };
    status("clEnqueueCommandBufferKHR", |call| {
        let buffer = call.get(buffer)?;
        let queue = match queues.optional("queues")? {
            [] => Arc::clone(&buffer.queue),
            others => member(&buffer.queue.context, only_queue(others)?)?,
        };
        ensure!(
            queue.device == buffer.queue.device,
            CL_INVALID_DEVICE,
            "the commands were recorded for another device"
        );
        // SAFETY: the API's contract.
        let order = unsafe { Enqueue::new(queue.handle(), waits, wait_list, event) }.check(call)?;
        // SAFETY: the promise with which each command was recorded.
        unsafe { order.submit(CL_COMMAND_COMMAND_BUFFER_KHR, CL_FALSE, Work::Replay(buffer.replay()?)) }
    })
}

impl Query for CommandBuffer {
    fn query(&self, name: cl_command_buffer_info_khr) -> Result<Info> {
        Ok(match name {
            CL_COMMAND_BUFFER_NUM_QUEUES_KHR => Info::of(1u32),
            CL_COMMAND_BUFFER_QUEUES_KHR => Info::handle(&self.queue),
            CL_COMMAND_BUFFER_CONTEXT_KHR => Info::handle(&self.queue.context),
            CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => Info::of(self.reference_count()),
            CL_COMMAND_BUFFER_STATE_KHR => Info::of(self.status()),
            CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => Info::list(&self.properties),
            _ => return Err(unknown(name)),
        })
    }
}
