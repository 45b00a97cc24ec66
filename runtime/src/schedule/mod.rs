//! When a command runs, and on which thread. What a command does is its own business: see `stream::Command`.

pub mod callbacks;
pub mod progress;
pub mod stream;
