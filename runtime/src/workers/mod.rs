//! The runtime's worker threads, and the ways in which threads share work and wait for it.

pub mod chunks;
pub mod polling;
pub mod pool;
pub mod units;
