//! The functions that are looked up by name: those of extensions, and those that the loader needs.

use std::ffi::{c_char, c_void};

use super::code::{kernel_info, kernel_pointers, program, spirv};
use super::commands::{launch, queue, usm as usm_commands};
use super::data::usm;
use super::frame::call::{release, retain};
use super::frame::info::get_info;
use super::frame::pointers::text;
use super::recording::{buffer, dispatch, record};
use super::setup::platform;
use crate::core::commands::command_buffer::CommandBuffer;
use crate::core::setup::platform::Platform;
use crate::handle::Handle;

/// The function that has the name, among those listed for each module.
macro_rules! named {
    ($wanted:expr; $($module:ident: $($name:ident),+;)*) => {
        match $wanted {
            $($(stringify!($name) => Some($module::$name as *const c_void),)+)*
            _ => None,
        }
    };
}

fn extension_function(name: &str) -> Option<*const c_void> {
    Some(match name {
        "clIcdGetPlatformIDsKHR" => platform::clIcdGetPlatformIDsKHR as _,
        // Some loaders look this one up here too.
        "clGetPlatformInfo" => platform::clGetPlatformInfo as _,
        "clCreateCommandQueueWithPropertiesKHR" => queue::clCreateCommandQueueWithProperties as _,
        "clGetKernelSubGroupInfoKHR" => kernel_info::clGetKernelSubGroupInfo as _,
        // A loader from before OpenCL 3.1 does not export the core name.
        "clGetKernelSuggestedLocalWorkSize" | "clGetKernelSuggestedLocalWorkSizeKHR" => {
            launch::clGetKernelSuggestedLocalWorkSize as _
        }
        "clCreateProgramWithILKHR" => spirv::clCreateProgramWithIL as _,
        "clCreateProgramWithLLVMIntel" => program::clCreateProgramWithLLVMIntel as _,
        "clRetainCommandBufferKHR" => retain::<CommandBuffer> as _,
        "clReleaseCommandBufferKHR" => release::<CommandBuffer> as _,
        "clGetCommandBufferInfoKHR" => get_info::<CommandBuffer> as _,
        _ => named! { name;
            buffer: clCreateCommandBufferKHR, clFinalizeCommandBufferKHR, clEnqueueCommandBufferKHR;
            dispatch: clCommandNDRangeKernelKHR, clUpdateMutableCommandsKHR, clGetMutableCommandInfoKHR;
            record: clCommandBarrierWithWaitListKHR, clCommandCopyBufferKHR, clCommandCopyBufferRectKHR,
                clCommandFillBufferKHR, clCommandCopyBufferToImageKHR, clCommandCopyImageKHR,
                clCommandCopyImageToBufferKHR, clCommandFillImageKHR, clCommandSVMMemcpyKHR, clCommandSVMMemFillKHR;
            kernel_pointers: clSetKernelArgDevicePointerEXT, clSetKernelArgMemPointerINTEL;
            usm: clHostMemAllocINTEL, clDeviceMemAllocINTEL, clSharedMemAllocINTEL, clMemFreeINTEL,
                clMemBlockingFreeINTEL, clGetMemAllocInfoINTEL;
            usm_commands: clEnqueueMemcpyINTEL, clEnqueueMemFillINTEL, clEnqueueMemsetINTEL, clEnqueueMigrateMemINTEL,
                clEnqueueMemAdviseINTEL;
        }?,
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *const c_void {
    // SAFETY: the API's contract.
    unsafe { text(name) }.and_then(|name| extension_function(&name)).unwrap_or_default()
}

pub unsafe extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: Handle<Platform>,
    name: *const c_char,
) -> *const c_void {
    // SAFETY: the contract is the same.
    platform.get().map(|_| unsafe { clGetExtensionFunctionAddress(name) }).unwrap_or_default()
}
