//! Writes printf records, one for each active lane, into room that the host's sink gives.

use std::mem::offset_of;

use super::Writer;
use super::dispatch::Dispatch;
use crate::cpu::masked::Mask;
use crate::emit::{Ty, V};
use crate::gen_ir::{Predicate, UnaryOp, Value};
use crate::records::printf::RECORD_HEADER_BYTES;

impl Writer<'_> {
    /// The first operand is the item's linear local id.
    pub(super) fn printf(&self, format: u32, operands: &[Value], mask: Mask) {
        let (b, word, pointer) = (self.b, self.b.int_type(64), self.b.pointer_type(0));
        let active = self.active(mask);
        let size = (RECORD_HEADER_BYTES + 8 * (operands.len() - 1)) as i64;
        let count = active.map_or(b.i64(self.width.into()), |active| {
            b.resize(b.unary(UnaryOp::Popcount, self.bits(active)), word, false)
        });
        let cursor = self.stack_slot(pointer);
        b.store(cursor, self.call_sink(offset_of!(Dispatch, reserve), &[b.mul(count, b.i64(size))], pointer));
        let spilled: Vec<_> =
            operands.iter().enumerate().map(|(number, &operand)| self.spill_value(number, operand)).collect();
        let every_lane = (self.width > 1).then(|| self.every_lane());
        self.each_lane(active.or(every_lane), |lane| {
            let record = b.load(pointer, cursor);
            let put = |offset: usize, value: V| b.store(b.offset_by(record, offset as i64), value).aligned(1);
            put(0, b.i32(format.into()));
            put(4, self.read_lane(spilled[0], lane));
            for (index, &operand) in spilled[1..].iter().enumerate() {
                put(RECORD_HEADER_BYTES + 8 * index, b.resize(b.as_int(self.read_lane(operand, lane)), word, false));
            }
            b.store(cursor, b.offset_by(record, size));
        });
        self.call_sink(offset_of!(Dispatch, commit), &[], b.void_type());
    }

    pub(super) fn end_printf_phase(&self) {
        if self.whole.prints {
            self.call_sink(offset_of!(Dispatch, end_phase), &[], self.b.void_type());
        }
    }

    /// At the start of a SIMD thread, tells the sink which items have finished the phase. `yielded` holds the number of
    /// threads that have begun it and are waiting to go on.
    pub(super) fn report_printf_progress(&self, yielded: V) {
        if !self.whole.prints {
            return;
        }
        let (b, int, position) = (self.b, self.b.int_type(32), self.position());
        let first_unfinished = match self.variant.lanes.axis() {
            None => b.mul(position.thread, b.i64(self.width.into())),
            Some(axis) => {
                // The lanes' axis is the innermost loop. If lower axes have several items, later threads come back to
                // its start.
                let mut local = position.local;
                let below = (0..axis).fold(b.i64(1), |items, lower| b.mul(items, self.extent(lower)));
                local[axis] = b.select(b.compare_with(Predicate::Eq, below, 1), local[axis], b.i64(0));
                (0..2).rfold(local[2], |id, lower| b.add(b.mul(id, self.extent(lower)), local[lower]))
            }
        };
        let place = self.dispatch_pointer(offset_of!(Dispatch, progress));
        let mut progress = b.trunc(first_unfinished, int);
        if !self.part.regions.resumptions.is_empty() {
            progress = b.select(b.compare_with(Predicate::Eq, b.load(int, yielded), 0), progress, b.load(int, place));
        }
        // The ticker must see the records of those items first.
        b.store(place, progress).releasing();
    }

    fn call_sink(&self, field: usize, args: &[V], result: Ty) -> V {
        let sink = self.dispatch_pointer(offset_of!(Dispatch, sink));
        self.b.call_pointer(self.dispatch_pointer(field), &[&[sink], args].concat(), result)
    }
}
