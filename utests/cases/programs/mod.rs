//! The ways to a built program, and their failures.

mod binaries;
mod build_errors;
mod disk_cache;
mod llvm_input;
