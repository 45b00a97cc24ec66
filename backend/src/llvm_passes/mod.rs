//! The passes and analyses that work on LLVM IR. `driver/pipeline.rs` gives their order.

pub mod addresses;
pub mod aliases;
pub mod aliasing;
pub mod assembly;
pub mod barriers;
pub mod check;
pub mod components;
pub mod guard;
pub mod inline;
pub mod internalize;
pub mod kernels;
pub mod notes;
pub mod opaque;
pub mod optimise;
pub mod spaces;
pub mod structure;
