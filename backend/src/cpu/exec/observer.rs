//! What the CPU target tells a profiler: the variants that it compiles, and where their code lies.

use std::ffi::CStr;
use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use cruller_sync::Mutex;
use inkwell::llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRange;
use inkwell::memory_buffer::MemoryBuffer;

use crate::cpu::codegen::dispatch::Entry;
use crate::records::profile::{Table, Totals};
use crate::unit::source::Source;

pub trait Observer: Send + Sync {
    /// This thread has just spent that long choosing a variant of a kernel, and compiling it or reading it from the
    /// disk cache.
    fn compiled(&self, kernel: &str, variant: &dyn Display, nanoseconds: u64);

    /// A variant, compiled now or earlier, has been loaded at these addresses.
    fn loaded(&self, kernel: &str, variant: &dyn Display, code: Range<u64>);

    /// Whether `perf` should be told of source lines, though it has not started this process.
    fn serves_perf(&self) -> bool;

    /// A variant with probes has been loaded. Gives the totals that its samples are added to.
    fn sampled(
        &self,
        kernel: &str,
        variant: &dyn Display,
        width: u32,
        table: &Table,
        source: &Source,
    ) -> Arc<Mutex<Totals>>;
}

/// The addresses of all the functions of an object whose entry has been loaded at `entry`. They share one section.
pub fn code_range(object: &[u8], entry_name: &CStr, entry: Entry) -> Option<Range<u64>> {
    // SAFETY: the buffer borrows `object`, and is dropped first.
    let buffer = unsafe {
        MemoryBuffer::new(LLVMCreateMemoryBufferWithMemoryRange(object.as_ptr().cast(), object.len(), c"".as_ptr(), 0))
    };
    let file = buffer.create_binary_file(None).ok()?;
    let (mut symbols, mut sections) = (file.get_symbols()?, file.get_sections()?);
    let start = loop {
        let symbol = symbols.next_symbol()?;
        if symbol.get_name() == Some(entry_name) {
            break entry as usize as u64 - symbol.get_address();
        }
    };
    loop {
        let section = sections.next_section()?;
        if section.get_name() == Some(c".text") {
            return Some(start..start + section.get_size());
        }
    }
}
