//! All of x86's intrinsics and register constraints. Each is used only where the `Isa` has its capability.

use super::Writer;
use crate::emit::V;
use crate::gen_ir::{BinaryOp, Predicate};

impl Writer<'_> {
    /// Every width uses the same family of instructions, so that results do not depend on the width.
    pub(super) fn estimate_rsqrt(&self, value: V) -> V {
        let lanes = self.register_lanes(value);
        let (name, all) = (format!("llvm.x86.avx512.rsqrt14.ps.{}", lanes * 32), self.b.int_type(lanes.max(8)).int(-1));
        self.in_pieces([value], lanes, |[piece]| self.b.intrinsic(&name, &[], &[piece, piece.ty().zero(), all]))
    }

    /// The time-stamp counter, which all cores share. The fence keeps it from being read before earlier work has ended.
    pub(super) fn read_clock(&self) -> V {
        self.wait_for_earlier_work();
        self.b.intrinsic("llvm.x86.rdtsc", &[], &[])
    }

    pub(super) fn wait_for_earlier_work(&self) {
        self.b.intrinsic("llvm.x86.sse2.lfence", &[], &[]);
    }

    /// The vector, which fills one register, as something that LLVM knows nothing about.
    pub(super) fn hidden_in_register(&self, vector: V) -> V {
        self.b.opaque(vector, "=v,0")
    }

    /// The instruction takes unsigned bytes and signed ones. Flipping a byte's top bit makes it the other kind, and moves
    /// it by what 0x80 is in that kind.
    pub(super) fn dot_of_bytes(&self, op: BinaryOp, x: V, y: V) -> V {
        let (b, top_bits) = (self.b, x.ty().int(0x8080_8080));
        match op {
            BinaryOp::DotSigned => b.sub(self.mixed_dot(b.xor(x, top_bits), y), self.mixed_dot(top_bits, y)),
            BinaryOp::DotUnsigned => b.sub(self.mixed_dot(x, b.xor(y, top_bits)), self.mixed_dot(x, top_bits)),
            _ => self.mixed_dot(x, y),
        }
    }

    /// In each 32-bit lane, the dot product of four unsigned bytes and four signed ones.
    fn mixed_dot(&self, unsigned: V, signed: V) -> V {
        let (b, lanes) = (self.b, self.register_lanes(signed));
        // LLVM has one name for this instruction, in AVX-512 and in AVX-VNNI.
        let name = format!("llvm.x86.avx512.vpdpbusd.{}", lanes * 32);
        self.in_pieces([unsigned, signed], lanes, |words| {
            let [x, y] = words.map(|word| b.bitcast(word, b.int_type(8).vector(4 * lanes)));
            b.intrinsic(&name, &[], &[words[0].ty().zero(), x, y])
        })
    }

    /// In each 32-bit lane, the dot product of two signed 16-bit values and two others.
    pub(super) fn dot_of_shorts(&self, x: V, y: V) -> V {
        let (b, lanes) = (self.b, self.register_lanes(x));
        let name = match lanes {
            4 => "llvm.x86.sse2.pmadd.wd",
            8 => "llvm.x86.avx2.pmadd.wd",
            _ => "llvm.x86.avx512.pmaddw.d.512",
        };
        let shorts = |word| b.bitcast(word, b.int_type(16).vector(2 * lanes));
        self.in_pieces([x, y], lanes, |words| b.intrinsic(name, &[], &words.map(shorts)))
    }

    /// The 32-bit lanes of the smallest register that holds the value, or else of the largest.
    fn register_lanes(&self, value: V) -> u32 {
        value.lanes().next_power_of_two().clamp(4, self.isa.native_width())
    }

    /// For each lane, the 32-bit element of `table` that its index names.
    pub(super) fn permute_words(&self, table: V, indices: V) -> V {
        let (b, lanes) = (self.b, self.isa.native_width().min(table.lanes().max(self.width).max(8)));
        self.in_pieces([indices], lanes, |[indices]| {
            let from = |start| {
                let piece = self.slice(table, start, lanes);
                match lanes {
                    16 if table.lanes() > 16 => b.intrinsic(
                        "llvm.x86.avx512.vpermi2var.d.512",
                        &[],
                        &[piece, indices, self.slice(table, start + 16, 16)],
                    ),
                    16 => b.intrinsic("llvm.x86.avx512.permvar.si.512", &[], &[piece, indices]),
                    _ => b.intrinsic("llvm.x86.avx2.permd", &[], &[piece, indices]),
                }
            };
            // Each bit of the index above those that a permutation takes halves the candidates.
            let mut bit = if lanes == 16 { 32 } else { 8 };
            let mut found = Vec::from_iter((0..table.lanes()).step_by(bit as usize).map(from));
            while found.len() > 1 {
                let is_set = b.compare_with(Predicate::Ne, b.and(indices, indices.ty().int(bit)), 0);
                found = found.chunks(2).map(|pair| b.select(is_set, pair[pair.len() - 1], pair[0])).collect();
                bit *= 2;
            }
            found[0]
        })
    }
}
