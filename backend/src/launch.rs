//! What a target is told of a launch, to choose the code for it.

use crate::unit::Kernel;
use crate::unit::properties::Properties;

const TYPICAL_THREADS: u32 = 4;

/// One NDRange. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub dimensions: u32,
    pub global: [u64; 3],
    pub offset: [u64; 3],
    pub local: [u64; 3],
    /// The pushed constants.
    pub args: &'a [u8],
    /// `Kernel::local_size` and the `local` arguments together.
    pub local_bytes: u64,
    /// The size of the largest buffer, image or allocation that the kernel may reach.
    pub largest_buffer: u64,
    /// Whether a pointer that is no buffer argument may point into a larger one.
    pub stored_strays: bool,
    /// Whether no two buffer arguments overlap.
    pub disjoint_buffers: bool,
    /// Whether the buffer arguments are out of the reach of the host and of other devices while it runs.
    pub private_buffers: bool,
    /// How many host threads can share it.
    pub threads: u32,
}

impl Launch<'_> {
    /// For showing code: many groups of the required size, or else of 64 items in a row.
    pub(crate) fn typical(kernel: &Kernel, properties: &Properties) -> Self {
        let local = kernel.required_group_size.map_or([64, 1, 1], |size| size.map(u64::from));
        let groups = properties.sees_dimension.map(|is_seen| if is_seen { 1024 } else { 1 });
        Launch::of_range(std::array::from_fn(|dimension| local[dimension] * groups[dimension]), local)
    }

    /// A launch with no arguments.
    pub(crate) fn of_range(global: [u64; 3], local: [u64; 3]) -> Self {
        Launch {
            dimensions: (1..3).rfind(|&dimension| global[dimension as usize] > 1).unwrap_or(0) + 1,
            global,
            offset: [0; 3],
            local,
            args: &[],
            local_bytes: 0,
            largest_buffer: 0,
            stored_strays: false,
            disjoint_buffers: true,
            private_buffers: true,
            threads: TYPICAL_THREADS,
        }
    }

    /// The 32-bit pushed constant at `offset`.
    pub(crate) fn word(&self, offset: u32) -> Option<u32> {
        self.args.get(offset as usize..)?.first_chunk().copied().map(u32::from_le_bytes)
    }

    pub(crate) fn has_uniform_groups(&self) -> bool {
        (0..3).all(|dimension| self.global[dimension].is_multiple_of(self.local[dimension]))
    }
}

/// The product of the sizes, or `u64::MAX` if it is larger.
#[inline]
pub(crate) fn volume(sizes: [u64; 3]) -> u64 {
    sizes.into_iter().fold(1, u64::saturating_mul)
}
