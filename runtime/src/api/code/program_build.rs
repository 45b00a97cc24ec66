//! Building, compiling and linking. Each is done before the call returns; a callback runs at its end.

use std::ffi::{CStr, c_char};
use std::sync::Arc;

use cruller_backend::Header;
use opencl_sys::*;

use crate::api::frame::call::{Code, member, status};
use crate::api::frame::pointers::{List, UserData, required};
use crate::api::setup::context::distinct_devices;
use crate::core::code::program::{Origin, Program};
use crate::core::setup::context::Context;
use crate::core::setup::device::Device;
use crate::handle::Handle;
use crate::plain::error::{Result, error};

type Callback = Option<extern "C" fn(Handle<Program>, UserData)>;

/// Options and the names of headers hold paths, which need not be UTF-8. `None` for null.
///
/// # Safety
/// Otherwise it must point to a C string that outlives the result.
unsafe fn bytes<'a>(start: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_bytes())
}

/// The devices in the list, or `all` if there is no list.
fn chosen(devices: &List<Handle<Device>>, all: &[Arc<Device>]) -> Result<Vec<Arc<Device>>> {
    match devices.optional("device_list")? {
        [] => Ok(all.to_vec()),
        handles => distinct_devices(handles),
    }
}

/// Whether the compiler ran, as opposed to the call being refused.
fn was_attempted(result: &Result) -> bool {
    let failures =
        [CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE, CL_OUT_OF_HOST_MEMORY];
    result.as_ref().err().is_none_or(|error| failures.contains(&error.code))
}

fn notify(result: Result, program: Handle<Program>, callback: Callback, data: UserData) -> Result {
    if let Some(callback) = callback.filter(|_| was_attempted(&result)) {
        callback(program, data);
    }
    result
}

pub unsafe extern "C" fn clBuildProgram(
    handle: Handle<Program>,
    count: cl_uint,
    devices: *const Handle<Device>,
    options: *const c_char,
    callback: Callback,
    data: UserData,
) -> cl_int {
    // SAFETY: the API's contract.
    let (devices, options) = unsafe { (List::new(count, devices), bytes(options).unwrap_or_default()) };
    status("clBuildProgram", |call| {
        let program = call.get(handle)?;
        data.check(callback.is_some())?;
        notify(program.build(&chosen(&devices, &program.devices)?, options), handle, callback, data)
    })
}

pub unsafe extern "C" fn clCompileProgram(
    handle: Handle<Program>,
    count: cl_uint,
    devices: *const Handle<Device>,
    options: *const c_char,
    header_count: cl_uint,
    headers: *const Handle<Program>,
    names: *const *const c_char,
    callback: Callback,
    data: UserData,
) -> cl_int {
    // SAFETY: the API's contract.
    let (devices, options) = unsafe { (List::new(count, devices), bytes(options).unwrap_or_default()) };
    // SAFETY: the API's contract.
    let (headers, names) = unsafe { (List::new(header_count, headers), List::new(header_count, names)) };
    status("clCompileProgram", |call| {
        let program = call.get(handle)?;
        data.check(callback.is_some())?;
        let (headers, names) = (headers.optional("input_headers")?, names.optional("header_include_names")?);
        let programs = headers.iter().map(|&header| member(&program.context, header)).collect::<Result<Vec<_>>>()?;
        // SAFETY: the API's contract.
        let names = Vec::from_iter(names.iter().map(|&name| unsafe { bytes(name) }));
        let headers = names.iter().zip(&programs).map(|(&name, program)| header(name, program));
        let headers = headers.collect::<Result<Vec<_>>>()?;
        notify(program.compile(&chosen(&devices, &program.devices)?, options, &headers), handle, callback, data)
    })
}

fn header<'a>(name: Option<&'a [u8]>, program: &'a Program) -> Result<Header<'a>> {
    let name = required(name, "a header's name")?;
    let no_source = || error!(CL_INVALID_OPERATION, "header '{}' has no source", String::from_utf8_lossy(name));
    let source = program.source().ok_or_else(no_source)?;
    Ok(Header { name, source })
}

/// A link that fails still gives its program, which holds the log.
pub unsafe extern "C" fn clLinkProgram(
    context: Handle<Context>,
    count: cl_uint,
    devices: *const Handle<Device>,
    options: *const c_char,
    input_count: cl_uint,
    inputs: *const Handle<Program>,
    callback: Callback,
    data: UserData,
    code: Code,
) -> Handle<Program> {
    // SAFETY: the API's contract.
    let (devices, options, inputs) =
        unsafe { (List::new(count, devices), bytes(options).unwrap_or_default(), List::new(input_count, inputs)) };
    let mut handle = Handle::default();
    code.set(status("clLinkProgram", |call| {
        let context = call.get(context)?;
        data.check(callback.is_some())?;
        let devices = chosen(&devices, &context.devices)?;
        devices.iter().try_for_each(|device| context.check_device(device))?;
        let inputs = inputs.required("input_programs")?.iter().map(|&input| member(&context, input));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let program = Program::new(context, devices, Origin::Link);
        let result = program.link(options, &inputs);
        if was_attempted(&result) {
            handle = Handle::publish(program);
        }
        notify(result, handle, callback, data)
    }));
    handle
}
