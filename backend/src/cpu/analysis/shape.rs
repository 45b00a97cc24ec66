//! Shapes: how a value differs between the lanes of a SIMD thread, and what each operation does to that.
//!
//! An affine value is computed for lane 0 alone, by the scalar form of its operation. So only operations whose
//! operands are all affine may give an affine result.

use crate::gen_ir::{BinaryOp, Conversion, Op, Predicate, TernaryOp, Type, UnaryOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Lane `n` holds lane 0's value plus `n * stride`, wrapping. Lane 0's value ends in `zeros` zero bits.
    Affine {
        stride: i64,
        zeros: u32,
    },
    /// Usually affine with this stride, as a clamped index is. Only a test at run time can tell.
    Likely(i64),
    /// The values of an aligned affine shape with this stride, with the lane number XORed by a uniform value.
    Permuted(i64),
    /// Usually a little above lane 0's value, as an id that has been halved or resampled is.
    Near,
    /// Never above this, as an index into a small table is.
    AtMost(u32),
    Varying,
}

use Shape::*;

/// A table of up to this size is looked up in registers.
pub const SMALL_TABLE_BYTES: u32 = 1024;

impl Shape {
    pub const UNIFORM: Shape = Shape::uniform(0);

    const fn uniform(zeros: u32) -> Shape {
        Affine { stride: 0, zeros }
    }

    pub fn constant(bits: u64) -> Shape {
        Shape::uniform(bits.trailing_zeros())
    }

    pub fn is_uniform(self) -> bool {
        self.stride() == Some(0)
    }

    pub fn is_affine(self) -> bool {
        self.stride().is_some()
    }

    pub fn stride(self) -> Option<i64> {
        if let Affine { stride, .. } = self { Some(stride) } else { None }
    }

    /// The stride, certain or not.
    pub fn hint(self) -> Option<i64> {
        if let Affine { stride, .. } | Likely(stride) = self { Some(stride) } else { None }
    }

    /// The most exact shape that covers both.
    pub fn meet(self, other: Shape) -> Shape {
        match (self, other) {
            _ if self == other => self,
            (Affine { stride, zeros }, Affine { stride: same, zeros: others }) if stride == same => {
                Affine { stride, zeros: zeros.min(others) }
            }
            _ if self.is_near() && other.is_near() && (self == Near || other == Near) => Near,
            _ => likely(self.hint().filter(|&stride| other.hint() == Some(stride))),
        }
    }

    fn is_near(self) -> bool {
        self == Near || self.hint().is_some_and(|stride| (0..=16).contains(&stride))
    }

    fn zeros(self) -> u32 {
        if let Affine { zeros, .. } = self { zeros } else { 0 }
    }

    fn doubted(self) -> Shape {
        likely(self.hint())
    }

    fn wrapped(self, ty: Type) -> Shape {
        match self {
            Affine { stride, .. } if ty == Type::Bool && stride % 2 != 0 => Varying,
            Affine { stride, zeros } => Affine { stride: ty.signed(stride as u64), zeros: zeros.min(64) },
            Likely(stride) => Likely(ty.signed(stride as u64)),
            AtMost(bound) if ty == Type::Bool || bound > SMALL_TABLE_BYTES => Varying,
            Permuted(stride) if ty.bits() < 32 || stride > 1 << 16 => Varying,
            other => other,
        }
    }

    fn scaled(self, factor: i64) -> Shape {
        match self {
            Affine { stride, zeros } => {
                Affine { stride: stride.wrapping_mul(factor), zeros: zeros + factor.trailing_zeros() }
            }
            Likely(stride) => Likely(stride.wrapping_mul(factor)),
            Near if (1..=16).contains(&factor) => Near,
            AtMost(bound) if (1..=256).contains(&factor) => AtMost(bound * factor as u32),
            Permuted(stride) if (1..=256).contains(&factor) && factor.count_ones() == 1 => Permuted(stride * factor),
            _ => Varying,
        }
    }
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.stride() {
            Some(0) => write!(f, "uniform"),
            Some(stride) => write!(f, "stride {stride}"),
            None => f.write_str(&format!("{self:?}").to_lowercase()),
        }
    }
}

fn likely(stride: Option<i64>) -> Shape {
    stride.map_or(Varying, Likely)
}

/// The shape of a value that each lane takes from one of two, nearly always the same one.
fn either(a: Shape, b: Shape) -> Shape {
    match (a.hint(), b.hint()) {
        (Some(0), stride) | (stride, Some(0)) => likely(stride),
        _ => a.meet(b).doubted(),
    }
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub shape: Shape,
    pub ty: Type,
    pub constant: Option<u64>,
}

/// The rules for pure operations at one SIMD width.
pub struct Rules {
    pub width: u32,
}

impl Rules {
    pub fn apply(&self, op: Op, args: &[Operand], ty: Type) -> Shape {
        let shape = match op {
            Op::Binary(op) => self.binary(op, args[0], args[1]),
            Op::Convert(conversion) => self.convert(conversion, args[0]),
            Op::Compare(predicate) => self.compare(predicate, args[0], args[1]),
            Op::Offset { scale } => self.add(args[0].shape, self.extended(args[1], Type::I64).scaled(scale)),
            Op::Select if args[0].shape.is_uniform() => args[1].shape.meet(args[2].shape),
            Op::Select if args[0].shape == Likely(0) => either(args[1].shape, args[2].shape),
            Op::Unary(UnaryOp::Abs | UnaryOp::Floor | UnaryOp::Rint | UnaryOp::Trunc) => args[0].shape.doubted(),
            _ => Varying,
        };
        match shape {
            Affine { .. } => shape.wrapped(ty),
            _ if args.iter().all(|arg| arg.shape.is_uniform()) => Shape::UNIFORM,
            Varying if args.iter().all(|arg| arg.shape.hint() == Some(0)) => Likely(0),
            Varying => irregular(op, args).wrapped(ty),
            _ => shape.wrapped(ty),
        }
    }

    /// How many low bits it takes to hold the distance from the first lane to the last.
    fn span_bits(&self, stride: i64) -> u32 {
        64 - stride.unsigned_abs().saturating_mul(u64::from(self.width - 1)).leading_zeros()
    }

    /// For an affine value whose lanes differ only in low bits that are zero in lane 0, the number of those bits.
    fn lane_bits(&self, value: Operand) -> Option<u32> {
        let bits = self.span_bits(value.shape.stride().filter(|&stride| stride >= 0)?);
        (bits <= value.shape.zeros() && bits < value.ty.bits()).then_some(bits)
    }

    fn add(&self, a: Shape, b: Shape) -> Shape {
        match (a, b) {
            (Affine { stride, zeros }, Affine { stride: other, zeros: others }) => {
                Affine { stride: stride.wrapping_add(other), zeros: zeros.min(others) }
            }
            (Permuted(stride), Affine { stride: 0, zeros }) | (Affine { stride: 0, zeros }, Permuted(stride))
                if zeros >= self.span_bits(stride) =>
            {
                Permuted(stride)
            }
            _ => likely(a.hint().zip(b.hint()).map(|(a, b)| a.wrapping_add(b))),
        }
    }

    fn extended(&self, value: Operand, to: Type) -> Shape {
        let exact = value.ty == to || self.lane_bits(value).is_some() || matches!(value.shape, Permuted(_));
        if exact { value.shape } else { value.shape.doubted() }
    }

    fn convert(&self, conversion: Conversion, value: Operand) -> Shape {
        match conversion {
            Conversion::Trunc | Conversion::Space => value.shape,
            Conversion::ZExt | Conversion::SExt => self.extended(value, Type::I64),
            // A float is affine only when it is uniform, but the hint survives a round trip through one.
            _ => value.shape.doubted(),
        }
    }

    fn compare(&self, predicate: Predicate, a: Operand, b: Operand) -> Shape {
        use Predicate::*;
        let (value, bound, excludes_bound) = match b.shape.is_uniform() {
            true => (a, b, matches!(predicate, SLt | ULt | SGe | UGe)),
            false => (b, a, matches!(predicate, SGt | UGt | SLe | ULe)),
        };
        let edge_zeros = match predicate {
            _ if excludes_bound => bound.shape.zeros(),
            Eq | Ne => 0,
            _ => bound.constant.map_or(0, u64::trailing_ones),
        };
        match self.lane_bits(value) {
            Some(bits) if bound.shape.is_uniform() && edge_zeros >= bits => Shape::UNIFORM,
            _ => likely(a.shape.hint().and(b.shape.hint()).map(|_| 0)),
        }
    }

    fn binary(&self, op: BinaryOp, mut a: Operand, mut b: Operand) -> Shape {
        use BinaryOp::*;
        if matches!(op, Mul | And | Or | Xor) && (a.constant.is_some() || !b.shape.is_uniform()) {
            (a, b) = (b, a);
        }
        let shift = b.constant.filter(|&bits| bits < u64::from(a.ty.bits()));
        match (op, b.constant, shift) {
            (Add, ..) => self.add(a.shape, b.shape),
            (Sub, ..) => self.add(a.shape, b.shape.scaled(-1)),
            (FAdd, ..) => self.add(a.shape, b.shape).doubted(),
            (FSub, ..) => self.add(a.shape, b.shape.scaled(-1)).doubted(),
            (Mul, Some(factor), _) => a.shape.scaled(b.ty.signed(factor)),
            (Shl, _, Some(shift)) => a.shape.scaled(1 << shift),
            (Mul, ..) if a.shape.is_uniform() && b.shape.is_uniform() => {
                Shape::uniform(a.shape.zeros() + b.shape.zeros())
            }
            (LShr | AShr, _, Some(shift)) => self.shifted_right(a, shift as u32),
            (SMin | SMax | UMin | UMax | FMin | FMax, ..) => either(a.shape, b.shape),
            _ if !b.shape.is_uniform() || a.ty == Type::Bool => Varying,
            (And, ..) => self.and(a, b),
            (Or | Xor, ..) => self.or(op, a, b),
            (SDiv | UDiv | SRem | URem | LShr | AShr, ..) => self.divided(op, a, b),
            _ => Varying,
        }
    }

    fn shifted_right(&self, value: Operand, shift: u32) -> Shape {
        let Some(stride) = value.shape.hint() else { return Varying };
        let stride = match stride {
            _ if stride.trailing_zeros() >= shift => stride >> shift,
            _ if self.span_bits(stride) <= shift => 0,
            _ => return Varying,
        };
        let zeros = value.shape.zeros().saturating_sub(shift);
        if self.lane_bits(value).is_some() { Affine { stride, zeros } } else { Likely(stride) }
    }

    fn and(&self, value: Operand, mask: Operand) -> Shape {
        let Some(stride) = value.shape.hint() else { return Varying };
        let moving = 1_u64.checked_shl(self.span_bits(stride)).unwrap_or(0).wrapping_sub(1) & stride_bits(stride);
        let stride = match mask.constant {
            _ if mask.shape.zeros() >= self.span_bits(stride) => 0,
            Some(bits) if bits & moving == moving => stride,
            Some(_) => return Varying,
            None => return Likely(stride),
        };
        let zeros = value.shape.zeros().max(mask.shape.zeros());
        if self.lane_bits(value).is_some() { Affine { stride, zeros } } else { Likely(stride) }
    }

    fn or(&self, op: BinaryOp, value: Operand, other: Operand) -> Shape {
        let Some(stride) = value.shape.hint() else { return Varying };
        let clear = value.shape.zeros().min(stride.trailing_zeros());
        let below_lanes = other.constant.is_some_and(|bits| 64 - bits.leading_zeros() <= clear);
        let above_lanes = self.lane_bits(value).is_some_and(|bits| other.shape.zeros() >= bits);
        if value.shape.is_affine() && (below_lanes || above_lanes) {
            Affine { stride, zeros: value.shape.zeros().min(other.shape.zeros()) }
        } else if op == BinaryOp::Xor && other.constant == Some(other.ty.truncate(u64::MAX)) {
            self.add(value.shape.scaled(-1), Shape::UNIFORM)
        } else if op == BinaryOp::Xor && stride == 1 && self.lane_bits(value).is_some() {
            Permuted(1)
        } else {
            // LLVM writes a sum as `or` when it knows that the operands share no bit.
            likely((op == BinaryOp::Or).then_some(stride))
        }
    }

    fn divided(&self, op: BinaryOp, value: Operand, divisor: Operand) -> Shape {
        use BinaryOp::*;
        let Some(stride) = value.shape.hint() else { return Varying };
        let span = self.span_bits(stride);
        if divisor.constant.is_some_and(|bits| bits.checked_shr(span).unwrap_or(0) == 0) {
            return Varying;
        }
        let stride = if matches!(op, SRem | URem) { stride } else { 0 };
        let whole_threads =
            divisor.constant.is_some() && divisor.shape.zeros() >= span && self.lane_bits(value).is_some();
        match op {
            UDiv if whole_threads => Shape::UNIFORM,
            URem if whole_threads => Affine { stride, zeros: span },
            _ => Likely(stride),
        }
    }
}

/// What can still be said of a result that has no stride.
fn irregular(op: Op, args: &[Operand]) -> Shape {
    use BinaryOp::*;
    let constant = args.get(1).and_then(|arg| u32::try_from(arg.constant?).ok());
    let keeps_near = match op {
        Op::Binary(Add | Sub | And | Or | Xor | LShr | AShr | SDiv | UDiv | SRem | URem) => true,
        Op::Binary(SMin | SMax | UMin | UMax | FAdd | FSub | FMul | FDiv | FMin | FMax) => true,
        Op::Convert(_) | Op::Ternary(TernaryOp::Mad | TernaryOp::Fma) | Op::Select | Op::Compare(_) => true,
        Op::Unary(op) => matches!(op, UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Rint | UnaryOp::Trunc),
        _ => false,
    };
    match (op, args[0].shape, constant) {
        _ if keeps_near && args.iter().all(|arg| arg.shape.is_near()) => Near,
        (Op::Convert(Conversion::ZExt | Conversion::Trunc), AtMost(bound), _) => AtMost(bound),
        (Op::Convert(Conversion::ZExt), ..) if args[0].ty.bits() <= 8 => AtMost(args[0].ty.truncate(u64::MAX) as u32),
        (Op::Binary(And | UMin), _, Some(bound)) => AtMost(bound),
        (Op::Binary(URem), _, Some(divisor @ 1..)) => AtMost(divisor - 1),
        (Op::Binary(LShr), AtMost(bound), Some(shift @ ..32)) => AtMost(bound >> shift),
        (Op::Binary(LShr), _, Some(shift @ ..64)) => {
            u32::try_from(args[0].ty.truncate(u64::MAX) >> shift).map_or(Varying, AtMost)
        }
        _ => Varying,
    }
}

/// The bits that adding multiples of `stride` can change.
fn stride_bits(stride: i64) -> u64 {
    u64::MAX.checked_shl(stride.trailing_zeros()).unwrap_or(0)
}
