//! Calls: between kernels, to functions that stay functions, and in programs with many kernels.

use cruller_utests::*;

const FILE: &str = "calls";

cases![
    kernel_calls_a_kernel,
    struct_passed_to_a_kernel_is_a_copy,
    calls_under_a_mask,
    aggregates_cross_calls,
    private_arrays_swap_across_calls,
    callees_see_private_arrays_as_bytes,
    past_the_inlining_budget,
];
cases![once: many_kernels_in_one_program];

fn kernel_calls_a_kernel() {
    kernel(FILE, "calls_a_kernel").assert_each(&[], |i| i * (2 + i % 2 * 100));
    kernel(FILE, "add_id").assert_each(&[&7], |i| i * 7);
}

fn struct_passed_to_a_kernel_is_a_copy() {
    let expected = |i| (i % 5 + 1) * 10 + if i % 5 == 2 { 0 } else { 3 };
    kernel(FILE, "passes_a_struct_to_a_kernel").assert_each(&[&[1, 2, 3, 4, 5]], expected);
}

fn calls_under_a_mask() {
    let first_divisor = |n| (2..n).find(|d| n % d == 0).unwrap_or(n);
    kernel(FILE, "calls_under_a_mask").assert_each(&[&91], |i| if i % 3 == 0 { 0 } else { first_divisor(i) + 7 });
}

fn aggregates_cross_calls() {
    kernel(FILE, "aggregates_cross_calls").assert_each(&[], |i| {
        let mut row = [1, 2, 3, 4, i];
        row.rotate_right((i as usize + 1) % 5);
        row[0] * 1000 + 2 * (10 + i) + if i % 2 == 1 { -i } else { i }
    });
}

fn private_arrays_swap_across_calls() {
    kernel(FILE, "private_arrays_swap_across_calls").assert_each(&[], |i| {
        let add_neighbours = |row: [i32; 6], _| std::array::from_fn(|k| row[k] + row[(k + 1) % 6]);
        (0..i % 4).fold([i, 1, 2, 3, 4, 5], add_neighbours)[i as usize % 6]
    });
}

fn callees_see_private_arrays_as_bytes() {
    kernel(FILE, "callees_see_private_arrays_as_bytes").assert_each(&[], |i| {
        let (i, index) = (i as u64, i as usize % 4);
        (if i % 5 == 0 { 0 } else { i << (i % 8 * 8) }) + 4 * index as u64 + [1, 2, 3, i][index]
    });
}

fn past_the_inlining_budget() {
    fn level(n: u32, x: u32) -> u32 {
        match n {
            0 if x & 4 != 0 => x.wrapping_mul(5).wrapping_add(1),
            0 => x / 3 + 7,
            _ => level(n - 1, level(n - 1, x).wrapping_add(n)),
        }
    }
    kernel(FILE, "past_the_inlining_budget").assert_each(&[], |i| level(if i % 8 == 1 { 14 } else { 2 }, i as u32));
}

fn many_kernels_in_one_program() {
    let definition = |k| format!("kernel void k{k}(global int *out) {{ out[get_global_id(0)] = {k}; }}\n");
    let program = build(String::from_iter((0..300).map(definition)));
    let mut numbers = Vec::from_iter(ok(program.0.kernel_names()).iter().map(|name| name[1..].parse::<i32>().unwrap()));
    numbers.sort_unstable();
    assert_same(numbers, 0..300);
    for k in [299, 0, 30, 3] {
        assert_same(program.kernel(&format!("k{k}")).map::<i32>(4, &[]), [k; 4]);
    }
}
