//! Living in someone else's process: forks, signals, the floating-point mode, the standard streams and the clock.
//!
//! Nothing is torn down at exit, so workers and the application's exit handlers may use the runtime to the end.

#[cfg_attr(target_arch = "aarch64", path = "registers/aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "registers/x86.rs")]
mod registers;

mod cpus;
mod float_mode;
pub mod log;
pub mod topology;

use std::fs::File;
use std::io::{self, Write};
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::{AsRawFd, FromRawFd};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};
use std::thread;

use opencl_sys::CL_OUT_OF_RESOURCES;

pub use self::cpus::Cpus;
pub use self::float_mode::DefaultFloatMode;
pub use self::registers::call_on_stack;
use crate::plain::error::{Result, error};

static GENERATION: AtomicU32 = AtomicU32::new(0);

/// How many forks lie between this process and the one that first used the library.
pub fn generation() -> u32 {
    GENERATION.load(Ordering::Relaxed)
}

/// A global that a forked child starts afresh, because the threads that it describes are gone.
pub struct PerProcess<T> {
    current: AtomicPtr<(u32, T)>,
    shares: PhantomData<T>,
}

impl<T: Default> PerProcess<T> {
    pub const fn new() -> Self {
        Self { current: AtomicPtr::new(null_mut()), shares: PhantomData }
    }

    pub fn get(&'static self) -> &'static T {
        loop {
            let seen = self.current.load(Ordering::Acquire);
            // SAFETY: a pointer that has been stored is a leaked box.
            match unsafe { seen.as_ref() } {
                Some((born, value)) if *born == generation() => return value,
                _ => self.replace(seen),
            }
        }
    }

    #[cold]
    fn replace(&self, stale: *mut (u32, T)) {
        let fresh = Box::into_raw(Box::new((generation(), T::default())));
        if self.current.compare_exchange(stale, fresh, Ordering::AcqRel, Ordering::Acquire).is_err() {
            // SAFETY: another thread won, so this box was never shared.
            drop(unsafe { Box::from_raw(fresh) });
        }
    }
}

/// Called in the child of each fork.
pub fn count_fork() {
    GENERATION.fetch_add(1, Ordering::Relaxed);
}

/// The stack that application code may expect, as in a callback.
pub const USUAL_STACK_BYTES: usize = 8 << 20;

/// Starts a detached thread that takes none of the application's signals, and may run on all of the process's CPUs.
pub fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    start(name, body).map(|thread| Cpus::of_process().allow(&thread))
}

/// The same for a thread that runs `body` on no CPUs but these.
pub fn spawn_on(cpus: &'static Cpus, name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let confined = || {
        cpus.confine_caller();
        body();
    };
    start(name, confined).map(drop)
}

fn start(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<thread::JoinHandle<()>> {
    without_signals(|| thread::Builder::new().name(name.into()).stack_size(USUAL_STACK_BYTES).spawn(body))
}

/// Runs `work` on a thread of its own with the usual stack, and `meanwhile` on this one, which can ask whether the
/// other has ended. Returns when both have.
pub fn beside<T: Send>(
    work: impl FnOnce() -> Result<T> + Send,
    meanwhile: impl FnOnce(&dyn Fn() -> bool),
) -> Result<T> {
    thread::scope(|scope| {
        let thread = without_signals(|| thread::Builder::new().stack_size(USUAL_STACK_BYTES).spawn_scoped(scope, work));
        let thread = thread.map_err(|cause| error!(CL_OUT_OF_RESOURCES, "no thread could start: {cause}"))?;
        meanwhile(&|| thread.is_finished());
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Runs `work` so that the threads which it starts take none of the application's signals.
pub fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    const FAULTS: [i32; 6] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS];
    let (mut blocked, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: `sigfillset` initialises `blocked`. A new thread inherits its creator's mask.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        for fault in FAULTS {
            libc::sigdelset(blocked.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, blocked.as_ptr(), before.as_mut_ptr());
    }
    let result = work();
    // SAFETY: the call above initialised `before`.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), null_mut()) };
    result
}

/// Opens `/dev/null`, read-only, in the place of each standard stream that is closed. Otherwise the GPU driver's device
/// file could get that descriptor, and printed text would be written to it.
pub fn occupy_standard_streams() {
    while let Ok(file) = File::open("/dev/null")
        && file.as_raw_fd() <= libc::STDERR_FILENO
    {
        std::mem::forget(file);
    }
}

/// Writes to standard error in one piece, and ignores a failure.
pub fn tell(text: &str) {
    // SAFETY: the file is never closed. Unlike `io::stderr`, it has no lock that a fork could leave taken.
    let _ = ManuallyDrop::new(unsafe { File::from_raw_fd(libc::STDERR_FILENO) }).write_all(text.as_bytes());
}

/// Nanoseconds on the clock of profiling and of `clGetHostTimer`.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
