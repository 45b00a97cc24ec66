//! Integer division of vectors, which x86 lacks, done exactly in floating point.

use super::Writer;
use crate::emit::V;
use crate::gen_ir::{BinaryOp, Conversion, Predicate, Type};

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
        self.either(Some(small), narrow, by_lane)[0]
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
