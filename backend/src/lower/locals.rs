//! Lays out a kernel's `local` variables, and keeps alignments that are larger than targets provide.
//!
//! Targets align local memory, `local` arguments and private slots to `MEMORY_ALIGN`. An object that asks for more gets
//! spare bytes, and its address is rounded up at run time.

use cruller_llvm::ir;
use rustc_hash::FxHashMap;

use super::instructions::convert::as_int;
use crate::gen_ir::{BinaryOp, Cursor, Op, Region, Space, Type, Value};
use crate::unit::{MEMORY_ALIGN, common_power, spare_bytes};

/// A cache line. Local arrays whose sizes allow it start on one, so that vector accesses do not straddle two.
const LINE_BYTES: u64 = 64;
/// Sizes are clamped to this, which is far past every limit, so that their sums do not overflow.
pub const HUGE_BYTES: u64 = 1 << 62;

/// Variables that lie at fixed offsets from one aligned address.
#[derive(Clone, Copy, Default)]
struct Zone {
    /// The offset in local memory from which that address is rounded up.
    start: u64,
    align: u32,
}

/// A kernel's local memory, which each variable joins at its first use.
#[derive(Default)]
pub struct Locals<'m> {
    places: FxHashMap<ir::Value<'m>, (Zone, u64)>,
    /// The last zone, and the bytes of its variables.
    zone: Zone,
    used: u64,
}

impl<'m> Locals<'m> {
    pub fn size(&self) -> u64 {
        (self.zone.start + spare_bytes(self.zone.align) + self.used).min(HUGE_BYTES)
    }

    /// The address of the local memory that belongs to `owner`.
    pub fn address(&mut self, at: &mut Cursor, owner: ir::Value<'m>, size: u64, align: u32) -> Value {
        let (zone, offset) = self.places.get(&owner).copied().unwrap_or_else(|| self.add(size, align));
        self.places.insert(owner, (zone, offset));
        let base = at.op(Op::Base(Region::Local), &[], Type::Ptr(Space::Local));
        let start = at.offset_by(base, zone.start as i64);
        let aligned = round_up(at, start, zone.align);
        at.offset_by(aligned, offset as i64)
    }

    fn add(&mut self, size: u64, align: u32) -> (Zone, u64) {
        if align > self.zone.align.max(MEMORY_ALIGN) {
            (self.zone, self.used) = (Zone { start: self.size().next_multiple_of(MEMORY_ALIGN.into()), align }, 0);
        }
        let offset = self.used.next_multiple_of(u64::from(align).max(common_power(size, LINE_BYTES)));
        self.used = offset.saturating_add(size).min(HUGE_BYTES);
        (self.zone, offset)
    }
}

/// The first address with this alignment from `pointer` on, which must have `MEMORY_ALIGN`.
pub fn round_up(at: &mut Cursor, pointer: Value, align: u32) -> Value {
    if align <= MEMORY_ALIGN {
        return pointer;
    }
    let (zero, address) = (at.constant(Type::I64, 0), as_int(at, pointer, 64).limbs[0]);
    let negated = at.binary(BinaryOp::Sub, zero, address);
    let gap = at.binary_with(BinaryOp::And, negated, spare_bytes(align));
    at.offset(pointer, gap, 1)
}
