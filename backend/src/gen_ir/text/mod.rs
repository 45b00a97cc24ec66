//! The text form of Gen IR, which `docs/gen-ir.md` describes.

mod names;
pub mod parse;
pub mod print;
