//! Programs, kernels and their launches.

pub mod constants;
pub mod kernel;
pub mod launch;
pub mod program;
pub mod recipe;
