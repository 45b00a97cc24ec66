//! The executable, which is also a shared library: see `build.rs`.
//!
//! rustc compiles this crate, unlike a library, on the assumption that it is never loaded into another program. So it
//! holds nothing but the entry point.

/// The linker names the dynamic linker by itself only in ordinary executables.
#[used]
#[unsafe(link_section = ".interp")]
static INTERPRETER: [u8; 28] =
    if cfg!(target_arch = "aarch64") { *b"/lib/ld-linux-aarch64.so.1\0\0" } else { *b"/lib64/ld-linux-x86-64.so.2\0" };

fn main() -> std::process::ExitCode {
    cruller_command::main()
}
