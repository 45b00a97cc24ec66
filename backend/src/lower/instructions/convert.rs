//! Lowers conversions between numbers and pointers, and casts that regroup bits.

use cruller_llvm::ir::{self, Opcode::*};
use smallvec::smallvec;

use crate::gen_ir::{BinaryOp, Conversion, Cursor, Type, Value, Values};
use crate::lower::Result;
use crate::lower::body::Body;
use crate::lower::int::Int;
use crate::lower::parts::{self, Field};

impl<'m> Body<'_, 'm, '_> {
    pub fn conversion(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let (ty, bits) = (parts::types(inst.ty().lanes().0)?[0], parts::lane_bits(inst.ty())?);
        let source = inst.operand(0);
        match inst.opcode() {
            Some(LLVMTrunc | LLVMZExt | LLVMSExt) => {
                // `Op::Offset` sign-extends its index. A `zext` of a non-negative index becomes a sign extension, so
                // that it can fold into one.
                let is_index =
                    inst.is(LLVMZExt) && parts::scalar(source.ty()) == Some(Type::I32) && inst.is_non_negative();
                self.map_ints(inst, |at, [value]| value.resize(at, bits, inst.is(LLVMSExt) || is_index).limbs)
            }
            Some(LLVMUIToFP | LLVMSIToFP) => {
                let signed = inst.is(LLVMSIToFP) || inst.is_non_negative();
                self.map_ints(inst, |at, [value]| smallvec![value.to_float(at, ty, signed)])
            }
            Some(LLVMFPToUI | LLVMFPToSI) => {
                let values = self.get(source)?;
                let convert = |value| Int::from_float(&mut self.at, value, bits, inst.is(LLVMFPToSI)).limbs;
                Ok(values.into_iter().flat_map(convert).collect())
            }
            Some(LLVMFPTrunc | LLVMFPExt) => {
                self.map_scalars([source], |at, [value]| at.convert(Conversion::Float, value, ty))
            }
            Some(LLVMIntToPtr) => self.map_ints(inst, |at, [value]| {
                let address = value.to(at, Type::I64, false);
                smallvec![at.convert(Conversion::Bits, address, ty)]
            }),
            _ => {
                let pointers = self.held(source)?;
                let address = |pointer| as_int(&mut self.at, pointer, 64).resize(&mut self.at, bits, false).limbs;
                Ok(pointers.into_iter().flat_map(address).collect())
            }
        }
    }

    pub fn bit_cast(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let values = self.get(inst.operand(0))?;
        Ok(repack(&mut self.at, &values, &parts::fields(inst.operand(0).ty())?, &parts::fields(inst.ty())?))
    }
}

/// The low `bits` of a part of any type.
pub fn as_int(at: &mut Cursor, value: Value, bits: u32) -> Int {
    let raw = at.convert(Conversion::Bits, value, Type::int(at.ty(value).bits()).expect("each type has a legal width"));
    Int::of(at, raw).resize(at, bits, false)
}

/// Lays the values' bits end to end, lowest first, and cuts them into other fields. Missing bits are zero.
pub fn repack(at: &mut Cursor, values: &[Value], from: &[Field], to: &[Field]) -> Values {
    let mut sources = values.iter().zip(from).peekable();
    let mut taken = 0;
    let field = |&(ty, bits): &Field| {
        let (mut gathered, mut filled) = (None::<Int>, 0);
        while let Some(&(&value, &(from_ty, available))) = sources.peek().filter(|_| filled < bits) {
            let count = (available - taken).min(bits - filled);
            let mut piece = as_int(at, value, from_ty.bits());
            if taken > 0 {
                piece = piece.apply_with(at, BinaryOp::LShr, taken.into());
            }
            let piece = piece.resize(at, count, false).resize(at, ty.bits(), false);
            gathered = Some(match gathered {
                Some(lower) => piece.apply_with(at, BinaryOp::Shl, filled.into()).apply(at, BinaryOp::Or, &lower),
                None => piece,
            });
            (filled, taken) = (filled + count, (taken + count) % available);
            if taken == 0 {
                sources.next();
            }
        }
        match gathered {
            Some(raw) => at.convert(Conversion::Bits, raw.limbs[0], ty),
            None => at.constant(ty, 0),
        }
    };
    to.iter().map(field).collect()
}
