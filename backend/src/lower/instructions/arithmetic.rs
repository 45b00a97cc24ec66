//! Lowers arithmetic, comparisons and selects, lane by lane.

use cruller_llvm::ir::{self, FloatPredicate::*, IntPredicate::*, Opcode::*, TypeKind};
use smallvec::{SmallVec, smallvec};

use crate::Error;
use crate::gen_ir::{BinaryOp, Cursor, Op, Predicate, TernaryOp, Type, UnaryOp, Value, Values};
use crate::lower::Result;
use crate::lower::body::Body;
use crate::lower::int::Int;

impl<'m> Body<'_, 'm, '_> {
    /// The lanes of an integer or of a vector of integers.
    pub fn ints(&mut self, value: ir::Value<'m>) -> Result<SmallVec<[Int; 1]>> {
        let TypeKind::Int(bits) = value.ty().lanes().0.kind() else {
            return Err(Error::Unsupported(format!("an integer operation cannot take a {}", value.ty())));
        };
        Ok(self.get(value)?.chunks(bits.div_ceil(64) as usize).map(|limbs| Int { bits, limbs: limbs.into() }).collect())
    }

    /// Applies `lane` to the first `N` operands, which are integers.
    pub fn map_ints<const N: usize>(
        &mut self,
        inst: ir::Value<'m>,
        mut lane: impl FnMut(&mut Cursor, [&Int; N]) -> Values,
    ) -> Result<Values> {
        let operands: SmallVec<[_; 3]> =
            inst.operands().take(N).map(|value| self.ints(value)).collect::<Result<_>>()?;
        let lanes = 0..operands[0].len();
        Ok(lanes.flat_map(|index| lane(&mut self.at, std::array::from_fn(|n| &operands[n][index]))).collect())
    }

    /// Applies `lane` to operands that have one part in each lane.
    pub fn map_scalars<const N: usize>(
        &mut self,
        operands: [ir::Value<'m>; N],
        mut lane: impl FnMut(&mut Cursor, [Value; N]) -> Value,
    ) -> Result<Values> {
        let operands: SmallVec<[_; 3]> = operands.into_iter().map(|value| self.get(value)).collect::<Result<_>>()?;
        let lanes = 0..operands[0].len();
        Ok(lanes.map(|index| lane(&mut self.at, std::array::from_fn(|n| operands[n][index]))).collect())
    }

    /// Applies an operation whose result has its operands' type to the first `N` operands.
    pub fn map_op<const N: usize>(&mut self, inst: ir::Value<'m>, op: Op) -> Result<Values> {
        self.map_scalars::<N>(std::array::from_fn(|n| inst.operand(n)), |at, args| at.op(op, &args, at.ty(args[0])))
    }

    pub fn integer_arithmetic(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let op = match inst.opcode() {
            Some(LLVMAdd) => BinaryOp::Add,
            Some(LLVMSub) => BinaryOp::Sub,
            Some(LLVMMul) => BinaryOp::Mul,
            Some(LLVMUDiv) => BinaryOp::UDiv,
            Some(LLVMSDiv) => BinaryOp::SDiv,
            Some(LLVMURem) => BinaryOp::URem,
            Some(LLVMSRem) => BinaryOp::SRem,
            Some(LLVMShl) => BinaryOp::Shl,
            Some(LLVMLShr) => BinaryOp::LShr,
            Some(LLVMAShr) => BinaryOp::AShr,
            Some(LLVMAnd) => BinaryOp::And,
            // LLVM turns a sum with no carries into an `or`. Turn it back, so that indices stay affine.
            Some(LLVMOr) if inst.is_disjoint() && matches!(inst.ty().kind(), TypeKind::Int(32 | 64)) => BinaryOp::Add,
            Some(LLVMOr) => BinaryOp::Or,
            _ => BinaryOp::Xor,
        };
        let first_new = self.at.function.value_count();
        let results = self.map_ints(inst, |at, [a, b]| a.apply(at, op, b).limbs)?;
        if matches!(inst.ty().kind(), TypeKind::Int(32)) && results[0].index() >= first_new && inst.never_overflows() {
            self.at.function.set_exact(results[0], true);
        }
        Ok(results)
    }

    pub fn float_arithmetic(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let op = match inst.opcode() {
            Some(LLVMFAdd) => BinaryOp::FAdd,
            Some(LLVMFSub) => BinaryOp::FSub,
            Some(LLVMFMul) => BinaryOp::FMul,
            Some(LLVMFDiv) => BinaryOp::FDiv,
            _ => return self.map_op::<1>(inst, Op::Unary(UnaryOp::FNeg)),
        };
        let fuses =
            |product: ir::Value| product.is(LLVMFMul) && product.may_contract() && product.users().nth(1).is_none();
        let sums = matches!(op, BinaryOp::FAdd | BinaryOp::FSub) && inst.may_contract();
        let Some(side) = (0..2).find(|&side| sums && fuses(inst.operand(side))) else {
            return self.map_op::<2>(inst, Op::Binary(op));
        };
        let product = inst.operand(side);
        self.map_scalars([product.operand(0), product.operand(1), inst.operand(1 - side)], |at, mut args| {
            let ty = at.ty(args[0]);
            if op == BinaryOp::FSub {
                let subtracted = &mut args[if side == 0 { 2 } else { 0 }];
                *subtracted = at.op(Op::Unary(UnaryOp::FNeg), &[*subtracted], ty);
            }
            at.op(Op::Ternary(TernaryOp::Mad), &args, ty)
        })
    }

    pub fn integer_comparison(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let predicate = match inst.int_predicate() {
            LLVMIntEQ => Predicate::Eq,
            LLVMIntNE => Predicate::Ne,
            LLVMIntUGT => Predicate::UGt,
            LLVMIntUGE => Predicate::UGe,
            LLVMIntULT => Predicate::ULt,
            LLVMIntULE => Predicate::ULe,
            LLVMIntSGT => Predicate::SGt,
            LLVMIntSGE => Predicate::SGe,
            LLVMIntSLT => Predicate::SLt,
            LLVMIntSLE => Predicate::SLe,
        };
        let operands = [inst.operand(0), inst.operand(1)];
        match (operands[0].ty().lanes().0.kind(), operands.map(|pointer| self.spaces.of(pointer))) {
            (TypeKind::Int(_), _) => self.map_ints(inst, |at, [a, b]| smallvec![a.test(at, predicate, b)]),
            (_, [Some(space), other]) if other.is_none_or(|other| other == space) => {
                let (a, b) = (self.pointer_in(operands[0], space)?, self.pointer_in(operands[1], space)?);
                Ok(smallvec![self.at.test(predicate, a, b)])
            }
            _ => self.map_scalars(operands, |at, [a, b]| at.test(predicate, a, b)),
        }
    }

    pub fn float_comparison(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let predicate = match inst.float_predicate() {
            LLVMRealOEQ => Predicate::FOEq,
            LLVMRealOGT => Predicate::FOGt,
            LLVMRealOGE => Predicate::FOGe,
            LLVMRealOLT => Predicate::FOLt,
            LLVMRealOLE => Predicate::FOLe,
            LLVMRealONE => Predicate::FONe,
            LLVMRealORD => Predicate::FOrdered,
            LLVMRealUNO => Predicate::FUnordered,
            LLVMRealUEQ => Predicate::FUEq,
            LLVMRealUGT => Predicate::FUGt,
            LLVMRealUGE => Predicate::FUGe,
            LLVMRealULT => Predicate::FULt,
            LLVMRealULE => Predicate::FULe,
            LLVMRealUNE => Predicate::FUNe,
            constant @ (LLVMRealPredicateFalse | LLVMRealPredicateTrue) => {
                let answer = self.at.constant(Type::Bool, (constant == LLVMRealPredicateTrue).into());
                return Ok(smallvec![answer; inst.ty().lanes().1]);
            }
        };
        self.map_scalars([inst.operand(0), inst.operand(1)], |at, [a, b]| at.test(predicate, a, b))
    }

    pub fn select(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let conditions = self.get(inst.operand(0))?;
        let (yes, no) = (self.get_for(inst, inst.operand(1))?, self.get_for(inst, inst.operand(2))?);
        let condition = |part: usize| conditions[part * conditions.len() / yes.len()];
        Ok((0..yes.len()).map(|part| self.at.choose(condition(part), yes[part], no[part])).collect())
    }
}
