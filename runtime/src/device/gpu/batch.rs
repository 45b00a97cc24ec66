//! The printf entries that have come from a GPU's ring and are not yet written, and their order.

use std::collections::HashMap;
use std::ops::Range;

use cruller_backend::ptx::ring::{HEADER_WORDS, PIECE};
use cruller_backend::records::printf::Decoder;

use crate::printf::{BATCH_BYTES, Writer};

type Word = [u8; 8];

/// Where an entry's text goes in the launch's output. Entries with one place keep the order in which they came.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    group: u64,
    phase: u64,
    item: u32,
}

impl Place {
    fn of(entry: &[Word]) -> Place {
        let word = |index: usize| u64::from_le_bytes(entry[index]);
        Place { group: word(1), phase: word(0), item: (word(HEADER_WORDS) >> 32) as u32 }
    }
}

/// Entries, each followed by its strings.
#[derive(Default)]
pub struct Entries {
    words: Vec<Word>,
    ranges: Vec<Range<usize>>,
}

#[derive(Default)]
pub struct Batch {
    entries: Entries,
    /// By group and item, the strings of a record that has not come yet.
    pieces: HashMap<(u64, u32), Vec<Word>>,
    /// The latest phase in which group 0 has printed. All its items have finished those before.
    first_group_phase: u64,
}

impl Batch {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.entries.words[..])
    }

    pub fn add(&mut self, entry: impl Iterator<Item = u64>) {
        let Entries { words, ranges } = &mut self.entries;
        let start = words.len();
        words.extend(entry.map(u64::to_le_bytes));
        let Place { group, phase, item } = Place::of(&words[start..]);
        if u64::from_le_bytes(words[start + HEADER_WORDS]) as u32 == PIECE {
            self.pieces.entry((group, item)).or_default().extend(words.drain(start..).skip(HEADER_WORDS + 1));
            return;
        }
        if !self.pieces.is_empty() {
            words.extend(self.pieces.remove(&(group, item)).unwrap_or_default());
        }
        ranges.push(start..words.len());
        if group == 0 {
            self.first_group_phase = self.first_group_phase.max(phase);
        }
    }

    pub fn take_all(&mut self) -> Entries {
        std::mem::take(&mut self.entries)
    }

    /// The entries that no later one can come ahead of. The host does not see items end, so these are all of group 0.
    pub fn take_next_in_order(&mut self) -> Entries {
        let last = Place { group: 0, phase: self.first_group_phase, item: 0 };
        let (Entries { words, ranges }, mut taken) = (&mut self.entries, Entries::default());
        for range in ranges.extract_if(.., |range| Place::of(&words[range.clone()]) <= last) {
            taken.ranges.push(taken.words.len()..taken.words.len() + range.len());
            taken.words.extend_from_slice(&words[range]);
        }
        if ranges.is_empty() {
            words.clear();
        }
        taken
    }
}

impl Entries {
    pub fn write(mut self, decoder: Decoder, writer: &mut Writer) {
        self.ranges.sort_by_cached_key(|range| Place::of(&self.words[range.clone()]));
        let mut text = Vec::new();
        for range in self.ranges {
            let mut bytes = self.words[range][HEADER_WORDS..].as_flattened();
            if let Some(record) = decoder.take_record(&mut bytes) {
                Decoder { copies: bytes, ..decoder }.write(record, &mut text);
            }
            if text.len() >= BATCH_BYTES {
                writer.write(&text);
                text.clear();
            }
        }
        writer.write(&text);
    }
}
