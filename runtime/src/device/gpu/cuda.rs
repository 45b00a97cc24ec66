//! The CUDA driver API, loaded when first needed. Only the functions that the device uses are here.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use cruller_sync::LazyLock;
use libloading::Library;
use opencl_sys::*;

use crate::plain::error::{Error, error};
use crate::process;

const LIBRARY: &str = "libcuda.so.1";

/// A context, stream, event, module, function or texture object. The driver lets any thread use them.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct Handle(usize);

impl Handle {
    /// As a kernel's parameter.
    pub fn bytes(self) -> [u8; 8] {
        self.0.to_ne_bytes()
    }
}

pub const OUT_OF_MEMORY: c_int = 2;
pub const NOT_READY: c_int = 600;
/// After these, which a kernel causes, every call in the context fails.
const FAULTS: [c_int; 8] = [700, 702, 714, 715, 716, 717, 718, 719];

pub const STREAM_NON_BLOCKING: c_uint = 1;
pub const EVENT_DISABLE_TIMING: c_uint = 2;
pub const HOST_PORTABLE: c_uint = 1;
pub const MEMHOSTALLOC_DEVICEMAP: c_uint = 2;
pub const MEM_ATTACH_GLOBAL: c_uint = 1;
pub const DEVICE_CPU: c_int = -1;
pub const RESOURCE_TYPE_PITCH2D: c_uint = 3;
pub const FILTER_MODE_LINEAR: c_uint = 1;
pub const TRSF_NORMALIZED_COORDINATES: c_uint = 2;
pub const MEMORYTYPE_UNIFIED: c_uint = 4;
pub const FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;
pub const JIT_ERROR_LOG_BUFFER: c_int = 5;
pub const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_int = 6;
pub const LAUNCH_PARAM_END: usize = 0;
pub const LAUNCH_PARAM_BUFFER_POINTER: usize = 1;
pub const LAUNCH_PARAM_BUFFER_SIZE: usize = 2;

#[derive(Clone, Copy)]
#[repr(C)]
pub enum Attribute {
    ClockKilohertz = 13,
    TextureAlignment = 14,
    Multiprocessors = 16,
    L2CacheSize = 38,
    TexturePitchAlignment = 51,
    MaxTexturePitch = 72,
    ComputeCapabilityMajor = 75,
    ComputeCapabilityMinor = 76,
    ConcurrentManagedAccess = 89,
    MaxSharedMemory = 97,
}

/// One end of a `Memcpy3d`.
#[derive(Default)]
#[repr(C)]
pub struct Memcpy3dSide {
    pub origin_and_level: [usize; 4],
    pub memory_type: c_uint,
    pub host: usize,
    pub address: usize,
    pub array_and_reserved: [usize; 2],
    pub pitch: usize,
    pub height: usize,
}

#[repr(C)]
pub struct Memcpy3d {
    pub from: Memcpy3dSide,
    pub to: Memcpy3dSide,
    pub extent: [usize; 3],
}

/// `CUDA_RESOURCE_DESC`, for rows in linear memory.
#[derive(Default, PartialEq)]
#[repr(C)]
pub struct PitchedResource {
    pub kind: c_uint,
    pub address: usize,
    pub format: c_uint,
    pub channels: c_uint,
    pub width: usize,
    pub height: usize,
    pub pitch: usize,
    pub reserved_and_flags: [usize; 12],
}

/// `CUDA_TEXTURE_DESC`.
#[derive(Default, PartialEq)]
#[repr(C)]
pub struct TextureSettings {
    pub address_modes: [c_uint; 3],
    pub filter: c_uint,
    pub flags: c_uint,
    pub mipmaps_border_and_reserved: [c_uint; 21],
}

/// A call that the driver refused.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    function: &'static str,
    code: c_int,
}

pub type Outcome<T = ()> = Result<T, Failure>;

/// Turns a failure with this code into `None`.
pub fn unless<T>(code: c_int, outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Err(failure) if failure.code == code => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Declares `Api`, with a method for each function.
macro_rules! functions {
    ($($name:ident($($param:ident: $ty:ty),*);)*) => {
        #[expect(non_snake_case, reason = "these are the driver's names")]
        pub struct Api {
            _library: Library,
            $($name: unsafe extern "C" fn($($ty),*) -> c_int,)*
        }

        #[expect(non_snake_case, clippy::too_many_arguments, reason = "these are the driver's signatures")]
        #[expect(unsafe_op_in_unsafe_fn, reason = "each function only passes its caller's promise on")]
        impl Api {
            /// # Safety
            /// The declared types must be those of the driver's header.
            unsafe fn open() -> Result<Api, libloading::Error> {
                let library = Library::new(LIBRARY)?;
                Ok(Api { $($name: *library.get(stringify!($name).as_bytes())?,)* _library: library })
            }

            $(
                /// # Safety
                /// As the driver's manual says.
                pub unsafe fn $name(&self, $($param: $ty),*) -> Outcome {
                    match (self.$name)($($param),*) {
                        0 => Ok(()),
                        code => Err(Failure { function: stringify!($name), code }),
                    }
                }
            )*
        }
    };
}

functions! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: &mut c_int);
    cuGetErrorString(code: c_int, text: &mut *const c_char);
    cuDeviceGetCount(count: &mut c_int);
    cuDeviceGet(device: &mut c_int, ordinal: c_int);
    cuDeviceGetName(name: *mut u8, capacity: c_int, device: c_int);
    cuDeviceGetUuid(uuid: &mut [u8; 16], device: c_int);
    cuDeviceGetAttribute(value: &mut c_int, attribute: Attribute, device: c_int);
    cuDeviceTotalMem_v2(bytes: &mut u64, device: c_int);
    cuCtxCreate_v2(context: &mut Handle, flags: c_uint, device: c_int);
    cuCtxPushCurrent_v2(context: Handle);
    cuCtxPopCurrent_v2(context: &mut Handle);
    cuStreamCreate(stream: &mut Handle, flags: c_uint);
    cuStreamQuery(stream: Handle);
    cuStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint);
    cuEventCreate(event: &mut Handle, flags: c_uint);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventQuery(event: Handle);
    cuEventElapsedTime(milliseconds: &mut f32, start: Handle, end: Handle);
    cuMemAlloc_v2(address: &mut usize, bytes: usize);
    cuMemFree_v2(address: usize);
    cuMemHostAlloc(address: &mut usize, bytes: usize, flags: c_uint);
    cuMemFreeHost(address: usize);
    cuMemHostRegister_v2(address: usize, bytes: usize, flags: c_uint);
    cuMemHostUnregister(address: usize);
    cuMemGetInfo_v2(free: &mut usize, total: &mut usize);
    cuMemAllocManaged(address: &mut usize, bytes: usize, flags: c_uint);
    cuMemPrefetchAsync(address: usize, bytes: usize, device: c_int, stream: Handle);
    cuMemcpyAsync(to: usize, from: usize, bytes: usize, stream: Handle);
    cuMemcpy3DAsync_v2(copy: &Memcpy3d, stream: Handle);
    cuMemsetD8Async(to: usize, value: u8, bytes: usize, stream: Handle);
    cuMemsetD32Async(to: usize, value: u32, count: usize, stream: Handle);
    cuTexObjectCreate(texture: &mut Handle, resource: &PitchedResource, settings: &TextureSettings, view: usize);
    cuTexObjectDestroy(texture: Handle);
    cuModuleLoadDataEx(module: &mut Handle, ptx: *const c_char, count: c_uint, names: *mut c_int, values: *mut usize);
    cuModuleUnload(module: Handle);
    cuModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char);
    cuFuncSetAttribute(function: Handle, attribute: c_int, value: c_int);
    cuLaunchKernel(
        function: Handle, blocks_x: c_uint, blocks_y: c_uint, blocks_z: c_uint,
        threads_x: c_uint, threads_y: c_uint, threads_z: c_uint,
        shared_bytes: c_uint, stream: Handle, params: *mut *mut c_void, extra: *mut usize
    );
}

/// The driver, started, or else the reason why there is no GPU.
pub fn api() -> Result<&'static Api, String> {
    static API: LazyLock<Result<Api, String>> = LazyLock::new(|| {
        // SAFETY: the list above follows the header, and the driver's initialisers ask nothing of the caller.
        let api = unsafe { Api::open() }.map_err(|error| format!("NVIDIA's driver could not be loaded: {error}"))?;
        process::occupy_standard_streams();
        // SAFETY: the call has no precondition.
        let started = process::without_signals(|| unsafe { api.cuInit(0) });
        if let Err(failure) = started {
            let cause = failure.to_error(&api).cause;
            // The driver may have left threads or exit handlers behind, so its code must stay.
            std::mem::forget(api);
            return Err(cause);
        }
        Ok(api)
    });
    API.as_ref().map_err(Clone::clone)
}

impl Failure {
    pub fn to_error(self, api: &Api) -> Error {
        let Failure { function, code } = self;
        let mut text = c"unknown error".as_ptr();
        // SAFETY: on success, the text is one of the driver's constant strings.
        let text = unsafe { api.cuGetErrorString(code, &mut text).map_or(c"unknown", |()| CStr::from_ptr(text)) };
        let text = text.to_string_lossy();
        if FAULTS.contains(&code) {
            error!(CL_OUT_OF_RESOURCES, "a kernel faulted, and this process can no longer use the GPU: {text}")
        } else {
            error!(CL_OUT_OF_RESOURCES, "the GPU's driver failed in {function}: {text} (CUDA error {code})")
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn descriptors_have_the_sizes_of_the_drivers() {
        assert_eq!(size_of::<super::Memcpy3d>(), 200);
        assert_eq!(size_of::<super::PitchedResource>(), 144);
        assert_eq!(size_of::<super::TextureSettings>(), 104);
    }
}
