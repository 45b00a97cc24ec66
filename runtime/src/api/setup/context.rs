//! Creating and querying contexts. Their C callbacks become closures here, so `core` sees no C string.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use opencl_sys::*;

use crate::api::frame::call::{Code, create, status};
use crate::api::frame::info::{Info, Query, unknown};
use crate::api::frame::pointers::{List, UserData, property_list, property_pairs, required};
use crate::core::setup::context::{Context, Listener, Settings};
use crate::core::setup::device::Device;
use crate::core::setup::platform::Platform;
use crate::handle::{Handle, Object};
use crate::plain::error::{Result, bail, ensure, error};
use crate::printf;

type ErrorCallback = extern "C" fn(*const c_char, *const c_void, usize, UserData);
type PrintCallback = extern "C" fn(*const c_char, usize, usize, UserData);

const PRINTF_CALLBACK: cl_context_properties = CL_PRINTF_CALLBACK_ARM as _;
const PRINTF_BUFFER_SIZE: cl_context_properties = CL_PRINTF_BUFFERSIZE_ARM as _;

pub unsafe extern "C" fn clCreateContext(
    properties: *const cl_context_properties,
    count: cl_uint,
    devices: *const Handle<Device>,
    on_error: Option<ErrorCallback>,
    data: UserData,
    code: Code,
) -> Handle<Context> {
    create("clCreateContext", code, |_| {
        // SAFETY: the API's contract.
        let (settings, devices) = unsafe { (settings(properties, on_error, data)?, List::new(count, devices)) };
        Ok(Context::new(distinct_devices(devices.required("devices")?)?, settings))
    })
}

pub unsafe extern "C" fn clCreateContextFromType(
    properties: *const cl_context_properties,
    types: cl_device_type,
    on_error: Option<ErrorCallback>,
    data: UserData,
    code: Code,
) -> Handle<Context> {
    create("clCreateContextFromType", code, |_| {
        // SAFETY: the API's contract.
        let settings = unsafe { settings(properties, on_error, data)? };
        Ok(Context::new(Platform::get().devices(types)?, settings))
    })
}

/// A device that is listed twice counts once.
pub fn distinct_devices(handles: &[Handle<Device>]) -> Result<Vec<Arc<Device>>> {
    let mut devices = Vec::new();
    for handle in handles {
        let device = handle.get()?;
        if !devices.contains(&device) {
            devices.push(device);
        }
    }
    Ok(devices)
}

/// # Safety
/// `properties` must be as the API's contract says.
unsafe fn settings(
    properties: *const cl_context_properties,
    on_error: Option<ErrorCallback>,
    data: UserData,
) -> Result<Settings> {
    // SAFETY: the caller's promise.
    let properties = unsafe { property_list(properties) };
    let pairs = property_pairs(&properties).map_err(|error| error!(CL_INVALID_PROPERTY, "{}", error.cause))?;
    let mut on_print = None;
    for &[name, value] in pairs {
        match name {
            CL_CONTEXT_PLATFORM => drop(Handle::<Platform>::from_address(value as usize).get()?),
            CL_CONTEXT_INTEROP_USER_SYNC => {
                ensure!(
                    matches!(value, 0 | 1),
                    CL_INVALID_PROPERTY,
                    "CL_CONTEXT_INTEROP_USER_SYNC is {value}, no cl_bool"
                );
            }
            // SAFETY: `cl_arm_printf` says that the value is such a function.
            PRINTF_CALLBACK => on_print = unsafe { std::mem::transmute::<isize, Option<PrintCallback>>(value) },
            // The size has no effect, because output is written while the kernel runs.
            PRINTF_BUFFER_SIZE => {}
            _ => bail!(CL_INVALID_PROPERTY, "{name:#x} is no context property of this platform"),
        }
    }
    data.check(on_error.is_some() || on_print.is_some())?;
    let on_error = on_error.map(|callback| -> Listener {
        Box::new(move |text| callback(terminated(text).as_ptr(), std::ptr::null(), 0, data))
    });
    let on_print = on_print.map(|callback| -> printf::Callback {
        Box::new(move |text, complete| callback(terminated(text).as_ptr(), text.len(), complete.into(), data))
    });
    Ok(Settings { properties, on_error, on_print })
}

/// The text as a C string.
fn terminated(text: &[u8]) -> Vec<c_char> {
    text.iter().map(|&byte| byte as c_char).chain([0]).collect()
}

impl Query for Context {
    fn query(&self, name: cl_context_info) -> Result<Info> {
        Ok(match name {
            CL_CONTEXT_REFERENCE_COUNT => Info::of(self.reference_count()),
            CL_CONTEXT_NUM_DEVICES => Info::of(self.devices.len() as cl_uint),
            CL_CONTEXT_DEVICES => Info::handles(&self.devices),
            CL_CONTEXT_PROPERTIES => Info::list(&self.settings.properties),
            _ => return Err(unknown(name)),
        })
    }
}

pub extern "C" fn clSetContextDestructorCallback(
    context: Handle<Context>,
    callback: Option<extern "C" fn(Handle<Context>, UserData)>,
    data: UserData,
) -> cl_int {
    status("clSetContextDestructorCallback", |call| {
        let (object, callback) = (call.get(context)?, required(callback, "pfn_notify")?);
        object.destructors.push(move || callback(context, data));
        Ok(())
    })
}
