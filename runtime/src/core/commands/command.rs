//! A command: its work, the events that it waits for, and its own event.

use std::sync::Arc;

use opencl_sys::*;
use smallvec::SmallVec;

use super::event::Event;
use super::queue::Queue;
use super::work::Work;
use crate::plain::error::{Result, contain};
use crate::process::log::log;
use crate::process::now;
use crate::schedule::progress::{Progress, Readiness};
use crate::schedule::stream::{self, Command as _, Event as _};
use crate::workers::pool::Urgency;

pub type Events = SmallVec<[Arc<Event>; 2]>;
pub type Stream = stream::Stream<Command>;

pub struct Command {
    queue: Arc<Queue>,
    work: Work,
    prerequisites: Prerequisites,
    /// Made only if someone needs it.
    event: Option<Arc<Event>>,
}

impl Command {
    /// # Safety
    /// The work must be safe to run, as `Work::run` says, until the command has ended.
    pub unsafe fn new(queue: Arc<Queue>, work: Work, prerequisites: Prerequisites, event: Option<Arc<Event>>) -> Self {
        Self { queue, work, prerequisites, event }
    }

    fn run(&mut self) -> Result<Progress> {
        let Queue { context, device, .. } = &*self.queue;
        let only_starts = !context.is_in_host_memory && self.only_starts();
        let needs_fence = only_starts || !context.is_in_host_memory && matches!(self.work, Work::Copy { .. });
        let Some(pipeline) = needs_fence.then(|| device.driver.pipeline()).flatten() else {
            // SAFETY: the promise that `new` was given.
            return Ok(Progress::Ended(unsafe { self.work.run(context, device, || Ok(())) }));
        };
        if !only_starts {
            pipeline.settle()?;
        }
        let timed = self.event.as_ref().is_some_and(|event| event.is_timed());
        let mut opened = None;
        let open_fence = || {
            opened = Some((if timed { now() } else { 0 }, pipeline.open_fence(timed)?));
            Ok(())
        };
        // SAFETY: as above.
        let result = unsafe { self.work.run(context, device, open_fence) };
        let Some((given, mut fence)) = opened else { return Ok(Progress::Ended(result)) };
        // Even if the work failed, part of it may be in the pipeline, so the fence is closed regardless.
        fence.close()?;
        Ok(Progress::OnDevice { fence: fence.into(), given, result })
    }
}

impl stream::Command for Command {
    type Event = Event;

    fn event(&self) -> Option<&Arc<Event>> {
        self.event.as_ref()
    }

    fn has_prerequisites(&self) -> bool {
        !(self.prerequisites.required.is_empty() && self.prerequisites.earlier.is_empty())
    }

    fn readiness(&mut self, stream: &Arc<Stream>) -> Readiness<Event> {
        self.prerequisites.check(stream)
    }

    fn urgency(&self) -> Urgency {
        self.work.urgency()
    }

    fn only_starts(&self) -> bool {
        self.work.only_starts(&self.queue.device)
    }

    fn start(&mut self, doomed: bool) -> Progress {
        if doomed {
            return Progress::Doomed;
        }
        self.event.iter().for_each(|event| event.advance(CL_RUNNING));
        contain(|| self.run()).unwrap_or_else(|error| Progress::Ended(Err(error)))
    }

    fn end(self, progress: Progress, device_time: &mut u64) -> Result {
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
                // The device measures only durations, so the start is taken as the earliest time at which the work can
                // have begun.
                let start = given.max(*device_time);
                let ran = fence.nanoseconds().map(|time| start..start + time);
                *device_time = ran.as_ref().map_or(*device_time, |ran| ran.end);
                (result.and(fence.poll().unwrap_or(Ok(()))), ran)
            }
        };
        if let Err(error) = &result {
            queue.context.report(&log("a command failed", error));
        }
        let status = result.as_ref().map_or_else(|error| error.code, |()| CL_COMPLETE);
        event.inspect(|event| event.advance_timed(status, ran));
        result
    }
}

/// The events that must end before a command starts.
#[derive(Default)]
pub struct Prerequisites {
    /// The application's wait list. If one of these fails, so does the command.
    pub required: Events,
    /// The events that an out-of-order queue's barriers and markers add. The command waits for them, but does not fail
    /// if they do.
    pub earlier: Vec<Arc<Event>>,
    registered: bool,
}

impl Prerequisites {
    pub fn new(required: Events) -> Self {
        Self { required, ..Self::default() }
    }

    fn check(&mut self, stream: &Arc<Stream>) -> Readiness<Event> {
        if !std::mem::replace(&mut self.registered, true) {
            // The stream listens to every required event, because the failure of any one ends the wait.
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
