//! Atomic instructions. Gen IR has one scope and two orders, so an access is relaxed or sequentially consistent.

use spirv::{MemorySemantics, Op};

use super::Operation;
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::translate::state::Translator;
use crate::spirv::translate::value::{Type, Value};

impl<'a> Translator<'a> {
    pub(super) fn atomic(&mut self, Operation { ty, inst, .. }: &mut Operation<'a>) -> Result<Option<Value>> {
        use Op::*;
        let is_other = matches!(inst.op, AtomicLoad | AtomicStore | AtomicFlagClear | AtomicFlagTestAndSet)
            || matches!(inst.op, AtomicCompareExchange | AtomicCompareExchangeWeak);
        let Some(update) = update_name(inst.op).or(is_other.then_some("")) else { return Ok(None) };
        let ([pointer, _scope], order) = (self.operands(inst)?, self.order(inst)?);
        Ok(Some(match inst.op {
            AtomicLoad => self.emit(ty, format_args!("load atomic {ty}, {pointer} {order}, align {}", ty.align)),
            AtomicStore | AtomicFlagClear => {
                let value = if inst.op == AtomicStore { self.operand(inst)? } else { Value::int(0) };
                self.emit(ty, format_args!("store atomic {value}, {pointer} {order}, align {}", value.ty.align))
            }
            AtomicFlagTestAndSet => {
                let old = self.emit(&Type::int(32), format_args!("atomicrmw xchg {pointer}, i32 1 {order}"));
                self.is_nonzero(&old)?
            }
            AtomicCompareExchange | AtomicCompareExchangeWeak => {
                let [_semantics_on_failure, new, expected] = self.operands(inst)?;
                new.ty.expect(ty)?;
                // LLVM compares no floating-point numbers.
                let bits = if ty.is_float() { Type::int(ty.bits()) } else { ty.clone() };
                let [new, expected] = [new, expected].map(|value| self.cast("bitcast", &value, &bits));
                let pair = self.emit(&bits, format_args!("cmpxchg {pointer}, {expected}, {new} {order} {order}"));
                let old = self.emit(&bits, format_args!("extractvalue {{ {bits}, i1 }} {}, 0", pair.text));
                self.cast("bitcast", &old, ty)
            }
            _ => {
                let counts = matches!(inst.op, AtomicIIncrement | AtomicIDecrement);
                let value = if counts { ty.number(1) } else { self.operand(inst)? };
                self.emit(&value.ty, format_args!("atomicrmw {update} {pointer}, {value} {order}"))
            }
        }))
    }

    /// Reads the memory semantics. Those that are not constant get the stronger order.
    fn order(&mut self, inst: &mut Instruction) -> Result<&'static str> {
        use MemorySemantics as S;
        let orders = S::ACQUIRE | S::RELEASE | S::ACQUIRE_RELEASE | S::SEQUENTIALLY_CONSISTENT;
        let is_relaxed = self.operand(inst)?.integer().is_some_and(|bits| bits as u32 & orders.bits() == 0);
        Ok(if is_relaxed { "monotonic" } else { "seq_cst" })
    }
}

fn update_name(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        AtomicExchange => "xchg",
        AtomicIAdd | AtomicIIncrement => "add",
        AtomicISub | AtomicIDecrement => "sub",
        AtomicSMin => "min",
        AtomicUMin => "umin",
        AtomicSMax => "max",
        AtomicUMax => "umax",
        AtomicAnd => "and",
        AtomicOr => "or",
        AtomicXor => "xor",
        AtomicFAddEXT => "fadd",
        AtomicFMinEXT => "fmin",
        AtomicFMaxEXT => "fmax",
        _ => return None,
    })
}
