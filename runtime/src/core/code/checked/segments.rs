//! Divides the address space among objects, for the pointers that a kernel finds in memory.

use std::collections::BTreeMap;
use std::ops::Range;

use cruller_backend::records::findings::{NEAR_BYTES, NULL_BYTES, Segment, object};

/// By `Segment::from`. One is from 0.
pub struct Segments(BTreeMap<u64, Segment>);

impl Segments {
    /// With system SVM a kernel may use all that the process has mapped, so each such range counts as an object.
    pub fn new(reaches_host: bool) -> Segments {
        let empty = |from, word: u32| (from, Segment { from, object: word.into(), ..Segment::default() });
        let mut segments = Segments([empty(0, object::NULL), empty(NULL_BYTES, object::NONE)].into());
        let all = if reaches_host { mappings() } else { Vec::new() };
        let readable = |(range, word): &Mapping| {
            let (start, size) = (range.start, range.end - range.start);
            Some(Segment { from: start, start, size, object: (*word)?.into(), cells: 0 })
        };
        // An arena is reserved whole, and then opened in parts.
        for ((before, word), mapping) in all.iter().zip(all.iter().skip(1)) {
            if let Some(segment) = readable(mapping).filter(|it| word.is_none() && before.end == it.start) {
                segments.set(before.clone(), segment);
            }
        }
        for segment in all.iter().filter_map(readable) {
            segments.set(segment.start..segment.start + segment.size + NEAR_BYTES, segment);
        }
        segments
    }

    pub fn at(&self, address: u64) -> Segment {
        *self.0.range(..=address).next_back().expect("a segment is from 0").1
    }

    pub fn set(&mut self, range: Range<u64>, segment: Segment) {
        let after = Segment { from: range.end, ..self.at(range.end) };
        self.0.extract_if(range.clone(), |_, _| true).for_each(drop);
        self.0.extend([(range.start, Segment { from: range.start, ..segment }), (range.end, after)]);
    }

    pub fn into_list(self) -> Vec<Segment> {
        self.0.into_values().collect()
    }
}

/// Its object's word is `None` if it cannot be read.
type Mapping = (Range<u64>, Option<u32>);

/// The process's memory, in order. If it cannot be listed, any address may be the host's.
fn mappings() -> Vec<Mapping> {
    let Ok(list) = std::fs::read("/proc/self/maps") else { return vec![(NULL_BYTES..1 << 62, Some(object::HOST))] };
    let mapping = |line: &str| {
        let (range, rights) = line.split_once(' ')?;
        let (start, end) = range.split_once('-')?;
        let range = u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?;
        let word = object::HOST | if rights.starts_with("rw") { 0 } else { object::READ_ONLY };
        Some((range, rights.starts_with('r').then_some(word)))
    };
    let mut all = Vec::from_iter(String::from_utf8_lossy(&list).lines().filter_map(mapping));
    // One array may span several mappings.
    all.dedup_by(|(next, next_word), (first, word)| {
        let joins = first.end == next.start && word == next_word;
        first.end = if joins { next.end } else { first.end };
        joins
    });
    all
}
