//! Code that is written differently for a GPU.

use super::*;

cases![
    division_and_roots_are_exact_on_request,
    strided_loops_take_every_trip,
    buffers_of_any_alignment,
    texture_units_filter_aligned_rows,
];

cases![once: signed_channels_are_filtered_exactly, code_of_each_size, more_images_than_textures, a_loop_of_estimates, all_local_memory_can_be_used, large_ranges_run_each_item_once];

unsafe fn all_local_memory_can_be_used() {
    gpu_only();
    let room = info!(u64, clGetDeviceInfo(device(), CL_DEVICE_LOCAL_MEM_SIZE)) as usize - 128;
    let (mut ends, out) = (kernel("gpu", "local_ends"), Buffer::<i32>::zeros(1));
    assert_eq!(ends.map::<i32>(1, &[&Local(4), &Local(room), &(room as i32 - 1)]), [7]);
    // The second argument starts after 124 bytes of padding.
    ends.set(&[&out, &Local(4), &Local(room + 1), &0]);
    assert_eq!(info!(u64, clGetKernelWorkGroupInfo(ends.raw(), device(), CL_KERNEL_LOCAL_MEM_SIZE)), room as u64 + 129);
    enqueue_fails!(CL_OUT_OF_RESOURCES, clEnqueueNDRangeKernel(queue(), ends.raw(), 1, null(), &1, null()));
}

fn division_and_roots_are_exact_on_request() {
    const EXACT: &str = "-cl-fp32-correctly-rounded-divide-sqrt";
    let mut random = fastrand::Rng::with_seed(seed());
    let operands =
        Vec::from_iter((0..4096).map(|_| [0, 1].map(|_| f32::from_bits(random.u32(0x2800_0000..0x5800_0000)))));
    let input = Buffer::new(&operands);
    for options in
        ["", "-cl-denorms-are-zero", "-cl-fast-relaxed-math", EXACT, &format!("{EXACT} -cl-fast-relaxed-math")]
    {
        let mut kernel = build_with(kernel_source("gpu"), options).kernel("divide_and_root");
        let mut worst = [0; 2];
        for (got, [x, y]) in kernel.map::<[f32; 2]>(4096, &[&input]).into_iter().zip(&operands) {
            for (index, exact) in [x / y, x.sqrt()].into_iter().enumerate() {
                worst[index] = worst[index].max(got[index].to_bits().abs_diff(exact.to_bits()));
            }
        }
        let allowed = if on_cpu() || options.contains(EXACT) { 0..=0 } else { 1..=2 };
        assert!(worst.iter().all(|ulps| allowed.contains(ulps)), "{worst:?} ulp with '{options}'");
    }
}

/// A thread runs four items of a range from 2^22 items, if its rows are whole blocks or long.
fn large_ranges_run_each_item_once() {
    let mut add = kernel("gpu", "add_position");
    for (width, height, offset) in
        [((1 << 22) - 1, 1, 0), (1 << 22, 1, 0), ((1 << 22) + 777, 1, 9), (1024, 4097, 0), (1000, 4200, 0)]
    {
        let out = Buffer::<u32>::zeros(width * height + 1024);
        add.run(range(&[width, height], &[], &[offset, 0]), &[&out, &(width as i32)]);
        let value = |x, y| if x == 5 || y >= height { 0 } else { (x + offset + 7 * y + 1) as u32 };
        assert!(
            out.read().into_iter().enumerate().all(|(at, got)| got == value(at % width, at / width)),
            "{width} by {height}"
        );
    }
}

/// Eight trips are taken at once while more are left, also where their sum would overflow.
fn strided_loops_take_every_trip() {
    let input = Buffer::from_fn(256, |index| index as u32 + 1);
    let (signed, unsigned) = (i64::from(i32::MAX), i64::from(u32::MAX));
    for (name, first, stride, end) in [
        ("int", 0, 3, 40),
        ("int", -100, 1, -60),
        ("int", -signed, 1 << 27, signed - (1 << 27)),
        ("int", 0, 1 << 29, 1 << 30),
        ("uint", 7, 1 << 27, unsigned - (1 << 27)),
        ("uint", 0, 2, 300),
        ("long", -50, 5_i64, 200_i64),
    ] {
        let sum = |item| {
            (first + item..end)
                .step_by(stride as usize)
                .fold(0_u32, |sum, i| sum.wrapping_mul(3).wrapping_add((i & 255) as u32 + 1))
        };
        let mut kernel = kernel("gpu", &format!("strided_{name}"));
        let got = match name {
            "long" => kernel.map::<u32>(64, &[&input, &first, &stride, &end]),
            _ => kernel.map::<u32>(64, &[&input, &(first as i32), &(stride as i32), &(end as i32)]),
        };
        assert_same(got, (0..64).map(sum));
    }
}

/// Neighbouring loads become one where all buffers are aligned to 16 bytes.
unsafe fn buffers_of_any_alignment() {
    let (shared, values) = (raw!(clSVMAlloc(context(), 0, 64, 0)), Vec::from_iter(0..16_u32));
    enqueue!(clEnqueueSVMMemcpy(queue(), CL_TRUE, shared, void(&values[..]), 64));
    let mut sums = kernel("gpu", "sum_fours");
    for first in [0, 1, 2, 4] {
        call!(clSetKernelArgSVMPointer(sums.raw(), 1, shared.byte_add(4 * first as usize)));
        assert_eq!(sums.map::<u32>(2, &[]), [4 * first + 6, 4 * first + 22]);
    }
    raw!(clSVMFree(context(), shared));
}

/// A texture unit's weights are multiples of 1/256, which tells it from the kernel's own code. Rows are padded for it,
/// unless they are the application's own.
unsafe fn texture_units_filter_aligned_rows() {
    gpu_only();
    let border = Sampler::new(false, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR);
    let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_FLOAT };
    for (width, flags, weight) in
        [(8, CL_MEM_USE_HOST_PTR, 0.25), (9, CL_MEM_USE_HOST_PTR, 0.25 + 1.0 / 2048.0), (9, CL_MEM_COPY_HOST_PTR, 0.25)]
    {
        let texels = Vec::from_iter((0..2 * width).map(|x| (1 + x - width) as f32));
        let description = image_description(CL_MEM_OBJECT_IMAGE2D, [width as usize, 2, 1]);
        let image = own!(clCreateImage(context(), flags, &format, &description, void(&texels[..])), clReleaseMemObject);
        assert_eq!(info!(usize, clGetImageInfo(image.raw(), CL_IMAGE_ROW_PITCH)), 4 * width as usize);
        let at = [0.75 + 1.0_f32 / 2048.0, 1.5];
        let got = kernel("gpu", "filter_twice").map::<[f32; 8]>(1, &[&Handle(image.raw()), &border, &at]);
        assert_eq!(got, [[1.0 + weight, 0.0, 0.0, 1.0, weight, 0.0, 0.0, 1.0]]);
    }
}

/// Each body has three instructions for each step, so these lie on both sides of each limit on a kernel's or loop's size.
fn code_of_each_size() {
    let input = Buffer::from_fn(256, |index| index as u32);
    let shapes = [
        ("{ int i = 1;", vec![1], [8, 40], 1 << 22),
        ("for (int i = 1; i < end; i += stride) {", Vec::from_iter((1..100).step_by(3)), [2, 9], 64),
        ("for (int i = 1; i < 64; i *= 2) {", vec![1, 2, 4, 8, 16, 32], [30, 140], 64),
        ("for (int i = 0; i < 16; i++) {", Vec::from_iter(0..16), [5, 14], 64),
    ];
    for (head, trips, sizes, items) in shapes {
        for steps in sizes {
            let body = String::from_iter((0..steps).map(|step| format!("x = x * 3 ^ in[i + {step}];")));
            let source = format!(
                "kernel void run(global uint *out, global const uint *in, int stride, int end) {{
                    uint x = get_global_id(0) % 64; {head} {body} }} out[get_global_id(0)] = x; }}"
            );
            let reads = || trips.iter().flat_map(|&i| i..i + steps);
            let expected = Vec::from_iter((0..64).map(|x: u32| reads().fold(x, |x, value| x.wrapping_mul(3) ^ value)));
            let got = build(source).kernel("run").map::<u32>(items, &[&input, &3, &100]);
            assert!(got.chunks(64).all(|chunk| chunk == expected), "{head} with {steps} steps");
        }
    }
}

/// A kernel has 32 textures, and filters further images with its own code.
fn more_images_than_textures() {
    let params = String::from_iter((0..33).map(|n| format!(", read_only image1d_t image{n}")));
    let reads = String::from_iter((0..33).map(|n| format!("out[{n}] = read_imagef(image{n}, smooth, 1.0f).x;")));
    let source = format!(
        "constant sampler_t smooth = CLK_FILTER_LINEAR; kernel void run(global float *out {params}) {{ {reads} }}"
    );
    let image = |n| {
        Image::new(CL_MEM_OBJECT_IMAGE1D, (CL_R, CL_FLOAT), [8, 1, 1], &Vec::from_iter((n..n + 8).map(|x| x as f32)))
    };
    let images = Vec::from_iter((0..33).map(image));
    let got =
        build(source).kernel("run").map::<[f32; 33]>(1, &Vec::from_iter(images.iter().map(|image| image as &dyn Arg)));
    assert_same(got[0], (0..33).map(|n| n as f32 + 0.5));
}

/// Of its sines, a GPU takes some from the hardware and some from polynomials.
fn a_loop_of_estimates() {
    let source = "kernel void run(global float *out, int trips) {
        float x = get_global_id(0);
        for (int i = 0; i < trips; i++) x = exp2(sin(x)) / sqrt(exp2(cos(x))) + rsqrt(x + 1);
        out[get_global_id(0)] = x;
    }";
    let step = |x: f64, _| x.sin().exp2() / x.cos().exp2().sqrt() + 1.0 / (x + 1.0).sqrt();
    let got = build_with(source, "-cl-fast-relaxed-math").kernel("run").map::<f32>(64, &[&2]);
    for (start, got) in (0..).zip(got) {
        assert!((f64::from(got) - (0..2).fold(f64::from(start), step)).abs() < 1e-4, "{got} from {start}");
    }
}

fn signed_channels_are_filtered_exactly() {
    let image = Image::new(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_SNORM_INT8), [32, 1, 1], &[-127_i8, 127].repeat(16));
    let (sampler, weight) = (Sampler::new(false, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR), 0.25 + 1.0_f32 / 1024.0);
    let got = kernel("gpu", "filter_twice").map::<[f32; 8]>(1, &[&image, &sampler, &[0.5 + weight, 0.5]]);
    assert_eq!(got[0][0], 2.0 * weight - 1.0);
}
