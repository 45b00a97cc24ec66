//! Adds a thread's private copy of a [tally](crate::cpu::analysis::tallies) to its buffer.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::cpu::analysis::tallies::Tally;

impl Tally {
    /// # Safety
    /// `args` are the pushed constants of the launch that counted in `copy`, and their buffers are alive.
    pub unsafe fn add_in(self, copy: &[u8], args: *const u8) {
        // SAFETY: the argument is a pointer.
        let buffer = unsafe { args.add(self.arg as usize).cast::<*mut u8>().read_unaligned() };
        let words = copy.as_chunks().0.iter().map(|&bytes| u64::from_ne_bytes(bytes));
        for (offset, word) in (0..).step_by(8).zip(words).filter(|&(_, word)| word != 0) {
            if self.counter_bytes == 8 {
                // SAFETY: the count is not zero, so the kernel has added to this very counter.
                unsafe { AtomicU64::from_ptr(buffer.add(offset).cast()) }.fetch_add(word, Relaxed);
                continue;
            }
            for (offset, count) in
                [(offset, word as u32), (offset + 4, (word >> 32) as u32)].into_iter().filter(|&(_, count)| count != 0)
            {
                // SAFETY: as above.
                unsafe { AtomicU32::from_ptr(buffer.add(offset).cast()) }.fetch_add(count, Relaxed);
            }
        }
    }
}
