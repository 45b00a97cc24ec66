//! Asks for the memory that a loop will reach some rounds later, where its steps are too far for the CPU to follow.

use super::Place;
use crate::cpu::codegen::Writer;

const ROUNDS_AHEAD: i64 = 8;
const LINE_BYTES: i64 = 64;
const MOST_LINES: i64 = 8;

impl Writer<'_> {
    /// The step is taken to be the distance from the last round's address. A prefetch of a wrong one does no harm.
    pub fn prefetch(&self, place: Place) {
        let Some(stride) = place.shape.hint() else { return };
        let lines = (stride.saturating_mul(self.width.into()).max(1) - 1) / LINE_BYTES + 1;
        if lines > MOST_LINES {
            return;
        }
        let (b, address) = (self.b, self.first_address(place));
        let last = self.stack_slot(b.int_type(64));
        b.at(self.setup, || b.store(last, b.i64(0)));
        let ahead = b.offset(address, b.sub(b.as_int(address), b.load(b.int_type(64), last)), ROUNDS_AHEAD);
        b.store(last, b.as_int(address));
        // For reading, into the second-level cache: steps of a power of two would overfill one set of the first.
        for line in (0..lines).map(|line| b.offset_by(ahead, line * LINE_BYTES)) {
            b.intrinsic("llvm.prefetch", &[line.ty()], &[line, b.i32(0), b.i32(2), b.i32(1)]);
        }
    }
}
