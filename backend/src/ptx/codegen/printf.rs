//! Writes printf records into the ring that `ptx::ring` describes.

use std::mem::offset_of;

use super::Writer;
use crate::emit::V;
use crate::gen_ir::{AtomicOp, Ordering, Predicate};
use crate::ptx::{Dispatch, ring};

/// How long a thread sleeps while the ring is full. Each look at it crosses the bus.
const PAUSE_NANOSECONDS: i64 = 500_000;

impl Writer<'_> {
    pub(super) fn printf(&self, format: u32, operands: &[V]) {
        let (b, word) = (self.b, self.b.int_type(64));
        let widen = |value| b.resize(b.as_int(value), word, false);
        let header: [V; ring::HEADER_WORDS] = [b.load(word, self.phase), self.linear_group_id()];
        let format_and_item = b.or(b.i64(format.into()), b.shl(widen(self.linear_local_id()), b.i64(32)));
        let entry: Vec<V> =
            header.into_iter().chain([format_and_item]).chain(operands.iter().copied().map(widen)).collect();

        let counter = self.global_pointer(self.dispatch(offset_of!(Dispatch, ring_counter)));
        let length = b.i64(entry.len() as i64);
        let start =
            b.atomic(AtomicOp::Add, Ordering::Relaxed, word, counter, &[length]).expect("an addition has a result");
        self.wait_for_room(b.add(start, length));
        let put = |index: usize| {
            let place = b.and(b.add(start, b.i64(index as i64)), b.i64(ring::WORDS as i64 - 1));
            b.store(self.ring_word(place), entry[index]).volatile(true);
        };
        (1..entry.len()).for_each(put);
        self.nvvm("membar.sys", &[]);
        put(0);
    }

    fn ring_word(&self, index: V) -> V {
        self.b.offset(self.global_pointer(self.dispatch(offset_of!(Dispatch, ring))), index, 8)
    }

    /// Waits until the ring has room for all words before `end`.
    fn wait_for_room(&self, end: V) {
        let b = self.b;
        let [look, pause, go] = [(); 3].map(|()| b.new_label());
        let needed = b.sub(end, b.i64(ring::WORDS as i64));
        b.branch(b.compare_with(Predicate::SGt, needed, 0), look, go);
        b.move_to(look);
        let taken = b.load(b.int_type(64), self.ring_word(b.i64(ring::TAKEN as i64))).volatile(true);
        b.branch(b.compare(Predicate::SGt, needed, taken), pause, go);
        b.move_to(pause);
        self.nvvm("nanosleep", &[b.i32(PAUSE_NANOSECONDS)]);
        b.jump(look);
        b.move_to(go);
    }
}
