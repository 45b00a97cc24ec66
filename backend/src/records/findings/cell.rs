//! A *cell*: the 64 bits in which the race check remembers the accesses to one granule of memory.
//!
//! An object's *granule* is the largest size that divides the offset and the size of each access to it. From the lowest
//! bit up, a cell holds flags, the places of a read and of a write, and a *stamp*: the item, the group and the barrier
//! phase of the first access in the latest phase. Once a second group has come, the stamp stays as it is.

use super::Touch;

pub const BYTES: u64 = 8;

/// The kinds of access in the stamp's phase.
pub const READ: u64 = 1;
pub const WRITE: u64 = 2;
pub const UPDATE: u64 = 4;
pub const KINDS: u64 = READ | WRITE | UPDATE;
/// The same flags, this much higher, are for the whole launch.
pub const EVER: u32 = 3;
pub const MANY_ITEMS: u64 = 1 << 6;
pub const MANY_GROUPS: u64 = 1 << 7;

/// A place is twice its number in `Needs::accesses`, plus 1 if an atomic operation that writes may follow it.
pub const PLACE_BITS: u32 = 10;
pub const READ_PLACE: u32 = 8;
pub const WRITE_PLACE: u32 = READ_PLACE + PLACE_BITS;
pub const STAMP: u32 = WRITE_PLACE + PLACE_BITS;
pub const PLACE_MASK: u64 = (1 << PLACE_BITS) - 1;
const SUB_PHASE_BITS: u32 = 5;

/// The flag that an access sets, if any.
pub fn kind(touch: Touch) -> u64 {
    match touch {
        Touch::Read => READ,
        Touch::Write => WRITE,
        Touch::Update => UPDATE,
        Touch::AtomicRead => 0,
    }
}

/// The masks of a stamp's fields, which are as wide as a launch needs. The phase takes what is left.
#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Fields {
    /// The linear local id.
    pub item: u64,
    /// Its low bits, which tell the items of a sub-group apart.
    pub lane: u64,
    pub group: u64,
    /// Counts the barriers of the sub-group since the group's last.
    pub sub_phase: u64,
    pub phase: u64,
}

impl Fields {
    /// `sub_group_size` is given for a kernel with sub-group barriers. Groups past those that fit share stamps with others.
    pub fn new(group_size: u64, groups: u64, sub_group_size: Option<u64>) -> Fields {
        let bits = |count: u64| u64::BITS - (count - 1).leading_zeros();
        let mask = |start: u32, bits: u32| ((1 << bits) - 1) << start;
        let (item_bits, sub_bits) = (bits(group_size), if sub_group_size.is_some() { SUB_PHASE_BITS } else { 0 });
        let group_bits = bits(groups).min(u64::BITS - STAMP - item_bits - sub_bits - 2);
        let sub_phase = STAMP + item_bits + group_bits;
        Fields {
            item: mask(STAMP, item_bits),
            lane: mask(STAMP, bits(sub_group_size.unwrap_or(1)).min(item_bits)),
            group: mask(STAMP + item_bits, group_bits),
            sub_phase: mask(sub_phase, sub_bits),
            phase: u64::MAX << (sub_phase + sub_bits),
        }
    }
}

/// The number in one field of a cell.
pub fn field(cell: u64, mask: u64) -> u64 {
    (cell & mask).checked_shr(mask.trailing_zeros()).unwrap_or(0)
}
