//! Takes a launch's printf records to standard output, or to the application's callback, in a fixed order.
//!
//! Each thread decodes the records of the groups that it runs. The chunk of groups that comes first has the turn,
//! and writes as it goes. Later chunks keep their text, and wait once they hold too much between them. The chunk with
//! the turn never waits for another, so chunks must be started in ascending order.

mod stdout;
mod turns;
mod writer;

use std::ops::Range;
use std::sync::{LazyLock, Mutex};

use cruller_backend::printf::{Decoder, Sink};

use crate::schedule::unpoisoned;
use turns::Turns;
pub use writer::Callback;
use writer::{BATCH_BYTES, Writer};

/// A group's records from one barrier phase are sorted together up to this size, and in parts past it.
const PHASE_BYTES: usize = 32 << 20;

/// Whether text is written as it comes, in no fixed order.
pub fn is_live() -> bool {
    static LIVE: LazyLock<bool> = LazyLock::new(|| std::env::var("CRULLER_PRINTF").is_ok_and(|v| v == "live"));
    *LIVE
}

/// The output of one launch.
pub struct Output<'a> {
    decoder: Decoder<'a>,
    live: bool,
    turns: Turns,
    writer: Mutex<Writer<'a>>,
}

impl<'a> Output<'a> {
    pub fn new(decoder: Decoder<'a>, callback: Option<&'a Callback>) -> Self {
        Output { decoder, live: is_live(), turns: Turns::default(), writer: Mutex::new(Writer::new(callback)) }
    }

    /// The sink for these work-groups. The chunks of a launch start at group 0, and leave no gap.
    pub fn chunk(&self, groups: Range<u64>) -> Chunk<'_, 'a> {
        let text = Text { output: self, groups, bytes: Vec::new(), charged: 0 };
        Chunk { records: Vec::new(), order: Vec::new(), text }
    }

    /// Writes what is left. The launch's event may complete after this.
    pub fn finish(self) {
        unpoisoned(self.writer.lock()).flush();
    }
}

/// Consecutive work-groups that one thread runs. Dropping it passes their text on.
pub struct Chunk<'o, 'a> {
    /// The current phase's records.
    records: Vec<u8>,
    order: Vec<u64>,
    text: Text<'o, 'a>,
}

impl Sink for Chunk<'_, '_> {
    fn reserve(&mut self, bytes: usize) -> &mut [u8] {
        if self.records.len() + bytes > PHASE_BYTES {
            self.end_phase();
        }
        let start = self.records.len();
        if start + bytes >= BATCH_BYTES {
            leave_heap(&mut self.records, start);
            self.text.settle(start + bytes);
        }
        self.records.resize(start + bytes, 0);
        &mut self.records[start..]
    }

    fn commit(&mut self) {
        if self.text.output.live {
            self.end_phase();
            self.text.write_now();
        }
    }

    fn end_phase(&mut self) {
        let decoder = &self.text.output.decoder;
        leave_heap(&mut self.order, self.records.len());
        for record in decoder.in_order(&self.records, &mut self.order) {
            decoder.write(record, &mut self.text.bytes);
            if self.text.bytes.len() >= BATCH_BYTES {
                self.text.settle(self.records.len());
            }
        }
        self.records.clear();
    }
}

/// What a chunk has decoded and not yet written.
struct Text<'o, 'a> {
    output: &'o Output<'a>,
    groups: Range<u64>,
    bytes: Vec<u8>,
    /// How much of the chunk's memory `Turns` knows of.
    charged: usize,
}

impl Text<'_, '_> {
    /// Accounts for the chunk's memory, which may mean waiting, and writes a full batch if the chunk has the turn.
    fn settle(&mut self, record_bytes: usize) {
        let Output { live, turns, writer, .. } = self.output;
        let length = self.bytes.len();
        leave_heap(&mut self.bytes, length);
        // Sorting takes up to another byte for each byte of records.
        let uncharged = (2 * record_bytes + length).saturating_sub(self.charged);
        if uncharged >= BATCH_BYTES && !live {
            self.charged += uncharged;
            turns.charge(self.groups.start, uncharged);
        }
        if length >= BATCH_BYTES && (*live || turns.is_at(self.groups.start)) {
            unpoisoned(writer.lock()).write(&self.bytes);
            self.bytes.clear();
        }
    }

    fn write_now(&mut self) {
        let mut writer = unpoisoned(self.output.writer.lock());
        writer.write(&self.bytes);
        writer.flush();
        self.bytes.clear();
    }
}

impl Drop for Text<'_, '_> {
    fn drop(&mut self) {
        let Output { turns, writer, .. } = self.output;
        self.bytes.shrink_to_fit();
        let text = std::mem::take(&mut self.bytes);
        turns.retire(self.groups.clone(), text, self.charged, |text| unpoisoned(writer.lock()).write(text));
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
