//! All of AArch64's intrinsics and register constraints. Each is used only where the `Isa` has its capability.

use super::Writer;
use crate::emit::V;
use crate::gen_ir::{BinaryOp, Predicate};

/// The 32-bit lanes of a register.
const LANES: u32 = 4;

impl Writer<'_> {
    /// The instruction gives 8 bits, and one step of Newton's doubles them. For zero and infinity the step gives NaN,
    /// and the estimate is already exact.
    pub(super) fn estimate_rsqrt(&self, value: V) -> V {
        let b = self.b;
        self.in_pieces([value], LANES, |[x]| {
            let rough = b.apply("llvm.aarch64.neon.frsqrte", &[x]);
            let factor = b.apply("llvm.aarch64.neon.frsqrts", &[b.fmul(x, rough), rough]);
            b.select(b.compare(Predicate::FOrdered, factor, factor), b.fmul(rough, factor), rough)
        })
    }

    /// The virtual counter, which all cores share. The barrier keeps it from being read before earlier work has ended.
    pub(super) fn read_clock(&self) -> V {
        self.wait_for_earlier_work();
        self.b.intrinsic("llvm.readcyclecounter", &[], &[])
    }

    pub(super) fn wait_for_earlier_work(&self) {
        const FULL_SYSTEM: i64 = 15;
        self.b.intrinsic("llvm.aarch64.isb", &[], &[self.b.i32(FULL_SYSTEM)]);
    }

    /// The vector, which fills one register, as something that LLVM knows nothing about.
    pub(super) fn hidden_in_register(&self, vector: V) -> V {
        self.b.opaque(vector, "=w,0")
    }

    /// The instructions take bytes of one kind. Flipping an unsigned byte's top bit makes it a signed one that is 128 less.
    pub(super) fn dot_of_bytes(&self, op: BinaryOp, x: V, y: V) -> V {
        let (b, bytes) = (self.b, self.b.int_type(8).vector(4 * LANES));
        let dot = |name, x: V, y| {
            b.intrinsic(name, &[x.ty(), bytes], &[x.ty().zero(), b.bitcast(x, bytes), b.bitcast(y, bytes)])
        };
        self.in_pieces([x, y], LANES, |[x, y]| {
            let (signed, top_bits) = (|x| dot("llvm.aarch64.neon.sdot", x, y), x.ty().int(0x8080_8080));
            match op {
                BinaryOp::DotSigned => signed(x),
                BinaryOp::DotUnsigned => dot("llvm.aarch64.neon.udot", x, y),
                _ => b.sub(signed(b.xor(x, top_bits)), signed(top_bits)),
            }
        })
    }

    /// In each 32-bit lane, the dot product of two signed 16-bit values and two others.
    pub(super) fn dot_of_shorts(&self, x: V, y: V) -> V {
        let b = self.b;
        let widened = |word| b.resize(b.bitcast(word, b.int_type(16).vector(2 * LANES)), b.int_type(32), true);
        self.in_pieces([x, y], LANES, |[x, y]| {
            let products = b.mul(widened(x), widened(y));
            b.apply("llvm.aarch64.neon.addp", &[0, LANES].map(|start| self.slice(products, start, LANES)))
        })
    }

    /// For each lane, the 32-bit element of `table` that its index names.
    ///
    /// One instruction picks bytes from up to four registers, and gives 0 for an index past those.
    pub(super) fn permute_words(&self, table: V, indices: V) -> V {
        let (b, bytes) = (self.b, self.b.int_type(8).vector(4 * LANES));
        let register = |start| b.bitcast(self.slice(table, start, LANES), bytes);
        let registers = Vec::from_iter((0..table.lanes()).step_by(LANES as usize).map(register));
        self.in_pieces([indices], LANES, |[indices]| {
            let places = b.add(b.mul(indices, indices.ty().int(0x0404_0404)), indices.ty().int(0x0302_0100));
            let pick = |(number, part): (usize, &[V])| {
                let places = b.sub(b.bitcast(places, bytes), bytes.int(64 * number as i64));
                b.intrinsic(&format!("llvm.aarch64.neon.tbl{}", part.len()), &[bytes], &[part, &[places]].concat())
            };
            let picked = registers.chunks(4).enumerate().map(pick).reduce(|some, more| b.or(some, more));
            b.bitcast(picked.expect("a table has an element"), indices.ty())
        })
    }
}
