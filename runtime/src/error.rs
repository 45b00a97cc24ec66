//! The one error type: an OpenCL code, and a sentence that names the cause.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cruller_sync::LazyLock;
use opencl_sys::{CL_OUT_OF_RESOURCES, cl_int};

use crate::process;

#[derive(Debug)]
pub struct Error {
    pub code: cl_int,
    /// The code's name in the headers.
    pub name: &'static str,
    pub cause: String,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

/// An `Error` from a code's name and a formatted cause.
macro_rules! error {
    ($code:ident, $($cause:tt)+) => {
        $crate::error::Error { code: $code, name: stringify!($code), cause: format!($($cause)+) }
    };
}

/// Returns that error.
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::error::error!($($error)+))
    };
}

/// Returns that error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            $crate::error::bail!($($error)+);
        }
    };
}

pub(crate) use {bail, ensure, error};

impl Error {
    /// The whole message for a failure of `action`. Under `CRULLER_LOG=error` it also goes to standard error.
    pub fn log(&self, action: &str) -> String {
        static ENABLED: LazyLock<bool> =
            LazyLock::new(|| std::env::var("CRULLER_LOG").is_ok_and(|value| value.split(',').any(|v| v == "error")));
        let message = format!("{action}: {} ({})", self.cause, self.name);
        if *ENABLED {
            process::tell(&format!("cruller: {message}\n"));
        }
        message
    }
}

/// Runs `work`, and turns a panic into an error.
pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(error!(CL_OUT_OF_RESOURCES, "internal error, a bug in Cruller: {}", text.unwrap_or("no message")))
    })
}
