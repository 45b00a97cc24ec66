//! Memory that kernels are given as raw pointers.

mod device_addresses;
mod svm;
mod system;
mod usm;

use super::*;

fn set_exec_info<T: ?Sized>(kernel: &Kernel, name: cl_kernel_exec_info, value: &T) -> cl_int {
    // SAFETY: the kernel is live, and the value has the size that is given.
    unsafe { raw!(clSetKernelExecInfo(kernel.raw(), name, size_of_val(value), void(value))) }
}
