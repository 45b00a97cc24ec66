//! Programs and kernels.

pub mod kernel;
pub mod kernel_info;
pub mod kernel_pointers;
pub mod program;
pub mod program_build;
pub mod spirv;
