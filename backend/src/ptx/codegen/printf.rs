//! Writes printf records into the ring that `ptx::ring` describes.

use std::mem::offset_of;

use super::Writer;
use crate::emit::V;
use crate::gen_ir::{AtomicOp, BinaryOp, Ordering, Predicate, Space};
use crate::ptx::{Dispatch, ring};
use crate::records::printf::{COPIES, INVALID_STRING, Precision};

/// How long a thread sleeps while the ring is full. Each look at it crosses the bus.
const PAUSE_NANOSECONDS: i64 = 500_000;

impl Writer<'_> {
    pub(super) fn printf(&self, format: u32, operands: &[V]) {
        let b = self.b;
        let mut words = Vec::from_iter(operands.iter().map(|&operand| self.widen(operand)));
        let strings = self.whole.formats[format as usize].strings();
        if !strings.is_empty() {
            let copied = self.variable(b.i64(0));
            for string in strings {
                let limit = match string.precision {
                    Precision::Unlimited => b.i64(-1),
                    Precision::Fixed(limit) => b.i64(limit as i64),
                    Precision::Word(word, _) => b.resize(operands[word], b.int_type(64), true),
                };
                words[string.word] = self.copy_string(words[string.word], string.space, limit, copied);
            }
        }
        self.write_entry(format, &words);
    }

    fn widen(&self, value: V) -> V {
        self.b.resize(self.b.as_int(value), self.b.int_type(64), false)
    }

    /// A 64-bit variable, set to `value` here.
    fn variable(&self, value: V) -> V {
        let place = self.b.at(self.prologue, || self.b.alloca(self.b.int_type(64)));
        self.b.store(place, value);
        place
    }

    fn read(&self, variable: V) -> V {
        self.b.load(self.b.int_type(64), variable)
    }

    pub(super) fn when(&self, condition: V, body: impl FnOnce()) {
        let (then, after) = (self.b.new_label(), self.b.new_label());
        self.b.branch(condition, then, after);
        self.b.move_to(then);
        body();
        self.b.jump(after);
        self.b.move_to(after);
    }

    /// Gives the string's word in the record. `copied` holds the bytes of the record's pieces so far.
    fn copy_string(&self, address: V, space: Space, limit: V, copied: V) -> V {
        let b = self.b;
        let end = self.end_of_memory(address, space);
        let is_null = b.compare_with(Predicate::Eq, address, 0);
        let uncopied = match space {
            Space::Constant => address,
            _ => b.select(is_null, address, b.i64(INVALID_STRING as i64)),
        };
        let word = self.variable(uncopied);
        self.when(b.and(b.not(is_null), b.compare_with(Predicate::Ne, end, 0)), || {
            b.store(word, b.add(b.i64(COPIES as i64), self.read(copied)));
            let left = self.variable(b.binary(BinaryOp::UMin, b.sub(end, address), limit));
            self.write_pieces(self.variable(address), left, copied);
        });
        self.read(word)
    }

    /// The end of the longest range that holds the address, or 0. Private and local memory count as endless.
    fn end_of_memory(&self, address: V, space: Space) -> V {
        let b = self.b;
        if matches!(space, Space::Private | Space::Local) {
            return b.i64(-1);
        }
        let table = b.offset_by(self.global_pointer(self.dispatch(offset_of!(Dispatch, ring_counter))), 8);
        // The host has the constants of the data segment already.
        let (end, index) = (self.variable(b.i64(0)), self.variable(b.i64((space == Space::Constant).into())));
        let has_more = || b.compare(Predicate::ULt, self.read(index), self.read(table));
        self.when(has_more(), || {
            self.repeat(|| {
                let range = b.offset(table, self.read(index), 16);
                let [first, last] = [8, 16].map(|offset| self.read(b.offset_by(range, offset)));
                let holds = b.compare(Predicate::ULe, b.sub(address, first), b.sub(last, first));
                b.store(end, b.binary(BinaryOp::UMax, self.read(end), b.select(holds, last, b.i64(0))));
                b.store(index, b.add(self.read(index), b.i64(1)));
                has_more()
            })
        });
        if space != Space::Generic {
            return self.read(end);
        }
        let is_global = self.in_space(b.int_to_pointer(address, b.pointer_type(0)), Space::Global);
        b.select(is_global, self.read(end), b.i64(-1))
    }

    /// Copies bytes from the address in `cursor`, up to a zero byte or until none is `left`.
    fn write_pieces(&self, cursor: V, left: V, copied: V) {
        let b = self.b;
        self.repeat(|| {
            let words = [(); ring::PIECE_WORDS].map(|()| self.read_word(cursor, left));
            self.write_entry(ring::PIECE, &words);
            b.store(copied, b.add(self.read(copied), b.i64(8 * ring::PIECE_WORDS as i64)));
            b.compare_with(Predicate::UGe, words[ring::PIECE_WORDS - 1], 1 << 56)
        });
    }

    /// The string's next eight bytes, with zeros past its end.
    fn read_word(&self, cursor: V, left: V) -> V {
        let b = self.b;
        let (word, shift) = (self.variable(b.i64(0)), self.variable(b.i64(0)));
        let has_more = || b.compare_with(Predicate::Ne, self.read(left), 0);
        self.when(has_more(), || {
            self.repeat(|| {
                let byte = self.widen(b.load(b.int_type(8), b.int_to_pointer(self.read(cursor), b.pointer_type(0))));
                b.store(word, b.or(self.read(word), b.shl(byte, self.read(shift))));
                b.store(shift, b.add(self.read(shift), b.i64(8)));
                b.store(cursor, b.add(self.read(cursor), b.i64(1)));
                let is_end = b.compare_with(Predicate::Eq, byte, 0);
                b.store(left, b.select(is_end, b.i64(0), b.sub(self.read(left), b.i64(1))));
                b.and(has_more(), b.compare_with(Predicate::ULt, self.read(shift), 64))
            })
        });
        self.read(word)
    }

    fn write_entry(&self, format: u32, words: &[V]) {
        let (b, word) = (self.b, self.b.int_type(64));
        let header: [V; ring::HEADER_WORDS] = [b.load(word, self.phase), self.linear_group_id()];
        let format_and_item = b.or(b.i64(format.into()), b.shl(self.widen(self.linear_local_id()), b.i64(32)));
        let entry = [&header[..], &[format_and_item], words].concat();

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
