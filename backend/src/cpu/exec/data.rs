//! A program's data segment in host memory.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::ops::Range;
use std::ptr::NonNull;

use crate::Error;
use crate::unit::DataSegment;

pub struct Data {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it is plain memory, which only kernels use, under OpenCL's rules.
unsafe impl Send for Data {}
// SAFETY: as above.
unsafe impl Sync for Data {}

impl Data {
    pub fn new(segment: &DataSegment) -> Result<Data, Error> {
        let no_room =
            || Error::NoMemory(format!("there is no memory for the program's {} bytes of variables", segment.size));
        let size = segment.block_size().max(1);
        let layout = Layout::from_size_align(size, segment.align.max(16) as usize).map_err(|_| no_room())?;
        // SAFETY: the size is not zero.
        let data = Data { start: NonNull::new(unsafe { alloc_zeroed(layout) }).ok_or_else(no_room)?, layout };
        // SAFETY: the block is new, zeroed and of this size.
        let bytes = unsafe { std::slice::from_raw_parts_mut(data.start.as_ptr(), size) };
        segment.load(bytes, data.address() as u64)?;
        Ok(data)
    }

    pub fn address(&self) -> *const u8 {
        self.start.as_ptr()
    }

    pub fn range(&self) -> Range<u64> {
        self.address() as u64..self.address() as u64 + self.layout.size() as u64
    }
}

impl Drop for Data {
    fn drop(&mut self) {
        // SAFETY: the block came from `alloc_zeroed` with this layout.
        unsafe { dealloc(self.start.as_ptr(), self.layout) }
    }
}
