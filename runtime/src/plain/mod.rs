//! Plain types that every layer shares.

pub mod error;
pub mod range;
pub mod region;
