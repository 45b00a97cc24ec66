//! Which operand and result types each operation takes: the comments of `op.rs`, as code for the verifier.

use super::Type::{Bool, F32, I32, I64, Ptr};
use super::{
    AtomicOp, BinaryOp, Conversion, MAX_MESSAGE, Note, Op, Predicate, Region, Space, Special, SubGroupOp, TernaryOp,
    Type, UnaryOp,
};

/// Whether `op` turns `args` into `results`. The Unit's tables decide the types of calls and of `printf`.
pub fn accepts(op: Op, args: &[Type], results: &[Type]) -> bool {
    match (op, args, results) {
        (Op::Unary(op), &[a], &[r]) => a == r && unary_takes(op, r),
        (Op::Binary(op), &[a, b], &[r]) => [a, b] == [r; 2] && binary_takes(op, r),
        (Op::Ternary(op), &[a, b, c], &[r]) => [a, b, c] == [r; 3] && ternary_takes(op, r),
        (Op::Compare(predicate), &[a, b], [Bool]) => a == b && a.is_float() == compares_floats(predicate),
        (Op::Convert(conversion), &[from], &[to]) => converts(conversion, from, to),
        (Op::Select, &[Bool, a, b], &[r]) => [a, b] == [r; 2],
        (Op::Offset { .. }, &[base @ Ptr(_), I32 | I64], &[r]) => base == r,
        (Op::InSpace(Space::Private | Space::Local | Space::Global), [Ptr(Space::Generic)], [Bool]) => true,
        (Op::Special(special), [], &[r]) => special_type(special) == Some(r),
        (Op::Arg { .. }, [], &[r]) => r != Bool,
        (Op::Base(Region::Args | Region::Data), [], [Ptr(Space::Constant)])
        | (Op::Base(Region::Data), [], [Ptr(Space::Global)])
        | (Op::Base(Region::Local), [], [Ptr(Space::Local)])
        | (Op::Slot(_), [], [Ptr(Space::Private)]) => true,
        (Op::Load(_), [Ptr(_)], values) | (Op::Store(_), [Ptr(_), values @ ..], []) => is_message(values),
        (Op::Atomic(op, _), [Ptr(_), values @ ..], _) => is_atomic(op, values, results),
        (Op::FilterOr, [Ptr(Space::Global), I32, F32, F32, F32, F32, F32, F32], [F32, F32, F32, F32]) => true,
        (Op::Fence(_) | Op::Barrier | Op::SubGroup(SubGroupOp::Barrier), [], []) => true,
        (Op::Clock(_), [], [I64]) | (Op::Probe(..), [], []) => true,
        (Op::SubGroup(SubGroupOp::Shuffle), &[a, I32], &[r]) => a == r,
        (Op::SubGroup(SubGroupOp::Ballot), [Bool], [I32]) => true,
        (Op::SubGroup(SubGroupOp::Reduce(op) | SubGroupOp::Scan(op)), &[a], &[r]) => {
            a == r && binary_takes(op, r) && combines_lanes(op)
        }
        (Op::Note(Note::Object(_)), &[a @ Ptr(_)], &[r]) | (Op::Note(Note::Copied), &[a], &[r]) => a == r,
        (Op::Note(Note::Unset(_)), [I64], [_])
        | (Op::Note(Note::Read), [_, ..], [])
        | (Op::Note(Note::Declare), [Ptr(Space::Private)], [])
        | (Op::Note(Note::Use), [_], [])
        | (Op::Note(Note::Barrier | Note::SubGroupBarrier | Note::Fence), [I32], [])
        | (Op::Note(Note::ReadTexel | Note::WriteTexel), [Ptr(Space::Constant), I32, I32, I32], []) => true,
        (Op::Printf { .. }, _, []) | (Op::Call(_), _, _) => true,
        _ => false,
    }
}

fn is_integer(ty: Type) -> bool {
    ty.is_int() && ty != Bool
}

fn unary_takes(op: UnaryOp, ty: Type) -> bool {
    use UnaryOp::*;
    match op {
        Abs | Clz | Ctz | Popcount | ByteSwap | BitReverse => is_integer(ty),
        FNeg | FAbs | Sqrt | Floor | Ceil | Trunc | Rint => ty.is_float(),
        Rsqrt | QuickSqrt => ty == F32,
    }
}

fn binary_takes(op: BinaryOp, ty: Type) -> bool {
    use BinaryOp::*;
    match op {
        And | Or | Xor => ty.is_int(),
        FAdd | FSub | FMul | FDiv | FMin | FMax | CopySign => ty.is_float(),
        Exp2Or | Log2Or | SinOr | SqrtOr | EstimateOr | QuickDiv => ty == Type::F32,
        DotSigned | DotUnsigned | DotMixed => ty == I32,
        _ => is_integer(ty),
    }
}

fn ternary_takes(op: TernaryOp, ty: Type) -> bool {
    match op {
        TernaryOp::Fma | TernaryOp::Mad => ty.is_float(),
        TernaryOp::FunnelLeft | TernaryOp::FunnelRight => is_integer(ty),
        TernaryOp::DivideOr => ty == Type::F32,
    }
}

fn combines_lanes(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Add | FAdd | Mul | FMul | And | Or | Xor | SMin | SMax | UMin | UMax | FMin | FMax)
}

fn compares_floats(predicate: Predicate) -> bool {
    use Predicate::*;
    !matches!(predicate, Eq | Ne | SLt | SLe | SGt | SGe | ULt | ULe | UGt | UGe)
}

fn converts(conversion: Conversion, from: Type, to: Type) -> bool {
    use Conversion as C;
    match conversion {
        C::Trunc => from.is_int() && to.is_int() && from.bits() > to.bits(),
        C::ZExt | C::SExt => converts(C::Trunc, to, from),
        C::Float => from.is_float() && to.is_float() && from != to,
        C::FloatToSigned | C::FloatToUnsigned => from.is_float() && to.is_int(),
        C::SignedToFloat | C::UnsignedToFloat => from.is_int() && to.is_float(),
        C::Bits => from != to && from.bits() == to.bits() && (from.is_int() || to.is_int()),
        C::Space => match (from.space(), to.space()) {
            (Some(Space::Global), Some(Space::Constant)) | (Some(Space::Constant), Some(Space::Global)) => true,
            (Some(from), Some(to)) => (from == Space::Generic) != (to == Space::Generic),
            _ => false,
        },
    }
}

fn special_type(special: Special) -> Option<Type> {
    use Special::*;
    let exists = match special {
        GlobalId(dim)
        | LocalId(dim)
        | GroupId(dim)
        | GlobalSize(dim)
        | GlobalOffset(dim)
        | LocalSize(dim)
        | EnqueuedLocalSize(dim)
        | GroupCount(dim) => dim < 3,
        WorkDim | SubGroupWidth | SubGroupId | Lane | HasFma => true,
    };
    exists.then(|| special.ty())
}

fn is_message(values: &[Type]) -> bool {
    (1..=MAX_MESSAGE).contains(&values.len()) && values.iter().all(|&ty| ty == values[0] && ty != Bool)
}

fn is_atomic(op: AtomicOp, values: &[Type], results: &[Type]) -> bool {
    use AtomicOp::*;
    match (op, values, results) {
        (Load, [], &[ty]) | (Store, &[ty], []) => ty.bits() >= 16,
        (Exchange, &[a], &[r]) => a == r && r.bits() >= 16,
        (CompareExchange, &[a, b], &[r]) => [a, b] == [r; 2] && r.bits() >= 16,
        (Add | Sub | And | Or | Xor | SMin | SMax | UMin | UMax, &[a], &[r @ (I32 | I64)]) => a == r,
        (FAdd | FMin | FMax, &[a], &[r]) => a == r && r.is_float(),
        _ => false,
    }
}
