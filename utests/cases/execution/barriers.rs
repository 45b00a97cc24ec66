//! Barriers and local memory.

use cruller_utests::*;

const FILE: &str = "barriers";
const SLOTS: Local = Local(1024);

cases![
    tree_reduction,
    prefix_sum_with_swapped_pointers,
    transpose_tiles,
    values_of_each_type_cross_a_barrier,
    uniform_values_change_between_barriers,
    loop_ends_on_a_local_flag,
    barriers_in_a_function_on_both_arms,
    global_memory_through_a_barrier,
    uniform_conditions_in_nested_loops,
    first_trip_of_a_divergent_loop,
    condition_that_only_looks_divergent,
    between_compare_and_swap_loops,
    after_some_items_return,
    reached_differently_still_ends,
    large_private_array_on_a_small_stack,
    several_local_variables,
    all_of_local_memory,
];

/// Where a work-item stands.
#[derive(Clone, Copy)]
struct Item {
    local: i32,
    group: i32,
    size: i32,
}

/// Checks four groups of each of several sizes.
#[track_caller]
fn assert_groups(name: &str, arguments: &[&dyn Arg], expected: impl Fn(Item) -> i32) {
    let mut kernel = kernel(FILE, name);
    for size in [1, 3, 16, 45, 64, 256] {
        let items = (0..4 * size).map(|i| Item { local: i % size, group: i / size, size });
        assert_same(kernel.map::<i32>((4 * size as usize, size as usize), arguments), items.map(&expected));
    }
}

fn tree_reduction() {
    assert_groups("tree_reduction", &[&SLOTS], |item| (0..item.size).map(|l| item.group * item.size + l).sum());
}

fn prefix_sum_with_swapped_pointers() {
    assert_groups("prefix_sum", &[], |item| (0..=item.local).sum());
}

fn transpose_tiles() {
    let out = kernel(FILE, "transpose_tiles").map::<i32>(([18, 18], [6, 6]), &[]);
    assert_same(out, (0..18 * 18).map(|i| i % 18 * 18 + i / 18));
}

fn values_of_each_type_cross_a_barrier() {
    let input = Buffer::from_fn(MOST_ITEMS, |i| i as i32);
    let expected = |x: i32| i64::from(x % 2 + i32::from((x * 3) as i8) + 2 * x + (x + 2) + (x + x % 4));
    kernel(FILE, "values_of_each_type_cross_a_barrier").assert_each(&[&input], expected);
}

fn uniform_values_change_between_barriers() {
    assert_groups("uniform_values_change_between_barriers", &[&6], |_| 1 + 1 + 2 + 4 + 7 + 11);
}

fn loop_ends_on_a_local_flag() {
    assert_groups("loop_ends_on_a_local_flag", &[], |item| item.group);
}

fn barriers_in_a_function_on_both_arms() {
    assert_groups("barriers_in_a_function_on_both_arms", &[&SLOTS], |Item { local, group, size }| {
        if group % 2 == 1 { (local + 2) % size } else { -((local + 1) % size) }
    });
}

fn global_memory_through_a_barrier() {
    assert_groups("global_memory_through_a_barrier", &[], |item| (item.group + 1) * item.size - 1 - item.local);
}

fn uniform_conditions_in_nested_loops() {
    for a in 0..3 {
        for b in 0..3 {
            assert_groups("uniform_conditions_in_nested_loops", &[&a, &b], |_| 66);
        }
    }
}

fn first_trip_of_a_divergent_loop() {
    assert_groups("first_trip_of_a_divergent_loop", &[&SLOTS], |item| (item.size - 1 - item.local..item.size).sum());
}

fn condition_that_only_looks_divergent() {
    let rounds = Buffer::from_fn(180, |i| i as i32 / 45);
    let out = kernel(FILE, "condition_that_only_looks_divergent").map::<i32>((180, 45), &[&SLOTS, &rounds]);
    assert_same(out, (0..180).map(|i| (i + i / 45) % 45));
}

fn between_compare_and_swap_loops() {
    assert_groups("between_compare_and_swap_loops", &[], |item| 2 * item.size);
}

fn after_some_items_return() {
    let mut kernel = kernel(FILE, "after_some_items_return");
    for (first, end) in [(0, 102), (0, 66), (34, 192), (70, 72)] {
        let out = kernel.map::<i32>((192, 64), &[&first, &end]);
        assert_same(out, (0..192).map(|i| if (first..end).contains(&i) { i ^ 1 } else { 0 }));
    }
}

fn reached_differently_still_ends() {
    assert_groups("reached_differently", &[], |item| item.local);
}

fn large_private_array_on_a_small_stack() {
    // Not on the new thread, where a skip would be taken for a failure.
    session();
    let run = || kernel(FILE, "large_private_array").map::<i32>((256, 128), &[&8192]);
    let out = std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
    assert_same(out, (0..256).map(|i| i % 128 * 8192 + 4096));
}

fn several_local_variables() {
    assert_groups("several_local_variables", &[&SLOTS], |item| {
        let other = item.size - 1 - item.local;
        5 + other % 8 + other * 11 + item.group
    });
}

unsafe fn all_of_local_memory() {
    let bytes = info!(u64, clGetDeviceInfo(device(), CL_DEVICE_LOCAL_MEM_SIZE)) as usize;
    let words = (bytes / 4) as i32;
    let out = kernel(FILE, "fill_local_memory").map::<i32>((1024, 64), &[&Local(bytes), &words]);
    assert_same(out, (0..1024).map(|i| (i / 64 + 1) * words / 64));
}
