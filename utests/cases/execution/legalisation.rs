//! Integers of odd widths, which optimisation makes, and the operations that C leaves undefined but OpenCL does not.

use bytemuck::Pod;
use cruller_utests::*;
use std::array;
use std::fmt::Debug;

const FILE: &str = "legalisation";

cases![
    three_bytes,
    three_words,
    overlapping_halves,
    sums_in_closed_form,
    product_overflows,
    few_bits,
    narrow_arithmetic_wraps,
    shift_counts_wrap,
    division_never_traps,
    division_by_uniform_and_constant_zero,
    division_by_uniform,
];
cases![once: denormal_results_flush_on_request];

fn three_bytes() {
    let pixels = Buffer::from_fn(MOST_ITEMS, |i| [i as u8, 77, !(i as u8)]);
    kernel(FILE, "three_bytes").assert_each(&[&pixels], |i| [i as u8, if i % 2 == 1 { 0 } else { 77 }, !(i as u8)]);
}

fn three_words() {
    let words = Buffer::from_fn(3 * MOST_ITEMS, |k| k as u32);
    kernel(FILE, "three_words").assert_each(&[&words], |i| {
        let first = 3 * i as u64;
        let low = (first | (first + 1) << 32) + 0x1_ffff_ffff;
        (low ^ low >> 32 ^ (first + 2)) as u32
    });
}

fn overlapping_halves() {
    let bytes = |i: usize| -> [u8; 32] { array::from_fn(|k| if k % 5 == i % 5 { (i + k) as u8 } else { 0xff }) };
    kernel(FILE, "overlapping_halves").assert_each(&[&Buffer::from_fn(MOST_ITEMS, bytes)], |i| {
        let mut view = bytes(i as usize);
        if i % 3 == 0 {
            view.copy_within(16.., 0);
        }
        let middle = u64::from_le_bytes(view[13..21].try_into().unwrap()).wrapping_add(1);
        view[13..21].copy_from_slice(&middle.to_le_bytes());
        view.as_chunks().0.iter().fold(0, |all, &word| all ^ u64::from_le_bytes(word))
    });
}

fn sums_in_closed_form() {
    kernel(FILE, "sums_in_closed_form").assert_each(&[&3000u32], |i| {
        let n = 3000 + i as u64;
        (n * (n - 1) / 2).pow(2) + (n - 1) * n * (2 * n - 1) / 6 % (1 << 32)
    });
}

fn product_overflows() {
    let factor = 50_000_000u64;
    let expected = |i| i32::from(((i as u64) << 33).checked_mul(factor).is_none());
    kernel(FILE, "product_overflows").assert_each(&[&factor], expected);
}

fn few_bits() {
    let expected = |i: i32| [[4, 8, 40].contains(&i).into(), 5, (i > 30).into(), -i][i as usize % 4];
    kernel(FILE, "few_bits").assert_each(&[], expected);
}

fn narrow_arithmetic_wraps() {
    kernel(FILE, "narrow_arithmetic_wraps").assert_each(&[], |i| {
        let (c, u) = ((i * 5) as i8 >> 2, (i * 5) as u8 >> (i % 8));
        let s = (i * 700) as i16 / i16::from((i | 1) as i8);
        i32::from(c) + i32::from(u) * 256 + i32::from(s) * 65536
    });
}

fn shift_counts_wrap() {
    kernel(FILE, "shift_counts_wrap").assert_each(&[], |i| {
        i64::from(0x1234_5678 << (i % 32)) ^ (-0x1234_5678_9abc_i64 >> (i % 64)) ^ (0x81 >> (i % 8))
    });
}

/// Divides each of `values` by each, and checks the results that have a value.
fn assert_divisions<T: Pod + PartialEq + Debug + Into<i128> + TryFrom<i128>>(name: &str, values: &[T]) {
    let (a, b): (Vec<T>, Vec<T>) = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).unzip();
    let results = kernel(FILE, name).map::<[T; 2]>(a.len(), &[&Buffer::new(&a), &Buffer::new(&b)]);
    for ((a, b), result) in a.into_iter().zip(b).zip(results) {
        let (a, b): (i128, i128) = (a.into(), b.into());
        if b != 0 && T::try_from(a / b).is_ok() {
            assert_eq!(result.map(Into::into), [a / b, a % b], "{name}: {a} by {b}");
        }
    }
}

fn division_never_traps() {
    assert_divisions("divide_char", &[0, 1, -1, 7, -100, i8::MIN, i8::MAX]);
    assert_divisions("divide_int", &[0, 1, -1, 7, -1000, (1 << 24) + 1, i32::MIN, i32::MAX]);
    assert_divisions("divide_uint", &[0, 1, 7, (1 << 24) + 1, 1 << 31, u32::MAX - 1, u32::MAX]);
    assert_divisions("divide_long", &[0, 1, -1, 7, -(1 << 32), (1 << 53) + 1, i64::MIN, i64::MAX]);
    assert_divisions("divide_ulong", &[0, 1, 7, 1 << 32, (1 << 53) + 1, 1 << 63, u64::MAX]);
}

fn division_by_uniform_and_constant_zero() {
    let sink = Buffer::<i32>::zeros(MOST_ITEMS);
    kernel(FILE, "divide_by_uniform_and_constant_zero").assert_each(&[&sink, &0], |i| 1 + i);
}

fn division_by_uniform() {
    let mut kernel = kernel(FILE, "divide_by_uniform");
    for divisor in [1, -1, 2, 3, -7, 641, 1 << 30, i32::MAX, i32::MIN] {
        kernel.assert_each(&[&divisor], |i| {
            let x = (i - 96) * 22_369_621;
            (x / divisor) ^ (x % divisor) ^ (x as u32 / divisor as u32) as i32 ^ (x / 7) ^ (x % -16)
        });
    }
}

fn denormal_results_flush_on_request() {
    let source = "kernel void run(global float *out, float x) { *out = x * x; }";
    let square = |options| build_with(source, options).kernel("run").map::<f32>(1, &[&1e-20_f32])[0];
    assert_eq!(square("-cl-denorms-are-zero"), if on_cpu() { 0.0 } else { square("") });
    assert_eq!(square(""), 1e-20_f32 * 1e-20);
}
