//! Divides the address space among objects, for the pointers that a kernel finds in memory.

use std::collections::BTreeMap;
use std::ops::Range;

use cruller_backend::records::findings::{NULL_BYTES, Segment, object};

/// By `Segment::from`. One is from 0.
pub struct Segments(BTreeMap<u64, Segment>);

impl Segments {
    /// With system SVM a kernel may use all that the process has mapped, so each such range counts as an object.
    pub fn new(reaches_host: bool) -> Segments {
        let empty = |from, word: u32| (from, Segment { from, object: word.into(), ..Segment::default() });
        let mut segments = Segments([empty(0, object::NULL), empty(NULL_BYTES, object::NONE)].into());
        for (range, word) in reaches_host.then(mappings).into_iter().flatten() {
            let (start, size) = (range.start, range.end - range.start);
            segments.set(range, Segment { from: start, start, size, object: word.into(), cells: 0 });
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

/// The process's readable memory, with the objects' words. If it cannot be listed, any address may be the host's.
fn mappings() -> Vec<(Range<u64>, u32)> {
    let Ok(list) = std::fs::read("/proc/self/maps") else { return vec![(NULL_BYTES..1 << 62, object::HOST)] };
    let mapping = |line: &str| {
        let (range, rights) = line.split_once(' ').filter(|(_, rights)| rights.starts_with('r'))?;
        let (start, end) = range.split_once('-')?;
        let range = u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?;
        Some((range, object::HOST | if rights.starts_with("rw") { 0 } else { object::READ_ONLY }))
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
