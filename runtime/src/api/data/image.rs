//! Creating and querying images.

use std::ffi::c_void;
use std::sync::Arc;

use cruller_backend::unit::ImageKind;
use opencl_sys::*;

use super::memory::{allocate, check_flags, check_host_pointer, check_properties, view_flags};
use crate::api::frame::call::{Code, create, member, status};
use crate::api::frame::info::{Info, Reply, unknown};
use crate::api::frame::pointers::{Out, OutList, property_list};
use crate::core::data::format::Format;
use crate::core::data::image::{
    IMAGE_TYPES, Image, MAX_2D_SIDE, MAX_3D_SIDE, MAX_BUFFER_PIXELS, MAX_LAYERS, MAX_PITCH,
};
use crate::core::data::memory::Memory;
use crate::core::data::storage::Intent;
use crate::core::setup::context::Context;
use crate::device::cpu;
use crate::handle::Handle;
use crate::plain::error::{Error, Result, bail, ensure, error};
use crate::plain::region::Window;

pub fn shape_of(memory: &Memory) -> Result<Image> {
    memory.image.ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "{} is given where an image is needed", memory.noun()))
}

fn kind_of(image_type: cl_mem_object_type) -> Option<ImageKind> {
    IMAGE_TYPES.iter().find(|row| row.0 == image_type).map(|row| row.1)
}

/// The largest width, height, depth and number of layers. 0 marks a size that the kind does not have.
fn largest_sizes(kind: ImageKind) -> [usize; 4] {
    match kind {
        ImageKind::D1 => [MAX_2D_SIDE, 0, 0, 0],
        ImageKind::D1Array => [MAX_2D_SIDE, 0, 0, MAX_LAYERS],
        ImageKind::D1Buffer => [MAX_BUFFER_PIXELS, 0, 0, 0],
        ImageKind::D2 => [MAX_2D_SIDE, MAX_2D_SIDE, 0, 0],
        ImageKind::D2Array => [MAX_2D_SIDE, MAX_2D_SIDE, 0, MAX_LAYERS],
        ImageKind::D3 => [MAX_3D_SIDE, MAX_3D_SIDE, MAX_3D_SIDE, 0],
    }
}

/// Checks a descriptor's sizes and pitches. Only an image with memory to describe may have pitches.
fn shape(format: Format, descriptor: &cl_image_desc, has_memory: bool) -> Result<Image> {
    let image_type = descriptor.image_type;
    let kind =
        kind_of(image_type).ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "{image_type:#x} is no image type"))?;
    let is_plain = descriptor.num_mip_levels == 0 && descriptor.num_samples == 0;
    ensure!(is_plain, CL_INVALID_IMAGE_DESCRIPTOR, "mipmaps and multisampling are not supported");

    let mut sizes =
        [descriptor.image_width, descriptor.image_height, descriptor.image_depth, descriptor.image_array_size];
    for ((size, largest), name) in
        sizes.iter_mut().zip(largest_sizes(kind)).zip(["width", "height", "depth", "array size"])
    {
        if largest == 0 {
            *size = 0;
        } else {
            ensure!(*size > 0, CL_INVALID_IMAGE_DESCRIPTOR, "the image's {name} is 0");
            ensure!(*size <= largest, CL_INVALID_IMAGE_SIZE, "the image's {name} is {size}, over {largest}");
        }
    }
    let [width, height, depth, layers] = sizes;

    let pitch = |given: usize, unit: usize, count: usize, name: &str| {
        let least = unit * count.max(1);
        ensure!(given == 0 || has_memory, CL_INVALID_IMAGE_DESCRIPTOR, "a {name} pitch is given, but no host_ptr");
        let is_valid = given == 0 || (given >= least && given.is_multiple_of(unit));
        ensure!(
            is_valid,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "{name} pitch {given} is under {least}, or no multiple of {unit}"
        );
        let pitch = given.max(least);
        ensure!(pitch <= MAX_PITCH, CL_INVALID_IMAGE_SIZE, "a {name} of {pitch} bytes is larger than any memory");
        Ok(pitch)
    };
    let row_pitch = pitch(descriptor.image_row_pitch, format.pixel_size(), width, "row")?;
    let slice_pitch =
        pitch(if depth + layers > 0 { descriptor.image_slice_pitch } else { 0 }, row_pitch, height, "slice")?;
    Ok(Image { kind, format, width, height, depth, layers, row_pitch, given_row_pitch: row_pitch, slice_pitch })
}

/// An image over a buffer's bytes.
fn view(context: &Arc<Context>, buffer: Handle<Memory>, flags: cl_mem_flags, image: &Image) -> Result<Memory> {
    let may_share = matches!(image.kind, ImageKind::D1Buffer | ImageKind::D2);
    ensure!(may_share, CL_INVALID_IMAGE_DESCRIPTOR, "only a 1D buffer image or a 2D image can be made from a buffer");
    let buffer = member(context, buffer).map_err(|error| error!(CL_INVALID_IMAGE_DESCRIPTOR, "{}", error.cause))?;
    ensure!(buffer.pipe.is_none(), CL_INVALID_IMAGE_DESCRIPTOR, "mem_object is a pipe");
    let is_compatible = buffer.image.is_none_or(|other| other.as_given() == *image && other.kind == ImageKind::D2);
    ensure!(is_compatible, CL_INVALID_IMAGE_DESCRIPTOR, "mem_object is an image of another type, size or format");
    let image = buffer.image.unwrap_or(*image);
    let (needed, size) = (image.bytes(), buffer.size);
    ensure!(needed <= size, CL_INVALID_IMAGE_SIZE, "the image takes {needed} bytes, but its buffer has {size}");
    let is_aligned = buffer.host_address().is_multiple_of(image.format.pixel_size());
    ensure!(is_aligned, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the buffer's host pointer is not aligned to a pixel");
    let mut view = buffer.view(view_flags(&buffer, flags)?, 0, needed);
    view.image = Some(image);
    Ok(view)
}

/// An image with storage of its own. Where only GPUs use it, and the application does not own that storage, its rows
/// are padded for their texture units.
///
/// # Safety
/// `host` must have passed `check_host_pointer`. If it is not null, it must hold `given` for as long as `flags` needs.
unsafe fn with_storage(context: Arc<Context>, flags: cl_mem_flags, given: Image, host: *mut c_void) -> Result<Memory> {
    let may_pad = context.has_only_gpus() && flags & CL_MEM_USE_HOST_PTR == 0;
    let image = if may_pad { given.padded_for_textures() } else { given };
    let as_it_is = if image == given { host } else { std::ptr::null_mut() };
    // SAFETY: the caller's promise.
    let mut memory = unsafe { allocate(context, flags, image.bytes(), as_it_is)? };
    if as_it_is != host {
        memory.move_to_host(Intent::Replace)?;
        let rows = |image: Image, start| Window { start, ..image.window([0; 3]) };
        let (from, to) = (rows(given, host as usize), rows(image, memory.host_address()));
        // SAFETY: each holds the image in its own layout, and the target is new.
        unsafe { cpu::copy(from, to, image.extent(image.bounds()))? };
    }
    memory.image = Some(image);
    Ok(memory)
}

/// # Safety
/// `host` must be as the API's contract says.
unsafe fn new_image(
    context: Arc<Context>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    format: Option<&cl_image_format>,
    descriptor: Option<&cl_image_desc>,
    host: *mut c_void,
) -> Result<Arc<Memory>> {
    check_properties(&properties)?;
    check_flags(flags)?;
    let Some(&format) = format else { bail!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null") };
    let Some(descriptor) = descriptor else { bail!(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is null") };
    let buffer = Handle::from_address(descriptor.buffer as usize);
    let image = shape(Format::new(format)?, descriptor, !host.is_null() || !buffer.is_null())?;
    let mut memory = if buffer.is_null() && image.kind != ImageKind::D1Buffer {
        check_host_pointer(flags, host)?;
        let (size, limit) = (image.bytes(), context.max_allocation());
        ensure!(size <= limit, CL_INVALID_IMAGE_SIZE, "the image takes {size} bytes, over {limit}");
        // SAFETY: the caller's promise, and the check above.
        unsafe { with_storage(context, flags, image, host)? }
    } else {
        let view = view(&context, buffer, flags, &image)?;
        check_host_pointer(flags, host)?;
        view
    };
    memory.properties = properties;
    Ok(Arc::new(memory))
}

pub unsafe extern "C" fn clCreateImage(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: Option<&cl_image_format>,
    descriptor: Option<&cl_image_desc>,
    host: *mut c_void,
    code: Code,
) -> Handle<Memory> {
    // SAFETY: the API's contract.
    create("clCreateImage", code, |call| unsafe {
        new_image(call.get(context)?, Vec::new(), flags, format, descriptor, host)
    })
}

pub unsafe extern "C" fn clCreateImageWithProperties(
    context: Handle<Context>,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    format: Option<&cl_image_format>,
    descriptor: Option<&cl_image_desc>,
    host: *mut c_void,
    code: Code,
) -> Handle<Memory> {
    // SAFETY: the API's contract.
    create("clCreateImageWithProperties", code, |call| unsafe {
        new_image(call.get(context)?, property_list(properties), flags, format, descriptor, host)
    })
}

fn descriptor(image_type: cl_mem_object_type, sizes: [usize; 3], pitches: [usize; 2]) -> cl_image_desc {
    cl_image_desc {
        image_type,
        image_width: sizes[0],
        image_height: sizes[1],
        image_depth: sizes[2],
        image_array_size: 0,
        image_row_pitch: pitches[0],
        image_slice_pitch: pitches[1],
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    }
}

/// OpenCL 1.1's calls take no descriptor, so they report a bad one as `CL_INVALID_IMAGE_SIZE`.
fn as_size_error(error: Error) -> Error {
    if error.code == CL_INVALID_IMAGE_DESCRIPTOR { error!(CL_INVALID_IMAGE_SIZE, "{}", error.cause) } else { error }
}

pub unsafe extern "C" fn clCreateImage2D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: Option<&cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: *mut c_void,
    code: Code,
) -> Handle<Memory> {
    let descriptor = descriptor(CL_MEM_OBJECT_IMAGE2D, [width, height, 0], [row_pitch, 0]);
    create("clCreateImage2D", code, |call| {
        // SAFETY: the API's contract.
        unsafe { new_image(call.get(context)?, Vec::new(), flags, format, Some(&descriptor), host) }
            .map_err(as_size_error)
    })
}

pub unsafe extern "C" fn clCreateImage3D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: Option<&cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: *mut c_void,
    code: Code,
) -> Handle<Memory> {
    let descriptor = descriptor(CL_MEM_OBJECT_IMAGE3D, [width, height, depth], [row_pitch, slice_pitch]);
    create("clCreateImage3D", code, |call| {
        // SAFETY: the API's contract.
        unsafe { new_image(call.get(context)?, Vec::new(), flags, format, Some(&descriptor), host) }
            .map_err(as_size_error)
    })
}

pub unsafe extern "C" fn clGetSupportedImageFormats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    capacity: cl_uint,
    formats: *mut cl_image_format,
    count: Out<cl_uint>,
) -> cl_int {
    // SAFETY: the API's contract.
    let formats = unsafe { OutList::new(capacity, formats, count) };
    status("clGetSupportedImageFormats", |call| {
        call.get(context)?;
        check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
        ensure!(kind_of(image_type).is_some(), CL_INVALID_VALUE, "{image_type:#x} is no image type");
        formats.check_capacity()?;
        formats.fill(Vec::from_iter(Format::all().map(Format::to_cl)).into_iter());
        Ok(())
    })
}

pub unsafe extern "C" fn clGetImageInfo(
    memory: Handle<Memory>,
    name: cl_image_info,
    capacity: usize,
    place: *mut c_void,
    size: Out<usize>,
) -> cl_int {
    // SAFETY: the API's contract.
    let reply = unsafe { Reply::new(capacity, place, size) };
    reply.answer("clGetImageInfo", |call| query(&*call.get(memory)?, name))
}

fn query(memory: &Memory, name: cl_image_info) -> Result<Info> {
    let image = shape_of(memory)?;
    Ok(match name {
        CL_IMAGE_FORMAT => Info::of(image.format.to_cl()),
        CL_IMAGE_ELEMENT_SIZE => Info::of(image.format.pixel_size()),
        CL_IMAGE_ROW_PITCH => Info::of(image.given_row_pitch),
        CL_IMAGE_SLICE_PITCH => Info::of(image.reported_slice_pitch()),
        CL_IMAGE_WIDTH => Info::of(image.width),
        CL_IMAGE_HEIGHT => Info::of(image.height),
        CL_IMAGE_DEPTH => Info::of(image.depth),
        CL_IMAGE_ARRAY_SIZE => Info::of(image.layers),
        CL_IMAGE_BUFFER => Info::handle(memory.parent.as_ref()),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Info::of(0u32),
        _ => return Err(unknown(name)),
    })
}
