//! The platform, its devices, and contexts.

pub mod context;
pub mod destructors;
pub mod device;
pub mod platform;
pub mod svm;
