//! Index patterns that become block accesses, and those that only look as if they could.

use bytemuck::Pod;
use cruller_utests::*;
use std::fmt::Debug;

const FILE: &str = "addressing";
const GUARDS: [Guard; 2] = [Guard::Before, Guard::After];

cases![
    strided_indices,
    strides_of_every_size,
    shifts_that_cancel_a_far_offset,
    nearly_affine_indices,
    indices_that_wrap,
    sign_extension_after_a_wrap,
    pointer_walks,
    either_buffer,
    scatter,
    strided_store_spares_the_gaps,
    masked_lanes_stop_at_a_guard_page,
    strided_load_stops_at_a_guard_page,
    stencil_stops_at_a_guard_page,
];

/// Checks a kernel that reads from a buffer whose elements are their own indices.
#[track_caller]
fn assert_index(name: &str, n: i32, index: impl Fn(i32) -> i32) {
    kernel(FILE, name).assert_each(&[&Buffer::from_fn(1024, |i| i as i32), &n], index);
}

fn strided_indices() {
    assert_index("constant_stride", 0, |i| i * 3 + 1);
    for stride in [-2, -1, 0, 1, 3] {
        assert_index("uniform_stride", stride, |i| 400 + i * stride);
    }
    assert_index("backwards", 200, |i| 200 - i);
    assert_index("negative_index", 77, |i| 500 + i - 77);
}

/// In words, on both sides of 128 bytes and of 64 KiB.
fn strides_of_every_size() {
    for stride in [32, 33, 16_384, 16_385, -20_000_i32] {
        let program = build_with(kernel_source("far_strides"), &format!("-DSTRIDE={stride}"));
        let (first, length) = (stride.min(0) * -36, stride.unsigned_abs() as usize * 36 + 1);
        let (words, places) = (Buffer::<i32>::zeros(length), || (0..37).map(|i| (first + i * stride) as usize));
        program.kernel("store").run((37, 37), &[&words, &first]);
        program.kernel("count").run((37, 37), &[&words, &first]);
        let mut expected = vec![0; length];
        places().zip(0..).for_each(|(place, i)| expected[place] = i + 100);
        assert_same(words.read(), expected);
        assert_same(program.kernel("load").map::<i32>((37, 37), &[&words, &first]), 100..137);
    }
}

/// LLVM adds the shift to the pointer first, which takes that far outside the buffer.
fn shifts_that_cancel_a_far_offset() {
    let mut kernel = kernel(FILE, "shifted");
    for offset in [1 << 20, 1 << 29, 1 << 30, 5 << 32] {
        let input = Buffer::from_fn(192, |i| i as i32);
        let out = kernel.map::<i32>(range(&[64], &[], &[offset]), &[&input, &-(offset as i64)]);
        assert_same(out, (0..64).map(|i| 2 * i));
    }
}

fn nearly_affine_indices() {
    assert_index("clamped", 83, |i| (i - 5).clamp(0, 83));
    assert_index("halved", 0, |i| i / 2);
    assert_index("remainder_of", 3, |i| (i + 3) % 50);
    assert_index("either_of_two", 300, |i| if i % 5 < 2 { i } else { i + 300 });
    for n in [0, 1, 5, 64] {
        assert_index("masked", n, |i| (i + n) % 32);
        assert_index("partner", n, |i| i ^ n);
        assert_index("or_that_is_no_sum", n, |i| i | n);
    }
}

fn indices_that_wrap() {
    assert_index("wraps_as_uchar", 253, |i| (i + 253) % 256);
    assert_index("wraps_as_char", 125, |i| (i + 253) % 256);
    assert_index("wraps_as_ushort", 3000, |i| (i * 1024 + 3000) % 65536 / 64);
    assert_index("wraps_as_uint", 3, |i| (i - 3).max(-1));
}

fn sign_extension_after_a_wrap() {
    let start = i32::MAX - 2;
    kernel(FILE, "wraps_as_int").assert_each(&[&start], |i| i64::from(start.wrapping_add(i)));
}

fn pointer_walks() {
    assert_index("pointer_walks", 170, |i| (i..170).step_by(50).sum());
}

fn either_buffer() {
    let [a, b] = [1, -1].map(|sign| Buffer::from_fn(MOST_ITEMS, |i| sign * i as i32));
    kernel(FILE, "either_buffer").assert_each(&[&a, &b], |i| if i % 3 == 0 { -i } else { i });
}

fn scatter() {
    // 10 is its own inverse modulo 99.
    let places = Buffer::from_fn(99, |i| i as i32 * 10 % 99);
    assert_same(kernel(FILE, "scatter").map::<i32>((99, 33), &[&places]), (0..99).map(|i| i * 10 % 99));
}

fn strided_store_spares_the_gaps() {
    let out = Buffer::guarded(&[-1i16; 127], Guard::After);
    kernel(FILE, "every_other").run((64, 64), &[&out]);
    assert_same(out.read(), (0..127).map(|k| if k % 2 == 0 { k / 2 } else { -1 }));
}

fn assert_guarded_copies<T: Pod + PartialEq + Debug>(name: &str, value: impl Fn(u8) -> T) {
    let mut kernel = kernel(FILE, name);
    for guard in GUARDS {
        for (skip, length) in [(0, 1), (0, 37), (3, 64), (35, 2)] {
            let values = Vec::from_iter((1..=length).map(&value));
            let (out, input) =
                (Buffer::guarded(&vec![T::zeroed(); values.len()], guard), Buffer::guarded(&values, guard));
            kernel.run((128, 64), &[&out, &input, &skip, &i32::from(length)]);
            assert_same(out.read(), values);
        }
    }
}

fn masked_lanes_stop_at_a_guard_page() {
    assert_guarded_copies("copy_uchar", |k| k);
    assert_guarded_copies("copy_ushort", u16::from);
    assert_guarded_copies("copy_uint", u32::from);
    assert_guarded_copies("copy_ulong", u64::from);
    assert_guarded_copies("copy_uint4", |k| [k.into(), 1u32, 2, 3]);
}

fn strided_load_stops_at_a_guard_page() {
    for items in [64, 21] {
        let input = Buffer::guarded(&Vec::from_iter(0..3 * items as i32 - 2), Guard::After);
        let out = kernel(FILE, "first_of_each_three").map::<i32>((items, items), &[&input]);
        assert_same(out, (0..items as i32).map(|i| 3 * i));
    }
}

fn stencil_stops_at_a_guard_page() {
    for guard in GUARDS {
        for last in [63, 66] {
            let input = Buffer::guarded(&Vec::from_iter(0..=last), guard);
            let expected = (0..=last).map(|i: i32| (i - 1).max(0) + (i + 1).min(last) + (i - 2).max(0) + last - i);
            assert_same(kernel(FILE, "stencil").map::<i32>(last as usize + 1, &[&input]), expected);
        }
    }
}
