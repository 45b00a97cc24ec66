//! A context with one queue, and what is made or run in it. Each command has ended when its method returns.

use crate::{Device, Error, Kernel, Owned, Program, Result, raw_call, try_call, try_own};
use bytemuck::Pod;
use opencl_sys::*;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

/// A device with a context and an in-order queue.
pub struct Session {
    pub device: Device,
    pub queue: Owned,
    pub context: Owned,
}

impl Session {
    pub fn new(device: Device) -> Result<Self> {
        // SAFETY: the device list has one entry, and the optional arguments are null.
        unsafe {
            let context = try_own!(clCreateContext(null(), 1, &device.raw(), None, null_mut()), clReleaseContext)?;
            let queue = try_own!(clCreateCommandQueue(context.raw(), device.raw(), 0), clReleaseCommandQueue)?;
            Ok(Self { device, queue, context })
        }
    }

    /// A program that is yet to be built.
    pub fn program_from_source(&self, source: &[u8]) -> Result<Program> {
        // A length of zero would mean that the text ends with a null byte.
        let source = if source.is_empty() { b"\n" } else { source };
        let (context, mut text) = (self.context.raw(), source.as_ptr().cast());
        // SAFETY: there is one string, with its length.
        let handle =
            unsafe { try_own!(clCreateProgramWithSource(context, 1, &mut text, &source.len()), clReleaseProgram) };
        Ok(Program { handle: handle?, device: self.device })
    }

    /// A program that is yet to be built.
    pub fn program_from_binary(&self, binary: &[u8]) -> Result<Program> {
        let (context, device, mut bytes) = (self.context.raw(), self.device.raw(), binary.as_ptr());
        // SAFETY: there is one device and one binary, with its length.
        let handle = unsafe {
            try_own!(
                clCreateProgramWithBinary(context, 1, &device, &binary.len(), &mut bytes, null_mut()),
                clReleaseProgram
            )
        };
        Ok(Program { handle: handle?, device: self.device })
    }

    /// A program that is yet to be built.
    pub fn program_from_spirv(&self, module: &[u8]) -> Result<Program> {
        let (context, bytes) = (self.context.raw(), module.as_ptr().cast());
        // SAFETY: the module has this length.
        let handle = unsafe { try_own!(clCreateProgramWithIL(context, bytes, module.len()), clReleaseProgram) };
        Ok(Program { handle: handle?, device: self.device })
    }

    /// A buffer that starts as a copy of `contents`.
    pub fn buffer(&self, contents: &[u8]) -> Result<Buffer> {
        let (context, bytes, host) = (self.context.raw(), contents.len(), contents.as_ptr().cast_mut().cast());
        // SAFETY: the runtime only reads `bytes` bytes from `host`, during the call.
        let handle =
            unsafe { try_own!(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host), clReleaseMemObject) };
        Ok(Buffer { handle: handle?, bytes })
    }

    /// A buffer whose storage is the application's memory.
    ///
    /// # Safety
    /// `host` must point to `bytes` bytes that outlive the buffer and every command that uses it.
    pub unsafe fn buffer_in_place(&self, host: *mut c_void, bytes: usize) -> Result<Buffer> {
        let context = self.context.raw();
        // SAFETY: the caller keeps the memory alive.
        let handle = unsafe { try_own!(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, host), clReleaseMemObject) };
        Ok(Buffer { handle: handle?, bytes })
    }

    /// Waits for the queue, and gives the buffer's contents.
    pub fn read<T: Pod>(&self, buffer: &Buffer) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); buffer.bytes / size_of::<T>()];
        let (queue, bytes, host) = (self.queue.raw(), size_of_val(&*values), values.as_mut_ptr().cast());
        // SAFETY: the read blocks, and `host` has room for `bytes` bytes.
        unsafe { try_call!(clEnqueueReadBuffer(queue, buffer.raw(), CL_TRUE, 0, bytes, host, 0, null(), null_mut())) }?;
        Ok(values)
    }

    /// Runs a kernel to its end. A launch that fails after it was enqueued is an error too.
    pub fn run(&self, kernel: &Kernel, range: &Range) -> Result<()> {
        let optional = |sizes: &[usize]| match sizes.len() {
            0 => Ok(null()),
            length if length == range.global.len() => Ok(sizes.as_ptr()),
            _ => Err(Error { function: "clEnqueueNDRangeKernel", status: CL_INVALID_WORK_DIMENSION }),
        };
        let (offset, global, local) = (optional(&range.offset)?, range.global.as_ptr(), optional(&range.local)?);
        let (queue, kernel, rank) = (self.queue.raw(), kernel.raw(), range.global.len() as cl_uint);
        let mut event = null_mut();
        // SAFETY: each array is null or has `rank` entries, and the event is released once, after its last use.
        unsafe {
            try_call!(clEnqueueNDRangeKernel(queue, kernel, rank, offset, global, local, 0, null(), &mut event))?;
            let outcome = try_call!(clWaitForEvents(1, &event));
            raw_call!(clReleaseEvent(event));
            outcome
        }
    }
}

/// The sizes of a launch. An empty `local` leaves the choice to the runtime, and an empty `offset` is zero.
#[derive(Clone, Debug, Default)]
pub struct Range {
    pub global: Vec<usize>,
    pub local: Vec<usize>,
    pub offset: Vec<usize>,
}

pub struct Buffer {
    handle: Owned,
    bytes: usize,
}

impl Buffer {
    pub fn raw(&self) -> cl_mem {
        self.handle.raw()
    }
}
