//! The table through which the loader calls every entry point, and the functions that extensions add.

use std::ffi::c_void;

use opencl_sys::cl_icd::cl_icd_dispatch;

use super::call::{release, retain};
use super::info::get_info;
use super::*;
use crate::core::context::Context;
use crate::core::event::Event;
use crate::core::kernel::Kernel;
use crate::core::memory::Memory;
use crate::core::program::Program;
use crate::core::queue::Queue;
use crate::core::sampler::Sampler;
use crate::device::Device;

#[repr(transparent)]
pub struct Dispatch(cl_icd_dispatch);

// SAFETY: it holds only the addresses of functions.
unsafe impl Sync for Dispatch {}

/// Fills each slot with the function of its name in a module, or with the function after its `=`.
macro_rules! dispatch {
    ($($module:ident: $($name:ident),+;)* [$($slot:ident = $function:expr,)*]) => {
        #[allow(clippy::missing_transmute_annotations, clippy::useless_transmute, reason = "each slot has its own type")]
        pub static DISPATCH: Dispatch = Dispatch(
            // SAFETY: each function can be called with its slot's C signature. It only spells pointers as types with the
            // same ABI, and leaves out trailing parameters that it ignores.
            unsafe {
                cl_icd_dispatch {
                    $($($name: std::mem::transmute($module::$name as *const c_void),)+)*
                    $($slot: std::mem::transmute($function as *const c_void),)*
                    // OpenCL 3.1's.
                    clGetKernelSuggestedLocalWorkSize: 0,
                }
            },
        );
    };
}

dispatch! {
    buffer: clCreateBuffer, clCreateSubBuffer, clCreateBufferWithProperties;
    buffer_commands: clEnqueueReadBuffer, clEnqueueWriteBuffer, clEnqueueCopyBuffer, clEnqueueReadBufferRect,
        clEnqueueWriteBufferRect, clEnqueueCopyBufferRect, clEnqueueFillBuffer;
    context: clCreateContext, clCreateContextFromType, clSetContextDestructorCallback;
    device: clRetainDevice, clReleaseDevice, clGetDeviceAndHostTimer, clGetHostTimer;
    enqueue: clEnqueueMarker, clEnqueueWaitForEvents, clEnqueueBarrier, clEnqueueMarkerWithWaitList,
        clEnqueueBarrierWithWaitList;
    event: clWaitForEvents, clGetEventProfilingInfo, clSetEventCallback, clCreateUserEvent, clSetUserEventStatus;
    image: clCreateImage2D, clCreateImage3D, clGetSupportedImageFormats, clGetImageInfo, clCreateImage,
        clCreateImageWithProperties;
    image_commands: clEnqueueReadImage, clEnqueueWriteImage, clEnqueueCopyImage, clEnqueueCopyImageToBuffer,
        clEnqueueCopyBufferToImage, clEnqueueFillImage;
    kernel: clCreateKernel, clCreateKernelsInProgram, clSetKernelArg, clSetKernelArgSVMPointer, clSetKernelExecInfo,
        clCloneKernel;
    kernel_info: clGetKernelWorkGroupInfo, clGetKernelArgInfo, clGetKernelSubGroupInfo;
    launch: clEnqueueNDRangeKernel, clEnqueueTask, clEnqueueNativeKernel;
    mapping: clEnqueueMapBuffer, clEnqueueMapImage, clEnqueueUnmapMemObject, clEnqueueMigrateMemObjects;
    memory: clSetMemObjectDestructorCallback;
    platform: clGetPlatformInfo, clGetDeviceIDs, clUnloadCompiler, clGetExtensionFunctionAddress,
        clUnloadPlatformCompiler, clGetExtensionFunctionAddressForPlatform;
    program: clCreateProgramWithSource, clCreateProgramWithBinary, clGetProgramInfo, clGetProgramBuildInfo;
    program_build: clBuildProgram, clCompileProgram, clLinkProgram;
    queue: clCreateCommandQueue, clFlush, clFinish, clCreateCommandQueueWithProperties;
    sampler: clCreateSampler, clCreateSamplerWithProperties;
    svm: clSVMAlloc, clSVMFree, clEnqueueSVMFree, clEnqueueSVMMemcpy, clEnqueueSVMMemFill, clEnqueueSVMMap,
        clEnqueueSVMUnmap, clEnqueueSVMMigrateMem;
    unsupported: clSetCommandQueueProperty, clCreateFromGLBuffer, clCreateFromGLTexture2D, clCreateFromGLTexture3D,
        clCreateFromGLRenderbuffer, clGetGLObjectInfo, clGetGLTextureInfo, clEnqueueAcquireGLObjects,
        clEnqueueReleaseGLObjects, clCreateFromD3D10BufferKHR, clCreateFromD3D10Texture2DKHR,
        clCreateFromD3D10Texture3DKHR, clEnqueueAcquireD3D10ObjectsKHR, clEnqueueReleaseD3D10ObjectsKHR,
        clCreateEventFromGLsyncKHR, clCreateSubDevices, clCreateProgramWithBuiltInKernels, clCreateFromGLTexture,
        clCreateFromD3D11BufferKHR, clCreateFromD3D11Texture2DKHR, clCreateFromD3D11Texture3DKHR,
        clCreateFromDX9MediaSurfaceKHR, clEnqueueAcquireD3D11ObjectsKHR, clEnqueueReleaseD3D11ObjectsKHR,
        clEnqueueAcquireDX9MediaSurfacesKHR, clEnqueueReleaseDX9MediaSurfacesKHR, clCreateFromEGLImageKHR,
        clEnqueueAcquireEGLObjectsKHR, clEnqueueReleaseEGLObjectsKHR, clCreateEventFromEGLSyncKHR, clCreatePipe,
        clGetPipeInfo, clCreateProgramWithIL, clSetDefaultDeviceCommandQueue, clSetProgramReleaseCallback,
        clSetProgramSpecializationConstant;
    [
        clGetPlatformIDs = platform::clIcdGetPlatformIDsKHR,
        clGetDeviceInfo = get_info::<Device>,
        clRetainContext = retain::<Context>,
        clReleaseContext = release::<Context>,
        clGetContextInfo = get_info::<Context>,
        clRetainCommandQueue = retain::<Queue>,
        clReleaseCommandQueue = release::<Queue>,
        clGetCommandQueueInfo = get_info::<Queue>,
        clRetainMemObject = retain::<Memory>,
        clReleaseMemObject = release::<Memory>,
        clGetMemObjectInfo = get_info::<Memory>,
        clRetainSampler = retain::<Sampler>,
        clReleaseSampler = release::<Sampler>,
        clGetSamplerInfo = get_info::<Sampler>,
        clRetainProgram = retain::<Program>,
        clReleaseProgram = release::<Program>,
        clRetainKernel = retain::<Kernel>,
        clReleaseKernel = release::<Kernel>,
        clGetKernelInfo = get_info::<Kernel>,
        clGetEventInfo = get_info::<Event>,
        clRetainEvent = retain::<Event>,
        clReleaseEvent = release::<Event>,
        clGetGLContextInfoKHR = unsupported::find_graphics_devices,
        clGetDeviceIDsFromD3D10KHR = unsupported::find_graphics_devices,
        clCreateSubDevicesEXT = unsupported::clCreateSubDevices,
        clRetainDeviceEXT = device::clRetainDevice,
        clReleaseDeviceEXT = device::clReleaseDevice,
        clGetDeviceIDsFromD3D11KHR = unsupported::find_graphics_devices,
        clGetDeviceIDsFromDX9MediaAdapterKHR = unsupported::find_graphics_devices,
        clGetKernelSubGroupInfoKHR = kernel_info::clGetKernelSubGroupInfo,
    ]
}

pub fn extension_function(name: &str) -> Option<*const c_void> {
    Some(match name {
        "clIcdGetPlatformIDsKHR" => platform::clIcdGetPlatformIDsKHR as _,
        // Some loaders look this one up here too.
        "clGetPlatformInfo" => platform::clGetPlatformInfo as _,
        "clCreateCommandQueueWithPropertiesKHR" => queue::clCreateCommandQueueWithProperties as _,
        "clGetKernelSubGroupInfoKHR" => kernel_info::clGetKernelSubGroupInfo as _,
        "clCreateProgramWithLLVMIntel" => program::clCreateProgramWithLLVMIntel as _,
        _ => return None,
    })
}
