//! Code that is written differently for a GPU.

use super::*;

cases![
    division_and_roots_are_exact_on_request,
    strided_loops_take_every_trip,
    buffers_of_any_alignment,
    texture_units_filter_aligned_rows,
];

cases![once: all_local_memory_can_be_used, large_ranges_run_each_item_once];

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

/// A texture unit's weights are multiples of 1/256, which tells it from the kernel's own code.
fn texture_units_filter_aligned_rows() {
    gpu_only();
    let border = Sampler::new(false, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR);
    for (width, weight) in [(8, 0.25), (9, 0.25 + 1.0 / 2048.0)] {
        let texels = Vec::from_iter((0..width).map(|x| 1.0 + x as f32));
        let image = Image::new(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_FLOAT), [width, 1, 1], &texels);
        let got = kernel("gpu", "filter_twice").map::<[f32; 8]>(1, &[&image, &border, &[0.75 + 1.0_f32 / 2048.0, 0.5]]);
        assert_eq!(got, [[1.0 + weight, 0.0, 0.0, 1.0, weight, 0.0, 0.0, 1.0]]);
    }
}
