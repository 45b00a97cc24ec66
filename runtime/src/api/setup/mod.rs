//! The platform, devices and contexts.

pub mod context;
pub mod device;
pub mod platform;
