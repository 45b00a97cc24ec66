//! Images and samplers in the shared context.

use crate::client::{self, Owned, sys::*};
use crate::{Arg, call, context, info, own, queue};
use bytemuck::Pod;
use std::ptr::{null, null_mut};

/// An image with tightly packed rows. Its size is in texels along each axis, an array's layers being the axis after
/// its last, and 1 for the rest.
pub struct Image {
    handle: Owned,
    size: [usize; 3],
    bytes: usize,
}

/// For an image with tightly packed rows, whose size is as an [`Image`] has it.
pub fn image_description(kind: cl_mem_object_type, size: [usize; 3]) -> cl_image_desc {
    cl_image_desc {
        image_type: kind,
        image_width: size[0],
        image_height: size[1],
        image_depth: size[2],
        image_array_size: size[if kind == CL_MEM_OBJECT_IMAGE1D_ARRAY { 1 } else { 2 }],
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    }
}

impl Image {
    /// `data` holds exactly the image's bytes.
    #[track_caller]
    pub fn new<T: Pod>(
        kind: cl_mem_object_type,
        (image_channel_order, image_channel_data_type): (cl_channel_order, cl_channel_type),
        size: [usize; 3],
        data: &[T],
    ) -> Self {
        let format = cl_image_format { image_channel_order, image_channel_data_type };
        let description = image_description(kind, size);
        // SAFETY: the format and the description live for the call, which is given no host memory.
        let texel = unsafe {
            let empty = own!(
                clCreateImage(context(), 0, &format, &image_description(kind, [1; 3]), null_mut()),
                clReleaseMemObject
            );
            info!(usize, clGetImageInfo(empty.raw(), CL_IMAGE_ELEMENT_SIZE))
        };
        assert_eq!(size_of_val(data), texel * size.iter().product::<usize>(), "the bytes of the image");
        let (flags, host) = (CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, data.as_ptr().cast_mut().cast());
        // SAFETY: `data` holds all that the runtime copies, as the assertion shows.
        let handle = unsafe { own!(clCreateImage(context(), flags, &format, &description, host), clReleaseMemObject) };
        Self { handle, size, bytes: size_of_val(data) }
    }

    pub fn raw(&self) -> cl_mem {
        self.handle.raw()
    }

    #[track_caller]
    pub fn read<T: Pod>(&self) -> Vec<T> {
        const ORIGIN: &[usize] = &[0; 3];
        let mut data = vec![T::zeroed(); self.bytes / size_of::<T>()];
        let (origin, region, host) = (ORIGIN.as_ptr(), self.size.as_ptr(), data.as_mut_ptr().cast());
        // SAFETY: the blocking read has room for the whole image.
        unsafe {
            call!(clEnqueueReadImage(queue(), self.raw(), CL_TRUE, origin, region, 0, 0, host, 0, null(), null_mut()))
        };
        data
    }
}

impl Arg for Image {
    fn set(&self, kernel: &mut client::Kernel, index: u32) -> client::Result<()> {
        kernel.set_handle(index, self.raw())
    }
}

pub struct Sampler(Owned);

impl Sampler {
    #[track_caller]
    pub fn new(normalised: bool, addressing: cl_addressing_mode, filter: cl_filter_mode) -> Self {
        // SAFETY: the context is live.
        Self(unsafe { own!(clCreateSampler(context(), normalised.into(), addressing, filter), clReleaseSampler) })
    }
}

impl Arg for Sampler {
    fn set(&self, kernel: &mut client::Kernel, index: u32) -> client::Result<()> {
        kernel.set_handle(index, self.0.raw())
    }
}
