//! Captures what the process writes to its standard output, by whatever route.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};

/// Runs `work` and gives what it printed.
pub fn capture(work: impl FnOnce()) -> String {
    String::from_utf8_lossy(&capture_bytes(work)).into_owned()
}

/// Runs `work` and gives the bytes that had reached standard output when it returned. C's buffers are not flushed
/// afterwards, so output that the runtime leaves in them counts as missing.
pub fn capture_bytes(work: impl FnOnce()) -> Vec<u8> {
    let file = tempfile::tempfile().unwrap();
    let redirection = Redirection::to(&file);
    work();
    drop(redirection);
    contents(file)
}

pub(crate) fn contents(mut file: File) -> Vec<u8> {
    let mut bytes = Vec::new();
    file.rewind().unwrap();
    file.read_to_end(&mut bytes).unwrap();
    bytes
}

/// Puts standard output back on drop, so that a failing case does not silence the harness.
struct Redirection {
    original: OwnedFd,
}

impl Redirection {
    fn to(file: &File) -> Self {
        let original = io::stdout().as_fd().try_clone_to_owned().unwrap();
        replace_stdout(file);
        Self { original }
    }
}

impl Drop for Redirection {
    fn drop(&mut self) {
        replace_stdout(&self.original);
    }
}

fn replace_stdout(file: &impl AsRawFd) {
    io::stdout().flush().unwrap();
    // SAFETY: both descriptors are open, and standard output stays so.
    assert!(unsafe { libc::dup2(file.as_raw_fd(), libc::STDOUT_FILENO) } >= 0);
}
