//! Bit fields, counts of bits, and the dot products of integers.

use spirv::Op;

use super::Operation;
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::translate::builtins::Argument;
use crate::spirv::translate::state::Translator;
use crate::spirv::translate::value::{Type, Value};

impl<'a> Translator<'a> {
    pub(super) fn bits(&mut self, Operation { ty, inst, .. }: &mut Operation<'a>) -> Result<Option<Value>> {
        use Op::*;
        Ok(Some(match inst.op {
            BitCount | BitReverse => {
                let (name, value) = (if inst.op == BitCount { "ctpop" } else { "bitreverse" }, self.operand(inst)?);
                let result = self.intrinsic(name, &[&value.ty], &value.ty, std::slice::from_ref(&value));
                self.resize(&result, ty.bits(), false)
            }
            BitFieldInsert | BitFieldSExtract | BitFieldUExtract => {
                let (name, values) = match inst.op {
                    BitFieldInsert => ("bitfield_insert", self.operands::<2>(inst)?.to_vec()),
                    BitFieldSExtract => ("bitfield_extract_signed", vec![self.operand(inst)?]),
                    _ => ("bitfield_extract_unsigned", vec![self.operand(inst)?]),
                };
                let field = self.operands::<2>(inst)?.map(|number| self.resize(&number, 32, false));
                let arguments = values.iter().chain(&field).map(Argument::unsigned).collect::<Result<Vec<_>>>()?;
                self.pure(name, ty, &arguments)
            }
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => self.integer_dot(inst, ty)?,
            _ => return Ok(None),
        }))
    }

    fn integer_dot(&mut self, inst: &mut Instruction, ty: &Type) -> Result<Value> {
        use Op::*;
        let signs = [!matches!(inst.op, UDot | UDotAccSat), matches!(inst.op, SDot | SDotAccSat)];
        let bytes = Type::int(8).times(4);
        let [a, b] = self.operands(inst)?.map(|factor| match factor.ty.is_vector() {
            true => factor,
            false => self.cast("bitcast", &factor, &bytes),
        });
        let sum = if a.ty == bytes {
            let sum = self.pure("dot", &Type::int(32), &[Argument::new(&a, signs[0])?, Argument::new(&b, signs[1])?]);
            self.resize(&sum, ty.bits(), signs[0])
        } else {
            let (a, b) = (self.resize(&a, ty.bits(), signs[0]), self.resize(&b, ty.bits(), signs[1]));
            let products = self.binary("mul", &a, &b)?;
            self.intrinsic("vector.reduce.add", &[&a.ty], ty, &[products])
        };
        if matches!(inst.op, SDot | UDot | SUDot) {
            return Ok(sum);
        }
        let accumulator = self.operand(inst)?;
        Ok(self.intrinsic(if signs[0] { "sadd.sat" } else { "uadd.sat" }, &[ty], ty, &[sum, accumulator]))
    }
}
