//! Integers of any width, held in Gen's types.
//!
//! Up to 64 bits, an integer has one limb of the next legal width. A wider one has `I64` limbs, lowest first. Bits
//! above the width are always zero. On a legal width, each operation here is a single instruction.

use smallvec::smallvec;

use crate::gen_ir::BinaryOp::{self, *};
use crate::gen_ir::{Conversion, Cursor, Op, Predicate, TernaryOp, Type, Value, Values};

#[derive(Clone)]
pub struct Int {
    pub bits: u32,
    pub limbs: Values,
}

pub fn limb_type(bits: u32) -> Type {
    Type::int(if bits == 1 { 1 } else { bits.next_power_of_two().clamp(8, 64) }).expect("the width is legal")
}

impl Int {
    /// A value of one of Gen's own integer types.
    pub fn of(at: &Cursor, value: Value) -> Int {
        Int { bits: at.ty(value).bits(), limbs: smallvec![value] }
    }

    /// The sign-extended `value`.
    pub fn constant(at: &mut Cursor, bits: u32, value: i64) -> Int {
        let word = |limb| if limb == 0 { value } else { value >> 63 } as u64;
        let limb =
            |limb: u32| at.constant(limb_type(bits), word(limb) & (u64::MAX >> (64 - (bits - 64 * limb).min(64))));
        Int { bits, limbs: (0..bits.div_ceil(64)).map(limb).collect() }
    }

    /// Whether Gen's arithmetic takes it as it is.
    pub fn is_legal(&self) -> bool {
        matches!(self.bits, 8 | 16 | 32 | 64)
    }

    /// The bits that the limbs hold above the width.
    pub fn spare_bits(&self) -> u32 {
        self.limbs.len() as u32 * limb_type(self.bits).bits() - self.bits
    }

    fn with_top(mut self, change: impl FnOnce(Value, u64) -> Value) -> Int {
        let (spare, top) = (self.spare_bits(), self.limbs.len() - 1);
        if spare != 0 {
            self.limbs[top] = change(self.limbs[top], spare.into());
        }
        self
    }

    fn cleaned(self, at: &mut Cursor) -> Int {
        let ones = limb_type(self.bits).truncate(u64::MAX);
        self.with_top(|top, spare| at.binary_with(And, top, ones >> spare))
    }

    pub fn resize(&self, at: &mut Cursor, bits: u32, signed: bool) -> Int {
        if bits == self.bits {
            return self.clone();
        }
        let (ty, extends_sign) = (limb_type(bits), signed && bits > self.bits);
        let mut source = self.clone();
        if extends_sign {
            source = source.with_top(|top, spare| {
                let raised = at.binary_with(Shl, top, spare);
                at.binary_with(AShr, raised, spare)
            });
        }
        let mut limbs = source.limbs;
        let conversion = match (ty.bits() < at.ty(limbs[0]).bits(), extends_sign) {
            (true, _) => Conversion::Trunc,
            (_, true) => Conversion::SExt,
            _ => Conversion::ZExt,
        };
        limbs[0] = at.convert(conversion, limbs[0], ty);
        let count = bits.div_ceil(64) as usize;
        let needs_sign = extends_sign && count > limbs.len();
        let fill = if needs_sign { at.binary_with(AShr, limbs[limbs.len() - 1], 63) } else { at.constant(ty, 0) };
        limbs.resize(count, fill);
        Int { bits, limbs }.cleaned(at)
    }

    /// The low bits, as one of Gen's own types.
    pub fn to(&self, at: &mut Cursor, ty: Type, signed: bool) -> Value {
        self.resize(at, ty.bits(), signed).limbs[0]
    }

    /// The same value, in a width that fills its limbs and is not `Bool`.
    fn filled(&self, at: &mut Cursor, signed: bool) -> Int {
        self.resize(at, (self.bits + self.spare_bits()).max(8), signed)
    }

    /// One of LLVM's thirteen integer instructions.
    pub fn apply(&self, at: &mut Cursor, op: BinaryOp, other: &Int) -> Int {
        if self.is_legal() || matches!(op, And | Or | Xor) {
            let limbs = self.limbs.iter().zip(&other.limbs).map(|(&a, &b)| at.binary(op, a, b)).collect();
            return Int { bits: self.bits, limbs };
        }
        if !self.bits.is_multiple_of(64) {
            let a = self.filled(at, matches!(op, SDiv | SRem | AShr));
            let b = other.filled(at, matches!(op, SDiv | SRem));
            return a.apply(at, op, &b).resize(at, self.bits, false);
        }
        let limbs = match op {
            Add | Sub => carry_chain(at, op, &self.limbs, &other.limbs),
            Mul => multiply(at, &self.limbs, &other.limbs),
            Shl | LShr | AShr => shift(at, op, &self.limbs, other.limbs[0]),
            _ => return self.divide(at, op, other),
        };
        Int { bits: self.bits, limbs }
    }

    pub fn apply_with(&self, at: &mut Cursor, op: BinaryOp, value: i64) -> Int {
        let other = Int::constant(at, self.bits, value);
        self.apply(at, op, &other)
    }

    pub fn test(&self, at: &mut Cursor, predicate: Predicate, other: &Int) -> Value {
        use Predicate::*;
        let signed = matches!(predicate, SLt | SLe | SGt | SGe);
        let (a, b) = (self.filled(at, signed).limbs, other.filled(at, signed).limbs);
        let unsigned = match predicate {
            SLt => ULt,
            SLe => ULe,
            SGt => UGt,
            SGe => UGe,
            other => other,
        };
        // A comparison is decided by the highest limbs that differ. Only the top limb is compared as signed.
        let test = |at: &mut Cursor, i: usize| at.test(if i + 1 == a.len() { predicate } else { unsigned }, a[i], b[i]);
        let lowest = test(at, 0);
        (1..a.len()).fold(lowest, |lower, i| {
            let (equal, own) = (at.test(Eq, a[i], b[i]), test(at, i));
            at.choose(equal, lower, own)
        })
    }

    pub fn test_with(&self, at: &mut Cursor, predicate: Predicate, value: i64) -> Value {
        let other = Int::constant(at, self.bits, value);
        self.test(at, predicate, &other)
    }

    /// A select between two integers: `self` where the condition holds.
    pub fn if_else(&self, at: &mut Cursor, condition: Value, other: &Int) -> Int {
        Int { bits: self.bits, limbs: at.choose_all(condition, &self.limbs, &other.limbs) }
    }

    pub fn negated_if(&self, at: &mut Cursor, condition: Value) -> Int {
        Int::constant(at, self.bits, 0).apply(at, Sub, self).if_else(at, condition, self)
    }

    fn divide(&self, at: &mut Cursor, op: BinaryOp, divisor: &Int) -> Int {
        if matches!(op, UDiv | URem) {
            let (quotient, remainder) = self.long_division(at, divisor);
            return if op == UDiv { quotient } else { remainder };
        }
        let [a_negative, b_negative] = [self, divisor].map(|value| value.test_with(at, Predicate::SLt, 0));
        let divisor = divisor.negated_if(at, b_negative);
        let (quotient, remainder) = self.negated_if(at, a_negative).long_division(at, &divisor);
        let signs_differ = at.binary(Xor, a_negative, b_negative);
        if op == SDiv { quotient.negated_if(at, signs_differ) } else { remainder.negated_if(at, a_negative) }
    }

    /// Shifts the dividend into the remainder a bit at a time, while the quotient takes its place.
    fn long_division(&self, at: &mut Cursor, divisor: &Int) -> (Int, Int) {
        let (bits, count) = (self.bits, self.limbs.len());
        let split = |state: &[Value]| [0, count].map(|start| Int { bits, limbs: state[start..start + count].into() });
        let mut first = self.resize(at, 2 * bits, false).limbs;
        first.push(at.constant(Type::I32, bits.into()));
        let last = at.repeat(&first, |at, state| {
            let both = Int { bits: 2 * bits, limbs: state[..2 * count].into() };
            let carried = both.test_with(at, Predicate::SLt, 0);
            let [mut quotient, remainder] = split(&both.apply_with(at, Shl, 1).limbs);
            let large_enough = remainder.test(at, Predicate::UGe, divisor);
            let fits = at.binary(Or, carried, large_enough);
            let bit = at.convert(Conversion::ZExt, fits, Type::I64);
            quotient.limbs[0] = at.binary(Or, quotient.limbs[0], bit);
            let mut next = quotient.limbs;
            next.extend(remainder.apply(at, Sub, divisor).if_else(at, fits, &remainder).limbs);
            let left = at.binary_with(Sub, state[2 * count], 1);
            next.push(left);
            (next, at.test_with(Predicate::Ne, left, 0))
        });
        split(&last).into()
    }
}

/// `Add` or `Sub`.
fn carry_chain(at: &mut Cursor, op: BinaryOp, a: &[Value], b: &[Value]) -> Values {
    let wrapped = if op == Add { Predicate::ULt } else { Predicate::UGt };
    let mut carry = at.constant(Type::I64, 0);
    let limb = |(&a, &b): (&Value, &Value)| {
        let partial = at.binary(op, a, b);
        let whole = at.binary(op, partial, carry);
        let (first, second) = (at.test(wrapped, partial, a), at.test(wrapped, whole, partial));
        let either = at.binary(Or, first, second);
        carry = at.convert(Conversion::ZExt, either, Type::I64);
        whole
    };
    a.iter().zip(b).map(limb).collect()
}

fn multiply(at: &mut Cursor, a: &[Value], b: &[Value]) -> Values {
    let mut sum: Values = smallvec![at.constant(Type::I64, 0); a.len()];
    for (position, &factor) in b.iter().enumerate() {
        for (op, start) in [(Mul, position), (UMulHi, position + 1)] {
            let row: Values = a[..a.len() - start].iter().map(|&limb| at.binary(op, limb, factor)).collect();
            let upper = carry_chain(at, Add, &sum[start..], &row);
            sum[start..].copy_from_slice(&upper);
        }
    }
    sum
}

/// Moves whole limbs by each bit of the count in turn, and then shifts between neighbours.
fn shift(at: &mut Cursor, op: BinaryOp, limbs: &[Value], count: Value) -> Values {
    let fill = if op == AShr { at.binary_with(AShr, limbs[limbs.len() - 1], 63) } else { at.constant(Type::I64, 0) };
    let source = |limbs: &[Value], index: usize, distance: usize| {
        let from = if op == Shl { index.checked_sub(distance) } else { Some(index + distance) };
        from.and_then(|from| limbs.get(from)).copied().unwrap_or(fill)
    };
    let (mut limbs, indices) = (Values::from_slice(limbs), 0..limbs.len());
    for distance in (0..).map(|power| 1 << power).take_while(|&distance| distance < indices.end) {
        let bit = at.binary_with(And, count, 64 * distance as u64);
        let moves = at.test_with(Predicate::Ne, bit, 0);
        let moved: Values = indices.clone().map(|index| source(&limbs, index, distance)).collect();
        limbs = at.choose_all(moves, &moved, &limbs);
    }
    if at.function.bits(count).is_some_and(|count| count.is_multiple_of(64)) {
        return limbs;
    }
    let funnel = |index: usize| match (limbs[index], source(&limbs, index, 1)) {
        (own, lower) if op == Shl => at.op(Op::Ternary(TernaryOp::FunnelLeft), &[own, lower, count], Type::I64),
        (own, higher) => at.op(Op::Ternary(TernaryOp::FunnelRight), &[higher, own, count], Type::I64),
    };
    indices.map(funnel).collect()
}
