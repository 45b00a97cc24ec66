//! Recording launches, changing them afterwards, and querying them.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;

use super::buffer::ASSERTS;
use super::record::{DispatchOut, Properties, Record, SyncPointOut, SyncPoints};
use crate::api::code::kernel::set_argument;
use crate::api::code::kernel_pointers::{set_exec_info, set_svm_pointer};
use crate::api::commands::launch::{group_size, read_sizes};
use crate::api::frame::call::{member, status};
use crate::api::frame::info::{Info, Reply, unknown};
use crate::api::frame::pointers::{List, Out, property_pairs, required};
use crate::api::setup::device::UPDATABLE_FIELDS;
use crate::core::code::kernel::Kernel;
use crate::core::code::recipe::Sizes;
use crate::core::commands::command_buffer::{CommandBuffer, Dispatch, DispatchOrigin, Recorded, Setting};
use crate::core::commands::queue::Queue;
use crate::handle::Handle;
use crate::plain::error::{Result, bail, ensure, error};

pub unsafe extern "C" fn clCommandNDRangeKernelKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: Properties,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: *const u64,
    global: *const u64,
    local: *const u64,
    waits: cl_uint,
    wait_list: SyncPoints,
    sync_point: SyncPointOut,
    dispatch: DispatchOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let record = unsafe { Record::new(buffer, queue, properties, waits, wait_list, sync_point) };
    status("clCommandNDRangeKernelKHR", |call| {
        let buffer = record.check(call)?;
        let (updatable, asserts) = read_properties(&record.properties)?;
        let kernel = member(&buffer.queue.context, kernel)?;
        // SAFETY: the API's contract.
        let (entry, sizes) =
            (kernel.entry_on(&buffer.queue.device)?, unsafe { read_sizes(dimensions, offset, global, local)? });
        let counts_groups = (asserts | buffer.asserts) & CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR != 0;
        ensure!(
            !counts_groups || sizes.local.is_some(),
            CL_INVALID_VALUE,
            "an assertion about groups needs their size"
        );

        let may_be_unset = buffer.is_mutable() && updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
        let setting =
            Setting { kernel: kernel.duplicate()?, sizes, group_size: group_size(entry, sizes)?, may_be_unset };
        // SAFETY: the API's contract.
        let index = unsafe { record.add(&buffer, Recorded::launch(&buffer.queue, setting)?)? };
        if dispatch.is_wanted() {
            dispatch.set(
                buffer.publish_dispatch(index, DispatchOrigin { kernel, properties: record.properties, updatable })?,
            );
        }
        Ok(())
    })
}

fn read_properties(
    list: &[cl_command_properties_khr],
) -> Result<(cl_mutable_dispatch_fields_khr, cl_mutable_dispatch_asserts_khr)> {
    let (mut updatable, mut asserts) = (UPDATABLE_FIELDS, 0);
    for &[name, value] in property_pairs(list)? {
        match name {
            CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR if value & !UPDATABLE_FIELDS == 0 => updatable = value,
            CL_MUTABLE_DISPATCH_ASSERTS_KHR if value & !ASSERTS == 0 => asserts = value,
            _ => bail!(CL_INVALID_VALUE, "{name:#x} with value {value:#x} is no property of a launch"),
        }
    }
    Ok((updatable, asserts))
}

/// Every change is made on a copy first, so an error leaves all commands as they were.
pub unsafe extern "C" fn clUpdateMutableCommandsKHR(
    buffer: Handle<CommandBuffer>,
    count: cl_uint,
    kinds: *const cl_command_buffer_update_type_khr,
    configs: *const Option<&cl_mutable_dispatch_config_khr>,
) -> cl_int {
    // SAFETY: the API's contract.
    let (kinds, configs) = unsafe { (List::new(count, kinds), List::new(count, configs)) };
    status("clUpdateMutableCommandsKHR", |call| {
        let buffer = call.get(buffer)?;
        ensure!(buffer.is_finalized(), CL_INVALID_OPERATION, "the command buffer has not been finalized");
        ensure!(buffer.is_mutable(), CL_INVALID_OPERATION, "the command buffer lacks CL_COMMAND_BUFFER_MUTABLE_KHR");
        let mut settings = BTreeMap::new();
        for (&kind, &config) in kinds.optional("config_types")?.iter().zip(configs.optional("configs")?) {
            let is_known = kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
            ensure!(is_known, CL_INVALID_VALUE, "{kind:#x} is no type of update");
            let config = required(config, "an element of configs")?;
            let dispatch = Handle::<Dispatch>::from_address(config.command as usize).get()?;
            let is_own = dispatch.buffer.as_ptr() == Arc::as_ptr(&buffer);
            ensure!(is_own, CL_INVALID_MUTABLE_COMMAND_KHR, "the command is of another command buffer");
            let old = settings.remove(&dispatch.index).unwrap_or_else(|| buffer.setting_of(&dispatch));
            // SAFETY: the API's contract.
            settings.insert(dispatch.index, unsafe { changed(&buffer.queue, old, dispatch.origin.updatable, config)? });
        }
        let changes =
            settings.into_iter().map(|(index, setting)| Ok((index, Recorded::launch(&buffer.queue, setting)?)));
        // SAFETY: the API's contract.
        unsafe { buffer.update(changes.collect::<Result<_>>()?) };
        Ok(())
    })
}

/// # Safety
/// The pointers in `config` must be as the API's contract says.
unsafe fn changed(
    queue: &Queue,
    old: Setting,
    updatable: cl_mutable_dispatch_fields_khr,
    config: &cl_mutable_dispatch_config_khr,
) -> Result<Setting> {
    for (field, name, is_given) in [
        (CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "global offset", !config.global_work_offset.is_null()),
        (CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "global size", !config.global_work_size.is_null()),
        (CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "local size", !config.local_work_size.is_null()),
        (CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, "arguments", config.num_args > 0 || config.num_svm_args > 0),
        (CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "execution information", config.num_exec_infos > 0),
    ] {
        ensure!(!is_given || updatable & field != 0, CL_INVALID_OPERATION, "the command's {name} cannot be updated");
    }
    // SAFETY: the caller's promise.
    let (sizes, kernel) = unsafe { (changed_sizes(old.sizes, config)?, changed_kernel(&old.kernel, config)?) };
    let group_size = group_size(kernel.entry_on(&queue.device)?, sizes)?;
    let is_uniform = |sizes: Sizes| {
        sizes.local.is_none_or(|local| (0..3).all(|axis| sizes.global[axis].is_multiple_of(local[axis])))
    };
    ensure!(
        is_uniform(sizes) == is_uniform(old.sizes),
        CL_INVALID_OPERATION,
        "the update changes whether groups are uniform"
    );
    Ok(Setting { kernel, sizes, group_size, ..old })
}

/// # Safety
/// As for `changed`.
unsafe fn changed_sizes(old: Sizes, config: &cl_mutable_dispatch_config_khr) -> Result<Sizes> {
    let (dimensions, wanted) = (old.dimensions, config.work_dim);
    ensure!(
        [0, dimensions].contains(&wanted),
        CL_INVALID_OPERATION,
        "work_dim {wanted} is not the recorded {dimensions}"
    );
    let [offset, global, local] = [config.global_work_offset, config.global_work_size, config.local_work_size];
    // SAFETY: the caller's promise.
    let new = unsafe { read_sizes(dimensions, offset.cast(), global.cast(), local.cast())? };
    Ok(Sizes {
        dimensions,
        offset: if offset.is_null() { old.offset } else { new.offset },
        global: if global.is_null() { old.global } else { new.global },
        local: new.local.or(old.local),
    })
}

/// # Safety
/// As for `changed`.
unsafe fn changed_kernel(old: &Kernel, config: &cl_mutable_dispatch_config_khr) -> Result<Arc<Kernel>> {
    let kernel = old.duplicate()?;
    // SAFETY: the caller's promise.
    unsafe {
        for arg in List::new(config.num_args, config.arg_list).optional("arg_list")? {
            set_argument(&kernel, arg.arg_index, arg.arg_size, arg.arg_value.cast())?;
        }
        for arg in List::new(config.num_svm_args, config.arg_svm_list).optional("arg_svm_list")? {
            set_svm_pointer(&kernel, arg.arg_index, arg.arg_value as usize)?;
        }
        for info in List::new(config.num_exec_infos, config.exec_info_list).optional("exec_info_list")? {
            set_exec_info(&kernel, info.param_name, info.param_value_size, info.param_value)?;
        }
    }
    Ok(kernel)
}

pub unsafe extern "C" fn clGetMutableCommandInfoKHR(
    dispatch: Handle<Dispatch>,
    name: cl_mutable_command_info_khr,
    capacity: usize,
    place: *mut c_void,
    size: Out<usize>,
) -> cl_int {
    // SAFETY: the API's contract.
    let reply = unsafe { Reply::new(capacity, place, size) };
    reply.answer("clGetMutableCommandInfoKHR", |_| query(&*dispatch.get()?, name))
}

fn query(dispatch: &Dispatch, name: cl_mutable_command_info_khr) -> Result<Info> {
    let released = || error!(CL_INVALID_MUTABLE_COMMAND_KHR, "the command's buffer has been released");
    let buffer = dispatch.buffer.upgrade().ok_or_else(released)?;
    let Sizes { dimensions, offset, global, local } = buffer.setting_of(dispatch).sizes;
    let sizes = |sizes: [u64; 3]| Info::list(&sizes[..dimensions as usize]);
    Ok(match name {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => Info::handle(&buffer.queue),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => Info::handle(&buffer),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => Info::of(CL_COMMAND_NDRANGE_KERNEL),
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => Info::list(&dispatch.origin.properties),
        CL_MUTABLE_DISPATCH_KERNEL_KHR => Info::handle(&dispatch.origin.kernel),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => Info::of(dimensions),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => sizes(offset),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => sizes(global),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => sizes(local.unwrap_or_default()),
        _ => return Err(unknown(name)),
    })
}
