//! CUDA events. Making one is slow, so a context keeps those that have been dropped.

use cruller_sync::UninheritedMutex;

use super::context::Context;
use super::cuda::{self, Handle};
use crate::plain::error::Result;
use crate::workers::polling::{Patience, poll_until};

/// Those that do not keep time, and those that do.
#[derive(Default)]
pub struct SpareEvents(UninheritedMutex<[Vec<Handle>; 2]>);

/// A point in a stream.
pub struct Event {
    context: &'static Context,
    raw: Handle,
    timed: bool,
}

impl Event {
    pub fn record(context: &'static Context, stream: Handle, timed: bool) -> Result<Event> {
        context.enter(|api| {
            let spare = context.spare_events.0.lock()[usize::from(timed)].pop();
            let mut raw = spare.unwrap_or_default();
            if spare.is_none() {
                // SAFETY: a context is current.
                unsafe { api.cuEventCreate(&mut raw, if timed { 0 } else { cuda::EVENT_DISABLE_TIMING })? };
            }
            let event = Event { context, raw, timed };
            // SAFETY: the event and the stream are the current context's.
            unsafe { api.cuEventRecord(raw, stream) }.map(|()| event)
        })
    }

    /// `None` until the stream has passed it.
    pub fn poll(&self) -> Option<Result> {
        // SAFETY: the event is the current context's.
        self.context.query(|api| unsafe { api.cuEventQuery(self.raw) })
    }

    pub fn wait(&self) -> Result {
        poll_until(Patience::Eager, || self.poll())
    }

    /// Has the GPU hold back what is given to `stream` from now on, until this event has passed.
    pub fn hold_back(&self, stream: Handle) -> Result {
        // SAFETY: both are the current context's. The stream is not affected if the event is recorded again.
        self.context.enter(|api| unsafe { api.cuStreamWaitEvent(stream, self.raw, 0) })
    }

    /// Both events must be timed, and have passed.
    pub fn nanoseconds_since(&self, start: &Event) -> Option<u64> {
        let mut milliseconds = 0.0;
        // SAFETY: the events are the current context's.
        self.context.enter(|api| unsafe { api.cuEventElapsedTime(&mut milliseconds, start.raw, self.raw) }).ok()?;
        Some((f64::from(milliseconds) * 1e6) as u64)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if self.context.check_process().is_ok() {
            self.context.spare_events.0.lock()[usize::from(self.timed)].push(self.raw);
        }
    }
}
