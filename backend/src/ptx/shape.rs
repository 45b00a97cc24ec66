//! Chooses the shapes of work-groups and of thread blocks.

use super::{MAX_ITEM_SIZES, WARP_SIZE};
use crate::Launch;
use crate::launch::volume;

const WARP: u64 = WARP_SIZE as u64;
const USUAL_THREADS: u64 = 256;
/// A small range gets smaller blocks, down to a warp, until there are this many for the multiprocessors to share.
const ENOUGH_BLOCKS: u64 = 128;

/// Whether a block of this shape uses at least three quarters of the lanes in its warps.
pub fn fills_warps(shape: [u64; 3]) -> bool {
    let threads: u64 = shape.iter().product();
    4 * threads >= 3 * threads.next_multiple_of(WARP)
}

/// Takes as much of each dimension in turn as `take(size, room)` gives.
fn fill(global: [u64; 3], take: impl Fn(u64, u64) -> u64) -> [u64; 3] {
    let items = volume(global);
    let mut room = (items / ENOUGH_BLOCKS).clamp(WARP, USUAL_THREADS).next_power_of_two();
    std::array::from_fn(|dimension| {
        let taken = take(global[dimension], room.min(MAX_ITEM_SIZES[dimension]));
        room /= taken;
        taken
    })
}

/// A shape of whole warps, unless the range is too small. It need not divide the range.
fn covering(global: [u64; 3]) -> [u64; 3] {
    fill(global, |size, room| size.min(room).next_power_of_two())
}

fn dividing(global: [u64; 3]) -> [u64; 3] {
    fill(global, |size, room| {
        let divisors = (1..=room.min(size)).rev().filter(|&divisor| size.is_multiple_of(divisor));
        divisors.clone().find(|divisor| divisor.is_multiple_of(WARP)).or(divisors.clone().next()).unwrap_or(1)
    })
}

/// A group size for a launch that gave none. It divides `global`, unless that wastes lanes and need not be so.
pub fn choose_local_size(global: [u64; 3], must_divide: bool) -> [u64; 3] {
    let whole_warps = covering(global);
    let divides = (0..3).all(|dimension| global[dimension].is_multiple_of(whole_warps[dimension]));
    if divides {
        return whole_warps;
    }
    let shape = dividing(global);
    if must_divide || fills_warps(shape) {
        return shape;
    }
    std::array::from_fn(|dimension| whole_warps[dimension].min(global[dimension]))
}

/// The block for a kernel whose groups need not be blocks. A good group size stays, as it may be tuned to the caches.
pub fn free_block(launch: &Launch) -> [u64; 3] {
    let threads: u64 = launch.local.iter().product();
    let is_good = threads.is_multiple_of(WARP) && (USUAL_THREADS / 2..=USUAL_THREADS).contains(&threads);
    if is_good { launch.local } else { covering(launch.global) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chosen_groups_fill_warps_where_they_may() {
        assert_eq!(choose_local_size([1 << 20, 1, 1], true), [256, 1, 1]);
        assert_eq!(choose_local_size([96_000_096, 1, 1], true), [96, 1, 1]);
        assert_eq!(choose_local_size([1, 1, 1 << 20], true), [1, 1, 64]);
        assert_eq!(choose_local_size([1_000_003, 1, 1], true), [1, 1, 1]);
        assert_eq!(choose_local_size([1_000_003, 1, 1], false), [256, 1, 1]);
    }

    #[test]
    fn shapes_change_at_their_thresholds() {
        assert_eq!([23, 24].map(|threads| fills_warps([threads, 1, 1])), [false, true]);
        let chosen = [1, 33 * 128 - 1, 33 * 128, 129 * 128 - 1, 129 * 128].map(|items| covering([items, 1, 1])[0]);
        assert_eq!(chosen, [1, 32, 64, 128, 256]);
        let block = |local| free_block(&Launch::of_range([9 * 256, 1, 1], [local, 1, 1]))[0];
        assert_eq!([96, 128, 256, 288].map(block), [32, 128, 256, 32]);
    }
}
