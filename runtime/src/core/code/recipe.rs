//! A recipe: all that a launch needs, checked and laid out for its device.
//!
//! A kernel keeps the recipe of its last launch. The next launch reuses it if nothing has changed, and otherwise reuses
//! its memory if that launch has ended. So a usual launch allocates nothing.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::checked::Checked;
use super::constants::Constants;
use crate::core::data::storage::Intent;
use crate::device::{Invocation, Module, Prepared, Strays};
use crate::plain::range::NdRange;

/// The sizes that the application gave, in three dimensions.
#[derive(Clone, Copy, PartialEq)]
pub struct Sizes {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
}

pub type Ranges = SmallVec<[Range<u64>; 8]>;

/// It holds no reference to a memory object, because a kernel must not keep its arguments alive.
pub struct Recipe {
    /// These four and `module` say whether the recipe still applies.
    pub sizes: Sizes,
    pub arguments_version: u64,
    pub largest_svm: u64,
    /// A forked child must ask the device again, because it cannot use a GPU.
    pub generation: u32,

    pub module: Arc<dyn Module>,
    pub kernel: usize,
    pub range: NdRange,
    /// These two hold the memory objects' host addresses.
    pub constants: Constants,
    pub buffers: Ranges,
    pub local_bytes: u64,
    pub uses: SmallVec<[Use; 8]>,
    pub svm: Vec<Range<u64>>,
    pub largest_buffer: u64,
    pub strays: Strays,
    pub private_buffers: bool,
    pub prepared: Prepared,
    pub checked: Option<Box<Checked>>,
}

/// A buffer or image argument.
#[derive(Clone, Copy)]
pub struct Use {
    /// Where its address goes among the constants.
    pub offset: u32,
    /// How far into it that address points.
    pub skipped: usize,
    pub intent: Intent,
}

impl Recipe {
    pub fn invocation<'a>(&'a self, args: &'a [u8], buffers: &'a [Range<u64>]) -> Invocation<'a> {
        let Self { kernel, local_bytes, largest_buffer, strays, private_buffers, .. } = *self;
        let (range, prepared) = (&self.range, &self.prepared);
        Invocation {
            kernel,
            range,
            args,
            local_bytes,
            buffers,
            largest_buffer,
            strays,
            private_buffers,
            prepared,
            channel: None,
        }
    }
}
