//! The work-items of a launch.

use std::fmt;

/// Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug)]
pub struct NdRange {
    pub dimensions: u32,
    pub global: [u64; 3],
    pub offset: [u64; 3],
    pub local: [u64; 3],
}

impl fmt::Display for NdRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let size = |size: [u64; 3]| size.map(|extent| extent.to_string())[..self.dimensions as usize].join("x");
        write!(f, "global {}, local {}", size(self.global), size(self.local))
    }
}
