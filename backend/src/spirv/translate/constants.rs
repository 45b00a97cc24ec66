//! Translates constants. An `OpSpecConstantOp` is translated as the instruction that it names, and LLVM folds that.

use std::mem;

use cruller_llvm::{bitcode, run_passes};
use inkwell::context::Context;
use inkwell::values::AnyValue;
use spirv::{Decoration, Op, SamplerAddressingMode, SamplerFilterMode};

use super::builtins::Effects;
use super::instructions::Operation;
use super::state::{Global, Translator};
use super::value::{Kind, Type, Value, list};
use super::{HEADER, types};
use crate::spirv::read::Instruction;
use crate::spirv::{Result, invalid, unsupported};

impl<'a> Translator<'a> {
    pub fn declare_constant(&mut self, instruction: Instruction<'a>) -> Result<()> {
        self.body.needs_function = false;
        let (id, value) = self.result(instruction)?;
        let (code, ty) = (mem::take(&mut self.body.block), value.ty.clone());
        let constant = match code.is_empty() {
            _ if self.body.needs_function => None,
            true => Some(value),
            false => self.fold(&code, &value)?,
        };
        self.globals.insert(id, constant.map_or(Global::Deferred(ty, instruction), Global::Constant));
        Ok(())
    }

    /// The constant that `code` makes of `result`, unless that takes a call or an address.
    fn fold(&mut self, code: &str, result: &Value) -> Result<Option<Value>> {
        if code.contains('@') {
            return Ok(None);
        }
        let types = if code.contains("%type") { self.type_text.as_str() } else { "" };
        let text = format!("{HEADER}{types}define {} @f() {{\n{code}  ret {result}\n}}\n", result.ty);
        self.spend(text.len())?;
        // In a context that has them already, the structs would get other names.
        let context = Context::create();
        // The function that uses invalid code reports it.
        let module = bitcode::read(&context, text.as_bytes()).ok().filter(|module| module.verify().is_ok());
        let Some(module) = module else { return Ok(None) };
        run_passes(&module, "function(instsimplify)")?;
        let first = module.get_first_function().and_then(|f| f.get_first_basic_block()?.get_first_instruction());
        let text = first.map(|instruction| instruction.print_to_string().to_string()).unwrap_or_default();
        Ok(text.trim().strip_prefix(&format!("ret {} ", result.ty)).map(|constant| result.ty.value(constant)))
    }

    pub fn constant(&mut self, operation: &mut Operation<'a>) -> Result<Option<Value>> {
        let Operation { id, ty, inst } = operation;
        let special = match self.outline.decoration(*id, Decoration::SpecId) {
            Some(mut decoration) => self.specialisation.get(&decoration.word()?).copied(),
            None => None,
        };
        let truth = |is_true: bool| Type::int(1).number(is_true.into());
        Ok(Some(match inst.op {
            Op::Undef => ty.undefined(),
            Op::ConstantNull => ty.zero(),
            Op::ConstantTrue | Op::ConstantFalse => truth(inst.op == Op::ConstantTrue),
            Op::SpecConstantTrue | Op::SpecConstantFalse => {
                truth(special.map_or(inst.op == Op::SpecConstantTrue, |bits| bits != 0))
            }
            Op::Constant if matches!(ty.kind, Kind::Int(129..)) => {
                let words = (0..ty.bits().div_ceil(32)).map(|_| inst.word()).collect::<Result<Vec<_>>>()?;
                ty.value(words.iter().rfold("u0x".to_owned(), |text, word| text + &format!("{word:08X}")))
            }
            Op::Constant | Op::SpecConstant => {
                let (Kind::Int(bits) | Kind::Float(bits)) = ty.kind else { invalid!("{ty} is no number") };
                let default = inst.number(bits)?;
                ty.number(special.filter(|_| inst.op == Op::SpecConstant).map_or(default, u128::from))
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let members = self.values(inst.rest)?;
                self.composite(ty, &members)?
            }
            Op::ConstantSampler => {
                let addressing = inst.named(SamplerAddressingMode::from_u32)? as u64;
                let (normalised, filter) = (inst.word()? != 0, inst.named(SamplerFilterMode::from_u32)? as u64);
                // These are OpenCL C's `CLK_*` flags.
                let flags = Value::int(u64::from(normalised) | addressing << 1 | 0x10 << filter);
                self.call("__translate_sampler_initializer", &types::sampler(), &[flags], Effects::None)
            }
            Op::SpecConstantOp => {
                inst.op = inst.named(Op::from_u32)?;
                if !may_specialise(inst.op) {
                    unsupported!("Op{:?} cannot make a constant", inst.op);
                }
                self.operation(operation)?
            }
            _ => return Ok(None),
        }))
    }

    /// A vector, an array or a struct of exactly these members.
    pub fn composite(&mut self, ty: &Type, members: &[Value]) -> Result<Value> {
        if members.len() as u64 != ty.member_count() || !(ty.is_aggregate() || ty.is_vector()) {
            invalid!("{ty} is not made of {} members", members.len());
        }
        (0..).zip(members).try_for_each(|(index, member)| member.ty.expect(ty.member(index)?))?;
        if members.iter().all(Value::is_zero) {
            return Ok(ty.zero());
        }
        if !members.iter().all(Value::is_constant) {
            return (0..).zip(members).try_fold(ty.undefined(), |all, (at, member)| self.insert(&all, member, &[at]));
        }
        let (open, close) = match ty.kind {
            Kind::Struct { is_packed: true, .. } => ("<{", "}>"),
            Kind::Struct { .. } => ("{", "}"),
            Kind::Array(..) => ("[", "]"),
            _ => ("<", ">"),
        };
        Ok(ty.value(format!("{open}{}{close}", list(members))))
    }
}

/// Whether the instruction only computes. The opcodes of each kind lie together.
fn may_specialise(op: Op) -> bool {
    use Op::*;
    let ranges = [
        AccessChain..=PtrAccessChain,
        InBoundsPtrAccessChain..=InBoundsPtrAccessChain,
        VectorExtractDynamic..=CopyObject,
        ConvertFToU..=Not,
        PtrEqual..=PtrDiff,
        UntypedAccessChainKHR..=UntypedInBoundsAccessChainKHR,
        UntypedPtrAccessChainKHR..=UntypedInBoundsPtrAccessChainKHR,
        PtrCastToCrossWorkgroupALTERA..=CrossWorkgroupCastToPtrALTERA,
    ];
    ranges.iter().any(|range| range.contains(&op))
}
