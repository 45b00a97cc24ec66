//! Programs and kernels.

pub mod kernel;
pub mod kernel_info;
pub mod program;
pub mod program_build;
