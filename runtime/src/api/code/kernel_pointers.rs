//! Giving a kernel pointers: to SVM, to USM, to the system's own memory, and into buffers by their device addresses.

use std::ffi::c_void;

use cruller_backend::gen_ir::Space;
use cruller_backend::unit::ArgKind;
use opencl_sys::*;

use crate::api::frame::call::status;
use crate::api::frame::pointers::array;
use crate::core::code::kernel::{Binding, Kernel};
use crate::core::data::addresses;
use crate::handle::Handle;
use crate::plain::error::{Result, bail, ensure, error};

pub extern "C" fn clSetKernelArgSVMPointer(kernel: Handle<Kernel>, index: cl_uint, address: usize) -> cl_int {
    status("clSetKernelArgSVMPointer", |call| set_svm_pointer(&*call.get(kernel)?, index, address))
}

pub fn set_svm_pointer(kernel: &Kernel, index: cl_uint, address: usize) -> Result {
    let context = &kernel.program().context;
    context.check_svm()?;
    check_is_pointer(kernel, index)?;
    let binding = binding_of(kernel, address).or(context.has_system_svm().then_some(Binding::System));
    let stray = || error!(CL_INVALID_ARG_VALUE, "{address:#x} points into no SVM allocation of the context");
    kernel.set_arg(index, binding.ok_or_else(stray)?, &address.to_ne_bytes());
    Ok(())
}

/// Any address is allowed, since the kernel need not follow it.
pub extern "C" fn clSetKernelArgMemPointerINTEL(kernel: Handle<Kernel>, index: cl_uint, address: usize) -> cl_int {
    status("clSetKernelArgMemPointerINTEL", |call| {
        let kernel = call.get(kernel)?;
        check_is_pointer(&kernel, index)?;
        kernel.set_arg(index, binding_of(&kernel, address).unwrap_or(Binding::Stray), &address.to_ne_bytes());
        Ok(())
    })
}

/// Any address is allowed here too.
pub extern "C" fn clSetKernelArgDevicePointerEXT(kernel: Handle<Kernel>, index: cl_uint, address: usize) -> cl_int {
    status("clSetKernelArgDevicePointerEXT", |call| {
        let kernel = call.get(kernel)?;
        let is_global = matches!(kernel.arg(index)?.kind, ArgKind::Buffer(space) if space != Space::Constant);
        ensure!(is_global, CL_INVALID_ARG_INDEX, "argument {index} is no global pointer");
        let binding = match addresses::find(&kernel.program().context, address) {
            Some((buffer, offset)) => Binding::Within(buffer, offset),
            None => binding_of(&kernel, address).unwrap_or(Binding::Stray),
        };
        kernel.set_arg(index, binding, &address.to_ne_bytes());
        Ok(())
    })
}

fn check_is_pointer(kernel: &Kernel, index: cl_uint) -> Result {
    let is_pointer = matches!(kernel.arg(index)?.kind, ArgKind::Buffer(_));
    ensure!(is_pointer, CL_INVALID_ARG_VALUE, "argument {index} is no global or constant pointer");
    Ok(())
}

/// For null, and for an address in the context's SVM or USM.
fn binding_of(kernel: &Kernel, address: usize) -> Option<Binding> {
    if address == 0 { Some(Binding::Value) } else { kernel.program().context.svm.range_of(address).map(Binding::Svm) }
}

pub unsafe extern "C" fn clSetKernelExecInfo(
    kernel: Handle<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: *const c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    status("clSetKernelExecInfo", |call| unsafe { set_exec_info(&*call.get(kernel)?, name, size, value) })
}

/// Kernels can reach all of the context's SVM and USM anyway, so what names those is only checked.
///
/// # Safety
/// `value` must be null, or hold `size` bytes.
pub unsafe fn set_exec_info(kernel: &Kernel, name: cl_kernel_exec_info, size: usize, value: *const c_void) -> Result {
    let context = &kernel.program().context;
    // SAFETY: the caller's promise.
    let bytes = || unsafe { array(value.cast::<u8>(), size) }.or((size == 0).then_some(&[]));
    let pointers = || match bytes().map(<[u8]>::as_chunks) {
        Some((words, [])) => Ok(words.iter().map(|&word| usize::from_ne_bytes(word))),
        _ => bail!(CL_INVALID_VALUE, "the value is no array of pointers"),
    };
    let flag = || match bytes().and_then(|bytes| bytes.try_into().ok()) {
        Some(bytes) => Ok(cl_bool::from_ne_bytes(bytes) != CL_FALSE),
        None => bail!(CL_INVALID_VALUE, "the value is no cl_bool"),
    };
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => context.check_svm().and_then(|()| pointers().map(drop))?,
        CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => pointers().map(drop)?,
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => flag().map(drop)?,
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            let is_wanted = flag()?;
            let is_possible = !is_wanted || context.has_system_svm();
            ensure!(is_possible, CL_INVALID_OPERATION, "no device in the context has fine-grained system SVM");
            kernel.allow_system_pointers(is_wanted);
        }
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            let buffers = pointers()?.filter_map(|address| addresses::find(context, address));
            kernel.set_indirect_buffers(buffers.map(|(buffer, _)| buffer).collect());
        }
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is no kind of execution information"),
    }
    Ok(())
}
