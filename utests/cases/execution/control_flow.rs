//! Control flow on which the lanes of a SIMD thread disagree.

use cruller_utests::*;
use std::ptr::null_mut;

const FILE: &str = "control_flow";

cases![
    nested_branches,
    constants_meet_at_a_join,
    loop_with_uneven_trips,
    break_and_continue,
    uniform_value_leaves_a_divergent_loop,
    exits_of_several_levels,
    uniform_exit_from_a_divergent_loop,
    switch_with_fall_through,
    switch_as_a_table,
    switch_in_a_loop,
    early_returns,
    goto_into_a_loop,
    duffs_device,
    branch_that_no_lane_takes,
    one_lane_stores_to_a_uniform_address,
    short_circuit_with_effects,
    values_swap_in_a_loop,
];

fn nested_branches() {
    for n in [1, 3] {
        kernel(FILE, "nested_branches").assert_each(&[&n], |i| match i % 2 {
            1 if n <= 2 => -1,
            1 => 1 + i32::from(i % 3 == 0),
            _ if i % 5 == 0 || (i > 50 && i % 7 == 0) => 3,
            _ => 40,
        });
    }
}

fn constants_meet_at_a_join() {
    kernel(FILE, "constants_meet_at_a_join").assert_each(&[&3, &6], |i| if i % 3 == 0 { 103 } else { 15 });
}

fn loop_with_uneven_trips() {
    let next = |&n: &i32| (n != 1).then_some(if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
    kernel(FILE, "collatz").assert_each(&[], |i| std::iter::successors(Some(i + 1), next).count() as i32 - 1);
}

fn break_and_continue() {
    let expected = |i| (0..12).filter(|k| (k + i) % 3 != 0).take_while(|k| k * k <= i).sum::<i32>();
    kernel(FILE, "break_and_continue").assert_each(&[&12], expected);
}

fn uniform_value_leaves_a_divergent_loop() {
    let table = [0, 3, 4, 20, 21, 70, 150, 500];
    kernel(FILE, "uniform_value_leaves_a_divergent_loop").assert_each(&[&Buffer::new(&table)], |i| {
        let k = table.iter().position(|&seen| seen >= i).unwrap();
        table[k] * 1000 + k as i32 + 1
    });
}

fn exits_of_several_levels() {
    kernel(FILE, "exits_of_several_levels").assert_each(&[&5], |i| {
        for a in 0..5 {
            for (b, c) in (0..25).map(|n| (n / 5, n % 5)).take_while(|&(b, c)| c <= a + b) {
                if a * 25 + b * 5 + c == i {
                    return a * 100 + b * 10 + c;
                } else if a * b * c == i + 1 {
                    return -a;
                }
            }
        }
        9999
    });
}

fn uniform_exit_from_a_divergent_loop() {
    kernel(FILE, "uniform_exit_from_a_divergent_loop").assert_each(&[&6], |i| if i % 11 < 6 { i % 11 } else { -6 });
}

fn switch_with_fall_through() {
    let results = [11, 10, 1100, 1100, 1000, 1000, 1100, 0, 1100];
    kernel(FILE, "switch_with_fall_through").assert_each(&[], |i| results[i as usize % 9]);
}

fn switch_as_a_table() {
    kernel(FILE, "switch_as_a_table").assert_each(&[], |i| [17, 3, 99, -4, 56, 8, -1, -1][i as usize % 8]);
}

fn switch_in_a_loop() {
    kernel(FILE, "state_machine").assert_each(&[], |i| {
        let (mut state, mut value) = (i % 3, i);
        loop {
            let checks = state != 0;
            (value, state) = match state {
                0 => (value + 7, 1 + value % 2),
                1 => (value * 3, 0),
                _ => (value + 1, 1),
            };
            if checks && value > 500 {
                return value;
            }
        }
    });
}

fn early_returns() {
    kernel(FILE, "early_returns").assert_each(&[&90], |i| match i % 7 {
        _ if i >= 90 => 0,
        _ if i % 4 == 0 => 1,
        trips @ 0..5 => 1 + trips * 10,
        _ => 151,
    });
}

fn goto_into_a_loop() {
    kernel(FILE, "goto_into_a_loop").assert_each(&[], |i| {
        let (start, r) = if i % 3 == 1 { (1, 5) } else { (0, 0) };
        (start..i % 6).fold(r, |r, _| r * 2 + 6)
    });
}

fn duffs_device() {
    let expected = |i| (0..=i as usize % 13).map(|k| [1000, 100, 10, 1][k % 4]).sum::<i32>();
    kernel(FILE, "duffs_device").assert_each(&[], expected);
}

fn branch_that_no_lane_takes() {
    kernel(FILE, "branch_that_no_lane_takes").assert_each(&[&Handle(null_mut()), &0], |i| i);
}

fn one_lane_stores_to_a_uniform_address() {
    let mut kernel = kernel(FILE, "one_lane_stores_to_a_uniform_address");
    for (chosen, stored) in [(1, 3), (15, 45), (37, 111), (99, 297), (100, 0)] {
        assert_eq!(kernel.map::<i32>((100, 50), &[&chosen])[0], stored);
    }
}

fn short_circuit_with_effects() {
    let results = [202, 222, 202, 23, 203, 223, 203, 23];
    kernel(FILE, "short_circuit_with_effects").assert_each(&[], |i| results[i as usize % 8]);
}

fn values_swap_in_a_loop() {
    kernel(FILE, "values_swap_in_a_loop").assert_each(&[], |i| if i % 5 % 2 == 0 { 1000 + i } else { i * 1000 + 1 });
}
