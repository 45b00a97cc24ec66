//! Creating kernels and setting their arguments.

use std::ffi::c_char;
use std::sync::Arc;

use cruller_backend::unit::{Access, Arg, ArgKind, ImageKind, spare_bytes};
use opencl_sys::*;

use crate::api::data::image::shape_of;
use crate::api::data::pipe;
use crate::api::frame::call::{Code, InContext, create, member, status};
use crate::api::frame::pointers::{Out, OutList, array, bytes_of, required, text};
use crate::core::code::kernel::{Binding, Kernel};
use crate::core::code::program::Program;
use crate::core::data::memory::Memory;
use crate::core::data::sampler::Sampler;
use crate::handle::Handle;
use crate::plain::error::{Error, Result, bail, ensure};

pub unsafe extern "C" fn clCreateKernel(program: Handle<Program>, name: *const c_char, code: Code) -> Handle<Kernel> {
    // SAFETY: the API's contract.
    let name = unsafe { text(name) };
    create("clCreateKernel", code, |call| Kernel::new(&call.get(program)?, &required(name, "kernel_name")?))
}

pub unsafe extern "C" fn clCreateKernelsInProgram(
    program: Handle<Program>,
    capacity: cl_uint,
    kernels: *mut Handle<Kernel>,
    count: Out<cl_uint>,
) -> cl_int {
    // SAFETY: the API's contract.
    let kernels = unsafe { OutList::new(capacity, kernels, count) };
    status("clCreateKernelsInProgram", |call| {
        let program = call.get(program)?;
        let names = program.kernel_names()?;
        let fits = kernels.capacity().is_none_or(|capacity| capacity >= names.len());
        ensure!(fits, CL_INVALID_VALUE, "the program has {} kernels, but there is room for {capacity}", names.len());
        let objects = names.iter().map(|name| Kernel::new(&program, name)).collect::<Result<Vec<_>>>()?;
        kernels.fill(objects.into_iter().map(Handle::publish));
        Ok(())
    })
}

pub extern "C" fn clCloneKernel(kernel: Handle<Kernel>, code: Code) -> Handle<Kernel> {
    create("clCloneKernel", code, |call| call.get(kernel)?.duplicate())
}

pub unsafe extern "C" fn clSetKernelArg(
    kernel: Handle<Kernel>,
    index: cl_uint,
    size: usize,
    value: *const u8,
) -> cl_int {
    // SAFETY: the API's contract.
    status("clSetKernelArg", |call| unsafe { set_argument(&*call.get(kernel)?, index, size, value) })
}

/// # Safety
/// `value` must be null, or hold `size` bytes.
pub unsafe fn set_argument(kernel: &Kernel, index: cl_uint, size: usize, value: *const u8) -> Result {
    let arg = kernel.arg(index)?;
    let result = match arg.kind {
        ArgKind::Local => set_local(kernel, index, arg, size, value.is_null()),
        // SAFETY: the caller's promise.
        _ => check_size(arg, size).and_then(|()| set_value(kernel, index, arg, unsafe { array(value, size) })),
    };
    result.map_err(|error| {
        let cause =
            format!("argument {index} ('{}') of kernel '{}': {}", arg.name, kernel.signature().name, error.cause);
        Error { cause, ..error }
    })
}

fn set_local(kernel: &Kernel, index: cl_uint, arg: &Arg, size: usize, value_is_null: bool) -> Result {
    ensure!(value_is_null, CL_INVALID_ARG_VALUE, "a local pointer takes a size and a null value");
    kernel.set_arg(index, Binding::Local((size as u64).saturating_add(spare_bytes(arg.local_align))), &[]);
    Ok(())
}

fn check_size(arg: &Arg, size: usize) -> Result {
    let expected = if arg.kind == ArgKind::Value { arg.size as usize } else { size_of::<Handle<Memory>>() };
    ensure!(size == expected, CL_INVALID_ARG_SIZE, "{} takes {expected} bytes, not {size}", arg.type_name);
    Ok(())
}

fn set_value(kernel: &Kernel, index: cl_uint, arg: &Arg, value: Option<&[u8]>) -> Result {
    let address = value.and_then(|bytes| bytes.try_into().ok()).map_or(0, usize::from_ne_bytes);
    match arg.kind {
        ArgKind::Buffer(_) if address == 0 => kernel.set_arg(index, Binding::Value, &0u64.to_ne_bytes()),
        ArgKind::Buffer(_) => {
            let buffer = object::<Memory>(kernel, address)?;
            buffer.check_is_buffer()?;
            kernel.set_arg(index, Binding::Memory(Arc::downgrade(&buffer)), &[]);
        }
        ArgKind::Sampler => {
            kernel.set_arg(index, Binding::Value, &object::<Sampler>(kernel, address)?.flags.to_ne_bytes())
        }
        _ if value.is_none() => bail!(CL_INVALID_ARG_VALUE, "the value is null"),
        ArgKind::Image(kind, access) => set_image(kernel, index, &object(kernel, address)?, kind, access)?,
        ArgKind::Pipe(_) => {
            let memory = object::<Memory>(kernel, address)?;
            pipe::shape_of(&memory)?;
            kernel.set_arg(index, Binding::Memory(Arc::downgrade(&memory)), &[]);
        }
        ArgKind::Value | ArgKind::Local => kernel.set_arg(index, Binding::Value, value.unwrap_or_default()),
    }
    Ok(())
}

/// An object of another context gives the same error code as an invalid handle.
fn object<T: InContext>(kernel: &Kernel, address: usize) -> Result<Arc<T>> {
    let (code, name) = T::INVALID;
    member(&kernel.program().context, Handle::from_address(address)).map_err(|error| Error { code, name, ..error })
}

fn set_image(kernel: &Kernel, index: cl_uint, memory: &Arc<Memory>, kind: ImageKind, access: Access) -> Result {
    let image = shape_of(memory)?;
    ensure!(image.kind == kind, CL_INVALID_MEM_OBJECT, "the image is of another type");
    let forbidden = match access {
        Access::ReadOnly => CL_MEM_WRITE_ONLY,
        Access::WriteOnly => CL_MEM_READ_ONLY,
        Access::ReadWrite => CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY,
    };
    ensure!(
        !memory.has(forbidden),
        CL_INVALID_ARG_VALUE,
        "the image's flags forbid the access that the kernel declares"
    );
    kernel.set_arg(index, Binding::Memory(Arc::downgrade(memory)), bytes_of(&[image.descriptor()]));
    Ok(())
}
