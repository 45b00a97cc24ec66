//! A command: what it waits for, and what it does.

use std::sync::Arc;

use opencl_sys::*;
use smallvec::SmallVec;

use super::event::Event;
use super::launch::Launch;
use super::memory::Memory;
use super::queue::Queue;
use super::region::{Extent, Window};
use super::storage::Intent;
use crate::device::Device;
use crate::error::{Result, contain};
use crate::schedule::Urgency;
use crate::schedule::stream::Stream;

/// A transfer of this many bytes takes about as long as waking a thread.
const SMALL_TRANSFER: usize = 256 << 10;

pub type Events = SmallVec<[Arc<Event>; 2]>;
pub type Pattern = SmallVec<[u8; 16]>;

pub struct Command {
    pub queue: Arc<Queue>,
    pub work: Work,
    pub prerequisites: Prerequisites,
    /// Made only if someone needs it.
    pub event: Option<Arc<Event>>,
}

impl Command {
    /// Does the work, unless it is `doomed`, and ends the event. Only the command's own failure is an error.
    pub fn run(self, doomed: bool) -> Result {
        let Command { queue, work, event, .. } = self;
        let advance = |status| event.iter().for_each(|event| event.advance(status));
        // The work is dropped before the event ends, so that a waiter finds its objects released.
        if doomed {
            drop(work);
            advance(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
            return Ok(());
        }
        advance(CL_RUNNING);
        let result = contain(|| work.run(&queue));
        if let Err(error) = &result {
            queue.context.report(&error.log("a command failed"));
        }
        advance(result.as_ref().map_or_else(|error| error.code, |()| CL_COMPLETE));
        result
    }
}

/// The events that must end before a command starts.
#[derive(Default)]
pub struct Prerequisites {
    /// The application's wait list. If one of these fails, so does the command.
    required: Events,
    /// What the barriers and markers of an out-of-order queue add. These only order.
    pub earlier: Vec<Arc<Event>>,
    registered: bool,
}

pub enum Readiness {
    Ready,
    /// The stream will be woken when this event ends.
    Blocked(Arc<Event>),
    Doomed,
}

impl Prerequisites {
    pub fn new(required: Events) -> Self {
        Self { required, ..Self::default() }
    }

    pub fn check(&mut self, stream: &Arc<Stream>) -> Readiness {
        if !std::mem::replace(&mut self.registered, true) {
            // With all of them, because the first failure ends the wait.
            for event in &self.required {
                event.wake_at_end(stream);
            }
        }
        self.required.retain(|event| event.status() != CL_COMPLETE);
        if self.required.iter().any(|event| event.status() < 0) {
            return Readiness::Doomed;
        }
        if let Some(event) = self.required.first() {
            return Readiness::Blocked(Arc::clone(event));
        }
        while let Some(event) = self.earlier.last() {
            if event.wake_at_end(stream) {
                return Readiness::Blocked(Arc::clone(event));
            }
            self.earlier.pop();
        }
        Readiness::Ready
    }
}

#[expect(clippy::large_enum_variant, reason = "a launch is stored in place so that it needs no allocation")]
pub enum Work {
    Nothing,
    Launch(Launch),
    Copy { from: Side, to: Side, extent: Extent },
    Fill { to: Side, extent: Extent, pattern: Pattern },
    Host(Box<dyn FnOnce() -> Result + Send>),
}

impl Work {
    /// Work that the host does, whatever the device.
    pub fn host(work: impl FnOnce() -> Result + Send + 'static) -> Self {
        Work::Host(Box::new(work))
    }

    pub fn urgency(&self) -> Urgency {
        match self {
            Work::Launch(launch) => launch.urgency,
            Work::Copy { extent, .. } | Work::Fill { extent, .. } if extent.bytes() > SMALL_TRANSFER => Urgency::Now,
            _ => Urgency::Soon,
        }
    }

    fn run(self, queue: &Queue) -> Result {
        let device = &*queue.device;
        match self {
            Work::Nothing => Ok(()),
            Work::Launch(mut launch) => launch.run(queue),
            Work::Copy { from, to, extent } => {
                let (source, target) = (from.locate(device, Intent::Read)?, to.locate(device, Intent::Write)?);
                // SAFETY: both sides were checked to hold the extent, and keep their memory alive.
                unsafe { device.driver.copy(source, target, extent) }
            }
            Work::Fill { to, extent, pattern } => {
                let target = to.locate(device, Intent::Write)?;
                // SAFETY: as for a copy.
                unsafe { device.driver.fill(target, extent, &pattern) }
            }
            Work::Host(work) => work(),
        }
    }
}

/// One end of a transfer.
pub struct Side {
    /// `None` for the application's own memory or SVM; the window then starts at an address, not at an offset.
    pub memory: Option<Arc<Memory>>,
    pub window: Window,
}

impl Side {
    fn locate(&self, device: &Device, intent: Intent) -> Result<Window> {
        let base = self.memory.as_ref().map_or(Ok(0), |memory| memory.address_on(device, intent))?;
        Ok(Window { start: base + self.window.start, ..self.window })
    }
}
