//! Creating and querying buffers, images, pipes and samplers.

pub mod buffer;
pub mod image;
pub mod memory;
pub mod pipe;
pub mod sampler;
pub mod usm;
