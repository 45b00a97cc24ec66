//! Queues, commands and events. The three refer to each other, as their objects in the API do.

pub mod command;
pub mod event;
pub mod prerequisites;
pub mod queue;
pub mod work;
