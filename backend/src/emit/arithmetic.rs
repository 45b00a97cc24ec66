//! Gen IR's arithmetic as target-independent LLVM IR, on scalars or vectors. Targets override what they do better.

use super::{Builder, Ty, V};
use crate::gen_ir::{BinaryOp, Conversion, Op, Predicate, TernaryOp, UnaryOp};

impl Builder<'_> {
    /// The constant of a scalar type that has these bits.
    pub fn constant(&self, ty: Ty, bits: u64) -> V {
        self.reinterpret(self.int_type(ty.bits()).int(bits as i64), ty)
    }

    /// Any operation that reads nothing but its operands. `result` is the type of one lane.
    pub fn arithmetic(&self, op: Op, args: &[V], result: Ty) -> V {
        match op {
            Op::Unary(op) => self.unary(op, args[0]),
            Op::Binary(op) => self.binary(op, args[0], args[1]),
            Op::Ternary(TernaryOp::Fma) => self.apply("llvm.fma", args),
            Op::Ternary(TernaryOp::Mad) => self.apply("llvm.fmuladd", args),
            Op::Ternary(TernaryOp::FunnelLeft) => self.apply("llvm.fshl", args),
            Op::Ternary(TernaryOp::FunnelRight) => self.apply("llvm.fshr", args),
            Op::Ternary(TernaryOp::DivideOr) => args[2],
            Op::Compare(predicate) => self.compare(predicate, args[0], args[1]),
            Op::Convert(conversion) => self.convert(conversion, args[0], result),
            Op::Select => self.select(args[0], args[1], args[2]),
            Op::Offset { scale } => self.offset(args[0], args[1], scale),
            _ => unreachable!("{op:?} is not arithmetic"),
        }
    }

    pub fn unary(&self, op: UnaryOp, value: V) -> V {
        use UnaryOp::*;
        let always_defined = |name| self.apply(name, &[value, self.int_type(1).zero()]);
        let call = |name| self.apply(name, &[value]);
        match op {
            Abs => always_defined("llvm.abs"),
            Clz => always_defined("llvm.ctlz"),
            Ctz => always_defined("llvm.cttz"),
            Popcount => call("llvm.ctpop"),
            ByteSwap if value.ty().bits() == 8 => value,
            ByteSwap => call("llvm.bswap"),
            BitReverse => call("llvm.bitreverse"),
            FNeg => self.fneg(value),
            FAbs => call("llvm.fabs"),
            Sqrt | QuickSqrt => call("llvm.sqrt"),
            Floor => call("llvm.floor"),
            Ceil => call("llvm.ceil"),
            Trunc => call("llvm.trunc"),
            Rint => call("llvm.rint"),
            Rsqrt => self.fdiv(value.ty().float(1.0), call("llvm.sqrt")),
        }
    }

    pub fn binary(&self, op: BinaryOp, a: V, b: V) -> V {
        use BinaryOp::*;
        let call = |name| self.apply(name, &[a, b]);
        match op {
            Add => self.add(a, b),
            Sub => self.sub(a, b),
            Mul => self.mul(a, b),
            SDiv | UDiv | SRem | URem => self.divide_safely(op, a, b),
            SMulHi | UMulHi => {
                let bits = a.ty().bits();
                let [wide_a, wide_b] = [a, b].map(|value| self.resize(value, self.int_type(2 * bits), op == SMulHi));
                self.trunc(self.lshr(self.mul(wide_a, wide_b), wide_a.ty().int(bits.into())), a.ty().element())
            }
            And => self.and(a, b),
            Or => self.or(a, b),
            Xor => self.xor(a, b),
            Shl => self.shl(a, b),
            LShr => self.lshr(a, b),
            AShr => self.ashr(a, b),
            SMin => call("llvm.smin"),
            SMax => call("llvm.smax"),
            UMin => call("llvm.umin"),
            UMax => call("llvm.umax"),
            SAddSat => call("llvm.sadd.sat"),
            UAddSat => call("llvm.uadd.sat"),
            SSubSat => call("llvm.ssub.sat"),
            USubSat => call("llvm.usub.sat"),
            DotSigned | DotUnsigned | DotMixed => unreachable!("each target has its own {op:?}"),
            FAdd => self.fadd(a, b),
            FSub => self.fsub(a, b),
            FMul => self.fmul(a, b),
            FDiv | QuickDiv => self.fdiv(a, b),
            FMin => call("llvm.minnum"),
            FMax => call("llvm.maxnum"),
            CopySign => call("llvm.copysign"),
            Exp2Or | Log2Or | SinOr | SqrtOr | EstimateOr => b,
        }
    }

    /// `binary` on integers that hold the operands' bits, as atomics do.
    pub fn binary_on_bits(&self, op: BinaryOp, a: V, b: V) -> V {
        match op {
            BinaryOp::FAdd | BinaryOp::FMin | BinaryOp::FMax => {
                self.as_int(self.binary(op, self.as_float(a), self.as_float(b)))
            }
            _ => self.binary(op, a, b),
        }
    }

    /// Divides by 1 in place of the divisors that could trap. The tests fold away for a constant.
    fn divide_safely(&self, op: BinaryOp, a: V, b: V) -> V {
        let b = if b.is_constant() { b } else { self.freeze(b) };
        let (one, is_zero) = (b.ty().int(1), self.compare_with(Predicate::Eq, b, 0));
        let is_minus_one = || self.compare_with(Predicate::Eq, b, -1);
        let signed_divisor = || self.select(self.or(is_zero, is_minus_one()), one, b);
        match op {
            BinaryOp::UDiv => self.udiv(a, self.select(is_zero, one, b)),
            BinaryOp::URem => self.urem(a, self.select(is_zero, one, b)),
            BinaryOp::SRem => self.srem(a, signed_divisor()),
            _ => self.sdiv(self.select(is_minus_one(), self.sub(a.ty().zero(), a), a), signed_divisor()),
        }
    }

    pub fn convert(&self, conversion: Conversion, value: V, to: Ty) -> V {
        match conversion {
            Conversion::Trunc => self.trunc(value, to),
            Conversion::ZExt => self.zext(value, to),
            Conversion::SExt => self.sext(value, to),
            Conversion::Float => self.float_cast(value, to),
            // Out of range, LLVM gives poison, which would spread to everything that depends on it.
            Conversion::FloatToSigned => self.freeze(self.float_to_signed(value, to)),
            Conversion::FloatToUnsigned => self.freeze(self.float_to_unsigned(value, to)),
            Conversion::SignedToFloat => self.signed_to_float(value, to),
            Conversion::UnsignedToFloat => self.unsigned_to_float(value, to),
            Conversion::Bits | Conversion::Space => self.reinterpret(value, to),
        }
    }

    /// The value that leaves any other unchanged under a sub-group reduction.
    pub fn identity(&self, op: BinaryOp, ty: Ty) -> V {
        let lowest = i64::MIN >> (64 - ty.bits());
        match op {
            BinaryOp::And | BinaryOp::UMin => ty.int(-1),
            BinaryOp::SMin => ty.int(!lowest),
            BinaryOp::SMax => ty.int(lowest),
            BinaryOp::Mul => ty.int(1),
            BinaryOp::FAdd => ty.float(-0.0),
            BinaryOp::FMul => ty.float(1.0),
            BinaryOp::FMin | BinaryOp::FMax => ty.float(f64::NAN),
            _ => ty.zero(),
        }
    }
}
