//! The objects behind the handles. Their methods trust what `api` has checked.
//!
//! Each folder uses only those before it: `setup`, `data`, `code`, `commands`.

pub mod code;
pub mod commands;
pub mod data;
pub mod setup;
