//! Decides how a load or store reaches memory. The cost model and the code generator both go by this.

use super::shape::Shape;
use crate::cpu::isa::Isa;
use crate::gen_ir::analysis::origin::Origin;
use crate::gen_ir::{Function, Inst, Op};

/// The largest distance between lanes, in bytes, at which whole blocks are read.
const MAX_BLOCK_STRIDE: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// One address for all lanes.
    Scalar,
    /// Whole vectors, transposed: lanes are `fields` elements apart, downwards if that is negative.
    Block { fields: i64 },
    /// One aligned vector, with its lanes exchanged.
    Exchange,
    /// From a window of this many 32-bit words that is held in registers.
    Lookup { words: u32 },
    /// Lane by lane, or by the instruction that does the same.
    Scattered,
}

/// A message of `count` values of `element` bytes each.
#[derive(Clone, Copy)]
pub struct Message {
    pub element: u32,
    pub count: u32,
    pub stores: bool,
    /// Whether it is to local or private memory, which is padded and which no other thread uses.
    pub owned: bool,
    /// Whether it is plain, and each value lies at a multiple of its size.
    pub aligned: bool,
    pub volatile: bool,
}

impl Message {
    /// `inst` is a load, a store or an atomic.
    pub fn of(function: &Function, inst: &Inst, origin: Origin) -> Message {
        let stores = inst.results.is_empty();
        let values = if stores { &inst.args[1..] } else { &inst.results[..] };
        let owned = origin.is_owned(function.ty(inst.args[0]));
        let element = function.ty(values[0]).bytes();
        let aligned = matches!(inst.op, Op::Load(flags) | Op::Store(flags) if !flags.volatile && u32::from(flags.align) >= element);
        let volatile = matches!(inst.op, Op::Load(flags) | Op::Store(flags) if flags.volatile);
        Message { element, count: values.len() as u32, stores, owned, aligned, volatile }
    }

    /// Where it is scattered and one instruction can move it, the bytes in each lane of that, and the cycles for a lane.
    /// A load of one or two bytes takes the aligned word that holds them.
    pub fn by_instruction(self, isa: &Isa, width: u32) -> Option<(u32, f32)> {
        let cycles = if self.stores { isa.scatter_cycles } else { isa.gather_cycles };
        let is_wide = if isa.has_quick_gather { width > 4 } else { width >= isa.native_width() && self.element <= 4 };
        let cycles = cycles.filter(|_| !self.volatile && is_wide)?;
        match (self.element, self.count) {
            (4 | 8, 1) => Some((self.element, cycles)),
            (1 | 2, 1) if !self.stores && self.aligned => Some((4, cycles)),
            (4, 2) if isa.scatter_cycles.is_some() => Some((8, 1.2 * cycles)),
            _ => None,
        }
    }

    /// Where the shape is only likely, the method holds if a test at run time passes.
    pub fn method(self, address: Shape, isa: &Isa, width: u32) -> Method {
        let (element, count) = (i64::from(self.element), i64::from(self.count));
        let looks_up = !self.stores && self.aligned && element <= 4 && isa.has_permute && width <= isa.native_width();
        // Each value of a message is looked up by itself.
        let table_bytes = (isa.table_bytes() / self.count).max(4 * isa.vector_bytes);
        match address {
            Shape::Near if looks_up && count <= 4 => {
                Method::Lookup { words: width.max(8) * if element * count > 4 { 4 } else { 2 } }
            }
            Shape::AtMost(bound) if looks_up && bound + self.element * self.count <= table_bytes => {
                Method::Lookup { words: (bound + self.element * self.count).div_ceil(4).next_power_of_two().max(8) }
            }
            Shape::Affine { stride: 0, .. } => Method::Scalar,
            Shape::Likely(0) if !self.stores => Method::Scalar,
            Shape::Permuted(stride) if stride == element && count == 1 && self.owned => Method::Exchange,
            Shape::Affine { stride, .. } | Shape::Likely(stride)
                if (1..=MAX_BLOCK_STRIDE).contains(&stride.unsigned_abs()) && stride % element == 0 =>
            {
                let fields = stride / element;
                let dense = match self.stores {
                    true => fields.abs() >= count && fields.abs() <= 4 * count,
                    false => fields.abs() <= 8 * count,
                };
                // The rounds of a transposition need factors of two; an odd factor costs its square.
                let odd_factor = fields.abs() >> fields.trailing_zeros();
                if dense && odd_factor <= 9 { Method::Block { fields } } else { Method::Scattered }
            }
            _ => Method::Scattered,
        }
    }
}
