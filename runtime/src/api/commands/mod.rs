//! Queues, events, and all that is enqueued.

pub mod buffer_commands;
pub mod enqueue;
pub mod event;
pub mod image_commands;
pub mod launch;
pub mod mapping;
pub mod queue;
pub mod svm;
pub mod transfer;
pub mod usm;
