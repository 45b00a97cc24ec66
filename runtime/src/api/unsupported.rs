//! Entry points of features that Cruller lacks. Each gives the error that OpenCL 3.1 specifies for that.

use std::ffi::{c_char, c_void};

use opencl_sys::*;

use super::code::program::devices_of;
use super::frame::call::{Code, InContext, status, value};
use super::frame::pointers::List;
use crate::core::code::program::Program;
use crate::core::commands::queue::Queue;
use crate::core::data::memory::Memory;
use crate::core::setup::context::Context;
use crate::core::setup::device::Device;
use crate::handle::Handle;
use crate::plain::error::{bail, error};

/// Checks the call's first argument, and then refuses it.
fn refuse<T: InContext>(name: &str, object: Handle<T>, feature: &str) -> cl_int {
    status(name, |call| call.get(object).and(Err(error!(CL_INVALID_OPERATION, "{feature} is not supported"))))
}

/// Entry points that return a code. In the C calling convention, they need not declare arguments that they ignore.
macro_rules! refuse_with_status {
    ($($feature:literal: $($name:ident($object:ty)),+;)*) => {
        $($(pub extern "C" fn $name(object: Handle<$object>) -> cl_int {
            refuse(stringify!($name), object, $feature)
        })+)*
    };
}

/// Entry points that return an object. They take a context, the listed arguments, and a place for the code.
macro_rules! refuse_with_null {
    ($($feature:literal: $($name:ident($($argument:ty),*)),+;)*) => {
        $($(pub extern "C" fn $name(context: Handle<Context>, $(_: $argument,)* code: Code) -> usize {
            code.set(refuse(stringify!($name), context, $feature));
            0
        })+)*
    };
}

type Pointer = *const c_void;

refuse_with_status! {
    "changing a queue's properties": clSetCommandQueueProperty(Queue);
    "device-side enqueue": clSetDefaultDeviceCommandQueue(Context);
    "running code at a program's release": clSetProgramReleaseCallback(Program);
    "sharing with OpenGL": clGetGLObjectInfo(Memory), clGetGLTextureInfo(Memory), clEnqueueAcquireGLObjects(Queue),
        clEnqueueReleaseGLObjects(Queue);
    "sharing with EGL": clEnqueueAcquireEGLObjectsKHR(Queue), clEnqueueReleaseEGLObjectsKHR(Queue);
    "sharing with Direct3D": clEnqueueAcquireD3D10ObjectsKHR(Queue), clEnqueueReleaseD3D10ObjectsKHR(Queue),
        clEnqueueAcquireD3D11ObjectsKHR(Queue), clEnqueueReleaseD3D11ObjectsKHR(Queue),
        clEnqueueAcquireDX9MediaSurfacesKHR(Queue), clEnqueueReleaseDX9MediaSurfacesKHR(Queue);
}

refuse_with_null! {
    "sharing with OpenGL": clCreateFromGLBuffer(cl_mem_flags, cl_uint), clCreateFromGLRenderbuffer(cl_mem_flags, cl_uint),
        clCreateFromGLTexture(cl_mem_flags, cl_uint, cl_int, cl_uint),
        clCreateFromGLTexture2D(cl_mem_flags, cl_uint, cl_int, cl_uint),
        clCreateFromGLTexture3D(cl_mem_flags, cl_uint, cl_int, cl_uint), clCreateEventFromGLsyncKHR(Pointer);
    "sharing with EGL": clCreateFromEGLImageKHR(Pointer, Pointer, cl_mem_flags, Pointer),
        clCreateEventFromEGLSyncKHR(Pointer, Pointer);
    "sharing with Direct3D": clCreateFromD3D10BufferKHR(cl_mem_flags, Pointer),
        clCreateFromD3D10Texture2DKHR(cl_mem_flags, Pointer, cl_uint),
        clCreateFromD3D10Texture3DKHR(cl_mem_flags, Pointer, cl_uint), clCreateFromD3D11BufferKHR(cl_mem_flags, Pointer),
        clCreateFromD3D11Texture2DKHR(cl_mem_flags, Pointer, cl_uint),
        clCreateFromD3D11Texture3DKHR(cl_mem_flags, Pointer, cl_uint),
        clCreateFromDX9MediaSurfaceKHR(cl_mem_flags, cl_uint, Pointer, cl_uint);
}

/// The entry point for all queries of the devices that a graphics API can share.
pub extern "C" fn find_graphics_devices() -> cl_int {
    status("a query of graphics devices", |_| {
        bail!(CL_INVALID_OPERATION, "sharing with graphics APIs is not supported")
    })
}

pub unsafe extern "C" fn clCreateProgramWithBuiltInKernels(
    context: Handle<Context>,
    count: cl_uint,
    devices: *const Handle<Device>,
    _names: *const c_char,
    code: Code,
) -> usize {
    // SAFETY: the API's contract.
    let devices = unsafe { List::new(count, devices) };
    value("clCreateProgramWithBuiltInKernels", code, |call| {
        devices_of(&*call.get(context)?, &devices)?;
        bail!(CL_INVALID_VALUE, "the devices have no built-in kernels")
    })
}
