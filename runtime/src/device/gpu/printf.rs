//! Runs a kernel that prints, and takes its records from the ring that `ptx::ring` describes.
//!
//! Records come in no order, so they are gathered until the kernel ends or there are too many, and then sorted. The
//! thread that drains the ring makes no call to the driver: that could wait for the kernel, which waits for the ring.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use cruller_backend::printf::{Decoder, Format, Mapping, Sink};
use cruller_backend::ptx::ring::{HEADER_WORDS, TAKEN, WORDS};
use opencl_sys::CL_OUT_OF_RESOURCES;

use super::context::Context;
use super::cuda::MEMHOSTALLOC_DEVICEMAP;
use super::memory::{self, Block};
use crate::device::Allocation;
use crate::error::{Result, error};
use crate::printf::{self, Callback, Output};
use crate::process;
use crate::schedule::{Patience, poll_until};

/// Entries are put in order together up to this size, and in parts past it.
const ORDERED_BYTES: usize = 256 << 20;

type Word = [u8; 8];

pub struct Ring {
    /// Host memory that the GPU reaches at the same address.
    words: &'static [AtomicU64],
    counter: Block,
}

impl Ring {
    fn new(context: &'static Context) -> Result<Ring> {
        let (counter, mut address, length) = (Block::new(context, size_of::<u64>())?, 0, TAKEN + 1);
        // SAFETY: the memory is aligned to a page, is zeroed before it is read, and is never freed.
        let words = context.enter(|api| unsafe {
            api.cuMemHostAlloc(&mut address, length * size_of::<u64>(), MEMHOSTALLOC_DEVICEMAP)?;
            std::ptr::write_bytes(address as *mut u64, 0, length);
            Ok(std::slice::from_raw_parts(address as *const AtomicU64, length))
        })?;
        Ok(Ring { words, counter })
    }

    /// Of the words and of the counter.
    pub fn addresses(&self) -> (u64, u64) {
        (self.words.as_ptr() as u64, self.counter.address() as u64)
    }

    fn rewind(&self, context: &Context) -> Result {
        self.words[TAKEN].store(0, Ordering::Release);
        // SAFETY: the counter has this size.
        context.enter(|api| unsafe { api.cuMemsetD8Async(self.counter.address(), 0, size_of::<u64>(), context.stream) })
    }

    /// Moves complete entries to the batch, a quarter of the ring at most. Returns whether there was one.
    fn drain(&self, formats: &[Format], batch: &mut Batch) -> bool {
        let word = |position: usize| &self.words[position % WORDS];
        let first = self.words[TAKEN].load(Ordering::Relaxed) as usize;
        let mut next = first;
        while next - first < WORDS / 4 && word(next).load(Ordering::Acquire) != 0 {
            let format = formats.get(word(next + HEADER_WORDS).load(Ordering::Relaxed) as u32 as usize);
            let end = next + HEADER_WORDS + format.map_or(0, Format::record_bytes) / size_of::<Word>();
            let start = batch.words.len();
            for word in (next..end).map(word) {
                batch.words.push(word.load(Ordering::Relaxed).to_le_bytes());
                word.store(0, Ordering::Relaxed);
            }
            batch.entries.push(start as u32..batch.words.len() as u32);
            next = end;
        }
        self.words[TAKEN].store(next as u64, Ordering::Release);
        next > first
    }
}

/// Entries that have not been written yet.
#[derive(Default)]
struct Batch {
    words: Vec<Word>,
    entries: Vec<Range<u32>>,
}

/// What one launch's output needs.
pub struct Printer<'a> {
    pub context: &'static Context,
    pub formats: &'a [Format],
    pub data: Mapping<'a>,
    pub buffers: &'a [Range<u64>],
    pub callback: Option<&'a Callback>,
}

impl Printer<'_> {
    /// Returns when the kernel that `start` queues has ended, and all that it printed is written.
    pub fn run(&self, start: &(dyn Fn(&Ring) -> Result + Sync)) -> Result {
        let context = self.context;
        let mut kept = context.ring.lock();
        let ring = match &mut *kept {
            Some(ring) => &*ring,
            None => kept.insert(Ring::new(context)?),
        };
        ring.rewind(context)?;
        let mut batch = Batch::default();
        let result = std::thread::scope(|scope| {
            // Grids that were queued before one was refused still run, and print.
            let launch = || start(ring).and(context.finish());
            let launcher = process::without_signals(|| std::thread::Builder::new().spawn_scoped(scope, launch));
            let launcher = launcher.map_err(|cause| error!(CL_OUT_OF_RESOURCES, "no thread could start: {cause}"))?;
            self.gather(ring, &mut batch, || launcher.is_finished());
            launcher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        drop(kept);
        let copies = self.copy_strings(&batch);
        let mappings = copies.iter().map(|(address, bytes)| Mapping { address: *address, bytes });
        self.write(&mut batch, &Vec::from_iter(mappings.chain([self.data])));
        result
    }

    fn gather(&self, ring: &Ring, batch: &mut Batch, has_ended: impl Fn() -> bool) {
        let mut step = || {
            let had_ended = has_ended();
            let took_some = ring.drain(self.formats, batch);
            if printf::is_live() || size_of_val(&batch.words[..]) >= ORDERED_BYTES {
                self.write(batch, &[self.data]);
            }
            (took_some || had_ended).then_some(took_some)
        };
        while poll_until(Patience::Eager, &mut step) {}
    }

    /// The address and the contents of each buffer that `%s` may point into.
    fn copy_strings(&self, batch: &Batch) -> Vec<(u64, Vec<u8>)> {
        let is_named = |buffer: &&Range<u64>| {
            self.formats.iter().any(Format::has_strings)
                && batch.words.iter().any(|&word| buffer.contains(&u64::from_le_bytes(word)))
        };
        let copy = |&Range { start, end }: &Range<u64>| {
            let mut bytes = vec![0; (end - start) as usize];
            // SAFETY: the launch keeps its buffers alive, and the copy has their size.
            unsafe { memory::download(self.context, start as usize, bytes.as_mut_ptr() as usize, bytes.len()).ok()? };
            Some((start, bytes))
        };
        self.buffers.iter().filter(is_named).filter_map(copy).collect()
    }

    /// Empties the batch, by group and barrier phase. The output sorts each phase by item.
    fn write(&self, batch: &mut Batch, memory: &[Mapping]) {
        let Batch { words, entries } = batch;
        let words_of = |entry: &Range<u32>| &words[entry.start as usize..entry.end as usize];
        let group_and_phase = |entry: &Range<u32>| [1, 0].map(|index| u64::from_le_bytes(words_of(entry)[index]));
        entries.sort_by_key(group_and_phase);
        let output = Output::new(Decoder { formats: self.formats, memory }, self.callback);
        let mut sink = output.chunk(0..1);
        for phase in entries.chunk_by(|a, b| group_and_phase(a) == group_and_phase(b)) {
            for record in phase.iter().map(|entry| words_of(entry)[HEADER_WORDS..].as_flattened()) {
                sink.reserve(record.len()).copy_from_slice(record);
            }
            sink.end_phase();
        }
        drop(sink);
        output.finish();
        words.clear();
        entries.clear();
    }
}
