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
use crate::device::{Device, Fence};
use crate::error::{Result, contain};
use crate::process::now;
use crate::schedule::Urgency;
use crate::schedule::stream::Stream;

/// A transfer of this many bytes takes about as long as queuing it.
const TINY_TRANSFER: usize = 4 << 10;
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
    /// Whether it only goes into a device's pipeline, and so may start before the commands ahead of it there have ended.
    pub fn only_starts(&self) -> bool {
        match &self.work {
            Work::Launch(launch) => launch.only_starts(),
            Work::Copy { from: Side { memory: Some(_), .. }, to: Side { memory: Some(_), .. }, .. }
            | Work::Fill { .. } => self.queue.device.driver.pipeline().is_some(),
            _ => false,
        }
    }

    /// Does the work or gives it to the device, unless it is `doomed`.
    pub fn start(&mut self, doomed: bool) -> Progress {
        if doomed {
            return Progress::Doomed;
        }
        self.event.iter().for_each(|event| event.advance(CL_RUNNING));
        contain(|| self.run()).unwrap_or_else(|error| Progress::Ended(Err(error)))
    }

    fn run(&mut self) -> Result<Progress> {
        if self.queue.is_in_host_memory {
            return Ok(Progress::Ended(self.work.run(&self.queue, || Ok(()))));
        }
        let only_starts = self.only_starts();
        let needs_fence = only_starts || matches!(self.work, Work::Copy { .. });
        let Some(pipeline) = self.queue.device.driver.pipeline().filter(|_| needs_fence) else {
            return Ok(Progress::Ended(self.work.run(&self.queue, || Ok(()))));
        };
        if !only_starts {
            pipeline.settle()?;
        }
        let timed = self.event.as_ref().is_some_and(|event| event.is_timed());
        let mut opened = None;
        let result = self.work.run(&self.queue, || {
            opened = Some((if timed { now() } else { 0 }, pipeline.open_fence(timed)?));
            Ok(())
        });
        let Some((given, mut fence)) = opened else { return Ok(Progress::Ended(result)) };
        // A part of failed work may be in the pipeline, so that needs its fence too.
        fence.close()?;
        Ok(Progress::OnDevice { fence: fence.into(), given, result })
    }

    /// Ends the event. The progress must have no fence left to pass. Only the command's own failure is an error.
    /// `device_time` is when the last timed work ahead of this one ended.
    pub fn end(self, progress: Progress, device_time: &mut u64) -> Result {
        let Command { queue, work, event, .. } = self;
        // The work is dropped before the event ends, so that a waiter finds its objects released.
        drop(work);
        let (result, ran) = match progress {
            Progress::Doomed => {
                event.inspect(|event| event.advance(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
                return Ok(());
            }
            Progress::Ended(result) => (result, None),
            Progress::OnDevice { fence, given, result } => {
                // The device measures only how long work takes. This is the earliest that it can have started.
                let start = given.max(*device_time);
                let ran = fence.nanoseconds().map(|time| start..start + time);
                *device_time = ran.as_ref().map_or(*device_time, |ran| ran.end);
                (result.and(fence.poll().unwrap_or(Ok(()))), ran)
            }
        };
        if let Err(error) = &result {
            queue.context.report(&error.log("a command failed"));
        }
        let status = result.as_ref().map_or_else(|error| error.code, |()| CL_COMPLETE);
        event.inspect(|event| event.advance_timed(status, ran));
        result
    }
}

/// How far a command that has been started has come.
pub enum Progress {
    Doomed,
    Ended(Result),
    /// It was given to the device's pipeline, at this time if it is timed.
    OnDevice {
        fence: Arc<dyn Fence>,
        given: u64,
        result: Result,
    },
}

impl Progress {
    pub fn fence(&self) -> Option<&Arc<dyn Fence>> {
        if let Progress::OnDevice { fence, .. } = self { Some(fence) } else { None }
    }
}

/// The events that must end before a command starts.
#[derive(Default)]
pub struct Prerequisites {
    /// The application's wait list. If one of these fails, so does the command.
    pub required: Events,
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

    pub fn is_empty(&self) -> bool {
        self.required.is_empty() && self.earlier.is_empty()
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
            Work::Launch(launch) => launch.urgency(),
            Work::Copy { extent, .. } | Work::Fill { extent, .. } => match extent.bytes() {
                ..=TINY_TRANSFER => Urgency::AtOnce,
                bytes if bytes <= SMALL_TRANSFER => Urgency::Soon,
                _ => Urgency::Now,
            },
            _ => Urgency::Soon,
        }
    }

    /// Calls `before` just ahead of the device's part, when all memory is in place.
    fn run(&mut self, queue: &Queue, before: impl FnOnce() -> Result) -> Result {
        let device = &*queue.device;
        match self {
            Work::Launch(launch) => launch.run(queue, before),
            Work::Copy { from, to, extent } => {
                let (source, target) = (from.locate(device, Intent::Read)?, to.locate_target(device, *extent)?);
                before()?;
                // SAFETY: both sides were checked to hold the extent, and keep their memory alive.
                unsafe { device.driver.copy(source, target, *extent) }
            }
            Work::Fill { to, extent, pattern } => {
                let target = to.locate_target(device, *extent)?;
                before()?;
                // SAFETY: as for a copy.
                unsafe { device.driver.fill(target, *extent, pattern) }
            }
            Work::Nothing | Work::Host(_) => match std::mem::replace(self, Work::Nothing) {
                Work::Host(work) => work(),
                _ => Ok(()),
            },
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
    fn locate_target(&self, device: &Device, extent: Extent) -> Result<Window> {
        let is_whole = self.memory.as_ref().is_some_and(|memory| memory.size == extent.bytes());
        self.locate(device, if is_whole { Intent::Replace } else { Intent::Write })
    }

    fn locate(&self, device: &Device, intent: Intent) -> Result<Window> {
        let base = self.memory.as_ref().map_or(Ok(0), |memory| memory.address_on(device, intent))?;
        Ok(Window { start: base + self.window.start, ..self.window })
    }
}
