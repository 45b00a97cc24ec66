//! What buffers and images share: flags, host pointers, storage, queries and destructors.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;

use crate::api::frame::call::status;
use crate::api::frame::info::{Info, Query, unknown};
use crate::api::frame::pointers::{UserData, required};
use crate::core::data::image::IMAGE_TYPES;
use crate::core::data::memory::Memory;
use crate::core::data::storage::Storage;
use crate::core::setup::context::Context;
use crate::device::cpu;
use crate::device::host_memory::{ALIGNMENT, HostMemory};
use crate::handle::{Handle, Object};
use crate::plain::error::{Result, bail, ensure};
use crate::plain::region::{Extent, Window};

pub const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub fn check_flags(flags: cl_mem_flags) -> Result {
    ensure!(
        flags & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT) == 0,
        CL_INVALID_VALUE,
        "flags {flags:#x} has unknown bits"
    );
    let exclusive = [
        KERNEL_ACCESS,
        HOST_ACCESS,
        CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
        CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR,
    ];
    match exclusive.iter().map(|group| flags & group).find(|set| set.count_ones() > 1) {
        Some(set) => bail!(CL_INVALID_VALUE, "the flags in {set:#x} exclude each other"),
        None => Ok(()),
    }
}

/// The flags of a sub-buffer or of an image over `parent`. It may narrow the parent's access, and inherits the rest.
pub fn view_flags(parent: &Memory, mut flags: cl_mem_flags) -> Result<cl_mem_flags> {
    check_flags(flags)?;
    ensure!(flags & PLACEMENT == 0, CL_INVALID_VALUE, "a view of a buffer takes no host pointer flag");
    for (group, widest, narrowest) in [(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0), (HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)] {
        let (own, inherited) = (flags & group, parent.flags & group);
        let is_allowed = [0, inherited, narrowest].contains(&own) || [0, widest].contains(&inherited);
        ensure!(is_allowed, CL_INVALID_VALUE, "flag {own:#x} allows what the parent's flag {inherited:#x} forbids");
        flags |= if own == 0 { inherited } else { 0 };
    }
    Ok(flags | parent.flags & PLACEMENT)
}

/// Only buffers have properties, so any other object takes only an empty list.
pub fn check_properties(properties: &[cl_mem_properties]) -> Result {
    ensure!(properties.len() <= 1, CL_INVALID_PROPERTY, "{:#x} is no property of such an object", properties[0]);
    Ok(())
}

pub fn check_host_pointer(flags: cl_mem_flags, host: *mut c_void) -> Result {
    match (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0, host.is_null()) {
        (true, true) => bail!(CL_INVALID_HOST_PTR, "the flags ask for host_ptr, but it is null"),
        (false, false) => bail!(CL_INVALID_HOST_PTR, "host_ptr is given, but no flag says what to do with it"),
        _ => Ok(()),
    }
}

/// Of a buffer or an SVM allocation.
pub fn check_size(context: &Context, size: usize) -> Result {
    let limit = context.max_allocation();
    ensure!((1..=limit).contains(&size), CL_INVALID_BUFFER_SIZE, "size {size} is not between 1 and {limit}");
    Ok(())
}

/// A buffer with storage of its own.
///
/// # Safety
/// With `CL_MEM_USE_HOST_PTR`, `host` must not be null. If it is not null, it must hold `size` bytes for as long as
/// `flags` needs.
pub unsafe fn allocate(context: Arc<Context>, flags: cl_mem_flags, size: usize, host: *mut c_void) -> Result<Memory> {
    let address = host as usize;
    let uses_host = flags & CL_MEM_USE_HOST_PTR != 0;
    let svm = context.svm.find(address).filter(|_| uses_host);
    let fits = svm.as_ref().is_none_or(|svm| svm.holds(address, size));
    ensure!(fits, CL_INVALID_BUFFER_SIZE, "{size} bytes from host_ptr pass the end of its allocation");
    let memory = if uses_host {
        // SAFETY: the caller's promise.
        unsafe { HostMemory::borrowed(address, size) }
    } else if context.is_in_host_memory {
        HostMemory::new(size, ALIGNMENT)?
    } else {
        HostMemory::for_gpu(size, context.has_only_gpus() && flags & PLACEMENT == 0)?
    };
    if flags & CL_MEM_COPY_HOST_PTR != 0 && !host.is_null() {
        let extent = Extent::line(size);
        // SAFETY: both hold `size` bytes, and the target is new.
        unsafe { cpu::copy(Window::packed(address, extent), Window::packed(memory.address(), extent), extent)? };
    }
    // Every device works on SVM and USM in place.
    let storage = Storage::new(memory, !host.is_null(), if svm.is_some() { &[] } else { &context.devices });
    Ok(Memory::new(context, flags, storage))
}

impl Query for Memory {
    fn query(&self, name: cl_mem_info) -> Result<Info> {
        let host_pointer = self.has(CL_MEM_USE_HOST_PTR).then(|| self.host_address());
        Ok(match name {
            CL_MEM_TYPE if self.pipe.is_some() => Info::of(CL_MEM_OBJECT_PIPE),
            CL_MEM_TYPE => {
                let image_type = IMAGE_TYPES.iter().find(|row| Some(row.1) == self.image.map(|image| image.kind));
                Info::of(image_type.map_or(CL_MEM_OBJECT_BUFFER, |row| row.0))
            }
            CL_MEM_FLAGS => Info::of(self.flags),
            CL_MEM_SIZE => Info::of(self.size),
            CL_MEM_HOST_PTR => Info::of(host_pointer.unwrap_or(0)),
            CL_MEM_MAP_COUNT => Info::of(self.map_count() as cl_uint),
            CL_MEM_REFERENCE_COUNT => Info::of(self.reference_count()),
            CL_MEM_CONTEXT => Info::handle(&self.context),
            CL_MEM_ASSOCIATED_MEMOBJECT => Info::handle(self.parent.as_ref()),
            CL_MEM_OFFSET => Info::of(if self.image.is_none() { self.offset } else { 0 }),
            CL_MEM_USES_SVM_POINTER => {
                Info::flag(host_pointer.and_then(|host| self.context.svm.find(host)).is_some_and(|it| it.usm.is_none()))
            }
            CL_MEM_DEVICE_ADDRESS_EXT => {
                let whole = self.parent.as_deref().filter(|_| self.image.is_none()).unwrap_or(self);
                let Some(addresses) = whole.addresses.get() else {
                    bail!(CL_INVALID_OPERATION, "the object was created without CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT")
                };
                Info::list(&Vec::from_iter(addresses.iter().map(|address| address + self.offset)))
            }
            CL_MEM_PROPERTIES => Info::list(&self.properties),
            _ => return Err(unknown(name)),
        })
    }
}

pub extern "C" fn clSetMemObjectDestructorCallback(
    memory: Handle<Memory>,
    callback: Option<extern "C" fn(Handle<Memory>, UserData)>,
    data: UserData,
) -> cl_int {
    status("clSetMemObjectDestructorCallback", |call| {
        let (object, callback) = (call.get(memory)?, required(callback, "pfn_notify")?);
        object.destructors.push(move || callback(memory, data));
        Ok(())
    })
}
