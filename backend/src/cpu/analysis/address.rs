//! An access's address as `base + 32-bit offset + constant`, the form that the pass `narrow-addresses` leaves.

use super::shape::Shape;
use crate::gen_ir::{Definitions, Function, Inst, Op, Space, Type, Value};

/// Objects up to this size leave room, below 2 GiB, for displacements and for the offsets of inactive lanes.
pub const NARROW_LIMIT: u64 = (1 << 31) - (1 << 26);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Value,
    /// A byte offset from a uniform `base`, which does not wrap between active lanes.
    pub index: Option<Value>,
    pub displacement: i64,
}

impl Address {
    pub fn of(
        pointer: Value,
        function: &Function,
        definitions: &Definitions,
        shapes: &[Shape],
        narrow: bool,
    ) -> Address {
        let mut address = Address { base: pointer, index: None, displacement: 0 };
        while let Some(Inst { op: Op::Offset { scale }, args, .. }) = definitions.inst(function, address.base) {
            if let Some(index) = function.signed(args[1]) {
                address.displacement = address.displacement.wrapping_add(index.wrapping_mul(*scale));
                address.base = args[0];
                continue;
            }
            let is_byte_offset = *scale == 1 && function.ty(args[1]) == Type::I32;
            if is_byte_offset && shapes[args[0].index()].is_uniform() && is_small(function.ty(args[0]), narrow) {
                return Address { base: args[0], index: Some(args[1]), ..address };
            }
            break;
        }
        address
    }

    /// It is affine exactly when the value that differs between lanes is, as that is then held as one scalar.
    pub fn shape(&self, shapes: &[Shape]) -> Shape {
        match (self.index, shapes[self.index.unwrap_or(self.base).index()]) {
            (None, Shape::Permuted(_) | Shape::Near | Shape::AtMost(_)) => Shape::Varying,
            (_, shape) => shape,
        }
    }
}

/// Whether what a pointer of this type points into is within `NARROW_LIMIT`.
pub fn is_small(pointer: Type, narrow: bool) -> bool {
    narrow || matches!(pointer.space(), Some(Space::Private | Space::Local))
}
