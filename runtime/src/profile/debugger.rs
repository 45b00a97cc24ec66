//! GDB's JIT interface: the list of loaded kernels that have line tables, and the function that announces a change.
//!
//! LLVM keeps the list. The two are defined here so that the library exports them, as a stripped file has no other
//! symbols. The library binds to its own, so another LLVM in the process keeps a list apart.

use std::sync::atomic::{AtomicU32, AtomicUsize};

#[repr(C)]
pub struct Descriptor {
    version: u32,
    action: AtomicU32,
    changed_entry: AtomicUsize,
    first_entry: AtomicUsize,
}

#[unsafe(no_mangle)]
#[allow(non_upper_case_globals, reason = "debuggers know it by this name")]
pub static __jit_debug_descriptor: Descriptor = Descriptor {
    version: 1,
    action: AtomicU32::new(0),
    changed_entry: AtomicUsize::new(0),
    first_entry: AtomicUsize::new(0),
};

/// A debugger keeps a breakpoint here, so it must not be merged with another empty function.
#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn __jit_debug_register_code() {
    std::hint::black_box(&__jit_debug_descriptor);
}
