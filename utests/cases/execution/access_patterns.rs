//! Patterns that the CPU target has special code for: walks along rows, lookups, tallies, and kernels that it tunes.

use cruller_utests::*;
use std::os::fd::AsRawFd;

const FILE: &str = "access_patterns";

cases![
    walks_of_every_length,
    walks_that_store,
    tables_beside_a_guard_page,
    resampling_up_to_a_guard_page,
    addresses_counted_from_null,
    tallies_add_to_what_was_there,
];
cases![once: tallies_are_private_until_the_end, results_hold_while_variants_take_turns];

fn walks_of_every_length() {
    let mut kernel = kernel(FILE, "row_sum");
    for (length, spread) in [(0, 0), (1, 0), (15, 0), (16, 0), (17, 0), (32, 0), (47, 0), (1, 16), (30, 1)] {
        let pitch = length + 2 * spread;
        let input = Buffer::guarded(&Vec::from_iter(0..(70 * pitch).max(1)), Guard::After);
        let sum = |row: i32| {
            (0..length + row % 3 * spread).fold(0_i32, |sum, k| sum.wrapping_mul(3).wrapping_add(row * pitch + k))
        };
        assert_same(kernel.map::<i32>(70, &[&input, &length, &spread]), (0..70).map(sum));
    }
}

fn walks_that_store() {
    let mut kernel = kernel(FILE, "row_prefix");
    for length in [3, 16, 37] {
        let values = Vec::from_iter((0..35 * length).map(|i| (i * 7) as u8));
        let (output, input) = (Buffer::guarded(&values, Guard::After), Buffer::new(&values));
        kernel.run(35, &[&output, &input, &(length as u32)]);
        let prefix = |i: usize| values[i - i % length..=i].iter().fold(0_u8, |sum, &value| sum.wrapping_add(value));
        assert_same(output.read(), (0..values.len()).map(prefix));
    }
}

/// The tables are shorter than their indices' types allow.
fn tables_beside_a_guard_page() {
    for (guard, entries) in [(Guard::After, 256), (Guard::After, 21), (Guard::Before, 21)] {
        let index = |i: usize| i * 37 % entries;
        let input = Buffer::from_fn(300, |i| index(i) as u8);
        let bytes = Buffer::guarded(&Vec::from_iter((0..entries).map(|i| !i as u8)), guard);
        assert_same(kernel(FILE, "byte_table").map::<u8>(300, &[&input, &bytes]), (0..300).map(|i| !index(i) as u8));
        let words = Buffer::guarded(&Vec::from_iter((0..entries as i32).map(|i| i * -1001)), guard);
        let expected = (0..300).map(|i| (index(i) & 31) as i32 * -1001);
        assert_same(kernel(FILE, "word_table").map::<i32>(300, &[&input, &words]), expected);
    }
}

fn resampling_up_to_a_guard_page() {
    let mut kernel = kernel(FILE, "resample");
    for step in [0.25_f32, 0.77, 1.0, 1.9, 5.5] {
        let source = |i: i32| (i as f32 * step) as i32;
        let pairs = Vec::from_iter((0..=source(499)).flat_map(|i| [i as i16, -(i % 7) as i16]));
        let expected = (0..500).map(|i| source(i) * 1000 - source(i) % 7);
        assert_same(kernel.map::<i32>(500, &[&Buffer::guarded(&pairs, Guard::After), &step]), expected);
    }
}

fn addresses_counted_from_null() {
    let input = Buffer::from_fn(MOST_ITEMS, |i| 3 * i as i32);
    kernel(FILE, "from_null").assert_each(&[&input], |i| 3 * i);
}

/// There are more bins than a thread's private copy holds.
fn tallies_add_to_what_was_there() {
    let keys = Vec::from_iter((0..50_001).map(|i| if i % 3 == 0 { i % 6000 } else { i % 17 }));
    let (mut bins, mut totals) = (vec![5; 6000], [-1_i64; 5]);
    let (device_bins, device_totals) = (Buffer::new(&bins), Buffer::new(&totals));
    kernel(FILE, "count").run(keys.len(), &[&device_bins, &device_totals, &Buffer::new(&keys)]);
    for key in keys {
        bins[key as usize] += 1;
        bins[1] -= 3 * (key % 2);
        totals[key as usize % 5] += i64::from(key) << 20;
    }
    assert_same(device_bins.read(), bins);
    assert_same(device_totals.read(), totals);
}

/// The kernel counts through one mapping of a file, and looks at the counters through another. Those in the first
/// 16 KiB must not have changed yet.
unsafe fn tallies_are_private_until_the_end() {
    cpu_only("only the CPU has tallies");
    const BYTES: usize = 20 << 10;
    let file = tempfile::tempfile().unwrap();
    file.set_len(BYTES as u64).unwrap();
    let [bins, seen] = [(); 2].map(|()| {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping disturbs nothing, and is kept until the process ends.
        let host = unsafe { libc::mmap(std::ptr::null_mut(), BYTES, access, libc::MAP_SHARED, file.as_raw_fd(), 0) };
        own!(clCreateBuffer(context(), CL_MEM_USE_HOST_PTR, BYTES, host), clReleaseMemObject)
    });
    for expected in [[0, 0, 1, 1], [1, 1, 2, 2]] {
        assert_same(
            kernel(FILE, "watch_counts").map::<i32>((4, 4), &[&Handle(bins.raw()), &Handle(seen.raw())]),
            expected,
        );
    }
}

fn results_hold_while_variants_take_turns() {
    assert_a_trial_ends(churn_until_a_trial_ends);
}

fn churn_until_a_trial_ends() {
    const ROUNDS: u32 = 60;
    let table = Vec::from_iter((0..251).map(|i| i * 7919));
    let churn = |x: u32| {
        (0..ROUNDS + x % 4).fold(x, |state, _| state.wrapping_mul(5).wrapping_add(table[state as usize % 251]))
    };
    let (mut kernel, input, expected) =
        (kernel(FILE, "churn"), Buffer::new(&table), Vec::from_iter((0..250 * 130).map(churn)));
    while !has_seen_a_trial() {
        assert!(kernel.map::<u32>(range(&[250, 130], &[], &[]), &[&input, &ROUNDS]) == expected);
    }
}
