//! Linker options that let the library share a process with anything.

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
}
