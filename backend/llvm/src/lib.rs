//! LLVM and clang, linked statically, and the parts of them that the C API lacks.
//!
//! Left alone, LLVM ends the process on an error and recurses as deep as its input nests. So every use of it runs
//! inside [`on_big_stack`], which turns both into an `Err`.

pub mod bitcode;
pub mod clang;
mod codegen;
mod error;
mod ffi;
mod guard;
pub mod ir;
pub mod large;
pub mod lines;
mod stack;
mod stack_pool;

pub use codegen::{Codegen, initialise_targets, run_passes};
pub use error::Error;
pub use guard::{checked, on_big_stack};
pub use stack::Stack;
