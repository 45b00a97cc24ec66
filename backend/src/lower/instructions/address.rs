//! Lowers what makes pointers: variables of each address space, `getelementptr` and casts between spaces.

use cruller_llvm::ir::{self, Opcode};
use smallvec::smallvec;

use crate::Error;
use crate::gen_ir::{Conversion, Cursor, Op, Region, Slot, SlotId, Space, Type, Value, Values};
use crate::llvm_passes::addresses::steps;
use crate::llvm_passes::{kernels, spaces};
use crate::lower::body::Body;
use crate::lower::locals::{HUGE_BYTES, round_up};
use crate::lower::{Result, parts};
use crate::records::findings::Home;
use crate::unit::{MEMORY_ALIGN, spare_bytes};

/// Whether the program can learn the address, as opposed to only reading and writing through it.
fn is_exposed(pointer: ir::Value) -> bool {
    pointer.users().any(|user| match user.opcode() {
        Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast) => is_exposed(user),
        Some(Opcode::LLVMLoad) => false,
        Some(Opcode::LLVMStore) => user.operand(0) == pointer,
        Some(Opcode::LLVMCall) => !user.callee().name().starts_with("llvm.mem"),
        _ => true,
    })
}

/// Reads an index as the low bits of some value, sign-extended and shifted left: gives the value, the most bits that
/// count, and the shift. Gathers take twice as many 32-bit indices as 64-bit ones.
fn narrow_source(index: ir::Value) -> (ir::Value, u32, i64) {
    let shifts = |value: ir::Value, opcode| value.is(opcode).then(|| value.operand(1).integer()).flatten();
    if index.is(Opcode::LLVMSExt) || index.is(Opcode::LLVMZExt) && index.is_non_negative() {
        (index.operand(0), 64, 0)
    } else if let Some(right @ 0..=32) = shifts(index, Opcode::LLVMAShr)
        && shifts(index.operand(0), Opcode::LLVMShl) == Some(32)
        && parts::scalar(index.ty()) == Some(Type::I64)
    {
        (index.operand(0).operand(0), 32, 32 - right)
    } else {
        (index, 64, 0)
    }
}

fn move_to_space(at: &mut Cursor, pointer: Value, space: Space) -> Value {
    if let Some(bits) = at.function.bits(pointer) {
        return at.constant(Type::Ptr(space), bits);
    }
    match (at.ty(pointer).space(), space) {
        (Some(own), _) if own == space => pointer,
        _ => [Space::Generic, space].into_iter().fold(pointer, |p, to| at.convert(Conversion::Space, p, Type::Ptr(to))),
    }
}

impl<'m> Body<'_, 'm, '_> {
    pub fn pointer_in(&mut self, pointer: ir::Value<'m>, space: Space) -> Result<Value> {
        let pointer = self.scalar(pointer)?;
        Ok(move_to_space(&mut self.at, pointer, space))
    }

    pub fn space_cast(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let pointers = self.held(inst.operand(0))?;
        match parts::types(inst.ty())?[..] {
            [Type::Ptr(Space::Generic)] if inst.ty().member_count().is_none() => Ok(pointers),
            [Type::Ptr(space), ..] => Ok(pointers.iter().map(|&p| move_to_space(&mut self.at, p, space)).collect()),
            _ => unreachable!("the result is a pointer"),
        }
    }

    pub fn element_pointer(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        if inst.ty().member_count().is_some() {
            return Err(Error::Unsupported("indexing a vector of pointers is not supported".into()));
        }
        let mut pointer = self.scalar(inst.operand(0))?;
        let (varying, fixed) = steps(inst, self.shared.layout);
        for (index, scale) in varying {
            let (index, bits, shift) = narrow_source(index);
            let index = self.ints(index)?.remove(0);
            let index = index.resize(&mut self.at, index.bits.min(bits), false);
            let index = index.to(&mut self.at, if index.bits <= 32 { Type::I32 } else { Type::I64 }, true);
            pointer = self.at.offset(pointer, index, scale << shift);
        }
        Ok(smallvec![self.at.offset_by(pointer, fixed)])
    }

    pub fn alloca(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let count = inst
            .operand(0)
            .integer()
            .ok_or_else(|| Error::Unsupported("private variables must have a constant size".into()))?;
        let slot = self.slot(inst, inst.allocated_type(), count as u64, inst.alignment());
        let slot = self.private_object(inst, slot, count as u64);
        Ok(smallvec![move_to_space(&mut self.at, slot, spaces::declared(inst.ty()).unwrap_or(Space::Private))])
    }

    /// The address of new private memory, which `owner` stands for.
    pub fn slot(&mut self, owner: ir::Value, ty: ir::Type, count: u64, align: u32) -> Value {
        // Aligning at run time gives each lane a different address, which costs gathers. So an alignment over
        // `MEMORY_ALIGN` is kept only if the program can see the address.
        let align = if align > MEMORY_ALIGN && !is_exposed(owner) { MEMORY_ALIGN } else { align };
        let bytes = self.shared.layout.size(ty).saturating_mul(count).min(HUGE_BYTES) + spare_bytes(align);
        let (element, slots) = (parts::element(ty), &mut self.at.function.slots);
        let count = bytes.div_ceil(element.bytes().into()).max(1);
        slots.push(Slot { element, count, align: align.clamp(1, MEMORY_ALIGN) });
        let slot = SlotId::new(slots.len() - 1);
        let start = self.at.op(Op::Slot(slot), &[], Type::Ptr(Space::Private));
        round_up(&mut self.at, start, align)
    }

    pub fn variable(&mut self, variable: ir::Value<'m>) -> Result<Value> {
        let space = spaces::declared(variable.ty())
            .ok_or_else(|| Error::Unsupported("a variable is in an unknown address space".into()))?;
        let (region, offset) = match self.shared.variables.get(&variable) {
            Some(&offset) => (Region::Data, offset),
            None if variable.name().as_bytes() == kernels::ARGS.to_bytes() => (Region::Args, 0),
            None if !variable.is_defined() => {
                return Err(Error::Invalid(format!("undefined variable '{}'", variable.name())));
            }
            None => {
                let (ty, layout) = (variable.content_type(), self.shared.layout);
                let size = layout.size(ty).saturating_add(self.shared.gap());
                let pointer = self.local(variable, size, variable.alignment().max(layout.align(ty)))?;
                return Ok(self.variable_object(variable, pointer, Home::Own));
            }
        };
        let base_space = if space == Space::Constant { space } else { Space::Global };
        let base = self.at.op(Op::Base(region), &[], Type::Ptr(base_space));
        let pointer = self.at.offset_by(base, offset as i64);
        let pointer = move_to_space(&mut self.at, pointer, space);
        Ok(if region == Region::Data { self.variable_object(variable, pointer, Home::Data(offset)) } else { pointer })
    }

    /// The address of the local memory that belongs to `owner`.
    pub fn local(&mut self, owner: ir::Value<'m>, size: u64, align: u32) -> Result<Value> {
        let locals =
            self.locals.as_mut().ok_or_else(|| Error::Invalid("local memory is used outside a kernel".into()))?;
        Ok(locals.address(&mut self.at, owner, size, align))
    }
}
