//! Safe owners of the OpenCL objects that it takes to build and run a kernel.

use crate::{Error, Result, raw_call, try_call, try_create};
use bytemuck::Pod;
use opencl_sys::*;
use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

/// Reads an array from a `clGet*Info` function, of which `get` takes the last three parameters.
pub fn query<T: Pod>(get: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<Vec<T>> {
    let mut bytes = 0;
    get(0, null_mut(), &mut bytes)?;
    let mut values = vec![T::zeroed(); bytes.div_ceil(size_of::<T>())];
    if bytes > 0 {
        get(bytes, values.as_mut_ptr().cast(), null_mut())?;
    }
    Ok(values)
}

/// Reads one value from a `clGet*Info` function.
pub fn query_value<T: Pod>(get: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<T> {
    let mut value = T::zeroed();
    get(size_of::<T>(), (&raw mut value).cast(), null_mut())?;
    Ok(value)
}

/// Reads a string from a `clGet*Info` function.
pub fn query_text(get: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<String> {
    let bytes = query::<u8>(get)?;
    Ok(String::from_utf8_lossy(bytes.strip_suffix(&[0]).unwrap_or(&bytes)).into_owned())
}

/// The closure that the `query` functions take, for a `clGet*Info` function and its leading arguments.
macro_rules! getter {
    ($name:ident($($argument:expr),*)) => {
        // SAFETY: the handles are live, and the `query` functions pass room for `size` bytes.
        |size, value, size_ret| unsafe { try_call!($name($($argument,)* size, value, size_ret)) }
    };
}

/// One reference to an OpenCL object, released on drop.
pub struct Owned {
    handle: *mut c_void,
    release: unsafe fn(*mut c_void) -> cl_int,
}

// SAFETY: OpenCL objects may be used from any thread. `Kernel`, the exception, takes `&mut self` to be changed.
unsafe impl Send for Owned {}
// SAFETY: as for `Send`.
unsafe impl Sync for Owned {}

impl Owned {
    /// # Safety
    /// `handle` must be a reference that the caller owns and that `release` gives up.
    pub unsafe fn new(handle: *mut c_void, release: unsafe fn(*mut c_void) -> cl_int) -> Self {
        Self { handle, release }
    }

    pub fn raw(&self) -> *mut c_void {
        self.handle
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this value owns the reference.
        unsafe { (self.release)(self.handle) };
    }
}

/// Creates an object as `try_create!` does, and owns it.
macro_rules! try_own {
    ($name:ident($($argument:expr),*), $release:ident) => {
        try_create!($name($($argument),*)).map(|handle| Owned::new(handle, |handle| raw_call!($release(handle))))
    };
}

/// Lists the handles that a `clGet*IDs` function gives; `absent` is its status when there are none.
fn list(absent: cl_int, get: impl Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> Result<()>) -> Result<Vec<usize>> {
    let mut count = 0;
    match get(0, null_mut(), &mut count) {
        Err(error) if error.status == absent => return Ok(Vec::new()),
        other => other?,
    }
    let mut handles = vec![0; count as usize];
    get(count, handles.as_mut_ptr().cast(), null_mut())?;
    Ok(handles)
}

#[derive(Clone, Copy)]
pub struct Platform(usize);

impl Platform {
    pub fn all() -> Result<Vec<Self>> {
        // SAFETY: `list` passes room for `count` handles.
        let get = |count, handles, found| unsafe { try_call!(clGetPlatformIDs(count, handles, found)) };
        Ok(list(CL_PLATFORM_NOT_FOUND_KHR, get)?.into_iter().map(Self).collect())
    }

    pub fn raw(self) -> cl_platform_id {
        self.0 as cl_platform_id
    }

    pub fn text(self, name: cl_platform_info) -> Result<String> {
        query_text(getter!(clGetPlatformInfo(self.raw(), name)))
    }

    pub fn devices(self, kind: cl_device_type) -> Result<Vec<Device>> {
        // SAFETY: `list` passes room for `count` handles.
        let get = |count, handles, found| unsafe { try_call!(clGetDeviceIDs(self.raw(), kind, count, handles, found)) };
        Ok(list(CL_DEVICE_NOT_FOUND, get)?.into_iter().map(Device).collect())
    }
}

#[derive(Clone, Copy)]
pub struct Device(usize);

impl Device {
    pub fn raw(self) -> cl_device_id {
        self.0 as cl_device_id
    }

    pub fn value<T: Pod>(self, name: cl_device_info) -> Result<T> {
        query_value(getter!(clGetDeviceInfo(self.raw(), name)))
    }

    pub fn text(self, name: cl_device_info) -> Result<String> {
        query_text(getter!(clGetDeviceInfo(self.raw(), name)))
    }
}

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

pub struct Program {
    handle: Owned,
    device: Device,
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

    pub fn build(&self, options: &str) -> Result<()> {
        let options = c_string(options, "clBuildProgram", CL_INVALID_BUILD_OPTIONS)?;
        // SAFETY: the options end with a null byte, and the optional arguments are null.
        unsafe { try_call!(clBuildProgram(self.raw(), 0, null(), options.as_ptr(), None, null_mut())) }
    }

    pub fn log(&self) -> Result<String> {
        query_text(getter!(clGetProgramBuildInfo(self.raw(), self.device.raw(), CL_PROGRAM_BUILD_LOG)))
    }

    pub fn binary(&self) -> Result<Vec<u8>> {
        let mut binary = vec![0u8; query_value(getter!(clGetProgramInfo(self.raw(), CL_PROGRAM_BINARY_SIZES)))?];
        let mut places = [binary.as_mut_ptr()];
        let (size, places) = (size_of_val(&places), places.as_mut_ptr().cast());
        // SAFETY: the program has one device, and its place has the size that the runtime asked for.
        unsafe { try_call!(clGetProgramInfo(self.raw(), CL_PROGRAM_BINARIES, size, places, null_mut())) }?;
        Ok(binary)
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let names = query_text(getter!(clGetProgramInfo(self.raw(), CL_PROGRAM_KERNEL_NAMES)))?;
        Ok(names.split_terminator(';').map(str::to_owned).collect())
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let name = c_string(name, "clCreateKernel", CL_INVALID_KERNEL_NAME)?;
        // SAFETY: the name ends with a null byte.
        unsafe { try_own!(clCreateKernel(self.raw(), name.as_ptr()), clReleaseKernel) }.map(Kernel)
    }
}

/// Text with a null byte inside cannot reach `function`, so it gets the status that bad text gets there.
fn c_string(text: &str, function: &'static str, status: cl_int) -> Result<CString> {
    CString::new(text).map_err(|_| Error { function, status })
}

pub struct Kernel(Owned);

impl Kernel {
    pub fn raw(&self) -> cl_kernel {
        self.0.raw()
    }

    pub fn value<T: Pod>(&self, name: cl_kernel_info) -> Result<T> {
        query_value(getter!(clGetKernelInfo(self.raw(), name)))
    }

    pub fn argument_value<T: Pod>(&self, index: cl_uint, name: cl_kernel_arg_info) -> Result<T> {
        query_value(getter!(clGetKernelArgInfo(self.raw(), index, name)))
    }

    pub fn argument_text(&self, index: cl_uint, name: cl_kernel_arg_info) -> Result<String> {
        query_text(getter!(clGetKernelArgInfo(self.raw(), index, name)))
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
