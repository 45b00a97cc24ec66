//! Arrays, structs and unions: in private memory, as arguments, packed, and as constants.

use cruller_utests::*;
use std::array;

const FILE: &str = "aggregates";

cases![
    array_with_varying_index,
    insertion_sort,
    initialised_arrays,
    pointer_into_either_array,
    array_seen_as_other_types,
    linked_list_in_private_memory,
    struct_copies,
    reads_a_struct_argument,
    each_item_writes_to_its_own_struct_argument,
    packed_fields,
    unaligned_words,
    constant_data_with_pointers,
    over_aligned_private_array,
];

/// A `Record` whose words count up from `first`: the id, twelve samples, padding and a range.
fn record(first: i32) -> [i32; 16] {
    array::from_fn(|k| first + k as i32)
}

fn array_with_varying_index() {
    kernel(FILE, "array_with_varying_index").assert_each(&[&33], |i| {
        let square = |k: i32| if k == i % 33 { -1 } else { k * k + i };
        square(i * 7 % 33) + square(32)
    });
}

fn insertion_sort() {
    kernel(FILE, "insertion_sort").assert_each(&[], |i| {
        let mut values = Vec::from_iter((0..=i % 9).map(|k| (i + k * 31) * 17 % 23));
        values.sort_unstable();
        values[values.len() / 2]
    });
}

fn initialised_arrays() {
    kernel(FILE, "initialised_arrays").assert_each(&[], |i| {
        let i = i as usize;
        let mut primes = [[2, 3, 5], [7, 11, 13]];
        primes[i % 2][1] += 100;
        1000 * i32::from(i * 3 % 50 == i % 50) + primes[i / 2 % 2][i % 3] + i32::from(b"cruller\0"[i % 8])
    });
}

fn pointer_into_either_array() {
    kernel(FILE, "pointer_into_either_array").assert_each(&[], |i| {
        let cleared = if i % 3 == 0 { [30, 40, 50] } else { [2, 3, 4] };
        190 - cleared[..i as usize % 4].iter().sum::<i32>()
    });
}

fn array_seen_as_other_types() {
    kernel(FILE, "array_seen_as_other_types").assert_each(&[], |i| {
        let byte = |at: i32| if at == i % 16 { 0xff } else { at as u8 };
        u32::from_le_bytes(array::from_fn(|k| byte(i % 3 * 4 + k as i32)))
    });
}

fn linked_list_in_private_memory() {
    kernel(FILE, "linked_list_in_private_memory").assert_each(&[], |i| (i % 5..5).map(|k| k + i * k).sum::<i32>());
}

fn struct_copies() {
    let records = Buffer::from_fn(MOST_ITEMS, |i| record(i as i32 * 100));
    kernel(FILE, "struct_copies").assert_each(&[&records], |i| {
        let (mut records, i) = ([record(i * 100), record(0)], i as usize);
        records[i % 2][1 + i % 12] = -5;
        let chosen = records[i / 2 % 2];
        chosen[0] + chosen[1 + i % 12] + chosen[15]
    });
}

fn reads_a_struct_argument() {
    kernel(FILE, "reads_a_struct_argument").assert_each(&[&3i8, &record(50), &-1i8], |i| 2 + (51 + i % 12) + 65);
}

fn each_item_writes_to_its_own_struct_argument() {
    let expected = |i| i + (1..=12).sum::<i32>() + if i % 2 == 1 { 1000 - (1 + i % 12) } else { 0 };
    kernel(FILE, "writes_to_a_struct_argument").assert_each(&[&record(0)], expected);
}

fn packed_fields() {
    fn packed(tag: u8, word: u32, half: u16, wide: u64) -> [u8; 15] {
        [&[tag][..], &word.to_le_bytes(), &half.to_le_bytes(), &wide.to_le_bytes()].concat().try_into().unwrap()
    }
    let items = Buffer::from_fn(75, |i| packed(i as u8, i as u32 * 0x0101_0101, 300 + i as u16, (i as u64) << 50));
    kernel(FILE, "packed_fields").run((75, 25), &[&items, &packed(0, 0x00ff_00ff, 0, 1 << 33)]);
    let expected = |i: u64| {
        packed(i as u8, i as u32 * 0x0101_0101 + 0x00ff_00ff, 300 + i as u16, (i << 50) ^ ((1 << 33) + 300 + i))
    };
    assert_same(items.read(), (0..75).map(expected));
}

fn unaligned_words() {
    let byte = |at: usize| (at * 37) as u8;
    let word = |at: usize| u32::from_le_bytes(array::from_fn(|k| byte(at + k)));
    let bytes = Buffer::from_fn(MOST_ITEMS + 3, byte);
    kernel(FILE, "unaligned_words").assert_each(&[&bytes], |i| word(i as usize) ^ word(1));
}

fn constant_data_with_pointers() {
    kernel(FILE, "constant_data_with_pointers").assert_each(&[], |i| {
        let (key, name) = [(7, b"ab"), (9, b"yz")][i as usize % 2];
        key * 1000 + i32::from(name[i as usize / 2 % 2]) + if i % 3 == 0 { 7 } else { 3 }
    });
}

fn over_aligned_private_array() {
    kernel(FILE, "over_aligned_private_array").assert_each(&[], |i| 1 + i % 3);
}
