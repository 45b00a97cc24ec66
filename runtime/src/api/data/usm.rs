//! Unified shared memory: allocating, freeing and querying it. Its commands are among those of SVM.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;

use crate::api::frame::call::{Code, status, value};
use crate::api::frame::info::{Info, Reply, unknown};
use crate::api::frame::pointers::{Out, property_list, property_pairs};
use crate::core::setup::context::Context;
use crate::core::setup::device::Device;
use crate::core::setup::svm::{Maker, Usm};
use crate::device::Home;
use crate::handle::Handle;
use crate::plain::error::{Result, ensure, error};

/// The extension stops at 128, but SYCL programs ask for pages and huge pages, and Intel's runtime gives them.
const MAX_ALIGNMENT: usize = 2 << 20;
const PLACEMENTS: cl_mem_alloc_flags_intel =
    CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

/// What the three kinds of allocation take alike.
struct Request {
    properties: Vec<cl_mem_properties_intel>,
    size: usize,
    alignment: usize,
}

impl Request {
    /// # Safety
    /// `properties` must be as the API's contract says.
    unsafe fn new(properties: *const cl_mem_properties_intel, size: usize, alignment: cl_uint) -> Self {
        // SAFETY: the caller's promise.
        Self { properties: unsafe { property_list(properties) }, size, alignment: alignment as usize }
    }

    fn flags(&self, kind: cl_unified_shared_memory_type_intel) -> Result<cl_mem_alloc_flags_intel> {
        let pairs = property_pairs(&self.properties).map_err(|error| error!(CL_INVALID_PROPERTY, "{}", error.cause))?;
        let known = CL_MEM_ALLOC_WRITE_COMBINED_INTEL | if kind == CL_MEM_TYPE_SHARED_INTEL { PLACEMENTS } else { 0 };
        for &[name, flags] in pairs {
            ensure!(name == CL_MEM_ALLOC_FLAGS_INTEL, CL_INVALID_PROPERTY, "{name:#x} is no property of USM");
            let is_valid = flags & !known == 0 && flags & PLACEMENTS != PLACEMENTS;
            ensure!(is_valid, CL_INVALID_PROPERTY, "{flags:#x} is no set of flags for this kind of allocation");
        }
        Ok(pairs.first().map_or(0, |pair| pair[1]))
    }

    fn allocate(
        self,
        context: &Context,
        kind: cl_unified_shared_memory_type_intel,
        device: Option<Handle<Device>>,
    ) -> Result<usize> {
        let Self { size, alignment, .. } = self;
        let device = device.map(Handle::get).transpose()?;
        device.iter().try_for_each(|device| context.check_device(device))?;
        let users = if device.is_some() { device.as_slice() } else { &context.devices };
        let users = users.iter().filter(|user| kind != CL_MEM_TYPE_SHARED_INTEL || user.limits().usm.shared != 0);
        let Some(limit) = users.map(|user| user.limits().max_allocation as usize).min() else {
            return Err(error!(CL_INVALID_OPERATION, "the device has no shared allocations"));
        };
        let is_valid = alignment.count_ones() <= 1 && alignment <= MAX_ALIGNMENT;
        ensure!(is_valid, CL_INVALID_VALUE, "alignment {alignment} is no power of two up to {MAX_ALIGNMENT}");
        let flags = self.flags(kind)?;
        ensure!((1..=limit).contains(&size), CL_INVALID_BUFFER_SIZE, "size {size} is not between 1 and {limit}");

        let maker = maker(context, kind, device.as_ref());
        let address = context.svm.allocate(size, alignment, maker, Some(Usm { kind, device: device.clone(), flags }));
        // The extension does not have the code that buffers use.
        let address = address.map_err(|error| error!(CL_OUT_OF_RESOURCES, "{}", error.cause))?;
        let starts_on_device =
            kind == CL_MEM_TYPE_DEVICE_INTEL || flags & CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL != 0;
        if let Some(gpu) = device.as_ref().and_then(|device| device.driver.own_memory()).filter(|_| starts_on_device) {
            // This only saves page faults later, so the allocation stands if it fails.
            let _ = gpu.move_shared(address..address + size, false);
        }
        Ok(address)
    }
}

fn maker<'a>(
    context: &'a Context,
    kind: cl_unified_shared_memory_type_intel,
    device: Option<&'a Arc<Device>>,
) -> Maker<'a> {
    let can_share = |device: &&Arc<Device>| device.limits().usm.shared != 0;
    let made_by = |device: &'a Arc<Device>, home| Some((device.driver.own_memory()?, home));
    match (kind, device) {
        // Another device's queue may be given a copy to or from it, and then has to reach it.
        (CL_MEM_TYPE_DEVICE_INTEL, Some(device)) if context.devices.len() > 1 && can_share(&device) => {
            made_by(device, Home::Moving)
        }
        (CL_MEM_TYPE_DEVICE_INTEL, Some(device)) => made_by(device, Home::Device),
        (CL_MEM_TYPE_HOST_INTEL, _) => context.devices.iter().find_map(|device| made_by(device, Home::Host)),
        _ => device.into_iter().chain(&context.devices).filter(can_share).find_map(|gpu| made_by(gpu, Home::Moving)),
    }
}

pub unsafe extern "C" fn clHostMemAllocINTEL(
    context: Handle<Context>,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
    code: Code,
) -> usize {
    // SAFETY: the API's contract.
    let request = unsafe { Request::new(properties, size, alignment) };
    value("clHostMemAllocINTEL", code, |call| request.allocate(&*call.get(context)?, CL_MEM_TYPE_HOST_INTEL, None))
}

pub unsafe extern "C" fn clDeviceMemAllocINTEL(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
    code: Code,
) -> usize {
    // SAFETY: the API's contract.
    let request = unsafe { Request::new(properties, size, alignment) };
    value("clDeviceMemAllocINTEL", code, |call| {
        request.allocate(&*call.get(context)?, CL_MEM_TYPE_DEVICE_INTEL, Some(device))
    })
}

pub unsafe extern "C" fn clSharedMemAllocINTEL(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
    code: Code,
) -> usize {
    // SAFETY: the API's contract.
    let request = unsafe { Request::new(properties, size, alignment) };
    value("clSharedMemAllocINTEL", code, |call| {
        request.allocate(&*call.get(context)?, CL_MEM_TYPE_SHARED_INTEL, (!device.is_null()).then_some(device))
    })
}

pub extern "C" fn clMemFreeINTEL(context: Handle<Context>, address: usize) -> cl_int {
    status("clMemFreeINTEL", |call| call.get(context)?.svm.free(address, true))
}

/// Any kernel may follow a stored pointer into the allocation, so this waits for all of the context's commands.
pub extern "C" fn clMemBlockingFreeINTEL(context: Handle<Context>, address: usize) -> cl_int {
    status("clMemBlockingFreeINTEL", |call| {
        let context = call.get(context)?;
        context.svm.check_start(address, true)?;
        let finished = if address == 0 { Ok(()) } else { context.finish() };
        context.svm.free(address, true).and(finished)
    })
}

pub unsafe extern "C" fn clGetMemAllocInfoINTEL(
    context: Handle<Context>,
    address: usize,
    name: cl_mem_info_intel,
    capacity: usize,
    place: *mut c_void,
    size: Out<usize>,
) -> cl_int {
    // SAFETY: the API's contract.
    let reply = unsafe { Reply::new(capacity, place, size) };
    reply.answer("clGetMemAllocInfoINTEL", |call| query(&*call.get(context)?, address, name))
}

fn query(context: &Context, address: usize, name: cl_mem_info_intel) -> Result<Info> {
    let found = context.svm.find(address).filter(|allocation| allocation.range.contains(&address));
    let found = found.and_then(|allocation| Some((allocation.range.clone(), allocation.usm.clone()?)));
    let (range, usm) = found.unwrap_or((0..0, Usm { kind: CL_MEM_TYPE_UNKNOWN_INTEL, device: None, flags: 0 }));
    Ok(match name {
        CL_MEM_ALLOC_TYPE_INTEL => Info::of(usm.kind),
        CL_MEM_ALLOC_BASE_PTR_INTEL => Info::of(range.start),
        CL_MEM_ALLOC_SIZE_INTEL => Info::of(range.len()),
        CL_MEM_ALLOC_DEVICE_INTEL => Info::handle(usm.device.as_ref()),
        _ if u64::from(name) == CL_MEM_ALLOC_FLAGS_INTEL => Info::of(usm.flags),
        _ => return Err(unknown(name)),
    })
}
