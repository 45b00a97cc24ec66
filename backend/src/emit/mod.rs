//! Writes LLVM IR: the builder that the passes, the library and the targets share, and Gen IR's arithmetic.

mod arithmetic;
mod builder;
mod generators;
mod handles;
mod instructions;
mod lines;
mod masked_stores;

pub use builder::{Builder, verify_module};
pub use generators::Generators;
pub use handles::{Label, Ty, V};
pub use lines::{Lines, Scope};
