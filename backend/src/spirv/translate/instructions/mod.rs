//! Translates the instructions of a block. Each file takes one family, and gives `None` for any other instruction.

mod arithmetic;
mod atomic;
mod bits;
mod composite;
mod convert;
mod extended;
mod group;
mod image;
mod logic;
mod memory;
mod pipe;
mod sub_group;

use spirv::Op;

use super::state::Translator;
use super::value::{Kind, Type, Value};
use crate::Error;
use crate::limits::VALUE_PARTS;
use crate::spirv::read::{Id, Instruction};
use crate::spirv::{Result, invalid, unsupported};

/// An instruction whose result and type have been read. A statement has the id 0 and the type `void`.
pub struct Operation<'a> {
    pub id: Id,
    pub ty: Type,
    pub inst: Instruction<'a>,
}

fn is_hint(op: Op) -> bool {
    use Op::*;
    matches!(op, Nop | SelectionMerge | LifetimeStart | LifetimeStop | AssumeTrueKHR | UntypedPrefetchKHR)
        || matches!(op, ControlBarrierArriveINTEL | SubgroupBlockPrefetchINTEL)
}

/// Refuses a value that lowering would, before LLVM spends its time on each element.
pub fn check_size(ty: &Type) -> Result<()> {
    if ty.parts > VALUE_PARTS {
        return Err(Error::Limit(format!("a value has more than the limit of {VALUE_PARTS} elements")));
    }
    Ok(())
}

impl<'a> Translator<'a> {
    pub fn instruction(&mut self, inst: Instruction<'a>) -> Result<()> {
        match inst.op {
            Op::Line => self.line(inst)?,
            Op::NoLine => self.no_line(),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR if !self.is_semantic(inst) => self.debug_instruction(inst)?,
            op if is_hint(op) => {}
            _ if !inst.has_type() => _ = self.operation(&mut Operation { id: 0, ty: Type::void(), inst })?,
            _ => self.define(inst)?,
        }
        Ok(())
    }

    /// Translates an instruction that has a result, and makes that known in the function.
    pub fn define(&mut self, inst: Instruction<'a>) -> Result<()> {
        let (id, value) = self.result(inst)?;
        if !value.is_constant() {
            check_size(&value.ty)?;
        }
        self.body.values.insert(id, value);
        Ok(())
    }

    pub fn result(&mut self, mut inst: Instruction<'a>) -> Result<(Id, Value)> {
        let (ty, id) = (self.ty(inst.word()?)?, inst.word()?);
        if !self.is_deferring(id) {
            self.claim(id)?;
        }
        if matches!(ty.kind, Kind::Function { .. }) {
            invalid!("a value cannot have a function's type");
        }
        self.body.current = id;
        let value = self.operation(&mut Operation { id, ty: ty.clone(), inst })?;
        if value.ty != ty {
            invalid!("the result has the type {}, and is declared as {ty}", value.ty);
        }
        Ok((id, ty.value(value.text)))
    }

    pub fn operation(&mut self, operation: &mut Operation<'a>) -> Result<Value> {
        let families = [
            Self::memory,
            Self::constant,
            Self::arithmetic,
            Self::logic,
            Self::conversion,
            Self::composite_access,
            Self::bits,
            Self::atomic,
            Self::group,
            Self::sub_group,
            Self::image,
            Self::pipe,
        ];
        match operation.inst.op {
            Op::Phi => Ok(self.new_name(&operation.ty)),
            Op::Variable | Op::UntypedVariableKHR => self.variable(operation),
            Op::FunctionCall => self.function_call(operation),
            Op::ExtInst => self.extended(operation),
            _ => match families.into_iter().find_map(|family| family(self, operation).transpose()) {
                Some(result) => result,
                None => unsupported!("this instruction is not supported"),
            },
        }
    }
}
