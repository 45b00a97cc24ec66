//! Conversions between numbers, pointers and address spaces.

use spirv::{Decoration, FPRoundingMode, Op};

use super::Operation;
use crate::spirv::read::{Id, Instruction};
use crate::spirv::translate::builtins::{Argument, Effects, type_name};
use crate::spirv::translate::state::Translator;
use crate::spirv::translate::value::{GLOBAL, LOCAL, Type, Value};
use crate::spirv::{Result, invalid};

/// Reads a rounding mode as the end of an OpenCL C function's name.
pub(super) fn rounding_suffix(inst: &mut Instruction) -> Result<&'static str> {
    Ok(["_rte", "_rtz", "_rtp", "_rtn"][inst.named(FPRoundingMode::from_u32)? as usize])
}

impl<'a> Translator<'a> {
    pub(super) fn conversion(&mut self, Operation { id, ty, inst }: &mut Operation<'a>) -> Result<Option<Value>> {
        use Op::*;
        Ok(Some(match inst.op {
            ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert | FConvert | SatConvertSToU
            | SatConvertUToS => {
                let value = self.operand(inst)?;
                self.convert_number(inst.op, *id, &value, ty)?
            }
            QuantizeToF16 => {
                let value = self.operand(inst)?;
                self.quantise(&value)?
            }
            ConvertFToBF16INTEL => {
                let value = self.operand(inst)?;
                self.round_to_bfloat16(&value)?
            }
            ConvertBF16ToFINTEL => {
                let value = self.operand(inst)?;
                let wide = self.resize(&value, 32, false);
                let raised = self.binary("shl", &wide, &wide.ty.number(16))?;
                self.cast("bitcast", &raised, ty)
            }
            ConvertPtrToU
            | ConvertUToPtr
            | Bitcast
            | PtrCastToGeneric
            | GenericCastToPtr
            | PtrCastToCrossWorkgroupALTERA
            | CrossWorkgroupCastToPtrALTERA => {
                let value = self.operand(inst)?;
                self.reinterpret(&value, ty)
            }
            GenericCastToPtrExplicit => {
                let name = match ty.space()? {
                    GLOBAL => "__to_global",
                    LOCAL => "__to_local",
                    _ => "__to_private",
                };
                let pointer = self.operand(inst)?;
                self.call(name, ty, &[pointer], Effects::None)
            }
            GenericPtrMemSemantics => {
                let pointer = self.operand(inst)?;
                let flags = self.pure("get_fence", ty, &[Argument(pointer, "PU3AS4Kv".into())]);
                self.binary("shl", &flags, &Value::int(super::group::FENCE_FLAGS_SHIFT))?
            }
            _ => return Ok(None),
        }))
    }

    fn convert_number(&mut self, op: Op, id: Id, value: &Value, ty: &Type) -> Result<Value> {
        use Op::*;
        let saturates = matches!(op, SatConvertSToU | SatConvertUToS)
            || ty.is_int() && self.outline.has(id, Decoration::SaturatedConversion);
        let rounding = self.outline.decoration(id, Decoration::FPRoundingMode);
        if saturates || rounding.is_some() {
            let rounding = rounding.map_or(Ok(""), |mut mode| rounding_suffix(&mut mode))?;
            let source = Argument::new(value, matches!(op, ConvertSToF | SConvert | SatConvertSToU))?;
            let Some(target) = type_name(ty, matches!(op, ConvertFToS | SConvert | SatConvertUToS)) else {
                invalid!("a number cannot be converted to {ty}")
            };
            return Ok(self.pure(
                &format!("convert_{target}{}{rounding}", if saturates { "_sat" } else { "" }),
                ty,
                &[source],
            ));
        }
        let narrows = ty.bits() < value.ty.bits();
        let operation = match op {
            ConvertFToU => "fptoui",
            ConvertFToS => "fptosi",
            ConvertSToF => "sitofp",
            ConvertUToF => "uitofp",
            FConvert if narrows => "fptrunc",
            FConvert => "fpext",
            _ if narrows => "trunc",
            SConvert => "sext",
            _ => "zext",
        };
        Ok(self.cast(operation, value, ty))
    }

    /// Rounds to a `half` and back. What would be a denormal `half` becomes zero.
    fn quantise(&mut self, value: &Value) -> Result<Value> {
        const LEAST_NORMAL_HALF: f32 = 1.0 / 16384.0;
        let ty = &value.ty;
        let half = self.cast("fptrunc", value, &Type::float(16).shaped_as(ty));
        let rounded = self.cast("fpext", &half, ty);
        let size = self.intrinsic("fabs", &[ty], ty, std::slice::from_ref(&rounded));
        let is_tiny = self.compare("fcmp olt", &size, &ty.number(LEAST_NORMAL_HALF.to_bits().into()))?;
        let zero = self.intrinsic("copysign", &[ty], ty, &[ty.zero(), value.clone()]);
        self.select(&is_tiny, &zero, &rounded)
    }

    /// The upper half of a `float`, rounded to the nearest even. A NaN stays one.
    fn round_to_bfloat16(&mut self, value: &Value) -> Result<Value> {
        let ty = Type::int(32).shaped_as(&value.ty);
        let bits = self.cast("bitcast", value, &ty);
        let upper = self.binary("lshr", &bits, &ty.number(16))?;
        let (odd, biased) =
            (self.binary("and", &upper, &ty.number(1))?, self.binary("add", &bits, &ty.number(0x7fff))?);
        let (rounded, quiet) = (self.binary("add", &biased, &odd)?, self.binary("or", &bits, &ty.number(1 << 22))?);
        let is_nan = self.compare("fcmp uno", value, value)?;
        let chosen = self.select(&is_nan, &quiet, &rounded)?;
        let upper = self.binary("lshr", &chosen, &ty.number(16))?;
        Ok(self.resize(&upper, 16, false))
    }

    /// The same address or the same bits as another type.
    pub(super) fn reinterpret(&mut self, value: &Value, ty: &Type) -> Value {
        let is_scalar_int = |ty: &Type| ty.is_int() && !ty.is_vector();
        match (value.ty.is_pointer(), ty.is_pointer()) {
            (true, true) => self.cast("addrspacecast", value, ty),
            (true, false) if is_scalar_int(ty) => self.cast("ptrtoint", value, ty),
            (false, true) if is_scalar_int(&value.ty) => self.cast("inttoptr", value, ty),
            (false, false) => self.cast("bitcast", value, ty),
            _ => {
                let address = self.reinterpret(value, &Type::int(64));
                self.reinterpret(&address, ty)
            }
        }
    }
}
