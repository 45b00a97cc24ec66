//! The instructions of OpenCL.std. Most have the name of their OpenCL C function, after `s_` or `u_` for the sign.

use spirv::OpenclStd100Op as Std;

use super::Operation;
use super::convert::rounding_suffix;
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::translate::builtins::{Argument, Effects, Style};
use crate::spirv::translate::state::Translator;
use crate::spirv::translate::value::{CONSTANT, Type, Value, list};

impl<'a> Translator<'a> {
    pub(super) fn extended(&mut self, Operation { id, ty, inst }: &mut Operation<'a>) -> Result<Value> {
        use Std::*;
        let (_set, op) = (inst.word()?, inst.named(Std::from_u32)?);
        let own_name = format!("{op:?}");
        let name = match op {
            printf => return self.printf(inst),
            prefetch => return Ok(ty.undefined()),
            _ if own_name.starts_with("vload") || own_name.starts_with("vstore") => {
                return self.vector_access(&own_name, ty, inst);
            }
            fclamp => "clamp",
            fmax_common => "max",
            fmin_common => "min",
            _ => own_name.strip_prefix("s_").or(own_name.strip_prefix("u_")).unwrap_or(&own_name),
        };
        let values = self.values(inst.rest)?;
        // Producers turn LLVM's intrinsics into these, on integers of any width, and LLVM knows them best as they were.
        if let Some(intrinsic) = intrinsic_name(op).filter(|_| values.iter().all(|value| value.ty == *ty)) {
            return Ok(self.intrinsic(intrinsic, &[ty], ty, &values));
        }

        let argument = |(index, value): (usize, &Value)| match op {
            frexp | lgamma_r | remquo if value.ty.is_pointer() => {
                Argument::pointer(value, &Type::int(32).shaped_as(ty))
            }
            _ if value.ty.is_pointer() => Argument::pointer(value, ty),
            nan | shuffle | shuffle2 => Argument::unsigned(value),
            s_upsample => Argument::new(value, index == 0),
            _ => Argument::new(value, !own_name.starts_with("u_")),
        };
        let arguments = values.iter().enumerate().map(argument).collect::<Result<Vec<_>>>()?;
        let effects = if values.iter().any(|value| value.ty.is_pointer()) { Effects::Any } else { Effects::None };
        let (flags, metadata) = (self.float_flags(*id, ty), if op == sqrt { self.accuracy(*id, ty) } else { "" });
        Ok(self.overload(name, ty, &arguments, Style { effects, flags: &flags, metadata }))
    }

    fn printf(&mut self, inst: &mut Instruction) -> Result<Value> {
        let mut arguments = [vec![self.operand(inst)?], self.values(inst.rest)?].concat();
        // The host reads strings after the kernel's end, when private memory has gone.
        for argument in &mut arguments {
            if let Some(text) = self.body.copies.get(&argument.text).cloned() {
                self.spend(text.text.len())?;
                *argument = self.in_constant_memory(&text);
            }
        }
        arguments[0] = self.move_to_space(&arguments[0], CONSTANT);
        let ty = format!("({}, ...)", arguments[0].ty);
        self.builtins.insert("printf".into(), format!("declare spir_func i32 @printf{ty} convergent nounwind\n"));
        Ok(self.emit(&Type::int(32), format_args!("call spir_func i32 {ty} @printf({})", list(arguments))))
    }

    /// `name` is such as `vloadn` or `vstorea_halfn_r`.
    fn vector_access(&mut self, name: &str, ty: &Type, inst: &mut Instruction) -> Result<Value> {
        let data = name.starts_with("vstore").then(|| self.operand(inst)).transpose()?;
        let [offset, pointer] = self.operands(inst)?;
        let moved = data.as_ref().map_or(ty, |data| &data.ty);
        let element = if name.contains("half") { Type::float(16) } else { moved.scalar().clone() };
        let lanes = if moved.is_vector() { moved.lanes().to_string() } else { String::new() };
        let rounding = if name.ends_with("_r") { rounding_suffix(inst)? } else { "" };
        let name = format!("{}{lanes}{rounding}", name.trim_end_matches("_r").trim_end_matches('n'));

        let mut arguments = data.iter().map(Argument::signed).collect::<Result<Vec<_>>>()?;
        arguments
            .extend([Argument::unsigned(&self.resize(&offset, 64, false))?, Argument::pointer(&pointer, &element)?]);
        Ok(self.builtin(&name, ty, &arguments))
    }
}

fn intrinsic_name(op: Std) -> Option<&'static str> {
    Some(match op {
        Std::s_min => "smin",
        Std::s_max => "smax",
        Std::u_min => "umin",
        Std::u_max => "umax",
        Std::s_add_sat => "sadd.sat",
        Std::u_add_sat => "uadd.sat",
        Std::s_sub_sat => "ssub.sat",
        Std::u_sub_sat => "usub.sat",
        Std::popcount => "ctpop",
        Std::mad => "fmuladd",
        _ => return None,
    })
}
