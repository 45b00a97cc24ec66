//! Kernel arguments of each kind, and that one launch's arguments do not reach another.

use cruller_utests::*;
use std::ptr::{null, null_mut};

const FILE: &str = "arguments";

cases![
    scalars_of_every_size,
    vectors_of_mixed_alignment,
    null_buffer,
    constant_buffers,
    one_buffer_as_two_arguments,
    parameters_are_private_copies,
    local_arguments_are_aligned_and_apart,
];
cases![once: kernel_objects_keep_their_own_arguments, arguments_are_captured_at_enqueue, new_kernel_has_no_arguments];

fn scalars_of_every_size() {
    let arguments: &[&dyn Arg] =
        &[&-3i8, &(1i64 << 40), &200u8, &-300i16, &5.5f32, &60000u16, &-7e12f64, &-9i32, &u32::MAX];
    let expected = [-3, 1 << 40, 200, -300, 5, 60000, -7_000_000_000_000, -9, u32::MAX.into()];
    assert_same(kernel(FILE, "scalars").map::<i64>(9, arguments), expected);
}

fn vectors_of_mixed_alignment() {
    let sixteen: [i32; 16] = std::array::from_fn(|i| i as i32 * 11);
    let arguments: &[&dyn Arg] = &[&[-1i8, 2, -3, 0], &sixteen, &[4u8, 250], &[5i64, 6, 7, -8], &[1f32, 2., 9., 0.]];
    assert_same(kernel(FILE, "vectors").map::<i64>(9, arguments), [-1, -3, 0, 77, 165, 250, 5, -8, 9]);
}

fn null_buffer() {
    let mut kernel = kernel(FILE, "optional_input");
    assert_same(kernel.map::<i32>(40, &[&Buffer::from_fn(40, |i| i as i32)]), 0..40);
    assert_same(kernel.map::<i32>(40, &[&Handle(null_mut())]), [-1; 40]);
}

fn constant_buffers() {
    let (first, second) = ([3, 5, 7], [-2i16, 4]);
    let out = kernel(FILE, "constant_tables").map::<i32>(50, &[&Buffer::new(&first), &Buffer::new(&second)]);
    assert_same(out, (0..50).map(|i| first[i % 3] * i32::from(second[i % 2]) + 5));
}

fn one_buffer_as_two_arguments() {
    let shared = Buffer::from_fn(70, |i| i as i32);
    let out = kernel(FILE, "shift_then_read").map::<i32>(70, &[&shared, &shared]);
    assert_same(out, (0..70).map(|i| (i + 1) * 100 + i));
}

fn parameters_are_private_copies() {
    let mut kernel = kernel(FILE, "changes_its_parameters");
    let expected = (0..96).map(|i| if i % 3 == 0 { 17 } else { 7 });
    assert_same(kernel.map::<i32>((96, 48), &[&1, &[2, 4]]), expected.clone());
    assert_same(kernel.map::<i32>((96, 48), &[]), expected);
}

fn local_arguments_are_aligned_and_apart() {
    let mut kernel = kernel(FILE, "two_local_blocks");
    for size in [37, 5, 64] {
        let out = kernel.map::<i32>((size * 3, size), &[&Local(size), &Local(size * 32)]);
        assert_same(out, (0..size * 3).map(|i| (size - 1 - i % size) as i32 * 101));
    }
}

fn kernel_objects_keep_their_own_arguments() {
    let (mut first, mut second) = (kernel(FILE, "scale"), kernel(FILE, "scale"));
    first.map::<i32>(8, &[&2, &1]);
    second.map::<i32>(8, &[&3, &-1]);
    assert_same(first.map::<i32>(33, &[]), (0..33).map(|i| i * 2 + 1));
    assert_same(second.map::<i32>(33, &[&5]), (0..33).map(|i| i * 5 - 1));
}

unsafe fn arguments_are_captured_at_enqueue() {
    let mut kernel = kernel(FILE, "scale");
    let outputs = [(); 4].map(|()| Buffer::<i32>::zeros(20));
    let gate = create!(clCreateUserEvent(context()));
    for (factor, output) in (1i32..).zip(&outputs) {
        kernel.set(&[output, &factor, &0]);
        call!(clEnqueueNDRangeKernel(queue(), kernel.raw(), 1, null(), &20, null(), 1, &gate, null_mut()));
    }
    drop(kernel);
    call!(clSetUserEventStatus(gate, CL_COMPLETE));
    call!(clReleaseEvent(gate));
    for (factor, output) in (1..).zip(&outputs) {
        assert_same(output.read(), (0..20).map(|i| i * factor));
    }
}

unsafe fn new_kernel_has_no_arguments() {
    kernel(FILE, "scale").map::<i32>(8, &[&2, &1]);
    let fresh = kernel(FILE, "scale");
    assert_eq!(info!(u32, clGetKernelInfo(fresh.raw(), CL_KERNEL_NUM_ARGS)), 3);
    call_fails!(
        CL_INVALID_KERNEL_ARGS,
        clEnqueueNDRangeKernel(queue(), fresh.raw(), 1, null(), &8, null(), 0, null(), null_mut())
    );
}
