//! Lowers loads and stores of any type and alignment to messages.

use cruller_llvm::ir::{self, Layout, TypeKind};
use smallvec::smallvec;

use super::convert::repack;
use crate::gen_ir::{AtomicOp, Cursor, MAX_MESSAGE, MemoryFlags, Note, Op, Type, Value, Values};
use crate::llvm_passes::guard;
use crate::lower::Result;
use crate::lower::body::Body;
use crate::lower::parts::{self, Fields};
use crate::unit::common_power;

/// An address, and what is known about it.
#[derive(Clone, Copy)]
pub struct Place {
    pub pointer: Value,
    pub align: u64,
    pub volatile: bool,
}

impl Place {
    pub fn plus(self, at: &mut Cursor, bytes: u64) -> Place {
        Place { pointer: at.offset_by(self.pointer, bytes as i64), align: common_power(self.align, bytes), ..self }
    }

    pub fn indexed(self, at: &mut Cursor, index: Value, scale: u64) -> Place {
        Place { pointer: at.offset(self.pointer, index, scale as i64), align: common_power(self.align, scale), ..self }
    }

    fn flags(self) -> MemoryFlags {
        MemoryFlags { align: self.align.clamp(1, 128) as u8, volatile: self.volatile }
    }

    /// Reads `count` consecutive values.
    pub fn read(self, at: &mut Cursor, ty: Type, count: usize) -> Values {
        let message = |start: usize| {
            let place = self.plus(at, start as u64 * u64::from(ty.bytes()));
            at.op_many(Op::Load(place.flags()), &[place.pointer], &[ty; MAX_MESSAGE][..MAX_MESSAGE.min(count - start)])
        };
        (0..count).step_by(MAX_MESSAGE).flat_map(message).collect()
    }

    /// Writes consecutive values of one type.
    pub fn write(self, at: &mut Cursor, values: &[Value]) {
        for (index, message) in values.chunks(MAX_MESSAGE).enumerate() {
            let place = self.plus(at, (index * MAX_MESSAGE) as u64 * u64::from(at.ty(values[0]).bytes()));
            at.op_many(Op::Store(place.flags()), &[&[place.pointer], message].concat(), &[]);
        }
    }
}

/// The integer type of this many bytes, or of 8 if that is less.
pub fn word(bytes: u64) -> Type {
    Type::int(8 * bytes.min(8) as u32).expect("the size is a power of two")
}

/// A scalar or a vector in memory: its offset, its parts, and the values that move it. These differ from the parts
/// for booleans and odd integers, whose bits are packed.
struct Run {
    offset: u64,
    fields: Fields,
    moved: Fields,
}

fn runs(ty: ir::Type, offset: u64, align: u64, layout: Layout, found: &mut Vec<Run>) -> Result<()> {
    let fields = parts::fields(ty)?;
    if let TypeKind::Array(_, count) | TypeKind::Struct(count) = ty.kind() {
        return (0..count).try_for_each(|i| runs(ty.member(i), offset + layout.offset(ty, i), align, layout, found));
    }
    let moved = if parts::scalar(ty.lanes().0).is_some_and(|element| element != Type::Bool) {
        fields.clone()
    } else {
        let size = layout.store_size(ty);
        let unit = word(common_power(size, common_power(align, offset).max(4)));
        smallvec![(unit, unit.bits()); size as usize / unit.bytes() as usize]
    };
    found.push(Run { offset, fields, moved });
    Ok(())
}

impl<'m> Body<'_, 'm, '_> {
    fn access(&mut self, inst: ir::Value<'m>, pointer: usize, ty: ir::Type) -> Result<(Place, Vec<Run>)> {
        let pointer = self.scalar(inst.operand(pointer))?;
        let place = Place { pointer, align: inst.alignment().into(), volatile: guard::is_volatile(inst) };
        let mut found = Vec::new();
        runs(ty, 0, place.align, self.shared.layout, &mut found)?;
        Ok((place, found))
    }

    pub fn load(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        if inst.ordering() != ir::Ordering::LLVMAtomicOrderingNotAtomic {
            return self.atomic_message(inst, AtomicOp::Load, inst.operand(0), &[]);
        }
        let (place, runs) = self.access(inst, 0, inst.ty())?;
        let at = &mut self.at;
        let read = |Run { offset, fields, moved }| {
            let values = place.plus(at, offset).read(at, moved[0].0, moved.len());
            if moved == fields { values } else { repack(at, &values, &moved, &fields) }
        };
        let values: Values = runs.into_iter().flat_map(read).collect();
        if self.is_checked() && !values.is_empty() && inst.is_volatile() {
            self.at.op_many(Op::Note(Note::Read), &values, &[]);
        }
        Ok(values)
    }

    pub fn store(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let parts = self.get(inst.operand(0))?;
        if inst.ordering() != ir::Ordering::LLVMAtomicOrderingNotAtomic {
            return self.atomic_message(inst, AtomicOp::Store, inst.operand(1), &parts);
        }
        let (place, runs) = self.access(inst, 1, inst.operand(0).ty())?;
        let (at, mut parts) = (&mut self.at, parts.into_iter());
        for Run { offset, fields, moved } in runs {
            let values: Values = parts.by_ref().take(fields.len()).collect();
            let values = if moved == fields { values } else { repack(at, &values, &fields, &moved) };
            place.plus(at, offset).write(at, &values);
        }
        Ok(Values::new())
    }
}
