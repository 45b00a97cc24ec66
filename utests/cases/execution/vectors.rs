//! Vector types, which the compiler takes apart into scalars.

use cruller_utests::*;
use std::array;

const FILE: &str = "vectors";

cases![
    swizzles,
    varying_element,
    comparisons_give_masks,
    reinterpret,
    three_elements,
    wide_vector_in_a_divergent_loop,
    partial_stores,
    items_share_vectors,
    bytes_to_floats_and_back,
    rows_summed_in_a_loop,
    vectors_trade_places,
];

fn swizzles() {
    kernel(FILE, "swizzles").assert_each(&[], |i| {
        let mut v = [7, 1, 5, 3, 3, 5, 1, 7].map(|k| k + i);
        if i % 2 == 1 {
            (v[4], v[7]) = (v[1] * 10, v[0] * 10);
        }
        array::from_fn::<_, 4, _>(|k| v[k] + v[7 - k])
    });
}

fn varying_element() {
    kernel(FILE, "varying_element").assert_each(&[], |i| 1 + i / 4 % 4 + if i % 4 == i / 4 % 4 { 10 } else { 0 });
}

fn comparisons_give_masks() {
    kernel(FILE, "comparisons_give_masks").assert_each(&[], |i| {
        [10, 50, 100, 150].map(|v| if v < i as i16 { v - i16::from(v > 20) } else { i as i16 - 1 })
    });
}

fn reinterpret() {
    kernel(FILE, "reinterpret").assert_each(&[], |i| {
        let (low, high) = ((i as u32).wrapping_mul(0x0102_0304), !i as u32);
        u64::from(high.swap_bytes().rotate_left(16)) | u64::from(low.swap_bytes().rotate_left(16)) << 32
    });
}

fn three_elements() {
    let input = Buffer::from_fn(MOST_ITEMS, |i| [i as f32, 1.0, 2.0, f32::NAN]);
    kernel(FILE, "three_elements").assert_each(&[&input], |i| (4 + 20 * i + 200) as f32);
}

fn wide_vector_in_a_divergent_loop() {
    kernel(FILE, "wide_vector_in_a_divergent_loop").assert_each(&[], |i| {
        let trips = i64::from(i % 7);
        array::from_fn::<_, 16, _>(|k| (k as i64 + trips) % 16 + (trips << 40))
    });
}

fn partial_stores() {
    let out = Buffer::new(&[[7; 4]; 90]);
    kernel(FILE, "partial_stores").run((90, 45), &[&out]);
    assert_same(out.read(), (0..90).map(|i| [i, 7, 7, if i % 3 == 0 { 7 } else { -i }]));
}

fn items_share_vectors() {
    let (wide, three) = (Buffer::new(&[[7_i32; 8]; 100]), Buffer::new(&[[7.0_f32; 4]; 100]));
    let longest = Buffer::new(&[[7_i64; 16]; 100]);
    kernel(FILE, "items_share_vectors").run((400, 100), &[&wide, &three, &longest]);
    assert_same(wide.read(), (0..100).map(|i| [i, 7 + i, 2, 4, 3, 7, i, i]));
    assert_same(three.read(), (0..100).map(|i| [1.0, 14.0, i as f32, 7.0]));
    assert_same(longest.read(), (0..100).map(|i| [i, 5, 5, 5, 5, 5, 6, 7, 7, 1, 8, 2, 7, 3, 7, i]));
}

fn bytes_to_floats_and_back() {
    let input = Buffer::from_fn(MOST_ITEMS, |i| [i as u8, 3, 200, !(i as u8)]);
    let expected = |i| [!(i as u8), 200, 3, i as u8].map(|byte| (f32::from(byte) * 1.5) as u8);
    kernel(FILE, "bytes_to_floats_and_back").assert_each(&[&input], expected);
}

fn rows_summed_in_a_loop() {
    let row = |i: usize| array::from_fn::<_, 16, _>(|k| (i + k * k) as i32);
    kernel(FILE, "rows_summed_in_a_loop").assert_each(&[&Buffer::from_fn(MOST_ITEMS + 3, row), &3], |i| {
        let sum = |k: usize| (0..3).fold(0, |sum, step| sum * 3 + row(i as usize + step)[k]);
        (0..7).map(|k| sum(k) - sum(k + 8)).sum::<i32>() + (sum(7) - sum(15)) * sum(3)
    });
}

fn vectors_trade_places() {
    let row = |i: usize| [i as i32, 2, -3, 7 * i as i32];
    kernel(FILE, "vectors_trade_places").assert_each(&[&Buffer::from_fn(MOST_ITEMS + 1, row)], |i| {
        let (mut a, mut b, mut early) = (row(i as usize), row(i as usize + 1), 0);
        for _ in 0..i % 5 {
            (a, b) = (b, array::from_fn(|k| a[k] + b[(k + 1) % 4]));
            early += b[0];
        }
        array::from_fn::<_, 4, _>(|k| a[k] - b[k] + if k == 0 { early } else { 0 })
    });
}
