//! Separate stacks, for work that may need more than the calling thread's stack holds.

use std::ffi::c_void;
use std::io;

/// A mapping whose lowest pages fault. It takes only address space until it is touched.
pub struct Stack {
    base: *mut c_void,
    bytes: usize,
}

// SAFETY: the mapping belongs to no thread.
unsafe impl Send for Stack {}

impl Stack {
    /// How many of its bytes fault.
    pub const GUARD_BYTES: usize = 1 << 20;

    pub fn new(bytes: usize) -> io::Result<Stack> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        // SAFETY: a new anonymous mapping touches nothing that exists.
        let base = unsafe { libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if base == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let stack = Stack { base, bytes };
        // SAFETY: the pages are the new mapping's.
        let is_guarded = unsafe { libc::mprotect(base, Self::GUARD_BYTES.min(bytes), libc::PROT_NONE) } == 0;
        if is_guarded { Ok(stack) } else { Err(io::Error::last_os_error()) }
    }

    /// The lowest address.
    pub fn base(&self) -> *mut c_void {
        self.base
    }

    /// Where the stack pointer starts.
    pub fn top(&self) -> *mut c_void {
        self.base.wrapping_byte_add(self.bytes)
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own, and nothing runs on it any more.
        unsafe { libc::munmap(self.base, self.bytes) };
    }
}
