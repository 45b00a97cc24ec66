//! The integer operations that LLVM has as intrinsics or conversions, at any width.

use super::int::{Int, limb_type};
use crate::gen_ir::BinaryOp::{self, *};
use crate::gen_ir::{Conversion, Cursor, Op, Predicate, TernaryOp, Type, UnaryOp, Value};

impl Int {
    pub fn unary(&self, at: &mut Cursor, op: UnaryOp) -> Int {
        let apply = |at: &mut Cursor, limb: Value| at.op(Op::Unary(op), &[limb], at.ty(limb));
        if self.is_legal() {
            let result = apply(at, self.limbs[0]);
            return Int::of(at, result);
        }
        if op == UnaryOp::Abs {
            let negative = self.test_with(at, Predicate::SLt, 0);
            return self.negated_if(at, negative);
        }
        let whole = self.resize(at, self.bits.next_multiple_of(64), false);
        let spare = whole.bits - self.bits;
        if matches!(op, UnaryOp::ByteSwap | UnaryOp::BitReverse) {
            let limbs = whole.limbs.iter().rev().map(|&limb| apply(at, limb)).collect();
            return Int { limbs, ..whole }.apply_with(at, LShr, spare.into()).resize(at, self.bits, false);
        }
        // For `clz` and `ctz`, a limb adds its count only if all limbs between it and the counted end are zero.
        let mut limbs = whole.limbs;
        if op == UnaryOp::Ctz {
            limbs.reverse();
        }
        let none = at.constant(Type::I64, 0);
        let total = limbs.into_iter().fold(none, |farther, limb| {
            let own = apply(at, limb);
            let (sum, empty) = (at.binary(Add, farther, own), at.test_with(Predicate::Eq, limb, 0));
            if op == UnaryOp::Popcount { sum } else { at.choose(empty, sum, own) }
        });
        let total = match op {
            UnaryOp::Clz => at.binary_with(Sub, total, spare.into()),
            _ => at.binary_with(UMin, total, self.bits.into()),
        };
        Int::of(at, total).resize(at, self.bits, false)
    }

    /// A minimum, a maximum or a saturating sum or difference.
    pub fn bounded(&self, at: &mut Cursor, op: BinaryOp, other: &Int) -> Int {
        if self.is_legal() {
            return self.apply(at, op, other);
        }
        let (wrapping, signed) = match op {
            SAddSat => (Add, true),
            UAddSat => (Add, false),
            SSubSat => (Sub, true),
            USubSat => (Sub, false),
            _ => {
                let predicate = if matches!(op, SMin | SMax) { Predicate::SLt } else { Predicate::ULt };
                let less = self.test(at, predicate, other);
                return if matches!(op, SMin | UMin) {
                    self.if_else(at, less, other)
                } else {
                    other.if_else(at, less, self)
                };
            }
        };
        let (result, overflowed) = self.with_overflow(at, wrapping, signed, other);
        let (lowest, highest) = Int::range(at, self.bits, signed);
        let falls = if signed {
            self.test_with(at, Predicate::SLt, 0)
        } else {
            at.constant(Type::Bool, (op == USubSat).into())
        };
        lowest.if_else(at, falls, &highest).if_else(at, overflowed, &result)
    }

    /// The lowest and the highest value.
    fn range(at: &mut Cursor, bits: u32, signed: bool) -> (Int, Int) {
        let highest = Int::constant(at, bits, -1).apply_with(at, LShr, signed.into());
        (highest.apply_with(at, Xor, -1), highest)
    }

    /// `Add`, `Sub` or `Mul`, and whether it overflowed.
    pub fn with_overflow(&self, at: &mut Cursor, op: BinaryOp, signed: bool, other: &Int) -> (Int, Value) {
        let result = self.apply(at, op, other);
        let overflowed = match (op, signed) {
            (Add, false) => result.test(at, Predicate::ULt, self),
            (Sub, false) => self.test(at, Predicate::ULt, other),
            (Add | Sub, true) => {
                let fell = result.test(at, Predicate::SLt, self);
                let should_fall = other.test_with(at, if op == Add { Predicate::SLt } else { Predicate::SGt }, 0);
                at.binary(Xor, fell, should_fall)
            }
            _ if self.is_legal() => {
                let high = self.apply(at, if signed { SMulHi } else { UMulHi }, other);
                let top = (self.bits - 1).into();
                let expected = if signed { result.apply_with(at, AShr, top) } else { Int::constant(at, self.bits, 0) };
                high.test(at, Predicate::Ne, &expected)
            }
            _ => {
                let [a, b, wrapped] = [self, other, &result].map(|value| value.resize(at, 2 * self.bits, signed));
                a.apply(at, Mul, &b).test(at, Predicate::Ne, &wrapped)
            }
        };
        (result, overflowed)
    }

    pub fn funnel(&self, at: &mut Cursor, op: TernaryOp, low: &Int, count: &Int) -> Int {
        if self.is_legal() {
            let result = at.op(Op::Ternary(op), &[self, low, count].map(|value| value.limbs[0]), limb_type(self.bits));
            return Int::of(at, result);
        }
        let width = i64::from(self.bits);
        let [high, low, count] = [self, low, count].map(|value| value.resize(at, 2 * self.bits, false));
        let both = high.apply_with(at, Shl, width).apply(at, Or, &low);
        let count = match self.bits.is_power_of_two() {
            true => count.apply_with(at, And, width - 1),
            false => count.apply_with(at, URem, width),
        };
        let shifted = match op {
            TernaryOp::FunnelLeft => both.apply(at, Shl, &count).apply_with(at, LShr, width),
            _ => both.apply(at, LShr, &count),
        };
        shifted.resize(at, self.bits, false)
    }

    pub fn to_float(&self, at: &mut Cursor, ty: Type, signed: bool) -> Value {
        if self.bits <= 64 {
            let value = self.to(at, limb_type(self.bits.max(8)), signed);
            return at.convert(if signed { Conversion::SignedToFloat } else { Conversion::UnsignedToFloat }, value, ty);
        }
        if signed {
            let negative = self.test_with(at, Predicate::SLt, 0);
            let size = self.negated_if(at, negative).to_float(at, ty, false);
            let negated = at.op(Op::Unary(UnaryOp::FNeg), &[size], ty);
            return at.choose(negative, negated, size);
        }
        // The top 64 bits, with the lowest set if any below it is, round as the whole number does.
        let (zeros, excess) = (self.unary(at, UnaryOp::Clz).limbs[0], at.constant(Type::I64, (self.bits - 64).into()));
        let dropped = at.binary(USubSat, excess, zeros);
        let count = Int::of(at, dropped).resize(at, self.bits, false);
        let top = self.apply(at, LShr, &count);
        let inexact = top.apply(at, Shl, &count).test(at, Predicate::Ne, self);
        let sticky = at.convert(Conversion::ZExt, inexact, Type::I64);
        let top = at.binary(Or, top.limbs[0], sticky);
        let top = at.convert(Conversion::UnsignedToFloat, top, ty);

        let exponent = at.binary_with(UMin, dropped, 1024);
        let scale = Int::of(at, exponent).apply_with(at, Add, 1023).apply_with(at, Shl, 52).limbs[0];
        let scale = at.convert(Conversion::Bits, scale, Type::F64);
        let scale = at.convert(Conversion::Float, scale, ty);
        at.binary(FMul, top, scale)
    }

    /// Truncates. Out of range, the result is unspecified.
    pub fn from_float(at: &mut Cursor, value: Value, bits: u32, signed: bool) -> Int {
        if bits <= 64 {
            let conversion = if signed { Conversion::FloatToSigned } else { Conversion::FloatToUnsigned };
            let whole = at.convert(conversion, value, limb_type(bits.max(8)));
            return Int::of(at, whole).resize(at, bits, false);
        }
        let double = at.convert(Conversion::Float, value, Type::F64);
        let raw = at.convert(Conversion::Bits, double, Type::I64);
        let raw = Int::of(at, raw);
        let exponent = raw.apply_with(at, LShr, 52).apply_with(at, And, 0x7ff).apply_with(at, Sub, 1023);
        let mantissa = raw.apply_with(at, And, (1 << 52) - 1).apply_with(at, Or, 1 << 52).resize(at, bits + 64, false);
        let count = exponent.resize(at, bits + 64, false);
        let size = mantissa.apply(at, Shl, &count).apply_with(at, LShr, 52).resize(at, bits, false);
        let (below_one, negative) = (exponent.test_with(at, Predicate::SLt, 0), raw.test_with(at, Predicate::SLt, 0));
        Int::constant(at, bits, 0).if_else(at, below_one, &size).negated_if(at, negative)
    }

    /// Truncates and clamps. NaN gives zero.
    pub fn from_float_saturated(at: &mut Cursor, value: Value, bits: u32, signed: bool) -> Int {
        let value = if at.ty(value) == Type::F16 { at.convert(Conversion::Float, value, Type::F32) } else { value };
        let limit = 2_f64.powi((bits - u32::from(signed)) as i32);
        let (lowest, highest) = Int::range(at, bits, signed);
        let mut result = Int::from_float(at, value, bits, signed);
        for (predicate, bound, clamped) in [
            (Predicate::FOLe, if signed { -limit } else { 0.0 }, lowest),
            (Predicate::FOGe, limit, highest),
            (Predicate::FUnordered, 0.0, Int::constant(at, bits, 0)),
        ] {
            let bound = if at.ty(value) == Type::F32 { (bound as f32).to_bits().into() } else { bound.to_bits() };
            let outside = at.test_with(predicate, value, bound);
            result = clamped.if_else(at, outside, &result);
        }
        result
    }
}
