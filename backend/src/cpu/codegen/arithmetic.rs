//! Pure instructions, in better forms than LLVM's own where there are any.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Writer;
use crate::cpu::masked::{Masked, Step, is_long_division};
use crate::emit::V;
use crate::gen_ir::{BinaryOp, Inst, Op, Predicate, Type, UnaryOp, Value};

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
        let ordered = |index: usize| args[index ^ usize::from(inst.args[0] > inst.args[1])];
        match inst.op {
            Op::Special(_) | Op::Arg { .. } | Op::Base(_) | Op::Slot(_) => self.register(inst.op, ty),
            Op::Binary(op) if ty == Type::Bool => self.logic(op, args[0], args[1]),
            Op::InSpace(space) => self.in_space(space, args[0]),
            Op::Binary(op) if !affine && is_long_division(&self.code.function, inst) => {
                let uniform_divisor = self.shape(inst.args[1]).is_uniform().then(|| self.scalar(inst.args[1]));
                self.divide(op, args[0], uniform_divisor.unwrap_or(args[1]))
            }
            Op::Binary(op @ (SMulHi | UMulHi)) if !affine && ty == Type::I64 => {
                self.multiply_high(op == SMulHi, ordered(0), ordered(1))
            }
            Op::Binary(Mul) if !affine && self.part.wide_products.contains(&factors(inst)) => {
                self.multiply_wide(ordered(0), ordered(1)).0
            }
            Op::Binary(op @ (Add | Sub | Mul | Shl)) if self.part.exact.contains(&result) => {
                self.b.exactly(op, args[0], args[1])
            }
            op => self.lanewise(op, &args, ty),
        }
    }

    /// An operation that takes scalars, or vectors of any length, alike.
    pub(super) fn lanewise(&self, op: Op, args: &[V], ty: Type) -> V {
        match op {
            Op::Unary(UnaryOp::Rsqrt) if self.isa.has_rsqrt_estimate => self.refined_rsqrt(args[0]),
            Op::Binary(op @ (BinaryOp::DotSigned | BinaryOp::DotUnsigned | BinaryOp::DotMixed)) => {
                self.dot_product(op, args[0], args[1])
            }
            op => self.b.arithmetic(op, args, self.b.ty(ty)),
        }
    }

    fn dot_product(&self, op: BinaryOp, x: V, y: V) -> V {
        if self.isa.has_byte_dot_product {
            return self.dot_of_bytes(op, x, y);
        }
        let [x, y] = [(x, op == BinaryOp::DotSigned), (y, op != BinaryOp::DotUnsigned)]
            .map(|(word, signed)| self.even_and_odd_bytes(word, signed));
        self.b.add(self.dot_of_shorts(x[0], y[0]), self.dot_of_shorts(x[1], y[1]))
    }

    /// Two words, each with two of this one's bytes widened to 16 bits.
    fn even_and_odd_bytes(&self, word: V, signed: bool) -> [V; 2] {
        let b = self.b;
        let halves = b.bitcast(word, b.int_type(16).vector(2 * word.lanes().max(1)));
        let (eight, down) = (halves.ty().int(8), if signed { BinaryOp::AShr } else { BinaryOp::LShr });
        [b.shl(halves, eight), halves].map(|high| b.bitcast(b.binary(down, high, eight), word.ty()))
    }

    /// One Newton step from 14 bits. For zero and infinity the step gives NaN, and the estimate is already exact.
    fn refined_rsqrt(&self, x: V) -> V {
        let b = self.b;
        let y = self.estimate_rsqrt(x);
        let error = b.apply("llvm.fma", &[b.fneg(b.fmul(x, y)), y, x.ty().float(1.0)]);
        let refined = b.apply("llvm.fma", &[b.fmul(y, x.ty().float(0.5)), error, y]);
        b.select(b.compare(Predicate::FOrdered, error, error), refined, y)
    }

    /// The low and high halves of an unsigned product, from four 32-bit ones. LLVM would multiply lane by lane.
    pub(super) fn multiply_wide(&self, x: V, y: V) -> (V, V) {
        let b = self.b;
        let (low, high) = (|value| b.and(value, x.ty().int(0xffff_ffff)), |value| b.lshr(value, x.ty().int(32)));
        let lowest = b.mul(low(x), low(y));
        let first = b.add(b.mul(high(x), low(y)), high(lowest));
        let second = b.add(b.mul(low(x), high(y)), low(first));
        (
            b.or(b.shl(second, x.ty().int(32)), low(lowest)),
            b.add(b.add(b.mul(high(x), high(y)), high(first)), high(second)),
        )
    }

    fn multiply_high(&self, signed: bool, x: V, y: V) -> V {
        let (b, unsigned) = (self.b, self.multiply_wide(x, y).1);
        let if_negative = |value, other| b.and(b.ashr(value, x.ty().int(63)), other);
        if signed { b.sub(unsigned, b.add(if_negative(x, y), if_negative(y, x))) } else { unsigned }
    }
}

fn factors(inst: &Inst) -> [Value; 2] {
    [inst.args[0].min(inst.args[1]), inst.args[0].max(inst.args[1])]
}

/// The pairs of 64-bit values whose product's high half is taken. Their low half shares its partial products.
pub fn wide_products(code: &Masked) -> FxHashSet<[Value; 2]> {
    let product = |step: &Step| match step {
        Step::Inst(inst @ Inst { op: Op::Binary(BinaryOp::SMulHi | BinaryOp::UMulHi), .. }, _) => Some(factors(inst)),
        _ => None,
    };
    let products = code.nodes.iter().flat_map(|node| &node.steps).filter_map(product);
    products.filter(|&[factor, _]| code.function.ty(factor) == Type::I64).collect()
}
