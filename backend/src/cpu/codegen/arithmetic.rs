//! Pure instructions, in better forms than LLVM's own where there are any.

use smallvec::SmallVec;

use super::Writer;
use crate::emit::V;
use crate::gen_ir::{BinaryOp, Inst, Op, Predicate, Type, UnaryOp};

impl Writer<'_> {
    pub(super) fn pure(&self, inst: &Inst) -> V {
        use BinaryOp::*;
        let (result, ty) = (inst.results[0], self.gen_type(inst.results[0]));
        let affine = self.shape(result).is_affine();
        let operand = |index: usize| {
            let arg = inst.args[index];
            let stays_scalar =
                matches!(inst.op, Op::Select | Op::Offset { .. }) && index == 0 && self.shape(arg).is_uniform();
            match inst.op {
                _ if affine => self.scalar(arg),
                _ if stays_scalar => self.scalar(arg),
                Op::Binary(_) => self.held_vector(arg),
                Op::Select if index > 0 && self.shape(inst.args[0]).is_uniform() => self.held_vector(arg),
                _ => self.vector(arg),
            }
        };
        let args: SmallVec<[V; 3]> = (0..inst.args.len()).map(operand).collect();
        match inst.op {
            Op::Special(_) | Op::Arg { .. } | Op::Base(_) | Op::Slot(_) => self.register(inst.op, ty),
            Op::Binary(op) if ty == Type::Bool => self.logic(op, args[0], args[1]),
            Op::InSpace(space) => self.in_space(space, args[0]),
            Op::Binary(op @ (SDiv | UDiv | SRem | URem)) if !affine && !args[1].is_constant() => {
                let uniform_divisor = self.shape(inst.args[1]).is_uniform().then(|| self.scalar(inst.args[1]));
                self.divide(op, args[0], uniform_divisor.unwrap_or(args[1]))
            }
            Op::Binary(op @ (SMulHi | UMulHi)) if !affine && ty == Type::I64 => {
                self.multiply_high(op == SMulHi, args[0], args[1])
            }
            op => self.lanewise(op, &args, ty),
        }
    }

    /// An operation that takes scalars, or vectors of any length, alike.
    pub(super) fn lanewise(&self, op: Op, args: &[V], ty: Type) -> V {
        match op {
            Op::Unary(UnaryOp::Rsqrt) if self.isa.has_rsqrt_estimate => self.refined_rsqrt(args[0]),
            op => self.b.arithmetic(op, args, self.b.ty(ty)),
        }
    }

    /// One Newton step from 14 bits. For zero and infinity the step gives NaN, and the estimate is already exact.
    fn refined_rsqrt(&self, x: V) -> V {
        let b = self.b;
        let y = self.estimate_rsqrt(x);
        let error = b.apply("llvm.fma", &[b.fneg(b.fmul(x, y)), y, x.ty().float(1.0)]);
        let refined = b.apply("llvm.fma", &[b.fmul(y, x.ty().float(0.5)), error, y]);
        b.select(b.compare(Predicate::FOrdered, error, error), refined, y)
    }

    /// From four 32-bit products: LLVM would multiply lane by lane.
    fn multiply_high(&self, signed: bool, x: V, y: V) -> V {
        let b = self.b;
        let (low, high) = (|value| b.and(value, x.ty().int(0xffff_ffff)), |value| b.lshr(value, x.ty().int(32)));
        let first = b.add(b.mul(high(x), low(y)), high(b.mul(low(x), low(y))));
        let second = b.add(b.mul(low(x), high(y)), low(first));
        let unsigned = b.add(b.add(b.mul(high(x), high(y)), high(first)), high(second));
        let if_negative = |value, other| b.and(b.ashr(value, x.ty().int(63)), other);
        if signed { b.sub(unsigned, b.add(if_negative(x, y), if_negative(y, x))) } else { unsigned }
    }
}
