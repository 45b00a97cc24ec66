//! The forms that a vector of `Bool` is held in, each chosen so that LLVM need not repack it between blocks.
//!
//! With mask registers it is `i1` lanes: one vector, or a struct of several where compared values take several registers.
//! Otherwise it is 32-bit lanes of all ones or all zeros.

use super::{Whole, Writer};
use crate::cpu::isa::Isa;
use crate::cpu::passes::Prepared;
use crate::emit::{Builder, Ty, V};
use crate::gen_ir::{BinaryOp, Op, Predicate};

/// The lanes in one register of the type that the kernel compares most.
pub fn mask_lanes(functions: &[Prepared], isa: &Isa, width: u32) -> u32 {
    if !isa.has_mask_registers {
        return isa.native_width().min(width);
    }
    let mut weights = [0.0, 0.0, 1.0, 0.0];
    for Prepared { function, analysis, .. } in functions {
        for block in function.block_ids() {
            let compares = function[block].insts.iter().filter(|inst| matches!(inst.op, Op::Compare(_)));
            for inst in compares.filter(|inst| !analysis.uniformity[inst.results[0]].is_uniform()) {
                weights[function.ty(inst.args[0]).bytes().ilog2() as usize] +=
                    8_f32.powi(analysis.flow.loops.depth(block) as i32);
            }
        }
    }
    let commonest = (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0);
    (isa.vector_bytes >> commonest).min(width)
}

impl Whole<'_> {
    pub(super) fn mask_type(&self, b: &Builder) -> Ty {
        let (width, piece) = (self.variant.width, b.int_type(1).vector(self.mask_lanes));
        match (width / self.mask_lanes) as usize {
            _ if !self.isa.has_mask_registers => b.int_type(32).vector(width),
            1 => piece,
            count => b.struct_type(&vec![piece; count]),
        }
    }
}

impl Writer<'_> {
    /// Takes any form, and leaves a scalar as it is.
    pub(super) fn held_bool(&self, lanes: V) -> V {
        let piece = self.whole.mask_lanes;
        match lanes.lanes() {
            0 => lanes,
            _ if !self.isa.has_mask_registers => self.b.resize(lanes, self.b.int_type(32), true),
            width if width == piece => lanes,
            width => self.b.aggregate(
                &(0..width / piece).map(|index| self.slice(lanes, index * piece, piece)).collect::<Vec<_>>(),
            ),
        }
    }

    /// `i1` lanes, from any form.
    pub(super) fn plain_bool(&self, held: V) -> V {
        let lanes = self.joined(held);
        if lanes.ty().bits() == 1 { lanes } else { self.b.compare_with(Predicate::SLt, lanes, 0) }
    }

    pub(super) fn pieces(&self, held: V) -> Vec<V> {
        match held.ty().fields() {
            0 => vec![held],
            count => (0..count).map(|index| self.b.field(held, index)).collect(),
        }
    }

    /// One vector, from any form.
    pub(super) fn joined(&self, held: V) -> V {
        self.concatenate(&self.pieces(held))
    }

    pub(super) fn logic(&self, op: BinaryOp, a: V, b: V) -> V {
        let pieces: Vec<V> =
            self.pieces(a).into_iter().zip(self.pieces(b)).map(|(a, b)| self.b.binary(op, a, b)).collect();
        if let [whole] = pieces[..] { whole } else { self.b.aggregate(&pieces) }
    }
}
