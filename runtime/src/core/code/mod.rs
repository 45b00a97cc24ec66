//! Programs, kernels and their launches.

mod checked;
pub mod constants;
pub mod kernel;
pub mod launch;
pub mod program;
pub mod recipe;
