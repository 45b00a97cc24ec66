//! Kernels for which the CPU target has plans of their own. cli/tests/plans.rs shows that it takes them.

use cruller_utests::*;
use std::array;
use std::ptr::null_mut;

const FILE: &str = "plans";

cases![untaken_arms_touch_nothing, wavefronts_in_local_memory, rows_in_local_memory, vectors_side_by_side];

fn untaken_arms_touch_nothing() {
    let key = |i: i32| i * i * 7 % 1009;
    let keys = Buffer::from_fn(MOST_ITEMS, |i| key(i as i32));
    let out = Buffer::<i32>::zeros(MOST_ITEMS);
    kernel(FILE, "guarded_accesses").run(MOST_ITEMS, &[&out, &keys, &Handle(null_mut())]);
    let expected = |i: i32| match key(i).trailing_ones() {
        0 => key(i),
        1 => key(i) + key(i / 2),
        2 => (key(i) ^ 9) + key(i / 2),
        ones => ((key(i) + 5) ^ 9) + key(i / 2) + if ones > 3 { 1_000_000 } else { 0 },
    };
    assert_same(out.read(), (0..MOST_ITEMS as i32).map(expected));
}

fn wavefronts_in_local_memory() {
    let group = |number: u32| {
        let mut table = [[0_u32; 17]; 17];
        (0..16).for_each(|l| (table[0][l + 1], table[l + 1][0]) = (l as u32 + number, 2 * l as u32));
        for (row, column) in (0..256).map(|cell| (cell / 16 + 1, cell % 16 + 1)) {
            table[row][column] = table[row - 1][column].wrapping_mul(3).wrapping_add(table[row][column - 1]);
        }
        (1..=16).map(move |l| table[16][l] ^ table[l][16])
    };
    for name in ["paths_in_rows_of_17", "paths_in_rows_of_20", "paths_backwards"] {
        assert_same(kernel(FILE, name).map::<u32>((16 * 9, 16), &[]), (0..9).flat_map(group));
    }
}

/// The room that transposed memory needs depends on the size of the argument.
fn rows_in_local_memory() {
    let mut kernel = kernel(FILE, "own_rows");
    let fourth = |item: usize| {
        let mut own: [u32; 12] = array::from_fn(|k| (item + k) as u32);
        (0..40).for_each(|k| own[k % 12] = own[k % 12].wrapping_add(own[(k + 5) % 12].wrapping_mul(3)));
        own[3]
    };
    for size in [2, 3, 16, 21, 22, 85, 86] {
        let expected = (0..6 * size).map(|i| fourth(i / size * size + size - 1 - i % size));
        assert_same(kernel.map::<u32>((6 * size, size), &[&Local(48 * size), &40]), expected);
    }
}

fn vectors_side_by_side() {
    let row = |i: usize| array::from_fn::<_, 8, _>(|k| ((i * 8 + k) as u32).wrapping_mul(0x9e37_79b9) >> 7);
    kernel(FILE, "rounds_of_vectors").assert_each(&[&Buffer::from_fn(MOST_ITEMS, row), &5], |i| {
        (0..5).fold(row(i as usize), |v, round| {
            let product = |k: usize| v[k].wrapping_mul(row(i as usize / 3)[k]);
            let v: [u32; 8] = array::from_fn(|k| product(k).wrapping_add(v[(k + 1) % 8]).wrapping_add(row(round)[0]));
            let v = v.map(|own| own.wrapping_add(v.iter().any(|any| any % 16 == 3).into()));
            array::from_fn(|k| if v.iter().all(|all| all % 16 != 7) { v[k] ^ row(round)[k] } else { v[k] })
        })
    });
}
