//! Evaluates integer operations on constants. Floating-point arithmetic is left to the targets.

use crate::gen_ir::{BinaryOp, Conversion, Predicate, Type};

/// `None` where the operation is not an integer one, or its result is unspecified.
pub fn binary(op: BinaryOp, ty: Type, a: u64, b: u64) -> Option<u64> {
    use BinaryOp::*;
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    let shift = (b < u64::from(ty.bits())).then_some(b);
    let bits = match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        SDiv => signed_a.checked_div(signed_b)? as u64,
        UDiv => a.checked_div(b)?,
        SRem => signed_a.checked_rem(signed_b)? as u64,
        URem => a.checked_rem(b)?,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << shift?,
        LShr => a >> shift?,
        AShr => (signed_a >> shift?) as u64,
        SMin => signed_a.min(signed_b) as u64,
        SMax => signed_a.max(signed_b) as u64,
        UMin => a.min(b),
        UMax => a.max(b),
        _ => return None,
    };
    Some(ty.truncate(bits))
}

pub fn compare(predicate: Predicate, ty: Type, a: u64, b: u64) -> Option<bool> {
    use Predicate::*;
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    Some(match predicate {
        Eq => a == b,
        Ne => a != b,
        SLt => signed_a < signed_b,
        SLe => signed_a <= signed_b,
        SGt => signed_a > signed_b,
        SGe => signed_a >= signed_b,
        ULt => a < b,
        ULe => a <= b,
        UGt => a > b,
        UGe => a >= b,
        _ => return None,
    })
}

/// The result's bits, before they are truncated to its type.
pub fn convert(conversion: Conversion, from: Type, bits: u64) -> Option<u64> {
    match conversion {
        Conversion::Trunc | Conversion::ZExt | Conversion::Bits => Some(bits),
        Conversion::SExt => Some(from.signed(bits) as u64),
        _ => None,
    }
}
