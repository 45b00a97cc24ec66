//! The entry points. Each turns handles and pointers into references, checks the specification's rules, and calls
//! `core`.
//!
//! # Safety
//! Any value is safe as a handle. Every other pointer must be null or valid as the OpenCL specification describes it,
//! for as long as it says. That is the contract of each `unsafe extern` function here, and "the API's contract" in
//! their comments.

#![expect(non_snake_case, reason = "entry points have their names in the specification")]

mod buffer;
mod buffer_commands;
mod call;
mod context;
mod device;
mod dispatch;
mod enqueue;
mod event;
mod image;
mod image_commands;
mod info;
mod kernel;
mod kernel_info;
mod launch;
mod mapping;
mod memory;
mod platform;
mod pointers;
mod program;
mod program_build;
mod queue;
mod sampler;
mod svm;
mod transfer;
mod unsupported;

pub use dispatch::{DISPATCH, Dispatch};
