//! The platform, devices and contexts.

pub mod context;
pub mod device;
pub mod partition;
pub mod platform;
