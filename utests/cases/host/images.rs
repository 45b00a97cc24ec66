//! Images as the host sees them.

use super::*;

const BYTES: (cl_channel_order, cl_channel_type) = (CL_R, CL_UNSIGNED_INT8);
const ZERO: [usize; 3] = [0; 3];

pub fn format((image_channel_order, image_channel_data_type): (cl_channel_order, cl_channel_type)) -> cl_image_format {
    cl_image_format { image_channel_order, image_channel_data_type }
}

pub fn plane(image_width: usize, image_height: usize) -> cl_image_desc {
    // SAFETY: all zeros is a valid descriptor.
    cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE2D, image_width, image_height, ..unsafe { std::mem::zeroed() } }
}

unsafe fn a_fill_converts_its_colour() {
    let floats = [0.5f32, -2.0, 1.0, 0.25].map(f32::to_bits);
    let integers = [300, -200i32 as u32, 5, 0];
    let fills: [(_, _, &[u8]); 8] = [
        ((CL_RGBA, CL_UNORM_INT8), floats, &[128, 0, 255, 64]),
        ((CL_BGRA, CL_UNORM_INT8), floats, &[255, 0, 128, 64]),
        ((CL_RG, CL_SNORM_INT16), floats, &[0x00, 0x40, 0x01, 0x80]),
        ((CL_RG, CL_HALF_FLOAT), floats, &[0x00, 0x38, 0x00, 0xC0]),
        ((CL_RGBA, CL_SIGNED_INT8), integers, &[127, 128, 5, 0]),
        ((CL_R, CL_UNSIGNED_INT8), integers, &[255]),
        ((CL_LUMINANCE, CL_UNORM_INT8), floats, &[128]),
        ((CL_INTENSITY, CL_HALF_FLOAT), floats, &[0x00, 0x38]),
    ];
    for (format, colour, pixel) in fills {
        let image = Image::new(CL_MEM_OBJECT_IMAGE2D, format, [3, 2, 1], &vec![0u8; 6 * pixel.len()]);
        enqueue!(clEnqueueFillImage(queue(), image.raw(), void(&colour), [1, 1, 0].as_ptr(), [2, 1, 1].as_ptr()));
        assert_eq!(image.read::<u8>(), [vec![0; 4 * pixel.len()], pixel.repeat(2)].concat(), "{format:x?}");
    }
}

unsafe fn copies_pair_the_axes_of_different_image_types() {
    let array = Image::new(CL_MEM_OBJECT_IMAGE1D_ARRAY, BYTES, [3, 3, 1], &[1u8, 2, 3, 4, 5, 6, 7, 8, 9]);
    let volume = Image::new(CL_MEM_OBJECT_IMAGE3D, BYTES, [2, 2, 2], &[0u8; 8]);
    let [from, to, region] = [[1, 1, 0], [0, 0, 1], [2, 2, 1]];
    enqueue!(clEnqueueCopyImage(queue(), array.raw(), volume.raw(), from.as_ptr(), to.as_ptr(), region.as_ptr()));
    assert_eq!(volume.read::<u8>(), [0, 0, 0, 0, 5, 6, 8, 9]);

    let buffer = Buffer::<u8>::zeros(5);
    enqueue!(clEnqueueCopyImageToBuffer(queue(), array.raw(), buffer.raw(), ZERO.as_ptr(), region.as_ptr(), 1));
    assert_eq!(buffer.read(), [0, 1, 2, 4, 5]);
    enqueue!(clEnqueueCopyBufferToImage(queue(), buffer.raw(), volume.raw(), 0, ZERO.as_ptr(), [1, 2, 2].as_ptr()));
    assert_eq!(volume.read::<u8>(), [0, 0, 1, 0, 2, 6, 4, 9]);
    let outside = [2, 2, 0].as_ptr();
    enqueue_fails!(
        CL_INVALID_VALUE,
        clEnqueueCopyImageToBuffer(queue(), array.raw(), buffer.raw(), outside, region.as_ptr(), 0)
    );
}

unsafe fn an_image_of_a_buffer_shares_its_bytes() {
    let buffer = Buffer::from_fn(12, |i| i as u8);
    let descriptor = cl_image_desc { image_row_pitch: 4, buffer: buffer.raw(), ..plane(3, 3) };
    let image = own!(clCreateImage(context(), 0, &format(BYTES), &descriptor, null_mut()), clReleaseMemObject);
    let [origin, region] = [[1, 1, 0], [2, 2, 1]];
    let (origin, region) = (origin.as_ptr(), region.as_ptr());
    enqueue!(clEnqueueWriteImage(queue(), image.raw(), CL_TRUE, origin, region, 3, 0, void(&[50u8, 60, 0, 90, 100])));
    assert_eq!(buffer.read(), [0, 1, 2, 3, 4, 50, 60, 7, 8, 90, 100, 11]);

    let mut pitch = 0;
    let mapped = create!(clEnqueueMapImage(
        queue(),
        image.raw(),
        CL_TRUE,
        CL_MAP_READ,
        origin,
        region,
        &mut pitch,
        null_mut(),
        0,
        null(),
        null_mut()
    ));
    // SAFETY: the second row is mapped.
    assert_eq!((pitch, unsafe { *mapped.cast::<u8>().add(pitch) }), (4, 90));
    enqueue!(clEnqueueUnmapMemObject(queue(), image.raw(), mapped));
}

unsafe fn a_buffer_image_is_not_copied_to_or_from_its_own_buffer() {
    let (own, other) = (Buffer::from_fn(8, |i| i as u8), Buffer::<u8>::zeros(8));
    let descriptor = cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE1D_BUFFER, buffer: own.raw(), ..plane(4, 0) };
    let image = own!(clCreateImage(context(), 0, &format(BYTES), &descriptor, null_mut()), clReleaseMemObject);
    let [origin, region] = [ZERO, [4, 1, 1]];
    let (image, origin, region) = (image.raw(), origin.as_ptr(), region.as_ptr());
    enqueue_fails!(CL_INVALID_MEM_OBJECT, clEnqueueCopyImageToBuffer(queue(), image, own.raw(), origin, region, 4));
    enqueue_fails!(CL_INVALID_MEM_OBJECT, clEnqueueCopyBufferToImage(queue(), own.raw(), image, 4, origin, region));
    enqueue!(clEnqueueCopyImageToBuffer(queue(), image, other.raw(), origin, region, 4));
    assert_eq!(other.read(), [0, 0, 0, 0, 0, 1, 2, 3]);
}

unsafe fn images_that_cannot_exist_are_refused() {
    let small = Buffer::<u8>::zeros(8);
    for (status, pair, descriptor) in [
        (CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, (CL_RGB, CL_FLOAT), plane(1, 1)),
        (CL_IMAGE_FORMAT_NOT_SUPPORTED, (CL_RGB, CL_UNORM_SHORT_565), plane(1, 1)),
        (CL_INVALID_IMAGE_DESCRIPTOR, BYTES, plane(0, 1)),
        (CL_INVALID_IMAGE_DESCRIPTOR, BYTES, cl_image_desc { image_row_pitch: 8, ..plane(1, 1) }),
        (CL_INVALID_IMAGE_SIZE, BYTES, plane(usize::MAX, 1)),
        (CL_INVALID_IMAGE_SIZE, BYTES, cl_image_desc { buffer: small.raw(), ..plane(3, 3) }),
        (CL_INVALID_IMAGE_SIZE, BYTES, cl_image_desc { buffer: small.raw(), image_row_pitch: 1 << 63, ..plane(1, 2) }),
    ] {
        create_fails!(status, clCreateImage(context(), 0, &format(pair), &descriptor, null_mut()));
    }
}

cases![once:
    a_fill_converts_its_colour,
    copies_pair_the_axes_of_different_image_types,
    an_image_of_a_buffer_shares_its_bytes,
    a_buffer_image_is_not_copied_to_or_from_its_own_buffer,
    images_that_cannot_exist_are_refused,
];
