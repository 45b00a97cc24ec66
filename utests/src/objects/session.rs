//! The device, context and queue that all cases in a process share.

use crate::{library_path, ok, skip};
use cruller_client::sys::*;
use cruller_client::{Platform, Session};
use std::env;
use std::sync::OnceLock;

pub(crate) const DEVICE_VARIABLE: &str = "UTESTS_DEVICE";
pub(crate) const OPTIONS_VARIABLE: &str = "UTESTS_OPTIONS";

pub fn platform() -> Platform {
    *ok(Platform::all()).first().unwrap_or_else(|| panic!("the loader did not accept {}", library_path().display()))
}

/// Whether the cases run on the CPU device.
pub fn on_cpu() -> bool {
    match env::var(DEVICE_VARIABLE).as_deref() {
        Ok("cpu") | Err(_) => true,
        Ok("gpu") => false,
        Ok(other) => panic!("{DEVICE_VARIABLE} must be cpu or gpu, not {other}"),
    }
}

/// Skips the case on a GPU.
pub fn cpu_only(reason: &str) {
    if !on_cpu() {
        skip(reason);
    }
}

/// The shared session, opened on first use. Skips the case if a GPU was asked for and there is none.
pub fn session() -> &'static Session {
    static SESSION: OnceLock<Option<Session>> = OnceLock::new();
    let open = || {
        let kind = if on_cpu() { CL_DEVICE_TYPE_CPU } else { CL_DEVICE_TYPE_GPU };
        ok(platform().devices(kind)).first().map(|&device| ok(Session::new(device)))
    };
    SESSION.get_or_init(open).as_ref().unwrap_or_else(|| {
        assert!(!on_cpu(), "the platform has no CPU device");
        skip("no GPU")
    })
}

pub fn device() -> cl_device_id {
    session().device.raw()
}

pub fn context() -> cl_context {
    session().context.raw()
}

pub fn queue() -> cl_command_queue {
    session().queue.raw()
}

/// `options`, and those of the configuration that is running.
pub fn build_options(options: &str) -> String {
    env::var(OPTIONS_VARIABLE).map_or_else(|_| options.to_owned(), |more| format!("{options} {more}"))
}
