//! The installable client driver, `libcruller.so`.
//!
//! `api` holds the FFI and checks arguments. `core` holds the objects behind the handles. `schedule` decides when and
//! on which thread a command runs, and `device` runs it.

mod api;
mod core;
mod device;
mod error;
mod fork;
mod handle;
mod printf;
mod process;
mod profile;
mod schedule;

/// Why each GPU that the platform does not list is missing. OpenCL has no query for this, so `cruller info` asks here.
pub fn missing_gpus() -> &'static [String] {
    core::platform::Platform::get().missing_gpus()
}
