//! Lays out private memory for a SIMD thread. Afterwards a slot holds the copies of all lanes.
//!
//! A slot whose address stays in sight, in whatever functions, is laid out as `[element][lane]`, so that an access with
//! a uniform index is one vector access. A pointer into it is lane 0's, and each access adds its own lane. Any other
//! slot has its copies one after another.

use smallvec::smallvec;

use crate::gen_ir::{
    BinaryOp, Conversion, Cursor, Function, Inst, MemoryFlags, Op, Space, Special, Type, Value, Values,
};

/// `elements` comes from `families::element_sizes`. It is empty where there is nothing to lay out.
pub fn lay_out(function: &mut Function, elements: &[Option<u32>], width: u32) {
    if elements.is_empty() {
        return;
    }
    let lane_strides: Vec<u64> =
        function.slots.iter().map(|slot| slot.bytes().next_multiple_of(slot.align.into())).collect();
    let own_copy = |cursor: &mut Cursor, pointer, stride| {
        let lane = cursor.op(Op::Special(Special::Lane), &[], Type::I32);
        cursor.offset(pointer, lane, stride)
    };
    let element_of = |value: Value| elements.get(value.index()).copied().flatten();
    function.rewrite(|cursor, inst| match inst.op {
        Op::Slot(slot) if element_of(inst.results[0]).is_none() => {
            let start = cursor.op(inst.op, &[], cursor.ty(inst.results[0]));
            Some(smallvec![own_copy(cursor, start, lane_strides[slot.index()] as i64)])
        }
        Op::Offset { scale } if element_of(inst.args[0]).is_some() => {
            Some(smallvec![cursor.offset(inst.args[0], inst.args[1], scale.wrapping_mul(width.into()))])
        }
        Op::Load(flags) | Op::Store(flags) => {
            let element = element_of(inst.args[0])?;
            let private = cursor.convert(Conversion::Space, inst.args[0], Type::Ptr(Space::Private));
            let start = own_copy(cursor, private, element.into());
            let mut access = Interleaved { cursor, start, element, width };
            Some(if inst.results.is_empty() { access.store(inst, flags) } else { access.load(inst, flags) })
        }
        _ => None,
    });
    for (slot, stride) in function.slots.iter_mut().zip(lane_strides) {
        slot.count = (stride.next_multiple_of(8) * u64::from(width)).div_ceil(slot.element.bytes().into());
    }
}

/// Splits accesses into elements, which lie a row of lanes apart.
struct Interleaved<'a, 'b> {
    cursor: &'a mut Cursor<'b>,
    start: Value,
    element: u32,
    width: u32,
}

impl Interleaved<'_, '_> {
    /// The address of the piece at `offset` bytes into the access.
    fn address(&mut self, offset: u32) -> Value {
        self.cursor.offset_by(self.start, (offset * self.width).into())
    }

    fn int(bytes: u32) -> Type {
        Type::int(bytes * 8).expect("values in memory have 1, 2, 4 or 8 bytes")
    }

    fn load(&mut self, inst: &Inst, flags: MemoryFlags) -> Values {
        let op = Op::Load(MemoryFlags { align: self.element as u8, ..flags });
        let ty = self.cursor.ty(inst.results[0]);
        let load_value = |index: u32| {
            if ty.bytes() == self.element {
                let address = self.address(index * ty.bytes());
                return self.cursor.op(op, &[address], ty);
            }
            let mut whole = self.cursor.constant(Self::int(ty.bytes()), 0);
            for offset in (0..ty.bytes()).step_by(self.element as usize) {
                let address = self.address(index * ty.bytes() + offset);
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
                let address = self.address(index * bytes + offset);
                self.cursor.op_many(op, &[address, piece], &[]);
            }
        }
        Values::new()
    }
}
