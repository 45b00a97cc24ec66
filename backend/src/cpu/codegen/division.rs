//! Integer division of vectors, which CPUs lack: exactly in floating point, or by a reciprocal.

use super::Writer;
use crate::emit::V;
use crate::gen_ir::{BinaryOp, Conversion, Predicate, Type, UnaryOp};

impl Writer<'_> {
    /// The divisor is a scalar where it is uniform.
    pub(super) fn divide(&self, op: BinaryOp, dividend: V, divisor: V) -> V {
        let b = self.b;
        if dividend.ty().bits() < 64 {
            return self.divide_small(op, dividend, divisor);
        }
        // Most 64-bit divisions are of ids and sizes.
        let both = b.or(dividend, self.widened(divisor));
        let small = self.all(b.compare_with(Predicate::Eq, b.lshr(both, both.ty().int(31)), 0));
        let narrow = || {
            let [dividend, divisor] = [dividend, divisor].map(|value| b.trunc(value, b.int_type(32)));
            let op = if matches!(op, BinaryOp::SDiv | BinaryOp::UDiv) { BinaryOp::SDiv } else { BinaryOp::SRem };
            vec![b.zext(self.divide_small(op, dividend, divisor), b.int_type(64))]
        };
        let by_lane = || {
            let (dividends, divisors) = (self.spill(0, dividend), self.spill(1, divisor));
            let results = self.buffer(2, dividend.ty().bytes());
            self.each_lane(Some(self.every_lane()), |lane| {
                let result = b.binary(op, self.read_lane(dividends, lane), self.read_lane(divisors, lane));
                b.store(b.offset(results, lane, 8), result);
            });
            vec![b.load(dividend.ty(), results).aligned(8)]
        };
        let wide =
            || if divisor.lanes() == 0 { vec![self.divide_by_reciprocal(op, dividend, divisor)] } else { by_lane() };
        self.either(Some(small), narrow, wide)[0]
    }

    /// Barrett's method, for 64-bit lanes and one divisor. The estimate of the quotient is at most one too small.
    fn divide_by_reciprocal(&self, op: BinaryOp, dividend: V, divisor: V) -> V {
        let (b, signed) = (self.b, matches!(op, BinaryOp::SDiv | BinaryOp::SRem));
        let [x, y] = [dividend, divisor].map(|value| if signed { b.unary(UnaryOp::Abs, value) } else { value });
        let (reciprocal, y) = (self.widened(b.binary(BinaryOp::UDiv, b.i64(-1), y)), self.widened(y));
        let quotient = self.multiply_wide(x, reciprocal).1;
        let rest = b.sub(x, b.mul(quotient, y));
        let is_short = b.compare(Predicate::UGe, rest, y);
        let (magnitude, sign) = match op {
            BinaryOp::SRem | BinaryOp::URem => (b.select(is_short, b.sub(rest, y), rest), dividend),
            _ => (b.select(is_short, b.add(quotient, x.ty().int(1)), quotient), b.xor(dividend, self.widened(divisor))),
        };
        let negated = || b.select(b.compare_with(Predicate::SLt, sign, 0), b.sub(x.ty().zero(), magnitude), magnitude);
        if signed { negated() } else { magnitude }
    }

    fn widened(&self, value: V) -> V {
        if value.lanes() == 0 { self.b.splat(value, self.width) } else { value }
    }

    fn divide_small(&self, op: BinaryOp, dividend: V, divisor: V) -> V {
        let (b, element) = (self.b, dividend.ty().element());
        let signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
        let float = b.ty(if element.bits() == 32 { Type::F64 } else { Type::F32 });
        let to_float = if signed { Conversion::SignedToFloat } else { Conversion::UnsignedToFloat };
        let [x, y] = [dividend, divisor].map(|value| b.convert(to_float, value, float));
        let quotient = if y.lanes() == 0 {
            // Half a unit more keeps the product further from any integer than its rounding errors reach.
            let half = if signed { b.binary(BinaryOp::CopySign, x.ty().float(0.5), x) } else { x.ty().float(0.5) };
            b.fmul(b.fadd(x, half), self.widened(b.fdiv(float.float(1.0), y)))
        } else {
            b.fdiv(x, y)
        };
        let from_float =
            if signed || element.bits() < 32 { Conversion::FloatToSigned } else { Conversion::FloatToUnsigned };
        let quotient = b.resize(b.convert(from_float, quotient, b.int_type(32)), element, signed);
        match op {
            BinaryOp::SDiv | BinaryOp::UDiv => quotient,
            _ => b.sub(dividend, b.mul(quotient, self.widened(divisor))),
        }
    }
}
