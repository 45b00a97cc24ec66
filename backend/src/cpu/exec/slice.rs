//! Cuts a launch into slices that any variant can run, so that the tuner can act within a long launch.
//!
//! Cuts fall between work-groups, and between the SIMD threads of every width.

use crate::Launch;
use crate::cpu::select::class::{Class, MAX_WIDTH};
use crate::launch::volume;

/// With fewer tasks than this for each thread, a slice would measure mostly the threads' uneven ends.
const TASKS_PER_THREAD: u64 = 4;
/// A launch is cut only if it has room for a trial's turns.
const FEWEST_SLICES: u64 = 8;

/// A box of work-items, counted from the start of the range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slice {
    pub(super) start: [u64; 3],
    pub(super) size: [u64; 3],
}

impl Slice {
    pub fn whole(launch: &Launch) -> Slice {
        Slice { start: [0; 3], size: launch.global }
    }

    pub fn is_empty(&self) -> bool {
        self.size.contains(&0)
    }

    #[inline]
    pub fn items(&self) -> f32 {
        volume(self.size) as f32
    }

    pub(super) fn take_all(&mut self) -> Slice {
        std::mem::replace(self, Slice { size: [0; 3], ..*self })
    }
}

/// Where one launch may be cut.
pub struct Cutter {
    dimension: usize,
    /// Cuts are at multiples of this.
    grain: u64,
    fewest_items: f32,
}

impl Cutter {
    /// `None` if the launch is too small. Outer dimensions come first, as their slices lie together in memory.
    pub fn new(launch: &Launch, class: &Class, threads: usize) -> Option<Cutter> {
        let group = class.local.map_or([1; 3], |local| local.map(u64::from));
        let fewest_items = group.iter().product::<u64>().max(MAX_WIDTH.into()) * TASKS_PER_THREAD * threads as u64;
        let grain = |dimension: usize| match group[dimension] {
            size if class.needs_groups => size,
            size => size << MAX_WIDTH.ilog2().saturating_sub(size.trailing_zeros()),
        };
        let dimension = (0..3).rfind(|&dimension| launch.global[dimension] / grain(dimension) >= FEWEST_SLICES)?;
        let has_room = Slice::whole(launch).items() >= (FEWEST_SLICES * fewest_items) as f32;
        has_room.then(|| Cutter { dimension, grain: grain(dimension), fewest_items: fewest_items as f32 })
    }

    /// Takes about `items` from the front of `left`, or all of it if less than that would remain.
    pub fn take(&self, left: &mut Slice, items: f32) -> Slice {
        let length = left.size[self.dimension];
        let wanted = (length as f32 * items.max(self.fewest_items) / left.items()).ceil() as u64;
        let cut = wanted.max(1).checked_next_multiple_of(self.grain).filter(|&cut| cut <= length / 2);
        let Some(cut) = cut else { return left.take_all() };
        let mut front = *left;
        front.size[self.dimension] = cut;
        left.start[self.dimension] += cut;
        left.size[self.dimension] -= cut;
        front
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::unit::properties::Properties;

    /// The starts and sizes of the slices, along the dimension in which they differ.
    fn cuts(global: [u64; 3], local: [u64; 3], properties: Properties, items: f32) -> Option<(usize, Vec<(u64, u64)>)> {
        let launch = Launch::of_range(global, local);
        let cutter = Cutter::new(&launch, &Class::of(&launch, &properties, false), 2)?;
        let mut left = Slice::whole(&launch);
        let slices = std::iter::from_fn(|| (!left.is_empty()).then(|| cutter.take(&mut left, items)));
        let along = |slice: Slice| (slice.start[cutter.dimension], slice.size[cutter.dimension]);
        Some((cutter.dimension, slices.map(along).collect()))
    }

    #[test]
    fn cuts_fall_between_groups_and_between_simd_threads() {
        let sees_groups = Properties { sees_groups: true, ..Properties::default() };
        let expected = vec![(0, 3072), (3072, 3072), (6144, 3863)];
        assert_eq!(cuts([10_007, 1, 1], [48, 1, 1], sees_groups, 2900.0), Some((0, expected)));
    }

    #[test]
    fn the_outermost_dimension_with_enough_groups_is_cut() {
        let needs_groups = Properties { needs_groups: true, ..Properties::default() };
        let expected = vec![(0, 30), (30, 30), (60, 40)];
        assert_eq!(cuts([100, 100, 4], [10, 10, 1], needs_groups, 10_000.0), Some((1, expected)));
    }

    #[test]
    fn a_small_launch_stays_whole() {
        assert_eq!(cuts([2048, 1, 1], [1, 1, 1], Properties::default(), 1.0), None);
    }
}
