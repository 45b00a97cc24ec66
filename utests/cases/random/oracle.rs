//! Computes what random kernels should give, by building their source with the system's C compiler.

use super::program::HELPERS;
use super::sample::{self, Sample};
use cruller_utests::{Child, padded, scratch_dir};
use libloading::Library;
use std::ffi::c_void;
use std::fs;
use std::process::Command;

#[repr(C)]
struct Launch {
    size: [usize; 3],
    local_size: [usize; 3],
    offset: [usize; 3],
    entry: *const c_void,
    out: *mut u32,
    input: *const u32,
    n: i32,
    u: u32,
    w: u64,
    argument: [u32; 4],
}

/// Each sample's output, or the compiler's errors.
pub fn outputs(samples: &[Sample]) -> Result<Vec<Vec<u32>>, String> {
    if !samples.iter().all(|sample| sample.source.contains("kernel void run(")) {
        return Err("there is no kernel called run".into());
    }
    let library = compile(samples)?;
    let input = sample::input();
    let run = |(index, sample): (usize, &Sample)| {
        let mut out = vec![0; sample.output_words()];
        let launch = Launch {
            size: padded(&sample.range.global, 1),
            local_size: padded(&sample.range.local, 1),
            offset: padded(&sample.range.offset, 0),
            // SAFETY: the symbol is only taken as an address.
            entry: *unsafe { library.get(format!("run_{index}").as_bytes()) }.unwrap(),
            out: out.as_mut_ptr(),
            input: input.as_ptr(),
            n: sample::N,
            u: sample::U,
            w: sample::W,
            argument: sample::ARGUMENT,
        };
        // SAFETY: this is the signature in oracle.c, and generated kernels keep within the buffers.
        unsafe { library.get::<unsafe extern "C" fn(&Launch)>(b"run_launch").unwrap()(&launch) };
        out
    };
    Ok(samples.iter().enumerate().map(run).collect())
}

/// One translation unit holds all samples, since starting the compiler costs more than a kernel does.
fn compile(samples: &[Sample]) -> Result<Library, String> {
    let mut unit = include_str!("oracle.c").to_owned();
    for (index, sample) in samples.iter().enumerate() {
        for name in HELPERS.iter().chain(&["run"]) {
            unit += &format!("#undef {name}\n#define {name} {name}_{index}\n");
        }
        unit += &sample.source;
    }
    let folder = scratch_dir();
    fs::write(folder.path().join("prelude.h"), sample::PRELUDE).unwrap();
    fs::write(folder.path().join("unit.c"), unit).unwrap();
    let flags = "-shared -fPIC -pipe -w -fsigned-char -ffp-contract=off -Wl,-z,defs unit.c -o unit.so";
    let compiler = Command::new(format!("{}-linux-gnu-gcc", std::env::consts::ARCH));
    let exit = Child::of(compiler).with(|cc| cc.args(flags.split(' ')).current_dir(folder.path())).output();
    if !exit.status.success() {
        return Err(exit.stderr);
    }
    // SAFETY: the library has no initialisers.
    Ok(unsafe { Library::new(folder.path().join("unit.so")) }.unwrap())
}
