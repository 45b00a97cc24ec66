//! Writes kernels' code and source lines in the jitdump format, which `perf inject --jit` reads.
//!
//! LLVM has a writer of its own, but that moves each line by 64 bytes, to suit versions of `perf` before 5.8.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::{env, process, ptr, slice};

use cruller_llvm::lines::Function;
use cruller_sync::Mutex;

const MAGIC: u32 = 0x4a69_5444;
const HEADER_BYTES: u32 = 40;
const CODE_LOAD: u32 = 0;
const DEBUG_INFO: u32 = 2;

/// The file is made on first use, and again in a forked child.
#[derive(Default)]
pub struct Jitdump(Mutex<Option<Dump>>);

struct Dump {
    file: File,
    process: u32,
    functions: u64,
}

/// `perf` sets this variable for the command that it starts.
pub fn runs_under_perf() -> bool {
    env::var_os("PERF_BUILDID_DIR").is_some()
}

impl Jitdump {
    /// # Safety
    /// The functions' object has its code loaded at `start`.
    pub unsafe fn add(&self, functions: &[Function], start: u64) -> io::Result<()> {
        let mut dump = self.0.lock();
        let own = dump.take().filter(|dump| dump.process == process::id());
        let dump = dump.insert(own.map_or_else(Dump::create, Ok)?);
        for function in functions {
            let address = start + function.offset;
            // SAFETY: the caller's promise.
            let code = unsafe { slice::from_raw_parts(address as *const u8, function.size as usize) };
            dump.write(DEBUG_INFO, &lines(function, start))?;
            dump.functions += 1;
            // The main thread has the process's id.
            let (ids, place) = ([dump.process; 2], [address, address, function.size, dump.functions]);
            dump.write(CODE_LOAD, &[&words(ids), &longs(place), &function.name, &[0][..], code].concat())?;
        }
        Ok(())
    }
}

impl Dump {
    fn create() -> io::Result<Dump> {
        let (base, process) = (env::var_os("JITDUMPDIR").or_else(|| env::var_os("HOME")), process::id());
        let folder = PathBuf::from(base.unwrap_or_default()).join(".debug/jit/cruller");
        fs::create_dir_all(&folder)?;
        let path = folder.join(format!("jit-{process}.dump"));
        let mut file = File::options().read(true).write(true).create(true).truncate(true).open(path)?;
        let header = words([MAGIC, 1, HEADER_BYTES, crate::cpu::isa::host::ELF_MACHINE.into(), 0, process]);
        file.write_all(&[header, longs([now(), 0])].concat())?;
        // `perf record` learns of the file from this mapping, which stays.
        let access = libc::PROT_READ | libc::PROT_EXEC;
        // SAFETY: a new mapping changes no memory that is in use.
        match unsafe { libc::mmap(ptr::null_mut(), 1, access, libc::MAP_PRIVATE, file.as_raw_fd(), 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            _ => Ok(Dump { file, process, functions: 0 }),
        }
    }

    fn write(&mut self, kind: u32, body: &[u8]) -> io::Result<()> {
        self.file.write_all(&[&words([kind, 16 + body.len() as u32]), &longs([now()]), body].concat())
    }
}

/// Code with no place stays with the line before it. `perf` takes the last entry for the end of the code.
fn lines(function: &Function, start: u64) -> Vec<u8> {
    let mut rows = Vec::from_iter(function.rows.iter().filter(|row| row.line > 0).map(|row| (row.offset, row)));
    rows.extend(rows.last().map(|&(_, last)| (function.offset + function.size, last)));
    let mut body = longs([start + function.offset, rows.len() as u64]);
    for (offset, row) in rows {
        body.extend([&longs([start + offset]), &words([row.line, 0]), &row.file, &[0][..]].concat());
    }
    body
}

fn words<const N: usize>(values: [u32; N]) -> Vec<u8> {
    values.map(u32::to_ne_bytes).concat()
}

fn longs<const N: usize>(values: [u64; N]) -> Vec<u8> {
    values.map(u64::to_ne_bytes).concat()
}

/// By the clock of `perf record -k 1`.
fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: there is room for the time.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
