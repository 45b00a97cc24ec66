//! The installable client driver, `libcruller.so`.
//!
//! Each module uses only those before it: `plain`, `process`, `findings`, `profile`, `workers`, `printf`, `device`, `schedule`,
//! `handle`, `core`, `api`, `startup`. `docs/runtime.md` gives the job of each.

mod api;
mod core;
mod device;
mod findings;
mod handle;
mod plain;
mod printf;
mod process;
mod profile;
mod schedule;
mod startup;
mod workers;

/// Why each GPU that the platform does not list is missing. OpenCL has no query for this, so `cruller info` asks here.
pub fn missing_gpus() -> &'static [String] {
    core::setup::platform::Platform::get().missing_gpus()
}

/// All entry points, for a program that has the runtime linked in.
pub fn dispatch_table() -> &'static opencl_sys::cl_icd::cl_icd_dispatch {
    &api::DISPATCH.0
}
