//! Lowers divisions and square roots that need not be correctly rounded. clang marks those with `fpmath`.

use cruller_llvm::ir;

use crate::gen_ir::{BinaryOp, Op, TernaryOp, Type, UnaryOp, Values};
use crate::lower::body::Body;
use crate::lower::{Result, parts};

pub fn may_be_quick(inst: ir::Value) -> bool {
    parts::scalar(inst.ty().lanes().0) == Some(Type::F32) && !inst.metadata("fpmath").is_empty()
}

impl<'m> Body<'_, 'm, '_> {
    pub fn quick_division(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        if !inst.may_approximate() {
            return self.map_op::<2>(inst, Op::Binary(BinaryOp::QuickDiv));
        }
        self.map_scalars([inst.operand(0), inst.operand(1)], |at, [a, b]| {
            let exact = at.binary(BinaryOp::FDiv, a, b);
            at.op(Op::Ternary(TernaryOp::DivideOr), &[a, b, exact], Type::F32)
        })
    }

    pub fn quick_root(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        self.map_op::<1>(inst, Op::Unary(UnaryOp::QuickSqrt))
    }
}
