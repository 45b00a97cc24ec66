//! A chunk: consecutive work-groups that one thread runs, with their records and text that are not yet written.
//!
//! The kernel appends records without a lock, and publishes their length after each call. Everything else happens
//! under the backlog's lock, with which the ticker reads the published records.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use cruller_backend::records::printf::{Decoder, Mapping, Sink};
use cruller_sync::UninheritedMutex;

use super::turns::Turns;
use super::writer::{BATCH_BYTES, Writer};

/// A group's records and strings from one barrier phase are sorted together up to this size, and in parts past it.
const PHASE_BYTES: usize = 32 << 20;

/// What the chunks of one launch share.
pub struct Destination<'a> {
    pub decoder: Decoder<'a>,
    pub live: bool,
    pub turns: Turns,
    pub writer: UninheritedMutex<Writer<'a>>,
}

/// The part of a chunk that the ticker can see.
pub struct Backlog {
    groups: Range<u64>,
    /// How many bytes of the phase's records are complete. It falls only under the lock.
    committed: AtomicUsize,
    /// See `Sink::progress`.
    progress: AtomicU32,
    held: UninheritedMutex<Held>,
}

#[derive(Default)]
struct Held {
    /// The records lie in its spare capacity, so that no reference to it covers those that the kernel is writing.
    records: Vec<u8>,
    /// What `%s` has read in this phase.
    strings: Vec<u8>,
    /// The phase's records before this place in their order have been decoded already.
    decoded_to: u64,
    order: Vec<u64>,
    text: Vec<u8>,
    /// How much of this memory `Turns` knows of.
    charged: usize,
}

pub struct Chunk<'o, 'a> {
    destination: &'o Destination<'a>,
    backlog: Arc<Backlog>,
    own_memory: Mapping<'o>,
    on_first_record: &'o dyn Fn(&Arc<Backlog>),
    /// The memory of `Held::records`; null before the first record.
    start: *mut u8,
    /// The bytes of the last call's records.
    reserved: Range<usize>,
    /// Records can grow to this length without the lock.
    room: usize,
}

impl<'o, 'a> Chunk<'o, 'a> {
    pub fn new(
        destination: &'o Destination<'a>,
        groups: Range<u64>,
        own_memory: Mapping<'o>,
        on_first_record: &'o dyn Fn(&Arc<Backlog>),
    ) -> Self {
        let (committed, progress, held) = Default::default();
        let backlog = Arc::new(Backlog { groups, committed, progress, held });
        Chunk {
            destination,
            backlog,
            own_memory,
            on_first_record,
            start: std::ptr::null_mut(),
            reserved: 0..0,
            room: 0,
        }
    }

    pub fn backlog_if_printed(&self) -> Option<&Arc<Backlog>> {
        (!self.start.is_null()).then_some(&self.backlog)
    }

    #[cold]
    fn make_room(&mut self, bytes: usize) {
        if self.start.is_null() {
            (self.on_first_record)(&self.backlog);
        }
        if self.reserved.end + bytes > PHASE_BYTES {
            self.end_phase();
        }
        let (length, mut held) = (self.reserved.end, self.backlog.held.lock());
        // SAFETY: the kernel has written this many bytes. They count as elements only while they may have to move.
        unsafe { held.records.set_len(length) };
        leave_heap(&mut held.records, length);
        held.records.reserve(bytes.max(256));
        held.records.clear();
        self.start = held.records.as_mut_ptr();
        self.room = held.records.capacity().min(PHASE_BYTES).min(length + BATCH_BYTES).max(length + bytes);
        self.backlog.settle(self.destination, &mut held, length + bytes);
    }

    /// Returns whether the phase has grown too large.
    fn copy_strings(&mut self) -> bool {
        // SAFETY: the kernel has filled these bytes, and the ticker does not read them until they are committed.
        let records =
            unsafe { std::slice::from_raw_parts_mut(self.start.add(self.reserved.start), self.reserved.len()) };
        if !self.destination.decoder.needs_copies(records) {
            return false;
        }
        let mut held = self.backlog.held.lock();
        let length = held.strings.len();
        leave_heap(&mut held.strings, length);
        self.destination.decoder.copy_strings(records, self.own_memory, &mut held.strings);
        self.backlog.settle(self.destination, &mut held, self.reserved.end);
        self.reserved.end + held.strings.len() > PHASE_BYTES
    }
}

impl Sink for Chunk<'_, '_> {
    fn reserve(&mut self, bytes: usize) -> *mut u8 {
        if self.reserved.end + bytes > self.room {
            self.make_room(bytes);
        }
        self.reserved = self.reserved.end..self.reserved.end + bytes;
        self.start.wrapping_add(self.reserved.start)
    }

    fn commit(&mut self) {
        let is_full = !self.reserved.is_empty() && self.copy_strings();
        self.backlog.committed.store(self.reserved.end, Ordering::Release);
        if is_full || self.destination.live {
            self.end_phase();
        }
        if self.destination.live {
            let (mut held, mut writer) = (self.backlog.held.lock(), self.destination.writer.lock());
            writer.write(&held.text);
            writer.finish();
            held.text.clear();
        }
    }

    fn end_phase(&mut self) {
        if self.reserved.end > 0 {
            let mut held = self.backlog.held.lock();
            self.backlog.decode(self.destination, &mut held, u32::MAX);
            self.backlog.committed.store(0, Ordering::Relaxed);
            held.strings.clear();
            (held.decoded_to, self.reserved, self.room) = (0, 0..0, self.room.min(BATCH_BYTES));
        }
    }

    fn progress(&self) -> &AtomicU32 {
        &self.backlog.progress
    }
}

/// Passes the chunk's text on, and then the turn.
impl Drop for Chunk<'_, '_> {
    fn drop(&mut self) {
        let Held { mut text, charged, .. } = {
            let mut held = self.backlog.held.lock();
            self.backlog.committed.store(0, Ordering::Relaxed);
            std::mem::take(&mut *held)
        };
        text.shrink_to_fit();
        let Destination { turns, writer, .. } = self.destination;
        turns.retire(self.backlog.groups.clone(), text, charged, |text| writer.lock().write(text));
    }
}

impl Backlog {
    pub fn has_turn(&self, destination: &Destination) -> bool {
        destination.turns.is_at(self.groups.start)
    }

    /// For the ticker, once the chunk has the turn: gives the writer all that no later call can come ahead of.
    pub fn write_next_in_order(&self, destination: &Destination) {
        let Some(mut held) = self.held.try_lock() else { return };
        // With a record committed, the phase cannot end without the lock, so the progress is this phase's.
        if self.committed.load(Ordering::Acquire) > 0 {
            self.decode(destination, &mut held, self.progress.load(Ordering::Acquire));
        }
        if !held.text.is_empty() {
            destination.writer.lock().write(&held.text);
            held.text.clear();
        }
    }

    /// Turns the committed records of the items up to `last_item` into text, except those that are already.
    fn decode(&self, destination: &Destination, held: &mut Held, last_item: u32) {
        // SAFETY: the kernel has written these bytes and does not touch them again. Moving them needs the lock.
        let records =
            unsafe { std::slice::from_raw_parts(held.records.as_ptr(), self.committed.load(Ordering::Acquire)) };
        let (mut order, strings) = (std::mem::take(&mut held.order), std::mem::take(&mut held.strings));
        let decoder = Decoder { copies: &strings, ..destination.decoder };
        leave_heap(&mut order, records.len());
        for (place, record) in decoder.in_order(records, held.decoded_to, last_item, &mut order) {
            decoder.write(record, &mut held.text);
            held.decoded_to = place + 1;
            if held.text.len() >= BATCH_BYTES {
                self.settle(destination, held, records.len() + strings.len() / 2);
            }
        }
        (held.order, held.strings) = (order, strings);
    }

    /// Accounts for the chunk's memory, which may mean waiting, and writes a full batch if the chunk has the turn.
    fn settle(&self, destination: &Destination, held: &mut Held, record_bytes: usize) {
        let length = held.text.len();
        leave_heap(&mut held.text, length);
        // Sorting takes up to another byte for each byte of records.
        let uncharged = (2 * record_bytes + held.strings.len() + length).saturating_sub(held.charged);
        if uncharged >= BATCH_BYTES && !destination.live {
            held.charged += uncharged;
            destination.turns.charge(self.groups.start, uncharged);
        }
        if length >= BATCH_BYTES && (destination.live || self.has_turn(destination)) {
            destination.writer.lock().write(&held.text);
            held.text.clear();
        }
    }
}

/// Moves a buffer that is growing large to a mapping of its own, of which only the part in use is resident.
///
/// `malloc` keeps what a thread frees for that thread, so each would keep the most that it ever held. Only blocks of
/// 32 MiB or more always go back to the system.
fn leave_heap<T>(buffer: &mut Vec<T>, expected_bytes: usize) {
    const LARGE: usize = 256 << 10;
    const ALWAYS_MAPPED: usize = 32 << 20;
    if expected_bytes >= LARGE {
        _ = buffer.try_reserve_exact((ALWAYS_MAPPED / size_of::<T>()).saturating_sub(buffer.len()));
    }
}
