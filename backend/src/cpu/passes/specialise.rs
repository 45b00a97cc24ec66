//! Writes a variant's assumptions into a function.
//!
//! Known sizes become constants. Ids that the lane layout does not give directly are computed from those that it
//! does. Each `Printf` gains a first operand: the item's linear local id. What was meant for a GPU's hardware
//! becomes portable code.

use smallvec::smallvec;

use crate::cpu::variant::{Lanes, Variant};
use crate::gen_ir::BinaryOp::*;
use crate::gen_ir::{BinaryOp, Conversion, Cursor, Function, Op, Special, Type, Value};

pub fn specialise(function: &mut Function, variant: &Variant, has_fma: bool) {
    function.make_portable();
    function.rewrite(|cursor, inst| {
        let mut registers = Registers { cursor, variant, has_fma };
        match inst.op {
            Op::Special(special) => Some(smallvec![registers.read(special)]),
            Op::Printf { .. } if variant.assumed.silent => Some(smallvec![]),
            Op::Printf { .. } => {
                let mut inst = inst.clone();
                inst.args.insert(0, registers.linear_local_id());
                cursor.keep(inst);
                Some(smallvec![])
            }
            _ => None,
        }
    });
}

struct Registers<'a, 'b> {
    cursor: &'a mut Cursor<'b>,
    variant: &'a Variant,
    has_fma: bool,
}

impl Registers<'_, '_> {
    fn read(&mut self, special: Special) -> Value {
        use Special::*;
        let ty = special.ty();
        if let Some(known) = self.known(special) {
            return self.cursor.constant(ty, known);
        }
        match (self.variant.lanes, special) {
            (Lanes::Across(_), LocalId(d)) => self.divide_position(URem, d),
            (Lanes::Across(_), GroupId(d)) => self.divide_position(UDiv, d),
            (Lanes::Across(_), LocalSize(d)) => {
                let [group, enqueued, global] =
                    [GroupId(d), EnqueuedLocalSize(d), GlobalSize(d)].map(|it| self.read(it));
                let before = self.cursor.binary(Mul, group, enqueued);
                let left = self.cursor.binary(Sub, global, before);
                self.cursor.binary(UMin, left, enqueued)
            }
            (Lanes::Linear, LocalId(d)) => {
                let mut id = self.linear_local_id();
                for lower in 0..=d {
                    let size = self.read_32(LocalSize(lower));
                    id = self.cursor.binary(if lower < d { UDiv } else { URem }, id, size);
                }
                self.cursor.convert(Conversion::ZExt, id, ty)
            }
            (Lanes::Linear, GlobalId(d)) => {
                let [group, size, offset, local] =
                    [GroupId(d), EnqueuedLocalSize(d), GlobalOffset(d), LocalId(d)].map(|it| self.read(it));
                let before = self.cursor.binary(Mul, group, size);
                let first = self.cursor.binary(Add, before, offset);
                self.cursor.binary(Add, first, local)
            }
            _ => self.cursor.op(Op::Special(special), &[], ty),
        }
    }

    fn known(&self, special: Special) -> Option<u64> {
        use Special::*;
        let assumed = &self.variant.assumed;
        let unit = |dimension: u8| assumed.unit[usize::from(dimension)];
        let size = |dimension: u8| assumed.group_size.map(|size| u64::from(size[usize::from(dimension)]));
        match special {
            HasFma => Some(self.has_fma.into()),
            SubGroupWidth => Some(self.variant.width.into()),
            Lane if self.variant.width == 1 => Some(0),
            GlobalOffset(_) if assumed.zero_offset => Some(0),
            LocalId(d) if unit(d) || size(d) == Some(1) => Some(0),
            GroupId(d) if unit(d) => Some(0),
            GlobalSize(d) | GroupCount(d) | LocalSize(d) if unit(d) => Some(1),
            LocalSize(d) | EnqueuedLocalSize(d) => size(d),
            _ => None,
        }
    }

    fn read_32(&mut self, special: Special) -> Value {
        let value = self.read(special);
        self.cursor.convert(Conversion::Trunc, value, Type::I32)
    }

    /// Divides the item's distance from the start of the range by the group size.
    fn divide_position(&mut self, op: BinaryOp, dimension: u8) -> Value {
        let [id, offset, size] =
            [Special::GlobalId, Special::GlobalOffset, Special::EnqueuedLocalSize].map(|it| self.read(it(dimension)));
        let position = self.cursor.binary(Sub, id, offset);
        self.cursor.binary(op, position, size)
    }

    fn linear_local_id(&mut self) -> Value {
        if self.variant.lanes == Lanes::Linear {
            let [thread, lane] = [Special::SubGroupId, Special::Lane].map(|it| self.read(it));
            let first = self.cursor.binary_with(Mul, thread, self.variant.width.into());
            return self.cursor.binary(Add, first, lane);
        }
        let mut id = self.read_32(Special::LocalId(2));
        for dimension in [1, 0] {
            let [size, own] = [Special::LocalSize(dimension), Special::LocalId(dimension)].map(|it| self.read_32(it));
            id = self.cursor.binary(Mul, id, size);
            id = self.cursor.binary(Add, id, own);
        }
        id
    }
}
