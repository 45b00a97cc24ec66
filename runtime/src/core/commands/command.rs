//! A command: its work, the events that it waits for, and its own event.

use std::sync::Arc;

use opencl_sys::*;

use super::event::Event;
use super::prerequisites::Prerequisites;
use super::queue::Queue;
use super::work::Work;
use crate::device::channel::{Landing, Pipeline};
use crate::plain::error::{Result, contain};
use crate::process::log::log;
use crate::process::now;
use crate::schedule::progress::{Progress, Readiness};
use crate::schedule::stream::{self, Event as _};
use crate::workers::pool::Urgency;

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

    /// `None` if the calling thread does the work.
    fn pipeline<'a>(queue: &'a Queue, work: &Work) -> Option<&'a dyn Pipeline> {
        let is_hosts = queue.context.is_in_host_memory || matches!(work, Work::Host(_));
        if is_hosts { None } else { queue.device.driver.pipeline() }
    }

    fn run(&mut self) -> Result<Progress> {
        let Queue { context, device, .. } = &*self.queue;
        let Some(pipeline) = Self::pipeline(&self.queue, &self.work) else {
            // SAFETY: the promise that `new` was given.
            return Ok(Progress::Ended(unsafe { self.work.run(context, device, None, || Ok(())) }.map(drop)));
        };
        let (channel, after) = (self.queue.channel(pipeline)?, self.prerequisites.fences(device));
        let timed = self.event.as_ref().is_some_and(|event| event.is_timed());
        let mut opened = None;
        let open_fence = || {
            opened = Some((if timed { now() } else { 0 }, Arc::clone(&channel).open_fence(&after, timed)?));
            Ok(())
        };
        // SAFETY: as above.
        let result = unsafe { self.work.run(context, device, Some(&*channel), open_fence) };
        let Some((given, fence)) = opened else { return Ok(Progress::Ended(result.map(drop))) };
        // Even if the work failed, part of it may be in the channel, so the fence is closed regardless.
        Arc::clone(&fence).close()?;
        if let (Some(event), Ok(_)) = (&self.event, &result) {
            event.set_fence(&fence);
        }
        Ok(Progress::OnDevice { fence, given, result })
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
        let device = Self::pipeline(&self.queue, &self.work).map(|_| &*self.queue.device);
        match self.prerequisites.check(stream, device) {
            // Asked only now, because starting the prerequisites may have changed the answer.
            Readiness::Ready if device.is_some() && !self.only_starts() => {
                self.unended_prerequisite(stream).map_or(Readiness::Ready, Readiness::Blocked)
            }
            readiness => readiness,
        }
    }

    fn unended_prerequisite(&mut self, stream: &Arc<Stream>) -> Option<Arc<Event>> {
        self.prerequisites.unended(stream)
    }

    fn urgency(&self) -> Urgency {
        self.work.urgency()
    }

    fn only_starts(&self) -> bool {
        !self.queue.context.is_in_host_memory && self.work.only_starts(&self.queue.device)
    }

    fn start(&mut self, doomed: bool, is_next: bool) -> Progress {
        if doomed {
            return Progress::Doomed;
        }
        let status = if is_next && !self.prerequisites.are_on_device() { CL_RUNNING } else { CL_SUBMITTED };
        self.event.iter().for_each(|event| event.advance(status));
        contain(|| self.run()).unwrap_or_else(|error| Progress::Ended(Err(error)))
    }

    fn end(self, progress: Progress, device_time: &mut u64) -> Result {
        let Command { queue, work, event, prerequisites } = self;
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
                let start = given.max(*device_time).max(prerequisites.last_end());
                let ran = fence.nanoseconds().map(|time| start..start + time);
                *device_time = ran.as_ref().map_or(*device_time, |ran| ran.end);
                let land = |landing: Option<Landing>| landing.into_iter().for_each(|land| land());
                (result.and_then(|landing| fence.poll().unwrap_or(Ok(())).map(|()| land(landing))), ran)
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
