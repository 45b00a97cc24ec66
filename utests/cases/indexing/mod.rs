//! Random kernels that index large buffers and images, checked against offsets that the generator works out itself.
//!
//! `UTESTS_INDEXING` chooses the seeds: a range such as `0..20000`, or one seed. A failing kernel's source is printed.

mod access;
mod expression;
mod index;
mod kernel;
mod object;

use cruller_utests::*;
use std::env;

cases![random_indices];
cases![once: random_indices_reach_every_kind];

const SEEDS_VARIABLE: &str = "UTESTS_INDEXING";
const QUICK_SEEDS: &str = "0..40";
const SECONDS_PER_KERNEL: u32 = 60;
const RIGHT: &str = "right";

fn seeds() -> std::ops::Range<u64> {
    seed_range(&env::var(SEEDS_VARIABLE).unwrap_or_else(|_| QUICK_SEEDS.to_owned()))
}

/// The largest object that a kernel gets. On the CPU it takes no room but for the pages that are touched.
fn largest_object() -> u64 {
    let wanted = if on_cpu() { 9 << 30 } else { 1 << 27 };
    // SAFETY: the handle is live, and the query gives room for its answer.
    unsafe { info!(u64, clGetDeviceInfo(device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE)) }.min(wanted)
}

/// The kernels run in a child, which a wrong address may kill. Another child then takes over.
fn random_indices() {
    let (mut left, largest, mut failures) = (seeds(), largest_object(), Vec::new());
    set_time_limit(0);
    while !left.is_empty() {
        let child = Child::new(run_seeds).env(SEEDS_VARIABLE, format!("{left:?}")).env("CRULLER_CACHE", "off");
        let exit = child.output();
        let crash = format!("crashes: {} {}", exit.status, exit.stderr.trim());
        for (verdict, seed) in exit.stdout.lines().chain([crash.as_str()]).zip(left.by_ref()) {
            if verdict != RIGHT {
                eprintln!("seed {seed} {verdict}\n{}", kernel::Kernel::generate(seed, largest).source);
                failures.push(seed);
            }
        }
    }
    assert!(failures.is_empty(), "{} kernels are wrong: {SEEDS_VARIABLE} of {failures:?}", failures.len());
}

fn run_seeds() {
    let largest = largest_object();
    for seed in seeds() {
        set_time_limit(SECONDS_PER_KERNEL);
        println!("{}", kernel::Kernel::generate(seed, largest).check().err().as_deref().unwrap_or(RIGHT));
    }
}

/// A generator that has lost its reach would still pass.
fn random_indices_reach_every_kind() {
    let kernels = Vec::from_iter((0..400).map(|seed| kernel::Kernel::generate(seed, 9 << 30)));
    let accesses = || kernels.iter().flat_map(|kernel| &kernel.accesses);
    let strides = Vec::from_iter(accesses().flat_map(access::Access::strides));
    for range in [1..2, 2..129, 129..65_537, 65_537..1 << 31, 1 << 31..1 << 32, 1 << 32..i64::MAX] {
        assert!(strides.iter().any(|stride| range.contains(stride)), "no stride in {range:?}");
        assert!(strides.iter().any(|stride| range.contains(&-stride)), "no negative stride in {range:?}");
    }
    let words = ["vload3", "vstore16", "half", "double", "packed", "atom_", "read_image", "write_image", "barrier"];
    for word in words.into_iter().chain(["get_global_id(2)", "if (", "for ("]) {
        assert!(kernels.iter().any(|kernel| kernel.source.contains(word)), "no kernel has {word}");
    }
}
