//! Lowers constants. An expression or an address becomes instructions at each use.

use cruller_llvm::ir::{self, ValueKind::*};
use smallvec::smallvec;

use crate::Error;
use crate::gen_ir::Values;
use crate::lower::body::Body;
use crate::lower::{Result, parts};

impl<'m> Body<'_, 'm, '_> {
    pub fn zeros(&mut self, ty: ir::Type) -> Result<Values> {
        Ok(parts::types(ty)?.into_iter().map(|ty| self.at.constant(ty, 0)).collect())
    }

    pub fn constant(&mut self, value: ir::Value<'m>) -> Result<Values> {
        let unsupported =
            || Error::Unsupported(format!("a constant of type {} has a form that is not supported", value.ty()));
        match (value.kind(), value.ty().member_count()) {
            _ if value.is_blank() => self.zeros(value.ty()),
            (LLVMConstantExprValueKind, _) => self.instruction(value),
            (LLVMGlobalVariableValueKind, _) => Ok(smallvec![self.variable(value)?]),
            (LLVMFunctionValueKind, _) => {
                Err(Error::Unsupported(format!("the address of function '{}' cannot be taken", value.name())))
            }
            (_, Some(count)) => {
                parts::fields(value.ty())?;
                let mut parts = Values::new();
                for index in 0..count {
                    parts.extend(self.get(value.member(index).ok_or_else(unsupported)?)?);
                }
                Ok(parts)
            }
            (LLVMConstantIntValueKind | LLVMConstantFPValueKind, _) => {
                let limbs = parts::types(value.ty())?.into_iter().zip(value.words());
                Ok(limbs.map(|(ty, word)| self.at.constant(ty, word)).collect())
            }
            _ => Err(unsupported()),
        }
    }
}
