//! The pushed constants of a kernel: its arguments' bytes, aligned for any type.

use std::ops::{Deref, DerefMut};

use smallvec::{SmallVec, smallvec};

use crate::device::host_memory::ALIGNMENT;

#[derive(Clone)]
pub struct Constants {
    blocks: SmallVec<[Block; 2]>,
    size: usize,
}

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Block([u8; ALIGNMENT]);

impl Constants {
    pub fn zeroed(size: usize) -> Self {
        Self { blocks: smallvec![Block([0; ALIGNMENT]); size.div_ceil(ALIGNMENT)], size }
    }

    /// Adds zeros, up to this size.
    pub fn grow(&mut self, size: usize) {
        self.blocks.resize(size.div_ceil(ALIGNMENT), Block([0; ALIGNMENT]));
        self.size = size;
    }

    /// Returns whether that has changed anything.
    pub fn write(&mut self, offset: u32, value: &[u8]) -> bool {
        let place = &mut self[offset as usize..][..value.len()];
        let differs = place != value;
        place.copy_from_slice(value);
        differs
    }
}

impl Deref for Constants {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: blocks are bytes with no padding, and there are enough of them.
        unsafe { std::slice::from_raw_parts(self.blocks.as_ptr().cast(), self.size) }
    }
}

impl DerefMut for Constants {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.blocks.as_mut_ptr().cast(), self.size) }
    }
}
