//! The runtime as a guest: forks, exit, signals, the floating-point mode, stacks and threads.

use super::*;

/// Builds a new program, and runs it on enough items to need every thread.
pub fn build_and_count(step: u32) {
    let source = format!("kernel void run(global uint *p) {{ p[get_global_id(0)] = get_global_id(0) * {step}; }}");
    assert_same(build(source).kernel("run").map::<u32>(1 << 16, &[]), (0..1 << 16).map(|i| i * step));
}

/// Runs `work` in a forked child, which must succeed.
pub fn in_fork(work: impl FnOnce()) {
    cruller_utests::native_only("qemu cannot start a thread after a fork");
    // SAFETY: the child ends with `_exit`, and the parent only waits for it.
    unsafe {
        let (child, mut status) = (libc::fork(), 0);
        if child == 0 {
            set_time_limit(300);
            libc::_exit(std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err().into());
        }
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
}

fn callback_comes(event: &Owned) {
    let inbox = Inbox::new();
    let sender = inbox.sender();
    on_status(event.raw(), CL_COMPLETE, move |_, status| sender.send(status).unwrap());
    assert_eq!(inbox.next(), CL_COMPLETE);
}

fn forked_children_and_their_children_use_old_and_new_objects() {
    fn generation(depth: u32, buffer: &Buffer<u32>, affine: &Kernel) {
        build_and_count(depth + 2);
        let before = buffer.read()[0];
        callback_comes(&launch(queue(), affine, 4096, None));
        if depth > 0 {
            in_fork(|| generation(depth - 1, buffer, affine));
        }
        callback_comes(&launch(queue(), affine, 4096, None));
        assert_eq!(buffer.read(), [before + 2; 4096]);
    }
    cpu_only("a GPU's driver does not survive a fork");
    Child::new(|| {
        let buffer = Buffer::zeros(4096);
        generation(2, &buffer, &affine(&buffer, 1, 1));
    })
    .run();
}

unsafe fn a_fork_amid_launches_leaves_the_child_a_working_queue() {
    cpu_only("a GPU's driver does not survive a fork");
    Child::new(|| {
        let buffer = Buffer::<u32>::zeros(1 << 14);
        let (affine, mut other) = (affine(&buffer, 1, 1), kernel("host", "divide"));
        other.map::<f32>(8, &[&1f32, &1f32]);
        for _ in 0..20 {
            (0..50).for_each(|_| drop(launch(queue(), &affine, 1 << 14, None)));
            in_fork(|| {
                // A launch that was running at the fork has failed.
                assert!(matches!(raw!(clFinish(queue())), CL_SUCCESS | CL_OUT_OF_RESOURCES));
                assert_eq!(other.map::<f32>(8, &[&1f32, &4f32]), [0.25; 8]);
            });
        }
        assert_eq!(buffer.read(), [1000; 1 << 14]);
    })
    .run();
}

fn exit_with_work_in_flight_is_clean() {
    let exit = Child::new(|| {
        let (mut churn, buffer, gate) = (kernel("host", "churn"), Buffer::<u32>::zeros(1 << 20), user_event());
        churn.set(&[&buffer, &u32::MAX]);
        let running = launch(queue(), &churn, 1 << 20, None);
        launch(queue(), &churn, 1, Some(&gate));
        std::mem::forget(gate);
        while status_of(&running) > CL_RUNNING {
            std::thread::yield_now();
        }
    });
    assert_eq!(exit.run().stderr, "");
}

fn exit_handlers_may_build_launch_and_release() {
    static LEFT_OVER: parking_lot::Mutex<Option<(Kernel, Owned)>> = parking_lot::Mutex::new(None);
    extern "C" fn late() {
        // A GPU's driver has shut down by now, and only releasing still works.
        if on_cpu() {
            build_and_count(3);
        }
        LEFT_OVER.lock().take();
        println!("released");
    }
    let exit = Child::new(|| {
        // SAFETY: `late` is a function of this executable. It is registered before the runtime loads, so it runs after
        // anything that the runtime registers.
        unsafe { libc::atexit(late) };
        let mut answer = build("kernel void run(global int *p) { *p = 42; }").kernel("run");
        assert_eq!(answer.map::<i32>(1, &[]), [42]);
        *LEFT_OVER.lock() = Some((answer, new_queue(0)));
    });
    assert_eq!(exit.run().stdout, "released\n");
}

/// The value of a field in the status of each of the runtime's threads.
pub fn of_runtime_threads(field: &str) -> Vec<String> {
    let statuses = std::fs::read_dir("/proc/self/task").unwrap();
    let statuses = statuses.filter_map(|task| std::fs::read_to_string(task.unwrap().path().join("status")).ok());
    let value = |status: String| status_field(&status, field).map(str::to_owned);
    statuses.filter(|status| status.starts_with("Name:\tcruller-")).filter_map(value).collect()
}

unsafe fn signals_stay_with_the_application() {
    fn handlers() -> Vec<usize> {
        // SAFETY: a null action only reads, and all zeros is a valid one to read into.
        let handler = |signal| unsafe {
            let mut action = std::mem::zeroed::<libc::sigaction>();
            libc::sigaction(signal, null(), &mut action);
            action.sa_sigaction
        };
        (1..32).map(handler).collect()
    }
    Child::new(|| {
        let before = handlers();
        build_and_count(1);
        build_error("kernel void run() { nonsense; }", "");
        let (gate, inbox) = (user_event(), Inbox::new());
        let (marker, sender) = (enqueue!(clEnqueueMarkerWithWaitList(queue()) after gate), inbox.sender());
        on_status(marker.raw(), CL_COMPLETE, move |_, _| sender.send(of_runtime_threads("SigBlk")).unwrap());
        call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE));
        let masks = inbox.next();
        assert!(!masks.is_empty(), "the callback's own thread is one of the runtime's");
        assert_eq!(handlers(), before);
        for mask in masks {
            assert_eq!(u64::from_str_radix(&mask, 16).unwrap() >> (libc::SIGINT - 1) & 1, 1);
        }
    })
    .run();
}

fn kernels_ignore_the_threads_floating_point_mode_and_leave_it() {
    use cruller_utests::float_mode::{ODD, swap};
    // SAFETY: this test does no floating-point arithmetic of its own while the mode is odd.
    const SWAP_MODE: fn(u32) -> u32 = |new| unsafe { swap(new) };
    Child::new(|| {
        let inputs = [[1f32, 3.0], [f32::MIN_POSITIVE, 4.0], [1.0, 0.0]];
        let expected = inputs.map(|[dividend, divisor]| vec![(dividend / divisor).to_bits(); 1 << 16]);
        // Loading any C++ library may set the inexact flag.
        context();
        let usual = SWAP_MODE(ODD);
        let mut divide = kernel("host", "divide");
        let quotients = inputs.map(|[dividend, divisor]| divide.map::<u32>(1 << 16, &[&dividend, &divisor]));
        assert_eq!(SWAP_MODE(usual), ODD);
        assert!(quotients == expected);
    })
    .run();
}

fn a_thread_with_a_small_stack_builds_and_runs() {
    Child::new(|| {
        let work = || kernel("barriers", "large_private_array").map::<i32>((64, 64), &[&8192]);
        let sums = std::thread::Builder::new().stack_size(96 << 10).spawn(work).unwrap().join().unwrap();
        assert_same(sums, (0..64).map(|l| 8192 * l + 4096));
    })
    .run();
}

fn idle_workers_stop_waking() {
    Child::new(|| {
        build_and_count(7);
        let activity = || (of_runtime_threads("voluntary_ctxt_switches"), of_runtime_threads("State"));
        // If they never come to rest, the case's time limit ends this.
        loop {
            let before = activity();
            std::thread::sleep(Duration::from_millis(100));
            if activity() == before && before.1.iter().all(|state| state.starts_with('S')) {
                break;
            }
        }
        build_and_count(9);
    })
    .run();
}

unsafe fn the_cpu_can_pose_as_a_gpu() {
    let exit = Child::new(|| {
        assert!(ok(platform().devices(CL_DEVICE_TYPE_CPU)).is_empty());
        let first = ok(platform().devices(CL_DEVICE_TYPE_GPU))[0];
        assert_eq!(info!(u64, clGetDeviceInfo(first.raw(), CL_DEVICE_TYPE)), CL_DEVICE_TYPE_GPU);
    });
    exit.env("CRULLER_CPU_AS_GPU", "1").run();
}

/// Another runtime's LLVM would bind to any symbol of ours that the dynamic linker can see.
fn the_library_shows_only_the_loaders_symbols() {
    // SAFETY: the library has been loaded before, and the symbols are only looked up.
    let has = |name: &str| unsafe {
        libloading::Library::new(library_path()).unwrap().get::<*const c_void>(name.as_bytes()).is_ok()
    };
    assert!(has("clIcdGetPlatformIDsKHR"));
    let hidden =
        ["LLVMContextCreate", "_ZN4llvm11raw_ostream5writeEPKcm", "_ZSt9terminatev", "ZSTD_compress", "clFinish"];
    assert_eq!(hidden.map(has), [false; 5]);
}

cases![once:
    forked_children_and_their_children_use_old_and_new_objects,
    a_fork_amid_launches_leaves_the_child_a_working_queue,
    exit_with_work_in_flight_is_clean,
    exit_handlers_may_build_launch_and_release,
    signals_stay_with_the_application,
    kernels_ignore_the_threads_floating_point_mode_and_leave_it,
    a_thread_with_a_small_stack_builds_and_runs,
    idle_workers_stop_waking,
    the_cpu_can_pose_as_a_gpu,
    the_library_shows_only_the_loaders_symbols,
];
