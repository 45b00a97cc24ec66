//! Lowers LLVM's atomic instructions.

use cruller_llvm::ir::{self, AtomicKind::*, Opcode, Ordering::*};
use smallvec::smallvec;

use crate::Error;
use crate::gen_ir::{AtomicOp, Op, Ordering, Predicate, Scope, Type, UnaryOp, Value, Values};
use crate::lower::body::Body;
use crate::lower::{Result, parts};

impl<'m> Body<'_, 'm, '_> {
    pub fn atomic(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        if inst.is(Opcode::LLVMFence) {
            return Ok(self.at.op_many(Op::Fence(Scope::System), &[], &[]));
        }
        let (pointer, mut operands) = (inst.operand(0), self.get(inst.operand(1))?);
        if inst.is(Opcode::LLVMAtomicCmpXchg) {
            operands.extend(self.get(inst.operand(2))?);
            let old = self.atomic_message(inst, AtomicOp::CompareExchange, pointer, &operands)?[0];
            return Ok(smallvec![old, self.at.test(Predicate::Eq, old, operands[0])]);
        }
        let op = match inst.atomic_kind() {
            LLVMAtomicRMWBinOpXchg => AtomicOp::Exchange,
            LLVMAtomicRMWBinOpAdd => AtomicOp::Add,
            LLVMAtomicRMWBinOpSub => AtomicOp::Sub,
            LLVMAtomicRMWBinOpAnd => AtomicOp::And,
            LLVMAtomicRMWBinOpOr => AtomicOp::Or,
            LLVMAtomicRMWBinOpXor => AtomicOp::Xor,
            LLVMAtomicRMWBinOpMax => AtomicOp::SMax,
            LLVMAtomicRMWBinOpMin => AtomicOp::SMin,
            LLVMAtomicRMWBinOpUMax => AtomicOp::UMax,
            LLVMAtomicRMWBinOpUMin => AtomicOp::UMin,
            LLVMAtomicRMWBinOpFAdd => AtomicOp::FAdd,
            LLVMAtomicRMWBinOpFSub => {
                operands[0] = self.at.op(Op::Unary(UnaryOp::FNeg), &operands[..1], accessed_type(inst)?);
                AtomicOp::FAdd
            }
            LLVMAtomicRMWBinOpFMax => AtomicOp::FMax,
            LLVMAtomicRMWBinOpFMin => AtomicOp::FMin,
            _ => return Err(Error::Unsupported("this kind of atomic update is not supported".into())),
        };
        self.atomic_message(inst, op, pointer, &operands)
    }

    pub fn atomic_message(
        &mut self,
        inst: ir::Value<'m>,
        op: AtomicOp,
        pointer: ir::Value<'m>,
        operands: &[Value],
    ) -> Result<Values> {
        let (ty, pointer) = (accessed_type(inst)?, self.scalar(pointer)?);
        let results = if op == AtomicOp::Store { &[][..] } else { &[ty] };
        Ok(self.at.op_many(Op::Atomic(op, ordering(inst)), &[&[pointer], operands].concat(), results))
    }
}

fn accessed_type(inst: ir::Value) -> Result<Type> {
    let ty = match inst.opcode() {
        Some(Opcode::LLVMLoad) => inst.ty(),
        Some(Opcode::LLVMStore) => inst.operand(0).ty(),
        _ => inst.operand(1).ty(),
    };
    let is_sum_or_logic = inst.is(Opcode::LLVMAtomicRMW) && inst.atomic_kind() != LLVMAtomicRMWBinOpXchg;
    parts::scalar(ty)
        .filter(|ty| ty.bits() >= if is_sum_or_logic && ty.is_int() { 32 } else { 16 })
        .ok_or_else(|| Error::Unsupported(format!("atomics on {ty} are not supported")))
}

fn ordering(inst: ir::Value) -> Ordering {
    match inst.ordering() {
        LLVMAtomicOrderingUnordered | LLVMAtomicOrderingMonotonic => Ordering::Relaxed,
        _ => Ordering::Sequential,
    }
}
