//! The compiler: OpenCL C to LLVM IR to Gen IR, and Gen IR to each target's code.
//!
//! It knows nothing of OpenCL objects, and has no mutable global. `driver/pipeline.rs` lists the stages. The modules
//! stand here in layers, each of which uses only those before it.

pub mod binary;
pub mod cache;
mod dump;
mod error;
pub mod limits;
mod runner;

pub mod gen_ir;

pub mod records;
pub mod unit;

mod diagnostics;
mod launch;
mod options;

mod emit;
mod frontend;
mod instrument;
mod library;
mod llvm_passes;
mod lower;
pub mod spirv;

pub mod cpu;
pub mod ptx;

mod driver;

pub use driver::{Environment, Outcome, Program, build, compile, from_spirv, link, passes, rebuild};
pub use dump::Dump;
pub use error::Error;
pub use frontend::{Header, Offer};
pub use instrument::PROFILE_LINES;
pub use launch::Launch;
pub use options::{Options, Stage};
pub use runner::Pass;
pub use unit::ProgramKind;
