//! Cuts an NDRange into CUDA grids, and lays out the parameters that each is launched with.
//!
//! All blocks of a grid have one size, so the smaller groups at the edges of a non-uniform range get grids of their
//! own. So does each part of a range that passes CUDA's limits.

use super::variant::{self, Variant};
use crate::Launch;

pub(super) const MAX_BLOCKS: [u64; 3] = [(1 << 31) - 1, 65_535, 65_535];

/// The kernel's first parameters. The pushed constants follow them, unless `Code::args_in_memory` is set.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Dispatch {
    /// How far the grid's first thread is from the start of the range.
    pub(super) start: [u64; 3],
    pub(super) first_group: [u64; 3],
    pub(super) offset: [u64; 3],
    pub(super) global: [u64; 3],
    pub(super) enqueued: [u64; 3],
    pub(super) groups: [u64; 3],
    /// The device addresses of the data segment, and of the pushed constants if they are in memory.
    pub data: u64,
    pub args: u64,
    /// For a kernel that prints: the device addresses of the ring, and of its counter, which starts at zero.
    pub ring: u64,
    pub ring_counter: u64,
}

impl Dispatch {
    pub(super) const WORDS: usize = size_of::<Dispatch>() / 8;

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the fields are integers with no padding.
        unsafe { std::slice::from_raw_parts((&raw const *self).cast(), size_of::<Dispatch>()) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub dispatch: Dispatch,
}

/// Consecutive blocks of one size, in one dimension.
#[derive(Clone, Copy)]
struct Span {
    first: u64,
    blocks: u64,
    items: u64,
}

/// Threads past the end of a regrouped range return at once, so its last block is whole.
fn spans(size: u64, items: u64, most_blocks: u64, regrouped: bool) -> impl Iterator<Item = Span> {
    let (whole, rest) = if regrouped { (size.div_ceil(items), 0) } else { (size / items, size % items) };
    let span = move |first| Span { first, blocks: most_blocks.min(whole - first), items };
    let edge = (rest > 0).then_some(Span { first: whole, blocks: 1, items: rest });
    (0..whole).step_by(most_blocks as usize).map(span).chain(edge)
}

/// The grids that together run a launch of this variant. The addresses in their dispatches are left zero.
pub fn grids(launch: &Launch, variant: &Variant) -> impl Iterator<Item = Grid> + use<> {
    let (Launch { global, offset, local, .. }, regrouped) = (*launch, variant.regrouped);
    let block = variant::block(launch, regrouped);
    let items_per_thread = [variant.items_per_thread.into(), 1, 1];
    let reach: [u64; 3] = std::array::from_fn(|axis| block[axis] * items_per_thread[axis]);
    let along = move |axis: usize| spans(global[axis], reach[axis], MAX_BLOCKS[axis], regrouped);
    let grid = move |spans: [Span; 3]| Grid {
        blocks: spans.map(|span| span.blocks as u32),
        threads: std::array::from_fn(|axis| (spans[axis].items / items_per_thread[axis]) as u32),
        dispatch: Dispatch {
            start: std::array::from_fn(|axis| spans[axis].first * reach[axis]),
            first_group: spans.map(|span| span.first),
            offset,
            global,
            enqueued: local,
            groups: std::array::from_fn(|axis| global[axis].div_ceil(local[axis])),
            ..Dispatch::default()
        },
    };
    along(2).flat_map(move |z| along(1).flat_map(move |y| along(0).map(move |x| grid([x, y, z]))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ptx::traits::Traits;
    use crate::unit::properties::Properties;

    #[test]
    fn a_long_ragged_dimension_is_cut_at_the_limit_and_at_its_edge() {
        let launch = Launch::of_range([8, 4 * 70_000 + 3, 1], [8, 4, 1]);
        let properties = Properties { needs_groups: true, ..Properties::default() };
        let variant = Variant::of(&launch, &Traits { properties, ..Traits::default() }, false);
        let cuts: Vec<_> =
            grids(&launch, &variant).map(|grid| (grid.dispatch.start[1], grid.blocks[1], grid.threads[1])).collect();
        assert_eq!(cuts, [(0, 65_535, 4), (262_140, 4465, 4), (280_000, 1, 3)]);
    }
}
