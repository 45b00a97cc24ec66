//! Runs a kernel that prints, and takes its records from the ring that `ptx::ring` describes.
//!
//! Records come in no order, so they are gathered until the kernel ends or there are too many, and then sorted. The
//! thread that drains the ring makes no call to the driver: that could wait for the kernel, which waits for the ring.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use cruller_backend::ptx::ring::{HEADER_WORDS, PIECE, PIECE_WORDS, TAKEN, WORDS};
use cruller_backend::records::printf::{Decoder, Format, Mapping};
use cruller_sync::UninheritedMutex;

use super::batch::Batch;
use super::channel::GpuChannel;
use super::context::Context;
use super::cuda::MEMHOSTALLOC_DEVICEMAP;
use super::memory::Block;
use crate::device::Allocation;
use crate::plain::error::Result;
use crate::printf::ticker::with_ticks;
use crate::printf::{self, Callback, Writer};
use crate::process;
use crate::workers::polling::{Patience, poll_until};

/// Entries are put in order together up to this size, and in parts past it.
const ORDERED_BYTES: usize = 256 << 20;

pub struct Ring {
    /// Host memory that the GPU reaches at the same address.
    words: &'static [AtomicU64],
    /// The counter and the table of ranges, with the number of words that it has room for.
    control: Option<(Block, usize)>,
}

impl Ring {
    fn new(context: &'static Context) -> Result<Ring> {
        let (mut address, length) = (0, TAKEN + 1);
        // SAFETY: the memory is aligned to a page, is zeroed before it is read, and is never freed.
        let words = context.enter(|api| unsafe {
            api.cuMemHostAlloc(&mut address, length * size_of::<u64>(), MEMHOSTALLOC_DEVICEMAP)?;
            std::ptr::write_bytes(address as *mut u64, 0, length);
            Ok(std::slice::from_raw_parts(address as *const AtomicU64, length))
        })?;
        Ok(Ring { words, control: None })
    }

    /// Of the words and of the counter.
    pub fn addresses(&self) -> (u64, u64) {
        (self.words.as_ptr() as u64, self.control.as_ref().map_or(0, |(block, _)| block.address() as u64))
    }

    /// Empties the ring for a launch whose strings may lie in `ranges`.
    fn rewind(&mut self, channel: &GpuChannel, ranges: &[Range<u64>]) -> Result {
        self.words[TAKEN].store(0, Ordering::Release);
        let bounds = ranges.iter().flat_map(|range| [range.start, range.end]);
        let words = Vec::from_iter([0, ranges.len() as u64].into_iter().chain(bounds));
        self.control.take_if(|(_, room)| *room < words.len());
        let (block, _) = match &mut self.control {
            Some(control) => control,
            none => none.insert((Block::new(channel.context, size_of_val(&words[..]))?, words.len())),
        };
        block.write(channel, &Vec::from_iter(words.into_iter().flat_map(u64::to_ne_bytes)))
    }

    /// Moves complete entries to the batch, a quarter of the ring at most. Returns whether there was one.
    fn drain(&self, formats: &[Format], batch: &mut Batch) -> bool {
        let word = |position: usize| &self.words[position % WORDS];
        let first = self.words[TAKEN].load(Ordering::Relaxed) as usize;
        let mut next = first;
        while next - first < WORDS / 4 && word(next).load(Ordering::Acquire) != 0 {
            let values = match word(next + HEADER_WORDS).load(Ordering::Relaxed) as u32 {
                PIECE => PIECE_WORDS,
                format => formats.get(format as usize).map_or(0, Format::words),
            };
            let end = next + HEADER_WORDS + 1 + values;
            batch.add((next..end).map(word).map(|word| {
                let value = word.load(Ordering::Relaxed);
                word.store(0, Ordering::Relaxed);
                value
            }));
            next = end;
        }
        self.words[TAKEN].store(next as u64, Ordering::Release);
        next > first
    }
}

/// What one launch's output needs.
pub struct Printer<'a> {
    pub channel: &'a GpuChannel,
    pub formats: &'a [Format],
    /// The addresses of the data segment, and its contents if a format has a `%s`.
    pub data: (Range<u64>, &'a [u8]),
    pub buffers: &'a [Range<u64>],
    pub callback: Option<&'a Callback>,
}

/// A launch's output. A thread that takes both locks takes the writer's first.
struct Output<'a> {
    decoder: Decoder<'a>,
    writer: UninheritedMutex<Writer<'a>>,
    batch: UninheritedMutex<Batch>,
}

impl Printer<'_> {
    /// Returns when the kernel that `start` queues has ended, and all that it printed is written.
    pub fn run(&self, start: &(dyn Fn(&Ring) -> Result + Sync)) -> Result {
        let memory = &[Mapping::new(self.data.0.start, self.data.1)];
        let output = Output {
            decoder: Decoder { formats: self.formats, memory, copies: &[] },
            writer: UninheritedMutex::new(Writer::new(self.callback)),
            batch: UninheritedMutex::default(),
        };
        let result = with_ticks(&|| output.tick(), |ticks| {
            ticks.start();
            self.launch(start, &output)
        });
        output.write_all();
        output.writer.lock().finish();
        result
    }

    fn launch(&self, start: &(dyn Fn(&Ring) -> Result + Sync), output: &Output) -> Result {
        let channel = self.channel;
        let mut kept = channel.ring.lock();
        let ring = match &mut *kept {
            Some(ring) => ring,
            None => kept.insert(Ring::new(channel.context)?),
        };
        ring.rewind(channel, &[std::slice::from_ref(&self.data.0), self.buffers].concat())?;
        let ring = &*ring;
        // Grids that were queued before one was refused still run, and print.
        process::beside(|| start(ring).and(channel.finish()), |has_ended| output.gather(ring, has_ended))
    }
}

impl Output<'_> {
    fn gather(&self, ring: &Ring, has_ended: impl Fn() -> bool) {
        let mut step = || {
            let (had_ended, mut batch) = (has_ended(), self.batch.lock());
            let took_some = ring.drain(self.decoder.formats, &mut batch);
            let is_full = batch.bytes() >= ORDERED_BYTES;
            drop(batch);
            if is_full || printf::is_live() {
                self.write_all();
            }
            if printf::is_live() {
                self.writer.lock().finish();
            }
            (took_some || had_ended).then_some(took_some)
        };
        while poll_until(Patience::Eager, &mut step) {}
    }

    fn write_all(&self) {
        let mut writer = self.writer.lock();
        let entries = self.batch.lock().take_all();
        entries.write(self.decoder, &mut writer);
    }

    /// The ring goes on being drained meanwhile, so a stalled reader does not stop the kernel until the batch is full.
    fn tick(&self) {
        if let Some(mut writer) = self.writer.try_lock() {
            let entries = self.batch.lock().take_next_in_order();
            entries.write(self.decoder, &mut writer);
            writer.tick();
        }
    }
}
