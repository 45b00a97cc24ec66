//! Queues, commands, command buffers and events. They refer to each other, as their objects in the API do.

pub mod command;
pub mod command_buffer;
pub mod event;
pub mod prerequisites;
pub mod queue;
pub mod replay;
pub mod work;
