//! Floating-point modes that an application may leave a thread in.

use std::arch::asm;

/// Round towards zero, flush denormals, and trap on division by zero where every CPU can.
pub const ODD: u32 = if cfg!(target_arch = "aarch64") { 0x1C0_0000 } else { 0xFDC0 };
pub const ROUND_UP_AND_FLUSH_DENORMALS: u32 = if cfg!(target_arch = "aarch64") { 0x140_0000 } else { 0xDFC0 };

/// Sets the thread's mode, and gives the one that it had.
///
/// # Safety
/// The caller must do no floating-point arithmetic of its own in any mode but the default.
pub unsafe fn swap(new: u32) -> u32 {
    let mut old = 0;
    // SAFETY: the caller's promise.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        asm!("mrs {0}, fpcr", "str {0:w}, [{1}]", "msr fpcr, {2}", out(reg) _, in(reg) &mut old, in(reg) u64::from(new));
    }
    // SAFETY: the caller's promise.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new);
    }
    old
}
