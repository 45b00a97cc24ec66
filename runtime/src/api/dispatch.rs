//! The table through which the loader calls every entry point.

use std::ffi::c_void;

use opencl_sys::cl_icd::cl_icd_dispatch;

use super::code::{kernel, kernel_info, kernel_pointers, program, program_build, spirv};
use super::commands::{buffer_commands, enqueue, event, image_commands, launch, mapping, queue, svm};
use super::data::{buffer, image, memory, pipe, sampler};
use super::frame::call::{release, retain};
use super::frame::info::get_info;
use super::setup::{context, device, partition, platform};
use super::{extensions, unsupported};
use crate::core::code::kernel::Kernel;
use crate::core::code::program::Program;
use crate::core::commands::event::Event;
use crate::core::commands::queue::Queue;
use crate::core::data::memory::Memory;
use crate::core::data::sampler::Sampler;
use crate::core::setup::context::Context;
use crate::core::setup::device::Device;

#[repr(transparent)]
pub struct Dispatch(pub cl_icd_dispatch);

// SAFETY: it holds only the addresses of functions.
unsafe impl Sync for Dispatch {}

/// A `cl_icd_dispatch` with the function of each slot's name in a module, or with the function after its `=`. It
/// transmutes each to its slot's type.
macro_rules! table {
    ($($module:ident: $($name:ident),+;)* [$($slot:ident = $function:expr,)*]) => {
        cl_icd_dispatch {
            $($($name: std::mem::transmute($module::$name as *const c_void),)+)*
            $($slot: std::mem::transmute($function as *const c_void),)*
        }
    };
}

// SAFETY: each function can be called with its slot's C signature. It only spells pointers as types with the same ABI,
// and leaves out trailing parameters that it ignores.
#[allow(clippy::missing_transmute_annotations, clippy::useless_transmute, reason = "each slot has its own type")]
pub static DISPATCH: Dispatch = Dispatch(unsafe {
    table! {
        buffer: clCreateBuffer, clCreateSubBuffer, clCreateBufferWithProperties;
        buffer_commands: clEnqueueReadBuffer, clEnqueueWriteBuffer, clEnqueueCopyBuffer, clEnqueueReadBufferRect,
            clEnqueueWriteBufferRect, clEnqueueCopyBufferRect, clEnqueueFillBuffer;
        context: clCreateContext, clCreateContextFromType, clSetContextDestructorCallback;
        device: clGetDeviceAndHostTimer, clGetHostTimer;
        enqueue: clEnqueueMarker, clEnqueueWaitForEvents, clEnqueueBarrier, clEnqueueMarkerWithWaitList,
            clEnqueueBarrierWithWaitList;
        event: clWaitForEvents, clGetEventProfilingInfo, clSetEventCallback, clCreateUserEvent, clSetUserEventStatus;
        extensions: clGetExtensionFunctionAddress, clGetExtensionFunctionAddressForPlatform;
        image: clCreateImage2D, clCreateImage3D, clGetSupportedImageFormats, clGetImageInfo, clCreateImage,
            clCreateImageWithProperties;
        image_commands: clEnqueueReadImage, clEnqueueWriteImage, clEnqueueCopyImage, clEnqueueCopyImageToBuffer,
            clEnqueueCopyBufferToImage, clEnqueueFillImage;
        kernel: clCreateKernel, clCreateKernelsInProgram, clSetKernelArg, clCloneKernel;
        kernel_info: clGetKernelWorkGroupInfo, clGetKernelArgInfo, clGetKernelSubGroupInfo;
        kernel_pointers: clSetKernelArgSVMPointer, clSetKernelExecInfo;
        launch: clEnqueueNDRangeKernel, clEnqueueTask, clEnqueueNativeKernel, clGetKernelSuggestedLocalWorkSize;
        mapping: clEnqueueMapBuffer, clEnqueueMapImage, clEnqueueUnmapMemObject, clEnqueueMigrateMemObjects;
        memory: clSetMemObjectDestructorCallback;
        partition: clCreateSubDevices, clRetainDevice, clReleaseDevice;
        pipe: clCreatePipe, clGetPipeInfo;
        platform: clGetPlatformInfo, clGetDeviceIDs, clUnloadCompiler, clUnloadPlatformCompiler;
        program: clCreateProgramWithSource, clCreateProgramWithBinary, clGetProgramInfo, clGetProgramBuildInfo;
        program_build: clBuildProgram, clCompileProgram, clLinkProgram;
        queue: clCreateCommandQueue, clFlush, clFinish, clCreateCommandQueueWithProperties;
        sampler: clCreateSampler, clCreateSamplerWithProperties;
        svm: clSVMAlloc, clSVMFree, clEnqueueSVMFree, clEnqueueSVMMemcpy, clEnqueueSVMMemFill, clEnqueueSVMMap,
            clEnqueueSVMUnmap, clEnqueueSVMMigrateMem;
        spirv: clCreateProgramWithIL, clSetProgramSpecializationConstant;
        unsupported: clSetCommandQueueProperty, clCreateFromGLBuffer, clCreateFromGLTexture2D, clCreateFromGLTexture3D,
            clCreateFromGLRenderbuffer, clGetGLObjectInfo, clGetGLTextureInfo, clEnqueueAcquireGLObjects,
            clEnqueueReleaseGLObjects, clCreateFromD3D10BufferKHR, clCreateFromD3D10Texture2DKHR,
            clCreateFromD3D10Texture3DKHR, clEnqueueAcquireD3D10ObjectsKHR, clEnqueueReleaseD3D10ObjectsKHR,
            clCreateEventFromGLsyncKHR, clCreateProgramWithBuiltInKernels, clCreateFromGLTexture,
            clCreateFromD3D11BufferKHR, clCreateFromD3D11Texture2DKHR, clCreateFromD3D11Texture3DKHR,
            clCreateFromDX9MediaSurfaceKHR, clEnqueueAcquireD3D11ObjectsKHR, clEnqueueReleaseD3D11ObjectsKHR,
            clEnqueueAcquireDX9MediaSurfacesKHR, clEnqueueReleaseDX9MediaSurfacesKHR, clCreateFromEGLImageKHR,
            clEnqueueAcquireEGLObjectsKHR, clEnqueueReleaseEGLObjectsKHR, clCreateEventFromEGLSyncKHR,
            clSetDefaultDeviceCommandQueue, clSetProgramReleaseCallback;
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
            clCreateSubDevicesEXT = partition::clCreateSubDevices,
            clRetainDeviceEXT = partition::clRetainDevice,
            clReleaseDeviceEXT = partition::clReleaseDevice,
            clGetDeviceIDsFromD3D11KHR = unsupported::find_graphics_devices,
            clGetDeviceIDsFromDX9MediaAdapterKHR = unsupported::find_graphics_devices,
            clGetKernelSubGroupInfoKHR = kernel_info::clGetKernelSubGroupInfo,
        ]
    }
});
