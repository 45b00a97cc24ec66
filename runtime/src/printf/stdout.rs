//! Writes to the host's standard output, whatever state it is in, without killing the host or holding up other queues.
//!
//! The descriptor's flags belong to the host, so a pipe is polled and then given only what it takes without blocking.
//! No lock is held: launches that print at once interleave at the ends of lines, where each write ends.

use std::ffi::c_int;
use std::io::{self, ErrorKind};
use std::mem::zeroed;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use cruller_sync::LazyLock;
use libc::{FILE, STDERR_FILENO, STDOUT_FILENO};

use crate::workers::pool::pool;

/// A reader that takes nothing for this long has stalled, and other workers take over the rest of the runtime's work.
const STALL: Duration = Duration::from_millis(50);
/// How long another of the host's threads may keep `stdout` locked before its buffer is left unflushed.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

/// Set once `CRULLER_PRINTF_WAIT` has run out, until the reader takes something. Later writes then do not wait.
static GAVE_UP: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    static mut stdout: *mut FILE;
    fn __fpending(stream: *mut FILE) -> usize;
    fn ftrylockfile(stream: *mut FILE) -> c_int;
    fn funlockfile(stream: *mut FILE);
}

/// Standard output as one launch finds it.
pub struct Stdout {
    /// Whether a write can wait for a reader.
    has_reader: bool,
}

impl Stdout {
    /// Flushes what the host has printed through stdio, so that it comes first.
    pub fn open() -> Stdout {
        flush_stdio();
        // SAFETY: zero is a valid `stat`, which `fstat` fills or leaves.
        let status = unsafe {
            let mut status: libc::stat = zeroed();
            libc::fstat(STDOUT_FILENO, &mut status);
            status
        };
        let has_reader = match status.st_mode & libc::S_IFMT {
            libc::S_IFIFO | libc::S_IFSOCK => true,
            // SAFETY: the call has no precondition.
            libc::S_IFCHR => unsafe { libc::isatty(STDOUT_FILENO) == 1 },
            _ => false,
        };
        Stdout { has_reader }
    }

    /// Text that cannot be written is dropped.
    pub fn write(&self, text: &[u8]) {
        without_write_signals(|| self.write_all(text).inspect_err(report_loss));
    }

    fn write_all(&self, mut text: &[u8]) -> io::Result<()> {
        let mut must_wait = self.has_reader;
        while !text.is_empty() {
            if must_wait {
                wait_for_room()?;
            }
            let too_long = self.has_reader && text.len() > libc::PIPE_BUF;
            match write(STDOUT_FILENO, if too_long { whole_lines(&text[..libc::PIPE_BUF]) } else { text }) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(written) => text = &text[written..],
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    must_wait = true
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// The text up to its last line end, or all of it if it has none.
pub fn whole_lines(text: &[u8]) -> &[u8] {
    text.iter().rposition(|&byte| byte == b'\n').map_or(text, |last| &text[..=last])
}

fn flush_stdio() {
    // SAFETY: glibc never frees `stdout`, even once it is closed. `__fpending` only compares two of its fields.
    let (stream, pending) = unsafe { (stdout, __fpending(stdout)) };
    if pending == 0 || wait_for_room().is_err() {
        return;
    }
    let start = Instant::now();
    // SAFETY: as above.
    while unsafe { ftrylockfile(stream) } != 0 {
        if start.elapsed() > LOCK_PATIENCE {
            return;
        }
        std::thread::sleep(Duration::from_micros(100));
    }
    // stdio may hold more than the pipe has room for.
    let _stall = pool().stall();
    // SAFETY: as above.
    without_write_signals(
        || if unsafe { libc::fflush(stream) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) },
    );
    // SAFETY: this thread holds the lock.
    unsafe { funlockfile(stream) };
}

fn wait_for_room() -> io::Result<()> {
    static PATIENCE: LazyLock<Duration> = LazyLock::new(|| {
        let chosen = std::env::var("CRULLER_PRINTF_WAIT").ok().and_then(|text| text.parse().ok());
        chosen.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).unwrap_or(Duration::MAX)
    });
    let patience = if GAVE_UP.load(Ordering::Relaxed) { Duration::ZERO } else { *PATIENCE };
    let ready = is_ready(STDOUT_FILENO, patience.min(STALL))
        || patience > STALL && {
            let _stall = pool().stall();
            is_ready(STDOUT_FILENO, patience - STALL)
        };
    GAVE_UP.store(!ready, Ordering::Relaxed);
    if ready { Ok(()) } else { Err(io::Error::other("its reader has stopped; CRULLER_PRINTF_WAIT sets the wait")) }
}

/// Whether, within `patience`, a write would succeed or fail at once.
fn is_ready(fd: c_int, patience: Duration) -> bool {
    // Waits in steps, so that time for which the process is suspended, as by Ctrl-Z, does not count towards `patience`.
    const STEP: Duration = Duration::from_millis(100);
    let mut left = patience;
    loop {
        let (step, start) = (left.min(STEP), Instant::now());
        let mut request = libc::pollfd { fd, events: libc::POLLOUT, revents: 0 };
        // SAFETY: `request` is one valid entry.
        match unsafe { libc::poll(&mut request, 1, step.as_millis() as c_int) } {
            1 => return true,
            _ if left.is_zero() => return false,
            _ => left -= start.elapsed().min(step),
        }
    }
}

fn write(fd: c_int, bytes: &[u8]) -> io::Result<usize> {
    // SAFETY: the bytes are readable.
    usize::try_from(unsafe { libc::write(fd, bytes.as_ptr().cast(), bytes.len()) })
        .map_err(|_| io::Error::last_os_error())
}

/// Says once that output is being lost, unless standard output was closed on purpose, as `| head` does.
fn report_loss(error: &io::Error) {
    static REPORTED: AtomicBool = AtomicBool::new(false);
    let closed = matches!(error.raw_os_error(), Some(libc::EPIPE | libc::EBADF));
    if !closed && !REPORTED.swap(true, Ordering::Relaxed) && is_ready(STDERR_FILENO, Duration::ZERO) {
        let message = format!("cruller: dropping printf text that standard output does not take: {error}\n");
        _ = write(STDERR_FILENO, message.as_bytes());
    }
}

/// Runs `work` with the signals of a failed write blocked on this thread, and discards those that it raised.
fn without_write_signals(work: impl FnOnce() -> io::Result<()>) {
    const SIGNALS: [c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];
    // SAFETY: zeroed signal sets are empty, and the calls touch only these sets and this thread's own signal state.
    unsafe {
        let [mut ours, mut before, mut pending]: [libc::sigset_t; 3] = zeroed();
        SIGNALS.iter().for_each(|&signal| _ = libc::sigaddset(&mut ours, signal));
        libc::pthread_sigmask(libc::SIG_BLOCK, &ours, &mut before);
        libc::sigpending(&mut pending);
        if work().is_err() {
            // A signal that was pending already is the host's.
            for signal in SIGNALS.into_iter().filter(|&signal| libc::sigismember(&pending, signal) == 1) {
                libc::sigdelset(&mut ours, signal);
            }
            while libc::sigtimedwait(&ours, null_mut(), &zeroed()) > 0 {}
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, null_mut());
    }
}
