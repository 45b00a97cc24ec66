//! Programs from SPIR-V, and what a device says of the modules that it takes.

use std::ffi::{CStr, c_void};

use cruller_backend::spirv::{Module, support};
use opencl_sys::*;

use crate::api::frame::call::{Code, create, status};
use crate::api::frame::info::Info;
use crate::api::frame::pointers::array;
use crate::core::code::program::{Origin, Program};
use crate::core::setup::context::Context;
use crate::core::setup::device::Device;
use crate::handle::Handle;
use crate::plain::error::{bail, error};

/// Of `cl_khr_spirv_queries` and OpenCL 3.1.
const CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS: cl_device_info = 0x12B9;
const CL_DEVICE_SPIRV_EXTENSIONS: cl_device_info = 0x12BA;
const CL_DEVICE_SPIRV_CAPABILITIES: cl_device_info = 0x12BB;

pub unsafe extern "C" fn clCreateProgramWithIL(
    context: Handle<Context>,
    il: *const c_void,
    length: usize,
    code: Code,
) -> Handle<Program> {
    // SAFETY: the API's contract.
    let bytes = unsafe { array(il.cast::<u8>(), length) };
    create("clCreateProgramWithIL", code, |call| {
        let context = call.get(context)?;
        let Some(bytes @ [_, ..]) = bytes else { bail!(CL_INVALID_VALUE, "il is null or empty") };
        let module = Module::parse(bytes).map_err(|cause| error!(CL_INVALID_VALUE, "{cause}"))?;
        let devices = context.devices.clone();
        Ok(Program::new(context, devices, Origin::Spirv(module)))
    })
}

pub unsafe extern "C" fn clSetProgramSpecializationConstant(
    program: Handle<Program>,
    id: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    let read = || unsafe { array(value.cast::<u8>(), size) };
    status("clSetProgramSpecializationConstant", |call| call.get(program)?.specialise(id, size, read))
}

pub fn device_query(device: &Device, name: cl_device_info) -> Option<Info> {
    let offer = || &device.environment().offer;
    Some(match name {
        CL_DEVICE_IL_VERSION => {
            Info::text(support::VERSIONS.map(|(major, minor)| format!("SPIR-V_{major}.{minor}")).join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => Info::versions(
            support::VERSIONS.map(|(major, minor)| ("SPIR-V", make_version(major.into(), minor.into(), 0))),
        ),
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => addresses(support::INSTRUCTION_SETS),
        CL_DEVICE_SPIRV_EXTENSIONS => addresses(support::extensions(offer())),
        CL_DEVICE_SPIRV_CAPABILITIES => Info::list(&Vec::from_iter(support::capabilities(offer()))),
        _ => return None,
    })
}

fn addresses(names: impl IntoIterator<Item = &'static CStr>) -> Info {
    Info::list(&Vec::from_iter(names.into_iter().map(|name| name.as_ptr().expose_provenance())))
}
