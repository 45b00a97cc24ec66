//! Lays out private memory for a SIMD thread. Afterwards a slot holds the copies of all lanes.
//!
//! A slot whose address stays in sight is laid out as `[element][lane]`, so that an access with a uniform index is
//! one vector access. Any other slot has its copies one after another.

use smallvec::smallvec;

use crate::gen_ir::cfg::Cfg;
use crate::gen_ir::roots::Roots;
use crate::gen_ir::{
    BinaryOp, Conversion, Cursor, Definitions, Function, Inst, MemoryFlags, Op, Special, Terminator, Type, Value,
    Values,
};

pub fn lay_out_slots(function: &mut Function, width: u32) {
    if width == 1 || function.slots.is_empty() {
        return;
    }
    let roots = Roots::new(function, &Cfg::new(function), |_| false);
    let definitions = Definitions::new(function);
    let slot_of = |index| match definitions.inst(function, roots.of(Value::new(index)))?.op {
        Op::Slot(slot) => Some(slot.index()),
        _ => None,
    };
    let slots: Vec<Option<usize>> = (0..function.value_count()).map(slot_of).collect();
    let elements = element_sizes(function, &slots);
    let lane_strides: Vec<u64> =
        function.slots.iter().map(|slot| slot.bytes().next_multiple_of(slot.align.into())).collect();
    function.rewrite(|cursor, inst| {
        if let Op::Slot(slot) = inst.op {
            let start = cursor.op(inst.op, &[], cursor.ty(inst.results[0]));
            let lane = cursor.op(Op::Special(Special::Lane), &[], Type::I32);
            let stride = elements[slot.index()].map_or(lane_strides[slot.index()], u64::from);
            return Some(smallvec![cursor.offset(start, lane, stride as i64)]);
        }
        let element = elements[slots[inst.args.first()?.index()]?]?;
        let mut access = Interleaved { cursor, element, width };
        match inst.op {
            Op::Offset { scale } => {
                Some(smallvec![cursor.offset(inst.args[0], inst.args[1], scale.wrapping_mul(width.into()))])
            }
            Op::Load(flags) => Some(access.load(inst, flags)),
            Op::Store(flags) => Some(access.store(inst, flags)),
            _ => None,
        }
    });
    for (slot, stride) in function.slots.iter_mut().zip(lane_strides) {
        slot.count = (stride.next_multiple_of(8) * u64::from(width)).div_ceil(slot.element.bytes().into());
    }
}

/// For each slot that can be interleaved, the size of the pieces that every access is made of.
fn element_sizes(function: &Function, slots: &[Option<usize>]) -> Vec<Option<u32>> {
    let mut sizes: Vec<Option<u32>> = function.slots.iter().map(|slot| Some(slot.align.min(8))).collect();
    let slot_of = |value: Value| slots[value.index()];
    let mut limit = |pointer: Value, size: Option<u32>| {
        if let Some(slot) = slot_of(pointer) {
            sizes[slot] = sizes[slot].zip(size).map(|(old, new)| old.min(new));
        }
    };
    for block in &function.blocks {
        for inst in &block.insts {
            for (index, &arg) in inst.args.iter().enumerate() {
                match inst.op {
                    Op::Load(flags) | Op::Store(flags) if index == 0 => {
                        let value = *inst.results.first().unwrap_or_else(|| &inst.args[1]);
                        limit(arg, Some(function.ty(value).bytes().min(flags.align.into())));
                    }
                    Op::Offset { .. } | Op::Convert(Conversion::Space) | Op::Select
                        if slot_of(inst.results[0]) == slot_of(arg) => {}
                    Op::Compare(_) | Op::InSpace(_) => {}
                    _ => limit(arg, None),
                }
            }
        }
        for edge in block.terminator.edges() {
            let pairs = function[edge.to].params.iter().zip(&edge.args);
            pairs.filter(|&(&param, &arg)| slot_of(param) != slot_of(arg)).for_each(|(_, &arg)| limit(arg, None));
        }
        if let Terminator::Return(values) = &block.terminator {
            values.iter().for_each(|&value| limit(value, None));
        }
    }
    sizes
}

/// Splits accesses into elements, which lie a row of lanes apart.
struct Interleaved<'a, 'b> {
    cursor: &'a mut Cursor<'b>,
    element: u32,
    width: u32,
}

impl Interleaved<'_, '_> {
    /// The address of the piece at `offset` bytes into the access.
    fn address(&mut self, inst: &Inst, offset: u32) -> Value {
        self.cursor.offset_by(inst.args[0], (offset * self.width).into())
    }

    fn int(bytes: u32) -> Type {
        Type::int(bytes * 8).expect("values in memory have 1, 2, 4 or 8 bytes")
    }

    fn load(&mut self, inst: &Inst, flags: MemoryFlags) -> Values {
        let op = Op::Load(MemoryFlags { align: self.element as u8, ..flags });
        let ty = self.cursor.ty(inst.results[0]);
        let load_value = |index: u32| {
            if ty.bytes() == self.element {
                let address = self.address(inst, index * ty.bytes());
                return self.cursor.op(op, &[address], ty);
            }
            let mut whole = self.cursor.constant(Self::int(ty.bytes()), 0);
            for offset in (0..ty.bytes()).step_by(self.element as usize) {
                let address = self.address(inst, index * ty.bytes() + offset);
                let piece = self.cursor.op(op, &[address], Self::int(self.element));
                let piece = self.cursor.convert(Conversion::ZExt, piece, Self::int(ty.bytes()));
                let piece = self.cursor.binary_with(BinaryOp::Shl, piece, (offset * 8).into());
                whole = self.cursor.binary(BinaryOp::Or, whole, piece);
            }
            self.cursor.convert(Conversion::Bits, whole, ty)
        };
        (0..inst.results.len() as u32).map(load_value).collect()
    }

    fn store(&mut self, inst: &Inst, flags: MemoryFlags) -> Values {
        let op = Op::Store(MemoryFlags { align: self.element as u8, ..flags });
        for (index, &value) in (0..).zip(&inst.args[1..]) {
            let bytes = self.cursor.ty(value).bytes();
            for offset in (0..bytes).step_by(self.element as usize) {
                let mut piece = value;
                if bytes != self.element {
                    piece = self.cursor.convert(Conversion::Bits, value, Self::int(bytes));
                    piece = self.cursor.binary_with(BinaryOp::LShr, piece, (offset * 8).into());
                    piece = self.cursor.convert(Conversion::Trunc, piece, Self::int(self.element));
                }
                let address = self.address(inst, index * bytes + offset);
                self.cursor.op_many(op, &[address, piece], &[]);
            }
        }
        Values::new()
    }
}
