//! Fences. They are numbered in their stream's order, so one that has passed answers for all before it.
//!
//! The last fence of a stream needs no CUDA event, because the stream itself can be asked. It gets one only if more work
//! follows before it has passed, or if another stream must wait for it. So a launch and its wait record none.

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use cruller_sync::{OnceLock, UninheritedMutex};

use super::channel::GpuChannel;
use super::context::Busy;
use super::event::Event;
use crate::device::channel::Fence;
use crate::plain::error::Result;

/// What a channel's fences share.
#[derive(Default)]
pub struct Fences {
    last: UninheritedMutex<Last>,
    /// The number of the last fence that is known to have passed.
    passed: AtomicU64,
}

/// The fence that was closed last.
#[derive(Default)]
struct Last {
    number: u64,
    fence: Weak<StreamFence>,
}

pub struct StreamFence {
    channel: Arc<GpuChannel>,
    /// Only if the work is timed.
    start: Option<Event>,
    /// Set only under the lock of `Fences::last`.
    end: OnceLock<Event>,
    /// Set when it is closed.
    number: AtomicU64,
    _busy: Busy,
}

impl StreamFence {
    pub fn open(channel: Arc<GpuChannel>, after: &[Arc<dyn Fence>], timed: bool) -> Result<StreamFence> {
        channel.context.check_process()?;
        let _busy = channel.context.busy();
        channel.fences.last.lock().mark()?;
        for fence in after {
            let fence: &StreamFence = (&**fence as &dyn Any).downcast_ref().expect("the fence is this device's");
            if !Arc::ptr_eq(&fence.channel, &channel) {
                let _last = fence.channel.fences.last.lock();
                fence.mark()?.map(|event| event.hold_back(channel.stream)).transpose()?;
            }
        }
        let start = timed.then(|| channel.mark(true)).transpose()?;
        Ok(StreamFence { channel, start, end: OnceLock::new(), number: AtomicU64::new(0), _busy })
    }

    fn has_passed(&self) -> bool {
        self.channel.fences.passed.load(Ordering::Acquire) >= self.number.load(Ordering::Relaxed)
    }

    /// Its event, unless it has passed. The caller must hold the lock of `Fences::last`.
    fn mark(&self) -> Result<Option<&Event>> {
        if self.has_passed() {
            return Ok(None);
        }
        if self.end.get().is_none() {
            let event = self.channel.mark(self.start.is_some())?;
            self.end.get_or_init(|| event);
        }
        Ok(self.end.get())
    }
}

impl Last {
    fn mark(&self) -> Result {
        self.fence.upgrade().map_or(Ok(()), |fence| fence.mark().map(drop))
    }
}

impl Fence for StreamFence {
    fn close(self: Arc<Self>) -> Result {
        let mut last = self.channel.fences.last.lock();
        // On a shared channel, another fence may have been closed since this one was opened.
        last.mark()?;
        *last = Last { number: last.number + 1, fence: Arc::downgrade(&self) };
        self.number.store(last.number, Ordering::Relaxed);
        if self.start.is_some() { self.mark().map(drop) } else { Ok(()) }
    }

    fn poll(&self) -> Option<Result> {
        if self.has_passed() {
            return Some(Ok(()));
        }
        let GpuChannel { context, stream, fences, .. } = &*self.channel;
        let result = match self.end.get() {
            Some(event) => event.poll()?,
            // SAFETY: the stream is the current context's.
            None => context.query(|api| unsafe { api.cuStreamQuery(*stream) })?,
        };
        Some(result.map(|()| _ = fences.passed.fetch_max(self.number.load(Ordering::Relaxed), Ordering::AcqRel)))
    }

    fn nanoseconds(&self) -> Option<u64> {
        self.end.get()?.nanoseconds_since(self.start.as_ref()?)
    }
}
