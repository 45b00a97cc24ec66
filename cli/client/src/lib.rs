//! The application's side of OpenCL, shared by the `cruller` command and the tests.
//!
//! Every call goes through the system's ICD loader, which is opened at run time, or through a driver's dispatch table:
//! nothing here links to an OpenCL library or knows anything of Cruller's insides.

mod entries;
mod error;
pub mod loader;
mod owned;
mod platform;
mod program;
mod query;
mod session;

pub use entries::Entries;
pub use error::{Error, Result, status_name};
pub use opencl_sys as sys;
pub use owned::Owned;
pub use platform::{Device, Platform};
pub use program::{Kernel, Program};
pub use query::{query, query_text, query_value};
pub use session::{Buffer, Range, Session};
