//! What a target is told of a launch, to choose the code for it.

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
    /// The size of the largest buffer, image or SVM allocation that the kernel may reach.
    pub largest_buffer: u64,
    /// Whether no two buffer arguments overlap.
    pub disjoint_buffers: bool,
}

impl Launch<'_> {
    /// The 32-bit pushed constant at `offset`.
    pub(crate) fn word(&self, offset: u32) -> Option<u32> {
        self.args.get(offset as usize..)?.first_chunk().copied().map(u32::from_le_bytes)
    }

    pub(crate) fn has_uniform_groups(&self) -> bool {
        (0..3).all(|dimension| self.global[dimension].is_multiple_of(self.local[dimension]))
    }
}
