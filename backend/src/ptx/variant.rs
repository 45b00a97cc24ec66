//! A variant: all that one compilation of a kernel assumes about its launches.

use serde::Serialize;
use smallvec::SmallVec;

use super::grid::MAX_BLOCKS;
use super::{MAX_GROUP_SIZE, shape};
use crate::Launch;
use crate::unit::properties::Properties;

/// A block of this many threads fits a multiprocessor however many registers each takes.
pub const UNLIMITED_THREADS: u32 = 256;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Variant {
    pub(super) dimensions: u32,
    /// Whether blocks are laid over the range with no regard to its work-groups.
    pub(super) regrouped: bool,
    /// Whether the last of those blocks may reach past the end of the range.
    pub(super) overhangs: bool,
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
    /// The offsets and values of image formats and samplers.
    pub(super) pinned: SmallVec<[(u32, u32); 8]>,
}

impl Variant {
    /// A `general` variant compiles in no group size, so that a program that tries many needs few variants.
    pub(super) fn of(launch: &Launch, properties: &Properties, general: bool) -> Variant {
        let regrouped = !(properties.needs_groups || properties.sees_groups && shape::fills_warps(launch.local));
        let block = block(launch, regrouped);
        let is_uniform = launch.has_uniform_groups();
        let fits_one_grid = (0..3).all(|axis| launch.global[axis].div_ceil(block[axis]) <= MAX_BLOCKS[axis]);
        let end = |axis: usize| launch.offset[axis].saturating_add(launch.global[axis]);
        let knows_size = (properties.needs_groups || properties.sees_groups) && is_uniform && !general;
        Variant {
            dimensions: launch.dimensions,
            regrouped,
            overhangs: regrouped && (general || (0..3).any(|axis| !launch.global[axis].is_multiple_of(block[axis]))),
            group_size: knows_size.then(|| launch.local.map(|size| size as u32)),
            most_threads: (block.iter().product::<u64>() as u32).next_power_of_two().max(UNLIMITED_THREADS),
            narrow: (0..3).all(|axis| end(axis) < (1 << 31) - MAX_GROUP_SIZE),
            at_origin: launch.offset == [0; 3] && fits_one_grid && (regrouped || is_uniform),
            disjoint: launch.disjoint_buffers,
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
            None if self.regrouped => write!(f, "blocks of any shape"),
            None => write!(f, "a block for each work-group"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variants_change_at_their_thresholds() {
        let properties = Properties { needs_groups: true, ..Properties::default() };
        let of = |global, local| Variant::of(&Launch::of_range(global, local), &properties, false);
        assert_eq!([256, 257].map(|size| of([size, 1, 1], [size, 1, 1]).most_threads), [256, 512]);
        assert_eq!([1025, 1024].map(|short| of([(1 << 31) - short, 1, 1], [1; 3]).narrow), [true, false]);
        assert_eq!([65_535, 65_536].map(|rows| of([1, rows, 1], [1; 3]).at_origin), [true, false]);
    }
}
