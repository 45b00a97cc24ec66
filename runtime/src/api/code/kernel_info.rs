//! Queries of kernels, their arguments, work-groups and sub-groups.

use std::ffi::c_void;

use cruller_backend::gen_ir::Space;
use cruller_backend::unit::{Access, Arg, ArgKind};
use opencl_sys::*;

use crate::api::frame::info::{Info, Query, Reply, unknown};
use crate::api::frame::pointers::{Out, array};
use crate::core::code::kernel::{Entry, Kernel};
use crate::core::code::program::Origin;
use crate::core::setup::device::Device;
use crate::device::KernelLimits;
use crate::handle::{Handle, Object};
use crate::plain::error::{Result, bail, ensure, error};

impl Query for Kernel {
    fn query(&self, name: cl_kernel_info) -> Result<Info> {
        let signature = self.signature();
        Ok(match name {
            CL_KERNEL_FUNCTION_NAME => Info::text(&signature.name),
            CL_KERNEL_NUM_ARGS => Info::of(signature.args.len() as cl_uint),
            CL_KERNEL_REFERENCE_COUNT => Info::of(self.reference_count()),
            CL_KERNEL_CONTEXT => Info::handle(&self.program().context),
            CL_KERNEL_PROGRAM => Info::handle(self.program()),
            CL_KERNEL_ATTRIBUTES if matches!(self.program().origin, Origin::Binaries(_)) => Info::text(""),
            CL_KERNEL_ATTRIBUTES => Info::text(&signature.attributes),
            _ => return Err(unknown(name)),
        })
    }
}

pub unsafe extern "C" fn clGetKernelArgInfo(
    kernel: Handle<Kernel>,
    index: cl_uint,
    name: cl_kernel_arg_info,
    capacity: usize,
    place: *mut c_void,
    size: Out<usize>,
) -> cl_int {
    // SAFETY: the API's contract.
    let reply = unsafe { Reply::new(capacity, place, size) };
    reply.answer("clGetKernelArgInfo", |call| {
        let kernel = call.get(kernel)?;
        let answer = query_arg(kernel.arg(index)?, name)?;
        let is_available = kernel.program().describes_arguments();
        ensure!(is_available, CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the source was built without -cl-kernel-arg-info");
        Ok(answer)
    })
}

fn query_arg(arg: &Arg, name: cl_kernel_arg_info) -> Result<Info> {
    Ok(match name {
        CL_KERNEL_ARG_NAME => Info::text(&arg.name),
        CL_KERNEL_ARG_TYPE_NAME => Info::text(&arg.type_name),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::of(match arg.kind {
            ArgKind::Buffer(Space::Constant) => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgKind::Buffer(_) | ArgKind::Image(..) | ArgKind::Pipe(_) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ArgKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ArgKind::Value | ArgKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::of(match arg.kind {
            ArgKind::Image(_, Access::ReadOnly) | ArgKind::Pipe(Access::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ArgKind::Image(_, Access::WriteOnly) | ArgKind::Pipe(Access::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ArgKind::Image(_, Access::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let qualifiers = [
                (arg.is_const, CL_KERNEL_ARG_TYPE_CONST),
                (arg.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
                (arg.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
                (matches!(arg.kind, ArgKind::Pipe(_)), CL_KERNEL_ARG_TYPE_PIPE),
            ];
            // The headers make this a bit field, which is wider than the constants' type here.
            Info::of(qualifiers.iter().filter(|row| row.0).map(|row| cl_bitfield::from(row.1)).sum::<cl_bitfield>())
        }
        _ => return Err(unknown(name)),
    })
}

/// Null stands for the program's only device.
fn entry(kernel: &Kernel, device: Handle<Device>) -> Result<&Entry> {
    let device = match &kernel.program().devices[..] {
        [only] if device.is_null() => only,
        _ => &device.get()?,
    };
    kernel.entry_for(device).ok_or_else(|| error!(CL_INVALID_DEVICE, "the kernel is not built for the device"))
}

pub unsafe extern "C" fn clGetKernelWorkGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_work_group_info,
    capacity: usize,
    place: *mut c_void,
    size: Out<usize>,
) -> cl_int {
    // SAFETY: the API's contract.
    let reply = unsafe { Reply::new(capacity, place, size) };
    reply.answer("clGetKernelWorkGroupInfo", |call| query_groups(&*call.get(kernel)?, device, name))
}

fn query_groups(kernel: &Kernel, device: Handle<Device>, name: cl_kernel_work_group_info) -> Result<Info> {
    let entry = entry(kernel, device)?;
    let signature = entry.signature();
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => Info::of(entry.limits.max_group_size),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            Info::list(&signature.required_group_size.unwrap_or_default().map(u64::from))
        }
        CL_KERNEL_LOCAL_MEM_SIZE => Info::of(entry.local_bytes(&kernel.arguments())),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::of(entry.limits.sub_group_size),
        CL_KERNEL_PRIVATE_MEM_SIZE => Info::of(entry.limits.private_bytes),
        // The code generator does not say what it spills.
        CL_KERNEL_SPILL_MEM_SIZE_INTEL => Info::of(0u64),
        CL_KERNEL_GLOBAL_WORK_SIZE => bail!(CL_INVALID_VALUE, "only a built-in kernel has a largest global size"),
        _ => return Err(unknown(name)),
    })
}

pub unsafe extern "C" fn clGetKernelSubGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: *const usize,
    capacity: usize,
    place: *mut c_void,
    size: Out<usize>,
) -> cl_int {
    const WORD: usize = size_of::<usize>();
    // SAFETY: the API's contract.
    let (reply, input) = unsafe { (Reply::new(capacity, place, size), array(input, input_size / WORD)) };
    let input = input.filter(|_| input_size.is_multiple_of(WORD)).unwrap_or_default();
    reply.answer("clGetKernelSubGroupInfo", |call| {
        query_sub_groups(entry(&*call.get(kernel)?, device)?, name, input, capacity / WORD)
    })
}

/// `room` is how many sizes the answer may have.
fn query_sub_groups(entry: &Entry, name: cl_kernel_sub_group_info, input: &[usize], room: usize) -> Result<Info> {
    let KernelLimits { max_group_size, sub_group_size, .. } = entry.limits;
    Ok(match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => group_items(input).map(|_| Info::of(sub_group_size))?,
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => Info::of(group_items(input)?.div_ceil(sub_group_size)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let &[count] = input else { bail!(CL_INVALID_VALUE, "the input is not one size_t") };
            // The room for the answer says how many dimensions it has.
            let dimensions = room.clamp(1, 3);
            Info::list(&local_size_for(entry, count, dimensions).unwrap_or_default()[..dimensions])
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => Info::of(max_group_size.div_ceil(sub_group_size)),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => Info::of(0usize),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
            Info::of(entry.signature().required_sub_group_size.unwrap_or(0) as usize)
        }
        _ => return Err(unknown(name)),
    })
}

fn group_items(local_size: &[usize]) -> Result<usize> {
    ensure!((1..=3).contains(&local_size.len()), CL_INVALID_VALUE, "the input is no local size of 1 to 3 dimensions");
    Ok(local_size.iter().copied().fold(1, usize::saturating_mul))
}

/// A group size that the kernel accepts, and that has `count` sub-groups.
fn local_size_for(entry: &Entry, count: usize, dimensions: usize) -> Option<[usize; 3]> {
    let KernelLimits { max_group_size, sub_group_size, .. } = entry.limits;
    let size = match entry.signature().required_group_size {
        Some(required) => required.map(|size| size as usize),
        None => [count.checked_mul(sub_group_size)?, 1, 1],
    };
    let items = group_items(&size).ok()?;
    let fits = (1..=max_group_size).contains(&items) && size[dimensions..].iter().all(|&size| size == 1);
    (fits && items.div_ceil(sub_group_size) == count).then_some(size)
}
