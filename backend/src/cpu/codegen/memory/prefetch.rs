//! Asks for the memory that the CPU would not fetch ahead by itself: after a loop's far steps, and under masks.

use rustc_hash::FxHashSet;

use super::Place;
use crate::cpu::analysis::Analysis;
use crate::cpu::codegen::Writer;
use crate::emit::V;
use crate::gen_ir::{Function, Op, Value};

const ROUNDS_AHEAD: i64 = 8;
const LINE_BYTES: i64 = 64;
const MOST_LINES: i64 = 8;

/// As LLVM's degrees of locality.
enum Cache {
    First = 3,
    Second = 2,
}

/// The addresses of a kernel's loads outside its loops, which move on with each SIMD thread. A load in a loop often hits the
/// cache, and a prefetch would slow it.
pub fn streamed(kernel: &Function, analysis: &Analysis) -> FxHashSet<Value> {
    let blocks = kernel.block_ids().filter(|&block| analysis.flow.loops.of(block).is_none());
    let loads = blocks.flat_map(|block| &kernel[block].insts).filter(|inst| matches!(inst.op, Op::Load(_)));
    loads.map(|inst| inst.args[0]).collect()
}

impl Writer<'_> {
    /// Asks for the bytes that a masked load is about to read. The CPU then follows the stream, as with plain loads.
    pub fn announce(&self, start: V, bytes: u32) {
        for offset in (0..bytes.into()).step_by(LINE_BYTES as usize) {
            self.fetch_line(self.b.offset_by(start, offset), Cache::First);
        }
    }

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
        // Steps of a power of two would overfill one set of the first-level cache.
        (0..lines).for_each(|line| self.fetch_line(b.offset_by(ahead, line * LINE_BYTES), Cache::Second));
    }

    /// For reading.
    fn fetch_line(&self, line: V, into: Cache) {
        let b = self.b;
        b.intrinsic("llvm.prefetch", &[line.ty()], &[line, b.i32(0), b.i32(into as i64), b.i32(1)]);
    }
}
