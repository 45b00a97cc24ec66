//! How far a command has come, before it starts and after.

use std::sync::Arc;

use crate::device::channel::{Fence, Landing};
use crate::plain::error::Result;

pub enum Readiness<E> {
    Ready,
    /// The stream will be woken when this event ends, or its command goes into a channel.
    Blocked(Arc<E>),
    /// An event in its wait list has failed, so it fails without running.
    Doomed,
}

/// How far a command that has been started has come.
pub enum Progress {
    Doomed,
    Ended(Result),
    /// It was given to a channel, at this time if it is timed.
    OnDevice {
        fence: Arc<dyn Fence>,
        given: u64,
        result: Result<Option<Landing>>,
    },
}

impl Progress {
    pub fn fence(&self) -> Option<&Arc<dyn Fence>> {
        if let Progress::OnDevice { fence, .. } = self { Some(fence) } else { None }
    }
}
