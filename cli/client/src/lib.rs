//! The application's side of OpenCL, shared by the `cruller` command and the tests.
//!
//! Every call goes through the system's ICD loader, which is opened at run time: nothing here links to an OpenCL
//! library or knows anything of Cruller's insides.

mod error;
pub mod loader;
mod objects;

pub use error::{Error, Result, status_name};
pub use objects::{Buffer, Device, Kernel, Owned, Platform, Program, Range, Session, query, query_text, query_value};
pub use opencl_sys as sys;
