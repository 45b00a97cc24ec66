//! Support for tests that reach Cruller as an application does, through the system's ICD loader.
//!
//! A case is a function in a file under `cases/`, named in that file's [`cases!`] list. Its kernels are in a file under
//! `kernels/`. Cases share one process, context and queue, and run one at a time in shuffled order. The wrappers here
//! panic on any OpenCL error; [`call!`], [`create!`] and their relatives reach every entry point directly.

mod api;
mod check;
mod child;
mod configurations;
mod findings;
pub mod float_mode;
mod harness;
pub mod integer;
mod objects;
mod output;
mod process;
mod real;
mod trials;

pub use check::{assert_contains, assert_same};
pub use child::{Child, Exit, native_only};
pub use cruller_client as client;
pub use cruller_client::sys::*;
pub use findings::assert_finds;
pub use harness::{Case, Scope, library_path, main, named_pipe, scratch_dir, seed, seed_range, set_time_limit, skip};
pub use integer::Integer;
pub use objects::argument::{Arg, Handle, Local};
pub use objects::image::{Image, Sampler, image_description};
pub use objects::launch::{Kernel, MOST_ITEMS, Sizes, padded, range};
pub use objects::memory::{Buffer, Guard};
pub use objects::pages::Pages;
pub use objects::program::{Program, build, build_error, build_with, kernel, kernel_source, program_from_llvm};
pub use objects::session::{build_options, context, cpu_only, device, on_cpu, platform, queue, session};
pub use objects::spirv::{assemble, spirv_of};
pub use output::{capture, capture_bytes};
pub use process::{memory_kib, set_limit, status_field};
pub use real::Real;
pub use trials::{assert_a_trial_ends, has_seen_a_trial};

#[doc(hidden)]
pub use inventory;

/// The value of an OpenCL call that a case expects to succeed.
#[track_caller]
pub fn ok<T>(result: client::Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
