//! Lowers LLVM's intrinsics: those that the library uses, and those that the optimiser or `__builtin_*` calls make.

use cruller_llvm::ir;
use smallvec::smallvec;

use super::convert::as_int;
use crate::Error;
use crate::gen_ir::BinaryOp::*;
use crate::gen_ir::UnaryOp::*;
use crate::gen_ir::{BinaryOp, Conversion, Cursor, Op, Predicate, TernaryOp, Type, UnaryOp, Value, Values};
use crate::lower::body::Body;
use crate::lower::int::Int;
use crate::lower::{Result, parts};

impl<'m> Body<'_, 'm, '_> {
    /// `name` lacks the `llvm.` before it, but ends with the types that it is overloaded on.
    pub fn intrinsic(&mut self, inst: ir::Value<'m>, name: &str) -> Result<Values> {
        let words: Vec<&str> = name.split('.').collect();
        let operands = |index| inst.operand(index);
        match words[..] {
            [name @ ("memcpy" | "memmove" | "memset"), next, ..]
                if next == "inline" || next.starts_with('p') && next != "pattern" =>
            {
                self.block_copy(inst, name)
            }
            ["lifetime" | "invariant" | "assume" | "prefetch" | "donothing" | "sideeffect", ..]
            | ["stacksave" | "stackrestore" | "trap" | "debugtrap" | "var", ..]
            | ["experimental", "noalias", ..]
            | ["is", "constant", ..] => self.zeros(inst.ty()),
            ["expect" | "canonicalize" | "annotation" | "launder" | "strip", ..]
            | ["ptr", "annotation", ..]
            | ["arithmetic", "fence", ..] => self.get(operands(0)),
            ["fma", _] => self.map_op::<3>(inst, Op::Ternary(TernaryOp::Fma)),
            ["fmuladd", _] => self.map_op::<3>(inst, Op::Ternary(TernaryOp::Mad)),
            ["copysign", _] => self.map_op::<2>(inst, Op::Binary(CopySign)),
            ["minnum" | "minimumnum", _] => self.map_op::<2>(inst, Op::Binary(FMin)),
            ["maxnum" | "maximumnum", _] => self.map_op::<2>(inst, Op::Binary(FMax)),
            ["minimum", _] => self.map_scalars([0, 1].map(operands), |at, [a, b]| strict_extreme(at, FMin, a, b)),
            ["maximum", _] => self.map_scalars([0, 1].map(operands), |at, [a, b]| strict_extreme(at, FMax, a, b)),
            ["vector", "reduce", name @ ("fmin" | "fmax" | "fminimum" | "fmaximum"), _] => {
                let (op, lanes) = (if name.starts_with("fmin") { FMin } else { FMax }, self.get(operands(0))?);
                let (at, is_strict) = (&mut self.at, name.ends_with("imum"));
                let combine = |a, b| if is_strict { strict_extreme(at, op, a, b) } else { at.binary(op, a, b) };
                Ok(lanes.into_iter().reduce(combine).into_iter().collect())
            }
            // Kernels round to nearest, which C's `FLT_ROUNDS` calls 1.
            ["get", "rounding"] => Ok(smallvec![self.at.constant(Type::I32, 1)]),
            // An object's size counts as unknown: 0 where the call asks for a lower bound, and otherwise -1.
            ["objectsize", "i64", ..] => {
                Ok(smallvec![self.at.constant(Type::I64, if operands(1).is_blank() { u64::MAX } else { 0 })])
            }
            ["round", _] => self.map_scalars([operands(0)], |at, [value]| round_half_away(at, value)),
            ["is", "fpclass", _] => {
                let classes = operands(1).integer().unwrap_or(0);
                self.map_scalars([operands(0)], |at, [value]| is_in_classes(at, value, classes))
            }
            [name @ ("fptosi" | "fptoui"), "sat", ..] => {
                let (values, bits) = (self.get(operands(0))?, parts::lane_bits(inst.ty())?);
                let convert = |value| Int::from_float_saturated(&mut self.at, value, bits, name == "fptosi").limbs;
                Ok(values.into_iter().flat_map(convert).collect())
            }
            ["ptrmask", ..] => {
                let (pointer, mask) = (self.scalar(operands(0))?, self.scalar(operands(1))?);
                let cleared = self.at.binary_with(Xor, mask, u64::MAX);
                let address = as_int(&mut self.at, pointer, 64).limbs[0];
                let excess = self.at.binary(And, address, cleared);
                Ok(smallvec![self.at.offset(pointer, excess, -1)])
            }
            _ => match float_function(words[0]).filter(|_| words.len() == 2) {
                Some(op) => self.map_op::<1>(inst, Op::Unary(op)),
                None => self
                    .integer_intrinsic(inst, &words)
                    .unwrap_or_else(|| Err(Error::Unsupported(format!("llvm.{name} is not supported")))),
            },
        }
    }

    fn integer_intrinsic(&mut self, inst: ir::Value<'m>, words: &[&str]) -> Option<Result<Values>> {
        let signed = words[0].starts_with('s');
        Some(match *words {
            ["fshl", _] => self.map_ints(inst, |at, [a, b, count]| a.funnel(at, TernaryOp::FunnelLeft, b, count).limbs),
            ["fshr", _] => {
                self.map_ints(inst, |at, [a, b, count]| a.funnel(at, TernaryOp::FunnelRight, b, count).limbs)
            }
            ["scmp" | "ucmp", ..] => parts::lane_bits(inst.ty()).and_then(|bits| {
                self.map_ints(inst, |at, [a, b]| {
                    let [above, below] = [(a, b), (b, a)].map(|(a, b)| {
                        let holds = a.test(at, if signed { Predicate::SGt } else { Predicate::UGt }, b);
                        Int::of(at, holds).resize(at, bits, false)
                    });
                    above.apply(at, Sub, &below).limbs
                })
            }),
            [name, "with", "overflow", _] => {
                let (op, mut flags) = (combiner(&name[1..])?, Values::new());
                let results = self.map_ints(inst, |at, [a, b]| {
                    let (result, overflowed) = a.with_overflow(at, op, signed, b);
                    flags.push(overflowed);
                    result.limbs
                });
                results.map(|results| results.into_iter().chain(flags).collect())
            }
            ["vector", "reduce", name, _] => {
                let op = combiner(name).or(bound(name))?;
                let combine = if bound(name).is_some() { Int::bounded } else { Int::apply };
                let lanes = self.ints(inst.operand(0));
                lanes.map(|lanes| {
                    lanes[1..].iter().fold(lanes[0].clone(), |a, b| combine(&a, &mut self.at, op, b)).limbs
                })
            }
            [name, _] | [name, "sat", _] if bound(name).is_some() => {
                let op = bound(name)?;
                self.map_ints(inst, |at, [a, b]| a.bounded(at, op, b).limbs)
            }
            [name, _] => {
                let op = bit_function(name)?;
                self.map_ints(inst, |at, [value]| value.unary(at, op).limbs)
            }
            _ => return None,
        })
    }
}

fn named<T: Copy>(name: &str, table: &[(&str, T)]) -> Option<T> {
    table.iter().find(|(own, _)| *own == name).map(|&(_, value)| value)
}

fn float_function(name: &str) -> Option<UnaryOp> {
    let roundings = [("floor", Floor), ("ceil", Ceil), ("trunc", Trunc), ("rint", Rint), ("nearbyint", Rint)];
    named(name, &roundings).or(named(name, &[("roundeven", Rint), ("fabs", FAbs), ("sqrt", Sqrt)]))
}

fn bit_function(name: &str) -> Option<UnaryOp> {
    let counts = [("ctlz", Clz), ("cttz", Ctz), ("ctpop", Popcount)];
    named(name, &counts).or(named(name, &[("abs", Abs), ("bswap", ByteSwap), ("bitreverse", BitReverse)]))
}

fn combiner(name: &str) -> Option<BinaryOp> {
    named(name, &[("add", Add), ("sub", Sub), ("mul", Mul), ("and", And), ("or", Or), ("xor", Xor)])
}

fn bound(name: &str) -> Option<BinaryOp> {
    let saturating = [("sadd", SAddSat), ("uadd", UAddSat), ("ssub", SSubSat), ("usub", USubSat)];
    named(name, &saturating).or(named(name, &[("smin", SMin), ("smax", SMax), ("umin", UMin), ("umax", UMax)]))
}

/// A minimum or maximum that passes NaN on, and puts -0 below 0.
fn strict_extreme(at: &mut Cursor, op: BinaryOp, a: Value, b: Value) -> Value {
    let ty = at.ty(a);
    let [a_bits, b_bits] = [a, b].map(|value| as_int(at, value, ty.bits()));
    let merged = a_bits.apply(at, if op == FMin { Or } else { And }, &b_bits).limbs[0];
    let (merged, plain, nan) = (at.convert(Conversion::Bits, merged, ty), at.binary(op, a, b), at.binary(FAdd, a, b));
    let (equal, unordered) = (at.test(Predicate::FOEq, a, b), at.test(Predicate::FUnordered, a, b));
    let ordered = at.choose(equal, merged, plain);
    at.choose(unordered, nan, ordered)
}

fn round_half_away(at: &mut Cursor, value: Value) -> Value {
    let ty = at.ty(value);
    // The number just below one half, so that the sum cannot round up across an integer.
    let below_half = at.constant(ty, (u64::from(exponent_bias(ty) - 1) << mantissa_bits(ty)) - 1);
    let nudge = at.binary(CopySign, below_half, value);
    let nudged = at.binary(FAdd, value, nudge);
    at.op(Op::Unary(Trunc), &[nudged], ty)
}

fn mantissa_bits(ty: Type) -> u32 {
    match ty {
        Type::F16 => 10,
        Type::F32 => 23,
        _ => 52,
    }
}

fn exponent_bias(ty: Type) -> u32 {
    (1 << (ty.bits() - mantissa_bits(ty) - 2)) - 1
}

/// Each of LLVM's ten classes is a range of bit patterns. The two for NaN leave the sign out.
fn is_in_classes(at: &mut Cursor, value: Value, classes: i64) -> Value {
    let ty = at.ty(value);
    let (sign, normal) = (1_u64 << (ty.bits() - 1), 1_u64 << mantissa_bits(ty));
    let (infinity, bits) = (sign - normal, as_int(at, value, ty.bits()).limbs[0]);
    let size = at.binary_with(And, bits, sign - 1);
    let mut answer = at.constant(Type::Bool, 0);
    // The classes' bits for negative and positive numbers, and the sizes that they start and end at.
    for (negative, positive, start, end) in [
        (5, 6, 0, 1),
        (4, 7, 1, normal),
        (3, 8, normal, infinity),
        (2, 9, infinity, infinity + 1),
        (0, 0, infinity + 1, infinity + normal / 2),
        (1, 1, infinity + normal / 2, sign),
    ] {
        let (subject, first) = match [negative, positive].map(|class| classes >> class & 1 == 1) {
            [true, true] => (size, start),
            [true, false] => (bits, sign + start),
            [false, true] => (bits, start),
            [false, false] => continue,
        };
        let distance = at.binary_with(Sub, subject, first);
        let inside = at.test_with(Predicate::ULt, distance, end - start);
        answer = at.binary(Or, answer, inside);
    }
    answer
}
