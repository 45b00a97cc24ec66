//! Fences, from CUDA events. They are numbered in the stream's order, so one that has passed answers for all before it.

use std::sync::atomic::Ordering;

use super::context::Context;
use super::cuda::{self, Api, Handle, Outcome};
use crate::device::Fence;
use crate::plain::error::Result;
use crate::workers::polling::{Patience, poll_until};

pub struct EventFence {
    context: &'static Context,
    /// Only if the work is timed.
    start: Option<Handle>,
    end: Option<Handle>,
    number: u64,
}

impl EventFence {
    pub fn open(context: &'static Context, timed: bool) -> Result<EventFence> {
        let record = |api: &Api| record(api, context, &mut context.fences.spare.lock(), true);
        Ok(EventFence { context, start: timed.then(|| context.enter(record)).transpose()?, end: None, number: 0 })
    }
}

fn record(api: &Api, context: &Context, spare: &mut [Vec<Handle>; 2], timed: bool) -> Outcome<Handle> {
    let kept = spare[usize::from(timed)].pop();
    let mut event = kept.unwrap_or_default();
    // SAFETY: the event and the stream are the current context's.
    unsafe {
        if kept.is_none() {
            api.cuEventCreate(&mut event, if timed { 0 } else { cuda::EVENT_DISABLE_TIMING })?;
        }
        api.cuEventRecord(event, context.stream)?;
    }
    Ok(event)
}

impl Fence for EventFence {
    fn close(&mut self) -> Result {
        let Context { fences, .. } = self.context;
        self.context.enter(|api| {
            let mut spare = fences.spare.lock();
            self.end = Some(record(api, self.context, &mut spare, self.start.is_some())?);
            self.number = fences.closed.fetch_add(1, Ordering::AcqRel) + 1;
            Ok(())
        })
    }

    fn poll(&self) -> Option<Result> {
        let passed = &self.context.fences.passed;
        let Some(end) = self.end.filter(|_| passed.load(Ordering::Acquire) < self.number) else { return Some(Ok(())) };
        // SAFETY: the event is the current context's.
        let query = self.context.enter(|api| match unsafe { api.cuEventQuery(end) } {
            Err(failure) if failure.code == cuda::NOT_READY => Ok(None),
            outcome => outcome.map(Some),
        });
        Some(query.transpose()?.map(|()| _ = passed.fetch_max(self.number, Ordering::AcqRel)))
    }

    fn nanoseconds(&self) -> Option<u64> {
        let (start, end, mut milliseconds) = (self.start?, self.end?, 0.0);
        // SAFETY: the events are the current context's.
        self.context.enter(|api| unsafe { api.cuEventElapsedTime(&mut milliseconds, start, end) }).ok()?;
        Some((f64::from(milliseconds) * 1e6) as u64)
    }
}

impl Drop for EventFence {
    fn drop(&mut self) {
        if self.context.check_process().is_ok() {
            let events = self.start.into_iter().chain(self.end);
            self.context.fences.spare.lock()[usize::from(self.start.is_some())].extend(events);
            self.context.collect_if_idle();
        }
    }
}

impl Context {
    /// Waits for all that is in the stream.
    pub fn finish(&'static self) -> Result {
        let mut fence = EventFence::open(self, false)?;
        fence.close()?;
        poll_until(Patience::Eager, || fence.poll())
    }

    /// Waits for the commands in the stream before a copy to or from the host, in which the driver would spin until
    /// they end.
    pub fn settle(&'static self) -> Result {
        if self.fences.all_passed() { Ok(()) } else { self.finish() }
    }
}
