//! Images of more than 4 GiB. Only the pages that a case touches take memory.

use super::images::{format, plane};
use super::*;

const SOURCE: &str = "
    #pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
    constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    #define AT (origin + (int4)(get_global_id(0), get_global_id(1), 0, 0))
    #define ID (get_global_id(1) * get_global_size(0) + get_global_id(0))
    kernel void put(write_only IMAGE image, int4 origin) { write_imagef(image, AT.AXES, (float4)(ID + 1)); }
    kernel void get(global float2 *out, read_only IMAGE image, int4 origin) {
        float4 centre = convert_float4(AT) + (float4)(0.5f, 0.5f, CENTRE, 0);
        out[ID] = (float2)(read_imagef(image, AT.AXES).w, read_imagef(image, linear, centre.AXES).x);
    }";

const REGION: [usize; 3] = [40, 2, 1];
const TEXELS: usize = 80;

unsafe fn the_far_end_of_a_huge_image_is_its_own() {
    if info!(u64, clGetDeviceInfo(device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE)) < 9 << 29 {
        skip("the device has too little memory");
    }
    let volume = cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE3D, image_depth: 1100, ..plane(512, 512) };
    let array = cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE2D_ARRAY, image_array_size: 2, ..plane(16384, 8200) };
    for (descriptor, last_slice, options) in [
        (plane(16384, 8192), 0, "-DIMAGE=image2d_t -DAXES=xy -DCENTRE=0"),
        (plane(16384, 16384), 0, "-DIMAGE=image2d_t -DAXES=xy -DCENTRE=0"),
        (volume, 1099, "-DIMAGE=image3d_t -DAXES=xyzw -DCENTRE=0.5f"),
        (array, 1, "-DIMAGE=image2d_array_t -DAXES=xyzw -DCENTRE=0"),
    ] {
        let far = [descriptor.image_width - REGION[0], descriptor.image_height - REGION[1], last_slice];
        let format = format((CL_RGBA, CL_FLOAT));
        let image = own!(clCreateImage(context(), 0, &format, &descriptor, null_mut()), clReleaseMemObject);
        check_far_end(image.raw(), far, &build_with(SOURCE, options));
    }
}

fn check_far_end(image: cl_mem, far: [usize; 3], program: &Program) {
    // SAFETY: the image is live, each place and region has three sizes, and the blocking transfers have room for
    // all texels.
    unsafe {
        let (near, region, origin) = ([0; 3], REGION.as_ptr(), [far[0] as i32, far[1] as i32, far[2] as i32, 0]);
        let by_host = |at: [usize; 3]| {
            let mut texels = [[0f32; 4]; TEXELS];
            enqueue!(clEnqueueReadImage(queue(), image, CL_TRUE, at.as_ptr(), region, 0, 0, void_mut(&mut texels)));
            texels.map(|texel| texel[2])
        };
        let by_kernel = || program.kernel("get").map::<[f32; 2]>([REGION[0], REGION[1]], &[&Handle(image), &origin]);
        let counting: [f32; TEXELS] = std::array::from_fn(|index| index as f32 + 1.0);

        program.kernel("put").run([REGION[0], REGION[1]], &[&Handle(image), &origin]);
        assert_eq!(by_host(far), counting);
        enqueue!(clEnqueueCopyImage(queue(), image, image, far.as_ptr(), near.as_ptr(), region));
        enqueue!(clEnqueueFillImage(queue(), image, void(&[-3f32; 4]), far.as_ptr(), region));
        assert_eq!(by_kernel(), [[-3.0; 2]; TEXELS]);
        assert_eq!(by_host(near), counting);
        let texels = counting.map(|value| [-value; 4]);
        enqueue!(clEnqueueWriteImage(queue(), image, CL_TRUE, far.as_ptr(), region, 0, 0, void(&texels)));
        assert_eq!(by_kernel(), counting.map(|value| [-value; 2]));
    }
}

unsafe fn an_image_stops_at_the_allocation_limit() {
    let limit = info!(u64, clGetDeviceInfo(device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE)) as usize;
    let (format, image_array_size) = (format((CL_RGBA, CL_FLOAT)), limit / (1 << 30) + 1);
    let descriptor = cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE2D_ARRAY, image_array_size, ..plane(8192, 8192) };
    create_fails!(CL_INVALID_IMAGE_SIZE, clCreateImage(context(), 0, &format, &descriptor, null_mut()));
}

cases![the_far_end_of_a_huge_image_is_its_own];
cases![once: an_image_stops_at_the_allocation_limit];
