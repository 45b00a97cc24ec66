//! The stack pointer and the floating-point state of AArch64. That state is FPCR, with FPSR in the high half.

use std::arch::asm;
use std::ffi::c_void;

pub const DEFAULT_MODE: u64 = 0;
/// This takes denormal operands for zero as well.
pub const FLUSH_TO_ZERO: u64 = 1 << 24;
pub const EXCEPTION_FLAGS: u64 = u64::MAX << 32;

pub fn read_float_state() -> u64 {
    let (control, status): (u64, u64);
    // SAFETY: this only reads two registers.
    unsafe { asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status, options(nostack)) };
    control | status << 32
}

/// # Safety
/// Rust code must not compute with floating-point values in any mode but the default.
pub unsafe fn write_float_state(state: u64) {
    // SAFETY: the caller's promise.
    unsafe {
        asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) state & !EXCEPTION_FLAGS, in(reg) state >> 32, options(nostack))
    };
}

/// # Safety
/// `top` must be the end of a stack that is aligned, large enough and not in use.
pub unsafe fn call_on_stack<T>(top: *mut c_void, function: extern "C" fn(&mut T), argument: &mut T) {
    // SAFETY: the caller's promise. The stack pointer is put back.
    unsafe {
        asm!(
            "mov x20, sp",
            "mov sp, {top}",
            "blr {function}",
            "mov sp, x20",
            top = in(reg) top,
            function = in(reg) function,
            in("x0") argument,
            out("x20") _,
            clobber_abi("C"),
        );
    }
}
