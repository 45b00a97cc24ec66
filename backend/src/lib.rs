//! The compiler: OpenCL C to LLVM IR to Gen IR, and Gen IR to each target's code.
//!
//! It knows nothing of OpenCL objects, and has no mutable global. `pipeline.rs` lists the stages.

pub mod binary;
pub mod cache;
pub mod cpu;
pub mod gen_ir;
pub mod limits;
pub mod printf;
pub mod ptx;
pub mod unit;

mod diagnostics;
mod driver;
mod dump;
mod emit;
mod frontend;
mod launch;
mod library;
mod lower;
mod options;
mod passes;
mod pipeline;
mod program;
mod traits;

pub use driver::{Environment, Outcome, build, compile, link, rebuild};
pub use dump::Dump;
pub use frontend::{Header, SOURCE_NAME};
pub use launch::Launch;
pub use options::{Options, Stage};
pub use program::{Program, ProgramKind};
