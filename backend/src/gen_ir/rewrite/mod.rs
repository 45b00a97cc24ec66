//! Rewrites of Gen IR that the passes of every target build on.

pub mod canonical;
pub mod fold;
mod prune;
mod simplify;

pub use simplify::simplify;
