//! Comparisons, tests of floating-point numbers, and selection.

use spirv::Op;

use super::Operation;
use crate::spirv::Result;
use crate::spirv::translate::state::Translator;
use crate::spirv::translate::value::{Type, Value};

/// Sets of classes, as `llvm.is.fpclass` takes them.
const INFINITE: u64 = 0x204;
const FINITE: u64 = 0x1f8;
const NORMAL: u64 = 0x108;

impl<'a> Translator<'a> {
    pub(super) fn logic(&mut self, Operation { ty, inst, .. }: &mut Operation<'a>) -> Result<Option<Value>> {
        use Op::*;
        if let Some(test) = comparison(inst.op) {
            let [a, b] = self.operands(inst)?;
            return self.compare(test, &a, &b).map(Some);
        }
        Ok(Some(match inst.op {
            Select => {
                let [condition, yes, no] = self.operands(inst)?;
                self.select(&condition, &yes, &no)?
            }
            Any | All => {
                let mut lanes = self.operand(inst)?;
                // clang passes on the integers of OpenCL C's functions, whose top bits count.
                if lanes.ty.bits() > 1 {
                    lanes = self.compare("icmp slt", &lanes, &lanes.ty.zero())?;
                }
                let name = if inst.op == Any { "vector.reduce.or" } else { "vector.reduce.and" };
                if lanes.ty.is_vector() { self.intrinsic(name, &[&lanes.ty.clone()], ty, &[lanes]) } else { lanes }
            }
            IsNan => {
                let value = self.operand(inst)?;
                self.compare("fcmp uno", &value, &value)?
            }
            IsInf | IsFinite | IsNormal => {
                let classes = match inst.op {
                    IsInf => INFINITE,
                    IsFinite => FINITE,
                    _ => NORMAL,
                };
                let value = self.operand(inst)?;
                self.intrinsic("is.fpclass", &[&value.ty.clone()], ty, &[value, Value::int(classes)])
            }
            SignBitSet => {
                let value = self.operand(inst)?;
                let bits = self.cast("bitcast", &value, &Type::int(value.ty.bits()).shaped_as(&value.ty));
                self.compare("icmp slt", &bits, &bits.ty.zero())?
            }
            _ => return Ok(None),
        }))
    }
}

fn comparison(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        IEqual | LogicalEqual | PtrEqual => "icmp eq",
        INotEqual | LogicalNotEqual | PtrNotEqual => "icmp ne",
        UGreaterThan => "icmp ugt",
        SGreaterThan => "icmp sgt",
        UGreaterThanEqual => "icmp uge",
        SGreaterThanEqual => "icmp sge",
        ULessThan => "icmp ult",
        SLessThan => "icmp slt",
        ULessThanEqual => "icmp ule",
        SLessThanEqual => "icmp sle",
        FOrdEqual => "fcmp oeq",
        FUnordEqual => "fcmp ueq",
        FOrdNotEqual | LessOrGreater => "fcmp one",
        FUnordNotEqual => "fcmp une",
        FOrdLessThan => "fcmp olt",
        FUnordLessThan => "fcmp ult",
        FOrdGreaterThan => "fcmp ogt",
        FUnordGreaterThan => "fcmp ugt",
        FOrdLessThanEqual => "fcmp ole",
        FUnordLessThanEqual => "fcmp ule",
        FOrdGreaterThanEqual => "fcmp oge",
        FUnordGreaterThanEqual => "fcmp uge",
        Ordered => "fcmp ord",
        Unordered => "fcmp uno",
        _ => return None,
    })
}
