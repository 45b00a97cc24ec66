//! Whether an offset lies in its object, in as few operations for each lane as it takes.
//!
//! Offsets have 64 bits, and most indices 32 or fewer. So where a pointer is an object's start plus one such index, the
//! object's ends are turned into a range of indices, which all lanes share.

use super::facts::Path;
use super::writer::Writer;
use crate::gen_ir::BinaryOp::*;
use crate::gen_ir::Type::{I32, I64};
use crate::gen_ir::rewrite::fold;
use crate::gen_ir::{BinaryOp, Conversion, Note, Op, Predicate, Special, Value};

/// No device has work-groups of this size.
const PAST_LOCAL_IDS: u64 = 1 << 14;
/// How many instructions deep an index is followed.
const DEPTH: u32 = 8;

/// What a value that is never negative is at most.
#[derive(Clone, Copy)]
struct Ceiling {
    /// In any launch. It fits an `int`.
    always: u64,
    /// An `I64` for this launch, which becomes a constant where a target compiles the group's size in.
    now: Value,
}

/// A 32-bit index, the least number that it can stand for, and its scale as a shift.
struct Index {
    value: Value,
    least: i64,
    shift: u64,
}

impl Writer<'_> {
    /// Whether the path's offset is below `limit`, as an unsigned number. Its base lies `start` bytes into the object.
    pub fn is_below(&self, path: &Path, start: Value, limit: Value) -> Value {
        let wide = || self.test(Predicate::ULt, self.moved(start, path.fixed, &path.terms), limit);
        let is_shared =
            self.facts.definition(path.base).is_some_and(|inst| matches!(inst.op, Op::Note(Note::Object(_))));
        if !is_shared || path.terms.is_empty() || i32::try_from(path.fixed).is_err() {
            return wide();
        }
        let (first, ceiling) = (self.add(start, path.fixed as u64), self.ceiling_of_terms(path));
        let each = self.index(path, ceiling.is_some()).map_or_else(wide, |index| self.is_among(index, first, limit));
        match ceiling.filter(|_| self.bits(self.bounds_of_base(path).size).is_some() && path.fixed >= 0) {
            Some(ceiling) => self.or(each, self.test(Predicate::ULt, self.add(first, ceiling.now), limit)),
            None => each,
        }
    }

    /// `is_small` says that the sum of the terms fits an `int`.
    fn index(&self, path: &Path, is_small: bool) -> Option<Index> {
        let shift = path.terms.iter().map(|(_, scale)| u64::from(scale.trailing_zeros())).min()?;
        if is_small {
            let term = |&(index, scale): &(Value, i64)| self.mul(self.resize(index, I32), (scale >> shift) as u64);
            return Some(Index { value: path.terms.iter().map(term).reduce(|a, b| self.add(a, b))?, least: 0, shift });
        }
        let [(index, scale)] = path.terms[..] else { return None };
        let (value, least) = match self.facts.definition(index) {
            _ if shift > 30 || scale != 1 << shift => return None,
            _ if self.ty(index) == I32 => (index, i32::MIN.into()),
            Some(inst) if inst.op == Op::Convert(Conversion::ZExt) => (inst.args[0], 0),
            Some(inst) if inst.op == Op::Binary(And) && self.bits(inst.args[1])? <= u32::MAX.into() => (index, 0),
            _ => return None,
        };
        Some(Index { value: self.resize(value, I32), least, shift })
    }

    fn is_among(&self, Index { value, least, shift }: Index, first: Value, limit: Value) -> Value {
        let index_at = |offset: Value| {
            let rounded = self.binary(AShr, self.add(self.sub(offset, first), (1 << shift) - 1), shift);
            self.binary(SMin, self.binary(SMax, rounded, least as u64), (least + (1 << 32)) as u64)
        };
        let (low, high) = (index_at(self.i64(0)), index_at(limit));
        // A count of all 2^32 indices does not fit, so it is halved, and each distance loses its top bit.
        let count = self.sub(high, low);
        let halved = self.lshr(count, 32);
        let distance =
            self.and(self.sub(value, self.resize(low, I32)), self.lshr(self.i32(u32::MAX), self.resize(halved, I32)));
        self.test(Predicate::ULt, distance, self.resize(self.lshr(count, halved), I32))
    }

    fn ceiling_of_terms(&self, path: &Path) -> Option<Ceiling> {
        let term =
            |&(index, scale): &(Value, i64)| self.combined(Mul, self.ceiling(index, DEPTH)?, self.fixed(scale as u64)?);
        path.terms.iter().try_fold(self.fixed(0)?, |sum, next| self.combined(Add, sum, term(next)?))
    }

    fn fixed(&self, always: u64) -> Option<Ceiling> {
        i32::try_from(always).is_ok().then(|| Ceiling { always, now: self.i64(always) })
    }

    /// Takes `Add`, `Mul`, `LShr`, `UMin` or `UMax`.
    fn combined(&self, op: BinaryOp, a: Ceiling, b: Ceiling) -> Option<Ceiling> {
        let always = self.fixed(fold::binary(op, I64, a.always, b.always)?)?.always;
        Some(Ceiling { always, now: self.binary(op, a.now, b.now) })
    }

    fn ceiling(&self, value: Value, depth: u32) -> Option<Ceiling> {
        let ty = self.ty(value);
        let whole = ty.truncate(u64::MAX);
        let Some(inst) = self.facts.definition(value).filter(|_| depth > 0) else {
            return self.fixed(self.bits(value).filter(|&bits| bits <= whole >> 1)?);
        };
        let (of, constant) = (|index: usize| self.ceiling(inst.args[index], depth - 1), || self.bits(inst.args[1]));
        let found = match inst.op {
            Op::Special(Special::LocalId(axis)) => {
                Some(Ceiling { always: PAST_LOCAL_IDS, now: self.sub(self.special(Special::LocalSize(axis)), 1) })
            }
            Op::Convert(Conversion::Trunc | Conversion::SExt) => of(0),
            Op::Convert(Conversion::ZExt) => of(0).or_else(|| self.fixed(self.ty(inst.args[0]).truncate(u64::MAX))),
            Op::Binary(Add | Or | Xor) => self.combined(Add, of(0)?, of(1)?),
            Op::Binary(Mul) => self.combined(Mul, of(0)?, of(1)?),
            Op::Binary(Shl) => {
                self.combined(Mul, of(0)?, self.fixed(1_u64.checked_shl(constant()?.try_into().ok()?)?)?)
            }
            Op::Binary(LShr) => match of(0) {
                Some(operand) => self.combined(LShr, operand, self.fixed(constant()?)?),
                None => self.fixed(whole.checked_shr(constant()?.try_into().ok()?)?),
            },
            Op::Binary(And | UMin) => match (of(0), of(1)) {
                (Some(a), Some(b)) => self.combined(UMin, a, b),
                (a, b) => a.or(b),
            },
            Op::Binary(URem) => self.fixed(constant()?.checked_sub(1)?),
            Op::Select => self.combined(UMax, of(1)?, of(2)?),
            _ => None,
        };
        // Past this it would have wrapped, or be negative.
        found.filter(|ceiling| ceiling.always <= whole >> 1)
    }
}
