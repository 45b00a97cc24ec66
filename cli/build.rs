//! Links the command as a shared library that can also be executed, as glibc's `libc.so.6` is.
//!
//! `cruller exec` can then give its own file to the ICD loader, so it works with no `libcruller.so` installed. The
//! dynamic linker refuses to load an ordinary executable as a library.

fn main() {
    println!("cargo::rerun-if-changed=exports.map");
    let link = |option: &str| println!("cargo::rustc-link-arg-bins={option}");
    // The C compiler obeys the later of rustc's `-pie` and this, and then leaves out the start-up code.
    link("-shared");
    link("-l:Scrt1.o");
    link("-Wl,--entry=_start");
    link("-Wl,--undefined=clGetExtensionFunctionAddress,--undefined=__jit_debug_register_code");
    link(&format!("-Wl,--version-script={}/exports.map", std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets it")));
    // As for libcruller.so, whose build script says why. The version script does the hiding here.
    link("-Wl,-Bsymbolic,-z,defs,-z,nodelete");
    if let Ok(ordering) = std::env::var("DEP_CRULLER_ORDERING") {
        link(&ordering);
    }
}
