//! The application's threads: their affinity, and the memory that many of them take.

use super::process::{build_and_count, of_runtime_threads};
use super::*;
use std::sync::Barrier;
use std::thread;

const THREADS: usize = 128;

fn pin_this_thread() {
    // SAFETY: all zeros is an empty set, and the size is its own.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut set);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&set), &set), 0);
    }
}

fn compute_units() -> usize {
    // SAFETY: the handle is live, and the query gives room for its answer.
    unsafe { info!(u32, clGetDeviceInfo(device(), CL_DEVICE_MAX_COMPUTE_UNITS)) as usize }
}

fn threads_follow_the_processs_affinity_and_the_setting() {
    fn report() {
        let units = compute_units();
        assert_eq!(of_runtime_threads("Name").len(), 0, "threads start only when there is work");
        build_and_count(5);
        assert!(of_runtime_threads("Name").len() <= units);
        print!("{units}");
    }
    fn pinned() {
        pin_this_thread();
        report();
    }
    cpu_only("only the CPU's kernels run on the runtime's threads");
    assert_eq!(Child::new(report).env("CRULLER_THREADS", "7").run().stdout, "7");
    cruller_utests::native_only("the emulator has threads of its own");
    assert_eq!(Child::new(pinned).env("CRULLER_THREADS", "").run().stdout, "1");
}

fn a_pinned_caller_leaves_the_device_all_cpus() {
    /// `run` gets a function that pins its thread and then uses the device.
    fn check(run: fn(&(dyn Fn() + Sync))) {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let (all, count) = (status_field(&status, "Cpus_allowed").unwrap(), thread::available_parallelism().unwrap());
        run(&|| {
            pin_this_thread();
            assert_eq!(compute_units(), count.get());
            build_and_count(3);
        });
        let masks = of_runtime_threads("Cpus_allowed");
        assert!(!masks.is_empty() && masks.iter().all(|mask| mask == all), "{masks:?}, not {all}");
    }
    cpu_only("only the CPU's kernels run on the runtime's threads");
    cruller_utests::native_only("the emulator has threads of its own");
    if thread::available_parallelism().unwrap().get() == 1 {
        skip("there is one CPU");
    }
    let on_a_second_thread = Child::new(|| check(|work| thread::scope(|scope| _ = scope.spawn(work))));
    let after_listing_the_platform = Child::new(|| {
        platform();
        check(|work| work());
    });
    for child in [on_a_second_thread, after_listing_the_platform] {
        child.env("CRULLER_THREADS", "").run();
    }
}

/// Runs `work` on threads that all stay alive to the end, with each kind of limit on memory at 6 GB.
fn on_many_threads(work: impl Fn(usize) + Sync) {
    set_limit(libc::RLIMIT_DATA, 6_000_000_000);
    set_limit(libc::RLIMIT_AS, 6_000_000_000);
    let (gate, work) = (&Barrier::new(THREADS), &work);
    let job = move |number| {
        gate.wait();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(number)));
        gate.wait();
        outcome.unwrap();
    };
    thread::scope(|scope| {
        for number in 0..THREADS {
            thread::Builder::new().stack_size(1 << 20).spawn_scoped(scope, move || job(number)).unwrap();
        }
    });
}

/// With many CPUs, `malloc` alone would reserve more than the limit.
fn run_limited(function: fn()) {
    cpu_only("a GPU's driver reserves more address space than the limit");
    Child::new(function).env("MALLOC_ARENA_MAX", "16").env("CRULLER_THREADS", "4").env("CRULLER_CACHE", "off").run();
}

/// Each kernel waits for all the others, so that they cannot share a stack by taking turns.
unsafe fn many_threads_run_kernels_at_once_under_a_memory_limit() {
    run_limited(|| {
        let source = "kernel void run(volatile global int *arrived, int all) {
            atomic_inc(arrived); while (*arrived < all) {} }";
        let (program, arrived) = (build(source), Buffer::<i32>::zeros(1));
        on_many_threads(|_| {
            let (mut meet, queue) = (program.kernel("run"), new_queue(0));
            meet.set(&[&arrived, &(THREADS as i32)]);
            let status = raw!(clEnqueueTask(queue.raw(), meet.raw(), 0, null(), null_mut()));
            if (status, raw!(clFinish(queue.raw()))) != (CL_SUCCESS, CL_SUCCESS) {
                // The other kernels would wait for ever.
                std::process::exit(1);
            }
        });
        assert_eq!(arrived.read(), [THREADS as i32]);
    });
}

fn many_threads_build_at_once_under_a_memory_limit() {
    run_limited(|| {
        session();
        on_many_threads(|number| {
            let program = build(format!("kernel void run(global int *p) {{ *p = {number}; }}"));
            assert_eq!(program.kernel("run").map::<i32>(1, &[]), [number as i32]);
        });
    });
}

fn threads_do_not_each_keep_large_private_memory() {
    run_limited(|| {
        let source = "kernel void run(global int *p, int n) {
            int large[2 << 20]; large[n] = 5; large[2 * n] = 6; *p = large[p[0] + n]; }";
        let (program, turn) = (build(source), parking_lot::Mutex::new(()));
        let run = || assert_eq!(program.kernel("run").map::<i32>(1, &[&9]), [5]);
        run();
        let (before, most) = (memory_kib("VmData"), parking_lot::Mutex::new(0));
        on_many_threads(|_| {
            let _turn = turn.lock();
            run();
            *most.lock() = memory_kib("VmData");
        });
        let each = most.lock().saturating_sub(before) / THREADS as u64;
        assert!(each < 4 << 10, "each thread took {each} KiB");
    });
}

/// Each group waits until all have begun, so each needs a worker.
fn a_long_launch_gets_every_worker() {
    cpu_only("only the CPU's kernels run on the runtime's threads");
    let child = Child::new(|| {
        let source = "kernel void meet(global uint *seen, volatile global uint *come) {
            atomic_inc(come);
            while (*come < get_num_groups(0)) {}
            seen[get_global_id(0)] = *come;
        }";
        let mut meet = build(source).kernel("meet");
        // The first launch starts the workers, and the second wakes them.
        for _ in 0..2 {
            assert_eq!(meet.map::<u32>((70, 1), &[&Buffer::<u32>::zeros(1)]), [70; 70]);
            thread::sleep(std::time::Duration::from_millis(50));
        }
    });
    child.env("CRULLER_THREADS", "70").run();
}

cases![once:
    a_long_launch_gets_every_worker,
    threads_follow_the_processs_affinity_and_the_setting,
    a_pinned_caller_leaves_the_device_all_cpus,
    many_threads_run_kernels_at_once_under_a_memory_limit,
    many_threads_build_at_once_under_a_memory_limit,
    threads_do_not_each_keep_large_private_memory,
];
