//! The operations of Gen IR. Each comment gives `(operands) -> results`.
//!
//! No arithmetic traps, whatever its operands. Integer operations wrap.

use serde::{Deserialize, Serialize};

use super::{FuncId, SlotId, Space, Type};

/// The most values that one load or store moves.
pub const MAX_MESSAGE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// `(T) -> T`
    Unary(UnaryOp),
    /// `(T, T) -> T`
    Binary(BinaryOp),
    /// `(T, T, T) -> T`
    Ternary(TernaryOp),
    /// `(T, T) -> Bool`
    Compare(Predicate),
    /// `(T) -> U`
    Convert(Conversion),
    /// `(Bool, T, T) -> T`
    Select,
    /// `(Ptr, I32 | I64) -> Ptr`: the pointer plus the sign-extended index times `scale` bytes.
    Offset { scale: i64 },
    /// `(Ptr(Generic)) -> Bool`: whether it points into `Private`, `Local` or (anything else) `Global` memory.
    InSpace(Space),

    /// `() -> T`: a special register.
    Special(Special),
    /// `() -> T`: the pushed constant at this byte offset.
    Arg { offset: u32 },
    /// `() -> Ptr`: the start of a region of memory.
    Base(Region),
    /// `() -> Ptr(Private)`: the address of this work-item's copy of a slot.
    Slot(SlotId),

    /// `(Ptr) -> T...`: 1 to 16 consecutive values of one type.
    Load(MemoryFlags),
    /// `(Ptr, T...) -> ()`: 1 to 16 consecutive values of one type.
    Store(MemoryFlags),
    /// `(Ptr, T) -> T`, the old value, of 16 bits or more; integer arithmetic takes 32 or 64. `Load` has no `T`
    /// operand, `Store` has no result, and `CompareExchange` takes `(Ptr, expected, new)`, compares bits and never
    /// fails spuriously.
    Atomic(AtomicOp, Ordering),
    /// `(Ptr(Global), I32, F32, F32, 4 x F32) -> 4 x F32`: filters the image that has this address, with this sampler,
    /// at x and y, if the target has a texture unit for that. Otherwise it gives the last four operands.
    FilterOr,
    /// `() -> ()`: orders this work-item's accesses.
    Fence(Scope),
    /// `() -> ()`: waits for the work-group, and orders its accesses to all memory.
    Barrier,
    /// `() -> I64`: the ticks of a clock that never runs backwards. Their length is the target's own.
    Clock(Clock),
    /// `() -> ()`: measures, for a site of the kernel's table in `Unit::profiles`. It orders nothing.
    Probe(Probe, u32),

    /// An operation across the active lanes of a sub-group.
    SubGroup(SubGroupOp),
    /// `(T...) -> ()`: writes a record for `Unit::formats[format]`, with one word for each operand.
    Printf { format: u32 },
    /// `(T...) -> U...`
    Call(FuncId),
    /// Tells the checks of something that the code alone does not show. They consume it, so no target meets one.
    Note(Note),
}

/// A number is an index into the variables of `Unit::findings`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Note {
    /// `(Ptr) -> Ptr`: the same pointer, at which the variable starts.
    Object(u32),
    /// `(I64) -> T`: what a variable in registers holds at this offset before it is written.
    Unset(u32),
    /// `(T) -> T`: the same value, which is part of a block that is copied whole.
    Copied,
    /// `(T...) -> ()`: the source reads these from memory, even if nothing uses them.
    Read,
    /// `(Ptr) -> ()`: a private variable's life starts.
    Declare,
    /// `(T) -> ()`: the value must have been written.
    Use,
    /// These take the `I32` flags of the barrier or the fence that follows.
    Barrier,
    SubGroupBarrier,
    Fence,
    /// These take an image, and as `I32` the x, the y and the slice of an access with no sampler.
    ReadTexel,
    WriteTexel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UnaryOp {
    Abs,
    /// Leading zeros; the width, for zero.
    Clz,
    /// Trailing zeros; the width, for zero.
    Ctz,
    Popcount,
    ByteSwap,
    BitReverse,
    FNeg,
    FAbs,
    /// Correctly rounded.
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// To nearest, ties to even.
    Rint,
    /// `1 / sqrt(x)` for `F32`, within 2 ulp and with IEEE special values, in the target's fastest way.
    Rsqrt,
    /// For `F32`, within 3 ulp.
    QuickSqrt,
}

/// Division and remainder give an unspecified value for a zero divisor and on overflow; so do shifts by the width
/// or more. Only `And`, `Or` and `Xor` take `Bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    SDiv,
    UDiv,
    SRem,
    URem,
    /// The high half of the signed product.
    SMulHi,
    UMulHi,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    SMin,
    SMax,
    UMin,
    UMax,
    SAddSat,
    UAddSat,
    SSubSat,
    USubSat,
    /// These take `I32`, and give the dot product of each operand's four bytes.
    DotSigned,
    DotUnsigned,
    /// The first operand's bytes are unsigned, and the second's signed.
    DotMixed,
    FAdd,
    FSub,
    FMul,
    /// Correctly rounded.
    FDiv,
    /// The other operand, where one is NaN.
    FMin,
    FMax,
    CopySign,
    /// These take `F32`. Each gives the target's own estimate of a function of the first operand, to about 21 bits and
    /// with denormals as zero, if it has an instruction for it. Otherwise it gives the second operand.
    Exp2Or,
    Log2Or,
    /// For a magnitude of at most pi. The error is absolute.
    SinOr,
    SqrtOr,
    /// The first operand on a target that has those instructions, and otherwise the second.
    EstimateOr,
    /// For `F32`, within 2.5 ulp.
    QuickDiv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TernaryOp {
    /// `a * b + c`, rounded once.
    Fma,
    /// `a * b + c`, rounded once or twice.
    Mad,
    /// The high half of `a:b` shifted left by `c` modulo the width.
    FunnelLeft,
    /// The low half of `a:b` shifted right by `c` modulo the width.
    FunnelRight,
    /// An estimate of `a / b`, or `c`, as for `BinaryOp::Exp2Or`.
    DivideOr,
}

/// The first ten compare integers and pointers. Of the rest, `FO*` are false for NaN and `FU*` are true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Predicate {
    Eq,
    Ne,
    SLt,
    SLe,
    SGt,
    SGe,
    ULt,
    ULe,
    UGt,
    UGe,
    FOEq,
    FONe,
    FOLt,
    FOLe,
    FOGt,
    FOGe,
    FOrdered,
    FUEq,
    FUNe,
    FULt,
    FULe,
    FUGt,
    FUGe,
    FUnordered,
}

/// Conversions to floating point round to nearest. Those to integers truncate, and give an unspecified value out
/// of range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Conversion {
    Trunc,
    ZExt,
    SExt,
    /// Between any two floating-point types.
    Float,
    FloatToSigned,
    FloatToUnsigned,
    SignedToFloat,
    UnsignedToFloat,
    /// The same bits as another type of the same width; a pointer converts to and from `I64`.
    Bits,
    /// A pointer to or from the generic space, or between `Global` and `Constant`.
    Space,
}

/// A dimension is 0, 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Special {
    /// Includes the global offset.
    GlobalId(u8),
    LocalId(u8),
    GroupId(u8),
    GlobalSize(u8),
    GlobalOffset(u8),
    /// This group's size, which is smaller at the edge of a non-uniform range.
    LocalSize(u8),
    EnqueuedLocalSize(u8),
    GroupCount(u8),
    WorkDim,
    /// The SIMD width. Sub-group `n` holds the items whose linear local ids, divided by this, are `n`.
    SubGroupWidth,
    SubGroupId,
    /// The index of this item in its sub-group.
    Lane,
    /// 1 where `Fma` is one instruction, and otherwise 0. Branches on it fold when a target compiles the code.
    HasFma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Region {
    /// The pushed constants, as `Ptr(Constant)`.
    Args,
    /// The Unit's data segment, as `Ptr(Constant)` or `Ptr(Global)`.
    Data,
    /// The work-group's memory, as `Ptr(Local)`. Only a kernel's own function may name it.
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MemoryFlags {
    /// What the address is known to be a multiple of, in bytes; it may be less than the type's size.
    pub align: u8,
    pub volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AtomicOp {
    Load,
    Store,
    Exchange,
    CompareExchange,
    Add,
    Sub,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    FAdd,
    FMin,
    FMax,
}

impl AtomicOp {
    /// The arithmetic that makes the new value from the old one and the operand.
    pub fn update(self) -> Option<BinaryOp> {
        Some(match self {
            AtomicOp::Add => BinaryOp::Add,
            AtomicOp::Sub => BinaryOp::Sub,
            AtomicOp::And => BinaryOp::And,
            AtomicOp::Or => BinaryOp::Or,
            AtomicOp::Xor => BinaryOp::Xor,
            AtomicOp::SMin => BinaryOp::SMin,
            AtomicOp::SMax => BinaryOp::SMax,
            AtomicOp::UMin => BinaryOp::UMin,
            AtomicOp::UMax => BinaryOp::UMax,
            AtomicOp::FAdd => BinaryOp::FAdd,
            AtomicOp::FMin => BinaryOp::FMin,
            AtomicOp::FMax => BinaryOp::FMax,
            AtomicOp::Load | AtomicOp::Store | AtomicOp::Exchange | AtomicOp::CompareExchange => return None,
        })
    }
}

/// Acquire and release orders become `Sequential`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ordering {
    Relaxed,
    Sequential,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scope {
    WorkGroup,
    /// Every device, and the host.
    System,
}

/// The work-items whose readings of a clock can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Clock {
    /// Those of one work-group, and so of a sub-group too. It is the finer clock.
    WorkGroup,
    Device,
}

/// Each acts once for the whole SIMD thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Probe {
    /// Gives the time since the last lap to that lap's section, and starts this section.
    Lap,
    /// Counts a visit to a block, and its active lanes.
    Visit,
    /// The same in an innermost loop, whose counts stay in registers until `FlushHeld`.
    Hold,
    FlushHeld,
    /// The same for a block that each lane runs in every trip until it leaves the loop.
    Trip,
    FlushTrips,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SubGroupOp {
    /// `(T, I32) -> T`: the value in the lane that the index names, modulo the width.
    Shuffle,
    /// `(Bool) -> I32`: a bit for each active lane in which the operand is true.
    Ballot,
    /// `(T) -> T`: combines all active lanes, with a sum, a product, `And`, `Or`, `Xor`, a minimum or a maximum.
    Reduce(BinaryOp),
    /// `(T) -> T`: combines the active lanes up to and including this one.
    Scan(BinaryOp),
    /// `() -> ()`: waits for the sub-group, and orders its accesses.
    Barrier,
}

impl Special {
    pub fn ty(self) -> Type {
        use Special::*;
        if matches!(self, WorkDim | SubGroupWidth | SubGroupId | Lane | HasFma) { Type::I32 } else { Type::I64 }
    }
}
