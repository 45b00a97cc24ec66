//! The stack pointer and the floating-point state of x86-64. That state is MXCSR.

use std::arch::asm;
use std::ffi::c_void;

pub const DEFAULT_MODE: u64 = 0x1F80;
pub const FLUSH_TO_ZERO: u64 = 0x8000;
pub const EXCEPTION_FLAGS: u64 = 0x3F;

pub fn read_float_state() -> u64 {
    let mut value = 0u32;
    // SAFETY: this only writes `value`.
    unsafe { asm!("stmxcsr [{}]", in(reg) &mut value, options(nostack)) };
    value.into()
}

/// # Safety
/// Rust code must not compute with floating-point values in any mode but the default.
pub unsafe fn write_float_state(state: u64) {
    // SAFETY: the caller's promise.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &(state as u32), options(nostack)) };
}

/// # Safety
/// `top` must be the end of a stack that is aligned, large enough and not in use.
pub unsafe fn call_on_stack<T>(top: *mut c_void, function: extern "C" fn(&mut T), argument: &mut T) {
    // SAFETY: the caller's promise. The stack pointer is put back.
    unsafe {
        asm!(
            "mov r12, rsp",
            "mov rsp, {top}",
            "call {function}",
            "mov rsp, r12",
            top = in(reg) top,
            function = in(reg) function,
            in("rdi") argument,
            out("r12") _,
            clobber_abi("C"),
        );
    }
}
