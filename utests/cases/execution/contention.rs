//! Lanes and threads that compete for the same memory: counters, compare-and-swap loops and spin locks.

use cruller_utests::*;

const FILE: &str = "contention";

cases![tickets_are_unique, histogram, float_sum, global_spin_locks, local_spin_lock, work_queue];

fn tickets_are_unique() {
    let next = Buffer::<i32>::zeros(1);
    let mut tickets = kernel(FILE, "tickets").map::<i32>((30_000, 50), &[&next]);
    tickets.sort_unstable();
    assert_same(tickets, [-1; 10_000].into_iter().chain(0..20_000));
    assert_eq!(next.read(), [20_000]);
}

fn histogram() {
    let bins = Buffer::<i32>::zeros(7);
    kernel(FILE, "histogram").run((840, 42), &[&bins, &20_000]);
    assert_same(bins.read(), (0..7).map(|bin| (0..20_000).filter(|k| k * k % 7 == bin).map(|k| k % 4).sum::<i32>()));
}

fn float_sum() {
    let sum = Buffer::<f32>::zeros(1);
    kernel(FILE, "float_sum").run((4000, 40), &[&sum]);
    assert_eq!(sum.read(), [6000.0]);
}

fn global_spin_locks() {
    for name in ["lock_released_inside_the_loop", "lock_released_after_the_loop"] {
        let state = Buffer::<i32>::zeros(2);
        kernel(FILE, name).run((960, 48), &[&state]);
        assert_eq!(state.read(), [0, 960], "{name}");
    }
}

fn local_spin_lock() {
    assert_same(kernel(FILE, "local_lock").map::<i32>((144, 48), &[]), [48; 144]);
}

fn work_queue() {
    let out = Buffer::<i32>::zeros(5000);
    kernel(FILE, "work_queue").run((140, 35), &[&out, &Buffer::<i32>::zeros(1), &5000]);
    assert_same(out.read(), 0..5000);
}
