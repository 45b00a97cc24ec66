//! One kernel under launches that differ in what its compiled code may assume.

use cruller_utests::*;
use std::ptr::null_mut;

const FILE: &str = "variants";

cases![
    strides_change_between_launches,
    many_group_sizes_and_offsets,
    buffers_come_to_overlap,
    buffer_past_4_gib,
    first_launch_runs_in_slices
];
cases![once: variants_take_turns_within_long_launches];

fn strides_change_between_launches() {
    let (mut kernel, input) = (kernel(FILE, "strided"), Buffer::from_fn(1000, |i| i as i32));
    for (stride, wide) in [(1, 1), (1, 1), (2, 1), (1, 3), (0, 0), (1, 1)] {
        kernel.assert_each(&[&input, &stride, &(wide as u64)], |i| i * stride + 1000 * i * wide);
    }
}

fn many_group_sizes_and_offsets() {
    let mut kernel = kernel(FILE, "place_in_group");
    for size in (1..=20).chain([64, 32, 96, 16]) {
        for offset in [0, 3, 64] {
            let expected =
                (0..5 * size).map(|i| ((offset + i) * 1000 + ((i % size) ^ usize::from(offset + i < 64))) as u32);
            assert_same(kernel.map::<u32>(range(&[5 * size], &[size], &[offset]), &[]), expected);
        }
    }
}

fn buffers_come_to_overlap() {
    let mut kernel = kernel(FILE, "accumulate");
    let (sums, terms) = (Buffer::new(&[1; 64]), Buffer::new(&[1; 64]));
    kernel.run(64, &[&sums, &terms, &5]);
    assert_same(sums.read(), [6; 64]);
    kernel.run(64, &[&sums, &sums, &5]);
    assert_same(sums.read(), [6 << 5; 64]);
}

/// The kernel is built anew each time, because the first launch of a large range is the one that is always cut.
fn first_launch_runs_in_slices() {
    for (global, local) in [([96 * 211, 1], [96, 1]), ([33, 2100], [3, 7])] {
        assert_churns(&mut build(kernel_source(FILE)).kernel("churn"), global, local, 3);
    }
    let numbered = build(kernel_source(FILE)).kernel("number_groups").map::<u32>((24 * 1001, 24), &[]);
    assert_same(numbered, (0..24 * 1001).map(|i| i / 24 * 100 + i % 24));
}

fn variants_take_turns_within_long_launches() {
    assert_a_trial_ends(|| {
        let mut kernel = kernel(FILE, "churn");
        while !has_seen_a_trial() {
            assert_churns(&mut kernel, [128, 2100], [32, 7], 20_000);
        }
    });
}

fn assert_churns(kernel: &mut Kernel, global: [usize; 2], local: [usize; 2], rounds: i32) {
    let step = |(factor, term): (u32, u32), _| (factor.wrapping_mul(5), term.wrapping_mul(5).wrapping_add(1));
    let (factor, term) = (0..rounds).fold((1, 0), step);
    let expected = |i: usize| {
        let (x, y) = (i % global[0], i / global[0]);
        ((64 + x + 1000 * (y / local[1]) + 1_000_000 * (y % local[1])) as u32).wrapping_mul(factor).wrapping_add(term)
    };
    let sums = kernel.map::<u32>(range(&global, &local, &[64, 5]), &[&rounds]);
    assert_same(sums, (0..global[0] * global[1]).map(expected));
}

/// Only a few pages of the buffer are ever touched.
unsafe fn buffer_past_4_gib() {
    const BYTES: usize = (1 << 32) + (1 << 20);
    if info!(usize, clGetDeviceInfo(device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE)) < BYTES {
        skip("the device has no buffer that large");
    }
    let huge = Handle(create!(clCreateBuffer(context(), CL_MEM_READ_WRITE, BYTES, null_mut())));
    let mut scatter = kernel(FILE, "scatter_far");
    // Small buffers first, so that code for those exists.
    let places = |first: u64, stride: u64| Buffer::from_fn(33, |i| first + i as u64 * stride);
    assert_same(scatter.map::<u32>(33, &[&places(0, 1)]), 1..=33);

    let stride = 1u32 << 25;
    scatter.run(33, &[&huge, &places(0, stride.into())]);
    assert_same(kernel(FILE, "gather_far").map::<u32>(33, &[&huge, &stride]), 1..=33);

    // A `uint` index that wraps goes back to the buffer's start, although the buffer goes on.
    scatter.run(33, &[&huge, &places((1 << 30) - 2, 1)]);
    let bytes = kernel(FILE, "read_block").map::<u32>((9, 9), &[&huge, &(u32::MAX - 7)]);
    assert_same(bytes, [1, 0, 0, 0, 2, 0, 0, 0, 1]);
    call!(clReleaseMemObject(huge.0));
}
