//! Linker options that let the library share a process with anything, and start quickly.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// The functions that a build runs, from `scripts/order-symbols`. Side by side, they take a fraction of the pages that
/// a first build must read from disk and keep resident.
const SYMBOL_ORDER: &str = "symbol-order.gz";

const LINKER_OPTIONS: [&str; 4] = [
    // Another runtime in the process may hold another LLVM.
    "--exclude-libs,ALL",
    // Otherwise the dispatch table binds to the loader's own `cl*` symbols.
    "-Bsymbolic",
    "-z,defs",
    // Worker threads and fork handlers outlive a `dlclose`.
    "-z,nodelete",
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for option in LINKER_OPTIONS {
        println!("cargo::rustc-link-arg-cdylib=-Wl,{option}");
    }
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        let option = format!("-Wl,--no-warn-symbol-ordering,--symbol-ordering-file={}", unpack_order().display());
        println!("cargo::rustc-link-arg-cdylib={option}");
        println!("cargo::metadata=ordering={option}");
    }
}

fn unpack_order() -> PathBuf {
    println!("cargo::rerun-if-changed={SYMBOL_ORDER}");
    let unpacked = Command::new("gzip").args(["--decompress", "--stdout", SYMBOL_ORDER]).output().expect("gzip runs");
    assert!(unpacked.status.success(), "{}", String::from_utf8_lossy(&unpacked.stderr));
    let path = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("symbol-order");
    fs::write(&path, unpacked.stdout).expect("the build folder can be written");
    path
}
