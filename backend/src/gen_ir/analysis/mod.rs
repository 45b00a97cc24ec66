//! Analyses of Gen IR that every target uses. None changes the code.

pub mod cfg;
pub mod flow;
pub mod order;
pub mod origin;
pub mod roots;
