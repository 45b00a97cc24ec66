//! `CRULLER_PERF_MAP`: names kernels' code in the file where `perf` looks up code that belongs to no library.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

use crate::process::tell;

pub fn add(name: &str, code: Range<u64>) {
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let line = format!("{:x} {:x} {name}\n", code.start, code.end - code.start);
    if let Err(error) = open(&path).and_then(|mut file| file.write_all(line.as_bytes())) {
        tell(&format!("cruller: CRULLER_PERF_MAP: cannot write {path}: {error}\n"));
    }
}

/// Appends, because another compiler in the process may use the file too. Anyone can guess its name, so a link or
/// another user's file is refused.
fn open(path: &str) -> io::Result<File> {
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    let file = File::options().append(true).create(true).mode(0o600).custom_flags(flags).open(path)?;
    // SAFETY: the call has no precondition.
    let is_ours = file.metadata()?.uid() == unsafe { libc::geteuid() };
    if is_ours { Ok(file) } else { Err(io::Error::other("it belongs to another user")) }
}
