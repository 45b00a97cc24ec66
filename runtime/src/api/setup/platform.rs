//! The platform, and the symbols through which the loader finds it.

use std::ffi::c_void;

use opencl_sys::*;

use crate::api::frame::call::status;
use crate::api::frame::info::{Info, Reply, unknown};
use crate::api::frame::pointers::{Out, OutList};
use crate::core::setup::device::Device;
use crate::core::setup::platform::Platform;
use crate::device::features::{Features, NUMERIC_VERSION};
use crate::handle::{Handle, Object};
use crate::plain::error::Result;

pub const VENDOR: &str = "Cruller";
pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.1 Cruller ", env!("CARGO_PKG_VERSION"));

pub fn extension_names(features: Features) -> Info {
    Info::text(Vec::from_iter(features.extensions().map(|(name, _)| name)).join(" "))
}

/// Null stands for the only platform.
fn check(platform: Handle<Platform>) -> Result<&'static Platform> {
    let only = Platform::get();
    if platform.is_null() { Ok(only) } else { platform.get().map(|_| only) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    capacity: cl_uint,
    platforms: *mut Handle<Platform>,
    count: Out<cl_uint>,
) -> cl_int {
    // SAFETY: the API's contract.
    let platforms = unsafe { OutList::new(capacity, platforms, count) };
    status("clGetPlatformIDs", |_| {
        platforms.check_wanted()?;
        platforms.fill([Platform::get().handle()].into_iter());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetPlatformInfo(
    platform: Handle<Platform>,
    name: cl_platform_info,
    capacity: usize,
    place: *mut c_void,
    size: Out<usize>,
) -> cl_int {
    // SAFETY: the API's contract.
    let reply = unsafe { Reply::new(capacity, place, size) };
    reply.answer("clGetPlatformInfo", |_| check(platform).and_then(|_| query(name)))
}

fn query(name: cl_platform_info) -> Result<Info> {
    Ok(match name {
        CL_PLATFORM_PROFILE => Info::text(PROFILE),
        CL_PLATFORM_VERSION => Info::text(VERSION),
        CL_PLATFORM_NUMERIC_VERSION => Info::of(NUMERIC_VERSION),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => Info::text(VENDOR),
        CL_PLATFORM_EXTENSIONS => extension_names(Features::PLATFORM),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => Info::versions(Features::PLATFORM.extensions()),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => Info::of(1u64),
        CL_PLATFORM_ICD_SUFFIX_KHR => Info::text("CRULLER"),
        _ => return Err(unknown(name)),
    })
}

pub unsafe extern "C" fn clGetDeviceIDs(
    platform: Handle<Platform>,
    types: cl_device_type,
    capacity: cl_uint,
    devices: *mut Handle<Device>,
    count: Out<cl_uint>,
) -> cl_int {
    // Some applications read the count without looking at the error.
    count.set(0);
    // SAFETY: the API's contract.
    let devices = unsafe { OutList::new(capacity, devices, count) };
    status("clGetDeviceIDs", |_| {
        let platform = check(platform)?;
        devices.check_wanted()?;
        devices.fill(platform.devices(types)?.iter().map(|device| device.handle()));
        Ok(())
    })
}

/// A hint, and there is nothing to unload.
pub extern "C" fn clUnloadPlatformCompiler(platform: Handle<Platform>) -> cl_int {
    status("clUnloadPlatformCompiler", |_| platform.get().map(drop))
}

pub extern "C" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}
