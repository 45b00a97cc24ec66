//! The one error type: an OpenCL code, and a sentence that names the cause.

use std::panic::{AssertUnwindSafe, catch_unwind};

use opencl_sys::{CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, cl_int};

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
        $crate::plain::error::Error { code: $code, name: stringify!($code), cause: format!($($cause)+) }
    };
}

/// Returns that error.
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::plain::error::error!($($error)+))
    };
}

/// Returns that error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            $crate::plain::error::bail!($($error)+);
        }
    };
}

pub(crate) use {bail, ensure, error};

impl Error {
    /// Takes the code for a lack of host memory, if that is the compiler's error behind this one.
    pub fn caused_by(self, cause: &cruller_backend::Error) -> Error {
        match cause {
            cruller_backend::Error::NoMemory(_) => error!(CL_OUT_OF_HOST_MEMORY, "{}", self.cause),
            _ => self,
        }
    }
}

/// Runs `work`, and turns a panic into an error.
pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(error!(CL_OUT_OF_RESOURCES, "internal error, a bug in Cruller: {}", text.unwrap_or("no message")))
    })
}
