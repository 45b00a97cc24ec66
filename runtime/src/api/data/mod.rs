//! Creating and querying buffers, images and samplers.

pub mod buffer;
pub mod image;
pub mod memory;
pub mod sampler;
pub mod usm;
