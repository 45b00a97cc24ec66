//! Safe wrappers for OpenCL's objects, which panic on any error.

pub mod argument;
pub mod image;
pub mod launch;
pub mod memory;
pub mod pages;
pub mod program;
pub mod session;
pub(crate) mod spirv;
