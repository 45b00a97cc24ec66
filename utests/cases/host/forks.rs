//! Forks made while other threads are inside the runtime.

use super::process::in_fork;
use super::*;
use std::sync::atomic::{AtomicBool, Ordering};

const COUNT: &str = "kernel void run(global uint *p) { p[get_global_id(0)] = get_global_id(0); }";

fn count(program: &Program) {
    assert_same(program.kernel("run").map::<u32>(64, &[]), 0..64);
}

/// Forks again and again while each of `others` repeats on a thread of its own.
fn fork_beside(forks: usize, others: &[&(dyn Fn(u32) + Sync)], child: impl Fn(usize)) {
    let stop = &AtomicBool::new(false);
    std::thread::scope(|scope| {
        for other in others {
            scope.spawn(move || (0..).take_while(|_| !stop.load(Ordering::Relaxed)).for_each(other));
        }
        let all = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            for number in 0..forks {
                in_fork(|| {
                    set_time_limit(60);
                    child(number);
                });
            }
        }));
        stop.store(true, Ordering::Relaxed);
        all.unwrap_or_else(|payload| std::panic::resume_unwind(payload));
    });
}

/// Runs a kernel of one item in a context of its own, so that no other thread shares its objects.
fn run_alone(source: &str) {
    let own = ok(client::Session::new(session().device));
    let program = ok(own.program_from_source(source.as_bytes()));
    ok(program.build(""));
    ok(own.run(&ok(program.kernel("run")), &1.into_range()));
}

fn a_child_launches_while_its_parent_was_loading_code() {
    cpu_only("a GPU's driver does not survive a fork");
    Child::new(|| {
        // After the first time, the disk cache has all but the loading.
        let load = |_| run_alone("kernel void run() {}");
        count(&build(COUNT));
        fork_beside(150, &[&load, &load], |_| count(&build(COUNT)));
    })
    .run();
}

fn a_child_builds_while_its_parent_was_building_and_printing() {
    cpu_only("a GPU's driver does not survive a fork");
    let child = Child::new(|| {
        let print = |round| run_alone(&format!(r#"kernel void run() {{ printf("parent {round}\n"); }}"#));
        session();
        fork_beside(12, &[&print, &print], |number| {
            run_alone(&format!(r#"kernel void run() {{ printf("child {number}\n"); }}"#));
        });
    });
    let text = child.env("CRULLER_CACHE", "off").env("CRULLER_PROFILE", "1").run().stdout;
    assert_same(text.lines().filter(|line| line.starts_with("child")), (0..12).map(|n| format!("child {n}")));
}

unsafe fn a_child_shares_the_device_context_and_program_that_its_parent_was_using() {
    cpu_only("a GPU's driver does not survive a fork");
    let child = Child::new(|| {
        let program = build(COUNT);
        count(&program);
        let use_objects = |_| {
            drop((new_context(), new_queue(0), new_buffer(0, 64), user_event(), program.kernel("run")));
            raw!(clSVMFree(context(), raw!(clSVMAlloc(context(), 0, 64, 0))));
            // This logs a message.
            call_fails!(CL_INVALID_VALUE, clGetDeviceInfo(device(), 0, 0, null_mut(), null_mut()));
        };
        fork_beside(200, &[&use_objects, &use_objects], |_| {
            use_objects(0);
            count(&program);
        });
    });
    child.env("CRULLER_LOG", "error").run();
}

cases![once:
    a_child_launches_while_its_parent_was_loading_code,
    a_child_builds_while_its_parent_was_building_and_printing,
    a_child_shares_the_device_context_and_program_that_its_parent_was_using,
];
