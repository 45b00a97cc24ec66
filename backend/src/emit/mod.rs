//! What the targets share to write LLVM IR: a builder, and the translation of Gen IR's arithmetic.

mod arithmetic;
mod builder;
mod generators;
mod instructions;
mod masked_stores;

pub use builder::{Builder, Label, Ty, V, verify_module};
pub use generators::Generators;
