//! Creating and querying programs.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use cruller_backend::{self as backend, ProgramKind};
use opencl_sys::*;

use crate::api::frame::call::{Code, create, status};
use crate::api::frame::info::{Info, Reply, unknown};
use crate::api::frame::pointers::{List, Out, OutList, array, required};
use crate::core::code::program::{Build, Origin, Program};
use crate::core::setup::context::Context;
use crate::core::setup::device::Device;
use crate::handle::{Handle, Object};
use crate::plain::error::{Result, ensure, error};

/// A list of the context's devices that must not be empty.
pub fn devices_of(context: &Context, devices: &List<Handle<Device>>) -> Result<Vec<Arc<Device>>> {
    let device =
        |handle: &Handle<Device>| handle.get().and_then(|device| context.check_device(&device).map(|()| device));
    devices.required("device_list")?.iter().map(device).collect()
}

pub unsafe extern "C" fn clCreateProgramWithSource(
    context: Handle<Context>,
    count: cl_uint,
    strings: *const *const c_char,
    lengths: *const usize,
    code: Code,
) -> Handle<Program> {
    // SAFETY: the API's contract.
    let (strings, lengths) = unsafe { (List::new(count, strings), array(lengths, count as usize)) };
    create("clCreateProgramWithSource", code, |call| {
        let context = call.get(context)?;
        // SAFETY: the API's contract.
        let source = unsafe { concatenate(strings.required("strings")?, lengths)? };
        Ok(Program::new(Arc::clone(&context), context.devices.clone(), Origin::Source(source)))
    })
}

/// # Safety
/// Each string must be null or hold its length. One with no length, or a length of 0, must be a C string.
unsafe fn concatenate(strings: &[*const c_char], lengths: Option<&[usize]>) -> Result<Vec<u8>> {
    let mut source = Vec::new();
    for (index, &string) in strings.iter().enumerate() {
        ensure!(!string.is_null(), CL_INVALID_VALUE, "string {index} is null");
        let length = match lengths.map_or(0, |lengths| lengths[index]) {
            // SAFETY: the caller's promise.
            0 => unsafe { CStr::from_ptr(string) }.count_bytes(),
            length => length,
        };
        source
            .try_reserve(length)
            .map_err(|_| error!(CL_OUT_OF_HOST_MEMORY, "no room for {length} bytes of source"))?;
        // SAFETY: the caller's promise.
        source.extend_from_slice(unsafe { std::slice::from_raw_parts(string.cast(), length) });
    }
    Ok(source)
}

pub unsafe extern "C" fn clCreateProgramWithBinary(
    context: Handle<Context>,
    count: cl_uint,
    devices: *const Handle<Device>,
    lengths: *const usize,
    binaries: *const *const u8,
    statuses: *mut cl_int,
    code: Code,
) -> Handle<Program> {
    // SAFETY: the API's contract.
    let (devices, lengths, binaries, statuses) = unsafe {
        (
            List::new(count, devices),
            List::new(count, lengths),
            List::new(count, binaries),
            OutList::new(count, statuses, Out::none()),
        )
    };
    create("clCreateProgramWithBinary", code, |call| {
        let context = call.get(context)?;
        let devices = devices_of(&context, &devices)?;
        let binaries = binaries.required("binaries")?.iter().zip(lengths.required("lengths")?);
        // SAFETY: the API's contract.
        let binaries = Vec::from_iter(binaries.map(|(&start, &length)| parse_binary(unsafe { array(start, length) })));
        statuses.fill(binaries.iter().map(|binary| binary.as_ref().map_or_else(|error| error.code, |_| CL_SUCCESS)));
        Ok(Program::new(context, devices, Origin::Binaries(binaries.into_iter().collect::<Result<_>>()?)))
    })
}

fn parse_binary(bytes: Option<&[u8]>) -> Result<backend::Program> {
    let bytes = bytes.filter(|bytes| !bytes.is_empty());
    let bytes = bytes.ok_or_else(|| error!(CL_INVALID_VALUE, "a binary is null or empty"))?;
    backend::Program::from_binary(bytes).map_err(|cause| error!(CL_INVALID_BINARY, "{cause}"))
}

/// Declared in `include/cruller.h`.
pub unsafe extern "C" fn clCreateProgramWithLLVMIntel(
    context: Handle<Context>,
    count: cl_uint,
    devices: *const Handle<Device>,
    file_name: *const c_char,
    code: Code,
) -> Handle<Program> {
    // SAFETY: the API's contract.
    let (devices, file_name) =
        unsafe { (List::new(count, devices), file_name.as_ref().map(|_| CStr::from_ptr(file_name))) };
    create("clCreateProgramWithLLVMIntel", code, |call| {
        let context = call.get(context)?;
        let devices = devices_of(&context, &devices)?;
        let path = Path::new(OsStr::from_bytes(required(file_name, "file_name")?.to_bytes()));
        let binaries = vec![read_llvm(path)?; devices.len()];
        Ok(Program::new(context, devices, Origin::Binaries(binaries)))
    })
}

fn read_llvm(path: &Path) -> Result<backend::Program> {
    let name = path.display();
    // Only regular files are read: opening a pipe can block for ever, and a device file can be endless.
    let is_special = path.metadata().is_ok_and(|metadata| !metadata.is_file());
    ensure!(!is_special, CL_INVALID_VALUE, "{name} is no regular file");
    let bytes = fs::read(path).map_err(|cause| error!(CL_INVALID_VALUE, "cannot read {name}: {cause}"))?;
    backend::Program::from_llvm(&bytes).map_err(|cause| error!(CL_INVALID_BINARY, "{name}: {cause}").caused_by(&cause))
}

pub unsafe extern "C" fn clGetProgramInfo(
    program: Handle<Program>,
    name: cl_program_info,
    capacity: usize,
    place: *mut c_void,
    size: Out<usize>,
) -> cl_int {
    // SAFETY: the API's contract.
    let reply = unsafe { Reply::new(capacity, place, size) };
    if name != CL_PROGRAM_BINARIES {
        return reply.answer("clGetProgramInfo", |call| query(&*call.get(program)?, name));
    }
    // This query's answer is an array of the application's own pointers, to be written through.
    status("clGetProgramInfo", |call| {
        let program = call.get(program)?;
        if reply.announce(program.devices.len() * size_of::<*mut u8>())? {
            // SAFETY: the API's contract, and `announce` has found room for a pointer for each device.
            unsafe { write_binaries(&program, place.cast()) };
        }
        Ok(())
    })
}

/// # Safety
/// `targets` must hold a pointer for each of the program's devices: null, or to room for its binary.
unsafe fn write_binaries(program: &Program, targets: *const *mut u8) {
    for (index, binary) in program.binaries().iter().enumerate() {
        // SAFETY: the caller's promise.
        unsafe {
            let target = *targets.add(index);
            if !target.is_null() {
                target.copy_from_nonoverlapping(binary.as_ptr(), binary.len());
            }
        }
    }
}

fn query(program: &Program, name: cl_program_info) -> Result<Info> {
    Ok(match name {
        CL_PROGRAM_REFERENCE_COUNT => Info::of(program.reference_count()),
        CL_PROGRAM_CONTEXT => Info::handle(&program.context),
        CL_PROGRAM_NUM_DEVICES => Info::of(program.devices.len() as cl_uint),
        CL_PROGRAM_DEVICES => Info::handles(&program.devices),
        CL_PROGRAM_SOURCE => Info::text(program.source().unwrap_or_default()),
        CL_PROGRAM_IL => Info::list(program.spirv().map_or(&[][..], |module| module.bytes())),
        CL_PROGRAM_BINARY_SIZES => Info::list(&Vec::from_iter(program.binaries().iter().map(Vec::len))),
        CL_PROGRAM_NUM_KERNELS => Info::of(program.kernel_names()?.len()),
        CL_PROGRAM_KERNEL_NAMES => Info::text(program.kernel_names()?.join(";")),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => Info::flag(false),
        _ => return Err(unknown(name)),
    })
}

pub unsafe extern "C" fn clGetProgramBuildInfo(
    program: Handle<Program>,
    device: Handle<Device>,
    name: cl_program_build_info,
    capacity: usize,
    place: *mut c_void,
    size: Out<usize>,
) -> cl_int {
    // SAFETY: the API's contract.
    let reply = unsafe { Reply::new(capacity, place, size) };
    reply.answer("clGetProgramBuildInfo", |call| query_build(call.get(program)?.build_for(&device.get()?)?, name))
}

fn query_build(build: Build, name: cl_program_build_info) -> Result<Info> {
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => Info::of(build.status),
        CL_PROGRAM_BUILD_OPTIONS => Info::text(build.options),
        CL_PROGRAM_BUILD_LOG => Info::text(build.log),
        CL_PROGRAM_BINARY_TYPE => Info::of(match build.binary.map(|binary| binary.kind()) {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(ProgramKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(ProgramKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(ProgramKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            Info::of(build.executable.map_or(0, |executable| executable.unit.data.variable_size))
        }
        _ => return Err(unknown(name)),
    })
}
