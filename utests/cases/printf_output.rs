//! Where printf's text goes: standard output in every state, live mode, the callback, and the memory that it takes.

use std::ffi::{CStr, c_char, c_void};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::ptr::null_mut;
use std::thread;
use std::time::Duration;

use cruller_utests::*;

const FILE: &str = "printf";
/// Several times what a pipe holds.
const LINES: usize = 1 << 15;

cases![
    once: host_stdio_comes_first,
    the_hosts_locale_and_rounding_change_nothing,
    a_slow_pipe_loses_nothing,
    closed_output_spares_the_host,
    full_output_is_reported_once,
    live_mode_writes_before_a_crash,
    the_callback_gets_the_text,
    memory_stays_bounded,
];

fn expected_lines() -> impl Iterator<Item = String> {
    (0..LINES).map(|i| format!("{i:07}"))
}

/// Prints as a C program would run: with text in stdio's buffer, and with `SIGPIPE` fatal.
fn print_between_host_lines() {
    // SAFETY: the default action is always valid, and the strings are terminated.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        for _ in 0..2 {
            libc::puts(c"host".as_ptr());
            kernel(FILE, "lines").run((LINES, 64), &[]);
        }
        // Whatever stdio holds now is not the runtime's business.
        libc::_exit(0);
    }
}

fn assert_host_and_kernel_lines(text: &str) {
    assert_same(text.lines(), (0..2).flat_map(|_| ["host".to_owned()].into_iter().chain(expected_lines())));
}

fn host_stdio_comes_first() {
    assert_host_and_kernel_lines(&Child::new(print_between_host_lines).run().stdout);
}

fn the_hosts_locale_and_rounding_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("source");
    fs::write(&source, "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n").unwrap();
    _ = Command::new("localedef").args(["-c", "-i"]).arg(source).arg(folder.path().join("comma")).output();
    if !folder.path().join("comma/LC_NUMERIC").exists() {
        skip("localedef cannot make a locale");
    }
    let child = Child::new(|| {
        use cruller_utests::float_mode;
        // SAFETY: this process has one thread, and does no floating-point arithmetic of its own from here on.
        unsafe {
            assert!(!libc::setlocale(libc::LC_NUMERIC, c"comma".as_ptr()).is_null());
            libc::printf(c"%.1f ".as_ptr(), 0.5f64);
            float_mode::swap(float_mode::ROUND_UP_AND_FLUSH_DENORMALS);
        }
        kernel(FILE, "tiny").run(1, &[&0.25f32, &5e-324f64]);
    });
    assert_eq!(child.env("LOCPATH", folder.path()).run().stdout, "0,5 0.2 1.401e-45 4.941e-324\n");
}

fn a_slow_pipe_loses_nothing() {
    for flags in [0, libc::O_NONBLOCK] {
        let (mut reader, writer) = io::pipe().unwrap();
        // SAFETY: the descriptor is open.
        assert_eq!(unsafe { libc::fcntl(writer.as_raw_fd(), libc::F_SETFL, flags) }, 0);
        let reading = thread::spawn(move || {
            let mut text = String::new();
            while reader.by_ref().take(100_000).read_to_string(&mut text).unwrap() > 0 {
                thread::sleep(Duration::from_millis(50));
            }
            text
        });
        Child::new(print_between_host_lines).stdout(writer).run();
        assert_host_and_kernel_lines(&reading.join().unwrap());
    }
}

fn closed_output_spares_the_host() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    assert_eq!(Child::new(print_between_host_lines).stdout(writer).run().stderr, "");

    let without_descriptor = Child::new(|| {
        // SAFETY: nothing in this process owns the descriptor.
        unsafe { libc::close(libc::STDOUT_FILENO) };
        print_between_host_lines();
    });
    assert_eq!(without_descriptor.run().stderr, "");
}

fn full_output_is_reported_once() {
    let (_unread, pipe) = io::pipe().unwrap();
    let stalled = Child::new(print_between_host_lines).stdout(pipe).env("CRULLER_PRINTF_WAIT", "0.2");
    let no_space = Child::new(print_between_host_lines).stdout(File::options().write(true).open("/dev/full").unwrap());
    let limited = Child::new(|| {
        set_limit(libc::RLIMIT_FSIZE, 1000);
        print_between_host_lines();
    });
    for (child, cause) in [(stalled, "reader has stopped"), (no_space, "No space"), (limited, "too large")] {
        let message = child.run().stderr;
        assert_contains(&message, cause);
        assert_eq!(message.lines().count(), 1, "{message}");
    }
}

fn live_mode_writes_before_a_crash() {
    cpu_only("only a CPU kernel's fault ends the process");
    let child = Child::new(|| {
        set_limit(libc::RLIMIT_CORE, 0);
        kernel(FILE, "crash").run(1, &[&Handle(null_mut())]);
    });
    let exit = child.env("CRULLER_PRINTF", "live").output();
    assert_eq!((exit.status.signal(), exit.stdout.as_str()), (Some(libc::SIGSEGV), "last words"));
}

unsafe fn the_callback_gets_the_text() {
    type Calls = Vec<(String, bool)>;
    extern "C" fn hear(text: *const c_char, length: usize, complete: usize, calls: *mut c_void) {
        // SAFETY: the text is terminated, and the calls of one launch come one at a time while `calls` is alive.
        let (text, calls) = unsafe { (CStr::from_ptr(text), &mut *calls.cast::<Calls>()) };
        assert_eq!(text.count_bytes(), length);
        calls.push((text.to_string_lossy().into(), complete != 0));
    }
    assert_contains(&info!(String, clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS)), "cl_arm_printf");
    let mut calls = Calls::new();
    let properties =
        [CL_PRINTF_CALLBACK_ARM as isize, hear as *const () as isize, CL_PRINTF_BUFFERSIZE_ARM as isize, 1 << 20, 0];
    let data = (&raw mut calls).cast();
    let context = own!(clCreateContext(properties.as_ptr(), 1, &device(), None, data), clReleaseContext);
    let queue = own!(clCreateCommandQueue(context.raw(), device(), 0), clReleaseCommandQueue);
    let listening = client::Session { device: session().device, queue, context };
    let source = br#"#pragma OPENCL EXTENSION cl_arm_printf : enable
        kernel void run() { printf("%07zu\n", get_global_id(0)); }"#;
    let program = ok(listening.program_from_source(source));
    ok(program.build("-Werror"));
    let leaked = capture(|| ok(listening.run(&ok(program.kernel("run")), &(LINES, 64).into_range())));
    assert_eq!(leaked, "");
    assert_same(calls.iter().flat_map(|call| call.0.lines()), expected_lines());
    assert_same(calls.iter().map(|call| call.1), (1..=calls.len()).map(|n| n == calls.len()));
}

/// 400 MB of text, from more threads than the reader can keep up with.
fn memory_stays_bounded() {
    const WIDE_LINES: usize = 100_000;
    cruller_utests::native_only("the memory is the emulator's too");
    let (reader, writer) = io::pipe().unwrap();
    let reading = thread::spawn(move || {
        let numbers =
            BufReader::with_capacity(1 << 16, reader).lines().map(|line| line.unwrap()[3990..].trim().parse());
        assert_same(numbers, (0..WIDE_LINES).map(Ok));
    });
    let child = Child::new(|| {
        let mut kernel = kernel(FILE, "wide_lines");
        let before = memory_kib("VmHWM");
        kernel.run((WIDE_LINES, 50), &[]);
        let taken = memory_kib("VmHWM") - before;
        assert!(taken < 200 << 10, "printf took {taken} KiB");
    });
    child.stdout(writer).env("CRULLER_THREADS", "8").env("CRULLER_PRINTF_WAIT", "inf").run();
    reading.join().unwrap();
}
