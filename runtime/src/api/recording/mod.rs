//! Command buffers, the commands that are recorded in them, and changes to their launches.

pub mod buffer;
pub mod dispatch;
pub mod record;
