//! The entry points. Each turns handles and pointers into references, checks the specification's rules, and calls
//! `core`. Each folder uses only those before it: `frame`, `setup`, `data`, `code`, `commands`, `recording`.
//!
//! # Safety
//! Any value is safe as a handle. Every other pointer must be null or valid as the OpenCL specification describes it,
//! for as long as it says. That is the contract of each `unsafe extern` function here, and "the API's contract" in
//! their comments.

#![expect(non_snake_case, reason = "entry points have their names in the specification")]

mod code;
mod commands;
mod data;
mod dispatch;
mod extensions;
mod frame;
mod recording;
mod setup;
mod unsupported;

pub use dispatch::DISPATCH;
