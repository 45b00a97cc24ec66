//! A variant: all that one compilation of a kernel assumes about its launches.

use serde::Serialize;
use smallvec::SmallVec;

use super::grid::MAX_BLOCKS;
use super::traits::Traits;
use super::{MAX_GROUP_SIZE, shape};
use crate::Launch;
use crate::launch::volume;

/// A block of this many threads fits a multiprocessor however many registers each takes.
pub const UNLIMITED_THREADS: u32 = 256;
/// In a large range of a short kernel, each thread runs this many items. Their loads then wait for memory together, and
/// the GPU starts fewer blocks.
const ITEMS_PER_THREAD: u64 = 4;
/// Such a range still has several threads for each that the GPU holds.
const LARGE_RANGE_ITEMS: u64 = 1 << 22;
/// Its rows must take this many blocks, unless they are a whole number of them.
const LONG_ROW_BLOCKS: u64 = 8;
/// What the widest access needs.
pub const BUFFER_ALIGN: u32 = 16;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Variant {
    pub(super) dimensions: u32,
    /// Whether blocks are laid over the range with no regard to its work-groups.
    pub(super) regrouped: bool,
    /// Whether the last of those blocks may reach past the end of the range.
    pub(super) overhangs: bool,
    /// How many items each thread of those blocks runs, a block's width apart in dimension 0.
    pub(super) items_per_thread: u32,
    /// The size of every work-group.
    pub(super) group_size: Option<[u32; 3]>,
    /// No block has more threads.
    pub(super) most_threads: u32,
    /// Every id and size fits 31 bits.
    pub(super) narrow: bool,
    /// There is no global offset, and one grid covers the range.
    pub(super) at_origin: bool,
    /// No two buffer arguments overlap.
    pub(super) disjoint: bool,
    /// Every buffer argument is a multiple of `BUFFER_ALIGN`.
    pub(super) aligned: bool,
    /// The offsets of the images that texture units may filter.
    pub(super) images: SmallVec<[u32; 4]>,
    /// The offsets and values of image formats and samplers.
    pub(super) pinned: SmallVec<[(u32, u32); 8]>,
}

impl Variant {
    /// A `general` variant compiles in no group size, so that a program that tries many needs few variants.
    pub(super) fn of(launch: &Launch, traits: &Traits, general: bool) -> Variant {
        let properties = &traits.properties;
        let regrouped = !(properties.needs_groups || properties.sees_groups && shape::fills_warps(launch.local));
        let block = block(launch, regrouped);
        let width = block[0] * ITEMS_PER_THREAD;
        let rows_suit = launch.global[0].is_multiple_of(width) || launch.global[0] >= LONG_ROW_BLOCKS * width;
        let is_large = volume(launch.global) >= LARGE_RANGE_ITEMS && rows_suit;
        let items_per_thread = if regrouped && traits.is_short && is_large && !general { ITEMS_PER_THREAD } else { 1 };
        let reach = [block[0] * items_per_thread, block[1], block[2]];
        let is_uniform = launch.has_uniform_groups();
        let fits_one_grid = (0..3).all(|axis| launch.global[axis].div_ceil(reach[axis]) <= MAX_BLOCKS[axis]);
        let end = |axis: usize| launch.offset[axis].saturating_add(launch.global[axis]);
        let knows_size = (properties.needs_groups || properties.sees_groups) && is_uniform && !general;
        Variant {
            dimensions: launch.dimensions,
            regrouped,
            overhangs: regrouped && (general || (0..3).any(|axis| !launch.global[axis].is_multiple_of(reach[axis]))),
            items_per_thread: items_per_thread as u32,
            group_size: knows_size.then(|| launch.local.map(|size| size as u32)),
            most_threads: (block.iter().product::<u64>() as u32).next_power_of_two().max(UNLIMITED_THREADS),
            narrow: (0..3).all(|axis| end(axis) < (1 << 31) - MAX_GROUP_SIZE),
            at_origin: launch.offset == [0; 3] && fits_one_grid && (regrouped || is_uniform),
            disjoint: launch.disjoint_buffers,
            aligned: traits.buffers.iter().all(|&offset| launch.word(offset).unwrap_or(0).is_multiple_of(BUFFER_ALIGN)),
            images: SmallVec::new(),
            pinned: properties
                .always_pinned
                .iter()
                .filter_map(|&offset| Some((offset, launch.word(offset)?)))
                .collect(),
        }
    }

    /// The size of every block.
    pub(super) fn block_size(&self) -> Option<[u32; 3]> {
        self.group_size.filter(|_| !self.regrouped)
    }
}

/// The shape of a whole block.
pub fn block(launch: &Launch, regrouped: bool) -> [u64; 3] {
    if regrouped { shape::free_block(launch) } else { launch.local }
}

impl std::fmt::Display for Variant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "work_dim {}, {}-bit ids, ", self.dimensions, if self.narrow { 32 } else { 64 })?;
        match self.block_size() {
            Some(size) => write!(f, "a block for each work-group of {size:?}"),
            None if self.items_per_thread > 1 => write!(f, "{} items in each thread", self.items_per_thread),
            None if self.regrouped => write!(f, "blocks of any shape"),
            None => write!(f, "a block for each work-group"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::unit::properties::Properties;

    #[test]
    fn variants_change_at_their_thresholds() {
        let traits =
            Traits { properties: Properties { needs_groups: true, ..Properties::default() }, ..Traits::default() };
        let of = |global, local| Variant::of(&Launch::of_range(global, local), &traits, false);
        assert_eq!([256, 257].map(|size| of([size, 1, 1], [size, 1, 1]).most_threads), [256, 512]);
        assert_eq!([1025, 1024].map(|short| of([(1 << 31) - short, 1, 1], [1; 3]).narrow), [true, false]);
        assert_eq!([65_535, 65_536].map(|rows| of([1, rows, 1], [1; 3]).at_origin), [true, false]);
        let short = Traits { is_short: true, ..Traits::default() };
        let items = |global| Variant::of(&Launch::of_range(global, [256, 1, 1]), &short, false).items_per_thread;
        let ranges = [[(1 << 22) - 1, 1, 1], [1 << 22, 1, 1], [1024, 4096, 1], [8191, 4096, 1], [8193, 4096, 1]];
        assert_eq!(ranges.map(items), [1, 4, 4, 1, 4]);
    }
}
