//! Device queries and timers.

use cruller_backend::cache::Key;
use cruller_backend::limits::SUB_GROUP_SIZES;
use opencl_sys::*;

use super::partition;
use super::platform::{PROFILE, VENDOR, VERSION, extension_names};
use crate::api::code::spirv;
use crate::api::data::pipe;
use crate::api::frame::call::status;
use crate::api::frame::info::{Info, Query, unknown};
use crate::api::frame::pointers::Out;
use crate::core::commands::queue::HOST_QUEUE_FLAGS;
use crate::core::data::image;
use crate::core::setup::device::Device;
use crate::core::setup::platform::Platform;
use crate::device::features;
use crate::device::host_memory::ALIGNMENT;
use crate::handle::{Handle, Object};
use crate::plain::error::{Result, ensure};
use crate::process::now;

/// Khronos has given Cruller no id. This one lies outside the PCI ids and Khronos's own.
const VENDOR_ID: cl_uint = u32::from_be_bytes(*b"CRLR");

const IEEE_754: cl_device_fp_config =
    CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
const ATOMICS: cl_device_atomic_capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

pub const UPDATABLE_FIELDS: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

/// `CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT`, and those for `double` and `half`. opencl-sys lacks these names.
const FLOAT_ATOMICS_QUERIES: [cl_device_info; 3] = [0x4231, 0x4232, 0x4233];
/// Loads and stores, additions, and minima and maxima: in global memory from bit 0, and in local memory from bit 16.
const FLOAT_ATOMICS: cl_device_fp_atomic_capabilities_ext = 0b111 | 0b111 << 16;

/// The preferred and the native vector width of a type, and the type's size.
const VECTOR_WIDTHS: [(cl_device_info, cl_device_info, u32); 7] = [
    (CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, 1),
    (CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, 2),
    (CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, 4),
    (CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, 8),
    (CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, 2),
    (CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 4),
    (CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, 8),
];

impl Query for Device {
    fn query(&self, name: cl_device_info) -> Result<Info> {
        let tables = [
            identity,
            hardware,
            limits,
            language,
            images,
            pipes,
            command_buffers,
            partition::query,
            spirv::device_query,
            absent_features,
        ];
        tables.iter().find_map(|table| table(self, name)).ok_or_else(|| unknown(name))
    }
}

fn identity(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_TYPE => Info::of(device.driver.device_type()),
        CL_DEVICE_NAME => Info::text(&device.description().name),
        CL_DEVICE_VENDOR => Info::text(VENDOR),
        CL_DEVICE_VENDOR_ID => Info::of(VENDOR_ID),
        CL_DEVICE_UUID => Info::list(&device.description().uuid),
        CL_DRIVER_UUID => Info::list(&Key::of(VERSION.as_bytes()).0),
        // Only Windows has these.
        CL_DEVICE_LUID_VALID => Info::flag(false),
        CL_DEVICE_LUID => Info::list(&[0u8; CL_LUID_SIZE_KHR]),
        CL_DEVICE_NODE_MASK => Info::of(0u32),
        CL_DEVICE_PLATFORM => Info::of(Platform::get().handle()),
        CL_DEVICE_PROFILE => Info::text(PROFILE),
        CL_DEVICE_VERSION => Info::text(VERSION),
        CL_DEVICE_NUMERIC_VERSION => Info::of(features::NUMERIC_VERSION),
        CL_DRIVER_VERSION => Info::text(env!("CARGO_PKG_VERSION")),
        // The specification requires this form. The zero date means that no version has been passed.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Info::text("v0000-01-01-00"),
        CL_DEVICE_EXTENSIONS => extension_names(device.driver.features()),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => Info::versions(device.driver.features().extensions()),
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => Info::flag(true),
        _ => return None,
    })
}

fn hardware(device: &Device, name: cl_device_info) -> Option<Info> {
    let description = || device.description();
    if let Some(&(_, native, size)) = VECTOR_WIDTHS.iter().find(|row| name == row.0 || name == row.1) {
        // Work-items fill the lanes, so scalar code is preferred.
        return Some(Info::of(if name == native { (description().vector_bytes / size).clamp(1, 16) } else { 1 }));
    }
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => Info::of(description().compute_units),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => Info::of(description().megahertz),
        CL_DEVICE_ADDRESS_BITS => Info::of(64u32),
        CL_DEVICE_ENDIAN_LITTLE | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Info::flag(true),
        CL_DEVICE_HOST_UNIFIED_MEMORY => Info::flag(device.driver.own_memory().is_none()),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Info::of(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Info::of(description().cache_line),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => Info::of(description().cache_size),
        CL_DEVICE_LOCAL_MEM_TYPE => Info::of(description().local_memory_type),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::of(description().group_size_multiple),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => Info::of(1usize),
        CL_DEVICE_SINGLE_FP_CONFIG => {
            let fma = if description().has_fma { CL_FP_FMA } else { 0 };
            Info::of(IEEE_754 | fma | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        }
        CL_DEVICE_DOUBLE_FP_CONFIG => Info::of(IEEE_754 | CL_FP_FMA),
        CL_DEVICE_HALF_FP_CONFIG => Info::of(CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST),
        _ => return None,
    })
}

fn limits(device: &Device, name: cl_device_info) -> Option<Info> {
    let limits = device.limits();
    Some(match name {
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => Info::of(3u32),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => Info::of(limits.max_group_size),
        CL_DEVICE_MAX_WORK_GROUP_SIZES => Info::list(&limits.max_item_sizes),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => Info::of(limits.max_group_size as u32 / SUB_GROUP_SIZES[0]),
        CL_DEVICE_GLOBAL_MEM_SIZE => Info::of(limits.global_memory),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => Info::of(limits.max_allocation),
        CL_DEVICE_LOCAL_MEM_SIZE => Info::of(limits.local_memory),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => Info::of(limits.max_allocation.min(64 << 20)),
        CL_DEVICE_MAX_CONSTANT_ARGS => Info::of(64u32),
        CL_DEVICE_MAX_PARAMETER_SIZE => Info::of(4096usize),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            Info::of(features::MAX_GLOBAL_VARIABLE_SIZE)
        }
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => Info::of(8 * ALIGNMENT as u32),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => Info::of(ALIGNMENT as u32),
        // Not a limit on output: a full buffer is drained.
        CL_DEVICE_PRINTF_BUFFER_SIZE => Info::of(16usize << 20),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => Info::of(HOST_QUEUE_FLAGS),
        CL_DEVICE_EXECUTION_CAPABILITIES => Info::of(limits.execution),
        CL_DEVICE_SVM_CAPABILITIES => Info::of(limits.svm),
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL => Info::of(limits.usm.host),
        CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL => Info::of(limits.usm.device),
        CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => Info::of(limits.usm.shared),
        CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => Info::of(limits.usm.system),
        _ => return None,
    })
}

fn language(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        // This query gives the newest version that includes all older ones, and 3.0 does not include 2.0.
        CL_DEVICE_OPENCL_C_VERSION => Info::text("OpenCL C 1.2 Cruller"),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => Info::of(make_version(1, 2, 0)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => Info::versions(
            [(1, 0), (1, 1), (1, 2), (3, 0), (3, 1)].map(|(major, minor)| ("OpenCL C", make_version(major, minor, 0))),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => Info::versions(device.driver.features().c_features()),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => Info::of(ATOMICS),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => Info::of(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        // 0 means the type's own size.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => Info::of(0u32),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => Info::flag(true),
        name if FLOAT_ATOMICS_QUERIES.contains(&name) => Info::of(FLOAT_ATOMICS),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => {
            Info::of(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED)
        }
        // A flag for each form. All use instructions that a kernel's own arithmetic would not get.
        #[expect(non_upper_case_globals, reason = "Khronos's name")]
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => Info::list(&[CL_TRUE; 6]),
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => Info::of(
            CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR,
        ),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => Info::list(&SUB_GROUP_SIZES.map(|size| size as usize)),
        _ => return None,
    })
}

fn command_buffers(_: &Device, name: cl_device_info) -> Option<Info> {
    Some(Info::of(match name {
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => {
            CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR
        }
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => HOST_QUEUE_FLAGS,
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => 0,
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => UPDATABLE_FIELDS,
        _ => return None,
    }))
}

fn images(_: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => Info::flag(true),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => Info::of(128u32),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => Info::of(64u32),
        CL_DEVICE_MAX_SAMPLERS => Info::of(32u32),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => Info::of(image::MAX_2D_SIDE),
        CL_DEVICE_IMAGE3D_MAX_WIDTH | CL_DEVICE_IMAGE3D_MAX_HEIGHT | CL_DEVICE_IMAGE3D_MAX_DEPTH => {
            Info::of(image::MAX_3D_SIDE)
        }
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => Info::of(image::MAX_BUFFER_PIXELS),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => Info::of(image::MAX_LAYERS),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => Info::of(1u32),
        _ => return None,
    })
}

fn pipes(device: &Device, name: cl_device_info) -> Option<Info> {
    let value = match name {
        CL_DEVICE_PIPE_SUPPORT => CL_TRUE,
        // Neither has a limit of its own.
        CL_DEVICE_MAX_PIPE_ARGS | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => 64,
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => pipe::MAX_PACKET_SIZE,
        _ => return None,
    };
    Some(Info::of(if device.driver.features().has_pipes() { value } else { 0 }))
}

/// Built-in kernels, intermediate languages and device-side queues, among others.
fn absent_features(_: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS => Info::of(0u32),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => Info::of(0u64),
        CL_DEVICE_BUILT_IN_KERNELS => Info::text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Info::list::<u8>(&[]),
        _ => return None,
    })
}

/// Profiling uses the host's clock, so the two times are one.
pub extern "C" fn clGetDeviceAndHostTimer(device: Handle<Device>, on_device: Out<u64>, on_host: Out<u64>) -> cl_int {
    status("clGetDeviceAndHostTimer", |_| read_clock(device, &[on_device, on_host]))
}

pub extern "C" fn clGetHostTimer(device: Handle<Device>, on_host: Out<u64>) -> cl_int {
    status("clGetHostTimer", |_| read_clock(device, &[on_host]))
}

fn read_clock(device: Handle<Device>, places: &[Out<u64>]) -> Result {
    device.get()?;
    ensure!(places.iter().all(Out::is_wanted), CL_INVALID_VALUE, "a timestamp's address is null");
    let time = now();
    places.iter().for_each(|place| place.set(time));
    Ok(())
}
