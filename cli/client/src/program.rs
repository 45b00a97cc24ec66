//! Programs for one device, and their kernels.

use crate::query::{getter, query_text, query_value};
use crate::{Device, Error, Owned, Result, raw_call, try_call, try_own};
use bytemuck::Pod;
use opencl_sys::*;
use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

pub struct Program {
    pub(crate) handle: Owned,
    pub(crate) device: Device,
}

impl Program {
    /// # Safety
    /// `handle` must be a reference that the caller owns, to a program for `device`.
    pub unsafe fn from_raw(handle: cl_program, device: Device) -> Self {
        // SAFETY: the caller hands its reference over.
        Self { handle: unsafe { Owned::new(handle, |handle| raw_call!(clReleaseProgram(handle))) }, device }
    }

    pub fn raw(&self) -> cl_program {
        self.handle.raw()
    }

    pub fn build(&self, options: impl AsRef<[u8]>) -> Result<()> {
        let options = c_string(options.as_ref(), "clBuildProgram", CL_INVALID_BUILD_OPTIONS)?;
        // SAFETY: the options end with a null byte, and the optional arguments are null.
        unsafe { try_call!(clBuildProgram(self.raw(), 0, null(), options.as_ptr(), None, null_mut())) }
    }

    pub fn log(&self) -> Result<String> {
        // SAFETY: the object is live, and the query has room for its answer.
        unsafe { query_text(getter!(clGetProgramBuildInfo(self.raw(), self.device.raw(), CL_PROGRAM_BUILD_LOG))) }
    }

    pub fn binary(&self) -> Result<Vec<u8>> {
        // SAFETY: the object is live, and the query has room for its answer.
        let mut binary =
            vec![0u8; unsafe { query_value(getter!(clGetProgramInfo(self.raw(), CL_PROGRAM_BINARY_SIZES))) }?];
        let mut places = [binary.as_mut_ptr()];
        let (size, places) = (size_of_val(&places), places.as_mut_ptr().cast());
        // SAFETY: the program has one device, and its place has the size that the runtime asked for.
        unsafe { try_call!(clGetProgramInfo(self.raw(), CL_PROGRAM_BINARIES, size, places, null_mut())) }?;
        Ok(binary)
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        // SAFETY: the object is live, and the query has room for its answer.
        let names = unsafe { query_text(getter!(clGetProgramInfo(self.raw(), CL_PROGRAM_KERNEL_NAMES))) }?;
        Ok(names.split_terminator(';').map(str::to_owned).collect())
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let name = c_string(name.as_bytes(), "clCreateKernel", CL_INVALID_KERNEL_NAME)?;
        // SAFETY: the name ends with a null byte.
        unsafe { try_own!(clCreateKernel(self.raw(), name.as_ptr()), clReleaseKernel) }.map(Kernel)
    }
}

/// Text with a null byte inside cannot reach `function`, so it gets the status that bad text gets there.
fn c_string(text: &[u8], function: &'static str, status: cl_int) -> Result<CString> {
    CString::new(text).map_err(|_| Error { function, status })
}

pub struct Kernel(Owned);

impl Kernel {
    pub fn raw(&self) -> cl_kernel {
        self.0.raw()
    }

    pub fn value<T: Pod>(&self, name: cl_kernel_info) -> Result<T> {
        // SAFETY: the object is live, and the query has room for its answer.
        unsafe { query_value(getter!(clGetKernelInfo(self.raw(), name))) }
    }

    pub fn argument_value<T: Pod>(&self, index: cl_uint, name: cl_kernel_arg_info) -> Result<T> {
        // SAFETY: the object is live, and the query has room for its answer.
        unsafe { query_value(getter!(clGetKernelArgInfo(self.raw(), index, name))) }
    }

    pub fn argument_text(&self, index: cl_uint, name: cl_kernel_arg_info) -> Result<String> {
        // SAFETY: the object is live, and the query has room for its answer.
        unsafe { query_text(getter!(clGetKernelArgInfo(self.raw(), index, name))) }
    }

    /// Sets a scalar, a vector or a struct.
    pub fn set_bytes(&mut self, index: cl_uint, bytes: &[u8]) -> Result<()> {
        // SAFETY: the value has the size given.
        unsafe { try_call!(clSetKernelArg(self.raw(), index, bytes.len(), bytes.as_ptr().cast())) }
    }

    /// Sets a buffer, an image or a sampler.
    pub fn set_handle(&mut self, index: cl_uint, handle: *mut c_void) -> Result<()> {
        self.set_bytes(index, &handle.expose_provenance().to_ne_bytes())
    }

    /// Sets the size of a `local` pointer's memory.
    pub fn set_local(&mut self, index: cl_uint, bytes: usize) -> Result<()> {
        // SAFETY: a null value is how local memory is asked for.
        unsafe { try_call!(clSetKernelArg(self.raw(), index, bytes, null())) }
    }
}
