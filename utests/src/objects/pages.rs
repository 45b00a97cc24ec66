//! Address space in which only chosen pages can be touched.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;

/// Pages that end the process when they are touched, until they are opened. One more lies on each side.
pub struct Pages {
    mapping: usize,
    count: usize,
}

impl Pages {
    /// The largest page that the architecture's kernels use.
    pub const SIZE: usize = if cfg!(target_arch = "aarch64") { 64 << 10 } else { 4096 };

    pub fn reserve(bytes: usize) -> Self {
        let (count, flags) =
            (bytes.div_ceil(Self::SIZE), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE);
        // SAFETY: a new anonymous mapping disturbs nothing.
        let mapping = unsafe { libc::mmap(null_mut(), (count + 2) * Self::SIZE, libc::PROT_NONE, flags, -1, 0) };
        assert_ne!(mapping, libc::MAP_FAILED);
        Self { mapping: mapping as usize, count }
    }

    pub fn start(&self) -> *mut c_void {
        (self.mapping + Self::SIZE) as *mut c_void
    }

    /// Makes some pages readable and writable, and gives their bytes.
    pub fn open(&mut self, pages: Range<usize>) -> &mut [u8] {
        assert!(pages.end <= self.count);
        let (start, bytes) = (self.start().wrapping_byte_add(pages.start * Self::SIZE), pages.len() * Self::SIZE);
        // SAFETY: the range lies inside the mapping, which the result borrows.
        unsafe {
            assert_eq!(libc::mprotect(start, bytes, libc::PROT_READ | libc::PROT_WRITE), 0);
            std::slice::from_raw_parts_mut(start.cast(), bytes)
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and what used it is gone.
        unsafe { libc::munmap(self.mapping as *mut c_void, (self.count + 2) * Self::SIZE) };
    }
}
