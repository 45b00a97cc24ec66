//! The names of types and operations in Gen IR's text. The parser inverts what the printer uses, so each name stands
//! here once.

use std::fmt;
use std::mem::discriminant;

use crate::gen_ir::*;

/// An enum whose variants each have a name.
trait Named: Copy + 'static {
    const ALL: &[Self];

    fn name(self) -> &'static str;

    fn all() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied()
    }
}

macro_rules! names {
    ($($type:ident { $($variant:ident $name:literal,)* })*) => {$(
        impl Named for $type {
            const ALL: &[Self] = &[$(Self::$variant),*];

            fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }
    )*};
}

names! {
    UnaryOp {
        Abs "abs", Clz "clz", Ctz "ctz", Popcount "popcount", ByteSwap "bswap", BitReverse "bitreverse", FNeg "fneg",
        FAbs "fabs", Sqrt "sqrt", Floor "floor", Ceil "ceil", Trunc "ftrunc", Rint "rint", Rsqrt "rsqrt",
        QuickSqrt "quick_sqrt",
    }
    BinaryOp {
        Add "add", Sub "sub", Mul "mul", SDiv "sdiv", UDiv "udiv", SRem "srem", URem "urem", SMulHi "smulhi",
        UMulHi "umulhi", And "and", Or "or", Xor "xor", Shl "shl", LShr "lshr", AShr "ashr", SMin "smin", SMax "smax",
        UMin "umin", UMax "umax", SAddSat "sadd_sat", UAddSat "uadd_sat", SSubSat "ssub_sat", USubSat "usub_sat",
        FAdd "fadd", FSub "fsub", FMul "fmul", FDiv "fdiv", FMin "fmin", FMax "fmax", CopySign "copysign",
        Exp2Or "exp2_or", Log2Or "log2_or", SinOr "sin_or", SqrtOr "sqrt_or", EstimateOr "estimate_or",
        QuickDiv "quick_div", DotSigned "dot_signed", DotUnsigned "dot_unsigned", DotMixed "dot_mixed",
    }
    TernaryOp {
        Fma "fma", Mad "mad", FunnelLeft "funnel_left", FunnelRight "funnel_right", DivideOr "divide_or",
    }
    Predicate {
        Eq "eq", Ne "ne", SLt "slt", SLe "sle", SGt "sgt", SGe "sge", ULt "ult", ULe "ule", UGt "ugt", UGe "uge",
        FOEq "foeq", FONe "fone", FOLt "folt", FOLe "fole", FOGt "fogt", FOGe "foge", FOrdered "ordered", FUEq "fueq",
        FUNe "fune", FULt "fult", FULe "fule", FUGt "fugt", FUGe "fuge", FUnordered "unordered",
    }
    Conversion {
        Trunc "trunc", ZExt "zext", SExt "sext", Float "fconvert", FloatToSigned "ftos", FloatToUnsigned "ftou",
        SignedToFloat "stof", UnsignedToFloat "utof", Bits "bitcast", Space "spacecast",
    }
    Region {
        Args "args", Data "data", Local "local",
    }
    AtomicOp {
        Load "load", Store "store", Exchange "exchange", CompareExchange "compare_exchange", Add "add", Sub "sub",
        And "and", Or "or", Xor "xor", SMin "smin", SMax "smax", UMin "umin", UMax "umax", FAdd "fadd", FMin "fmin",
        FMax "fmax",
    }
    Ordering {
        Relaxed "relaxed", Sequential "sequential",
    }
    Scope {
        WorkGroup "work_group", System "system",
    }
    Clock {
        WorkGroup "work_group", Device "device",
    }
    Probe {
        Lap "lap", Visit "visit", Hold "hold", FlushHeld "flush_held", Trip "trip", FlushTrips "flush_trips",
    }
    Space {
        Private "private", Global "global", Constant "constant", Local "local", Generic "generic",
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Bool => f.write_str("bool"),
            Type::Ptr(space) => write!(f, "ptr.{}", space.name()),
            _ => write!(f, "{}{}", if self.is_float() { 'f' } else { 'i' }, self.bits()),
        }
    }
}

pub(super) fn all_types() -> impl Iterator<Item = Type> {
    use Type::*;
    [Bool, I8, I16, I32, I64, F16, F32, F64].into_iter().chain(Space::all().map(Ptr))
}

/// The number that an operation carries in brackets, and the label before it.
pub(super) struct Immediate<'a> {
    pub label: &'static str,
    place: Place<'a>,
}

enum Place<'a> {
    U8(&'a mut u8),
    U32(&'a mut u32),
    I64(&'a mut i64),
}

impl<'a> Immediate<'a> {
    pub fn of(op: &'a mut Op) -> Option<Self> {
        use Special::*;
        let (label, place) = match op {
            Op::Offset { scale } => ("scale=", Place::I64(scale)),
            Op::Load(flags) | Op::Store(flags) => ("align=", Place::U8(&mut flags.align)),
            Op::Arg { offset: n } | Op::Printf { format: n } | Op::Slot(SlotId(n)) | Op::Call(FuncId(n)) => {
                ("", Place::U32(n))
            }
            Op::Probe(_, site) => ("", Place::U32(site)),
            Op::Note(Note::Object(n) | Note::Unset(n)) => ("", Place::U32(n)),
            Op::Special(
                GlobalId(n) | LocalId(n) | GroupId(n) | GlobalSize(n) | GlobalOffset(n) | LocalSize(n)
                | EnqueuedLocalSize(n) | GroupCount(n),
            ) => ("", Place::U8(n)),
            _ => return None,
        };
        Some(Immediate { label, place })
    }

    pub fn get(&self) -> i64 {
        match &self.place {
            Place::U8(n) => (**n).into(),
            Place::U32(n) => (**n).into(),
            Place::I64(n) => **n,
        }
    }

    /// Fails if the number does not fit.
    pub fn set(self, number: i64) -> Option<()> {
        match self.place {
            Place::U8(n) => *n = number.try_into().ok()?,
            Place::U32(n) => *n = number.try_into().ok()?,
            Place::I64(n) => *n = number,
        }
        Some(())
    }
}

const SPECIALS: [(Special, &str); 13] = [
    (Special::GlobalId(0), "global_id"),
    (Special::LocalId(0), "local_id"),
    (Special::GroupId(0), "group_id"),
    (Special::GlobalSize(0), "global_size"),
    (Special::GlobalOffset(0), "global_offset"),
    (Special::LocalSize(0), "local_size"),
    (Special::EnqueuedLocalSize(0), "enqueued_local_size"),
    (Special::GroupCount(0), "group_count"),
    (Special::WorkDim, "work_dim"),
    (Special::SubGroupWidth, "sub_group_width"),
    (Special::SubGroupId, "sub_group_id"),
    (Special::Lane, "lane"),
    (Special::HasFma, "has_fma"),
];

const NOTES: [(Note, &str); 11] = [
    (Note::Object(0), "object"),
    (Note::Unset(0), "unset"),
    (Note::Copied, "copied"),
    (Note::Read, "read"),
    (Note::Declare, "declare"),
    (Note::Use, "use"),
    (Note::Barrier, "barrier"),
    (Note::SubGroupBarrier, "sub_group_barrier"),
    (Note::Fence, "fence"),
    (Note::ReadTexel, "read_texel"),
    (Note::WriteTexel, "write_texel"),
];

impl Note {
    pub(crate) fn name(self) -> &'static str {
        NOTES.iter().find(|entry| discriminant(&entry.0) == discriminant(&self)).expect("every note is in the table").1
    }

    /// Its number, if it has one, is 0.
    pub(crate) fn named(name: &str) -> Option<Note> {
        NOTES.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }
}

/// The operation's name, without its immediate.
pub(super) fn mnemonic(op: Op) -> String {
    let volatile = |flags: MemoryFlags| if flags.volatile { &["volatile"][..] } else { &[] };
    let (name, suffixes): (&str, &[&str]) = match op {
        Op::Unary(op) => (op.name(), &[]),
        Op::Binary(op) => (op.name(), &[]),
        Op::Ternary(op) => (op.name(), &[]),
        Op::Compare(predicate) => ("cmp", &[predicate.name()]),
        Op::Convert(conversion) => (conversion.name(), &[]),
        Op::Select => ("select", &[]),
        Op::Offset { .. } => ("offset", &[]),
        Op::InSpace(space) => ("in_space", &[space.name()]),
        Op::Special(special) => {
            let entry = SPECIALS.iter().find(|entry| discriminant(&entry.0) == discriminant(&special));
            (entry.expect("every special register is in the table").1, &[])
        }
        Op::Arg { .. } => ("arg", &[]),
        Op::Base(region) => ("base", &[region.name()]),
        Op::Slot(_) => ("slot", &[]),
        Op::Load(flags) => ("load", volatile(flags)),
        Op::Store(flags) => ("store", volatile(flags)),
        Op::Atomic(op, ordering) => ("atomic", &[op.name(), ordering.name()]),
        Op::FilterOr => ("filter_or", &[]),
        Op::Fence(scope) => ("fence", &[scope.name()]),
        Op::Barrier => ("barrier", &[]),
        Op::Probe(probe, _) => ("probe", &[probe.name()]),
        Op::Clock(clock) => ("clock", &[clock.name()]),
        Op::SubGroup(SubGroupOp::Shuffle) => ("shuffle", &[]),
        Op::SubGroup(SubGroupOp::Ballot) => ("ballot", &[]),
        Op::SubGroup(SubGroupOp::Reduce(op)) => ("reduce", &[op.name()]),
        Op::SubGroup(SubGroupOp::Scan(op)) => ("scan", &[op.name()]),
        Op::SubGroup(SubGroupOp::Barrier) => ("sub_group_barrier", &[]),
        Op::Printf { .. } => ("printf", &[]),
        Op::Call(_) => ("call", &[]),
        Op::Note(note) => ("note", &[note.name()]),
    };
    suffixes.iter().fold(name.to_owned(), |name, suffix| name + "." + suffix)
}

/// One operation for each mnemonic, with an immediate of zero.
pub(super) fn all_ops() -> Vec<Op> {
    let mut ops = vec![Op::Select, Op::Offset { scale: 0 }, Op::Arg { offset: 0 }, Op::Slot(SlotId(0)), Op::Barrier];
    ops.extend([Op::FilterOr, Op::Printf { format: 0 }, Op::Call(FuncId(0))]);
    ops.extend(UnaryOp::all().map(Op::Unary));
    ops.extend(BinaryOp::all().map(Op::Binary));
    ops.extend(TernaryOp::all().map(Op::Ternary));
    ops.extend(Predicate::all().map(Op::Compare));
    ops.extend(Conversion::all().map(Op::Convert));
    ops.extend(Space::all().map(Op::InSpace));
    ops.extend(SPECIALS.map(|entry| Op::Special(entry.0)));
    ops.extend(NOTES.map(|entry| Op::Note(entry.0)));
    ops.extend(Region::all().map(Op::Base));
    for flags in [false, true].map(|volatile| MemoryFlags { align: 0, volatile }) {
        ops.extend([Op::Load(flags), Op::Store(flags)]);
    }
    ops.extend(AtomicOp::all().flat_map(|op| Ordering::all().map(move |ordering| Op::Atomic(op, ordering))));
    ops.extend(Scope::all().map(Op::Fence));
    ops.extend(Probe::all().map(|probe| Op::Probe(probe, 0)));
    ops.extend(Clock::all().map(Op::Clock));
    ops.extend([SubGroupOp::Shuffle, SubGroupOp::Ballot, SubGroupOp::Barrier].map(Op::SubGroup));
    ops.extend(BinaryOp::all().flat_map(|op| [SubGroupOp::Reduce(op), SubGroupOp::Scan(op)]).map(Op::SubGroup));
    ops
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&mnemonic(*self))?;
        Immediate::of(&mut { *self }).map_or(Ok(()), |number| write!(f, "[{}{}]", number.label, number.get()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_operations_share_a_name() {
        let names: std::collections::HashSet<String> = all_ops().into_iter().map(mnemonic).collect();
        assert_eq!(names.len(), all_ops().len());
    }
}
