//! Reading, writing, copying and filling images.

use std::ffi::c_void;
use std::sync::Arc;

use cruller_backend::unit::ImageKind;
use opencl_sys::*;

use super::enqueue::{Enqueue, EventOut, Order, WaitList};
use super::transfer::{Triple, copy, host_side, nonempty_region, packed_side, pitched, read, write};
use crate::api::data::image::shape_of;
use crate::api::frame::pointers::required;
use crate::core::commands::queue::Queue;
use crate::core::commands::work::{Side, Work};
use crate::core::data::image::Image;
use crate::core::data::memory::Memory;
use crate::handle::Handle;
use crate::plain::error::{Result, ensure};
use crate::plain::region::Extent;

/// A box of pixels that lies in its image.
pub struct Pixels {
    pub image: Image,
    pub side: Side,
    pub extent: Extent,
}

impl Pixels {
    pub fn new(memory: Arc<Memory>, origin: Triple, region: Triple) -> Result<Self> {
        let image = shape_of(&memory)?;
        let (origin, region, bounds) = (*required(origin, "an origin")?, nonempty_region(region)?, image.bounds());
        let fits = (0..3).all(|axis| origin[axis].checked_add(region[axis]).is_some_and(|end| end <= bounds[axis]));
        ensure!(fits, CL_INVALID_VALUE, "region {region:?} at {origin:?} does not fit in an image of {bounds:?}");
        Ok(Self {
            image,
            side: Side { memory: Some(memory), window: image.window(origin) },
            extent: image.extent(region),
        })
    }

    /// The same box in the application's memory.
    ///
    /// # Safety
    /// As for `host_side`.
    unsafe fn on_host(&self, host: *const c_void, row_pitch: usize, slice_pitch: usize) -> Result<Side> {
        let window = pitched(row_pitch, if self.image.has_slices() { slice_pitch } else { 0 }, self.extent)?;
        // SAFETY: the caller's promise.
        unsafe { host_side(host, window, self.extent) }
    }

    /// The same box with no gaps in a buffer.
    fn in_buffer(&self, buffer: Arc<Memory>, offset: usize) -> Result<Side> {
        let parent = self.side.memory.as_ref().and_then(|image| image.parent.as_ref());
        let is_own =
            self.image.kind == ImageKind::D1Buffer && parent.is_some_and(|parent| Arc::ptr_eq(parent, &buffer));
        ensure!(!is_own, CL_INVALID_MEM_OBJECT, "the 1D buffer image was made from this buffer");
        packed_side(buffer, offset, self.extent)
    }

    /// The box with a 1D array's layers as its rows, as other images' coordinates count them.
    fn with_layers_as_rows(mut self) -> Self {
        if self.image.kind == ImageKind::D1Array {
            self.side.window.row_pitch = self.side.window.slice_pitch;
            self.extent = Extent { rows: self.extent.slices, slices: 1, ..self.extent };
        }
        self
    }
}

/// Each pair is the source's and the target's.
pub fn copy_work(order: &Order, images: [Handle<Memory>; 2], origins: [Triple; 2], region: Triple) -> Result<Work> {
    let (source, target) = (order.memory(images[0])?, order.memory(images[1])?);
    let formats_match = shape_of(&source)?.format == shape_of(&target)?.format;
    ensure!(formats_match, CL_IMAGE_FORMAT_MISMATCH, "the two images have different formats");
    let from = Pixels::new(source, origins[0], region)?.with_layers_as_rows();
    let to = Pixels::new(target, origins[1], region)?.with_layers_as_rows();
    copy(from.side, to.side, from.extent)
}

pub fn to_buffer_work(
    order: &Order,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    origin: Triple,
    region: Triple,
    offset: usize,
) -> Result<Work> {
    let (buffer, from) = (order.buffer(buffer)?, Pixels::new(order.memory(image)?, origin, region)?);
    let to = from.in_buffer(buffer, offset)?;
    copy(from.side, to, from.extent)
}

pub fn from_buffer_work(
    order: &Order,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: Triple,
    region: Triple,
) -> Result<Work> {
    let (buffer, to) = (order.buffer(buffer)?, Pixels::new(order.memory(image)?, origin, region)?);
    copy(to.in_buffer(buffer, offset)?, to.side, to.extent)
}

pub fn fill_work(
    order: &Order,
    image: Handle<Memory>,
    colour: Option<&[u32; 4]>,
    origin: Triple,
    region: Triple,
) -> Result<Work> {
    let Pixels { image, side, extent } = Pixels::new(order.memory(image)?, origin, region)?;
    Ok(Work::Fill { to: side, extent, pattern: image.format.encode(*required(colour, "fill_color")?) })
}

pub unsafe extern "C" fn clEnqueueReadImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host: *mut c_void,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueReadImage", |order| {
        let pixels = Pixels::new(order.memory(image)?, origin, region)?;
        // SAFETY: the API's contract.
        let host = unsafe { pixels.on_host(host, row_pitch, slice_pitch)? };
        // SAFETY: the checks above, and the API's contract.
        unsafe { order.submit(CL_COMMAND_READ_IMAGE, blocking, read(pixels.side, host, pixels.extent)?) }
    })
}

pub unsafe extern "C" fn clEnqueueWriteImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host: *const c_void,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueWriteImage", |order| {
        let pixels = Pixels::new(order.memory(image)?, origin, region)?;
        // SAFETY: the API's contract.
        let host = unsafe { pixels.on_host(host, row_pitch, slice_pitch)? };
        // SAFETY: the checks above, and the API's contract.
        unsafe { order.submit(CL_COMMAND_WRITE_IMAGE, blocking, write(host, pixels.side, pixels.extent)?) }
    })
}

pub unsafe extern "C" fn clEnqueueCopyImage(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueCopyImage", |order| {
        let work = copy_work(&order, [source, target], [source_origin, target_origin], region)?;
        // SAFETY: the checks of the work, and the API's contract.
        unsafe { order.submit(CL_COMMAND_COPY_IMAGE, CL_FALSE, work) }
    })
}

pub unsafe extern "C" fn clEnqueueCopyImageToBuffer(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    origin: Triple,
    region: Triple,
    offset: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueCopyImageToBuffer", |order| {
        let work = to_buffer_work(&order, image, buffer, origin, region, offset)?;
        // SAFETY: the checks of the work, and the API's contract.
        unsafe { order.submit(CL_COMMAND_COPY_IMAGE_TO_BUFFER, CL_FALSE, work) }
    })
}

pub unsafe extern "C" fn clEnqueueCopyBufferToImage(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: Triple,
    region: Triple,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueCopyBufferToImage", |order| {
        let work = from_buffer_work(&order, buffer, image, offset, origin, region)?;
        // SAFETY: the checks of the work, and the API's contract.
        unsafe { order.submit(CL_COMMAND_COPY_BUFFER_TO_IMAGE, CL_FALSE, work) }
    })
}

pub unsafe extern "C" fn clEnqueueFillImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    colour: Option<&[u32; 4]>,
    origin: Triple,
    region: Triple,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueFillImage", |order| {
        let work = fill_work(&order, image, colour, origin, region)?;
        // SAFETY: the checks of the work, and the API's contract.
        unsafe { order.submit(CL_COMMAND_FILL_IMAGE, CL_FALSE, work) }
    })
}
