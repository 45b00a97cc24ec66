//! Memory objects and samplers.

pub mod addresses;
pub mod format;
pub mod image;
pub mod memory;
pub mod sampler;
pub mod storage;
