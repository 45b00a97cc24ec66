//! Reads a module's layout, with no regard to types.

mod grammar;
mod outline;
mod words;

pub use outline::{Block, EntryPoint, Function, Outline};
pub use words::{Id, Instruction, Words, byte_order};
