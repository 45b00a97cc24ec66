//! A replay: the checked work of a command buffer, which runs in order as one command, any number of times.
//!
//! On the CPU, a run of short launches shares one workspace and skips all planning. Any other step runs as if it had been
//! enqueued, so it is shared among threads, tuned and printed in the usual way.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

use super::work::Work;
use crate::core::setup::context::Context;
use crate::core::setup::device::Device;
use crate::device::channel::Channel;
use crate::device::cpu::{self, Brief, Needs};
use crate::plain::error::Result;
use crate::process::now;
use crate::workers::pool::Urgency;

/// A launch that took less than this, with its planning, would gain nothing from a second thread.
const BRIEF_NANOSECONDS: u64 = 4_000;
/// How often such a launch runs as a brief before it is timed again, since its time may depend on its data.
const UNTIMED_RUNS: u8 = 15;
/// A replay that took longer than this is worth waking a worker for.
const LONG_NANOSECONDS: u64 = 25_000;
/// With more steps than this, a GPU's driver may hold up the thread that gives them to it.
const MOST_STEPS_AT_ONCE: usize = 256;

pub struct Step {
    work: Work,
    brief: Option<Brief>,
    /// How many more times a brief that is not certain may run as one.
    untimed_runs: AtomicU8,
    /// Whether it only goes into a channel, whatever else is in flight.
    only_starts: bool,
}

impl Step {
    /// The work must not be the host's.
    pub fn new(work: Work, context: &Context, device: &Device) -> Arc<Self> {
        let brief = match &work {
            Work::Launch(launch) if context.is_in_host_memory => launch.brief(),
            _ => None,
        };
        // The route of a copy to or from an address depends on the reads that are in flight.
        let has_address = matches!(&work, Work::Copy { from, to, .. } if from.memory.is_none() || to.memory.is_none());
        let only_starts = !has_address && work.only_starts(device);
        Arc::new(Self { work, brief, untimed_runs: AtomicU8::new(0), only_starts })
    }

    /// The brief and its pushed constants, if the step is to run as one this time.
    fn take_brief(&self) -> Option<(&Brief, &[u8])> {
        let (Some(brief), Work::Launch(launch)) = (&self.brief, &self.work) else { return None };
        if !brief.is_certain {
            // A count that is lost between simultaneous replays only delays the next timing.
            self.untimed_runs.store(self.untimed_runs.load(Relaxed).checked_sub(1)?, Relaxed);
        }
        Some((brief, launch.constants()))
    }

    /// # Safety
    /// As for `Work::run`.
    unsafe fn run(&self, context: &Context, device: &Device, channel: Option<&dyn Channel>) -> Result {
        let awaited = channel.filter(|_| !self.only_starts);
        awaited.map_or(Ok(()), Channel::finish)?;
        let start = self.brief.is_some().then(now);
        // SAFETY: the caller's promise.
        let landing = unsafe { self.work.repeat(context, device, channel, || Ok(()))? };
        if start.is_some_and(|start| now() - start < BRIEF_NANOSECONDS) {
            self.untimed_runs.store(UNTIMED_RUNS, Relaxed);
        }
        awaited.map_or(Ok(()), Channel::finish)?;
        landing.into_iter().for_each(|land| land());
        Ok(())
    }
}

pub struct Replay {
    steps: Vec<Arc<Step>>,
    /// Enough for each brief.
    needs: Needs,
    pub only_starts: bool,
    is_long: AtomicBool,
}

impl Replay {
    pub fn new(steps: Vec<Arc<Step>>) -> Arc<Self> {
        let needs = steps.iter().filter_map(|step| step.brief.as_ref()).map(Brief::needs).fold(Needs::NONE, Needs::max);
        let only_starts = steps.len() <= MOST_STEPS_AT_ONCE && steps.iter().all(|step| step.only_starts);
        let is_long = steps.iter().any(|step| step.work.urgency() == Urgency::Now);
        Arc::new(Self { steps, needs, only_starts, is_long: AtomicBool::new(is_long) })
    }

    pub fn urgency(&self) -> Urgency {
        if self.is_long.load(Relaxed) { Urgency::Now } else { Urgency::Soon }
    }

    /// Stops at the first step that fails.
    ///
    /// # Safety
    /// As for `Work::run`, for each step.
    pub unsafe fn run(&self, context: &Context, device: &Device, channel: Option<&dyn Channel>) -> Result {
        let (start, mut left) = (now(), self.steps.iter());
        let mut next = left.next();
        while let Some(step) = next {
            if let Some(first) = step.take_brief() {
                let others = std::iter::from_fn(|| {
                    next = left.next();
                    next?.take_brief()
                });
                // SAFETY: the caller's promise. A launch in host memory keeps the constants that it was prepared with.
                unsafe { cpu::run_briefs(self.needs, std::iter::once(first).chain(others))? };
            } else {
                // SAFETY: the caller's promise.
                unsafe { step.run(context, device, channel)? };
                next = left.next();
            }
        }
        self.is_long.store(now() - start > LONG_NANOSECONDS, Relaxed);
        Ok(())
    }
}
