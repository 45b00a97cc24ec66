//! Creating, querying and finishing command queues. All of them are on the host.

use std::sync::Arc;

use opencl_sys::*;

use crate::api::frame::call::{Code, create, status};
use crate::api::frame::info::{Info, Query, unknown};
use crate::api::frame::pointers::{property_list, property_pairs};
use crate::core::commands::queue::{HOST_QUEUE_FLAGS, Queue};
use crate::core::setup::context::{Context, Finish};
use crate::core::setup::device::Device;
use crate::handle::{Handle, Object};
use crate::plain::error::{Result, bail, ensure};

const DEVICE_QUEUE_FLAGS: cl_command_queue_properties = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;

pub extern "C" fn clCreateCommandQueue(
    context: Handle<Context>,
    device: Handle<Device>,
    flags: cl_command_queue_properties,
    code: Code,
) -> Handle<Queue> {
    create("clCreateCommandQueue", code, |call| new_queue(call.get(context)?, device, flags, Vec::new()))
}

pub unsafe extern "C" fn clCreateCommandQueueWithProperties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: *const cl_queue_properties,
    code: Code,
) -> Handle<Queue> {
    // SAFETY: the API's contract.
    let properties = unsafe { property_list(properties) };
    create("clCreateCommandQueueWithProperties", code, |call| {
        new_queue(call.get(context)?, device, flags_in(&properties)?, properties)
    })
}

fn flags_in(properties: &[cl_queue_properties]) -> Result<cl_command_queue_properties> {
    let pairs = property_pairs(properties)?;
    let flags = pairs.iter().find(|pair| pair[0] == u64::from(CL_QUEUE_PROPERTIES)).map_or(0, |pair| pair[1]);
    for &[name, _] in pairs {
        match cl_uint::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => {}
            Ok(CL_QUEUE_SIZE) if flags & CL_QUEUE_ON_DEVICE != 0 => {}
            _ => bail!(CL_INVALID_VALUE, "{name:#x} is no property of a host queue"),
        }
    }
    Ok(flags)
}

fn new_queue(
    context: Arc<Context>,
    device: Handle<Device>,
    flags: cl_command_queue_properties,
    properties: Vec<cl_queue_properties>,
) -> Result<Arc<Queue>> {
    let device = device.get()?;
    context.check_device(&device)?;
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let is_valid = flags & !HOST_QUEUE_FLAGS == 0
        || (flags & !(HOST_QUEUE_FLAGS | DEVICE_QUEUE_FLAGS) == 0 && flags & on_device == on_device);
    ensure!(is_valid, CL_INVALID_VALUE, "{flags:#x} is no valid set of queue properties");
    ensure!(flags & DEVICE_QUEUE_FLAGS == 0, CL_INVALID_QUEUE_PROPERTIES, "device-side queues are not supported");
    Ok(Queue::new(context, device, flags, properties))
}

impl Query for Queue {
    fn query(&self, name: cl_command_queue_info) -> Result<Info> {
        Ok(match name {
            CL_QUEUE_CONTEXT => Info::handle(&self.context),
            CL_QUEUE_DEVICE => Info::handle(&self.device),
            CL_QUEUE_REFERENCE_COUNT => Info::of(self.reference_count()),
            CL_QUEUE_PROPERTIES => Info::of(self.flags),
            CL_QUEUE_PROPERTIES_ARRAY => Info::list(&self.properties),
            CL_QUEUE_DEVICE_DEFAULT => Info::handle::<Queue>(None),
            CL_QUEUE_SIZE => bail!(CL_INVALID_COMMAND_QUEUE, "only a device-side queue has a size"),
            _ => return Err(unknown(name)),
        })
    }
}

/// Every command is issued when it is enqueued.
pub extern "C" fn clFlush(queue: Handle<Queue>) -> cl_int {
    status("clFlush", |_| queue.get().map(drop))
}

pub extern "C" fn clFinish(queue: Handle<Queue>) -> cl_int {
    status("clFinish", |call| call.get(queue)?.finish())
}
