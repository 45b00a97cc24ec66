//! The signatures of all entry points, by name.

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;
use std::ops::Deref;

/// Has a field for each extension function, and leads to the ICD dispatch table for the others.
#[expect(non_snake_case, reason = "entry points have their names in the specification")]
pub struct Entries {
    core: cl_icd_dispatch,
    pub clGetKernelSuggestedLocalWorkSizeKHR: clGetKernelSuggestedLocalWorkSizeKHR_fn,
    pub clSetKernelArgDevicePointerEXT: clSetKernelArgDevicePointerEXT_fn,
    pub clHostMemAllocINTEL: clHostMemAllocINTEL_fn,
    pub clDeviceMemAllocINTEL: clDeviceMemAllocINTEL_fn,
    pub clSharedMemAllocINTEL: clSharedMemAllocINTEL_fn,
    pub clMemFreeINTEL: clMemFreeINTEL_fn,
    pub clMemBlockingFreeINTEL: clMemBlockingFreeINTEL_fn,
    pub clGetMemAllocInfoINTEL: clGetMemAllocInfoINTEL_fn,
    pub clSetKernelArgMemPointerINTEL: clSetKernelArgMemPointerINTEL_fn,
    pub clEnqueueMemcpyINTEL: clEnqueueMemcpyINTEL_fn,
    pub clEnqueueMemFillINTEL: clEnqueueMemFillINTEL_fn,
    pub clEnqueueMemsetINTEL: clEnqueueMemsetINTEL_fn,
    pub clEnqueueMigrateMemINTEL: clEnqueueMigrateMemINTEL_fn,
    pub clEnqueueMemAdviseINTEL: clEnqueueMemAdviseINTEL_fn,
    pub clCreateCommandBufferKHR: clCreateCommandBufferKHR_fn,
    pub clFinalizeCommandBufferKHR: clFinalizeCommandBufferKHR_fn,
    pub clRetainCommandBufferKHR: clRetainCommandBufferKHR_fn,
    pub clReleaseCommandBufferKHR: clReleaseCommandBufferKHR_fn,
    pub clEnqueueCommandBufferKHR: clEnqueueCommandBufferKHR_fn,
    pub clGetCommandBufferInfoKHR: clGetCommandBufferInfoKHR_fn,
    pub clCommandBarrierWithWaitListKHR: clCommandBarrierWithWaitListKHR_fn,
    pub clCommandCopyBufferKHR: clCommandCopyBufferKHR_fn,
    pub clCommandCopyBufferRectKHR: clCommandCopyBufferRectKHR_fn,
    pub clCommandCopyBufferToImageKHR: clCommandCopyBufferToImageKHR_fn,
    pub clCommandCopyImageKHR: clCommandCopyImageKHR_fn,
    pub clCommandCopyImageToBufferKHR: clCommandCopyImageToBufferKHR_fn,
    pub clCommandFillBufferKHR: clCommandFillBufferKHR_fn,
    pub clCommandFillImageKHR: clCommandFillImageKHR_fn,
    pub clCommandNDRangeKernelKHR: clCommandNDRangeKernelKHR_fn,
    pub clCommandSVMMemcpyKHR: clCommandSVMMemcpyKHR_fn,
    pub clCommandSVMMemFillKHR: clCommandSVMMemFillKHR_fn,
    pub clUpdateMutableCommandsKHR: clUpdateMutableCommandsKHR_fn,
    pub clGetMutableCommandInfoKHR: clGetMutableCommandInfoKHR_fn,
}

impl Entries {
    /// With no extension function.
    pub(crate) fn of(core: &cl_icd_dispatch) -> Entries {
        // SAFETY: the table is plain data, and the other fields are optional functions, for which zeros are `None`.
        unsafe { Entries { core: std::ptr::read(core), ..std::mem::zeroed() } }
    }
}

impl Deref for Entries {
    type Target = cl_icd_dispatch;

    fn deref(&self) -> &cl_icd_dispatch {
        &self.core
    }
}
